//! The three APIs, against mocks that refuse any history which a provider would.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use workbench::Action;

use crate::mock::{Mock, Seen, events, failing, streamed};
use crate::run::{built_in_without_runs, script};
use crate::support::{Scratch, assert_has};

const KEYS: &str = "select task, ground_truth_actions as actions from tasks";
const SOLVER: &str = "select task, predicted_actions as actions from item_level_results where model = 'scripted-reference'";
const MIN_CACHED_TOKENS: usize = 1024;

/// A tool's name and its arguments.
type Call = Option<(String, Value)>;

struct Provider {
    mock: Mock,
    /// The first few requests, each with its whole reply and the events of its stream.
    exchanges: Arc<Mutex<Vec<[Value; 3]>>>,
}

fn hash(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish().to_string()
}

fn provider(script: HashMap<String, Vec<String>>) -> Provider {
    let (exchanges, cache) = (Arc::new(Mutex::new(Vec::new())), Mutex::default());
    let kept = exchanges.clone();
    let mock = Mock::start(move |seen, body| {
        let action = script[&seen.task].get(seen.turn).map(|it| it.parse::<Action>().unwrap());
        let call = action.map(|it| (it.tool.replace('.', "_"), Value::from_iter(it.arguments)));
        let api = match seen.head.split([' ', '?']).nth(1).unwrap().rsplit('/').next().unwrap() {
            "completions" => "chat",
            other => other,
        };
        let reply = match api {
            "responses" => responses(seen, body, call),
            "messages" => messages(seen, body, call, &mut cache.lock().unwrap()),
            _ => chat(seen, body, call),
        };
        let Some(reply) = reply else {
            return failing(400, json!({"error": {"message": "the history was altered"}}));
        };
        let mut kept = kept.lock().unwrap();
        if kept.len() < 20 {
            kept.push([body.clone(), reply.clone(), events(api, &reply).into()]);
        }
        if body["stream"] == true { streamed(api, &reply) } else { failing(200, reply) }
    });
    Provider { mock, exchanges }
}

/// It uses 10,000 tokens in, of which 6,000 are read from the cache and 3,000 written, and 200 out.
fn chat(seen: &Seen, body: &Value, call: Call) -> Option<Value> {
    let id = |turn: usize| hash((&seen.task, turn));
    let is_kept = |(turn, pair): (usize, &[Value])| {
        pair[0]["tool_calls"][0]["id"] == id(turn) && pair[1]["tool_call_id"] == id(turn)
    };
    body["messages"].as_array()?[2..].chunks(2).enumerate().all(is_kept).then_some(())?;
    (body["stream_options"]["include_usage"] == body["stream"]).then_some(())?;
    let mut message = json!({"role": "assistant", "content": "Done."});
    if let Some((name, arguments)) = call {
        message["tool_calls"] = json!([{"id": id(seen.turn), "type": "function", "function": {"name": name, "arguments": arguments.to_string()}}]);
    }
    let usage = json!({"prompt_tokens": 10000, "completion_tokens": 200, "total_tokens": 10200, "prompt_tokens_details": {"cached_tokens": 6000, "cache_write_tokens": 3000}});
    let mut reply = json!({"id": "c", "object": "chat.completion", "created": 1, "model": body["model"], "usage": usage,
        "choices": [{"index": 0, "finish_reason": "stop", "message": message}]});
    if body["model"] == "billed" {
        reply["usage"]["cost"] = json!(0.25);
    }
    Some(reply)
}

