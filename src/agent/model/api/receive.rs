//! Sends one request and reads its reply, as a stream or in one piece, for as long as the server is not silent.

use std::time::{Duration, Instant};

use reqwest::header::{CONTENT_TYPE, HeaderMap};
use reqwest::{RequestBuilder, Response};
use serde_json::Value;
use tokio::time::timeout;

use super::Api;
use super::stream::Stream;
use crate::base::{http, json};

pub const MAX_REPLY_BYTES: usize = 32 << 20;
/// A model whose thinking is hidden sends only keep-alives. They stretch the limit on silence to so many times its length.
pub const KEEP_ALIVE_FACTOR: u32 = 6;
/// How long a body may take to end after its last event. Only a connection that is read to the end is used again.
const LINGER: Duration = Duration::from_millis(250);

pub struct Received {
    pub status: u16,
    pub headers: HeaderMap,
    /// As the API gives it in one piece. It is null if the `text` is not JSON.
    pub reply: Value,
    pub text: String,
    /// Why the reply is not whole. It may still say what was used.
    pub interruption: Option<Interruption>,
}

pub enum Interruption {
    Silence,
    OnlyKeepAlives,
    TooLarge,
    /// The connection failed or the stream broke off, in these words.
    Lost(String),
}

/// How much longer a server is waited for.
struct Patience {
    max_silence: Duration,
    last_progress: Instant,
}

/// Fails if no reply begins.
pub async fn receive(
    api: Api,
    request: RequestBuilder,
    max_silence: Duration,
) -> Result<Received, Interruption> {
    let mut patience = Patience { max_silence, last_progress: Instant::now() };
    let mut response = patience.wait(request.send()).await?;
    let status = response.status();
    let headers = response.headers().clone();
    let content_type = headers.get(CONTENT_TYPE).and_then(|it| it.to_str().ok());
    let is_stream = content_type.is_some_and(|it| it.to_lowercase().contains("text/event-stream"));

    let (reply, text, outcome) = if is_stream && status.is_success() {
        let mut stream = Stream::new(api);
        let outcome = read_stream(&mut response, &mut stream, &mut patience).await;
        let reply = stream.finish();
        let text = reply.to_string();
        (reply, text, outcome)
    } else {
        let mut bytes = Vec::new();
        let outcome = read_whole(&mut response, &mut bytes, &mut patience).await;
        let text = String::from_utf8_lossy(&bytes).into_owned();
        (json::parse(&text).unwrap_or_default(), text, outcome)
    };
    Ok(Received { status: status.as_u16(), headers, reply, text, interruption: outcome.err() })
}

async fn read_stream(
    response: &mut Response,
    stream: &mut Stream,
    patience: &mut Patience,
) -> Result<(), Interruption> {
    while !stream.is_over() {
        let Some(chunk) = patience.wait(response.chunk()).await? else { break };
        if stream.read(&chunk) {
            patience.last_progress = Instant::now();
        }
        if stream.size() > MAX_REPLY_BYTES {
            return Err(Interruption::TooLarge);
        }
    }
    // The usage may follow an error.
    let lingering = Instant::now();
    while lingering.elapsed() < LINGER && stream.size() <= MAX_REPLY_BYTES {
        let Ok(Ok(Some(chunk))) = timeout(LINGER, response.chunk()).await else { break };
        stream.read(&chunk);
    }
    stream.end();
    if !stream.is_whole() {
        return Err(Interruption::Lost("the stream broke off before the reply ended".to_owned()));
    }
    Ok(())
}

async fn read_whole(
    response: &mut Response,
    bytes: &mut Vec<u8>,
    patience: &mut Patience,
) -> Result<(), Interruption> {
    while let Some(chunk) = patience.wait(response.chunk()).await? {
        if !chunk.trim_ascii().is_empty() {
            patience.last_progress = Instant::now();
        }
        bytes.extend_from_slice(&chunk);
        if bytes.len() > MAX_REPLY_BYTES {
            return Err(Interruption::TooLarge);
        }
    }
    Ok(())
}

impl Patience {
    async fn wait<T>(
        &self,
        next: impl Future<Output = reqwest::Result<T>>,
    ) -> Result<T, Interruption> {
        if self.last_progress.elapsed() > self.max_silence.saturating_mul(KEEP_ALIVE_FACTOR) {
            return Err(Interruption::OnlyKeepAlives);
        }
        match timeout(self.max_silence, next).await {
            Ok(outcome) => outcome.map_err(|cause| Interruption::Lost(http::described(cause))),
            Err(_) => Err(Interruption::Silence),
        }
    }
}
