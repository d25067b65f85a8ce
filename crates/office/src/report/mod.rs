//! What WorkBench shows beyond what every benchmark does: its leaderboard, its replays and upstream's published counts.

mod errors;
pub mod explanation;
pub mod hard_audit;
mod hard_scores;
mod leaderboard;
mod probe_audit;
mod published;
mod remarks;

use leaderboard::RunRow;
use workbench_core::database::{CollectedRows, Database, Rows};
use workbench_core::error::Result;
use workbench_core::report::{
    Detail, EpisodeChoice, Published, PublishedCheck, Run, Scoreboard, Selection, Sheet, Visit,
    json_list,
};

use crate::files::layout::long_domain_name;
use crate::generate::DEFAULT_SEED;

const LEADERBOARD: &str = sql!("report/selections", "leaderboard");

/// The scoreboard of every run that is judged by rule sets.
pub struct Leaderboard;

impl Scoreboard for Leaderboard {
    fn covers(&self, run: &Run) -> bool {
        run.has_rule_sets
    }

    fn scores(
        &self,
        database: &Database,
        selection: &Selection,
        _: &[Run],
    ) -> Result<CollectedRows> {
        database.select(LEADERBOARD, &[&selection.to_json()])?.collected()
    }

    fn sheets(
        &self,
        database: &Database,
        selection: &Selection,
        scores: &CollectedRows,
        detail: Detail,
    ) -> Result<Vec<Sheet>> {
        let runs: Vec<RunRow> = scores.records()?;
        let mut sheets = Vec::new();
        if detail.lists_errors {
            sheets.extend(errors::sheets(database, selection, &runs)?);
        }
        let suites = runs.chunk_by(|left, right| left.suite == right.suite);
        if detail.is_brief {
            sheets.extend(suites.flat_map(|runs| leaderboard::ranking(selection, runs)));
            return Ok(sheets);
        }

        let domains: Vec<RunRow> = domain_results(database, selection, &runs)?.records()?;
        let hard_suites: Vec<String> = database.values(sql!("report/hard", "has_cases"), &[])?;
        let has_every_domain = selection.domains.is_empty();
        for runs in suites {
            let RunRow { suite, rules, .. } = &runs[0];
            sheets.extend(leaderboard::ranking(selection, runs));
            if has_every_domain {
                sheets.extend(leaderboard::trials(database, runs)?);
            }
            let domains: Vec<&RunRow> = domains.iter().filter(|it| it.suite == *suite).collect();
            if detail.is_by_domain {
                sheets.push(leaderboard::domain_rows(&domains));
            } else {
                sheets.extend(leaderboard::domain_columns(&domains));
            }
            if has_every_domain && hard_suites.contains(suite) {
                sheets.extend(hard_scores::sheets(database, suite, &id_list(runs), rules)?);
            }
        }

        // Someone who is only trying the built-in suite has no models of their own to look at.
        let has_every_run = has_every_domain
            && selection.suite.is_none()
            && selection.models.is_empty()
            && selection.run_ids.is_empty();
        if has_every_run && runs.iter().any(|run| run.suite == format!("seed-{DEFAULT_SEED}")) {
            let hint = "`--published` lists every published model.";
            sheets
                .extend(published::results(database)?.scores.map(|it| it.with_short_form(3, hint)));
        }
        Ok(sheets)
    }

    fn detail_rows(
        &self,
        database: &Database,
        selection: &Selection,
        scores: &CollectedRows,
        detail: Detail,
    ) -> Result<Option<CollectedRows>> {
        let runs: Vec<RunRow> = scores.records()?;
        let rows = if detail.lists_errors {
            errors::notable_episodes(database, selection, &runs)?
        } else if detail.is_by_domain {
            domain_results(database, selection, &runs)?
        } else {
            return Ok(None);
        };
        rows.collected().map(Some)
    }

    // Programs read the leaderboard's columns from `evaluate`, whatever else the store holds.
    fn kept_columns(&self) -> Option<&'static str> {
        Some(LEADERBOARD)
    }

    fn domain_of_title(&self, title: &str) -> Option<String> {
        let domain = long_domain_name(title);
        if domain == title { None } else { Some(domain.to_owned()) }
    }

    fn explain(
        &self,
        database: &Database,
        episodes: EpisodeChoice<'_>,
        visit: Visit<'_>,
    ) -> Result<()> {
        explanation::for_each_replayed(database, episodes, visit)
    }

    fn published_suites(&self) -> &'static [&'static str] {
        &["v2"]
    }

    fn published(&self, database: &Database, _: &str) -> Result<Option<Published>> {
        published::results(database).map(Some)
    }

    fn check_published(&self, database: &Database) -> Result<Vec<PublishedCheck>> {
        published::checks(database)
    }
}

/// The rows of the `domain_results` view for these runs, in their order.
fn domain_results<'a>(
    database: &'a Database,
    selection: &Selection,
    runs: &[RunRow],
) -> Result<Rows<'a>> {
    database.select(sql!("report/domain_results"), &[&selection.to_json(), &id_list(runs)])
}

/// The runs' ids as a JSON list.
fn id_list(runs: &[RunRow]) -> String {
    json_list(runs.iter().map(|run| &run.run_id))
}
