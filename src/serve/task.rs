//! Offers one task over MCP, and journals the episode when the client leaves.

use std::sync::Arc;

use serde_json::json;
use workbench_agent::mcp::Server;
use workbench_agent::signals::interrupt;
use workbench_core::error::{Error, Result};
use workbench_core::json::object;

use super::client::{Transport, await_client};
use super::relay::Relay;
use crate::import::Importer;
use crate::run::journals::{Journals, lock_results_folder};
use crate::run::plan::{AgentSpec, Plan};
use crate::run::{self, RunOptions, earlier};

/// Serves the first task that the options choose. Gives the id of the run that its episode joined, if a client came.
pub fn one_task(
    importer: &mut Importer,
    options: &RunOptions,
    transport: Transport,
    announce: impl FnOnce(&str) + Send,
) -> Result<Option<String>> {
    let plan =
        Plan::new(importer, options, AgentSpec::with_settings(object(json!({"served": true}))))?;
    let (task, trial) =
        plan.attempts().next().ok_or_else(|| Error::Setting("no task is chosen".to_owned()))?;
    // A workspace that cannot be written to must fail before the work, and not after it.
    drop(lock_results_folder(&importer.root)?);

    let instance = run::without_store(importer, |Importer { root, .. }| {
        let relay = Arc::new(Relay::new(root, &plan, &task.assignment().task_id));
        let played = run::block_on(async {
            let episode =
                task.start(trial).await.map_err(|cause| Error::Setting(cause.to_string()))?;
            let mut server = Server::new(&episode);
            if transport == Transport::Stdio {
                let earlier = relay.clone();
                server.earlier_calls = Some(Arc::new(move || earlier.take_up()));
            }
            let interrupt = interrupt(options.stops_on_signals);
            let ending = await_client(
                &episode,
                server.clone(),
                transport,
                options.idle_limit,
                announce,
                interrupt,
            )
            .await?;
            let Some(ending) = ending else { return Ok(None) };
            Ok::<_, Error>(Some((episode.close(Ok(ending)).await, server.calls())))
        })??;
        let Some((entry, calls)) = played else { return Ok(String::new()) };

        let _lock = lock_results_folder(root)?;
        let is_its_run = |run: &earlier::RunOnDisk| {
            run.fits(&plan) && relay.stem().is_none_or(|stem| stem == run.stem)
        };
        let its_run = earlier::all(root, &plan)?.into_iter().find(is_its_run);
        let mut journals = Journals::open(root, &plan, its_run)?;
        if relay.stem().is_some() {
            journals.replace(&plan, &task, entry)?;
        } else {
            if journals.has_finished(&task, trial) {
                drop(journals);
                journals = Journals::open(root, &plan, None)?;
            }
            journals.append(&plan, &task, entry)?;
        }
        let stem = journals.run.stem.clone();
        let instance = journals.close(&plan)?;
        relay.hand_on(&stem, calls)?;
        Ok(instance)
    })?;
    run::score(importer, &instance)
}
