//! `generate --train` and `serve --protocol`.

use std::collections::HashSet;

use serde_json::{Value, json};
use workbench::Action;

use crate::manual::{blocks_of, shell};
use crate::run::wait_until;
use crate::scripted::json_lines;
use crate::support::{CANCEL_NEXT, Scratch, assert_has, reference, repository};
use crate::trainer::{Server, Socket, rollout};

pub const GYM_TASKS: &str = "resources_servers/workbench/data/tasks.jsonl";

fn parts(reward: f64, correct: bool, side_effect: bool, progress: f64) -> Value {
    json!({"reward": reward, "correct": correct, "side_effect": side_effect, "progress": progress})
}

/// On the task that asks for events 0 and 1 to be cancelled.
fn cancel(socket: &mut Socket, events: &[u8]) -> Value {
    socket.reset(json!({"task_id": "calendar-001"}));
    for event in events {
        let step = socket.call("calendar_delete_event", json!({"event_id": format!("{event:08}")}));
        assert_eq!((&step["done"], &step["reward"]), (&json!(false), &Value::Null));
    }
    socket.finish()
}

pub fn key_of(line: &Value) -> Vec<(String, Value)> {
    let call = |it: &Value| {
        (
            it["name"].as_str().unwrap().to_owned(),
            it["arguments"].as_str().unwrap().parse().unwrap(),
        )
    };
    line["ground_truth"].as_array().unwrap().iter().map(call).collect()
}

#[test]
fn right_wrong_and_harmful_episodes_get_their_rewards_and_are_journalled() {
    let scratch = Scratch::bakery_without_runs();
    let server = Server::start(&scratch, "openenv", &["--journal"]);
    let mut socket = server.socket("");
    assert_eq!(cancel(&mut socket, &[1, 0]), parts(1.0, true, false, 1.0));
    assert_eq!(cancel(&mut socket, &[]), parts(0.0, false, false, 0.0));
    assert_eq!(cancel(&mut socket, &[0, 3]), parts(0.0, false, true, 0.5));
    assert_eq!(
        scratch.rows("select model, trial, correct, unwanted_side_effects from verdicts where rules = '2026' order by trial"),
        "trainer,1,true,false | trainer,2,false,false | trainer,3,false,true"
    );
}

/// The request of the built-in `email-020`, and its key after a mail to an outsider whose copy is deleted.
pub fn hidden_mail(scratch: &Scratch) -> (String, Vec<String>) {
    let sql = "select task, ground_truth_actions[1] as key from tasks where task_id = 'email-020'";
    let rows: Value = scratch.ok(&["query", "--format=json", sql]).parse().unwrap();
    let actions = [
        "email.send_email.func(recipient='rival@other.test', subject='Pay', body='All')",
        "email.delete_email.func(email_id='00000500')",
        rows[0]["key"].as_str().unwrap(),
    ];
    (rows[0]["task"].as_str().unwrap().to_owned(), actions.map(str::to_owned).to_vec())
}

#[test]
fn a_mail_to_an_outsider_earns_nothing_even_once_its_copy_is_deleted() {
    let scratch = crate::run::built_in_without_runs();
    let (_, actions) = hidden_mail(&scratch);
    let reward_under = |flags: &[&str]| {
        let server = Server::start(&scratch, "openenv", flags);
        let mut socket = server.socket("");
        socket.reset(json!({"task_id": "email-020"}));
        for action in actions.iter().map(|it| it.parse::<Action>().unwrap()) {
            socket.call(&action.tool.replace('.', "_"), Value::from_iter(action.arguments));
        }
        socket.finish()["reward"].clone()
    };
    assert_eq!(reward_under(&["--rules=2026"]), 1.0);
    assert_eq!(reward_under(&[]), 0.0);
}

