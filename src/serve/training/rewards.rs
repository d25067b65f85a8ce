//! One thread that judges all the episodes which have ended since its last turn, since many cost little more than one.

use std::sync::mpsc;
use std::time::Instant;

use tokio::sync::oneshot;
use workbench_core::database::Database;
use workbench_core::episode::journal::Entry;
use workbench_core::episode::{Reward, Rewarder, UngradedEpisode};
use workbench_core::error::{Error, Result};

use super::TrainingOptions;
use crate::run::plan::Plan;

const MAX_BATCH: usize = 1024;
/// A batch of this size shows that the server is busy.
const BUSY_BATCH: usize = 4;

/// The queue of the thread that gives rewards.
pub struct Rewards(mpsc::Sender<(UngradedEpisode, Requester)>);

/// Where an episode's entry is sent back with its reward.
type Requester = oneshot::Sender<(Entry, Result<Reward>)>;

impl Rewards {
    /// Starts the thread, unless all of the plan's environments grade themselves.
    pub fn start(store: &Database, plan: &Plan, options: &TrainingOptions) -> Result<Self> {
        let (sender, requests) = mpsc::channel();
        let rules = options.rules.as_deref();
        let reward_file = options.reward_file.as_deref();
        if let Some(answer_keys) = plan.suite.sets.iter().find_map(|it| it.answer_keys.as_ref()) {
            let rewarder = answer_keys.rewarder(store, rules, reward_file)?;
            std::thread::spawn(move || reward_in_batches(&*rewarder, &requests));
        } else if rules.is_some() || reward_file.is_some() {
            return Err(Error::Setting(
                "`--rules` and `--reward` are for a suite that rule sets score; this suite's environments give their own rewards".to_owned(),
            ));
        }
        Ok(Rewards(sender))
    }

    /// Waits for an episode's reward, and gives its entry back with it.
    pub async fn of(&self, episode: UngradedEpisode) -> Result<(Entry, Reward)> {
        let (requester, answer) = oneshot::channel();
        // If the thread is gone, so is `requester`, which the next line reports.
        drop(self.0.send((episode, requester)));
        let (entry, reward) =
            answer.await.map_err(|_| Error::Setting("the judge has stopped".to_owned()))?;
        Ok((entry, reward?))
    }
}

fn reward_in_batches(
    rewarder: &dyn Rewarder,
    requests: &mpsc::Receiver<(UngradedEpisode, Requester)>,
) {
    while let Ok(first) = requests.recv() {
        let batch = [first].into_iter().chain(requests.try_iter()).take(MAX_BATCH);
        let (episodes, requesters): (Vec<UngradedEpisode>, Vec<Requester>) = batch.unzip();
        let started = Instant::now();
        let is_busy = (BUSY_BATCH..MAX_BATCH).contains(&episodes.len());
        let rewards: Vec<Result<Reward>> = match rewarder.rewards(&episodes) {
            Ok(rewards) => rewards.into_iter().map(Ok).collect(),
            // Each is judged alone, so that only the one at fault goes without.
            Err(_) => episodes.chunks(1).map(|it| reward_alone(rewarder, it)).collect(),
        };
        for ((episode, requester), reward) in episodes.into_iter().zip(requesters).zip(rewards) {
            // A client that has gone needs no reward.
            drop(requester.send((episode.entry, reward)));
        }
        // A rest makes the next batch larger, and leaves the core to the episodes.
        if is_busy {
            std::thread::sleep(started.elapsed());
        }
    }
}

fn reward_alone(rewarder: &dyn Rewarder, episode: &[UngradedEpisode]) -> Result<Reward> {
    rewarder.rewards(episode)?.pop().ok_or_else(|| Error::Nothing("reward".to_owned()))
}
