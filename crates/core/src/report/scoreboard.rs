//! The seam between the commands that report and what a benchmark has of its own to show.

use std::collections::HashMap;

use serde::Serialize;

use super::{EpisodeChoice, Run, Selection, Sheet, Visit};
use crate::database::{CollectedRows, Database};
use crate::error::Result;

/// How a benchmark's results are shown. A benchmark needs one only to show more than the views that all share.
pub trait Scoreboard: Sync {
    /// Whether this scoreboard is the one that shows the run.
    fn covers(&self, run: &Run) -> bool;

    /// The scores that the selection shows of `runs`, as CSV and JSON give them. Each row has a `suite` and a `run_id`,
    /// and a `task_set` or a `task` if the suite has several. Reports add `rank_best` and `rank_worst` to them.
    fn scores(
        &self,
        database: &Database,
        selection: &Selection,
        runs: &[Run],
    ) -> Result<CollectedRows>;

    /// The rows of [`Scoreboard::scores`], of which there is at least one, as tables for people.
    fn sheets(
        &self,
        database: &Database,
        selection: &Selection,
        scores: &CollectedRows,
        detail: Detail,
    ) -> Result<Vec<Sheet>>;

    /// The rows that CSV and JSON give in place of those scores, if `detail` asks for some that it has.
    fn detail_rows(
        &self,
        _database: &Database,
        _selection: &Selection,
        _scores: &CollectedRows,
        _detail: Detail,
    ) -> Result<Option<CollectedRows>> {
        Ok(None)
    }

    /// A query of the selection `$1` whose columns are added when several benchmarks' scores share one table.
    fn kept_columns(&self) -> Option<&'static str> {
        None
    }

    /// The domain that a column's title stands for, if the title is an abbreviation.
    fn domain_of_title(&self, _title: &str) -> Option<String> {
        None
    }

    /// Visits the episodes in order of suite and task, each with all that is known of why it got its score.
    fn explain(
        &self,
        database: &Database,
        episodes: EpisodeChoice<'_>,
        visit: Visit<'_>,
    ) -> Result<()> {
        episodes.for_each_recorded(database, visit)
    }

    /// For each pair whose runs it can compare as wholes, a sentence that does, under the pair's place in the list.
    fn compare_overall(
        &self,
        _database: &Database,
        _pairs: &[TestedPair<'_>],
    ) -> Result<HashMap<usize, String>> {
        Ok(HashMap::new())
    }

    /// The name under which exports file its runs, if that is not the name of each run's benchmark.
    fn collection(&self) -> Option<&'static str> {
        None
    }

    /// If the text of this benchmark's tasks in this suite is not to be passed on, the sentence that stands in for it.
    fn withholds_text(&self, _benchmark: &str, _suite: &str) -> Option<&'static str> {
        None
    }

    /// The benchmark's own views that hold text which may be withheld.
    fn text_views(&self) -> &'static [TextView] {
        &[]
    }

    /// The suites on which its authors published results.
    fn published_suites(&self) -> &'static [&'static str] {
        &[]
    }

    /// The results that were published on one of [`Scoreboard::published_suites`].
    fn published(&self, _database: &Database, _suite: &str) -> Result<Option<Published>> {
        Ok(None)
    }

    /// Compares the published results with the runs behind them, where the store has those.
    fn check_published(&self, _database: &Database) -> Result<Vec<PublishedCheck>> {
        Ok(Vec::new())
    }
}

/// How much is shown beside the scores.
#[derive(Clone, Copy, Debug, Default)]
pub struct Detail {
    /// Only the ranking, as `run` prints it when it ends.
    pub is_brief: bool,
    /// A row for each run and domain.
    pub is_by_domain: bool,
    /// The episodes that are worth a look.
    pub lists_errors: bool,
}

/// Two runs whose task sets have each had a paired test.
#[derive(Serialize)]
pub struct TestedPair<'a> {
    pub run_ids: [&'a str; 2],
    /// What a sentence calls them.
    #[serde(skip)]
    pub names: [&'a str; 2],
    /// The standard error of the difference in each task set. It is `None` where no claim about chance may be made.
    pub standard_errors: HashMap<String, Option<f64>>,
}

/// A view that holds the text of tasks or episodes.
pub struct TextView {
    pub name: &'static str,
    /// The column that names a row's task set, or has its task's id.
    pub task_set: &'static str,
    pub text_columns: &'static [&'static str],
}

/// Results that a benchmark's authors published, and that were not scored here.
pub struct Published {
    /// A row for each `model`.
    pub rows: CollectedRows,
    /// The scores as a table for people. Without one, they are shown `rows`.
    pub scores: Option<Sheet>,
    pub costs: Option<Sheet>,
}

/// A stored file that is behind a published result.
pub struct PublishedCheck {
    /// How it differs from that result, if it does.
    pub difference: Option<String>,
}
