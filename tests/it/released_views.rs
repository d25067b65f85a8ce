//! Every view that the last release documented has the rows that it had then, but for the changes listed here.
//! `tests/released/README.md` says how the snapshots are made.

use std::fs;
use std::path::PathBuf;

use serde::Deserialize;

use crate::store::released;
use crate::support::{Scratch, reference, repository};

/// The rows of a view that are compared. Some have gained those of other benchmarks, of suites' own tools, or of new models.
fn released_rows(view: &str) -> &'static str {
    match view {
        "runs" | "tasks" | "episodes" | "trial_results" => "suite in (select suite from suites)",
        "messages" => {
            "suite in (select suite from suites) and run_id in (select run_id from runs where harness = 'workbench')"
        }
        "costs" => "run_id not in (select run_id from agentbench.scores where layout <> 'journal')",
        "tools" => {
            "toolkit in ('email', 'calendar', 'analytics', 'project_management', 'customer_relationship_manager', 'company_directory')"
        }
        "models" => {
            "model not in ('gpt-4o-mini', 'gpt-4.1-mini', 'gpt-4.1-nano', 'gpt-5-mini', 'o3-mini', 'o4-mini')"
        }
        "audit" => "suite in (select suite from suites) and finding <> 'unsolved'",
        _ => "true",
    }
}

/// Some cells that are meant to differ from the release's. The test fails if they no longer do.
struct Change {
    name: &'static str,
    view: &'static str,
    /// A condition that finds the same rows in the release as today.
    rows: &'static str,
    /// With none, the rows themselves may come and go.
    columns: &'static [&'static str],
    /// How the names of the snapshots that show it begin.
    snapshots: &'static [&'static str],
}

const EVERY_SNAPSHOT: &[&str] = &[""];
const WITH_WEB_SHOPPING: &[&str] = &["schema-2-models", "agentbench"];
const LONG_ANSWERS: &str = "coalesce(strlen(final_answer) > 4000, true)";

