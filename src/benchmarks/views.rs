//! The views and the published tables that each benchmark adds to a store.

use workbench_office::scoring::views as scoring;

/// Each benchmark's scripts. A script may use the common views, and the scripts before it.
pub const BENCHMARK_VIEWS: &[&[&str]] = &[WORKBENCH_VIEWS, AGENTBENCH_VIEWS];

/// The name of each internal table of published results, and its rows as CSV.
pub const PUBLISHED_TABLES: &[(&str, &str)] = &[
    ("published_counts", include_str!("../../data/published/counts.csv")),
    ("published_costs", include_str!("../../data/published/costs.csv")),
    ("agentbench_published", include_str!("../../data/published/agentbench.csv")),
];

const WORKBENCH_VIEWS: &[&str] = &[
    scoring::RULE_MACROS,
    sql!("views/workbench/macros"),
    sql!("views/workbench/suites"),
    sql!("views/workbench/sandbox"),
    sql!("views/workbench/episodes"),
    scoring::JUDGED,
    scoring::SCORING,
    sql!("views/workbench/verdicts"),
    scoring::STATE_DIFFS,
    sql!("views/workbench/leaderboard"),
    sql!("views/workbench/model_results"),
    sql!("views/workbench/error_summary"),
    sql!("views/workbench/audit"),
    sql!("views/workbench/breakdowns"),
    scoring::EFFECTS,
    sql!("views/workbench/hard"),
    sql!("views/workbench/diagnoses"),
    sql!("views/workbench/published"),
    sql!("views/workbench/standings"),
];

const AGENTBENCH_VIEWS: &[&str] = &[
    sql!("views/agentbench/macros"),
    sql!("views/agentbench/samples"),
    sql!("views/agentbench/scores"),
    sql!("views/agentbench/details"),
    sql!("views/agentbench/causes"),
];
