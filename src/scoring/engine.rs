//! The part of a store that comes with the program: views, tools, registry and our rule sets.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use workbench_core::content_hash;
use workbench_core::episode::declaration;
use workbench_core::error::Result;
use workbench_office::sandbox::{AUTONOMY, BRIEFING, Sandbox, Tool, with_clock};

use super::key_error;
use crate::store::Store;

/// Raise this with any change to what a replay yields, so that stores are scored again.
const REPLAY_VERSION: u32 = 2;

pub const BUILT_IN_RULES: [(&str, &str); 3] = [
    ("2026", sql!("scoring/rules/2026")),
    ("2024", sql!("scoring/rules/2024")),
    ("robust", sql!("scoring/rules/robust")),
];

/// Each may use those before it.
const VIEWS: &[&str] = &[
    sql!("views/macros"),
    sql!("views/statistics"),
    sql!("views/deep_falls"),
    sql!("views/registry"),
    sql!("views/suites"),
    sql!("views/sandbox"),
    sql!("views/episodes"),
    sql!("views/scoring"),
    sql!("views/verdicts"),
    sql!("views/state_diffs"),
    sql!("views/samples"),
    sql!("views/leaderboard"),
    sql!("views/model_results"),
    sql!("views/error_summary"),
    sql!("views/audit"),
    sql!("views/agentbench"),
    sql!("views/agentbench_details"),
    sql!("views/trials"),
    sql!("views/pairs"),
    sql!("views/comparisons"),
    sql!("views/breakdowns"),
    sql!("views/effects"),
    sql!("views/hard"),
    sql!("views/failures"),
    sql!("views/published"),
    sql!("views/costs"),
    sql!("views/standings"),
    sql!("views/items"),
];

const REGISTRY: &str = include_str!("../../data/models.csv");
const PUBLISHED_COUNTS: &str = include_str!("../../data/published/counts.csv");
const PUBLISHED_AGENTBENCH: &str = include_str!("../../data/published/agentbench.csv");
const PUBLISHED_COSTS: &str = include_str!("../../data/published/costs.csv");

#[derive(Debug, Deserialize, Serialize)]
pub struct RuleSet {
    pub rules: String,
    /// The workspace that it is from, and its path there. Ours have neither.
    pub source: Option<String>,
    pub path: Option<String>,
    pub sql: String,
    pub scored_below: i64,
}

/// Differs between any two builds that could score or report differently. It starts with the scorer's own hash.
pub static ENGINE_HASH: LazyLock<String> = LazyLock::new(|| {
    let data =
        (REGISTRY, PUBLISHED_COUNTS, PUBLISHED_COSTS, PUBLISHED_AGENTBENCH, fixed_characters());
    scorer_hash()
        + &content_hash(&(
            env!("CARGO_PKG_VERSION"),
            BUILT_IN_RULES,
            VIEWS,
            sql!("views/comments"),
            data,
        ))
});

/// Differs only if a verdict could, since a change means that everything is replayed.
fn scorer_hash() -> String {
    let scripts = [
        sql!("views/macros"),
        sql!("views/scoring"),
        sql!("scoring/to_replay"),
        sql!("scoring/flags"),
        sql!("scoring/steps", "begin_judging"),
        sql!("scoring/judge_by_ours"),
        sql!("scoring/share_verdicts"),
        sql!("scoring/idle_keys"),
    ];
    let lines = scripts.into_iter().chain(BUILT_IN_RULES.map(|it| it.1)).flat_map(str::lines);
    let code: Vec<_> = lines.map(str::trim).filter(|line| !line.starts_with("--")).collect();
    content_hash(&(REPLAY_VERSION, code))
}

/// Forgets every replay and verdict, so that they are made again, and tries every answer key afresh.
pub fn forget_scores(store: &Store) -> Result<()> {
    store.run_script(sql!("scoring/forget_scores"))?;
    for stored in store.suites()? {
        let suite = store.suite(&stored)?;
        for task in &suite.tasks {
            let error = key_error(&suite.sandbox, task);
            if error != task.key_error {
                store.execute(
                    sql!("scoring/steps", "set_key_error"),
                    &[&stored.suite_id, &task.task_id, &error],
                )?;
            }
        }
    }
    Ok(())
}

/// Replaces the views and the built-in data. Verdicts stay, unless the scorer has changed.
pub fn install_engine(store: &Store) -> Result<()> {
    store.run_script(sql!("scoring/forget_engine"))?;
    for rename in store.values::<String>(sql!("store/make_way"), &[])? {
        store.run_script(&rename)?;
    }
    store.run_script(&VIEWS.concat())?;
    if !store.state()?.engine_hash.starts_with(&scorer_hash()) {
        forget_scores(store)?;
    }
    for comments in store.values::<String>(sql!("views/comments"), &[])? {
        store.run_script(&comments)?;
    }

    let tools = Tool::all().map(|tool| {
        json!({
            "tool": tool.name,
            "toolkit": tool.toolkit(),
            "is_write": tool.is_write(),
            "description": tool.description,
            "parameters": tool.parameters.iter().map(|it| it.name).collect::<Vec<_>>(),
        })
    });
    store.append("tools", &tools.collect::<Vec<_>>())?;

    append_csv(store, "models", REGISTRY)?;
    append_csv(store, "published_counts", PUBLISHED_COUNTS)?;
    append_csv(store, "published_costs", PUBLISHED_COSTS)?;
    append_csv(store, "bench_published", PUBLISHED_AGENTBENCH)?;

    let scored_below = store.state()?.replayed_below;
    let rule_set = |(rules, sql): (&str, &str)| RuleSet {
        rules: rules.to_owned(),
        source: None,
        path: None,
        sql: sql.to_owned(),
        scored_below,
    };
    store.append("rule_sets", &BUILT_IN_RULES.map(rule_set))?;
    store.execute(sql!("store/state", "set_engine_hash"), &[&*ENGINE_HASH, &fixed_characters()])
}

/// A cell that reads as a number or a truth value is one, and an empty one is null.
fn append_csv(store: &Store, table: &str, text: &str) -> Result<()> {
    let typed = |(column, cell): (String, String)| {
        (
            column,
            if cell.is_empty() { Value::Null } else { cell.parse().unwrap_or(Value::String(cell)) },
        )
    };
    let rows = csv::Reader::from_reader(text.as_bytes()).into_deserialize::<HashMap<_, _>>();
    let rows = rows
        .map(|row| Ok(row?.into_iter().map(typed).collect()))
        .collect::<Result<Vec<Value>>>()?;
    store.append(table, &rows)
}

/// Upstream's cost estimate adds its system prompt and tool list to every step. Ours stand in for them.
fn fixed_characters() -> usize {
    let tools: Value =
        Tool::all().map(|it| declaration(it.name, it.description, &it.schema())).collect();
    // Upstream's JSON has a space after each comma and colon.
    let lines = format!("{tools:#}");
    let length = |line: &str| line.trim_start().chars().count() + usize::from(line.ends_with(','));
    with_clock(&format!("{BRIEFING} {AUTONOMY}"), Sandbox::DEFAULT_CLOCK).chars().count()
        + lines.lines().map(length).sum::<usize>()
}