const CHANGES: &[Change] = &[
    // A suite of one's own and the hard tier are scored under `robust` by default, and no longer under `2026`.
    Change {
        name: "robust by default",
        view: "item_level_results",
        rows: "model = 'scripted-hasty'",
        columns: &["correct", "unwanted_side_effects"],
        snapshots: &["0.1.0-store"],
    },
    Change {
        name: "robust by default",
        view: "item_level_results",
        rows: "not correct",
        columns: &["unwanted_side_effects"],
        snapshots: &["hard-tier"],
    },
    Change {
        name: "robust by default",
        view: "failures",
        rows: "model = 'scripted-hasty' and task_id = 'calendar-002'",
        columns: &[],
        snapshots: &["0.1.0-store"],
    },
    Change {
        name: "robust by default",
        view: "failure_kinds",
        rows: "model = 'scripted-hasty'",
        columns: &["num_failures", "share", "example_ids"],
        snapshots: &["0.1.0-store"],
    },
    // `robust` passes over a column such as `customer_id` only where it is the new row's own id.
    Change {
        name: "ids of other rows",
        view: "rule_sets",
        rows: "rules = 'robust'",
        columns: &["sql"],
        snapshots: EVERY_SNAPSHOT,
    },
    // The query is written to take less time, and gives the same verdicts.
    Change {
        name: "one tally",
        view: "rule_sets",
        rows: "rules = '2026'",
        columns: &["sql"],
        snapshots: EVERY_SNAPSHOT,
    },
    // Web Shopping in FC and `starter` is a success rate, where it was the mean reward.
    Change {
        name: "success rate",
        view: "agentbench.scores",
        rows: "environment = 'ws'",
        columns: &["score", "full_score", "score_low", "score_high"],
        snapshots: WITH_WEB_SHOPPING,
    },
    Change {
        name: "success rate",
        view: "agentbench.overall",
        rows: "true",
        columns: &["ws"],
        snapshots: WITH_WEB_SHOPPING,
    },
    // The registry's prices were corrected, and earlier runs follow them.
    Change {
        name: "cached prices",
        view: "models",
        rows: "true",
        columns: &["cached_read_usd_per_mtok"],
        snapshots: EVERY_SNAPSHOT,
    },
    Change {
        name: "corrected prices",
        view: "models",
        rows: "model in ('deepseek-v4-pro', 'gemini-3.8-flash', 'glm-4.6', 'gpt-3.5', 'gpt-5.3', 'kimi-k2.6')",
        columns: &["input_usd_per_mtok", "output_usd_per_mtok", "price_note"],
        snapshots: EVERY_SNAPSHOT,
    },
    Change {
        name: "corrected prices",
        view: "costs",
        rows: "model = 'gpt-3.5'",
        columns: &["output_usd_per_mtok"],
        snapshots: &["upstream"],
    },
    // An expected answer is compared whole, so the reason for a miss no longer speaks of a reply's only number.
    Change {
        name: "whole answers",
        view: "scoring.replays",
        rows: "unmet like '%expected answer%'",
        columns: &["unmet"],
        snapshots: &["schema-2-store", "schema-2-journals"],
    },
    // An answer of over 4,000 bytes is kept, where it was null.
    Change {
        name: "long answers",
        view: "episodes",
        rows: LONG_ANSWERS,
        columns: &["final_answer"],
        snapshots: &["upstream"],
    },
    Change {
        name: "long answers",
        view: "scoring.episodes",
        rows: LONG_ANSWERS,
        columns: &["final_answer"],
        snapshots: &["upstream"],
    },
    // A call that could not be read is an `invalid call`, even if its error quotes a reply that speaks of limitations.
    Change {
        name: "no limit",
        view: "failures",
        rows: "run_id like '%/claude-2/domains/%' and task_id = 'customer_relationship_manager-058'",
        columns: &["kind", "reason"],
        snapshots: &["upstream"],
    },
    Change {
        name: "no limit",
        view: "failure_kinds",
        rows: "run_id like '%/claude-2/domains/%' and kind in ('hit a limit', 'invalid call')",
        columns: &["num_failures", "share"],
        snapshots: &["upstream"],
    },
    // A reason calls a deletion a deletion, and counts the rows that it does not name.
    Change {
        name: "fuller reasons",
        view: "failures",
        rows: "kind in ('acted needlessly', 'did nothing', 'extra write', 'stopped early', 'wrong row', 'wrong value')",
        columns: &["reason"],
        snapshots: &["0.1.0", "schema-2-models", "hard-tier", "upstream"],
    },
    // The reason for an imported sample is read from its transcript.
    Change {
        name: "fuller reasons",
        view: "failures",
        rows: "true",
        columns: &["reason"],
        snapshots: &["agentbench"],
    },
    // A call with no arguments that ended a shell task is an `invalid call`, where it was `other`.
    Change {
        name: "empty calls",
        view: "failures",
        rows: "template = 'os-std'",
        columns: &["kind"],
        snapshots: &["agentbench"],
    },
    Change {
        name: "empty calls",
        view: "failure_kinds",
        rows: "kind in ('invalid call', 'other')",
        columns: &[],
        snapshots: &["agentbench"],
    },
    // An imported household game's question is its goal, where it was the path of its file.
    Change {
        name: "goals",
        view: "agentbench.samples",
        rows: "environment = 'hh'",
        columns: &["question"],
        snapshots: &["agentbench"],
    },
];

#[test]
fn released_stores_have_their_rows() {
    for release in ["0.1.0", "schema-2", "schema-2-models"] {
        check(&format!("{release}-store"), &released(release));
    }
}

#[test]
fn released_journals_give_their_rows_without_a_store() {
    for release in ["0.1.0", "schema-2", "schema-2-models"] {
        let scratch = released(release);
        fs::remove_file(scratch.path("workbench.duckdb")).unwrap();
        check(&format!("{release}-journals"), &scratch);
    }
}

#[test]
fn a_released_bundle_gives_its_rows() {
    let source = released("schema-2-models");
    check("schema-2-models-bundle", &after(&["import", &source.arg("bundle.tar.gz")]));
}

