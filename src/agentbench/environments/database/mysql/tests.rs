use serde_json::Value as Json;

use super::super::engine::Cell;
use super::super::grading::table_hash;
use super::super::task::TableTask;
use super::{Database, Failure, Row, Value};
use crate::agentbench::environments::testing::{each, records};
use crate::base::python::Literal;

fn printed(rows: &[Row]) -> Vec<Vec<Literal>> {
    rows.iter().map(|row| row.iter().map(|it| Cell::from(it).into_literal()).collect()).collect()
}

/// Each cell as it is compared: a number to 12 digits whatever its type, and any other as Python prints it.
fn cells(printed: &str) -> Vec<Vec<String>> {
    let cell = regex!(
        r#"Decimal\('([^']*)'\)|(datetime\.\w+\([^)]*\)|b?'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|None)|(-?[0-9][0-9.e+-]*)|\)"#
    );
    let mut rows = vec![Vec::new()];
    for found in cell.captures_iter(printed) {
        match (found.get(1).or(found.get(3)), found.get(2)) {
            (Some(number), _) => rows
                .last_mut()
                .unwrap()
                .push(format!("{:.11e}", number.as_str().parse::<f64>().unwrap() + 0.0)),
            (_, Some(text)) => rows.last_mut().unwrap().push(text.as_str().to_owned()),
            _ => rows.push(Vec::new()),
        }
    }
    rows
}

fn shown(outcome: super::Result<Vec<Row>>) -> Result<String, String> {
    match outcome {
        Ok(rows) => {
            Ok(Literal::List(printed(&rows).into_iter().map(Literal::Tuple).collect()).to_string())
        }
        Err(Failure::Refused(cause)) => Err(cause),
        Err(Failure::Unsupported(what)) => Ok(format!("unsupported: {what}")),
    }
}

/// What we give for the first call that differs.
fn disagreement(case: &Json, tasks: &[Json]) -> Option<String> {
    let table = serde_json::from_value::<TableTask>(
        tasks[case["index"].as_u64().unwrap() as usize].clone(),
    )
    .unwrap()
    .table();
    let mut database = Database::default();
    assert!(database.load(&table.name, &table.columns, &table.rows).is_ok());
    for (sql, expected) in each(&case["sql"]).zip(each(&case["results"])) {
        let ours = shown(database.call(sql.as_str().unwrap()));
        let comparable = |text: &str| {
            let mut rows = cells(text);
            rows.sort_by_key(|row| {
                row.iter().filter(|_| case["ordered"] == false).cloned().collect::<Vec<_>>()
            });
            (rows, text.starts_with('['))
        };
        if ours.as_deref().ok().map(comparable) != expected.as_str().map(comparable) {
            return Some(format!(
                "{sql}\n  ours: {ours:.300?}\n  MySQL's: {:.300}",
                expected.to_string()
            ));
        }
    }
    let stored = database.tables.get(&table.name)?;
    let cell = |row: &Row, name: &String| row[stored.position(name).ok().unwrap()].clone();
    let rows: Vec<Row> = stored
        .rows
        .iter()
        .map(|row| {
            table
                .columns
                .iter()
                .map(|name| super::value::Kind::Text.admit(cell(row, name)))
                .collect()
        })
        .collect();
    (table_hash(&printed(&rows)) != case["hash"])
        .then(|| format!("{}\n  leaves another table", case["sql"]))
}

#[test]
#[ignore = "needs the reference data"]
fn database_agrees_with_mysql_on_its_recorded_cases() {
    let (cases, tasks) =
        (records("dbbench/mysql_cases.jsonl.gz"), records("dbbench/standard.fc.jsonl"));
    let shares = [("model", 0.99), ("written", 0.95)].map(|(source, least)| {
        let cases: Vec<_> = cases.iter().filter(|it| it["source"] == source).collect();
        let num_wrong = cases
            .iter()
            .filter_map(|case| disagreement(case, &tasks))
            .inspect(|it| println!("{it}"))
            .count();
        println!("{source}: {} of {} agree", cases.len() - num_wrong, cases.len());
        num_wrong as f64 <= (1.0 - least) * cases.len() as f64
    });
    assert_eq!(shares, [true; 2]);
}

/// Each case is a call on one line and, after `=>`, what MySQL 8.4 gives: its rows, or a part of its error. A known
/// difference has our result after that.
#[test]
fn statements_do_what_mysqls_do() {
    let mut database = Database::default();
    let cases = include_str!("cases.txt").lines().filter_map(|line| line.split_once(" => "));
    let outcomes = cases.map(|(sql, results)| {
        (sql, results.rsplit(" BUT WE GIVE ").next().unwrap(), shown(database.call(sql)))
    });
    let wrong: Vec<_> = outcomes
        .filter(|(_, expected, ours)| {
            ours.as_ref().map_or_else(
                |cause| expected.starts_with('[') || !cause.contains(expected),
                |rows| rows != expected,
            )
        })
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
    assert_eq!(Value::from("1e400").float(), f64::MAX);
}
