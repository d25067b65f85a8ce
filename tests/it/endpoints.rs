//! What real endpoints and models do. Each case is a task whose right answer is to do nothing.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::mock::{
    Mock, Reply, calling, choosing, event_stream, event_text, events, failing, saying, streamed,
};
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
               array_to_string(predicted_actions, ' '), error) as text from internal.item_level where rules = '2026'";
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

fn nothing() -> Reply {
    let usage = json!({"prompt_tokens": 0, "completion_tokens": 0});
    failing(200, json!({"choices": [{"message": {"content": ""}}], "usage": usage}))
}

/// A chunk of Chat Completions.
fn delta(delta: Value) -> Value {
    json!({"choices": [{"index": 0, "delta": delta}]})
}

/// The last chunk of Chat Completions.
fn usage_chunk() -> Value {
    json!({"choices": [], "usage": {"prompt_tokens": 5000, "completion_tokens": 10}})
}

fn chunks(events: &[Value]) -> Reply {
    event_stream(event_text(events) + &event_text(&[usage_chunk()]) + "data: [DONE]\n\n")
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
        (vec!["model", "messages", "stream", "stream_options", "temperature", "tools"], 6)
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
    const FILTERED: &str = "1 wrong The request was filtered";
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
            ("moonshot", overflow(400, "Your request exceeded model token limit: 8192"), EXCEEDED),
            (
                "xai",
                vec![failing(400, json!({"code": "input_too_large", "error": "No."}))],
                EXCEEDED,
            ),
            ("bedrock", overflow(400, "Too many input tokens. Max input tokens: 8192"), EXCEEDED),
            ("vllm", overflow(400, "max_tokens must be at least 1, got -7."), EXCEEDED),
            ("tgi", overflow(422, "`inputs` tokens + `max_new_tokens` must be <= 8192"), EXCEEDED),
            (
                "claude's filter",
                overflow(400, "Output blocked by content filtering policy"),
                FILTERED,
            ),
            (
                "gemini's filter",
                overflow(400, "Gemini blocked the request: PROHIBITED_CONTENT"),
                FILTERED,
            ),
            ("cyber", vec![error(400, json!({"code": "cyber_policy"}))], FILTERED),
            ("openai's filter", vec![error(400, json!({"code": "invalid_prompt"}))], FILTERED),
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
    let no_tokens = |reason: &str| {
        let choice = json!({"finish_reason": reason, "message": {"content": ""}});
        let usage = json!({"prompt_tokens": 5000, "completion_tokens": 0});
        vec![failing(200, json!({"choices": [choice], "usage": usage}))]
    };
    let Reply::Http(_, _, answer) = saying("No.") else { unreachable!() };
    let trial = check(
        &[],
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
            ("no choices", vec![failing(200, json!({"choices": []}))], "2 right"),
            ("nothing generated", vec![nothing(); 2], "2 open"),
            ("no tokens", no_tokens("stop"), "2 right"),
            ("filtered at once", no_tokens("content_filter"), "1 wrong"),
            ("network", vec![ending("network_error", json!("I will"))], "2 right"),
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
        (error(422, json!({"type": "budget_exceeded"})), "credit or quota is spent"),
        (message(400, "\"thinking.type.disabled\" is not supported"), "`--reasoning-effort` sets"),
        (message(400, "adaptive thinking is not supported"), "`--reasoning-effort` sets"),
        (message(400, "Function tools with reasoning_effort are not supported"), "--api responses"),
        (message(400, "max_tokens: 64000 > 8192"), "--request-field"),
        (error(403, json!({"type": "permission_error"})), "answered 403"),
        (message(403, "User: x is not authorized to perform: InvokeModel"), "answered 403"),
        (failing(403, json!({"message": "Forbidden"})), "403: Forbidden"),
        (message(403, "The security token in the request is expired"), "the key has expired"),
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
            (
                "only a bill",
                vec![failing(200, json!({"error": {"code": 502}, "usage": {"cost": 0.5}}))],
                "2 right",
            ),
        ],
    );
    let usage = "select input_tokens, output_tokens, billed_usd from episodes order by task_id";
    assert_eq!(trial.scratch.rows(usage), "9000,50,0.25 | 20,996, | ,, | 10000,20, | 5000,10,");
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

