//! What a benchmark is: its sets of tasks, how to load one, and how to start an episode of a task.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value};

use super::{
    AnswerKeys, Data, Definition, Environment, Importing, Outage, RunFiles, RunSpec, Scorer,
    Services, StoredData, Texts, ToolSelection, ToolSpec,
};
use crate::error::{InputError, Result};
use crate::folders;

/// The parameter that gives the share of tool calls which are to fail. A benchmark that takes it has a setting of this name.
pub const FAULTS: &str = "faults";

/// A kind of task that agents can be run on. `Options::benchmark` adds one.
pub trait Benchmark: Send + Sync + 'static {
    /// What an episode starts from, its answer included. No agent sees it.
    type Task: Send + Sync + 'static;
    type Environment: Environment;

    /// Its short name, such as `hh`.
    fn name(&self) -> &'static str;

    /// The sets that it has in every workspace.
    fn task_sets(&self) -> Vec<TaskSet>;

    /// Further sets, which come from what the store holds. Their suites hide any others of the same name.
    fn stored_task_sets(&self, _data: &dyn StoredData) -> Result<Vec<TaskSet>> {
        Ok(Vec::new())
    }

    /// Every text that it puts to a model, by name. `run --prompts` can replace any.
    fn prompts(&self) -> Vec<(String, String)> {
        Vec::new()
    }

    /// Loads a set's tasks. It fails, saying what is missing and how to get it, unless the set can be run.
    fn load(&self, set: &TaskSet, setup: &Setup<'_>) -> Result<Tasks<Self::Task>>;

    /// Makes the environment of one episode. Slow set-up belongs here, before anything is paid for.
    fn start(
        &self,
        task: &Self::Task,
        services: Services,
    ) -> impl Future<Output = Result<Self::Environment, Outage>> + Send;

    /// What gives its episodes their verdicts afterwards. `None` if its environments grade themselves.
    fn scorer(&self) -> Option<&dyn Scorer> {
        None
    }

    /// What `verify` and `run --like` need to know to play a recorded run again.
    fn rerun(&self, _spec: &RunSpec) -> Rerun {
        Rerun::default()
    }

    /// The files to read, if this path is its data. `import` asks about every path under a folder, so only one that
    /// the user named outright should be opened to find out.
    fn data_files(&self, _path: &Path, _is_named: bool) -> Option<Vec<PathBuf>> {
        None
    }

    /// Reads a path that [`Benchmark::data_files`] claimed.
    fn read_data(&self, _path: &Path, _importing: &Importing<'_>) -> Result<Data, InputError> {
        Ok(Data::default())
    }
}

/// Tasks that are run and scored together.
#[derive(Clone, Debug)]
pub struct TaskSet {
    /// How the ids of its tasks start, such as `alfworld-std`.
    pub name: String,
    /// The names under which `run --suite` runs it, alone or with other benchmarks' sets.
    pub suites: Vec<String>,
    pub release: &'static str,
    pub split: &'static str,
    /// What its scores are, and so what they can be compared with.
    pub label: &'static str,
    /// The other models that it needs, such as `host`.
    pub roles: Vec<&'static str>,
    /// The workspace's folder under which its journals are written.
    pub folder: &'static str,
    /// The name of the text that a plain `--prompts` file replaces. Without one, the file's text takes the place of the
    /// system message in every conversation.
    pub system_text: Option<&'static str>,
    /// Whether a model must use its endpoint's own tool calling, and so cannot run with `--loop text`.
    pub needs_native_calls: bool,
    /// The [`Setup::parameters`] that are always switched on for a trainer, such as one that varies what a model could
    /// learn by heart.
    pub training_switches: &'static [&'static str],
    /// Set for a suite that is made of the workspace's files. Its tasks have their own domains.
    pub version: Option<SuiteVersion>,
}

/// One state of a suite that its user can edit. The store keeps each state that has runs.
#[derive(Clone, Debug)]
pub struct SuiteVersion {
    /// The suite's own name. The store gives it a longer one if another suite has that.
    pub name: String,
    /// Identifies the tasks with their answers.
    pub suite_hash: String,
    /// Identifies all that an agent meets, so that mending an answer does not keep a run from being resumed.
    pub requests_hash: String,
}

/// How a recorded run is played again.
#[derive(Clone, Debug, Default)]
pub struct Rerun {
    /// The [`Setup::parameters`] that it was run with, as far as its settings show them.
    pub parameters: BTreeMap<String, String>,
    /// Why its recorded replies need not lead to the same results. `verify` then passes it over.
    pub why_unrepeatable: Option<&'static str>,
}

/// What a benchmark loads its tasks with.
pub struct Setup<'a> {
    /// Its prompts, with the user's in place of its own.
    pub texts: Texts,
    /// All of the user's changes to the prompts, as a file for `--prompts` has them.
    pub changed_prompts: &'a Map<String, Value>,
    /// Which tools the tasks offer. With any but `All`, each task must list its [`Assignment::toolkits`].
    pub tool_selection: ToolSelection,
    /// What the user chose for this run, such as `sparql`.
    pub parameters: &'a BTreeMap<String, String>,
    /// The run's seed, from which each episode's follows.
    pub seed: u64,
    pub benchmark: &'static str,
    pub data: &'a dyn StoredData,
}

