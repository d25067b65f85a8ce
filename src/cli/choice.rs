//! The flags by which `evaluate`, `costs`, `figures`, `report` and the exports choose runs.

use anyhow::Result;
use clap::Args;

use crate::{Error, Reports, Selection};

/// Which runs, and the rule set that scores them.
#[derive(Args)]
pub struct Choice {
    /// The rule set: 2026, 2024, robust, or one of the workspace's [default: each suite's own]
    #[arg(long, value_name = "NAME")]
    pub rules: Option<String>,
    #[command(flatten)]
    pub runs: RunChoice,
}

/// Which runs.
#[derive(Args)]
pub struct RunChoice {
    /// Only this suite
    #[arg(long, value_name = "NAME")]
    pub suite: Option<String>,
    /// Only these models, or these runs, each by enough of its id to tell
    #[arg(long, value_name = "NAME", num_args = 1..)]
    pub models: Vec<String>,
    /// Only runs that had every tool, or only those that had just their task's toolkits
    #[arg(long, value_name = "SELECTION", value_parser = ["all", "domains"])]
    pub tool_selection: Option<String>,
}

impl Choice {
    /// Names that fit nothing are left for the caller to report.
    pub fn lenient(&self, reports: Reports<'_>) -> Selection {
        Selection { rules: self.rule_set(reports), ..self.runs.lenient(reports) }
    }

    pub fn selection(&self, reports: Reports<'_>) -> Result<Selection> {
        Ok(Selection { rules: self.rule_set(reports), ..self.runs.selection(reports)? })
    }

    /// DuckDB plans better with one rule set named. If finding it fails, so will the command's own query.
    fn rule_set(&self, reports: Reports<'_>) -> String {
        let asked = self.rules.as_deref().unwrap_or_default();
        reports.rules_for(asked, self.runs.suite.as_deref()).unwrap_or_default()
    }
}

impl RunChoice {
    /// The values of `--models`, split at commas. A model's own name can hold a comma, so a value that names a run stays whole.
    pub fn names(&self, reports: Reports<'_>) -> Vec<String> {
        let mut names = Vec::new();
        for value in &self.models {
            let is_list = value.contains(',')
                && matches!(reports.find_run(value, None), Err(Error::Unknown { .. }));
            if is_list {
                names.extend(value.split(',').map(str::to_owned));
            } else {
                names.push(value.clone());
            }
        }
        names
    }

    /// Names that fit nothing are left for the caller to report.
    pub fn lenient(&self, reports: Reports<'_>) -> Selection {
        let models = self.names(reports);
        let all = Selection {
            suite: self.suite.clone(),
            tool_selection: self.tool_selection.clone(),
            ..Selection::default()
        };
        if models.iter().all(|name| reports.check_names(&[("model", name)]).is_ok()) {
            return Selection { models, ..all };
        }
        let run_ids: Option<Vec<String>> = models
            .iter()
            .map(|name| Some(reports.find_run(name, self.suite.as_deref()).ok()?.run_id))
            .collect();
        match run_ids {
            Some(run_ids) => Selection { run_ids, ..all },
            None => Selection { models, ..all },
        }
    }

    pub fn selection(&self, reports: Reports<'_>) -> Result<Selection> {
        let selection = self.lenient(reports);
        for name in selection.models.iter().filter(|name| !reports.is_published_model(name)) {
            if reports.check_names(&[("model", name)]).is_err() {
                reports.find_run(name, self.suite.as_deref())?;
                anyhow::bail!("`{name}` names one run, so each of the others must too");
            }
        }
        Ok(selection)
    }
}