/// It uses the same tokens.
fn responses(seen: &Seen, body: &Value, call: Call) -> Option<Value> {
    let id = |turn: usize| hash((&seen.task, turn));
    let reasoning = |turn| json!({"type": "reasoning", "id": format!("rs_{turn}"), "summary": [], "encrypted_content": id(turn)});
    let is_kept = |(turn, items): (usize, &[Value])| matches!(items, [thought, call, output] if *thought == reasoning(turn) && call["call_id"] == id(turn) && output["call_id"] == id(turn));
    let is_whole = body["input"].as_array()?[1..].chunks(3).enumerate().all(is_kept);
    (is_whole && body["store"] == false && body["instructions"].is_string()).then_some(())?;
    let item = match call {
        Some((name, arguments)) => {
            json!({"type": "function_call", "id": "fc_1", "call_id": id(seen.turn), "name": name, "arguments": arguments.to_string(), "status": "completed"})
        }
        None => {
            json!({"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": [{"type": "output_text", "text": "Done.", "annotations": []}]})
        }
    };
    Some(json!({
        "id": "resp_1", "object": "response", "created_at": 1, "model": body["model"], "status": "completed", "parallel_tool_calls": true,
        "tool_choice": "auto", "tools": [], "output": [reasoning(seen.turn), item],
        "usage": {"input_tokens": 10000, "input_tokens_details": {"cached_tokens": 6000, "cache_write_tokens": 3000},
            "output_tokens": 200, "output_tokens_details": {"reasoning_tokens": 150}, "total_tokens": 10200},
    }))
}

/// A signature is bound to all that came before it. A prefix is cached only where it is marked, and four characters are a token.
fn messages(seen: &Seen, body: &Value, call: Call, cache: &mut HashSet<String>) -> Option<Value> {
    let history = body["messages"].as_array()?;
    let mut prefixes = Vec::<(String, usize)>::new();
    for part in [&body["tools"], &body["system"]].into_iter().chain(history).map(Value::to_string) {
        let (before, size) = prefixes.last().cloned().unwrap_or_default();
        prefixes.push((hash((before, &part)), size + part.len() / 4));
    }
    let thinking =
        |at: usize| json!({"type": "thinking", "thinking": "", "signature": prefixes[at + 1].0});
    let is_kept = |at: usize| {
        history[at]["content"][0] == thinking(at)
            && history[at + 1]["content"][0]["tool_use_id"] == history[at]["content"][1]["id"]
    };
    ((1..history.len()).step_by(2).all(is_kept) && seen.head.contains("anthropic-version: "))
        .then_some(())?;

    let (whole, last_tool) = (prefixes.last()?, body["tools"].as_array()?.last()?);
    let marks =
        [(last_tool, &prefixes[0]), (&body["system"][0], &prefixes[1]), (body, whole)].into_iter();
    let marks: Vec<_> = marks
        .filter(|it| it.0["cache_control"].is_object() && it.1.1 >= MIN_CACHED_TOKENS)
        .map(|it| it.1)
        .collect();
    let marked = marks.last().map_or(0, |it| it.1);
    let read = prefixes
        .iter()
        .filter(|it| it.1 <= marked && cache.contains(&it.0))
        .map(|it| it.1)
        .max()
        .unwrap_or(0);
    cache.extend(marks.iter().map(|it| it.0.clone()));
    let [rest, read, written] = if body["model"] == "priced" {
        [1000, 6000, 3000]
    } else {
        [whole.1 - marked, read, marked - read]
    };
    let (block, stop_reason) = match call {
        Some((name, input)) => (
            json!({"type": "tool_use", "id": format!("toolu_{}", seen.turn), "name": name, "input": input}),
            "tool_use",
        ),
        None => (json!({"type": "text", "text": "Done."}), "end_turn"),
    };
    Some(json!({
        "id": "msg_1", "type": "message", "role": "assistant", "model": body["model"], "stop_reason": stop_reason, "content": [thinking(history.len()), block],
        "usage": {"input_tokens": rest, "cache_read_input_tokens": read, "cache_creation_input_tokens": written, "output_tokens": 200},
    }))
}

fn run(scratch: &Scratch, provider: &Provider, api: &str, more: &[&str]) -> String {
    scratch
        .ok(&[&["run", "--no-traces", "--api", api, "--base-url", &provider.mock.url], more]
            .concat())
}

#[test]
fn a_scripted_model_passes_every_task_through_each_and_claudes_input_is_mostly_cached() {
    let (scratch, provider) =
        (built_in_without_runs(), provider(script(&Scratch::empty(), SOLVER)));
    let size = if crate::support::is_thorough() { "690" } else { "69" };
    for api in ["chat", "responses", "messages"] {
        let flags = ["--model=claude-opus-4.8", "--name", api, "--sample", size];
        assert_has(&run(&scratch, &provider, api, &flags), &[&format!("{size} (100.00%)")]);
    }
    let share = scratch.rows("select (cost_usd - output_tokens * 25e-6) / (input_tokens * 5e-6) from costs where model = 'messages'");
    println!("the input cost {share} of its uncached price");
    assert!((0.1..1.0 / 3.0).contains(&share.parse::<f64>().unwrap()), "{share}");
}

