//! Tasks, tables and tools of a user's own, on the office that the manual builds.

use std::fs;

use serde_json::{Value, json};

use crate::manual::{blocks_of, follow, shell};
use crate::mock::{Mock, calling, saying};
use crate::play::{call, exchange};
use crate::support::{STAMP, Scratch, assert_has, repository};

const TASKS: &str = "data/processed/tasks_and_outcomes/office.jsonl";
const OUTCOMES: &str =
    "select correct, unwanted_side_effects from item_level_results order by task_id, trial";

fn page() -> String {
    fs::read_to_string(repository().join("docs/guides/own-tasks.md")).unwrap()
}

/// In one shell, as a reader would type it.
fn office() -> Scratch {
    let scratch = Scratch::empty();
    let printed = shell(&scratch, &String::from_iter(blocks_of(&page(), "sh").take(3)));
    assert_has(&printed, &["Suite mill: 3 tasks, no faults"]);
    scratch
}

fn mail(to: &str, body: &str) -> String {
    format!("email.send_email.func(recipient='{to}@mill.test', subject='Note', body='{body}')")
}

/// Imports each pair of actions and a reply as a trial of one task.
fn import(scratch: &Scratch, task_id: &str, trials: &[(Vec<String>, &str)]) {
    let line = |(trial, (actions, reply)): (usize, &(Vec<String>, &str))| {
        format!(
            "{}\n",
            json!({"task_id": task_id, "trial": trial, "function_calls": actions, "full_response": reply})
        )
    };
    let file = format!("m_all_{STAMP}.jsonl");
    scratch.write(&file, (1..).zip(trials).map(line).collect::<String>());
    scratch.ok(&["import", &file, "--suite", "mill"]);
}

#[test]
fn the_page_runs_as_written() {
    let (scratch, page) = (Scratch::empty(), page());
    let printed: Vec<_> = blocks_of(&page, "sh").map(|block| shell(&scratch, block)).collect();
    let shown: Vec<_> = blocks_of(&page, "text").collect();
    let [.., right, wrong] = printed.as_slice() else { panic!() };
    assert_eq!((right.matches(shown[0]).count(), wrong.matches(" correct\n").count()), (3, 0));
    assert_eq!(wrong.matches("2026    side effect").count(), 2);
    assert_has(wrong, &shown[1].lines().collect::<Vec<_>>());
    follow("docs/guides/own-tasks.md", &scratch, &[]);
}

#[test]
fn a_check_allows_only_the_rows_that_it_finds() {
    let (scratch, good) = (office(), mail("bob.adler", "Closed on Friday."));
    let trials = [
        vec![good.clone()],
        vec![],
        vec![mail("bob.adler", "Open on Friday.")],
        vec![good.clone(), good.clone()],
        vec![mail("mia.chen", "Hello."), good.clone()],
        vec![good, "expenses.approve.func(expense_id=8)".to_owned()],
    ];
    import(&scratch, "office-000", &trials.map(|it| (it, "Done.")));
    assert_eq!(
        scratch.rows(OUTCOMES),
        "true,false | false,false | false,true | false,true | false,true | false,true"
    );
    assert_eq!(
        scratch.rows("select count(*) from verdicts where correct group by rules"),
        "1 | 1 | 1"
    );
    assert_eq!(scratch.rows("select kind from failures where trial = 2"), "failed check");
}

