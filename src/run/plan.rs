//! What a run is to do, and how it describes itself in its files.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Map, Value, json};
use workbench_agent::model::USUAL_MAX_TURNS;
use workbench_agent::model::registry::Model;
use workbench_agent::secrets::{Variables, blank_out_fields, other_than};
use workbench_core::episode::journal::Usage;
use workbench_core::episode::meter::Meter;
use workbench_core::episode::{
    Assignment, Episode, Limits, Outage, ReadyTask, Role, Roles, Services, journal,
};
use workbench_core::error::{Error, Result};
use workbench_core::json::object;
use workbench_core::{content_hash, counted};

use super::choice::{Choice, choose};
use super::options::{RunOptions, Shard, USUAL_TIME_LIMIT};
use super::suite::{LoadedSuite, Part};
use crate::import::Importer;
use crate::import::stored_suites::StoredSuite;
use crate::report::Reports;

pub type Fields = Map<String, Value>;

pub struct Plan {
    pub options: RunOptions,
    pub suite: LoadedSuite,
    /// All of the store's suites, to name one in a message.
    pub suites: Vec<StoredSuite>,
    /// The models that have a price.
    pub prices: Arc<BTreeMap<String, Model>>,
    /// The registry's name for the agent's model.
    pub priced_as: String,
    /// What must be the same for episodes to belong to one run.
    pub settings: Fields,
    /// What must not be written down.
    pub secrets: Vec<String>,
    details: Fields,
    /// In the suite's order.
    tasks: Vec<Arc<PlannedTask>>,
    /// The same in the order in which they are run, each with its place in its own task set's draw.
    drawn: Vec<(Arc<PlannedTask>, usize)>,
    /// Whether every start of that order is a fair sample.
    pub is_drawn_fairly: bool,
}

/// A task with all that starting an episode of it takes.
pub struct PlannedTask {
    pub(super) task: ReadyTask,
    /// Its place in the suite's parts.
    pub part: usize,
    pub(super) limits: Limits,
    pub(super) episode_bytes: u64,
    seed: u64,
    roles: Roles,
    react_protocol: Arc<str>,
    system_prompt: Option<Arc<str>>,
}

impl PlannedTask {
    pub fn assignment(&self) -> &Assignment {
        &self.task.assignment
    }

    pub async fn start(&self, trial: u32) -> Result<Episode, Outage> {
        self.start_metered(trial, Meter::default()).await
    }

    pub async fn start_metered(&self, trial: u32, meter: Meter) -> Result<Episode, Outage> {
        self.begin(trial, self.roles.clone(), meter).await
    }

    /// With other models in the roles.
    pub async fn start_with(&self, trial: u32, roles: Roles) -> Result<Episode, Outage> {
        self.begin(trial, roles, Meter::default()).await
    }

    async fn begin(&self, trial: u32, roles: Roles, meter: Meter) -> Result<Episode, Outage> {
        let mut services = Services::new(roles, self.seed, &self.assignment().task_id, trial);
        services.meter = meter;
        services.react_protocol = self.react_protocol.clone();
        services.system_prompt = self.system_prompt.clone();
        Episode::start(&self.task, trial, self.limits, services).await
    }
}

impl Plan {
    /// `agent_settings` and `details` are the agent's own settings, and what else it records.
    pub fn new(
        importer: &mut Importer,
        options: &RunOptions,
        agent_settings: Fields,
        details: Fields,
    ) -> Result<Self> {
        if options.name.trim().is_empty() || !(1..=u16::MAX.into()).contains(&options.trials) {
            return Err(Error::Setting(
                "a run needs a name, and from 1 to 65535 trials".to_owned(),
            ));
        }
        let suite = LoadedSuite::load(importer, options)?;
        if suite.office.is_some() {
            Reports::new(&importer.store).check_default_rules(Some(&suite.name))?;
        }
        let plan = Plan::of(suite, options, agent_settings, details, |part| {
            roles_of(importer, options, part)
        })?;
        let prices = super::registry(importer)?
            .into_iter()
            .filter(Model::has_price)
            .map(|it| (it.model.clone(), it));
        let prices: BTreeMap<_, _> = prices.collect();
        let unpriced = [&plan.priced_as]
            .into_iter()
            .chain(options.roles.values().map(|it| &it.model))
            .find(|it| !prices.contains_key(*it));
        if let Some(model) =
            unpriced.filter(|_| options.budget_usd.or(options.total_budget_usd).is_some())
        {
            return Err(Error::Setting(format!(
                "`{model}` has no price to keep a budget by; add it to the workspace's `data/models.csv`"
            )));
        }
        let mut plan = Plan { suites: importer.store.suites()?, prices: prices.into(), ..plan };
        plan.hide(Variables::load(&[std::path::Path::new("."), &importer.root]).long_secrets());
        Ok(plan)
    }