#[test]
fn costs_and_budgets_count_the_cache_and_prefer_what_was_billed() {
    let scratch = Scratch::bakery_without_runs();
    let provider = provider(script(&scratch, KEYS));
    let header = "model,input_usd_per_mtok,output_usd_per_mtok,cached_read_usd_per_mtok,cache_write_usd_per_mtok";
    scratch.write(
        "data/models.csv",
        format!("{header}\npriced,4,20,0.2,5\nplain,4,20,,\nbilled,4,20,0.2,5\n"),
    );
    for (api, model) in [
        ("chat", "priced"),
        ("responses", "priced"),
        ("messages", "priced"),
        ("chat", "plain"),
        ("chat", "billed"),
    ] {
        run(
            &scratch,
            &provider,
            api,
            &["--limit=1", "--model", model, "--name", &format!("{model}-{api}")],
        );
    }
    // Two requests, each of 1,000 x 4 + 6,000 x 0.2 + 3,000 x 5 + 200 x 20 = 24,200 millionths, or 44,000 with no cache prices.
    assert_eq!(
        scratch.rows("select model, cost_usd, price_basis from costs order by model"),
        "billed-chat,0.5,billed | plain-chat,0.088,prices | priced-chat,0.0484,prices | priced-messages,0.0484,prices | priced-responses,0.0484,prices"
    );
    assert_has(&scratch.ok(&["costs"]), &["billed"]);
    run(
        &scratch,
        &provider,
        "messages",
        &["--model=priced", "--workers=1", "--limit=3", "--budget=0.125"],
    );
    assert_eq!(scratch.rows("select num_episodes from runs where model = 'priced'"), "2");
}

#[test]
fn the_effort_is_put_to_each_in_its_own_words_and_azure_gets_its_header() {
    let scratch = Scratch::bakery_without_runs();
    let provider = provider(script(&scratch, KEYS));
    for (api, field) in [
        ("chat", "/reasoning_effort"),
        ("responses", "/reasoning/effort"),
        ("messages", "/output_config/effort"),
    ] {
        run(&scratch, &provider, api, &["--model=m", "--limit=1", "--reasoning-effort=high"]);
        assert_eq!(
            provider.exchanges.lock().unwrap().pop().unwrap()[0].pointer(field).unwrap(),
            "high"
        );
    }
    assert_eq!(scratch.rows("select distinct settings ->> 'reasoning_effort' from runs"), "high");

    scratch.write(".env", "MINE=sk-of-azure\n");
    let url = provider.mock.url.replace("/v1", "/openai/deployments/d?api-version=7");
    scratch.ok(&["run", "--model=d", "--limit=1", "--api-key-env=MINE", "--base-url", &url]);
    let head = provider.mock.take_log().pop().unwrap().head;
    assert_has(
        &head,
        &["POST /openai/deployments/d/chat/completions?api-version=7 ", "api-key: sk-of-azure"],
    );
}

#[test]
fn a_stream_and_one_piece_leave_the_same_record() {
    let scratch = Scratch::bakery_without_runs();
    for api in ["chat", "responses", "messages"] {
        let exchanges = ["true", "false"].map(|is_streamed| {
            let provider = provider(script(&scratch, KEYS));
            let field = format!("--request-field=stream={is_streamed}");
            run(
                &scratch,
                &provider,
                api,
                &["--model=priced", "--name", api, "--workers=1", &field],
            );
            let mut requests: Vec<Value> =
                provider.exchanges.lock().unwrap().iter().map(|it| it[0].clone()).collect();
            for request in &mut requests {
                let fields = request.as_object_mut().unwrap();
                assert_eq!(fields.shift_remove("stream").is_some(), is_streamed == "true");
                fields.shift_remove("stream_options");
            }
            requests
        });
        assert_eq!(exchanges[0], exchanges[1], "{api}");
    }
    assert_eq!(scratch.rows("select distinct input_tokens, output_tokens from episodes where num_predicted_actions = 1"), "20000,400");
}

