//! Episodes as chat messages with their tools, from the store's runs or from the scripted solver.

use std::collections::{HashMap, VecDeque};
use std::rc::Rc;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::base::error::Result;
use crate::base::event::{Event, Observer};
use crate::episode::Prompts;
use crate::episode::transcript::TranscriptLine;
use crate::office::files::suite::Suite;
use crate::office::generate::training::TrainingSet;
use crate::office::sandbox::Session;
use crate::office::{Office, ToolSelection};
use crate::report::explanation::replayed_transcript;
use crate::report::{Explanation, Reports, SUITES_OWN_RULES, Selection, Step};
use crate::scoring::is_read;

/// Training files must end with the assistant, and scripts and MCP clients leave without a word.
const LAST_WORDS: &str = "Done.";
const LAST_WORDS_IF_IDLE: &str = "I made no changes.";

#[derive(Deserialize)]
pub struct ChosenRun {
    pub run_id: String,
    pub suite: String,
    pub model: String,
    pub is_agentbench: bool,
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
        let ids = |is_agentbench| {
            runs.iter()
                .filter(move |it| it.is_agentbench == is_agentbench)
                .map(|it| it.run_id.as_str())
        };
        let by_id: HashMap<_, _> = runs.iter().map(|it| (&it.run_id, it)).collect();
        let mut last = None::<Briefing>;
        self.for_each_explanation(&ids(false).collect::<Vec<_>>(), None, |episode, suite| {
            last.take_if(|it| it.suite != episode.suite);
            let briefing = last.get_or_insert_with(|| Briefing::of(&episode.suite, suite));
            by_id
                .get(&episode.run_id)
                .map_or(Ok(()), |run| visit(Conversation::of(episode, run, briefing, rules)))
        })?;
        let bench_ids: Vec<_> = ids(true).collect();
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
                company.solution(at).iter().map(|it| Step::take(&mut session, it)).collect();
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
        let office = Office::new(name, suite, &Prompts::default(), ToolSelection::All);
        let tools: Value = office.tools.iter().map(|it| it.declaration()).collect();
        Briefing {
            suite: name.to_owned(),
            system_prompt: office.system_prompt,
            tools: tools.to_string().into(),
        }
    }
}

impl Conversation {
    fn of(episode: Explanation, run: &ChosenRun, briefing: &Briefing, rules: &str) -> Self {
        let rules = if rules == SUITES_OWN_RULES { &run.training_rules } else { rules };
        let has_verdict = |name| episode.verdict(rules) == Some(name);
        let is_question = episode.notes.iter().any(|it| it.0 == "Expected answer");
        let conversation = Conversation {
            reward: has_verdict("correct").into(),
            has_side_effect: Some(has_verdict("side effect")),
            is_idle: !is_question
                && episode.steps.iter().all(|it| it.outcome != "ok" || is_read(&it.action)),
            lines: match run.has_native_calls {
                true => episode.transcript(),
                false => replayed_transcript(
                    &episode.task,
                    &episode.steps,
                    episode.final_answer.as_deref(),
                ),
            },
            tools: Some(run.tools.as_deref().map_or(briefing.tools.clone(), Rc::from)),
            task_set: episode.suite.clone(),
            suite: episode.suite,
            run_id: episode.run_id,
            task_id: episode.task_id,
            trial: episode.trial,
            request: episode.task,
            reference: episode.ground_truth_actions,
            error: episode.error,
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
        if self.error.is_empty() && self.lines.last().is_none_or(|it| it.role != "assistant") {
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

    /// In the shapes of Chat Completions, with each call's arguments as `arguments` makes them from their text.
    pub fn messages(&self, arguments: impl Fn(&str) -> Value) -> Vec<Value> {
        let (mut messages, mut unanswered) = (Vec::<Value>::new(), VecDeque::new());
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
                    messages.push(message);
                    unanswered.push_back((id, name));
                }
                ("tool", None) => messages.push(match unanswered.pop_front() {
                    Some((id, name)) => json!({"role": "tool", "tool_call_id": id, "name": name, "content": content}),
                    None => json!({"role": "user", "content": content}),
                }),
                ("system" | "user" | "assistant", None) => {
                    unanswered.clear();
                    messages.push(json!({"role": role, "content": content}));
                }
                _ => {}
            }
        }
        messages
    }
}
