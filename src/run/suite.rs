//! Loads what `--suite` names: the task sets of the registry that have that name.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexSet;
use serde_json::{Map, Value, json};
use workbench_agent::Agent;
use workbench_core::content_hash;
use workbench_core::episode::{
    AnswerKeys, AnyBenchmark, FAULTS, Limits, NoData, ReadyTask, RegisteredSet, Registry, Role,
    Roles, RunFiles, Settings, Setup, StoredData, TaskSet, ToolSelection, USER_ROLE, upgrade,
};
use workbench_core::error::{Error, Result};

use super::options::RunOptions;
use crate::import::Importer;
use crate::report::Reports;

const USUAL_TIME_LIMIT: Duration = Duration::from_secs(600);

/// The task sets that a run has chosen of a suite. There is at least one.
pub struct LoadedSuite {
    /// The name that `--suite` takes.
    pub name: String,
    /// The workspace's folder under which its journals are written, with one subfolder for each domain.
    pub folder: &'static str,
    pub sets: Vec<LoadedSet>,
    /// What must be the same for a run to be resumed, whichever sets are chosen.
    pub settings: Settings,
    /// The benchmarks that were chosen, where the suite has several to choose from.
    pub chosen_benchmarks: Vec<&'static str>,
    /// All of the store's task sets, so that a message can name the one that an earlier run had.
    pub stored_sets: Vec<TaskSet>,
}

/// One task set, ready to be run.
pub struct LoadedSet {
    pub benchmark: &'static str,
    pub task_set: TaskSet,
    pub tasks: Vec<ReadyTask>,
    /// Identifies all that an agent meets in them.
    pub hash: String,
    pub limits: Limits,
    pub has_tools: bool,
    /// How many characters of system prompt and tools every request starts with.
    pub opening_length: usize,
    /// How much memory an episode may take, where that is more than a little.
    pub episode_bytes: u64,
    pub opens_files: bool,
    pub why_unshareable: Option<&'static str>,
    /// The user's system prompt, where the benchmark has no text of its own for that to replace.
    pub imposed_system_prompt: Option<Arc<str>>,
    pub roles: Roles,
    /// What must be the same for its journal to be resumed, besides the suite's settings.
    pub settings: Settings,
    /// The names of the settings that the benchmark gave, here or among the suite's.
    pub own_setting_names: Vec<String>,
    pub details: Map<String, Value>,
    pub conditions: Vec<String>,
    pub short_domain_names: &'static [(&'static str, &'static str)],
    pub files: Option<Arc<dyn RunFiles>>,
    pub answer_keys: Option<Arc<dyn AnswerKeys>>,
}

/// What task sets are loaded with.
struct Loader<'a> {
    suite: &'a str,
    options: &'a RunOptions,
    /// The agent's cap on replies.
    max_turns: Option<u32>,
    /// The workspace. Without it there is no stored data, and no model can have a role.
    importer: Option<&'a Importer>,
}

impl LoadedSuite {
    /// Loads the suite that the options name, or else the workspace's current one. `max_turns` is the agent's cap on
    /// replies.
    pub fn load(importer: &Importer, options: &RunOptions, max_turns: Option<u32>) -> Result<Self> {
        let name = match &options.suite {
            Some(name) => name.clone(),
            None => importer.choose_suite(None)?.suite,
        };
        let registry = &importer.benchmarks;
        let stored = registry.stored_task_sets(&importer.store)?;
        let mut sets: Vec<_> = stored.iter().filter(|it| it.1.is_in(&name)).cloned().collect();
        if sets.is_empty() {
            sets.extend(registry.task_sets().filter(|it| it.1.is_in(&name)));
        }
        if sets.is_empty() {
            let all = stored.into_iter().chain(registry.task_sets());
            let known: IndexSet<String> = all.flat_map(|it| it.1.suites).collect();
            return Err(crate::benchmarks::unknown_suite(name, known.into_iter().collect()));
        }
        // Nothing is paid for on a suite whose files cannot be read, or that could not then be scored.
        if sets.iter().any(|it| it.1.version.is_some()) {
            importer.choose_suite(Some(&name))?;
            Reports::new(&importer.store).check_default_rules(Some(&name))?;
        }
        if sets.iter().any(|it| !it.0.prompts().is_empty()) {
            check_prompts(registry, options)?;
        }
        // A misspelt `user` would leave the scripted one in its place, unnoticed.
        let mut roles: IndexSet<&str> = IndexSet::from([USER_ROLE]);
        roles.extend(registry.task_sets().chain(stored.iter().cloned()).flat_map(|it| it.1.roles));
        if let Some(unknown) = options.roles.keys().find(|it| !roles.contains(it.as_str())) {
            let known = roles.iter().map(|it| it.to_string()).collect();
            return Err(Error::Unknown { kind: "role", name: unknown.clone(), known });
        }
        let loader = Loader { suite: &name, options, max_turns, importer: Some(importer) };
        let stored_sets = stored.into_iter().map(|it| it.1).collect();
        Ok(LoadedSuite { stored_sets, ..loader.load(sets)? })
    }

