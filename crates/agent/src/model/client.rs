//! Sends a request until it is answered, or it is plain that it will not be.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use reqwest::Url;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderValue};
use serde_json::{Map, Value};
use workbench_core::episode::Outage;
use workbench_core::episode::journal::Usage;
use workbench_core::episode::meter::Meter;
use workbench_core::error::{Error, Result};
use workbench_core::event::{Event, SharedObserver};
use workbench_core::{http, json};

use super::api::receive::{Interruption, KEEP_ALIVE_FACTOR, MAX_REPLY_BYTES, Received, receive};
use super::api::{Api, Request, RequestSettings, claude};
use super::cut_prompts::{Counts, Previous};
use super::faults::{self, Fault};
use super::reply::Completion;
use super::route::Route;
use super::usage::{is_reported, usage_at_most, usage_of};
use super::{Loop, ModelOptions};
use crate::secrets::redacted;

pub const NEVER_ENDING: &str = "the reply was still being written long after the time limit";

const MAX_BACKOFF: Duration = Duration::from_secs(90);
/// An endpoint that asks for a longer wait than this has its task left open.
const MAX_ASKED_WAIT: Duration = Duration::from_secs(900);
/// Each attempt that times out may be billed in full, so a request has only so many.
const MAX_TIMEOUTS: u32 = 3;
/// So many requests that got only empty replies, before any got another, mean that the endpoint generates nothing.
const MAX_EMPTY_REQUESTS: u32 = 8;

/// A count below this is made up, since no server's window is so small.
const MIN_WINDOW_TOKENS: u32 = 256;

pub struct Client {
    /// The model's name in the registry.
    model: String,
    http: reqwest::Client,
    url: Url,
    headers: HeaderMap,
    api: Api,
    settings: RequestSettings,
    /// Put over the API's own. A null takes one out.
    fields: Map<String, Value>,
    pub secrets: Vec<String>,
    max_attempts: u32,
    max_silence: Duration,
    observer: SharedObserver,
    /// The fields of the model's own messages that the endpoint would not take back. For `content`, that is an empty one.
    refused_fields: Mutex<Vec<String>>,
    refuses_stream_options: AtomicBool,
    /// Whether the endpoint refuses to stream, or reports usage only in one piece.
    needs_one_piece: AtomicBool,
    /// Whether asking for one piece has been tried as a way to get the usage, in vain.
    never_reports_usage: AtomicBool,
    has_succeeded: AtomicBool,
    num_empty_requests: AtomicU32,
    counts: Counts,
    stops_at_cut: bool,
    has_told_of_retry: AtomicBool,
    has_told_of_cut: AtomicBool,
}

/// Why one attempt gave no reply.
enum Failure {
    Fault(Fault),
    TimedOut(String),
    /// The endpoint generated nothing.
    Empty,
    StreamRefused,
}

