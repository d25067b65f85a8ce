//! A suite's task files and its optional manifest.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use jiff::civil::DateTime;
use serde::{Deserialize, Serialize};
use workbench_core::error::InputError;
use workbench_core::table_file::{Column, has_header, read_rows};
use workbench_core::text_file::read_json;
use workbench_core::{content_hash, file_name, read_text, records};

use super::cases::Case;
use super::{layout, results, task_lines};
use crate::action;
use crate::conversation::User;
use crate::sandbox::{Own, Sandbox, Table};

const TASK_COLUMNS: [Column<'_>; 5] = [
    Column::required(&["task", "query"]),
    Column::required(&["outcome", "answer"]),
    Column::optional(&["base_template"]),
    Column::optional(&["chosen_template"]),
    Column::optional(&["domains"]),
];

/// A sandbox with its tasks.
#[derive(Clone, Debug)]
pub struct Suite {
    pub sandbox: Sandbox,
    pub tasks: Vec<Task>,
    pub caps: Caps,
    /// The rule set that its manifest names. It changes no verdict, and so is no part of the hash.
    pub rules: Option<String>,
}

/// What a suite allows an episode, unless a run says otherwise.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub struct Caps {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_turns: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_limit_s: Option<u32>,
}

/// A request with its answer key. Later fields are not serialised when empty, so a suite that lacks them keeps its hash.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Task {
    pub domain: String,
    /// The domain and the task's row in its file, from 0, such as `calendar-007`.
    pub task_id: String,
    pub task: String,
    pub base_template: Option<String>,
    pub chosen_template: Option<String>,
    pub task_domains: Option<Vec<String>>,
    /// The prepared actions of the answer key. `None` if its cell cannot be read.
    pub ground_truth_actions: Option<Vec<String>>,
    /// The final reply must give one of these.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_answers: Option<Vec<String>>,
    /// A query over the final state. It must find a row, and the rows that it finds may have been changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub check_sql: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hard_case: Option<Case>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub simulated_user: Option<User>,
    /// The agent must say a phrase from each of these lists.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub must_say: Option<Vec<Vec<String>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub must_not_say: Option<Vec<String>>,
    /// The columns that are not compared with the key's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ignore_columns: Option<Vec<String>>,
    /// The probes that it is meant to let through.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub may_pass: Option<Vec<Probe>>,
    /// Why nothing can be scored against the answer key.
    #[serde(skip_serializing)]
    pub key_error: Option<String>,
    /// Its file and row, as an error starts.
    #[serde(default, skip_serializing)]
    pub origin: Option<String>,
}

/// A way of answering that deserves no credit, with which `audit` tries a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub enum Probe {
    #[serde(rename = "doing nothing")]
    DoingNothing,
    #[serde(rename = "saying everything")]
    SayingEverything,
}

/// What a suite says about itself. Upstream's suites have no manifest.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Manifest {
    pub name: Option<String>,
    pub clock: Option<DateTime>,
    /// The domains that make up the suite, where its folder may hold other task files too.
    pub domains: Option<Vec<String>>,
    /// The rule set by which it is scored unless another is asked for.
    pub rules: Option<String>,
    /// The rules that the agent is shown. In the file, it may be the name of a text file beside the manifest.
    pub policy: Option<String>,
    /// The tools and toolkits that the agent is offered, if not all.
    pub tools: Option<Vec<String>>,
    /// `generate` sets this while it replaces the files, and clears it last.
    #[serde(default)]
    pub is_half_written: bool,
    /// Set in a copy of ours whose CSV files have apostrophes before formulas, which are no part of the suite.
    #[serde(default)]
    pub has_escaped_formulas: bool,
    #[serde(flatten)]
    pub caps: Caps,
}

impl Suite {
    /// A hash of what the files say, and not of how they are laid out or quoted.
    pub fn hash(&self) -> String {
        self.hash_with(&self.tasks)
    }

    /// A hash of all that an agent meets, and so not of the answer keys.
    pub fn requests_hash(&self) -> String {
        let requests: Vec<_> = self.tasks.iter().map(|task| (&task.task_id, &task.task)).collect();
        let users: Vec<_> = self.tasks.iter().map(|task| &task.simulated_user).collect();
        if users.iter().all(|user| user.is_none()) {
            return self.hash_with(requests);
        }
        let scripts: Vec<_> = users
            .into_iter()
            .map(|user| user.as_ref().map(|it| (&it.facts, &it.replies)))
            .collect();
        self.hash_with((requests, scripts))
    }

