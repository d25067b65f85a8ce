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
        let user = request.as_str().or(request[0]["text"].as_str())?;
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
            Reply::Disconnect => return None,
        }
    }
}
