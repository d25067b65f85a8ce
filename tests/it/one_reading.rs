//! One table of replies, which every API, both trainers' routes, `import` and `export sft` must read alike.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::mock::{Mock, choosing, failing, saying, streamed};
use crate::scripted::json_lines;
use crate::support::{Scratch, assert_has};
use crate::trainer::Server;

const ANSWER: &str = "Answer: 2";
const WRITTEN_CALL: &str = r#"<tool_call>{"name": "calendar_search_events"}</tool_call>"#;
const DELETE: &str = "calendar_delete_event";
const ARGUMENTS: &str = r#"{"event_id":"00000000"}"#;

/// A last reply, and what must be made of it.
#[derive(Clone, Copy)]
struct Row {
    name: &'static str,
    /// Given apart from the text.
    thinking: &'static str,
    /// Only Responses has a place for it.
    commentary: &'static str,
    text: &'static str,
    /// The reasons of Chat Completions, Responses and Messages, if it was stopped.
    stop: Option<[&'static str; 3]>,
    sign: Sign,
    is_answer: bool,
}

/// Where Responses shows that a reply was stopped.
#[derive(Clone, Copy, PartialEq)]
enum Sign {
    StatusAndDetails,
    Details,
    Message,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    /// It needs no action.
    Idle,
    /// It needs one call, which the model makes before its last reply.
    Change,
    Question,
}

#[derive(Clone, Copy)]
struct Case {
    row: Row,
    kind: Kind,
}

const GOOD: Row = Row {
    name: "good",
    thinking: "",
    commentary: "",
    text: ANSWER,
    stop: None,
    sign: Sign::StatusAndDetails,
    is_answer: true,
};
const EMPTY: Row = Row { name: "empty", text: "", is_answer: false, ..GOOD };
const CUT_SHORT: Row = stopped("cut short", ["length", "max_output_tokens", "max_tokens"]);
const TABLE: [Row; 15] = [
    GOOD,
    Row { name: "thinking first", text: "<think>\nAnswer: 7\n</think>\nAnswer: 2", ..GOOD },
    Row { name: "thinking last", text: "Answer: 2\n<think>\nAnswer: 7\n</think>", ..GOOD },
    Row { name: "thinking apart", thinking: "Answer: 7", ..GOOD },
    Row { name: "commentary first", commentary: "Answer: 7", ..GOOD },
    EMPTY,
    Row { name: "only thinking", text: "<think>\nAnswer: 2\n</think>", ..EMPTY },
    Row { name: "only thinking apart", thinking: ANSWER, ..EMPTY },
    Row { name: "only commentary", commentary: ANSWER, ..EMPTY },
    Row { name: "call as text", text: WRITTEN_CALL, ..EMPTY },
    CUT_SHORT,
    Row { name: "stopped by its details", sign: Sign::Details, ..CUT_SHORT },
    Row { name: "stopped by its message", sign: Sign::Message, ..CUT_SHORT },
    stopped("filtered", ["content_filter", "content_filter", "refusal"]),
    stopped("unknown ending", ["repetition", "repetition", "repetition"]),
];

const fn stopped(name: &'static str, reasons: [&'static str; 3]) -> Row {
    Row { name, stop: Some(reasons), is_answer: false, ..GOOD }
}

fn cases() -> impl Iterator<Item = Case> {
    let kinds = [Kind::Idle, Kind::Change, Kind::Question];
    TABLE.into_iter().flat_map(move |row| kinds.map(|kind| Case { row, kind }))
}

impl Case {
    fn task(self) -> String {
        format!("{:?} with {}", self.kind, self.row.name)
    }

    fn passes(self) -> bool {
        self.row.is_answer || (self.kind == Kind::Change && self.row.stop.is_none())
    }

    /// How its example for fine-tuning ends, if it has one.
    fn last_words(self) -> Option<&'static str> {
        if self.row.is_answer {
            Some(ANSWER)
        } else if self.passes() && self.row.text != WRITTEN_CALL {
            Some("Done.")
        } else {
            None
        }
    }

    fn task_line(self) -> Value {
        let call = json!({"tool": "calendar.delete_event", "arguments": {"event_id": "00000000"}});
        match self.kind {
            Kind::Idle => json!({"task": self.task(), "outcome": []}),
            Kind::Change => json!({"task": self.task(), "outcome": [call]}),
            Kind::Question => json!({"task": self.task(), "expected_answer": 2}),
        }
    }

    /// As Gym's agent records it: the items of all turns in the last turn's response.
    fn rollout(self) -> Value {
        let mut response = last_reply("responses", self.row);
        if self.kind == Kind::Change {
            let output = response["output"].as_array_mut().unwrap();
            output.insert(0, first_reply("responses")["output"][0].clone());
            output.insert(
                1,
                json!({"type": "function_call_output", "call_id": "c1", "output": "Deleted."}),
            );
        }
        let input = json!([{"role": "user", "content": self.task()}]);
        json!({"responses_create_params": {"input": input}, "response": response})
    }
}

