//! `workbench run`

mod inference;
mod serve;
mod summary;

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::{ArgGroup, Args, value_parser};
use serde_json::Value;

pub use inference::Inference;
pub use serve::Serve;

use super::{Location, messages};
use crate::agent::{Agent, CommandAgent, Loop, ModelOptions, Prompts};
use crate::base::limits;
use crate::{Resume, RunOptions, Shard, ToolSelection, Workspace};

#[derive(Args)]
#[command(group(ArgGroup::new("who").required(true).args(["models", "agent_cmd"])))]
pub struct Run {
    /// A model of the registry or, with --base-url, any id; several are run in turn
    #[arg(long = "model", aliases = ["models", "model_name"], value_name = "NAME", num_args = 1..)]
    models: Vec<String>,
    /// Start this shell command for each task, with an MCP server of its own. It is not sandboxed
    #[arg(long, alias = "agent_cmd", value_name = "COMMAND", requires = "name", conflicts_with_all = ["Endpoint", "budget"])]
    agent_cmd: Option<String>,
    /// What the run is listed under [default: the model]
    #[arg(long, value_name = "LABEL")]
    name: Option<String>,
    /// Run only the open tasks of the latest run of this name, or of the run with this id
    #[arg(long, value_name = "RUN_ID", num_args = 0..=1, default_missing_value = "")]
    resume: Option<String>,
    /// Start no more episodes once this command has spent so many US dollars
    #[arg(long, value_name = "USD", value_parser = positive)]
    budget: Option<f64>,
    /// How many episodes run at once
    #[arg(long, value_name = "N", default_value_t = 16, value_parser = value_parser!(u16).range(1..))]
    workers: u16,
    /// Write no trace files; the journal has every message anyway
    #[arg(long)]
    no_traces: bool,
    /// Say what would be run and by which route, and send nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    conditions: Conditions,
    #[command(flatten)]
    surroundings: Surroundings,
    #[command(flatten)]
    endpoint: Endpoint,
}

/// What some of AgentBench's environments need besides the agent.
#[derive(Args)]
#[command(next_help_heading = "Environments")]
pub struct Surroundings {
    /// The model for a role, such as host=gpt-4o. It is at --base-url, or at its own with host=MODEL@URL
    #[arg(long, value_name = "ROLE=MODEL", value_parser = pair)]
    role: Vec<(String, String)>,
    /// All that environments leave to chance follows from it
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Ask this SPARQL server in the Knowledge Graph, in place of the imported graph
    #[arg(long, value_name = "URL")]
    sparql: Option<String>,
    /// Place the Card Game's fish at random. Such scores are labelled, since upstream's always stand in one order
    #[arg(long)]
    shuffle_fish: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Tasks")]
struct Scope {
    /// Of a suite of AgentBench's, only these environments: os, db, kg, dcg, ltp, hh, ws or wb
    #[arg(long, alias = "environment", value_name = "NAME", num_args = 1.., value_delimiter = ',')]
    environments: Vec<String>,
    /// Its standard tasks, or its development set
    #[arg(long, value_name = "std|dev")]
    split: Option<String>,
    /// Only these domains
    #[arg(long, alias = "domain", value_name = "DOMAIN", num_args = 1.., value_delimiter = ',')]
    domains: Vec<String>,
    /// Only these tasks, beside any domains
    #[arg(long, alias = "task", value_name = "TASK_ID", num_args = 1.., value_delimiter = ',')]
    tasks: Vec<String>,
    /// Only the first N of them, in each environment
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Only every Nth of them, from the Ith. The N shards form one run in a store
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// How many attempts at each
    #[arg(long, value_name = "K", default_value_t = 1, value_parser = value_parser!(u16).range(1..))]
    trials: u16,
}

/// What an episode is like, whoever does it.
#[derive(Args)]
#[command(next_help_heading = "Episodes")]
pub struct Conditions {
    /// A WorkBench suite; agentbench-v0.2, agentbench-fc or starter; or one environment, as in agentbench-db or starter-hh [default: the workspace's current one]
    #[arg(long, value_name = "NAME")]
    suite: Option<String>,
    /// Which tools the agent gets
    #[arg(
        long,
        alias = "tool_selection",
        value_enum,
        value_name = "SELECTION",
        default_value = "all"
    )]
    tool_selection: ToolSelection,
    /// Replace the prompts with a file like that of `export prompts`, or with a text file
    #[arg(long, value_name = "FILE")]
    prompts: Option<PathBuf>,
    /// Leave out the instruction to act without asking
    #[arg(long)]
    allow_confirmation: bool,
    /// How long an episode may take [default: 600; for `serve`, a day]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    time_limit: Option<Duration>,
    /// How many tool calls it may make
    #[arg(long, value_name = "N", default_value_t = 500, value_parser = value_parser!(u16).range(..=limits::ACTIONS as i64))]
    max_calls: u16,
}

