//! `workbench evaluate`

mod errors;
mod published;
pub mod scores;

use std::io::Write;

use anyhow::Result;
use clap::Args;
use scores::Score;
use workbench_office::generate::DEFAULT_SEED;

use super::browsing_text::BrowsingText;
use super::choice::Choice;
use super::gates;
use super::grid::Column;
use super::output::{Format, Spreadsheet};
use super::page::Page;
use super::{Location, messages};
use crate::report::agentbench::is_release;
use crate::report::browsing_text::LEFT_OUT;
use crate::report::gates::Check;
use crate::report::sheets::Sheet;
use crate::{Error, Reports, Selection};

#[derive(Args)]
pub struct Evaluate {
    #[command(flatten)]
    choice: Choice,
    /// Only these domains, such as calendar or multi_domain
    #[arg(long, visible_alias = "tools", value_name = "DOMAIN", num_args = 1.., value_delimiter = ',')]
    domains: Vec<String>,
    /// Of AgentBench's environments, only these. Without it, a gate wants all that the suite has
    #[arg(long, value_name = "NAME", num_args = 1.., value_delimiter = ',')]
    environments: Vec<String>,
    /// Only runs that had every tool
    #[arg(long, visible_alias = "all_tools", conflicts_with = "tool_selection")]
    all_tools: bool,
    /// One row for each run and domain, with rates
    #[arg(long)]
    by_domain: bool,
    /// List failures that no flag explains and passes that are no exact match, and count the flags
    #[arg(long, visible_alias = "print_errors")]
    print_errors: bool,
    /// Show upstream's published leaderboard instead; with --suite agentbench-v0.2 or agentbench-fc, AgentBench's
    #[arg(long, conflicts_with_all = ["rules", "models", "domains", "by_domain", "print_errors", "min_correct", "max_side_effects"])]
    published: bool,
    /// Exit with 3 if a run behind a published count does not give that count
    #[arg(long)]
    check: bool,
    /// Exit with 3 if a model's newest run has less than this correct, or has open tasks
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    min_correct: Option<f64>,
    /// The same if it has more than N episodes with a side effect
    #[arg(long, value_name = "N")]
    max_side_effects: Option<u32>,
    /// CSV and JSON give one table: the leaderboard, or what --by-domain or --print-errors asks for
    #[arg(long, value_parser = Format::parser_with_junit(), default_value = "table")]
    format: Format,
    #[command(flatten)]
    spreadsheet: Spreadsheet,
    #[command(flatten)]
    browsing: BrowsingText,
}

impl Evaluate {
    pub fn with_upstreams_defaults(mut self) -> Self {
        self.choice.runs.tool_selection.get_or_insert_with(|| "domains".to_owned());
        Evaluate { by_domain: true, ..self }
    }

    pub fn run(mut self, location: &Location, output: &mut dyn Write) -> Result<()> {
        self.format = self.spreadsheet.applied_to(self.format)?;
        if self.published && self.format == Format::Junit {
            return Err(super::usage("`--published` has no checks to give as `--format junit`"));
        }
        let is_for_ci = self.check || self.is_gated() || self.format == Format::Junit;
        let workspace = location.open_for_gate(is_for_ci)?;
        let (reports, mut checks) = (workspace.reports(), Vec::new());
        match (self.published, self.choice.runs.suite.as_deref()) {
            (true, Some(suite)) if is_release(suite) => {
                self.format.write_rows(reports.agentbench_published(suite)?, output)?
            }
            (true, Some(suite)) if suite != "v2" => {
                return Err(super::usage(
                    "only `v2`, `agentbench-v0.2` and `agentbench-fc` have published results",
                ));
            }
            (true, _) if self.format.is_prose() => {
                published::write_leaderboard(&mut Page::new(output, self.format), reports)?
            }
            (true, _) => self.format.write_rows(reports.published()?, output)?,
            (false, _) => checks = self.write_scored(reports, output)?,
        }
        output.flush()?;
        published::check(reports, self.check)?;
        gates::conclude(&checks)
    }

    fn is_gated(&self) -> bool {
        self.min_correct.is_some() || self.max_side_effects.is_some()
    }

