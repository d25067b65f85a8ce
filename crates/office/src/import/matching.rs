//! Pairs each episode of a results file with its task, by the task's exact text or its id.

use std::collections::HashMap;
use std::path::Path;

use foldhash::fast::RandomState;
use serde::Deserialize;
use workbench_core::database::Database;
use workbench_core::error::{InputError, Result};
use workbench_core::{excerpt, spreadsheet};

use crate::files::results::{RecordedEpisode, ResultsFile};
use crate::stored;

/// A suite's tasks by their text.
pub struct AnswerKeys {
    suite: String,
    by_text: HashMap<String, Vec<AnswerKey>, RandomState>,
    text_by_id: HashMap<String, String>,
}

/// A results file's domain, and the answer key for each of its episodes.
pub struct Pairing {
    pub domain: String,
    pub task_keys: Vec<i64>,
}

#[derive(Deserialize)]
struct AnswerKey {
    task_key: i64,
    domain: String,
    task_id: String,
    task: String,
    key_error: Option<String>,
    ground_truth_actions: Option<Vec<String>>,
    expected_answers: Option<Vec<String>>,
    check_sql: Option<String>,
    /// All else that decides its verdict, as JSON.
    other_demands: String,
}

impl AnswerKey {
    fn is_interchangeable_with(&self, other: &AnswerKey) -> bool {
        self.domain == other.domain
            && self.ground_truth_actions == other.ground_truth_actions
            && self.expected_answers == other.expected_answers
            && self.check_sql == other.check_sql
            && self.other_demands == other.other_demands
    }
}

impl AnswerKeys {
    pub fn load(store: &Database, suite_id: i64, suite: &str) -> Result<Self> {
        Self::of_domain(store, suite_id, suite, None)
    }

    /// Only the tasks of `domain`, if there is one.
    pub fn of_domain(
        store: &Database,
        suite_id: i64,
        suite: &str,
        domain: Option<&str>,
    ) -> Result<Self> {
        let mut by_text = HashMap::<_, Vec<_>, _>::default();
        let mut text_by_id = HashMap::new();
        for key in stored::answer_keys::<AnswerKey>(store, suite_id, domain)? {
            text_by_id.insert(key.task_id.clone(), key.task.clone());
            by_text.entry(key.task.clone()).or_default().push(key);
        }
        Ok(AnswerKeys { suite: suite.to_owned(), by_text, text_by_id })
    }

    /// Applies [`AnswerKeys::name_repeated_tasks`] to a file's episodes, and counts its trials again.
    pub fn deal_out_repeats(&self, file: &mut ResultsFile) {
        if self.name_repeated_tasks(&mut file.episodes) {
            file.header.num_trials = file.episodes.iter().map(|it| it.trial).max().unwrap_or(1);
        }
    }

