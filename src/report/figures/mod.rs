//! Figures. Each is drawn from the rows of one query in `sql/figures`, which are also its CSV file.

mod agentbench;
mod axis;
mod canvas;
mod chart;
mod composition;
mod files;
mod font;
mod paper;
mod placement;
mod provenance;
mod runs;
mod scatter;

use std::path::Path;

use canvas::Canvas;
use paper::Subject;
use rayon::prelude::*;
use serde::de::DeserializeOwned;
use workbench_core::database::Parameters;
use workbench_core::error::Result;
use workbench_core::spreadsheet;
use workbench_core::whole_file::Staged;
use workbench_office::stored;

use super::tabular::write_csv;
use super::{Reports, Selection};

/// Every figure that the store has data for, and why there are no others.
#[non_exhaustive]
pub struct Figures {
    pub drawn: Vec<Figure>,
    /// A figure's name and the reason.
    pub skipped: Vec<(&'static str, String)>,
    /// Whether their CSV files get an apostrophe before any text that a spreadsheet would run as a formula.
    pub is_spreadsheet_safe: bool,
}

/// One figure, with the rows that it is drawn from.
pub struct Figure {
    /// The stem of its files.
    pub name: &'static str,
    /// The suite that it is about.
    pub(super) suite: String,
    /// Its title, and then what it shows, in sentences.
    pub(super) words: Vec<String>,
    image: String,
    size: (u32, u32),
    /// As CSV: plain, and safe for a spreadsheet.
    pub(super) data: [Vec<u8>; 2],
}

impl Default for Figures {
    fn default() -> Self {
        Figures { drawn: Vec::new(), skipped: Vec::new(), is_spreadsheet_safe: true }
    }
}

impl Figures {
    /// Writes each as SVG, PNG, PDF and CSV. Replacing a file that we did not write needs `force`.
    /// Our own earlier files of a skipped figure are removed.
    pub fn write(&self, folder: impl AsRef<Path>, force: bool) -> Result<()> {
        let folder = folder.as_ref();
        let staged: Vec<_> = self
            .drawn
            .par_iter()
            .map(|figure| figure.stage(folder, force, self.is_spreadsheet_safe))
            .collect();
        staged
            .into_iter()
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .flatten()
            .try_for_each(Staged::publish)?;
        self.skipped.iter().try_for_each(|(name, _)| files::remove_outdated(folder, name))
    }
}

/// Collects figures.
struct Studio<'a> {
    reports: Reports<'a>,
    figures: Figures,
    /// That of the figures that are drawn next.
    suite: String,
}

impl Reports<'_> {
    /// `current_suite` is preferred if the selection names none.
    pub(crate) fn figures(
        self,
        selection: &Selection,
        current_suite: Option<&str>,
    ) -> Result<Figures> {
        self.names()?.check_selection(selection)?;
        let mut studio =
            Studio { reports: self, figures: Figures::default(), suite: String::new() };
        let published = stored::suites(self.store)?
            .into_iter()
            .find(|it| it.upstream_version.as_deref() == Some("v2"));
        studio.suite = published.map(|it| it.suite).unwrap_or_default();
        let chosen = &serde_json::to_string(selection)?;
        studio.draw_standings(chosen)?;
        let usual = self.store.values(sql!("figures/suite"), &[&current_suite, chosen])?.pop();
        let suite = selection.suite.clone().or(usual).unwrap_or_default();
        let rules = &self.rules_for(&selection.rules, Some(&suite))?;

        studio.suite.clone_from(&suite);
        let in_suite =
            &serde_json::to_string(&Selection { suite: Some(suite.clone()), ..selection.clone() })?;
        let scope = format!("Suite {suite}, scored here under the {rules} rules.");
        let no_run = if stored::suites(self.store)?.iter().all(|it| it.suite != suite) {
            "there is no WorkBench run".to_owned()
        } else {
            format!("suite `{suite}` has no complete run")
        };
        studio.draw(
            "completion_intervals",
            (sql!("figures/intervals"), &[in_suite]),
            &no_run,
            |it| runs::intervals(it, &scope),
        )?;
        studio.draw(
            "template_heat_map",
            (sql!("figures/heat_map"), &[in_suite]),
            &no_run,
            |it| runs::heat_map(it, &scope),
        )?;
        let query = (sql!("figures/selections", "key_lengths"), &[&suite as _][..]);
        studio.draw("outcome_action_lengths", query, "there is no suite", |it| {
            paper::key_lengths(it, &suite)
        })?;
        let subject = self
            .store
            .record(sql!("figures/subject"), &[rules, &selection.suite, &suite, chosen])?;
        studio.draw_subject(subject, &format!("{no_run} of a model"))?;
        studio.draw_agentbench(chosen)?;
        Ok(studio.figures)
    }
}

