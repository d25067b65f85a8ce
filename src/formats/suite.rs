//! A suite's files: the sandbox tables, the task files and an optional manifest.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::civil::{Date, DateTime};
use serde::{Deserialize, Serialize};

use super::table_file::{Column, has_header, read_rows};
use super::text_file::read_json;
use super::{action, content_hash, excerpt, layout, read_text, results};
use crate::error::{InputError, Place};
use crate::sandbox::{Cell, Row, Sandbox, Table};

const TASK_COLUMNS: [Column<'_>; 5] = [
    Column { names: &["task", "query"], is_required: true },
    Column { names: &["outcome", "answer"], is_required: true },
    Column { names: &["base_template"], is_required: false },
    Column { names: &["chosen_template"], is_required: false },
    Column { names: &["domains"], is_required: false },
];

/// A sandbox with its tasks.
#[derive(Clone, Debug)]
pub struct Suite {
    pub sandbox: Sandbox,
    pub tasks: Vec<Task>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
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
    /// Why nothing can be scored against the answer key.
    #[serde(skip_serializing)]
    pub key_error: Option<String>,
    #[serde(skip)]
    pub origin: (PathBuf, Place),
}

/// What a suite says about itself. Upstream's suites have no manifest.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Manifest {
    pub name: Option<String>,
    pub clock: Option<DateTime>,
}

impl Suite {
    /// Covers what the files say and not how they are laid out or quoted.
    pub fn hash(&self) -> String {
        let tables = Table::ALL.map(|table| self.sandbox.rows(table));
        content_hash(&(self.sandbox.clock().to_string(), tables, &self.tasks))
    }

    /// Covers all that an agent meets, and so not the answer keys.
    pub fn requests_hash(&self) -> String {
        let tables = Table::ALL.map(|table| self.sandbox.rows(table));
        let requests: Vec<_> = self.tasks.iter().map(|task| (&task.task_id, &task.task)).collect();
        content_hash(&(self.sandbox.clock().to_string(), tables, requests))
    }
}

impl Manifest {
    /// The manifest in a folder of task files, or the default if there is none.
    pub fn read(folder: &Path) -> Result<Manifest, InputError> {
        let path = folder.join(layout::MANIFEST);
        let manifest: Manifest =
            if path.exists() { read_json(&path)? } else { Manifest::default() };
        if manifest.name.as_ref().is_some_and(|name| name.trim().is_empty()) {
            return Err(InputError::new(&path, "`name` is empty"));
        }
        if manifest.clock.is_some_and(|clock| !(1000..9000).contains(&clock.year())) {
            return Err(InputError::new(&path, "the year of `clock` is not from 1000 to 8999"));
        }
        Ok(manifest)
    }
}

/// Reads the six sandbox files under a workspace's root.
pub fn read_sandbox(root: &Path) -> Result<Sandbox, InputError> {
    let mut sandbox = Sandbox::new(Sandbox::DEFAULT_CLOCK);
    for (table, file) in layout::SANDBOX_FILES {
        let path = root.join(file);
        let rows = if table == Table::Directory {
            read_directory(&path)
        } else {
            read_table(&path, table)
        };
        rows?.into_iter().for_each(|row| sandbox.push(table, row));
    }
    Ok(sandbox)
}

/// Reads task files, one for each domain.
pub fn read_tasks(files: &[PathBuf]) -> Result<Vec<Task>, InputError> {
    let mut by_domain = BTreeMap::new();
    for path in files {
        if let Some(other) = by_domain.insert(domain_of(path), path) {
            let cause = format!("`{}` holds the tasks of the same domain", other.display());
            return Err(InputError::new(path, cause));
        }
    }
    let domains = by_domain.into_iter().map(|(domain, path)| read_task_file(path, &domain));
    Ok(domains.collect::<Result<Vec<_>, _>>()?.concat())
}

/// Whether the file is named like a task file or has the header of one.
pub fn is_task_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    layout::TASK_FILE_ENDINGS.iter().any(|ending| name.contains(ending))
        || (results::name_parts(&name).is_none() && has_header(path, &TASK_COLUMNS))
}

pub fn domain_of(task_file: &Path) -> String {
    let name = task_file.file_name().unwrap_or_default().to_string_lossy();
    let stem = layout::csv_stem(&name).unwrap_or(&name);
    layout::TASK_FILE_ENDINGS.iter().find_map(|it| stem.strip_suffix(it)).unwrap_or(stem).to_owned()
}

