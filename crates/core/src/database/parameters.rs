//! Values for the placeholders in a user's SQL. They are bound, and never become a part of its text.

use duckdb::params_from_iter;
use duckdb::types::Value as SqlValue;
use serde_json::{Map, Value};

use super::{Database, Rows};
use crate::error::{Error, Result};

impl Database {
    /// Like [`Database::stream`], for one statement in which `$name` stands for a value. The first `?` is named `1`.
    pub fn stream_with(&self, sql: &str, values: &Map<String, Value>) -> Result<Rows<'_>> {
        if values.values().any(Value::is_array) {
            return self.stream(&self.through_variables(sql, values)?);
        }
        let mut statement = self.connection.prepare(sql)?;
        let mut names = Vec::new();
        let mut bound = Vec::new();
        for number in 1..=statement.parameter_count() {
            let name = statement.parameter_name(number)?;
            let Some(value) = values.get(&name) else {
                return Err(Error::Setting(format!("the parameter `{name}` was given no value")));
            };
            bound.push(scalar(&name, value)?);
            names.push(name);
        }
        if let Some(unused) = values.keys().find(|name| !names.contains(name)) {
            return Err(Error::Setting(format!("the SQL has no parameter `{unused}`")));
        }
        drop(statement.stream_arrow(params_from_iter(bound))?);
        Rows::of_any_types(statement)
    }

    /// DuckDB's client cannot bind a list. So this binds each value's items into a variable, and returns SQL that runs
    /// the statement with those.
    fn through_variables(&self, sql: &str, values: &Map<String, Value>) -> Result<String> {
        let mut arguments = Vec::new();
        for (at, (name, value)) in values.iter().enumerate() {
            let quoted_name = format!("\"{}\"", name.replace('"', "\"\""));
            let (placeholders, items) = match value {
                // In a variable it would be a list of integers.
                Value::Array(items) if items.is_empty() => {
                    arguments.push(format!("{quoted_name} := []"));
                    continue;
                }
                Value::Array(items) => {
                    (format!("[{}]", vec!["?"; items.len()].join(", ")), items.as_slice())
                }
                single => ("?".to_owned(), std::slice::from_ref(single)),
            };
            let items = items.iter().map(|it| scalar(name, it)).collect::<Result<Vec<_>>>()?;
            let variable = format!("workbench_parameter_{at}");
            let assignment = format!("set variable {variable} = {placeholders}");
            self.connection.execute(&assignment, params_from_iter(items))?;
            arguments.push(format!("{quoted_name} := getvariable('{variable}')"));
        }
        // The statement may end in a comment, so its semicolon has a line of its own.
        Ok(format!("prepare given as {sql}\n;\nexecute given({})", arguments.join(", ")))
    }
}

fn scalar(name: &str, value: &Value) -> Result<SqlValue> {
    match value {
        Value::Null => Ok(SqlValue::Null),
        Value::Bool(truth) => Ok(SqlValue::Boolean(*truth)),
        Value::String(text) => Ok(SqlValue::Text(text.clone())),
        Value::Number(number) => Ok(match (number.as_i64(), number.as_u64()) {
            (Some(whole), _) => SqlValue::BigInt(whole),
            (None, Some(large)) => SqlValue::UBigInt(large),
            (None, None) => number.as_f64().map_or(SqlValue::Null, SqlValue::Double),
        }),
        Value::Array(_) | Value::Object(_) => Err(Error::Setting(format!(
            "the parameter `{name}` must be a text, a number, a truth value, null or a list of those"
        ))),
    }
}
