//! Takes in what is no run: a benchmark's own data, and a registry of models.

use serde::Serialize;
use serde_json::json;
use workbench_agent::model::registry;
use workbench_core::content_hash;
use workbench_core::episode::{Importing, StoredTask, label_number};
use workbench_core::error::{InputError, Result};
use workbench_core::import::{Content, Input, Reading, Source, Sourced};

use super::Update;

#[derive(Serialize)]
struct TaskRow<'a> {
    content_id: i64,
    benchmark: &'a str,
    /// The task's only label as a number, if it is one.
    label_number: Option<f64>,
    #[serde(flatten)]
    task: &'a StoredTask,
}

impl Update<'_> {
    pub(super) fn take_dataset(&self, input: &Input) -> Result<Reading> {
        let path = &input.location;
        let Some(owner) = self.benchmarks.iter().find(|it| it.data_files(path, true).is_some())
        else {
            return Ok(Err(InputError::new(path, "it changed while it was being read")));
        };
        let folder = self.store.data_folder();
        let importing = Importing { observer: self.intake.observer, folder: &folder };
        let data = match owner.read_data(path, &importing) {
            Ok(data) => data,
            Err(problem) => return Ok(Err(problem)),
        };
        let benchmark = owner.name();
        let hash = content_hash(&(benchmark, &data));
        self.add_once(&hash, |content_id| {
            let dataset =
                json!({"content_id": content_id, "content_hash": hash, "summary": data.summary});
            self.store.append("datasets", &[dataset])?;
            let tasks = data.tasks.iter().map(|task| TaskRow {
                content_id,
                benchmark,
                label_number: label_number(&task.labels),
                task,
            });
            self.store.append("dataset_tasks", &tasks.collect::<Vec<_>>())?;
            let assets = data.assets.iter().map(|(name, content)| {
                json!({"content_id": content_id, "benchmark": benchmark, "name": name, "content": content})
            });
            self.store.append("dataset_assets", &assets.collect::<Vec<_>>())?;
            let flags =
                data.flagged.iter().map(|it| json!({"content_id": content_id, "sample_index": it}));
            self.store.append("dataset_flags", &flags.collect::<Vec<_>>())
        })
    }

    pub(super) fn take_models(&self, source: &Source, input: &Input) -> Result<Reading> {
        let models = match registry::read(&input.location) {
            Ok(models) => models,
            Err(problem) => return Ok(Err(problem)),
        };
        let rows: Vec<_> = models
            .iter()
            .map(|row| Sourced { source: &source.name, path: &input.path, row })
            .collect();
        self.store.execute(sql!("store/contents", "drop_models"), &[&source.name])?;
        self.store.append("models", &rows)?;
        Ok(Ok(Content::default()))
    }

    /// Calls `append` with a new content id, unless the store has this content already.
    pub(super) fn add_once(
        &self,
        content_hash: &str,
        append: impl FnOnce(i64) -> Result<()>,
    ) -> Result<Reading> {
        let mut known: Vec<i64> =
            self.store.values(sql!("store/contents", "known_content"), &[&content_hash])?;
        let id = match known.pop() {
            Some(id) => id,
            None => {
                let id = self.store.take_ids(1)?;
                append(id)?;
                id
            }
        };
        Ok(Ok(Content { id: Some(id), ..Content::default() }))
    }
}
