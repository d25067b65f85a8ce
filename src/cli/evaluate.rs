//! `workbench evaluate`

use std::io::Write;

use anyhow::Result;
use clap::Args;
use workbench_core::counted;
use workbench_core::report::Detail;

use super::choice::Choice;
use super::output::{Format, Spreadsheet};
use super::page::Page;
use super::{Location, gates, messages, usage};
use crate::benchmarks::commands::BrowsingText;
use crate::report::gates::Check;
use crate::report::names::Names;
use crate::report::scores::Scores;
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
    /// A row for each domain, of the runs that had only their task's toolkits unless others were asked for.
    pub fn by_domain_with_own_toolkits(mut self) -> Self {
        self.choice.runs.tool_selection.get_or_insert_with(|| "domains".to_owned());
        Evaluate { by_domain: true, ..self }
    }

    pub fn run(mut self, location: &Location, output: &mut dyn Write) -> Result<()> {
        self.format = self.spreadsheet.applied_to(self.format)?;
        if self.published && self.format == Format::Junit {
            return Err(usage("`--published` has no checks to give as `--format junit`"));
        }
        let is_for_ci = self.check || self.is_gated() || self.format == Format::Junit;
        let workspace = location.open_for_gate(is_for_ci)?;
        let reports = workspace.reports();
        let mut checks = Vec::new();
        if self.published {
            self.write_published(reports, output)?;
        } else {
            checks = self.write_scored(reports, output)?;
        }
        output.flush()?;
        self.check_published(reports)?;
        gates::conclude(&checks, self.format == Format::Table)
    }

    fn is_gated(&self) -> bool {
        self.min_correct.is_some() || self.max_side_effects.is_some()
    }

    fn selection(&self, reports: Reports<'_>, names: &Names) -> Result<Selection> {
        let mut selection = self.choice.unchecked(reports, names);
        selection.environments = self.environments.clone();
        if self.all_tools {
            selection.tool_selection = Some("all".to_owned());
        }
        for name in &self.domains {
            selection.domains.push(match reports.domain_of_title(name) {
                Some(domain) if !names.has("domain", name) => domain,
                _ => name.clone(),
            });
        }
        names.check_selection(&selection)?;
        Ok(selection)
    }

    /// Writes the scores of the store's runs, and returns the checks that the bounds ask for.
    fn write_scored(&self, reports: Reports<'_>, output: &mut dyn Write) -> Result<Vec<Check>> {
        let names = reports.names()?;
        let selection = self.selection(reports, &names)?;
        let scores = reports.scores(&selection)?;
        if scores.groups.is_empty() {
            for model in &selection.models {
                names.check("model", model)?;
            }
            return Err(nothing_chosen(&selection).into());
        }
        let shown: Vec<&str> = scores.runs().map(|run| run.run_id.as_str()).collect();
        let mut checks = Vec::new();
        // Runs that finished no episode are in no table, so they are reported beside the older runs that are.
        let mut unstarted = Vec::new();
        if self.is_gated() {
            checks = self.gate(reports, &selection)?;
        } else {
            unstarted = reports.check_unstarted(&shown, &self.given_names(), Some(&selection))?;
        }
        for Check { run_id, sentence, .. } in &unstarted {
            messages::warning(format!("`{run_id}`: {sentence}"));
        }
        for model in &selection.models {
            if scores.runs().any(|run| run.model == *model) {
                continue;
            }
            messages::warning(format!("`{model}` has no run among those chosen"));
            if self.is_gated() {
                checks.push(Check {
                    run_id: model.clone(),
                    name: "no open tasks".to_owned(),
                    is_passed: false,
                    sentence: "There is no such run.".to_owned(),
                });
            }
        }

        if self.format != Format::Junit {
            self.write_scores(&scores, &checks, output)?;
        } else if self.is_gated() {
            gates::write_junit(output, &checks)?;
        } else {
            let mut cases = self.episodes_as_checks(reports, &selection, &shown)?;
            cases.extend(unstarted);
            gates::write_junit(output, &cases)?;
        }
        Ok(checks)
    }

    fn write_scores(
        &self,
        scores: &Scores<'_>,
        checks: &[Check],
        output: &mut dyn Write,
    ) -> Result<()> {
        let detail = Detail {
            is_brief: false,
            is_by_domain: self.by_domain,
            lists_errors: self.print_errors,
        };
        if self.format == Format::Table || (self.format.is_prose() && !self.print_errors) {
            let page = &mut Page::new(output, self.format);
            page.sheets(&scores.sheets(detail)?)?;
            return Ok(gates::write(page, checks)?);
        }
        let Some(rows) = scores.detail_rows(detail)? else {
            return self.format.write_collected(scores.rows()?, output);
        };
        if scores.groups.len() > 1 {
            messages::notice(
                "only runs that have domains have such rows; without `--by-domain` and `--print-errors`, every run has one",
            );
        }
        self.format.write_collected(rows, output)
    }

    /// The bounds, and the checks that the runs which they judge are the ones that were meant.
    fn gate(&self, reports: Reports<'_>, selection: &Selection) -> Result<Vec<Check>> {
        let mut checks =
            reports.check_bounds(selection, self.min_correct, self.max_side_effects)?;
        if checks.is_empty() {
            return Err(usage("these runs have no side effects to count; give `--min-correct`"));
        }
        let judged: Vec<&str> = checks.iter().map(|it| it.run_id.as_str()).collect();
        let given = self.given_names();
        let unstarted = reports.check_unstarted(&judged, &given, Some(selection))?;
        let outdated = reports.check_outdated(&judged, &given, selection.suite.as_deref())?;
        checks.extend(unstarted);
        checks.extend(outdated);
        Ok(checks)
    }

    /// What `--models` lists, in which a run may be given by its time.
    fn given_names(&self) -> Vec<&str> {
        self.choice.runs.models.iter().flat_map(|value| value.split(',')).collect()
    }

    fn episodes_as_checks(
        &self,
        reports: Reports<'_>,
        selection: &Selection,
        run_ids: &[&str],
    ) -> Result<Vec<Check>> {
        reports.require_pass_mark(run_ids, &selection.rules)?;
        let withheld = reports.withheld_text(self.browsing.with_browsing_text)?;
        self.browsing.note_withheld_text(reports, selection)?;
        let mut checks = Vec::new();
        for it in reports.outcomes(run_ids, &selection.rules)? {
            let sentence = if it.is_passed {
                String::new()
            } else {
                let stand_in = withheld.stand_in(&it.run_id, &it.task_id);
                format!("{}: {}", it.kind, stand_in.unwrap_or(it.reason.as_str()))
            };
            let name = if it.trial > 1 {
                format!("{}, trial {}", it.task_id, it.trial)
            } else {
                it.task_id
            };
            checks.push(Check { run_id: it.run_id, name, is_passed: it.is_passed, sentence });
        }
        Ok(checks)
    }

    fn write_published(&self, reports: Reports<'_>, output: &mut dyn Write) -> Result<()> {
        let Some(published) = reports.published(self.choice.runs.suite.as_deref())? else {
            let suites = reports.published_suites().join("`, `");
            return Err(usage(&format!("only these suites have published results: `{suites}`")));
        };
        match published.scores {
            Some(sheet) if self.format.is_prose() => {
                Ok(Page::new(output, self.format).sheets(&[sheet])?)
            }
            _ => self.format.write_collected(published.rows, output),
        }
    }

    /// Says whether the files behind published counts give those counts. With `--check`, they must.
    fn check_published(&self, reports: Reports<'_>) -> Result<()> {
        let checks = reports.check_published()?;
        let files = counted(checks.len() as u64, "file");
        let differences: Vec<&String> =
            checks.iter().filter_map(|it| it.difference.as_ref()).collect();
        differences.iter().for_each(messages::warning);
        if checks.is_empty() {
            if self.check {
                messages::notice(
                    "the store has none of the runs behind the published counts, so nothing was checked",
                );
            }
        } else if differences.is_empty() {
            messages::notice(format!(
                "our counts agree with the published ones for the {files} behind them that the store has"
            ));
        } else if self.check {
            let count = differences.len();
            let text = format!("our counts differ from the published ones for {count} of {files}");
            return Err(gates::Failed(text).into());
        }
        Ok(())
    }
}

fn percent(text: &str) -> Result<f64, &'static str> {
    match text.trim_end_matches('%').parse::<f64>() {
        Ok(number) if (0.0..=100.0).contains(&number) => Ok(number),
        _ => Err("it must be a number from 0 to 100"),
    }
}

fn nothing_chosen(selection: &Selection) -> Error {
    let mut runs = "runs".to_owned();
    if let Some(tools) = &selection.tool_selection {
        runs += &format!(" with the tool selection `{tools}`");
        if tools == "domains" {
            messages::notice("`--all_tools` chooses the runs that had every tool");
        }
    }
    if selection.suite.is_some() || !selection.models.is_empty() || !selection.domains.is_empty() {
        runs += " that match these flags";
    }
    Error::Nothing(runs)
}
