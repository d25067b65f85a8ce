//! The `project_management` toolkit.

use super::table::{cell, text};
use super::tool::{Arguments, Handler, Parameter, Reading, Writing, one_of, optional, required};
use super::{Failure, Session, Table, Tool, records};

const TASKS: Table = Table::ProjectTasks;
const ASSIGNEE: usize = 2;
const PAGE_SIZE: usize = 200;

const LISTS: &[&str] = &["Backlog", "In Progress", "In Review", "Completed"];
const BOARDS: &[&str] = &["Back end", "Front end", "Design"];

const TASK_ID: Parameter = required("task_id", "The task's eight-digit id.");
const FIELD: Parameter = required(
    "field",
    "One of `task_id`, `task_name`, `assigned_to_email`, `list_name`, `due_date`, `board`.",
);
const LIST: &str = "One of `Backlog`, `In Progress`, `In Review`, `Completed`.";
const BOARD: &str = "One of `Back end`, `Front end`, `Design`.";

pub const TOOLS: &[Tool] = &[
    Tool {
        name: "project_management.get_task_information_by_id",
        description: "Reads one field of a project task.",
        parameters: &[TASK_ID, FIELD],
        handler: Handler::Read(|session, arguments| records::get(session, TASKS, arguments)),
    },
    Tool {
        name: "project_management.search_tasks",
        description: "Finds up to 200 project tasks that contain every value given. Letter case \
                      matters. Give at least one value.",
        parameters: &[
            optional("task_name", "Text in the task's name."),
            optional("assigned_to_email", "Text in the assignee's address."),
            optional("list_name", LIST),
            optional("due_date", "The due date as `YYYY-MM-DD`, or a part of it."),
            optional("board", BOARD),
        ],
        handler: Handler::Read(search),
    },
    Tool {
        name: "project_management.create_task",
        description: "Adds a project task and returns its id.",
        parameters: &[
            required("task_name", "The task's name."),
            required("assigned_to_email", "The address of someone who already has a task."),
            required("list_name", LIST),
            required("due_date", "The due date, as `YYYY-MM-DD`."),
            required("board", BOARD),
        ],
        handler: Handler::Write(create),
    },
    Tool {
        name: "project_management.delete_task",
        description: "Deletes a project task.",
        parameters: &[TASK_ID],
        handler: Handler::Write(|session, arguments| records::delete(session, TASKS, arguments)),
    },
    Tool {
        name: "project_management.update_task",
        description: "Changes one field of a project task.",
        parameters: &[
            TASK_ID,
            FIELD,
            required("new_value", "What the field should hold, as for `create_task`."),
        ],
        handler: Handler::Write(|session, arguments| {
            let value = checked(session, arguments.text("field"), arguments.text("new_value"))?;
            records::update(session, TASKS, arguments, &value)
        }),
    },
];

fn search<'a>(session: &'a Session<'a>, arguments: Arguments<'a>) -> Reading<'a> {
    arguments.require_any()?;
    Ok(Box::new(move || {
        let columns = TASKS.columns().iter().enumerate();
        let filters: Vec<_> =
            columns.filter_map(|(at, name)| Some((at, arguments.get(name)?))).collect();
        (session.rows(TASKS))
            .filter(|row| filters.iter().all(|(at, value)| text(row, *at).contains(value)))
            .take(PAGE_SIZE)
            .map(|row| records::object(session, TASKS, row))
            .collect()
    }))
}

fn create(session: &mut Session<'_>, arguments: Arguments<'_>) -> Writing {
    let fields = TASKS.columns().iter().skip(1);
    let cells = fields.map(|field| checked(session, field, arguments.text(field)).map(Some));
    let cells = cells.collect::<Result<Vec<_>, _>>()?;
    records::create(session, TASKS, cells)
}

/// The value as the field stores it, or a refusal if the field does not allow it.
fn checked(session: &Session<'_>, field: &str, value: &str) -> Result<String, Failure> {
    match field {
        "list_name" => one_of(field, value, LISTS)?,
        "board" => one_of(field, value, BOARDS)?,
        "assigned_to_email" => {
            let address = value.to_lowercase();
            if session.rows(TASKS).all(|row| cell(row, ASSIGNEE) != Some(&address)) {
                return Err(Failure::Refused(format!("`{address}` is not on a project team")));
            }
            return Ok(address);
        }
        _ => {}
    }
    Ok(value.to_owned())
}
