//! The report's runs, each under the one name that every view and sentence uses.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use workbench_core::error::Result;

use crate::report::Run;
use crate::report::scores::Group;

#[derive(Serialize)]
pub struct ShownRun<'a> {
    #[serde(skip)]
    pub run: &'a Run,
    pub suite: &'a str,
    pub run_id: &'a str,
    model: &'a str,
    pub name: String,
    /// Set if rule sets judge it.
    pub standing: Option<Standing>,
}

/// What the page needs of a row of the `leaderboard` view.
#[derive(Deserialize, Serialize)]
pub struct Standing {
    #[serde(skip_serializing)]
    run_id: String,
    pub rules: String,
    tool_selection: String,
    /// Such as faults, or a model as the user.
    pub conditions: Option<String>,
    is_scripted: bool,
    is_complete: bool,
    num_trials: Option<u64>,
    sample_size: Option<u64>,
    side_effect_low: Option<f64>,
    side_effect_high: Option<f64>,
}

impl<'a> ShownRun<'a> {
    /// The groups' runs, in their order.
    pub fn all_of(groups: &'a [Group]) -> Result<Vec<ShownRun<'a>>> {
        let mut runs = Vec::new();
        for group in groups {
            let mut standings: HashMap<String, Standing> = HashMap::new();
            if group.runs.iter().all(|run| run.has_rule_sets) {
                let rows: Vec<Standing> = group.rows.records()?;
                standings.extend(rows.into_iter().map(|it| (it.run_id.clone(), it)));
            }
            for run in &group.runs {
                let standing = standings.remove(&run.run_id);
                let name = marked(&run.model, standing.as_ref());
                let Run { suite, run_id, model, .. } = run;
                runs.push(ShownRun { run, suite, run_id, model, name, standing });
            }
        }

        let mut namesakes: HashMap<(&str, String), Vec<usize>> = HashMap::new();
        for (at, run) in runs.iter().enumerate() {
            namesakes.entry((run.suite, run.name.clone())).or_default().push(at);
        }
        for places in namesakes.into_values() {
            let alike: Vec<&Run> = places.iter().map(|at| runs[*at].run).collect();
            for (at, name) in places.into_iter().zip(Run::short_names(&alike)) {
                runs[at].name = marked(&name, runs[at].standing.as_ref());
            }
        }
        Ok(runs)
    }
}

/// The name, and after it all that sets the run apart from a model's one whole try with every tool.
fn marked(name: &str, standing: Option<&Standing>) -> String {
    let Some(standing) = standing else { return name.to_owned() };
    let mut marks = Vec::new();
    if standing.tool_selection != "all" {
        marks.push("own toolkits".to_owned());
    }
    if standing.is_scripted && !name.contains("scripted") {
        marks.push("scripted".to_owned());
    }
    if let Some(count @ 2..) = standing.num_trials {
        marks.push(format!("{count} trials"));
    }
    marks.extend(standing.conditions.clone());
    if !standing.is_complete {
        marks.push(if standing.sample_size.is_some() { "sample" } else { "partial" }.to_owned());
    }
    if marks.is_empty() { name.to_owned() } else { format!("{name} ({})", marks.join(", ")) }
}
