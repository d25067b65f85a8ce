//! Finds the run on disk that a command carries on, or says why none fits.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use serde_json::{Value, json};
use workbench_agent::secrets::blank_out_fields;
use workbench_core::episode::journal::{self, Outline};
use workbench_core::error::{Error, Result};
use workbench_core::excerpt;
use workbench_office::files::{layout, results};

use super::carry_over::PlainResults;
use super::options::Resume;
use super::plan::{Fields, Plan};
use crate::import::scan::{results_files, with_subfolders};

pub struct Earlier {
    /// How the names of its files start.
    pub stem: String,
    pub header: Fields,
}

/// One of this name whose settings differ is an error, unless another fits.
pub fn to_carry_on(root: &Path, plan: &Plan) -> Result<Option<Earlier>> {
    let (name, shard) = (&plan.options.name, plan.shard());
    if plan.options.resume.is_none() && shard.is_null() {
        return Ok(None);
    }
    // A results file that is newer than every journal is carried over into a new one.
    if PlainResults::to_carry_over(root, plan)?.is_some() {
        return Ok(None);
    }
    let mut runs = all(root, plan)?;
    match &plan.options.resume {
        // Shards find one another by their settings, so a second one would be mixed in with the first.
        None if runs.iter().any(|run| run.fits(plan)) => {
            return Err(Error::Setting(format!(
                "this shard of `{name}` is here already; pass `--resume`, or another `--name`"
            )));
        }
        None => return Ok(None),
        Some(Resume::Latest) => runs.retain(|run| text(&run.header, "model_name") == name),
        Some(Resume::Run(id)) => {
            let known: indexmap::IndexSet<_> =
                runs.iter().map(|run| text(&run.header, "run_id").to_owned()).collect();
            // The store may have given the suite a longer name since, or the run a number.
            let ending = |id: &str| {
                id.split('~').next().and_then(|it| it.split_once('/')).map(|it| it.1.to_owned())
            };
            runs.retain(|run| ending(text(&run.header, "run_id")) == ending(id));
            if runs.is_empty() {
                return Err(Error::Unknown {
                    kind: "journalled run",
                    name: id.to_owned(),
                    known: known.into_iter().collect(),
                });
            }
        }
    }
    if let Some((at, _)) = furthest_on(root, plan, &runs)? {
        return Ok(Some(runs.swap_remove(at)));
    }
    let count =
        |shard: &Value| shard.as_str().and_then(|it| it.split_once('/')).map(|it| it.1.to_owned());
    let is_sibling = |run: &Earlier| {
        !shard.is_null()
            && count(run.shard()) == count(&shard)
            && run.settings() == &json!(plan.settings)
    };
    if runs.iter().any(is_sibling) {
        Ok(None)
    } else {
        runs.first().and_then(|latest| latest.difference(plan)).map_or(Ok(None), Err)
    }
}

/// The id of the run that `--resume` would carry on, if it has finished some of the plan's attempts but not all, and how many.
pub fn unfinished(root: &Path, plan: &Plan) -> Option<(String, usize)> {
    let mut runs = all(root, plan).ok()?;
    runs.retain(|run| run.fits(plan));
    let (at, num_finished) = furthest_on(root, plan, &runs).ok()??;
    let is_under_way = (1..plan.attempts().count()).contains(&num_finished);
    is_under_way.then(|| (text(&runs[at].header, "run_id").to_owned(), num_finished))
}

/// Which of the runs to carry on, and how many of the plan's attempts it has finished. That is the latest with the plan's
/// settings, unless it was started over an unfinished one which is further on, as happens when `--resume` is forgotten.
fn furthest_on(root: &Path, plan: &Plan, runs: &[Earlier]) -> Result<Option<(usize, usize)>> {
    let mut best = None;
    for (at, run) in runs.iter().enumerate().filter(|(_, run)| run.difference(plan).is_none()) {
        let num_finished = run.finished(root, plan)?.len();
        if num_finished == plan.attempts().count() {
            return Ok(best.or(Some((at, num_finished))));
        }
        if best.is_none_or(|(_, most)| num_finished > most) {
            best = Some((at, num_finished));
        }
        // It carries on the newest results of its day, so it was not started over any older run.
        if run.header.contains_key(results::CARRIED_OVER_FROM) {
            break;
        }
    }
    Ok(best)
}

/// Latest first.
pub fn all(root: &Path, plan: &Plan) -> Result<Vec<Earlier>> {
    let mut runs = BTreeMap::new();
    for folder in with_subfolders(&root.join(plan.suite.folder))? {
        if plan.options.omits_run_key && plan.domains().all(|(domain, _)| !folder.ends_with(domain))
        {
            continue;
        }
        for file in results_files(&folder)?.0 {
            let (name, path) = (
                file.file_name().unwrap_or_default().to_string_lossy(),
                results::journal_of(&file),
            );
            let (Some([name_in_file, _, stamp]), Some(stem), true) =
                (results::name_parts(&name), layout::csv_stem(&name), path.exists())
            else {
                continue;
            };
            match journal::read_header(&path) {
                Ok(mut header) => {
                    blank_out_fields(&mut header, &plan.secrets);
                    let stamp = results::ordered_at(&header, stamp).to_owned();
                    runs.insert((stamp, stem.to_owned()), header);
                }
                Err(problem) if name_in_file == file_safe(&plan.options.name) => {
                    return Err(problem.into());
                }
                // Another run's damage is reported with the workspace's problems.
                Err(_) => {}
            }
        }
    }
    Ok(runs.into_iter().rev().map(|((_, stem), header)| Earlier { stem, header }).collect())
}

