//! A results file, which holds one agent's episodes in one domain, and its sidecar.

use std::collections::HashSet;
use std::num::NonZeroU16;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};
use workbench_core::episode::journal::{self, Outline, Usage};
use workbench_core::episode::spending::{Payment, Settled};
use workbench_core::episode::transcript::{self, TranscriptLine};
use workbench_core::episode::upgrade::Said;
use workbench_core::episode::{HARNESS, RunSpec};
use workbench_core::error::{InputError, Place};
use workbench_core::folders::RunName;
use workbench_core::import::ModelUsage;
use workbench_core::spreadsheet::EXACT_TEXT_COLUMN;
use workbench_core::table_file::{Column, NO_VALUE, Row, has_header, read_rows};
use workbench_core::text_file::read_json;
use workbench_core::{content_hash, file_name, limits};

use super::{dump, gym, layout};
use crate::action;

/// [`RecordedEpisode::read`] takes them in this order.
pub(super) const COLUMNS: [Column<'_>; 9] = [
    Column::optional(&["task", "query"]),
    Column::required(&["function_calls"]),
    Column::optional(&["error"]),
    Column::optional(&["full_response"]),
    Column::optional(&["trial"]),
    Column::optional(&["input_tokens"]),
    Column::optional(&["output_tokens"]),
    Column::optional(&["task_id"]),
    Column::optional(&[EXACT_TEXT_COLUMN]),
];

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct ResultsFile {
    pub header: Header,
    pub episodes: Vec<RecordedEpisode>,
    #[serde(skip)]
    pub split: Split,
    /// What its run paid for besides these episodes.
    #[serde(skip)]
    pub other_payments: Vec<Payment>,
}

/// Where episodes come from that were split out of a larger file.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Split {
    #[serde(skip)]
    pub domain: Option<String>,
    pub split_from: Option<SplitFrom>,
    /// The same in the splits that are known to be one run.
    pub parent_file_hash: Option<String>,
}

/// The kind of file that episodes were split out of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum SplitFrom {
    /// A file of any name, whose model was given and whose time is only that of its last change.
    Undated,
    /// An item-level file.
    Items,
}

/// What a results file's name and sidecar say.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Header {
    pub model: String,
    pub tool_selection: String,
    pub run_timestamp: String,
    pub ground_truth_version: String,
    /// The sidecar's JSON, if there is one.
    pub sidecar: Option<String>,
    /// A script made the episodes, and no model.
    pub is_scripted: bool,
    pub harness: Option<String>,
    /// The registry's name for the model, where the run has another.
    pub priced_as: Option<String>,
    /// How many attempts at each task were planned.
    pub num_trials: u32,
    #[serde(flatten)]
    pub own: OwnRun,
}

/// What only our own runs record.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct OwnRun {
    /// The same in all of a run's files, whatever their times.
    pub run_key: Option<String>,
    pub shard: Option<String>,
    /// The same in a journal and in every file and copy that was made from it.
    pub instance: Option<String>,
    pub suite_hash: Option<String>,
    pub requests_hash: Option<String>,
    pub is_journal: bool,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct RecordedEpisode {
    /// Empty if only `task_id` names it.
    pub task: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub task_id: Option<String>,
    pub trial: u32,
    /// Prepared, as every later step expects.
    pub actions: Vec<String>,
    pub error: String,
    pub final_answer: Option<String>,
    #[serde(flatten)]
    pub usage: Usage,
    #[serde(default, skip_serializing_if = "Option::is_none", serialize_with = "as_digest")]
    pub messages: Option<Vec<TranscriptLine>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub duration_ms: Option<u64>,
    /// Each request to a model that played the user, and what they all cost on their day.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub role_usage: Option<Vec<ModelUsage>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub role_cost_usd: Option<f64>,
    #[serde(skip)]
    pub place: Option<Place>,
    /// The answer key that its row repeats, which tells apart two tasks of the same text.
    #[serde(skip)]
    pub stated_key: Option<Vec<String>>,
}