    /// Keeps these out of all that the run writes. Its settings are compared without them too, so a key can be changed.
    pub fn hide(&mut self, secrets: Vec<String>) {
        let tasks = self.tasks.iter().map(|it| it.assignment().domain.as_str());
        let names = [self.options.name.as_str(), &self.suite.name, "workbench"];
        let secrets = other_than(secrets, &names.into_iter().chain(tasks).collect::<Vec<_>>());
        blank_out_fields(&mut self.settings, &secrets);
        self.suite.parts.iter_mut().for_each(|it| blank_out_fields(&mut it.settings, &secrets));
        self.secrets.extend(secrets);
    }

    /// It needs no store, and so knows no prices.
    pub fn of(
        mut suite: LoadedSuite,
        options: &RunOptions,
        agent_settings: Fields,
        details: Fields,
        roles_of: impl Fn(&Part) -> Result<Roles>,
    ) -> Result<Self> {
        let priced_as =
            details.get("priced_as").and_then(Value::as_str).unwrap_or(&options.name).to_owned();
        let asked_turns =
            agent_settings.get("max_turns").and_then(|it| u32::try_from(it.as_u64()?).ok());
        let asked_turns =
            asked_turns.filter(|turns| options.has_chosen_turns || *turns != USUAL_MAX_TURNS);
        let own_seconds = suite.office.as_ref().and_then(|it| it.caps.time_limit_s);
        let own_time = own_seconds.map(|it| std::time::Duration::from_secs(it.into()));
        let time = options.time_limit.or(own_time).unwrap_or(USUAL_TIME_LIMIT);
        let mut tasks = Vec::new();
        for (at, part) in suite.parts.iter_mut().enumerate() {
            let turns = asked_turns.map_or(part.max_turns, |asked| {
                if part.is_cap_fixed { asked.min(part.max_turns) } else { asked }
            });
            // The agent's own settings cannot tell a chosen 20 from the default.
            if turns == USUAL_MAX_TURNS && turns < part.max_turns {
                part.settings.insert("turn_limit".to_owned(), json!(turns));
            }
            let limits =
                Limits { time, calls: options.max_calls, turns, is_cap_fixed: part.is_cap_fixed };
            let (roles, react_protocol) =
                (roles_of(part)?, Arc::<str>::from(options.prompts.protocol.as_str()));
            let planned = |task: &ReadyTask| PlannedTask {
                task: task.clone(),
                part: at,
                limits,
                episode_bytes: part.episode_bytes,
                seed: options.seed,
                roles: roles.clone(),
                react_protocol: react_protocol.clone(),
                system_prompt: part.imposed_system_prompt.clone(),
            };
            tasks.extend(part.tasks.iter().map(planned).map(Arc::new));
        }

        let mut settings = match suite.parts.as_slice() {
            [only] if !suite.has_several_environments => only.settings.clone(),
            parts => object(
                json!({"suite": suite.name, "split": parts.first().map(|it| &it.details["split"])}),
            ),
        };
        settings.extend(object(json!({"trials": options.trials, "time_limit_s": time.as_secs_f64(), "max_calls": options.max_calls})));
        settings.extend(agent_settings);
        if settings.get("loop") == Some(&json!("text")) {
            if suite.office.is_none() && suite.parts.iter().any(|it| it.has_tools) {
                return Err(Error::Setting(format!(
                    "`{}` needs native tool calling, so it takes no `--loop text`",
                    suite.name
                )));
            }
            settings.insert("protocol_prompt".to_owned(), json!(options.prompts.protocol));
        }
        let Choice { tasks: mut chosen, settings: of_choice, is_drawn_fairly } =
            choose(tasks, options)?;
        settings.extend(of_choice);
        let tasks = chosen.iter().map(|it| it.task.clone()).collect();
        if is_drawn_fairly {
            chosen.sort_by(|left, right| left.share.total_cmp(&right.share));
        }
        Ok(Plan {
            options: options.clone(),
            suite,
            suites: Vec::new(),
            prices: Arc::default(),
            priced_as,
            settings,
            secrets: Vec::new(),
            details,
            tasks,
            drawn: chosen.into_iter().map(|it| (it.task, it.place)).collect(),
            is_drawn_fairly,
        })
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
    pub fn sample_order(&self, domain: &str) -> Fields {
        let in_domain = self.drawn.iter().filter(|(task, _)| task.assignment().domain == domain);
        in_domain.map(|(task, place)| (task.assignment().task_id.clone(), json!(place))).collect()
    }

    /// In dollars, as recorded or else at the registry's prices. `None` if a request's cost is not known.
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

    /// Each has a journal.
    pub fn domains(&self) -> impl Iterator<Item = (&str, &Part)> {
        let groups = self
            .tasks
            .chunk_by(|left, right| left.assignment().domain == right.assignment().domain);
        groups
            .map(|tasks| (tasks[0].assignment().domain.as_str(), &self.suite.parts[tasks[0].part]))
    }

    pub fn shard(&self) -> Value {
        json!(self.options.shard.map(|Shard { index, count }| format!("{index}/{count}")))
    }

    pub fn announcement(&self, num_finished: usize) -> String {
        let (
            RunOptions { name, trials, .. },
            LoadedSuite {
                name: suite, comparability_note, parts, has_several_environments, ..
            },
        ) = (&self.options, &self.suite);
        let trials = if *trials > 1 { format!(", {trials} trials each") } else { String::new() };
        let done = if num_finished > 0 {
            format!(", with {} already finished", counted(num_finished as u64, "episode"))
        } else {
            String::new()
        };
        let scope = if *has_several_environments {
            format!(" in {}", parts.iter().map(|it| it.benchmark).collect::<Vec<_>>().join(", "))
        } else {
            String::new()
        };
        let (count, total) = (self.tasks.len(), self.suite.tasks().count());
        format!(
            "`{name}` on {count} of the {total} tasks of suite `{suite}`{scope}{trials}{done}; {comparability_note}"
        )
    }

    /// Today's prices of the agent's model and of those in other roles.
    pub fn prices_in_use(&self) -> Value {
        let roles = self.options.roles.values().map(|it| &it.model);
        let models =
            [&self.priced_as].into_iter().chain(roles).filter_map(|it| self.prices.get(it));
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

    /// What the first lines of a new run's journals share, and the body of its sidecars. Upstream's keys come first.
    pub fn header(&self, stamp: &str, instance: &str) -> Fields {
        let (options, suite) = (&self.options, &self.suite);
        // Shards are started apart, so they find one another by what they have in common.
        let key = match options.shard {
            Some(Shard { count, .. }) => {
                format!("shards-{:.8}", content_hash(&(&self.settings, count)))
            }
            None => stamp.to_owned(),
        };
        let mut header = object(json!({"model_name": options.name}));
        header.extend(self.details.clone());
        header.extend(object(json!({
            "tool_selection": options.tool_selection.name(),
            "ground_truth_version": suite.wanted_name,
            "workers": options.workers,
            "log_traces": options.writes_traces,
            "sample_system_prompt": self.settings.get("system_prompt"),
            "harness": "workbench",
            "harness_version": env!("CARGO_PKG_VERSION"),
            "journal_format": journal::FORMAT,
            "run_id": format!("{}/{}/{}/{key}", suite.name, options.name, options.tool_selection.name()),
            "run_key": (!options.omits_run_key).then_some(key),
            "instance": instance,
            "shard": self.shard(),
            "num_trials": options.trials,
            "settings": self.settings,
        })));
        header.insert("num_asked".to_owned(), json!(self.attempts().count()));
        header.insert("prices".to_owned(), self.prices_in_use());
        // What `run --like` needs beyond the settings.
        header.insert("seed".to_owned(), json!(options.seed));
        header.insert("prompts".to_owned(), json!(options.prompts.changes()));
        header.extend(
            suite
                .parts
                .iter()
                .filter(|_| !suite.has_several_environments)
                .flat_map(|it| it.details.clone()),
        );
        blank_out_fields(&mut header, &self.secrets);
        header
    }
}

/// The models that a part's settings name by role.
fn roles_of(importer: &Importer, options: &RunOptions, part: &Part) -> Result<Roles> {
    let needed = options.roles.iter().filter(|(role, _)| part.settings.contains_key(*role));
    let model = |(role, model): (&String, &workbench_agent::ModelOptions)| {
        Ok((role.clone(), Arc::new(super::model_agent(importer, model.clone())?) as Arc<dyn Role>))
    };
    needed.map(model).collect::<Result<_>>().map(Arc::new)
}
