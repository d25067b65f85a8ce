//! The tasks that a trainer can ask for: those of one suite, or of a training set's suites as they are needed.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex};

use indexmap::IndexMap;
use tokio::sync::{OnceCell, Semaphore};
use workbench_agent::secrets::Variables;
use workbench_core::episode::{AnswerKeys, Episode};
use workbench_core::error::{Error, Result};
use workbench_core::excerpt;

use super::{Protocol, TaskSource, locked};
use crate::import::Importer;
use crate::run::RunOptions;
use crate::run::plan::{Plan, PlannedTask};
use crate::run::suite::LoadedSuite;

/// How many of a training set's suites are kept, besides those that a request is using. Each takes about 2 MB.
const NUM_KEPT: usize = 64;

/// All the tasks that one server offers.
pub struct Catalogue {
    /// The only suite, or a training set's first.
    pub first: Arc<ServedSuite>,
    training_set: Option<Box<dyn TaskSource>>,
    protocol: Protocol,
    max_idle_share: f64,
    /// The training set's other suites by their numbers, with the one that was used last at the end.
    kept_suites: Mutex<IndexMap<u64, Arc<OnceCell<Arc<ServedSuite>>>>>,
    /// Lets each core make one suite at a time, since a suite takes memory while it is made.
    makers: Semaphore,
}

/// A suite that is loaded.
pub struct ServedSuite {
    pub plan: Plan,
    /// Its live episodes, by their numbers. They hold its data, and so are dropped with it.
    pub episodes: Mutex<HashMap<u64, Episode>>,
    /// The index of each task by its id and, where it has an answer key, by its request.
    index_by_name: HashMap<String, usize>,
    /// The tasks that doing nothing passes, if it is a training set's. Any other suite is served whole.
    idle_task_ids: Vec<String>,
}

/// A task, which keeps its suite in memory.
#[derive(Clone)]
pub struct ServedTask {
    pub suite: Arc<ServedSuite>,
    pub task: Arc<PlannedTask>,
}

impl Catalogue {
    pub fn load(
        importer: &Importer,
        options: &RunOptions,
        protocol: Protocol,
        max_idle_share: f64,
    ) -> Result<Self> {
        let mut options = options.clone();
        for switch in importer.benchmarks.task_sets().flat_map(|(_, set)| set.training_switches) {
            options.parameters.insert(switch.to_string(), String::new());
        }
        let training_set =
            crate::benchmarks::task_source(&importer.root, options.suite.as_deref())?;
        let first = match training_set.as_deref() {
            Some(source) => {
                let secrets = Variables::load(&[Path::new("."), &importer.root]).long_secrets();
                ServedSuite::make(source, 0, &options, protocol, secrets)?
            }
            None => ServedSuite::new(Plan::new(importer, &options, protocol.agent())?, Vec::new()),
        };
        Ok(Catalogue {
            first,
            training_set,
            protocol,
            max_idle_share,
            kept_suites: Mutex::default(),
            makers: Semaphore::new(rayon::current_num_threads()),
        })
    }

    pub fn name(&self) -> &str {
        match &self.training_set {
            Some(source) => source.name(),
            None => &self.first.plan.suite.name,
        }
    }

    /// The split that OpenEnv's clients ask for to get these tasks.
    pub fn split(&self) -> &str {
        if self.training_set.is_some() {
            return "train";
        }
        self.first.plan.first_set().task_set.split
    }

    pub fn num_tasks(&self) -> u64 {
        self.training_set.as_ref().map_or(self.first.plan.tasks().len() as u64, |it| it.num_tasks())
    }

    fn tasks_per_suite(&self) -> u64 {
        self.training_set.as_ref().map_or(self.num_tasks(), |it| it.tasks_per_suite())
    }

    /// The task with this index. Past the last task, the count starts again.
    pub async fn at(&self, index: u64) -> Result<ServedTask> {
        let size = self.tasks_per_suite();
        let index = index % self.num_tasks();
        let suite = self.suite(index / size).await?;
        suite.task((index % size) as usize).ok_or_else(|| Error::Nothing("task".to_owned()))
    }

    /// The task with this index, unless it is an idle one beyond their share. The next that needs work then stands in.
    pub async fn for_seed(&self, seed: u64) -> Result<ServedTask> {
        let index = seed % self.num_tasks();
        let served = self.at(index).await?;
        if !served.is_idle() || self.has_room_for_idle(&served.suite, index) {
            return Ok(served);
        }
        for later in (index + 1..self.num_tasks()).chain(0..index) {
            let stand_in = self.at(later).await?;
            if !stand_in.is_idle() {
                return Ok(stand_in);
            }
        }
        Err(every_task_is_idle())
    }