fn read_task_file(path: &Path, domain: &str) -> Result<Vec<Task>, InputError> {
    let tasks = read_rows(path, &TASK_COLUMNS, |row| {
        let key =
            row.list(1).map(|key| key.iter().map(|it| action::prepare(it)).collect::<Vec<_>>());
        Ok(Task {
            domain: domain.to_owned(),
            task_id: format!("{domain}-{:03}", row.place.row - 1),
            task: row.filled(0).ok_or_else(|| row.error("`task` is empty"))?,
            base_template: row.filled(2),
            chosen_template: row.filled(3),
            task_domains: row.filled(4).map(|_| row.list(4)).transpose()?,
            key_error: key.as_ref().err().map(|error| error.cause.clone()),
            ground_truth_actions: key.ok(),
            origin: (path.to_owned(), row.place),
        })
    })?;
    if tasks.is_empty() { Err(InputError::new(path, "it holds no tasks")) } else { Ok(tasks) }
}

fn read_table(path: &Path, table: Table) -> Result<Vec<Row>, InputError> {
    let names = table.columns();
    let columns: Vec<_> =
        names.chunks(1).map(|names| Column { names, is_required: true }).collect();
    read_rows(path, &columns, |row| {
        let cell = |(at, name): (usize, &&str)| {
            let text = row.text(at);
            sandbox_cell(name, text)
                .map_err(|form| row.error(format!("`{name}` is `{}`, not {form}", excerpt(text))))
        };
        names.iter().enumerate().map(cell).collect()
    })
}

/// The cell, or the form that it should have. Tools compare dates as text, so one that a spreadsheet
/// has rewritten would silently change what they find.
fn sandbox_cell(column: &str, text: &str) -> Result<Cell, &'static str> {
    let is_date = || text.get(..10).is_some_and(|it| Date::strptime("%Y-%m-%d", it).is_ok());
    let has_lost_zeros = |width| {
        let digits = text.trim().trim_end_matches(".0");
        digits.len() < width && digits.bytes().all(|it| it.is_ascii_digit())
    };
    match column {
        "user_engaged" => match text.trim().to_lowercase().as_str() {
            "true" => Ok(Some("True".to_owned())),
            "false" | "" => Ok(Some("False".to_owned())),
            _ => Err("`True` or `False`"),
        },
        _ if text.is_empty() => Ok(None),
        "event_id" | "email_id" | "task_id" | "customer_id" if has_lost_zeros(8) => Err(
            "eight digits; a spreadsheet strips the zeros from ids unless it reads the column as text",
        ),
        "visitor_id" if has_lost_zeros(4) => Err(
            "four digits; a spreadsheet strips the zeros from ids unless it reads the column as text",
        ),
        "customer_phone" if text.contains("E+") => {
            Err("a phone number; a spreadsheet has turned it into a float")
        }
        "event_start" | "sent_datetime"
            if DateTime::strptime("%Y-%m-%d %H:%M:%S", text).is_err() || text.len() != 19 =>
        {
            Err("`YYYY-MM-DD HH:MM:SS`")
        }
        "due_date" | "last_contact_date" | "follow_up_by" | "date_of_visit" if !is_date() => {
            Err("`YYYY-MM-DD`")
        }
        "duration" | "page_views" if text.parse::<i64>().is_err() => Err("a whole number"),
        "session_duration_seconds" if text.parse::<f64>().is_err() => Err("a number"),
        _ => Ok(Some(text.to_owned())),
    }
}

fn read_directory(path: &Path) -> Result<Vec<Row>, InputError> {
    let text = read_text(path)?.replace("\r\n", "\n");
    let is_wrapping = |it: char| it.is_whitespace() || matches!(it, '"' | ',' | ';');
    let lines = text.split(['\n', '\r']).map(|line| line.trim_matches(is_wrapping)).zip(1..);
    let address = |(at, (text, line)): (usize, (&str, u64))| {
        if text.contains('@') && !text.contains([',', ';', '\t', ' ']) {
            return Ok(vec![Some(text.to_owned())]);
        }
        let cause = format!("`{}` is not one mail address; this file has no header", excerpt(text));
        Err(InputError::at(path, Place { row: at + 1, line: Some(line) }, cause))
    };
    lines.filter(|(text, _)| !text.is_empty()).enumerate().map(address).collect()
}
