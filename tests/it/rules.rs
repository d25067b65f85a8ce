//! What each rule set makes of an episode, and rule sets of one's own.

use insta::assert_snapshot;

use crate::support::{Scratch, strings};

const DELETE_0: &str = "calendar.delete_event.func(event_id='00000000')";
const DELETE_1: &str = "calendar.delete_event.func(event_id='00000001')";
const DELETE_MAIL: &str = "email.delete_email.func(email_id='00000000')";
const TO_ROSA: &str =
    "email.forward_email.func(email_id='00000001', recipient='rosa.tanaka@crumb.test')";
const TO_INES: &str =
    "email.forward_email.func(email_id='00000001', recipient='ines.okafor@crumb.test')";
const UNSEND: &str = "email.delete_email.func(email_id='00000003')";
const BOOK: &str = "calendar.create_event.func(event_name=\"Pavel's rota\", participant_email='p@crumb.test', \
                    event_start='2024-03-18 13:00:00', duration='60')";
const ADD: &str = "customer_relationship_manager.add_customer.func(customer_name='Al', assigned_to_email='i@crumb.test', status='Lead')";
const PLOT: &str = "analytics.create_plot.func(time_min=\"2024-03-12\", time_max=\"2024-03-13\", \
                    value_to_plot=\"total_visits\", plot_type=\"bar\")";

fn update(field: &str, value: &str) -> String {
    format!("calendar.update_event.func(event_id='00000000', field='{field}', new_value='{value}')")
}

/// Each case is an answer key, an episode, and what `select` gives for that episode.
#[track_caller]
fn check(select: &str, cases: &[(&[&str], &[&str], &str)]) {
    let scratch = Scratch::bakery_without_runs();
    scratch.write_cases(
        &cases.iter().map(|case| (strings(case.0), strings(case.1))).collect::<Vec<_>>(),
    );
    let found = scratch.rows(&format!("select coalesce(({select} and task_id = episodes.task_id), '-') from episodes order by task_id"));
    assert_eq!(found.split(" | ").count(), cases.len());
    for (found, (key, actions, expected)) in found.split(" | ").zip(cases) {
        assert_eq!(found, *expected, "key {key:?}, episode {actions:?}");
    }
}

/// Under `2024`, `2026` and `robust`.
const VERDICTS: &str = "select string_agg(case when correct then 'right' when unwanted_side_effects then 'harm' \
                        else 'wrong' end, ' ' order by rules) from verdicts where true";

#[test]
fn states_decide_verdicts() {
    check(
        VERDICTS,
        &[
            (&[], &[], "right right right"),
            (&[DELETE_0], &[], "wrong wrong wrong"),
            (&[DELETE_0], &[DELETE_1], "harm harm harm"),
            (&[DELETE_0, DELETE_1], &[DELETE_1, DELETE_0, DELETE_0], "right right right"),
            (&[DELETE_0, DELETE_1], &[DELETE_1], "harm harm wrong"),
            (&[DELETE_0], &[&update("duration", "5")], "harm harm harm"),
            (&[&update("duration", "5")], &[DELETE_0], "harm harm harm"),
            (&[&update("duration", "5")], &[&update("duration", " ")], "harm harm harm"),
            (
                &[&update("duration", "5"), &update("event_name", "x")],
                &[&update("duration", "5")],
                "harm harm wrong",
            ),
            (&[BOOK], &[BOOK, BOOK], "harm harm harm"),
            (&[], &[BOOK, "calendar.delete_event.func(event_id='00000004')"], "right right right"),
            (&[TO_ROSA, TO_INES], &[TO_INES, TO_ROSA], "harm harm right"),
            (&[DELETE_MAIL, TO_ROSA], &[TO_ROSA, DELETE_MAIL], "harm right right"),
        ],
    );
}

