//! A model behind an endpoint, as an [`Agent`].

mod api;
mod client;
mod cut_prompts;
mod faults;
pub mod react;
pub mod registry;
mod reply;
mod route;
mod usage;
mod window;

use std::path::Path;
use std::time::{Duration, Instant};

pub use api::Api;
use api::Request;
pub use api::responses_as_chat;
use async_trait::async_trait;
use client::Client;
use cut_prompts::Previous;
use faults::Fault;
use registry::Model;
use route::Route;
use serde_json::{Map, Value, json};
use workbench_core::episode::journal::{RoleCall, Usage};
use workbench_core::episode::meter::Meter;
use workbench_core::episode::{
    CONTEXT_EXCEEDED, Ending, Episode, Finish, Message, Outage, Reply, Role, Turn, upgrade,
};
use workbench_core::error::{Error, Result};
use workbench_core::event::SharedObserver;
use workbench_core::json::object;
use workbench_core::redaction::{REDACTED, redacted};

use super::Agent;
use super::secrets::{
    Variables, blank_out_fields, in_fields, names_a_secret, without_public_names,
};

const TOO_SMALL: &str = "the first request of every task overflowed the model's context window, so the server is too small; give it a larger window";

/// A model with its route and its client. `Workspace::model_agent` makes one.
pub struct ModelAgent {
    options: ModelOptions,
    route: Route,
    temperature: Option<f64>,
    client: Client,
}

/// Which model is asked, where and how. The defaults are the settings of upstream's published 2026 runs.
#[derive(Clone, Debug)]
pub struct ModelOptions {
    /// A name in the registry or, with `base_url`, any id that the endpoint knows.
    pub model: String,
    pub base_url: Option<String>,
    /// The variable that holds the key, in place of the provider's own.
    pub api_key_env: Option<String>,
    /// Added to every request: each header's name, and the variable that holds its value.
    pub headers: Vec<(String, String)>,
    pub agent_loop: Loop,
    /// Added to every request. A null takes a field out, such as `temperature`.
    pub request_fields: Map<String, Value>,
    /// How many replies an episode may have. `None` is each benchmark's own cap, and one that is a rule is never raised.
    pub max_turns: Option<u32>,
    /// How often a request is tried before its task is left open.
    pub max_attempts: u32,
    /// How long the endpoint may be silent in one attempt at a request.
    pub request_timeout: Duration,
    /// The API to speak, in place of the one that the registry gives the model.
    pub api: Option<Api>,
    /// Such as `low` or `high`. `None` leaves it to the model.
    pub reasoning_effort: Option<String>,
    /// Whether to go on when a server's token counts say that it cuts prompts.
    pub allows_cut_prompts: bool,
}

/// How a model calls tools.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
#[non_exhaustive]
#[serde(rename_all = "lowercase")]
pub enum Loop {
    /// The endpoint's own tool calling
    Native,
    /// ReAct: the model writes each action as JSON in its text
    Text,
}

impl ModelOptions {
    /// The defaults, for this model.
    pub fn new(model: impl Into<String>) -> Self {
        ModelOptions {
            model: model.into(),
            base_url: None,
            api_key_env: None,
            headers: Vec::new(),
            agent_loop: Loop::Native,
            request_fields: Map::new(),
            max_turns: None,
            max_attempts: 10,
            request_timeout: Duration::from_secs(600),
            api: None,
            reasoning_effort: None,
            allows_cut_prompts: false,
        }
    }
}