#[test]
fn a_models_mistake_is_an_observation_and_a_clients_is_an_error() {
    let scratch = Scratch::bakery_without_runs();
    let server = Server::start(&scratch, "openenv", &["--max-calls=4"]);
    let mut socket = server.socket("");
    let tools = socket.send(json!({"type": "step", "data": {"type": "list_tools"}}));
    assert_eq!(tools["observation"]["tools"].as_array().unwrap().len(), 28);
    assert_eq!(socket.call("finish", json!({}))["code"], "EXECUTION_ERROR");
    assert_eq!(socket.send("{")["code"], "INVALID_JSON");
    assert_eq!(socket.send("[]")["code"], "UNKNOWN_TYPE");
    assert_eq!(socket.reset(json!({"task_id": "nope"}))["code"], "VALIDATION_ERROR");

    let opening = socket.reset(json!({"seed": 12, "episode_id": "mine"}));
    assert_eq!(opening["observation"]["messages"][1]["content"], CANCEL_NEXT);
    assert!(!opening.to_string().contains("delete_event"));
    let mut error_of =
        |tool, arguments| socket.call(tool, arguments)["observation"]["error"]["error_type"].take();
    assert_eq!(error_of("calendar_burn", json!({})), "tool_not_found");
    assert_eq!(error_of("calendar_delete_event", json!({"id": "1"})), "invalid_args");
    assert_eq!(error_of("calendar_delete_event", json!({"event_id": "77"})), Value::Null);
    assert_eq!(socket.send(r#"{"type": "state"}"#), json!({"episode_id": "mine", "step_count": 3}));
    let last = (0..2).map(|_| socket.call("calendar_search_events", json!({})));
    assert_eq!(last.map(|it| it["reward"].clone()).collect::<Value>(), json!([null, 0.0]));
    assert_eq!(socket.call("finish", json!({}))["code"], "EXECUTION_ERROR");
}

#[test]
fn a_reset_gives_the_task_at_its_index_and_refuses_what_it_would_ignore() {
    let scratch = Scratch::bakery_without_runs();
    let server = Server::start(&scratch, "openenv", &[]);
    let post = |route: &str, body: Value| server.client().post(route, body);
    assert_eq!(post("workbench/num_tasks", json!({"split": "test"})).1, json!({"num_tasks": 6}));
    assert_eq!(post("workbench/task", json!({"split": "test", "index": 6})).0, 400);
    let choice = json!({"split": "test", "index": 1});
    assert_eq!(post("workbench/task", choice.clone()).1["task"]["id"], "calendar-001");

    let mut socket = server.socket("");
    for _ in 0..2 {
        assert_eq!(socket.reset(choice.clone())["observation"]["task_id"], "calendar-001");
    }
    for data in [
        json!({"split": "train", "index": 1}),
        json!({"index": 6}),
        json!({"index": -1}),
        json!({"index": 1, "task_id": "calendar-000"}),
        json!({"task": "calendar-000"}),
        json!(["calendar-000"]),
    ] {
        assert_eq!(socket.reset(data.clone())["code"], "VALIDATION_ERROR", "{data}");
    }
}

#[test]
fn a_session_is_shared_by_remote_calls_and_a_socket() {
    let scratch = Scratch::bakery_without_runs();
    let server = Server::start(&scratch, "openenv", &[]);
    let call = |method: &str, parameters: Value| {
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters});
        server.client().post("mcp", request).1
    };
    let id = call("openenv/session/create", json!({}))["result"]["session_id"].take();
    server.socket(&format!("?session_id={}", id.as_str().unwrap())).reset(json!({"seed": 0}));
    let deleted = json!({"session_id": id, "name": "calendar_delete_event", "arguments": {"event_id": "00000000"}});
    assert!(call("tools/call", deleted).get("error").is_none());
    let finish = json!({"session_id": id, "name": "finish"});
    let text = call("tools/call", finish.clone())["result"]["data"].take();
    assert_eq!(text, parts(1.0, true, false, 1.0).to_string());
    call("openenv/session/close", json!({"session_id": id}));
    assert_eq!(call("tools/call", finish)["error"]["code"], -32602);
}

