//! One suite's leaderboard and its results by domain, as text.

use std::collections::{HashMap, HashSet};
use std::io;

use serde::Deserialize;
use workbench_office::files::layout::short_domain_name;

use crate::Selection;
use crate::cli::grid::Column;
use crate::cli::messages::counted;
use crate::cli::page::Page;

pub const OUTCOMES: [&str; 3] = ["correct", "harmless failure", "side effect"];

/// A row of `leaderboard` or of `domain_results`.
#[derive(Deserialize)]
pub struct Score {
    pub rules: String,
    pub suite: String,
    pub run_id: String,
    pub model: String,
    tool_selection: String,
    is_scripted: bool,
    #[serde(default)]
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
    #[serde(flatten)]
    pub certainty: Certainty,
}

/// The columns that only `leaderboard` has.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Certainty {
    pub num_trials: u64,
    num_templates: u64,
    do_nothing_rate: f64,
    worst_case_rate: f64,
    best_case_rate: f64,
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
}

/// A row of `trial_results`.
#[derive(Deserialize)]
pub struct Trials {
    run_id: String,
    k: u64,
    pass_hat_k: f64,
    pass_at_k: f64,
}

/// Complete runs with their rates, then partial ones with how far they came.
pub fn write_leaderboard(
    page: &mut Page<'_>,
    selection: &Selection,
    runs: &[Score],
) -> io::Result<()> {
    let Some(first) = runs.first() else { return Ok(()) };
    let scope = if selection.domains.is_empty() {
        String::new()
    } else {
        format!(" in {}", selection.domains.join(", "))
    };
    let heading = format!(
        "Suite {}: {}{scope}, {} rules; doing nothing passes {:.2}%",
        first.suite,
        counted(first.num_tasks, "task"),
        first.rules,
        100.0 * first.certainty.do_nothing_rate
    );
    page.text(heading)?;

    let (complete, partial): (Vec<_>, Vec<_>) = runs.iter().partition(|run| run.is_complete());
    let (scripted, models): (Vec<&Score>, Vec<_>) =
        complete.iter().partition(|run| run.is_scripted);
    for (runs, heading) in
        [(models, None), (scripted, Some("Scripted baselines, which are not models"))]
    {
        if !runs.is_empty() {
            page.paragraph(heading)?;
            let row = |run: &&Score| {
                [run.names(), run.outcomes(), vec![run.certainty.interval(), run.run_id.clone()]]
                    .concat()
            };
            let columns = columns(&runs, &[], &OUTCOMES, &["correct, 95% interval", "run"]);
            page.table(columns, &runs.iter().map(row).collect::<Vec<_>>())?;
        }
    }
    if let Some(run) = complete.iter().find(|run| run.certainty.completion_low.is_some()) {
        let has_cautious =
            complete.iter().any(|run| run.certainty.cautious_completion_low.is_some());
        let cautious = if has_cautious {
            " Where few hold the rarer outcome, a cautious one follows in brackets."
        } else {
            ""
        };
        page.text(format!(
            "Intervals are clustered by {} templates.{cautious}",
            run.certainty.num_templates
        ))?;
    }
    let (samples, partial): (Vec<&Score>, Vec<_>) =
        partial.iter().partition(|run| run.certainty.sample_rate.is_some());
    if !samples.is_empty() {
        page.text("Samples, which are not ranked with whole runs")?;
        let row = |run: &&Score| {
            let Certainty { sample_size, sample_rate, sample_low, sample_high, .. } = run.certainty;
            let interval = sample_low.zip(sample_high).map(|(low, high)| range(low, high));
            let Certainty { sample_episodes, sample_correct, sample_side_effects, .. } =
                run.certainty;
            let [all, correct, harmful] = [sample_episodes, sample_correct, sample_side_effects]
                .map(Option::unwrap_or_default);
            let harmless = all.saturating_sub(correct + harmful);
            let outcomes =
                vec![with_rate(correct, sample_rate), harmless.to_string(), harmful.to_string()];
            [
                run.names(),
                vec![format!("{} of {}", sample_size.unwrap_or_default(), run.num_tasks)],
                outcomes,
                vec![interval.unwrap_or_default(), run.run_id.clone()],
            ]
            .concat()
        };
        let columns = columns(
            &samples,
            &[],
            &[&["tasks"], &OUTCOMES[..]].concat(),
            &["correct, 95% interval", "run"],
        );
        page.table(columns, &samples.iter().map(row).collect::<Vec<_>>())?;
    }
    if !partial.is_empty() {
        page.text("Partial runs, which are not ranked")?;
        let row = |run: &&Score| {
            // Those bounds are of the whole suite, which a sample will never cover.
            let (answered, range) = match run.certainty.sample_size {
                Some(size) => {
                    (format!("{}, on a sample of {size} tasks", run.num_episodes), String::new())
                }
                None => (
                    run.answered(),
                    range(run.certainty.worst_case_rate, run.certainty.best_case_rate),
                ),
            };
            [run.names(), vec![answered], run.outcomes(), vec![range, run.run_id.clone()]].concat()
        };
        let columns = columns(
            &partial,
            &[],
            &[&["answered"], &OUTCOMES[..]].concat(),
            &["could end at", "run"],
        );
        page.table(columns, &partial.iter().map(row).collect::<Vec<_>>())?;
    }
    Ok(())
}