impl Studio<'_> {
    fn draw_standings(&mut self, selection: &str) -> Result<()> {
        const NO_MODEL: &str = "no model has the values that it needs";
        self.reports.store.run_script(sql!("figures/selections", "keep_standings"))?;
        self.draw(
            "side_effects_composition",
            (sql!("figures/composition"), &[&selection]),
            NO_MODEL,
            composition::draw,
        )?;
        let trend = self
            .reports
            .store
            .record(sql!("figures/selections", "trend"), &[])?
            .unwrap_or_default();
        type Plot<'a> = &'a dyn Fn(&[scatter::Standing]) -> Canvas;
        let plots: [(_, Plot<'_>); 5] = [
            ("completion_vs_release", &scatter::openai_completion),
            ("completion_vs_release_all", &scatter::completion),
            ("cost_vs_accuracy", &scatter::cost),
            ("side_effects_tradeoff", &|models| scatter::tradeoff(models, &trend)),
            ("side_effects_over_time", &scatter::side_effects),
        ];
        plots.into_iter().try_for_each(|(name, plot)| {
            self.draw(name, (sql!("figures/standings"), &[&name, &selection]), NO_MODEL, plot)
        })
    }

    fn draw_agentbench(&mut self, selection: &str) -> Result<()> {
        let suites = [
            ("agentbench-v0.2", "agentbench_scores", "agentbench_outcomes"),
            ("agentbench-fc", "agentbench_fc_scores", "agentbench_fc_outcomes"),
            ("starter", "starter_scores", "starter_outcomes"),
        ];
        let stored = self.reports.agentbench_suites()?;
        for (suite, scores, outcomes) in suites {
            // Nobody is told that they lack a benchmark that they do not use.
            if stored.is_empty() || (suite == "starter" && stored.iter().all(|it| it != suite)) {
                continue;
            }
            let reason = format!(
                "the store has no AgentBench run of release {}",
                suite.trim_start_matches("agentbench-")
            );
            suite.clone_into(&mut self.suite);
            let query = |sql| (sql, [&suite as &dyn duckdb::ToSql, &selection]);
            let (sql, parameters) = query(sql!("figures/agentbench_scores"));
            self.draw(scores, (sql, &parameters), &reason, |it| agentbench::scores(it, suite))?;
            let (sql, parameters) = query(sql!("figures/selections", "agentbench_outcomes"));
            self.draw(outcomes, (sql, &parameters), &reason, |it| agentbench::outcomes(it, suite))?;
        }
        Ok(())
    }

    fn draw_subject(&mut self, subject: Option<Subject>, no_run: &str) -> Result<()> {
        let names @ [templates, failures, tools] = [
            "percentage_correct_per_template",
            "error_breakdown_all",
            "number_of_tools_accuracy_comparison",
        ];
        let Some(subject @ Subject { rules, suite, run_id, model }) = &subject else {
            self.figures.skipped.extend(names.map(|name| (name, no_run.to_owned())));
            return Ok(());
        };
        self.draw(
            templates,
            (sql!("figures/selections", "template_histogram"), &[rules, run_id]),
            no_run,
            |it| paper::templates(it, subject),
        )?;
        let reason = format!("`{model}` failed no task");
        self.draw(
            failures,
            (sql!("figures/selections", "error_breakdown"), &[rules, run_id]),
            &reason,
            |it| paper::failures(it, subject),
        )?;
        let reason = format!("`{model}` needs a complete run with each tool selection");
        self.draw(tools, (sql!("figures/tool_selections"), &[rules, suite, model]), &reason, |it| {
            paper::tool_selections(it, subject)
        })
    }

    fn draw<T: DeserializeOwned>(
        &mut self,
        name: &'static str,
        (sql, parameters): (&str, Parameters<'_>),
        if_empty: &str,
        draw: impl FnOnce(&[T]) -> Canvas,
    ) -> Result<()> {
        let rows = self.reports.store.select(sql, parameters)?;
        let (schema, batches) = (rows.schema(), rows.collect::<Result<Vec<_>>>()?);
        let records =
            batches.iter().map(workbench_core::database::records_of).collect::<Result<Vec<_>>>()?;
        let records: Vec<T> = records.into_iter().flatten().collect();
        if records.is_empty() {
            self.figures.skipped.push((name, if_empty.to_owned()));
            return Ok(());
        }
        let mut data = [Vec::new(), Vec::new()];
        for (text, shown) in data.iter_mut().zip([str::to_owned, spreadsheet::escaped]) {
            write_csv(&schema, batches.iter().cloned().map(Ok), text, shown)?;
        }
        let canvas = draw(&records);
        let (image, size) = canvas.to_svg()?;
        self.figures.drawn.push(Figure {
            name,
            suite: self.suite.clone(),
            words: canvas.words,
            image,
            size,
            data,
        });
        Ok(())
    }
}
