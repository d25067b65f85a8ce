//! Sends a request until it is answered, or it is plain that it will not be.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use reqwest::Url;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderValue};
use serde_json::{Map, Value};

use super::ModelOptions;
use super::api::{Api, Manner, Request};
use super::cut_prompts::{Counts, Previous};
use super::faults::{self, Fault};
use super::reply::Completion;
use super::route::Route;
use super::usage::usage_of;
use crate::agent::secrets::redacted;
use crate::base::error::{Error, Result};
use crate::base::event::{Event, SharedObserver};
use crate::base::{http, json};
use crate::episode::Outage;
use crate::episode::journal::Usage;
use crate::episode::meter::Meter;

const MAX_REPLY_BYTES: usize = 32 << 20;
const MAX_BACKOFF: Duration = Duration::from_secs(90);
/// An endpoint that asks for a longer wait than this has its task left open.
const MAX_ASKED_WAIT: Duration = Duration::from_secs(900);

/// A count below this is made up, since no server's window is so small.
const MIN_WINDOW_TOKENS: u32 = 256;

pub struct Client {
    /// The model's name in the registry.
    model: String,
    http: reqwest::Client,
    url: Url,
    headers: HeaderMap,
    api: Api,
    manner: Manner,
    /// Put over the API's own. A null takes one out.
    fields: Map<String, Value>,
    pub secrets: Vec<String>,
    max_attempts: u32,
    timeout: Duration,
    observer: SharedObserver,
    /// The fields of the model's own messages that the endpoint would not take back. For `content`, that is an empty one.
    refused_fields: Mutex<Vec<String>>,
    counts: Counts,
    stops_at_cut: bool,
    has_told_of_retry: AtomicBool,
    has_told_of_cut: AtomicBool,
}

