//! Everything that can go wrong in the library.

use std::fmt;
use std::io;
use std::path::{Path, PathBuf};

/// A result whose error is by default ours.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure of the library. Its message says what went wrong, and [`Error::hint`] what to do about it.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A user's file cannot be used.
    #[error(transparent)]
    Input(#[from] InputError),
    /// The job needs a file of the workspace that cannot be used. The text names the file, the place and the cause.
    #[error("{0}")]
    Unreadable(String),
    /// A file or folder could not be made or written.
    #[error("cannot write `{}`: {cause}", path.display())]
    Write { path: PathBuf, cause: io::Error },
    /// The stream that results go to failed.
    #[error("cannot write the output: {0}")]
    Output(#[from] io::Error),
    /// DuckDB's own message.
    #[error("{message}")]
    Sql { message: String },
    /// A result has no form in the format that was asked for.
    #[error("cannot convert the result: {0}")]
    Conversion(String),
    /// Another process has the store open.
    #[error("the store `{}` is in use by {holder}", path.display())]
    StoreHeld { path: PathBuf, holder: String },
    /// The store's file is corrupt or cut short, in DuckDB's words.
    #[error("{0}")]
    StoreDamaged(String),
    /// The store's disk has no room.
    #[error("{0}")]
    DiskFull(String),
    /// A later release wrote the store.
    #[error("the store `{}` has schema version {found}, and this release reads up to {supported}", path.display())]
    StoreTooNew { path: PathBuf, found: usize, supported: usize },
    /// The store cannot be made or opened.
    #[error("cannot open the store `{}`: {cause}", path.display())]
    StoreUnavailable { path: PathBuf, cause: String },
    /// Nothing of this kind has this name.
    #[error("there is no {kind} `{name}`")]
    Unknown { kind: &'static str, name: String, known: Vec<String> },
    /// The name fits several runs.
    #[error("`{name}` could be any of {} runs", runs.len())]
    Ambiguous { name: String, runs: Vec<String> },
    /// The task is in the run's suite, but has no episode.
    #[error("run `{run_id}` did not answer `{task_id}`")]
    Unanswered { run_id: String, task_id: String },
    /// Runs on different suites cannot be compared.
    #[error("one run is on suite `{first}` and the other on `{second}`, so they share no task")]
    DifferentSuites { first: String, second: String },
    /// The job needs one suite, and there are several.
    #[error("there are several suites to choose from")]
    SuiteNeeded { known: Vec<String> },
    /// The store has none of what the job works on.
    #[error("the store has no {0}")]
    Nothing(String),
    /// The output would replace something that another program or a person wrote.
    #[error("`{}` is already there, and workbench cannot tell that it wrote it", path.display())]
    WouldReplace { path: PathBuf },
    /// Generating would replace a file.
    #[error("`{}` is already there", path.strip_prefix(".").unwrap_or(path).display())]
    WouldOverwrite { path: PathBuf },
    /// What is to be removed would come back with the next command.
    #[error("`{name}` is read from the workspace's own files")]
    InWorkspace { name: String },
    /// What is to be removed comes with the program.
    #[error("`{name}` is built in")]
    BuiltIn { name: String },
    /// A run cannot start as it is set up.
    #[error("{0}")]
    Setting(String),
    /// A setting differs, so old and new verdicts would not be comparable.
    #[error("run `{run_id}` had the {name} `{saved}`, but `{given}` was given")]
    SettingChanged { run_id: String, name: String, saved: String, given: String },
    /// Nothing says where to send this model's requests.
    #[error("the registry has no route for `{model}`")]
    NoRoute { model: String, known: Vec<String> },
    /// Scoring left episodes without exactly one verdict under each rule set, which is a fault of this program.
    #[error(
        "scoring left {num_episodes} episodes without exactly one verdict, so the store is left as it was"
    )]
    Unjudged { num_episodes: u64 },
    /// A run was cut off after it had begun. What it had finished is in its journals.
    #[error("{cause}")]
    RunCutOff { cause: Box<Error> },
    /// `git clone` failed.
    #[error("cannot clone `{url}`: {cause}")]
    Clone { url: String, cause: String },
}