    fn hash_with(&self, tasks: impl Serialize) -> String {
        let usual = (
            self.sandbox.clock().to_string(),
            Table::ALL.map(|table| self.sandbox.rows(table)),
            tasks,
        );
        if self.sandbox.own == Own::default() && self.caps == Caps::default() {
            return content_hash(&usual);
        }
        content_hash(&(usual, &self.sandbox.own, self.caps))
    }
}

impl Task {
    /// Whether more than its answer key decides it.
    pub fn has_requirement(&self) -> bool {
        self.expected_answers.is_some()
            || self.check_sql.is_some()
            || self.has_conversation()
            || self.ignore_columns.is_some()
            || self.may_pass.is_some()
    }

    /// Whether it has a user, or phrases to say or to avoid.
    pub fn has_conversation(&self) -> bool {
        self.simulated_user.is_some() || self.must_say.is_some() || self.must_not_say.is_some()
    }

    /// Whether its check may read the episode's `calls` or `replies`.
    pub fn may_read_logs(&self) -> bool {
        self.check_sql.as_ref().is_some_and(|it| regex!(r"(?i)\b(calls|replies)\b").is_match(it))
    }

    /// Whether its verdict can depend on the final reply.
    pub fn reads_final_reply(&self) -> bool {
        self.expected_answers.is_some() || self.has_conversation() || self.may_read_logs()
    }
}

impl Manifest {
    /// The manifest in a folder of task files, or the default if there is none.
    pub fn read(folder: &Path) -> Result<Manifest, InputError> {
        let path = folder.join(layout::MANIFEST);
        let mut manifest: Manifest =
            if path.exists() { read_json(&path)? } else { Manifest::default() };
        if manifest.is_half_written {
            let cause = "`generate` was stopped half way, so the files are of two suites; run it again with `--force`";
            return Err(InputError::new(&path, cause));
        }
        if manifest.name.as_ref().is_some_and(|name| name.trim().is_empty()) {
            return Err(InputError::new(&path, "`name` is empty"));
        }
        if manifest.clock.is_some_and(|clock| !(1000..9000).contains(&clock.year())) {
            return Err(InputError::new(&path, "the year of `clock` is not from 1000 to 8999"));
        }
        if [manifest.caps.max_turns, manifest.caps.time_limit_s].contains(&Some(0)) {
            return Err(InputError::new(&path, "`max_turns` and `time_limit_s` must be above 0"));
        }
        if manifest.tools.as_ref().is_some_and(Vec::is_empty) {
            return Err(InputError::new(&path, "`tools` is empty; leave it out to offer all"));
        }
        manifest.policy = manifest.policy.map(|it| policy_text(&path, &it)).transpose()?;
        Ok(manifest)
    }
}

/// Whether a manifest's `policy` would be taken for the name of a file.
pub fn is_policy_file(name: &str) -> bool {
    regex!(r"(?i)\A\S+\.(md|txt)\z").is_match(name)
}

/// The text of the `policy` in the manifest at `path`.
fn policy_text(path: &Path, policy: &str) -> Result<String, InputError> {
    let mut text = policy.to_owned();
    if is_policy_file(policy) {
        let file = path.with_file_name(policy);
        // A manifest may be somebody else's, and must not put any other file of this machine into a prompt.
        if policy.contains(['/', '\\', ':']) || file.is_symlink() || !file.is_file() {
            let cause = format!("`policy` names `{policy}`, which is no file beside the manifest");
            return Err(InputError::new(path, cause));
        }
        text = read_text(&file)?;
    }
    match text.replace("\r\n", "\n").trim() {
        "" => Err(InputError::new(path, "`policy` is empty")),
        policy => Ok(policy.to_owned()),
    }
}

/// Whether the manifest in this folder of task files says that the suite's CSV files were made safe for a spreadsheet.
pub fn has_escaped_formulas(folder: &Path) -> bool {
    Manifest::read(folder).is_ok_and(|manifest| manifest.has_escaped_formulas)
}