impl Client {
    pub fn new(
        route: &Route,
        options: &ModelOptions,
        temperature: Option<f64>,
        secrets: Vec<String>,
        observer: SharedObserver,
    ) -> Result<Self> {
        let mut headers =
            HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static("application/json"))]);
        if let Some((variable, key)) = &route.key {
            let (name, text) = match route.api {
                Api::Messages => ("x-api-key", key.clone()),
                // A sign-in token, which is a JWT, is a bearer there too.
                _ if route.is_versioned_azure() && !key.starts_with("eyJ") => {
                    ("api-key", key.clone())
                }
                _ => (AUTHORIZATION.as_str(), format!("Bearer {key}")),
            };
            let mut value = HeaderValue::from_str(&text).map_err(|_| {
                Error::Setting(format!(
                    "the key in `{variable}` has characters that cannot be sent"
                ))
            })?;
            value.set_sensitive(true);
            headers.insert(name, value);
        }
        if route.api == Api::Messages {
            // The newer version refuses these.
            let has_sampling = temperature.is_some()
                || ["top_p", "top_k"].iter().any(|it| options.request_fields.contains_key(*it));
            headers.insert(
                "anthropic-version",
                HeaderValue::from_static(if has_sampling { "2023-06-01" } else { "2026-10-21" }),
            );
        }
        let mut url = route.base_url.clone();
        url.set_path(&format!(
            "{}{}",
            route.base_url.path().trim_end_matches('/'),
            route.api.path()
        ));
        let usual = temperature.map(|_| ("temperature".to_owned(), 0.into()));
        Ok(Client {
            model: options.model.clone(),
            http: http::client(&url, options.request_timeout)?,
            headers,
            url,
            api: route.api,
            manner: Manner {
                model_id: route.model_id.clone(),
                effort: options.reasoning_effort.clone(),
                is_openrouter: route.provider == "openrouter",
            },
            fields: usual.into_iter().chain(options.request_fields.clone()).collect(),
            secrets,
            max_attempts: options.max_attempts,
            timeout: options.request_timeout,
            observer,
            refused_fields: Mutex::default(),
            counts: Counts::default(),
            stops_at_cut: !route.is_hosted && !options.allows_cut_prompts,
            has_told_of_retry: AtomicBool::new(false),
            has_told_of_cut: AtomicBool::new(false),
        })
    }

    /// Fails if the server seems to have cut the prompt that it answered.
    pub fn check_count(
        &self,
        request: Request<'_>,
        completion: &Completion,
        previous: &mut Previous,
    ) -> Result<(), Fault> {
        let Some(count @ 1..) = completion.usage.input_tokens else { return Ok(()) };
        let Some(sign) = self.counts.suspicion(request, count, previous) else { return Ok(()) };
        if self.stops_at_cut && count >= MIN_WINDOW_TOKENS {
            return Err(Fault::Fatal(format!(
                "the server {sign}, so its context window is too small, or the model's chat template drops the tools\ngive it a larger window (for Ollama, `OLLAMA_CONTEXT_LENGTH`) or a model that takes tools, or pass `--allow-cut-prompts` to go on anyway"
            )));
        }
        self.tell_once(&self.has_told_of_cut, || {
            format!("the endpoint {sign}, so it may be cutting the prompt or dropping the tools")
        });
        Ok(())
    }

    /// Every attempt asks the `meter` first. One that succeeds or reports usage is counted there, and added to `used`.
    pub async fn complete(
        &self,
        request: &Request<'_>,
        meter: &Meter,
        used: &mut Usage,
    ) -> Result<Completion, Fault> {
        let mut body = self.api.body(&self.manner, request);
        body.extend(self.fields.clone());
        body.retain(|_, value| !value.is_null());
        let known = || self.refused_fields.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut body, mut refused, mut num_attempts) = (Value::Object(body), known().clone(), 0);
        loop {
            num_attempts += 1;
            refused.iter().for_each(|field| leave_out(&mut body, field));
            let reservation = meter.admit(&self.model).await.map_err(|outage| match outage {
                Outage::Passing(cause) => Fault::Refused(cause),
                Outage::Fatal(cause) => Fault::Fatal(cause),
            })?;
            let mut reported = None;
            let outcome = self.attempt(&body, request, num_attempts, &mut reported).await;
            if let Some(usage) = reported {
                used.add(meter.record(Some(&self.model), usage));
            }
            drop(reservation);
            let (cause, asked) = match outcome {
                Err(Fault::Refused(cause)) => {
                    let field = refused_field(&mut body, &cause)
                        .filter(|it| self.api == Api::Chat && !refused.contains(it));
                    refused.push(field.ok_or(Fault::Refused(cause))?);
                    continue;
                }
                // Only a change that helped is kept for other episodes.
                Ok(completion) => {
                    let mut known = known();
                    refused.retain(|it| !known.contains(it));
                    known.extend(refused);
                    return Ok(completion);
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

    async fn attempt(
        &self,
        body: &Value,
        request: &Request<'_>,
        num_attempts: u32,
        reported: &mut Option<Usage>,
    ) -> Result<Completion, Fault> {
        let started = Instant::now();
        let lost = |cause: reqwest::Error| {
            let limit = self.timeout.as_secs_f64();
            let is_slow = cause.is_timeout() && !cause.is_connect();
            let cause = if is_slow {
                format!("no whole reply came within {limit} s, which `--request-timeout` raises")
            } else {
                redacted(&http::described(cause), &self.secrets)
            };
            Fault::Retry { cause, after: None }
        };
        let response = self
            .http
            .post(self.url.clone())
            .headers(self.headers.clone())
            .body(self.api.encoded(body, request))
            .send()
            .await
            .map_err(lost)?;
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let bytes = http::body(response, MAX_REPLY_BYTES).await.map_err(lost)?;
        let bytes = bytes.ok_or_else(|| {
            Fault::Refused(format!("the reply is over {} MB", MAX_REPLY_BYTES >> 20))
        })?;
        let text = String::from_utf8_lossy(&bytes);
        let as_sent = json::parse(&text).unwrap_or_default();
        let reply = self.api.as_chat(&as_sent, body);
        let usage = usage_of(&reply["usage"]);
        *reported = (usage.input_tokens.is_some() || usage.billed_usd.is_some()).then_some(usage);
        // What a model says is acted on as it is. Only an error, which may quote the key, is blanked out here.
        if faults::check(status, &headers, &reply, &text).is_err() {
            let text = redacted(&text, &self.secrets);
            faults::check(
                status,
                &headers,
                &self.api.as_chat(&json::parse(&text).unwrap_or_default(), body),
                &text,
            )?;
        }
        *reported = Some(usage);
        Ok(Completion::new(&reply, as_sent["usage"].clone(), started.elapsed(), num_attempts))
    }

    fn tell_once(&self, has_told: &AtomicBool, text: impl FnOnce() -> String) {
        if !has_told.swap(true, Ordering::Relaxed) {
            (self.observer)(Event::Notice(text()));
        }
    }
}

fn models_messages(body: &mut Value) -> impl Iterator<Item = &mut Map<String, Value>> {
    let messages = body.get_mut("messages").and_then(Value::as_array_mut).into_iter().flatten();
    messages.filter(|it| it["role"] == "assistant").filter_map(Value::as_object_mut)
}

/// The field of the model's messages that a refusal names. Some endpoints refuse an empty `content`, and others a null.
fn refused_field(body: &mut Value, cause: &str) -> Option<String> {
    let words: Vec<_> = cause.split(|it: char| !it.is_alphanumeric() && it != '_').collect();
    let fields: Vec<_> = models_messages(body).flat_map(|it| it.iter()).collect();
    let added = fields.iter().find(|it| {
        !["role", "content", "tool_calls"].contains(&it.0.as_str())
            && words.contains(&it.0.as_str())
    });
    let empty = || {
        fields
            .iter()
            .find(|it| it.0 == "content" && it.1 == "" && cause.to_lowercase().contains("content"))
    };
    added.or_else(empty).map(|it| it.0.clone())
}

fn leave_out(body: &mut Value, field: &str) {
    for message in models_messages(body) {
        match message.get_mut(field) {
            Some(content) if field == "content" && *content == "" => *content = Value::Null,
            Some(_) if field != "content" => drop(message.shift_remove(field)),
            _ => {}
        }
    }
}
