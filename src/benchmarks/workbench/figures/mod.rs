//! WorkBench's figures: those of the standings, those of one suite, and those of one run.

mod composition;
mod paper;
mod provenance;
mod runs;
mod scatter;

use paper::Subject;
use serde::Deserialize;
use workbench_core::error::Result;

use crate::report::figures::canvas::Canvas;
use crate::report::figures::{FigureBuilder, FigureStyle, Wanted};

#[derive(Deserialize)]
struct StoredSuite {
    suite: String,
    /// Whether it is the one on which upstream published its results.
    is_published: bool,
}

pub fn draw(builder: &mut FigureBuilder<'_>) -> Result<()> {
    let store = builder.reports.store;
    let selection = builder.selection;
    let chosen = selection.to_json();
    let mut stored: Vec<StoredSuite> =
        store.records(sql!("figures/selections", "stored_suites"), &[])?;
    stored.retain(|it| builder.wants(&it.suite));
    store.execute(sql!("figures/selections", "keep_leaderboard"), &[&chosen])?;
    store.execute(sql!("figures/selections", "keep_chosen_runs"), &[&chosen])?;

    builder.suite =
        stored.iter().find(|it| it.is_published).map(|it| it.suite.clone()).unwrap_or_default();
    if builder.wants(&builder.suite) {
        draw_standings(builder, &chosen)?;
    }
    let Wanted::EachKind { current_suite } = builder.wanted else {
        for StoredSuite { suite, .. } in &stored {
            draw_suite(builder, suite, Some(suite.as_str()), "")?;
        }
        return Ok(());
    };
    let usual: Option<String> =
        store.values(sql!("figures/suite"), &[&current_suite, &chosen])?.pop();
    let suite = selection.suite.clone().or(usual).unwrap_or_default();
    let no_run = if stored.iter().any(|it| it.suite == suite) {
        format!("suite `{suite}` has no complete run")
    } else {
        "there is no WorkBench run".to_owned()
    };
    draw_suite(builder, &suite, selection.suite.as_deref(), &no_run)
}

fn draw_standings(builder: &mut FigureBuilder<'_>, chosen: &str) -> Result<()> {
    const NO_MODEL: &str = "no model has the values that it needs";
    let store = builder.reports.store;
    store.run_script(sql!("figures/selections", "keep_standings"))?;
    let sql = sql!("figures/composition");
    builder.draw("side_effects_composition", sql, &[&chosen], NO_MODEL, composition::draw)?;
    let trend: scatter::Trend =
        store.record(sql!("figures/selections", "trend"), &[&chosen])?.unwrap_or_default();
    type Plot<'a> = &'a dyn Fn(&FigureStyle, &[scatter::Standing]) -> Canvas;
    let plots: [(_, Plot<'_>); 5] = [
        ("completion_vs_release", &scatter::openai_completion),
        ("completion_vs_release_all", &scatter::completion),
        ("cost_vs_accuracy", &scatter::cost),
        ("side_effects_tradeoff", &|style, models| scatter::tradeoff(style, models, &trend)),
        ("side_effects_over_time", &scatter::side_effects),
    ];
    for (name, plot) in plots {
        builder.draw(name, sql!("figures/standings"), &[&name, &chosen], NO_MODEL, plot)?;
    }
    Ok(())
}

/// Draws a suite's figures, and then those of one run. That is the user's, or else the paper's unless `named` is another suite.
fn draw_suite(
    builder: &mut FigureBuilder<'_>,
    suite: &str,
    named: Option<&str>,
    no_run: &str,
) -> Result<()> {
    builder.suite = suite.to_owned();
    let rules = builder.names.rules_for(&builder.selection.rules, Some(suite));
    let scope = format!("The tasks are those of suite {suite}, scored under the {rules} rules.");
    let sql = sql!("figures/intervals");
    builder.draw("completion_intervals", sql, &[&suite], no_run, |style, it| {
        runs::intervals(style, it, &scope)
    })?;
    let sql = sql!("figures/heat_map");
    let chosen = builder.selection.to_json();
    builder.draw("template_heat_map", sql, &[&suite, &chosen], no_run, |style, it| {
        runs::heat_map(style, it, &scope)
    })?;
    let sql = sql!("figures/selections", "key_lengths");
    let no_suite = "there is no suite";
    builder.draw("outcome_action_lengths", sql, &[&suite], no_suite, |style, it| {
        paper::key_lengths(style, it, suite)
    })?;
    let subjects: Vec<Subject> = builder
        .reports
        .store
        .records(sql!("figures/subject"), &[&rules, &named, &suite, &chosen])?;
    draw_run(builder, &subjects, &format!("{no_run} of a model"))
}

/// Draws each figure of one run for the first of the `subjects` that has what it needs.
fn draw_run(builder: &mut FigureBuilder<'_>, subjects: &[Subject], no_run: &str) -> Result<()> {
    let templates = "percentage_correct_per_template";
    let failures = "error_breakdown_all";
    let tools = "number_of_tools_accuracy_comparison";
    let Some(subject) = subjects.first() else {
        for name in [templates, failures, tools] {
            builder.skip(name, no_run);
        }
        return Ok(());
    };
    let Subject { rules, run_id, model, .. } = subject;
    let sql = sql!("figures/selections", "template_histogram");
    builder.draw(templates, sql, &[rules, run_id], no_run, |style, it| {
        paper::templates(style, it, subject)
    })?;
    let sql = sql!("figures/selections", "failure_kinds");
    let reason = format!("`{model}` failed no task");
    builder.draw(failures, sql, &[rules, run_id], &reason, |style, it| {
        paper::failures(style, it, subject)
    })?;

    let subject = subjects.iter().find(|it| it.has_both_selections).unwrap_or(subject);
    let Subject { rules, suite, model, .. } = subject;
    let sql = sql!("figures/tool_selections");
    let reason = format!("`{model}` needs a complete run with each tool selection");
    builder.draw(tools, sql, &[rules, suite, model], &reason, |style, it| {
        paper::tool_selections(style, it, subject)
    })
}
