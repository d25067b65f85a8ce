use crate::{Database, Failure, Row, Value, printed};

fn shown(outcome: Result<Vec<Row>, Failure>) -> Result<String, String> {
    match outcome {
        Ok(rows) => Ok(printed(&rows)),
        Err(Failure::Refused(cause)) => Err(cause),
        Err(Failure::Unsupported(what)) => Ok(format!("unsupported: {what}")),
    }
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
    assert_eq!(Value::from("1e400").to_double(), f64::MAX);
}
