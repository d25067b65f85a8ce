//! Live episodes: starting them, ending them with a reward, and freeing those that were abandoned.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::{Map, Value, json};
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore};
use workbench_core::episode::journal::Entry;
use workbench_core::episode::{Ending, Grade, Reply, UngradedEpisode};
use workbench_core::error::Error;
use workbench_core::json::object;
use workbench_core::random_token;

use super::capacity::Capacity;
use super::live::{LiveEpisode, LoadedEpisode};
use super::locked;
use super::rewards::Rewards;
use super::tasks::{Catalogue, ServedTask};
use crate::run::training_log::TrainingLog;
use crate::serve::why_no_verdict;

/// A session with no episode takes little memory, but not none.
const MAX_IDLE_SESSIONS: usize = 100_000;

/// All that a training server's requests share.
pub struct TrainingServer {
    pub catalogue: Catalogue,
    rewards: Rewards,
    log: Option<Mutex<TrainingLog>>,
    sessions: Mutex<HashMap<String, SharedSession>>,
    /// A permit for each episode that may be live, and for each that may last for one request.
    places: Arc<Semaphore>,
    brief_places: Arc<Semaphore>,
    max_episodes: usize,
    idle_limit: Duration,
    next_index: AtomicU64,
    num_started: AtomicU64,
    /// Why the server must stop.
    failure: Mutex<Option<Error>>,
    has_failed: Notify,
}

pub type SharedSession = Arc<tokio::sync::Mutex<Session>>;

/// One client's place, which holds one episode at a time.
pub struct Session {
    pub live: Option<LiveEpisode>,
    pub episode_id: Option<String>,
    pub step_count: u64,
    pub used_at: Instant,
}

/// Why a request gets no observation. None of these is the model's fault.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    Failed(String),
    #[error("the limit of {0} live episodes is reached; end some, or raise `--max-episodes`")]
    Full(usize),
}

impl TrainingServer {
    pub fn new(
        catalogue: Catalogue,
        rewards: Rewards,
        log: Option<TrainingLog>,
        capacity: Capacity,
        idle_limit: Duration,
    ) -> Self {
        TrainingServer {
            catalogue,
            rewards,
            log: log.map(Mutex::new),
            sessions: Mutex::default(),
            places: Semaphore::new(capacity.max_episodes).into(),
            brief_places: Semaphore::new(capacity.max_brief_episodes).into(),
            max_episodes: capacity.max_episodes,
            idle_limit,
            next_index: AtomicU64::new(0),
            num_started: AtomicU64::new(0),
            failure: Mutex::default(),
            has_failed: Notify::new(),
        }
    }

    /// A new session, in the place of any that has this id.
    pub fn open_session(&self, id: Option<&str>) -> Result<(String, SharedSession), Refusal> {
        let id = id.map_or_else(random_token, |it| Ok(it.to_owned())).map_err(Refusal::failed)?;
        let session = SharedSession::new(Session::new().into());
        let mut sessions = locked(&self.sessions);
        if sessions.len() >= self.max_episodes + MAX_IDLE_SESSIONS {
            return Err(Refusal::Full(self.max_episodes));
        }
        sessions.insert(id.clone(), session.clone());
        Ok((id, session))
    }

    pub fn session(&self, id: &str) -> Option<SharedSession> {
        locked(&self.sessions).get(id).cloned()
    }

    /// Closes a session, and gives its episode if one was under way.
    pub async fn close_session(&self, id: &str) -> Option<LiveEpisode> {
        let session = locked(&self.sessions).remove(id)?;
        session.lock().await.live.take()
    }

    /// The index of the task for a client that names none. Such clients get the tasks in turn.
    pub fn next_index(&self) -> u64 {
        self.next_index.fetch_add(1, Ordering::Relaxed)
    }

    /// Starts an episode that counts towards the limit.
    pub async fn start(&self, served: ServedTask) -> Result<(LiveEpisode, LoadedEpisode), Refusal> {
        let place = self
            .places
            .clone()
            .try_acquire_owned()
            .map_err(|_| Refusal::Full(self.max_episodes))?;
        self.start_in(place, served).await
    }

    /// Starts an episode that ends with its request. It is never refused, but may wait for others like it.
    pub async fn start_brief(
        &self,
        served: ServedTask,
    ) -> Result<(LiveEpisode, LoadedEpisode), Refusal> {
        let place = self.brief_places.clone().acquire_owned().await.map_err(Refusal::failed)?;
        self.start_in(place, served).await
    }