    /// Loads all that a registry has, as the suite `name`, without a store.
    pub fn of_registry(registry: &Registry, name: &str, options: &RunOptions) -> Result<Self> {
        let loader = Loader { suite: name, options, max_turns: None, importer: None };
        loader.load(registry.task_sets().collect())
    }

    pub fn tasks(&self) -> impl Iterator<Item = &ReadyTask> {
        self.sets.iter().flat_map(|it| &it.tasks)
    }

    /// A line for each chosen benchmark, where the suite has several.
    pub fn readiness(&self) -> Vec<String> {
        let line = |set: &LoadedSet| {
            let conditions: String = set.conditions.iter().map(|it| format!("; {it}")).collect();
            format!("  {}: ready, with {} tasks{conditions}", set.benchmark, set.tasks.len())
        };
        let chosen = self.sets.iter().filter(|it| self.chosen_benchmarks.contains(&it.benchmark));
        chosen.map(line).collect()
    }
}

impl Loader<'_> {
    /// Loads what the options choose of a suite's sets.
    fn load(&self, sets: Vec<RegisteredSet<'_>>) -> Result<LoadedSuite> {
        let sets = self.in_chosen_split(sets)?;
        let Some((_, first)) = sets.first() else { return Err(Error::Nothing("task".to_owned())) };
        let mut suite = LoadedSuite {
            name: self.suite.to_owned(),
            folder: first.folder,
            sets: Vec::new(),
            settings: Settings::default(),
            chosen_benchmarks: Vec::new(),
            stored_sets: Vec::new(),
        };
        let chosen = self.in_chosen_environments(&sets)?;
        // No other set can join the run of a suite that has only one, so that set's settings are the run's.
        if let [(benchmark, set)] = sets.as_slice() {
            let mut loaded = self.load_set(benchmark, set, self.suite)?;
            suite.settings = std::mem::take(&mut loaded.settings);
            suite.sets.push(loaded);
            return Ok(suite);
        }

        let mut not_ready = Vec::new();
        for (benchmark, set) in chosen {
            match self.load_set(benchmark, set, &format!("{}-{}", self.suite, set.name)) {
                Ok(loaded) => suite.sets.push(loaded),
                Err(Error::Setting(cause)) => {
                    not_ready.push(format!("  {}: not ready: {cause}", benchmark.name()));
                }
                Err(other) => return Err(other),
            }
        }
        suite.chosen_benchmarks = suite.sets.iter().map(|it| it.benchmark).collect();
        if !not_ready.is_empty() {
            return Err(refusal(&suite, not_ready));
        }
        suite.settings.set("suite", self.suite);
        suite.settings.set("split", first.split);
        Ok(suite)
    }

    /// The sets of the split that the options name, or else of the first set's.
    fn in_chosen_split<'r>(
        &self,
        mut sets: Vec<RegisteredSet<'r>>,
    ) -> Result<Vec<RegisteredSet<'r>>> {
        let splits: IndexSet<String> = sets.iter().map(|it| it.1.split.to_owned()).collect();
        let split = self.options.split.as_ref().or(splits.first()).cloned().unwrap_or_default();
        if !splits.contains(&split) {
            let known = splits.into_iter().collect();
            return Err(Error::Unknown { kind: "split", name: split, known });
        }
        sets.retain(|it| it.1.split == split);
        Ok(sets)
    }

    fn in_chosen_environments<'s, 'r>(
        &self,
        sets: &'s [RegisteredSet<'r>],
    ) -> Result<Vec<&'s RegisteredSet<'r>>> {
        let RunOptions { environments, domains, task_ids, .. } = self.options;
        let known: Vec<String> = sets.iter().map(|it| it.0.name().to_owned()).collect();
        if let Some(unknown) = environments.iter().find(|it| !known.contains(it)) {
            return Err(Error::Unknown { kind: "environment", name: unknown.clone(), known });
        }
        let mut chosen: Vec<_> = sets.iter().collect();
        if !environments.is_empty() {
            chosen.retain(|it| environments.iter().any(|name| name == it.0.name()));
        }
        // Named tasks need only their own environments to be ready.
        let has_named_task = |set: &TaskSet| task_ids.iter().any(|id| set.could_have(id));
        if domains.is_empty() && chosen.iter().any(|it| has_named_task(&it.1)) {
            chosen.retain(|it| has_named_task(&it.1));
        }
        Ok(chosen)
    }

    /// Loads one set. `domain` names the folder of its journal, unless its tasks have domains of their own.
    fn load_set(
        &self,
        benchmark: &Arc<dyn AnyBenchmark>,
        set: &TaskSet,
        domain: &str,
    ) -> Result<LoadedSet> {
        let options = self.options;
        let own_texts: BTreeMap<String, String> = benchmark.prompts().into_iter().collect();
        let mut changed_texts =
            options.prompts.benchmarks.get(benchmark.name()).cloned().unwrap_or_default();
        changed_texts.retain(|name, text| own_texts.get(name) != Some(text));

        // A file that is one system prompt is that of every benchmark.
        let changed_prompts = options.prompts.changes();
        let mut replacements = changed_texts.clone();
        let mut imposed_system_prompt: Option<Arc<str>> = None;
        if changed_prompts.contains_key("system") {
            let text = &options.prompts.system;
            if let Some(name) = set.system_text {
                replacements.entry(name.to_owned()).or_insert_with(|| text.clone());
            } else {
                imposed_system_prompt = Some(text.as_str().into());
            }
        }
        let has_users_prompts = imposed_system_prompt.is_some()
            || replacements.keys().any(|name| own_texts.contains_key(name));

        let data: &dyn StoredData = match self.importer {
            Some(importer) => &importer.store,
            None => &NoData,
        };
        let setup = Setup {
            texts: own_texts.into_iter().chain(replacements).collect(),
            changed_prompts: &changed_prompts,
            tool_selection: options.tool_selection,
            parameters: &options.parameters,
            seed: options.seed,
            benchmark: benchmark.name(),
            data,
        };
        let mut loaded = Arc::clone(benchmark).load(set, &setup)?;
        if options.tool_selection != ToolSelection::All
            && loaded.tasks.iter().all(|it| it.assignment.toolkits.is_none())
        {
            return Err(Error::Setting(format!("`{}` has no toolkits to select from", self.suite)));
        }
        if options.parameters.get(FAULTS).is_some_and(|rate| rate.parse() != Ok(0.0))
            && !loaded.settings.contains_key(FAULTS)
        {
            return Err(Error::Setting(format!(
                "the calls of `{}` cannot be made to fail; leave out `--faults`",
                self.suite
            )));
        }
        if let Some(text) = &imposed_system_prompt {
            loaded.system_prompt = text.to_string();
        } else if let Some(name) = set.system_text
            && loaded.system_prompt.is_empty()
        {
            loaded.system_prompt = setup.texts.get(name).to_owned();
        }
        let mut recorded_name = self.suite;
        if let Some(version) = &set.version {
            recorded_name = version.name.as_str();
            loaded.hash = version.requests_hash.clone();
        } else {
            for task in &mut loaded.tasks {
                task.assignment.domain = domain.to_owned();
            }
        }

        let tools: Value = loaded.tools.iter().map(|it| it.declaration()).collect();
        let opening_length =
            json!(loaded.system_prompt).to_string().len() + tools.to_string().len();
        let mut settings = Settings::default();
        settings.set("suite", format!("{recorded_name} ({:.8})", loaded.hash));
        settings.set("tool_selection", options.tool_selection.name());
        settings.set("system_prompt", loaded.system_prompt.as_str());
        settings.set("tools", tools);
        if !changed_texts.is_empty() {
            settings.set("prompts", json!(changed_texts));
        }
        let roles = self.roles_of(set, loaded.has_users, &mut settings, &mut loaded.conditions)?;
        if has_users_prompts {
            let hash = content_hash(&(&changed_texts, &loaded.system_prompt));
            loaded.conditions.push(format!("prompts {hash:.8}"));
        }
        let own_setting_names = loaded.settings.keys().cloned().collect();
        settings.0.extend(loaded.settings);

        let turns = match self.max_turns {
            Some(turns) if loaded.is_cap_fixed => turns.min(loaded.max_turns),
            Some(turns) => turns,
            None => loaded.max_turns,
        };
        upgrade::mark_lowered_turns(&mut settings, turns, loaded.max_turns);
        Ok(LoadedSet {
            benchmark: benchmark.name(),
            task_set: set.clone(),
            tasks: loaded.tasks,
            hash: loaded.hash,
            limits: Limits {
                time: options.time_limit.or(loaded.time_limit).unwrap_or(USUAL_TIME_LIMIT),
                calls: options.max_calls,
                turns,
                is_cap_fixed: loaded.is_cap_fixed,
            },
            has_tools: set.needs_native_calls || !loaded.tools.is_empty(),
            opening_length,
            episode_bytes: loaded.episode_bytes,
            opens_files: loaded.opens_files,
            why_unshareable: loaded.why_unshareable,
            imposed_system_prompt,
            roles,
            settings,
            own_setting_names,
            details: loaded.details,
            conditions: loaded.conditions,
            short_domain_names: loaded.short_domain_names,
            files: loaded.files,
            answer_keys: loaded.answer_keys,
        })
    }

    /// The other models that a set needs, and any that is to play its users. Each is added to its settings and its conditions.
    fn roles_of(
        &self,
        set: &TaskSet,
        has_users: bool,
        settings: &mut Settings,
        conditions: &mut Vec<String>,
    ) -> Result<Roles> {
        let mut roles = BTreeMap::<String, Arc<dyn Role>>::new();
        let mut names = set.roles.clone();
        if self.options.roles.contains_key(USER_ROLE) && !names.contains(&USER_ROLE) {
            if !has_users {
                return Err(Error::Setting(format!(
                    "no task of `{}` has a `user` for a model to play; leave out `--role {USER_ROLE}`",
                    self.suite
                )));
            }
            names.push(USER_ROLE);
        }
        for role in names {
            let (Some(importer), Some(model)) = (self.importer, self.options.roles.get(role))
            else {
                return Err(Error::Setting(format!(
                    "it needs a second model as its {role}; name one with `--role {role}=MODEL`"
                )));
            };
            let agent = super::model_agent(importer, model.clone())?;
            settings.set(role, agent.settings());
            conditions.push(format!("{role} {}", model.model));
            roles.insert(role.to_owned(), Arc::new(agent));
        }
        Ok(Arc::new(roles))
    }
}