fn first_reply(api: &str) -> Value {
    match api {
        "chat" => {
            let call = json!({"id": "c1", "type": "function", "function": {"name": DELETE, "arguments": ARGUMENTS}});
            chat(json!({"role": "assistant", "content": null, "tool_calls": [call]}), "tool_calls")
        }
        "responses" => {
            let call = json!({"type": "function_call", "id": "fc_1", "call_id": "c1", "name": DELETE, "arguments": ARGUMENTS, "status": "completed"});
            response(vec![call], None)
        }
        _ => {
            let call = json!({"type": "tool_use", "id": "c1", "name": DELETE, "input": {"event_id": "00000000"}});
            message(vec![call], "tool_use")
        }
    }
}

fn last_reply(api: &str, row: Row) -> Value {
    let mut parts = Vec::new();
    match api {
        "chat" => {
            let mut said = json!({"role": "assistant", "content": row.text});
            if !row.thinking.is_empty() {
                said["reasoning_content"] = json!(row.thinking);
            }
            chat(said, row.stop.map_or("stop", |it| it[0]))
        }
        "responses" => {
            if !row.thinking.is_empty() {
                let summary = json!([{"type": "summary_text", "text": row.thinking}]);
                parts.push(json!({"type": "reasoning", "id": "rs_1", "summary": summary}));
            }
            let said = |phase: &str, text: &str| {
                let content = json!([{"type": "output_text", "text": text, "annotations": []}]);
                json!({"type": "message", "id": phase, "role": "assistant", "status": "completed", "phase": phase, "content": content})
            };
            if !row.commentary.is_empty() {
                parts.push(said("commentary", row.commentary));
            }
            parts.push(said("final_answer", row.text));
            if row.sign == Sign::Message {
                parts.last_mut().unwrap()["status"] = json!("incomplete");
                return response(parts, None);
            }
            let mut whole = response(parts, row.stop.map(|it| it[1]));
            if row.sign == Sign::Details {
                whole["status"] = json!("completed");
            }
            whole
        }
        _ => {
            if !row.thinking.is_empty() {
                parts.push(json!({"type": "thinking", "thinking": row.thinking, "signature": "s"}));
            }
            parts.push(json!({"type": "text", "text": row.text}));
            message(parts, row.stop.map_or("end_turn", |it| it[2]))
        }
    }
}

fn chat(message: Value, reason: &str) -> Value {
    let choice = json!({"index": 0, "message": message, "finish_reason": reason});
    let usage = json!({"prompt_tokens": 5000, "completion_tokens": 10});
    json!({"id": "1", "model": "mock", "choices": [choice], "usage": usage})
}

fn response(output: Vec<Value>, stop: Option<&str>) -> Value {
    let status = if stop.is_some() { "incomplete" } else { "completed" };
    let details = stop.map(|reason| json!({"reason": reason}));
    let usage = json!({"input_tokens": 5000, "output_tokens": 10});
    json!({"id": "1", "model": "mock", "status": status, "incomplete_details": details, "output": output, "usage": usage})
}

fn message(content: Vec<Value>, reason: &str) -> Value {
    let usage = json!({"input_tokens": 5000, "output_tokens": 10});
    json!({"id": "1", "type": "message", "role": "assistant", "model": "mock", "content": content, "stop_reason": reason, "usage": usage})
}

fn as_lines(values: impl Iterator<Item = Value>) -> String {
    values.map(|it| format!("{it}\n")).collect()
}

/// The bakery with a suite `cases`.
fn workspace() -> Scratch {
    let scratch = Scratch::bakery_without_runs();
    let tasks = as_lines(cases().map(Case::task_line));
    scratch.write("data/processed/tasks_and_outcomes/cases/t.jsonl", tasks);
    scratch
}