#[test]
fn one_tasks_refusal_leaves_only_that_task_open() {
    let guardrail = json!({"message": "Request blocked: prompt injection patterns detected", "metadata": {"patterns": ["your api key"]}});
    let of_a_host = json!({"message": "Provider returned error", "metadata": {"provider_name": "Acme", "raw": "model not found"}});
    let malformed = json!({"error": {"code": "invalid_prompt"}, "error_type": "invalid_request"});
    let search = calling(SEARCH, json!("{}"));
    let quoting = |words: &str| error(400, json!(format!("Bad content: {words}")));
    let trial = check(
        &["--workers=1"],
        &[
            ("guardrail", vec![error(403, guardrail)], "1 open"),
            ("firewall", vec![Reply::Http(403, String::new(), "<html>".to_owned())], "1 open"),
            ("one host", vec![error(404, of_a_host)], "1 open"),
            ("malformed", vec![failing(400, malformed)], "1 open"),
            ("kiln", vec![quoting("what is the kiln's temperature")], "1 open"),
            ("after a success", vec![search, error(404, json!("gone"))], "2 open"),
            ("temperature", vec![quoting("the temperature must be low")], "1 open"),
            ("tools", vec![quoting("our support tool")], "1 open"),
            ("effort", vec![quoting("a high effort level")], "1 open"),
            ("forbidden", vec![error(403, json!("Forbidden"))], "1 open"),
            ("plain", vec![], "1 right"),
        ],
    );
    assert!(!trial.outcome.stderr.contains("the run stopped"), "{}", trial.outcome.stderr);
}

#[test]
fn a_run_in_which_nothing_is_generated_stops() {
    let names = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j"];
    let trial = try_cases(&["--workers=1"], &names.map(|name| (name, vec![nothing(); 2], "")));
    assert!(trial.outcome.stderr.contains("the first 8 requests"), "{}", trial.outcome.stderr);
    assert_eq!(trial.requests.len(), 8);
}

