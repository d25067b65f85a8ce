//! Loads what `--suite` names: one of the store's WorkBench suites, or task sets from the registry.

use std::collections::BTreeMap;
use std::sync::Arc;

use indexmap::IndexSet;
use serde_json::json;
use workbench_agent::Agent;
use workbench_core::episode::{AnyBenchmark, Benchmarks, NoData, ReadyTask, Setup, TaskSet, Tasks};
use workbench_core::error::{Error, Result};
use workbench_core::json::object;
use workbench_office::Prompts;
use workbench_office::files::{layout, suite};
use workbench_office::generate::training;
use workbench_office::sandbox::with_clock;
use workbench_office::{Office, ToolSelection};

use super::options::RunOptions;
use super::plan::Fields;
use crate::import::Importer;
use crate::import::stored_suites::StoredSuite;

pub struct LoadedSuite {
    /// The suite's name in this store, which gains a hash suffix if another suite has it.
    pub name: String,
    /// Its name without such a suffix.
    pub wanted_name: String,
    /// What scores on it can be compared with.
    pub comparability_note: &'static str,
    /// The folder under which journals are written, one subfolder a domain.
    pub folder: &'static str,
    pub parts: Vec<Part>,
    /// Whether it spans several benchmarks. Each journal then has its own part's settings, so that a run can be
    /// resumed with other `--environments`.
    pub has_several_environments: bool,
    /// For WorkBench. Its runs also leave upstream's files, and a copy of it.
    pub office: Option<suite::Suite>,
}

/// One benchmark's share of a suite.
pub struct Part {
    pub benchmark: &'static str,
    pub tasks: Vec<ReadyTask>,
    pub max_turns: u32,
    pub is_cap_fixed: bool,
    pub has_tools: bool,
    /// How much memory an episode may take, where that is more than a little.
    pub episode_bytes: u64,
    /// The user's system prompt, where the benchmark has no text of its own for that to replace.
    pub imposed_system_prompt: Option<Arc<str>>,
    /// What must be the same for a run to be resumed.
    pub settings: Fields,
    /// Extra fields for the journal's header.
    pub details: Fields,
}

impl LoadedSuite {
    pub fn load(importer: &mut Importer, options: &RunOptions) -> Result<Self> {
        let (stored, registered) = (importer.store.suites()?, suite_names(&importer.benchmarks));
        match options.suite.as_ref().filter(|name| stored.iter().all(|it| it.suite != **name)) {
            Some(name) if registered.contains(name) => of_registry(importer, name, options),
            Some(name) if name == training::NAME => Err(Error::Setting(
                "a training set comes from `generate --train`, and only `serve --protocol`, `export nemo-gym` and `export sft` take it".to_owned(),
            )),
            Some(name) => {
                let known = stored.into_iter().map(|it| it.suite).chain(registered).collect();
                Err(Error::Unknown { kind: "suite", name: name.clone(), known })
            }
            None => of_store(importer, options),
        }
    }

    pub fn tasks(&self) -> impl Iterator<Item = &ReadyTask> {
        self.parts.iter().flat_map(|it| &it.tasks)
    }
}

impl Part {
    /// Adds to a journal's header what is its own, in a suite that has several.
    pub fn describe(&self, header: &mut Fields) {
        header.extend(self.details.clone());
        header.insert("part_settings".to_owned(), json!(self.settings));
    }
}

fn suite_names(benchmarks: &Benchmarks) -> IndexSet<String> {
    benchmarks.task_sets().flat_map(|it| it.1.suites).collect()
}

fn of_store(importer: &mut Importer, options: &RunOptions) -> Result<LoadedSuite> {
    if !options.environments.is_empty() || options.split.is_some() {
        return Err(Error::Setting(
            "`--environments` and `--split` are for AgentBench's suites; WorkBench has `--domains`"
                .to_owned(),
        ));
    }
    let stored = importer.choose_suite(options.suite.as_deref())?;
    of_office(importer.store.suite(&stored)?, stored, options)
}

