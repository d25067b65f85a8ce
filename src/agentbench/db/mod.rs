//! The Database environment: one table, a question about it or a change to it, and MySQL to do it in.

mod engine;
mod expressions;
mod functions;
mod grading;
mod spelling;
mod statements;

use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use super::Message;
use super::attempt::{Exercise, Judgement, Protocol, Setback, Stage, Tool};
use crate::agent::Rounds;
use crate::formats::json;
use crate::formats::python::Literal;
use engine::{Database, Row};

const MAX_CHARACTERS: usize = 800;
const MAX_ROWS_EXPLAINED: usize = 20;

pub const PROTOCOL: Protocol = Protocol {
    prompt: "You work on a MySQL database that has one table, all of whose columns are TEXT. The user asks \
        a question about it, or asks for a change to it. Use `execute_sql` to look at the data and to \
        make changes, one statement at a time. Put backticks around table and column names. You have 15 \
        replies, and each must call a tool. End by calling `commit_final_answer`, even after a change: \
        without it the work does not count. Give only the values asked for, exactly as the table has them.",
    tools: &[
        Tool {
            name: "execute_sql",
            parameter: "query",
            description: "Runs a MySQL statement and commits it. Returns its rows without a header, cut at 800 characters, or the error.",
        },
        Tool {
            name: "commit_final_answer",
            parameter: "answers",
            description: "Ends the task. For a question, give one item for each value of the answer. After a change, give anything.",
        },
    ],
    rounds: Rounds {
        limit: 15,
        is_one_call_each: false,
        reminder: "Your reply called no tool. Call `execute_sql`, or `commit_final_answer` if you are done.",
    },
};

#[derive(Deserialize)]
pub struct Task {
    description: String,
    #[serde(default)]
    add_description: String,
    table: Table,
    label: Vec<Value>,
    /// Only a write has it.
    answer_md5: Option<String>,
}

#[derive(Deserialize)]
struct Table {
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

struct Session {
    task: Arc<Task>,
    database: Database,
}

impl Task {
    fn load(&self) -> Result<Database, String> {
        let Table { table_name, table_info: Contents { rows, .. } } = &self.table;
        let cell = |value: &Value| (!value.is_null()).then(|| Literal::from(value).into_text());
        let rows: Vec<_> = rows.iter().map(|row| row.iter().map(cell).collect()).collect();
        Database::new(table_name, &self.columns(), &rows)
    }

    fn columns(&self) -> Vec<&str> {
        self.table.table_info.columns.iter().map(|it| it.name.as_str()).collect()
    }

    fn labels(&self) -> Vec<String> {
        self.label.iter().map(|it| Literal::from(it).into_text()).collect()
    }

    /// How a table that has the wrong hash differs from the one that the reference statement leaves.
    fn difference(&self, rows: Vec<Row>) -> String {
        let lines = match self.rows_after(&self.labels().concat()) {
            Ok(wanted) => grading::difference(&self.columns(), wanted, rows),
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

    /// The task's own columns, in its order.
    fn rows_in(&self, database: &mut Database) -> Result<Vec<Row>, String> {
        let quoted = |name: &str| format!("`{}`", name.replace('`', "``"));
        let columns: Vec<_> =
            self.table.table_info.columns.iter().map(|it| quoted(&it.name)).collect();
        database.execute(&format!(
            "select {} from {}",
            columns.join(", "),
            quoted(&self.table.table_name)
        ))
    }

    fn rows_after(&self, statement: &str) -> Result<Vec<Row>, String> {
        let mut database = self.load()?;
        database.execute(statement)?;
        self.rows_in(&mut database)
    }
}

impl Exercise for Task {
    fn request(&self) -> String {
        format!("{}\n{}", self.description, self.add_description).trim_end().to_owned()
    }

    fn open(self: Arc<Self>) -> Result<Box<dyn Stage>, Setback> {
        let database = self
            .load()
            .map_err(|cause| Setback::Machine(format!("its table cannot be loaded: {cause}")))?;
        Ok(Box::new(Session { task: self, database }))
    }
}

impl Stage for Session {
    fn act(&mut self, query: &str) -> Result<String, String> {
        let shown = |rows: Vec<Row>| {
            Literal::List(rows.into_iter().take(MAX_CHARACTERS).map(Literal::Tuple).collect())
                .to_string()
        };
        let text = self.database.execute(query).map_or_else(|cause| cause, shown);
        Ok(match text.char_indices().nth(MAX_CHARACTERS) {
            Some((end, _)) => format!("{} [cut short]", &text[..end]),
            None => text,
        })
    }

    fn judge(&mut self, answer: &Value) -> Result<Judgement, String> {
        let expected = self.task.labels();
        let Some(hash) = &self.task.answer_md5 else {
            return Ok(Judgement {
                is_right: grading::is_right(answer, &expected),
                expected,
                cause: None,
            });
        };
        let cause = match self.task.rows_in(&mut self.database) {
            Ok(rows) if grading::table_hash(&rows) == *hash => None,
            Ok(rows) => Some(self.task.difference(rows)),
            Err(cause) => Some(format!("The table can no longer be read: {cause}")),
        };
        Ok(Judgement { is_right: cause.is_none(), expected, cause })
    }
}

/// What an imported sample left wrong in its table, found by running its statements again. `answer` is the hash
/// that it recorded, if it has one.
pub fn explain_write(
    definition: &str,
    messages: &[Message],
    answer: Option<&str>,
) -> Option<String> {
    let task: Task = serde_json::from_str(definition).ok()?;
    let mut database = task.load().ok()?;
    let statement = |message: &Message| match message.tool.as_deref() {
        Some("execute_sql") => Some(
            json::parse(&message.content).ok()?.as_object()?.values().next()?.as_str()?.to_owned(),
        ),
        None if message.role == "assistant" => statement_in(&message.content),
        _ => None,
    };
    messages.iter().filter_map(statement).for_each(|sql| drop(database.execute(&sql)));
    let rows = task.rows_in(&mut database).ok()?;
    let hash = grading::table_hash(&rows);
    if task.answer_md5.as_ref() == Some(&hash) {
        return Some(
            "Run again here, its statements leave the right table, so it failed for another reason"
                .to_owned(),
        );
    }
    let doubt = if answer == Some(&hash) {
        ""
    } else {
        "As its statements run here, which may differ from MySQL:\n"
    };
    Some(format!("{doubt}{}", task.difference(rows)))
}

/// The statement that a reply of v0.2 asks for.
fn statement_in(reply: &str) -> Option<String> {
    let action = reply.split_once("Action: ")?.1.split_once('\n')?.0;
    let block = reply.split_once("```sql\n")?.1.split_once("\n```")?.0;
    (action == "Operation").then(|| block.trim().replace('\n', " "))
}
