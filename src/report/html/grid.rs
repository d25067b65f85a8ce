//! The grid of tasks by runs. Each task's explanations are a block of their own, parsed only when asked for.

use std::io::Write;

use indexmap::IndexSet;
use serde_json::{Value, json};

use super::write_data;
use crate::base::error::Result;
use crate::base::shortened;
use crate::report::{Explanation, Sample};

/// Of what an action returned or a message said; `explain` has the rest.
const MAX_CHARACTERS: usize = 1000;

/// It takes episodes in order of suite and task.
pub struct Grid<'a, W> {
    file: &'a mut W,
    run_ids: &'a [&'a str],
    rows: Vec<Value>,
    task: Option<TaskRow>,
    pub num_episodes: u64,
}

struct TaskRow {
    row: Value,
    key: Vec<String>,
    episodes: Vec<Value>,
    /// Runs repeat one another's steps, so each is written once.
    steps: IndexSet<[String; 2]>,
}

impl<'a, W: Write> Grid<'a, W> {
    pub fn new(file: &'a mut W, run_ids: &'a [&'a str]) -> Self {
        Grid { file, run_ids, rows: Vec::new(), task: None, num_episodes: 0 }
    }

    pub fn add_episode(&mut self, it: &Explanation, rules: &str) -> Result<()> {
        let letter = it
            .verdicts
            .iter()
            .find(|it| it.rules == rules)
            .and_then(|it| it.verdict.get(..1))
            .unwrap_or_default();
        let steps = it.steps.iter().map(|step| {
            [step.action.clone(), format!("{}: {}", step.outcome, step.observed_text())]
        });
        let details = json!({"trial": it.trial, "error": it.error, "answer": it.final_answer, "diffs": it.state_diffs, "verdicts": it.verdicts});
        self.add(
            [&it.suite, &it.task_id, &it.task, &it.run_id],
            &it.ground_truth_actions,
            letter,
            steps,
            details,
        )
    }

    pub fn add_sample(&mut self, it: &Sample) -> Result<()> {
        let letter = match it.reward {
            Some(1.0..) => "c",
            Some(reward) if reward > 0.0 => "p",
            Some(_) => "z",
            None => "u",
        };
        let steps = it.messages.iter().map(|message| [message.speaker(), message.content.clone()]);
        let names = [&it.suite, &it.task_id, &it.question.clone().unwrap_or_default(), &it.run_id];
        self.add(names, &[], letter, steps, json!({"trial": it.trial, "facts": it.facts()}))
    }

    /// Returns the rows.
    pub fn finish(mut self) -> Result<Vec<Value>> {
        self.flush()?;
        Ok(self.rows)
    }

    /// `letter` stands for the verdict in its cell.
    fn add(
        &mut self,
        [suite, id, text, run_id]: [&String; 4],
        key: &[String],
        letter: &str,
        steps: impl Iterator<Item = [String; 2]>,
        mut details: Value,
    ) -> Result<()> {
        let Some(run) = self.run_ids.iter().position(|it| it == run_id) else { return Ok(()) };
        if self
            .task
            .as_ref()
            .is_some_and(|task| task.row["suite"] != *suite || task.row["id"] != *id)
        {
            self.flush()?;
        }
        let task = self.task.get_or_insert_with(|| TaskRow {
            row: json!({"number": self.rows.len(), "suite": suite, "id": id, "text": text, "cells": vec![""; self.run_ids.len()]}),
            key: key.to_vec(),
            episodes: Vec::new(),
            steps: IndexSet::new(),
        });
        if let Value::String(cell) = &mut task.row["cells"][run] {
            cell.push_str(letter);
        }
        details["run"] = run.into();
        details["steps"] = steps
            .map(|[what, result]| {
                task.steps.insert_full([what, shortened(&result, MAX_CHARACTERS)]).0
            })
            .collect();
        task.episodes.push(details);
        self.num_episodes += 1;
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        let Some(TaskRow { row, key, episodes, steps }) = self.task.take() else { return Ok(()) };
        write_data(
            self.file,
            &format!("task-{}", self.rows.len()),
            &json!({"key": key, "steps": steps, "episodes": episodes}),
        )?;
        self.rows.push(row);
        Ok(())
    }
}