#[test]
fn the_hard_tiers_baselines_give_their_rows() {
    check("hard-tier", &after(&["generate", "--tier=hard"]));
}

#[test]
#[ignore = "needs reference data"]
fn upstreams_results_give_their_rows() {
    for tree in ["upstream-2024", "upstream-2026"] {
        check(tree, &after(&["import", &reference(tree)]));
    }
}

#[test]
#[ignore = "needs reference data"]
fn agentbenchs_outputs_give_their_rows() {
    let folder = reference("../agentbench");
    let archives = ["agentrl-os", "hybrid-alfworld", "hybrid-db", "hybrid-os", "hybrid-webshop"]
        .map(|name| format!("{folder}/outputs/{name}.tar.gz"));
    let mut import = vec!["import", folder.as_str()];
    import.extend(archives.iter().map(String::as_str));
    check("agentbench", &after(&import));
}

#[test]
fn released_columns_keep_their_types_and_their_order() {
    let views = released_views();
    let describe = |view: &View| {
        format!(
            "select '{0}' as view, list(column_name || ' ' || lower(column_type)) as columns from (describe {0})",
            view.name
        )
    };
    #[derive(Deserialize)]
    struct Described {
        view: String,
        columns: Vec<String>,
    }
    let sql = views.iter().map(describe).collect::<Vec<_>>().join(" union all ");
    let printed = Scratch::bakery_without_runs().ok(&["query", "--format=json", &sql]);
    let described: Vec<Described> = serde_json::from_str(&printed).unwrap();
    for view in &views {
        let then: Vec<String> =
            view.columns.iter().map(|it| format!("{} {}", it.name, it.sql_type)).collect();
        let mut today = described.iter().find(|it| it.view == view.name).unwrap().columns.clone();
        today.retain(|column| then.contains(column));
        assert_eq!(today, then, "{}", view.name);
    }
}

struct View {
    name: String,
    columns: Vec<Column>,
}

struct Column {
    name: String,
    sql_type: String,
}

/// A line of a snapshot: a view without the cells of its changes, or the cells of one change.
#[derive(Deserialize, PartialEq)]
struct Part {
    part: String,
    num_rows: u64,
    digest: String,
    /// A few digits for each column, which tell where a difference is.
    column_digests: String,
}

fn file(name: &str) -> PathBuf {
    repository().join("tests/released/views").join(name)
}

fn released_views() -> Vec<View> {
    let column = |text: &str| {
        let (name, sql_type) = text.split_once(' ').unwrap();
        Column { name: name.to_owned(), sql_type: sql_type.to_owned() }
    };
    let view = |line: &str| {
        let (name, columns) = line.split_once(": ").unwrap();
        View { name: name.to_owned(), columns: columns.split("; ").map(column).collect() }
    };
    fs::read_to_string(file("columns.txt")).unwrap().lines().map(view).collect()
}

/// The binary of a release, if the snapshots are to be made from it.
fn released_binary() -> Option<String> {
    std::env::var("WORKBENCH_RELEASED").ok()
}

fn run(scratch: &Scratch, arguments: &[&str]) -> String {
    let binary = released_binary().unwrap_or_else(|| env!("CARGO_BIN_EXE_workbench").to_owned());
    let outcome = scratch.outcome(scratch.command(&binary, arguments).output().unwrap());
    assert_eq!(outcome.code, 0, "{arguments:?}: {}", outcome.stderr);
    outcome.stdout
}

/// A new workspace, after this command.
fn after(arguments: &[&str]) -> Scratch {
    let scratch = Scratch::empty();
    run(&scratch, arguments);
    scratch
}

