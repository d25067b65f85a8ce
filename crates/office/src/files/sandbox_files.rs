//! The six files of the office: five tables and the directory. A suite with tools of its own can do without them.

use std::path::Path;

use jiff::civil::{Date, DateTime, Time};
use workbench_core::error::{InputError, Place};
use workbench_core::table_file::{Column, read_rows};
use workbench_core::{cells, excerpt, read_text, spreadsheet};

use super::{layout, own, suite};
use crate::sandbox::{Cell, Row, Sandbox, Table};

const TIME_FORMAT: &str = "%Y-%m-%d %H:%M:%S";

/// Reads the sandbox under a workspace's root.
pub fn read_sandbox(root: &Path) -> Result<Sandbox, InputError> {
    let mut sandbox = Sandbox::new(Sandbox::DEFAULT_CLOCK);
    let is_escaped = suite::has_escaped_formulas(&root.join(layout::TASKS));
    let mut office_files = layout::SANDBOX_FILES.iter().map(|(_, file)| *file);
    let Some(present) = office_files.find(|file| root.join(file).exists()) else {
        sandbox.own = own::read(root, is_escaped, true)?;
        if sandbox.own.tools.is_empty() {
            let cause = "a suite needs tools of its own here, or else the office's tables, such as `data/processed/emails.csv`";
            return Err(InputError::new(&root.join(layout::TOOLS), cause));
        }
        return Ok(sandbox);
    };
    for (table, file) in layout::SANDBOX_FILES {
        let path = root.join(file);
        if !path.exists() {
            let cause = format!(
                "it is missing; a suite has all of the office's files or none, so add it, or give `{present}` another name"
            );
            return Err(InputError::new(&path, cause));
        }
        let rows = if table == Table::Directory {
            read_directory(&path, is_escaped)
        } else {
            read_table(&path, table, is_escaped)
        };
        for row in rows? {
            sandbox.push(table, row);
        }
    }
    sandbox.own = own::read(root, is_escaped, false)?;
    Ok(sandbox)
}

fn read_table(path: &Path, table: Table, is_escaped: bool) -> Result<Vec<Row>, InputError> {
    let names = table.columns();
    let columns: Vec<_> = names.chunks(1).map(Column::required).collect();
    read_rows(path, &columns, |row| {
        let row = &row.unescaped_if(is_escaped);
        let cell = |(at, name): (usize, &&str)| {
            let text = row.text(at);
            cell(name, text)
                .map_err(|form| row.error(format!("`{name}` is `{}`, not {form}", excerpt(text))))
        };
        names.iter().enumerate().map(cell).collect()
    })
}

/// The cell in the one form that tools expect, since they compare dates and numbers as text. The error is
/// the form that it should have.
fn cell(column: &str, text: &str) -> Result<Cell, String> {
    let has_lost_zeros = |width| {
        let is_plain = text.bytes().all(|it| it.is_ascii_digit());
        cells::whole_number(text.trim()).is_some_and(|_| !is_plain || text.len() < width)
    };
    let lost_zeros = |width| {
        format!(
            "{width} digits; a spreadsheet strips the zeros from ids unless it reads the column as text"
        )
    };
    let date_time = |form: &str| {
        cells::date_time(text).map_err(|doubt| {
            format!("`{form}`{}", doubt.map(|it| format!("; {it}")).unwrap_or_default())
        })
    };
    Ok(Some(match column {
        "user_engaged" => match text.trim().to_lowercase().as_str() {
            "true" => "True".to_owned(),
            "false" | "" => "False".to_owned(),
            _ => return Err("`True` or `False`".to_owned()),
        },
        _ if text.is_empty() => return Ok(None),
        "event_id" | "email_id" | "task_id" | "customer_id" if has_lost_zeros(8) => {
            return Err(lost_zeros("eight"));
        }
        "visitor_id" if has_lost_zeros(4) => return Err(lost_zeros("four")),
        "customer_phone" if text.contains("E+") => {
            return Err("a phone number; a spreadsheet has turned it into a float".to_owned());
        }
        "event_start" | "sent_datetime"
            if text.len() == 19 && DateTime::strptime(TIME_FORMAT, text).is_ok() =>
        {
            text.to_owned()
        }
        // A meeting starts on the minute, but a mail's time has seconds, which would be lost.
        "event_start" | "sent_datetime" => match (column, text.matches(':').count()) {
            (_, 0) | ("sent_datetime", 1) => return Err("`YYYY-MM-DD HH:MM:SS`".to_owned()),
            _ => date_time("YYYY-MM-DD HH:MM:SS")?.strftime(TIME_FORMAT).to_string(),
        },
        "due_date" | "last_contact_date" | "follow_up_by" | "date_of_visit" => {
            match date_time("YYYY-MM-DD") {
                Ok(moment) if moment.time() == Time::midnight() => moment.date().to_string(),
                _ if text.get(..10).is_some_and(|it| Date::strptime("%Y-%m-%d", it).is_ok()) => {
                    text.to_owned()
                }
                other => return Err(other.err().unwrap_or_else(|| "`YYYY-MM-DD`".to_owned())),
            }
        }
        "duration" | "page_views" if text.parse::<i64>().is_err() => {
            cells::whole_number(text).ok_or("a whole number")?
        }
        "session_duration_seconds" if text.parse::<i64>().is_err() => {
            text.parse::<f64>().map_err(|_| "a number")?;
            cells::whole_number(text).unwrap_or_else(|| text.to_owned())
        }
        _ => text.to_owned(),
    }))
}

fn read_directory(path: &Path, is_escaped: bool) -> Result<Vec<Row>, InputError> {
    let text = read_text(path)?.replace("\r\n", "\n");
    let is_wrapping = |it: char| it.is_whitespace() || matches!(it, '"' | ',' | ';');
    let lines = text.split(['\n', '\r']).map(|line| line.trim_matches(is_wrapping)).zip(1..);
    let address = |(at, (text, line)): (usize, (&str, u64))| {
        if text.contains('@') && !text.contains([',', ';', '\t', ' ']) {
            let address = if is_escaped { spreadsheet::unescaped(text) } else { text };
            return Ok(vec![Some(address.to_owned())]);
        }
        let cause = format!("`{}` is not one mail address; this file has no header", excerpt(text));
        Err(InputError::at(path, Place { row: at + 1, line: Some(line) }, cause))
    };
    lines.filter(|(text, _)| !text.is_empty()).enumerate().map(address).collect()
}