/// What is wrong with a file, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct InputError {
    pub path: PathBuf,
    pub place: Option<Place>,
    pub cause: String,
}

/// A row of a table, counted from 1 below the header, and the line of the file that it starts on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Place {
    pub row: usize,
    pub line: Option<u64>,
}

impl Error {
    /// What the user can do about it.
    pub fn hint(&self) -> Option<String> {
        Some(match self {
            Error::Sql { message } if message.starts_with("Catalog Error: Table with name") => {
                "`show tables` lists the views, and `items` is the one to start from".to_owned()
            }
            Error::StoreDamaged(_) => {
                "the store is damaged; move it away, and the next command rebuilds it".to_owned()
            }
            Error::DiskFull(_) | Error::Write { .. } if self.is_full_disk() => {
                "nothing is lost; make room on that disk, and run the command again".to_owned()
            }
            // When one of DuckDB's threads fails, the reader sometimes hears only of the stop.
            Error::Sql { .. } if self.has_sql_class("INTERRUPT") => {
                "the query failed part-way; `create temp table t as` before it shows the cause"
                    .to_owned()
            }
            Error::Unreadable(_) => "mend that file, or move it out of the workspace".to_owned(),
            Error::Conversion(_) => "cast the column to `varchar`".to_owned(),
            Error::StoreHeld { .. } => {
                "close it there, or open it read-only, which blocks nothing".to_owned()
            }
            Error::StoreTooNew { .. } => "upgrade, or use another with `--store FILE`".to_owned(),
            Error::StoreUnavailable { .. } => "choose another with `--store FILE`".to_owned(),
            Error::Unknown { name, known, .. } if !known.is_empty() => {
                format!("choose from {}", choices(known, name))
            }
            Error::Ambiguous { runs, .. } => format!("choose from {}, or give enough of one to tell", choices(runs, "")),
            Error::SuiteNeeded { known } => {
                format!("pass `--suite` with one of {}", choices(known, ""))
            }
            Error::Nothing(_) => {
                "name a workspace with `-C DIR`, or bring data in with `workbench import`"
                    .to_owned()
            }
            Error::WouldReplace { .. } => "pass `--force`, or choose a path with `-o`".to_owned(),
            Error::WouldOverwrite { .. } => {
                "pass `--force` to replace the sandbox and the current tasks, or choose another workspace with `-o`".to_owned()
            }
            Error::SettingChanged { name, .. } => {
                let remedy = match name.as_str() {
                    "suite" => "give the same `--suite` (an edit makes another suite)",
                    "faults" => "give the same `--faults` and `--seed`",
                    _ => "give the same",
                };
                format!("{remedy}, or omit `--resume` to start a new run")
            }
            Error::NoRoute { model, known } => format!("name its endpoint with `--base-url`, or choose from {}", choices(known, model)),
            Error::RunCutOff { cause } => format!(
                "the finished episodes are kept; {}, and run the command again with `--resume`, so that they are not paid for twice",
                if cause.is_full_disk() { "make room on that disk" } else { "mend that" }
            ),
            Error::Unjudged { .. } => "this is a bug in workbench; please report it".to_owned(),
            Error::BuiltIn { .. } => "it goes by itself when there is another suite".to_owned(),
            Error::InWorkspace { .. } => {
                "move them out of `data/`, and their rows go too".to_owned()
            }
            Error::Input(_)
            | Error::DiskFull(_)
            | Error::Write { .. }
            | Error::Output(_)
            | Error::Sql { .. }
            | Error::Unknown { .. }
            | Error::Setting(_)
            | Error::Unanswered { .. }
            | Error::DifferentSuites { .. }
            | Error::Clone { .. } => return None,
        })
    }

    fn is_full_disk(&self) -> bool {
        match self {
            Error::Write { cause, .. } => is_lack_of_room(cause),
            other => matches!(other, Error::DiskFull(_)),
        }
    }

    /// Whether the fault lies with the file or the disk, whatever SQL was running.
    pub fn is_about_the_store(&self) -> bool {
        matches!(self, Error::StoreDamaged(_) | Error::DiskFull(_))
            || self.has_sql_class("TransactionContext")
            || self.has_sql_class("FATAL")
    }

