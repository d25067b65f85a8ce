//! Web Shopping: find and buy the product that a shopper describes, in WebShop's catalogue.

mod catalogue;
mod files;
mod pages;
mod play;
mod product;
mod prompts;
mod reward;
mod search;
mod similarity;
mod stemmer;
mod terms;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use catalogue::Catalogue;
use play::Shopping;
use product::Goal;
use serde_json::json;
use workbench_core::content_hash;
use workbench_core::database::DataFile;
use workbench_core::episode::{
    Benchmark, Data, Importing, Outage, Services, Setup, TaskSet, Tasks,
};
use workbench_core::error::{Error, InputError, Result};

use crate::task_sets::{self, FC, STARTER, V0_2};

pub struct WebShopping;

/// A task: a shopper's goal, and the catalogue to meet it from.
#[derive(Clone)]
pub struct ShoppingTask {
    goal: Goal,
    is_fc: bool,
    catalogue: Arc<Catalogue>,
}

impl Benchmark for WebShopping {
    type Task = ShoppingTask;
    type Environment = Shopping;

    fn name(&self) -> &'static str {
        "ws"
    }

    fn task_sets(&self) -> Vec<TaskSet> {
        task_sets::task_sets("ws", "webshop", &[V0_2, FC])
    }

    fn prompts(&self) -> Vec<(String, String)> {
        prompts::all()
    }

    fn load(&self, set: &TaskSet, setup: &Setup<'_>) -> Result<Tasks<ShoppingTask>> {
        let mut conditions = Vec::new();
        let mut file_name = None;
        let (file, goals) = if set.split == STARTER {
            let (file, goals) = files::starter()?;
            (file, goals.into_iter().enumerate().map(|(at, goal)| (at.to_string(), goal)).collect())
        } else {
            let mut assets = setup.assets("")?;
            let name = file_name.insert(assets.remove("file").ok_or_else(missing_catalogue)?);
            conditions.extend(assets.remove("condition").filter(|it| !it.is_empty()));
            // Both releases have the same shop.
            let goals = setup.stored_tasks(V0_2, set.split)?.into_iter();
            let goals =
                goals.map(|it| Ok((it.sample_index, serde_json::from_str(&it.definition)?)));
            (
                DataFile::open(&setup.file(name), "200MB")?,
                goals.collect::<Result<Vec<(_, Goal)>>>()?,
            )
        };
        if goals.is_empty() {
            return Err(Error::Setting(format!(
                "the imported catalogue has too few products for any goal of `{}`",
                set.name
            )));
        }
        let catalogue = Arc::new(Catalogue::open(file)?);
        let is_fc = set.release == FC;
        let hash = content_hash(&goals);
        let task = |(index, goal): (String, Goal)| {
            set.task(
                index,
                goal.text.clone(),
                ShoppingTask { goal, is_fc, catalogue: catalogue.clone() },
            )
        };
        let mut tasks =
            Tasks::new(goals.into_iter().map(task).collect(), if is_fc { 20 } else { 10 });
        if let Some(name) = file_name {
            tasks.settings.insert("catalogue".to_owned(), json!(name));
        }
        tasks.hash = hash;
        tasks.conditions = conditions;
        Ok(tasks)
    }

    async fn start(&self, wish: &ShoppingTask, services: Services) -> Result<Shopping, Outage> {
        Ok(Shopping::new(wish.clone(), services))
    }

    fn data_files(&self, path: &Path, _: bool) -> Option<Vec<PathBuf>> {
        files::data_files(path)
    }

    fn read_data(&self, path: &Path, importing: &Importing<'_>) -> Result<Data, InputError> {
        files::read(path, importing)
    }
}

fn missing_catalogue() -> Error {
    Error::Setting(
        "the store has no catalogue; download `items_shuffle.json`, `items_ins_v2.json` and `items_human_ins.json` \
         (5.7 GB; huggingface.co/datasets/YWZBrandon/webshop-data) into one folder, and run `workbench import FOLDER`".to_owned(),
    )
}