#[derive(Args)]
#[command(next_help_heading = "Endpoint")]
struct Endpoint {
    /// Any OpenAI-compatible endpoint, such as http://localhost:8000/v1
    #[arg(long, alias = "base_url", value_name = "URL")]
    base_url: Option<String>,
    /// The variable that holds the key to send
    #[arg(long, value_name = "VARIABLE")]
    api_key_env: Option<String>,
    /// How the model calls tools [default: native]
    #[arg(long = "loop", value_enum, value_name = "LOOP")]
    agent_loop: Option<Loop>,
    /// Add a field to every request. The value is JSON or else text, and null leaves the field out
    #[arg(long, value_name = "NAME=VALUE", value_parser = field)]
    request_field: Vec<(String, Value)>,
    /// How many replies an episode may have [default: the benchmark's cap, which is 20 for WorkBench]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    max_turns: Option<u32>,
    /// How often a request is tried before its task is left open [default: 10]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    max_attempts: Option<u32>,
    /// How long one attempt may take in all [default: 300]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    request_timeout: Option<Duration>,
}

impl Run {
    pub fn run(self, location: &Location, output: &mut dyn Write) -> Result<()> {
        if self.name.is_some() && self.models.len() > 1 {
            return Err(super::usage("`--name` is for one model at a time"));
        }
        let Scope { environments, split, domains, tasks, limit, shard, trials } = self.scope;
        let mut options = RunOptions {
            environments,
            split,
            has_chosen_turns: self.endpoint.max_turns.is_some(),
            domains,
            task_ids: tasks,
            limit,
            shard,
            trials: trials.into(),
            workers: self.workers.into(),
            budget_usd: self.budget,
            writes_traces: !self.no_traces,
            resume: self
                .resume
                .map(|id| if id.is_empty() { Resume::Latest } else { Resume::Run(id) }),
            ..self.conditions.options(self.name.clone().unwrap_or_default())?
        };
        self.surroundings.apply(
            &mut options,
            self.endpoint.base_url.as_deref(),
            self.endpoint.api_key_env.as_deref(),
        );
        let mut workspace = location.open_even_if_held()?;
        if let Some(command) = self.agent_cmd {
            let agent = CommandAgent::new(command);
            let num_absences = agent.num_absences.clone();
            let outcome = start(&mut workspace, agent, &options, self.dry_run, output)?;
            if let count @ 1.. = num_absences.load(std::sync::atomic::Ordering::Relaxed) {
                messages::warning(format!(
                    "in {}, the command never reached its MCP server, which is scored as doing nothing",
                    messages::counted(count, "episode")
                ));
            }
            return outcome.map_or(Ok(()), |it| summary::conclude(&it));
        }

        // Every route and plan is checked before anything is paid for.
        let mut runs = Vec::new();
        for model in &self.models {
            let agent = workspace.model_agent(self.endpoint.options(model))?;
            options.name = self.name.as_ref().unwrap_or(model).clone();
            workspace.describe_run(&agent, &options)?;
            runs.push((agent, options.name.clone()));
        }
        let mut conclusion = Ok(());
        for (agent, name) in runs {
            if options.budget_usd.is_some_and(|left| left <= 0.0) {
                messages::notice(format!("the budget is spent, so `{name}` is not started"));
                continue;
            }
            options.name = name;
            messages::notice(format!("the route is {}", agent.route()));
            let Some(outcome) = start(&mut workspace, agent, &options, self.dry_run, output)?
            else {
                continue;
            };
            options.budget_usd =
                options.budget_usd.map(|left| left - outcome.spent_usd.unwrap_or_default());
            if let Err(failure) = summary::conclude(&outcome) {
                std::mem::replace(&mut conclusion, Err(failure))
                    .unwrap_or_else(|earlier| messages::error(earlier, None));
            }
            if outcome.stop == Some(crate::Stop::Interrupted) {
                break;
            }
        }
        conclusion
    }
}