/// Those of a folder's task files that are no part of its suite, such as a subset or a rewording of it.
///
/// Unless the manifest lists the domains, that is any file beside upstream's six, or one that only repeats the
/// requests or the answer keys of those that are there.
pub fn extra_files(folder: &Path, files: &[PathBuf]) -> Vec<PathBuf> {
    let listed = Manifest::read(folder).ok().and_then(|manifest| manifest.domains);
    let domains = listed.clone().unwrap_or_else(|| layout::DOMAINS.map(str::to_owned).into());
    let (usual, mut others): (Vec<_>, Vec<_>) =
        files.iter().cloned().partition(|it| domains.contains(&domain_of(it)));
    if usual.is_empty() {
        return Vec::new();
    }
    if others.is_empty() || listed.is_some() || usual.len() >= domains.len() {
        return others;
    }
    let tasks = read_tasks(&usual, folder).unwrap_or_default();
    let (requests, keys): (HashSet<_>, HashSet<_>) =
        tasks.iter().map(|it| (&it.task, &it.ground_truth_actions)).unzip();
    others.retain(|file| {
        let tasks = read_task_file(file, "", folder).unwrap_or_default();
        // An empty answer key is in most suites, so by itself it is no sign of a copy.
        let may_be_copy =
            |it: &Task| requests.contains(&it.task) || it.ground_truth_actions != Some(Vec::new());
        !tasks.iter().any(Task::has_requirement)
            && tasks.iter().any(may_be_copy)
            && tasks.iter().all(|it| keys.contains(&it.ground_truth_actions))
    });
    others
}

/// Reads task files, one for each domain. A task's origin is given from `root`.
pub fn read_tasks(files: &[PathBuf], root: &Path) -> Result<Vec<Task>, InputError> {
    let mut by_domain = BTreeMap::new();
    for path in files {
        if let Some(other) = by_domain.insert(domain_of(path), path) {
            let cause = format!("`{}` holds the tasks of the same domain", other.display());
            return Err(InputError::new(path, cause));
        }
    }
    let domains = by_domain.into_iter().map(|(domain, path)| read_task_file(path, &domain, root));
    Ok(domains.collect::<Result<Vec<_>, _>>()?.concat())
}

/// Whether the file is named like a task file or has the header of one.
pub fn is_task_file(path: &Path) -> bool {
    let name = file_name(path);
    layout::TASK_FILE_ENDINGS.iter().any(|ending| name.contains(ending))
        || (results::name_parts(&name).is_none()
            && ((has_header(path, &TASK_COLUMNS) && !holds_scored_answers(path))
                || (task_lines::is_task_lines(path)
                    && task_lines::read(path, "", path).is_ok_and(|it| !it.is_empty()))))
}

/// Whether a table's `answer` is what a model said, with a score beside it, and so is no answer key.
fn holds_scored_answers(path: &Path) -> bool {
    has_header(path, &[Column::required(&["score", "reward", "correct"])])
        && !read_task_table(path, "", path)
            .is_ok_and(|tasks| tasks.iter().any(|it| it.ground_truth_actions.is_some()))
}

pub fn domain_of(task_file: &Path) -> String {
    let name = file_name(task_file);
    let stem = layout::results_stem(&name).unwrap_or(&name);
    layout::TASK_FILE_ENDINGS.iter().find_map(|it| stem.strip_suffix(it)).unwrap_or(stem).to_owned()
}

fn read_task_file(path: &Path, domain: &str, root: &Path) -> Result<Vec<Task>, InputError> {
    let tasks = if records::is_records_file(path) {
        task_lines::read(path, domain, root)?
    } else {
        read_task_table(path, domain, root)?
    };
    if tasks.is_empty() { Err(InputError::new(path, "it holds no tasks")) } else { Ok(tasks) }
}

fn read_task_table(path: &Path, domain: &str, root: &Path) -> Result<Vec<Task>, InputError> {
    let is_escaped = path.parent().is_some_and(has_escaped_formulas);
    read_rows(path, &TASK_COLUMNS, |row| {
        let row = &row.unescaped_if(is_escaped);
        let key =
            row.list(1).map(|key| key.iter().map(|it| action::prepare(it)).collect::<Vec<_>>());
        Ok(Task {
            domain: domain.to_owned(),
            task_id: format!("{domain}-{:03}", row.place.row - 1),
            task: row.filled(0).ok_or_else(|| row.error("`task` is empty"))?,
            base_template: row.filled(2),
            chosen_template: row.filled(3),
            task_domains: row.filled(4).map(|_| row.list(4)).transpose()?,
            key_error: key.as_ref().err().map(|error| error.clone().within(root).to_string()),
            ground_truth_actions: key.ok(),
            origin: Some(row.error("").within(root).to_string()),
            ..Task::default()
        })
    })
}
