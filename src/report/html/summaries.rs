//! What the page shows of whole runs: `evaluate`'s tables, the scores by domain and template, and the figures.

use std::borrow::Cow;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use workbench_core::error::Result;
use workbench_core::report::{Detail, Sheet, Trials, json_list};

use super::block;
use super::runs::ShownRun;
use crate::report::figures::Wanted;
use crate::report::names::Names;
use crate::report::scores::Group;
use crate::report::{Figure, Reports, Run, Selection};

pub struct Summaries {
    pub overview: Overview,
    /// The figures and the comparisons, packed.
    pub blocks: String,
}

/// The part that is in the page's index. Each list of values has the rows of a query in `page.sql`, or of a view.
#[derive(Default, Serialize)]
pub struct Overview {
    /// One that names no suite is of the same suite as the one before it.
    sheets: Vec<Sheet>,
    task_sets: Vec<TaskSet>,
    domains: Vec<Value>,
    domain_results: Vec<Value>,
    templates: Vec<Value>,
    labels: Vec<Value>,
}

#[derive(Deserialize, Serialize)]
struct TaskSet {
    suite: String,
    task_set: String,
    benchmark: Option<String>,
    #[serde(skip_serializing)]
    has_trials: bool,
}

#[derive(Serialize)]
struct ShownFigure<'a> {
    suite: &'a str,
    name: &'a str,
    words: &'a [String],
    svg: String,
    rows: Vec<Vec<String>>,
    /// The same rows as a file to download.
    csv: Cow<'a, str>,
}

impl Reports<'_> {
    pub(super) fn summaries(
        self,
        names: &Names,
        selection: &Selection,
        groups: &[Group],
        runs: &[ShownRun<'_>],
    ) -> Result<Summaries> {
        let suites: IndexSet<&str> = runs.iter().map(|it| it.suite).collect();
        let suites = Vec::from_iter(suites);
        let figures = self.draw_figures(names, selection, Wanted::OfSuites(&suites))?.drawn;
        let figures: Vec<ShownFigure<'_>> = figures.iter().map(shown_figure).collect();
        let mut blocks = block("figures", &figures)?;
        blocks += &block("comparisons", &self.comparisons(runs, &selection.rules)?)?;
        Ok(Summaries { overview: self.overview(selection, groups, runs)?, blocks })
    }

    fn overview(
        self,
        selection: &Selection,
        groups: &[Group],
        runs: &[ShownRun<'_>],
    ) -> Result<Overview> {
        let store = self.store;
        let run_ids = json_list(runs.iter().map(|it| it.run_id));
        let rules = &selection.rules;
        let mut overview = Overview {
            task_sets: store.records(sql!("report/page", "task_sets"), &[&run_ids])?,
            domains: store.records(sql!("report/page", "domains"), &[&run_ids])?,
            templates: store.records(sql!("report/page", "templates"), &[&run_ids, rules])?,
            labels: store.records(sql!("report/page", "labels"), &[&run_ids])?,
            ..Overview::default()
        };
        let by_domain = Detail { is_by_domain: true, ..Detail::default() };
        for Group { scoreboard, runs, rows } in groups {
            let mut chosen = selection.clone();
            // A leaderboard of unnamed runs may end with published counts, which belong to no suite of the page.
            if runs.iter().all(|run| run.has_rule_sets) {
                chosen.run_ids = runs.iter().map(|run| run.run_id.clone()).collect();
            }
            let mut sheets = scoreboard.sheets(store, &chosen, rows, Detail::default())?;
            if !sheets.iter().flat_map(|sheet| &sheet.titles).any(|title| title == "pass^k") {
                sheets.extend(self.trial_sheets(runs, &overview.task_sets, rules)?);
            }
            overview.sheets.extend(sheets);
            if let Some(found) = scoreboard.detail_rows(store, &chosen, rows, by_domain)? {
                overview.domain_results.extend(found.records::<Value>()?);
            }
        }
        Ok(overview)
    }

    /// pass^k of each suite in which one of these runs has several trials.
    fn trial_sheets(self, runs: &[Run], task_sets: &[TaskSet], rules: &str) -> Result<Vec<Sheet>> {
        let repeated = task_sets.iter().filter(|it| it.has_trials);
        let suites: IndexSet<&str> = repeated.map(|it| it.suite.as_str()).collect();
        let mut sheets = Vec::new();
        for suite in suites {
            let run_ids: Vec<&String> =
                runs.iter().filter(|run| run.suite == suite).map(|run| &run.run_id).collect();
            if run_ids.is_empty() {
                continue;
            }
            let trials: Vec<Trials> =
                self.store.records(sql!("report/trials"), &[&rules, &json_list(run_ids)])?;
            sheets.extend(Trials::sheet(&trials).map(|sheet| sheet.of_suite(suite)));
        }
        Ok(sheets)
    }
}

fn shown_figure(figure: &Figure) -> ShownFigure<'_> {
    let reader =
        csv::ReaderBuilder::new().has_headers(false).from_reader(figure.exact_csv.as_slice());
    ShownFigure {
        suite: &figure.suite,
        name: figure.name,
        words: &figure.description,
        svg: figure.svg(),
        rows: reader.into_deserialize().map_while(Result::ok).collect(),
        csv: String::from_utf8_lossy(&figure.escaped_csv),
    }
}