/// Runs the agent and prints its score, unless this is a dry run.
fn start(
    workspace: &mut Workspace,
    agent: impl Agent,
    options: &RunOptions,
    is_dry: bool,
    output: &mut dyn Write,
) -> Result<Option<crate::RunOutcome>> {
    if is_dry {
        messages::notice(workspace.describe_run(&agent, options)?);
        return Ok(None);
    }
    let outcome = workspace.run(agent, options)?;
    summary::write(workspace, &outcome, output)?;
    Ok(Some(outcome))
}

impl Surroundings {
    /// A role's model is at the agent's endpoint unless it names its own, to which no key of the agent's goes.
    pub fn apply(
        self,
        options: &mut RunOptions,
        base_url: Option<&str>,
        api_key_env: Option<&str>,
    ) {
        options.seed = self.seed;
        options.parameters.extend(self.sparql.map(|url| ("sparql".to_owned(), url)));
        options
            .parameters
            .extend(self.shuffle_fish.then(|| ("shuffle-fish".to_owned(), String::new())));
        for (role, text) in self.role {
            let model = match text.find("@http") {
                Some(at) => ModelOptions {
                    base_url: Some(text[at + 1..].to_owned()),
                    ..ModelOptions::new(&text[..at])
                },
                None => ModelOptions {
                    base_url: base_url.map(str::to_owned),
                    api_key_env: base_url.and(api_key_env).map(str::to_owned),
                    ..ModelOptions::new(text)
                },
            };
            options.roles.insert(role, model);
        }
    }
}

impl Conditions {
    pub fn options(self, name: String) -> Result<RunOptions> {
        let mut prompts = self.prompts.map(Prompts::read).transpose()?.unwrap_or_default();
        if self.allow_confirmation {
            prompts.autonomy.clear();
        }
        let usual = RunOptions::new(name);
        Ok(RunOptions {
            suite: self.suite,
            tool_selection: self.tool_selection,
            prompts,
            time_limit: self.time_limit.unwrap_or(usual.time_limit),
            max_calls: self.max_calls.into(),
            stops_on_signals: true,
            ..usual
        })
    }
}

impl Endpoint {
    fn options(&self, model: &str) -> ModelOptions {
        let usual = ModelOptions::new(model);
        ModelOptions {
            base_url: self.base_url.clone(),
            api_key_env: self.api_key_env.clone(),
            agent_loop: self.agent_loop.unwrap_or(usual.agent_loop),
            request_fields: self.request_field.iter().cloned().collect(),
            max_turns: self.max_turns.unwrap_or(usual.max_turns),
            max_attempts: self.max_attempts.unwrap_or(usual.max_attempts),
            request_timeout: self.request_timeout.unwrap_or(usual.request_timeout),
            ..usual
        }
    }
}

fn positive(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|it| *it > 0.0 && *it < 1e9).ok_or("it must be a number above 0")
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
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
