//! Fills in what the header of an AgentBench journal of format 1 leaves out.

use serde_json::{Map, Value, json};

/// The suites of format 1, whose header has only the suite's name, with their benchmarks and task sets.
const FIRST_SUITES: [[&str; 3]; 4] = [
    ["agentbench-db", "db", "dbbench-std"],
    ["agentbench-os", "os", "os-std"],
    ["starter-db", "db", "db"],
    ["starter-os", "os", "os"],
];

/// The header as later formats have it. It is for reading only: the file keeps the header that it has.
pub fn upgraded(mut header: Map<String, Value>) -> Map<String, Value> {
    if header.get("journal_format").and_then(Value::as_u64) != Some(1) {
        return header;
    }
    let suite = header.get("ground_truth_version").and_then(Value::as_str);
    let first_suite = FIRST_SUITES.into_iter().find(|[name, ..]| suite == Some(*name));
    if let Some([_, benchmark, task_set]) = first_suite {
        header.entry("benchmark").or_insert(json!(benchmark));
        header.entry("task_set").or_insert(json!(task_set));
    }
    // Its shell may have had a root that fails a right solution. Runs that differ in a condition are never ranked together.
    if header.get("benchmark").and_then(Value::as_str) == Some("os")
        && let Value::Array(conditions) = header.entry("conditions").or_insert(json!([]))
    {
        conditions.push(json!("unchecked Debian root"));
    }
    header
}
