//! `export sft`, `preferences` and `eee`.

use serde_json::{Value, json};

use crate::mock::{Mock, calling, saying};
use crate::scripted::json_lines;
use crate::support::{CANCEL_NEXT, Scratch, assert_has};
use crate::trainer::Server;

const SFT: &str = "data/training/sft.jsonl";
const PREFERENCES: &str = "data/training/preferences.jsonl";

/// The bakery with two trials of a model that deletes one event, whatever it is asked: first the right one for
/// `calendar-000`, and then another.
fn two_trials() -> Scratch {
    let (scratch, num_asked) = (Scratch::bakery_without_runs(), std::sync::Mutex::new(0));
    let mock = Mock::start(move |seen, _| {
        if seen.turn > 0 || seen.task != CANCEL_NEXT {
            return saying("All done.");
        }
        let mut num_asked = num_asked.lock().unwrap();
        *num_asked += 1;
        let arguments = json!({"event_id": format!("{:08}", *num_asked - 1)});
        calling("calendar_delete_event", json!(arguments.to_string()))
    });
    scratch.ok(&["run", "--model=mock", "--base-url", &mock.url, "--trials=2"]);
    scratch
}

fn roles(messages: &Value) -> Vec<&str> {
    messages.as_array().unwrap().iter().map(|it| it["role"].as_str().unwrap()).collect()
}

#[test]
fn passing_episodes_become_examples_in_both_styles() {
    let scratch = two_trials();
    assert_has(&scratch.says(&["export", "sft"]), &["is a test suite", "2 left out", "1 example"]);
    let [line] = json_lines(&scratch.read(SFT)).try_into().unwrap();
    let messages = &line["messages"];
    assert_eq!(roles(messages), ["system", "user", "assistant", "tool", "assistant"]);
    let call = &messages[2]["tool_calls"][0];
    assert_eq!(call["function"]["arguments"], json!({"event_id": "00000000"}));
    assert_eq!(
        (&messages[3]["tool_call_id"], &messages[3]["name"]),
        (&call["id"], &call["function"]["name"])
    );
    assert_eq!(messages[4]["content"], "All done.");
    assert_eq!(line["tools"].as_array().unwrap().len(), 27);

    scratch.ok(&["export", "sft", "--style=openai", "--max-idle-share=0.5"]);
    let lines = json_lines(&scratch.read(SFT));
    assert_eq!(lines.len(), 2);
    let arguments = &lines[0]["messages"][2]["tool_calls"][0]["function"]["arguments"];
    assert_eq!(arguments, r#"{"event_id":"00000000"}"#);
    assert_eq!(roles(&lines[1]["messages"]), ["system", "user", "assistant"]);
    assert_eq!(
        scratch.rows("select role from messages where task_id = 'calendar-000' and trial = 1 order by position"),
        "system | user | assistant | tool | assistant"
    );
}

#[test]
fn a_passing_and_a_failing_trial_make_a_pair() {
    let scratch = two_trials();
    scratch.ok(&["export", "preferences"]);
    let [pair] = json_lines(&scratch.read(PREFERENCES)).try_into().unwrap();
    assert_eq!(roles(&pair["prompt"]), ["system", "user"]);
    let event = |side: &str| &pair[side][0]["tool_calls"][0]["function"]["arguments"]["event_id"];
    assert_eq!([event("chosen"), event("rejected")], ["00000000", "00000001"]);
}

#[test]
fn thinking_is_kept_apart_from_the_answer() {
    let scratch = Scratch::bakery_without_runs();
    let mock = Mock::start(|_, _| saying("<think>Hm.</think>Nothing to do."));
    scratch.ok(&["run", "--model=dev/m", "--base-url", &mock.url]);
    let last_message = |style: &str| {
        scratch.ok(&["export", "sft", "--max-idle-share=1", "--style", style]);
        json_lines(&scratch.read(SFT))[0]["messages"][2].clone()
    };
    assert_eq!(last_message("openai"), json!({"role": "assistant", "content": "Nothing to do."}));
    assert_eq!(last_message("trl")["reasoning_content"], "Hm.");

    scratch.ok(&["export", "eee"]);
    let folder = std::fs::read_dir(scratch.path("eee/data/workbench/dev/m"));
    let file = folder.unwrap().map(|it| it.unwrap().path()).max().unwrap();
    let samples = json_lines(&scratch.read(file.to_str().unwrap()));
    assert_eq!(samples[0]["answer_attribution"][0]["extracted_value"], "Nothing to do.");
    assert_eq!(samples[0]["messages"][2]["reasoning_trace"], "Hm.");
}

#[test]
fn the_solvers_examples_earn_the_reward() {
    let scratch = Scratch::empty();
    scratch.ok(&["generate", "--train=40"]);
    let said = scratch.says(&["export", "sft", "--max-idle-share=1"]);
    assert!(
        said.contains("40 examples, made by scripts") && !said.contains("test suite"),
        "{said}"
    );
    let server = Server::start(&scratch, "openenv", &["--max-idle-share=1"]);
    let mut socket = server.socket("");
    for line in json_lines(&scratch.read(SFT)) {
        let messages = line["messages"].as_array().unwrap();
        assert_eq!(socket.reset(json!({}))["observation"]["messages"], json!(messages[..2]));
        for turn in messages[2..].chunks_exact(2) {
            let call = &turn[0]["tool_calls"][0]["function"];
            let step = socket.call(call["name"].as_str().unwrap(), call["arguments"].clone());
            assert_eq!(step["observation"]["result"]["data"], turn[1]["content"]);
        }
        let answer = json!({"answer": messages.last().unwrap()["content"]});
        assert_eq!(socket.call("finish", answer)["reward"], 1.0, "{}", messages[1]);
    }
}

#[test]
fn a_run_for_every_eval_ever_has_its_score_and_its_samples() {
    let scratch = Scratch::bakery();
    assert_has(&scratch.says(&["export", "eee"]), &["2 runs"]);
    let folder = std::fs::read_dir(scratch.path("eee/data/workbench/scripted/scripted-hasty"));
    let file = folder.unwrap().map(|it| it.unwrap().path()).min().unwrap();
    let summary: Value = scratch.read(file.to_str().unwrap()).parse().unwrap();
    assert_eq!(summary["evaluation_results"][0]["score_details"]["score"], 3.0 / 6.0);
    let path = summary["detailed_evaluation_results"]["file_path"].as_str().unwrap();
    let samples = json_lines(&scratch.read(&format!("eee/{path}")));
    let num_correct = samples.iter().filter(|it| it["evaluation"]["is_correct"] == true).count();
    assert_eq!((samples.len(), num_correct), (6, 3));
}

#[test]
#[ignore = "needs Python with datasets, transformers and every-eval-ever"]
fn other_tools_read_our_files() {
    let scratch = two_trials();
    let mock = Mock::start(|_, _| calling("commit_final_answer", json!(r#"{"answers": ["1"]}"#)));
    scratch.ok(&["run", "--suite=starter-db", "--model=dev/other", "--base-url", &mock.url]);
    scratch.write("data/models.csv", "model,vendor\nmock,Acme\n");
    scratch.ok(&["export", "preferences"]);
    scratch.ok(&["export", "eee"]);
    assert!(scratch.path("eee/data/workbench/acme/mock").is_dir());
    scratch.ok(&["generate", "--train=40"]);
    scratch.ok(&["export", "sft", "--solver", "--max-idle-share=1"]);
    assert_has(&scratch.python("trainer_files.py", &[]), &["40 examples, 1 pair, 4 files"]);
}
