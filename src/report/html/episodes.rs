//! Gathers episodes into a row of the index for each task, and into blocks that hold their whole transcripts.

use std::collections::HashMap;
use std::io::Write;

use indexmap::IndexSet;
use serde::Serialize;
use workbench_core::episode::transcript::TranscriptLine;
use workbench_core::error::Result;
use workbench_core::shortened;

use super::block;
use crate::report::explanations::Outcome;
use crate::report::withheld::WithheldText;
use crate::report::{Explanation, StateDiff, Verdict};

/// About how much the page unpacks to show one episode.
const BLOCK_BYTES: usize = 2 << 20;
/// About how much an episode takes without its transcript.
const EPISODE_BYTES: usize = 500;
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
    num_written_blocks: usize,
    output: &'a mut dyn Write,
}

#[derive(Serialize)]
pub struct TaskRow {
    suite: String,
    /// Empty unless its suite has several.
    task_set: String,
    id: String,
    text: String,
    template: Option<String>,
    block: usize,
    /// For each episode: its run's number, its verdict's letter, its score, its kind of failure and its trial.
    marks: Vec<(usize, char, Option<f64>, String, u32)>,
}

#[derive(Default, Serialize)]
struct Block {
    /// Runs repeat prompts and one another's steps, so each is written once: its role, its tool and its content.
    lines: IndexSet<(String, Option<String>, String)>,
    episodes: Vec<Episode>,
    /// Roughly how many bytes it unpacks to.
    #[serde(skip)]
    size: usize,
}

/// What the page shows of an episode. Its task and its run are places in the index, and its lines in the block.
#[derive(Serialize)]
struct Episode {
    task: usize,
    run: usize,
    trial: u32,
    letter: char,
    score: Option<f64>,
    kind: String,
    reason: String,
    /// Empty if it is replayed.
    facts: Vec<(&'static str, String)>,
    #[serde(flatten)]
    replayed: Option<Replayed>,
    lines: Vec<usize>,
}

/// What is known of an episode whose actions are run again.
#[derive(Serialize)]
struct Replayed {
    request: Option<String>,
    key: Option<Vec<String>>,
    cause: Option<String>,
    error: String,
    diffs: Vec<StateDiff>,
    verdicts: Vec<Verdict>,
    notes: Vec<(String, String)>,
    has_calls: bool,
    /// Whether its lines are those of the replay, since no transcript was recorded.
    is_replayed: bool,
}

impl<'a> Episodes<'a> {
    pub fn new(
        run_ids: &[&'a str],
        outcomes: Vec<Outcome>,
        withheld: WithheldText,
        output: &'a mut dyn Write,
    ) -> Self {
        Episodes {
            run_numbers: run_ids.iter().copied().zip(0..).collect(),
            outcomes: outcomes.into_iter().map(|it| (Some(it.episode_id), it)).collect(),
            withheld,
            tasks: Vec::new(),
            open_block: Block::default(),
            num_written_blocks: 0,
            output,
        }
    }

    pub fn add(&mut self, mut episode: Explanation) -> Result<()> {
        let Some(&run) = self.run_numbers.get(episode.run_id.as_str()) else { return Ok(()) };
        let outcome = self.outcomes.remove(&episode.episode_id);
        let letter = letter(outcome.as_ref(), &episode);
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
        let Explanation { trial, score, .. } = episode;
        self.tasks[task].marks.push((run, letter, score, kind.clone(), trial));
        let replayed = take_replayed(&mut episode);
        let facts = if replayed.is_some() { Vec::new() } else { facts(&episode) };
        let lines = self.open_block.add_lines(episode.into_transcript());
        let shown =
            Episode { task, run, trial, letter, score, kind, reason, facts, replayed, lines };
        self.open_block.episodes.push(shown);
        self.open_block.size += EPISODE_BYTES;
        Ok(())
    }

    /// Writes the last block, and returns the index's rows.
    pub fn finish(mut self) -> Result<Vec<TaskRow>> {
        self.write_block()?;
        Ok(self.tasks)
    }

    fn write_block(&mut self) -> Result<()> {
        let full = std::mem::take(&mut self.open_block);
        self.output.write_all(block(&self.num_written_blocks.to_string(), &full)?.as_bytes())?;
        self.num_written_blocks += 1;
        Ok(())
    }

    /// The number of the episode's task. A new task gets a row, and starts a new block if the open one is full.
    fn task_number(&mut self, episode: &Explanation) -> Result<usize> {
        let text =
            || shortened(episode.request.as_deref().unwrap_or_default(), MAX_INDEXED_CHARACTERS);
        if let Some(row) = self.tasks.last_mut()
            && row.suite == episode.suite
            && row.id == episode.task_id
        {
            if row.text.is_empty() {
                row.text = text();
            }
            return Ok(self.tasks.len() - 1);
        }
        if self.open_block.size > BLOCK_BYTES {
            self.write_block()?;
        }
        let has_task_set = episode.task_set != episode.suite;
        self.tasks.push(TaskRow {
            suite: episode.suite.clone(),
            task_set: if has_task_set { episode.task_set.clone() } else { String::new() },
            id: episode.task_id.clone(),
            text: text(),
            template: episode.replay.as_ref().and_then(|it| it.template.clone()),
            block: self.num_written_blocks,
            marks: Vec::new(),
        });
        Ok(self.tasks.len() - 1)
    }
}

impl Block {
    /// Returns each line's place.
    fn add_lines(&mut self, transcript: Vec<TranscriptLine>) -> Vec<usize> {
        let mut numbers = Vec::new();
        for TranscriptLine { role, content, tool } in transcript {
            let length = content.len();
            let (number, is_new) = self.lines.insert_full((role, tool, content));
            self.size += if is_new { length } else { 4 };
            numbers.push(number);
        }
        numbers
    }
}

/// The key of an episode's verdict in the script's `VERDICTS`.
fn letter(outcome: Option<&Outcome>, episode: &Explanation) -> char {
    match outcome {
        // A score on a scale of its own neither passes nor fails.
        None if episode.score.is_some() => 'n',
        None => 'u',
        Some(Outcome { is_passed: true, .. }) => 'c',
        Some(Outcome { is_harmful: Some(true), .. }) => 's',
        Some(_) if episode.reward > Some(0.0) => 'p',
        Some(Outcome { is_harmful: Some(false), .. }) => 'h',
        Some(_) => 'z',
    }
}

/// Takes all but its transcript out of a replayed episode.
fn take_replayed(episode: &mut Explanation) -> Option<Replayed> {
    let replay = episode.replay.as_mut()?;
    Some(Replayed {
        request: episode.request.take(),
        key: episode.reference.take(),
        cause: episode.cause.take(),
        error: std::mem::take(&mut replay.error),
        diffs: std::mem::take(&mut replay.state_diffs),
        verdicts: std::mem::take(&mut replay.verdicts),
        notes: std::mem::take(&mut replay.notes),
        has_calls: !replay.steps.is_empty(),
        is_replayed: episode.messages.is_empty(),
    })
}

fn facts(episode: &Explanation) -> Vec<(&'static str, String)> {
    let mut facts = episode.facts();
    // A table's hash tells a reader nothing.
    facts.retain(|(_, text)| !regex!(r"^\W*[0-9a-f]{32}\W*$").is_match(text));
    facts
}
