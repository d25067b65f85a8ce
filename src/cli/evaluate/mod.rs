//! `workbench evaluate`

mod errors;
mod published;
pub mod scores;

use std::io::Write;

use anyhow::Result;
use clap::Args;

use super::grid::{Column, write_table};
use super::output::{Format, Spreadsheet};
use super::{Location, messages};
use crate::office::generate::DEFAULT_SEED;
use crate::report::agentbench::is_release;
use crate::report::sheets::Sheet;
use crate::{Error, Reports, Selection};
use scores::Score;

#[derive(Args)]
pub struct Evaluate {
    /// The rule set: 2026, 2024, robust, or one of the workspace's
    #[arg(long, value_name = "NAME", default_value = crate::report::DEFAULT_RULES)]
    rules: String,
    /// Only this suite
    #[arg(long, value_name = "NAME")]
    suite: Option<String>,
    /// Only these models; repeatable
    #[arg(long, value_name = "NAME", num_args = 1..)]
    models: Vec<String>,
    /// Only these domains, such as calendar or multi_domain; repeatable
    #[arg(long, value_name = "DOMAIN", num_args = 1..)]
    tools: Vec<String>,
    /// Only runs that had every tool
    #[arg(long, visible_alias = "all_tools")]
    all_tools: bool,
    /// Only runs that had every tool, or only those that had just their task's toolkits
    #[arg(long, alias = "tool_selection", value_name = "SELECTION", value_parser = ["all", "domains"], conflicts_with = "all_tools")]
    tool_selection: Option<String>,
    /// One row for each run and domain, with rates
    #[arg(long, alias = "by_domain")]
    by_domain: bool,
    /// List failures that no flag explains and passes that are no exact match, and count the flags
    #[arg(long, visible_alias = "print_errors")]
    print_errors: bool,
    /// Show upstream's published leaderboard instead; with --suite agentbench-v0.2 or agentbench-fc, AgentBench's
    #[arg(long, conflicts_with_all = ["rules", "models", "tools", "by_domain", "print_errors"])]
    published: bool,
    /// Exit with 1 if a run behind a published count does not give that count
    #[arg(long)]
    check: bool,
    /// Any but `table` gives one table: the leaderboard, or what --by-domain or --print-errors asks for
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    spreadsheet: Spreadsheet,
}

impl Evaluate {
    pub fn with_upstreams_defaults(self) -> Self {
        let tool_selection = self.tool_selection.or_else(|| Some("domains".to_owned()));
        Evaluate { tool_selection, by_domain: true, ..self }
    }

    pub fn run(mut self, location: &Location, output: &mut dyn Write) -> Result<()> {
        self.format = self.spreadsheet.applied_to(self.format)?;
        let workspace = location.open()?;
        let (reports, is_strict) = (workspace.reports(), self.check);
        match (self.published, self.format) {
            (true, format) if self.suite.as_deref().is_some_and(is_release) => format.write_rows(
                reports.agentbench_published(&self.suite.unwrap_or_default())?,
                output,
            )?,
            (true, _) if self.suite.as_ref().is_some_and(|suite| suite != "v2") => {
                return Err(super::usage(
                    "only `v2`, `agentbench-v0.2` and `agentbench-fc` have published results",
                ));
            }
            (true, Format::Table) => published::write_leaderboard(output, reports)?,
            (true, format) => format.write_rows(reports.published()?, output)?,
            (false, _) => self.write_scored(reports, output)?,
        }
        output.flush()?;
        published::check(reports, is_strict)
    }

    fn write_scored(self, reports: Reports<'_>, output: &mut dyn Write) -> Result<()> {
        // The short names that head the columns are taken too.
        let domain = |name: &String| match reports.check_names(&[("domain", name)]) {
            Ok(()) => name.clone(),
            Err(_) => crate::office::files::layout::long_domain_name(name).to_owned(),
        };
        let selection = Selection {
            rules: self.rules,
            suite: self.suite,
            tool_selection: if self.all_tools {
                Some("all".to_owned())
            } else {
                self.tool_selection
            },
            models: self.models,
            domains: self.tools.iter().map(domain).collect(),
            run_id: None,
        };
        let runs: Vec<Score> = reports.leaderboard(&selection)?.records()?;
        let sheets = reports.agentbench_sheets(&selection)?;
        if runs.is_empty() && !sheets.is_empty() && self.format != Format::Table {
            return self.format.write_rows(reports.agentbench_scores(&selection)?, output);
        }
        if runs.is_empty() && sheets.is_empty() {
            reports.check_names(
                &selection.models.iter().map(|it| ("model", it.as_str())).collect::<Vec<_>>(),
            )?;
            if selection.tool_selection.as_deref() == Some("domains") {
                messages::notice("`--all_tools` chooses the runs that had every tool");
            }
            return Err(Error::Nothing(describe_missing(&selection)).into());
        }
        let has_run = |model: &String| {
            runs.iter().any(|run| run.model == *model)
                || sheets.iter().flat_map(|it| &it.rows).any(|row| row[0] == *model)
        };
        for model in selection.models.iter().filter(|model| !has_run(model)) {
            messages::warning(format!("`{model}` has no run among those chosen"));
        }

        if self.format != Format::Table {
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
            return self.format.write_rows(rows?, output);
        }
        if self.print_errors {
            errors::write(output, reports, &selection, &runs)?;
        }
        let run_ids: Vec<_> = runs.iter().map(|run| run.run_id.as_str()).collect();
        let domains: Vec<Score> = reports.domain_results_of(&selection, &run_ids)?.records()?;
        for (at, runs) in runs.chunk_by(|left, right| left.suite == right.suite).enumerate() {
            if at > 0 {
                writeln!(output)?;
            }
            let domains: Vec<_> = domains.iter().filter(|it| it.suite == runs[0].suite).collect();
            scores::write_leaderboard(output, &selection, runs)?;
            if selection.domains.is_empty() && runs.iter().any(|run| run.certainty.num_trials > 1) {
                let suite = Selection { suite: Some(runs[0].suite.clone()), ..selection.clone() };
                scores::write_trials(
                    output,
                    &reports.trial_results(&suite)?.records::<scores::Trials>()?,
                )?;
            }
            if self.by_domain {
                scores::write_domain_rows(output, &domains)?;
            } else {
                scores::write_domain_columns(output, &domains)?;
            }
        }
        write_sheets(output, &sheets, !runs.is_empty())?;
        let is_whole = selection.models.is_empty()
            && selection.domains.is_empty()
            && selection.suite.is_none();
        if is_whole && runs.iter().any(|run| run.suite == format!("seed-{DEFAULT_SEED}")) {
            writeln!(output)?;
            published::write_leaderboard(output, reports)?;
        }
        Ok(())
    }
}

pub fn write_sheets(output: &mut dyn Write, sheets: &[Sheet], follows_text: bool) -> Result<()> {
    for (at, sheet) in sheets.iter().enumerate() {
        writeln!(output, "{}{}\n", if at > 0 || follows_text { "\n" } else { "" }, sheet.heading)?;
        write_table(output, sheet.titles.iter().map(|it| Column::text(it)).collect(), &sheet.rows)?;
        sheet.notes.iter().try_for_each(|note| writeln!(output, "\n{}", crate::base::printable(note)))?;
    }
    Ok(())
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
