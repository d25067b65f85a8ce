//! Whole runs: their files, sharing a workspace, stopping and resuming.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use insta::assert_snapshot;
use serde_json::{Value, json};
use workbench::agent::{Loop, ModelOptions};
use workbench::{Options, RunOptions, Transport, Workspace};

use crate::mock::{Mock, Reply, failing, saying};
use crate::scripted::play;
use crate::support::{CALENDAR_TASKS, CANCEL_NEXT, Scratch, copy_folder, reference, repository};

const MINE: &str = "select num_episodes, correct from leaderboard where rules = '2026' and not is_scripted order by run_id";

pub fn script(scratch: &Scratch, sql: &str) -> HashMap<String, Vec<String>> {
    let rows: Vec<Value> =
        serde_json::from_str(&scratch.ok(&["query", "--format=json", sql])).unwrap();
    rows.iter()
        .map(|row| {
            (
                row["task"].as_str().unwrap().to_owned(),
                serde_json::from_value(row["actions"].clone()).unwrap(),
            )
        })
        .collect()
}

pub fn playing_keys(scratch: &Scratch, delay_ms: u64) -> Mock {
    Mock::playing(
        script(scratch, "select task, ground_truth_actions as actions from tasks"),
        Duration::from_millis(delay_ms),
    )
}

pub fn built_in_without_runs() -> Scratch {
    let scratch = Scratch::empty();
    ["data/processed", "data/raw"]
        .iter()
        .for_each(|it| copy_folder(&repository().join(it), &scratch.path(it)));
    scratch
}

