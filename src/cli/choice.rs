//! The flags by which `evaluate`, `figures`, `report` and the exports choose runs.

use anyhow::Result;
use clap::Args;

use crate::{Reports, Selection};

#[derive(Args)]
pub struct Choice {
    /// The rule set: 2026, 2024, robust, or one of the workspace's [default: each suite's own]
    #[arg(long, value_name = "NAME")]
    pub rules: Option<String>,
    /// Only this suite
    #[arg(long, value_name = "NAME")]
    pub suite: Option<String>,
    /// Only these models, or these runs, each by enough of its id to tell; repeatable
    #[arg(long, value_name = "NAME", num_args = 1..)]
    pub models: Vec<String>,
    /// Only runs that had every tool, or only those that had just their task's toolkits
    #[arg(long, alias = "tool_selection", value_name = "SELECTION", value_parser = ["all", "domains"])]
    pub tool_selection: Option<String>,
}

impl Choice {
    /// Names that fit nothing are left for the caller to report.
    pub fn lenient(&self, reports: Reports<'_>) -> Selection {
        let Choice { rules, suite, models, tool_selection } = self;
        // DuckDB plans better with one rule set named. If that fails, so will the command's own query.
        let rules = reports.rules_for(rules.as_deref().unwrap_or_default(), suite.as_deref());
        let all = Selection {
            rules: rules.unwrap_or_default(),
            suite: suite.clone(),
            tool_selection: tool_selection.clone(),
            ..Selection::default()
        };
        let has_run_name =
            models.iter().any(|name| reports.check_names(&[("model", name)]).is_err());
        let ids = has_run_name.then(|| {
            models
                .iter()
                .map(|name| Some(reports.find_run(name, suite.as_deref()).ok()?.run_id))
                .collect()
        });
        match ids.flatten() {
            Some(run_ids) => Selection { run_ids, ..all },
            None => Selection { models: models.clone(), ..all },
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
