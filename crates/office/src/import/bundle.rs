//! WorkBench's files in a bundle, which has them in a workspace's layout.

use arrow::json::writer::LineDelimited;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use workbench_core::database::{Database, json_writer};
use workbench_core::episode::spending;
use workbench_core::error::{InputError, Result};
use workbench_core::import::{BundleFiles, Intake, RunFile};
use workbench_core::{file_name, folders};

use super::choose_suite;
use crate::files::{layout, results};
use crate::{companies, scoring, stored};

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
    // A training set's companies are packed with their journals.
    if !chosen.is_training_set {
        files.extend(
            stored::suite(intake.store, &chosen)?.files(json!({"name": chosen.wanted_name}))?,
        );
    }
    Ok(chosen.wanted_name)
}

pub fn pack_results(
    store: &Database,
    file: &RunFile,
    suite_name: &str,
    files: &mut BundleFiles,
) -> Result<()> {
    let company = pack_company(store, file, files)?;
    let suite_name = company.as_deref().unwrap_or(suite_name);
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

/// If the file is of a training set, packs the copy of its company that a run keeps, and returns the company's name.
fn pack_company(
    store: &Database,
    file: &RunFile,
    files: &mut BundleFiles,
) -> Result<Option<String>> {
    #[derive(Deserialize)]
    struct Company {
        suite_id: i64,
        domain: String,
        company: String,
        company_hash: String,
    }
    let found: Option<Company> = store.record(sql!("companies", "of_part"), &[&file.content_id])?;
    let Some(Company { suite_id, domain, company, company_hash }) = found else { return Ok(None) };
    let suite = companies::whole(store, suite_id, &domain)?;
    for (path, bytes) in suite.files(json!({"name": company}))? {
        files.insert(format!("{}/{company_hash}/{path}", layout::SUITE_COPIES), bytes);
    }
    Ok(Some(company))
}
