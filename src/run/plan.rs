//! What a run is to do, and how it describes itself in its files.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde_json::{Map, Value, json};
use workbench_agent::Agent;
use workbench_agent::model::registry::Model;
use workbench_agent::secrets::{Variables, blank_out_fields, without_public_names};
use workbench_core::episode::journal::Usage;
use workbench_core::episode::meter::Meter;
use workbench_core::episode::{
    Assignment, Episode, HARNESS, Limits, Outage, ReadyTask, Roles, RunSpec, Services, Settings,
    journal,
};
use workbench_core::error::{Error, Result};
use workbench_core::{content_hash, counted};

use super::choice::{Choice, choose};
use super::options::{RunOptions, Shard};
use super::redaction::blank_out_spec;
use super::suite::{LoadedSet, LoadedSuite};
use crate::import::Importer;

/// A run before it has any file. It has at least one task.
pub struct Plan {
    pub options: RunOptions,
    pub suite: LoadedSuite,
    /// The models that have a price.
    pub prices: Arc<BTreeMap<String, Model>>,
    /// The registry's name for the agent's model.
    pub priced_as: String,
    /// What must be the same for episodes to belong to one run.
    pub settings: Settings,
    /// What must not be written down.
    pub secrets: Vec<String>,
    agent_details: Map<String, Value>,
    /// In the suite's order.
    tasks: Vec<Arc<PlannedTask>>,
    /// The same in the order in which they are run, each with its place in its own task set's draw.
    drawn: Vec<(Arc<PlannedTask>, usize)>,
    /// Whether every start of that order is a fair sample.
    pub is_drawn_fairly: bool,
}

/// What a run needs to know of its agent. The [`Agent`] methods of the same names say what each is.
#[derive(Default)]
pub struct AgentSpec {
    settings: Map<String, Value>,
    details: Map<String, Value>,
    max_turns: Option<u32>,
}

/// A task with all that starting an episode of it takes.
pub struct PlannedTask {
    pub(super) task: ReadyTask,
    /// The place of its set among the suite's.
    pub set_index: usize,
    pub(super) limits: Limits,
    pub(super) episode_bytes: u64,
    seed: u64,
    pub(super) roles: Roles,
    react_protocol: Arc<str>,
    system_prompt: Option<Arc<str>>,
}

impl PlannedTask {
    pub fn assignment(&self) -> &Assignment {
        &self.task.assignment
    }

    /// Starts an episode whose spending nobody counts.
    pub async fn start(&self, trial: u32) -> Result<Episode, Outage> {
        self.start_with(trial, self.roles.clone(), Meter::default()).await
    }

    pub(super) async fn start_with(
        &self,
        trial: u32,
        roles: Roles,
        meter: Meter,
    ) -> Result<Episode, Outage> {
        let mut services = Services::new(roles, self.seed, &self.assignment().task_id, trial);
        services.meter = meter;
        services.react_protocol = self.react_protocol.clone();
        services.system_prompt = self.system_prompt.clone();
        Episode::start(&self.task, trial, self.limits, services).await
    }
}

impl AgentSpec {
    pub fn of(agent: &impl Agent) -> Self {
        AgentSpec {
            settings: agent.settings(),
            details: agent.details(),
            max_turns: agent.max_turns(),
        }
    }

    /// For an agent that we did not start, and know only this of.
    pub fn with_settings(settings: Map<String, Value>) -> Self {
        AgentSpec { settings, ..AgentSpec::default() }
    }
}

impl Plan {
    pub fn new(importer: &Importer, options: &RunOptions, agent: AgentSpec) -> Result<Self> {
        if options.name.trim().is_empty() || !(1..=u16::MAX.into()).contains(&options.trials) {
            return Err(Error::Setting(
                "a run needs a name, and from 1 to 65535 trials".to_owned(),
            ));
        }
        let suite = LoadedSuite::load(importer, options, agent.max_turns)?;
        let mut plan = Plan::of(suite, options, agent)?;
        let priced = super::known_models(importer)?.into_iter().filter(Model::has_price);
        plan.prices = Arc::new(priced.map(|it| (it.model.clone(), it)).collect());
        if options.budget_usd.or(options.total_budget_usd).is_some()
            && let Some(model) = plan.models().find(|it| !plan.prices.contains_key(*it))
        {
            return Err(Error::Setting(format!(
                "`{model}` has no price to keep a budget by; add it to the workspace's `data/models.csv`"
            )));
        }
        plan.add_secrets(Variables::load(&[Path::new("."), &importer.root]).long_secrets());
        Ok(plan)
    }

