//! What people take away from the store, for any benchmark. It selects from views and formats; it never counts.

pub mod arrow_stream;
pub mod comparison;
pub mod conclusion;
mod explanations;
pub mod figures;
pub mod gates;
mod html;
mod labels;
pub mod names;
mod parquet;
pub mod ranks;
mod runs;
pub mod scores;
pub mod search;
pub mod tabular;
pub mod training;
mod withheld;

use std::fs::File;
use std::io::BufWriter;
use std::path::{Path, PathBuf};

pub use figures::{Figure, FigureStyle, FigureWidth, Figures};
use workbench_core::database::Rows;
use workbench_core::error::{Error, Result};
use workbench_core::report::Scoreboard;
pub use workbench_core::report::{
    Explanation, Replay, Run, SUITES_OWN_RULES, Selection, StateDiff, Step, Verdict,
};
use workbench_core::{printable, whole_file};

use crate::benchmarks::scoreboards::SCOREBOARDS;
use crate::store::Store;

/// Scores, explanations and exports, from [`Workspace::reports`](crate::Workspace::reports).
#[derive(Clone, Copy)]
pub struct Reports<'a> {
    pub(crate) store: &'a Store,
    /// The scoreboards of the benchmarks that have more to show than the views that all share.
    scoreboards: &'static [&'static dyn Scoreboard],
}

/// What to export, and where to.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Export {
    pub path: PathBuf,
    /// Whether to replace a file that we did not write.
    pub force: bool,
    /// Whether CSV gets an apostrophe before any text that a spreadsheet would run as a formula.
    pub is_spreadsheet_safe: bool,
    /// Whether it has the text of Web Browsing's samples, which Mind2Web's authors ask not to be shared.
    pub includes_browsing_text: bool,
    /// Which runs, and under which rule set.
    pub runs: Selection,
}

impl Export {
    /// Every suite under its own rule set, to this path.
    pub fn to(path: impl Into<PathBuf>) -> Self {
        Export {
            path: path.into(),
            force: false,
            is_spreadsheet_safe: true,
            includes_browsing_text: false,
            runs: Selection::default(),
        }
    }

    /// Refuses to go on if a file is at `path` that is not ours.
    pub(crate) fn check_replaceable(
        &self,
        path: &Path,
        is_ours: impl FnOnce(&Path) -> bool,
    ) -> Result<()> {
        if self.force || !path.is_file() || is_ours(path) {
            return Ok(());
        }
        Err(Error::WouldReplace { path: path.to_owned() })
    }
}

/// A nameless file for what is made before its turn to be written. It is beside `path`, since that disk must have the room.
fn spool_beside(path: &Path) -> Result<BufWriter<File>> {
    let file = whole_file::make_parent(path).and_then(tempfile::tempfile_in);
    file.map(BufWriter::new).map_err(Error::writing(path))
}

/// Text that XML can hold. Control characters are spelt out, and the two others that XML forbids are replaced.
pub(crate) fn xml_text(text: &str) -> String {
    printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

impl<'a> Reports<'a> {
    pub(crate) fn new(store: &'a Store) -> Self {
        Reports { store, scoreboards: SCOREBOARDS }
    }

    /// The rows of the `costs` view for every chosen run, whether or not it is its model's latest, dearest first.
    pub fn costs(self, selection: &Selection) -> Result<Rows<'a>> {
        self.store.select(sql!("report/costs"), &[&selection.to_json()])
    }

    /// A rule set's SQL, to start one's own from.
    pub fn rule_set(self, rules: &str) -> Result<String> {
        self.names()?.check("rule set", rules)?;
        let found = self.store.values(sql!("report/selections", "rule_set"), &[&rules])?.pop();
        Ok(found.unwrap_or_default())
    }

    /// Writes a rule set's SQL. Any other text at that path is taken for the user's work.
    pub fn export_rules(self, export: &Export) -> Result<()> {
        let sql = self.rule_set(&export.runs.rules)?;
        export.check_replaceable(&export.path, |path| {
            std::fs::read(path).is_ok_and(|it| it == sql.as_bytes())
        })?;
        whole_file::write_bytes(&export.path, sql.as_bytes())
    }

    fn scoreboard_of(self, run: &Run) -> &'static dyn Scoreboard {
        self.every_scoreboard().find(|it| it.covers(run)).unwrap_or(&scores::RunScores)
    }

    /// Groups the runs by the scoreboard that shows them. No group is empty.
    fn by_scoreboard(self, mut runs: Vec<Run>) -> Vec<(&'static dyn Scoreboard, Vec<Run>)> {
        let mut groups = Vec::new();
        for scoreboard in self.every_scoreboard() {
            let covered: Vec<Run> = runs.extract_if(.., |run| scoreboard.covers(run)).collect();
            if !covered.is_empty() {
                groups.push((scoreboard, covered));
            }
        }
        groups
    }

    /// The benchmarks' own scoreboards, and then the common one, which covers any run.
    fn every_scoreboard(self) -> impl Iterator<Item = &'static dyn Scoreboard> {
        let common: &'static dyn Scoreboard = &scores::RunScores;
        self.scoreboards.iter().copied().chain([common])
    }
}
