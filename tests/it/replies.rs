//! The replies of `tests/cases/replies.jsonl`, each in a task whose right answer is to do nothing.

use rayon::prelude::*;
use serde_json::{Value, json};

use crate::mock::{Mock, calling, choosing, failing, saying};
use crate::scripted::json_lines;
use crate::support::{Scratch, assert_has};

const VERDICT: &str = "select correct, unwanted_side_effects, error <> '' from item_level_results where model = 'wren'";

fn run(scratch: &Scratch, mock: &Mock, more: &[&str]) -> crate::support::Outcome {
    scratch.run(
        &[&["run", "--model=wren", "--max-attempts=2", "--base-url", &mock.url], more].concat(),
    )
}

fn check(case: &Value) {
    let (status, body) = (case["status"].as_u64().unwrap() as u16, case["body"].clone());
    let is_first = case["name"].as_str().unwrap().starts_with("first-");
    let mock = Mock::start(move |seen, _| match (seen.turn, status) {
        (0, 200) => calling("calendar_search_events", json!("{}")),
        (0, _) if !is_first => {
            calling("calendar_delete_event", json!(r#"{"event_id": "00000012"}"#))
        }
        _ => failing(status, body.clone()),
    });
    let scratch = Scratch::case("office");
    let outcome =
        run(&scratch, &mock, &[if is_first { "--trials=10" } else { "--tasks=calendar-001" }]);
    let expected = match case["expect"].as_str().unwrap() {
        "pass" => (0, "true,false,false".to_owned()),
        "model_error" => (0, format!("false,{},true", status != 200)),
        _ => (1, String::new()),
    };
    assert_eq!(
        (outcome.code, scratch.rows(VERDICT)),
        expected,
        "{}: {}",
        case["name"],
        outcome.stderr
    );
    assert_eq!(
        outcome.stderr.contains("the run stopped"),
        case["expect"] == "fatal",
        "{}",
        outcome.stderr
    );
    assert!(mock.take_log().len() < 40, "{}", case["name"]);
}

#[test]
fn each_has_its_expected_outcome() {
    let cases = json_lines(include_str!("../cases/replies.jsonl"));
    assert!(!cases.is_empty());
    cases.par_iter().for_each(check);
}

#[test]
fn a_field_that_a_gateway_will_not_take_back_is_left_out_and_no_other() {
    let mock = Mock::start(|seen, body| match (seen.turn, &body["messages"][2]) {
        (0, _) => {
            let call = json!({"id": "a", "type": "function", "function": {"name": "calendar_search_events", "arguments": "{}"}});
            choosing(
                json!({"message": {"role": "assistant", "reasoning_content": "hm", "reasoning": "hm", "tool_calls": [call]}}),
            )
        }
        (_, it) if it["reasoning_content"].is_null() && it["reasoning"] == "hm" => {
            saying("Nothing to do.")
        }
        _ => failing(
            400,
            json!({"error": {"message": "the field 'reasoning_content' is not permitted"}}),
        ),
    });
    let scratch = Scratch::case("office");
    run(&scratch, &mock, &["--tasks=calendar-001"]);
    assert_eq!(scratch.rows(VERDICT), "true,false,false");
}

#[test]
fn a_server_that_cuts_prompts_stops_the_run_and_the_providers_own_words_are_shown() {
    let cutting = Mock::start(|_, _| {
        let choice = json!({"finish_reason": "stop", "message": {"content": "Hello."}});
        failing(
            200,
            json!({"choices": [choice], "usage": {"prompt_tokens": 512, "completion_tokens": 2}}),
        )
    });
    let scratch = Scratch::case("office");
    assert_has(
        &run(&scratch, &cutting, &[]).stderr,
        &["window is too small", "OLLAMA_CONTEXT_LENGTH"],
    );
    assert_eq!(scratch.rows(VERDICT), "");
    assert_eq!(run(&scratch, &cutting, &["--allow-cut-prompts"]).code, 0);

    let raw = json!({"error": {"message": "no such region"}}).to_string();
    let error = json!({"error": {"message": "Provider returned error", "metadata": {"raw": raw, "provider_name": "Acme"}}});
    let gateway = Mock::start(move |_, _| failing(400, error.clone()));
    assert_has(&run(&scratch, &gateway, &["--limit=1"]).stderr, &["Acme said: no such region"]);
}
