//! The attempts at one request: what is changed in it for an endpoint that refuses it, and when it is tried again.

use std::sync::atomic::Ordering;
use std::time::Duration;

use serde_json::{Map, Value};
use workbench_core::episode::journal::Usage;
use workbench_core::episode::meter::Meter;

use super::{Client, Failure};
use crate::model::api::{Api, Request};
use crate::model::faults::Fault;
use crate::model::reply::Completion;

const MAX_BACKOFF: Duration = Duration::from_secs(90);
/// An endpoint that asks for a longer wait than this has its task left open.
const MAX_ASKED_WAIT: Duration = Duration::from_secs(900);
/// Each attempt that times out may be billed in full, so a request has only so many.
const MAX_TIMEOUTS: u32 = 3;
/// So many requests that got only empty replies, before any got another, mean that the endpoint generates nothing.
const MAX_EMPTY_REQUESTS: u32 = 8;

/// One request, and what its attempts have shown so far.
pub(super) struct Exchange<'a> {
    client: &'a Client,
    request: &'a Request<'a>,
    pub body: Value,
    num_attempts: u32,
    num_timeouts: u32,
    /// The fields of the assistant's messages that are left out.
    refused_fields: Vec<String>,
    were_stream_options_refused: bool,
    was_stream_refused: bool,
    /// A streamed reply that had no usage. It is held while the request is sent again for one piece.
    reply_without_usage: Option<Completion>,
}

impl<'a> Exchange<'a> {
    /// Starts with the fallbacks that earlier requests needed.
    pub fn new(client: &'a Client, request: &'a Request<'a>) -> Self {
        let mut body = client.api.body(&client.settings, request);
        body.extend(client.extra_fields.clone());
        body.retain(|_, value| !value.is_null());
        let refused_fields = client.lock_refused_fields().clone();
        Exchange {
            client,
            request,
            body: Value::Object(body),
            num_attempts: 0,
            num_timeouts: 0,
            refused_fields,
            were_stream_options_refused: client.refuses_stream_options.load(Ordering::Relaxed),
            was_stream_refused: false,
            reply_without_usage: None,
        }
    }

    /// Takes out of the body what the endpoint is known to refuse, and gives the bytes to send.
    pub fn prepare_attempt(&mut self) -> Vec<u8> {
        let needs_one_piece = self.was_stream_refused
            || self.reply_without_usage.is_some()
            || self.client.needs_one_piece.load(Ordering::Relaxed);
        if needs_one_piece || self.body["stream"] != true {
            remove_fields(&mut self.body, &["stream", "stream_options"]);
        } else if self.were_stream_options_refused {
            remove_fields(&mut self.body, &["stream_options"]);
        }
        for field in &self.refused_fields {
            leave_out(&mut self.body, field);
        }
        self.client.api.encoded(&self.body, self.request)
    }

    /// Makes one attempt. What it used is recorded in the `meter` and added to `used`.
    pub async fn attempt(
        &mut self,
        bytes: Vec<u8>,
        meter: &Meter,
        used: &mut Usage,
    ) -> Result<Completion, Failure> {
        let client = self.client;
        self.num_attempts += 1;
        let mut reported = None;
        let outcome = client
            .post(bytes, &self.body, self.request.time_left, self.num_attempts, &mut reported)
            .await;
        if self.body["stream"] == true && outcome.as_ref().is_ok_and(|it| client.may_hide_usage(it))
        {
            self.reply_without_usage = outcome.ok();
            return Err(Failure::StreamWithoutUsage);
        }
        if let Some(usage) = reported {
            used.add(meter.record(Some(&client.model), usage));
        }
        self.or_held_reply(outcome, meter, used)
    }

    /// Falls back on the streamed reply that is held, if asking for one piece has failed for good.
    fn or_held_reply(
        &mut self,
        outcome: Result<Completion, Failure>,
        meter: &Meter,
        used: &mut Usage,
    ) -> Result<Completion, Failure> {
        let will_retry = self.num_attempts < self.client.max_attempts
            && matches!(outcome, Err(Failure::Fault(Fault::Retry { .. })));
        if will_retry {
            return outcome;
        }
        let Some(streamed) = self.reply_without_usage.take() else { return outcome };
        self.client.learn_from_one_piece(outcome.as_ref().ok());
        // It was paid for, so the budget counts it even if the episode has no use for it.
        let usage = meter.record(Some(&self.client.model), streamed.usage);
        if outcome.is_ok() {
            return outcome;
        }
        used.add(usage);
        Ok(streamed)
    }

    /// The streamed reply that is held, which was paid for, for when no further attempt may be made.
    pub fn held_reply(&mut self, meter: &Meter, used: &mut Usage) -> Option<Completion> {
        let streamed = self.reply_without_usage.take()?;
        used.add(meter.record(Some(&self.client.model), streamed.usage));
        Some(streamed)
    }

