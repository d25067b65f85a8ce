//! Checks our SQL engine against calls that were recorded on MySQL.

use serde_json::Value as Json;
use workbench_mysql::{Database, Failure, as_literals, printed};

use super::grading::table_hash;
use super::task::TableTask;
use crate::environments::testing::{each, records};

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

/// Describes the first call of a case whose result differs from MySQL's, or a table that differs afterwards.
fn disagreement(case: &Json, tasks: &[Json]) -> Option<String> {
    let table = serde_json::from_value::<TableTask>(
        tasks[case["index"].as_u64().unwrap() as usize].clone(),
    )
    .unwrap()
    .table();
    let mut database = Database::default();
    assert!(database.load(&table.name, &table.columns, &table.rows).is_ok());
    for (sql, expected) in each(&case["sql"]).zip(each(&case["results"])) {
        let ours = match database.call(sql.as_str().unwrap()) {
            Ok(rows) => Ok(printed(&rows)),
            Err(Failure::Refused(cause)) => Err(cause),
            Err(Failure::Unsupported(what)) => Ok(format!("unsupported: {what}")),
        };
        let comparable = |text: &str| {
            let mut rows = cells(text);
            if case["ordered"] == false {
                rows.sort();
            }
            (rows, text.starts_with('['))
        };
        if ours.as_deref().ok().map(comparable) != expected.as_str().map(comparable) {
            return Some(format!(
                "{sql}\n  ours: {ours:.300?}\n  MySQL's: {:.300}",
                expected.to_string()
            ));
        }
    }
    let columns: Vec<_> = table.columns.iter().map(|name| format!("concat(`{name}`)")).collect();
    let rows =
        database.call(&format!("select {} from `{}`", columns.join(", "), table.name)).ok()?;
    (table_hash(&as_literals(&rows)) != case["hash"])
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