/// A WorkBench suite, which need not be in any store.
pub fn of_office(
    suite: suite::Suite,
    stored: StoredSuite,
    options: &RunOptions,
) -> Result<LoadedSuite> {
    let office = Benchmarks::default().with(Office::new(
        &stored.suite,
        &suite,
        &options.prompts,
        options.tool_selection,
    ));
    let mut parts = Vec::new();
    for (benchmark, set) in office.task_sets() {
        let mut part = load_part(
            None,
            benchmark,
            &set,
            &stored.wanted_name,
            options,
            Some(&stored.requests_hash),
        )?;
        part.details = object(json!({
            "benchmark": benchmark.name(),
            "suite_hash": stored.suite_hash,
            "requests_hash": stored.requests_hash,
            "act_without_confirmation": !options.prompts.autonomy.is_empty(),
            "datetime_prefix": with_clock(&options.prompts.system, stored.clock),
        }));
        parts.push(part);
    }
    Ok(LoadedSuite {
        comparability_note: match stored.upstream_version.as_deref() {
            Some("v2") => {
                "scores on it can stand beside the published ones, though our prompts are not upstream's"
            }
            _ => {
                "it is not upstream's `v2`, so scores on it do not compare with the published ones"
            }
        },
        name: stored.suite,
        wanted_name: stored.wanted_name,
        folder: layout::RESULTS,
        parts,
        has_several_environments: false,
        office: Some(suite),
    })
}

fn of_registry(importer: &Importer, name: &str, options: &RunOptions) -> Result<LoadedSuite> {
    if options.tool_selection != ToolSelection::All {
        return Err(Error::Setting(format!("`{name}` has no toolkits to select from")));
    }
    check_prompts(&importer.benchmarks, &options.prompts)?;
    let mut sets: Vec<_> = importer
        .benchmarks
        .task_sets()
        .filter(|it| it.1.suites.iter().any(|suite| suite == name))
        .collect();
    let splits: IndexSet<_> = sets.iter().map(|it| it.1.split.to_owned()).collect();
    let split = options.split.clone().or_else(|| splits.first().cloned()).unwrap_or_default();
    if !splits.contains(&split) {
        return Err(Error::Unknown {
            kind: "split",
            name: split,
            known: splits.into_iter().collect(),
        });
    }
    sets.retain(|it| it.1.split == split);
    let (has_several_environments, known) =
        (sets.len() > 1, sets.iter().map(|it| it.0.name().to_owned()).collect::<Vec<_>>());
    if let Some(unknown) = options.environments.iter().find(|it| !known.contains(it)) {
        return Err(Error::Unknown { kind: "environment", name: unknown.clone(), known });
    }
    sets.retain(|it| {
        options.environments.is_empty()
            || options.environments.iter().any(|name| name == it.0.name())
    });
    // Named tasks need only their own environments to be ready.
    if has_several_environments && options.domains.is_empty() && !options.task_ids.is_empty() {
        let has_task = |set: &TaskSet| {
            options.task_ids.iter().any(|id| id.starts_with(&format!("{}-", set.name)))
        };
        if sets.iter().any(|it| has_task(&it.1)) {
            sets.retain(|it| has_task(&it.1));
        }
    }

    let (mut parts, mut missing) = (Vec::new(), Vec::new());
    for (benchmark, set) in &sets {
        match load_part(Some(importer), benchmark, set, name, options, None) {
            Ok(mut part) => {
                let domain = if has_several_environments {
                    format!("{name}-{}", set.name)
                } else {
                    name.to_owned()
                };
                part.tasks.iter_mut().for_each(|task| task.assignment.domain.clone_from(&domain));
                parts.push(part);
            }
            Err(Error::Setting(cause)) if has_several_environments => {
                missing.push((benchmark.name(), cause))
            }
            Err(other) => return Err(other),
        }
    }
    if !missing.is_empty() {
        return Err(not_ready(name, &parts, &missing));
    }
    Ok(LoadedSuite {
        name: name.to_owned(),
        wanted_name: name.to_owned(),
        comparability_note: sets.first().map_or("", |it| it.1.label),
        folder: layout::AGENTBENCH_RUNS,
        parts,
        has_several_environments,
        office: None,
    })
}

pub fn readiness(part: &Part) -> String {
    let conditions =
        part.details.get("conditions").and_then(|it| it.as_array()).into_iter().flatten();
    let conditions: String =
        conditions.filter_map(|it| it.as_str()).map(|it| format!("; {it}")).collect();
    format!("  {}: ready, with {} tasks{conditions}", part.benchmark, part.tasks.len())
}

fn not_ready(suite: &str, ready: &[Part], missing: &[(&str, String)]) -> Error {
    let mut lines = vec![format!("not all of `{suite}` is ready, so nothing is run")];
    lines.extend(ready.iter().map(readiness));
    lines.extend(missing.iter().map(|(name, cause)| format!("  {name}: not ready: {cause}")));
    let names: Vec<_> = ready.iter().map(|it| it.benchmark).collect();
    lines.extend(
        (!ready.is_empty())
            .then(|| format!("`--environments {}` runs those that are", names.join(","))),
    );
    Error::Setting(lines.join("\n"))
}

