//! The tasks that a trainer can ask for: those of one suite, or of a training set's companies as they are needed.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex};

use indexmap::IndexMap;
use tokio::sync::{OnceCell, Semaphore};
use workbench_agent::secrets::Variables;
use workbench_core::episode::{Episode, Registry};
use workbench_core::error::{Error, Result};
use workbench_core::excerpt;
use workbench_office::WorkBench;
use workbench_office::files::suite::Task;
use workbench_office::generate::training::{self, TrainingSet};
use workbench_office::scoring::SuiteKey;

use super::{Protocol, locked};
use crate::import::Importer;
use crate::run::RunOptions;
use crate::run::plan::{Plan, PlannedTask};
use crate::run::suite::LoadedSuite;
use crate::serve::office_suite;

/// How many companies are kept, besides those that a request is using. Each takes about 2 MB.
const NUM_KEPT: usize = 64;

pub struct Catalogue {
    /// The only suite, or a training set's first company.
    pub first: Arc<ServedSuite>,
    training: Option<TrainingSet>,
    protocol: Protocol,
    max_idle_share: f64,
    /// By number, with the one that was used last at the end.
    companies: Mutex<IndexMap<u64, Arc<OnceCell<Arc<ServedSuite>>>>>,
    /// One for each core, since a company takes memory while it is made.
    makers: Semaphore,
}

pub struct ServedSuite {
    pub plan: Plan,
    /// For WorkBench, whose episodes are judged afterwards.
    pub key: Option<Arc<SuiteKey>>,
    /// Its live episodes, by their numbers. They hold its sandbox, and so are dropped with it.
    pub episodes: Mutex<HashMap<u64, Episode>>,
    /// Each task's place, by its id and by its request.
    places: HashMap<String, usize>,
}

#[derive(Clone)]
pub struct ServedTask {
    pub suite: Arc<ServedSuite>,
    pub task: Arc<PlannedTask>,
}

impl Catalogue {
    pub fn load(
        importer: &mut Importer,
        options: &RunOptions,
        protocol: Protocol,
        max_idle_share: f64,
    ) -> Result<Self> {
        // In upstream's fixed order, a model would learn the Card Game's hidden fish by heart.
        let mut options = options.clone();
        options.parameters.insert("shuffle-fish".to_owned(), String::new());
        let training = TrainingSet::chosen(&importer.root, options.suite.as_deref())?;
        let plan = match &training {
            Some(set) => {
                let secrets = Variables::load(&[Path::new("."), &importer.root]).long_secrets();
                plan_of(set, 0, &options, protocol, secrets)?
            }
            None => Plan::new(importer, &options, protocol.agent())?,
        };
        let makers = Semaphore::new(rayon::current_num_threads());
        Ok(Catalogue {
            first: ServedSuite::new(plan),
            training,
            protocol,
            max_idle_share,
            companies: Mutex::default(),
            makers,
        })
    }

    pub fn name(&self) -> &str {
        if self.training.is_some() { training::NAME } else { &self.first.plan.suite.name }
    }

    /// What OpenEnv's clients call these tasks. AgentBench's suites have their own names for splits.
    pub fn split(&self) -> &str {
        if self.training.is_some() {
            return "train";
        }
        self.first.plan.first_set().task_set.split
    }

    pub fn num_tasks(&self) -> u64 {
        self.training.as_ref().map_or(self.first.plan.tasks().len() as u64, |it| it.num_tasks)
    }

    /// Past the last task, the count starts again.
    pub async fn at(&self, index: u64) -> Result<ServedTask> {
        let size = self.training.as_ref().map_or(self.num_tasks(), TrainingSet::tasks_per_company);
        let index = index % self.num_tasks();
        let suite = self.company(index / size).await?;
        suite.task((index % size) as usize).ok_or_else(|| Error::Nothing("task".to_owned()))
    }

    /// The task in this place, unless it is an idle one beyond their share. The next that needs work then stands in.
    pub async fn for_seed(&self, seed: u64) -> Result<ServedTask> {
        let index = seed % self.num_tasks();
        let served = self.at(index).await?;
        if !self.is_idle(&served) || self.has_room_for_idle(&served.suite, index) {
            return Ok(served);
        }
        for later in (index + 1..self.num_tasks()).chain(0..index) {
            let stand_in = self.at(later).await?;
            if !self.is_idle(&stand_in) {
                return Ok(stand_in);
            }
        }
        Err(every_task_is_idle())
    }

    /// Whether it is a training set's task that doing nothing passes. Any other suite is served whole.
    pub fn is_idle(&self, served: &ServedTask) -> bool {
        self.training.is_some() && served.office_task().is_some_and(training::is_idle)
    }

