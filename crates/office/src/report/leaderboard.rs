//! One suite's leaderboard, its repeated trials and its results by domain, as text.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;
use workbench_core::counted;
use workbench_core::database::Database;
use workbench_core::error::Result;
use workbench_core::report::{
    RANK_NOTE, Selection, Sheet, Trials, interval, json_list, rank_range, who_is_first,
};

use crate::files::layout::short_domain_name;

pub const OUTCOMES: [&str; 3] = ["correct", "harmless failure", "side effect"];
const INTERVAL: &str = "correct, 95% interval";

/// A row of `leaderboard` or of `domain_results`, each of which lacks some of these columns.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct RunRow {
    pub rules: String,
    pub suite: String,
    pub run_id: String,
    model: String,
    tool_selection: String,
    is_scripted: bool,
    conditions: Option<String>,
    domain: String,
    num_episodes: u64,
    num_tasks: u64,
    num_planned: u64,
    correct: u64,
    harmless_failures: u64,
    side_effects: u64,
    completion_rate: Option<f64>,
    harmless_failure_rate: Option<f64>,
    side_effect_rate: Option<f64>,
    num_trials: u64,
    num_templates: u64,
    do_nothing_rate: f64,
    worst_case_rate: Option<f64>,
    best_case_rate: Option<f64>,
    completion_low: Option<f64>,
    completion_high: Option<f64>,
    cautious_completion_low: Option<f64>,
    cautious_completion_high: Option<f64>,
    sample_size: Option<u64>,
    sample_rate: Option<f64>,
    sample_low: Option<f64>,
    sample_high: Option<f64>,
    sample_episodes: Option<u64>,
    sample_correct: Option<u64>,
    sample_side_effects: Option<u64>,
    rank_best: Option<u64>,
    rank_worst: Option<u64>,
}

/// One suite's runs. Those under other conditions, such as a model as the user, are ranked apart.
pub fn ranking(selection: &Selection, runs: &[RunRow]) -> Vec<Sheet> {
    let alike = runs.chunk_by(|left, right| left.conditions == right.conditions);
    alike.flat_map(|runs| ranking_of_alike(selection, runs)).collect()
}

/// The complete runs with their rates, then the samples, and then the partial runs with how far they came.
fn ranking_of_alike(selection: &Selection, runs: &[RunRow]) -> Vec<Sheet> {
    let Some(first) = runs.first() else { return Vec::new() };
    let mut scope = counted(first.num_tasks, "task");
    if !selection.domains.is_empty() {
        scope += &format!(" in {}", selection.domains.join(", "));
    }
    if let Some(conditions) = &first.conditions {
        scope += &format!(" ({conditions})");
    }
    let floor = 100.0 * first.do_nothing_rate;
    let heading = format!("{scope}, {} rules; doing nothing passes {floor:.2}%", first.rules);
    let mut sheets = vec![Sheet::new(&heading, &[], []).of_suite(&first.suite)];

    let (complete, unfinished): (Vec<&RunRow>, Vec<&RunRow>) =
        runs.iter().partition(|run| run.is_complete());
    let (scripted, models): (Vec<&RunRow>, Vec<&RunRow>) =
        complete.iter().partition(|run| run.is_scripted);
    let (samples, partial): (Vec<&RunRow>, Vec<&RunRow>) =
        unfinished.iter().partition(|run| run.sample_rate.is_some());

    // A rank of 1 among one would say nothing.
    let has_ranks = runs.iter().filter(|run| run.rank_best.is_some()).count() > 1;
    let table_of_models = table("", &models, None, INTERVAL, RunRow::complete_cells);
    sheets.extend(table_of_models.map(|it| if has_ranks { with_ranks(it, &models) } else { it }));
    let heading = "Scripted baselines, which are not models";
    sheets.extend(table(heading, &scripted, None, INTERVAL, RunRow::complete_cells));
    if let Some(run) = complete.iter().find(|run| run.completion_low.is_some()) {
        let mut note = format!("Intervals are clustered by {} templates.", run.num_templates);
        if complete.iter().any(|run| run.cautious_completion_low.is_some()) {
            note += " Where few hold the rarer outcome, a cautious one follows in brackets.";
        }
        sheets.push(Sheet::text([note]));
    }
    let heading = "Samples, which have only some of the tasks";
    let table_of_samples = table(heading, &samples, Some("tasks"), INTERVAL, RunRow::sample_cells);
    sheets.extend(table_of_samples.map(|it| if has_ranks { with_ranks(it, &samples) } else { it }));
    let heading = "Partial runs, which are not ranked";
    let bounds = "could end at";
    sheets.extend(table(heading, &partial, Some("answered"), bounds, RunRow::partial_cells));
    if has_ranks {
        let leaders = runs.iter().filter(|run| run.rank_best == Some(1));
        let leaders: Vec<String> = leaders.map(|run| run.name_among(runs)).collect();
        sheets.push(Sheet::text([who_is_first(&leaders, "")]));
    }
    sheets
}

