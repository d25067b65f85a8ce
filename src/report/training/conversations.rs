//! Episodes of any benchmark as chat messages with their tools.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};
use workbench_core::episode::transcript::{STOPPED, TranscriptLine};
use workbench_core::episode::{Reply, without_thinking};
use workbench_core::error::Result;
use workbench_core::report::{Briefing, Depth};

use crate::report::{Explanation, Reports, Run, Selection};

/// Training files must end with the assistant, and scripts and MCP clients leave without a word.
const LAST_WORDS: &str = "Done.";
const LAST_WORDS_IF_IDLE: &str = "I made no changes.";
/// The field of a message from which chat templates take its thinking.
pub const THINKING: &str = "reasoning_content";

/// A run that is exported, with what its journal says of how it was played.
#[derive(Deserialize)]
pub struct ChosenRun {
    #[serde(flatten)]
    pub run: Run,
    pub is_scripted: bool,
    /// The rule set that scores it, if it has rule sets.
    pub(super) rules: Option<String>,
    /// The rule set that judges its episodes as training examples.
    pub(super) training_rules: Option<String>,
    has_native_calls: bool,
    system_prompt: Option<String>,
    /// The declarations that each of its task sets had, as JSON.
    tools: HashMap<String, Option<Arc<str>>>,
}

/// One scored episode, as it is exported.
#[derive(Default)]
pub struct Conversation {
    pub suite: String,
    pub run_id: String,
    pub task_set: String,
    pub task_id: String,
    pub trial: u32,
    pub request: String,
    /// The answer key.
    pub reference: Vec<String>,
    pub reward: f64,
    pub error: String,
    /// This, `is_idle` and `answer` are known only of an episode that is replayed.
    pub has_side_effect: Option<bool>,
    pub is_idle: bool,
    /// What the agent said at the end, without its thinking.
    pub answer: String,
    /// The tools' declarations, as JSON.
    pub tools: Option<Arc<str>>,
    /// Set if it is replayed. Its prompt is then only a system prompt and a request.
    pub briefing: Option<Arc<Briefing>>,
    /// Whether a reply was stopped, where `lines` are replayed and so do not say it.
    was_stopped: bool,
    lines: Vec<TranscriptLine>,
}

pub type VisitConversation<'a> = &'a mut dyn FnMut(Conversation) -> Result<()>;

impl Reports<'_> {
    pub(crate) fn chosen_runs(self, selection: &Selection) -> Result<Vec<ChosenRun>> {
        self.names()?.check_selection(selection)?;
        self.store.records(sql!("report/training", "runs"), &[&selection.to_json()])
    }

    /// Visits the runs' scored episodes, a task's together. Where a run has rule sets, `rules_of` picks the one that judges it.
    pub(super) fn for_each_conversation(
        self,
        runs: &[&ChosenRun],
        selection: &Selection,
        rules_of: fn(&ChosenRun) -> Option<&str>,
        visit: VisitConversation<'_>,
    ) -> Result<()> {
        let by_id: HashMap<&str, &ChosenRun> =
            runs.iter().map(|it| (it.run.run_id.as_str(), *it)).collect();
        let native = runs.iter().filter(|it| it.has_native_calls);
        let recorded_run_ids: Vec<&str> = native.map(|it| it.run.run_id.as_str()).collect();
        let depth = Depth::Transcript { recorded_run_ids: &recorded_run_ids };
        let runs = runs.iter().map(|it| it.run.clone()).collect();
        self.for_each_explanation(runs, &selection.rules, depth, &mut |episode| {
            let Some(&run) = by_id.get(episode.run_id.as_str()) else { return Ok(()) };
            if episode.score.is_none() {
                return Ok(());
            }
            visit(Conversation::from_explanation(episode, run, rules_of(run).unwrap_or_default()))
        })
    }
}

impl Conversation {
    /// A script's right solution to a task of this suite.
    pub fn solution(
        suite: &str,
        lines: Vec<TranscriptLine>,
        is_idle: bool,
        briefing: &Arc<Briefing>,
    ) -> Self {
        let conversation = Conversation {
            suite: suite.to_owned(),
            reward: 1.0,
            is_idle,
            lines,
            tools: Some(Arc::clone(&briefing.tools)),
            briefing: Some(Arc::clone(briefing)),
            ..Conversation::default()
        };
        conversation.with_prompt_and_last_words(&briefing.system_prompt)
    }

    fn from_explanation(episode: Explanation, run: &ChosenRun, rules: &str) -> Self {
        let is_correct = episode.verdict(rules) == Some("correct");
        let has_side_effect = episode.verdict(rules) == Some("side effect");
        let mut it = Conversation {
            tools: run.tools.get(&episode.task_set).cloned().flatten(),
            suite: episode.suite,
            run_id: episode.run_id,
            task_set: episode.task_set,
            task_id: episode.task_id,
            trial: episode.trial,
            request: episode.request.unwrap_or_default(),
            reference: episode.reference.unwrap_or_default(),
            reward: episode.reward.unwrap_or_default(),
            lines: episode.messages,
            ..Conversation::default()
        };
        let Some(replay) = episode.replay else {
            if episode.status != "completed" {
                it.error = episode.status;
            }
            return it;
        };
        it.reward = is_correct.into();
        it.has_side_effect = Some(has_side_effect);
        it.is_idle = replay.is_idle;
        it.error = replay.error;
        it.answer = without_thinking(episode.final_answer.as_deref().unwrap_or_default());
        it.was_stopped = it.lines.iter().any(|line| line.role == STOPPED);
        if !run.has_native_calls || it.lines.is_empty() {
            it.lines = replay.transcript;
        }
        let ends_with_result = it.lines.last().is_some_and(|line| line.role == "tool");
        if run.has_native_calls && replay.is_question && ends_with_result {
            // A command gives its answer outside the conversation.
            it.lines.push(TranscriptLine::said("assistant", it.answer.as_str()));
        }
        it.tools.get_or_insert_with(|| Arc::clone(&replay.briefing.tools));
        it.briefing = Some(Arc::clone(&replay.briefing));
        let system_prompt = run.system_prompt.as_ref().unwrap_or(&replay.briefing.system_prompt);
        it.with_prompt_and_last_words(system_prompt)
    }

