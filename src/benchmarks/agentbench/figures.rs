//! AgentBench's figures: scores by environment, and how samples ended.

use plotters::style::WHITE;
use serde::Deserialize;
use serde_json::{Map, Value};
use workbench_agentbench::report::ENVIRONMENTS;
use workbench_core::error::Result;
use workbench_core::shortened;

use crate::report::figures::axis::Axis;
use crate::report::figures::canvas::{BLUE, Canvas, INK, ORANGE, PURPLE, SILVER, SKY, VERMILION};
use crate::report::figures::chart::{Chart, MAX_RUNS, left_out, shade, shown, swatch};
use crate::report::figures::label::{Label, SMALL};
use crate::report::figures::{FigureBuilder, FigureStyle};

/// Each mark after an agent's name, and what it stands for.
const MARKS: [(char, &str); 4] = [
    ('*', "scores that were worked out for this work, from a run's recorded outputs"),
    ('†', "a run made for this work, with prompts that differ from those of the published runs"),
    ('‡', "scores that are estimated from a random sample of the tasks"),
    ('§', "a run that lacks some samples, which are left out of its scores"),
];

#[derive(Deserialize)]
struct AgentScores {
    label: String,
    basis: String,
    is_complete: bool,
    is_run_here: bool,
    is_highlighted: bool,
    overall_score: Option<f64>,
    #[serde(flatten)]
    by_environment: Map<String, Value>,
}

#[derive(Deserialize)]
struct OutcomeShare {
    agent: String,
    label: String,
    is_highlighted: bool,
    task: String,
    outcome_class: String,
    share: f64,
    task_error_share: f64,
}

pub fn draw(builder: &mut FigureBuilder<'_>) -> Result<()> {
    let selection = builder.selection.to_json();
    let stored = builder.reports.agentbench_suites()?;
    for (suite, of_scores, of_outcomes) in [
        ("agentbench-v0.2", "agentbench_scores", "agentbench_outcomes"),
        ("agentbench-fc", "agentbench_fc_scores", "agentbench_fc_outcomes"),
        ("starter", "starter_scores", "starter_outcomes"),
    ] {
        // Nobody is told that they lack a benchmark that they do not use.
        let is_unused =
            stored.is_empty() || (suite == "starter" && stored.iter().all(|it| it != suite));
        if is_unused || !builder.wants(suite) {
            continue;
        }
        let release = suite.trim_start_matches("agentbench-");
        let reason = format!("the store has no AgentBench run of release {release}");
        builder.suite = suite.to_owned();
        let sql = sql!("figures/agentbench_scores");
        let no_score = format!("the store has no AgentBench run of release {release} with a score");
        let no_score = if stored.iter().any(|it| it == suite) { &no_score } else { &reason };
        builder.draw(of_scores, sql, &[&suite, &selection], no_score, |style, it| {
            scores(style, it, suite)
        })?;
        let sql = sql!("figures/selections", "agentbench_outcomes");
        builder.draw(of_outcomes, sql, &[&suite, &selection], &reason, |style, it| {
            outcomes(style, it, suite)
        })?;
    }
    Ok(())
}

/// The share of samples that ended in this way. The paper counts a task error as a task limit, and the figure shows it apart.
fn share_of(class: &str, outcomes: &[OutcomeShare]) -> f64 {
    let part = |it: &OutcomeShare| match class {
        "task error" => it.task_error_share,
        _ if it.outcome_class == class => it.share - it.task_error_share,
        _ => 0.0,
    };
    outcomes.iter().map(part).sum()
}

impl AgentScores {
    fn score(&self, environment: &str) -> Option<f64> {
        self.by_environment.get(environment)?.as_f64()
    }

    /// Its [`MARKS`]. Where a score is from needs saying only beside published ones.
    fn marks(&self, has_published: bool) -> String {
        let mut marks = String::new();
        if has_published && self.basis == "scored" {
            marks.push(if self.is_run_here { '†' } else { '*' });
        }
        if !self.is_complete {
            marks.push(if self.is_run_here { '‡' } else { '§' });
        }
        marks
    }
}

