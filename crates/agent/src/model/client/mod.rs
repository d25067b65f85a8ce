//! Sends a request until it is answered, or it is plain that it will not be.

mod exchange;

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use exchange::Exchange;
use reqwest::Url;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderValue};
use serde_json::{Map, Value};
use workbench_core::episode::Outage;
use workbench_core::episode::journal::Usage;
use workbench_core::episode::meter::Meter;
use workbench_core::error::{Error, Result};
use workbench_core::event::{Event, SharedObserver};
use workbench_core::redaction::redacted;
use workbench_core::{http, json};

use super::api::receive::{Interruption, KEEP_ALIVE_FACTOR, MAX_REPLY_BYTES, Received, receive};
use super::api::{Api, Request, RequestSettings, claude};
use super::cut_prompts::{Previous, TokenCounts};
use super::faults::{self, Fault};
use super::reply::Completion;
use super::route::Route;
use super::usage::{is_reported, usage_at_most, usage_of};
use super::{Loop, ModelOptions};

/// No server has a smaller context window, so a lower token count is made up and stops no run.
const MIN_WINDOW_TOKENS: u32 = 256;

/// One model's endpoint, and what requests have shown of it. All of a run's episodes share it.
pub struct Client {
    /// The model's name in the registry.
    model: String,
    http: reqwest::Client,
    url: Url,
    headers: HeaderMap,
    api: Api,
    settings: RequestSettings,
    /// Fields that are added to every request, or replace the API's own. A null takes one out.
    extra_fields: Map<String, Value>,
    pub secrets: Vec<String>,
    max_attempts: u32,
    max_silence: Duration,
    observer: SharedObserver,
    /// The fields of the assistant's messages that the endpoint would not take back. For `content`, that is an empty
    /// one.
    refused_fields: Mutex<Vec<String>>,
    refuses_stream_options: AtomicBool,
    /// Whether the endpoint refuses to stream, or reports usage only in one piece.
    needs_one_piece: AtomicBool,
    /// Whether asking for one piece has been tried as a way to get the usage, in vain.
    never_reports_usage: AtomicBool,
    has_succeeded: AtomicBool,
    num_empty_requests: AtomicU32,
    token_counts: TokenCounts,
    /// Whether a prompt that seems to have been cut stops the run, and is not only reported.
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
    /// A reply was streamed with no usage, which the endpoint may report in one piece.
    StreamWithoutUsage,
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
        let mut extra_fields = Map::new();
        if temperature.is_some() {
            extra_fields.insert("temperature".to_owned(), Value::from(0));
        }
        extra_fields.extend(options.request_fields.clone());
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
            extra_fields,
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
            token_counts: TokenCounts::default(),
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
        let Some(sign) = self.token_counts.sign_of_cut(request, count, previous) else {
            return Ok(());
        };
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

    /// Sends a request until it is answered or given up. Every attempt asks the `meter` first. One that succeeds or
    /// reports usage is counted there, and added to `used`.
    pub async fn complete(
        &self,
        request: &Request<'_>,
        meter: &Meter,
        used: &mut Usage,
    ) -> Result<Completion, Fault> {
        let mut exchange = Exchange::new(self, request);
        loop {
            let bytes = exchange.prepare_attempt();
            let at_most = usage_at_most(&exchange.body, bytes.len());
            let reservation = match meter.admit(&self.model, at_most).await {
                Ok(reservation) => reservation,
                Err(outage) => return exchange.held_reply(meter, used).ok_or(fault_of(outage)),
            };
            let outcome = exchange.attempt(bytes, meter, used).await;
            drop(reservation);
            match outcome {
                Ok(completion) => {
                    exchange.record_success();
                    return Ok(completion);
                }
                // The exchange holds that reply, and asks for one piece next.
                Err(Failure::StreamWithoutUsage) => {}
                Err(Failure::StreamRefused) => exchange.fall_back_from_stream(),
                Err(Failure::Fault(Fault::Refused(cause))) => {
                    exchange.give_up_refused_field(cause)?
                }
                Err(Failure::TimedOut(cause)) => exchange.wait_after_timeout(&cause).await?,
                Err(Failure::Empty) => exchange.wait_after_empty_reply().await?,
                Err(Failure::Fault(Fault::Retry { cause, after })) => {
                    exchange.wait_to_retry(&cause, after).await?
                }
                Err(Failure::Fault(fault)) => return Err(fault),
            }
        }
    }

    /// Posts the `bytes` of a `body` once, and reads the reply. `reported` is set to what that used, even if it fails.
    async fn post(
        &self,
        bytes: Vec<u8>,
        body: &Value,
        time_left: Duration,
        num_attempts: u32,
        reported: &mut Option<Usage>,
    ) -> Result<Completion, Failure> {
        let started = Instant::now();
        let post = self.http.post(self.url.clone()).headers(self.headers.clone()).body(bytes);
        // Silence and keep-alives end a request sooner, so only a model that never stops writing gets this far.
        let grace = self.max_silence.saturating_mul(KEEP_ALIVE_FACTOR + 2);
        let receiving = receive(self.api, post, self.max_silence);
        let received = tokio::time::timeout(time_left.saturating_add(grace), receiving)
            .await
            .map_err(|_| Failure::Fault(Fault::NeverEnding))?;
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

    fn lock_refused_fields(&self) -> MutexGuard<'_, Vec<String>> {
        self.refused_fields.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Sets the flag, and gives the user the notice unless it was already set.
    fn tell_once(&self, has_told: &AtomicBool, text: impl FnOnce() -> String) {
        if !has_told.swap(true, Ordering::Relaxed) {
            (self.observer)(Event::Notice(text()));
        }
    }
}

/// The fault of a request that the budget does not admit.
fn fault_of(outage: Outage) -> Fault {
    match outage {
        Outage::Passing(cause) => Fault::Refused(cause),
        Outage::Fatal(cause) => Fault::Fatal(cause),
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
        // The newer version of the API refuses sampling settings.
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

/// The fields that tell Claude how much to think. Fails if the model cannot have the effort, unless the user has set
/// `thinking` by hand.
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
