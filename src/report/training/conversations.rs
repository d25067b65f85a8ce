//! Episodes as chat messages with their tools, from the store's runs or from the scripted solver.

use std::collections::{HashMap, VecDeque};
use std::rc::Rc;

use serde::Deserialize;
use serde_json::{Value, json};
use workbench_core::episode::transcript::{STOPPED, TranscriptLine};
use workbench_core::episode::{Reply, without_thinking};
use workbench_core::error::Result;
use workbench_core::event::{Event, Observer};
use workbench_core::report::EpisodeChoice;
use workbench_office::Prompts;
use workbench_office::files::suite::Suite;
use workbench_office::generate::training::TrainingSet;
use workbench_office::report::explanation::{
    for_each_replayed, replayed_transcript, take_step, transcript,
};
use workbench_office::sandbox::{Session, Tool};
use workbench_office::scoring::is_read;
use workbench_office::Office;

use crate::report::{Explanation, Reports, SUITES_OWN_RULES, Selection};

/// Training files must end with the assistant, and scripts and MCP clients leave without a word.
const LAST_WORDS: &str = "Done.";
const LAST_WORDS_IF_IDLE: &str = "I made no changes.";
/// The field of a message from which chat templates take its thinking.
pub const THINKING: &str = "reasoning_content";

#[derive(Deserialize)]
pub struct ChosenRun {
    pub run_id: String,
    pub suite: String,
    pub model: String,
    pub has_rule_sets: bool,
    pub is_scripted: bool,
    /// The rule set that judges its episodes as examples, unless another is asked for.
    training_rules: String,
    has_native_calls: bool,
    system_prompt: Option<String>,
    tools: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Conversation {
    pub suite: String,
    pub run_id: String,
    /// For WorkBench, the suite.
    pub task_set: String,
    pub task_id: String,
    pub trial: u32,
    pub request: String,
    /// The answer key.
    pub reference: Vec<String>,
    pub reward: f64,
    pub error: String,
    /// These two are known only for WorkBench.
    pub has_side_effect: Option<bool>,
    pub is_idle: bool,
    /// What the agent said at the end, without its thinking.
    pub answer: String,
    /// Whether a reply was stopped, where `lines` are replayed and so do not say it.
    was_stopped: bool,
    lines: Vec<TranscriptLine>,
    /// Their declarations, as JSON.
    pub tools: Option<Rc<str>>,
}

/// What a suite's agents are given unless a run says otherwise.
struct Briefing {
    suite: String,
    system_prompt: String,
    tools: Rc<str>,
}

pub type Visit<'a> = &'a mut dyn FnMut(Conversation) -> Result<()>;

impl Reports<'_> {
    pub(crate) fn chosen_runs(self, selection: &Selection) -> Result<Vec<ChosenRun>> {
        self.select(sql!("report/training", "runs"), selection)?.records()
    }

    /// A task's episodes come together.
    pub(super) fn for_each_conversation(
        self,
        runs: &[ChosenRun],
        rules: &str,
        visit: Visit<'_>,
    ) -> Result<()> {
        let ids = |has_rule_sets| {
            runs.iter()
                .filter(move |it| it.has_rule_sets == has_rule_sets)
                .map(|it| it.run_id.as_str())
        };
        let by_id: HashMap<_, _> = runs.iter().map(|it| (&it.run_id, it)).collect();
        let mut last = None::<Briefing>;
        let run_ids: Vec<_> = ids(true).collect();
        let episodes = EpisodeChoice { run_ids: &run_ids, task_id: None, rules };
        for_each_replayed(self.store, episodes, |episode, suite| {
            last.take_if(|it| it.suite != episode.suite);
            let briefing = last.get_or_insert_with(|| Briefing::of(&episode.suite, suite));
            by_id
                .get(&episode.run_id)
                .map_or(Ok(()), |run| visit(Conversation::of(episode, run, briefing, rules)))
        })?;
        let bench_ids: Vec<_> = ids(false).collect();
        if bench_ids.is_empty() {
            return Ok(());
        }
        self.store
            .select(sql!("report/training", "samples"), &[&serde_json::to_string(&bench_ids)?])?
            .try_for_each_record(visit)
    }
}

