//! `workbench serve`

use std::io::Write;
use std::net::SocketAddr;
use std::time::Duration;

use anyhow::Result;
use clap::{ArgGroup, Args};
use workbench_agent::mcp::http::LOOPBACK;
use workbench_core::episode::Registry;

use super::training::Training;
use super::{EnvironmentArgs, EpisodeArgs, TrainedOn};
use crate::Transport;
use crate::cli::{Location, messages};

#[derive(Args)]
#[command(group(ArgGroup::new("listening").multiple(true).args(["http", "protocol"])))]
pub struct Serve {
    /// The task, such as calendar-007
    #[arg(
        long,
        value_name = "TASK_ID",
        required_unless_present = "protocol",
        conflicts_with = "protocol"
    )]
    task: Option<String>,
    /// What the episode is listed under. Served tasks of one name add up to a run [default: mcp-client, or trainer]
    #[arg(long, value_name = "LABEL")]
    name: Option<String>,
    /// Listen here and print the URL. For one task, that is streamable HTTP in place of standard input and output
    #[arg(long, value_name = "IP:PORT", num_args = 0..=1, default_missing_value = "127.0.0.1:0")]
    http: Option<SocketAddr>,
    /// Over HTTP, how long to wait for the client to open another session, or a trainer to call again [default: 120, or 900]
    #[arg(long, value_name = "SECONDS", value_parser = super::flags::seconds, requires = "listening")]
    idle_limit: Option<Duration>,
    /// Replace the prompts with a file like that of `export prompts`, or with a text file
    #[arg(long, value_name = "FILE")]
    prompts: Option<std::path::PathBuf>,
    #[command(flatten)]
    episode_args: EpisodeArgs,
    #[command(flatten)]
    environment_args: EnvironmentArgs,
    #[command(flatten)]
    training: Training,
    #[command(flatten)]
    trained_on: TrainedOn,
}

impl Serve {
    pub fn run(self, location: &Location) -> Result<()> {
        let usual_name = if self.task.is_some() { "mcp-client" } else { "trainer" };
        let name = self.name.unwrap_or_else(|| usual_name.to_owned());
        let mut options = self.trained_on.options(
            &self.episode_args,
            &self.environment_args,
            name,
            self.prompts.as_ref(),
        )?;
        if let Some(protocol) = self.training.protocol {
            return self.training.run(
                location,
                &options,
                protocol,
                self.http.unwrap_or(LOOPBACK),
                self.idle_limit,
                self.trained_on.max_idle_share,
            );
        }
        let task = self.task.unwrap_or_default();
        options.task_ids = vec![task.clone()];
        options.idle_limit = self.idle_limit.unwrap_or(options.idle_limit);
        if let Some(address) = self.http {
            warn_if_exposed(address);
        }
        let announce = |url: &str| {
            // With nobody to read it, the time limit ends the wait.
            let _ = writeln!(std::io::stdout(), "{url}");
            messages::notice(
                "the episode ends once the client has stayed away for a while, or at once with Ctrl-C or a DELETE of this URL",
            );
        };
        let mut workspace = location.open()?;
        if let Some(suite) = &options.suite
            && let Some(split) = unusual_split(&workspace.importer.benchmarks, suite, &task)
        {
            options.split = Some(split.to_owned());
        }
        let Some(run_id) = workspace.serve(
            &options,
            self.http.map_or(Transport::Stdio, Transport::Http),
            announce,
        )?
        else {
            messages::notice("no client came, so nothing is recorded");
            return Ok(());
        };
        let run = workspace.reports().find_run(&run_id, None)?;
        for trial in workspace.reports().explain(&run, &task)? {
            messages::done(format!("`{task}` in run `{run_id}`: {}", trial.outcome()));
        }
        Ok(())
    }
}

/// Warns of an address that is not on loopback.
pub(super) fn warn_if_exposed(address: SocketAddr) {
    if !address.ip().is_loopback() {
        messages::warning(
            "other machines can reach this address, and the connection is not encrypted",
        );
    }
}

/// The split that a task's id belongs to, if that is not the one which its suite has by default.
fn unusual_split(registry: &Registry, suite: &str, task_id: &str) -> Option<&'static str> {
    let mut sets = registry.task_sets().map(|(_, set)| set).filter(|set| set.is_in(suite));
    let usual = sets.next()?.split;
    sets.find(|set| set.split != usual && set.could_have(task_id)).map(|set| set.split)
}
