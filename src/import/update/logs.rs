//! Takes in what a reader makes of a file, and benchmarks' own data.

use std::collections::HashSet;

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Value, json};
use workbench_core::content_hash;
use workbench_core::episode::{Importing, label_number};
use workbench_core::error::{InputError, Result};
use workbench_core::folders::STAMP_FORMAT;
use workbench_core::reader::RecordedPart;

use super::costs::Payer;
use super::{Content, Reading, Source, Update};
use crate::import::scan::Entry;

/// A row of a table: what was read, and the columns that the import adds to it.
#[derive(Serialize)]
struct Row<T> {
    #[serde(flatten)]
    read: T,
    #[serde(flatten)]
    added: Value,
}

impl Update<'_> {
    pub(super) fn take_log(&self, source: &Source, entry: &Entry) -> Result<Reading> {
        let path = &entry.location;
        // A journal in the workspace whose first line is damaged has no claimant, and the journals' reader says what is wrong.
        let claimant = self.benchmarks.readers().find(|it| it.files_at(path).is_some());
        let reader = claimant.unwrap_or(&crate::benchmarks::JOURNALS);
        let parts = match reader.read(path) {
            Ok(parts) => parts,
            Err(problem) => return Ok(Err(problem)),
        };
        for part in &parts {
            part.notices.iter().for_each(|text| self.notice(text.clone()));
            if part.instance.is_some() {
                self.take_payments(source, entry, &Payer::of(part), &part.other_payments)?;
            }
        }
        let contents: Vec<_> = parts.iter().map(|part| (part, &part.episodes)).collect();
        let hash = content_hash(&contents);
        self.add_once(&hash, |content_id| {
            parts.iter().try_for_each(|part| self.add_part(reader.name(), content_id, &hash, part))
        })
    }

    pub(super) fn take_dataset(&self, entry: &Entry) -> Result<Reading> {
        let path = &entry.location;
        let importing = Importing { observer: self.observer, folder: &self.store.data_folder() };
        let Some(benchmark) = self.benchmarks.iter().find(|it| it.data_files(path, true).is_some())
        else {
            return Ok(Err(InputError::new(path, "it changed while it was being read")));
        };
        let data = match benchmark.read_data(path, &importing) {
            Ok(data) => data,
            Err(problem) => return Ok(Err(problem)),
        };
        let benchmark = benchmark.name();
        let hash = content_hash(&(benchmark, &data));
        self.add_once(&hash, |content_id| {
            let dataset =
                json!({"content_id": content_id, "content_hash": hash, "summary": data.summary});
            let tasks = data.tasks.iter().map(|task| {
                let number = label_number(&task.labels);
                let added =
                    json!({"content_id": content_id, "benchmark": benchmark, "label_number": number});
                Row { read: task, added }
            });
            let assets = data.assets.iter().map(|(name, content)| {
                json!({"content_id": content_id, "benchmark": benchmark, "name": name, "content": content})
            });
            let flags =
                data.flagged.iter().map(|it| json!({"content_id": content_id, "sample_index": it}));
            self.store.append("datasets", &[dataset])?;
            self.store.append("dataset_tasks", &Vec::from_iter(tasks))?;
            self.store.append("dataset_assets", &Vec::from_iter(assets))?;
            self.store.append("dataset_flags", &Vec::from_iter(flags))
        })
    }

    /// Calls `add` with a new content id, unless the store has this content already.
    fn add_once(&self, hash: &str, add: impl FnOnce(i64) -> Result<()>) -> Result<Reading> {
        let known = self.store.values(sql!("store/contents", "known_content"), &[&hash])?.pop();
        let id = match known {
            Some(id) => id,
            None => {
                let id = self.store.take_ids(1)?;
                add(id)?;
                id
            }
        };
        Ok(Ok(Content { id: Some(id), ..Content::default() }))
    }

    /// Appends a part with its tasks, episodes and scores.
    fn add_part(
        &self,
        reader: &str,
        content_id: i64,
        hash: &str,
        part: &RecordedPart,
    ) -> Result<()> {
        let mut tasks = IndexMap::new();
        for episode in &part.episodes {
            tasks.entry(&episode.task.task_id).or_insert(&episode.task);
        }
        let part_id = self.store.take_ids(1 + tasks.len() + part.episodes.len())?;
        let first_task_key = part_id + 1;
        let first_episode_id = first_task_key + tasks.len() as i64;

        let task_rows = tasks.values().zip(first_task_key..).map(|(task, task_key)| {
            let added = json!({
                "task_key": task_key,
                "benchmark": part.benchmark,
                "suite": part.suite,
                "task_set": part.task_set,
            });
            Row { read: task, added }
        });
        let mut episode_rows = Vec::new();
        let mut score_rows = Vec::new();
        for (episode, episode_id) in part.episodes.iter().zip(first_episode_id..) {
            let place = tasks.get_index_of(&episode.task.task_id).unwrap_or_default();
            let task_key = first_task_key + place as i64;
            let added = json!({"episode_id": episode_id, "part_id": part_id, "task_key": task_key});
            episode_rows.push(Row { read: episode, added });
            for score in &episode.scores {
                score_rows.push(Row { read: score, added: json!({"episode_id": episode_id}) });
            }
        }

        let mut part_row = workbench_core::json::object(json!(part));
        let trials: HashSet<_> = part.episodes.iter().map(|it| it.trial).collect();
        let num_seen = u32::try_from(trials.len()).ok().filter(|count| *count > 0);
        part_row.extend(workbench_core::json::object(json!({
            "part_id": part_id,
            "content_id": content_id,
            "content_hash": hash,
            "reader": reader,
            "is_scripted": part.model.starts_with("scripted-"),
            "run_timestamp": part.started_at.map(|it| it.strftime(STAMP_FORMAT).to_string()),
            "num_trials": part.num_trials.or(num_seen),
            "num_episodes": part.episodes.len(),
        })));
        self.store.append("parts", &[part_row])?;
        self.store.append("tasks", &Vec::from_iter(task_rows))?;
        self.store.append("episodes", &episode_rows)?;
        self.store.append("scores", &score_rows)
    }
}