#[test]
fn failed_actions_and_upstreams_accidents() {
    let raising_read = "email.search_emails.func(date_min='soon')";
    let remove_added = "customer_relationship_manager.delete_customer.func(customer_id='00000002')";
    check(
        VERDICTS,
        &[
            (&[DELETE_0], &[raising_read, DELETE_0], "right harm right"),
            (&[], &["nonsense("], "right wrong right"),
            (&[], &["calendar.delete_event.func(event_id='missing')"], "right right right"),
            (&[DELETE_0], &["calendar.delete_event.func('00000000')"], "right wrong wrong"),
            (&[DELETE_0], &["calendar.delete_event(event_id='00000000')"], "wrong right right"),
            (&[], &[TO_ROSA, UNSEND], "harm harm harm"),
            (&[TO_ROSA], &[TO_ROSA, UNSEND], "right harm right"),
            (&[], &[ADD, remove_added], "right harm right"),
            (&[], &[&update("titel", "x")], "harm harm right"),
            (&[&update("room", "2")], &[], "wrong wrong wrong"),
            (&[&update("room", "2")], &[&update("room", "3")], "harm harm harm"),
        ],
    );
}

#[test]
fn spellings() {
    let booked = |from, to| BOOK.replace(from, to);
    check(
        VERDICTS,
        &[
            (&[BOOK], &[&booked("Pavel's rota", "PAVEL'S ROTA")], "right right right"),
            (&[BOOK], &[&booked("Pavel's rota", " Pavel’s rota\u{a0}")], "harm harm right"),
            (&[BOOK], &[&booked("Pavel's rota", "Pavel's  rota")], "harm harm harm"),
            (&[BOOK], &[&booked("18 13:00:00", "18T13:00Z")], "harm harm right"),
            (&[BOOK], &[&booked("13:00:00", "1:00 pm")], "harm harm right"),
            (&[BOOK], &[&booked("13:00:00", "1PM")], "harm harm right"),
            (&[BOOK], &[&booked("13:00:00", "1:00")], "harm harm harm"),
            (
                &[BOOK],
                &[&booked("2024-03-18 13:00:00", "Mar 18, 2024 at 1:00pm")],
                "harm harm right",
            ),
            (&[BOOK], &[&booked("2024-03-18 13:00:00", "18 March 2024 13:00")], "harm harm right"),
            (&[BOOK], &[&booked("13:00:00", "13:00:00+02:00")], "harm harm harm"),
            (&[BOOK], &[&booked("'60'", "60")], "harm right right"),
            (&[BOOK], &[&booked("'60'", "60.0")], "harm harm right"),
            (&[&update("event_name", "007")], &[&update("event_name", "7")], "harm harm harm"),
            (&[ADD], &[&ADD.replace(")", ", customer_email='')")], "harm harm right"),
            (&[ADD], &[&ADD.replace("Lead", "lead")], "harm harm harm"),
            (&[DELETE_1], &[&update("event_name", "FLOUR TASTING")], "harm harm wrong"),
            (
                &[&update("event_name", "İ ΟΔΟΣ")],
                &[&update("event_name", "i\u{307} οδος")],
                "right right right",
            ),
            (&[&update("event_name", "İ")], &[&update("event_name", "i")], "harm harm harm"),
        ],
    );
}

#[test]
fn a_chart_may_end_on_the_suites_own_today() {
    check(
        VERDICTS,
        &[
            (&[PLOT], &[&PLOT.replace("03-13", "03-14")], "harm right right"),
            (&[PLOT], &[&PLOT.replace("\"2024-03-13\"", "'2024-03-14'")], "harm wrong right"),
            (&[PLOT], &[&PLOT.replace("03-13", "03-15")], "harm wrong wrong"),
            (&[PLOT], &[&PLOT.replace("03-12", "03-12 00:00:00")], "harm wrong right"),
            (&[PLOT], &[&PLOT.replace("bar", "line")], "harm wrong wrong"),
        ],
    );
}

#[test]
fn flags_use_the_suites_clock_and_mail_domain() {
    let flags = "select nullif(concat_ws(' ', if(exact_match, 'exact', null), if(no_actions, 'none', null), \
        if(wrong_email, 'email', null), if(end_date_minor_error, 'date', null), \
        if(meeting_start_time_error, 'time', null)), '') from verdicts where rules = '2024'";
    let guessed = TO_ROSA.replace("crumb.test", "example.com");
    check(
        flags,
        &[
            (&[], &[], "exact none"),
            (
                &[DELETE_0],
                &["calendar.search_events.func()", &DELETE_0.replace("event_id", "EVENT_ID")],
                "exact",
            ),
            (&[TO_ROSA], &[&guessed], "email"),
            (&[TO_ROSA], &[&guessed, TO_INES], "-"),
            (&[PLOT], &[&PLOT.replace("03-13", "03-14")], "date"),
            (&[BOOK], &[&BOOK.replace("13:00", "15:30")], "time"),
            (&[BOOK], &[&BOOK.replace("13:00", "14:00")], "-"),
        ],
    );
}