    /// The plan for a suite that is loaded. It needs no store, and so knows no prices.
    pub fn of(suite: LoadedSuite, options: &RunOptions, agent: AgentSpec) -> Result<Self> {
        let react_protocol = Arc::<str>::from(options.prompts.protocol.as_str());
        let mut all_tasks = Vec::new();
        for (set_index, set) in suite.sets.iter().enumerate() {
            let planned = |task: &ReadyTask| PlannedTask {
                task: task.clone(),
                set_index,
                limits: set.limits,
                episode_bytes: set.episode_bytes,
                seed: options.seed,
                roles: set.roles.clone(),
                react_protocol: react_protocol.clone(),
                system_prompt: set.imposed_system_prompt.clone(),
            };
            all_tasks.extend(set.tasks.iter().map(planned).map(Arc::new));
        }

        let mut settings = suite.settings.clone();
        settings.set("trials", options.trials);
        settings.set("time_limit_s", suite.sets.first().map(|it| it.limits.time.as_secs_f64()));
        settings.set("max_calls", options.max_calls);
        settings.0.extend(agent.settings);
        if settings.is_text_loop() {
            if suite.sets.iter().any(|it| it.task_set.needs_native_calls) {
                return Err(Error::Setting(format!(
                    "`{}` needs native tool calling, so it takes no `--loop text`",
                    suite.name
                )));
            }
            settings.set("protocol_prompt", options.prompts.protocol.as_str());
        }
        let Choice { tasks: mut chosen, settings: of_choice, is_drawn_fairly } =
            choose(all_tasks, &suite, options)?;
        settings.0.extend(of_choice.0);
        let tasks = chosen.iter().map(|it| it.task.clone()).collect();
        if is_drawn_fairly {
            chosen.sort_by(|left, right| left.share.total_cmp(&right.share));
        }
        let priced_as = agent.details.get("priced_as").and_then(Value::as_str);
        let priced_as = priced_as.unwrap_or(&options.name).to_owned();
        Ok(Plan {
            options: options.clone(),
            suite,
            prices: Arc::default(),
            priced_as,
            settings,
            secrets: Vec::new(),
            agent_details: agent.details,
            tasks,
            drawn: chosen.into_iter().map(|it| (it.task, it.place)).collect(),
            is_drawn_fairly,
        })
    }

    /// Keeps these out of all that the run writes. Its settings are compared without them too, so a key can be changed.
    pub fn add_secrets(&mut self, secrets: Vec<String>) {
        let mut names = vec![self.options.name.as_str(), self.suite.name.as_str(), HARNESS];
        names.extend(self.tasks.iter().map(|it| it.assignment().domain.as_str()));
        let secrets = without_public_names(secrets, &names);
        blank_out_fields(&mut self.settings.0, &secrets);
        for set in &mut self.suite.sets {
            blank_out_fields(&mut set.settings.0, &secrets);
        }
        self.secrets.extend(secrets);
    }

    pub fn set_of(&self, task: &PlannedTask) -> &LoadedSet {
        &self.suite.sets[task.set_index]
    }

    /// The set of the first task.
    pub fn first_set(&self) -> &LoadedSet {
        self.set_of(&self.tasks[0])
    }

    /// The chosen tasks, in the suite's order.
    pub fn tasks(&self) -> &[Arc<PlannedTask>] {
        &self.tasks
    }

    /// Each task with a trial. A whole suite goes in the order of a sample, so that a run which stops early has done a fair one.
    pub fn attempts(&self) -> impl Iterator<Item = (Arc<PlannedTask>, u32)> {
        (1..=self.options.trials)
            .flat_map(|trial| self.drawn.iter().map(move |(task, _)| (task.clone(), trial)))
    }

    /// The place of each of a domain's tasks in that order, by its id.
    pub fn sample_order(&self, domain: &str) -> Map<String, Value> {
        let in_domain = self.drawn.iter().filter(|(task, _)| task.assignment().domain == domain);
        in_domain.map(|(task, place)| (task.assignment().task_id.clone(), json!(place))).collect()
    }

    /// What an agent's usage and that of other roles cost in dollars, as recorded or else at the registry's prices. It
    /// is `None` if a request's cost is not known.
    pub fn cost_of<'u>(
        &self,
        own: Usage,
        roles: impl Iterator<Item = (&'u String, Usage)>,
    ) -> Option<f64> {
        let cost = |model: &String, usage: Usage| match usage.num_requests {
            None => Some(0.0),
            Some(_) => usage
                .cost_usd
                .or(usage.billed_usd)
                .or_else(|| self.prices.get(model)?.price(&usage)),
        };
        Some(
            cost(&self.priced_as, own)?
                + roles.map(|(model, usage)| cost(model, usage)).sum::<Option<f64>>()?,
        )
    }

