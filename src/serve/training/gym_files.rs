//! What NeMo Gym needs to train on a suite: its task rows, and the folder from which Gym starts us.

use std::io::Write;
use std::path::Path;

use serde_json::{Value, json};
use workbench_core::episode::native_name;
use workbench_core::error::{Error, Result};
use workbench_core::event::Event;
use workbench_core::{counted, whole_file};

use super::Protocol;
use super::live::LoadedEpisode;
use super::tasks::{Catalogue, every_task_is_idle};
use crate::import::Importer;
use crate::report::Export;
use crate::run::{self, RunOptions};

const TASKS: &str = "data/tasks.jsonl";
const SETTINGS: &str = "workbench.json";
const STUB: [(&str, &str); 3] = [
    ("app.py", include_str!("gym_stub/app.py")),
    ("configs/workbench.yaml", include_str!("gym_stub/workbench.yaml")),
    ("requirements.txt", include_str!("gym_stub/requirements.txt")),
];

/// `serve_arguments` make `workbench` serve the same tasks. Returns the suite's name, and how many rows were written.
pub fn write_gym_files(
    importer: &mut Importer,
    options: &RunOptions,
    max_idle_share: f64,
    serve_arguments: &[String],
    export: &Export,
) -> Result<(String, u64)> {
    let catalogue = Catalogue::load(importer, options, Protocol::NemoGym, max_idle_share)?;
    let folder = &export.path;
    let plan = &catalogue.first.plan;
    // A row is useless without its task's text, so that cannot be left out.
    if let Some(cause) = plan.tasks().iter().find_map(|task| plan.set_of(task).why_unshareable)
        && !export.includes_browsing_text
    {
        return Err(Error::Setting(format!(
            "{cause}; choose the others with `--environments`, or pass `--with-browsing-text`"
        )));
    }
    let is_ours = |_: &Path| folder.join(SETTINGS).exists();
    for name in [TASKS, STUB[0].0, STUB[1].0, STUB[2].0] {
        export.check_replaceable(&folder.join(name), is_ours)?;
    }
    let mut arguments = serve_arguments.to_vec();
    // The suite is always named, since the workspace's usual one can change.
    if options.suite.is_none() {
        arguments.push(format!("--suite={}", catalogue.name()));
    }
    let settings = format!("{:#}\n", json!({"arguments": arguments}));
    whole_file::write_bytes(&folder.join(SETTINGS), settings.as_bytes())?;
    // Without a limit of steps, only its context window would end a model that loops.
    let max_turns = plan.suite.sets.iter().map(|it| it.limits.turns).max();
    for (name, text) in STUB {
        let text = text.replace("MAX_TURNS", &max_turns.unwrap_or(1).to_string());
        whole_file::write_bytes(&folder.join(name), text.as_bytes())?;
    }
    let total = catalogue.num_tasks();
    let observer = &importer.observer;
    let num_rows = whole_file::write(&folder.join(TASKS), |file| {
        run::block_on(async {
            let mut num_rows: u64 = 0;
            let mut num_idle: u64 = 0;
            for index in 0..total {
                observer(Event::Progress { stage: "writing", done: index, total });
                let served = catalogue.at(index).await?;
                if served.is_idle() {
                    // The share holds for the file as far as it is written, and so for the whole.
                    if (num_idle + 1) as f64 > max_idle_share * (num_rows + 1) as f64 {
                        continue;
                    }
                    num_idle += 1;
                }
                let started = LoadedEpisode::start(served).await;
                let loaded = started.map_err(|it| Error::Setting(it.to_string()))?;
                writeln!(file, "{}", row(index, &loaded))?;
                num_rows += 1;
            }
            if num_rows == 0 { Err(every_task_is_idle()) } else { Ok(num_rows) }
        })?
    })?;
    observer(Event::Progress { stage: "writing", done: total, total });
    if num_rows < total {
        importer.notice(format!(
            "{} left out, to limit those that pass by doing nothing; `--max-idle-share` sets their share",
            counted(total - num_rows, "task")
        ));
    }
    Ok((catalogue.name().to_owned(), num_rows))
}

fn row(index: u64, loaded: &LoadedEpisode) -> Value {
    let tools = loaded.episode.tools().iter().map(|it| {
        json!({"type": "function", "name": it.native_name, "description": it.description, "parameters": it.schema, "strict": false})
    });
    let task = loaded.episode.task();
    let calls = loaded.served.answer_keys().map(|it| it.reference_calls(&task.task_id));
    let key = calls.into_iter().flatten().map(
        |(tool, arguments)| json!({"name": native_name(&tool), "arguments": arguments.to_string()}),
    );
    json!({
        "id": index,
        "responses_create_params": {"input": loaded.opening(), "tools": tools.collect::<Value>(), "parallel_tool_calls": false, "temperature": 1.0},
        "ground_truth": key.collect::<Value>(),
        "category": task.domain,
        "environment_name": "workbench",
        "task_id": task.task_id,
        "suite_hash": loaded.served.suite_hash(),
    })
}
