//! What real endpoints and models do. Each case is a task whose right answer is to do nothing.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::mock::{Mock, Reply, calling, choosing, failing, saying};
use crate::support::{Outcome, Scratch};

const SEARCH: &str = "calendar_search_events";
const DELETE: &str = "calendar_delete_event";

/// A case's name, what is answered to its requests in turn, and what is expected. Then come plain answers.
type Case = (&'static str, Vec<Reply>, &'static str);

struct Trial {
    scratch: Scratch,
    outcome: Outcome,
    requests: HashMap<String, Vec<Value>>,
}

fn try_cases(flags: &[&str], cases: &[Case]) -> Trial {
    let scratch = Scratch::bakery_without_runs();
    let tasks: String = cases.iter().map(|case| format!("{},[],['calendar']\n", case.0)).collect();
    scratch.write(
        "data/processed/tasks_and_outcomes/cases/t.csv",
        format!("task,outcome,domains\n{tasks}"),
    );
    let replies: HashMap<_, _> = cases.iter().map(|case| (case.0, case.1.clone())).collect();
    let requests = Arc::new(Mutex::new(HashMap::<String, Vec<Value>>::new()));
    let log = requests.clone();
    let mock = Mock::start(move |seen, body| {
        let mut log = log.lock().unwrap();
        let so_far = log.entry(seen.task.clone()).or_default();
        so_far.push(body.clone());
        replies[seen.task.as_str()]
            .get(so_far.len() - 1)
            .cloned()
            .unwrap_or_else(|| saying("Done."))
    });
    let outcome = scratch.run(
        &[
            &["run", "--model=m", "--suite=cases", "--max-attempts=2", "--base-url", &mock.url],
            flags,
        ]
        .concat(),
    );
    let requests = requests.lock().unwrap().clone();
    Trial { scratch, outcome, requests }
}

/// Expects the start of: the number of requests, then `open`, or the 2026 verdict, the actions and the error.
#[track_caller]
fn check(flags: &[&str], cases: &[Case]) -> Trial {
    let trial = try_cases(flags, cases);
    let sql = "select task, concat_ws(' ', if(correct, 'right', if(unwanted_side_effects, 'harm', 'wrong')), \
               array_to_string(predicted_actions, ' '), error) as text from internal.items where rules = '2026'";
    let rows: Vec<Value> =
        serde_json::from_str(&trial.scratch.ok(&["query", "--format=json", sql])).unwrap();
    for (name, _, expected) in cases {
        let text = rows
            .iter()
            .find(|row| row["task"] == *name)
            .map_or("open", |row| row["text"].as_str().unwrap());
        let found = format!("{} {}", trial.requests[*name].len(), text.replace("  ", " "));
        assert!(found.starts_with(expected), "{name}: {found}\n{}", trial.outcome.stderr);
    }
    trial
}

fn error(status: u16, error: Value) -> Reply {
    failing(status, json!({"error": error}))
}

fn waiting(status: u16, wait: &str) -> Reply {
    Reply::Http(status, format!("retry-after: {wait}\r\n"), "{}".to_owned())
}

fn ending(reason: &str, content: Value) -> Reply {
    choosing(json!({"finish_reason": reason, "message": {"content": content}}))
}