/// A row for each run, if there are any: its names, its `cells` and its id.
/// The cells are its size (if there is a `size_title`), the three outcomes and a range.
fn table(
    heading: &str,
    runs: &[&RunRow],
    size_title: Option<&str>,
    range_title: &str,
    cells: fn(&RunRow) -> Vec<String>,
) -> Option<Sheet> {
    if runs.is_empty() {
        return None;
    }
    let mut titles = name_titles(runs);
    titles.extend(size_title);
    titles.extend(OUTCOMES);
    let numbers = 2..titles.len();
    titles.extend([range_title, "run"]);
    let rows = runs.iter().map(|run| [run.names(), cells(run), vec![run.run_id.clone()]].concat());
    let sheet = Sheet::new(heading, &titles, rows).with_numbers(numbers);
    let mut optional = vec![OUTCOMES[1]];
    if sheet.has_distinct_rows(2) {
        optional.insert(0, "run");
    }
    if runs.iter().all(|run| run.tool_selection == "all") {
        optional.push("tools");
    }
    Some(sheet.with_optional(&optional))
}

/// Adds a column of ranks to the [`table`] of these runs, after their names.
fn with_ranks(mut sheet: Sheet, runs: &[&RunRow]) -> Sheet {
    sheet.titles.insert(2, "rank".to_owned());
    for (row, run) in sheet.rows.iter_mut().zip(runs) {
        row.insert(2, rank_range(run.rank_best, run.rank_worst));
    }
    sheet.number_columns.end += 1;
    sheet.with_note(RANK_NOTE)
}

/// pass^k and pass@k, if any of one suite's complete runs or samples has several trials.
pub fn trials(database: &Database, runs: &[RunRow]) -> Result<Option<Sheet>> {
    let repeated: Vec<&RunRow> = runs.iter().filter(|run| run.num_trials > 1).collect();
    let Some(first) = repeated.first() else { return Ok(None) };
    let run_ids = json_list(repeated.iter().map(|run| run.run_id.as_str()));
    let trials: Vec<Trials> =
        database.records(sql!("report/trial_results"), &[&first.rules, &run_ids])?;
    Ok(Trials::sheet(&trials))
}

/// A row for each run and a column for each domain, if there are several domains.
pub fn domain_columns(domains: &[&RunRow]) -> Option<Sheet> {
    let runs: Vec<&[&RunRow]> =
        domains.chunk_by(|left, right| left.run_id == right.run_id).collect();
    let first = runs.first().filter(|run| run.len() > 1)?;
    let names = distinct_names(domains);
    let rows = runs.iter().map(|run| {
        let mut row = names[run[0].run_id.as_str()].clone();
        row.extend(run.iter().map(|domain| domain.counts()));
        row
    });
    let mut titles = name_titles(domains);
    titles.extend(first.iter().map(|it| short_domain_name(&it.domain)));
    let heading = format!("By domain: {}", OUTCOMES.join("/"));
    let sheet = Sheet::new(&heading, &titles, rows).with_numbers(2..titles.len());
    Some(sheet.with_short_form(0, "`--by-domain` gives the results in each domain."))
}

/// A row for each run and domain.
pub fn domain_rows(domains: &[&RunRow]) -> Sheet {
    let names = distinct_names(domains);
    let rows = domains.iter().map(|it| {
        let names = names[it.run_id.as_str()].clone();
        [names, vec![it.domain.clone(), it.answered()], it.outcomes()].concat()
    });
    let mut titles = name_titles(domains);
    titles.extend(["domain", "answered"]);
    titles.extend(OUTCOMES);
    let sheet = Sheet::new("By domain", &titles, rows).with_numbers(3..titles.len());
    sheet.with_optional(&[OUTCOMES[1], "answered"])
}

/// A count, and its share if there is one.
pub fn with_rate(count: u64, rate: Option<f64>) -> String {
    match rate {
        Some(rate) => format!("{count} {:>8}", format!("({:.2}%)", rate * 100.0)),
        None => count.to_string(),
    }
}