/// The scripted solver's, on each task of a training set.
pub fn for_each_solution(set: &TrainingSet, observer: &Observer, visit: Visit<'_>) -> Result<()> {
    let total = set.num_companies();
    for number in 0..total {
        observer(Event::Progress { stage: "solving", done: number, total });
        let company = set.company(number)?;
        let briefing = Briefing::of(&company.name, &company.suite);
        for (at, task) in company.suite.tasks.iter().enumerate() {
            let mut session = Session::new(&company.suite.sandbox);
            let steps: Vec<_> =
                company.solution(at).iter().map(|it| take_step(&mut session, it)).collect();
            let conversation = Conversation {
                suite: company.name.clone(),
                reward: 1.0,
                is_idle: steps.iter().all(|it| is_read(&it.action)),
                lines: replayed_transcript(&task.task, &steps, None),
                tools: Some(briefing.tools.clone()),
                ..Conversation::default()
            };
            visit(conversation.framed(&briefing.system_prompt))?;
        }
    }
    observer(Event::Progress { stage: "solving", done: total, total });
    Ok(())
}

impl Briefing {
    fn of(name: &str, suite: &Suite) -> Self {
        let office = Office::new(suite, &Prompts::default());
        let tools: Value = office.tools.iter().map(|it| it.declaration()).collect();
        Briefing {
            suite: name.to_owned(),
            system_prompt: office.system_prompt,
            tools: tools.to_string().into(),
        }
    }
}

impl Conversation {
    fn of(mut episode: Explanation, run: &ChosenRun, briefing: &Briefing, rules: &str) -> Self {
        let rules = if rules == SUITES_OWN_RULES { &run.training_rules } else { rules };
        let is_correct = episode.verdict(rules) == Some("correct");
        let has_side_effect = episode.verdict(rules) == Some("side effect");
        let mut lines = transcript(&episode);
        let replay = episode.replay.take().unwrap_or_default();
        let request = episode.request.take().unwrap_or_default();
        let is_question = replay.notes.iter().any(|it| it.0 == "Expected answer");
        let answer = without_thinking(episode.final_answer.as_deref().unwrap_or_default());
        let was_stopped = lines.iter().any(|it| it.role == STOPPED);
        if !run.has_native_calls {
            let last_words = episode.final_answer.as_deref();
            lines = replayed_transcript(&request, &replay.steps, last_words);
        } else if is_question && lines.last().is_some_and(|it| it.role == "tool") {
            // A command gives its answer outside the conversation.
            lines.push(TranscriptLine::said("assistant", answer.as_str()));
        }
        let conversation = Conversation {
            reward: is_correct.into(),
            has_side_effect: Some(has_side_effect),
            is_idle: !is_question
                && replay.steps.iter().all(|it| it.outcome != "ok" || is_read(&it.action)),
            answer,
            was_stopped,
            lines,
            tools: Some(run.tools.as_deref().map_or(briefing.tools.clone(), Rc::from)),
            task_set: episode.suite.clone(),
            suite: episode.suite,
            run_id: episode.run_id,
            task_id: episode.task_id,
            trial: episode.trial,
            request,
            reference: episode.reference.unwrap_or_default(),
            error: replay.error,
        };
        conversation.framed(run.system_prompt.as_ref().unwrap_or(&briefing.system_prompt))
    }

    /// With a system prompt and, unless an error ended it, last words.
    fn framed(mut self, system_prompt: &str) -> Self {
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
            self.lines.push(TranscriptLine::said(
                "assistant",
                if self.is_idle { LAST_WORDS_IF_IDLE } else { LAST_WORDS },
            ));
        }
        self
    }

    /// Keeps what says which episode it is and how it was scored.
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
        let tool_names: Vec<_> = Tool::all().map(|it| it.name).collect();
        let is_flawed = |(at, line): (usize, &TranscriptLine)| {
            let has_call =
                line.tool.is_some() || self.lines.get(at + 1).is_some_and(|it| it.tool.is_some());
            if line.role != "assistant" || has_call {
                return line.role == STOPPED;
            }
            Reply::from_text(&line.content).find_flaw(&tool_names).is_some()
        };
        self.was_stopped || self.lines.iter().enumerate().any(is_flawed)
    }

    /// In the shapes of Chat Completions, with each call's arguments as `arguments` makes them from their text. A
    /// reply's `content` is what it said, and any thinking is in its [`THINKING`].
    pub fn messages(&self, arguments: impl Fn(&str) -> Value) -> Vec<Value> {
        let (mut messages, mut unanswered) = (Vec::<Value>::new(), VecDeque::new());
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
