//! Takes in AgentBench's output folders and task files.

use serde::Serialize;

use super::{Content, Intake, Reading};
use crate::agentbench::{self, Contents};
use crate::error::Result;
use crate::formats::content_hash;
use crate::workspace::holdings::Kind;
use crate::workspace::scan::Entry;

#[derive(Serialize)]
struct OfFile<'a, T> {
    file_id: i64,
    #[serde(flatten)]
    row: &'a T,
}

impl Intake<'_> {
    pub(super) fn take_agentbench(&self, entry: &Entry) -> Result<Reading> {
        let contents = match agentbench::read(&entry.location, entry.kind == Kind::Samples) {
            Ok(contents) => contents,
            Err(problem) => return Ok(Err(problem)),
        };
        let content_hash = content_hash(&contents);
        let id = match self.store.values(sql!("agentbench/known_file"), &[&content_hash])?.pop() {
            Some(known) => known,
            None => self.add(&contents, &content_hash)?,
        };
        for set in &contents.sets {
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
        Ok(Ok(Content { id: Some(id), names: Vec::new() }))
    }

    fn add(&self, contents: &Contents, content_hash: &str) -> Result<i64> {
        fn of_file<T>(file_id: i64, rows: &[T]) -> Vec<OfFile<'_, T>> {
            rows.iter().map(|row| OfFile { file_id, row }).collect()
        }
        let id = self.store.take_ids(1)?;
        self.store.append(
            "bench_files",
            &[serde_json::json!({"file_id": id, "content_hash": content_hash})],
        )?;
        self.store.append("bench_sets", &of_file(id, &contents.sets))?;
        self.store.append("bench_samples", &of_file(id, &contents.samples))?;
        self.store.append("bench_tasks", &of_file(id, &contents.tasks))?;
        self.store.append("bench_flags", &of_file(id, &contents.flags))?;
        Ok(id)
    }
}
