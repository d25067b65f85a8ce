//! The tables and tools that a suite brings of its own. A tool is a file of SQL, under a comment that declares it.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use workbench_core::counted;

use super::sql::{self, Outcome, Request, SentTable};
use super::tool::listed;
use super::{Failure, Row, Sandbox, Session, Table, Tool};
use crate::conversation::SAY;

/// How many rows of a tool's result an agent is shown.
const MAX_SHOWN_ROWS: usize = 200;

/// How a suite differs from the usual sandbox. Later fields are not serialised when empty, so a suite that lacks them
/// keeps its hash.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub struct Own {
    pub tables: Vec<OwnTable>,
    pub tools: Vec<OwnTool>,
    /// The rules that the agent is shown.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub policy: Option<String>,
    /// The tools and toolkits that the agent is offered, if not all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub chosen_tools: Option<Vec<String>>,
    /// Whether it has none of the office's tables, and so none of the office's tools.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub lacks_office: bool,
    /// Whether the agent can speak to a user, which it can if any task has one or judges what is said.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_user: bool,
}

/// A table that a suite adds. Its first column identifies a row.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct OwnTable {
    pub name: String,
    pub columns: Vec<String>,
    pub rows: Vec<Row>,
}

/// A tool that a suite adds, written in SQL.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct OwnTool {
    pub name: String,
    pub description: String,
    pub parameters: Vec<OwnParameter>,
    pub is_write: bool,
    /// The tool's whole file, comments included.
    pub text: String,
}

/// A parameter that a tool declares in a `-- @param` line.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct OwnParameter {
    pub name: String,
    kind: String,
    is_required: bool,
    description: String,
}

impl OwnTool {
    /// Reads a tool from the text of its file. An error names the line at fault, if there is one.
    pub fn parse(name: &str, text: &str) -> Result<OwnTool, String> {
        let mut description = Vec::new();
        let mut parameters = Vec::<OwnParameter>::new();
        for (at, line) in (1..).zip(text.lines()) {
            if line.trim().is_empty() {
                continue;
            }
            let Some(comment) = line.trim().strip_prefix("--") else { break };
            let line = comment.trim();
            if !line.starts_with('@') {
                description.push(line);
                continue;
            }
            let form = regex!(
                r"^@param\s+([a-z_][a-z0-9_]*)\s+(text|integer|number|boolean|date)(\??)((?:\s.*)?)$"
            );
            let declared =
                form.captures(line).map(|it| it.extract::<4>().1).filter(|[name, ..]| {
                    *name != "now" && parameters.iter().all(|it| it.name != *name)
                });
            let [name, kind, question_mark, description] = declared.ok_or(format!(
                "line {at}: write `-- @param NAME TYPE DESCRIPTION`, with a new name in lower case, and `text`, `integer`, `number`, `boolean` or `date` as its type"
            ))?;
            parameters.push(OwnParameter {
                name: name.to_owned(),
                kind: kind.to_owned(),
                is_required: question_mark.is_empty(),
                description: description.trim().to_owned(),
            });
        }
        let description = description.join(" ").trim().to_owned();
        if description.is_empty() {
            return Err(
                "it must start with a `--` comment that tells the agent what the tool does"
                    .to_owned(),
            );
        }
        sql::check_form(text)?;
        Ok(OwnTool {
            name: name.to_owned(),
            description,
            parameters,
            is_write: sql::is_write(text),
            text: text.to_owned(),
        })
    }

    /// The JSON Schema of the tool's arguments.
    pub fn schema(&self) -> Value {
        let property = |it: &OwnParameter| {
            let (kind, hint) = match it.kind.as_str() {
                "text" => ("string", ""),
                "date" => ("string", " As `YYYY-MM-DD`."),
                other => (other, ""),
            };
            (
                it.name.clone(),
                json!({"type": kind, "description": format!("{}{hint}", it.description).trim()}),
            )
        };
        let required: Vec<_> =
            self.parameters.iter().filter(|it| it.is_required).map(|it| &it.name).collect();
        json!({"type": "object", "properties": self.parameters.iter().map(property).collect::<Map<_, _>>(), "required": required, "additionalProperties": false})
    }

