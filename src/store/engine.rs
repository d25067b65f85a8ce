//! The engine: the part of a store that comes with the program, such as its views, its prices and its rule sets.

use std::collections::HashMap;

use serde_json::Value;
use workbench_core::content_hash;
use workbench_core::episode::Scorer;
use workbench_core::error::Result;

use super::Store;
use crate::benchmarks::views::{BENCHMARK_VIEWS, PUBLISHED_TABLES};

/// The views that name no benchmark. Each may use those before it.
const COMMON_VIEWS: &[&str] = &[
    sql!("views/macros"),
    sql!("views/statistics"),
    sql!("views/deep_falls"),
    sql!("views/registry"),
    sql!("views/runs"),
    sql!("views/run_names"),
    sql!("views/episodes"),
    sql!("views/costs"),
    sql!("views/failures"),
    sql!("views/items"),
    sql!("views/labels"),
    sql!("views/pairs"),
    sql!("views/ranks"),
    sql!("views/run_scores"),
    sql!("views/task_stats"),
    sql!("views/trials"),
    sql!("views/comparisons"),
];

const MODELS: &str = include_str!("../../data/models.csv");

/// A hash that differs between any two builds that could score or report differently. It starts with the scorers' own
/// hashes, so that a store can tell whether its scores still hold.
pub fn engine_hash(scorers: &[&dyn Scorer]) -> String {
    let scoring_hashes: String = scorers.iter().map(|it| it.scoring_hash()).collect();
    let install_hashes: Vec<_> = scorers.iter().map(|it| it.install_hash()).collect();
    let views = (COMMON_VIEWS, BENCHMARK_VIEWS, sql!("views/comments"));
    let tables = (MODELS, PUBLISHED_TABLES);
    scoring_hashes + &content_hash(&(env!("CARGO_PKG_VERSION"), install_hashes, views, tables))
}

/// Replaces the views and the built-in data. A scorer's scores stay, unless it has changed.
pub fn install_engine(store: &Store, scorers: &[&dyn Scorer], engine_hash: &str) -> Result<()> {
    store.run_script(sql!("store/forget_engine"))?;
    for rename in store.values::<String>(sql!("store/rename_users_views"), &[])? {
        store.run_script(&rename)?;
    }
    for views in [COMMON_VIEWS].iter().chain(BENCHMARK_VIEWS) {
        store.run_script(&views.concat())?;
    }
    for comments in store.values::<String>(sql!("views/comments"), &[])? {
        store.run_script(&comments)?;
    }

    append_csv(store, "models", MODELS)?;
    for (table, text) in PUBLISHED_TABLES {
        append_csv(store, table, text)?;
    }

    let earlier_hash = store.state()?.engine_hash;
    for scorer in scorers {
        if !earlier_hash.contains(&scorer.scoring_hash()) {
            scorer.forget_scores(store)?;
        }
        scorer.install(store)?;
    }
    store.execute(sql!("store/state", "set_engine_hash"), &[&engine_hash])
}

/// Appends the rows of a CSV text to a table. A cell that reads as a number or a truth value is one, and an empty one is null.
fn append_csv(store: &Store, table: &str, text: &str) -> Result<()> {
    let typed = |(column, cell): (String, String)| {
        if cell.is_empty() {
            return (column, Value::Null);
        }
        (column, cell.parse().unwrap_or(Value::String(cell)))
    };
    let rows = csv::Reader::from_reader(text.as_bytes()).into_deserialize::<HashMap<_, _>>();
    let rows = rows
        .map(|row| Ok(row?.into_iter().map(typed).collect()))
        .collect::<Result<Vec<Value>>>()?;
    store.append(table, &rows)
}