    /// Each company has the room that its own places earn, so that no earlier company has to be made.
    fn has_room_for_idle(&self, company: &ServedSuite, index: u64) -> bool {
        let (Some(set), Some(office)) = (&self.training, office_suite(&company.plan)) else {
            return true;
        };
        let start = index - index % set.tasks_per_company();
        let end = start + office.tasks.len() as u64;
        let room_among = |num_tasks: u64| (self.max_idle_share * num_tasks as f64) as usize;
        let earlier = office.tasks.iter().take((index - start) as usize);
        earlier.filter(|it| training::is_idle(it)).count() < room_among(end) - room_among(start)
    }

    /// `name` is a task's id or, outside a training set, its request.
    pub async fn find(&self, name: &str) -> Result<ServedTask> {
        let number = self.training.as_ref().and_then(|it| it.company_of(name));
        let suite = self.company(number.unwrap_or(0)).await?;
        suite.places.get(name).and_then(|at| suite.task(*at)).ok_or_else(|| {
            let example: String = suite
                .plan
                .tasks()
                .iter()
                .take(1)
                .map(|it| it.assignment().task_id.as_str())
                .collect();
            Error::Setting(format!(
                "suite `{}` has no task `{}`; its ids are like `{example}`",
                self.name(),
                excerpt(name)
            ))
        })
    }

    async fn company(&self, number: u64) -> Result<Arc<ServedSuite>> {
        let Some(set) = self.training.as_ref().filter(|_| number > 0) else {
            return Ok(self.first.clone());
        };
        let cell = {
            let mut companies = locked(&self.companies);
            let cell = companies.shift_remove(&number).unwrap_or_default();
            companies.insert(number, cell.clone());
            cell
        };
        let make = async || {
            let (_turn, options) = (self.makers.acquire().await, &self.first.plan.options);
            tokio::task::block_in_place(|| {
                plan_of(set, number, options, self.protocol, self.first.plan.secrets.clone())
                    .map(ServedSuite::new)
            })
        };
        let company = cell.get_or_try_init(make).await.cloned();
        // This comes last, since a burst of requests all arrive before any of their companies is made.
        self.drop_old_companies();
        company
    }

    fn drop_old_companies(&self) {
        let is_used = |it: &Arc<OnceCell<Arc<ServedSuite>>>| {
            Arc::strong_count(it) > 1 || it.get().is_some_and(|it| Arc::strong_count(it) > 1)
        };
        let mut companies = locked(&self.companies);
        let mut num_spare = companies.len().saturating_sub(NUM_KEPT);
        companies.retain(|_, it| {
            let is_old = num_spare > 0;
            num_spare = num_spare.saturating_sub(1);
            !is_old || is_used(it)
        });
    }
}

impl ServedSuite {
    fn new(plan: Plan) -> Arc<Self> {
        let key = office_suite(&plan).cloned().map(|it| SuiteKey::new(&plan.suite.name, it).into());
        let assignments = || plan.tasks().iter().map(|it| it.assignment()).zip(0..);
        let requests =
            assignments().filter(|_| key.is_some()).map(|(it, at)| (it.request.clone(), at));
        let places =
            requests.chain(assignments().map(|(it, at)| (it.task_id.clone(), at))).collect();
        Arc::new(ServedSuite { plan, key, episodes: Mutex::default(), places })
    }

    fn task(self: &Arc<Self>, at: usize) -> Option<ServedTask> {
        Some(ServedTask { task: self.plan.tasks().get(at)?.clone(), suite: self.clone() })
    }
}

impl ServedTask {
    /// Tells its suite from any other whose tasks have the same ids.
    pub fn suite_hash(&self) -> String {
        format!("{:.16}", self.suite.plan.set_of(&self.task).hash)
    }

    /// For WorkBench, the task with its answer key.
    pub fn office_task(&self) -> Option<&Task> {
        let office = office_suite(&self.suite.plan)?;
        office.tasks.iter().find(|it| it.task_id == self.task.assignment().task_id)
    }
}

pub fn every_task_is_idle() -> Error {
    Error::Setting(
        "every task passes by doing nothing; `--max-idle-share 1` keeps those".to_owned(),
    )
}

fn plan_of(
    set: &TrainingSet,
    number: u64,
    options: &RunOptions,
    protocol: Protocol,
    secrets: Vec<String>,
) -> Result<Plan> {
    let company = set.company(number)?;
    let registry = Registry::default().with(WorkBench::of_suite(&company.name, company.suite));
    let loaded = LoadedSuite::of_registry(&registry, &company.name, options)?;
    let mut plan = Plan::of(loaded, options, protocol.agent())?;
    plan.hide(secrets);
    Ok(plan)
}