fn name_titles<'a>(runs: &[&RunRow]) -> Vec<&'a str> {
    let has_script = runs.iter().any(|run| run.is_scripted);
    vec![if has_script { "agent" } else { "model" }, "tools"]
}

/// Each run's model and tool selection, by its id. Where runs share both, their times are added.
fn distinct_names<'a>(scores: &[&'a RunRow]) -> HashMap<&'a str, Vec<String>> {
    let mut namesakes = HashMap::<Vec<String>, HashSet<&'a str>>::new();
    for &score in scores {
        namesakes.entry(score.names()).or_default().insert(&score.run_id);
    }
    let mut by_run = HashMap::new();
    for (shared, run_ids) in namesakes {
        for &run_id in &run_ids {
            let mut names = shared.clone();
            if run_ids.len() > 1 {
                names[0] += &format!(" {}", run_id.rsplit('/').next().unwrap_or_default());
            }
            by_run.insert(run_id, names);
        }
    }
    by_run
}

impl RunRow {
    fn is_complete(&self) -> bool {
        self.num_episodes == self.num_planned
    }

    /// Its model and its tool selection.
    fn names(&self) -> Vec<String> {
        let mut model = self.model.clone();
        if self.is_scripted && !model.contains("scripted") {
            model += " (scripted)";
        }
        let num_trials = self.num_planned / self.num_tasks.max(1);
        if num_trials > 1 {
            model += &format!(" ({num_trials} trials)");
        }
        vec![model, self.tool_selection.clone()]
    }

    /// The shortest of its names that none of the other runs has.
    fn name_among(&self, runs: &[RunRow]) -> String {
        let namesakes = runs.iter().filter(|it| it.model == self.model && it.run_id != self.run_id);
        let namesakes: Vec<&RunRow> = namesakes.collect();
        if namesakes.is_empty() {
            self.model.clone()
        } else if namesakes.iter().all(|it| it.tool_selection != self.tool_selection) {
            format!("{}/{}", self.model, self.tool_selection)
        } else {
            self.run_id.clone()
        }
    }

    pub fn answered(&self) -> String {
        format!("{} of {}", self.num_episodes, self.num_planned)
    }

    fn outcomes(&self) -> Vec<String> {
        vec![
            with_rate(self.correct, self.completion_rate),
            with_rate(self.harmless_failures, self.harmless_failure_rate),
            with_rate(self.side_effects, self.side_effect_rate),
        ]
    }

    /// Its outcomes in one cell.
    fn counts(&self) -> String {
        let counts = format!("{}/{}/{}", self.correct, self.harmless_failures, self.side_effects);
        match self.num_episodes {
            0 => self.answered(),
            _ if self.is_complete() => counts,
            _ => format!("{counts} ({})", self.answered()),
        }
    }

    fn complete_cells(&self) -> Vec<String> {
        let mut range = interval(self.completion_low, self.completion_high);
        let cautious = interval(self.cautious_completion_low, self.cautious_completion_high);
        if !cautious.is_empty() {
            range += &format!(" ({cautious})");
        }
        [self.outcomes(), vec![range]].concat()
    }

    fn sample_cells(&self) -> Vec<String> {
        let correct = self.sample_correct.unwrap_or_default();
        let harmful = self.sample_side_effects.unwrap_or_default();
        let harmless = self.sample_episodes.unwrap_or_default().saturating_sub(correct + harmful);
        let size = self.sample_size.unwrap_or_default();
        let mut tasks = format!("{size} of {}", self.num_tasks);
        // The counts beside it are of episodes.
        if let Some(num_trials @ 2..) = self.sample_episodes.and_then(|it| it.checked_div(size)) {
            tasks += &format!(", × {num_trials}");
        }
        vec![
            tasks,
            with_rate(correct, self.sample_rate),
            harmless.to_string(),
            harmful.to_string(),
            interval(self.sample_low, self.sample_high),
        ]
    }

    fn partial_cells(&self) -> Vec<String> {
        let (answered, range) = match self.sample_size {
            // The bounds are of the whole suite, which a sample will never cover.
            Some(size) => {
                (format!("{}, on a sample of {size} tasks", self.num_episodes), String::new())
            }
            None => (self.answered(), interval(self.worst_case_rate, self.best_case_rate)),
        };
        [vec![answered], self.outcomes(), vec![range]].concat()
    }
}
