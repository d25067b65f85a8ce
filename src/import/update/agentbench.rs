//! Takes in runs on AgentBench, and the data of the registry's benchmarks.

use serde::Serialize;
use serde_json::json;
use workbench_agentbench::environments::database::answers::label_number;
use workbench_agentbench::outputs;
use workbench_core::content_hash;
use workbench_core::episode::{Importing, StoredTask};
use workbench_core::error::{InputError, Result};

use super::costs::Payer;
use super::{Content, Reading, Source, Update};
use crate::import::scan::Entry;

#[derive(Serialize)]
struct OfFile<T> {
    file_id: i64,
    #[serde(flatten)]
    row: T,
}

#[derive(Serialize)]
struct SampleRow<T> {
    episode_id: i64,
    #[serde(flatten)]
    sample: T,
}

#[derive(Serialize)]
struct TaskRow<'a> {
    environment: &'a str,
    label_number: Option<f64>,
    #[serde(flatten)]
    task: &'a StoredTask,
}

impl Update<'_> {
    pub(super) fn take_samples(&self, source: &Source, entry: &Entry) -> Result<Reading> {
        let contents = match outputs::read(&entry.location) {
            Ok(contents) => contents,
            Err(problem) => return Ok(Err(problem)),
        };
        for set in &contents.sets {
            if set.instance.is_some() {
                let payer = Payer {
                    instance: set.instance.as_deref(),
                    part: &set.task,
                    suite: &set.suite,
                    run_id: &set.run_id,
                    model: &set.agent,
                    tool_selection: "all",
                    priced_as: set.priced_as.as_deref(),
                };
                self.take_payments(source, entry, &payer, &contents.other_payments)?;
            }
            let counts = [
                (set.num_torn_lines, "lines that cannot be read"),
                (set.num_repeats, "repeated samples"),
                (
                    set.num_unread_traces,
                    "traces that are missing, unreadable or outside the folder",
                ),
            ];
            for (count, what) in counts.iter().filter(|it| it.0 > 0) {
                self.notice(format!(
                    "`{}/{}/{}`: skipped {what}: {count}",
                    set.folder, set.agent, set.task
                ));
            }
        }
        self.add_once(&content_hash(&contents), None, |id| {
            self.append_of_file("bench_sets", id, &contents.sets)?;
            let episode_ids = self.store.take_ids(contents.samples.len())?..;
            let rows = episode_ids.zip(&contents.samples);
            let rows = rows.map(|(episode_id, sample)| SampleRow { episode_id, sample });
            self.append_of_file("bench_samples", id, rows)
        })
    }

    pub(super) fn take_data(&self, entry: &Entry) -> Result<Reading> {
        let (path, importing) = (
            &entry.location,
            Importing { observer: self.observer, folder: &self.store.data_folder() },
        );
        let Some(benchmark) = self.benchmarks.iter().find(|it| it.data_files(path, true).is_some())
        else {
            return Ok(Err(InputError::new(path, "it changed while it was being read")));
        };
        let (environment, data) = match benchmark.read_data(path, &importing) {
            Ok(data) => (benchmark.name(), data),
            Err(problem) => return Ok(Err(problem)),
        };
        self.add_once(&content_hash(&(environment, &data)), data.summary.as_deref(), |id| {
            self.append_of_file("bench_tasks", id, data.tasks.iter().map(|task| TaskRow { environment, label_number: label_number(&task.labels), task }))?;
            self.append_of_file("bench_assets", id, data.assets.iter().map(|(name, content)| json!({"environment": environment, "name": name, "content": content})))?;
            self.append_of_file("bench_flags", id, data.flagged.iter().map(|index| json!({"sample_index": index})))
        })
    }

    /// `fill` gets a new file id, unless the store has this content already.
    fn add_once(
        &self,
        content_hash: &str,
        summary: Option<&str>,
        fill: impl FnOnce(i64) -> Result<()>,
    ) -> Result<Reading> {
        let mut id =
            self.store.values(sql!("agentbench/lookups", "known_file"), &[&content_hash])?.pop();
        if id.is_none() {
            let new = *id.insert(self.store.take_ids(1)?);
            self.append_of_file(
                "bench_files",
                new,
                [json!({"content_hash": content_hash, "summary": summary})],
            )?;
            fill(new)?;
        }
        Ok(Ok(Content { id, ..Content::default() }))
    }

    fn append_of_file(
        &self,
        table: &str,
        file_id: i64,
        rows: impl IntoIterator<Item: Serialize + Sync>,
    ) -> Result<()> {
        self.store
            .append(table, &rows.into_iter().map(|row| OfFile { file_id, row }).collect::<Vec<_>>())
    }
}
