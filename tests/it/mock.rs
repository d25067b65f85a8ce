//! A model's endpoint on a loopback port of its own.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};
use workbench::Action;

pub struct Mock {
    pub url: String,
    log: Arc<Mutex<Vec<Seen>>>,
}

/// What is kept of each request.
#[derive(Clone)]
pub struct Seen {
    pub task: String,
    pub turn: usize,
    pub head: String,
}

#[derive(Clone)]
pub enum Reply {
    /// A status, header lines and a body.
    Http(u16, String, String),
    /// A 200 and then white space without end.
    Trickle,
    /// An event stream whose pieces each come after a pause. Then it stays open, in silence.
    Paced(Duration, Vec<String>),
    Disconnect,
}

impl Mock {
    pub fn start(answer: impl Fn(&Seen, &Value) -> Reply + Send + Sync + 'static) -> Mock {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mock = Mock {
            url: format!("http://{}/v1", listener.local_addr().unwrap()),
            log: Arc::default(),
        };
        let (answer, log) = (Arc::new(answer), mock.log.clone());
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (answer, log) = (answer.clone(), log.clone());
                std::thread::spawn(move || serve(stream, &*answer, &log));
            }
        });
        mock
    }

    /// Takes each task's actions in turn, in whichever loop it is asked in.
    pub fn playing(script: HashMap<String, Vec<String>>, delay: Duration) -> Mock {
        Mock::start(move |seen, body| {
            std::thread::sleep(delay);
            let action = script[&seen.task].get(seen.turn).map(|it| it.parse::<Action>().unwrap());
            let call = action.map(|it| (it.tool, Value::from_iter(it.arguments)));
            match (call, body["tools"].is_array()) {
                (Some((tool, arguments)), true) => {
                    calling(&tool.replace('.', "_"), json!(arguments.to_string()))
                }
                (Some((tool, input)), false) => saying(&format!(
                    "Next.\n```json\n{}\n```",
                    json!({"action": tool, "action_input": input})
                )),
                (None, true) => saying("Done."),
                (None, false) => saying(r#"{"action": "Final Answer", "action_input": "Done."}"#),
            }
        })
    }

    /// The requests since this was last called.
    pub fn take_log(&self) -> Vec<Seen> {
        std::mem::take(&mut self.log.lock().unwrap())
    }
}

/// Every reply uses 5,000 tokens in and 10 out.
pub fn choosing(choice: Value) -> Reply {
    let usage = json!({"prompt_tokens": 5000, "completion_tokens": 10, "total_tokens": 5010});
    failing(200, json!({"model": "mock-1", "choices": [choice], "usage": usage}))
}

pub fn saying(text: &str) -> Reply {
    choosing(json!({"finish_reason": "stop", "message": {"role": "assistant", "content": text}}))
}

pub fn calling(tool: &str, arguments: Value) -> Reply {
    let call = json!({"id": "call_1", "type": "function", "function": {"name": tool, "arguments": arguments}});
    choosing(
        json!({"finish_reason": "tool_calls", "message": {"role": "assistant", "content": null, "tool_calls": [call]}}),
    )
}

pub fn failing(status: u16, body: Value) -> Reply {
    Reply::Http(status, String::new(), body.to_string())
}

/// A whole reply of `chat`, `responses` or `messages`, as that API streams it.
pub fn streamed(api: &str, whole: &Value) -> Reply {
    let mut text = format!(": waiting\n\n{}", event_text(&events(api, whole)));
    if api == "chat" {
        text += "data: [DONE]\n\n";
    }
    event_stream(text)
}

pub fn event_stream(text: String) -> Reply {
    Reply::Http(200, "content-type: text/event-stream; charset=utf-8\r\n".to_owned(), text)
}

pub fn event_text(events: &[Value]) -> String {
    let written = |event: &Value| match event["type"].as_str() {
        Some(kind) => format!("event: {kind}\ndata: {event}\n\n"),
        None => format!("data: {event}\n\n"),
    };
    events.iter().map(written).collect()
}

pub fn events(api: &str, whole: &Value) -> Vec<Value> {
    match api {
        "chat" if whole["choices"].is_array() => chat_events(whole),
        "responses" if whole["output"].is_array() => responses_events(whole),
        "messages" if whole["content"].is_array() => messages_events(whole),
        // An error is an event of its own.
        _ => vec![whole.clone()],
    }
}

