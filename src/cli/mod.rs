//! The command line, which [`run_with`] runs inside your own program.
//!
//! Data goes to standard output, and all else to standard error.

mod choice;
mod compare;
mod costs;
pub(crate) mod evaluate;
mod explain;
mod explanation;
pub(crate) mod export;
mod export_training;
mod figures;
mod fitted_table;
pub(crate) mod gates;
mod grid;
mod import;
pub(crate) mod messages;
pub(crate) mod output;
pub(crate) mod page;
mod parameters;
mod play;
mod query;
pub(crate) mod run;
pub mod screen;
mod search;
mod shell;
pub mod terminal;
mod verify;

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, BufWriter, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::Ordering;

use anyhow::{Result, bail};
use clap::{Args, CommandFactory, Parser, Subcommand};

use crate::benchmarks::commands;
#[doc(hidden)]
pub use crate::benchmarks::commands::upstream;
use crate::import::Kind;
use crate::{Error, Options, Workspace};

/// The exit statuses of an error and of wrong usage. A failed check has [`gates::STATUS`].
const ERROR: u8 = 1;
const WRONG_USAGE: u8 = 2;

/// Evaluate agents: run them on WorkBench, AgentBench or your own tasks, or read another harness's logs.
#[derive(Parser)]
#[command(name = "workbench", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    location: Location,
}

#[derive(Subcommand)]
enum Command {
    /// Show the leaderboard, results by domain, and what went wrong
    Evaluate(evaluate::Evaluate),
    /// Show why one episode got its verdict, or how a whole run failed
    Explain(explain::Explain),
    /// Find text in transcripts
    Search(search::Search),
    /// Test whether one run is really better than another, or rank several
    Compare(compare::Compare),
    /// Replay a run's transcripts, and check them against what it recorded
    Verify(verify::Verify),
    /// Show what runs cost
    Costs(costs::Costs),
    /// Draw the figures, as SVG, PNG and PDF
    Figures(figures::Figures),
    /// Write one HTML file with the leaderboard, the figures and every episode
    Report(figures::Report),
    /// Take in results, another harness's logs, a suite or a git repository
    Import(import::Import),
    /// Forget what was imported; no file is deleted
    Remove(import::Remove),
    /// Run SQL on the store, read-only, or open a shell for it
    Query(query::Query),
    /// Write results as CSV, JSON or Parquet, training data, or a rule set as SQL
    #[command(subcommand)]
    Export(export::Export),
    /// Try tools on a fresh sandbox, or list them
    Call(commands::Call),
    /// Run a model, or an agent of your own, on a suite
    Run(Box<run::Run>),
    /// Be the agent yourself, on one task of any benchmark
    Play(play::Play),
    /// Offer one task as an MCP server, or a whole suite to a trainer
    Serve(Box<run::Serve>),
    /// Make the Debian root that AgentBench's shell tasks are sandboxed on
    PrepareOs(commands::PrepareOs),
    /// Make a fresh company, its tasks and the scripted baselines' runs, or a training set
    Generate(commands::Generate),
    /// Check a suite's answer keys
    Audit(commands::Audit),
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
}

/// Where the data is.
#[derive(Args)]
#[command(next_help_heading = "Workspace")]
pub(crate) struct Location {
    /// The workspace: a folder in upstream's layout
    #[arg(short = 'C', value_name = "DIR", default_value = ".", global = true)]
    pub workspace: PathBuf,
    /// The DuckDB file [default: workbench.duckdb in the workspace]
    #[arg(long, value_name = "FILE", env = "WORKBENCH_STORE", global = true)]
    store: Option<PathBuf>,
    /// Fail, instead of warning, if a file of the workspace cannot be used
    #[arg(long, global = true)]
    strict: bool,
    /// What the program that runs the command line opens its workspaces with.
    #[arg(skip)]
    options: Options,
}

/// Runs a command line, given without the program's name, in this process, and returns its exit status.
///
/// The command knows the benchmarks of `options`, so a program with a benchmark of its own gets every command. `play`
/// reads its replies from `input`. What a command would print to a pipe goes to `output`, and its messages go to
/// standard error.
pub fn run_with(
    options: Options,
    arguments: impl IntoIterator<Item: Into<OsString> + Clone>,
    input: impl io::Read,
    output: &mut dyn Write,
) -> u8 {
    let mut line = vec![OsString::from("workbench")];
    for argument in arguments {
        line.push(argument.into());
    }
    let outcome: Result<()> = match Cli::try_parse_from(line) {
        Ok(Cli { command, location }) => {
            command.run(Location { options, ..location }, &mut BufReader::new(input), output)
        }
        Err(error) if error.use_stderr() => Err(error.into()),
        Err(help) => write!(output, "{}", help.render()).map_err(Into::into),
    };
    exit_status(outcome, output)
}

/// The `workbench` command.
#[doc(hidden)]
pub fn main() -> ExitCode {
    crate::init();
    if let Some(command) = upstream::named_by_program() {
        return command();
    }
    let Cli { command, location } = Cli::parse();
    execute(|output| command.run(location, &mut BufReader::new(io::stdin()), output))
}

