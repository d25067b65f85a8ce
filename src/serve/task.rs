//! Offers one task over MCP, and journals the episode when the client leaves.

use serde_json::json;

use super::client::{Transport, await_client};
use crate::agent::signals::interrupt;
use crate::base::error::{Error, Result};
use crate::base::json::object;
use crate::import::Importer;
use crate::run::journals::{Journals, take_turn};
use crate::run::plan::Plan;
use crate::run::{self, RunOptions, earlier};

pub fn one_task(
    importer: &mut Importer,
    options: &RunOptions,
    transport: Transport,
    announce: impl FnOnce(&str) + Send,
) -> Result<Option<String>> {
    let plan = Plan::new(importer, options, object(json!({"served": true})), Default::default())?;
    let (task, trial) =
        plan.attempts().next().ok_or_else(|| Error::Setting("no task is chosen".to_owned()))?;
    // A workspace that cannot be written to must fail before the work, and not after it.
    drop(take_turn(&importer.root)?);

    let instance = run::without_store(importer, |Importer { root, .. }| {
        let entry = run::block_on(async {
            let episode =
                task.start(trial).await.map_err(|cause| Error::Setting(cause.to_string()))?;
            match await_client(&episode, transport, announce, interrupt(options.stops_on_signals))
                .await?
            {
                Ok(ending) => Ok::<_, Error>(Some(episode.close(Ok(ending)).await)),
                Err(_) => Ok(None),
            }
        })??;
        let Some(entry) = entry else { return Ok(String::new()) };

        let _turn = take_turn(root)?;
        let latest = earlier::all(root, &plan)?.into_iter().find(|run| run.fits(&plan));
        let mut journals = Journals::take_up(root, &plan, latest)?;
        if journals.has_finished(&task, trial) {
            drop(journals);
            journals = Journals::take_up(root, &plan, None)?;
        }
        journals.append(&plan, &task, entry)?;
        journals.close(&plan)
    })?;
    run::score(importer, &instance)
}