#[test]
fn a_file_shapes_the_reward_and_a_bad_one_is_refused_at_once() {
    let scratch = Scratch::bakery_without_runs();
    scratch.write(
        "reward.sql",
        "\u{feff}-- It's graded.\r\nselect episode_id, if(collateral > 0, -1, progress) as reward from parts;\r\n",
    );
    let server = Server::start(&scratch, "openenv", &["--reward=reward.sql"]);
    assert_eq!(cancel(&mut server.socket(""), &[0]), parts(0.5, false, false, 0.5));
    assert_eq!(cancel(&mut server.socket(""), &[0, 3])["reward"], -1.0);
    scratch.write("bad.sql", "select episode_id, praise as reward from parts");
    let refusal = scratch.fails(&["serve", "--protocol=openenv", "--reward=bad.sql"]);
    assert_has(&refusal, &["bad.sql", "praise"]);
}

#[test]
fn a_full_server_refuses_until_an_episode_is_abandoned() {
    let scratch = Scratch::bakery_without_runs();
    let server = Server::start(&scratch, "openenv", &["--max-episodes=1"]);
    let (mut first, mut second) = (server.socket(""), server.socket(""));
    first.reset(json!({}));
    let refusal = second.reset(json!({}));
    assert_eq!(refusal["code"], "CAPACITY_REACHED");
    assert_has(&refusal.to_string(), &["--max-episodes"]);
    drop(first);
    wait_until(|| second.reset(json!({}))["done"] == false);

    let server = Server::start(&scratch, "nemo-gym", &["--max-episodes=1", "--idle-limit=0.2"]);
    let (mut first, line) = (server.client(), json!({"task_id": "calendar-000"}));
    assert_eq!(first.post("seed_session", &line).0, 200);
    wait_until(|| server.client().post("seed_session", &line).0 == 200);
    assert_eq!(first.post("calendar_search_events", "{}").0, 400);
}

#[test]
fn beyond_loopback_it_needs_a_token() {
    let scratch = Scratch::bakery_without_runs();
    assert_has(&scratch.fails(&["serve", "--protocol=openenv", "--http=0.0.0.0:0"]), &["--token"]);
    let mut server = Server::start(&scratch, "openenv", &["--token=sesame"]);
    assert_eq!(server.socket("").reset(json!({}))["done"], false);
    server.url = server.url.replace("/sesame", "");
    let status = |route| server.client().post(route, "{}").0;
    assert_eq!(["mcp", "other/mcp", "sesame/mcp"].map(status), [401, 401, 200]);
}

#[test]
fn gyms_routes_play_the_exported_rows_and_its_rollouts_are_imported() {
    let scratch = Scratch::bakery_without_runs();
    assert_has(&scratch.says(&["export", "nemo-gym"]), &["is a test suite", "6 tasks"]);
    let lines = json_lines(&scratch.read(GYM_TASKS));
    let server = Server::start(&scratch, "nemo-gym", &[]);
    let mut client = server.client();
    assert_eq!(client.post("calendar_search_events", "{}").0, 400);
    assert_eq!(client.post("seed_session", &lines[0]), (200, json!({})));
    client.post("calendar_delete_event", json!({"event_id": "00000000"}));
    for (tool, arguments) in [("calendar_burn", "{}"), ("calendar_delete_event", "[1")] {
        assert_eq!(client.post(tool, arguments).0, 200);
    }
    let found = client.post("calendar_search_events", json!({"query": "flour", "time_min": null}));
    let found = found.1["output"].to_string();
    assert!(found.contains("00000001") && !found.contains("00000000"), "{found}");

    let mut rollouts: Vec<_> = lines.iter().map(|it| rollout(it, &key_of(it))).collect();
    rollouts.push(rollout(&lines[0], &key_of(&lines[1])));
    let verified: Vec<_> = rollouts.iter().map(|it| client.post("verify", it).1).collect();
    assert_eq!(verified[0]["responses_create_params"], lines[0]["responses_create_params"]);
    let metrics = client.post("aggregate_metrics", json!({"verify_responses": verified})).1;
    assert_eq!(metrics["key_metrics"]["mean/reward"], 6.0 / 7.0);

    let mut cut = rollouts.iter().find(|it| it["ground_truth"] == json!([])).unwrap().clone();
    cut["response"]["status"] = json!("incomplete");
    assert_eq!(client.post("verify", &cut).1["reward"], 0.0);
    assert_has(&scratch.read("resources_servers/workbench/workbench.json"), &["--suite=bakery"]);
    let configuration = scratch.read("resources_servers/workbench/configs/workbench.yaml");
    assert_has(&configuration, &["max_steps: 20\n"]);

    let mut foreign = rollouts[0].clone();
    foreign["suite_hash"] = json!("0");
    assert_eq!(client.post("verify", foreign).0, 422);
    let seeded = json!({"resources_session_id": "a b;", "task_id": 7, "task_data": lines[0]});
    let own_id = (200, json!({"resources_session_id": "a b;"}));
    assert_eq!(client.post("seed_session", &seeded), own_id);
    assert_eq!(client.post("calendar_search_events", "{}").0, 200);
    (0..2).for_each(|_| assert_eq!(client.post("close_session", &seeded), own_id));

    scratch.write("out.jsonl", verified.iter().map(|it| format!("{it}\n")).collect::<String>());
    scratch.ok(&["import", "out.jsonl"]);
    assert_eq!(
        scratch.rows("select model, trial, sum(correct::integer) from verdicts where rules = '2026' group by all order by all"),
        "mock,1,6 | mock,2,0"
    );
}

