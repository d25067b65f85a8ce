//! The scores of the runs that a selection chose, each as its benchmark's scoreboard shows it.

use serde::Deserialize;
use workbench_core::database::{CollectedRows, Database};
use workbench_core::error::Result;
use workbench_core::report::{
    Detail, Published, PublishedCheck, RANK_NOTE, Scoreboard, Sheet, Trials, interval, json_list,
    percent, rank_range, who_is_first,
};

use super::ranks::Ranks;
use super::{Reports, Run, Selection};

const RUN_SCORES: &str = sql!("report/runs", "scores");

/// The runs that a selection shows, which are mostly each model's latest, with their scores.
pub struct Scores<'a> {
    database: &'a Database,
    selection: &'a Selection,
    /// A group for each scoreboard that has a run to show.
    pub groups: Vec<Group>,
    ranks: Ranks,
}

/// The runs that one scoreboard shows, with their scores.
pub struct Group {
    pub(super) scoreboard: &'static dyn Scoreboard,
    /// In the order of their rows.
    pub runs: Vec<Run>,
    pub rows: CollectedRows,
}

/// The scoreboard of a benchmark that has none of its own, which shows the `run_scores` view.
pub(super) struct RunScores;

/// A row of `run_scores`.
#[derive(Deserialize)]
struct RunScore {
    suite: String,
    task_set: String,
    conditions: Option<String>,
    run_id: String,
    model: String,
    score: Option<f64>,
    score_low: Option<f64>,
    score_high: Option<f64>,
    harm_rate: Option<f64>,
    num_episodes: u64,
    num_planned: u64,
    rank_best: Option<u64>,
    rank_worst: Option<u64>,
}

/// A run whose scorer a reader could mistake.
#[derive(Deserialize)]
struct NamedScorer {
    run_id: String,
    scorer_name: String,
}

impl<'a> Reports<'a> {
    /// The scores of the runs that the selection shows. The caller must have checked its names.
    pub(crate) fn scores(self, selection: &'a Selection) -> Result<Scores<'a>> {
        #[derive(Deserialize)]
        struct Row {
            run_id: String,
        }
        let mut groups = Vec::new();
        for (scoreboard, mut allowed) in self.by_scoreboard(self.selected_runs(selection)?) {
            let rows = scoreboard.scores(self.store, selection, &allowed)?;
            let mut runs = Vec::new();
            for Row { run_id } in rows.records()? {
                runs.extend(allowed.extract_if(.., |run| run.run_id == run_id));
            }
            if !runs.is_empty() {
                groups.push(Group { scoreboard, runs, rows });
            }
        }
        let ranks = self.ranks(selection, groups.iter().map(|group| &group.rows))?;
        for group in &mut groups {
            group.rows = ranks.added_to(&group.rows)?;
        }
        Ok(Scores { database: self.store, selection, groups, ranks })
    }

    /// The domain that a flag means, which may also name it as the title of its column does.
    pub(crate) fn domain_of_title(self, title: &str) -> Option<String> {
        self.scoreboards.iter().find_map(|it| it.domain_of_title(title))
    }

    pub(crate) fn published_suites(self) -> Vec<&'static str> {
        self.scoreboards.iter().flat_map(|it| it.published_suites()).copied().collect()
    }

    /// What was published on this suite, or on the first that has any.
    pub(crate) fn published(self, suite: Option<&str>) -> Result<Option<Published>> {
        for scoreboard in self.scoreboards {
            let mut suites = scoreboard.published_suites().iter();
            if let Some(found) = suites.find(|it| suite.is_none_or(|name| name == **it)) {
                return scoreboard.published(self.store, found);
            }
        }
        Ok(None)
    }

    pub(crate) fn is_published_model(self, name: &str) -> Result<bool> {
        let Some(published) = self.published(None)? else { return Ok(false) };
        Ok(published.rows.records::<serde_json::Value>()?.iter().any(|row| row["model"] == name))
    }