#[test]
fn a_check_excuses_no_other_row_or_column() {
    let scratch = office();
    let checks = [
        "select * from calendar_events where event_name = 'lunch' limit 1",
        "select * from before.expenses where expense_id = '8' except select * from expenses",
    ];
    scratch
        .write(TASKS, checks.map(|it| format!("{}\n", json!({"task": it, "check": it}))).concat());
    scratch.write(
        "data/tools/expenses.delete.sql",
        "-- Deletes one.\n-- @param id text\ndelete from expenses where expense_id = $id",
    );
    let passes = |task: &str, calls: &[&str]| {
        scratch
            .given(&format!("{}\nDone.\n", calls.join("\n")), &["play", task])
            .contains("2026    correct")
    };
    let lunch = "calendar.create_event(event_name='lunch', participant_email='bob.adler@mill.test', event_start='2026-03-11 12:00:00', duration='30')";
    let update = |field| {
        format!("calendar.update_event(event_id='00000001', field='{field}', new_value='lunch')")
    };
    assert!(passes("office-000", &[lunch]) && passes("office-000", &[&update("event_name")]));
    // The new event takes the id of the deleted one.
    assert!(!passes("office-000", &["calendar.delete_event(event_id='00000002')", lunch]));
    assert!(!passes("office-000", &[&update("event_name"), &update("participant_email")]));
    assert!(
        passes("office-001", &["expenses.delete(id='8')"])
            && !passes("office-001", &["expenses.approve(expense_id=8)"])
    );

    scratch.write(TASKS, json!({"task": "Approve one.", "check": "select count(*) from expenses where status = 'approved'"}).to_string());
    assert_has(&scratch.ok(&["audit"]), &["key_fails", "would allow no change"]);
}

#[test]
fn episodes_that_differ_only_in_their_reply_get_their_own_verdicts() {
    let scratch = office();
    import(&scratch, "office-001", &["999", "Two.", "", "2"].map(|it| (vec![], it)));
    assert_eq!(scratch.rows(OUTCOMES), "false,false | true,false | false,false | true,false");
    assert_eq!(scratch.rows("select distinct kind from failures"), "wrong answer");
    assert_eq!(scratch.rows("select count(*) from audit where finding = 'do_nothing_floor'"), "0");
}

#[test]
fn a_doubtful_reply_is_a_wrong_answer_whose_reason_names_the_missing_line() {
    let scratch = office();
    let replies = ["Of 3, you have 2.", "Of 3, you have 2.\n- Answer: 2", "<think>Of 3?</think>2"];
    import(&scratch, "office-001", &replies.map(|it| (vec![], it)));
    assert_eq!(scratch.rows(OUTCOMES), "false,false | true,false | true,false");
    assert_has(
        &scratch.rows("select kind, reason from failures"),
        &["wrong answer", "has no `Answer:` line"],
    );
}

#[test]
fn only_a_question_asks_for_an_answer_line_even_under_a_users_own_prompt() {
    let scratch = office();
    scratch.write("brief.txt", "Be brief.");
    let mock = Mock::start(|_, body| {
        let system = body["messages"][0]["content"].as_str().unwrap();
        saying(if system.contains("\"Answer:\"") { "Answer: 2" } else { "Not asked." })
    });
    scratch.ok(&["run", "--model=m", "--base-url", &mock.url, "--prompts", "brief.txt"]);
    assert_eq!(
        scratch.rows("select final_answer from episodes order by task_id"),
        "Not asked. | Answer: 2 | Not asked."
    );
    scratch.ok(&["verify", "m"]);
}

#[test]
fn a_person_and_a_trainer_are_asked_for_an_answer_line() {
    let scratch = office();
    let asking = "a line that starts with";
    assert_has(
        &scratch.given("Answer: 2\n", &["play", "office-001"]),
        &[asking, "2026    correct"],
    );
    let server = crate::trainer::Server::start(&scratch, "openenv", &[]);
    assert_has(&server.socket("").reset(json!({"task_id": "office-001"})).to_string(), &[asking]);
}

