//! The benchmarks that a workspace knows, and the form in which benchmarks of different types sit in one list.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;

use super::{
    Benchmark, Data, Ending, Environment, Importing, Message, Outage, Record, Reply, Rerun,
    RunSpec, Scorer, Services, Setup, StoredData, Task, TaskSet, Tasks, Texts, Turn,
};
use crate::error::{InputError, Result};
use crate::reader::Reader;

/// Every benchmark that can be run, and every format of results that can be read.
#[derive(Clone, Default)]
pub struct Registry {
    benchmarks: Vec<Arc<dyn AnyBenchmark>>,
    readers: Vec<Arc<dyn Reader>>,
}

/// A task set, with the benchmark that loads it.
pub type RegisteredSet<'a> = (&'a Arc<dyn AnyBenchmark>, TaskSet);

/// A task of any benchmark.
pub type ReadyTask = Task<Arc<dyn AnyTask>>;

/// A [`Benchmark`] without its types.
pub trait AnyBenchmark: Send + Sync {
    fn name(&self) -> &'static str;
    fn task_sets(&self) -> Vec<TaskSet>;
    fn stored_task_sets(&self, data: &dyn StoredData) -> Result<Vec<TaskSet>>;
    fn prompts(&self) -> Vec<(String, String)>;
    fn load(self: Arc<Self>, set: &TaskSet, setup: &Setup<'_>) -> Result<Tasks<Arc<dyn AnyTask>>>;
    fn scorer(&self) -> Option<&dyn Scorer>;
    fn rerun(&self, spec: &RunSpec) -> Rerun;
    fn data_files(&self, path: &Path, is_named: bool) -> Option<Vec<PathBuf>>;
    fn read_data(&self, path: &Path, importing: &Importing<'_>) -> Result<Data, InputError>;
}

/// A [`Benchmark::Task`] without its type.
#[async_trait]
pub trait AnyTask: Send + Sync {
    async fn start(&self, services: Services) -> Result<Box<dyn AnyEnvironment>, Outage>;

    /// Whether its benchmark has a scorer, so that an episode may end without a grade.
    fn has_scorer(&self) -> bool;
}

/// An [`Environment`] without its type.
#[async_trait]
pub trait AnyEnvironment: Send {
    fn turn(&self) -> &Turn;
    async fn step(&mut self, reply: Reply) -> Result<Option<Record>, Outage>;
    async fn finish(&mut self, ending: Ending) -> Record;
    fn record_at_start(&self) -> Option<Record>;
    fn idle_reply(&self) -> Option<Reply>;
    fn random_reply(&self, seed: u64) -> Option<Reply>;
    fn transcript(&self) -> &[Message];
}

/// A task's definition, with what it takes to start an episode of it.
struct LoadedTask<B: Benchmark> {
    benchmark: Arc<B>,
    definition: B::Task,
    texts: Texts,
}

impl Registry {
    pub fn with(mut self, benchmark: impl Benchmark) -> Self {
        self.benchmarks.push(Arc::new(benchmark));
        self
    }

    pub fn with_reader(mut self, reader: impl Reader) -> Self {
        self.readers.push(Arc::new(reader));
        self
    }

    pub fn and(mut self, others: Registry) -> Self {
        self.benchmarks.extend(others.benchmarks);
        self.readers.extend(others.readers);
        self
    }

    pub fn iter(&self) -> impl Iterator<Item = &Arc<dyn AnyBenchmark>> {
        self.benchmarks.iter()
    }

    pub fn readers(&self) -> impl Iterator<Item = &dyn Reader> {
        self.readers.iter().map(|it| &**it)
    }

    /// The scorers of the benchmarks whose environments give no grade.
    pub fn scorers(&self) -> Vec<&dyn Scorer> {
        self.iter().filter_map(|it| it.scorer()).collect()
    }

    pub fn named(&self, name: &str) -> Option<&Arc<dyn AnyBenchmark>> {
        self.iter().find(|it| it.name() == name)
    }

    /// The sets that the benchmarks have in every workspace.
    pub fn task_sets(&self) -> impl Iterator<Item = RegisteredSet<'_>> {
        self.iter().flat_map(|benchmark| {
            benchmark.task_sets().into_iter().map(move |set| (benchmark, set))
        })
    }

    /// The sets that only this store has.
    pub fn stored_task_sets(&self, data: &dyn StoredData) -> Result<Vec<RegisteredSet<'_>>> {
        let mut sets = Vec::new();
        for benchmark in self.iter() {
            sets.extend(benchmark.stored_task_sets(data)?.into_iter().map(|set| (benchmark, set)));
        }
        Ok(sets)
    }

