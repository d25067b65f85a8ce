//! The groups of flags that `run`, `serve`, `play` and `workbench-inference` share.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::{Args, value_parser};
use serde_json::Value;
use workbench_agent::{Api, Loop, ModelOptions};
use workbench_core::limits;

use crate::agent::Prompts;
use crate::benchmarks::ParameterArgs;
use crate::{RunOptions, Shard, ToolSelection};

/// What some environments need besides the agent.
#[derive(Args)]
#[command(next_help_heading = "Environments")]
pub struct EnvironmentArgs {
    /// The model for a role, such as host=gpt-5.4-mini or user=gpt-5.4-mini. It is at --base-url, or at its own with host=MODEL@URL
    #[arg(long, value_name = "ROLE=MODEL", value_parser = pair)]
    pub role: Vec<(String, String)>,
    /// All that is left to chance follows from it: the order of the tasks, a --sample, and what environments draw [default: 0]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    #[command(flatten)]
    pub parameter_args: ParameterArgs,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Tasks")]
pub struct Scope {
    /// Of a suite of AgentBench's, only these environments: os, db, kg, dcg, ltp, hh, ws or wb
    #[arg(long, value_name = "NAME", num_args = 1.., value_delimiter = ',')]
    pub environments: Vec<String>,
    /// Its standard tasks, or its development set
    #[arg(long, value_name = "std|dev")]
    pub split: Option<String>,
    /// Only these domains
    #[arg(long, value_name = "DOMAIN", num_args = 1.., value_delimiter = ',')]
    pub domains: Vec<String>,
    /// Only these tasks, beside any domains
    #[arg(long, value_name = "TASK_ID", num_args = 1.., value_delimiter = ',')]
    pub tasks: Vec<String>,
    /// Only the first N of them, in each environment
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
    /// Only N of them in each environment, drawn by --seed from every template in proportion
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..), conflicts_with_all = ["limit", "tasks"])]
    pub sample: Option<u32>,
    /// Only the tasks that this run failed
    #[arg(long, value_name = "RUN", conflicts_with_all = ["domains", "tasks", "sample"])]
    pub failures_of: Option<String>,
    /// Only every Nth of them, from the Ith. The N shards form one run in a store
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    /// How many attempts at each [default: 1]
    #[arg(long, value_name = "K", value_parser = value_parser!(u16).range(1..))]
    pub trials: Option<u16>,
}

/// What an episode is like, whoever does it.
#[derive(Args)]
#[command(next_help_heading = "Episodes")]
pub struct EpisodeArgs {
    /// A WorkBench suite; agentbench-v0.2, agentbench-fc or starter; or one environment, as in agentbench-db or starter-hh [default: the workspace's current one]
    #[arg(long, value_name = "NAME")]
    pub suite: Option<String>,
    /// Which tools the agent gets [default: all]
    #[arg(long, value_enum, value_name = "SELECTION")]
    pub tool_selection: Option<ToolSelection>,
    /// Leave out the instruction to act without asking
    #[arg(long)]
    pub allow_confirmation: bool,
    /// How long an episode may take [default: 600; for `serve`, a day]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub time_limit: Option<Duration>,
    /// How many tool calls it may make [default: 500]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(..=limits::ACTIONS as i64))]
    pub max_calls: Option<u16>,
}

#[derive(Args)]
#[command(next_help_heading = "Endpoint")]
pub struct Endpoint {
    /// Any OpenAI-compatible endpoint, such as http://localhost:8000/v1
    #[arg(long, value_name = "URL")]
    pub base_url: Option<String>,
    /// The variable that holds the key to send
    #[arg(long, value_name = "VARIABLE")]
    pub api_key_env: Option<String>,
    /// Add a header to every request, with its value from this variable
    #[arg(long, value_name = "NAME=VARIABLE", value_parser = pair)]
    pub header: Vec<(String, String)>,
    /// The API to speak [default: the registry's on a provider's own endpoint, or else chat]
    #[arg(long, value_enum)]
    pub api: Option<Api>,
    /// How hard the model thinks, such as none, low or high [default: the model's own]
    #[arg(long, value_name = "EFFORT")]
    pub reasoning_effort: Option<String>,
    /// Go on even if the server's token counts say that it cuts prompts
    #[arg(long)]
    pub allow_cut_prompts: bool,
    /// How the model calls tools [default: native]
    #[arg(long = "loop", value_enum, value_name = "LOOP")]
    pub agent_loop: Option<Loop>,
    /// Add a field to every request. The value is JSON or else text, and null leaves the field out
    #[arg(long, value_name = "NAME=VALUE", value_parser = field)]
    pub request_field: Vec<(String, Value)>,
    /// How many replies an episode may have [default: the benchmark's cap, which is 20 for WorkBench]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    pub max_turns: Option<u32>,
    /// How often a request is tried before its task is left open [default: 10]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    pub max_attempts: Option<u32>,
    /// How long the endpoint may be silent [default: 600]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub request_timeout: Option<Duration>,
}

