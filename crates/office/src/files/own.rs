//! A suite's own tools, in `data/tools`, and its own tables, which lie beside the usual ones.

use std::path::{Path, PathBuf};

use workbench_core::episode::native_name;
use workbench_core::error::InputError;
use workbench_core::table_file::{Column, column_names, plain_name, read_rows};
use workbench_core::{cells, children, excerpt, file_name, limits, read_text, spreadsheet};

use super::layout;
use crate::sandbox::{Own, OwnTable, OwnTool, Table, Tool};

pub fn tool_files(root: &Path) -> Vec<PathBuf> {
    visible(&root.join(layout::TOOLS))
        .filter(|it| it.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("sql")))
        .collect()
}

pub fn table_files(root: &Path) -> Vec<PathBuf> {
    let is_usual = |path: &PathBuf| layout::SANDBOX_FILES.iter().any(|it| root.join(it.1) == *path);
    visible(&root.join(layout::TABLES))
        .filter(|it| layout::csv_stem(&file_name(it)).is_some() && !is_usual(it))
        .collect()
}

/// Reads the own tools and tables under a workspace's root.
pub fn read(root: &Path, is_escaped: bool, lacks_office: bool) -> Result<Own, InputError> {
    let mut own = Own { lacks_office, ..Own::default() };
    for path in tool_files(root) {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let mut taken =
            Tool::all().map(|it| it.name).chain(own.tools.iter().map(|it| it.name.as_str()));
        if !regex!(r"^[a-z][a-z0-9_]{0,30}\.[a-z][a-z0-9_]{0,30}$").is_match(&name)
            || name.ends_with(".func")
            || taken.any(|it| native_name(it) == native_name(&name))
        {
            return Err(InputError::new(
                &path,
                "name it `TOOLKIT.TOOL.sql`, in small letters, digits and `_`, and unlike any other tool",
            ));
        }
        let text = read_text(&path)?.replace("\r\n", "\n").replace('\r', "\n");
        own.tools
            .push(OwnTool::parse(&name, &text).map_err(|cause| InputError::new(&path, cause))?);
    }
    // Without a tool, nothing could read a table, so none is a part of the suite.
    if own.tools.is_empty() {
        return Ok(own);
    }
    for path in table_files(root) {
        let name = plain_name(layout::csv_stem(&file_name(&path)).unwrap_or_default());
        // Rule sets know these three by their names, and judge them in ways of their own.
        let special_names = [Table::CalendarEvents, Table::Emails, Table::Plots].map(Table::name);
        if special_names.iter().any(|it| *it == name) {
            let cause = format!("`{name}` is a table of the office's; give the file another name");
            return Err(InputError::new(&path, cause));
        }
        let is_offices = !lacks_office && Table::all().any(|it| it.name() == name);
        if is_offices || own.tables.iter().any(|it| it.name == name) {
            return Err(InputError::new(&path, format!("there is a table `{name}` already")));
        }
        let mut table = read_table(&path, name, is_escaped)?;
        // Beside the office, a table's cells stay as they are written, since the suite's hash rests on them.
        if lacks_office {
            tidy_dates(&mut table).map_err(|cause| InputError::new(&path, cause))?;
        }
        own.tables.push(table);
    }
    own.tables.sort_by(|left, right| left.name.cmp(&right.name));
    Ok(own)
}

fn visible(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    children(folder).into_iter().filter(|it| !file_name(it).starts_with('.'))
}

fn read_table(path: &Path, name: String, is_escaped: bool) -> Result<OwnTable, InputError> {
    let mut columns = column_names(path)?;
    if columns.is_empty() || columns.iter().any(|it| it == "rowid") {
        return Err(InputError::new(
            path,
            "its first row must name its columns, and none may be `rowid`",
        ));
    }
    let names: Vec<_> = columns.iter().map(String::as_str).collect();
    let required: Vec<_> = names.chunks(1).map(Column::required).collect();
    let mut size = 0;
    let rows = read_rows(path, &required, |row| {
        let row = &row.unescaped_if(is_escaped);
        size += (0..names.len()).map(|at| row.text(at).len() + 1).sum::<usize>();
        if size > limits::OWN_TABLE_BYTES {
            let mebibytes = limits::OWN_TABLE_BYTES >> 20;
            return Err(
                row.error(format!("the table has over {mebibytes} MiB, which is the limit"))
            );
        }
        let cells = (0..names.len()).map(|at| row.text(at).trim());
        Ok(cells.map(|it| (!it.is_empty()).then(|| it.to_owned())).collect())
    })?;
    if is_escaped {
        columns = columns.iter().map(|it| spreadsheet::unescaped(it).to_owned()).collect();
    }
    Ok(OwnTable { name, columns, rows })
}

/// Gives each column of dates the one form that SQL can compare as text, whatever form a spreadsheet saved it in.
fn tidy_dates(table: &mut OwnTable) -> Result<(), String> {
    for (at, column) in table.columns.iter().enumerate() {
        let mut texts = table.rows.iter().filter_map(|row| row[at].as_deref());
        if texts.any(|text| cells::date_time(text) == Err(None)) {
            continue;
        }
        for (number, row) in (1..).zip(&mut table.rows) {
            let Some(text) = &mut row[at] else { continue };
            let moment = cells::date_time(text).map_err(|doubt| {
                let text = excerpt(text);
                let doubt = doubt.unwrap_or_default();
                format!("row {number}: `{column}` is `{text}`, not `YYYY-MM-DD`; {doubt}")
            })?;
            let form = if text.contains(':') { "%Y-%m-%d %H:%M:%S" } else { "%Y-%m-%d" };
            *text = moment.strftime(form).to_string();
        }
    }
    Ok(())
}
