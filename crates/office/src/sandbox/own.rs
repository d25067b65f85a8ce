//! The tables and tools that a suite brings of its own. A tool is a file of SQL, under a comment that declares it.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use workbench_core::counted;

use super::session::Slot;
use super::sql::{self, Outcome, Request, SentTable};
use super::tool::listed;
use super::{Failure, Row, Sandbox, Session, Table};

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub struct Own {
    pub tables: Vec<OwnTable>,
    pub tools: Vec<OwnTool>,
}

/// Its first column identifies a row.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct OwnTable {
    pub name: String,
    pub columns: Vec<String>,
    pub rows: Vec<Row>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct OwnTool {
    pub name: String,
    pub description: String,
    pub parameters: Vec<OwnParameter>,
    pub is_write: bool,
    /// Its whole file.
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct OwnParameter {
    pub name: String,
    kind: String,
    is_required: bool,
    description: String,
}

impl OwnTool {
    /// The error names the line, where there is one.
    pub fn parse(name: &str, text: &str) -> Result<OwnTool, String> {
        let (mut description, mut parameters) = (Vec::new(), Vec::<OwnParameter>::new());
        let comments = (1..)
            .zip(text.lines())
            .filter(|it| !it.1.trim().is_empty())
            .map_while(|(at, line)| Some((at, line.trim().strip_prefix("--")?.trim())));
        for (at, line) in comments {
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
            let [name, kind, mark, description] = declared.ok_or(format!(
                "line {at}: write `-- @param NAME TYPE DESCRIPTION`, with a new name in lower case, and `text`, `integer`, `number`, `boolean` or `date` as its type"
            ))?;
            parameters.push(OwnParameter {
                name: name.to_owned(),
                kind: kind.to_owned(),
                is_required: mark.is_empty(),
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

    fn typed(&self, arguments: &[(String, String)]) -> Result<Map<String, Value>, Failure> {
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

/// How many rows of a tool's result an agent is shown.
const MAX_SHOWN_ROWS: usize = 200;

impl Sandbox {
    pub fn own_tool(&self, name: &str) -> Option<&OwnTool> {
        self.own.tools.iter().find(|tool| tool.name == name)
    }
}

impl<'s> Session<'s> {
    /// Whether the tool's SQL fits the tables and its parameters. It is not run.
    pub fn try_own(&self, tool: &OwnTool) -> Result<(), Failure> {
        let arguments = tool.parameters.iter().map(|it| (it.name.clone(), Value::Null)).collect();
        sql::run(&Request { is_trial: true, ..self.request(&tool.text, arguments) }).map(drop)
    }

    pub fn call_own(
        &mut self,
        tool: &OwnTool,
        arguments: &[(String, String)],
    ) -> Result<Value, Failure> {
        let Outcome { rows, num_rows, tables, .. } =
            sql::run(&self.request(&tool.text, tool.typed(arguments)?))?;
        for (place, rows) in tables {
            let slots = self.slots_at(place);
            let slot = |(at, cells): (usize, Row)| match slots.get(at) {
                Some(old) if old.cells[..cells.len()] == cells => old.clone(),
                Some(old) => Slot {
                    cells: cells.iter().chain(&old.cells[cells.len()..]).cloned().collect(),
                    ..*old
                },
                None => Slot { origin: None, label: at, cells: Cow::Owned(cells) },
            };
            *slots = rows.into_iter().map(slot).collect();
        }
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

    /// Runs a task's `check` on the tables as they now stand.
    pub fn select(&self, query: &str) -> Result<Outcome, Failure> {
        sql::check_form(query).map_err(Failure::Raised)?;
        if sql::is_write(query) {
            return Err(Failure::Raised("it may only select".to_owned()));
        }
        sql::run(&Request { max_rows: usize::MAX, ..self.request(query, Map::new()) })
    }

    /// With the tables that the text names.
    fn request(&self, text: &str, mut arguments: Map<String, Value>) -> Request {
        let (lower, mut tables) = (text.to_lowercase(), Vec::new());
        for place in 0..self.written.len() {
            let (name, columns, fresh) = self.sandbox.table_at(place);
            let slots = self.written[place]
                .as_ref()
                .map(|slots| slots.iter().map(|it| it.cells[..columns.len()].to_vec()).collect());
            if lower.contains(name) {
                let before = lower.contains("before").then(|| fresh.to_vec());
                // Mail is sent only by its own tools, so that what was sent is never in doubt.
                let is_writable = place != Table::Emails as usize;
                tables.push(SentTable {
                    place,
                    name: name.to_owned(),
                    columns: columns.iter().map(|it| it.to_string()).collect(),
                    rows: slots.unwrap_or_else(|| fresh.to_vec()),
                    before,
                    is_writable,
                });
            }
        }
        arguments.insert(
            "now".to_owned(),
            self.sandbox.clock().strftime("%Y-%m-%d %H:%M:%S").to_string().into(),
        );
        Request {
            text: text.to_owned(),
            arguments,
            tables,
            is_trial: false,
            max_rows: MAX_SHOWN_ROWS,
        }
    }
}
