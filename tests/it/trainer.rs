//! A training server on a loopback port of its own, and clients of both its protocols.

use std::io::{BufRead, BufReader};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::stream::MaybeTlsStream;
use tokio_tungstenite::tungstenite::{self, WebSocket};

use crate::support::Scratch;

pub struct Server {
    pub url: String,
    process: Child,
}

pub struct Socket(WebSocket<MaybeTlsStream<TcpStream>>);

/// Like Gym's agent, it keeps only the cookie of the last response.
pub struct GymClient {
    url: String,
    http: ureq::Agent,
    cookie: String,
}

impl Server {
    pub fn start(scratch: &Scratch, protocol: &str, flags: &[&str]) -> Server {
        let arguments = [&["serve", "--protocol", protocol], flags].concat();
        Server::spawn(scratch.command(env!("CARGO_BIN_EXE_workbench"), &arguments))
    }

    pub fn spawn(mut command: Command) -> Server {
        let mut process = command.stdout(Stdio::piped()).spawn().unwrap();
        let url = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Server { url, process }
    }

    /// The words after `label` in one of the process's files under `/proc`.
    #[cfg(target_os = "linux")]
    pub fn process_fact(&self, file: &str, label: &str) -> Vec<String> {
        let text = std::fs::read_to_string(format!("/proc/{}/{file}", self.process.id())).unwrap();
        let rest = text.lines().find_map(|line| line.strip_prefix(label)).unwrap();
        rest.split_whitespace().map(str::to_owned).collect()
    }

    pub fn socket(&self, query: &str) -> Socket {
        let url = format!("{}/ws{query}", self.url.replace("http://", "ws://"));
        Socket(tungstenite::connect(url).unwrap().0)
    }

    pub fn client(&self) -> GymClient {
        let http = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build();
        GymClient { url: self.url.clone(), http: http.into(), cookie: String::new() }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

impl Socket {
    /// The reply's `data`.
    pub fn send(&mut self, message: impl ToString) -> Value {
        self.0.send(message.to_string().into()).unwrap();
        self.0.read().unwrap().to_text().unwrap().parse::<Value>().unwrap()["data"].take()
    }

    pub fn reset(&mut self, data: Value) -> Value {
        self.send(json!({"type": "reset", "data": data}))
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let action = json!({"type": "call_tool", "tool_name": tool, "arguments": arguments});
        self.send(json!({"type": "step", "data": action}))
    }

    /// The reward and its parts.
    pub fn finish(&mut self) -> Value {
        let mut last = self.call("finish", json!({}));
        assert_eq!(
            (&last["done"], &last["reward"]),
            (&json!(true), &last["observation"]["metadata"]["reward"]),
            "{last}"
        );
        last["observation"]["metadata"].take()
    }
}

impl GymClient {
    pub fn post(&mut self, route: &str, body: impl ToString) -> (u16, Value) {
        let request = self.http.post(format!("{}/{route}", self.url));
        let mut response = request.header("cookie", &self.cookie).send(body.to_string()).unwrap();
        let cookie = response.headers().get("set-cookie").map(|it| it.to_str().unwrap());
        self.cookie = cookie.unwrap_or_default().split(';').next().unwrap().to_owned();
        let text = response.body_mut().read_to_string().unwrap();
        (response.status().as_u16(), text.parse().unwrap_or(Value::String(text)))
    }
}

/// A task line with a response that makes these calls, and then answers.
pub fn rollout(line: &Value, calls: &[(String, Value)]) -> Value {
    let call = |(name, arguments): &(String, Value)| json!({"type": "function_call", "call_id": "c", "name": name, "arguments": arguments.to_string()});
    let mut line = line.clone();
    let mut output: Vec<_> = calls.iter().map(call).collect();
    let content = json!([{"type": "output_text", "text": "Done."}]);
    output.push(json!({"type": "message", "role": "assistant", "content": content}));
    line["response"] = json!({"model": "mock", "output": output});
    line
}