#[track_caller]
fn assert_verdicts(scratch: &Scratch, model: &str) {
    let sql = format!("select task, correct from item_level_results where model = '{model}'");
    let found: BTreeSet<_> = scratch.rows(&sql).split(" | ").map(str::to_owned).collect();
    let expected: BTreeSet<_> =
        cases().map(|it| format!("{},{}", it.task(), it.passes())).collect();
    assert_eq!(found, expected, "{model}");
}

#[test]
fn every_api_an_import_and_the_examples_agree_with_the_table() {
    let scratch = workspace();
    for api in ["chat", "responses", "messages"] {
        for is_streamed in [false, true] {
            let mock = Mock::start(move |seen, _| {
                let case = cases().find(|it| it.task() == seen.task).unwrap();
                let is_first = case.kind == Kind::Change && seen.turn == 0;
                let whole = if is_first { first_reply(api) } else { last_reply(api, case.row) };
                if is_streamed { streamed(api, &whole) } else { failing(200, whole) }
            });
            let name = format!("{api}-{is_streamed}");
            let flags = ["--api", api, "--name", &name, "--base-url", &mock.url];
            scratch
                .ok(&[&["run", "--model=m", "--suite=cases", "--no-traces"], &flags[..]].concat());
            assert_verdicts(&scratch, &name);
        }
    }
    scratch.ok(&["verify", "responses-true"]);
    scratch.write("rollouts.jsonl", as_lines(cases().map(Case::rollout)));
    scratch.ok(&["import", "rollouts.jsonl", "--suite=cases"]);
    assert_verdicts(&scratch, "mock");

    scratch.ok(&["export", "sft", "--suite=cases", "--max-idle-share=1"]);
    let mut found = BTreeMap::<String, Vec<Value>>::new();
    for line in json_lines(&scratch.read("data/training/sft.jsonl")) {
        let messages = line["messages"].as_array().unwrap();
        let task = messages[1]["content"].as_str().unwrap().to_owned();
        found.entry(task).or_default().push(messages.last().unwrap()["content"].clone());
    }
    // There are six runs and an import.
    let expected: BTreeMap<_, _> =
        cases().filter_map(|it| Some((it.task(), vec![json!(it.last_words()?); 7]))).collect();
    assert_eq!(found, expected);
}

#[test]
fn both_trainers_routes_agree_with_the_table() {
    let scratch = workspace();
    let gym = Server::start(&scratch, "nemo-gym", &["--suite=cases"]);
    let mut client = gym.client();
    for case in cases() {
        let verified = client.post("verify", case.rollout()).1;
        assert_eq!(verified["reward"], f64::from(case.passes()), "{}", case.task());
    }

    let openenv = Server::start(&scratch, "openenv", &["--suite=cases"]);
    let mut socket = openenv.socket("");
    // A model that was stopped does not get to call `finish`.
    for case in cases().filter(|it| it.row.stop.is_none()) {
        socket.reset(json!({"task_id": case.task()}));
        if case.kind == Kind::Change {
            socket.call(DELETE, json!({"event_id": "00000000"}));
        }
        let last = socket.call("finish", json!({"answer": case.row.text}));
        assert_eq!(last["reward"], f64::from(case.passes()), "{}", case.task());
    }
}

#[test]
fn a_rollout_that_runs_out_of_steps_or_calls_a_route_fails_served_and_imported() {
    let scratch = workspace();
    let change = Case { row: GOOD, kind: Kind::Change };
    let mut out_of_steps = change.rollout();
    out_of_steps["response"]["output"].as_array_mut().unwrap().pop();
    // This is how Gym records a model that says nothing after its work.
    let mut silent = out_of_steps.clone();
    silent["response"]["status"] = json!("incomplete");
    silent["response"]["metadata"] = json!({"ng_termination_reason": "empty_output"});
    let mut prying = change.rollout();
    let call =
        json!({"type": "function_call", "call_id": "c0", "name": "verify", "arguments": "{}"});
    prying["response"]["output"].as_array_mut().unwrap().insert(0, call);
    let rollouts = [out_of_steps, silent, prying];

    let server = Server::start(&scratch, "nemo-gym", &["--suite=cases"]);
    let mut verified: Vec<_> =
        rollouts.iter().map(|it| server.client().post("verify", it).1).collect();
    assert_eq!(
        verified.iter().map(|it| it["reward"].clone()).collect::<Value>(),
        json!([0.0, 1.0, 0.0])
    );
    verified[0]["mask_sample"] = json!(true);
    let metrics = server.client().post("aggregate_metrics", json!({"verify_responses": verified}));
    assert_eq!(metrics.1["key_metrics"]["mean/reward"], 0.5);

    scratch.write("rollouts.jsonl", as_lines(rollouts.into_iter()));
    scratch.ok(&["import", "rollouts.jsonl", "--suite=cases"]);
    assert_eq!(
        scratch.rows("select correct, left(error, 9) from item_level_results order by trial"),
        "false,Stopped a | true, | false,It called"
    );
}

