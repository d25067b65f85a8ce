//! Upstream's error report, which `--print-errors` asks for.

use serde::Deserialize;
use workbench_core::database::{Database, Rows};
use workbench_core::error::Result;
use workbench_core::report::{Selection, Sheet};

use super::id_list;
use super::leaderboard::{RunRow, with_rate};

#[derive(Deserialize)]
struct NotableEpisode {
    run_id: String,
    task_id: String,
    verdict: String,
    task: String,
    ground_truth_actions: Vec<String>,
    predicted_actions: Vec<String>,
    error: String,
    final_answer: Option<String>,
}

/// A row of `error_summary`.
#[derive(Deserialize)]
struct Measure {
    run_id: String,
    measure: String,
    num_episodes: u64,
    out_of: u64,
    share: Option<f64>,
}

/// The runs' failures that no flag explains, and their passes that are not exact matches.
pub fn notable_episodes<'a>(
    database: &'a Database,
    selection: &Selection,
    runs: &[RunRow],
) -> Result<Rows<'a>> {
    database.select(sql!("report/notable_episodes"), &[&selection.to_json(), &id_list(runs)])
}

/// For each run, its notable episodes and then the count of each flag.
pub fn sheets(database: &Database, selection: &Selection, runs: &[RunRow]) -> Result<Vec<Sheet>> {
    let episodes: Vec<NotableEpisode> = notable_episodes(database, selection, runs)?.records()?;
    let measures: Vec<Measure> =
        database.records(sql!("report/error_summary"), &[&selection.to_json(), &id_list(runs)])?;
    let mut sheets = Vec::new();
    for run in runs {
        let heading = format!("Run {}, {} tasks answered", run.run_id, run.answered());
        sheets.push(Sheet::text([heading]));
        let notable = episodes.iter().filter(|it| it.run_id == run.run_id);
        sheets.extend(notable.map(NotableEpisode::sheet));
        let rows = measures.iter().filter(|it| it.run_id == run.run_id).map(|it| {
            vec![it.measure.clone(), with_rate(it.num_episodes, it.share), it.out_of.to_string()]
        });
        sheets.push(Sheet::new("", &["measure", "episodes", "out of"], rows).with_numbers(1..3));
    }
    Ok(sheets)
}

impl NotableEpisode {
    fn sheet(&self) -> Sheet {
        let mut lines = vec![format!("{}: {}", self.task_id, self.verdict)];
        let mut add = |label: &str, text: &str| lines.push(format!("  {label:<7} {text}"));
        add("task", &self.task);
        for (label, actions) in
            [("key", &self.ground_truth_actions), ("agent", &self.predicted_actions)]
        {
            add(label, actions.first().map_or("(no actions)", String::as_str));
            for action in actions.iter().skip(1) {
                add("", action);
            }
        }
        if !self.error.is_empty() {
            add("error", &self.error);
        }
        if let Some(answer) = &self.final_answer {
            add("answer", answer);
        }
        Sheet::text(lines)
    }
}
