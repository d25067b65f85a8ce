//! Offers one task over MCP, and journals the episode when the client leaves.

use serde_json::json;

use super::journals::{Journals, take_turn};
use super::{RunOptions, block_on, earlier};
use crate::agent::mcp::{Transport, await_visitor};
use crate::agent::signals::interrupt;
use crate::agent::{Episode, object};
use crate::error::{Error, Result};
use crate::workspace::Workspace;

impl Workspace {
    /// Serves the first task that the options choose, and blocks until the client leaves. `announce` is
    /// told an HTTP server's URL. Returns the id of the run that the episode joined, if a client came.
    ///
    /// That is the latest served run of the same name and settings, unless it has the task already.
    pub fn serve(
        &mut self,
        options: &RunOptions,
        transport: Transport,
        announce: impl FnOnce(&str) + Send,
    ) -> Result<Option<String>> {
        let plan = self.plan(options, object(json!({"served": true})), Default::default())?;
        let (task, trial) =
            plan.attempts().next().ok_or_else(|| Error::Setting("no task is chosen".to_owned()))?;
        // A workspace that cannot be written to must fail before the work, and not after it.
        drop(take_turn(&self.root)?);

        let instance = self.without_store(|Workspace { root, .. }| {
            let episode =
                Episode::start(&*plan.subject.environment, task.clone(), trial, plan.limits());
            episode.prepare().map_err(|cause| Error::Setting(cause.to_string()))?;
            let outcome = block_on(async {
                await_visitor(&episode, transport, announce, interrupt(options.stops_on_signals))
                    .await
            })??;
            if outcome.is_err() {
                return Ok(String::new());
            }

            let _turn = take_turn(root)?;
            let latest = earlier::all(root, &plan)?.into_iter().find(|run| run.fits(&plan));
            let mut journals = Journals::take_up(root, &plan, latest)?;
            if journals.has_finished(&task, trial) {
                journals = Journals::take_up(root, &plan, None)?;
            }
            journals.append(&task, &episode.close(outcome))?;
            journals.close(&plan)
        })?;
        self.score_run(&instance)
    }
}
