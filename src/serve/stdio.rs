//! Standard input and output as an MCP transport that answers every request, even one that cannot be parsed.
//!
//! The MCP library drops such a line in silence, and the client would wait for ever.

use std::sync::Arc;

use rmcp::model::ClientJsonRpcMessage;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, DuplexStream, Stdout};
use tokio::sync::Mutex;
use tokio::task::JoinHandle;
use workbench_core::json;

const MAX_LINE_BYTES: u64 = 16 << 20;
const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;

/// What the server reads from and writes to, and the task that prints its answers, which ends once the server has closed that.
pub fn streams() -> (DuplexStream, JoinHandle<()>) {
    let (ours, theirs) = tokio::io::duplex(64 << 10);
    let (from_server, mut to_server) = tokio::io::split(ours);
    let output = Arc::new(Mutex::new(tokio::io::stdout()));
    let replies = output.clone();
    let printing = tokio::spawn(async move {
        let mut lines = BufReader::new(from_server).lines();
        while let Ok(Some(line)) = lines.next_line().await {
            send(&replies, line).await;
        }
    });
    tokio::spawn(async move {
        let mut input = BufReader::new(tokio::io::stdin());
        loop {
            let mut line = Vec::new();
            if !matches!(
                (&mut input).take(MAX_LINE_BYTES).read_until(b'\n', &mut line).await,
                Ok(1..)
            ) {
                break drop(to_server.shutdown().await);
            }
            match checked(String::from_utf8_lossy(&line).trim()) {
                Ok(message) => drop(to_server.write_all(format!("{message}\n").as_bytes()).await),
                Err(Some(error)) => send(&output, error.to_string()).await,
                Err(None) => {}
            }
        }
    });
    (theirs, printing)
}

/// The message in a form that the library reads, or else the answer to it, if it needs one.
fn checked(line: &str) -> Result<Value, Option<Value>> {
    let error = |id: Value, code: i32, cause: serde_json::Error| json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": cause.to_string()}});
    let message = json::parse(line).map_err(|cause| {
        let id = regex!(r#""id"\s*:\s*(-?\d+|"[^"\\]*")"#)
            .captures(line)
            .and_then(|found| found[1].parse().ok());
        (!line.is_empty()).then(|| error(id.unwrap_or_default(), PARSE_ERROR, cause))
    })?;
    match serde_json::from_value::<ClientJsonRpcMessage>(message.clone()) {
        Ok(_) => Ok(message),
        // A notification is never answered.
        Err(_) if message.is_object() && message.get("id").is_none() => Err(None),
        Err(cause) => Err(Some(error(message["id"].clone(), INVALID_REQUEST, cause))),
    }
}

async fn send(output: &Mutex<Stdout>, line: String) {
    let mut output = output.lock().await;
    // A client that has gone needs no answer.
    drop(output.write_all((line + "\n").as_bytes()).await);
    drop(output.flush().await);
}