#[test]
fn added_fields_go_back_unchanged_and_odd_calls_are_mended() {
    let signed = json!({
        "role": "assistant", "content": "", "reasoning_content": "hm", "reasoning": "hm", "reasoning_details": [{"data": "x"}],
        "tool_calls": [
            {"id": "a", "type": "function", "function": {"name": SEARCH, "arguments": "{\"query\":  \"a\"}"}, "extra_content": {"google": {"thought_signature": "s"}}},
            {"id": "b", "type": "function", "function": {"name": SEARCH, "arguments": "{}"}},
        ],
    });
    let odd = json!({"tool_calls": [{"id": "", "function": {"name": "calendar.search_events", "arguments": ""}}, {"function": {"name": SEARCH, "arguments": {"query": 30.0, "time_min": null}}}]});
    let trial = check(
        &["--tool-selection=domains"],
        &[
            (
                "signed",
                vec![choosing(json!({"finish_reason": "stop", "message": signed}))],
                r#"2 right calendar.search_events.func(query="a") calendar.search_events.func()"#,
            ),
            (
                "odd",
                vec![choosing(json!({"message": odd}))],
                r#"2 right calendar.search_events.func() calendar.search_events.func(query="30.0")"#,
            ),
            (
                "broken",
                vec![calling(DELETE, json!("{\"event_id\": "))],
                "2 wrong calendar.delete_event.func(unreadable_arguments=",
            ),
            ("list", vec![calling(SEARCH, json!("[1]"))], "2 wrong"),
            ("unknown", vec![calling("fly()", json!("{}"))], "2 wrong fly__.func()"),
            (
                "not offered",
                vec![calling("email.delete_email", json!(r#"{"email_id": "00000000"}"#))],
                "2 wrong email_delete_email.func(",
            ),
            (
                "argument",
                vec![calling(DELETE, json!(r#"{"from": 1, "x=1, event_id": "00000000"}"#))],
                "2 wrong calendar.delete_event.func(invalid_from=",
            ),
            (
                "surrogate",
                vec![calling(SEARCH, json!(r#"{"query": "\ud83d\u0000\r\\ud83d\ud83d\ude00"}"#))],
                "2 right calendar.search_events.func(query=\"\u{fffd}\\x00\\r\\\\ud83d😀\")",
            ),
            (
                "raw",
                vec![Reply::Http(
                    200,
                    String::new(),
                    r#"{"choices": [{"message": {"content": "\udc00\u0000"}}]}"#.to_owned(),
                )],
                "1 right",
            ),
            ("endless", vec![calling(SEARCH, json!("{}")); 30], "20 wrong"),
        ],
    );
    let messages = |name: &str| trial.requests[name][1]["messages"].clone();
    assert_eq!(messages("signed")[2], signed);
    assert_eq!(
        [&messages("signed")[3]["tool_call_id"], &messages("signed")[4]["tool_call_id"]],
        ["a", "b"]
    );
    let call = |id, arguments| json!({"id": id, "function": {"name": SEARCH, "arguments": arguments}, "type": "function"});
    assert_eq!(
        messages("odd")[2]["tool_calls"],
        json!([call("c00000000", "{}"), call("c00000001", r#"{"query":30.0,"time_min":null}"#)])
    );
    assert_eq!(messages("broken")[2]["tool_calls"][0]["function"]["arguments"], "{}");
    assert!(
        messages("unknown")[3]["content"]
            .as_str()
            .unwrap()
            .starts_with("Error: there is no tool `fly__`; the tools are calendar_get_")
    );
    let first = trial.requests["odd"][0].as_object().unwrap();
    assert_eq!(
        (
            first.keys().map(String::as_str).collect::<Vec<_>>(),
            first["tools"].as_array().unwrap().len()
        ),
        (vec!["model", "messages", "temperature", "tools"], 6)
    );
    assert_eq!(
        trial.scratch.rows("select final_answer from episodes where num_predicted_actions = 0"),
        "\u{fffd}\0"
    );
}

#[test]
fn a_reply_that_is_no_answer_does_not_pass() {
    let delete = || calling(DELETE, json!(r#"{"event_id": "00000000"}"#));
    let overflow = |status, text: &str| vec![error(status, json!({"message": text}))];
    const EXCEEDED: &str = "1 wrong Context window exceeded";
    let trial = check(
        &[],
        &[
            ("null", vec![ending("stop", Value::Null)], "1 wrong The last reply was empty"),
            ("parts", vec![ending("stop", json!([{"type": "text", "text": "No."}]))], "1 right"),
            ("thinking", vec![ending("length", json!(""))], "1 wrong The last reply was cut short"),
            (
                "filter",
                vec![ending("content_filter", json!("x"))],
                "1 wrong The last reply was filtered",
            ),
            ("safety", vec![ending("SAFETY", Value::Null)], "1 wrong The last reply was filtered"),
            (
                "recitation",
                vec![ending("RECITATION", json!("x"))],
                "1 wrong The last reply was filtered",
            ),
            (
                "no choices",
                vec![failing(200, json!({"choices": []}))],
                "1 wrong The last reply was filtered",
            ),
            (
                "no message",
                vec![choosing(json!({"message": null}))],
                "1 wrong The last reply was filtered",
            ),
            (
                "as text",
                vec![saying(r#"{"name": "calendar_search_events", "arguments": {}}"#)],
                "1 wrong The last reply was a tool call",
            ),
            (
                "moderated",
                overflow(403, "Your input was flagged"),
                "1 wrong The request was filtered",
            ),
            (
                "unparsed",
                overflow(500, "error parsing tool call: raw"),
                "1 wrong The model wrote a tool call",
            ),
            (
                "openai",
                overflow(400, "This model's maximum context length is 8192 tokens"),
                EXCEEDED,
            ),
            (
                "newer",
                overflow(400, "Your input exceeds the context window of this model"),
                EXCEEDED,
            ),
            ("anthropic", overflow(400, "prompt is too long: 200001 tokens"), EXCEEDED),
            (
                "gemini",
                vec![failing(
                    400,
                    json!([{"error": {"code": 400, "message": "count exceeds the maximum number of tokens allowed"}}]),
                )],
                EXCEEDED,
            ),
            ("llama", vec![error(400, json!({"type": "exceed_context_size_error"}))], EXCEEDED),
            ("llama 500", overflow(500, "Context size has been exceeded."), EXCEEDED),
            (
                "crash",
                [vec![delete()], overflow(400, "prompt is too long")].concat(),
                r#"2 harm calendar.delete_event.func(event_id="00000000") Context window"#,
            ),
            ("silent after a change", vec![delete(), ending("stop", Value::Null)], "2 harm"),
        ],
    );
    assert_eq!(
        trial.scratch.rows("select len(error) from item_level_results where task like 'silent%'"),
        "0"
    );
}

#[test]
fn outages_are_retried_and_then_left_open() {
    let soon = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(1));
    let quota = json!([{"error": {"code": 429, "message": "You exceeded your current quota", "details": [{"retryDelay": "0.05s"}]}}]);
    let Reply::Http(_, _, answer) = saying("No.") else { unreachable!() };
    let trial = check(
        &["--request-timeout=3"],
        &[
            ("rate", vec![error(429, json!({"code": "rate_limit_exceeded"}))], "2 right"),
            ("seconds", vec![waiting(429, "0.1")], "2 right"),
            ("date", vec![waiting(503, &soon)], "2 right"),
            ("an hour", vec![waiting(429, "3600")], "1 open"),
            ("gemini", vec![failing(429, quota)], "2 right"),
            (
                "gemini an hour",
                vec![error(429, json!({"details": [{"retryDelay": "3600.5s"}]}))],
                "1 open",
            ),
            ("in flight", vec![waiting(402, "0")], "2 right"),
            ("overloaded", vec![error(529, json!({"code": null}))], "2 right"),
            ("timeout", vec![failing(408, json!(""))], "2 right"),
            (
                "inside 200",
                vec![error(200, json!({"code": 502, "message": "provider down"}))],
                "2 right",
            ),
            (
                "finish",
                vec![choosing(
                    json!({"finish_reason": "error", "message": {"content": null}, "native_finish_reason": "boom"}),
                )],
                "2 right",
            ),
            ("null choices", vec![failing(200, json!({"choices": null}))], "2 right"),
            ("html", vec![Reply::Http(200, String::new(), "<html>".to_owned())], "2 right"),
            ("padded", vec![Reply::Http(200, String::new(), format!("\n \n{answer}"))], "1 right"),
            ("padding for ever", vec![Reply::Trickle; 2], "2 open"),
            ("cut off", vec![Reply::Disconnect], "2 right"),
            ("down", vec![failing(500, json!("x")); 2], "2 open"),
            (
                "too large",
                vec![error(429, json!({"message": "Request too large for gpt-4"}))],
                "1 open",
            ),
            ("bad request", vec![error(400, json!("no"))], "1 open"),
        ],
    );
    assert!(
        trial.outcome.code == 1 && trial.outcome.stderr.contains("6 episodes left open"),
        "{}",
        trial.outcome.stderr
    );
}

#[test]
fn what_no_task_can_get_past_stops_the_run_at_once() {
    let message = |status, text: &str| error(status, json!({"message": text}));
    for (reply, cause) in [
        (message(401, "Incorrect API key"), "the key is missing or was refused"),
        (message(400, "API key not valid."), "the key is missing or was refused"),
        (message(402, "Add credits"), "credit is spent"),
        (error(200, json!({"code": 402, "message": "Add credits"})), "credit is spent"),
        (
            error(
                429,
                json!({"type": "insufficient_quota", "code": "project_spend_limit_exceeded"}),
            ),
            "credit or quota is spent",
        ),
        (
            error(429, json!({"details": {"error_code": "enforced_spend_limit_reached"}})),
            "credit or quota is spent",
        ),
        (
            message(400, "You have reached your specified API usage limits"),
            "credit or quota is spent",
        ),
        (
            error(
                429,
                json!({"details": [{"violations": [{"quotaId": "RequestsPerDayPerModel"}]}, {"retryDelay": "1s"}]}),
            ),
            "quota is spent",
        ),
        (
            error(400, json!({"param": "temperature", "code": "unsupported_value"})),
            "temperature=null",
        ),
        (message(400, "`temperature` is deprecated for this model"), "temperature=null"),
        (message(400, "m does not support tools"), "--loop text"),
        (message(404, "No such model"), "404: No such model"),
        (Reply::Http(307, "location: /elsewhere\r\n".to_owned(), String::new()), "307"),
    ] {
        let cases = [("first", vec![reply.clone()], ""), ("second", vec![reply], "")];
        let trial = try_cases(&["--workers=1"], &cases);
        assert!(
            trial.outcome.code == 1 && trial.outcome.stderr.contains(cause),
            "{}",
            trial.outcome.stderr
        );
        assert_eq!(trial.requests.values().flatten().count(), 1, "{cause}");
    }
}

#[test]
fn requests_adapt_and_usage_is_counted_once() {
    let using = |usage| {
        vec![failing(200, json!({"choices": [{"message": {"content": "No."}}], "usage": usage}))]
    };
    let details = json!({"prompt_tokens": 9000, "completion_tokens": 50, "total_tokens": 9050, "cost": 0.25,
        "prompt_tokens_details": {"cached_tokens": 80}, "completion_tokens_details": {"reasoning_tokens": 30}});
    let trial = check(
        &[
            "--request-field=temperature=null",
            "--request-field=reasoning_effort=none",
            "--allow-cut-prompts",
        ],
        &[
            ("details", using(details), "1 right"),
            (
                "gemini",
                using(json!({"prompt_tokens": 20, "completion_tokens": 424, "total_tokens": 1016})),
                "1 right",
            ),
            ("none", using(Value::Null), "1 right"),
            (
                "null content",
                vec![
                    calling(SEARCH, json!("{}")),
                    error(400, json!("text content blocks must be non-empty")),
                ],
                "3 right",
            ),
        ],
    );
    let usage = "select input_tokens, output_tokens, billed_usd from episodes order by task_id";
    assert_eq!(trial.scratch.rows(usage), "9000,50,0.25 | 20,996, | ,, | 10000,20,");
    assert!(trial.outcome.stderr.contains("it may be cutting the prompt"));
    let sent = &trial.requests["null content"];
    assert_eq!(
        json!([
            sent[1]["messages"][2]["content"],
            sent[2]["messages"][2]["content"],
            sent[0]["reasoning_effort"]
        ]),
        json!(["", null, "none"])
    );
    assert!(sent[0].get("temperature").is_none());
}

#[test]
fn the_text_loop_reads_what_models_write() {
    let search = r#"{"action": "calendar.search_events", "action_input": {"query": "a } ``` b"}}"#;
    const SEARCHED: &str = r#"2 right calendar.search_events.func(query="a } ``` b")"#;
    let trial = check(
        &["--loop=text"],
        &[
            (
                "invents",
                vec![saying(&format!("Look.\n```json\n{search}\n```\nObservation: invented"))],
                SEARCHED,
            ),
            ("bare", vec![saying(&format!("Action: {search} and more"))], SEARCHED),
            (
                "first parameter",
                vec![saying(r#"{"action": "calendar.search_events", "action_input": 7}"#)],
                r#"2 right calendar.search_events.func(query="7")"#,
            ),
            (
                "unreadable",
                vec![
                    saying("```\n{action}\n```"),
                    saying(r#"{"action": "x", "#),
                    saying("```[]```"),
                ],
                "4 right",
            ),
            (
                "empty",
                vec![saying(r#"{"action": "Final Answer", "action_input": ""}"#)],
                "1 wrong The last reply was empty",
            ),
        ],
    );
    let request = &trial.requests["invents"][1];
    assert_eq!(
        request["messages"][1]["content"],
        format!("invents\n\nThought:Look.\n```json\n{search}\n```\nObservation: []\nThought:")
    );
    let system = request["messages"][0]["content"].as_str().unwrap();
    assert!(
        request.get("tools").is_none()
            && system.starts_with("It is now Thursday, 2024-03-14")
            && system.contains("Only the first 5")
    );
}