    /// Where a suite has one task several times, deals the episodes of its text out to the copies in turn, and names each
    /// one's task by id. Returns whether there were any.
    pub fn name_repeated_tasks<'a>(
        &self,
        episodes: impl IntoIterator<Item = &'a mut RecordedEpisode>,
    ) -> bool {
        if self.by_text.len() == self.text_by_id.len() {
            return false;
        }
        let mut num_dealt = HashMap::<i64, usize>::new();
        for episode in episodes.into_iter().filter(|it| it.task_id.is_none()) {
            let Some(namesakes @ [_, _, ..]) = self.by_text.get(&episode.task).map(Vec::as_slice)
            else {
                continue;
            };
            let has_its_key = |key: &&AnswerKey| {
                episode.stated_key.is_none() || key.ground_truth_actions == episode.stated_key
            };
            let copies: Vec<_> = namesakes.iter().filter(has_its_key).collect();
            let Some(first) = copies.first() else { continue };
            if copies.iter().all(|it| it.is_interchangeable_with(first)) {
                let count = num_dealt.entry(first.task_key).or_default();
                episode.task_id = Some(copies[*count % copies.len()].task_id.clone());
                episode.task.clear();
                episode.trial = (*count / copies.len() + 1) as u32;
                *count += 1;
            }
        }
        !num_dealt.is_empty()
    }

    /// Pairs a file of one domain. That is the name of the file's folder if the suite has it, or else the first task's.
    pub fn pair(
        &self,
        path: &Path,
        folder: &str,
        file: &ResultsFile,
    ) -> Result<Pairing, InputError> {
        let folder = file.split.domain.as_deref().unwrap_or(folder);
        let known =
            self.by_text.values().flatten().map(|it| it.domain.as_str()).find(|it| *it == folder);
        let keys =
            self.keys_of(path, file, |keys| known.or(keys.first().map(|it| it.domain.as_str())))?;
        Ok(Pairing {
            domain: keys.first().map_or(folder, |it| &it.domain).to_owned(),
            task_keys: keys.iter().map(|it| it.task_key).collect(),
        })
    }

    /// The domain of each episode, in a file that may hold several.
    pub fn domains_of(&self, path: &Path, file: &ResultsFile) -> Result<Vec<String>, InputError> {
        Ok(self.keys_of(path, file, |_| None)?.iter().map(|it| it.domain.clone()).collect())
    }

    /// Each episode's answer key. `domain` says, from the keys so far, which one the next must be in.
    fn keys_of<'a>(
        &'a self,
        path: &Path,
        file: &ResultsFile,
        domain: impl Fn(&[&'a AnswerKey]) -> Option<&'a str>,
    ) -> Result<Vec<&'a AnswerKey>, InputError> {
        let mut keys = Vec::new();
        let mut answered = HashMap::<_, _, RandomState>::default();
        for (place, episode) in file.placed() {
            let fail = |cause| InputError::at(path, place, cause);
            let key = self.key_of(episode, domain(&keys)).map_err(fail)?;
            let task_id = &key.task_id;
            if let Some(first) = answered.insert((key.task_key, episode.trial), place) {
                return Err(fail(format!("task `{task_id}` is answered twice, first in {first}")));
            }
            if let Some(cause) = &key.key_error {
                return Err(fail(format!("task `{task_id}` has a broken answer key: {cause}")));
            }
            keys.push(key);
        }
        Ok(keys)
    }

    /// An episode's answer key, within `domain` if one is given, or else why it has none.
    fn key_of(
        &self,
        episode: &RecordedEpisode,
        domain: Option<&str>,
    ) -> Result<&AnswerKey, String> {
        // Beside the text, an id that we do not know is the user's own.
        let id = episode.task_id.as_ref().and_then(|id| self.text_by_id.get_key_value(id));
        let text = match (id, episode.task.as_str()) {
            (Some((_, text)), "") => text,
            (Some((id, text)), given) if self.task_text(given) != Some(text) => {
                return Err(format!("`task` is not the text of `{id}` in suite `{}`", self.suite));
            }
            (None, "") => {
                let id = episode.task_id.as_deref().unwrap_or_default();
                let example = self.text_by_id.keys().min();
                return Err(format!(
                    "suite `{}` has no task `{}`; its ids are like `{}`",
                    self.suite,
                    excerpt(id),
                    example.map_or("", String::as_str)
                ));
            }
            (_, given) => self.task_text(given).map_or(given, String::as_str),
        };
        let Some(keys @ [any, ..]) = self.by_text.get(text).map(Vec::as_slice) else {
            let unknown = format!("the task `{}` is not in suite `{}`", excerpt(text), self.suite);
            return Err(unknown + &self.lookalike_hint(text).unwrap_or_default());
        };
        let keys = keys.iter().filter(|key| id.is_none_or(|(id, _)| key.task_id == *id));
        let mut keys = keys.filter(|key| domain.is_none_or(|domain| key.domain == domain));
        match (keys.next(), keys.next()) {
            (Some(only), None) => Ok(only),
            (Some(first), Some(second)) => Err(format!(
                "tasks `{}` and `{}` of suite `{}` have the same text, so this could answer either",
                first.task_id, second.task_id, self.suite
            )),
            (None, _) => Err(format!(
                "task `{}` is not in this file's domain, `{}`; `workbench import FILE --model NAME` takes several",
                id.map_or(&any.task_id, |it| it.0),
                domain.unwrap_or_default()
            )),
        }
    }

    /// The suite's own text for the task that a file gives so. In a file that another program wrote, a task that
    /// starts with an apostrophe of its own may have been read without it.
    pub fn task_text(&self, given: &str) -> Option<&String> {
        let known = |text: &str| self.by_text.get_key_value(text).map(|(text, _)| text);
        if let Some(text) = known(given) {
            return Some(text);
        }
        known(&format!("'{given}")).filter(|text| spreadsheet::looks_escaped(text))
    }

    /// Names a task that an editor or a spreadsheet could have turned into this text.
    fn lookalike_hint(&self, text: &str) -> Option<String> {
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
