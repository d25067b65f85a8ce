//! Gathers episodes into a row of the index for each task, and into blocks that hold their whole transcripts.

use std::collections::HashMap;

use indexmap::IndexSet;
use serde::Serialize;
use serde_json::{Value, json};
use workbench_core::episode::transcript::TranscriptLine;
use workbench_core::error::Result;
use workbench_core::shortened;

use super::Blocks;
use crate::report::Explanation;
use crate::report::explanations::Outcome;
use crate::report::withheld::WithheldText;

/// About how much the page unpacks to show one episode.
const BLOCK_BYTES: usize = 2 << 20;
/// How much of a request the index has. The episode has all of it.
const MAX_INDEXED_CHARACTERS: usize = 1000;

/// The episodes so far, which must come in order of suite and task.
pub struct Episodes<'a> {
    /// Each run's place in the index, by its id.
    run_numbers: HashMap<&'a str, usize>,
    /// The outcome of each episode that has a score, by the episode's id.
    outcomes: HashMap<Option<i64>, Outcome>,
    withheld: WithheldText,
    tasks: Vec<TaskRow>,
    open_block: Block,
    blocks: &'a mut Blocks,
}

#[derive(Serialize)]
pub struct TaskRow {
    suite: String,
    id: String,
    text: String,
    template: Option<String>,
    block: usize,
    /// For each episode: its run's number, its verdict's letter, its score and its kind of failure.
    marks: Vec<(usize, char, Option<f64>, String)>,
}

#[derive(Default, Serialize)]
struct Block {
    /// Runs repeat prompts and one another's steps, so each is written once: its role, its tool and its content.
    lines: IndexSet<(String, Option<String>, String)>,
    episodes: Vec<Value>,
    /// Roughly how many bytes it unpacks to.
    #[serde(skip)]
    size: usize,
}

impl<'a> Episodes<'a> {
    pub fn new(
        run_ids: &[&'a str],
        outcomes: Vec<Outcome>,
        withheld: WithheldText,
        blocks: &'a mut Blocks,
    ) -> Self {
        Episodes {
            run_numbers: run_ids.iter().copied().zip(0..).collect(),
            outcomes: outcomes.into_iter().map(|it| (Some(it.episode_id), it)).collect(),
            withheld,
            tasks: Vec::new(),
            open_block: Block::default(),
            blocks,
        }
    }

    pub fn add(&mut self, mut episode: Explanation) -> Result<()> {
        let Some(&run) = self.run_numbers.get(episode.run_id.as_str()) else { return Ok(()) };
        let outcome = self.outcomes.remove(&episode.episode_id);
        let letter = letter(outcome.as_ref(), episode.reward);
        let (kind, mut reason) = match outcome {
            Some(failure) if !failure.is_passed => (failure.kind, failure.reason),
            _ => (String::new(), String::new()),
        };
        if let Some(stand_in) = self.withheld.stand_in(&episode.run_id, &episode.task_id) {
            episode.request = None;
            episode.reference = None;
            episode.final_answer = None;
            episode.replay = None;
            episode.messages.clear();
            episode.cause = Some(stand_in.to_owned());
            reason = stand_in.to_owned();
        }
        let task = self.task_number(&episode)?;
        let mut details = details(&episode);
        details["task"] = json!(task);
        details["run"] = json!(run);
        details["trial"] = json!(episode.trial);
        details["letter"] = json!(letter);
        details["kind"] = json!(kind);
        details["reason"] = json!(reason);
        self.tasks[task].marks.push((run, letter, episode.score, kind));
        self.open_block.add(details, episode.into_transcript());
        Ok(())
    }

    /// Writes the last block, and returns the index's rows.
    pub fn finish(self) -> Result<Vec<TaskRow>> {
        self.blocks.add(&self.open_block)?;
        Ok(self.tasks)
    }

    /// The number of the episode's task. A new task gets a row, and starts a new block if the open one is full.
    fn task_number(&mut self, episode: &Explanation) -> Result<usize> {
        let text =
            shortened(episode.request.as_deref().unwrap_or_default(), MAX_INDEXED_CHARACTERS);
        if let Some(row) = self.tasks.last_mut()
            && row.suite == episode.suite
            && row.id == episode.task_id
        {
            if row.text.is_empty() {
                row.text = text;
            }
            return Ok(self.tasks.len() - 1);
        }
        if self.open_block.size > BLOCK_BYTES {
            self.blocks.add(&std::mem::take(&mut self.open_block))?;
        }
        self.tasks.push(TaskRow {
            suite: episode.suite.clone(),
            id: episode.task_id.clone(),
            text,
            template: episode.replay.as_ref().and_then(|it| it.template.clone()),
            block: self.blocks.count,
            marks: Vec::new(),
        });
        Ok(self.tasks.len() - 1)
    }
}

impl Block {
    fn add(&mut self, mut details: Value, transcript: Vec<TranscriptLine>) {
        let mut numbers = Vec::new();
        for TranscriptLine { role, content, tool } in transcript {
            let length = content.len();
            let (number, is_new) = self.lines.insert_full((role, tool, content));
            self.size += if is_new { length } else { 4 };
            numbers.push(number);
        }
        details["lines"] = json!(numbers);
        self.size += 500;
        self.episodes.push(details);
    }
}

/// The key of an episode's verdict in the script's `VERDICTS`.
fn letter(outcome: Option<&Outcome>, reward: Option<f64>) -> char {
    match outcome {
        None => 'u',
        Some(Outcome { is_passed: true, .. }) => 'c',
        Some(Outcome { is_harmful: Some(true), .. }) => 's',
        Some(_) if reward > Some(0.0) => 'p',
        Some(Outcome { is_harmful: Some(false), .. }) => 'h',
        Some(_) => 'z',
    }
}

/// What the page shows of an episode beside its verdict and its transcript.
fn details(episode: &Explanation) -> Value {
    if let Some(replay) = &episode.replay {
        return json!({
            "request": episode.request, "key": episode.reference, "error": replay.error, "diffs": replay.state_diffs,
            "verdicts": replay.verdicts, "is_replayed": episode.messages.is_empty(), "notes": replay.notes,
        });
    }
    let mut facts = episode.facts();
    // A table's hash tells a reader nothing.
    facts.retain(|(_, text)| !regex!(r"^\W*[0-9a-f]{32}\W*$").is_match(text));
    json!({"facts": facts})
}
