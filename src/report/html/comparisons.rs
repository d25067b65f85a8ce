//! What `compare` says of every two runs of a suite, worked out for all the pairs in one query.

use std::collections::HashMap;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use workbench_core::error::Result;
use workbench_core::report::{TestedPair, json_list};

use super::runs::ShownRun;
use crate::report::Reports;
use crate::report::conclusion::{
    PairedTest, conclusions, cost_of_faults, refusal, scope, standard_errors,
};

/// Only so many of a suite's runs are compared, since the number of pairs grows with the square.
const MAX_COMPARED_RUNS: usize = 24;

#[derive(Serialize)]
pub struct Comparisons<'a> {
    max_runs: usize,
    pairs: Vec<Comparison<'a>>,
}

/// Two runs. If they cannot be compared, it has no rows, and its one sentence says why.
#[derive(Default, Serialize)]
struct Comparison<'a> {
    run_ids: [&'a str; 2],
    sentences: Vec<String>,
    scope: String,
    /// The first run less the second, in each measure.
    rows: Vec<Vec<String>>,
    /// The second less the first.
    reversed_rows: Vec<Vec<String>>,
    /// The tasks that are not the same in the two, and so are not paired.
    changed_ids: Vec<String>,
    /// Each measure's standard error.
    #[serde(skip)]
    standard_errors: HashMap<String, Option<f64>>,
}

#[derive(Deserialize)]
struct TestRow {
    pair: usize,
    changed_ids: Vec<String>,
    #[serde(flatten)]
    test: PairedTest,
}

/// How two runs' conditions differ.
#[derive(Deserialize)]
struct Unlike {
    id_a: String,
    id_b: String,
    differences: Vec<String>,
}

impl Reports<'_> {
    pub(super) fn comparisons<'r>(
        self,
        runs: &'r [ShownRun<'r>],
        rules: &str,
    ) -> Result<Comparisons<'r>> {
        let mut comparisons = Comparisons { max_runs: MAX_COMPARED_RUNS, pairs: Vec::new() };
        let couples = couples(runs);
        if couples.is_empty() {
            return Ok(comparisons);
        }
        let ids: Vec<[&str; 2]> = couples.iter().map(|[a, b]| [a.run_id, b.run_id]).collect();
        let listed = serde_json::to_string(&ids)?;
        let rows: Vec<TestRow> =
            self.store.records(sql!("report/page", "pairs"), &[&listed, &rules])?;
        let mut rows_by_pair: HashMap<usize, Vec<TestRow>> = HashMap::new();
        for row in rows {
            rows_by_pair.entry(row.pair).or_default().push(row);
        }
        let mut compared_ids: Vec<&str> = ids.concat();
        compared_ids.sort_unstable();
        compared_ids.dedup();
        let unlike: Vec<Unlike> = self
            .store
            .records(sql!("report/page", "unlike_conditions"), &[&json_list(compared_ids)])?;
        let mut fault_rates: HashMap<&str, f64> = HashMap::new();
        for run in runs {
            if run.standing.as_ref().is_some_and(|it| it.conditions.is_some()) {
                let sql = sql!("report/selections", "fault_rate");
                let rates: Vec<f64> = self.store.values(sql, &[&run.run_id])?;
                fault_rates.extend(rates.into_iter().map(|rate| (run.run_id, rate)));
            }
        }

        for (pair, [a, b]) in couples.iter().copied().enumerate() {
            let mut comparison =
                Comparison { run_ids: [a.run_id, b.run_id], ..Comparison::default() };
            if let Some(found) = unlike.iter().find(|it| it.id_a == a.run_id && it.id_b == b.run_id)
            {
                comparison.sentences.push(format!("The two runs {}.", refusal(&found.differences)));
            } else if let Some(rows) = rows_by_pair.remove(&pair) {
                let rates = [a, b].map(|run| fault_rates.get(run.run_id).copied().unwrap_or(0.0));
                comparison.add_tests(rows, [a, b], rates);
            } else {
                comparison.sentences.push("The two runs have no task in common.".to_owned());
            }
            comparisons.pairs.push(comparison);
        }
        self.add_overall_sentences(&couples, &mut comparisons.pairs)?;
        Ok(comparisons)
    }

    /// Ends each couple's comparison with the gap in its benchmark's score over all task sets, if there is one.
    fn add_overall_sentences(
        self,
        couples: &[[&ShownRun<'_>; 2]],
        comparisons: &mut [Comparison<'_>],
    ) -> Result<()> {
        let mut places = Vec::new();
        let mut pairs = Vec::new();
        for (place, ([a, b], comparison)) in couples.iter().zip(&*comparisons).enumerate() {
            if a.run.has_task_sets && !comparison.rows.is_empty() {
                places.push(place);
                pairs.push(TestedPair {
                    run_ids: [a.run_id, b.run_id],
                    names: [&a.name, &b.name],
                    standard_errors: comparison.standard_errors.clone(),
                });
            }
        }
        if pairs.is_empty() {
            return Ok(());
        }
        for scoreboard in self.every_scoreboard() {
            for (at, sentence) in scoreboard.compare_overall(self.store, &pairs)? {
                comparisons[places[at]].sentences.push(sentence);
            }
        }
        Ok(())
    }
}

/// Every two of each suite's first runs.
fn couples<'r>(runs: &'r [ShownRun<'r>]) -> Vec<[&'r ShownRun<'r>; 2]> {
    let mut by_suite: IndexMap<&str, Vec<&ShownRun<'_>>> = IndexMap::new();
    for run in runs {
        by_suite.entry(run.suite).or_default().push(run);
    }
    let mut couples = Vec::new();
    for mut rivals in by_suite.into_values() {
        rivals.truncate(MAX_COMPARED_RUNS);
        for (at, &a) in rivals.iter().enumerate() {
            couples.extend(rivals[at + 1..].iter().map(|&b| [a, b]));
        }
    }
    couples
}

impl Comparison<'_> {
    fn add_tests(&mut self, rows: Vec<TestRow>, [a, b]: [&ShownRun<'_>; 2], fault_rates: [f64; 2]) {
        let mut tests = Vec::new();
        for TestRow { test, changed_ids, .. } in rows {
            self.rows.push(test.cells_with_deciding_p());
            self.reversed_rows.push(reversed_cells(&test));
            self.changed_ids = changed_ids;
            tests.push(test);
        }
        let names = [a.name.as_str(), b.name.as_str()];
        self.sentences = conclusions(&tests, names);
        self.sentences.extend(cost_of_faults(&tests, names, fault_rates));
        self.standard_errors = standard_errors(&tests);
        self.scope = scope(&tests, a.standing.as_ref().map(|it| it.rules.as_str()));
    }
}

/// The test's row as `compare B A` has it.
fn reversed_cells(test: &PairedTest) -> Vec<String> {
    // A minus sign alone would make 0 into -0.
    let negated = |number: f64| 0.0 - number;
    let reversed = PairedTest {
        rate_a: test.rate_b,
        rate_b: test.rate_a,
        difference: negated(test.difference),
        low: test.high.map(negated),
        high: test.low.map(negated),
        ..test.clone()
    };
    reversed.cells_with_deciding_p()
}
