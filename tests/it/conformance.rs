//! Our results against what upstream's own tools, scorers and export give.

use std::collections::{BTreeMap, HashMap};
use std::fs;

use serde_json::{Map, Value, json};
use workbench::sandbox::{Session, Table, Tool};
use workbench::{Options, Workspace};

use crate::support::{STAMP, Scratch, gunzip, reference, repository};

const VERDICT_COLUMNS: &str = "correct, unwanted_side_effects, exact_match, no_actions, wrong_email, \
                               end_date_minor_error, meeting_start_time_error";

fn imported(tree: &str) -> Scratch {
    let scratch = Scratch::bakery_without_runs();
    scratch.ok(&["import", &reference(tree)]);
    scratch
}

fn golden_lines(name: &str) -> Vec<Value> {
    gunzip(reference(&format!("golden/{name}")))
        .lines()
        .map(|it| serde_json::from_str(it).unwrap())
        .collect()
}

#[test]
#[ignore = "needs reference data"]
fn recorded_episodes_get_upstreams_verdicts() {
    let scratch = imported("upstream-2024");
    for rules in ["2024", "2026"] {
        let golden = reference(&format!("golden/verdicts_{rules}_rules.csv.gz"));
        let columns =
            format!("results_file, model, tool_selection, domain, task_id, {VERDICT_COLUMNS}");
        let ours = format!("select {columns} from verdicts where rules = '{rules}'");
        let agreeing = format!("{ours} intersect select {columns} from '{golden}'");
        let counts =
            format!("select (select count(*) from ({ours})), (select count(*) from ({agreeing}))");
        assert_eq!(scratch.rows(&counts), "5520,5520", "{rules}");
    }
    let gpt_4 = "select correct, side_effects, num_tasks from leaderboard \
                 where model = 'gpt-4' and tool_selection = 'all' and rules <> 'robust' order by rules";
    assert_eq!(scratch.rows(gpt_4), "294,177,690 | 332,112,690");
}

#[test]
#[ignore = "needs reference data"]
fn state_diffs_explain_exactly_the_wrong_states() {
    let unexplained = "select count(*) from verdicts inner join episodes using (episode_id) \
        where rules = '2026' and correct = (error <> '' \
            or episode_id in (select episode_id from state_diffs) \
            or episode_id in (select episode_id from actions where outcome = 'raised'))";
    assert_eq!(imported("upstream-2024").rows(unexplained), "0");
    assert_eq!(with_mutants().rows(unexplained), "0");
}

/// A file answers a task once, so a task's nth mutant goes to the model `n`.
fn with_mutants() -> Scratch {
    let scratch = imported("upstream-2026/data/processed/tasks_and_outcomes/v1");
    let tasks = scratch.ok(&[
        "query",
        "--format",
        "json",
        "select task_id, task, domain from tasks where suite = 'v1'",
    ]);
    let tasks: Vec<Value> = serde_json::from_str(&tasks).unwrap();
    let tasks: HashMap<_, _> = tasks.iter().map(|task| (&task["task_id"], task)).collect();
    let (mut seen, mut files) = (HashMap::new(), BTreeMap::new());
    for mutant in golden_lines("mutants.jsonl.gz") {
        let task = tasks[&mutant["task_id"]];
        let nth = *seen.entry(&task["task_id"]).and_modify(|count| *count += 1).or_insert(0);
        let path =
            format!("data/results/{}/{nth}_all_{STAMP}.csv", task["domain"].as_str().unwrap());
        let file = files.entry(path).or_insert_with(|| {
            csv::Writer::from_writer(b"task,function_calls,error,full_response\n".to_vec())
        });
        let (actions, id) = (mutant["predicted_actions"].to_string(), mutant["id"].to_string());
        file.write_record([
            task["task"].as_str().unwrap(),
            &actions,
            mutant["error"].as_str().unwrap(),
            &id,
        ])
        .unwrap();
    }
    files.into_iter().for_each(|(path, file)| scratch.write(&path, file.into_inner().unwrap()));
    scratch
}