impl EnvironmentArgs {
    /// Puts these flags into the options. A role's model is at the agent's endpoint unless it names its own, to which
    /// no key of the agent's goes.
    pub fn apply(
        &self,
        options: &mut RunOptions,
        base_url: Option<&str>,
        api_key_env: Option<&str>,
        headers: &[(String, String)],
    ) {
        options.seed = self.seed.unwrap_or(options.seed);
        options.parameters.extend(self.parameter_args.parameters());
        for (role, text) in self.role.clone() {
            let model = match text.find("@http") {
                Some(at) => ModelOptions {
                    base_url: Some(text[at + 1..].to_owned()),
                    ..ModelOptions::new(&text[..at])
                },
                None => ModelOptions {
                    base_url: base_url.map(str::to_owned),
                    api_key_env: base_url.and(api_key_env).map(str::to_owned),
                    headers: if base_url.is_some() { headers.to_vec() } else { Vec::new() },
                    ..ModelOptions::new(text)
                },
            };
            options.roles.insert(role, model);
        }
    }
}

impl EpisodeArgs {
    pub fn prompts(&self, file: Option<&PathBuf>) -> Result<Prompts> {
        Ok(self.adjusted(file.map(Prompts::read).transpose()?.unwrap_or_default()))
    }

    pub fn adjusted(&self, mut prompts: Prompts) -> Prompts {
        if self.allow_confirmation {
            prompts.autonomy.clear();
        }
        prompts
    }

    pub fn options(&self, name: String, prompts: Option<&PathBuf>) -> Result<RunOptions> {
        let usual = RunOptions::new(name);
        Ok(RunOptions {
            suite: self.suite.clone(),
            tool_selection: self.tool_selection.unwrap_or(usual.tool_selection),
            prompts: self.prompts(prompts)?,
            time_limit: self.time_limit,
            max_calls: self.max_calls.map_or(usual.max_calls, usize::from),
            stops_on_signals: true,
            shows_score: true,
            ..usual
        })
    }
}

impl Endpoint {
    pub fn options(&self, model: &str) -> ModelOptions {
        let usual = ModelOptions::new(model);
        ModelOptions {
            base_url: self.base_url.clone(),
            api_key_env: self.api_key_env.clone(),
            headers: self.header.clone(),
            api: self.api,
            reasoning_effort: self.reasoning_effort.clone(),
            allows_cut_prompts: self.allow_cut_prompts,
            agent_loop: self.agent_loop.unwrap_or(usual.agent_loop),
            request_fields: self.request_field.iter().cloned().collect(),
            max_turns: self.max_turns,
            max_attempts: self.max_attempts.unwrap_or(usual.max_attempts),
            request_timeout: self.request_timeout.unwrap_or(usual.request_timeout),
            ..usual
        }
    }
}

pub fn positive(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|it| *it > 0.0 && *it < 1e9).ok_or("it must be a number above 0")
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    positive(text).map(Duration::from_secs_f64)
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) =
        text.split_once('=').filter(|it| !it.0.is_empty()).ok_or("write it as NAME=VALUE")?;
    Ok((name.to_owned(), value.to_owned()))
}

fn field(text: &str) -> Result<(String, Value), &'static str> {
    pair(text)
        .map(|(name, value)| (name, serde_json::from_str(&value).unwrap_or_else(|_| value.into())))
}