/// A loaded [`TaskSet`].
pub struct Tasks<T> {
    pub tasks: Vec<Task<T>>,
    /// How many replies an episode may have.
    pub max_turns: u32,
    /// Whether that is a rule of the benchmark. If not, it is a default for models, which the user may raise.
    pub is_cap_fixed: bool,
    /// How long an episode may take, unless the user says otherwise.
    pub time_limit: Option<Duration>,
    /// Identifies the tasks, so that a run is not resumed on others.
    pub hash: String,
    /// The system prompt and the tools to record with the run, where all tasks have the same.
    pub system_prompt: String,
    pub tools: Vec<Arc<ToolSpec>>,
    /// What else must stay the same for a run to be resumed.
    pub settings: Map<String, Value>,
    /// What else to record with the run.
    pub details: Map<String, Value>,
    /// What sets its scores apart from others on the same tasks, in a few words each. Such runs are not compared.
    pub conditions: Vec<String>,
    /// How much memory an episode may take, where that is more than a little. It limits how many run at once.
    pub episode_bytes: u64,
    /// Whether an episode keeps files open, such as the pipes to a process. It limits how many a trainer can have.
    pub opens_files: bool,
    /// Whether tasks have users, who follow a script unless a model has [`USER_ROLE`](super::USER_ROLE).
    pub has_users: bool,
    /// Why the tasks' text must not be exported unless the user insists.
    pub why_unshareable: Option<&'static str>,
    /// Domains, each with a shorter name that `--domains` takes too.
    pub short_domain_names: &'static [(&'static str, &'static str)],
    /// What its runs leave beside their journals.
    pub files: Option<Arc<dyn RunFiles>>,
    /// What `play` and a trainer's server judge an episode against, if it ends without a grade.
    pub answer_keys: Option<Arc<dyn AnswerKeys>>,
}

/// One task of a set.
#[derive(Clone)]
pub struct Task<T> {
    pub assignment: Assignment,
    pub definition: T,
    /// Why it cannot be run.
    pub obstacle: Option<String>,
    /// What it has in common with similar tasks, such as its template. A sample takes from each in proportion.
    pub stratum: String,
}

/// A task as an agent may see it.
#[derive(Clone, Debug)]
pub struct Assignment {
    pub task_id: String,
    pub domain: String,
    pub request: String,
    /// The toolkits that the agent gets, or `None` for all.
    pub toolkits: Option<Vec<String>>,
}

impl TaskSet {
    /// A set that is a suite by itself, under the same name.
    pub fn new(name: &str) -> Self {
        TaskSet {
            name: name.to_owned(),
            suites: vec![name.to_owned()],
            release: "own",
            split: "std",
            label: "a benchmark of your own",
            roles: Vec::new(),
            folder: folders::RUNS,
            system_text: None,
            needs_native_calls: false,
            training_switches: &[],
            version: None,
        }
    }

    /// Whether `--suite` runs it under this name.
    pub fn is_in(&self, suite: &str) -> bool {
        self.suites.iter().any(|it| it == suite)
    }

    /// Whether a task's id starts as those of this set do.
    pub fn could_have(&self, task_id: &str) -> bool {
        task_id.strip_prefix(&self.name).is_some_and(|rest| rest.starts_with('-'))
    }

    /// Its task with this index, which asks this.
    pub fn task<T>(
        &self,
        index: impl std::fmt::Display,
        request: impl Into<String>,
        definition: T,
    ) -> Task<T> {
        let task_id = format!("{}-{index}", self.name);
        let assignment =
            Assignment { task_id, domain: String::new(), request: request.into(), toolkits: None };
        Task { assignment, definition, obstacle: None, stratum: String::new() }
    }
}

impl Setup<'_> {
    /// The tasks that the benchmark's last imported file gave for this release and split, in order.
    pub fn stored_tasks(&self, release: &str, split: &str) -> Result<Vec<Definition>> {
        self.data.tasks(self.benchmark, release, split)
    }

    /// The benchmark's imported assets whose names start so. Of namesakes, the last one imported counts.
    pub fn assets(&self, prefix: &str) -> Result<BTreeMap<String, String>> {
        self.data.assets(self.benchmark, prefix)
    }

    /// Where the file is that [`Importing::file`] gave a name to.
    pub fn file(&self, name: &str) -> PathBuf {
        self.data.folder().join(name)
    }
}

impl<T> Tasks<T> {
    /// These tasks with the defaults. Their hash covers their ids and requests, unless another is set.
    pub fn new(tasks: Vec<Task<T>>, max_turns: u32) -> Self {
        let requests: Vec<_> =
            tasks.iter().map(|it| [&it.assignment.task_id, &it.assignment.request]).collect();
        Tasks {
            hash: crate::content_hash(&requests),
            tasks,
            max_turns,
            is_cap_fixed: true,
            time_limit: None,
            system_prompt: String::new(),
            tools: Vec::new(),
            settings: Map::new(),
            details: Map::new(),
            conditions: Vec::new(),
            episode_bytes: 0,
            opens_files: false,
            has_users: false,
            why_unshareable: None,
            short_domain_names: &[],
            files: None,
            answer_keys: None,
        }
    }

    /// The same tasks with definitions of another type.
    pub(super) fn map<U>(self, convert: impl Fn(T) -> U) -> Tasks<U> {
        let task = |Task { assignment, definition, obstacle, stratum }| Task {
            assignment,
            definition: convert(definition),
            obstacle,
            stratum,
        };
        Tasks {
            tasks: self.tasks.into_iter().map(task).collect(),
            max_turns: self.max_turns,
            is_cap_fixed: self.is_cap_fixed,
            time_limit: self.time_limit,
            hash: self.hash,
            system_prompt: self.system_prompt,
            tools: self.tools,
            settings: self.settings,
            details: self.details,
            conditions: self.conditions,
            episode_bytes: self.episode_bytes,
            opens_files: self.opens_files,
            has_users: self.has_users,
            why_unshareable: self.why_unshareable,
            short_domain_names: self.short_domain_names,
            files: self.files,
            answer_keys: self.answer_keys,
        }
    }
}