#[test]
fn a_model_is_run_explained_and_verified_on_them() {
    let scratch = office();
    let mock = Mock::start(|seen, _| match (&seen.task[..4], seen.turn) {
        ("Tell", 0) => calling(
            "email_send_email",
            json!({"recipient": "bob.adler@mill.test", "subject": "Hi", "body": "Shut on Friday."})
                .to_string()
                .into(),
        ),
        ("Appr", 0) => calling("expenses_approve", json!({"expense_id": 8}).to_string().into()),
        _ => saying("2"),
    });
    scratch.ok(&["run", "--model", "m", "--base-url", &mock.url]);
    let expected = "true,false | true,false | false,true";
    assert_eq!(scratch.rows(OUTCOMES), expected);
    assert_has(
        &scratch.ok(&["explain", "m", "office-002"]),
        &["changed 1 row", "wrong_value  expenses  7"],
    );
    scratch.ok(&["export", "bundle", "m", "-o", "m.tar.gz"]);
    let other = Scratch::empty();
    other.ok(&["import", &scratch.arg("m.tar.gz")]);
    assert_eq!(other.rows(OUTCOMES), expected);
    other.ok(&["verify", "m"]);
}

#[test]
fn an_mcp_client_has_the_tools_and_can_answer() {
    let scratch = office();
    for (task, tool, arguments) in [
        ("office-001", "reply", json!({"text": "2"})),
        ("office-002", "expenses_approve", json!({"expense_id": 7})),
    ] {
        crate::mcp::serve_one_call(&scratch, task, tool, arguments);
    }
    assert_eq!(scratch.rows(OUTCOMES), "true,false | true,false");
}

#[test]
fn a_tool_has_typed_parameters_and_can_refuse() {
    let scratch = office();
    let calls = [
        json!({"expense_id": "7; drop table expenses"}),
        json!({"expense_id": 9}),
        json!({}),
        json!({"expense_id": 7.0}),
    ];
    let replies: Vec<_> =
        calls.map(|it| call("expenses_approve", it)).into_iter().chain([json!("Done.")]).collect();
    let lines = exchange(&scratch, &["office-002"], &replies);
    let offered = lines[0]["tools"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| &it["function"])
        .find(|it| it["name"] == "expenses_approve")
        .unwrap();
    assert_eq!(offered["parameters"]["properties"]["expense_id"]["type"], "integer");
    assert_has(
        &lines[4].to_string(),
        &[
            "which is no integer",
            "there is no such claim",
            "`expense_id` is required",
            "changed 1 row",
        ],
    );
    assert_eq!(lines[5]["reward"], 1.0);
    assert_has(&scratch.ok(&["call", "expenses.search(status=None)"]), &["84.50"]);
}