#[test]
fn in_the_text_loop_claudes_system_prompt_is_marked_and_each_turn_starts_with_the_blocks_of_the_last()
 {
    let scratch = Scratch::bakery_without_runs();
    for (api, system, history) in [
        ("messages", "/system", "/messages/0/content"),
        ("chat", "/messages/0/content", "/messages/1/content"),
    ] {
        let requests = Arc::new(Mutex::new(Vec::<Value>::new()));
        let kept = requests.clone();
        let mock = Mock::start(move |seen, body| {
            kept.lock().unwrap().push(body.clone());
            let action = if seen.turn < 2 { "calendar.search_events" } else { "Final Answer" };
            let text = json!({"action": action, "action_input": "a"}).to_string();
            // Each API reads its own fields.
            failing(
                200,
                json!({"content": [{"type": "text", "text": text}], "stop_reason": "end_turn", "choices": [{"message": {"content": text}}]}),
            )
        });
        let flags = ["run", "--model=anthropic/claude-opus-5.6", "--loop=text", "--limit=1"];
        scratch.ok(&[&flags[..], &["--api", api, "--base-url", &mock.url]].concat());
        let requests = requests.lock().unwrap();
        let blocks =
            |turn: usize| requests[turn].pointer(history).unwrap().as_array().unwrap().clone();
        assert_eq!(blocks(2)[..2], blocks(1)[..], "{api}");
        assert_eq!(blocks(1)[..1], blocks(0)[..], "{api}");
        assert!(requests[2].pointer(system).unwrap()[0]["cache_control"].is_object(), "{api}");
    }
}

#[test]
fn an_effort_that_a_claude_cannot_have_is_refused_before_anything_is_sent() {
    let scratch = Scratch::bakery_without_runs();
    let provider = provider(script(&scratch, KEYS));
    let flags = ["run", "--model=claude-fable-5", "--api=messages", "--reasoning-effort=none"];
    let error = scratch.fails(&[&flags[..], &["--base-url", &provider.mock.url]].concat());
    assert_has(&error, &["always thinks"]);
    assert!(provider.mock.take_log().is_empty());
}

#[test]
fn headers_are_sent_and_taken_by_like_and_their_values_are_never_written() {
    let scratch = Scratch::bakery_without_runs();
    scratch.write(".env", "SIGN_IN='Bearer of-the-cloud'\nTEAM=the-bakers\n");
    let provider = provider(script(&scratch, KEYS));
    let headers = ["--header=Authorization=SIGN_IN", "--header=X-Team=TEAM"];
    run(&scratch, &provider, "messages", &["--model=m", headers[0], headers[1]]);
    provider.mock.take_log();
    scratch.ok(&["run", "--like=m"]);
    let head = provider.mock.take_log().pop().unwrap().head;
    assert_has(&head, &["authorization: Bearer of-the-cloud", "x-team: the-bakers"]);

    let echo = Mock::start(|_, _| failing(401, json!({"error": "of-the-cloud, the-bakers"})));
    let flags = ["run", "--model=m", "--base-url", &echo.url];
    assert_has(&scratch.fails(&[&flags[..], &headers[..]].concat()), &["[key], [key]"]);
    let error = scratch.fails(&[&flags[..], &["--header=X-Team=sk-pasted"]].concat());
    assert!(error.contains("no value for the header") && !error.contains("sk-pasted"), "{error}");
    for file in walkdir::WalkDir::new(scratch.path("data/results")).into_iter().flatten() {
        let text = std::fs::read_to_string(file.path()).unwrap_or_default();
        assert!(!text.contains("of-the-cloud") && !text.contains("the-bakers"), "{file:?}");
    }
}

#[test]
#[ignore = "needs Python with openai and anthropic"]
fn the_official_packages_accept_our_requests_and_the_mocks_streams() {
    let scratch = Scratch::bakery_without_runs();
    for api in ["chat", "responses", "messages"] {
        let provider = provider(script(&scratch, KEYS));
        run(&scratch, &provider, api, &["--model=claude-opus-4.8", "--reasoning-effort=high"]);
        scratch.write("exchanges.json", json!(*provider.exchanges.lock().unwrap()).to_string());
        assert_eq!(scratch.python("sdk_types.py", &[api, "exchanges.json"]), "13\n");
    }
}
