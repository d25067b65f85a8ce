//! The flags by which `evaluate`, `costs`, `figures`, `report` and the exports choose runs.

use anyhow::{Result, bail};
use clap::Args;

use crate::report::names::Names;
use crate::{Error, Reports, Selection};

/// Which runs, and the rule set that scores them.
#[derive(Args)]
pub struct Choice {
    /// The rule set: 2026, 2024, robust, one of the workspace's, or a scorer of a log [default: each suite's own]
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
    /// As [`RunChoice::unchecked`]. The rule set is named if there is only one, since DuckDB then plans better.
    pub fn unchecked(&self, reports: Reports<'_>, names: &Names) -> Selection {
        let asked = self.rules.as_deref().unwrap_or_default();
        let rules = names.rules_for(asked, self.runs.suite.as_deref());
        Selection { rules, ..self.runs.unchecked(reports, names) }
    }

    /// The selection that the flags make. It fails if a value of `--models` fits nothing.
    pub fn selection(&self, reports: Reports<'_>) -> Result<Selection> {
        let names = reports.names()?;
        let selection = self.unchecked(reports, &names);
        check_models(reports, &names, &selection)?;
        Ok(selection)
    }
}

impl RunChoice {
    /// The selection that the flags make. Values of `--models` that fit nothing are kept as models, for the caller to report.
    pub fn unchecked(&self, reports: Reports<'_>, names: &Names) -> Selection {
        let selection = Selection {
            suite: self.suite.clone(),
            tool_selection: self.tool_selection.clone(),
            models: self.split_models(reports),
            ..Selection::default()
        };
        if selection.models.iter().all(|name| names.has("model", name)) {
            return selection;
        }
        let find = |name: &String| Some(reports.find_run(name, self.suite.as_deref()).ok()?.run_id);
        let run_ids: Option<Vec<String>> = selection.models.iter().map(find).collect();
        match run_ids {
            Some(run_ids) => Selection { run_ids, models: Vec::new(), ..selection },
            None => selection,
        }
    }

    /// The values of `--models`, split at commas. A model's own name can hold a comma, so a value that names a run stays whole.
    fn split_models(&self, reports: Reports<'_>) -> Vec<String> {
        let mut models = Vec::new();
        for value in &self.models {
            let is_list = value.contains(',')
                && matches!(reports.find_run(value, None), Err(Error::Unknown { .. }));
            if is_list {
                models.extend(value.split(',').map(str::to_owned));
            } else {
                models.push(value.clone());
            }
        }
        models
    }
}

/// Fails on the first of the selection's models that has neither a run nor a published result.
pub fn check_models(reports: Reports<'_>, names: &Names, selection: &Selection) -> Result<()> {
    for name in &selection.models {
        if !names.has("model", name) && !reports.is_published_model(name)? {
            reports.find_run(name, selection.suite.as_deref())?;
            bail!("`{name}` names one run, so each of the others must too");
        }
    }
    Ok(())
}
