//! What AgentBench shows beyond what every benchmark does: its own metrics, the Overall Score, the published scores, and
//! what each failed sample should have done.

mod overall;
mod sample;
mod scores;
mod wording;

use std::collections::HashMap;

use rayon::prelude::*;
use workbench_core::database::{CollectedRows, Database};
use workbench_core::error::Result;
use workbench_core::report::{
    Depth, Detail, EpisodeChoice, Explanation, Published, Run, Scoreboard, Selection, Sheet,
    TestedPair, TextView, Visit, json_list,
};

use self::sample::SampleDetails;

/// The environments' short names, in the paper's order.
pub const ENVIRONMENTS: [&str; 8] = ["os", "db", "kg", "dcg", "ltp", "hh", "ws", "wb"];

/// The suites of the two releases. Every imported run is of one of them.
const RELEASES: [&str; 2] = ["agentbench-v0.2", "agentbench-fc"];

const TEXT_VIEWS: &[TextView] = &[
    TextView {
        name: "agentbench.samples",
        task_set: "task",
        text_columns: &["question", "labels", "result"],
    },
    TextView { name: "agentbench.messages", task_set: "task", text_columns: &["content", "tool"] },
];

/// How many samples are explained side by side, and so are in memory together.
const SAMPLES_AT_ONCE: usize = 512;

/// The scoreboard of AgentBench's runs, whether they were made here or imported.
pub struct Scores;

impl Scoreboard for Scores {
    fn covers(&self, run: &Run) -> bool {
        is_own_suite(&run.suite)
    }

    fn scores(
        &self,
        database: &Database,
        selection: &Selection,
        _: &[Run],
    ) -> Result<CollectedRows> {
        database.select(sql!("report/scores"), &[&selection.to_json()])?.collected()
    }

    fn sheets(
        &self,
        database: &Database,
        selection: &Selection,
        rows: &CollectedRows,
        _: Detail,
    ) -> Result<Vec<Sheet>> {
        let rows: Vec<scores::TaskSetScore> = rows.records()?;
        let selection = selection.to_json();
        let totals: Vec<overall::Overall> =
            database.records(sql!("report/overall"), &[&selection])?;
        let mut passed_over: Vec<scores::PassedOver> = Vec::new();
        // Most stores have none, which is far quicker to find out than their scores are.
        let has_any: Vec<bool> = database.values(sql!("report/lookups", "has_passed_over"), &[])?;
        if has_any.contains(&true) && rows.iter().any(|it| !it.is_own()) {
            passed_over = database.records(sql!("report/lookups", "passed_over"), &[&selection])?;
        }
        let mut sheets = Vec::new();
        for rows in rows.chunk_by(|left, right| left.suite == right.suite) {
            let suite = &rows[0].suite;
            sheets.push(scores::sheet(suite, rows, &passed_over));
            sheets.extend(overall::sheets(database, suite, &totals)?);
        }
        Ok(sheets)
    }

    fn explain(
        &self,
        database: &Database,
        episodes: EpisodeChoice<'_>,
        visit: Visit<'_>,
    ) -> Result<()> {
        // Upstream names a sample as `TASK/INDEX`.
        let task_id = episodes.task_id.map(|id| id.replacen('/', "-", 1));
        let episodes = EpisodeChoice { task_id: task_id.as_deref(), ..episodes };
        if episodes.depth != Depth::Diagnosis {
            return episodes.for_each_recorded(database, visit);
        }
        let run_ids = json_list(episodes.run_ids);
        let details: Vec<SampleDetails> =
            database.records(sql!("report/samples"), &[&run_ids, &task_id])?;
        let mut by_episode: HashMap<Option<i64>, SampleDetails> =
            details.into_iter().map(|it| (Some(it.episode_id), it)).collect();
        // Explaining a wrong change to a table waits on a helper process, so many samples are explained at once.
        let mut waiting: Vec<(Explanation, Option<SampleDetails>)> = Vec::new();
        let mut explain_waiting = |waiting: &mut Vec<(Explanation, Option<SampleDetails>)>| {
            let explained = waiting.par_drain(..).map(|(mut episode, details)| {
                if let Some(details) = details {
                    details.add_to(&mut episode);
                }
                episode
            });
            explained.collect::<Vec<_>>().into_iter().try_for_each(&mut *visit)
        };
        episodes.for_each_recorded(database, &mut |episode: Explanation| {
            let details = by_episode.remove(&episode.episode_id);
            waiting.push((episode, details));
            if waiting.len() < SAMPLES_AT_ONCE { Ok(()) } else { explain_waiting(&mut waiting) }
        })?;
        explain_waiting(&mut waiting)
    }

    fn compare_overall(
        &self,
        database: &Database,
        pairs: &[TestedPair<'_>],
    ) -> Result<HashMap<usize, String>> {
        overall::comparisons(database, pairs)
    }

    fn collection(&self) -> Option<&'static str> {
        Some("agentbench")
    }

    fn withholds_text(&self, benchmark: &str, suite: &str) -> Option<&'static str> {
        // The starter suites' pages are ours.
        if benchmark != "wb" || suite.starts_with("starter") || !is_own_suite(suite) {
            return None;
        }
        Some("Its text is left out, since Mind2Web's authors ask that it not be shared.")
    }

    fn text_views(&self) -> &'static [TextView] {
        TEXT_VIEWS
    }

    fn published_suites(&self) -> &'static [&'static str] {
        &RELEASES
    }

    fn published(&self, database: &Database, suite: &str) -> Result<Option<Published>> {
        let rows = database.select(sql!("report/lookups", "published"), &[&suite])?.collected()?;
        Ok(Some(Published { rows, scores: None, costs: None }))
    }
}

/// Whether the suite is one of AgentBench's. A benchmark's name does not tell, since another harness may have a `db` too.
fn is_own_suite(suite: &str) -> bool {
    let environments = crate::environments::all();
    environments.task_sets().any(|(_, set)| set.is_in(suite))
}

/// The agent and, where it has several imported runs, the folder that tells this one apart.
fn name_of_imported(run_id: &str) -> &str {
    run_id.split_once('/').map_or(run_id, |(_suite, name)| name)
}
