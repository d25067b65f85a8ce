//! `workbench query` in a terminal: the shell, and rows laid out to fit.

mod editing;
mod layout;
mod session;
mod statements;

use std::fs::DirBuilder;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use editing::Names;
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Editor};
use session::Session;
use workbench_core::counted;

use super::output::Format;
use super::{Location, messages, terminal};
use crate::store::Store;
use crate::{Error, Rows};

const PROMPT: &str = "workbench> ";
const HISTORY_SIZE: usize = 1000;
/// No further row of a table is begun after this many lines, until `.lines` says otherwise.
const MAX_LINES: usize = 200;
/// The width of a terminal that does not tell its own.
const USUAL_WIDTH: usize = 80;

const HELP: &str = "\
show tables;     List every view, with what one row of it is
describe items;  List a view's columns, with their meanings
from items;      Run any SQL. It ends at a semicolon
.macros          List the macros, such as compare_runs
.lines N         Show about N lines of a result, or all if 0
Tab              Complete a view, a macro or a column
Up, Ctrl-R       Go back through the history, or search it
Ctrl-C           Stop a query, or clear the line
Ctrl-D, .quit    Leave";

struct Shell<'a> {
    session: Session<'a>,
    editor: Editor<Names, FileHistory>,
    format: Format,
    max_lines: usize,
}

/// Whether somebody is at a terminal, to type and to read.
pub fn is_possible() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal()
}

/// Answers statements until the user leaves.
pub fn run(location: &Location, format: Format, output: &mut dyn Write) -> Result<()> {
    let config = Config::builder()
        .max_history_size(HISTORY_SIZE)?
        .completion_type(CompletionType::List)
        .build();
    let editor = Editor::with_config(config)?;
    let mut shell =
        Shell { session: Session::start(location)?, editor, format, max_lines: MAX_LINES };
    shell.learn_names()?;
    let mut history = history_file();
    if let Some(path) = &history
        && path.exists()
        && let Err(cause) = shell.editor.load_history(path)
    {
        messages::warning(format!("cannot read the history in `{}`: {cause}", path.display()));
    }
    messages::done("End SQL with `;`. Try `show tables;` or `.help`. Ctrl-D leaves.");
    loop {
        let entry = match shell.editor.readline(PROMPT) {
            Ok(entry) => entry,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => return Ok(()),
            Err(other) => return Err(other.into()),
        };
        if regex!(r"(?i)\A\s*(\.?(quit|exit)|\\q)[\s;]*\z").is_match(&entry) {
            return Ok(());
        }
        if shell.editor.add_history_entry(entry.trim())?
            && let Some(path) = &history
            && let Err(cause) = shell.save_history(path)
        {
            messages::warning(format!("cannot keep the history in `{}`: {cause}", path.display()));
            history = None;
        }
        let outcome = shell.answer(&entry, output);
        output.flush()?;
        if let Err(error) = outcome {
            messages::error(&error, error.downcast_ref().and_then(Error::hint));
        }
    }
}

/// The SQL to run for one that was given on the command line. A terminal's tables get the shell's descriptions.
pub fn described(sql: String, format: Format) -> String {
    if format == Format::Table && terminal::WIDTH.get().is_some() {
        return statements::with_descriptions(&sql);
    }
    sql
}

/// Writes all the rows. A terminal's tables are laid out as in the shell.
pub fn write_rows(rows: Rows<'_>, format: Format, output: &mut dyn Write) -> Result<()> {
    match terminal::WIDTH.get() {
        Some(width) if format == Format::Table => {
            layout::write_rows(rows, *width, usize::MAX, output).map(drop)
        }
        _ => format.write_rows(rows, output),
    }
}

impl Shell<'_> {
    fn answer(&mut self, entry: &str, output: &mut dyn Write) -> Result<()> {
        if !is_command(entry) {
            return self.run_statements(&statements::split(entry).unwrap_or(vec![entry]), output);
        }
        let command = entry.trim().trim_end_matches(';').to_lowercase();
        match command.split_whitespace().collect::<Vec<_>>()[..] {
            [".help" | "help"] => writeln!(output, "{HELP}")?,
            [".tables"] => self.run_statements(&[statements::TABLES], output)?,
            [".macros"] => self.run_statements(&[sql!("report/catalogue", "macros")], output)?,
            [".lines", number] => match number.parse::<usize>() {
                Ok(0) => self.max_lines = usize::MAX,
                Ok(number) => self.max_lines = number,
                Err(_) => bail!("`.lines` takes a whole number, and not `{number}`"),
            },
            _ => bail!("`{command}` is not a command; `.help` lists them"),
        }
        Ok(())
    }

    /// Shows each statement's result, and stops at the first that fails.
    fn run_statements(&mut self, statements: &[&str], output: &mut dyn Write) -> Result<()> {
        if statements.is_empty() {
            return Ok(());
        }
        let format = self.format;
        let max_lines = self.max_lines;
        self.session.with_store(|store| {
            for sql in statements {
                show(store, sql, format, max_lines, output)?;
            }
            Ok(())
        })?;
        if statements.iter().any(|sql| regex!(r"(?i)\A(create|alter|drop)\b").is_match(sql)) {
            self.learn_names()?;
        }
        Ok(())
    }

    /// Tells the editor what there is to complete.
    fn learn_names(&mut self) -> Result<()> {
        let sql = sql!("report/catalogue", "names");
        let names = self.session.with_store(|store| Ok(Names(store.records(sql, &[])?)))?;
        self.editor.set_helper(Some(names));
        Ok(())
    }

    /// Adds the newest entry to the file, which the editor makes readable by its owner alone.
    fn save_history(&mut self, path: &Path) -> Result<()> {
        let mut folders = DirBuilder::new();
        folders.recursive(true);
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folders, 0o700);
        folders.create(path.parent().unwrap_or(path))?;
        Ok(self.editor.append_history(path)?)
    }
}

fn show(
    store: &mut Store,
    sql: &str,
    format: Format,
    max_lines: usize,
    output: &mut dyn Write,
) -> Result<()> {
    let rows = store.stream(&statements::with_descriptions(sql))?;
    if format != Format::Table {
        return format.write_rows(rows, output);
    }
    // The window can change its size between statements.
    let width = terminal_size::terminal_size().map_or(USUAL_WIDTH, |(it, _)| usize::from(it.0));
    let stopped_after = layout::write_rows(rows, width, max_lines, output)?;
    output.flush()?;
    if let Some(num_rows) = stopped_after {
        let shown = counted(num_rows as u64, "row");
        messages::notice(format!("there is more than {shown}; after `.lines 0`, all are shown"));
    }
    Ok(())
}

/// Whether the entry is for the shell itself, and so needs no semicolon.
fn is_command(entry: &str) -> bool {
    regex!(r"(?i)\A\s*([.\\]|(help|quit|exit)[\s;]*\z)").is_match(entry)
}

/// The history is in the user's state folder, since a workspace may be shared.
fn history_file() -> Option<PathBuf> {
    let folder = match std::env::var_os("XDG_STATE_HOME").map(PathBuf::from) {
        Some(folder) if folder.is_absolute() => folder,
        _ => std::env::home_dir()?.join(".local/state"),
    };
    Some(folder.join("workbench/query_history"))
}