    /// Adds a system prompt if there is none and, unless an error ended the episode, makes it end with the assistant's words.
    fn with_prompt_and_last_words(mut self, system_prompt: &str) -> Self {
        if self.lines.first().is_none_or(|it| it.role != "system") {
            self.lines.insert(0, TranscriptLine::said("system", system_prompt));
        }
        self.lines
            .pop_if(|it| it.role == "assistant" && it.content.is_empty() && it.tool.is_none());
        if !self.error.is_empty() {
            return self;
        }
        self.was_stopped |= self.lines.iter().any(|it| it.role == STOPPED);
        // A last reply that only thought is as good as none.
        while self.lines.last().is_some_and(says_nothing) {
            self.lines.pop();
        }
        if self.lines.last().is_none_or(|it| it.role != "assistant") {
            let words = if self.is_idle { LAST_WORDS_IF_IDLE } else { LAST_WORDS };
            self.lines.push(TranscriptLine::said("assistant", words));
        }
        self
    }

    /// Removes the text, and keeps what says which episode it is and how it was scored.
    pub fn leave_out_text(&mut self) {
        self.request.clear();
        self.reference.clear();
        self.lines.clear();
    }

    /// Whether it has a transcript, and the declarations of any tools that it calls.
    pub fn is_whole(&self) -> bool {
        let has_tools = self.tools.as_deref().is_some_and(|it| it != "[]");
        self.lines.iter().any(|it| it.role == "assistant")
            && (has_tools || self.lines.iter().all(|it| it.tool.is_none()))
    }

    /// Whether any of its replies was stopped, or was neither a call nor an answer. No model should imitate that.
    pub fn has_flawed_reply(&self) -> bool {
        let tool_names =
            self.briefing.as_ref().map(|it| it.tool_names.as_slice()).unwrap_or_default();
        let is_flawed = |(at, line): (usize, &TranscriptLine)| {
            let has_call =
                line.tool.is_some() || self.lines.get(at + 1).is_some_and(|it| it.tool.is_some());
            if line.role != "assistant" || has_call {
                return line.role == STOPPED;
            }
            Reply::from_text(&line.content).find_flaw(tool_names).is_some()
        };
        self.was_stopped || self.lines.iter().enumerate().any(is_flawed)
    }

    /// The messages as Chat Completions has them, with each call's arguments as `arguments` makes them from their text. A
    /// reply's `content` is what it said, and any thinking is in its [`THINKING`].
    pub fn messages(&self, arguments: impl Fn(&str) -> Value) -> Vec<Value> {
        let mut messages = Vec::<Value>::new();
        let mut unanswered = VecDeque::new();
        let mut thoughts = Vec::<String>::new();
        for (at, TranscriptLine { role, content, tool }) in self.lines.iter().enumerate() {
            match (role.as_str(), tool) {
                (_, Some(name)) => {
                    let id = format!("c{at:08}");
                    let call = json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments(content)}});
                    let said = messages.pop_if(|it| it["role"] == "assistant");
                    let mut message = said.unwrap_or(json!({"role": "assistant", "content": ""}));
                    match message.get_mut("tool_calls").and_then(Value::as_array_mut) {
                        Some(calls) => calls.push(call),
                        None => message["tool_calls"] = json!([call]),
                    }
                    add_thinking(&mut message, &mut thoughts);
                    messages.push(message);
                    unanswered.push_back((id, name));
                }
                ("tool", None) => messages.push(match unanswered.pop_front() {
                    Some((id, name)) => json!({"role": "tool", "tool_call_id": id, "name": name, "content": content}),
                    None => json!({"role": "user", "content": content}),
                }),
                ("reasoning", None) => thoughts.push(content.clone()),
                ("assistant", None) => {
                    unanswered.clear();
                    let reply = Reply::from_text(content);
                    let mut message = json!({"role": role, "content": reply.text});
                    thoughts.push(reply.thinking);
                    add_thinking(&mut message, &mut thoughts);
                    messages.push(message);
                }
                ("system" | "user", None) => {
                    unanswered.clear();
                    thoughts.clear();
                    messages.push(json!({"role": role, "content": content}));
                }
                _ => {}
            }
        }
        messages
    }
}

/// Whether a line is part of a reply, and is neither words nor a call.
fn says_nothing(line: &TranscriptLine) -> bool {
    match line.role.as_str() {
        "reasoning" | "commentary" | STOPPED => true,
        "assistant" => line.tool.is_none() && without_thinking(&line.content).trim().is_empty(),
        _ => false,
    }
}

/// Moves the thoughts since the last reply into this one.
fn add_thinking(message: &mut Value, thoughts: &mut Vec<String>) {
    let thinking = std::mem::take(thoughts).join("\n");
    if !thinking.trim().is_empty() {
        message[THINKING] = json!(thinking.trim());
    }
}