impl Command {
    fn run(
        self,
        location: Location,
        input: &mut dyn BufRead,
        output: &mut dyn Write,
    ) -> Result<()> {
        match self {
            Command::Evaluate(command) => command.run(&location, output),
            Command::Explain(command) => command.run(&location, output),
            Command::Compare(command) => command.run(&location, output),
            Command::Search(command) => command.run(&location, output),
            Command::Verify(command) => command.run(&location, output),
            Command::Costs(command) => command.run(&location, output),
            Command::Figures(command) => command.run(&location),
            Command::Report(command) => command.run(&location),
            Command::Import(command) => command.run(&location),
            Command::Remove(command) => command.run(&location),
            Command::Query(command) => command.run(&location, output),
            Command::Export(command) => command.run(&location, output),
            Command::Call(command) => command.run(&location, output),
            Command::Run(command) => command.run(&location, output),
            Command::Play(command) => command.run(&location, input, output),
            Command::Serve(command) => command.run(&location),
            Command::PrepareOs(command) => command.run(),
            Command::Generate(command) => command.run(&location),
            Command::Audit(command) => command.run(&location, output),
            Command::Completions { shell } => {
                // Straight to a closed pipe, it would panic.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "workbench", &mut script);
                Ok(output.write_all(&script)?)
            }
        }
    }
}

impl Location {
    /// Opens the workspace and reports its problems.
    pub fn open(&self) -> Result<Workspace> {
        let workspace = self.open_quietly(self.options())?;
        self.report_problems(&workspace)?;
        Ok(workspace)
    }

    /// Opens the workspace. If `is_gated`, a file that cannot be used is an error, since it may be the one that would fail the check.
    fn open_for_gate(&self, is_gated: bool) -> Result<Workspace> {
        let workspace = self.open_quietly(self.options())?;
        if is_gated {
            let kinds = [Kind::Suite, Kind::Results, Kind::ScoredRuns, Kind::Rules];
            workspace.importer.require_readable(&kinds)?;
        }
        self.report_problems(&workspace)?;
        Ok(workspace)
    }

    pub fn options(&self) -> Options {
        self.options.clone()
    }

    /// Opens the workspace, and leaves its problems for the caller to report. `options` start from [`Location::options`].
    pub fn open_quietly(&self, options: Options) -> Result<Workspace> {
        let mut options = options.observer(messages::observer());
        if let Some(store) = &self.store {
            options = options.store(store);
        }
        Ok(Workspace::open(&self.workspace, options)?)
    }

    pub fn report_problems(&self, workspace: &Workspace) -> Result<()> {
        const MAX_SHOWN: usize = 20;
        for file in workspace.importer.misnamed_results()? {
            messages::notice(format!(
                "`{}` is not named like a results file, and is left out; `workbench import FILE --model NAME` takes any name",
                messages::shown(&file)
            ));
        }
        let problems = workspace.problems()?;
        problems.iter().take(MAX_SHOWN).for_each(messages::warning);
        if problems.len() > MAX_SHOWN {
            let more = problems.len() - MAX_SHOWN;
            messages::warning(format!("{more} more files cannot be used; see the `sources` view"));
        }
        if self.strict && !problems.is_empty() {
            bail!("the workspace has problems, and `--strict` was given");
        }
        Ok(())
    }
}

/// Gives a command standard output, and turns its outcome into an exit status.
pub(crate) fn execute(command: impl FnOnce(&mut dyn Write) -> Result<()>) -> ExitCode {
    let mut output: Box<dyn Write> = Box::new(BufWriter::new(io::stdout()));
    if io::stdout().is_terminal() {
        output = Box::new(terminal::ControlEscaper::new(output));
        terminal::IS_OUTPUT.store(true, Ordering::Relaxed);
        if let Some((width, _)) = terminal_size::terminal_size() {
            terminal::WIDTH.get_or_init(|| width.0.into());
        }
    }
    let outcome = command(&mut output);
    exit_status(outcome, &mut output).into()
}

/// Flushes the output, and reports any error. A closed pipe is not an error.
fn exit_status(outcome: Result<()>, output: &mut dyn Write) -> u8 {
    let error = match outcome.and(output.flush().map_err(Into::into)) {
        Err(error) if !is_closed_pipe(&error) => error,
        _ => return 0,
    };
    if let Some(usage) = error.downcast_ref::<clap::Error>() {
        // If standard error is closed, there is nowhere left to say so.
        let _ = usage.print();
        return WRONG_USAGE;
    }
    if error.is::<search::NoHit>() {
        messages::notice(&error);
        return gates::STATUS;
    }
    messages::error(&error, error.downcast_ref().and_then(Error::hint));
    if error.is::<gates::Failed>() { gates::STATUS } else { ERROR }
}

/// Wrong usage that the flags' own rules cannot express.
fn usage(text: &str) -> anyhow::Error {
    clap::Error::raw(clap::error::ErrorKind::ArgumentConflict, format!("{text}\n")).into()
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let mut causes = error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>());
    causes.any(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}
