//! What a benchmark is: its sets of tasks, how to load one, and how to start an episode of a task.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Map, Value};

use super::{
    Data, Definition, Environment, Importing, Outage, Services, StoredData, Texts, ToolSpec,
};
use crate::error::{InputError, Result};

/// A kind of task that agents can be run on. `Options::benchmark` adds one.
pub trait Benchmark: Send + Sync + 'static {
    /// What an episode starts from, its answer included. No agent sees it.
    type Task: Send + Sync + 'static;
    type Environment: Environment;

    /// Its short name, such as `hh`.
    fn name(&self) -> &'static str;

    fn task_sets(&self) -> Vec<TaskSet>;

    /// Every text that it puts to a model, by name. `run --prompts` can replace any.
    fn prompts(&self) -> Vec<(String, String)> {
        Vec::new()
    }

    /// Fails, saying what is missing and how to get it, unless the set can be run.
    fn load(&self, set: &TaskSet, setup: &Setup<'_>) -> Result<Tasks<Self::Task>>;

    /// Slow set-up belongs here, before anything is paid for.
    fn start(
        &self,
        task: &Self::Task,
        services: Services,
    ) -> impl Future<Output = Result<Self::Environment, Outage>> + Send;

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
}

/// What a benchmark loads its tasks with.
pub struct Setup<'a> {
    /// Its prompts, with the user's in place of its own.
    pub texts: Texts,
    /// What the user chose for this run, such as `sparql`.
    pub parameters: &'a BTreeMap<String, String>,
    /// Each episode's seed follows from it.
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
    /// Identifies the tasks, so that a run is not resumed on others.
    pub hash: String,
    /// These two are recorded with the run, where all tasks have the same.
    pub system_prompt: String,
    pub tools: Vec<Arc<ToolSpec>>,
    /// What else must stay the same for a run to be resumed.
    pub settings: Map<String, Value>,
    /// What sets its scores apart from others on the same tasks, in a few words each. Such runs are not compared.
    pub conditions: Vec<String>,
    /// How much memory an episode may take, where that is more than a little. It limits how many run at once.
    pub episode_bytes: u64,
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
    /// `None` for every toolkit.
    pub toolkits: Option<Vec<String>>,
}

impl TaskSet {
    /// A set that is a suite by itself, under the same name.
    pub fn new(name: &str) -> Self {
        let label = "a benchmark of your own";
        TaskSet {
            name: name.to_owned(),
            suites: vec![name.to_owned()],
            release: "own",
            split: "std",
            label,
            roles: Vec::new(),
        }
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
    /// Their hash covers their ids and requests, unless another is set.
    pub fn new(tasks: Vec<Task<T>>, max_turns: u32) -> Self {
        let requests: Vec<_> =
            tasks.iter().map(|it| [&it.assignment.task_id, &it.assignment.request]).collect();
        Tasks {
            hash: crate::content_hash(&requests),
            tasks,
            max_turns,
            is_cap_fixed: true,
            system_prompt: String::new(),
            tools: Vec::new(),
            settings: Map::new(),
            conditions: Vec::new(),
            episode_bytes: 0,
        }
    }

    pub(super) fn map<U>(self, convert: impl Fn(T) -> U) -> Tasks<U> {
        let Tasks {
            tasks,
            max_turns,
            is_cap_fixed,
            hash,
            system_prompt,
            tools,
            settings,
            conditions,
            episode_bytes,
        } = self;
        let task = |Task { assignment, definition, obstacle, stratum }| Task {
            stratum,
            assignment,
            definition: convert(definition),
            obstacle,
        };
        Tasks {
            tasks: tasks.into_iter().map(task).collect(),
            max_turns,
            is_cap_fixed,
            hash,
            system_prompt,
            tools,
            settings,
            conditions,
            episode_bytes,
        }
    }
}