impl RecordedEpisode {
    /// A journal's entry, unless its task was left open.
    fn of_entry(place: Place, entry: Outline<Said>) -> Option<Self> {
        let Outline {
            trial,
            task,
            actions,
            error,
            final_answer,
            usage,
            outage,
            transcript,
            duration_ms,
            ..
        } = entry;
        let mut role_usage = None;
        let mut role_cost_usd = None;
        if !transcript.role_calls.is_empty() {
            let calls = transcript.role_calls.iter();
            role_cost_usd = calls.clone().map(|it| it.usage.cost_usd).sum::<Option<f64>>();
            role_usage = Some(
                calls.map(|it| ModelUsage { model: it.model.clone(), usage: it.usage }).collect(),
            );
        }
        outage.is_none().then_some(RecordedEpisode {
            task,
            task_id: None,
            trial,
            actions,
            error,
            final_answer,
            usage,
            messages: Some(transcript::read(&transcript.messages)),
            duration_ms,
            role_usage,
            role_cost_usd,
            place: Some(place),
            stated_key: None,
        })
    }
    /// `num_actions` counts those of the whole file.
    pub(super) fn read(
        row: &Row<'_>,
        num_actions: &mut usize,
    ) -> Result<RecordedEpisode, InputError> {
        let task_id = row.filled(7).map(|it| it.trim().to_owned());
        if row.text(0).is_empty() && task_id.is_none() {
            return Err(row.error("it has neither a `task` nor a `task_id`"));
        }
        let actions: Vec<_> = row.list(1)?.iter().map(|it| action::prepare(it)).collect();
        *num_actions += actions.len();
        if *num_actions > limits::ACTIONS_IN_FILE {
            return Err(row.error(format!(
                "the file has over {} actions, which is the limit; split it",
                limits::ACTIONS_IN_FILE
            )));
        }
        Ok(RecordedEpisode {
            task: row.text(0).to_owned(),
            task_id,
            actions,
            error: row.filled(2).filter(|it| is_error(it)).unwrap_or_default(),
            final_answer: dump::final_answer(row.text(3)),
            trial: row
                .parsed::<NonZeroU16>(4, "a whole number from 1")?
                .map_or(1, |it| it.get().into()),
            usage: Usage {
                input_tokens: row.parsed(5, "a whole number")?,
                output_tokens: row.parsed(6, "a whole number")?,
                ..Usage::default()
            },
            messages: dump::transcript(row.text(3), row.text(0)),
            duration_ms: None,
            role_usage: None,
            role_cost_usd: None,
            place: Some(row.place),
            stated_key: None,
        })
    }
}

impl ResultsFile {
    /// Reads a results file. A journal supersedes its results file, which need not exist. Only a journal may have no episodes.
    pub fn read(path: &Path) -> Result<Self, InputError> {
        Self::read_as(path, Header::read(path)?)
    }

    pub fn read_as(path: &Path, mut header: Header) -> Result<Self, InputError> {
        let mut other_payments = Vec::new();
        let episodes = if header.own.is_journal {
            let entries = journal::read::<Outline<Said>>(&journal_of(path))?.entries;
            other_payments = Settled::of(&entries).other_payments(&journal_of(path))?;
            entries
                .into_iter()
                .filter_map(|(place, entry)| RecordedEpisode::of_entry(place, entry))
                .collect()
        } else {
            Self::read_episodes(path)?
        };
        header.num_trials = episodes.iter().map(|it| it.trial).fold(header.num_trials, u32::max);
        Ok(ResultsFile { header, episodes, split: Split::default(), other_payments })
    }