/// The error for a suite of which only some sets could be loaded. `not_ready` has a line for each of the others.
fn refusal(suite: &LoadedSuite, not_ready: Vec<String>) -> Error {
    let mut lines = vec![format!("not all of `{}` is ready, so nothing is run", suite.name)];
    lines.extend(suite.readiness());
    lines.extend(not_ready);
    if !suite.sets.is_empty() {
        let names = suite.chosen_benchmarks.join(",");
        lines.push(format!("`--environments {names}` runs those that are"));
    }
    Error::Setting(lines.join("\n"))
}

/// Fails on a misspelt name in the user's prompts, which would otherwise leave our own text in place, unnoticed.
fn check_prompts(registry: &Registry, options: &RunOptions) -> Result<()> {
    for (name, texts) in &options.prompts.benchmarks {
        let Some(benchmark) = registry.named(name) else {
            let with_prompts = registry.iter().filter(|it| !it.prompts().is_empty());
            let known = with_prompts.map(|it| it.name().to_owned()).collect();
            return Err(Error::Unknown { kind: "benchmark", name: name.clone(), known });
        };
        let known: Vec<String> = benchmark.prompts().into_iter().map(|it| it.0).collect();
        if let Some(key) = texts.keys().find(|key| !known.contains(key)) {
            return Err(Error::Unknown { kind: "prompt", name: key.clone(), known });
        }
    }
    Ok(())
}
