//! Pairs each episode of a results file with its task, by the task's exact text.

use std::collections::HashMap;
use std::path::Path;

use serde::Deserialize;

use crate::error::{InputError, Result};
use crate::formats::excerpt;
use crate::formats::results::ResultsFile;
use crate::store::Store;

/// A suite's tasks by their text.
pub struct AnswerKeys {
    suite: String,
    by_text: HashMap<String, Vec<AnswerKey>>,
}

/// A results file's domain, and the answer key for each of its episodes.
pub struct Pairing {
    pub domain: String,
    pub key_ids: Vec<i64>,
}

#[derive(Deserialize)]
struct AnswerKey {
    key_id: i64,
    domain: String,
    task_id: String,
    task: String,
    key_error: Option<String>,
}

impl AnswerKeys {
    pub fn load(store: &Store, suite_id: i64, suite: &str) -> Result<Self> {
        let mut by_text = HashMap::<_, Vec<_>>::new();
        for key in store.records::<AnswerKey>(sql!("store/answer_keys"), &[&suite_id])? {
            by_text.entry(key.task.clone()).or_default().push(key);
        }
        Ok(AnswerKeys { suite: suite.to_owned(), by_text })
    }

    /// The domain is the name of the file's folder if the suite has it, or else the first task's.
    pub fn pair(
        &self,
        path: &Path,
        folder: &str,
        file: &ResultsFile,
    ) -> Result<Pairing, InputError> {
        let mut domain =
            self.by_text.values().flatten().any(|it| it.domain == folder).then_some(folder);
        let (mut key_ids, mut answered) = (Vec::new(), HashMap::new());
        for (place, episode) in file.placed() {
            let fail = |cause| InputError::at(path, place, cause);
            let key = self.find(&episode.task, domain).map_err(fail)?;
            let task_id = &key.task_id;
            if let Some(first) = answered.insert((key.key_id, episode.trial), place) {
                return Err(fail(format!("task `{task_id}` is answered twice, first in {first}")));
            }
            if let Some(cause) = &key.key_error {
                return Err(fail(format!("task `{task_id}` has a broken answer key: {cause}")));
            }
            domain = Some(&key.domain);
            key_ids.push(key.key_id);
        }
        Ok(Pairing { domain: domain.unwrap_or(folder).to_owned(), key_ids })
    }

    fn find(&self, text: &str, domain: Option<&str>) -> Result<&AnswerKey, String> {
        let Some(keys @ [any, ..]) = self.by_text.get(text).map(Vec::as_slice) else {
            let unknown = format!("the task `{}` is not in suite `{}`", excerpt(text), self.suite);
            return Err(unknown + &self.likeness(text).unwrap_or_default());
        };
        let mut keys = keys.iter().filter(|key| domain.is_none_or(|domain| key.domain == domain));
        match (keys.next(), keys.next()) {
            (Some(only), None) => Ok(only),
            (Some(first), Some(second)) => Err(format!(
                "tasks `{}` and `{}` of suite `{}` have the same text, so this could answer either",
                first.task_id, second.task_id, self.suite
            )),
            (None, _) => Err(format!(
                "task `{}` is not in this file's domain, `{}`",
                any.task_id,
                domain.unwrap_or_default()
            )),
        }
    }

    /// Names a task that an editor or a spreadsheet could have turned into this text.
    fn likeness(&self, text: &str) -> Option<String> {
        let letters =
            |text: &str| text.to_lowercase().replace(|it: char| !it.is_alphanumeric(), "");
        let wanted = letters(text);
        let alike = self.by_text.values().flatten().filter(|key| letters(&key.task) == wanted);
        let task_id = alike.map(|key| &key.task_id).min()?;
        Some(format!(
            "; `{task_id}` differs only in spacing, punctuation or case, but the text must be exact"
        ))
    }
}