    /// The sets that a task with this id would be in, with their benchmarks' names.
    pub fn sets_of_task(&self, task_id: &str) -> Vec<(&'static str, TaskSet)> {
        let mut sets: Vec<_> = self
            .task_sets()
            .filter(|(_, set)| set.could_have(task_id))
            .map(|(benchmark, set)| (benchmark.name(), set))
            .collect();
        // `os-std-3` starts like `os-3` too.
        let longest = sets.iter().map(|it| it.1.name.len()).max();
        sets.retain(|it| Some(it.1.name.len()) == longest);
        sets
    }
}

impl<B: Benchmark> AnyBenchmark for B {
    fn name(&self) -> &'static str {
        Benchmark::name(self)
    }

    fn task_sets(&self) -> Vec<TaskSet> {
        Benchmark::task_sets(self)
    }

    fn stored_task_sets(&self, data: &dyn StoredData) -> Result<Vec<TaskSet>> {
        Benchmark::stored_task_sets(self, data)
    }

    fn prompts(&self) -> Vec<(String, String)> {
        Benchmark::prompts(self)
    }

    fn load(self: Arc<Self>, set: &TaskSet, setup: &Setup<'_>) -> Result<Tasks<Arc<dyn AnyTask>>> {
        let tasks = <B as Benchmark>::load(&self, set, setup)?;
        Ok(tasks.map(|definition| -> Arc<dyn AnyTask> {
            let benchmark = Arc::clone(&self);
            Arc::new(LoadedTask::<B> { benchmark, definition, texts: setup.texts.clone() })
        }))
    }

    fn scorer(&self) -> Option<&dyn Scorer> {
        Benchmark::scorer(self)
    }

    fn rerun(&self, spec: &RunSpec) -> Rerun {
        Benchmark::rerun(self, spec)
    }

    fn data_files(&self, path: &Path, is_named: bool) -> Option<Vec<PathBuf>> {
        Benchmark::data_files(self, path, is_named)
    }

    fn read_data(&self, path: &Path, importing: &Importing<'_>) -> Result<Data, InputError> {
        Benchmark::read_data(self, path, importing)
    }
}

#[async_trait]
impl<B: Benchmark> AnyTask for LoadedTask<B> {
    async fn start(&self, mut services: Services) -> Result<Box<dyn AnyEnvironment>, Outage> {
        services.texts = self.texts.clone();
        let environment = B::start(&self.benchmark, &self.definition, services).await?;
        Ok(Box::new(environment) as Box<dyn AnyEnvironment>)
    }

    fn has_scorer(&self) -> bool {
        <B as Benchmark>::scorer(&self.benchmark).is_some()
    }
}

#[async_trait]
impl<E: Environment> AnyEnvironment for E {
    fn turn(&self) -> &Turn {
        Environment::turn(self)
    }

    async fn step(&mut self, reply: Reply) -> Result<Option<Record>, Outage> {
        Environment::step(self, reply).await
    }

    async fn finish(&mut self, ending: Ending) -> Record {
        Environment::finish(self, ending).await
    }

    fn record_at_start(&self) -> Option<Record> {
        Environment::record_at_start(self)
    }

    fn idle_reply(&self) -> Option<Reply> {
        Environment::idle_reply(self)
    }

    fn random_reply(&self, seed: u64) -> Option<Reply> {
        Environment::random_reply(self, seed)
    }

    fn transcript(&self) -> &[Message] {
        Environment::transcript(self)
    }
}
