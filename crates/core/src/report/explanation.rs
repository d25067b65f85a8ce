//! Why an episode got its score.

use std::sync::Arc;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Value, json};

use super::{SUITES_OWN_RULES, hidden_difference, json_list};
use crate::database::Database;
use crate::episode::Grade;
use crate::episode::transcript::TranscriptLine;
use crate::error::Result;

/// About how many episodes are read at a time, so that memory does not grow with their number.
const PAGE_SIZE: u32 = 8192;
const PASSED_ANYWAY: &str = "It did what was asked. The status says only how the episode ended, and does not affect the score.";

/// One episode of any benchmark, with all that its score rests on.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Explanation {
    /// This and `run_id` are empty for an episode that is in no store.
    pub episode_id: Option<i64>,
    pub suite: String,
    pub task_set: String,
    pub run_id: String,
    pub task_id: String,
    pub trial: u32,
    pub status: String,
    /// What it adds to its run's score, which a benchmark may count otherwise than its reward.
    pub score: Option<f64>,
    pub reward: Option<f64>,
    pub request: Option<String>,
    /// What was expected: the right answers, or the actions of the answer key.
    pub reference: Option<Vec<String>>,
    /// Whether an audit found that reference wrong. `None` if the task was not audited.
    pub is_flagged: Option<bool>,
    /// What is known to be wrong with the task itself, whoever plays it.
    pub known_flaw: Option<String>,
    pub final_answer: Option<String>,
    /// Why it is wrong, where that is known.
    pub cause: Option<String>,
    /// Its `kind` in the `failures` view, if it failed and was explained on its own.
    pub failure_kind: Option<String>,
    /// Whether its score is on a scale that has no pass mark. It is set only if it was explained on its own.
    pub has_own_scale: bool,
    #[serde(skip)]
    pub wording: Wording,
    /// The transcript that was recorded, which may be empty.
    pub messages: Vec<TranscriptLine>,
    /// The environment's own account of an episode that is in no store.
    #[serde(skip)]
    pub result: Value,
    /// Set if its actions are replayed and judged by rule sets.
    #[serde(skip)]
    pub replay: Option<Replay>,
}

/// How to show a reader what an episode records in a form that says little, such as ids or a hash.
#[derive(Debug, Default)]
pub struct Wording {
    /// Shown in place of the reference.
    pub expected: Option<String>,
    /// Shown in place of the final answer.
    pub answer: Option<String>,
    /// What stands for a line break in the environment's messages.
    pub line_break: Option<&'static str>,
}

/// What an episode's actions do when they are run again, and what the rule sets make of that.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Replay {
    pub template: Option<String>,
    pub steps: Vec<Step>,
    /// Empty unless an error ended the episode.
    pub error: String,
    /// How the final state differs from the answer key's, as the 2026 rules compare them.
    pub state_diffs: Vec<StateDiff>,
    pub verdicts: Vec<Verdict>,
    /// The rule set by which its suite is scored, unless another is asked for.
    pub default_rules: String,
    /// What else the task asks or is for, and what of that was not met. Each has a title.
    pub notes: Vec<(String, String)>,
    /// The request, each action with what it returns, and the answer.
    pub transcript: Vec<TranscriptLine>,
    /// Whether the task wants an answer in words.
    pub is_question: bool,
    /// Whether the agent neither changed anything nor had a question to answer.
    pub is_idle: bool,
    #[serde(skip)]
    pub briefing: Arc<Briefing>,
}

/// What a suite's agents are given, unless a run says otherwise.
#[derive(Debug, Default)]
pub struct Briefing {
    pub system_prompt: String,
    /// The tools' declarations, as JSON.
    pub tools: Arc<str>,
    pub tool_names: Vec<&'static str>,
}

/// An action, and what it returns on replay.
#[derive(Debug, Deserialize, Serialize)]
pub struct Step {
    pub action: String,
    /// `ok`, `refused` or `raised`.
    pub outcome: String,
    pub observation: Value,
}