    /// Gives up `stream_options` at the first refusal of a stream, and the stream itself at the next.
    pub fn fall_back_from_stream(&mut self) {
        if self.body.get("stream_options").is_some() {
            self.were_stream_options_refused = true;
        } else {
            self.was_stream_refused = true;
        }
    }

    /// Gives up the field that a refusal names. If it names no new one, the refusal stands.
    pub fn give_up_refused_field(&mut self, cause: String) -> Result<(), Fault> {
        match refused_field(&mut self.body, &cause) {
            Some(field)
                if self.client.api == Api::Chat && !self.refused_fields.contains(&field) =>
            {
                self.refused_fields.push(field);
                Ok(())
            }
            _ => Err(Fault::Refused(cause)),
        }
    }

    /// Tells the client which fallbacks led to a reply, so that only those are kept for other episodes.
    pub fn record_success(&self) {
        let client = self.client;
        client.has_succeeded.store(true, Ordering::Relaxed);
        client.refuses_stream_options.fetch_or(self.were_stream_options_refused, Ordering::Relaxed);
        if self.was_stream_refused {
            client.tell_once(&client.needs_one_piece, || {
                "the endpoint refuses to stream, so replies are asked for in one piece".to_owned()
            });
        }
        let mut known = client.lock_refused_fields();
        for field in &self.refused_fields {
            if !known.contains(field) {
                known.push(field.clone());
            }
        }
    }

    pub async fn wait_after_timeout(&mut self, cause: &str) -> Result<(), Fault> {
        self.num_timeouts += 1;
        self.wait_to_retry(cause, None).await
    }

    /// Like [`Self::wait_to_retry`], but stops the run if the endpoint has never generated anything.
    pub async fn wait_after_empty_reply(&self) -> Result<(), Fault> {
        let cause = "the endpoint generated nothing";
        if self.is_out_of_attempts() {
            let num_before = self.client.num_empty_requests.fetch_add(1, Ordering::Relaxed);
            let has_succeeded = self.client.has_succeeded.load(Ordering::Relaxed);
            if num_before >= MAX_EMPTY_REQUESTS - 1 && !has_succeeded {
                return Err(Fault::Fatal(format!(
                    "{cause} for any of the first {MAX_EMPTY_REQUESTS} requests"
                )));
            }
        }
        self.wait_to_retry(cause, None).await
    }

    /// Waits before the next attempt, or fails if there is to be none.
    pub async fn wait_to_retry(
        &self,
        cause: &str,
        asked_wait: Option<Duration>,
    ) -> Result<(), Fault> {
        if self.is_out_of_attempts() || asked_wait.is_some_and(|wait| wait > MAX_ASKED_WAIT) {
            return Err(Fault::Refused(format!(
                "{cause} (attempt {} of {})",
                self.num_attempts, self.client.max_attempts
            )));
        }
        self.client.tell_once(&self.client.has_told_of_retry, || {
            format!("trying again, and without further notice, because {cause}")
        });
        let backoff = MAX_BACKOFF.min(Duration::from_millis(250 << self.num_attempts.min(16)));
        let wait = match asked_wait {
            Some(wait) => wait + backoff.mul_f64(fastrand::f64() * 0.1),
            None => backoff.mul_f64(fastrand::f64()),
        };
        tokio::time::sleep(wait).await;
        Ok(())
    }

    fn is_out_of_attempts(&self) -> bool {
        self.num_attempts >= self.client.max_attempts || self.num_timeouts >= MAX_TIMEOUTS
    }
}

fn remove_fields(body: &mut Value, names: &[&str]) {
    if let Some(fields) = body.as_object_mut() {
        fields.retain(|name, _| !names.contains(&name.as_str()));
    }
}

fn assistant_messages(body: &mut Value) -> impl Iterator<Item = &mut Map<String, Value>> {
    let messages = body.get_mut("messages").and_then(Value::as_array_mut).into_iter().flatten();
    messages.filter(|it| it["role"] == "assistant").filter_map(Value::as_object_mut)
}

/// The field of the assistant's messages that a refusal names. Some endpoints refuse an empty `content`, and others a
/// null.
fn refused_field(body: &mut Value, cause: &str) -> Option<String> {
    let words: Vec<_> = cause.split(|it: char| !it.is_alphanumeric() && it != '_').collect();
    let fields: Vec<_> = assistant_messages(body).flat_map(|it| it.iter()).collect();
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

/// Takes a field out of the assistant's messages. For `content`, only an empty one is replaced, by a null.
fn leave_out(body: &mut Value, field: &str) {
    for message in assistant_messages(body) {
        match message.get_mut(field) {
            Some(content) if field == "content" && *content == "" => *content = Value::Null,
            Some(_) if field != "content" => drop(message.shift_remove(field)),
            _ => {}
        }
    }
}