impl ModelAgent {
    pub fn new(
        options: ModelOptions,
        registry: &[Model],
        root: &Path,
        observer: SharedObserver,
    ) -> Result<Self> {
        if let Some(field) = ["messages", "input", "tools"]
            .iter()
            .find(|it| options.request_fields.contains_key(**it))
        {
            return Err(Error::Setting(format!("the request field `{field}` cannot be set")));
        }
        let variables = Variables::load(&[Path::new("."), root]);
        let route = Route::choose(&options, registry, &variables)?;
        let secrets =
            [route.secrets(), in_fields(&options.request_fields), variables.long_secrets()];
        let secrets = without_public_names(secrets.concat(), &[&options.model, &route.model_id]);
        // Models that reason refuse a temperature.
        let is_reasoning = options.reasoning_effort.as_ref().is_some_and(|it| it != "none");
        let temperature = match options.request_fields.get("temperature") {
            Some(given) => given.as_f64(),
            None if route.supports_temperature && !is_reasoning => Some(0.0),
            None => None,
        };
        let client = Client::new(&route, &options, temperature, secrets, observer)?;
        Ok(ModelAgent { options, route, temperature, client })
    }

    /// Where its requests go, in words.
    pub fn route(&self) -> String {
        redacted(&self.route.to_string(), &self.client.secrets)
    }

    async fn converse(&self, episode: &Episode) -> Result<Ending, Fault> {
        let over = Ending::Answered(String::new());
        let Some(Turn { tools, .. }) = episode.turn().await else { return Ok(over) };
        let is_react = self.options.agent_loop == Loop::Text && !tools.is_empty();
        let mut declared: Vec<Value> = Vec::new();
        let session = new_session();
        let mut previous = Previous::default();
        if is_react {
            let system = format!(
                "{}\n\n{}",
                episode.system_prompt(),
                react::instructions(episode.react_protocol(), &tools)
            );
            episode.log().transcript.messages =
                [Message::System(system), Message::User(episode.task().request.clone())]
                    .map(|it| it.to_chat())
                    .into();
        } else {
            declared.extend(tools.iter().map(|it| it.declaration()));
        }

        // Waiting to try again is not the model's time.
        let mut time_used = Duration::ZERO;
        let mut num_calls = 0;
        for num_turns in 0.. {
            let Some(Turn { messages, is_windowed, .. }) = episode.turn().await else { break };
            if num_turns == episode.limits().turns {
                return Ok(episode.out_of_turns());
            }
            if time_used > episode.time_limit() {
                return Ok(episode.out_of_time());
            }
            let messages = if is_react {
                react::request(&episode.log().transcript.messages)
            } else if is_windowed {
                window::windowed(messages).iter().map(Message::to_chat).collect()
            } else {
                messages.iter().map(Message::to_chat).collect()
            };
            let time_left = episode.time_limit().saturating_sub(time_used);
            let request = Request { messages, tools: &declared, session: &session, time_left };
            let mut used = Usage::default();
            let completion = self.client.complete(&request, episode.meter(), &mut used).await;
            if used.num_requests.is_some() {
                episode.log().usage.add(used);
            }
            if matches!(completion, Err(Fault::NeverEnding)) {
                return Ok(episode.out_of_time());
            }
            let completion = completion.inspect_err(|fault| {
                let is_overflow =
                    matches!(fault, Fault::ModelFailed(cause) if cause == CONTEXT_EXCEEDED);
                episode.log().suspected_setup_fault =
                    (is_overflow && num_turns == 0).then_some(TOO_SMALL);
            })?;
            time_used += Duration::from_millis(completion.record.latency_ms);
            self.client.check_count(request, &completion, &mut previous)?;
            let reply = completion.reply(num_calls, used);
            num_calls += reply.calls.len();
            if reply.finish == Finish::Overflowed {
                return Ok(Ending::Failed(CONTEXT_EXCEEDED.to_owned()));
            }

            let started = Instant::now();
            let step = act(episode, reply, is_react);
            // Waiting for the models in other roles is not this model's time either.
            let is_in_time = if episode.has_roles() {
                step.await;
                true
            } else {
                let is_in_time =
                    tokio::time::timeout(episode.time_limit().saturating_sub(time_used), step)
                        .await
                        .is_ok();
                time_used += started.elapsed();
                is_in_time
            };
            episode.log().transcript.replies.push(completion.record);
            if !is_in_time {
                return Ok(episode.out_of_time());
            }
        }
        Ok(over)
    }
}

fn new_session() -> String {
    format!("{:032x}", fastrand::u128(..))
}

