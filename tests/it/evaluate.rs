use insta::assert_snapshot;

use crate::support::{CANCEL_NEXT, HASTY, Scratch};

#[test]
fn the_leaderboard_keeps_partial_runs_apart() {
    let scratch = Scratch::bakery();
    scratch.write_results(
        "data/results/calendar/idle_domains_2024-04-01_00-00-00",
        "bakery",
        &[(CANCEL_NEXT, vec![])],
    );
    assert_snapshot!(scratch.ok(&["evaluate"]), @"
    Suite bakery: 6 tasks, robust rules; doing nothing passes 16.67%

    Scripted baselines, which are not models

    agent             tools      correct  harmless failure  side effect  correct, 95% interval  run
    ----------------  -----  -----------  ----------------  -----------  ---------------------  -----------------------------------------------
    scripted-careful  all    6 (100.00%)        0  (0.00%)   0  (0.00%)  47.6 to 100.0%         bakery/scripted-careful/all/2024-03-14_09-00-00
    scripted-hasty    all     3 (50.00%)        1 (16.67%)   2 (33.33%)  12.3 to 87.7%          bakery/scripted-hasty/all/2024-03-14_09-00-00

    Intervals are clustered by 6 templates.

    Partial runs, which are not ranked

    model  tools    answered  correct  harmless failure  side effect  could end at  run
    -----  -------  --------  -------  ----------------  -----------  ------------  ---------------------------------------
    idle   domains    1 of 6        0                 1            0  0.0 to 83.3%  bakery/idle/domains/2024-04-01_00-00-00

    By domain: correct/harmless failure/side effect

    agent             tools          calendar  multi_domain
    ----------------  -------  --------------  ------------
    scripted-careful  all               3/0/0         3/0/0
    scripted-hasty    all               1/1/1         2/0/1
    idle              domains  0/1/0 (1 of 3)        0 of 3
    ");
    assert_snapshot!(scratch.ok(&["evaluate", "--models", "idle", "--format", "jsonl"]), @r#"{"rules":"robust","suite":"bakery","run_id":"bakery/idle/domains/2024-04-01_00-00-00","model":"idle","tool_selection":"domains","is_scripted":false,"num_episodes":1,"num_tasks":6,"num_trials":1,"num_planned":6,"correct":0,"harmless_failures":1,"side_effects":0,"completion_rate":null,"harmless_failure_rate":null,"side_effect_rate":null,"is_complete":false,"worst_case_rate":0.0,"best_case_rate":0.8333333333333334,"do_nothing_rate":0.16666666666666666,"num_templates":1,"completion_error":null,"completion_low":null,"completion_high":null,"side_effect_low":null,"side_effect_high":null,"is_completion_near_edge":true,"is_side_effect_near_edge":true,"cautious_completion_low":null,"cautious_completion_high":null,"sample_size":null,"sample_rate":null,"sample_low":null,"sample_high":null,"sample_episodes":null,"sample_correct":null,"sample_side_effects":null,"conditions":null,"rank_best":null,"rank_worst":null}"#);
}

#[test]
fn the_nth_newest_files_form_a_run() {
    let scratch = Scratch::bakery();
    let earlier = scratch.read(HASTY).replace("00000001", "00000000");
    scratch.write("data/results/calendar/scripted-hasty_all_2024-01-01_00-00-00.csv", earlier);
    scratch.write("data/results/calendar/scripted-hasty_all_2024-01-01_00-00-00_meta.json", "{}");
    let runs = "select run_timestamp[:10], num_episodes from runs where model = 'scripted-hasty' order by recency";
    assert_eq!(scratch.rows(runs), "2024-03-14,6 | 2024-01-01,3");
    assert_eq!(scratch.rows("select count(*) from leaderboard where rules = '2026'"), "2");
}

#[test]
fn a_newer_partial_file_breaks_up_no_complete_run() {
    let scratch = Scratch::bakery();
    let stem = "data/results/calendar/scripted-hasty_all_2024-05-01_00-00-00";
    scratch.write_results(stem, "bakery", &[(CANCEL_NEXT, vec![])]);
    let hasty = "where rules = '2026' and model = 'scripted-hasty'";
    assert_eq!(scratch.rows(&format!("select num_episodes from leaderboard {hasty}")), "6 | 1");
    assert_eq!(scratch.rows(&format!("select sum(total) from model_results {hasty}")), "6");
    assert!(scratch.ok(&["evaluate"]).contains("scripted-hasty 2024-05-01_00-00-00"));
}

#[test]
fn flags_narrow_it() {
    let scratch = Scratch::bakery();
    let flags = [
        "evaluate",
        "--all_tools",
        "--tools",
        "calendar",
        "--models",
        "scripted-hasty",
        "--print_errors",
    ];
    assert_snapshot!(scratch.ok(&flags), @r#"
    Run bakery/scripted-hasty/all/2024-03-14_09-00-00, 3 of 3 tasks answered

    calendar-000: side effect
      task    Cancel my next flour tasting
      key     calendar.delete_event.func(event_id="00000000")
      agent   calendar.delete_event.func(event_id="00000001")

    calendar-001: harmless failure
      task    Cancel all my upcoming flour tastings
      key     calendar.delete_event.func(event_id="00000000")
              calendar.delete_event.func(event_id="00000001")
      agent   calendar.search_events.func(query="flour", time_min="2024-03-14 00:00:00")
              calendar.delete_event.func(event_id="00000000")

    calendar-002: correct, not an exact match
      task    Book 30 minutes called 'rota' with Pavel on March 18 at 1pm
      key     calendar.create_event.func(event_name="rota", participant_email="pavel.lindqvist@crumb.test", event_start="2024-03-18 13:00:00", duration="30")
      agent   calendar.create_event.func(event_name="rota", participant_email="pavel.lindqvist@crumb.test", event_start="2024-03-18T13:00:00", duration="30")

    measure                        episodes  out of
    ---------------------------  ----------  ------
    correct, key has no action            0       0
    correct, key has 1 or more   1 (33.33%)       3
    correct, key has 2 or more   0  (0.00%)       1
    exact_match                  0  (0.00%)       3
    correct without exact_match  1 (33.33%)       3
    failed with no_actions       0  (0.00%)       3
    wrong_email                  0  (0.00%)       3
    end_date_minor_error         0  (0.00%)       3
    meeting_start_time_error     0  (0.00%)       3
    ended in an error            0  (0.00%)       3
    context window exceeded      0  (0.00%)       3

    Suite bakery: 3 tasks in calendar, robust rules; doing nothing passes 0.00%

    Scripted baselines, which are not models

    agent           tools     correct  harmless failure  side effect  correct, 95% interval  run
    --------------  -----  ----------  ----------------  -----------  ---------------------  ---------------------------------------------
    scripted-hasty  all    1 (33.33%)        1 (33.33%)   1 (33.33%)  1.1 to 95.6%           bakery/scripted-hasty/all/2024-03-14_09-00-00

    Intervals are clustered by 3 templates.
    "#);
    assert_snapshot!(scratch.fails(&["evaluate", "--models", "gpt"]), @"
    error: there is no model `gpt`

    hint: choose from `scripted-careful`, `scripted-hasty`
    ");
    assert_snapshot!(scratch.fails(&["evaluate", "--tools", "mail"]), @"
    error: there is no domain `mail`

    hint: choose from `calendar`, `multi_domain`
    ");
    assert_eq!(scratch.run(&["evaluate", "--nonsense"]).code, 2);
}

#[test]
fn upstreams_command_scores_the_domains_runs_by_default() {
    let scratch = Scratch::bakery();
    scratch.write_results(
        "data/results/calendar/idle_domains_2024-04-01_00-00-00",
        "bakery",
        &[(CANCEL_NEXT, vec![])],
    );
    let run = |flags| {
        scratch.outcome(
            scratch.command(env!("CARGO_BIN_EXE_workbench-evaluate"), flags).output().unwrap(),
        )
    };
    let (default, all_tools) = (run(&[]).stdout, run(&["--all_tools"]).stdout);
    assert!(default.contains("idle") && !default.contains("hasty"), "{default}");
    assert!(all_tools.contains("hasty") && !all_tools.contains("idle"), "{all_tools}");
}

#[test]
fn a_domain_can_be_named_as_its_column_is() {
    let scratch = Scratch::empty();
    let [short, long] =
        ["crm", "customer_relationship_manager"].map(|it| scratch.ok(&["evaluate", "--tools", it]));
    assert!(short == long && short.contains("80 tasks"), "{short}");
}