    async fn start_in(
        &self,
        place: OwnedSemaphorePermit,
        served: ServedTask,
    ) -> Result<(LiveEpisode, LoadedEpisode), Refusal> {
        let loaded = LoadedEpisode::start(served).await?;
        let number = self.num_started.fetch_add(1, Ordering::Relaxed);
        Ok((LiveEpisode::new(&loaded, number, place), loaded))
    }

    /// Like [`TrainingServer::finish`], for an agent that ended with a reply. The environment takes that as it does in a run.
    pub async fn finish_with_reply(
        &self,
        live: LiveEpisode,
        loaded: &LoadedEpisode,
        reply: Reply,
    ) -> Result<Map<String, Value>, Refusal> {
        let last = reply.ending(false);
        // To the environments that grade themselves, no words are no move.
        let is_heard = loaded.served.answer_keys().is_some() || !reply.whole_text().is_empty();
        if is_heard && live.forced_ending(loaded).await.is_none() {
            loaded.episode.step(reply).await;
        }
        self.finish(live, loaded, last).await
    }

    /// Ends an episode as the agent did, unless it has ended already. Gives its `reward`, and that reward's parts.
    pub async fn finish(
        &self,
        live: LiveEpisode,
        loaded: &LoadedEpisode,
        last: Ending,
    ) -> Result<Map<String, Value>, Refusal> {
        let LoadedEpisode { served, episode } = loaded;
        let ending = live.forced_ending(loaded).await.unwrap_or(last);
        let mut entry = episode.close(Ok(ending)).await;
        entry.duration_ms = live.started_at.elapsed().as_millis() as u64;
        // A forfeit overrules even what a step has decided.
        if let Some(cause) = &live.forfeit {
            entry.error.clone_from(cause);
            if let Some(grade) = &mut entry.grade {
                *grade = Grade::failed("agent invalid action", cause);
            }
        }
        let (entry, parts) = match (&entry.outage, &entry.grade, served.answer_keys()) {
            (None, Some(grade), _) => {
                // A grade's other fields can give the answer away.
                let parts = json!({"reward": grade.reward, "status": grade.status});
                (entry, parts)
            }
            (None, None, Some(answer_keys)) => {
                let ungraded = UngradedEpisode { answer_keys: answer_keys.clone(), entry };
                let (entry, mut judged) =
                    self.rewards.of(ungraded).await.map_err(Refusal::failed)?;
                if live.forfeit.is_some() {
                    // A shaped penalty stands, or a forfeit would be a way to escape it.
                    judged.reward = judged.reward.min(0.0);
                    judged.correct = false;
                    judged.progress = 0.0;
                }
                (entry, json!(judged))
            }
            _ => {
                let cause = why_no_verdict(&entry);
                return Err(Refusal::Failed(format!("there is no reward, because {cause}")));
            }
        };
        self.journal(served, entry)?;
        Ok(object(parts))
    }

    /// Appends to the journal, if there is one. If that fails, the server stops.
    fn journal(&self, served: &ServedTask, entry: Entry) -> Result<(), Refusal> {
        let Some(log) = &self.log else { return Ok(()) };
        let append = || locked(log).append(&served.suite.plan, &served.task, entry);
        if let Err(error) = tokio::task::block_in_place(append) {
            let refusal = Refusal::failed(&error);
            locked(&self.failure).get_or_insert(error);
            self.has_failed.notify_one();
            return Err(refusal);
        }
        Ok(())
    }

    /// Frees abandoned episodes until something stops the server, and gives that.
    pub async fn free_abandoned_episodes(&self) -> Error {
        let pause = (self.idle_limit / 4).clamp(Duration::from_millis(10), Duration::from_secs(5));
        loop {
            drop(tokio::time::timeout(pause, self.has_failed.notified()).await);
            if let Some(error) = locked(&self.failure).take() {
                return error;
            }
            let mut abandoned = Vec::new();
            locked(&self.sessions).retain(|_, shared| match shared.try_lock() {
                Ok(mut session) if session.used_at.elapsed() > self.idle_limit => {
                    abandoned.push(session.live.take());
                    // An open socket keeps its session, and can reset it.
                    Arc::strong_count(shared) > 1
                }
                _ => true,
            });
        }
    }
}

impl Session {
    pub fn new() -> Self {
        Session { live: None, episode_id: None, step_count: 0, used_at: Instant::now() }
    }
}

impl Refusal {
    pub fn failed(cause: impl ToString) -> Self {
        Refusal::Failed(cause.to_string())
    }

    pub fn invalid(cause: impl ToString) -> Self {
        Refusal::Invalid(cause.to_string())
    }
}