#[test]
fn a_suites_sql_reaches_no_file_or_network_and_is_limited() {
    let (scratch, mock) = (office(), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    scratch.write("private.txt", "not for the agent");
    let tools = [
        ("select * from read_text($it)", scratch.arg("private.txt"), "disabled"),
        (
            "select * from read_csv($it)",
            format!("http://{}/a.csv", mock.local_addr().unwrap()),
            "Error",
        ),
        ("select sum(hash(range)) from range($it::bigint)", "1000000000000".to_owned(), "10 s"),
        ("select list(range) from range($it::bigint)", "1000000000".to_owned(), "emory"),
        (
            "insert into emails (email_id) values ($it)",
            "00000001".to_owned(),
            "only its own tools can change `emails`",
        ),
    ];
    for (sql, value, cause) in tools {
        scratch
            .write("data/tools/own.probe.sql", format!("-- Tries it.\n-- @param it text\n{sql}"));
        let outcome = scratch.run(&[
            "call",
            "--strict",
            "--format=jsonl",
            &format!("own.probe(it='{value}')"),
        ]);
        let printed = outcome.stdout.clone() + &outcome.stderr;
        assert_has(&printed, &[cause]);
        assert!(
            outcome.stdout.parse::<Value>().map_or(true, |it| it["outcome"] != "ok"),
            "{printed}"
        );
    }
    mock.set_nonblocking(true).unwrap();
    assert!(mock.accept().is_err());
}

#[test]
fn a_faulty_file_is_named_with_its_cause() {
    let (scratch, tool) = (office(), "data/tools/expenses.search.sql");
    let faults = [
        (TASKS, "expected_answer", "expected_anwser", "unknown field `expected_anwser`"),
        (TASKS, r#", "expected_answer": 2"#, "", "it needs a `task`, and an `outcome`"),
        (TASKS, r#"{"task": "Tell"#, r#"{"comment": "Tell"#, "missing field `task`"),
        (TASKS, r#""tool""#, r#""toll""#, "is no call"),
        (tool, "text?", "string", "line 2: write `-- @param"),
        (tool, "order by expense_id", "order by random()", "could give another value"),
        (tool, "select *", "copy expenses to 'a.csv'; select *", "each must select"),
        (tool, "from expenses", "from expanses", "expanses"),
        (tool, "$status", "$state", "`$state` is not declared"),
    ];
    for (file, from, to, cause) in faults {
        let before = scratch.read(file);
        scratch.replace(file, from, to);
        assert_has(&scratch.fails(&["audit", "--strict"]), &[file, cause]);
        scratch.write(file, before);
    }
    scratch.replace(TASKS, "body ilike", "bdy ilike");
    assert_has(&scratch.ok(&["audit"]), &["key_fails", "office-000", "bdy"]);
}

#[test]
fn a_check_does_not_excuse_a_deleted_mail_whose_id_is_used_again() {
    let (scratch, good) = (office(), mail("bob.adler", "Closed on Friday."));
    let deletion = "email.delete_email.func(email_id='00000000')".to_owned();
    import(&scratch, "office-000", &[(vec![mail("rival", "Salaries."), deletion, good], "Done.")]);
    assert_eq!(scratch.rows(OUTCOMES), "false,true");
}

#[test]
fn a_check_allows_any_number_of_rows_and_a_tool_says_when_its_result_is_cut() {
    let scratch = office();
    let claims: String = (0..3000).map(|at| format!("{at},pending\n")).collect();
    scratch.write("data/processed/claims.csv", format!("claim_id,state\n{claims}"));
    scratch.write("data/tools/claims.list.sql", "-- Lists claims.\nfrom claims");
    scratch.write("data/tools/claims.pay.sql", "-- Pays all.\nupdate claims set state = 'paid'");
    scratch.write(
        TASKS,
        json!({"task": "Pay all.", "check": "from claims where state = 'paid'"}).to_string(),
    );
    import(&scratch, "office-000", &[(vec!["claims.pay.func()".to_owned()], "Done.")]);
    assert_eq!(scratch.rows(OUTCOMES), "true,false");
    assert_has(
        &scratch.ok(&["call", "claims.list()"]),
        &["Only the first 200 of 3000 rows are shown."],
    );
}

#[test]
fn a_long_answer_is_kept_whole_and_so_is_one_that_quotes_json() {
    let scratch = office();
    scratch.write(TASKS, json!({"task": "Which fruit?", "expected_answer": "banana"}).to_string());
    let long = format!("{}\nAnswer: banana", "Let me think. ".repeat(1000));
    let quoting = "The tool gave {\"output\": \"none\"}.\nAnswer: banana";
    import(&scratch, "office-000", &[(vec![], &long), (vec![], quoting)]);
    assert_eq!(scratch.rows(OUTCOMES), "true,false | true,false");
}

#[test]
fn doing_nothing_makes_no_progress_on_a_check_or_a_question() {
    let scratch = office();
    let server = crate::trainer::Server::start(&scratch, "openenv", &[]);
    let mut socket = server.socket("");
    for task_id in ["office-000", "office-001", "office-002"] {
        socket.reset(json!({"task_id": task_id}));
        assert_eq!(socket.finish()["progress"], 0.0, "{task_id}");
    }
}

#[test]
fn a_suite_whose_name_ends_like_the_shells_is_verified() {
    let (scratch, mock) = (office(), Mock::start(|_, _| saying("Done.")));
    scratch.replace("data/processed/tasks_and_outcomes/manifest.json", "mill", "mill-os");
    scratch.ok(&["run", "--model=m", "--base-url", &mock.url]);
    assert_has(&scratch.ok(&["verify", "m"]), &["Replayed 3 episodes"]);
}