    /// Whether the idle task with this index is within their share. Each suite has the room that its own tasks earn,
    /// so that no earlier suite has to be made.
    fn has_room_for_idle(&self, suite: &ServedSuite, index: u64) -> bool {
        let tasks = suite.plan.tasks();
        let start = index - index % self.tasks_per_suite();
        let end = start + tasks.len() as u64;
        let room_among = |num_tasks: u64| (self.max_idle_share * num_tasks as f64) as usize;
        let earlier = tasks.iter().take((index - start) as usize);
        earlier.filter(|it| suite.is_idle(it)).count() < room_among(end) - room_among(start)
    }

    /// The task that has `name` as its id or, outside a training set, as its request.
    pub async fn find(&self, name: &str) -> Result<ServedTask> {
        let number = self.training_set.as_ref().and_then(|it| it.suite_of(name));
        let suite = self.suite(number.unwrap_or(0)).await?;
        suite.index_by_name.get(name).and_then(|index| suite.task(*index)).ok_or_else(|| {
            let example =
                suite.plan.tasks().first().map_or("", |it| it.assignment().task_id.as_str());
            Error::Setting(format!(
                "suite `{}` has no task `{}`; its ids are like `{example}`",
                self.name(),
                excerpt(name)
            ))
        })
    }

    /// The suite with this number, which is made unless it is kept.
    async fn suite(&self, number: u64) -> Result<Arc<ServedSuite>> {
        let source = match &self.training_set {
            Some(source) if number > 0 => source,
            _ => return Ok(self.first.clone()),
        };
        let cell = {
            let mut kept = locked(&self.kept_suites);
            let cell = kept.shift_remove(&number).unwrap_or_default();
            kept.insert(number, cell.clone());
            cell
        };
        let suite = cell.get_or_try_init(|| self.make_suite(&**source, number)).await.cloned();
        // This comes last, since a burst of requests all arrive before any of their suites is made.
        self.drop_old_suites();
        suite
    }

    async fn make_suite(&self, source: &dyn TaskSource, number: u64) -> Result<Arc<ServedSuite>> {
        let _permit = self.makers.acquire().await;
        let plan = &self.first.plan;
        tokio::task::block_in_place(|| {
            ServedSuite::make(source, number, &plan.options, self.protocol, plan.secrets.clone())
        })
    }

    fn drop_old_suites(&self) {
        let is_used = |it: &Arc<OnceCell<Arc<ServedSuite>>>| {
            Arc::strong_count(it) > 1 || it.get().is_some_and(|it| Arc::strong_count(it) > 1)
        };
        let mut kept = locked(&self.kept_suites);
        let mut num_spare = kept.len().saturating_sub(NUM_KEPT);
        kept.retain(|_, it| {
            let is_old = num_spare > 0;
            num_spare = num_spare.saturating_sub(1);
            !is_old || is_used(it)
        });
    }
}

impl ServedSuite {
    fn new(plan: Plan, idle_task_ids: Vec<String>) -> Arc<Self> {
        let mut index_by_name = HashMap::new();
        for (index, task) in plan.tasks().iter().enumerate() {
            if plan.set_of(task).answer_keys.is_some() {
                index_by_name.insert(task.assignment().request.clone(), index);
            }
        }
        // The ids come second, so that no request hides one.
        for (index, task) in plan.tasks().iter().enumerate() {
            index_by_name.insert(task.assignment().task_id.clone(), index);
        }
        Arc::new(ServedSuite { plan, episodes: Mutex::default(), index_by_name, idle_task_ids })
    }

    /// Makes and loads one of a training set's suites.
    fn make(
        source: &dyn TaskSource,
        number: u64,
        options: &RunOptions,
        protocol: Protocol,
        secrets: Vec<String>,
    ) -> Result<Arc<Self>> {
        let made = source.make(number)?;
        let loaded = LoadedSuite::of_registry(&made.registry, &made.name, options)?;
        let mut plan = Plan::of(loaded, options, protocol.agent())?;
        plan.add_secrets(secrets);
        Ok(ServedSuite::new(plan, made.idle_task_ids))
    }

    fn task(self: &Arc<Self>, index: usize) -> Option<ServedTask> {
        Some(ServedTask { task: self.plan.tasks().get(index)?.clone(), suite: self.clone() })
    }

    fn is_idle(&self, task: &PlannedTask) -> bool {
        self.idle_task_ids.contains(&task.assignment().task_id)
    }
}

impl ServedTask {
    /// Tells its suite from any other whose tasks have the same ids.
    pub fn suite_hash(&self) -> String {
        format!("{:.16}", self.suite.plan.set_of(&self.task).hash)
    }

    /// What its episodes are judged against. `None` if its environment grades them itself.
    pub fn answer_keys(&self) -> Option<&Arc<dyn AnswerKeys>> {
        self.suite.plan.set_of(&self.task).answer_keys.as_ref()
    }

    /// Whether it is a training set's task that doing nothing passes.
    pub fn is_idle(&self) -> bool {
        self.suite.is_idle(&self.task)
    }
}

pub fn every_task_is_idle() -> Error {
    Error::Setting(
        "every task passes by doing nothing; `--max-idle-share 1` keeps those".to_owned(),
    )
}
