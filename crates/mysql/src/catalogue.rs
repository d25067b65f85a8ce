//! `SHOW`, `DESCRIBE` and `information_schema`.

use sqlparser::ast::{
    ObjectName, ShowStatementFilter as Filter, ShowStatementFilterPosition as Position,
    ShowStatementOptions, Statement,
};

use super::casts::Type;
use super::functions::text::is_like;
use super::scope::{Column, Context};
use super::value::Kind;
use super::{
    DATABASE_NAME, Database, Field, Result, Row, Value, bad_syntax, table_name, unsupported,
};

const COLLATION: &str = "utf8mb4_0900_ai_ci";
const TABLES_COLUMN_NAMES: &str = "TABLE_CATALOG TABLE_SCHEMA TABLE_NAME TABLE_TYPE ENGINE TABLE_ROWS TABLE_COLLATION TABLE_COMMENT";
const COLUMNS_COLUMN_NAMES: &str = "TABLE_CATALOG TABLE_SCHEMA TABLE_NAME COLUMN_NAME ORDINAL_POSITION COLUMN_DEFAULT IS_NULLABLE DATA_TYPE \
    CHARACTER_MAXIMUM_LENGTH CHARACTER_SET_NAME COLLATION_NAME COLUMN_TYPE COLUMN_KEY EXTRA COLUMN_COMMENT";

/// The rows of a `SHOW` or `DESCRIBE`, or `None` for any other kind of statement.
pub fn show(statement: &Statement, context: &Context<'_>) -> Result<Option<Vec<Row>>> {
    let database = context.database;
    let fields = |name: &ObjectName, is_full: bool| {
        Ok(database
            .table(&table_name(name)?)?
            .fields
            .iter()
            .map(|it| describe_field(it, is_full))
            .collect())
    };
    Ok(Some(match statement {
        Statement::ShowDatabases { show_options, .. }
        | Statement::ShowSchemas { show_options, .. } => filtered(
            ["information_schema", "mysql", "performance_schema", "sys", DATABASE_NAME]
                .map(|it| vec![it.into()])
                .into(),
            "Database",
            show_options,
            context,
        )?,
        Statement::ShowTables { full, show_options, .. } => {
            let rows = tables_and_views(database)
                .map(|(name, kind)| [name.into(), kind.into()][..1 + usize::from(*full)].to_vec());
            filtered(
                rows.collect(),
                &format!("Tables_in_{DATABASE_NAME} Table_type"),
                show_options,
                context,
            )?
        }
        Statement::ShowColumns { full, show_options, .. } => {
            let Some(name) = show_options.show_in.as_ref().and_then(|it| it.parent_name.as_ref())
            else {
                return bad_syntax(statement);
            };
            filtered(fields(name, *full)?, "Field Type", show_options, context)?
        }
        Statement::ExplainTable { table_name, has_table_keyword: false, .. } => {
            fields(table_name, false)?
        }
        Statement::ExplainTable { .. } => return bad_syntax("TABLE"),
        Statement::ShowCreate { obj_name, .. } => {
            let name = table_name(obj_name)?;
            let quoted = |name: &str| format!("`{}`", name.replace('`', "``"));
            let lines: Vec<_> = database
                .table(&name)?
                .fields
                .iter()
                .map(|it| format!("  {} {}", quoted(&it.name), type_name(it)))
                .collect();
            let text = format!(
                "CREATE TABLE {} (\n{}\n) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE={COLLATION}",
                quoted(&name),
                lines.join(",\n")
            );
            vec![vec![name.into(), text.into()]]
        }
        Statement::ShowVariable { variable } => match &variable[..] {
            [what, _, name]
                if ["index", "indexes", "keys"].contains(&what.value.to_lowercase().as_str()) =>
            {
                database.table(&name.value).map(|_| Vec::new())?
            }
            [what, ..]
                if ["table", "warnings", "errors", "triggers", "grants", "engines"]
                    .contains(&what.value.to_lowercase().as_str()) =>
            {
                return unsupported(statement);
            }
            _ => return bad_syntax(statement),
        },
        _ => return Ok(None),
    }))
}

