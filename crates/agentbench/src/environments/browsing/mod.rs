//! Web Browsing: one recorded step of a Mind2Web task, put to the model as multiple-choice questions.

mod files;
mod order;
mod page;
mod pickle;
mod play;
mod prompts;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use play::Browsing;
use serde::{Deserialize, Serialize};
use workbench_core::content_hash;
use workbench_core::episode::{
    Benchmark, Data, Importing, Outage, Services, Setup, TaskSet, Tasks,
};
use workbench_core::error::{Error, InputError, Result};
use workbench_core::python::Random;

use crate::task_sets::{self, STARTER, V0_2};

pub struct WebBrowsing;

/// One step of a Mind2Web task, which is one task here.
#[derive(Deserialize, Serialize)]
pub struct Sample {
    task: String,
    /// The last five steps before it.
    previous: Vec<String>,
    html: String,
    /// The ids of the right elements that rank among the best ten.
    right_ids: Vec<String>,
    /// The ids of the other elements that do.
    wrong_ids: Vec<String>,
    /// The operation, a space, and its value.
    action: String,
}

impl Benchmark for WebBrowsing {
    type Task = Arc<Sample>;
    type Environment = Browsing;

    fn name(&self) -> &'static str {
        "wb"
    }

    fn task_sets(&self) -> Vec<TaskSet> {
        task_sets::task_sets("wb", "m2w", &[V0_2])
    }

    fn prompts(&self) -> Vec<(String, String)> {
        prompts::all()
    }

    fn load(&self, set: &TaskSet, setup: &Setup<'_>) -> Result<Tasks<Arc<Sample>>> {
        let samples = if set.split == STARTER {
            files::starter()?
        } else {
            let stored = setup.stored_tasks(V0_2, set.split)?;
            stored
                .iter()
                .map(|it| serde_json::from_str(&it.definition))
                .collect::<Result<_, _>>()?
        };
        if samples.is_empty() {
            return Err(missing_tasks(set));
        }
        let hash = content_hash(&samples);
        let is_known = set.split == STARTER || order::is_agentbench_set(set.split, &samples);
        // Each question takes five ids from the queue, and puts at most one back.
        let max_turns = samples
            .iter()
            .map(|it| it.ids().count().saturating_sub(1).div_ceil(4))
            .max()
            .unwrap_or(0)
            .max(1);
        let tasks = samples
            .into_iter()
            .enumerate()
            .map(|(index, sample)| set.task(index, sample.task.clone(), Arc::new(sample)));
        let mut tasks = Tasks::new(tasks.collect(), max_turns as u32);
        tasks.settings.insert("seed".to_owned(), setup.seed.into());
        if !is_known {
            tasks.conditions.push(format!("samples {hash:.8}, not AgentBench's"));
        }
        if set.split != STARTER {
            tasks.why_unshareable = Some(
                "Web Browsing's tasks hold Mind2Web's text, which its authors ask not to be shared",
            );
        }
        tasks.hash = hash;
        Ok(tasks)
    }

    async fn start(&self, sample: &Arc<Sample>, services: Services) -> Result<Browsing, Outage> {
        let mut queue: Vec<_> = sample.ids().cloned().collect();
        Random::new(services.seed).shuffle(&mut queue);
        Ok(Browsing::new(sample.clone(), queue, services.texts))
    }

    fn data_files(&self, path: &Path, is_named: bool) -> Option<Vec<PathBuf>> {
        files::data_files(path, is_named)
    }

    fn read_data(&self, path: &Path, importing: &Importing<'_>) -> Result<Data, InputError> {
        files::read(path, importing)
    }
}

impl Sample {
    fn ids(&self) -> impl Iterator<Item = &String> {
        self.right_ids.iter().chain(&self.wrong_ids)
    }
}

fn missing_tasks(set: &TaskSet) -> Error {
    Error::Setting(format!(
        "the store has no tasks for `{}`; download `test.zip` and `scores_all_data.pkl` (0.8 GB; huggingface.co/datasets/osunlp/Mind2Web) \
         into one folder, unzip the first there with the password `mind2web`, and run `workbench import FOLDER`{}",
        set.name,
        if set.split == "dev" {
            "; the folder `data_dev` is only in AgentBench's Docker image"
        } else {
            ""
        }
    ))
}
