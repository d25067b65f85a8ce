//! Gathers episodes into a row of the index for each task, and into blocks that hold their whole transcripts.

use std::collections::HashMap;

use indexmap::IndexSet;
use serde::Serialize;
use serde_json::{Value, json};
use workbench_core::episode::transcript::TranscriptLine;
use workbench_core::error::Result;
use workbench_core::shortened;
use workbench_office::report::explanation::transcript;

use super::packed;
use crate::report::Explanation;
use crate::report::browsing_text::{LEFT_OUT, WithheldText};
use crate::report::explanations::Outcome;

/// About so much is unpacked to show one episode.
const BLOCK_BYTES: usize = 2 << 20;
/// Of a request, in the index. The episode has all of it.
const MAX_INDEXED_CHARACTERS: usize = 1000;

/// It takes episodes in order of suite and task.
pub struct Episodes<'a> {
    run_ids: &'a [&'a str],
    withheld: WithheldText,
    failures: HashMap<(String, String, u32), [String; 2]>,
    tasks: Vec<TaskRow>,
    open: Block,
    blocks: Vec<String>,
    count: u64,
}

#[derive(Serialize)]
pub struct TaskRow {
    suite: String,
    id: String,
    text: String,
    template: Option<String>,
    block: usize,
    /// For each episode: its run's number, its verdict's letter, its reward and its kind of failure.
    marks: Vec<(usize, char, Option<f64>, String)>,
}

#[derive(Default, Serialize)]
struct Block {
    /// Runs repeat prompts and one another's steps, so each is written once: its role, its tool and its content.
    lines: IndexSet<(String, Option<String>, String)>,
    episodes: Vec<Value>,
    #[serde(skip)]
    size: usize,
}

impl<'a> Episodes<'a> {
    pub fn new(run_ids: &'a [&'a str], mut outcomes: Vec<Outcome>, withheld: WithheldText) -> Self {
        for outcome in &mut outcomes {
            if withheld.is_in_sample(&outcome.run_id, &outcome.task_id) {
                outcome.reason = LEFT_OUT.to_owned();
            }
        }
        let failed = outcomes.into_iter().filter(|it| !it.is_passed);
        let failures =
            failed.map(|it| ((it.run_id, it.task_id, it.trial), [it.kind, it.reason])).collect();
        Episodes {
            run_ids,
            withheld,
            failures,
            tasks: Vec::new(),
            open: Block::default(),
            blocks: Vec::new(),
            count: 0,
        }
    }

    /// Returns how many there are so far.
    pub fn add_explanation(&mut self, it: Explanation, rules: &str) -> Result<u64> {
        let Some(replay) = &it.replay else { return self.add_graded(it) };
        let verdict = it.verdict(rules).and_then(|it| it.chars().next());
        let request = it.request.as_deref().unwrap_or_default();
        self.enter_task(&it.suite, &it.task_id, request, replay.template.as_ref())?;
        let details = json!({
            "request": request, "key": it.reference, "error": replay.error, "diffs": replay.state_diffs, "verdicts": replay.verdicts,
            "is_replayed": it.messages.is_empty(), "notes": replay.notes,
        });
        let mark = (verdict.unwrap_or('u'), Some(f64::from(verdict == Some('c'))));
        Ok(self.add((&it.run_id, it.trial), mark, transcript(&it), details))
    }

    fn add_graded(&mut self, mut it: Explanation) -> Result<u64> {
        let letter = match it.reward {
            Some(1.0..) => 'c',
            Some(reward) if reward > 0.0 => 'p',
            Some(_) => 'z',
            None => 'u',
        };
        if self.withheld.is_in_sample(&it.run_id, &it.task_id) {
            it.request = None;
            it.reference = None;
            it.final_answer = None;
            it.cause = Some(LEFT_OUT.to_owned());
            it.messages.clear();
        }
        self.enter_task(&it.suite, &it.task_id, it.request.as_deref().unwrap_or_default(), None)?;
        // A table's hash tells a reader nothing.
        let is_hash = |text: &str| regex!(r"^\W*[0-9a-f]{32}\W*$").is_match(text);
        let details = json!({"facts": it.facts().into_iter().filter(|it| !is_hash(&it.1)).collect::<Vec<_>>()});
        Ok(self.add((&it.run_id, it.trial), (letter, it.reward), it.messages, details))
    }

    /// The number of episodes, the index's rows, and the blocks.
    pub fn finish(mut self) -> Result<(u64, Vec<TaskRow>, Vec<String>)> {
        self.blocks.push(packed(&self.open)?);
        Ok((self.count, self.tasks, self.blocks))
    }

    fn enter_task(
        &mut self,
        suite: &str,
        id: &str,
        text: &str,
        template: Option<&String>,
    ) -> Result<()> {
        let text = shortened(text, MAX_INDEXED_CHARACTERS);
        match self.tasks.last_mut().filter(|it| it.suite == suite && it.id == id) {
            Some(row) if row.text.is_empty() => row.text = text,
            Some(_) => {}
            None => {
                if self.open.size > BLOCK_BYTES {
                    self.blocks.push(packed(&std::mem::take(&mut self.open))?);
                }
                let (suite, id, template) = (suite.to_owned(), id.to_owned(), template.cloned());
                self.tasks.push(TaskRow {
                    suite,
                    id,
                    text,
                    template,
                    block: self.blocks.len(),
                    marks: Vec::new(),
                });
            }
        }
        Ok(())
    }

    fn add(
        &mut self,
        (run_id, trial): (&str, u32),
        (letter, reward): (char, Option<f64>),
        lines: Vec<TranscriptLine>,
        mut details: Value,
    ) -> u64 {
        let (task_number, run) =
            (self.tasks.len().saturating_sub(1), self.run_ids.iter().position(|it| *it == run_id));
        let (Some(task), Some(run)) = (self.tasks.last_mut(), run) else { return self.count };
        let [kind, reason] =
            self.failures.remove(&(run_id.to_owned(), task.id.clone(), trial)).unwrap_or_default();
        let Block { lines: known, episodes, size } = &mut self.open;
        let number = |it: TranscriptLine| {
            let length = it.content.len();
            let (number, is_new) = known.insert_full((it.role, it.tool, it.content));
            *size += if is_new { length } else { 4 };
            number
        };
        details["lines"] = lines.into_iter().map(number).collect();
        for (name, value) in [
            ("task", json!(task_number)),
            ("run", json!(run)),
            ("trial", json!(trial)),
            ("letter", json!(letter)),
            ("kind", json!(kind)),
            ("reason", json!(reason)),
        ] {
            details[name] = value;
        }
        *size += 500;
        episodes.push(details);
        task.marks.push((run, letter, reward, kind));
        self.count += 1;
        self.count
    }
}