    /// A value for each parameter, of the type that it declares. One that was left out is null.
    fn typed_arguments(
        &self,
        arguments: &[(String, String)],
    ) -> Result<Map<String, Value>, Failure> {
        if let Some((unknown, _)) =
            arguments.iter().find(|(name, _)| self.parameters.iter().all(|it| it.name != *name))
        {
            let names = listed(self.parameters.iter().map(|it| it.name.as_str()));
            return Err(Failure::Raised(format!(
                "`{}` has no parameter `{unknown}`; it takes {names}",
                self.name
            )));
        }
        let typed = |OwnParameter { name, kind, is_required, .. }: &OwnParameter| {
            // An action's `None` has become text.
            let is_given = |text: &str| !text.is_empty() && (*is_required || text != "None");
            let Some((_, text)) = arguments.iter().find(|it| it.0 == *name && is_given(&it.1))
            else {
                return if *is_required {
                    Err(format!("`{name}` is required"))
                } else {
                    Ok((name.clone(), Value::Null))
                };
            };
            let whole = workbench_core::cells::whole_number(text)
                .and_then(|it| it.parse::<i64>().ok())
                .map(Value::from);
            let value = match kind.as_str() {
                "integer" => whole,
                "number" => whole.or_else(|| {
                    serde_json::Number::from_f64(text.parse().ok()?).map(Value::Number)
                }),
                "boolean" => text.to_lowercase().parse::<bool>().ok().map(Value::from),
                "date" => text.parse::<jiff::civil::Date>().ok().map(|it| it.to_string().into()),
                _ => Some(text.as_str().into()),
            };
            Ok((name.clone(), value.ok_or(format!("`{name}` is `{text}`, which is no {kind}"))?))
        };
        self.parameters.iter().map(typed).collect::<Result<_, _>>().map_err(Failure::Refused)
    }
}

impl Sandbox {
    pub fn own_tool(&self, name: &str) -> Option<&OwnTool> {
        self.own.tools.iter().find(|tool| tool.name == name)
    }

    /// Whether this is the built-in tool that speaks to the user.
    pub fn is_speech(&self, tool: &str) -> bool {
        self.own.has_user && tool == SAY
    }

    /// Whether there is such a tool, and it can change a table.
    pub fn is_write(&self, tool: &str) -> bool {
        match self.own_tool(tool) {
            Some(own) => own.is_write,
            None => Tool::named(tool).is_ok_and(Tool::is_write),
        }
    }

    /// Whether agents are offered this tool, of the office's or the suite's own.
    pub fn offers(&self, tool: &str) -> bool {
        let is_there = self.own_tool(tool).is_some() || !self.own.lacks_office;
        let is_chosen = |choices: &Vec<String>| choices.iter().any(|it| chooses(it, tool));
        is_there && self.own.chosen_tools.as_ref().is_none_or(is_chosen)
    }

    /// The first of the chosen tools and toolkits that the sandbox does not have.
    pub fn unknown_choice(&self) -> Option<&String> {
        let mut tools: Vec<&str> = self.own.tools.iter().map(|it| it.name.as_str()).collect();
        if !self.own.lacks_office {
            tools.extend(Tool::all().map(|it| -> &str { it.name }));
        }
        if self.own.has_user {
            tools.push(SAY);
        }
        let mut choices = self.own.chosen_tools.iter().flatten();
        choices.find(|choice| !tools.iter().any(|tool| chooses(choice, tool)))
    }

    /// Each column of each of its tables, as the table's name and its own.
    pub fn columns(&self) -> Vec<(&str, String)> {
        let mut columns = Vec::new();
        for number in self.table_numbers() {
            let table = self.table_name(number);
            columns.extend(self.table_columns(number).iter().map(|it| (table, it.to_string())));
        }
        columns
    }

    /// The numbers of the tables that the suite has.
    fn table_numbers(&self) -> std::ops::Range<usize> {
        let first = if self.own.lacks_office { Table::ALL.len() } else { 0 };
        first..Table::ALL.len() + self.own.tables.len()
    }
}

