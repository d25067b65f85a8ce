//! `INSERT`, `UPDATE` and `DELETE`. No table has a key, so `REPLACE` and `ON DUPLICATE KEY` come to a plain insert.

use std::collections::{BTreeMap, HashSet};

use sqlparser::ast::{
    AssignmentTarget, Delete, Expr, FromTable, Insert, ObjectName, OrderByExpr, SetExpr, Statement,
    TableObject, Update,
};

use super::casts::Type;
use super::queries::{Order, row_count};
use super::scope::{Context, Node, Scope};
use super::sources::{Source, StoredTable};
use super::{Field, Result, Row, Value, bad_syntax, parsing, refuse, table_name};

/// The rows that the statement leaves in each table that it may have changed.
pub fn rows_after(
    statement: &Statement,
    context: Context<'_>,
) -> Result<BTreeMap<String, Vec<Row>>> {
    context
        .database
        .is_strict
        .set(!matches!(statement, Statement::Insert(Insert { ignore: true, .. })));
    match statement {
        Statement::Insert(it) => insert(it, &context),
        Statement::Update(it) if it.from.is_none() => update(it, &context),
        Statement::Delete(it) => delete(it, &context),
        other => bad_syntax(other),
    }
}

impl Field {
    /// What the column stores for this value, or for its default if there is none. `column` is what it holds so far.
    pub fn value_to_store<'a>(
        &self,
        value: Option<Value>,
        column: impl Iterator<Item = &'a Value>,
        context: &Context<'_>,
    ) -> Result<Value> {
        let value = match (value, &self.default) {
            (Some(value), _) => value,
            (None, Some(default)) => context.value_of(default)?,
            (None, None) => Value::Null,
        };
        match value {
            Value::Null if self.is_auto_increment => {
                Ok((column.map(Value::to_count).max().unwrap_or(0) + 1).into())
            }
            Value::Null if self.is_not_null => {
                refuse(format!("Column '{}' cannot be null", self.name))
            }
            value => Type::of_column(&self.data_type)?.store(value, context.database),
        }
    }
}

fn insert(insert: &Insert, context: &Context<'_>) -> Result<BTreeMap<String, Vec<Row>>> {
    let TableObject::TableName(name) = &insert.table else { return bad_syntax(&insert.table) };
    if insert.table_alias.is_some() || insert.or.is_some() || insert.has_table_keyword {
        return bad_syntax(insert);
    }
    let name = table_name(name)?;
    let assigned = insert.assignments.iter().map(|it| target(&it.target));
    let table = context.database.table(&name)?;
    let names = insert.columns.iter().map(Ok).chain(assigned);
    let mut positions: Vec<_> = names
        .map(|it| table.position(&parsing::parts(it?)?.pop().unwrap_or_default()))
        .collect::<Result<_>>()?;
    if let Some(twice) =
        positions.iter().enumerate().find(|(at, position)| positions[..*at].contains(position))
    {
        return refuse(format!("Column '{}' specified twice", table.fields[*twice.1].name));
    }
    if positions.is_empty() {
        positions.extend(0..table.fields.len());
    }
    let check_width = |width: usize| {
        if width == positions.len() {
            Ok(())
        } else {
            refuse("Column count doesn't match value count")
        }
    };
    // A column that is named among the values is still null. A subquery may read the table only under an alias.
    let given = |expr: &Expr| match expr {
        _ if is_default(expr) => Ok(None),
        Expr::Identifier(column) if table.position(&column.value).is_ok() => {
            parsing::name(column).map(|_| Some(Value::Null))
        }
        _ => {
            let is_unaliased = regex!(r"FROM (`[^`]+`|\w+)(\)| WHERE| ORDER| GROUP| LIMIT)")
                .is_match(&expr.to_string());
            let changing_tables = if is_unaliased { vec![name.clone()] } else { Vec::new() };
            Context { changing_tables, ..context.clone() }.value_of(expr).map(Some)
        }
    };
    let new: Vec<Vec<Option<Value>>> = match insert
        .source
        .as_ref()
        .map(|query| (query, &*query.body))
    {
        None => vec![insert.assignments.iter().map(|it| given(&it.value)).collect::<Result<_>>()?],
        Some((_, SetExpr::Values(values))) => {
            values.rows.iter().map(|row| row.iter().map(given).collect()).collect::<Result<_>>()?
        }
        Some((query, _)) => {
            let (columns, rows) = context.rows_of(query)?;
            check_width(columns.len())?;
            rows.into_iter().map(|row| row.into_iter().map(Some).collect()).collect()
        }
    };
    let mut rows = table.rows.to_vec();
    for values in new {
        check_width(values.len())?;
        let cell = |(at, field): (usize, &Field)| {
            field.value_to_store(
                positions.iter().position(|it| *it == at).and_then(|it| values[it].clone()),
                rows.iter().map(|row| &row[at]),
                context,
            )
        };
        rows.push(table.fields.iter().enumerate().map(cell).collect::<Result<_>>()?);
    }
    Ok([(name, rows)].into())
}

