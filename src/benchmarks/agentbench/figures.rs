//! AgentBench's figures: scores by environment, and how samples ended.

use plotters::style::WHITE;
use serde::Deserialize;
use serde_json::{Map, Value};
use workbench_agentbench::report::ENVIRONMENTS;
use workbench_core::error::Result;
use workbench_core::shortened;

use crate::report::figures::FigureBuilder;
use crate::report::figures::axis::Axis;
use crate::report::figures::canvas::{
    BLUE, Canvas, INK, Label, ORANGE, PURPLE, SILVER, SKY, VERMILION,
};
use crate::report::figures::chart::{Chart, MAX_RUNS, SMALL, left_out, shade, swatch};

#[derive(Deserialize)]
struct AgentScores {
    label: String,
    basis: String,
    is_complete: bool,
    overall_score: Option<f64>,
    #[serde(flatten)]
    by_environment: Map<String, Value>,
}

#[derive(Deserialize)]
struct OutcomeShare {
    agent: String,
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
        builder.draw(of_scores, sql, &[&suite, &selection], &reason, |it| scores(it, suite))?;
        let sql = sql!("figures/selections", "agentbench_outcomes");
        builder.draw(of_outcomes, sql, &[&suite, &selection], &reason, |it| outcomes(it, suite))?;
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

fn scores(all: &[AgentScores], suite: &str) -> Canvas {
    let agents = &all[..all.len().min(MAX_RUNS)];
    let score = |agent: &AgentScores, name: &str| agent.by_environment.get(name)?.as_f64();
    let names: Vec<_> = ENVIRONMENTS
        .into_iter()
        .filter(|name| all.iter().any(|agent| score(agent, name).is_some()))
        .collect();
    let x = Axis::categories(
        "Environment",
        names.iter().map(|it| it.to_uppercase()).chain(["Overall".to_owned()]),
    );
    let mark = |it: &AgentScores| {
        if it.basis != "scored" {
            ""
        } else if it.is_complete {
            "*"
        } else {
            "*§"
        }
    };
    let y = Axis::rows(agents.iter().map(|it| shortened(&it.label, 44) + mark(it)));
    let mut chart = Chart::new((0.56 * (names.len() + 1) as f64, 0.19 * agents.len() as f64), x, y);
    for (y, agent) in (0..).map(f64::from).zip(agents) {
        for (x, name) in (0..).map(f64::from).zip(&names) {
            let Some(score) = score(agent, name) else { continue };
            let fill = shade((score / 100.0).clamp(0.0, 1.0));
            let cell = chart.bar((x - 0.49, y - 0.47), (x + 0.49, y + 0.47), fill);
            let ink = if score > 55.0 { WHITE } else { INK };
            let label = Label::new(&format!("{score:.1}"), SMALL).coloured(ink);
            chart.canvas.text(cell.centre(), label);
        }
        let overall = agent.overall_score.map_or("none".to_owned(), |it| format!("{it:.2}"));
        chart.canvas.text(chart.at(names.len() as f64, y), Label::new(&overall, SMALL));
    }
    let overall =
        if suite == "agentbench-fc" { "their mean" } else { "the paper's weighted score" };
    let mut notes = vec![format!(
        "* From the store's runs; the others are AgentBench's published scores. Each is in percent. Overall is {overall}, and needs every environment."
    )];
    if agents.iter().any(|it| !it.is_complete) {
        notes.push("§ Some samples are missing, and are left out of its scores.".to_owned());
    }
    if names.contains(&"dcg") {
        notes.push("Random legal play scores about 43.5 in DCG.".to_owned());
    }
    notes.extend(left_out(all.len(), MAX_RUNS, "first agents"));
    chart.finish(&format!("AgentBench {}: scores by environment", suite_title(suite)), &[], &notes)
}

fn outcomes(outcomes: &[OutcomeShare], suite: &str) -> Canvas {
    let classes = [
        ("completed", BLUE),
        ("context limit", SKY),
        ("invalid format", ORANGE),
        ("invalid action", VERMILION),
        ("task limit", PURPLE),
        ("task error", INK),
        ("not finished", SILVER),
    ];
    let all: Vec<_> = outcomes
        .chunk_by(|left, right| (&left.task, &left.agent) == (&right.task, &right.agent))
        .collect();
    let rows = &all[..all.len().min(MAX_RUNS)];
    let y =
        Axis::rows(rows.iter().map(|row| {
            format!("{}, {}", shortened(&row[0].agent, 36), shortened(&row[0].task, 20))
        }));
    let mut chart =
        Chart::new((4.6, 0.22 * rows.len() as f64), Axis::percent("Share of samples", 1.0), y);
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
    let mut notes = vec!["From the store's runs. Completed is how a sample ended, and does not mean that it was right.".to_owned()];
    notes.extend(left_out(all.len(), MAX_RUNS, "first rows"));
    chart.finish(&format!("AgentBench {}: how samples ended", suite_title(suite)), &legend, &notes)
}

fn suite_title(suite: &str) -> &str {
    match suite {
        "agentbench-fc" => "FC",
        "starter" => "on our starter tasks",
        other => other.trim_start_matches("agentbench-"),
    }
}
