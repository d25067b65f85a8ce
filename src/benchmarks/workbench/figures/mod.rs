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
use crate::report::figures::{Studio, Wanted};

#[derive(Deserialize)]
struct StoredSuite {
    suite: String,
    /// Whether it is the one on which upstream published its results.
    is_published: bool,
}

pub fn draw(studio: &mut Studio<'_>) -> Result<()> {
    let store = studio.reports.store;
    let selection = studio.selection;
    let chosen = selection.to_json();
    let mut stored: Vec<StoredSuite> =
        store.records(sql!("figures/selections", "stored_suites"), &[])?;
    stored.retain(|it| studio.wants(&it.suite));
    store.execute(sql!("figures/selections", "keep_leaderboard"), &[&chosen])?;
    store.execute(sql!("figures/selections", "keep_chosen_runs"), &[&chosen])?;

    studio.suite =
        stored.iter().find(|it| it.is_published).map(|it| it.suite.clone()).unwrap_or_default();
    if studio.wants(&studio.suite) {
        draw_standings(studio, &chosen)?;
    }
    let Wanted::EachKind { current_suite } = studio.wanted else {
        return stored
            .iter()
            .try_for_each(|it| draw_suite(studio, &it.suite, Some(it.suite.as_str()), ""));
    };
    let usual: Option<String> =
        store.values(sql!("figures/suite"), &[&current_suite, &chosen])?.pop();
    let suite = selection.suite.clone().or(usual).unwrap_or_default();
    let no_run = if stored.iter().any(|it| it.suite == suite) {
        format!("suite `{suite}` has no complete run")
    } else {
        "there is no WorkBench run".to_owned()
    };
    draw_suite(studio, &suite, selection.suite.as_deref(), &no_run)
}

fn draw_standings(studio: &mut Studio<'_>, chosen: &str) -> Result<()> {
    const NO_MODEL: &str = "no model has the values that it needs";
    let store = studio.reports.store;
    store.run_script(sql!("figures/selections", "keep_standings"))?;
    let sql = sql!("figures/composition");
    studio.draw("side_effects_composition", sql, &[&chosen], NO_MODEL, composition::draw)?;
    let trend: scatter::Trend =
        store.record(sql!("figures/selections", "trend"), &[])?.unwrap_or_default();
    type Plot<'a> = &'a dyn Fn(&[scatter::Standing]) -> Canvas;
    let plots: [(_, Plot<'_>); 5] = [
        ("completion_vs_release", &scatter::openai_completion),
        ("completion_vs_release_all", &scatter::completion),
        ("cost_vs_accuracy", &scatter::cost),
        ("side_effects_tradeoff", &|models| scatter::tradeoff(models, &trend)),
        ("side_effects_over_time", &scatter::side_effects),
    ];
    for (name, plot) in plots {
        studio.draw(name, sql!("figures/standings"), &[&name, &chosen], NO_MODEL, plot)?;
    }
    Ok(())
}

/// The figures of one run are of the paper's, if the store has it, unless `named` is another suite.
fn draw_suite(
    studio: &mut Studio<'_>,
    suite: &str,
    named: Option<&str>,
    no_run: &str,
) -> Result<()> {
    studio.suite = suite.to_owned();
    let rules = studio.names.rules_for(&studio.selection.rules, Some(suite));
    let scope = format!("Suite {suite}, scored here under the {rules} rules.");
    let sql = sql!("figures/intervals");
    studio
        .draw("completion_intervals", sql, &[&suite], no_run, |it| runs::intervals(it, &scope))?;
    let sql = sql!("figures/heat_map");
    let chosen = studio.selection.to_json();
    studio.draw("template_heat_map", sql, &[&suite, &chosen], no_run, |it| {
        runs::heat_map(it, &scope)
    })?;
    let sql = sql!("figures/selections", "key_lengths");
    let no_suite = "there is no suite";
    studio.draw("outcome_action_lengths", sql, &[&suite], no_suite, |it| {
        paper::key_lengths(it, suite)
    })?;
    let subject =
        studio.reports.store.record(sql!("figures/subject"), &[&rules, &named, &suite, &chosen])?;
    draw_run(studio, subject, &format!("{no_run} of a model"))
}

fn draw_run(studio: &mut Studio<'_>, subject: Option<Subject>, no_run: &str) -> Result<()> {
    let templates = "percentage_correct_per_template";
    let failures = "error_breakdown_all";
    let tools = "number_of_tools_accuracy_comparison";
    let Some(subject) = &subject else {
        for name in [templates, failures, tools] {
            studio.skip(name, no_run);
        }
        return Ok(());
    };
    let Subject { rules, suite, run_id, model } = subject;
    let sql = sql!("figures/selections", "template_histogram");
    studio.draw(templates, sql, &[rules, run_id], no_run, |it| paper::templates(it, subject))?;
    let sql = sql!("figures/selections", "error_breakdown");
    let reason = format!("`{model}` failed no task");
    studio.draw(failures, sql, &[rules, run_id], &reason, |it| paper::failures(it, subject))?;
    let sql = sql!("figures/tool_selections");
    let reason = format!("`{model}` needs a complete run with each tool selection");
    studio
        .draw(tools, sql, &[rules, suite, model], &reason, |it| paper::tool_selections(it, subject))
}
