//! The benchmarks whose reports show more than the views that all share.

use workbench_core::report::Scoreboard;

/// In the order in which their tables are printed.
pub const SCOREBOARDS: &[&dyn Scoreboard] =
    &[&workbench_office::report::Leaderboard, &workbench_agentbench::report::Scores];