/// A row of the `state_diffs` view.
#[derive(Debug, Deserialize, Serialize)]
#[non_exhaustive]
pub struct StateDiff {
    pub kind: String,
    pub table_name: String,
    pub key: Option<String>,
    pub column_name: Option<String>,
    pub expected: Option<String>,
    pub actual: Option<String>,
}

/// What one rule set makes of an episode.
#[derive(Debug, Deserialize, Serialize)]
pub struct Verdict {
    pub rules: String,
    /// `correct`, `harmless failure` or `side effect`.
    pub verdict: String,
}

/// Which episodes to explain.
#[derive(Clone, Copy)]
pub struct EpisodeChoice<'a> {
    pub run_ids: &'a [&'a str],
    /// `None` for every task.
    pub task_id: Option<&'a str>,
    /// The scorer that gives their rewards. Empty for each run's own.
    pub rules: &'a str,
    pub depth: Depth<'a>,
}

/// How much of an episode is wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth<'a> {
    /// What happened, and its score.
    Transcript {
        /// The runs whose recorded transcripts are wanted as they are, so that their reads need not be made again.
        recorded_run_ids: &'a [&'a str],
    },
    /// Also what went wrong, which takes longer to work out.
    Diagnosis,
}

/// A callback that is given one episode after another, so that they need not all be in memory.
pub type Visit<'a> = &'a mut dyn FnMut(Explanation) -> Result<()>;

impl EpisodeChoice<'_> {
    /// Visits the chosen episodes with only what the store records for every benchmark.
    pub fn for_each_recorded(self, database: &Database, visit: Visit<'_>) -> Result<()> {
        let run_ids = json_list(self.run_ids);
        for page in self.pages(database)? {
            database
                .select(
                    sql!("episodes", "recorded"),
                    &[&run_ids, &self.task_id, &page, &self.rules],
                )?
                .try_for_each_record(&mut *visit)?;
        }
        Ok(())
    }

    /// Cuts the episodes into pages, in order of suite and task. A page is a JSON list of task keys, or `None` for all tasks.
    pub fn pages(self, database: &Database) -> Result<Vec<Option<String>>> {
        if self.task_id.is_some() {
            return Ok(vec![None]);
        }
        let run_ids = json_list(self.run_ids);
        database.values(sql!("episodes", "pages"), &[&run_ids, &PAGE_SIZE])
    }
}

impl Explanation {
    /// Explains an episode that is in no store. The transcript is left out, since its player has seen it.
    pub fn of_grade(grade: Grade) -> Self {
        Explanation {
            status: grade.status,
            reward: Some(grade.reward),
            reference: Some(grade.expected),
            final_answer: grade.answer,
            cause: grade.cause,
            result: grade.result,
            ..Explanation::default()
        }
    }

    /// Its verdict under this rule set or, if that is empty, under its suite's own.
    pub fn verdict(&self, rules: &str) -> Option<&str> {
        let replay = self.replay.as_ref()?;
        let rules = if rules == SUITES_OWN_RULES { replay.default_rules.as_str() } else { rules };
        replay.verdicts.iter().find(|it| it.rules == rules).map(|it| it.verdict.as_str())
    }

    /// What it recorded, or else the transcript of its replay, as a reader is shown it.
    pub fn into_transcript(self) -> Vec<TranscriptLine> {
        let lines = match self.replay {
            Some(replay) if self.messages.is_empty() => replay.transcript,
            _ => self.messages,
        };
        lines.into_iter().map(|line| self.wording.readable(line)).collect()
    }

    /// Its verdict under `rules` and the kind of its failure, for any benchmark, in a few words.
    pub fn verdict_in_words(&self, rules: &str) -> String {
        let verdict = match (self.verdict(rules), self.reward) {
            (Some(verdict), _) => verdict,
            (None, None) => "not scored",
            (None, Some(_)) if self.has_own_scale => "none, since its scale has no pass mark",
            (None, Some(reward)) if reward >= 1.0 => "correct",
            (None, Some(reward)) if reward > 0.0 => "partly right",
            (None, Some(_)) => "failed",
        };
        match self.failure_kind.as_deref() {
            Some(kind) if kind != verdict && kind != "other" => format!("{verdict} ({kind})"),
            _ => verdict.to_owned(),
        }
    }

