//! `workbench serve`

use std::io::Write;
use std::net::SocketAddr;
use std::time::Duration;

use anyhow::Result;
use clap::Args;

use super::{Conditions, Surroundings};
use crate::cli::{Location, messages};
use crate::{RunOptions, Transport};

#[derive(Args)]
pub struct Serve {
    /// The task, such as calendar-007
    #[arg(long, value_name = "TASK_ID")]
    task: String,
    /// What the episode is listed under. Served tasks of one name add up to a run
    #[arg(long, value_name = "LABEL", default_value = "mcp-client")]
    name: String,
    /// Use streamable HTTP and print its secret URL, in place of standard input and output
    #[arg(long, value_name = "IP:PORT", num_args = 0..=1, default_missing_value = "127.0.0.1:0")]
    http: Option<SocketAddr>,
    /// Over HTTP, how long to wait for the client to open another session [default: 120]
    #[arg(long, value_name = "SECONDS", value_parser = super::flags::seconds, requires = "http")]
    idle_limit: Option<Duration>,
    /// Replace the prompts with a file like that of `export prompts`, or with a text file
    #[arg(long, value_name = "FILE")]
    prompts: Option<std::path::PathBuf>,
    #[command(flatten)]
    conditions: Conditions,
    #[command(flatten)]
    surroundings: Surroundings,
}

impl Serve {
    pub fn run(self, location: &Location) -> Result<()> {
        let time_limit = self.conditions.time_limit.unwrap_or(Duration::from_secs(24 * 60 * 60));
        let mut options = RunOptions {
            task_ids: vec![self.task.clone()],
            time_limit,
            ..self.conditions.options(self.name, self.prompts.as_ref())?
        };
        options.idle_limit = self.idle_limit.unwrap_or(options.idle_limit);
        self.surroundings.apply(&mut options, None, None);
        options.split = self
            .task
            .contains("-dev-")
            .then(|| "dev".to_owned())
            .filter(|_| options.suite.as_deref() == Some("agentbench-v0.2"));
        if self.http.is_some_and(|address| !address.ip().is_loopback()) {
            messages::warning(
                "other machines can reach this address, and the connection is not encrypted",
            );
        }
        let announce = |url: &str| {
            // With nobody to read it, the time limit ends the wait.
            let _ = writeln!(std::io::stdout(), "{url}");
            messages::notice(
                "the episode ends once the client has stayed away for a while, or at once with Ctrl-C or a DELETE of this URL",
            );
        };
        let mut workspace = location.open_even_if_held()?;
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
        if run.is_agentbench {
            for sample in workspace.reports().agentbench_samples(&run, &self.task)? {
                let reward = sample.reward.unwrap_or_default();
                messages::done(format!(
                    "`{}` in run `{run_id}`: {}, reward {reward}",
                    self.task, sample.status
                ));
            }
            return Ok(());
        }
        let explained = workspace.reports().explain(&run_id, &self.task, None)?;
        for verdict in explained.iter().flat_map(|it| &it.verdicts).filter(|it| it.rules == "2026")
        {
            messages::done(format!("`{}` in run `{run_id}`: {}", self.task, verdict.verdict));
        }
        Ok(())
    }
}