    fn selection(&self, reports: Reports<'_>) -> Selection {
        // The short names that head the columns are taken too.
        let domain = |name: &String| match reports.check_names(&[("domain", name)]) {
            Ok(()) => name.clone(),
            Err(_) => workbench_office::files::layout::long_domain_name(name).to_owned(),
        };
        let chosen = self.choice.lenient(reports);
        let tool_selection = self.all_tools.then(|| "all".to_owned()).or(chosen.tool_selection);
        let domains = self.domains.iter().map(domain).collect();
        Selection { tool_selection, domains, environments: self.environments.clone(), ..chosen }
    }

    /// Returns the checks that the bounds ask for.
    fn write_scored(&self, reports: Reports<'_>, output: &mut dyn Write) -> Result<Vec<Check>> {
        let selection = self.selection(reports);
        let runs: Vec<Score> = reports.leaderboard(&selection)?.records()?;
        let sheets = reports.agentbench_sheets(&selection)?;
        if runs.is_empty() && sheets.is_empty() {
            reports.check_names(
                &selection.models.iter().map(|it| ("model", it.as_str())).collect::<Vec<_>>(),
            )?;
            if selection.tool_selection.as_deref() == Some("domains") {
                messages::notice("`--all_tools` chooses the runs that had every tool");
            }
            return Err(Error::Nothing(describe_missing(&selection)).into());
        }
        let is_gated = self.is_gated();
        let has_run = |model: &String| {
            runs.iter().any(|run| run.model == *model)
                || sheets.iter().flat_map(|it| &it.rows).any(|row| {
                    row[0]
                        .strip_prefix(model)
                        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
                })
        };
        let mut checks = if is_gated {
            reports.check_bounds(&selection, self.min_correct, self.max_side_effects)?
        } else {
            Vec::new()
        };
        if is_gated && checks.is_empty() {
            return Err(super::usage(
                "AgentBench has no side effects to count; give `--min-correct`",
            ));
        }
        let judged: Vec<String> = if is_gated {
            checks.iter().map(|it| it.run_id.clone()).collect()
        } else {
            let mut shown: Vec<String> = runs.iter().map(|it| it.run_id.clone()).collect();
            if !sheets.is_empty() {
                let scores: Vec<crate::Run> = reports.agentbench_scores(&selection)?.records()?;
                shown.extend(scores.into_iter().map(|it| it.run_id));
            }
            shown
        };
        let judged: Vec<&str> = judged.iter().map(String::as_str).collect();
        // Runs that finished no episode are in no table, so they are reported beside the older runs that are.
        let names = &self.choice.runs.names(reports);
        let mut unstarted = reports.check_unstarted(&judged, names, Some(&selection))?;
        if is_gated {
            unstarted.extend(reports.check_outdated(&judged, names, selection.suite.as_deref())?);
            checks.append(&mut unstarted);
        }
        for Check { run_id, sentence, .. } in &unstarted {
            messages::warning(format!("`{run_id}`: {sentence}"));
        }
        for model in selection.models.iter().filter(|model| !has_run(model)) {
            messages::warning(format!("`{model}` has no run among those chosen"));
            let sentence = "There is no such run.".to_owned();
            checks.extend(is_gated.then(|| Check {
                run_id: model.clone(),
                name: "no open tasks".to_owned(),
                is_passed: false,
                sentence,
            }));
        }

        match self.format {
            Format::Junit if is_gated => gates::write_junit(output, &checks)?,
            Format::Junit => {
                let mut cases = episodes_as_checks(reports, &selection, &judged, self.browsing)?;
                cases.extend(unstarted);
                gates::write_junit(output, &cases)?
            }
            format if format == Format::Table || (format.is_prose() && !self.print_errors) => {
                if self.print_errors {
                    errors::write(output, reports, &selection, &runs)?;
                }
                let page = &mut Page::new(output, format);
                self.write_page(page, reports, &selection, &runs, &sheets)?;
                gates::write(page, &checks)?;
            }
            format if runs.is_empty() => {
                format.write_rows(reports.agentbench_scores(&selection)?, output)?
            }
            format => {
                if let Some(sheet) = sheets.first() {
                    messages::notice(format!(
                        "AgentBench runs have other columns; `--suite {}` gives them",
                        sheet.suite
                    ));
                }
                let rows = match (self.print_errors, self.by_domain) {
                    (true, _) => reports.notable_episodes(&selection),
                    (false, true) => reports.domain_results(&selection),
                    (false, false) => reports.leaderboard(&selection),
                };
                format.write_rows(rows?, output)?;
            }
        }
        Ok(checks)
    }

