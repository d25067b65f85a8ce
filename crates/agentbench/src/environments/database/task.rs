//! A database task as its file has it, and what its table should be after a change.

use serde::Deserialize;
use serde_json::Value;
use workbench_core::episode::transcript::TranscriptLine;
use workbench_core::json;
use workbench_core::python::Literal;

use super::connection::Connection;
use super::engine::{Row, Table};
use super::{grading, play};

const MAX_ROWS_EXPLAINED: usize = 20;

#[derive(Deserialize)]
pub struct TableTask {
    description: String,
    #[serde(default)]
    add_description: String,
    table: TableDefinition,
    label: Vec<Value>,
    #[serde(default, rename = "type")]
    kinds: Vec<String>,
    /// The hash of the table that the change should leave. Only a write has one.
    pub answer_md5: Option<String>,
}

#[derive(Deserialize)]
struct TableDefinition {
    table_name: String,
    table_info: Contents,
}

#[derive(Deserialize)]
struct Contents {
    columns: Vec<Column>,
    rows: Vec<Vec<Value>>,
}

#[derive(Deserialize)]
struct Column {
    name: String,
}

impl TableTask {
    pub fn request(&self) -> String {
        format!("{}\n{}", self.description, self.add_description).trim_end().to_owned()
    }

    pub fn kind(&self) -> Option<&str> {
        self.kinds.first().map(String::as_str)
    }

    /// The expected values, or for a write the reference statement.
    pub fn labels(&self) -> Vec<String> {
        self.label.iter().map(|it| Literal::from(it).into_text()).collect()
    }

    pub fn table(&self) -> Table {
        let TableDefinition { table_name, table_info: Contents { columns, rows } } = &self.table;
        let cell = |value: &Value| (!value.is_null()).then(|| Literal::from(value).into_text());
        Table {
            name: table_name.clone(),
            columns: columns.iter().map(|it| it.name.clone()).collect(),
            rows: rows.iter().map(|row| row.iter().map(cell).collect()).collect(),
        }
    }

    /// Reads the task's table back from a database: its original columns, as text and in their original order.
    pub async fn rows_in(&self, database: &mut Connection) -> Result<Vec<Row>, String> {
        let quoted = |name: &str| format!("`{}`", name.replace('`', "``"));
        let columns: Vec<_> = self
            .table
            .table_info
            .columns
            .iter()
            .map(|it| format!("concat({})", quoted(&it.name)))
            .collect();
        let query =
            format!("select {} from {}", columns.join(", "), quoted(&self.table.table_name));
        database.execute(&query).await.unwrap_or_else(|outage| Err(outage.to_string()))
    }

    /// How a table that has the wrong hash differs from the one that the reference statement leaves.
    pub async fn difference(&self, rows: Vec<Row>) -> String {
        let wanted = async {
            let mut database = Connection::new(self.table());
            database
                .execute(&self.labels().concat())
                .await
                .map_err(|outage| outage.to_string())??;
            self.rows_in(&mut database).await
        };
        let columns: Vec<_> =
            self.table.table_info.columns.iter().map(|it| it.name.as_str()).collect();
        let lines = match wanted.await {
            Ok(wanted) => grading::difference(&columns, wanted, rows),
            Err(cause) => {
                return format!("The hash differs, and the reference statement fails: {cause}");
            }
        };
        match lines.len() {
            0 => "The table is as the reference statement leaves it, but the task's stored hash differs".to_owned(),
            1..=MAX_ROWS_EXPLAINED => lines.join("\n"),
            count => format!("{}\nand {} more", lines[..MAX_ROWS_EXPLAINED].join("\n"), count - MAX_ROWS_EXPLAINED),
        }
    }
}

/// Explains what an imported sample left wrong in its table, by running its statements again. `answer` is the hash
/// that it recorded, if it has one.
pub fn explain_write(
    definition: &str,
    messages: &[TranscriptLine],
    answer: Option<&str>,
) -> Option<String> {
    let task: TableTask = serde_json::from_str(definition).ok()?;
    let statement = |message: &TranscriptLine| match message.tool.as_deref() {
        Some("execute_sql") => Some(
            json::parse(&message.content).ok()?.as_object()?.values().next()?.as_str()?.to_owned(),
        ),
        None if message.role == "assistant" && play::is_operation(&message.content) => {
            play::statement_in(&message.content)
        }
        _ => None,
    };
    futures::executor::block_on(async {
        let mut database = Connection::new(task.table());
        for sql in messages.iter().filter_map(statement) {
            drop(database.execute(&sql).await.ok()?);
        }
        let rows = task.rows_in(&mut database).await.ok()?;
        let hash = grading::table_hash(&rows);
        if task.answer_md5.as_ref() == Some(&hash) {
            return Some("Run again here, its statements leave the right table, so it failed for another reason".to_owned());
        }
        let caveat = if answer == Some(&hash) {
            ""
        } else {
            "As its statements run here, which may differ from MySQL:\n"
        };
        Some(format!("{caveat}{}", task.difference(rows).await))
    })
}
