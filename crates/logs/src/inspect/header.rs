//! What a log says of its run as a whole.

use std::num::NonZeroU16;

use indexmap::IndexMap;
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::outline::Outline;

pub(super) struct Header {
    /// `started`, `success`, `cancelled` or `error`.
    pub status: String,
    pub spec: Spec,
    pub results: Results,
}

#[derive(Deserialize)]
pub(super) struct Spec {
    pub task: String,
    /// The id of this use of the task, which its retries share.
    pub task_id: Option<String>,
    pub task_version: Option<Value>,
    pub model: String,
    pub created: String,
    #[serde(default)]
    pub config: Config,
    pub headline_metric: Option<Headline>,
    #[serde(default)]
    dataset: Dataset,
    #[serde(default)]
    scorers: Value,
    #[serde(default)]
    metrics: Value,
    /// Its settings, which are read only to learn their keys.
    #[serde(flatten)]
    pub others: Value,
}

#[derive(Default, Deserialize)]
pub(super) struct Config {
    pub epochs: Option<NonZeroU16>,
    continue_on_fail: Option<bool>,
}

#[derive(Default, Deserialize)]
struct Dataset {
    /// Its size before `--limit` or `--sample-id` chose from it.
    samples: Option<u32>,
    sample_ids: Option<Vec<IgnoredAny>>,
}

#[derive(Default, Deserialize)]
pub(super) struct Results {
    /// How many samples were planned, with every epoch.
    total_samples: Option<u32>,
    #[serde(default)]
    pub scores: Vec<StatedScore>,
    pub headline: Option<Headline>,
}

/// Which figure Inspect shows first.
#[derive(Deserialize)]
pub(super) struct Headline {
    pub scorer: Option<String>,
    pub score: Option<String>,
    pub reducer: Option<String>,
    pub metric: Option<String>,
}

/// Inspect's figures for one scorer, or one key of its maps, under one way of combining epochs.
#[derive(Deserialize)]
pub(super) struct StatedScore {
    pub name: String,
    pub scorer: String,
    pub reducer: Option<String>,
    #[serde(default)]
    pub metrics: IndexMap<String, Metric>,
}

#[derive(Deserialize)]
pub(super) struct Metric {
    pub value: Option<f64>,
}

impl Header {
    pub(super) fn read(log: &Outline<'_>) -> Result<Header, String> {
        Ok(Header {
            status: log.optional("status")?.unwrap_or_else(|| "started".to_owned()),
            spec: log.required("eval")?,
            results: log.optional("results")?.unwrap_or_default(),
        })
    }

    /// Whether Inspect went through all the samples. With `--continue-on-fail` it does, and only then reports an error.
    pub(super) fn is_finished(&self) -> bool {
        let has_continued = self.spec.config.continue_on_fail == Some(true);
        self.status == "success"
            || (self.status == "error" && has_continued && !self.results.scores.is_empty())
    }

    /// How many episodes the run should have, of which `num_logged` are in the log.
    pub(super) fn num_planned(&self, num_logged: usize) -> usize {
        let stated = self.results.total_samples.map(|it| it as usize);
        if self.is_finished() {
            return stated.unwrap_or(num_logged);
        }
        let Dataset { samples, sample_ids } = &self.spec.dataset;
        let num_tasks = sample_ids.as_ref().map(Vec::len).or(samples.map(|it| it as usize));
        let num_epochs = usize::from(self.spec.config.epochs.map_or(1, NonZeroU16::get));
        let chosen = num_tasks.map(|it| it.saturating_mul(num_epochs));
        // An unfinished log lacks something, even if it does not say how much.
        chosen.max(stated).unwrap_or(num_logged + 1)
    }

    /// The score that Inspect shows first.
    pub(super) fn headline_score(&self) -> Option<&StatedScore> {
        let scores = &self.results.scores;
        let Some(headline) = &self.results.headline else { return scores.first() };
        let is_headline = |it: &&StatedScore| {
            headline.scorer.as_ref() == Some(&it.scorer)
                && headline.score.as_ref() == Some(&it.name)
                && headline.reducer == it.reducer
        };
        scores.iter().find(is_headline).or(scores.first())
    }
}

impl Spec {
    /// In UTC. Early logs give no offset, and are taken as they are.
    pub(super) fn started_at(&self) -> Option<DateTime> {
        match self.created.parse::<Timestamp>() {
            Ok(time) => Some(Offset::UTC.to_datetime(time)),
            Err(_) => self.created.parse().ok(),
        }
    }

    /// How much of its data set the run was given, if that was not all.
    pub(super) fn subset(&self) -> Option<String> {
        let num_chosen = self.dataset.sample_ids.as_ref()?.len();
        let size = self.dataset.samples? as usize;
        (num_chosen < size).then(|| format!("{num_chosen} of {size} samples"))
    }

    /// The key of a sample's metadata that the task clusters its standard error by.
    pub(super) fn cluster_key(&self) -> Option<&str> {
        cluster_key_in(&self.metrics).or_else(|| cluster_key_in(&self.scorers))
    }
}

impl StatedScore {
    /// The name and value of its metric that is a plain mean, if it has one.
    pub(super) fn mean(&self) -> Option<(&String, &Metric)> {
        self.metrics.iter().find(|(name, _)| matches!(name.as_str(), "accuracy" | "mean"))
    }
}

/// Metrics are declared in lists, in maps, and in lists of maps.
fn cluster_key_in(declared: &Value) -> Option<&str> {
    match declared {
        Value::Array(items) => items.iter().find_map(cluster_key_in),
        Value::Object(fields) => match declared["options"]["cluster"].as_str() {
            Some(key) => Some(key),
            None => fields.values().find_map(cluster_key_in),
        },
        _ => None,
    }
}