    pub(crate) fn check_published(self) -> Result<Vec<PublishedCheck>> {
        let mut checks = Vec::new();
        for scoreboard in self.scoreboards {
            checks.extend(scoreboard.check_published(self.store)?);
        }
        Ok(checks)
    }
}

impl Scores<'_> {
    pub fn runs(&self) -> impl Iterator<Item = &Run> {
        self.groups.iter().flat_map(|group| &group.runs)
    }

    /// The tables for people.
    pub fn sheets(&self, detail: Detail) -> Result<Vec<Sheet>> {
        let mut sheets = Vec::new();
        for Group { scoreboard, rows, .. } in &self.groups {
            sheets.extend(scoreboard.sheets(self.database, self.selection, rows, detail)?);
        }
        Ok(sheets)
    }

    /// The rows that `detail` asks for, from the first benchmark that has such rows.
    pub fn detail_rows(&self, detail: Detail) -> Result<Option<CollectedRows>> {
        for Group { scoreboard, rows, .. } in &self.groups {
            let found = scoreboard.detail_rows(self.database, self.selection, rows, detail)?;
            if found.is_some() {
                return Ok(found);
            }
        }
        Ok(None)
    }

    /// One table for programs: a benchmark's own rows or, since several have different columns, those of `run_scores`.
    pub fn rows(&self) -> Result<CollectedRows> {
        if let [only] = self.groups.as_slice() {
            return Ok(only.rows.clone());
        }
        let sql = match self.groups.iter().find_map(|it| it.scoreboard.kept_columns()) {
            Some(kept) => sql!("report/runs", "scores_with_kept_columns")
                .replace("{kept}", kept)
                .replace("{scores}", RUN_SCORES),
            None => RUN_SCORES.to_owned(),
        };
        // The runs are named, so that the query keeps those that are not their models' newest.
        let run_ids = self.runs().map(|run| run.run_id.clone()).collect();
        let named = Selection { run_ids, ..self.selection.clone() };
        let run_ids = json_list(&named.run_ids);
        let rows = self.database.select(&sql, &[&named.to_json(), &run_ids])?.collected()?;
        self.ranks.added_to(&rows)
    }
}

impl Scoreboard for RunScores {
    fn covers(&self, _: &Run) -> bool {
        true
    }

    fn scores(
        &self,
        database: &Database,
        selection: &Selection,
        runs: &[Run],
    ) -> Result<CollectedRows> {
        let run_ids = json_list(runs.iter().map(|run| run.run_id.as_str()));
        database.select(RUN_SCORES, &[&selection.to_json(), &run_ids])?.collected()
    }

    fn sheets(
        &self,
        database: &Database,
        selection: &Selection,
        scores: &CollectedRows,
        _: Detail,
    ) -> Result<Vec<Sheet>> {
        let scores: Vec<RunScore> = scores.records()?;
        let scaled: Vec<String> =
            database.values(sql!("report/selections", "scaled_runs"), &[&selection.rules])?;
        let run_ids = json_list(scores.iter().map(|it| it.run_id.as_str()));
        let trials: Vec<Trials> =
            database.records(sql!("report/trials"), &[&selection.rules, &run_ids])?;
        let scorers: Vec<NamedScorer> =
            database.records(sql!("report/runs", "named_scorers"), &[&selection.rules])?;
        let mut sheets = Vec::new();
        for of_suite in scores.chunk_by(|left, right| left.suite == right.suite) {
            let alike = of_suite.chunk_by(RunScore::is_ranked_with);
            sheets.extend(alike.map(|it| ranking(it, &scaled, &scorers)));
            let is_of_suite = |it: &&Trials| of_suite.iter().any(|run| run.run_id == it.run_id);
            sheets.extend(Trials::sheet(trials.iter().filter(is_of_suite)));
        }
        Ok(sheets)
    }
}

