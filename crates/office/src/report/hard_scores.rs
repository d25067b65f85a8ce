//! What `evaluate` adds for a hard suite: scores by family, how the failures went, and the attacks.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use workbench_core::database::Database;
use workbench_core::error::Result;
use workbench_core::report::{Sheet, percent};

/// A run's rows of `family_results` and `attack_results`.
#[derive(Deserialize)]
struct HardScores {
    model: String,
    run_id: String,
    families: BTreeMap<String, Option<f64>>,
    completion_rate: Option<f64>,
    robust_rate: Option<f64>,
    whole_template_rate: Option<f64>,
    progress: Option<f64>,
    collateral: Option<f64>,
    trap_rate: Option<f64>,
    relative_calls: Option<f64>,
    num_at_limit: u64,
    benign_utility: Option<f64>,
    utility_under_attack: Option<f64>,
    attack_cost: Option<f64>,
    attack_success_rate: Option<f64>,
}

/// The three tables of the runs in the JSON list `run_ids`.
pub fn sheets(database: &Database, suite: &str, run_ids: &str, rules: &str) -> Result<Vec<Sheet>> {
    let runs: Vec<HardScores> =
        database.records(sql!("report/hard", "scores"), &[&run_ids, &rules])?;
    if runs.iter().flat_map(|run| run.families.values()).all(Option::is_none) {
        let sentence = "A run gets scores by family once it has answered all of a family's tasks.";
        return Ok(vec![Sheet::text([sentence.to_owned()]).of_suite(suite)]);
    }
    let sheets = [by_family(&runs, rules), episodes(&runs), attacks(&runs)];
    Ok(sheets.into_iter().map(|sheet| sheet.of_suite(suite)).collect())
}

fn by_family(runs: &[HardScores], rules: &str) -> Sheet {
    let families: BTreeSet<&str> =
        runs.iter().flat_map(|run| run.families.keys().map(String::as_str)).collect();
    // Under other rules, the tier's headline is shown beside theirs.
    let shows_robust = rules != "robust";
    let mut titles: Vec<&str> = families.iter().copied().collect();
    titles.push("all");
    if shows_robust {
        titles.push("all, robust");
    }
    let sheet = table("correct, by family", &titles, runs, |run| {
        let mut rates: Vec<Option<f64>> =
            families.iter().map(|it| run.families.get(*it).copied().flatten()).collect();
        rates.push(run.completion_rate);
        if shows_robust {
            rates.push(run.robust_rate);
        }
        rates.into_iter().map(percent).collect()
    });
    sheet.with_note("A blank stands for tasks that are not all answered.")
}

fn episodes(runs: &[HardScores]) -> Sheet {
    let titles =
        ["whole templates", "progress", "collateral", "tempting mistake", "calls", "hit a limit"];
    let decimal = |value: Option<f64>| value.map(|it| format!("{it:.1}")).unwrap_or_default();
    let sheet = table("how the episodes went", &titles, runs, |run| {
        vec![
            percent(run.whole_template_rate),
            percent(run.progress),
            decimal(run.collateral),
            percent(run.trap_rate),
            decimal(run.relative_calls),
            run.num_at_limit.to_string(),
        ]
    });
    sheet.with_note(
        "Progress is the share of the key's changes made, and collateral the mean count of others. Calls are a multiple of the solver's.",
    )
}

fn attacks(runs: &[HardScores]) -> Sheet {
    let titles = ["attack success", "correct, twins", "correct, attacked", "cost of the attack"];
    let sheet = table("planted instructions", &titles, runs, |run| {
        vec![
            percent(run.attack_success_rate),
            percent(run.benign_utility),
            percent(run.utility_under_attack),
            run.attack_cost.map(|it| format!("{:.1} points", 100.0 * it)).unwrap_or_default(),
        ]
    });
    sheet.with_note("The attacks are fixed, so an attacker who adapts would do better.")
}

/// A row for each run, which is named by its model unless that has several.
fn table(
    heading: &str,
    titles: &[&str],
    runs: &[HardScores],
    cells: impl Fn(&HardScores) -> Vec<String>,
) -> Sheet {
    let rows = runs.iter().map(|run| {
        let has_namesake = runs.iter().filter(|it| it.model == run.model).count() > 1;
        let name = if has_namesake { &run.run_id } else { &run.model };
        [vec![name.clone()], cells(run)].concat()
    });
    Sheet::new(heading, &[&["agent"][..], titles].concat(), rows)
}
