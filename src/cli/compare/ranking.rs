//! The page that ranks three or more runs.

use std::collections::HashMap;

use anyhow::Result;
use serde::Deserialize;
use workbench_core::counted;
use workbench_core::report::{Run, Sheet, rank_range, who_is_first};

use crate::report::ranks::Ranking;
use crate::report::scores::score_cells;

/// A row of `rank_runs`.
#[derive(Deserialize)]
struct Ranked {
    suite: String,
    task_set: String,
    run_id: String,
    is_scripted: bool,
    score: Option<f64>,
    score_low: Option<f64>,
    score_high: Option<f64>,
    num_episodes: u64,
    num_planned: u64,
    rank_best: Option<u64>,
    rank_worst: Option<u64>,
    conditions: Option<String>,
}

/// A table for each group of runs that can be compared, and then which of each could be first.
pub fn page(runs: &[&Run], ranking: &Ranking) -> Result<Vec<Sheet>> {
    let rows: Vec<Ranked> = ranking.rows.records()?;
    let ids = runs.iter().map(|run| run.run_id.as_str());
    let names: HashMap<&str, String> = ids.zip(Run::short_names(runs)).collect();
    let name_of = |row: &Ranked| {
        let task_set_id = format!("{}/{}", row.run_id, row.task_set);
        let found = names.get(row.run_id.as_str()).or(names.get(task_set_id.as_str()));
        let name = found.unwrap_or(&row.run_id);
        if row.is_scripted && !name.contains("scripted") {
            return format!("{name} (scripted)");
        }
        name.clone()
    };

    let mut sheets = Vec::new();
    let mut ending =
        vec!["Each rank is a 95% range, from paired tests corrected for their number.".to_owned()];
    if ranking.num_changed_tasks > 0 {
        let changed = counted(ranking.num_changed_tasks, "task");
        ending.push(format!("Not paired where their text or checksum differs: {changed}."));
    }
    if rows.iter().any(|row| row.rank_best.is_none()) {
        ending.push("Only a whole run or a fair sample has a rank.".to_owned());
    }
    for group in rows.chunk_by(|left, right| left.place() == right.place()) {
        let place = group[0].place();
        let are_rates = group.iter().filter_map(|it| it.score).all(|it| (0.0..=1.0).contains(&it));
        let cells = group.iter().map(|row| {
            let [score, range] = score_cells(row.score, row.score_low, row.score_high, are_rates);
            let answered = format!("{} of {}", row.num_episodes, row.num_planned);
            vec![name_of(row), rank_range(row.rank_best, row.rank_worst), answered, score, range]
        });
        let titles = ["run", "rank", "answered", "score", "95% interval"];
        let sheet = Sheet::new(&format!("the ranking{place}"), &titles, cells);
        sheets
            .push(sheet.with_numbers(1..5).with_optional(&["answered"]).of_suite(&group[0].suite));

        let num_ranked = group.iter().filter(|row| row.rank_best.is_some()).count();
        let leaders: Vec<String> =
            group.iter().filter(|row| row.rank_best == Some(1)).map(name_of).collect();
        if num_ranked < 2 {
            ending.push(format!("There are no two runs to rank{place}."));
        } else {
            ending.push(who_is_first(&leaders, &place));
        }
    }
    sheets.push(Sheet::text(ending));
    Ok(sheets)
}

impl Ranked {
    /// The words that tell its table from the others, with a space before them. Most runs need none.
    fn place(&self) -> String {
        let mut text = String::new();
        if self.task_set != self.suite {
            text += &format!(" on {}", self.task_set);
        }
        if let Some(conditions) = &self.conditions {
            text += &format!(" ({conditions})");
        }
        text
    }
}
