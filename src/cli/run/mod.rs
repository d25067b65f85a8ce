//! `workbench run`

mod flags;
mod inference;
mod like;
mod serve;
mod summary;
mod training;

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{ArgGroup, Args, value_parser};
use flags::{Endpoint, Scope, positive};
pub use flags::{EnvironmentArgs, EpisodeArgs};
pub use inference::Inference;
pub use serve::Serve;
pub use training::TrainedOn;
use workbench_agent::{Agent, Api, CommandAgent, ModelAgent, ModelOptions};
use workbench_core::episode::{FAULTS, upgrade};

use super::output::{Format, Spreadsheet};
use super::{Location, messages, usage};
use crate::{Resume, RunOptions, Workspace};

#[derive(Args)]
#[command(group(ArgGroup::new("who").required(true).multiple(true).args(["models", "agent_cmd", "like"])))]
pub struct Run {
    /// A model of the registry or, with --base-url, any id; several advance side by side
    #[arg(long = "model", value_name = "NAME", num_args = 1..)]
    models: Vec<String>,
    /// Start this shell command for each task, with an MCP server of its own. It is not sandboxed
    #[arg(long, value_name = "COMMAND", requires = "name", conflicts_with_all = ["models", "Endpoint", "budget", "total_budget"])]
    agent_cmd: Option<String>,
    /// The command is the Python package's, which hands a function its tools
    #[arg(long, hide = true, requires = "agent_cmd")]
    is_function: bool,
    /// Take whatever is not given here from this run's settings
    #[arg(long, value_name = "RUN")]
    like: Option<String>,
    /// What the run is listed under [default: the model]
    #[arg(long, value_name = "LABEL")]
    name: Option<String>,
    /// Run only the open tasks of the latest run of this name, or of the run with this id
    #[arg(long, value_name = "RUN_ID", num_args = 0..=1, default_missing_value = "")]
    resume: Option<String>,
    /// The most that this command may spend, in US dollars
    #[arg(long, value_name = "USD", value_parser = positive)]
    budget: Option<f64>,
    /// The same for all that its runs have spent, before any --resume too
    #[arg(long, value_name = "USD", value_parser = positive)]
    total_budget: Option<f64>,
    /// How many episodes run at once [default: 16, or as many shells as fit in memory]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..))]
    workers: Option<u16>,
    /// Write no trace files; the journal has every message anyway
    #[arg(long)]
    no_traces: bool,
    #[command(flatten)]
    spreadsheet: Spreadsheet,
    /// How to print the scores. Any format but `table` gives the rows of `run_scores`
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Say what would be run, by which route and at what cost, and send nothing
    #[arg(long)]
    dry_run: bool,
    /// Replace the prompts with a file like that of `export prompts`, or with a text file. With several, each model runs with each, as MODEL+FILE
    #[arg(long, value_name = "FILE", num_args = 1..)]
    prompts: Vec<PathBuf>,
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    episode_args: EpisodeArgs,
    #[command(flatten)]
    environment_args: EnvironmentArgs,
    #[command(flatten)]
    endpoint: Endpoint,
}

impl Run {
    pub fn run(mut self, location: &Location, output: &mut dyn Write) -> Result<()> {
        if self.name.is_some() && self.models.len() > 1 {
            return Err(usage("`--name` is for one model at a time"));
        }
        let mut workspace = location.open()?;
        let inherited = match self.like.take() {
            Some(run) => like::fill_in(&mut self, &workspace, &run)?,
            None => like::Inherited::default(),
        };
        let mut shared = self.options(&workspace)?;
        for (name, value) in inherited.parameters {
            shared.parameters.entry(name).or_insert(value);
        }
        // Each set of prompts, after what it adds to a run's name.
        let mut variants = Vec::new();
        for file in &self.prompts {
            let stem = file.file_stem().unwrap_or_default().to_string_lossy();
            let suffix = if self.prompts.len() > 1 { format!("+{stem}") } else { String::new() };
            variants.push((suffix, self.episode_args.prompts(Some(file))?));
        }
        if variants.is_empty() {
            variants.push((String::new(), self.episode_args.adjusted(inherited.prompts)));
        }
        let names = if self.name.is_some() { self.name.as_slice() } else { &self.models };
        let fault_suffix = match shared.parameters.get(FAULTS) {
            Some(rate) if self.name.is_none() => like::fault_suffix(rate),
            _ => String::new(),
        };
        // Each run, after the place of its model.
        let mut runs = Vec::<(usize, RunOptions)>::new();
        for (at, name) in names.iter().enumerate() {
            for (suffix, prompts) in &variants {
                let name = format!("{name}{suffix}{fault_suffix}");
                if runs.iter().any(|it| it.1.name == name) {
                    return Err(usage(&format!("two of the runs would be named `{name}`")));
                }
                runs.push((at, RunOptions { name, prompts: prompts.clone(), ..shared.clone() }));
            }
        }
        if runs.len() > 1 && matches!(shared.resume, Some(Resume::Run(_))) {
            return Err(usage("with several runs, `--resume` takes no id"));
        }

        if let Some(command) = &self.agent_cmd {
            let agent = || {
                let agent = CommandAgent::new(command);
                if self.is_function { agent.surely_wired() } else { agent }
            };
            let runs: Vec<_> = runs.iter().map(|(_, options)| (agent(), options)).collect();
            let never_connected: Vec<_> =
                runs.iter().map(|it| it.0.num_never_connected.clone()).collect();
            start(&mut workspace, runs, self.dry_run, self.format, output)?;
            if let count @ 1.. =
                never_connected.iter().map(|it| it.load(std::sync::atomic::Ordering::Relaxed)).sum()
            {
                let episodes = messages::counted(count, "episode");
                messages::warning(format!(
                    "in {episodes}, the command never reached its MCP server, so only its words are scored"
                ));
            }
            return Ok(());
        }
        let agent = |(at, options): &(usize, RunOptions)| {
            model_agent(&mut workspace, self.endpoint.options(&self.models[*at]), options)
        };
        let agents = runs.iter().map(agent).collect::<Result<Vec<_>>>()?;
        start(
            &mut workspace,
            agents.into_iter().zip(runs.iter().map(|it| &it.1)).collect(),
            self.dry_run,
            self.format,
            output,
        )
    }