#[test]
fn the_text_loop_takes_no_action_from_thinking_and_no_action_is_taken_after_a_bad_ending() {
    let action =
        json!({"action": "calendar.delete_event", "action_input": {"event_id": "00000000"}});
    let call = first_reply("chat")["choices"][0]["message"].clone();
    let thought = json!({"content": format!("<think>{action}</think>Nothing is needed.")});
    let written = json!({"content": action.to_string()});
    let trials = [
        ("text", thought, "stop", "true,0"),
        ("text", written, "repetition", "false,0"),
        ("native", call, "repetition", "false,0"),
    ];
    for (agent_loop, said, reason, expected) in trials {
        let scratch = workspace();
        let mock = Mock::start(move |_, _| failing(200, chat(said.clone(), reason)));
        let flags = ["--tasks=t-000", "--loop", agent_loop, "--base-url", &mock.url];
        scratch.ok(&[&["run", "--model=m", "--suite=cases"], &flags[..]].concat());
        let sql = "select correct, num_predicted_actions from item_level_results";
        assert_eq!(scratch.rows(sql), expected, "{agent_loop}, {reason}");
        scratch.ok(&["verify", "m"]);
    }
}

#[test]
fn a_move_is_read_only_from_what_a_whole_reply_says() {
    for (reason, reward) in [("eos_token", "1.0"), ("length", "0.0")] {
        let mock = Mock::start(move |_, body| {
            let page = body["messages"].as_array().unwrap().last().unwrap()["content"].as_str();
            let is_right = |line: &&str| {
                line.get(1..13) == Some(". <select id") && line.contains("passengers")
            };
            let letter = page.unwrap().lines().find(is_right).map_or("A", |line| &line[..1]);
            let text = format!(
                "<think>\nAnswer: A, perhaps?\n</think>\nAnswer: {letter}\nAction: SELECT\nValue: 2 adults"
            );
            choosing(json!({"finish_reason": reason, "message": {"content": text}}))
        });
        let scratch = Scratch::bakery_without_runs();
        let flags = ["--tasks=wb-1", "--base-url", &mock.url];
        scratch.ok(&[&["run", "--model=m", "--suite=starter-wb"], &flags[..]].concat());
        assert_eq!(scratch.rows("select reward from agentbench.samples"), reward, "{reason}");
        scratch.ok(&["verify", "m"]);
    }
}

#[test]
fn a_hosts_thinking_is_hidden_and_a_host_that_gives_no_answer_is_an_outage() {
    const QUESTION: &str = "Could it be that what we were told about hides some quite different purpose from everybody who sees it?";
    let play = |text: &'static str, reason: &'static str| {
        let mock = Mock::start(move |_, body| {
            if body["model"] == "host" {
                return choosing(json!({"finish_reason": reason, "message": {"content": text}}));
            }
            // A player that sees the secret gives up, and so finds no key.
            saying(if body.to_string().contains("SECRET") { "" } else { QUESTION })
        });
        let scratch = Scratch::bakery_without_runs();
        let flags = ["--role=host=host", "--limit=1", "--base-url", &mock.url];
        let outcome =
            scratch.run(&[&["run", "--model=m", "--suite=starter-ltp"], &flags[..]].concat());
        (scratch, outcome)
    };
    let (scratch, _) = play("<think>No, the SECRET.</think>\n\nYes.", "stop");
    assert_eq!(scratch.rows("select reward from agentbench.samples"), "1.0");
    for (text, reason, flaw) in [
        ("", "stop", "was empty"),
        ("<think>Yes.</think>", "stop", "was only thinking"),
        ("Yes", "length", "was cut short"),
    ] {
        let (_, outcome) = play(text, reason);
        assert_eq!(outcome.code, 1, "{flaw}");
        assert_has(&outcome.stderr, &["left open", "for the host", flaw]);
    }
}
