//! `workbench export sft`, `preferences`, `nemo-gym` and `eee`

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use clap::{Args, Subcommand};

use super::export::{Destination, Scope};
use super::messages::{self, counted, shown};
use super::run::{EnvironmentArgs, EpisodeArgs, TrainedOn};
use crate::benchmarks::commands::BrowsingText;
use crate::benchmarks::commands::training::{
    self, SOLVER, TrainingSet, for_each_solution, is_training_suite,
};
use crate::report::training::{ChosenRun, Form, Style, Written, export_sft};
use crate::serve::training::write_gym_files;
use crate::{Export, Workspace};

#[derive(Subcommand)]
pub enum TrainingExport {
    /// Passing episodes as chat messages with their tools, for fine-tuning, in data/training/sft.jsonl
    Sft {
        #[command(flatten)]
        scope: Scope,
        /// Take the scripted solver's episodes, as happens anyway if no model has a run
        #[arg(long, conflicts_with = "models")]
        solver: bool,
        #[command(flatten)]
        form: FormFlags,
        #[command(flatten)]
        browsing: BrowsingText,
    },
    /// Pairs of a passing and a failing episode of one task, in data/training/preferences.jsonl
    Preferences {
        #[command(flatten)]
        scope: Scope,
        #[command(flatten)]
        form: FormFlags,
        #[command(flatten)]
        browsing: BrowsingText,
    },
    /// Task rows for NeMo Gym, with the stub from which it starts `serve`, in resources_servers/workbench
    NemoGym {
        #[command(flatten)]
        destination: Destination,
        #[command(flatten)]
        browsing: BrowsingText,
        #[command(flatten)]
        episode: EpisodeArgs,
        #[command(flatten)]
        trained_on: TrainedOn,
        #[command(flatten)]
        environment: EnvironmentArgs,
    },
    /// Scores and samples in the format of Every Eval Ever, in the folder eee
    Eee {
        #[command(flatten)]
        scope: Scope,
        #[command(flatten)]
        browsing: BrowsingText,
    },
}

#[derive(Args)]
pub struct FormFlags {
    /// Whose form of tool calls to write
    #[arg(long, value_enum, default_value = "trl")]
    style: Style,
    /// The largest share of examples that may pass by doing nothing, from 0 to 1
    #[arg(long, value_name = "SHARE", default_value_t = crate::serve::training::DEFAULT_MAX_IDLE_SHARE, value_parser = share)]
    max_idle_share: f64,
}

impl TrainingExport {
    pub fn run(self, workspace: &mut Workspace) -> Result<()> {
        let (what, export) = match self {
            TrainingExport::Sft { scope, solver, form, browsing } => {
                sft(workspace, scope, solver, form.form(), browsing)?
            }
            TrainingExport::Preferences { scope, form, browsing } => {
                let scope = scope.replacing_default_file();
                let (export, runs) =
                    choose(workspace, scope, "data/training/preferences.jsonl", browsing)?;
                let run_ids = runs.iter().map(|it| it.run.run_id.as_str());
                browsing.note_withheld_samples(workspace.reports(), run_ids)?;
                let written =
                    workspace.reports().export_preferences(&runs, form.form(), &export)?;
                warn_of_runs(&runs);
                (describe(&written, "pair", &runs), export)
            }
            TrainingExport::NemoGym { destination, browsing, episode, trained_on, environment } => {
                let mut export = destination.export(workspace, "resources_servers/workbench");
                export.includes_browsing_text = browsing.with_browsing_text;
                let options =
                    trained_on.options(&episode, &environment, "nemo-gym".to_owned(), None)?;
                let root = std::path::absolute(workspace.root())?.display().to_string();
                let mut arguments =
                    ["-C", &root, "serve", "--protocol", "nemo-gym"].map(str::to_owned).to_vec();
                arguments.extend(trained_on.arguments(&episode, &environment));
                let (suite, count) = write_gym_files(
                    &mut workspace.importer,
                    &options,
                    trained_on.max_idle_share,
                    &arguments,
                    &export,
                )?;
                if suite != training::NAME {
                    warn_of_test_suite(&suite);
                }
                let tasks = counted(count, "task");
                (format!("{tasks} of suite `{suite}`, and the stub for NeMo Gym,"), export)
            }
            TrainingExport::Eee { scope, browsing } => {
                let (export, runs) = choose(workspace, scope, "eee", browsing)?;
                let count = workspace.reports().export_eee(&runs, &export)?;
                browsing.note_withheld_text(workspace.reports(), &export.runs)?;
                let num_left_out = runs.len() as u64 - count;
                if num_left_out > 0 {
                    let left_out = counted(num_left_out, "run");
                    messages::notice(format!(
                        "{left_out} left out, for being partial or not the latest"
                    ));
                }
                (counted(count, "run"), export)
            }
        };
        messages::done(format!("wrote {what} to `{}`", shown(&export.path)));
        Ok(())
    }
}

