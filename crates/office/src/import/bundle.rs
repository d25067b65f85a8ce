//! WorkBench's files in a bundle, which has them in a workspace's layout.

use arrow::json::writer::LineDelimited;
use serde_json::{Map, Value, json};
use workbench_core::database::{Database, json_writer};
use workbench_core::episode::spending;
use workbench_core::error::{InputError, Result};
use workbench_core::import::{BundleFiles, Intake, RunFile};
use workbench_core::{file_name, folders};

use super::choose_suite;
use crate::files::{layout, results};
use crate::{scoring, stored};

pub fn pack_suite(
    intake: &Intake<'_>,
    suite: Option<&str>,
    files: &mut BundleFiles,
) -> Result<String> {
    for rule_set in scoring::rule_sets(intake.store)? {
        if rule_set.source.is_some() {
            let path = format!("{}/{}.sql", folders::RULES, rule_set.rules);
            files.insert(path, rule_set.sql.into_bytes());
        }
    }
    if suite.is_none() {
        return Ok(String::new());
    }
    let chosen = choose_suite(intake, suite)?;
    files.extend(stored::suite(intake.store, &chosen)?.files(json!({"name": chosen.wanted_name}))?);
    Ok(chosen.wanted_name)
}

pub fn pack_results(
    store: &Database,
    file: &RunFile,
    suite_name: &str,
    files: &mut BundleFiles,
) -> Result<()> {
    let folder = format!("{}/{}", folders::RESULTS, file.folder);
    let mut stem = file.name.clone();
    if let Some(location) = &file.location {
        let journal = results::journal_of(location);
        let paths = [
            location.clone(),
            spending::log_of(&journal),
            journal,
            results::sidecar_of(location),
            results::traces_of(location),
        ];
        for path in paths.iter().filter(|it| it.exists()) {
            let content = std::fs::read(path).map_err(|cause| InputError::new(path, cause))?;
            files.insert(format!("{folder}/{}", file_name(path)), content);
        }
        if file.ground_truth_version == suite_name {
            return Ok(());
        }
        if let Some(own_stem) = layout::results_stem(&file_name(location)) {
            stem = own_stem.to_owned();
        }
    } else {
        // The store has all that a results file has.
        let content = files.entry(format!("{folder}/{stem}.jsonl")).or_default();
        let mut writer = json_writer::<_, LineDelimited>(content);
        for batch in store.select(sql!("import/results_files", "episodes"), &[&file.content_id])? {
            writer.write(&batch?)?;
        }
        writer.finish()?;
    }

    let mut sidecar: Map<String, Value> =
        serde_json::from_str(file.sidecar.as_deref().unwrap_or("{}"))?;
    sidecar.insert("ground_truth_version".to_owned(), json!(suite_name));
    files.insert(format!("{folder}/{stem}_meta.json"), serde_json::to_vec_pretty(&sidecar)?);
    Ok(())
}