    fn read_episodes(path: &Path) -> Result<Vec<RecordedEpisode>, InputError> {
        if gym::model_of_rollouts(path).is_some() {
            return Ok(gym::read_rollouts(path)?.into_iter().map(|it| it.0).collect());
        }
        let mut num_actions = 0;
        let episodes = read_rows(path, &COLUMNS, |row| {
            RecordedEpisode::read(&unescaped(row), &mut num_actions)
        })?;
        if episodes.is_empty() {
            return Err(InputError::new(path, "it holds no episodes"));
        }
        Ok(episodes)
    }

    /// Identifies its content, and so is the same for a file that was copied, zipped or quoted in another way.
    pub fn hash(&self) -> String {
        // Two runs may agree in one domain, and each needs a part of its own.
        match &self.split.parent_file_hash {
            Some(parent) => content_hash(&(self, parent)),
            None => content_hash(self),
        }
    }

    /// Each episode with its place in the file.
    pub fn placed(&self) -> impl Iterator<Item = (Place, &RecordedEpisode)> {
        self.episodes
            .iter()
            .zip(1..)
            .map(|(episode, row)| (episode.place.unwrap_or(Place { row, line: None }), episode))
    }
}

impl Header {
    /// For a file that says nothing of itself.
    pub fn of([model, tool_selection, run_timestamp]: [&str; 3], version: &str) -> Self {
        Header {
            model: model.to_owned(),
            tool_selection: tool_selection.to_owned(),
            run_timestamp: run_timestamp.to_owned(),
            ground_truth_version: version.to_owned(),
            // An empty one, so that it is not taken for a file of 2024.
            sidecar: Some("{}".to_owned()),
            is_scripted: model.starts_with("scripted-"),
            harness: None,
            priced_as: None,
            num_trials: 1,
            own: OwnRun::default(),
        }
    }

    pub fn read(path: &Path) -> Result<Self, InputError> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let [model, tool_selection, run_timestamp] = name_parts(&name).ok_or_else(|| {
            let pattern = "`MODEL_all_YYYY-MM-DD_HH-MM-SS.csv`, with `all` or `domains`";
            InputError::new(path, format!("the name of a results file must be {pattern}; `workbench import FILE --model NAME` takes any name"))
        })?;
        let sidecar_path = sidecar_of(path);
        let is_journal = journal_of(path).exists();
        let sidecar = match is_journal {
            true => Some(journal::read_header(&journal_of(path))?),
            false => sidecar_path
                .exists()
                .then(|| read_json::<Map<String, Value>>(&sidecar_path))
                .transpose()?,
        };
        let version = match sidecar.as_ref().map(|it| it.get("ground_truth_version")) {
            None => layout::FIRST_VERSION,
            Some(None) => layout::CURRENT_VERSION,
            Some(Some(Value::String(version))) => version,
            Some(Some(other)) => {
                let cause = format!("`ground_truth_version` is `{other}`, not a name in quotes");
                return Err(InputError::new(&sidecar_path, cause));
            }
        };
        let said = |key: &str| sidecar.as_ref()?.get(key)?.as_str().map(str::to_owned);
        let spec = match &sidecar {
            Some(header) if said("harness").as_deref() == Some(HARNESS) => {
                let source = if is_journal { journal_of(path) } else { sidecar_path.clone() };
                RunSpec::of_header(&source, header)?
            }
            _ => RunSpec::default(),
        };
        // A file's name cannot hold every model's.
        let model = if spec.name.is_empty() { model } else { spec.name.as_str() };
        let plain =
            Header::of([model, tool_selection, spec.ordering_stamp(run_timestamp)], version);
        let num_trials = spec.num_trials.and_then(|it| u16::try_from(it).ok());
        Ok(Header {
            own: OwnRun {
                run_key: spec.run_key,
                shard: spec.shard,
                instance: spec.instance,
                suite_hash: spec.suite_hash,
                requests_hash: spec.requests_hash,
                is_journal,
            },
            harness: said("harness"),
            priced_as: said("priced_as"),
            num_trials: num_trials.unwrap_or(1).into(),
            is_scripted: plain.is_scripted
                || sidecar
                    .as_ref()
                    .is_some_and(|it| it.get("scripted") == Some(&Value::Bool(true))),
            sidecar: sidecar.as_ref().map(|it| serde_json::json!(it).to_string()),
            ..plain
        })
    }
}