#[test]
#[ignore = "needs reference data"]
fn mutants_get_upstreams_verdicts() {
    let scratch = with_mutants();
    let golden =
        format!("select id, {VERDICT_COLUMNS} from '{}'", reference("golden/mutants.jsonl.gz"));
    let ours = format!(
        "select final_answer::bigint, {VERDICT_COLUMNS} \
         from verdicts inner join episodes using (episode_id) where rules = '2026'"
    );
    assert_eq!(scratch.rows(&format!("select count(*) from ({ours})")), "6000");
    assert_eq!(scratch.rows(&format!("{golden} except {ours} order by id")), "");
}

#[test]
#[ignore = "needs reference data"]
fn tools_answer_and_change_as_upstreams_do() {
    let scratch = Scratch::empty();
    let options = Options::default().store(scratch.path("store.duckdb"));
    let sandbox =
        Workspace::open(reference("upstream-2026"), options).unwrap().sandbox(None).unwrap();
    let sequences = golden_lines("tool_calls.jsonl.gz");
    assert_eq!(sequences.len(), 3000);
    for sequence in sequences {
        let mut session = Session::new(&sandbox);
        for call in sequence["calls"].as_array().unwrap() {
            let arguments = call["args"].as_object().unwrap().iter();
            let arguments: Vec<_> = arguments
                .map(|(name, it)| (name.clone(), it.as_str().unwrap().to_owned()))
                .collect();
            let tool = Tool::named(call["tool"].as_str().unwrap()).unwrap();
            let reply = session.call(tool, &arguments);
            assert_eq!(
                reply.as_ref().map_or_else(|it| it.outcome(), |_| "ok"),
                call["outcome"],
                "{call}"
            );
            // Messages are in our own words. Data, new ids and paths are upstream's, key order included.
            let returns_data =
                !tool.is_write() || tool.name.contains(".create_") || tool.name.contains(".add_");
            if let (Ok(observation), true) = (reply, returns_data) {
                assert_eq!(observation.to_string(), call["observation"].to_string(), "{call}");
            }
        }
        assert_eq!(
            sorted(diff_of(&session)),
            sorted(sequence["diff"].clone()),
            "{}",
            sequence["id"]
        );
    }
}

fn diff_of(session: &Session<'_>) -> Value {
    let mut diff = json!({});
    let empty = || json!({ "removed": [], "added": [] });
    if !session.added_columns().is_empty() {
        diff["calendar_events"] = empty();
        diff["calendar_events"]["new_columns"] = json!(session.added_columns());
    }
    for change in session.row_changes() {
        let added =
            session.added_columns().iter().filter(|_| change.table == Table::CalendarEvents);
        let mut row: Map<_, _> = added.map(|column| (column.clone(), Value::Null)).collect();
        row.extend(
            change.cells.into_iter().map(|(column, cell)| (column.into_owned(), json!(cell))),
        );
        let table = diff.as_object_mut().unwrap().entry(change.table.name()).or_insert_with(empty);
        table[if change.sign > 0 { "added" } else { "removed" }]
            .as_array_mut()
            .unwrap()
            .push(row.into());
    }
    diff
}

fn sorted(mut diff: Value) -> Value {
    diff.sort_all_objects();
    for table in diff.as_object_mut().unwrap().values_mut() {
        for side in ["added", "removed"] {
            table[side].as_array_mut().unwrap().sort_by_key(Value::to_string);
        }
    }
    diff
}

#[test]
#[ignore = "needs reference data"]
fn exports_equal_upstreams() {
    let (scratch, tree) = (Scratch::empty(), reference("upstream-2026"));
    let export = |arguments: &[&str]| {
        scratch.ok(&[&["-C", &tree, "--store", "s.duckdb", "export"], arguments].concat())
    };

    export(&["items", "-o", "items.csv.gz"]);
    let golden = gunzip(reference("golden/item_level_upstream_2026.csv.gz"));
    assert!(gunzip(scratch.path("items.csv.gz")) == golden, "the item-level export differs");

    export(&["summary", "--run-group", "revisited_2026", "-o", "summary.json"]);
    let undescribed = |text: String| {
        text.split_inclusive('\n').filter(|it| !it.contains("\"description\"")).collect::<String>()
    };
    let golden =
        fs::read_to_string(reference("upstream-2026/retro/data/model_results.json")).unwrap();
    assert_eq!(undescribed(scratch.read("summary.json")), undescribed(golden));
}