fn scores(style: &FigureStyle, all: &[AgentScores], suite: &str) -> Canvas {
    let agents = shown(all, MAX_RUNS, |it| it.is_highlighted);
    let has_published = agents.iter().any(|it| it.basis == "published");
    let has_overall = agents.iter().any(|it| it.overall_score.is_some());
    let is_fc = suite == "agentbench-fc";
    let names: Vec<&str> = ENVIRONMENTS
        .into_iter()
        .filter(|name| agents.iter().any(|agent| agent.score(name).is_some()))
        .collect();
    let mut columns: Vec<String> = names.iter().map(|it| it.to_uppercase()).collect();
    if has_overall {
        columns.push("Overall".to_owned());
    }
    let y = Axis::rows(agents.iter().map(|it| shortened(&it.label, 80) + &it.marks(has_published)))
        .highlighting(agents.iter().map(|it| it.is_highlighted));
    let mut chart = Chart::of_rows(style, Axis::categories("Environment", columns), y, &[]);

    // A narrow figure gives up a decimal place, so that its numbers stay apart.
    let cell_width = chart.at(1.0, 0.0).0 - chart.at(0.0, 0.0).0;
    let places = usize::from(Label::new("100.0", SMALL).width() < cell_width);
    let overall_places = if is_fc { places } else { places + 1 };
    for (y, agent) in (0..).map(f64::from).zip(&agents) {
        for (x, name) in (0..).map(f64::from).zip(&names) {
            let Some(score) = agent.score(name) else { continue };
            let fill = shade((score / 100.0).clamp(0.0, 1.0));
            let cell = chart.bar((x - 0.49, y - 0.47), (x + 0.49, y + 0.47), fill);
            let ink = if score > 55.0 { WHITE } else { INK };
            let label = Label::new(&format!("{score:.places$}"), SMALL).coloured(ink);
            chart.canvas.text(cell.centre(), label);
        }
        if let Some(overall) = agent.overall_score {
            let label = Label::new(&format!("{overall:.overall_places$}"), SMALL);
            chart.canvas.text(chart.at(names.len() as f64, y), label);
        }
    }

    let mut notes = vec!["Scores are in percent, and a blank cell has none.".to_owned()];
    if has_overall {
        let overall = if is_fc { "their mean" } else { "AgentBench's weighted score" };
        notes.push(format!("Overall is {overall}, which needs every environment."));
    }
    if has_published {
        notes.push("Unmarked scores are those that AgentBench's authors published.".to_owned());
    }
    for (mark, meaning) in MARKS {
        if agents.iter().any(|it| it.marks(has_published).contains(mark)) {
            notes.push(format!("{mark} marks {meaning}."));
        }
    }
    if names.contains(&"dcg") {
        notes.push("Random legal play scores about 43.5 in DCG, the card game.".to_owned());
    }
    notes.extend(left_out(all.len(), MAX_RUNS, "agents"));
    let title = format!("AgentBench {}: scores by environment", suite_title(suite));
    let summary =
        "Each row is an agent and each column an environment, and a darker cell is a higher score.";
    chart.finish(&title, summary, &[], &notes)
}

fn outcomes(style: &FigureStyle, outcomes: &[OutcomeShare], suite: &str) -> Canvas {
    let classes = [
        ("completed", BLUE),
        ("context limit", SKY),
        ("invalid format", ORANGE),
        ("invalid action", VERMILION),
        ("task limit", PURPLE),
        ("task error", INK),
        ("not finished", SILVER),
    ];
    let all: Vec<&[OutcomeShare]> = outcomes
        .chunk_by(|left, right| (&left.task, &left.agent) == (&right.task, &right.agent))
        .collect();
    let rows = shown(&all, MAX_RUNS, |row| row[0].is_highlighted);
    let y = Axis::rows(rows.iter().map(|row| format!("{}, {}", row[0].label, row[0].task)))
        .highlighting(rows.iter().map(|row| row[0].is_highlighted));
    let mut chart = Chart::of_rows(style, Axis::percent("Share of samples", 1.0), y, &[]);
    for (y, row) in (0..).map(f64::from).zip(rows) {
        let mut left = 0.0;
        for (class, colour) in classes {
            let share = share_of(class, row);
            chart.bar((left, y - 0.38), (left + share, y + 0.38), colour);
            left += share;
        }
    }
    let used = classes.iter().filter(|(class, _)| share_of(class, outcomes) > 0.0);
    let legend: Vec<_> = used.map(|(class, colour)| swatch(class, *colour)).collect();
    let mut notes = vec![
        "A completed sample is one that ended normally, whether or not its answer was right."
            .to_owned(),
    ];
    if share_of("task error", outcomes) > 0.0 {
        notes.push("A task error is one that the environment raised, often at a malformed call of the agent's.".to_owned());
    }
    notes.extend(left_out(all.len(), MAX_RUNS, "rows"));
    let title = format!("AgentBench {}: how samples ended", suite_title(suite));
    let summary = "Each bar divides one agent's samples of one task set by how they ended.";
    chart.finish(&title, summary, &legend, &notes)
}

fn suite_title(suite: &str) -> &str {
    match suite {
        "agentbench-fc" => "FC",
        "starter" => "on the starter tasks",
        other => other.trim_start_matches("agentbench-"),
    }
}