    /// How it ended, in a few words.
    pub fn outcome(&self) -> String {
        match self.verdict(SUITES_OWN_RULES) {
            Some(verdict) => verdict.to_owned(),
            None => format!("{}, reward {}", self.status, self.reward.unwrap_or_default()),
        }
    }

    /// What is known beside the transcript of an episode that is not replayed, each with a title.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let reward = match self.reward {
            Some(reward) => ((reward * 1e4).round() / 1e4).to_string(),
            None => "none".to_owned(),
        };
        let mut outcome = format!("status `{}`, reward {reward}", self.status);
        if self.is_flagged == Some(true) {
            outcome += "; the audit flags this task's label as wrong";
        }
        let mut expected =
            self.reference.as_ref().filter(|it| !it.is_empty()).map(|it| it.join("\n"));
        let mut answer = self.final_answer.clone();
        let is_passed = self.reward >= Some(1.0) && !self.has_own_scale;
        let mut spacing = None;
        if !is_passed
            && let Some(expected) = &expected
            && let Some(answer) = &answer
        {
            spacing = hidden_difference(expected, answer);
        }
        // An episode whose text is withheld has no request, and its wording may quote that text.
        if self.request.is_some() {
            expected = self.wording.expected.clone().or(expected);
            answer = self.wording.answer.clone().or(answer);
        }
        let mut cause = self.cause.clone();
        if is_passed && self.status != "completed" {
            cause.get_or_insert_with(|| PASSED_ANYWAY.to_owned());
        }
        let facts = [
            ("Question", self.request.clone()),
            ("Expected", expected),
            ("Answer", answer),
            ("Hard to see", spacing),
            ("Known flaw of the task", self.known_flaw.clone()),
            ("Cause", cause),
            ("Outcome", Some(outcome)),
        ];
        facts.into_iter().filter_map(|(title, text)| Some((title, text?))).collect()
    }
}

/// The form of `explain --format json`, which has the replay if there is one, and otherwise the transcript.
impl Serialize for Explanation {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Explanation { suite, run_id, task_id, trial, request, reference, .. } = self;
        let Some(replay) = &self.replay else {
            let fields = json!({
                "suite": suite, "run_id": run_id, "task_id": task_id, "trial": trial,
                "status": self.status, "reward": self.reward, "is_flagged": self.is_flagged,
                "question": request, "labels": reference, "answer": self.final_answer,
                "cause": self.cause, "failure_kind": self.failure_kind, "messages": self.messages,
            });
            return fields.serialize(serializer);
        };
        let mut fields = json!({
            "suite": suite, "run_id": run_id, "task_id": task_id, "trial": trial,
            "task": request, "ground_truth_actions": reference, "steps": replay.steps,
            "error": replay.error, "final_answer": self.final_answer,
            "state_diffs": replay.state_diffs, "verdicts": replay.verdicts,
            "default_rules": replay.default_rules,
            "cause": self.cause, "failure_kind": self.failure_kind,
        });
        if !replay.notes.is_empty() {
            fields["notes"] = json!(replay.notes);
        }
        fields.serialize(serializer)
    }
}

impl Wording {
    /// The line with its line breaks, and with a word where it would be blank.
    pub fn readable(&self, mut line: TranscriptLine) -> TranscriptLine {
        let text = line.content.trim();
        if line.tool.is_some() && (text.is_empty() || text == "{}") {
            line.content = "(no arguments)".to_owned();
        } else if text.is_empty() {
            line.content = "(nothing)".to_owned();
        } else if let Some(mark) = self.line_break
            && line.role != "assistant"
        {
            line.content = line.content.replace(mark, "\n");
        }
        line
    }
}

impl Step {
    /// What it returned, as it is if that is text, and otherwise as JSON.
    pub fn observed_text(&self) -> String {
        self.observation.as_str().map_or_else(|| self.observation.to_string(), str::to_owned)
    }
}