async fn act(episode: &Episode, reply: Reply, is_react: bool) {
    if is_react {
        react::apply_reply(episode, reply).await;
    } else {
        episode.step(reply).await;
    }
}

#[async_trait]
impl Role for ModelAgent {
    async fn ask(
        &self,
        role: &str,
        messages: &[Message],
        meter: &Meter,
    ) -> Result<RoleCall, Outage> {
        let session = new_session();
        let request = Request {
            messages: messages.iter().map(Message::to_chat).collect(),
            tools: &[],
            session: &session,
            time_left: Duration::ZERO,
        };
        let mut used = Usage::default();
        let completion = self.client.complete(&request, meter, &mut used).await;
        let completion = completion.map_err(|fault| match fault {
            Fault::Fatal(cause) => Outage::Fatal(format!("for the {role}, {cause}")),
            Fault::NeverEnding => Outage::Passing(format!(
                "for the {role}, the reply was still being written long after the time limit"
            )),
            Fault::ModelFailed(cause) | Fault::Retry { cause, .. } | Fault::Refused(cause) => {
                Outage::Passing(format!("for the {role}, {cause}"))
            }
        })?;
        let reply = completion.reply(0, used);
        // The agent's score would otherwise rest on an answer that was never given.
        if reply.whole_text().trim().is_empty() {
            let flaw = reply.find_flaw(&[]).unwrap_or("was a tool call");
            return Err(Outage::Passing(format!("for the {role}, the reply {flaw}")));
        }
        Ok(RoleCall {
            role: role.to_owned(),
            model: self.options.model.clone(),
            messages: request.messages,
            text: redacted(&reply.text, &self.client.secrets),
            usage: reply.usage,
        })
    }
}

impl Agent for ModelAgent {
    const KEEPS_TIME: bool = true;

    async fn solve(&self, episode: &Episode) -> Result<Ending, Outage> {
        self.converse(episode).await.or_else(|fault| match fault {
            Fault::ModelFailed(cause) => Ok(Ending::Failed(cause)),
            Fault::NeverEnding => Ok(episode.out_of_time()),
            Fault::Fatal(cause) => Err(Outage::Fatal(cause)),
            Fault::Retry { cause, .. } | Fault::Refused(cause) => Err(Outage::Passing(cause)),
        })
    }

    fn settings(&self) -> Map<String, Value> {
        let ModelOptions { model, agent_loop, request_fields, max_turns, .. } = &self.options;
        let shown = |(name, value): (&String, &Value)| {
            (name.clone(), if names_a_secret(name) { json!(REDACTED) } else { value.clone() })
        };
        let mut settings = object(json!({
            "model": model,
            "model_id": self.route.model_id,
            "provider": self.route.provider,
            "loop": agent_loop,
            "temperature": self.temperature,
            "request_fields": request_fields.iter().map(shown).collect::<Map<_, _>>(),
            "max_turns": upgrade::recorded_turns(*max_turns),
        }));
        // These are left out at their defaults, so that a run which was begun before they existed has the same settings.
        if self.route.api != Api::Chat {
            settings.insert("api".to_owned(), json!(self.route.api));
        }
        if let Some(effort) = &self.options.reasoning_effort {
            settings.insert("reasoning_effort".to_owned(), json!(effort));
        }
        blank_out_fields(&mut settings, &self.client.secrets);
        settings
    }

    fn max_turns(&self) -> Option<u32> {
        self.options.max_turns
    }

    fn secrets(&self) -> Vec<String> {
        self.client.secrets.clone()
    }

    fn details(&self) -> Map<String, Value> {
        let mut details = object(json!({
            "model_id": self.route.model_id,
            "provider": self.route.provider,
            "base_url": self.route.shown_url(),
            "supports_temperature": self.temperature.is_some(),
            "structured_outputs": self.options.agent_loop == Loop::Native,
            "priced_as": self.options.model,
            "api_key_env": self.options.api_key_env,
        }));
        if !self.options.headers.is_empty() {
            details.insert("header_variables".to_owned(), json!(self.options.headers));
        }
        details
    }
}