impl FormFlags {
    fn form(&self) -> Form {
        Form { style: self.style, max_idle_share: self.max_idle_share }
    }
}

/// The export that the flags ask for, and its runs. `--suite train` chooses the runs on any company of a training set.
fn choose(
    workspace: &Workspace,
    mut scope: Scope,
    default_path: &str,
    browsing: BrowsingText,
) -> Result<(Export, Vec<ChosenRun>)> {
    let has_set =
        TrainingSet::chosen(workspace.root(), scope.choice.runs.suite.as_deref())?.is_some();
    let names_the_set = has_set && scope.choice.runs.suite.is_some();
    if names_the_set {
        scope.choice.runs.suite = None;
    }
    // Unless one is asked for, the rule set is left to each export: examples and scores differ in it.
    let rules = scope.choice.rules.clone().unwrap_or_default();
    let mut export = scope.resolve(workspace, default_path)?;
    export.includes_browsing_text = browsing.with_browsing_text;
    export.runs.rules = rules;
    let mut runs = workspace.reports().chosen_runs(&export.runs)?;
    runs.retain(|it| !names_the_set || is_training_suite(&it.run.suite));
    Ok((export, runs))
}

fn sft(
    workspace: &Workspace,
    scope: Scope,
    is_solver: bool,
    form: Form,
    browsing: BrowsingText,
) -> Result<(String, Export)> {
    let reports = workspace.reports();
    let set = TrainingSet::chosen(workspace.root(), scope.choice.runs.suite.as_deref())?;
    let scope = scope.replacing_default_file();
    let (mut export, mut runs) = choose(workspace, scope, "data/training/sft.jsonl", browsing)?;
    let names_no_run = export.runs.models.is_empty() && export.runs.run_ids.is_empty();
    if is_solver || (names_no_run && runs.iter().all(|it| it.is_scripted)) {
        if let Some(set) = &set {
            let observer = &*workspace.importer.observer;
            let written =
                export_sft(&export, form, |visit| for_each_solution(set, observer, visit))?;
            return Ok((describe(&written, "example", &[]), export));
        }
        export.runs.models = vec![SOLVER.to_owned()];
        let solved = reports.chosen_runs(&export.runs)?;
        if !solved.is_empty() {
            runs = solved;
        } else if is_solver {
            bail!(
                "the scripted solver solves only generated tasks; see `workbench generate --train`"
            );
        }
    }
    browsing.note_withheld_samples(reports, runs.iter().map(|it| it.run.run_id.as_str()))?;
    let written =
        export_sft(&export, form, |visit| reports.for_each_example(&runs, &export, visit))?;
    warn_of_runs(&runs);
    Ok((describe(&written, "example", &runs), export))
}

fn describe(written: &Written, noun: &str, runs: &[ChosenRun]) -> String {
    let Written { num_lines, num_idle, num_idle_left_out, num_incomplete } = *written;
    if num_idle_left_out > 0 {
        messages::notice(format!(
            "{num_idle} that pass by doing nothing are kept and {num_idle_left_out} left out; `--max-idle-share` sets their share"
        ));
    }
    if num_incomplete > 0 {
        let episodes = counted(num_incomplete, "episode");
        messages::notice(format!(
            "{episodes} left out, with no reply, a flawed one, or no declarations of the tools"
        ));
    }
    let whose =
        if runs.iter().all(|it| it.is_scripted) { ", made by scripts and no model," } else { "" };
    format!("{}{whose}", counted(num_lines, noun))
}

fn warn_of_runs(runs: &[ChosenRun]) {
    let suites: BTreeSet<_> =
        runs.iter().map(|it| &it.run.suite).filter(|it| !is_training_suite(it)).collect();
    for suite in suites {
        warn_of_test_suite(suite);
    }
}

fn warn_of_test_suite(suite: &str) {
    messages::warning(format!(
        "`{suite}` is a test suite, and a model that is trained on it can no longer be scored on it; `generate --train` makes tasks for training"
    ));
}

pub(super) fn share(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|it| (0.0..=1.0).contains(it)).ok_or("it must be a number from 0 to 1")
}
