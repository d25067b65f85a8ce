//! Values for the placeholders in a user's SQL.
//!
//! DuckDB's client cannot bind a list. So each value is bound into a variable, and the statement is executed with those.

use duckdb::params_from_iter;
use duckdb::types::Value as SqlValue;
use serde_json::{Map, Value};

use super::Database;
use crate::error::{Error, Result};

impl Database {
    /// Gives DuckDB the values, and returns SQL that runs the statement with them. No value is a part of that text.
    pub fn bind(&self, statement: &str, values: &Map<String, Value>) -> Result<String> {
        if values.is_empty() {
            return Ok(statement.to_owned());
        }
        let mut arguments = Vec::new();
        for (at, (name, value)) in values.iter().enumerate() {
            let (placeholders, items) = match value {
                Value::Array(items) => {
                    (format!("[{}]", vec!["?"; items.len()].join(", ")), items.as_slice())
                }
                single => ("?".to_owned(), std::slice::from_ref(single)),
            };
            let items = items.iter().map(|it| scalar(name, it)).collect::<Result<Vec<_>>>()?;
            let variable = format!("workbench_parameter_{at}");
            let assignment = format!("set variable {variable} = {placeholders}");
            self.connection.execute(&assignment, params_from_iter(items))?;
            let quoted_name = name.replace('"', "\"\"");
            arguments.push(format!("\"{quoted_name}\" := getvariable('{variable}')"));
        }
        // The statement may end in a comment, so its semicolon has a line of its own.
        Ok(format!("prepare given as {statement}\n;\nexecute given({})", arguments.join(", ")))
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