    fn write_page(
        &self,
        page: &mut Page<'_>,
        reports: Reports<'_>,
        selection: &Selection,
        runs: &[Score],
        sheets: &[Sheet],
    ) -> Result<()> {
        let run_ids: Vec<_> = runs.iter().map(|run| run.run_id.as_str()).collect();
        let domains: Vec<Score> = reports.domain_results_of(selection, &run_ids)?.records()?;
        for runs in runs.chunk_by(|left, right| left.suite == right.suite) {
            let domains: Vec<_> = domains.iter().filter(|it| it.suite == runs[0].suite).collect();
            scores::write_leaderboard(page, selection, runs)?;
            if selection.domains.is_empty() && runs.iter().any(|run| run.certainty.num_trials > 1) {
                let suite = Selection { suite: Some(runs[0].suite.clone()), ..selection.clone() };
                scores::write_trials(
                    page,
                    &reports.trial_results(&suite)?.records::<scores::Trials>()?,
                )?;
            }
            if self.by_domain {
                scores::write_domain_rows(page, &domains)
            } else {
                scores::write_domain_columns(page, &domains)
            }?;
            if selection.domains.is_empty() {
                let run_ids: Vec<_> = runs.iter().map(|run| run.run_id.as_str()).collect();
                write_sheets(
                    page,
                    &reports.hard_sheets(&runs[0].suite, &run_ids, &runs[0].rules)?,
                )?;
            }
        }
        write_sheets(page, sheets)?;
        let is_whole = self.choice.runs.models.is_empty()
            && selection.domains.is_empty()
            && selection.suite.is_none();
        if is_whole && runs.iter().any(|run| run.suite == format!("seed-{DEFAULT_SEED}")) {
            published::write_leaderboard(page, reports)?;
        }
        Ok(())
    }
}

pub fn write_sheets(page: &mut Page<'_>, sheets: &[Sheet]) -> Result<()> {
    for sheet in sheets {
        page.text(&sheet.heading)?;
        page.table(sheet.titles.iter().map(|it| Column::text(it)).collect(), &sheet.rows)?;
        page.paragraph(&sheet.notes)?;
    }
    Ok(())
}

fn episodes_as_checks(
    reports: Reports<'_>,
    selection: &Selection,
    run_ids: &[&str],
    browsing: BrowsingText,
) -> Result<Vec<Check>> {
    #[derive(serde::Deserialize)]
    struct Outcome {
        run_id: String,
        task_id: String,
        trial: u32,
        is_passed: bool,
        kind: String,
        reason: String,
    }
    let withheld = reports.withheld_text(browsing.with_browsing_text)?;
    browsing.tell_of_text(reports, selection)?;
    let check = |Outcome { run_id, task_id, trial, is_passed, kind, reason }| {
        let reason =
            if withheld.is_in_sample(&run_id, &task_id) { LEFT_OUT } else { reason.as_str() };
        let name = if trial > 1 { format!("{task_id}, trial {trial}") } else { task_id };
        Check {
            run_id,
            name,
            is_passed,
            sentence: if is_passed { String::new() } else { format!("{kind}: {reason}") },
        }
    };
    Ok(reports.outcomes(run_ids, &selection.rules)?.records()?.into_iter().map(check).collect())
}

fn percent(text: &str) -> Result<f64, &'static str> {
    text.trim_end_matches('%')
        .parse()
        .ok()
        .filter(|it| (0.0..=100.0).contains(it))
        .ok_or("it must be a number from 0 to 100")
}

fn describe_missing(selection: &Selection) -> String {
    let is_narrowed =
        selection.suite.is_some() || !selection.models.is_empty() || !selection.domains.is_empty();
    let tools =
        selection.tool_selection.as_ref().map(|it| format!(" with the tool selection `{it}`"));
    format!(
        "runs{}{}",
        tools.unwrap_or_default(),
        if is_narrowed { " that match these flags" } else { "" }
    )
}
