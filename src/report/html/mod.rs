//! The report: one HTML file that needs no network.
//!
//! Every text from a task or a model travels as JSON and is shown with `textContent`, so it stays text.

use std::io::{Read, Write};
use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use indexmap::IndexSet;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{Explanation, Export, Figures, Reports, Selection};
use crate::error::{Error, Result};
use crate::event::{Event, Observer};
use crate::formats::whole_file;

const OUR_MARK: &str = "<!doctype html>\n<!-- Written by workbench -->\n";
const SCRIPT: &str = include_str!("report.js");
/// Of what an action returned; `explain` has the rest.
const MAX_OBSERVED_CHARACTERS: usize = 1000;

/// One task's row of the grid, and the explanations behind it, which are parsed only when asked for.
struct TaskPage {
    suite: String,
    task_id: String,
    task: String,
    key: Vec<String>,
    /// Each cell's verdicts as letters, in the order of the leaderboard.
    cells: Vec<String>,
    episodes: Vec<Value>,
    /// Runs repeat one another's steps, so each is written once.
    steps: IndexSet<[String; 3]>,
}

impl Reports<'_> {
    /// Writes the leaderboard's runs with the figures and every episode's explanation. Returns how
    /// many episodes that was.
    pub(crate) fn export_report(
        self,
        export: &Export,
        figures: &Figures,
        observer: &Observer,
    ) -> Result<u64> {
        let selection = Selection {
            rules: export.rules.clone(),
            suite: export.suite.clone(),
            ..Selection::default()
        };
        let runs: Vec<Value> = self.leaderboard(&selection)?.records()?;
        let run_ids: Vec<_> = runs.iter().filter_map(|run| run["run_id"].as_str()).collect();
        let total = runs.iter().filter_map(|run| run["num_episodes"].as_u64()).sum();
        if runs.is_empty() {
            return Err(Error::Nothing("runs to report on".to_owned()));
        }
        export.check_replaceable(&export.path, is_ours)?;

        whole_file::write(&export.path, |file| {
            let page = include_str!("page.html")
                .replace("{script_hash}", &BASE64_STANDARD.encode(Sha256::digest(SCRIPT)))
                .replace("{style}", include_str!("report.css"));
            write!(file, "{OUR_MARK}{page}")?;

            let (mut tasks, mut page, mut done) = (Vec::new(), None::<TaskPage>, 0);
            self.for_each_explanation(&run_ids, None, |it| {
                if let Some(full) =
                    page.take_if(|page| (&page.suite, &page.task_id) != (&it.suite, &it.task_id))
                {
                    tasks.push(full.write(tasks.len(), file)?);
                    observer(Event::Progress { stage: "explaining", done, total });
                }
                done += 1;
                page.get_or_insert_with(|| TaskPage::new(&it, run_ids.len())).add(
                    &it,
                    &run_ids,
                    &export.rules,
                );
                Ok(())
            })?;
            tasks.extend(page.map(|last| last.write(tasks.len(), file)).transpose()?);
            observer(Event::Progress { stage: "explaining", done: total, total });

            let figures = figures
                .drawn
                .iter()
                .map(|it| json!({"name": it.name, "svg": BASE64_STANDARD.encode(it.svg())}));
            let data = json!({"rules": export.rules, "runs": runs, "tasks": tasks, "figures": figures.collect::<Vec<_>>()});
            write_data(file, "data", &data)?;
            write!(file, "<script>{SCRIPT}</script>\n</body>\n</html>\n")?;
            Ok(done)
        })
    }
}

impl TaskPage {
    fn new(first: &Explanation, num_runs: usize) -> Self {
        TaskPage {
            suite: first.suite.clone(),
            task_id: first.task_id.clone(),
            task: first.task.clone(),
            key: first.ground_truth_actions.clone(),
            cells: vec![String::new(); num_runs],
            episodes: Vec::new(),
            steps: IndexSet::new(),
        }
    }

    fn add(&mut self, episode: &Explanation, run_ids: &[&str], rules: &str) {
        let Some(run) = run_ids.iter().position(|id| *id == episode.run_id) else { return };
        let verdict = episode.verdicts.iter().find(|it| it.rules == rules);
        self.cells[run].extend(verdict.and_then(|it| it.verdict.chars().next()));
        let steps = episode.steps.iter().map(|step| {
            let observed =
                crate::formats::shortened(&step.observed_text(), MAX_OBSERVED_CHARACTERS);
            self.steps.insert_full([step.action.clone(), step.outcome.clone(), observed]).0
        });
        self.episodes.push(json!({
            "run": run,
            "trial": episode.trial,
            "steps": steps.collect::<Vec<_>>(),
            "error": episode.error,
            "answer": episode.final_answer,
            "diffs": episode.state_diffs,
            "verdicts": episode.verdicts,
        }));
    }

    /// Returns its row of the grid.
    fn write(self, number: usize, file: &mut impl Write) -> Result<Value> {
        write_data(
            file,
            &format!("task-{number}"),
            &json!({"key": self.key, "steps": self.steps, "episodes": self.episodes}),
        )?;
        Ok(
            json!({"number": number, "suite": self.suite, "id": self.task_id, "text": self.task, "cells": self.cells}),
        )
    }
}

/// Without a `<`, nothing can end the element early.
fn write_data(file: &mut impl Write, id: &str, data: &Value) -> Result<()> {
    let json = serde_json::to_string(data)?.replace('<', "\\u003c");
    Ok(writeln!(file, "<script type=\"application/json\" id=\"{id}\">{json}</script>")?)
}

fn is_ours(path: &Path) -> bool {
    let mut start = [0; OUR_MARK.len()];
    std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == OUR_MARK.as_bytes()
}
