//! Evaluates a tree on a graph in DuckDB.

use duckdb::{Connection, params};
use serde_json::json;
use workbench_core::error::Result;

use super::tree::{Query, Step, Wanted};

pub fn answer(connection: &Connection, query: &Query) -> Result<Vec<String>> {
    connection.execute_batch(sql!("graph", "begin_query"))?;
    // A count has the rows of what it counts.
    let table = |mut tree: usize| {
        while let Step::Count(input) = query.trees.step(tree) {
            tree = *input;
        }
        format!("step_{tree}")
    };
    for at in query.trees.steps(query.root) {
        let from = |sql: &str, input: usize| {
            sql.replace("{output}", &table(at)).replace("{input}", &table(input))
        };
        match query.trees.step(at) {
            Step::Entity(id) => connection.execute(&from(sql!("graph", "entity"), at), [id])?,
            Step::Hop { from: input, relation } => {
                connection.execute(&from(sql!("graph", "hop"), *input), [relation])?
            }
            Step::Intersection(first, second) => connection.execute(
                &from(sql!("graph", "intersection"), *first).replace("{other}", &table(*second)),
                [],
            )?,
            Step::Best { of, attribute, range, .. } => {
                connection.execute(&from(sql!("graph", "values"), *of), [attribute, range])?
            }
            Step::Count(_) => 0,
        };
    }
    let members = sql!("graph", "members").replace("{input}", &table(query.root));
    connection.execute(&members, params![json!(query.leaves).to_string(), query.is_largest])?;
    let mut statement = connection.prepare(match query.wanted {
        Wanted::Predicates => sql!("graph", "predicates"),
        Wanted::Members => sql!("graph", "spellings"),
        Wanted::Count => sql!("graph", "count"),
    })?;
    Ok(statement.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
}