pub fn write_trials(page: &mut Page<'_>, trials: &[Trials]) -> io::Result<()> {
    if trials.is_empty() {
        return Ok(());
    }
    let percent = |rate: f64| format!("{:.2}%", 100.0 * rate);
    let row = |it: &Trials| {
        vec![it.run_id.clone(), it.k.to_string(), percent(it.pass_hat_k), percent(it.pass_at_k)]
    };
    page.text("Repeated trials: the chance that all of k pass, and that any does")?;
    let columns =
        [&[Column::text("run")], &["k", "pass^k", "pass@k"].map(Column::number)[..]].concat();
    page.table(columns, &trials.iter().map(row).collect::<Vec<_>>())
}

/// A row for each run, and a column for each domain.
pub fn write_domain_columns(page: &mut Page<'_>, domains: &[&Score]) -> io::Result<()> {
    let runs: Vec<_> = domains.chunk_by(|left, right| left.run_id == right.run_id).collect();
    let Some(first @ [_, _, ..]) = runs.first() else { return Ok(()) };
    let cell = |it: &&Score| {
        let counts = format!("{}/{}/{}", it.correct, it.harmless_failures, it.side_effects);
        match it.num_episodes {
            0 => it.answered(),
            _ if it.is_complete() => counts,
            _ => format!("{counts} ({})", it.answered()),
        }
    };
    let names = names_among(domains);
    let row = |run: &&[&Score]| [names(run[0]), run.iter().map(cell).collect()].concat();
    let rows: Vec<_> = runs.iter().map(row).collect();
    let titles: Vec<_> = first.iter().map(|it| short_domain_name(&it.domain)).collect();
    page.text(format!("By domain: {}", OUTCOMES.join("/")))?;
    page.table(columns(domains, &[], &titles, &[]), &rows)
}

/// A row for each run and domain.
pub fn write_domain_rows(page: &mut Page<'_>, domains: &[&Score]) -> io::Result<()> {
    let names = names_among(domains);
    let row =
        |it: &&Score| [names(it), vec![it.domain.clone(), it.answered()], it.outcomes()].concat();
    let numbers = [&["answered"], &OUTCOMES[..]].concat();
    page.text("By domain")?;
    page.table(
        columns(domains, &["domain"], &numbers, &[]),
        &domains.iter().map(row).collect::<Vec<_>>(),
    )
}

/// A count, and its share if there is one.
pub fn with_rate(count: u64, rate: Option<f64>) -> String {
    rate.map_or_else(
        || count.to_string(),
        |rate| format!("{count} {:>8}", format!("({:.2}%)", rate * 100.0)),
    )
}

fn range(low: f64, high: f64) -> String {
    format!("{:.1} to {:.1}%", 100.0 * low, 100.0 * high)
}

impl Certainty {
    fn interval(&self) -> String {
        let usual =
            self.completion_low.zip(self.completion_high).map(|(low, high)| range(low, high));
        let cautious = self.cautious_completion_low.zip(self.cautious_completion_high);
        usual.unwrap_or_default()
            + &cautious.map(|(low, high)| format!(" ({})", range(low, high))).unwrap_or_default()
    }
}

impl Score {
    fn is_complete(&self) -> bool {
        self.num_episodes == self.num_planned
    }

    fn names(&self) -> Vec<String> {
        let mark =
            if self.is_scripted && !self.model.contains("scripted") { " (scripted)" } else { "" };
        let num_trials = self.num_planned / self.num_tasks.max(1);
        let trials = if num_trials > 1 { format!(" ({num_trials} trials)") } else { String::new() };
        vec![format!("{}{mark}{trials}", self.model), self.tool_selection.clone()]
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
}

/// A score's names, with its run's time if another run among these has the same.
fn names_among(scores: &[&Score]) -> impl Fn(&Score) -> Vec<String> {
    let mut runs = HashMap::<_, HashSet<_>>::new();
    for score in scores {
        runs.entry(score.names()).or_default().insert(score.run_id.clone());
    }
    move |score| {
        let mut names = score.names();
        if runs.get(&names).is_some_and(|it| it.len() > 1) {
            names[0] += &format!(" {}", score.run_id.rsplit('/').next().unwrap_or_default());
        }
        names
    }
}

fn columns(runs: &[&Score], before: &[&str], numbers: &[&str], after: &[&str]) -> Vec<Column> {
    let texts =
        |titles: &[&str]| titles.iter().map(|title| Column::text(title)).collect::<Vec<_>>();
    let numbers = numbers.iter().map(|title| Column::number(title)).collect();
    let who = if runs.iter().any(|run| run.is_scripted) { "agent" } else { "model" };
    [texts(&[who, "tools"]), texts(before), numbers, texts(after)].concat()
}