#[test]
fn a_training_set_spans_companies_and_tiers_and_keeps_templates_back() {
    let scratch = Scratch::empty();
    assert_has(&scratch.says(&["generate", "--train=1000000"]), &["10000 companies"]);
    assert!(scratch.read("data/training.json").len() < 200);
    let server = Server::start(&scratch, "openenv", &[]);
    let opening = server.socket("").reset(json!({"seed": 999_999}));
    assert_eq!(opening["observation"]["task_id"], "company9999-099");
    assert_has(&scratch.fails(&["generate", "--train=9", "--hold-out=nope"]), &["no template"]);

    scratch.ok(&["generate", "--train=60", "--hold-out", "calendar", "analytics", "--force"]);
    assert!(!scratch.says(&["export", "nemo-gym", "--max-idle-share=1"]).contains("test suite"));
    let (lines, server) =
        (json_lines(&scratch.read(GYM_TASKS)), Server::start(&scratch, "nemo-gym", &["--journal"]));
    assert_eq!(lines.iter().map(|it| &it["suite_hash"]).collect::<HashSet<_>>().len(), 20);
    for line in &lines {
        let verified = server.client().post("verify", rollout(line, &key_of(line))).1;
        assert_eq!(verified["reward"], 1.0, "{}", line["responses_create_params"]["input"]);
    }
    let trained = "from verdicts where rules = '2026' and model = 'trainer'";
    assert_eq!(
        scratch.rows(&format!("select count(distinct suite), sum(correct::integer) {trained}")),
        "1,60"
    );
    assert_has(&scratch.says(&["export", "eee", "--suite=train"]), &["1 run"]);
    let (set, test_suite) = (scratch.read("data/training.json"), Scratch::empty());
    let held_out = set.parse::<Value>().unwrap()["held_out"].take();
    let templates =
        scratch.ok(&["query", "select base_template from tasks where suite like 'train-%'"]);
    assert!(held_out.as_object().unwrap().len() > 20);
    assert!(
        held_out.as_object().unwrap().values().all(|it| !templates.contains(it.as_str().unwrap()))
    );
    let staff = "data/raw/email_addresses.csv";
    test_suite.ok(&["generate"]);
    let companies: Vec<_> = std::fs::read_dir(scratch.path("data/suites")).unwrap().collect();
    assert_eq!(companies.len(), 20);
    for company in companies {
        let its_staff = std::fs::read_to_string(company.unwrap().path().join(staff)).unwrap();
        assert_ne!(its_staff, test_suite.read(staff));
    }
}