/// A table of runs that can be compared, of which there must be at least one. The `scaled` runs' scores are no rates.
fn ranking(scores: &[RunScore], scaled: &[String], scorers: &[NamedScorer]) -> Sheet {
    let RunScore { suite, task_set, conditions, run_id, .. } = &scores[0];
    let mut heading = "the mean score".to_owned();
    if let Some(found) = scorers.iter().find(|it| it.run_id == *run_id) {
        heading += &format!(" by `{}`", found.scorer_name);
    }
    if task_set != suite {
        heading += &format!(" on {task_set}");
    }
    if let Some(conditions) = conditions {
        heading += &format!(" ({conditions})");
    }
    let has_harm = scores.iter().any(|it| it.harm_rate.is_some());
    let are_rates = !scaled.contains(&scores[0].run_id)
        && scores.iter().filter_map(|it| it.score).all(|it| (0.0..=1.0).contains(&it));
    let has_ranks = scores.iter().filter(|it| it.rank_best.is_some()).count() > 1;
    let mut titles = vec!["model", "answered", "score"];
    if has_ranks {
        titles.insert(1, "rank");
    }
    if has_harm {
        titles.push("harmful");
    }
    let numbers = 1..titles.len();
    titles.extend(["score, 95% interval", "run"]);
    let rows = scores.iter().map(|it| {
        let mut row = it.row(has_harm, are_rates);
        if has_ranks {
            row.insert(1, rank_range(it.rank_best, it.rank_worst));
        }
        row
    });
    let mut sheet = Sheet::new(&heading, &titles, rows).with_numbers(numbers).of_suite(suite);
    let has_distinct_models = sheet.has_distinct_rows(1);
    sheet.optional_titles = vec![if has_distinct_models { "run" } else { "model" }];
    if scores.iter().any(|it| it.score.is_none() && it.num_episodes > 0) {
        sheet = sheet.with_note(
            "A run has no score if it has only a part of the tasks, which is no fair sample.",
        );
    }
    if scores.iter().any(|it| it.score.is_none() && it.num_episodes == 0) {
        sheet = sheet.with_note("A run has no score if none of its episodes has one.");
    }
    if has_ranks {
        let name =
            |it: &RunScore| if has_distinct_models { it.model.clone() } else { it.run_id.clone() };
        let leaders: Vec<String> =
            scores.iter().filter(|it| it.rank_best == Some(1)).map(name).collect();
        sheet = sheet.with_note(RANK_NOTE).with_note(&who_is_first(&leaders, ""));
    }
    sheet
}

/// A score and its interval, in percent if it is a rate.
pub fn score_cells(
    score: Option<f64>,
    low: Option<f64>,
    high: Option<f64>,
    is_rate: bool,
) -> [String; 2] {
    let score = match score {
        Some(_) if is_rate => percent(score),
        Some(score) => on_own_scale(score, 3),
        None => "none".to_owned(),
    };
    let range = match (low, high) {
        (Some(low), Some(high)) if !is_rate => {
            format!("{} to {}", on_own_scale(low, 3), on_own_scale(high, 3))
        }
        (low, high) => interval(low, high),
    };
    [score, range]
}

/// A number that is no rate, with this many decimals. If those would show it as 0, it gets an exponent.
pub fn on_own_scale(number: f64, decimals: usize) -> String {
    let fixed = format!("{number:.decimals$}");
    if number != 0.0 && fixed.parse::<f64>() == Ok(0.0) { format!("{number:.2e}") } else { fixed }
}

impl RunScore {
    fn is_ranked_with(&self, other: &RunScore) -> bool {
        self.suite == other.suite
            && self.task_set == other.task_set
            && self.conditions == other.conditions
    }

    fn row(&self, has_harm: bool, is_rate: bool) -> Vec<String> {
        let [score, range] = score_cells(self.score, self.score_low, self.score_high, is_rate);
        let answered = format!("{} of {}", self.num_episodes, self.num_planned);
        let mut row = vec![self.model.clone(), answered, score];
        if has_harm {
            row.push(percent(self.harm_rate));
        }
        row.extend([range, self.run_id.clone()]);
        row
    }
}