fn update(update: &Update, context: &Context<'_>) -> Result<BTreeMap<String, Vec<Row>>> {
    let root = context.scope();
    let database = context.database;
    let source = root.tables(context, std::slice::from_ref(&update.table))?;
    let columns = root.inner(context, source.columns.clone());
    let mut targets = Vec::new();
    let mut tables = BTreeMap::new();
    for assignment in &update.assignments {
        let parts = parsing::parts(target(&assignment.target)?)?;
        let column = parts.last().map_or("", String::as_str);
        let table = parts.iter().nth_back(1).map(String::as_str);
        let Some(at) = columns.find(table, column)? else {
            return refuse(format!("Unknown column '{column}' in 'field list'"));
        };
        let Some(StoredTable { name, start, .. }) =
            source.stored.iter().find(|it| it.alias == source.columns[at].table)
        else {
            return refuse(format!(
                "The target table {} of the UPDATE is not updatable",
                source.columns[at].table
            ));
        };
        tables.insert(name.clone(), database.table(name)?.rows.to_vec());
        targets.push((name, *start, at - start, &assignment.value));
    }
    let context = &Context { changing_tables: tables.keys().cloned().collect(), ..context.clone() };
    let scope = root.inner(context, source.columns.clone());
    // `None` stands for `DEFAULT`.
    let mut nodes: Vec<Option<Node>> = Vec::new();
    for &(_, _, _, value) in &targets {
        nodes.push(if is_default(value) { None } else { Some(scope.bind(value)?) });
    }
    let frame = database.frame();
    let mut assigned_cells = HashSet::new();
    for mut row in matching_rows(
        &source,
        &scope,
        update.selection.as_ref(),
        &update.order_by,
        update.limit.as_ref(),
    )? {
        // From left to right, so that a later value reads what an earlier one wrote. A row that is joined twice changes once.
        for (number, (&(name, start, at, _), node)) in targets.iter().zip(&nodes).enumerate() {
            let fields = &database.table(name)?.fields;
            let Value::Integer(position) = row[start + fields.len()] else { continue };
            if let Some(stored) =
                tables.get_mut(name).and_then(|rows| rows.get_mut(position as usize))
                && assigned_cells.insert((number, position))
            {
                let value = node.as_ref().map(|it| it.value(&frame.inner(&row))).transpose()?;
                stored[at] = fields[at].value_to_store(value, std::iter::empty(), context)?;
                row[start + at] = stored[at].clone();
            }
        }
    }
    Ok(tables)
}

fn delete(delete: &Delete, context: &Context<'_>) -> Result<BTreeMap<String, Vec<Row>>> {
    let FromTable::WithFromKeyword(from) = &delete.from else { return bad_syntax(delete) };
    let root = context.scope();
    let source = root.tables(context, delete.using.as_ref().unwrap_or(from))?;
    let aliases: Vec<_> = match &delete.using {
        Some(_) => from.iter().map(|it| it.to_string().trim_matches('`').to_owned()).collect(),
        None if !delete.tables.is_empty() => {
            delete.tables.iter().map(table_name).collect::<Result<_>>()?
        }
        None if from.len() == 1 && from[0].joins.is_empty() => {
            source.columns.iter().take(1).map(|it| it.table.clone()).collect()
        }
        None => return bad_syntax(delete),
    };
    let target = |alias: &String| {
        source
            .stored
            .iter()
            .find(|it| it.alias == *alias)
            .map_or_else(|| refuse(format!("Unknown table '{alias}' in DELETE")), Ok)
    };
    let targets: Vec<&StoredTable> = aliases.iter().map(target).collect::<Result<_>>()?;
    let context = &Context {
        changing_tables: targets.iter().map(|it| it.name.clone()).collect(),
        ..context.clone()
    };
    let rows_to_delete = matching_rows(
        &source,
        &root.inner(context, source.columns.clone()),
        delete.selection.as_ref(),
        &delete.order_by,
        delete.limit.as_ref(),
    )?;
    let mut tables = BTreeMap::new();
    for target in &targets {
        let table = context.database.table(&target.name)?;
        // A table may be named under several aliases, and loses the rows of each.
        let mut deleted = HashSet::new();
        for alias in targets.iter().filter(|it| it.name == target.name) {
            let numbers = rows_to_delete.iter().map(|row| &row[alias.start + table.fields.len()]);
            deleted.extend(numbers.filter(|it| !it.is_null()).map(|it| it.to_count() as usize));
        }
        let kept = table.rows.iter().enumerate().filter(|(at, _)| !deleted.contains(at));
        let rows: Vec<Row> = kept.map(|(_, row)| row.clone()).collect();
        tables.insert(target.name.clone(), rows);
    }
    Ok(tables)
}

/// The source's rows that an `UPDATE` or `DELETE` applies to, in its order.
fn matching_rows(
    source: &Source,
    scope: &Scope<'_>,
    filter: Option<&Expr>,
    order: &[OrderByExpr],
    limit: Option<&Expr>,
) -> Result<Vec<Row>> {
    if (limit.is_some() || !order.is_empty())
        && source.columns.iter().any(|it| it.table != source.columns[0].table)
    {
        return refuse("Incorrect usage of several tables with ORDER BY or LIMIT");
    }
    let filter = filter.map(|it| scope.bind(it).map(Node::numeric)).transpose()?;
    let frame = scope.context.database.frame();
    let mut rows = Order::new(order, |key| scope.bind(key))?
        .sorted(source.rows(&frame, filter.as_ref())?, &frame)?;
    rows.truncate(row_count(limit)?.unwrap_or(usize::MAX));
    Ok(rows)
}

fn target(target: &AssignmentTarget) -> Result<&ObjectName> {
    if let AssignmentTarget::ColumnName(name) = target { Ok(name) } else { bad_syntax(target) }
}

fn is_default(expr: &Expr) -> bool {
    matches!(expr, Expr::Identifier(name) if name.quote_style.is_none() && name.value.eq_ignore_ascii_case("default"))
}