/// An episode is serialised only to be hashed, and its transcript is most of its bytes.
fn as_digest<S: Serializer>(
    messages: &Option<Vec<TranscriptLine>>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let mut digest = Sha256::new();
    for TranscriptLine { role, content, tool } in messages.iter().flatten() {
        for text in [role, content, tool.as_deref().unwrap_or_default()] {
            digest.update(text);
            // No text holds this byte.
            digest.update([0xff]);
        }
    }
    serializer.serialize_str(&format!("{:x}", digest.finalize()))
}

/// A row of results without the apostrophes that made it safe for a spreadsheet, unless it says that its text is exact.
pub(super) fn unescaped<'a>(row: &Row<'a>) -> Row<'a> {
    row.unescaped_if(row.text(8).is_empty())
}

/// Whether the file has the columns of a results file, whatever its name.
pub fn has_results_header(path: &Path) -> bool {
    has_header(path, &COLUMNS)
}

/// Where a results file's sidecar is, if it has one.
pub fn sidecar_of(results_file: &Path) -> PathBuf {
    beside(results_file, "_meta.json")
}

pub fn journal_of(results_file: &Path) -> PathBuf {
    beside(results_file, journal::ENDING)
}

/// The results file that a journal stands for, if this is one.
pub fn of_journal(path: &Path) -> Option<PathBuf> {
    Some(path.with_file_name(format!(
        "{}.csv",
        path.file_name()?.to_str()?.strip_suffix(journal::ENDING)?
    )))
}

/// Leaves out each of a folder's results files whose rows were carried over into a journal, which stands in its place.
pub fn without_carried_over(mut files: Vec<PathBuf>) -> Vec<PathBuf> {
    let agent_of = |file: &Path| {
        let name = file_name(file);
        let [model, tool_selection, _] = name_parts(&name)?;
        Some((model.to_owned(), tool_selection.to_owned()))
    };
    let (journalled, plain): (Vec<&PathBuf>, Vec<&PathBuf>) =
        files.iter().partition(|it| journal_of(it).exists());
    // Few journals have a plain file of the same model beside them, and only those are opened.
    let plain_agents: HashSet<_> = plain.into_iter().map(|it| agent_of(it)).collect();
    let mut carried_over = HashSet::<String>::new();
    for file in journalled.into_iter().filter(|it| plain_agents.contains(&agent_of(it))) {
        // A damaged journal is reported when its episodes are read.
        if let Ok(spec) = RunSpec::read(&journal_of(file)) {
            carried_over.extend(spec.carried_over_from);
        }
    }
    files.retain(|file| {
        let name = file_name(file);
        !carried_over.contains(name.strip_suffix(".gz").unwrap_or(&name))
    });
    files
}

/// Whether an `error` cell with this text means that there was one.
fn is_error(text: &str) -> bool {
    !text.is_empty() && !NO_VALUE.contains(&text)
}

pub fn traces_of(results_file: &Path) -> PathBuf {
    beside(results_file, "_traces.json")
}

fn beside(results_file: &Path, ending: &str) -> PathBuf {
    let name = results_file.file_name().unwrap_or_default().to_string_lossy();
    results_file.with_file_name(format!("{}{ending}", layout::results_stem(&name).unwrap_or(&name)))
}

/// The model, tool selection and timestamp, if this is the name of a results file.
pub fn name_parts(file_name: &str) -> Option<[&str; 3]> {
    let stem = layout::results_stem(file_name)?;
    let name = RunName::of_file(stem)?;
    (name.stem == stem).then_some([name.model, name.tool_selection, name.stamp])
}
