//! What `audit` shows of a suite that has no answer keys to check: what no skill scores on it, and its known flaws.

use anyhow::Result;
use serde::Deserialize;
use workbench_core::database::CollectedRows;
use workbench_core::report::Sheet;

use crate::{Reports, Workspace};

/// A row of `agentbench.floors_of`, in which scores are in percent.
#[derive(Deserialize)]
pub struct Floor {
    pub environment: String,
    withheld: Option<String>,
    num_tasks: Option<u64>,
    idle_score: Option<f64>,
    random_score: Option<f64>,
    overall_score: Option<f64>,
    pub flawed_tasks: Vec<String>,
}

/// Plays the suite with no skill, and gives a [`Floor`] for each environment. `None` if it has no environments.
pub fn measure(workspace: &Workspace, suite: &str) -> Result<Option<CollectedRows>> {
    let played = crate::run::floors::play_without_skill(&workspace.importer, suite)?;
    if played.is_empty() {
        return Ok(None);
    }
    let played = serde_json::to_string(&played)?;
    let store = workspace.reports().store;
    Ok(Some(store.select(sql!("agentbench/lookups", "floors"), &[&suite, &played])?.collected()?))
}

pub fn sheet(suite: &str, floors: &[Floor]) -> Sheet {
    let percent = |score: Option<f64>| score.map(|it| format!("{it:.1}%")).unwrap_or_default();
    let rows = floors.iter().map(|it| {
        vec![
            it.environment.clone(),
            it.num_tasks.unwrap_or(0).to_string(),
            percent(it.idle_score),
            percent(it.random_score),
            it.flawed_tasks.len().to_string(),
        ]
    });
    let titles = ["environment", "tasks", "doing nothing", "random legal play", "known flaws"];
    let mut sheet = Sheet::new("what no skill scores", &titles, rows).of_suite(suite);
    for floor in floors {
        if let Some(reason) = &floor.withheld {
            sheet.notes.push(format!("`{}` was not played: {reason}", floor.environment));
        }
    }
    if let [first, _, ..] = floors {
        sheet.notes.push(match first.overall_score {
            Some(score) => format!(
                "With the better of the two in each, no skill at all earns an overall score of {score:.2}."
            ),
            None => "An overall score needs every environment.".to_owned(),
        });
    }
    sheet
}

impl Reports<'_> {
    /// The AgentBench suites of which the store has runs.
    pub(crate) fn agentbench_suites(self) -> crate::Result<Vec<String>> {
        self.store.values(sql!("agentbench/lookups", "suites"), &[])
    }
}
