//! The benchmarks whose reports show more than the views that all share.

use workbench_core::error::Result;
use workbench_core::report::Scoreboard;

use super::{agentbench, workbench};
use crate::report::figures::FigureBuilder;

/// In the order in which their tables are printed.
pub const SCOREBOARDS: &[&dyn Scoreboard] =
    &[&workbench_office::report::Leaderboard, &workbench_agentbench::report::Scores];

/// Each draws one benchmark's figures.
pub const FIGURES: &[fn(&mut FigureBuilder<'_>) -> Result<()>] =
    &[workbench::figures::draw, agentbench::figures::draw];
