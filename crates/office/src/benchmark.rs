//! One WorkBench suite as a [`Benchmark`].
//!
//! A call is written down first and then executed from that text, so a replay cannot differ from it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use tokio::runtime::{Handle, RuntimeFlavor};
use workbench_core::episode::{
    Assignment, Benchmark, Call, Ending, Environment, Observation, Outage, Record, Reply, Services,
    Setup, Task, TaskSet, Tasks, ToolSpec, Turn, native_name,
};
use workbench_core::error::Result;
use workbench_core::python::Literal;

use super::action::Action;
use super::files::suite::{self, Suite};
use super::prompts::HOW_TO_ANSWER;
use super::sandbox::{Failure, OwnTool, Sandbox, Session, Tool};
use crate::Prompts;

/// The cap of upstream's published runs.
const MAX_TURNS: u32 = 20;

/// Which tools each task offers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum ToolSelection {
    /// All 27 tools
    All,
    /// The toolkits that the task lists, and the directory
    Domains,
}

pub struct Office {
    name: String,
    sandbox: Arc<Sandbox>,
    /// They have no answer keys, so that none can reach an agent.
    tasks: Vec<Task<Assignment>>,
    /// The ids of those that have an expected answer.
    questions: HashSet<String>,
    max_turns: u32,
    pub system_prompt: String,
    pub tools: Vec<Arc<ToolSpec>>,
}

pub struct Workplace {
    session: OwnedSession,
    turn: Turn,
    actions: Vec<String>,
    has_changed: bool,
}

self_cell::self_cell!(
    struct OwnedSession {
        owner: Arc<Sandbox>,
        #[covariant]
        dependent: Session,
    }
);

impl ToolSelection {
    /// As in the `tool_selection` column.
    pub fn name(self) -> &'static str {
        match self {
            ToolSelection::All => "all",
            ToolSelection::Domains => "domains",
        }
    }
}

impl Office {
    pub fn new(name: &str, suite: &Suite, prompts: &Prompts, selection: ToolSelection) -> Self {
        let spec = |tool: &Tool| ToolSpec {
            name: tool.name.to_owned(),
            native_name: native_name(tool.name),
            description: prompts
                .tools
                .get(tool.name)
                .map_or(tool.description, String::as_str)
                .to_owned(),
            schema: tool.schema(),
            is_read_only: !tool.is_write(),
            is_destructive: [".delete_", ".update_"].iter().any(|verb| tool.name.contains(verb)),
        };
        let own = |tool: &OwnTool| ToolSpec {
            schema: tool.schema(),
            is_read_only: !tool.is_write,
            is_destructive: tool.is_write,
            ..ToolSpec::new(&tool.name, &tool.description, &[])
        };
        Office {
            name: name.to_owned(),
            questions: suite
                .tasks
                .iter()
                .filter(|it| it.expected_answers.is_some())
                .map(|it| it.task_id.clone())
                .collect(),
            max_turns: suite.caps.max_turns.unwrap_or(MAX_TURNS),
            system_prompt: prompts.system_at(suite.sandbox.clock()),
            tools: Tool::all()
                .map(spec)
                .chain(suite.sandbox.own.tools.iter().map(own))
                .map(Arc::new)
                .collect(),
            tasks: tasks_of(suite, selection),
            sandbox: suite.sandbox.clone().into(),
        }
    }
}

impl Benchmark for Office {
    type Task = Assignment;
    type Environment = Workplace;

    fn name(&self) -> &'static str {
        "workbench"
    }

    fn task_sets(&self) -> Vec<TaskSet> {
        vec![TaskSet::new(&self.name)]
    }

    fn load(&self, _: &TaskSet, _: &Setup<'_>) -> Result<Tasks<Assignment>> {
        let (system_prompt, tools) = (self.system_prompt.clone(), self.tools.clone());
        Ok(Tasks {
            is_cap_fixed: false,
            system_prompt,
            tools,
            ..Tasks::new(self.tasks.clone(), self.max_turns)
        })
    }

    async fn start(&self, task: &Assignment, _: Services) -> Result<Workplace, Outage> {
        let tools = task.toolkits.as_ref().map_or(self.tools.clone(), |labels| {
            let toolkits: indexmap::IndexSet<_> = labels
                .iter()
                .filter_map(|it| toolkit_named(&self.sandbox, it))
                .chain(["company_directory"])
                .collect();
            let of = |toolkit| {
                self.tools.iter().filter(move |tool| tool.name.split('.').next() == Some(toolkit))
            };
            toolkits.into_iter().flat_map(of).cloned().collect()
        });
        let takes_answer = self.questions.contains(&task.task_id);
        // It is added here, and not to the suite's prompt or the request, by which a run is resumed and verified.
        let system_prompt = match takes_answer {
            true => format!("{}\n\n{HOW_TO_ANSWER}", self.system_prompt),
            false => self.system_prompt.clone(),
        };
        Ok(Workplace {
            session: OwnedSession::new(self.sandbox.clone(), |sandbox| Session::new(sandbox)),
            turn: Turn { takes_answer, ..Turn::with_tools(&system_prompt, &task.request, tools) },
            actions: Vec::new(),
            has_changed: false,
        })
    }
}