fn items(list: &Value) -> impl Iterator<Item = (usize, &Value)> {
    list.as_array().into_iter().flatten().enumerate()
}

/// A text in pieces of a token's size.
fn pieces(text: &Value) -> Vec<String> {
    let characters: Vec<char> = text.as_str().unwrap_or_default().chars().collect();
    characters.chunks(4).map(|piece| piece.iter().collect()).collect()
}

/// An object with these fields put over its own.
fn with(object: &Value, fields: Value) -> Value {
    let mut all = object.as_object().cloned().unwrap_or_default();
    all.extend(fields.as_object().cloned().unwrap_or_default());
    Value::Object(all)
}

fn chat_events(whole: &Value) -> Vec<Value> {
    let head = with(whole, json!({"object": "chat.completion.chunk", "usage": null}));
    let chunk = |choice: Value| with(&head, json!({"choices": [choice]}));
    let mut events = Vec::new();
    for (_, choice) in items(&whole["choices"]) {
        let mut deltas = vec![json!({"role": "assistant"})];
        for (name, value) in choice["message"].as_object().into_iter().flatten() {
            match name.as_str() {
                "role" => {}
                "tool_calls" => deltas.extend(items(value).flat_map(call_deltas)),
                _ if pieces(value).is_empty() => deltas.push(json!({name: value})),
                _ => deltas.extend(pieces(value).iter().map(|piece| json!({name: piece}))),
            }
        }
        for delta in deltas {
            events.push(chunk(json!({"index": 0, "delta": delta, "finish_reason": null})));
        }
        let mut ending = with(choice, json!({"index": 0, "delta": {}}));
        ending.as_object_mut().unwrap().shift_remove("message");
        events.push(chunk(ending));
    }
    events.push(with(&head, json!({"choices": [], "usage": whole["usage"]})));
    events
}

fn call_deltas((index, call): (usize, &Value)) -> Vec<Value> {
    let mut opening = with(call, json!({"index": index}));
    let arguments = pieces(&call["function"]["arguments"]);
    if !arguments.is_empty() {
        opening["function"]["arguments"] = json!("");
    }
    let rest = arguments.iter().map(|it| json!({"index": index, "function": {"arguments": it}}));
    [opening].into_iter().chain(rest).map(|piece| json!({"tool_calls": [piece]})).collect()
}

fn responses_events(whole: &Value) -> Vec<Value> {
    let begun = json!({"status": "in_progress", "output": [], "usage": null, "error": null, "incomplete_details": null});
    let mut events = vec![json!({"type": "response.created", "response": with(whole, begun)})];
    for (index, item) in items(&whole["output"]) {
        let place = json!({"item_id": item["id"], "output_index": index});
        let unwritten = match item["type"].as_str() {
            Some("message") => json!({"status": "in_progress", "content": []}),
            Some("function_call") => json!({"status": "in_progress", "arguments": ""}),
            _ => json!({}),
        };
        events.push(json!({"type": "response.output_item.added", "output_index": index, "item": with(item, unwritten)}));
        for piece in pieces(&item["arguments"]) {
            let delta = json!({"type": "response.function_call_arguments.delta", "delta": piece});
            events.push(with(&place, delta));
        }
        for (at, part) in items(&item["content"]).filter(|it| it.1["type"] == "output_text") {
            let place = with(&place, json!({"content_index": at}));
            let empty = with(part, json!({"text": ""}));
            events
                .push(with(&place, json!({"type": "response.content_part.added", "part": empty})));
            for piece in pieces(&part["text"]) {
                let delta =
                    json!({"type": "response.output_text.delta", "delta": piece, "logprobs": []});
                events.push(with(&place, delta));
            }
            events.push(with(&place, json!({"type": "response.content_part.done", "part": part})));
        }
        events.push(
            json!({"type": "response.output_item.done", "output_index": index, "item": item}),
        );
    }
    let kind = match whole["status"].as_str() {
        None | Some("completed") => "response.completed",
        Some("incomplete") => "response.incomplete",
        Some(_) => "response.failed",
    };
    events.push(json!({"type": kind, "response": whole}));
    events.iter().enumerate().map(|(at, it)| with(it, json!({"sequence_number": at}))).collect()
}