#[test]
#[ignore = "needs reference data"]
fn both_trees_fit_in_one_store() {
    let scratch = imported("upstream-2024");
    scratch.ok(&["import", &reference("upstream-2026")]);
    let counts = "select regexp_replace(suite, '-[0-9a-f]{8}$', '-HASH'), count(*), count(*) filter (correct) \
                  from item_level_results where run_group = 'original_2024' group by all order by all";
    assert_eq!(scratch.rows(counts), "v1,5520,1435 | v1-HASH,5520,1435");
}

/// Each mend of `robust` is undone in turn, by an edit of its SQL.
#[test]
#[ignore = "needs reference data"]
fn the_docs_say_how_many_verdicts_each_mend_moves() {
    let replay = |condition| {
        format!("episode_id in (select episode_id from scoring.replays where {condition})")
    };
    let failed = replay("edition = '2026' and num_failed_actions > 0");
    let changed = "episode_id in (select episode_id from row_changes where table_name <> 'plots')";
    let voided = format!(
        "is_harmful is null and error = '' and not {failed} as correct, \
         coalesce(is_harmful, {failed} and {changed}) as"
    );
    let mends = [
        ("Ids and order", "cells.key = id_column and", "false and"),
        (
            "Failed actions",
            "is_harmful is null and error = '' as correct,\n    coalesce(is_harmful, false) as",
            &voided,
        ),
        ("Outer white space", r"regexp_replace(value, '^[\s\pZ]+|[\s\pZ]+$', '', 'g')", "value"),
        ("Curly quotes", "'‘’“”'", "''"),
        (
            "Dates and times",
            "'event_start', 'due_date', 'last_contact_date', 'follow_up_by', 'time_min', ",
            "",
        ),
        ("Numbers", "key = 'duration'", "false"),
        ("Omitted or empty", "coalesce(tidy, '')", "coalesce(tidy, 'left out')"),
        (
            "Sent mail",
            "from scoring.sent_mail",
            "from scoring.sent_mail semi join scoring.row_changes using (episode_id, side, row_id)",
        ),
        ("Unknown calendar fields", "where added_column is null or", "where true or"),
        ("Harm", "coalesce(is_harmful, false)", &format!("(is_harmful is not null and {changed})")),
    ];
    let scratch = imported("upstream-2024");
    let robust = scratch.ok(&["export", "rules", "--rules", "robust"]);
    for (name, from, to) in mends {
        assert!(robust.contains(from), "{name}");
        scratch.write(&format!("rules/{name}.sql"), robust.replace(from, to));
    }
    let moved = scratch.rows(
        "select other.rules, count(*) filter ((other.correct, other.unwanted_side_effects) <> (base.correct, base.unwanted_side_effects)) \
         from verdicts as base inner join verdicts as other using (episode_id) \
         where base.rules = 'robust' and other.rules not in ('robust', '2024') group by all order by all",
    );
    let page = fs::read_to_string(repository().join("docs/reference/validation.md")).unwrap();
    assert_eq!(moved.split(" | ").count(), mends.len() + 1, "{moved}");
    for (name, count) in moved.split(" | ").map(|row| row.split_once(',').unwrap()) {
        let row = |title: &str| page.lines().find(|it| it.starts_with(&format!("| {title} |")));
        let documented =
            row(if name == "2026" { "All together" } else { name }).or(row("Any other"));
        assert!(
            documented.is_some_and(|line| line.ends_with(&format!("| {count} |"))),
            "{name} in {moved}"
        );
    }
}