/// Whether a name in a manifest's `tools` is this tool's, or its toolkit's.
fn chooses(choice: &str, tool: &str) -> bool {
    choice == tool || tool.split('.').next() == Some(choice)
}

impl<'s> Session<'s> {
    /// Checks that the tool's SQL fits the tables and its parameters, without running it.
    pub fn check_own_tool(&self, tool: &OwnTool) -> Result<(), Failure> {
        let arguments = tool.parameters.iter().map(|it| (it.name.clone(), Value::Null)).collect();
        sql::run(&Request { is_dry_run: true, ..self.request(&tool.text, arguments) }).map(drop)
    }

    /// Calls one of the suite's own tools, and returns what the agent sees.
    pub fn call_own(
        &mut self,
        tool: &OwnTool,
        arguments: &[(String, String)],
    ) -> Result<Value, Failure> {
        let Outcome { rows, num_rows, tables, .. } =
            sql::run(&self.request(&tool.text, tool.typed_arguments(arguments)?))?;
        for (number, rows) in tables {
            self.overlays[number].replace_rows(rows);
        }
        // DuckDB answers a write with one cell, `Count`.
        match rows.as_slice() {
            [only] if tool.is_write && only.len() == 1 && only.contains_key("Count") => {
                match only["Count"].as_u64() {
                    Some(count @ 1..) => Ok(format!("changed {}", counted(count, "row")).into()),
                    _ => Ok("changed no row".into()),
                }
            }
            _ if num_rows > rows.len() => {
                let notice = format!("Only the first {} of {num_rows} rows are shown.", rows.len());
                Ok(rows.into_iter().map(Value::Object).chain([notice.into()]).collect())
            }
            _ => Ok(rows.into()),
        }
    }

    /// Runs a task's `check` on the tables as they now stand, and on the `logs` of the episode. A table hides a log of
    /// the same name.
    pub fn select(&self, query: &str, logs: &[OwnTable]) -> Result<Outcome, Failure> {
        sql::check_form(query).map_err(Failure::Raised)?;
        if sql::is_write(query) {
            return Err(Failure::Raised("it may only select".to_owned()));
        }
        let mut request = Request { max_rows: usize::MAX, ..self.request(query, Map::new()) };
        for log in logs.iter().filter(|it| query.to_lowercase().contains(&it.name)) {
            if request.tables.iter().all(|table| table.name != log.name) {
                request.tables.push(SentTable {
                    name: log.name.clone(),
                    columns: log.columns.clone(),
                    rows: log.rows.clone(),
                    is_log: true,
                    ..SentTable::default()
                });
            }
        }
        sql::run(&request)
    }

    /// A request to run this SQL, with a copy of each table that it names.
    fn request(&self, text: &str, mut arguments: Map<String, Value>) -> Request {
        let lowercase = text.to_lowercase();
        let mut tables = Vec::new();
        for number in self.sandbox.table_numbers() {
            let overlay = &self.overlays[number];
            let name = self.sandbox.table_name(number);
            if !lowercase.contains(name) {
                continue;
            }
            let columns = self.sandbox.table_columns(number);
            let width = columns.len();
            tables.push(SentTable {
                number,
                name: name.to_owned(),
                columns: columns.iter().map(|it| it.to_string()).collect(),
                rows: overlay.rows().map(|row| row.iter().take(width).cloned().collect()).collect(),
                before: lowercase.contains("before").then(|| overlay.fresh().to_vec()),
                // Mail is sent only by its own tools, so that what was sent is never in doubt.
                is_writable: number != Table::Emails as usize,
                is_log: false,
            });
        }
        arguments.insert(
            "now".to_owned(),
            self.sandbox.clock().strftime("%Y-%m-%d %H:%M:%S").to_string().into(),
        );
        Request {
            text: text.to_owned(),
            arguments,
            tables,
            is_dry_run: false,
            max_rows: MAX_SHOWN_ROWS,
        }
    }
}