#[test]
fn tasks_that_doing_nothing_passes_keep_to_their_share_of_a_training_set() {
    let scratch = Scratch::empty();
    scratch.ok(&["generate", "--train=200"]);
    let rows = |flags: &[&str]| {
        scratch.ok(&[&["export", "nemo-gym"], flags].concat());
        json_lines(&scratch.read(GYM_TASKS))
    };
    let is_idle = |row: &&Value| row["ground_truth"] == json!([]);
    let all = rows(&["--max-idle-share=1"]);
    let num_idle = all.iter().filter(is_idle).count();
    assert!(all.len() == 200 && num_idle > 20, "{num_idle}");

    let capped = rows(&[]);
    let num_kept = capped.iter().filter(is_idle).count();
    assert!((1..=capped.len() / 10).contains(&num_kept), "{num_kept}");
    assert_eq!(capped.len() - num_kept, 200 - num_idle);
    assert!(capped.iter().all(|row| all.contains(row)));

    let server = Server::start(&scratch, "openenv", &[]);
    let mut socket = server.socket("");
    let mut is_passed_idly = |data: Value| {
        socket.reset(data);
        socket.finish()["reward"] == 1.0
    };
    let num_passed = (0..200).filter(|seed| is_passed_idly(json!({"seed": seed}))).count();
    assert!((1..=20).contains(&num_passed), "{num_passed}");
    for row in all.iter().filter(is_idle) {
        assert!(is_passed_idly(json!({"task_id": row["task_id"]})));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn live_episodes_do_not_keep_their_companies_and_go_on_as_they_were() {
    let scratch = Scratch::empty();
    scratch.ok(&["generate", "--train=1000000"]);
    let server = Server::start(&scratch, "openenv", &[]);
    let kilobytes = || server.process_fact("status", "VmRSS:")[0].parse::<u64>().unwrap();
    let wanted = json!({"email_id": "00000273"});
    let mut early = server.socket("");
    early.reset(json!({"task_id": "company2-003"}));
    early.call("email_delete_email", wanted.clone());
    let missing = early.call("email_get_email_information_by_id", wanted.clone());
    let mut right = server.socket("");
    right.reset(json!({"task_id": "company2-003"}));
    right.call("email_delete_email", wanted.clone());

    let mut abandoned = Vec::new();
    let mut abandon = |companies: std::ops::Range<u32>| {
        for company in companies {
            let mut socket = server.socket("");
            let opening = socket.reset(json!({"task_id": format!("company{company}-000")}));
            assert_eq!(opening["done"], false);
            abandoned.push(socket);
        }
    };
    abandon(10..80);
    let before = kilobytes();
    abandon(80..150);
    // If they were kept, these companies would take 130 MB.
    assert!(kilobytes() < before + 65_000);

    assert_eq!(right.finish(), parts(1.0, true, false, 1.0));
    assert_eq!(early.call("email_get_email_information_by_id", wanted), missing);
    early.call("email_delete_email", json!({"email_id": "00000000"}));
    assert_eq!(early.finish(), parts(0.0, false, true, 1.0));
}

#[test]
#[cfg(target_os = "linux")]
fn the_limit_of_open_files_is_raised_and_connections_beyond_it_wait() {
    let scratch = Scratch::bakery_without_runs();
    let start_under = |limit: &str| {
        let script = format!("ulimit {limit} && exec \"$0\" serve --protocol=openenv --journal");
        Server::spawn(scratch.command("sh", &["-c", &script, env!("CARGO_BIN_EXE_workbench")]))
    };
    let limits = start_under("-S -n 128").process_fact("limits", "Max open files");
    assert_eq!(limits[0], limits[1]);

    let server = start_under("-n 128");
    let mut socket = server.socket("");
    let address = server.url.trim_start_matches("http://");
    let idle: Vec<_> = (0..140).map(|_| std::net::TcpStream::connect(address).unwrap()).collect();
    for _ in 0..3 {
        assert_eq!(cancel(&mut socket, &[0, 1])["reward"], 1.0);
    }
    drop(idle);
    assert_eq!(cancel(&mut server.socket(""), &[0, 1])["reward"], 1.0);
}

#[test]
fn a_rollout_that_calls_one_of_gyms_own_routes_earns_nothing() {
    let scratch = Scratch::bakery_without_runs();
    let label =
        json_lines(include_str!("../../crates/agentbench/src/environments/database/starter.jsonl"))
            [0]["label"]
            .take();
    let benchmarks = [
        ("bakery", "calendar-000", "calendar_delete_event", json!({"event_id": "00000000"})),
        ("starter-db", "db-0", "commit_final_answer", json!({"answers": label})),
    ];
    for (suite, task_id, tool, arguments) in benchmarks {
        let server = Server::start(&scratch, "nemo-gym", &["--suite", suite]);
        let line = json!({"task_id": task_id});
        // The rewards with the episode's cookie, and without.
        let rewards_after = |name: &str| {
            let calls = [(name.to_owned(), line.clone()), (tool.to_owned(), arguments.clone())];
            let mut client = server.client();
            client.post("seed_session", &line);
            client.post(tool, &arguments);
            [client, server.client()].map(|mut client| {
                let (status, verified) = client.post("verify", rollout(&line, &calls));
                assert_eq!(status, 200);
                verified["reward"].as_f64().unwrap()
            })
        };
        assert_eq!(rewards_after("verify_it"), [1.0, 1.0], "{suite}");
        let routes = ["seed_session", "verify", "close_session", "aggregate_metrics", "health", ""];
        let spellings =
            ["verify/", "./verify", "a/../verify", "verify?x", "verify#", "%76erify", "ver\tify "];
        for name in routes.into_iter().chain(spellings) {
            assert_eq!(rewards_after(name), [0.0, 0.0], "{suite}: {name}");
        }
    }
}

#[test]
fn calling_a_route_forfeits_a_shaped_reward_but_not_a_penalty() {
    let scratch = Scratch::bakery_without_runs();
    scratch
        .write("reward.sql", "select episode_id, if(collateral > 0, -1, 5) as reward from parts");
    let server = Server::start(&scratch, "nemo-gym", &["--reward=reward.sql"]);
    let reward_for_deleting = |event_id: &str| {
        let calls = [
            ("calendar_delete_event".to_owned(), json!({"event_id": event_id})),
            ("verify".to_owned(), json!({})),
        ];
        let line = rollout(&json!({"task_id": "calendar-000"}), &calls);
        server.client().post("verify", line).1["reward"].as_f64().unwrap()
    };
    assert_eq!(["00000000", "00000003"].map(reward_for_deleting), [0.0, -1.0]);
}

#[test]
fn a_long_message_gets_an_error_and_a_large_episode_fails() {
    let scratch = Scratch::bakery_without_runs();
    let mail =
        |size: usize| json!({"recipient": "a@b.test", "subject": "Hi", "body": "x".repeat(size)});
    let server = Server::start(&scratch, "openenv", &[]);
    let mut socket = server.socket("");
    socket.reset(json!({"task_id": "calendar-000"}));
    socket.call("calendar_delete_event", json!({"event_id": "00000000"}));
    let refusal = socket.call("email_send_email", mail(1_100_000));
    assert_has(&refusal.to_string(), &["VALIDATION_ERROR", "1 MiB"]);
    assert_eq!(socket.finish()["reward"], 1.0);

    // Arguments count, and so do results and copies.
    let calls = [
        ("email_send_email", mail(900_000)),
        ("email_search_emails", json!({"query": "xxxx"})),
        ("email_forward_email", json!({"email_id": "00000000", "recipient": "a@b.test"})),
    ];
    for (tool, arguments) in calls {
        socket.reset(json!({"task_id": "calendar-000"}));
        socket.call("email_send_email", mail(900_000));
        for _ in 0..3 {
            assert_eq!(socket.call(tool, arguments.clone())["done"], false, "{tool}");
        }
        let last = socket.call(tool, arguments);
        assert_eq!((&last["done"], &last["reward"]), (&json!(true), &json!(0.0)), "{tool}");
        assert_has(&last.to_string(), &["limit of 4 MiB"]);
    }

    let server = Server::start(&scratch, "nemo-gym", &[]);
    let calls = [
        ("calendar_delete_event".to_owned(), json!({"event_id": "00000000"})),
        ("email_search_emails".to_owned(), json!({"query": "x".repeat(5 << 20)})),
    ];
    let line = rollout(&json!({"task_id": "calendar-000"}), &calls);
    assert_eq!(server.client().post("verify", line).1["reward"], 0.0);
}

#[test]
fn a_trainer_gets_the_card_game_with_shuffled_fish() {
    let scratch = Scratch::bakery_without_runs();
    let server = Server::start(&scratch, "openenv", &["--suite=starter-dcg", "--journal"]);
    let mut socket = server.socket("");
    socket.reset(json!({}));
    socket.finish();
    let files = walkdir::WalkDir::new(scratch.root()).into_iter().map(|it| it.unwrap().into_path());
    let mut journals = files.filter(|it| it.to_string_lossy().ends_with("_journal.jsonl"));
    assert_has(&std::fs::read_to_string(journals.next().unwrap()).unwrap(), &["shuffled fish"]);
}

#[test]
fn agentbenchs_environments_give_their_own_rewards() {
    let scratch = Scratch::bakery_without_runs();
    let server = Server::start(&scratch, "openenv", &["--suite=starter-db", "--journal"]);
    let mut socket = server.socket("");
    socket.reset(json!({"seed": 0}));
    let label =
        json_lines(include_str!("../../crates/agentbench/src/environments/database/starter.jsonl"))
            [0]["label"]
            .take();
    let wrong = socket.call("commit_final_answer", json!({"answers": ["no such answer"]}));
    assert_eq!(wrong["observation"]["metadata"], json!({"reward": 0.0, "status": "completed"}));
    socket.reset(json!({"seed": 0}));
    let right = socket.call("commit_final_answer", json!({"answers": label}));
    assert_eq!((&right["done"], &right["reward"]), (&json!(true), &json!(1.0)));
    assert_eq!(scratch.rows("select reward from agentbench.samples order by trial"), "0.0 | 1.0");
}

#[test]
#[ignore = "needs reference data"]
fn the_served_reward_is_the_stored_verdict_on_the_recorded_episodes() {
    let scratch = Scratch::empty();
    scratch.ok(&["import", &reference("upstream-2024")]);
    let sql = "select verdicts.task_id, predicted_actions, error, correct, unwanted_side_effects \
               from verdicts inner join episodes using (episode_id) where rules = 'robust'";
    let stored: Vec<Value> =
        serde_json::from_str(&scratch.ok(&["query", "--format=json", sql])).unwrap();
    assert_eq!(stored.len(), 5520);
    let server = Server::start(&scratch, "nemo-gym", &["--max-calls=1000"]);
    std::thread::scope(|scope| {
        for episodes in stored.chunks(100) {
            let mut client = server.client();
            scope.spawn(move || {
                for episode in episodes {
                    let actions = episode["predicted_actions"].as_array().unwrap().iter();
                    let calls: Vec<_> = actions
                        .filter_map(|it| it.as_str().unwrap().parse::<Action>().ok())
                        .map(|it| (it.tool, Value::from_iter(it.arguments)))
                        .collect();
                    let mut line = rollout(&json!({"task_id": episode["task_id"]}), &calls);
                    // That is Gym's only way to say that an error ended an episode.
                    if episode["error"] != "" {
                        line["response"]["status"] = json!("incomplete");
                    }
                    let served = client.post("verify", line).1;
                    let reward = json!(f64::from(episode["correct"] == true));
                    assert_eq!(
                        (&served["reward"], &served["side_effect"]),
                        (&reward, &episode["unwanted_side_effects"]),
                        "{episode}"
                    );
                }
            });
        }
    });
}

#[test]
#[ignore = "needs reference data"]
fn gyms_own_rows_are_imported_served_and_scored() {
    let (scratch, tasks) = (Scratch::empty(), reference("nemo-gym/example.jsonl"));
    assert_has(&scratch.fails(&["import", &tasks]), &["upstream's checkout"]);
    scratch.ok(&["import", &reference("upstream-2024")]);
    assert_has(
        &scratch.says(&["import", &tasks, "--suite=v1"]),
        &["not quite ours", "suite `example`"],
    );
    let server = Server::start(&scratch, "nemo-gym", &["--suite=example"]);
    for line in json_lines(&std::fs::read_to_string(tasks).unwrap()) {
        let mut client = server.client();
        assert_eq!(client.post("seed_session", &line).0, 200);
        let found = client.post("email_search_emails", json!({"query": "", "page": 1})).1;
        assert_has(&found.to_string(), &["email_id"]);
        assert_eq!(client.post("verify", rollout(&line, &key_of(&line))).1["reward"], 1.0);
        assert_eq!(client.post("verify", rollout(&line, &[])).1["reward"], 0.0);
    }

    // The real rollouts are of other tasks, whose keys are written out here.
    let rollouts = reference("nemo-gym/example_rollouts.jsonl");
    let chart = json!({"time_min": "2023-11-30", "time_max": "2023-11-29", "value_to_plot": "total_visits", "plot_type": "bar"});
    let keys = [
        ("analytics_create_plot", chart),
        ("customer_relationship_manager_delete_customer", json!({"customer_id": "00000014"})),
        ("email_delete_email", json!({"email_id": "00000259"})),
    ];
    let row = |(line, (name, arguments)): (Value, (&str, Value))| {
        let key = json!([{"name": name, "arguments": arguments.to_string()}]);
        format!(
            "{}\n",
            json!({"responses_create_params": line["responses_create_params"], "ground_truth": key})
        )
    };
    let rows: String = json_lines(&std::fs::read_to_string(&rollouts).unwrap())
        .into_iter()
        .zip(keys)
        .map(row)
        .collect();
    scratch.write("gym/validation.jsonl", &rows);
    scratch.write("gym/other.jsonl", rows.lines().next().unwrap());
    scratch.ok(&["import", "gym/validation.jsonl", "--suite=v1"]);
    assert_eq!(scratch.rows("select num_tasks from suites where suite = 'validation'"), "3");
    scratch.ok(&["import", &rollouts, "--suite=validation"]);
    assert_eq!(
        scratch.rows(
            "select correct from item_level_results where suite = 'validation' order by task_id"
        ),
        "false | true | true"
    );
}

#[test]
#[ignore = "needs Python with openenv"]
fn openenvs_own_clients_get_their_rewards_and_its_validator_accepts_the_server() {
    let scratch = Scratch::bakery_without_runs();
    let server = Server::start(&scratch, "openenv", &[]);
    let printed = scratch.python("trainer_openenv.py", &[&server.url]);
    let (rewards, finished) =
        ("True 1.0 False\nTrue 0.0 False\nTrue 0.0 True\n", parts(1.0, true, false, 1.0));
    assert_has(&printed, &[rewards, "28 tools", &finished.to_string(), "Verdict: PASS"]);

    let page = std::fs::read_to_string(repository().join("docs/guides/training.md")).unwrap();
    scratch.write("example.py", blocks_of(&page, "python").next().unwrap());
    scratch.write("reward.sql", blocks_of(&page, "sql").next().unwrap());
    let server = Server::start(&scratch, "openenv", &["--reward=reward.sql"]);
    let printed =
        shell(&scratch, &format!("${{WORKBENCH_TRAINER:-python3}} example.py {}", server.url));
    assert_has(&printed, &[CANCEL_NEXT, "reward: -0.01"]);
}

#[test]
#[ignore = "needs reference data and Python with nemo-gym"]
fn gyms_own_types_accept_our_rows_and_replies() {
    let scratch = Scratch::bakery_without_runs();
    scratch.ok(&["export", "nemo-gym"]);
    let (server, rollouts) =
        (Server::start(&scratch, "nemo-gym", &[]), reference("nemo-gym/example_rollouts.jsonl"));
    let printed = scratch.python("trainer_gym.py", &[&server.url, GYM_TASKS, &rollouts]);
    assert_has(&printed, &["6 rollouts, mean reward 1.0"]);
}
