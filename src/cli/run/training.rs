//! `workbench serve --protocol`

use std::io::Write;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};
use clap::{Args, value_parser};

use super::serve::warn_if_exposed;
use super::{EnvironmentArgs, EpisodeArgs};
use crate::RunOptions;
use crate::cli::export_training::share;
use crate::cli::{Location, usage};
use crate::serve::training::{self, DEFAULT_MAX_IDLE_SHARE, Protocol, TrainingOptions};

const USUAL_IDLE_LIMIT: Duration = Duration::from_secs(900);
const A_DAY: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Args)]
#[command(next_help_heading = "Training")]
pub struct Training {
    /// Serve a whole suite, or the workspace's training set, to a trainer
    #[arg(long, value_enum)]
    pub protocol: Option<Protocol>,
    /// The rule set that decides the reward [default: the one that the suite's manifest names, or else robust]
    #[arg(long, value_name = "NAME", requires = "protocol")]
    rules: Option<String>,
    /// Shape the reward with a select of `episode_id` and `reward` from the view `parts`
    #[arg(long, value_name = "FILE", requires = "protocol")]
    reward: Option<PathBuf>,
    /// Journal each finished episode under --name, so that `query` works on the training run
    #[arg(long, requires = "protocol")]
    journal: bool,
    /// Refuse a new episode while so many are live [default: as many as fit the machine, up to 4096]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=1_000_000), requires = "protocol")]
    max_episodes: Option<u32>,
    /// Answer only requests that have this as their bearer token, or as the first part of their path
    #[arg(long, env = "WORKBENCH_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// Listen beyond loopback with no token
    #[arg(long, requires = "protocol")]
    trust_network: bool,
}

/// Which part of a suite a trainer gets.
#[derive(Args)]
#[command(next_help_heading = "Training")]
pub struct TrainedOn {
    /// Of a suite of AgentBench's, only these environments
    #[arg(long, value_name = "NAME", num_args = 1.., value_delimiter = ',')]
    environments: Vec<String>,
    /// Its standard tasks, or its development set
    #[arg(long, value_name = "std|dev")]
    split: Option<String>,
    /// The largest share of a training set's tasks that may pass by doing nothing, from 0 to 1
    #[arg(long, value_name = "SHARE", default_value_t = DEFAULT_MAX_IDLE_SHARE, value_parser = share)]
    pub max_idle_share: f64,
}

impl Training {
    pub fn run(
        self,
        location: &Location,
        options: &RunOptions,
        protocol: Protocol,
        address: SocketAddr,
        idle_limit: Option<Duration>,
        max_idle_share: f64,
    ) -> Result<()> {
        let is_fit = |it: &String| regex!(r"^[A-Za-z0-9_~-][A-Za-z0-9._~-]*$").is_match(it);
        if !self.token.iter().all(is_fit) {
            return Err(usage("a token is made of letters, digits, `-`, `_`, `.` and `~`"));
        }
        if !address.ip().is_loopback() && self.token.is_none() && !self.trust_network {
            bail!("other machines could reach {address}; give a `--token`, or `--trust-network`");
        }
        warn_if_exposed(address);
        let training = TrainingOptions {
            protocol,
            address,
            token: self.token,
            rules: self.rules,
            reward_file: self.reward,
            max_episodes: self.max_episodes.map(|it| it as usize),
            max_idle_share,
            idle_limit: idle_limit.unwrap_or(USUAL_IDLE_LIMIT),
            is_journalled: self.journal,
        };
        // The server is of use even if nobody reads its URL.
        let announce = |url: &str| drop(writeln!(std::io::stdout(), "{url}"));
        Ok(training::serve(&mut location.open()?.importer, options, &training, announce)?)
    }
}

impl TrainedOn {
    pub fn options(
        &self,
        episode_args: &EpisodeArgs,
        environment_args: &EnvironmentArgs,
        name: String,
        prompts: Option<&PathBuf>,
    ) -> Result<RunOptions> {
        let mut options = RunOptions {
            environments: self.environments.clone(),
            split: self.split.clone(),
            time_limit: Some(episode_args.time_limit.unwrap_or(A_DAY)),
            ..episode_args.options(name, prompts)?
        };
        environment_args.apply(&mut options, None, None, &[]);
        Ok(options)
    }

    /// The flags that give `serve` the same options.
    pub fn arguments(
        &self,
        episode_args: &EpisodeArgs,
        environment_args: &EnvironmentArgs,
    ) -> Vec<String> {
        let EnvironmentArgs { role, seed, parameter_args } = environment_args;
        let EpisodeArgs { suite, tool_selection, allow_confirmation, time_limit, max_calls } =
            episode_args;
        let valued = [
            ("suite", suite.clone()),
            ("environments", Some(self.environments.join(",")).filter(|it| !it.is_empty())),
            ("split", self.split.clone()),
            ("tool-selection", tool_selection.map(|it| it.name().to_owned())),
            ("time-limit", time_limit.map(|it| it.as_secs_f64().to_string())),
            ("max-calls", max_calls.map(|it| it.to_string())),
            ("seed", seed.map(|it| it.to_string())),
        ];
        let roles = role.iter().map(|(role, model)| ("role", Some(format!("{role}={model}"))));
        let valued = valued
            .into_iter()
            .chain(roles)
            .filter_map(|(name, value)| Some(format!("--{name}={}", value?)));
        let mut arguments: Vec<String> = valued.collect();
        if *allow_confirmation {
            arguments.push("--allow-confirmation".to_owned());
        }
        arguments.extend(parameter_args.arguments());
        arguments
    }
}