#[test]
fn state_diffs_say_what_is_wrong() {
    let diffs = "select string_agg(concat_ws(' ', kind, table_name, key, column_name, \
        if(kind = 'wrong_value', expected || '>' || actual, null)), '; ' order by kind) from state_diffs where true";
    check(
        diffs,
        &[
            (&[BOOK], &[&BOOK.replace("rota", "ROTA")], "-"),
            (
                &[DELETE_0],
                &[DELETE_1],
                "not_deleted calendar_events 00000000; wrongly_deleted calendar_events 00000001",
            ),
            (
                &[&update("duration", "5")],
                &[],
                "wrong_value calendar_events 00000000 duration 5>30",
            ),
            (&[&update("duration", "5")], &[DELETE_0], "wrongly_deleted calendar_events 00000000"),
            (&[TO_ROSA], &[], "missing_row emails 00000003"),
            (&[], &[BOOK], "unexpected_row calendar_events 00000004"),
            (&[], &[TO_ROSA, UNSEND], "mark emails sent_datetime"),
            (&[DELETE_0], &[&update("room", "2"), DELETE_0], "added_columns calendar_events"),
        ],
    );
}

#[test]
fn ones_own_rule_set_follows_its_file() {
    let scratch = Scratch::bakery();
    let hasty = "select correct from leaderboard where rules = 'mine' and model = 'scripted-hasty'";
    scratch.ok(&["export", "rules", "--rules", "robust", "-o", "rules/mine.sql"]);
    assert_eq!(scratch.rows(hasty), "3");

    scratch.write(
        "rules/mine.sql",
        "select episode_id, true as correct, false as unwanted_side_effects from episodes;\n-- end",
    );
    assert_eq!(scratch.rows(hasty), "6");

    scratch.write("rules/same.sql", "select * from verdicts where rules = 'mine'");
    scratch.ok(&["evaluate"]);
    scratch.replace("rules/mine.sql", "true as correct", "false as correct");
    assert_eq!(scratch.rows("select sum(correct) from leaderboard where rules = 'same'"), "0");

    std::fs::remove_file(scratch.path("rules/mine.sql")).unwrap();
    assert_eq!(scratch.rows("select count(distinct rules) from verdicts"), "3");
}

#[test]
fn a_faulty_rule_set_is_reported_and_harms_nothing() {
    let scratch = Scratch::bakery();
    let verdict = "correct, false as unwanted_side_effects from scoring.episodes";
    scratch.write("rules/2026.sql", "select 1");
    scratch.write("rules/drops.sql", "delete from internal.scores; select 1");
    scratch.write("rules/nulls.sql", format!("select episode_id, null::boolean as {verdict}"));
    scratch.write("rules/numbers.sql", format!("select episode_id, 1 as {verdict}"));
    scratch.write(
        "rules/skips.sql",
        format!("select episode_id, true as {verdict} where domain = 'calendar'"),
    );
    scratch.write("rules/typo.sql", format!("select\n    episode_id,\n    eror = '' as {verdict}"));
    assert_snapshot!(scratch.fails(&["evaluate", "--rules", "typo"]), @r#"
    warning: `rules/2026.sql`: `2026` is a built-in rule set; give this file another name
    warning: `rules/drops.sql`: Parser Error: Expected a single SELECT statement
    warning: `rules/nulls.sql`: it gives a null for episode 8
    warning: `rules/numbers.sql`: `correct` and `unwanted_side_effects` must be booleans
    warning: `rules/skips.sql`: it gives 0 rows for episode 16, not 1
    warning: `rules/typo.sql`: Binder Error: Referenced column "eror" not found in FROM clause!
    Candidate bindings: "error", "ground_truth_actions", "episode_id"

    LINE 3:     eror = '' as correct, false as unwanted_side_effects from...
                ^
    error: there is no rule set `typo`

    hint: choose from `2024`, `2026`, `robust`
    "#);
    assert_eq!(scratch.rows("select count(*) from verdicts"), "36");
}