impl Environment for Workplace {
    fn turn(&self) -> &Turn {
        &self.turn
    }

    async fn step(&mut self, reply: Reply) -> Result<Option<Record>, Outage> {
        self.turn.hear(&reply);
        if reply.calls.is_empty() || reply.flaw.is_some() {
            let ending = reply.ending(self.has_changed);
            return Ok(Some(self.finish(ending).await));
        }
        for call in &reply.calls {
            let observation = self.execute(call)?;
            self.turn.answer(call, observation);
        }
        Ok(None)
    }

    async fn finish(&mut self, ending: Ending) -> Record {
        Record::Actions { actions: self.actions.clone(), ending }
    }
}

impl Workplace {
    fn execute(&mut self, Call { name, arguments, .. }: &Call) -> Result<Observation, Outage> {
        let wanted = native_name(name);
        let offered = self.turn.tools.iter().find(|tool| tool.native_name == wanted);
        let written = Action {
            // Without its dot, a tool that was not offered is unknown on replay too.
            tool: offered.map_or_else(|| identifier(&wanted), |tool| tool.name.clone()),
            arguments: match arguments {
                Ok(given) => {
                    let given = given.iter().filter(|(_, value)| !value.is_null());
                    given
                        .map(|(name, value)| (identifier(name), Literal::from(value).into_text()))
                        .collect()
                }
                Err(text) => vec![("unreadable_arguments".to_owned(), text.clone())],
            },
        };
        let text = written.to_string();
        self.actions.push(text.clone());
        let Some(tool) = offered else {
            return Ok(Observation::unknown_tool(name, &self.turn.tools));
        };
        if arguments.is_err() {
            return Ok(Observation::error("the arguments are not one JSON object"));
        }
        // A suite's own tool waits for another process, and other episodes should not wait with it.
        let is_slow = self.session.borrow_owner().own_tool(&tool.name).is_some()
            && Handle::try_current()
                .is_ok_and(|it| it.runtime_flavor() == RuntimeFlavor::MultiThread);
        let mut call = || {
            text.parse().and_then(|action: Action| {
                self.session.with_dependent_mut(|_, session| action.call(session))
            })
        };
        match if is_slow { tokio::task::block_in_place(call) } else { call() } {
            Ok(observed) => {
                self.has_changed |= !tool.is_read_only;
                Ok(Observation::data(
                    observed.as_str().map_or_else(|| observed.to_string(), str::to_owned),
                ))
            }
            Err(Failure::Unavailable(cause)) => Err(Outage::Passing(cause)),
            Err(failure) => Ok(Observation::error(failure)),
        }
    }
}

fn tasks_of(suite: &Suite, selection: ToolSelection) -> Vec<Task<Assignment>> {
    let mut texts = HashMap::new();
    suite.tasks.iter().for_each(|task| *texts.entry((&task.domain, &task.task)).or_insert(0) += 1);
    let task = |task: &suite::Task| {
        // A task that lists no toolkits has the one that its domain is named after.
        let listed = || task.task_domains.clone().unwrap_or_else(|| vec![task.domain.clone()]);
        let toolkits = (selection == ToolSelection::Domains).then(listed);
        let obstacle = match &task.key_error {
            Some(cause) => Some(format!("has a broken answer key: {cause}")),
            None if texts.get(&(&task.domain, &task.task)) > Some(&1) => {
                Some("has the same text as another".to_owned())
            }
            None if toolkits
                .iter()
                .flatten()
                .any(|it| toolkit_named(&suite.sandbox, it).is_none()) =>
            {
                Some("does not list its toolkits by their registered names".to_owned())
            }
            None => None,
        };
        let assignment = Assignment {
            task_id: task.task_id.clone(),
            domain: task.domain.clone(),
            request: task.task.clone(),
            toolkits,
        };
        Task {
            definition: assignment.clone(),
            assignment,
            obstacle,
            stratum: task.base_template.clone().unwrap_or_else(|| task.domain.clone()),
        }
    };
    suite.tasks.iter().map(task).collect()
}

/// The registered name of a toolkit that a task lists.
fn toolkit_named<'a>(sandbox: &'a Sandbox, label: &str) -> Option<&'a str> {
    let label = if label == "crm" { "customer_relationship_manager" } else { label };
    let own = sandbox.own.tools.iter().filter_map(|it| it.name.split('.').next());
    Tool::all().map(|it| -> &str { it.toolkit() }).chain(own).find(|toolkit| *toolkit == label)
}

/// The name itself if an action can hold it, or else one that no tool or parameter has.
fn identifier(name: &str) -> String {
    let probe = Action::new(name, &[(name, "")]);
    if name.is_ascii() && probe.to_string().parse().as_ref() == Ok(&probe) {
        return name.to_owned();
    }
    format!("invalid_{}", name.replace(|it: char| !it.is_ascii_alphanumeric(), "_"))
}