    /// What all of its runs share.
    fn options(&self, workspace: &Workspace) -> Result<RunOptions> {
        let Scope {
            environments,
            split,
            domains,
            tasks,
            limit,
            sample,
            failures_of,
            shard,
            trials,
        } = self.scope.clone();
        let usual = self.episode_args.options(String::new(), None)?;
        let mut options = RunOptions {
            environments,
            split,
            domains,
            task_ids: tasks,
            limit,
            sample: sample.map(|it| it as usize),
            shard,
            trials: trials.map_or(usual.trials, u32::from),
            workers: self.workers.map_or(usual.workers, usize::from),
            fits_in_memory: self.workers.is_none(),
            budget_usd: self.budget,
            total_budget_usd: self.total_budget,
            writes_traces: !self.no_traces,
            is_spreadsheet_safe: self.spreadsheet.is_safe(),
            resume: self
                .resume
                .clone()
                .map(|id| if id.is_empty() { Resume::Latest } else { Resume::Run(id) }),
            ..usual
        };
        self.environment_args.apply(
            &mut options,
            self.endpoint.base_url.as_deref(),
            self.endpoint.api_key_env.as_deref(),
            &self.endpoint.header,
        );
        for role in options.roles.values_mut() {
            role.max_attempts = self.endpoint.max_attempts.unwrap_or(role.max_attempts);
            role.request_timeout = self.endpoint.request_timeout.unwrap_or(role.request_timeout);
        }
        if let Some(name) = failures_of {
            let run = workspace.reports().find_run(&name, options.suite.as_deref())?;
            options.task_ids = workspace.reports().failed_tasks(&run)?;
            if options.task_ids.is_empty() {
                bail!("run `{}` failed no task", run.run_id);
            }
            options.suite = Some(run.suite);
            options.failures_of = Some(run.run_id);
        }
        Ok(options)
    }
}

/// Makes a model's agent, and says where its requests go. A run that was begun in Chat Completions is carried on in it,
/// whatever the registry has come to say.
fn model_agent(
    workspace: &mut Workspace,
    model: ModelOptions,
    options: &RunOptions,
) -> Result<ModelAgent> {
    let mut agent = workspace.model_agent(model.clone())?;
    if model.api.is_none()
        && options.resume.is_some()
        && agent.settings().contains_key("api")
        && workspace.describe_run(&agent, options).is_err_and(|it| upgrade::was_begun_in_chat(&it))
    {
        agent = workspace.model_agent(ModelOptions { api: Some(Api::Chat), ..model })?;
    }
    messages::notice(format!("the route is {}", agent.route()));
    Ok(agent)
}

/// Runs the agents and prints their scores, unless this is a dry run.
fn start(
    workspace: &mut Workspace,
    runs: Vec<(impl Agent, &RunOptions)>,
    is_dry: bool,
    format: Format,
    output: &mut dyn Write,
) -> Result<()> {
    // Every plan is checked before any run has a file.
    if is_dry || runs.len() > 1 {
        let descriptions = runs
            .iter()
            .map(|(agent, options)| crate::run::describe(&mut workspace.importer, agent, options));
        let descriptions = descriptions.collect::<Result<Vec<_>, _>>()?;
        for (at, description) in descriptions.iter().enumerate() {
            let mut earlier = descriptions[..at].iter();
            if let Some(twin) = earlier.position(|it| it.settings_hash == description.settings_hash)
            {
                let [first, second] = [twin, at].map(|it| runs[it].1);
                let same =
                    format!("`{}` and `{}` would send the same requests", first.name, second.name);
                // Two copies of one file are plainly the same, and show how far equal runs differ.
                if first.prompts.changes() != second.prompts.changes() {
                    bail!("{same}, since their prompts differ in nothing that this suite uses");
                }
                messages::warning(format!("{same}, since their prompts are the same"));
            }
        }
        if is_dry {
            summary::write_forecast(&descriptions);
            return Ok(());
        }
    }
    let names: Vec<_> = runs.iter().map(|it| it.1.name.clone()).collect();
    let outcomes = workspace.run_side_by_side(runs)?;
    summary::write(workspace, &outcomes, format, output)?;
    summary::conclude(&names, &outcomes)
}