/// `hash` identifies the tasks in place of the benchmark's own. WorkBench needs no `importer`.
fn load_part(
    importer: Option<&Importer>,
    benchmark: &Arc<dyn AnyBenchmark>,
    set: &TaskSet,
    suite: &str,
    options: &RunOptions,
    hash: Option<&str>,
) -> Result<Part> {
    let (name, own) =
        (benchmark.name(), benchmark.prompts().into_iter().collect::<BTreeMap<_, _>>());
    let mut replaced = options.prompts.benchmarks.get(name).cloned().unwrap_or_default();
    replaced.retain(|key, text| own.get(key) != Some(text));
    let mut settings = object(json!({"prompts": replaced}));
    // A file that is one system prompt is that of every benchmark. WorkBench, which has no `importer`, has put it in already.
    let mut imposed_system_prompt = None;
    if options.prompts.system != Prompts::default().system && importer.is_some() {
        if set.release == "fc" && own.contains_key("fc.system") {
            replaced
                .entry("fc.system".to_owned())
                .or_insert_with(|| options.prompts.system.clone());
        } else {
            imposed_system_prompt = Some(Arc::<str>::from(options.prompts.system.as_str()));
        }
    }
    let has_own_prompts =
        imposed_system_prompt.is_some() || replaced.keys().any(|key| own.contains_key(key));
    let setup = Setup {
        texts: own.into_iter().chain(replaced).collect(),
        parameters: &options.parameters,
        seed: options.seed,
        benchmark: name,
        data: importer.map_or(&NoData, |it| &it.store),
    };
    let Tasks {
        tasks,
        max_turns,
        is_cap_fixed,
        hash: own_hash,
        mut system_prompt,
        tools,
        settings: own_settings,
        mut conditions,
        episode_bytes,
    } = benchmark.clone().load(set, &setup)?;
    if let Some(text) = &imposed_system_prompt {
        system_prompt = text.to_string();
    } else if system_prompt.is_empty() && set.release == "fc" {
        system_prompt = setup.texts.get("fc.system").to_owned();
    }

    for (role, importer) in set.roles.iter().zip(importer.into_iter().cycle()) {
        let model = options.roles.get(*role).ok_or_else(|| {
            Error::Setting(format!(
                "it needs a second model as its {role}; name one with `--role {role}=MODEL`"
            ))
        })?;
        settings.insert(
            role.to_string(),
            super::model_agent(importer, model.clone())?.settings().into(),
        );
        conditions.push(format!("{role} {}", model.model));
    }
    conditions.extend(has_own_prompts.then(|| {
        format!(
            "prompts {:.8}",
            workbench_core::content_hash(&(&settings["prompts"], &system_prompt))
        )
    }));
    settings.retain(|_, value| *value != json!({}));
    settings.extend(own_settings);
    let hash = hash.unwrap_or(&own_hash);
    let mut all = object(json!({
        "suite": format!("{suite} ({hash:.8})"),
        "tool_selection": options.tool_selection.name(),
        "system_prompt": system_prompt,
        "tools": tools.iter().map(|it| it.declaration()).collect::<Vec<_>>(),
    }));
    all.extend(settings);
    let details = object(json!({
        "benchmark": name,
        "task_set": set.name,
        "release": set.release,
        "split": set.split,
        "label": set.label,
        "conditions": conditions,
        "num_tasks": tasks.len(),
        "suite_hash": hash,
        "requests_hash": hash,
    }));
    Ok(Part {
        benchmark: name,
        tasks,
        max_turns,
        is_cap_fixed,
        has_tools: set.release == "fc" || !tools.is_empty(),
        episode_bytes,
        imposed_system_prompt,
        settings: all,
        details,
    })
}

/// A misspelt name would otherwise leave our own text in place, unnoticed.
fn check_prompts(benchmarks: &Benchmarks, prompts: &Prompts) -> Result<()> {
    for (name, texts) in &prompts.benchmarks {
        let unknown = || Error::Unknown {
            kind: "benchmark",
            name: name.clone(),
            known: benchmarks.iter().map(|it| it.name().to_owned()).collect(),
        };
        let known: Vec<_> = benchmarks
            .iter()
            .find(|it| it.name() == name)
            .ok_or_else(unknown)?
            .prompts()
            .into_iter()
            .map(|it| it.0)
            .collect();
        if let Some(key) = texts.keys().find(|key| !known.contains(key)) {
            return Err(Error::Unknown { kind: "prompt", name: key.clone(), known });
        }
    }
    Ok(())
}