fn messages_events(whole: &Value) -> Vec<Value> {
    let mut begun = with(whole, json!({"content": [], "stop_reason": null}));
    if let Some(num_tokens) = whole["usage"]["output_tokens"].as_u64() {
        begun["usage"]["output_tokens"] = json!(num_tokens.min(1));
    }
    let mut events =
        vec![json!({"type": "message_start", "message": begun}), json!({"type": "ping"})];
    for (index, block) in items(&whole["content"]) {
        let deltas_of = |kind: &str, field: &str, text: &Value| -> Vec<Value> {
            pieces(text).iter().map(|piece| json!({"type": kind, field: piece})).collect()
        };
        let (unwritten, deltas) = match block["type"].as_str() {
            Some("text") => (json!({"text": ""}), deltas_of("text_delta", "text", &block["text"])),
            Some("thinking") => {
                let mut deltas = deltas_of("thinking_delta", "thinking", &block["thinking"]);
                deltas.push(json!({"type": "signature_delta", "signature": block["signature"]}));
                (json!({"thinking": "", "signature": ""}), deltas)
            }
            Some("tool_use") => {
                let input = Value::String(block["input"].to_string());
                (json!({"input": {}}), deltas_of("input_json_delta", "partial_json", &input))
            }
            _ => (json!({}), Vec::new()),
        };
        events.push(json!({"type": "content_block_start", "index": index, "content_block": with(block, unwritten)}));
        for delta in deltas {
            events.push(json!({"type": "content_block_delta", "index": index, "delta": delta}));
        }
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    let usage = json!({"output_tokens": whole["usage"]["output_tokens"]});
    events.push(json!({"type": "message_delta", "delta": {"stop_reason": whole["stop_reason"]}, "usage": usage}));
    events.push(json!({"type": "message_stop"}));
    events
}

fn serve(
    mut stream: TcpStream,
    answer: &dyn Fn(&Seen, &Value) -> Reply,
    log: &Mutex<Vec<Seen>>,
) -> Option<()> {
    stream.set_nodelay(true).ok()?;
    let mut reader = BufReader::new(stream.try_clone().ok()?);
    loop {
        let head = reader
            .by_ref()
            .lines()
            .map_while(Result::ok)
            .take_while(|line| !line.is_empty())
            .collect::<Vec<_>>()
            .join("\n");
        let mut body = vec![
            0;
            head.lines()
                .find_map(|line| line.strip_prefix("content-length: "))?
                .parse()
                .ok()?
        ];
        reader.read_exact(&mut body).ok()?;
        let body: Value = serde_json::from_slice(&body).ok()?;
        let messages = body.get("input").unwrap_or(&body["messages"]).as_array()?;
        let request = &messages.iter().find(|it| it["role"] == "user")?["content"];
        let user: String = match request.as_str() {
            Some(text) => text.to_owned(),
            None => items(request).filter_map(|(_, block)| block["text"].as_str()).collect(),
        };
        let turn = messages
            .iter()
            .filter(|it| it["role"] == "assistant" || it["type"] == "function_call")
            .count()
            + user.matches("\nObservation: ").count();
        let seen = Seen { task: user.split("\n\nThought:").next()?.to_owned(), turn, head };
        log.lock().ok()?.push(seen.clone());
        match answer(&seen, &body) {
            Reply::Http(status, headers, text) => {
                stream
                    .write_all(
                        format!(
                            "HTTP/1.1 {status} X\r\n{headers}content-length: {}\r\n\r\n{text}",
                            text.len()
                        )
                        .as_bytes(),
                    )
                    .ok()?;
            }
            Reply::Trickle => {
                stream.write_all(b"HTTP/1.1 200 X\r\n\r\n").ok()?;
                loop {
                    stream.write_all(b"\n").ok()?;
                    std::thread::sleep(Duration::from_millis(20));
                }
            }
            Reply::Paced(pause, pieces) => {
                stream
                    .write_all(b"HTTP/1.1 200 X\r\ncontent-type: text/event-stream\r\n\r\n")
                    .ok()?;
                for piece in pieces {
                    std::thread::sleep(pause);
                    stream.write_all(piece.as_bytes()).ok()?;
                }
            }
            Reply::Disconnect => return None,
        }
    }
}
