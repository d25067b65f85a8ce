//! Scores a run's episodes as they end, for its progress. The store gives the verdicts that count.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::thread::JoinHandle;
use std::time::Duration;

use workbench_core::episode::journal::Entry;
use workbench_core::episode::{AnswerKeys, Rewarder, UngradedEpisode};
use workbench_core::event::{Event, SharedObserver};

use super::plan::Plan;
use crate::import::Importer;
use crate::report::{Reports, SUITES_OWN_RULES};

/// How long episodes are gathered, since judging many costs little more than judging one.
const INTERVAL: Duration = Duration::from_millis(250);

/// A thread that judges the episodes, so that the run never waits for it.
pub struct LiveScore {
    /// Each episode goes with its run's name.
    episodes: Sender<(String, Ended)>,
    /// The thread stops when this is dropped.
    running: Sender<()>,
    thread: JoinHandle<()>,
}

enum Ended {
    Graded(f64),
    Ungraded(Box<UngradedEpisode>),
}

impl LiveScore {
    /// For runs of this plan's suite. If its rule set needs the store, its episodes get no score until the end.
    pub fn start(importer: &Importer, plan: &Plan) -> Self {
        let rewarder = plan.first_set().answer_keys.as_ref().and_then(|keys| {
            let names = Reports::new(&importer.store).names().ok()?;
            let rules = names.rules_for(SUITES_OWN_RULES, Some(&plan.suite.name));
            keys.rewarder(&importer.store, Some(&rules), None).ok()
        });
        let (episodes, waiting) = channel();
        let (running, stopped) = channel();
        let observer = importer.observer.clone();
        let thread = std::thread::spawn(move || keep_score(rewarder, waiting, stopped, observer));
        LiveScore { episodes, running, thread }
    }

    /// Takes an episode that has finished.
    pub fn add(&self, run: &str, entry: &Entry, answer_keys: Option<&Arc<dyn AnswerKeys>>) {
        let ended = match (&entry.grade, answer_keys) {
            (Some(grade), _) => Ended::Graded(grade.reward),
            (None, Some(keys)) => Ended::Ungraded(Box::new(UngradedEpisode {
                answer_keys: Arc::clone(keys),
                entry: entry.without_transcript(),
            })),
            (None, None) => return,
        };
        drop(self.episodes.send((run.to_owned(), ended)));
    }

    pub fn finish(self) {
        drop(self.running);
        drop(self.thread.join());
    }
}

fn keep_score(
    rewarder: Option<Box<dyn Rewarder>>,
    waiting: Receiver<(String, Ended)>,
    stopped: Receiver<()>,
    observer: SharedObserver,
) {
    let mut totals = HashMap::<String, (f64, u64)>::new();
    while stopped.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
        let mut scores = Vec::new();
        let mut runs = Vec::new();
        let mut ungraded = Vec::new();
        for (run, ended) in waiting.try_iter() {
            match ended {
                Ended::Graded(score) => scores.push((run, score)),
                Ended::Ungraded(episode) => {
                    runs.push(run);
                    ungraded.push(*episode);
                }
            }
        }
        if let Some(rewarder) = &rewarder
            && !ungraded.is_empty()
        {
            let rewards = rewarder.rewards(&ungraded).unwrap_or_default();
            scores.extend(runs.into_iter().zip(rewards.iter().map(|it| it.reward)));
        }
        for (run, score) in scores {
            let (sum, count) = totals.entry(run.clone()).or_default();
            *sum += score;
            *count += 1;
            observer(Event::ScoreSoFar {
                run,
                percent: (100.0 * *sum / *count as f64).round() as u8,
            });
        }
    }
}
