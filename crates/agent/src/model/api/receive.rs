//! Sends one request and reads its reply, as a stream or in one piece, for as long as the server is not silent.

use std::time::{Duration, Instant};

use reqwest::header::{CONTENT_TYPE, HeaderMap};
use reqwest::{RequestBuilder, Response};
use serde_json::Value;
use tokio::time::timeout;
use workbench_core::{http, json};

use super::Api;
use super::stream::Stream;

pub const MAX_REPLY_BYTES: usize = 32 << 20;
/// A model whose thinking is hidden sends only keep-alives. They stretch the limit on silence to so many times its length.
pub const KEEP_ALIVE_FACTOR: u32 = 6;
/// How long a body may take to end after its last event. Only a connection that is read to the end is used again.
const LINGER: Duration = Duration::from_millis(250);
/// The limit on silence once only a stream's closing event is missing.
const CLOSING_SILENCE: Duration = Duration::from_secs(2);
/// How the lines of an event stream start.
const EVENT_FIELDS: [&str; 6] = ["data:", "event:", "id:", "retry:", "error:", ":"];
/// So many bytes after any white space are enough to tell events from JSON.
const MIN_OPENING_BYTES: usize = 9;
/// How much white space is read while waiting for those bytes.
const MAX_OPENING_BYTES: usize = 64 << 10;

/// A server's answer to one request, whole or not.
pub struct Received {
    pub status: u16,
    pub headers: HeaderMap,
    /// The reply as its API gives it in one piece. It is null if the `text` is not JSON.
    pub reply: Value,
    pub text: String,
    pub is_stream: bool,
    /// Why the reply is not whole. It may still say what was used.
    pub interruption: Option<Interruption>,
}

/// Why a reply was not read to its end.
pub enum Interruption {
    Silence,
    OnlyKeepAlives,
    TooLarge,
    /// The connection failed or the stream broke off, in these words.
    Lost(String),
}

/// How long a server may be silent, and when its model last wrote anything.
struct SilenceLimit {
    max_silence: Duration,
    last_progress: Instant,
}

/// Sends the request and reads its reply. Fails only if no reply begins.
pub async fn receive(
    api: Api,
    request: RequestBuilder,
    max_silence: Duration,
) -> Result<Received, Interruption> {
    let mut limit = SilenceLimit { max_silence, last_progress: Instant::now() };
    let mut response = limit.wait(request.send()).await?;
    let status = response.status();
    let headers = response.headers().clone();
    let mut bytes = read_opening(&mut response, &limit).await?;
    let is_stream = status.is_success() && is_event_stream(&bytes, &headers);

    let (reply, text, outcome) = if is_stream {
        let mut stream = Stream::new(api);
        if stream.read(&bytes) {
            limit.last_progress = Instant::now();
        }
        let outcome = read_stream(&mut response, &mut stream, &mut limit).await;
        let reply = stream.finish();
        let text = reply.to_string();
        (reply, text, outcome)
    } else {
        if !bytes.trim_ascii().is_empty() {
            limit.last_progress = Instant::now();
        }
        let outcome = read_whole(&mut response, &mut bytes, &mut limit).await;
        let text = String::from_utf8_lossy(&bytes).into_owned();
        (json::parse(&text).unwrap_or_default(), text, outcome)
    };
    let interruption = outcome.err();
    Ok(Received { status: status.as_u16(), headers, reply, text, is_stream, interruption })
}

async fn read_opening(
    response: &mut Response,
    limit: &SilenceLimit,
) -> Result<Vec<u8>, Interruption> {
    let mut bytes: Vec<u8> = Vec::new();
    while bytes.trim_ascii_start().len() < MIN_OPENING_BYTES && bytes.len() < MAX_OPENING_BYTES {
        let Some(chunk) = limit.wait(response.chunk()).await? else { break };
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}

/// Whether a body is a stream of events. Servers mislabel both events and JSON, so the label counts only if the body
/// opens like neither.
fn is_event_stream(opening: &[u8], headers: &HeaderMap) -> bool {
    let opening = String::from_utf8_lossy(opening);
    let opening = opening.trim_start_matches('\u{feff}').trim_start();
    if opening.starts_with(['{', '[']) {
        return false;
    }
    let content_type = headers.get(CONTENT_TYPE).and_then(|it| it.to_str().ok());
    EVENT_FIELDS.iter().any(|field| opening.starts_with(*field))
        || content_type.is_some_and(|it| it.to_lowercase().contains("text/event-stream"))
}

async fn read_stream(
    response: &mut Response,
    stream: &mut Stream,
    limit: &mut SilenceLimit,
) -> Result<(), Interruption> {
    while !stream.is_over() {
        let lacks_only_closing = stream.lacks_only_closing();
        if lacks_only_closing {
            limit.max_silence = limit.max_silence.min(CLOSING_SILENCE);
        }
        let chunk = match limit.wait(response.chunk()).await {
            Ok(Some(chunk)) => chunk,
            Ok(None) => break,
            Err(_) if lacks_only_closing => break,
            Err(interruption) => return Err(interruption),
        };
        if stream.read(&chunk) {
            limit.last_progress = Instant::now();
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
    limit: &mut SilenceLimit,
) -> Result<(), Interruption> {
    while let Some(chunk) = limit.wait(response.chunk()).await? {
        if !chunk.trim_ascii().is_empty() {
            limit.last_progress = Instant::now();
        }
        bytes.extend_from_slice(&chunk);
        if bytes.len() > MAX_REPLY_BYTES {
            return Err(Interruption::TooLarge);
        }
    }
    Ok(())
}

impl SilenceLimit {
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