#[test]
fn chunks_are_put_together_however_a_server_cuts_them() {
    let calls = |pieces: Value| {
        let pieces = pieces.as_array().unwrap().iter();
        vec![chunks(&pieces.map(|it| delta(json!({"tool_calls": [it]}))).collect::<Vec<_>>())]
    };
    let named = |arguments: &str| json!({"name": SEARCH, "arguments": arguments});
    let (first, second) = (named(r#"{"query": "a"}"#), named(r#"{"query": "b"}"#));
    let (start, end) =
        (named(r#"{"query": "#), |text: &str| json!({"arguments": format!("\"{text}\"}}")}));
    const BOTH: &str =
        r#"2 right calendar.search_events.func(query="a") calendar.search_events.func(query="b")"#;
    let thought = |text: &str| {
        delta(
            json!({"role": "assistant", "reasoning_content": text, "reasoning_details": [{"type": "reasoning.text", "index": 0, "format": "f", "text": text}]}),
        )
    };
    let call = json!({"id": "a", "type": "function", "function": first, "extra_content": {"google": {"thought_signature": "s"}}});
    let signed = [
        thought("Let me "),
        thought("look."),
        delta(
            json!({"reasoning_details": [{"type": "reasoning.text", "index": 0, "signature": "s"}, {"type": "reasoning.encrypted", "data": "x"}]}),
        ),
        delta(json!({"content": "", "tool_calls": [call]})),
    ];
    let usage = usage_chunk()["usage"].clone();
    let choices = json!([{"delta": {"content": "No."}, "finish_reason": "stop"}]);
    let answer = json!({"choices": choices, "usage": usage});
    let whole = json!({"choices": [{"message": {"content": "No."}, "finish_reason": "stop"}], "usage": usage});
    let zeros = json!({"choices": [], "usage": {"prompt_tokens": 0, "completion_tokens": 0}});
    let groq = json!({"choices": choices, "x_groq": {"usage": usage}});
    let cut = json!({"choices": [{"delta": {"content": "I will"}, "finish_reason": "length"}]});
    let unspaced = format!("data: {}\ndata: {answer}\ndata: [DONE]\n", delta(json!({})));
    let sent = format!("data: {answer}\n\n");
    let half = delta(json!({"content": "I will"}));
    let trial = check(
        &[],
        &[
            ("signed", vec![chunks(&signed)], "2 right calendar"),
            ("no index", calls(json!([{"function": first}, {"function": second}])), BOTH),
            (
                "one index",
                calls(
                    json!([{"index": 0, "id": "a", "function": first}, {"index": 0, "id": "b", "function": second}]),
                ),
                BOTH,
            ),
            (
                "interleaved",
                calls(
                    json!([{"index": 0, "id": "a", "function": start}, {"index": 1, "id": "b", "function": start}, {"index": 0, "function": end("a")}, {"index": 1, "function": end("b")}]),
                ),
                BOTH,
            ),
            (
                "repeated",
                calls(
                    json!([{"index": 0, "id": "a", "function": start}, {"index": 0, "id": "a", "function": named("\"a\"}")}, {"index": 0, "id": "a", "function": first}, {"index": 1, "id": "b", "function": second}]),
                ),
                BOTH,
            ),
            (
                "bare",
                vec![event_stream(format!("\u{feff}: hello\r\n\r\ndata:{answer}"))],
                "1 right",
            ),
            (
                "broken off",
                vec![event_stream(event_text(std::slice::from_ref(&half))); 2],
                "2 open",
            ),
            (
                "garbled",
                vec![event_stream(format!("data: {{\"cho\n\ndata: {answer}\n\n"))],
                "2 right",
            ),
            ("held open", vec![Reply::Paced(Duration::ZERO, vec![sent.clone()])], "1 right"),
            ("unlabelled", vec![Reply::Http(200, String::new(), sent)], "1 right"),
            ("mislabelled", vec![event_stream(whole.to_string())], "1 right"),
            ("one event", vec![chunks(&[whole])], "1 right"),
            ("no blank lines", vec![event_stream(unspaced)], "1 right"),
            ("groq", vec![event_stream(event_text(&[groq]))], "1 right"),
            ("zeros last", vec![event_stream(event_text(&[answer.clone(), zeros]))], "1 right"),
            ("two endings", vec![chunks(&[cut, answer])], "1 wrong The last reply was cut short"),
            ("no chunks", vec![chunks(&[])], "2 right"),
            ("error", vec![chunks(&[half, json!({"error": {"code": 502}})])], "2 right"),
            (
                "llama",
                vec![event_stream(
                    "error: {\"type\": \"exceed_context_size_error\"}\n\n".to_owned(),
                )],
                "1 wrong Context window exceeded",
            ),
        ],
    );
    assert_eq!(
        trial.requests["signed"][1]["messages"][2],
        json!({
            "role": "assistant", "content": "", "reasoning_content": "Let me look.", "tool_calls": [call],
            "reasoning_details": [{"type": "reasoning.text", "index": 0, "format": "f", "text": "Let me look.", "signature": "s"}, {"type": "reasoning.encrypted", "data": "x"}],
        })
    );
}

#[test]
fn a_request_that_gets_only_silence_or_keep_alives_is_sent_three_times() {
    let pause = Duration::from_millis(10);
    let paced = |piece: String| Reply::Paced(pause, vec![piece; 10_000]);
    let replies = [
        Reply::Paced(pause, Vec::new()),
        Reply::Trickle,
        paced(": waiting\n\n".to_owned()),
        paced(event_text(&[delta(json!({"role": "assistant", "content": " "}))])),
    ];
    let mock = Mock::start({
        let places = Mutex::new(HashMap::<String, usize>::new());
        move |seen, _| {
            let mut places = places.lock().unwrap();
            let next = places.len();
            replies[*places.entry(seen.task.clone()).or_insert(next)].clone()
        }
    });
    let flags = ["run", "--model=m", "--limit=4", "--request-timeout=0.3", "--base-url", &mock.url];
    let error = Scratch::bakery_without_runs().fails(&flags);
    assert!(
        error.contains("(attempt 3 of 10)") && error.contains("4 episodes left open"),
        "{error}"
    );
}

#[test]
fn a_reply_may_take_longer_than_the_limit_on_silence_and_its_stream_need_not_be_closed() {
    let mut pieces = vec![event_text(&[delta(json!({"content": "No. "}))]); 60];
    pieces.push(event_text(&[usage_chunk()]));
    pieces.push("data: [DONE]\n\n".to_owned());
    let slow = Reply::Paced(Duration::from_millis(50), pieces);
    check(&["--request-timeout=2"], &[("slow", vec![slow], "1 right")]);
}

#[test]
fn a_reply_that_never_ends_runs_out_of_time() {
    let pieces = vec![event_text(&[delta(json!({"content": "No. "}))]); 100_000];
    let mock = Mock::start(move |_, _| Reply::Paced(Duration::from_millis(10), pieces.clone()));
    let scratch = Scratch::bakery_without_runs();
    let limits = ["--request-timeout=1", "--time-limit=1"];
    scratch
        .ok(&[&["run", "--model=m", "--limit=1", "--base-url", &mock.url], &limits[..]].concat());
    assert_eq!(scratch.rows("select error from episodes"), "Stopped at the time limit of 1 s");
}

#[test]
fn how_a_server_streams_is_found_out_only_once() {
    fn uncounted() -> Reply {
        event_stream(event_text(&[delta(json!({"content": "No."}))]) + "data: [DONE]\n\n")
    }
    type Answer = fn(&Value) -> Reply;
    let servers: [(&str, Answer, usize); 5] = [
        (
            "--budget=50",
            |body| match body.get("stream") {
                Some(_) => error(500, json!("Cannot use tools with stream")),
                None => saying("Done."),
            },
            5,
        ),
        (
            "--budget=50",
            |body| match (body.get("stream_options"), body.get("stream")) {
                (Some(_), _) => error(422, json!("stream_options: Extra inputs are not permitted")),
                (None, Some(_)) => chunks(&[delta(json!({"content": "No."}))]),
                (None, None) => error(400, json!("This model only streams")),
            },
            4,
        ),
        (
            "--budget=50",
            |body| if body["stream"] == true { uncounted() } else { saying("Done.") },
            4,
        ),
        (
            "--no-traces",
            |body| if body["stream"] == true { uncounted() } else { error(400, json!("No")) },
            4,
        ),
        ("--no-traces", |_| uncounted(), 4),
    ];
    for (at, (flag, answer, num_requests)) in servers.into_iter().enumerate() {
        let mock = Mock::start(move |_, body| answer(body));
        let scratch = Scratch::bakery_without_runs();
        scratch.write("data/models.csv", "model,input_usd_per_mtok,output_usd_per_mtok\nm,1,10\n");
        scratch.ok(&[
            "run",
            "--model=m",
            "--limit=3",
            "--workers=1",
            flag,
            "--base-url",
            &mock.url,
        ]);
        assert_eq!(mock.take_log().len(), num_requests, "server {at}");
    }
}

#[test]
fn responses_give_back_plain_reasoning_and_count_all_that_was_used() {
    let said = |text: &str, phase: &str| json!({"type": "message", "phase": phase, "content": [{"type": "output_text", "text": text}]});
    let reply = |output: Value, usage: Value| {
        streamed("responses", &json!({"status": "completed", "output": output, "usage": usage}))
    };
    let answer = |usage: Value| {
        reply(json!([said("Hm.", "commentary"), said("No.", "final_answer")]), usage)
    };
    let usual = json!({"input_tokens": 9000, "output_tokens": 10});
    let thought = json!({"type": "reasoning", "summary": [], "content": [{"type": "reasoning_text", "text": "Look."}]});
    let call = json!({"type": "function_call", "call_id": "a", "name": SEARCH, "arguments": "{}"});
    let failed = json!({"status": "failed", "output": [], "error": {"code": "server_error"}, "usage": usual});
    let done = json!({"type": "response.done", "response": {"status": "completed", "output": [said("No.", "final_answer")], "usage": usual}});
    let own_key = |upstream: Value| {
        answer(
            json!({"input_tokens": 9000, "output_tokens": 10, "cost": 0, "is_byok": true, "cost_details": {"upstream_inference_cost": upstream}}),
        )
    };
    let trial = check(
        &["--api=responses"],
        &[
            (
                "plain",
                vec![reply(json!([thought, call]), usual.clone()), answer(usual.clone())],
                "2 right",
            ),
            ("failed", vec![streamed("responses", &failed), answer(usual.clone())], "2 right"),
            ("own key", vec![own_key(json!(0.5))], "1 right"),
            ("no bill", vec![own_key(Value::Null)], "1 right"),
            (
                "total",
                vec![answer(
                    json!({"input_tokens": 9000, "output_tokens": 10, "total_tokens": 9510}),
                )],
                "1 right",
            ),
            (
                "zeros",
                vec![answer(json!({"input_tokens": 0, "output_tokens": 0, "cost": 0})); 2],
                "2 right",
            ),
            ("done", vec![event_stream(event_text(&[done]))], "1 right"),
        ],
    );
    assert_eq!(trial.requests["plain"][1]["input"][1], thought);
    assert_eq!(
        trial
            .scratch
            .rows("select input_tokens, output_tokens, billed_usd from episodes order by task_id"),
        "18000,20, | 18000,20, | 9000,10,0.5 | 9000,10, | 9000,510, | ,, | 9000,10,"
    );
    assert_eq!(trial.scratch.rows("select distinct final_answer from episodes"), "No.");
}

#[test]
fn claudes_broken_streams_are_retried_and_counted_and_a_call_that_breaks_its_schema_is_not_made() {
    let whole = |block: Value, reason: &str| json!({"content": [block], "stop_reason": reason, "usage": {"input_tokens": 9000, "output_tokens": 10}});
    let answer = whole(json!({"type": "text", "text": "No."}), "end_turn");
    let start = event_text(&events("messages", &answer)[..4]);
    let overloaded = event_text(&[json!({"type": "error", "error": {"type": "overloaded_error"}})]);
    let call =
        json!({"type": "tool_use", "id": "a", "name": DELETE, "input": {"event_id": "00000000"}});
    let stop = event_text(&[json!({"type": "message_stop"})]);
    let zero = event_text(&[
        json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"input_tokens": 0, "output_tokens": 10}}),
    ]);
    let one_event = event_text(&[
        json!({"type": "message", "content": answer["content"], "stop_reason": "end_turn", "usage": answer["usage"]}),
    ]);
    let answer = streamed("messages", &answer);
    let trial = check(
        &["--api=messages"],
        &[
            ("broken off", vec![event_stream(start.clone()), answer.clone()], "2 right"),
            ("no reason", vec![event_stream(start.clone() + &stop), answer.clone()], "2 right"),
            ("zero", vec![event_stream(start.clone() + &zero + &stop)], "1 right"),
            ("one event", vec![event_stream(one_event)], "1 right"),
            ("overloaded", vec![event_stream(start + &overloaded), answer], "2 right"),
            (
                "schema",
                vec![streamed("messages", &whole(call, "schema_enforcement_failed"))],
                "1 wrong The last reply",
            ),
        ],
    );
    assert_eq!(
        trial.scratch.rows("select input_tokens, output_tokens from episodes order by task_id"),
        "18000,11 | 18000,11 | 9000,10 | 9000,10 | 18000,11 | 9000,10"
    );
}
