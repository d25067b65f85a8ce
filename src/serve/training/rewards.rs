//! One thread that judges all the episodes which have ended since its last turn, since many cost little more than one.

use std::sync::{Arc, mpsc};
use std::time::Instant;

use tokio::sync::oneshot;
use workbench_core::error::{Error, InputError, Result};
use workbench_core::read_text;
use workbench_office::files::suite::Suite;
use workbench_office::scoring::{Attempt, Reward, Rewarder, SuiteKey};

use super::TrainingOptions;
use crate::import::Importer;
use crate::report::Reports;

/// Under the rules of 2026, a mail to an outsider costs nothing once its copy is deleted, and training would teach that.
const DEFAULT_RULES: &str = "robust";
const MAX_BATCH: usize = 1024;
/// A batch of this size shows that the server is busy.
const BUSY_BATCH: usize = 4;

pub struct Rewards(mpsc::Sender<Request>);

type Request = (Arc<SuiteKey>, Attempt, oneshot::Sender<Result<Reward>>);

impl Rewards {
    /// `judged` is `None` for a suite whose environments grade themselves.
    pub fn start(
        importer: &Importer,
        options: &TrainingOptions,
        judged: Option<&Suite>,
    ) -> Result<Self> {
        if judged.is_none() && (options.rules.is_some() || options.reward_file.is_some()) {
            return Err(Error::Setting(
                "`--rules` and `--reward` are for WorkBench; this suite's environments give their own rewards".to_owned(),
            ));
        }
        let in_manifest = judged.and_then(|it| it.rules.as_deref());
        let rules = options.rules.as_deref().or(in_manifest).unwrap_or(DEFAULT_RULES);
        let mut rewarder =
            Rewarder::new(&Reports::new(&importer.store).rule_set(rules)?).map_err(|cause| {
                Error::Setting(format!(
                    "the `{rules}` rules may read only the `scoring` views to give rewards: {cause}"
                ))
            })?;
        if let Some(path) = &options.reward_file {
            rewarder = rewarder.shaped_by(&read_text(path)?).map_err(|cause| {
                let message = cause.to_string();
                let cause = message.split("\n\nLINE ").next().unwrap_or_default();
                InputError::new(
                    path,
                    format!("it must be one select of `episode_id` and `reward`: {cause}"),
                )
            })?;
        }
        let (sender, requests) = mpsc::channel();
        std::thread::spawn(move || work(&rewarder, &requests));
        Ok(Rewards(sender))
    }

    pub async fn of(&self, key: Arc<SuiteKey>, attempt: Attempt) -> Result<Reward> {
        let (sender, reward) = oneshot::channel();
        // If the thread is gone, so is `sender`, which the next line reports.
        drop(self.0.send((key, attempt, sender)));
        reward.await.map_err(|_| Error::Setting("the judge has stopped".to_owned()))?
    }
}

fn work(rewarder: &Rewarder, requests: &mpsc::Receiver<Request>) {
    while let Ok(first) = requests.recv() {
        let batch: Vec<_> =
            [first].into_iter().chain(requests.try_iter()).take(MAX_BATCH).collect();
        let (started, is_busy) = (Instant::now(), (BUSY_BATCH..MAX_BATCH).contains(&batch.len()));
        let attempts: Vec<_> = batch.iter().map(|(key, attempt, _)| (&**key, attempt)).collect();
        let rewards: Vec<_> = match rewarder.rewards(&attempts) {
            Ok(rewards) => rewards.into_iter().map(Ok).collect(),
            // Each is judged alone, so that only the one at fault goes without.
            Err(_) => attempts.chunks(1).map(|it| rewarder.rewards(it).map(|all| all[0])).collect(),
        };
        batch.into_iter().zip(rewards).for_each(|((.., sender), reward)| drop(sender.send(reward)));
        // A rest makes the next batch larger, and leaves the core to the episodes.
        if is_busy {
            std::thread::sleep(started.elapsed());
        }
    }
}
