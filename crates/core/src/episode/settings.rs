//! The settings that must stay the same while a run lasts, and how a change to one is told.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::error::Error;
use crate::excerpt;

/// The settings of a run, its benchmark and its agent, by name.
///
/// They are one ordered map, since a shard's key is their hash, and since a benchmark or an agent may add any. The methods
/// give those that are the run's own, or `None` for one that is missing or of another type.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(transparent)]
pub struct Settings(pub Map<String, Value>);

/// How the tasks of a `--sample` were drawn.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct SampleSpec {
    pub size: usize,
    pub seed: u64,
    pub domains: Vec<String>,
}

impl Settings {
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.get(name)
    }

    pub fn set(&mut self, name: &str, value: impl Into<Value>) {
        self.0.insert(name.to_owned(), value.into());
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn trials(&self) -> Option<u16> {
        self.typed("trials")
    }

    pub fn time_limit_s(&self) -> Option<f64> {
        self.typed("time_limit_s")
    }

    pub fn max_calls(&self) -> Option<usize> {
        self.typed("max_calls")
    }

    pub fn split(&self) -> Option<String> {
        self.typed("split")
    }

    pub fn system_prompt(&self) -> Option<String> {
        self.typed("system_prompt")
    }

    pub fn sample(&self) -> Option<SampleSpec> {
        self.typed("sample")
    }

    pub fn set_sample(&mut self, sample: &SampleSpec) {
        self.set("sample", serde_json::json!(sample));
    }

    /// Whether the model writes its calls in its text.
    pub fn is_text_loop(&self) -> bool {
        self.get("loop").is_some_and(|it| it == "text")
    }

    /// Whether the episodes are a trainer's.
    pub fn is_training(&self) -> bool {
        self.get("trainer_protocol").is_some()
    }

    /// The error for the first of the `given` settings that differs from these, which the run `run_id` has.
    pub fn change_to(&self, given: &Settings, run_id: &str) -> Option<Error> {
        for name in given.0.keys().chain(self.0.keys()) {
            let before = self.get(name).unwrap_or(&Value::Null);
            let after = given.get(name).unwrap_or(&Value::Null);
            if before != after {
                return Some(setting_changed(run_id, name, before, after));
            }
        }
        None
    }

    pub(super) fn typed<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        T::deserialize(self.get(name)?).ok()
    }
}

/// The error for a run that cannot be carried on, since one of its settings would change.
pub fn setting_changed(run_id: &str, name: &str, saved: &Value, given: &Value) -> Error {
    let [saved, given] = [saved, given].map(|it| match it {
        Value::String(text) => text.clone(),
        Value::Null => "none".to_owned(),
        other => other.to_string(),
    });
    // A long text is shown from shortly before the first difference.
    let num_same =
        saved.chars().zip(given.chars()).take_while(|(left, right)| left == right).count();
    let shown = |text: &str| match num_same.checked_sub(40) {
        Some(skipped) => {
            format!("…{}", excerpt(&text.chars().skip(skipped + 20).collect::<String>()))
        }
        None => excerpt(text),
    };
    Error::SettingChanged {
        run_id: run_id.to_owned(),
        name: name.to_owned(),
        saved: shown(&saved),
        given: shown(&given),
    }
}