fn run<'a>(mock: &'a Mock, more: &[&'a str]) -> Vec<&'a str> {
    [&["run", "--model", "gpt-4o", "--base-url", &mock.url], more].concat()
}

pub fn spawn(scratch: &Scratch, arguments: &[&str]) -> Child {
    scratch
        .command(env!("CARGO_BIN_EXE_workbench"), arguments)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

pub fn files_ending(scratch: &Scratch, domain: &str, ending: &str) -> Vec<PathBuf> {
    let files = fs::read_dir(scratch.path("data/results").join(domain))
        .into_iter()
        .flatten()
        .map(|it| it.unwrap().path());
    files
        .filter(|it| it.to_str().unwrap().ends_with(ending))
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect()
}

/// The requests of the calendar tasks that have a verdict in a journal.
fn finished(scratch: &Scratch) -> BTreeSet<String> {
    let text: Vec<u8> = files_ending(scratch, "calendar", ".jsonl")
        .iter()
        .flat_map(|it| fs::read(it).unwrap())
        .collect();
    let entries = text
        .split(|byte| *byte == b'\n')
        .filter_map(|line| serde_json::from_slice::<Value>(line).ok());
    entries
        .filter(|it| it["outage"].is_null())
        .filter_map(|it| it["task"].as_str().map(str::to_owned))
        .collect()
}

pub fn wait_until(mut is_ready: impl FnMut() -> bool) {
    let started = std::time::Instant::now();
    while !is_ready() {
        assert!(started.elapsed() < Duration::from_secs(300), "it never came");
        std::thread::sleep(Duration::from_millis(2));
    }
}

#[test]
fn the_reference_solver_passes_every_task_in_both_loops() {
    let scratch = Scratch::empty();
    let solver = "select task, predicted_actions as actions from item_level_results where model = 'scripted-reference'";
    let mock = Mock::playing(script(&scratch, solver), Duration::ZERO);
    let said = scratch.says(&run(&mock, &[]));
    assert!(said.contains("do not compare with the published ones"), "{said}");
    scratch.ok(&run(&mock, &["--loop", "text", "--tool-selection", "domains", "--no-traces"]));
    assert_eq!(scratch.rows(MINE), "690,690 | 690,690");
    let unlike_the_script = "select count(*) from item_level_results where model = 'gpt-4o' and (task, predicted_actions) not in \
                             (select (task, predicted_actions) from item_level_results where model = 'scripted-reference')";
    assert_eq!(scratch.rows(unlike_the_script), "0");
    assert_eq!(
        scratch.rows(
            "select sum(num_requests), sum(input_tokens) / 5000 = sum(num_requests) from costs"
        ),
        format!("{},true", mock.take_log().len())
    );
}

#[test]
fn a_run_leaves_upstreams_files_and_no_key() {
    let scratch = Scratch::bakery_without_runs();
    let mock = playing_keys(&scratch, 0);
    scratch.write(".env", "OPENAI_API_KEY=sk-of-the-provider\nMINE=\"sk-named-by-the-user\"\n");
    scratch.ok(&run(
        &mock,
        &["--name", "no/key", "--limit", "1", "--request-field", "api_key=sk-named-by-a-field"],
    ));
    assert!(mock.take_log().iter().all(|it| !it.head.contains("authorization")));
    let outcome = scratch.run(&run(&mock, &["--api-key-env", "MINE"]));
    assert!(mock.take_log().iter().all(|it| it.head.starts_with("POST /v1/chat/completions")
        && it.head.contains("Bearer sk-named-by-the-user")));
    assert!(
        outcome.stdout.contains("6 (100.00%)")
            && outcome
                .stdout
                .ends_with("Cost: $0.1638 for 65000 tokens in and 130 out in 6 episodes\n"),
        "{}",
        outcome.stdout
    );
    assert_eq!(
        scratch.rows("select model, harness from runs order by all"),
        "gpt-4o,workbench | no/key,workbench"
    );

    let read = |ending| fs::read_to_string(&files_ending(&scratch, "calendar", ending)[0]).unwrap();
    assert_snapshot!(read(".csv").lines().take(2).collect::<Vec<_>>().join("\n"), @r#"
    "task","function_calls","full_response","error"
    "Cancel my next flour tasting","['calendar.delete_event.func(event_id=""00000000"")']","{'output': 'Done.'}",""
    "#);
    let (sidecar, traces): (Value, Value) =
        (read("_meta.json").parse().unwrap(), read("_traces.json").parse().unwrap());
    assert_eq!(
        json!(
            ["model_name", "ground_truth_version", "structured_outputs", "num_tasks"]
                .map(|it| &sidecar[it])
        ),
        json!(["gpt-4o", "bakery", true, 3])
    );
    assert_snapshot!(format!("{:#}", traces[0]["steps"][0]), @r#"
    {
      "llm_input": "[{'role': 'user', 'content': 'Cancel my next flour tasting'}, {'role': 'assistant', 'content': '', 'tool_calls': [{'id': 'call_1', 'type': 'function', 'function': {'name': 'calendar_delete_event', 'arguments': '{\"event_id\":\"00000000\"}'}}]}]",
      "llm_output": "{\"tool_call\":{\"id\":\"call_1\",\"name\":\"calendar_delete_event\",\"arguments\":{\"event_id\":\"00000000\"}},\"content\":\"\"}",
      "action": "calendar.delete_event",
      "action_input": {
        "event_id": "00000000"
      },
      "observation": "deleted 00000000"
    }
    "#);
    let entry: Value = read(".jsonl").lines().nth(1).unwrap().parse().unwrap();
    let reply = &entry["transcript"]["replies"][0];
    assert!(
        reply["model"] == "mock-1"
            && reply["finish_reason"] == "tool_calls"
            && reply["latency_ms"].is_u64(),
        "{entry}"
    );

    let echo = Mock::start(|seen, _| failing(401, json!({"error": {"message": seen.head}})));
    let said = scratch.fails(&run(&echo, &["--api-key-env", "MINE"]));
    assert!(said.contains("Bearer [key]") && !said.contains("sk-named"), "{said}");
    let found = Command::new("grep")
        .args(["-rl", "sk-named-by", "."])
        .current_dir(scratch.root())
        .output()
        .unwrap();
    assert_eq!(found.stdout, b"./.env\n");

    // Without their journals, upstream's files give the same verdicts.
    ["calendar", "multi_domain"]
        .iter()
        .flat_map(|it| files_ending(&scratch, it, ".jsonl"))
        .for_each(|it| fs::remove_file(it).unwrap());
    assert_eq!(scratch.rows(MINE), "6,6 | 1,1");
}

#[test]
fn kills_at_twenty_seeded_moments_lose_and_repeat_nothing() {
    let scratch = built_in_without_runs();
    let keys = script(
        &scratch,
        "select task, ground_truth_actions as actions from tasks where domain = 'calendar'",
    );
    let (mock, mut dice) =
        (Mock::playing(keys.clone(), Duration::from_millis(10)), fastrand::Rng::with_seed(5));
    let arguments = run(&mock, &["--domains", "calendar", "--workers", "2", "--resume"]);
    for round in 0..20 {
        let (before, mut asked, moment) =
            (finished(&scratch), Vec::new(), dice.usize(0..=24).saturating_sub(3));
        let mut child = spawn(&scratch, &arguments);
        wait_until(|| {
            asked.extend(mock.take_log());
            asked.len() >= moment || child.try_wait().unwrap().is_some()
        });
        // A moment of 0 falls while the store is being brought up to date.
        std::thread::sleep(Duration::from_millis(dice.u64(0..if moment == 0 { 400 } else { 15 })));
        child.kill().unwrap();
        let said = child.wait_with_output().unwrap();
        assert!(matches!(said.status.code(), None | Some(0)), "{said:?}");
        std::thread::sleep(Duration::from_millis(50));
        assert!(asked.iter().chain(&mock.take_log()).all(|it| !before.contains(&it.task)));
        assert!(finished(&scratch).is_superset(&before));
        if let (0, [journal]) = (round % 3, files_ending(&scratch, "calendar", ".jsonl").as_slice())
        {
            fs::File::options()
                .append(true)
                .open(journal)
                .unwrap()
                .write_all(b"{\"task_id\":\"calendar-109\",\"task\":\"caf\xc3")
                .unwrap();
        }
    }
    let before = finished(&scratch);
    assert!((10..110).contains(&before.len()), "{}", before.len());
    scratch.ok(&arguments);
    assert!(mock.take_log().iter().all(|it| !before.contains(&it.task)));
    assert_eq!(scratch.rows(MINE), "110,110");
    let num_replies: usize = keys.values().map(|actions| actions.len() + 1).sum();
    assert_eq!(
        scratch.rows("select sum(input_tokens), sum(output_tokens) from internal.episodes"),
        format!("{},{}", 5000 * num_replies, 10 * num_replies)
    );
}

#[test]
fn resume_runs_only_open_tasks_and_only_with_the_same_settings() {
    let scratch = Scratch::bakery_without_runs();
    let first = Mock::start(|seen, _| match seen.task.as_str() {
        CANCEL_NEXT => failing(503, json!("down")),
        _ => saying(""),
    });
    assert!(
        scratch.fails(&run(&first, &["--max-attempts", "2"])).contains(
            "error: 1 episode left open, with no verdict; the same command with `--resume`"
        )
    );
    assert_eq!(scratch.rows(MINE), "5,0");

    let second = playing_keys(&scratch, 0);
    scratch.write("other.txt", "It is {now}. Be brief.");
    scratch.write("tools.json", r#"{"tools": {"email.send_email": "Posts."}}"#);
    scratch.write("data/processed/tasks_and_outcomes/other/t.csv", "task,outcome\nRest,[]\n");
    let changes: [(&[&str], _); 6] = [
        (&["--loop", "text"], "the loop `native`, but `text` was given"),
        (&["--prompts", "other.txt"], "the system_prompt"),
        (&["--prompts", "tools.json"], "Posts."),
        (&["--tool-selection", "domains"], "the tool_selection `all`"),
        (&["--suite", "other"], "the suite `bakery"),
        (&["--request-field", "temperature=1"], "the temperature"),
    ];
    for (flags, named) in changes {
        let said = scratch.fails(&run(&second, &[flags, &["--resume", "--limit=1"]].concat()));
        assert!(said.contains(named), "{said}");
    }
    assert!(
        scratch
            .fails(&[
                "run",
                "--model",
                "o3",
                "--name",
                "gpt-4o",
                "--base-url",
                &second.url,
                "--resume"
            ])
            .contains("the model `gpt-4o`")
    );
    scratch.ok(&run(&second, &["--resume"]));
    assert_eq!(
        second.take_log().iter().map(|it| it.task.as_str()).collect::<Vec<_>>(),
        [CANCEL_NEXT; 2]
    );
    assert_eq!(scratch.rows(MINE), "6,1");

    fs::remove_file(&files_ending(&scratch, "calendar", ".jsonl")[0]).unwrap();
    assert!(scratch.fails(&run(&second, &["--resume"])).contains("its journal is missing"));
}

#[cfg(unix)]
#[test]
fn a_running_run_can_be_queried_joined_and_interrupted() {
    ["-INT", "-TERM"].into_iter().for_each(check_interrupt);
}

fn check_interrupt(signal: &str) {
    let scratch = Scratch::bakery_without_runs();
    let slow = Mock::start(
        |seen, _| if seen.task == CANCEL_NEXT { saying("No.") } else { Reply::Trickle },
    );
    let child = spawn(&scratch, &run(&slow, &[]));
    wait_until(|| finished(&scratch).len() == 1);
    assert_eq!(scratch.rows(MINE), "1,0");
    let quick = playing_keys(&scratch, 0);
    assert!(
        scratch.fails(&run(&quick, &["--resume"])).contains("is still going in another process")
    );
    scratch.ok(&run(&quick, &[]));

    Command::new("kill").args([signal, &child.id().to_string()]).status().unwrap();
    let outcome = scratch.outcome(child.wait_with_output().unwrap());
    assert!(
        outcome.code == 1
            && outcome.stdout.contains("1 of 6")
            && outcome.stderr.contains("interrupted: 5 episodes left open"),
        "{}",
        outcome.stderr
    );
    assert_eq!(scratch.rows("select num_episodes from runs order by recency"), "6 | 1");
}

#[test]
fn a_store_that_is_being_read_does_not_stop_a_run() {
    let scratch = Scratch::bakery_without_runs();
    let mock = playing_keys(&scratch, 0);
    let _reader = Workspace::open(scratch.root(), Options::default()).unwrap();
    assert!(scratch.ok(&run(&mock, &[])).contains("6 (100.00%)"));
    assert_eq!(scratch.rows(MINE), "6,6");
}

#[test]
fn a_budget_stops_new_work_across_models() {
    let scratch = Scratch::bakery_without_runs();
    let mock = Mock::start(|_, _| saying("No."));
    // An episode costs $0.0126 or $0.0101, so a third would pass the budget.
    let said = scratch.says(&run(&mock, &["--model", "o3", "--budget", "0.03", "--workers", "1"]));
    assert!(said.contains("the budget is spent: 10 episodes left open"), "{said}");
    assert!(
        scratch
            .fails(&run(&mock, &["--model", "unpriced", "--budget", "1"]))
            .contains("`unpriced` has no price")
    );
    scratch.ok(&run(&mock, &["--dry-run"]));
    assert_eq!(mock.take_log().len(), 2);
}

#[test]
fn shards_and_trials_merge_into_one_run() {
    let (home, machines) =
        (Scratch::empty(), [Scratch::bakery_without_runs(), Scratch::bakery_without_runs()]);
    let mock = playing_keys(&machines[0], 0);
    for (machine, shard) in machines.iter().zip(["1/2", "2/2"]) {
        machine.ok(&run(&mock, &["--shard", shard, "--trials", "2"]));
        home.ok(&["import", &machine.arg("")]);
    }
    let refusal =
        |flags: &[&str]| machines[0].fails(&run(&mock, &[flags, &["--trials", "2"]].concat()));
    assert!(refusal(&["--shard", "1/2"]).contains("is here already"));
    assert!(
        refusal(&["--resume", "--dry-run"]).contains("had the shard `1/2`, but `none` was given")
    );
    assert!(
        machines[0]
            .says(&run(&mock, &["--shard=1/2", "--trials=2", "--resume", "--dry-run"]))
            .contains("6 episodes already finished")
    );

    // A results file that travels without its journal counts no second time.
    for ending in [".csv", "_meta.json"] {
        let file = &files_ending(&machines[0], "calendar", ending)[0];
        home.write(
            &format!("loose/{}", file.file_name().unwrap().display()),
            fs::read(file).unwrap(),
        );
    }
    home.ok(&["import", "loose"]);
    assert_eq!(
        home.rows(
            "select num_episodes, num_trials, is_complete, run_id like '%/shards-%' from runs"
        ),
        "12,2,true,true"
    );
    assert_eq!(
        home.rows("select k, pass_hat_k from trial_results where rules = '2026' order by k"),
        "1,1.0 | 2,1.0"
    );
    assert_eq!(home.rows("select basis, num_costed from costs"), "usage,12");
}

#[test]
fn a_run_follows_a_corrected_key_and_survives_anything_else() {
    let scratch = Scratch::bakery_without_runs();
    scratch.ok(&run(&playing_keys(&scratch, 0), &[]));
    let with_and_without_the_store = |expected: &str| {
        for _ in 0..2 {
            let found = scratch.rows("select regexp_replace(suite, '-.*', '-old'), correct from leaderboard where rules = '2026' and not is_scripted");
            assert_eq!(found, expected);
            scratch.ok(&["evaluate", "--strict"]);
            fs::remove_file(scratch.path("workbench.duckdb")).unwrap();
        }
        scratch.ok(&["evaluate"]);
    };
    scratch.replace(CALENDAR_TASKS, "18 13:00", "18 14:00");
    assert!(scratch.says(&["evaluate"]).contains("its runs are scored again"));
    with_and_without_the_store("bakery,5");
    scratch.replace("data/processed/calendar_events.csv", "oven service", "oven repair");
    with_and_without_the_store("bakery-old,6");
    scratch.ok(&["generate", "--force", "--seed", "2"]);
    fs::remove_file(scratch.path("workbench.duckdb")).unwrap();
    assert_eq!(scratch.rows(MINE), "6,6");
}

#[test]
fn upstreams_command_has_upstreams_defaults_and_its_domains_add_up() {
    let scratch = Scratch::bakery_without_runs();
    let mock = playing_keys(&scratch, 0);
    for tasks in [CALENDAR_TASKS.to_owned(), CALENDAR_TASKS.replace("calendar", "multi_domain")] {
        let flags = ["--model_name", "gpt-4o", "--tasks_path", &tasks, "--base-url", &mock.url];
        let outcome = scratch.outcome(
            scratch.command(env!("CARGO_BIN_EXE_workbench-inference"), &flags).output().unwrap(),
        );
        assert_eq!(outcome.code, 0, "{}", outcome.stderr);
    }
    assert_eq!(scratch.rows(MINE), "6,6");
    let sidecar: Value = fs::read_to_string(&files_ending(&scratch, "calendar", "_meta.json")[0])
        .unwrap()
        .parse()
        .unwrap();
    assert_eq!(
        json!(
            ["structured_outputs", "act_without_confirmation", "log_traces", "workers"]
                .map(|it| &sidecar[it])
        ),
        json!([false, false, false, 64])
    );
}

#[test]
#[ignore = "needs reference data"]
fn a_users_run_on_v2_joins_the_headline_figure() {
    let scratch = Scratch::empty();
    scratch.ok(&["import", &reference("upstream-2026")]);
    let mock = Mock::playing(
        script(
            &scratch,
            "select task, ground_truth_actions as actions from tasks where suite = 'v2'",
        ),
        Duration::ZERO,
    );
    assert!(
        scratch
            .says(&run(&mock, &["--suite", "v2", "--name", "mine"]))
            .contains("can stand beside the published ones")
    );
    scratch.ok(&run(&mock, &["--suite", "v2", "--name", "mine", "--tool-selection", "domains"]));
    scratch.ok(&["generate", "--force", "--seed", "9"]);
    fs::remove_file(scratch.path("workbench.duckdb")).unwrap();
    scratch.ok(&["figures"]);
    assert_eq!(
        scratch.rows(
            "select label, correct from 'retro/figs/side_effects_composition.csv' where is_own"
        ),
        "mine,690 | mine (own toolkits),690"
    );
    assert!(scratch.read("retro/figs/side_effects_composition.svg").contains("mine†"));
    assert!(scratch.read("retro/figs/cost_vs_accuracy.svg").contains("mine†‡"));
}

#[test]
fn a_workspace_can_be_queried_after_a_run_that_failed() {
    let scratch = Scratch::bakery_without_runs();
    let mut workspace = Workspace::open(scratch.root(), Options::default()).unwrap();
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let transport = Transport::Http(taken.local_addr().unwrap());
    assert!(workspace.serve(&RunOptions::new("visitor"), transport, |_| ()).is_err());
    let tasks: Vec<Value> = workspace.query("from tasks").unwrap().records().unwrap();
    assert_eq!(tasks.len(), 6);
}

#[test]
fn a_journal_with_an_impossible_trial_is_damaged() {
    for trial in ["0", "4000000000"] {
        let scratch = Scratch::bakery_without_runs();
        play(&scratch, ["bakery", "idle"], &["calendar-000".to_owned()], |_| ());
        let files = fs::read_dir(scratch.path("data/results/calendar")).unwrap();
        let mut files = files.map(|it| it.unwrap().path().display().to_string());
        let journal = files.find(|it| it.ends_with("_journal.jsonl")).unwrap();
        scratch.replace(&journal, "\"trial\":1,", &format!("\"trial\":{trial},"));
        assert!(scratch.fails(&["evaluate", "--strict"]).contains("row 1 (line 2): it is damaged"));
    }
}

#[test]
fn the_text_loop_follows_the_runs_own_protocol() {
    let scratch = Scratch::bakery_without_runs();
    let (sender, prompts) = std::sync::mpsc::channel();
    let mock = Mock::start(move |_, body| {
        sender.send(body["messages"][0]["content"].to_string()).unwrap();
        saying(r#"{"action": "Final Answer", "action_input": "Done"}"#)
    });
    let mut workspace = Workspace::open(scratch.root(), Options::default()).unwrap();
    let (mut model, mut options) = (ModelOptions::new("mine"), RunOptions::new("mine"));
    (model.base_url, model.agent_loop) = (Some(mock.url.clone()), Loop::Text);
    (options.prompts.protocol, options.limit) = ("Choose among {tool_names}".to_owned(), Some(1));
    workspace.run(workspace.model_agent(model).unwrap(), &options).unwrap();
    let system = prompts.try_recv().unwrap();
    assert!(system.contains("Choose among email."), "{system}");
}