    /// The error for a task that a suite lacks. `ids` are the suite's tasks, with each domain's together.
    pub fn unknown_task(task_id: &str, ids: &[String]) -> Error {
        let is_numbered_alike = |left: &String, right: &String| {
            let domain = |id: &str| id.rsplit_once('-').map(|it| it.0.to_owned());
            domain(left).is_some() && domain(left) == domain(right)
        };
        let span = |ids: &[String]| match ids {
            [first, .., last] => format!("{first}` to `{last}"),
            _ => ids.concat(),
        };
        let known = ids.chunk_by(is_numbered_alike).map(span).collect();
        Error::Unknown { kind: "task", name: task_id.to_owned(), known }
    }

    /// This error as the cause of [`Error::RunCutOff`].
    pub fn cutting_off_run(self) -> Error {
        Error::RunCutOff { cause: self.into() }
    }

    /// A function for `map_err` that makes an [`Error::Write`] for this path.
    pub fn writing(path: &Path) -> impl Fn(io::Error) -> Error {
        move |cause| Error::Write { path: path.to_owned(), cause }
    }
}

/// A list of names for a hint. If it would be long, it has only the few that are most like the `given` one.
fn choices(known: &[String], given: &str) -> String {
    const MAX_LENGTH: usize = 100;
    let mut names: Vec<String> = known.iter().map(|name| format!("`{name}`")).collect();
    if names.len() <= 2 || names.join(", ").len() <= MAX_LENGTH + 40 {
        return names.join(", ");
    }
    let given = format!("`{}", crate::excerpt(given));
    names.sort_by_cached_key(|name| (-1e6 * strsim::jaro_winkler(name, &given)) as i64);
    let fits = |count: &usize| names[..*count].join(", ").len() <= MAX_LENGTH;
    let count = (1..names.len()).take_while(fits).last().unwrap_or(1);
    // The rest are not counted, since one of them may stand for a whole range of tasks.
    format!("{} and others", names[..count].join(", "))
}

/// Whether a write failed because of a full disk, a quota or a limit on a file's size.
pub fn is_lack_of_room(cause: &io::Error) -> bool {
    use io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
    matches!(cause.kind(), StorageFull | QuotaExceeded | FileTooLarge)
}

impl InputError {
    pub fn new(path: &Path, cause: impl fmt::Display) -> Self {
        InputError { path: path.to_owned(), place: None, cause: cause.to_string() }
    }

    pub fn at(path: &Path, place: Place, cause: impl fmt::Display) -> Self {
        InputError { place: Some(place), ..InputError::new(path, cause) }
    }

    /// Blames this file for a failure that was met while reading it, unless the failure names a file already.
    pub fn of(path: &Path, error: Error) -> Self {
        match error {
            Error::Input(error) => error,
            other => InputError::new(path, other),
        }
    }

    /// The same error with its path from `root`, which stays true wherever it is shown later.
    pub fn within(self, root: &Path) -> Self {
        InputError { path: self.path.strip_prefix(root).unwrap_or(&self.path).to_owned(), ..self }
    }
}

impl fmt::Display for InputError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.path.strip_prefix(".").unwrap_or(&self.path).display())?;
        if let Some(place) = self.place {
            write!(f, ", {place}")?;
        }
        write!(f, ": {}", self.cause)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "row {}", self.row)?;
        if let Some(line) = self.line {
            write!(f, " (line {line})")?;
        }
        Ok(())
    }
}

impl From<arrow::error::ArrowError> for Error {
    fn from(error: arrow::error::ArrowError) -> Self {
        match error {
            arrow::error::ArrowError::IoError(_, cause) => Error::Output(cause),
            other => Error::Conversion(other.to_string()),
        }
    }
}

impl From<parquet::errors::ParquetError> for Error {
    fn from(error: parquet::errors::ParquetError) -> Self {
        Error::Conversion(error.to_string())
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        if error.is_io() {
            Error::Output(error.into())
        } else {
            Error::Conversion(error.to_string())
        }
    }
}

impl From<csv::Error> for Error {
    fn from(error: csv::Error) -> Self {
        match error.into_kind() {
            csv::ErrorKind::Io(cause) => Error::Output(cause),
            other => Error::Conversion(format!("{other:?}")),
        }
    }
}