impl Client {
    pub fn new(
        route: &Route,
        options: &ModelOptions,
        temperature: Option<f64>,
        secrets: Vec<String>,
        observer: SharedObserver,
    ) -> Result<Self> {
        let mut url = route.base_url.clone();
        url.set_path(&format!(
            "{}{}",
            route.base_url.path().trim_end_matches('/'),
            route.api.path()
        ));
        let usual = temperature.map(|_| ("temperature".to_owned(), 0.into()));
        Ok(Client {
            model: options.model.clone(),
            http: http::client_without_timeout(&url)?,
            headers: headers(route, options, temperature)?,
            url,
            api: route.api,
            settings: RequestSettings {
                model_id: route.model_id.clone(),
                effort: options.reasoning_effort.clone(),
                is_openrouter: route.provider == "openrouter",
                is_text_loop: options.agent_loop == Loop::Text,
                thinking_fields: thinking_fields(route, options)?,
            },
            fields: usual.into_iter().chain(options.request_fields.clone()).collect(),
            secrets,
            max_attempts: options.max_attempts,
            max_silence: options.request_timeout,
            observer,
            refused_fields: Mutex::default(),
            refuses_stream_options: AtomicBool::new(false),
            needs_one_piece: AtomicBool::new(false),
            never_reports_usage: AtomicBool::new(false),
            has_succeeded: AtomicBool::new(false),
            num_empty_requests: AtomicU32::new(0),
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
        let mut body = self.api.body(&self.settings, request);
        body.extend(self.fields.clone());
        body.retain(|_, value| !value.is_null());
        let known = || self.refused_fields.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut body, mut refused, mut num_attempts) = (Value::Object(body), known().clone(), 0);
        let mut num_timeouts = 0;
        let mut were_options_refused = self.refuses_stream_options.load(Ordering::Relaxed);
        let mut was_stream_refused = false;
        // A streamed reply that had no usage. It is held while the request is sent again for one piece.
        let mut uncounted: Option<Completion> = None;
        loop {
            num_attempts += 1;
            let needs_one_piece =
                was_stream_refused || self.needs_one_piece.load(Ordering::Relaxed);
            if needs_one_piece || uncounted.is_some() || body["stream"] != true {
                remove_fields(&mut body, &["stream", "stream_options"]);
            } else if were_options_refused {
                remove_fields(&mut body, &["stream_options"]);
            }
            refused.iter().for_each(|field| leave_out(&mut body, field));
            let reservation = meter.admit(&self.model, usage_at_most(&body)).await.map_err(
                |outage| match outage {
                    Outage::Passing(cause) => Fault::Refused(cause),
                    Outage::Fatal(cause) => Fault::Fatal(cause),
                },
            )?;
            let mut reported = None;
            let mut outcome = self.attempt(&body, request, num_attempts, &mut reported).await;
            if body["stream"] == true && outcome.as_ref().is_ok_and(|it| self.may_hide_usage(it)) {
                uncounted = outcome.ok();
                continue;
            }
            if let Some(usage) = reported {
                used.add(meter.record(Some(&self.model), usage));
            }
            let will_retry = num_attempts < self.max_attempts
                && matches!(outcome, Err(Failure::Fault(Fault::Retry { .. })));
            if !will_retry && let Some(streamed) = uncounted.take() {
                self.learn_from_one_piece(outcome.as_ref().ok());
                // It was paid for, so the budget counts it even if the episode has no use for it.
                let usage = meter.record(Some(&self.model), streamed.usage);
                if outcome.is_err() {
                    used.add(usage);
                    outcome = Ok(streamed);
                }
            }
            drop(reservation);
            let is_empty = matches!(outcome, Err(Failure::Empty));
            let (cause, asked) = match outcome {
                Err(Failure::StreamRefused) if body.get("stream_options").is_some() => {
                    were_options_refused = true;
                    continue;
                }
                Err(Failure::StreamRefused) => {
                    was_stream_refused = true;
                    continue;
                }
                Err(Failure::Fault(Fault::Refused(cause))) => {
                    let field = refused_field(&mut body, &cause)
                        .filter(|it| self.api == Api::Chat && !refused.contains(it));
                    refused.push(field.ok_or(Fault::Refused(cause))?);
                    continue;
                }
                // Only a change that helped is kept for other episodes.
                Ok(completion) => {
                    self.has_succeeded.store(true, Ordering::Relaxed);
                    self.refuses_stream_options.fetch_or(were_options_refused, Ordering::Relaxed);
                    if was_stream_refused {
                        self.tell_once(&self.needs_one_piece, || {
                            "the endpoint refuses to stream, so replies are asked for in one piece"
                                .to_owned()
                        });
                    }
                    let mut known = known();
                    refused.retain(|it| !known.contains(it));
                    known.extend(refused);
                    return Ok(completion);
                }
                Err(Failure::TimedOut(cause)) => {
                    num_timeouts += 1;
                    (cause, None)
                }
                Err(Failure::Empty) => ("the endpoint generated nothing".to_owned(), None),
                Err(Failure::Fault(Fault::Retry { cause, after })) => (cause, after),
                Err(Failure::Fault(fault)) => return Err(fault),
            };
            if num_attempts >= self.max_attempts
                || num_timeouts >= MAX_TIMEOUTS
                || asked.is_some_and(|wait| wait > MAX_ASKED_WAIT)
            {
                if is_empty && self.count_empty_request() {
                    return Err(Fault::Fatal(format!(
                        "{cause} for any of the first {MAX_EMPTY_REQUESTS} requests"
                    )));
                }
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
    ) -> Result<Completion, Failure> {
        let started = Instant::now();
        let post = self
            .http
            .post(self.url.clone())
            .headers(self.headers.clone())
            .body(self.api.encoded(body, request));
        // Silence and keep-alives end a request sooner, so only a model that never stops writing gets this far.
        let grace = self.max_silence.saturating_mul(KEEP_ALIVE_FACTOR + 2);
        let receiving = receive(self.api, post, self.max_silence);
        let received = tokio::time::timeout(request.time_left.saturating_add(grace), receiving)
            .await
            .map_err(|_| Failure::Fault(Fault::ModelFailed(NEVER_ENDING.to_owned())))?;
        let Received { status, headers, reply: as_sent, text, is_stream, interruption } =
            received.map_err(|it| self.failure(it))?;
        let usage = usage_of(&self.api.usage_as_chat(&as_sent));
        if is_reported(&usage) {
            // If this attempt fails, the counts that it lacks must not make the episode's unknown.
            *reported = Some(Usage {
                input_tokens: usage.input_tokens.or(Some(0)),
                output_tokens: usage.output_tokens.or(Some(0)),
                ..usage
            });
        }
        if let Some(interruption) = interruption {
            return Err(self.failure(interruption));
        }

        let has_succeeded = self.has_succeeded.load(Ordering::Relaxed);
        let reply = self.api.as_chat(&as_sent, body);
        if let Err(fault) = faults::check(status, &headers, &reply, &text, has_succeeded) {
            let is_verdict = matches!(fault, Fault::ModelFailed(_));
            if !is_verdict && body["stream"] == true && faults::refuses_stream(status, &text) {
                return Err(Failure::StreamRefused);
            }
            // What a model says is acted on as it is. Only an error, which may quote the key, is blanked out here.
            let text = redacted(&text, &self.secrets);
            let reply = self.api.as_chat(&json::parse(&text).unwrap_or_default(), body);
            faults::check(status, &headers, &reply, &text, has_succeeded)
                .map_err(Failure::Fault)?;
        }
        if faults::is_empty(&reply, usage.output_tokens) {
            return Err(Failure::Empty);
        }
        *reported = Some(usage);
        Ok(Completion::new(
            &reply,
            as_sent["usage"].clone(),
            started.elapsed(),
            num_attempts,
            is_stream,
        ))
    }

    /// Whether the endpoint might have reported in one piece the usage that this reply lacks.
    fn may_hide_usage(&self, completion: &Completion) -> bool {
        completion.was_streamed
            && !is_reported(&completion.usage)
            && !self.never_reports_usage.load(Ordering::Relaxed)
    }

    /// Settles how to ask from here on, by what came in one piece after a stream with no usage.
    fn learn_from_one_piece(&self, completion: Option<&Completion>) {
        if completion.is_some_and(|it| is_reported(&it.usage)) {
            self.tell_once(&self.needs_one_piece, || {
                "the endpoint reports no usage in a stream, so replies are asked for in one piece"
                    .to_owned()
            });
        } else {
            self.never_reports_usage.store(true, Ordering::Relaxed);
        }
    }

    fn failure(&self, interruption: Interruption) -> Failure {
        let timed_out = |what: &str, limit: Duration| {
            Failure::TimedOut(format!(
                "the endpoint sent {what} for {} s, which `--request-timeout` raises",
                limit.as_secs_f64()
            ))
        };
        match interruption {
            Interruption::Silence => timed_out("nothing", self.max_silence),
            Interruption::OnlyKeepAlives => {
                timed_out("only keep-alives", self.max_silence.saturating_mul(KEEP_ALIVE_FACTOR))
            }
            Interruption::TooLarge => Failure::Fault(Fault::Refused(format!(
                "the reply is over {} MB",
                MAX_REPLY_BYTES >> 20
            ))),
            Interruption::Lost(cause) => {
                Failure::Fault(Fault::Retry { cause: redacted(&cause, &self.secrets), after: None })
            }
        }
    }

    /// Counts a request that got only empty replies, and returns whether the run should stop.
    fn count_empty_request(&self) -> bool {
        let num_before = self.num_empty_requests.fetch_add(1, Ordering::Relaxed);
        num_before >= MAX_EMPTY_REQUESTS - 1 && !self.has_succeeded.load(Ordering::Relaxed)
    }

    fn tell_once(&self, has_told: &AtomicBool, text: impl FnOnce() -> String) {
        if !has_told.swap(true, Ordering::Relaxed) {
            (self.observer)(Event::Notice(text()));
        }
    }
}

fn headers(route: &Route, options: &ModelOptions, temperature: Option<f64>) -> Result<HeaderMap> {
    let secret = |variable: &str, text: &str| {
        let mut value = HeaderValue::from_str(text).map_err(|_| {
            Error::Setting(format!("the key in `{variable}` has characters that cannot be sent"))
        })?;
        value.set_sensitive(true);
        Ok::<_, Error>(value)
    };
    let mut headers: HeaderMap =
        HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static("application/json"))]);
    if let Some((variable, key)) = &route.key {
        let (name, text) = match route.api {
            Api::Messages => ("x-api-key", key.clone()),
            // A sign-in token, which is a JWT, is a bearer there too.
            _ if route.is_versioned_azure() && !key.starts_with("eyJ") => ("api-key", key.clone()),
            _ => (AUTHORIZATION.as_str(), format!("Bearer {key}")),
        };
        headers.insert(name, secret(variable, &text)?);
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
    for header in &route.headers {
        headers.insert(header.name.clone(), secret(&header.variable, &header.value)?);
    }
    Ok(headers)
}

/// Fails if the model cannot have the effort, unless the user has set `thinking` by hand.
fn thinking_fields(route: &Route, options: &ModelOptions) -> Result<Map<String, Value>> {
    if route.api != Api::Messages {
        return Ok(Map::new());
    }
    let mut fields = claude::thinking_fields(&route.model_id, options.reasoning_effort.as_deref());
    if fields.is_err() && options.request_fields.contains_key("thinking") {
        fields = claude::thinking_fields(&route.model_id, None);
    }
    fields.map_err(Error::Setting)
}

fn remove_fields(body: &mut Value, names: &[&str]) {
    if let Some(fields) = body.as_object_mut() {
        fields.retain(|name, _| !names.contains(&name.as_str()));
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