/// A table of `information_schema`. It lists the task's database only.
pub fn information_schema(database: &Database, table: &str) -> Result<(Vec<Column>, Vec<Row>)> {
    let (names, rows) = match table.to_lowercase().as_str() {
        "tables" => {
            let size = |name: &str| database.tables.get(name).map(|it| it.rows.len());
            let row = |(name, kind): (&str, &str)| {
                vec![
                    "def".into(),
                    DATABASE_NAME.into(),
                    Value::Binary(name.into()),
                    kind.into(),
                    "InnoDB".into(),
                    size(name).into(),
                    COLLATION.into(),
                    "".into(),
                ]
            };
            (TABLES_COLUMN_NAMES, tables_and_views(database).map(row).collect())
        }
        "columns" => {
            let fields =
                database.tables.iter().filter(|it| !it.1.is_temporary).flat_map(|(name, table)| {
                    table.fields.iter().zip(1_usize..).map(move |it| (name, it))
                });
            let row = |(table, (field, position)): (&String, (&Field, usize))| {
                let full = describe_field(field, true);
                let if_text = |value: Value| if is_text(field) { value } else { Value::Null };
                let data_type = type_name(field).split(['(', ' ']).next().into();
                vec![
                    "def".into(),
                    DATABASE_NAME.into(),
                    Value::Binary(table.as_str().into()),
                    full[0].clone(),
                    position.into(),
                    full[5].clone(),
                    full[3].clone(),
                    data_type,
                    if_text(65_535_i64.into()),
                    if_text("utf8mb4".into()),
                    full[2].clone(),
                    full[1].clone(),
                    "".into(),
                    full[6].clone(),
                    "".into(),
                ]
            };
            (COLUMNS_COLUMN_NAMES, fields.map(row).collect())
        }
        other => return unsupported(format!("information_schema.{other}")),
    };
    Ok((columns(names), rows))
}

fn tables_and_views(database: &Database) -> impl Iterator<Item = (&str, &str)> {
    let tables = database
        .tables
        .iter()
        .filter(|it| !it.1.is_temporary)
        .map(|it| (it.0.as_str(), "BASE TABLE"));
    tables
        .chain(database.views.keys().map(|name| (name.as_str(), "VIEW")))
        .collect::<std::collections::BTreeMap<_, _>>()
        .into_iter()
}

/// A row of `SHOW COLUMNS`, or of `SHOW FULL COLUMNS`.
fn describe_field(field: &Field, is_full: bool) -> Row {
    let default = field.default.as_ref().map(|it| it.to_string().trim_matches('\'').to_owned());
    let is_nullable = if field.is_not_null { "NO" } else { "YES" };
    let extra = if field.is_auto_increment { "auto_increment" } else { "" };
    let mut row = vec![
        field.name.as_str().into(),
        type_name(field).into(),
        is_nullable.into(),
        "".into(),
        default.into(),
        extra.into(),
    ];
    if is_full {
        row.insert(2, is_text(field).then_some(COLLATION).into());
        row.extend(["select,insert,update,references".into(), "".into()]);
    }
    row
}

/// The rows that pass a `SHOW`'s `LIKE` or `WHERE`. `names` are those of their columns, between spaces.
fn filtered(
    mut rows: Vec<Row>,
    names: &str,
    options: &ShowStatementOptions,
    context: &Context<'_>,
) -> Result<Vec<Row>> {
    match options
        .filter_position
        .as_ref()
        .map(|(Position::Infix(filter) | Position::Suffix(filter))| filter)
    {
        None => {}
        Some(Filter::Like(pattern)) if names.starts_with("Tables") => {
            rows.retain(|row| is_like(&row[0], &Value::Binary(pattern.as_str().into()), '\\'))
        }
        Some(Filter::Like(pattern)) => {
            rows.retain(|row| is_like(&row[0], &pattern.as_str().into(), '\\'))
        }
        Some(Filter::Where(condition)) => {
            let condition = context.scope().inner(context, columns(names)).bind(condition)?;
            let frame = context.database.frame();
            rows.retain(|row| frame.inner(row).passes(Some(&condition)).is_ok_and(|passes| passes));
        }
        Some(other) => return bad_syntax(other),
    }
    Ok(rows)
}

fn columns(names: &str) -> Vec<Column> {
    let is_number =
        |name: &str| ["POSITION", "ROWS", "LENGTH"].iter().any(|end| name.ends_with(end));
    names
        .split_whitespace()
        .map(|name| Column::new("", name, if is_number(name) { Kind::Number } else { Kind::Text }))
        .collect()
}

fn type_name(field: &Field) -> String {
    field.data_type.to_string().to_lowercase().replace("integer", "int")
}

fn is_text(field: &Field) -> bool {
    matches!(Type::of_column(&field.data_type), Ok(Type::Text(_)))
}