fn check(snapshot: &str, scratch: &Scratch) {
    let views = released_views();
    let mut sql = fs::read_to_string(file("prepare.sql")).unwrap();
    for view in &views {
        sql += &statements_of(view, snapshot);
    }
    scratch.write("snapshot.sql", sql + "from snapshot order by part");
    let printed = run(scratch, &["query", "--format=csv", "-f", "snapshot.sql"]);
    let path = file(&format!("{snapshot}.csv"));
    if released_binary().is_some() {
        fs::write(path, printed).unwrap();
        return;
    }
    let saved = parts_of(&fs::read_to_string(path).unwrap());
    let today = parts_of(&printed);
    let names = |parts: &[Part]| parts.iter().map(|it| it.part.clone()).collect::<Vec<_>>();
    assert_eq!(names(&today), names(&saved), "{snapshot} was made with other changes");

    let mut faults = Vec::new();
    for (saved, today) in saved.iter().zip(&today) {
        match views.iter().find(|view| view.name == saved.part) {
            Some(view) if today != saved => faults.push(difference(view, saved, today)),
            None if today == saved => faults.push(format!("{} changes nothing", saved.part)),
            Some(_) | None => {}
        }
    }
    assert!(faults.is_empty(), "in {snapshot}:\n{}", faults.join("\n"));
}

fn parts_of(text: &str) -> Vec<Part> {
    csv::Reader::from_reader(text.as_bytes()).into_deserialize().map(Result::unwrap).collect()
}

fn difference(view: &View, saved: &Part, today: &Part) -> String {
    if saved.num_rows != today.num_rows {
        return format!("{} had {} rows, and has {}", view.name, saved.num_rows, today.num_rows);
    }
    let digests = saved.column_digests.split(' ').zip(today.column_digests.split(' '));
    let mut columns = Vec::new();
    for (column, (then, now)) in view.columns.iter().zip(digests) {
        if then != now {
            columns.push(column.name.as_str());
        }
    }
    format!("{} has other rows; the columns with other values are {columns:?}", view.name)
}

/// The statements that add the view's parts to the table `snapshot`.
fn statements_of(view: &View, snapshot: &str) -> String {
    let applies = |change: &&Change| {
        change.view == view.name && change.snapshots.iter().any(|it| snapshot.starts_with(it))
    };
    let scope = released_rows(&view.name);
    let mut kept_rows = scope.to_owned();
    let mut kept_cells: Vec<String> = view.columns.iter().map(stable_value).collect();
    let mut sql = String::new();
    for change in CHANGES.iter().filter(applies) {
        let mut changed_cells = Vec::new();
        for (column, kept) in view.columns.iter().zip(&mut kept_cells) {
            if change.columns.is_empty() {
                changed_cells.push(stable_value(column));
            } else if change.columns.contains(&column.name.as_str()) {
                changed_cells.push(stable_value(column));
                *kept = format!("if({}, null, {kept})", change.rows);
            }
        }
        if change.columns.is_empty() {
            kept_rows += &format!(" and ({}) is not true", change.rows);
        }
        let part = format!("{} ({})", view.name, change.name);
        sql += &statement(&part, view, &changed_cells, &format!("{scope} and ({})", change.rows));
    }
    sql + &statement(&view.name, view, &kept_cells, &kept_rows)
}

fn statement(part: &str, view: &View, cells: &[String], condition: &str) -> String {
    let texts: Vec<String> = cells.iter().map(|cell| format!("({cell})::varchar")).collect();
    let digests: Vec<String> =
        (1..=cells.len()).map(|place| format!("digest_of(texts[{place}], 3)")).collect();
    // Equal content may have any number of ids.
    let distinct = if view.name == "scoring.rows" { "distinct" } else { "" };
    format!(
        "insert into snapshot \
         select '{part}', count(*), digest_of(texts, 12), if(count(*) = 0, '', concat_ws(' ', {})) \
         from (select {distinct} [{}] as texts from {} where {condition});\n",
        digests.join(", "),
        texts.join(", "),
        view.name
    )
}

/// An expression for the column that has the same value in every store and on every machine.
fn stable_value(column: &Column) -> String {
    let name = &column.name;
    match (name.as_str(), column.sql_type.as_str()) {
        ("episode_id", _) => format!("name_of_episode({name})"),
        ("row_id" | "edited_row_id", _) => format!("content_of_row({name})"),
        ("source", _) => format!("parse_filename({name})"),
        (_, "double") => format!("rounded(\"{name}\")"),
        (_, "json") => format!("sorted_json(\"{name}\")"),
        _ => format!("\"{name}\""),
    }
}
