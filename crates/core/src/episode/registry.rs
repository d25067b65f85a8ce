//! The benchmarks that a workspace knows, and the form in which benchmarks of different types sit in one list.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures::future::BoxFuture;

use super::{
    Benchmark, Data, Ending, Environment, Importing, Message, Outage, Record, Reply, Services,
    Setup, Task, TaskSet, Tasks, Turn,
};
use crate::error::{InputError, Result};

#[derive(Clone, Default)]
pub struct Benchmarks(Vec<Arc<dyn AnyBenchmark>>);

/// Starts an episode of one task.
pub type Starter = Arc<
    dyn Fn(Services) -> BoxFuture<'static, Result<Box<dyn AnyEnvironment>, Outage>> + Send + Sync,
>;
pub type ReadyTask = Task<Starter>;

/// A [`Benchmark`] without its types.
pub trait AnyBenchmark: Send + Sync {
    fn name(&self) -> &'static str;
    fn task_sets(&self) -> Vec<TaskSet>;
    fn prompts(&self) -> Vec<(String, String)>;
    fn load(self: Arc<Self>, set: &TaskSet, setup: &Setup<'_>) -> Result<Tasks<Starter>>;
    fn data_files(&self, path: &Path, is_named: bool) -> Option<Vec<PathBuf>>;
    fn read_data(&self, path: &Path, importing: &Importing<'_>) -> Result<Data, InputError>;
}

/// An [`Environment`] without its type.
pub trait AnyEnvironment: Send {
    fn turn(&self) -> &Turn;
    fn step(&mut self, reply: Reply) -> BoxFuture<'_, Result<Option<Record>, Outage>>;
    fn finish(&mut self, ending: Ending) -> BoxFuture<'_, Record>;
    fn record_at_start(&self) -> Option<Record>;
    fn idle_reply(&self) -> Option<Reply>;
    fn random_reply(&self, seed: u64) -> Option<Reply>;
    fn transcript(&self) -> &[Message];
}

impl Benchmarks {
    pub fn with(mut self, benchmark: impl Benchmark) -> Self {
        self.0.push(Arc::new(Erased(benchmark)));
        self
    }

    pub fn and(mut self, others: Benchmarks) -> Self {
        self.0.extend(others.0);
        self
    }

    pub fn iter(&self) -> impl Iterator<Item = &Arc<dyn AnyBenchmark>> {
        self.0.iter()
    }

    pub fn task_sets(&self) -> impl Iterator<Item = (&Arc<dyn AnyBenchmark>, TaskSet)> {
        self.iter().flat_map(|benchmark| {
            benchmark.task_sets().into_iter().map(move |set| (benchmark, set))
        })
    }

    /// The sets that a task with this id would be in, with their benchmarks' names.
    pub fn sets_of_task(&self, task_id: &str) -> Vec<(&'static str, TaskSet)> {
        let fits = |set: &TaskSet| {
            task_id.strip_prefix(&set.name).is_some_and(|rest| rest.starts_with('-'))
        };
        let mut sets: Vec<_> = self
            .task_sets()
            .filter(|it| fits(&it.1))
            .map(|(benchmark, set)| (benchmark.name(), set))
            .collect();
        // `os-std-3` starts like `os-3` too.
        let longest = sets.iter().map(|it| it.1.name.len()).max();
        sets.retain(|it| Some(it.1.name.len()) == longest);
        sets
    }
}

/// Keeps the two sets of methods, which have the same names, apart.
struct Erased<T>(T);

impl<B: Benchmark> AnyBenchmark for Erased<B> {
    fn name(&self) -> &'static str {
        self.0.name()
    }

    fn task_sets(&self) -> Vec<TaskSet> {
        self.0.task_sets()
    }

    fn prompts(&self) -> Vec<(String, String)> {
        self.0.prompts()
    }

    fn load(self: Arc<Self>, set: &TaskSet, setup: &Setup<'_>) -> Result<Tasks<Starter>> {
        Ok(self.0.load(set, setup)?.map(|task| -> Starter {
            let parts = Arc::new((self.clone(), task, setup.texts.clone()));
            Arc::new(move |mut services| {
                let parts = parts.clone();
                Box::pin(async move {
                    let (benchmark, task, texts) = &*parts;
                    services.texts = texts.clone();
                    Ok(Box::new(Erased(benchmark.0.start(task, services).await?))
                        as Box<dyn AnyEnvironment>)
                })
            })
        }))
    }

    fn data_files(&self, path: &Path, is_named: bool) -> Option<Vec<PathBuf>> {
        self.0.data_files(path, is_named)
    }

    fn read_data(&self, path: &Path, importing: &Importing<'_>) -> Result<Data, InputError> {
        self.0.read_data(path, importing)
    }
}

impl<E: Environment> AnyEnvironment for Erased<E> {
    fn turn(&self) -> &Turn {
        self.0.turn()
    }

    fn step(&mut self, reply: Reply) -> BoxFuture<'_, Result<Option<Record>, Outage>> {
        Box::pin(self.0.step(reply))
    }

    fn finish(&mut self, ending: Ending) -> BoxFuture<'_, Record> {
        Box::pin(self.0.finish(ending))
    }

    fn record_at_start(&self) -> Option<Record> {
        self.0.record_at_start()
    }

    fn idle_reply(&self) -> Option<Reply> {
        self.0.idle_reply()
    }

    fn random_reply(&self, seed: u64) -> Option<Reply> {
        self.0.random_reply(seed)
    }

    fn transcript(&self) -> &[Message] {
        self.0.transcript()
    }
}