    /// Each domain that has a chosen task, and so a journal, with its set.
    pub fn domains(&self) -> impl Iterator<Item = (&str, &LoadedSet)> {
        let groups = self
            .tasks
            .chunk_by(|left, right| left.assignment().domain == right.assignment().domain);
        groups.map(|tasks| (tasks[0].assignment().domain.as_str(), self.set_of(&tasks[0])))
    }

    /// The shard as [`RunSpec::shard`] has it, such as `1/4`.
    pub fn shard(&self) -> Option<String> {
        self.options.shard.map(|Shard { index, count }| format!("{index}/{count}"))
    }

    /// What is about to be run, in a sentence.
    pub fn announcement(&self, num_finished: usize) -> String {
        let mut text = format!(
            "`{}` on {} of the {} tasks of suite `{}`",
            self.options.name,
            self.tasks.len(),
            self.suite.tasks().count(),
            self.suite.name
        );
        if !self.suite.chosen_benchmarks.is_empty() {
            text += &format!(" in {}", self.suite.chosen_benchmarks.join(", "));
        }
        if self.options.trials > 1 {
            text += &format!(", {} trials each", self.options.trials);
        }
        if num_finished > 0 {
            text += &format!(", with {} already finished", counted(num_finished as u64, "episode"));
        }
        format!("{text}; {}", self.first_set().task_set.label)
    }

    /// Today's prices of the agent's model and of those in other roles.
    pub fn prices_in_use(&self) -> Value {
        let models = self.models().filter_map(|it| self.prices.get(it));
        let price = |it: &Model| {
            json!({
                "model": it.model,
                "input_usd_per_mtok": it.input_usd_per_mtok,
                "output_usd_per_mtok": it.output_usd_per_mtok,
                "cached_read_usd_per_mtok": it.cached_read_usd_per_mtok,
                "cache_write_usd_per_mtok": it.cache_write_usd_per_mtok,
            })
        };
        models.map(price).collect()
    }

    /// The first line of the first journal of a new run, whose files have this time in their names.
    pub fn spec(&self, stamp: &str) -> RunSpec {
        let options = &self.options;
        // Shards are started apart, so they find one another by what they have in common.
        let key = match options.shard {
            Some(Shard { count, .. }) => {
                format!("shards-{:.8}", content_hash(&(&self.settings, count)))
            }
            None => stamp.to_owned(),
        };
        let selection = options.tool_selection.name();
        let mut spec = RunSpec {
            name: options.name.clone(),
            details: self.agent_details.clone(),
            tool_selection: options.tool_selection,
            workers: Some(options.workers),
            writes_traces: options.writes_traces,
            sample_system_prompt: self.settings.system_prompt(),
            harness: HARNESS.to_owned(),
            harness_version: env!("CARGO_PKG_VERSION").to_owned(),
            journal_format: journal::FORMAT,
            run_id: format!("{}/{}/{selection}/{key}", self.suite.name, options.name),
            run_key: (!options.omits_run_key).then_some(key),
            shard: self.shard(),
            num_trials: Some(options.trials),
            settings: self.settings.clone(),
            num_asked: Some(self.attempts().count() as u64),
            prices: Some(self.prices_in_use()),
            seed: options.seed,
            prompts: Some(options.prompts.changes()),
            ..RunSpec::default()
        };
        self.describe_set(self.first_set(), &mut spec);
        spec
    }

    /// Makes a run's spec that of its journal of this set.
    pub fn describe_set(&self, set: &LoadedSet, spec: &mut RunSpec) {
        let version = set.task_set.version.as_ref();
        spec.suite = version.map_or(&self.suite.name, |it| &it.name).clone();
        spec.suite_hash = Some(version.map_or(&set.hash, |it| &it.suite_hash).clone());
        spec.requests_hash = Some(set.hash.clone());
        spec.benchmark = set.benchmark.to_owned();
        spec.task_set = set.task_set.name.clone();
        spec.release = Some(set.task_set.release.to_owned());
        spec.split = Some(set.task_set.split.to_owned());
        spec.comparability_note = Some(set.task_set.label.to_owned());
        spec.conditions = set.conditions.clone();
        spec.num_tasks = Some(set.tasks.len());
        spec.set_settings = set.settings.clone();
        spec.details.extend(set.details.clone());
        blank_out_spec(spec, &self.secrets);
    }

    /// The names by which the agent's model and those in other roles are priced.
    fn models(&self) -> impl Iterator<Item = &String> {
        [&self.priced_as].into_iter().chain(self.options.roles.values().map(|it| &it.model))
    }
}
