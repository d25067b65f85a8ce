//! An episode that is under way, in a form that does not keep its suite in memory.
//!
//! The episode itself belongs to its suite, and goes when the catalogue drops that suite of a training set. Such an
//! episode follows from its task and its calls alone, so it is played again at its next call.

use std::sync::{Arc, Weak};
use std::time::Instant;

use serde_json::{Map, Value, json};
use tokio::sync::OwnedSemaphorePermit;
use workbench_core::episode::{Ending, Episode, Observation, native_name};

use super::locked;
use super::sessions::Refusal;
use super::tasks::{Catalogue, ServedSuite, ServedTask};

/// The limit on all of an episode's arguments and results. It is about a million tokens.
const MAX_EPISODE_BYTES: usize = 4 << 20;

/// A call's arguments, or the model's own text if that is not a JSON object.
type Arguments = Result<Map<String, Value>, String>;

/// What a session keeps of its episode between requests.
pub struct LiveEpisode {
    pub task_id: String,
    /// Whether the agent was offered NeMo Gym's own tools, whose searches take more arguments.
    pub has_gyms_tools: bool,
    /// Set if the model broke a rule of the server's. The episode then fails for this cause, whatever else it did.
    pub forfeit: Option<String>,
    pub started_at: Instant,
    /// Its key in its suite's `episodes`.
    number: u64,
    suite: Weak<ServedSuite>,
    calls: Vec<(String, Arguments)>,
    num_bytes: usize,
    longest_arguments_bytes: usize,
    _place: OwnedSemaphorePermit,
}

/// An episode with its task. It keeps its suite in memory, so it is held for one request only.
pub struct LoadedEpisode {
    pub served: ServedTask,
    pub episode: Episode,
}

impl LiveEpisode {
    /// Makes a loaded episode live. No two episodes of a server may have the same `number`.
    pub fn new(loaded: &LoadedEpisode, number: u64, place: OwnedSemaphorePermit) -> Self {
        let mut live = LiveEpisode {
            task_id: loaded.episode.task().task_id.clone(),
            has_gyms_tools: false,
            forfeit: None,
            started_at: Instant::now(),
            number,
            suite: Weak::new(),
            calls: Vec::new(),
            num_bytes: 0,
            longest_arguments_bytes: 0,
            _place: place,
        };
        live.store_in_suite(loaded);
        live
    }

    /// The episode as its last call left it.
    pub async fn resume(&mut self, catalogue: &Catalogue) -> Result<LoadedEpisode, Refusal> {
        let served = catalogue.find(&self.task_id).await.map_err(Refusal::failed)?;
        let kept = locked(&served.suite.episodes).get(&self.number).cloned();
        if let Some(episode) = kept {
            return Ok(LoadedEpisode { served, episode });
        }
        let loaded = LoadedEpisode::start(served).await?;
        for (tool, arguments) in &self.calls {
            loaded.episode.call_with(tool, arguments.clone()).await;
        }
        self.store_in_suite(&loaded);
        Ok(loaded)
    }

    pub async fn call(
        &mut self,
        loaded: &LoadedEpisode,
        tool: &str,
        arguments: Arguments,
    ) -> Observation {
        let num_argument_bytes = match &arguments {
            Ok(fields) => serde_json::to_string(fields).map_or(0, |text| text.len()),
            Err(text) => text.len(),
        };
        self.count_bytes(tool.len() + num_argument_bytes);
        let wanted = native_name(tool);
        // The copy can be as long as the longest arguments so far, though the tool gives only a few words back.
        if loaded
            .episode
            .tools()
            .iter()
            .any(|it| it.copies_earlier_text && it.native_name == wanted)
        {
            self.count_bytes(self.longest_arguments_bytes);
        }
        self.longest_arguments_bytes = self.longest_arguments_bytes.max(num_argument_bytes);
        if let Some(cause) = &self.forfeit {
            return Observation::error(cause);
        }
        let observation = loaded.episode.call_with(tool, arguments.clone()).await;
        self.calls.push((tool.to_owned(), arguments));
        self.count_bytes(observation.text.len());
        match &self.forfeit {
            Some(cause) => Observation::error(cause),
            None => observation,
        }
    }

    /// How it ends, if a step has ended it or it has met a limit.
    pub async fn forced_ending(&self, loaded: &LoadedEpisode) -> Option<Ending> {
        if let Some(cause) = &self.forfeit {
            return Some(Ending::Failed(cause.clone()));
        }
        let episode = &loaded.episode;
        if let Some(ending) = episode.forced_ending().await {
            return Some(ending);
        }
        // The episode's own clock starts anew whenever it is played again.
        (self.started_at.elapsed() > episode.time_limit()).then(|| episode.out_of_time())
    }

    fn count_bytes(&mut self, num_bytes: usize) {
        self.num_bytes = self.num_bytes.saturating_add(num_bytes);
        if self.num_bytes > MAX_EPISODE_BYTES && self.forfeit.is_none() {
            self.forfeit = Some(format!(
                "Stopped at the limit of {} MiB of arguments and results",
                MAX_EPISODE_BYTES >> 20
            ));
        }
    }

    fn store_in_suite(&mut self, loaded: &LoadedEpisode) {
        let suite = &loaded.served.suite;
        locked(&suite.episodes).insert(self.number, loaded.episode.clone());
        self.suite = Arc::downgrade(suite);
    }
}

impl Drop for LiveEpisode {
    fn drop(&mut self) {
        if let Some(suite) = self.suite.upgrade() {
            let episode = locked(&suite.episodes).remove(&self.number);
            // Ending its processes can take a while, so the lock is released first.
            drop(episode);
        }
    }
}

impl LoadedEpisode {
    /// Every episode is its task's first trial, so that all attempts at a task meet the same luck.
    pub async fn start(served: ServedTask) -> Result<Self, Refusal> {
        let episode = served.task.start(1).await.map_err(Refusal::failed)?;
        Ok(LoadedEpisode { served, episode })
    }

    /// What a model is sent first.
    pub fn opening(&self) -> Vec<Value> {
        let texts =
            [("system", self.episode.system_prompt()), ("user", &self.episode.task().request)];
        let texts = texts.into_iter().filter(|it| !it.1.is_empty());
        texts.map(|(role, content)| json!({"role": role, "content": content})).collect()
    }
}