impl Earlier {
    /// Whether it is unfinished, and a run with the same settings was begun after it.
    pub fn was_started_over(&self, root: &Path, plan: &Plan) -> Result<bool> {
        let runs = all(root, plan)?;
        let mut later = runs.iter().take_while(|run| run.stem != self.stem);
        Ok(later.any(|run| run.fits(plan))
            && self.finished(root, plan)?.len() < plan.attempts().count())
    }

    pub fn fits(&self, plan: &Plan) -> bool {
        text(&self.header, "model_name") == plan.options.name && self.difference(plan).is_none()
    }

    /// The task and trial of each of the plan's attempts that it has finished.
    pub fn finished(&self, root: &Path, plan: &Plan) -> Result<HashSet<(String, u32)>> {
        let mut finished = HashSet::new();
        for (domain, _) in plan.domains() {
            let path =
                root.join(plan.suite.folder).join(domain).join(self.stem.clone() + journal::ENDING);
            if path.exists() {
                finished.extend(journal::read::<Outline>(&path)?.finished());
            }
        }
        Ok(plan
            .attempts()
            .filter_map(|(task, trial)| finished.take(&(task.assignment().task_id.clone(), trial)))
            .collect())
    }

    fn settings(&self) -> &Value {
        self.header.get("settings").unwrap_or(&Value::Null)
    }

    fn shard(&self) -> &Value {
        self.header.get("shard").unwrap_or(&Value::Null)
    }

    /// Whether it is a sample, and the plan a larger one of the same draw or else the whole suite.
    fn can_grow_into(&self, plan: &Plan) -> bool {
        let saved = &self.settings()["sample"];
        match plan.settings.get("sample") {
            _ if saved.is_null() || !plan.is_drawn_fairly => false,
            Some(given) => {
                given["seed"] == saved["seed"]
                    && given["domains"] == saved["domains"]
                    && given["size"].as_u64() >= saved["size"].as_u64()
            }
            None => saved["seed"] == plan.options.seed,
        }
    }

    fn difference(&self, plan: &Plan) -> Option<Error> {
        let mut given = plan.settings.clone();
        if self.can_grow_into(plan) {
            given.insert("sample".to_owned(), self.settings()["sample"].clone());
        }
        // A suite is shown by the name that `--suite` takes, if the store still has it.
        let its_suite =
            plan.suites.iter().find(|it| it.requests_hash == text(&self.header, "requests_hash"));
        match (changed_setting(&self.header, "settings", &given), its_suite) {
            (Some(Error::SettingChanged { name, .. }), Some(its)) if name == "suite" => {
                Some(change(&self.header, &name, [json!(its.suite), json!(plan.suite.name)]))
            }
            (None, _) if *self.shard() != plan.shard() => {
                Some(change(&self.header, "shard", [self.shard().clone(), plan.shard()]))
            }
            (changed, _) => changed,
        }
    }
}

/// The first setting that differs from those under `key` in a journal's header.
pub fn changed_setting(header: &Fields, key: &str, settings: &Fields) -> Option<Error> {
    let (saved, given) = (header.get(key).unwrap_or(&Value::Null), json!(settings));
    let mut names = settings.keys().chain(saved.as_object().into_iter().flat_map(Fields::keys));
    let name = names.find(|name| saved[name] != given[name])?;
    Some(change(header, name, [saved[name].clone(), given[name].clone()]))
}

pub(super) fn change(header: &Fields, name: &str, values: [Value; 2]) -> Error {
    let [saved, given] = values.map(|it| match it {
        Value::String(text) => text,
        Value::Null => "none".to_owned(),
        other => other.to_string(),
    });
    // A long text is shown from shortly before where the two part.
    let num_same =
        saved.chars().zip(given.chars()).take_while(|(left, right)| left == right).count();
    let shown = |text: &str| match num_same.checked_sub(40) {
        Some(skipped) => {
            format!("…{}", excerpt(&text.chars().skip(skipped + 20).collect::<String>()))
        }
        None => excerpt(text),
    };
    Error::SettingChanged {
        run_id: text(header, "run_id").to_owned(),
        name: name.to_owned(),
        saved: shown(&saved),
        given: shown(&given),
    }
}

pub fn file_safe(name: &str) -> String {
    let safe = name
        .chars()
        .take(120)
        .map(|it| if it.is_ascii_alphanumeric() || "._-+".contains(it) { it } else { '-' });
    let safe: String = safe.collect();
    if safe.starts_with('.') { format!("-{safe}") } else { safe }
}

pub fn text<'a>(header: &'a Fields, key: &str) -> &'a str {
    header.get(key).and_then(Value::as_str).unwrap_or_default()
}
