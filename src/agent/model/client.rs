//! Sends a request until it is answered, or it is plain that it will not be.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use reqwest::Url;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderValue};
use serde_json::{Value, json};

use super::ModelOptions;
use super::faults::{self, Fault};
use super::reply::Completion;
use super::route::Route;
use crate::agent::secrets::redacted;
use crate::base::error::{Error, Result};
use crate::base::event::{Event, SharedObserver};
use crate::base::{http, json};

const MAX_REPLY_BYTES: usize = 32 << 20;
const MAX_BACKOFF: Duration = Duration::from_secs(90);
/// An endpoint that asks for a longer wait than this has its task left open.
const MAX_ASKED_WAIT: Duration = Duration::from_secs(900);

pub struct Client {
    http: reqwest::Client,
    url: Url,
    headers: HeaderMap,
    pub secrets: Vec<String>,
    max_attempts: u32,
    timeout: Duration,
    observer: SharedObserver,
    /// Some endpoints refuse an empty `content` and others a null, so the first refusal decides.
    wants_null_content: AtomicBool,
    has_told_of_retry: AtomicBool,
    has_told_of_cut: AtomicBool,
}

impl Client {
    pub fn new(route: &Route, options: &ModelOptions, observer: SharedObserver) -> Result<Self> {
        let mut headers =
            HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static("application/json"))]);
        if let Some((variable, key)) = &route.key {
            let mut value = HeaderValue::from_str(&format!("Bearer {key}")).map_err(|_| {
                Error::Setting(format!(
                    "the key in `{variable}` has characters that cannot be sent"
                ))
            })?;
            value.set_sensitive(true);
            headers.insert(AUTHORIZATION, value);
        }
        let mut url = route.base_url.clone();
        url.set_path(&format!("{}/chat/completions", route.base_url.path().trim_end_matches('/')));
        Ok(Client {
            http: http::client(&url, options.request_timeout)?,
            headers,
            url,
            secrets: route.secrets(),
            max_attempts: options.max_attempts,
            timeout: options.request_timeout,
            observer,
            wants_null_content: AtomicBool::new(false),
            has_told_of_retry: AtomicBool::new(false),
            has_told_of_cut: AtomicBool::new(false),
        })
    }

    pub async fn complete(&self, body: &mut Value) -> Result<Completion, Fault> {
        let mut num_attempts = 0;
        loop {
            num_attempts += 1;
            if self.wants_null_content.load(Ordering::Relaxed) {
                empty_contents(body).for_each(|content| *content = Value::Null);
            }
            let (cause, asked) = match self.attempt(body.to_string(), num_attempts).await {
                Err(Fault::Refused(cause))
                    if cause.to_lowercase().contains("content")
                        && empty_contents(body).next().is_some() =>
                {
                    self.wants_null_content.store(true, Ordering::Relaxed);
                    continue;
                }
                Err(Fault::Retry { cause, after }) => (cause, after),
                other => return other,
            };
            if num_attempts >= self.max_attempts || asked.is_some_and(|wait| wait > MAX_ASKED_WAIT)
            {
                return Err(Fault::Refused(format!(
                    "{cause} (attempt {num_attempts} of {})",
                    self.max_attempts
                )));
            }
            self.tell_once(&self.has_told_of_retry, || {
                format!("trying again, and without further notice, because {cause}")
            });
            let backoff = MAX_BACKOFF.min(Duration::from_millis(250 << num_attempts.min(16)));
            tokio::time::sleep(
                asked.unwrap_or_default()
                    + backoff.mul_f64(fastrand::f64() * if asked.is_some() { 0.1 } else { 1.0 }),
            )
            .await;
        }
    }

    async fn attempt(&self, body: String, num_attempts: u32) -> Result<Completion, Fault> {
        let (started, num_bytes) = (Instant::now(), body.len());
        let lost = |cause: reqwest::Error| {
            let limit = self.timeout.as_secs_f64();
            let is_slow = cause.is_timeout() && !cause.is_connect();
            let cause = if is_slow {
                format!("no whole reply came within {limit} s, which `--request-timeout` raises")
            } else {
                http::described(cause)
            };
            Fault::Retry { cause, after: None }
        };
        let response = self
            .http
            .post(self.url.clone())
            .headers(self.headers.clone())
            .body(body)
            .send()
            .await
            .map_err(lost)?;
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let bytes = http::body(response, MAX_REPLY_BYTES).await.map_err(lost)?;
        let bytes = bytes.ok_or_else(|| {
            Fault::Refused(format!("the reply is over {} MB", MAX_REPLY_BYTES >> 20))
        })?;
        let text = String::from_utf8_lossy(&bytes);
        let reply = json::parse(&text).unwrap_or_default();
        // What a model says is acted on as it is. Only an error, which may quote the key, is blanked out here.
        if faults::check(status, &headers, &reply, &text).is_err() {
            let text = redacted(&text, &self.secrets);
            faults::check(status, &headers, &json::parse(&text).unwrap_or_default(), &text)?;
        }

        let completion = Completion::new(reply, started.elapsed(), num_attempts);
        // No tokenizer gets ten bytes into a token of such text.
        if let Some(num_tokens) = completion
            .usage()
            .input_tokens
            .filter(|count| (1..num_bytes / 10).contains(&(*count as usize)))
        {
            self.tell_once(&self.has_told_of_cut, || {
                format!("the endpoint counted {num_tokens} tokens in a request of {num_bytes} bytes, so it may be cutting the prompt or dropping the tools")
            });
        }
        Ok(completion)
    }

    fn tell_once(&self, has_told: &AtomicBool, text: impl FnOnce() -> String) {
        if !has_told.swap(true, Ordering::Relaxed) {
            (self.observer)(Event::Notice(text()));
        }
    }
}

fn empty_contents(body: &mut Value) -> impl Iterator<Item = &mut Value> {
    let messages = body["messages"].as_array_mut().into_iter().flatten();
    messages
        .filter(|it| it["role"] == "assistant")
        .filter_map(|it| it.get_mut("content"))
        .filter(|it| **it == json!(""))
}
