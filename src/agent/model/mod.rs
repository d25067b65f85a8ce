//! A model behind an OpenAI-compatible endpoint, as an [`Agent`].

mod client;
mod faults;
mod native;
mod reply;
mod route;
mod text;

use std::path::Path;
use std::time::Duration;

use serde_json::{Map, Value, json};

pub use text::user_message;

use super::secrets::{Variables, names_a_secret};
use super::{Agent, Ending, Episode, Outage, object};
use crate::error::{Error, Result};
use crate::event::SharedObserver;
use crate::formats::registry::Model;
use client::Client;
use faults::Fault;
use reply::Completion;
use route::Route;

/// Made by [`Workspace::model_agent`](crate::Workspace::model_agent).
pub struct ModelAgent {
    options: ModelOptions,
    route: Route,
    temperature: Option<f64>,
    client: Client,
}

/// The defaults are the settings of upstream's published 2026 runs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ModelOptions {
    /// A name in the registry or, with `base_url`, any id that the endpoint knows.
    pub model: String,
    pub base_url: Option<String>,
    /// The variable that holds the key, in place of the provider's own.
    pub api_key_env: Option<String>,
    pub agent_loop: Loop,
    /// Added to every request. A null takes a field out, such as `temperature`.
    pub request_fields: Map<String, Value>,
    pub max_turns: u32,
    pub max_attempts: u32,
    /// For one attempt at a request, from start to end.
    pub request_timeout: Duration,
}

/// How a model calls tools.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
#[non_exhaustive]
#[serde(rename_all = "lowercase")]
pub enum Loop {
    /// The endpoint's own tool calling
    Native,
    /// ReAct: the model writes each action as JSON in its text
    #[value(alias = "react")]
    Text,
}

impl ModelOptions {
    /// The defaults, for this model.
    pub fn new(model: impl Into<String>) -> Self {
        ModelOptions {
            model: model.into(),
            base_url: None,
            api_key_env: None,
            agent_loop: Loop::Native,
            request_fields: Map::new(),
            max_turns: 20,
            max_attempts: 10,
            request_timeout: Duration::from_secs(300),
        }
    }
}

impl ModelAgent {
    pub(crate) fn new(
        options: ModelOptions,
        registry: &[Model],
        root: &Path,
        observer: SharedObserver,
    ) -> Result<Self> {
        if let Some(field) = ["messages", "tools", "stream"]
            .iter()
            .find(|it| options.request_fields.contains_key(**it))
        {
            return Err(Error::Setting(format!("the request field `{field}` cannot be set")));
        }
        let route = Route::choose(&options, registry, &Variables::load(&[Path::new("."), root]))?;
        let temperature = match options.request_fields.get("temperature") {
            Some(given) => given.as_f64(),
            None => route.supports_temperature.then_some(0.0),
        };
        let client = Client::new(&route, &options, observer)?;
        Ok(ModelAgent { options, route, temperature, client })
    }

    /// Where its requests go, in words.
    pub fn route(&self) -> String {
        self.route.to_string()
    }

    async fn converse(&self, episode: &Episode) -> Result<Ending, Fault> {
        let is_native = self.options.agent_loop == Loop::Native;
        let mut system = episode.system_prompt().to_owned();
        let mut body = object(json!({"model": self.route.model_id, "messages": null}));
        if is_native {
            body.insert("tools".to_owned(), native::declarations(episode));
        } else {
            system += &format!("\n\n{}", episode.text_protocol());
        }
        body.extend(self.route.supports_temperature.then(|| ("temperature".to_owned(), json!(0))));
        body.extend(self.options.request_fields.clone());
        body.retain(|name, value| name == "messages" || !value.is_null());
        episode.with_transcript(|it| {
            it.messages = vec![
                json!({"role": "system", "content": system}),
                json!({"role": "user", "content": episode.task().request}),
            ];
        });

        // Waiting to try again is not the model's time.
        let (mut body, mut time_used) = (Value::Object(body), Duration::ZERO);
        let max_turns =
            self.options.max_turns.min(episode.rounds().map_or(u32::MAX, |it| it.limit));
        for _ in 0..max_turns {
            if time_used > episode.time_limit() {
                return Ok(episode.out_of_time());
            }
            body["messages"] = episode.with_transcript(|it| {
                if is_native { json!(it.messages) } else { text::request(&it.messages) }
            });
            let completion = self.client.complete(&mut body).await?;
            time_used += Duration::from_millis(completion.record.latency_ms);
            episode.add_usage(completion.usage());
            episode.begin_reply();
            let answer = if is_native {
                native::take_turn(episode, &completion)
            } else {
                text::take_turn(episode, &completion)
            };
            let ending = match (episode.rounds(), answer) {
                (None, answer) => answer.map(|answer| ending(episode, &completion, answer)),
                (Some(_), None) => {
                    episode.grade().map(|it| Ending::Answered(it.answer.unwrap_or_default()))
                }
                (Some(rounds), Some(_)) => {
                    episode.with_transcript(|it| {
                        it.messages.push(json!({"role": "user", "content": rounds.reminder}))
                    });
                    None
                }
            };
            episode.with_transcript(|it| it.replies.push(completion.record));
            if let Some(ending) = ending {
                return Ok(ending);
            }
        }
        Ok(Ending::Failed(format!("Stopped at the limit of {max_turns} turns")))
    }
}

/// A reply that is no answer must not pass for a decision to do nothing. After a change, the state decides.
fn ending(episode: &Episode, completion: &Completion, answer: String) -> Ending {
    let flaw = completion.flaw().or_else(|| match answer.trim() {
        "" => Some("was empty"),
        text => native::is_call_as_text(episode, text).then_some("was a tool call written as text"),
    });
    match flaw {
        Some(flaw) if !episode.has_changed() => Ending::Failed(format!("The last reply {flaw}")),
        _ => Ending::Answered(answer),
    }
}

impl Agent for ModelAgent {
    const KEEPS_TIME: bool = true;

    async fn solve(&self, episode: &Episode) -> Result<Ending, Outage> {
        self.converse(episode).await.or_else(|fault| match fault {
            Fault::Models(cause) => Ok(Ending::Failed(cause)),
            Fault::Fatal(cause) => Err(Outage::Fatal(cause)),
            Fault::Retry { cause, .. } | Fault::Refused(cause) => Err(Outage::Passing(cause)),
        })
    }

    fn settings(&self) -> Map<String, Value> {
        let ModelOptions { model, agent_loop, request_fields, max_turns, .. } = &self.options;
        let shown = |(name, value): (&String, &Value)| {
            (name.clone(), if names_a_secret(name) { json!("[key]") } else { value.clone() })
        };
        object(json!({
            "model": model,
            "model_id": self.route.model_id,
            "provider": self.route.provider,
            "loop": agent_loop,
            "temperature": self.temperature,
            "request_fields": request_fields.iter().map(shown).collect::<Map<_, _>>(),
            "max_turns": max_turns,
        }))
    }

    fn details(&self) -> Map<String, Value> {
        object(json!({
            "model_id": self.route.model_id,
            "provider": self.route.provider,
            "base_url": self.route.shown_url(),
            "supports_temperature": self.temperature.is_some(),
            "structured_outputs": self.options.agent_loop == Loop::Native,
            "priced_as": self.options.model,
        }))
    }
}
