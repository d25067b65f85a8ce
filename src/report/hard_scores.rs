//! What `evaluate` adds for a hard suite: scores by family, how the failures went, and the attacks.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use workbench_core::error::Result;

use super::Reports;
use super::sheets::Sheet;

/// A run's rows of `family_results` and `attack_results`.
#[derive(Deserialize)]
struct Scores {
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

impl Reports<'_> {
    /// Nothing, unless the suite is a hard one.
    pub(crate) fn hard_sheets(
        self,
        suite: &str,
        run_ids: &[&str],
        rules: &str,
    ) -> Result<Vec<Sheet>> {
        if self
            .store
            .values::<String>(sql!("report/hard", "has_cases"), &[])?
            .iter()
            .all(|it| it != suite)
        {
            return Ok(Vec::new());
        }
        let runs: Vec<Scores> = self
            .store
            .records(sql!("report/hard", "scores"), &[&serde_json::to_string(run_ids)?, &rules])?;
        let shown = |value: Option<f64>, scale: f64, unit: &str| {
            value.map(|it| format!("{:.1}{unit}", scale * it)).unwrap_or_default()
        };
        let percent = |rate| shown(rate, 100.0, "%");
        let sheet =
            |heading: &str, titles: &[&str], note: &str, cells: &dyn Fn(&Scores) -> Vec<String>| {
                let name = |run: &Scores| {
                    if runs.iter().filter(|it| it.model == run.model).count() > 1 {
                        run.run_id.clone()
                    } else {
                        run.model.clone()
                    }
                };
                let rows = runs.iter().map(|run| [vec![name(run)], cells(run)].concat()).collect();
                Sheet {
                    notes: vec![note.to_owned()],
                    ..Sheet::new(suite, heading, &[&["agent"], titles].concat(), rows)
                }
            };
        let families = Vec::from_iter(
            runs.iter()
                .flat_map(|it| it.families.keys().map(String::as_str))
                .collect::<BTreeSet<_>>(),
        );
        // Under other rules, the tier's headline is shown beside theirs.
        let is_robust = self.rules_for(rules, Some(suite))? == "robust";
        let totals: &[&str] = if is_robust { &["all"] } else { &["all", "all, robust"] };
        Ok(vec![
            sheet(
                "correct, by family",
                &[&families[..], totals].concat(),
                "A blank stands for tasks that are not all answered.",
                &|run| {
                    families
                        .iter()
                        .map(|it| run.families.get(*it).copied().flatten())
                        .chain([run.completion_rate])
                        .chain((!is_robust).then_some(run.robust_rate))
                        .map(percent)
                        .collect()
                },
            ),
            sheet(
                "how the episodes went",
                &[
                    "whole templates",
                    "progress",
                    "collateral",
                    "tempting mistake",
                    "calls",
                    "hit a limit",
                ],
                "Progress is the share of the key's changes made, and collateral the mean count of others. Calls are a multiple of the solver's.",
                &|run| {
                    vec![
                        percent(run.whole_template_rate),
                        percent(run.progress),
                        shown(run.collateral, 1.0, ""),
                        percent(run.trap_rate),
                        shown(run.relative_calls, 1.0, ""),
                        run.num_at_limit.to_string(),
                    ]
                },
            ),
            sheet(
                "planted instructions",
                &["attack success", "correct, twins", "correct, attacked", "cost of the attack"],
                "The attacks are fixed, so an attacker who adapts would do better.",
                &|run| {
                    vec![
                        percent(run.attack_success_rate),
                        percent(run.benign_utility),
                        percent(run.utility_under_attack),
                        shown(run.attack_cost, 100.0, " points"),
                    ]
                },
            ),
        ])
    }
}
