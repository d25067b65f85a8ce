//! Translates MySQL statements for DuckDB. Only those that work on the episode's own tables get through.

use std::ops::ControlFlow;

use sqlparser::ast::{
    AlterTableOperation, Assignment, AssignmentTarget, BinaryOperator, ColumnDef, ColumnOption,
    DataType, Expr, FromTable, GroupByExpr, Ident, LimitClause, ObjectName, ObjectType, Offset,
    OffsetRows, OrderByExpr, Query, Select, SelectItem, SetExpr, Statement, TableFactor, Value,
    ValueWithSpan, VisitMut, VisitorMut, visit_expressions_mut,
};
use sqlparser::dialect::MySqlDialect;
use sqlparser::parser::Parser;

use super::expressions::{OURS, convert_operands, is_numeric, kind_of, to_number, to_text};
use super::functions::Kind;
use super::spelling::respelt;

/// It bounds how deep an expression can be.
const MAX_BYTES: usize = 20_000;
/// Those of MySQL's reserved words that tables have as names. Bare, they are a syntax error there.
const RESERVED: &str = "change character condition cross desc from group groups index \
    interval key lead left like match order out over rank range read release right row rows set \
    signal system table to usage use with";

pub enum Translated {
    /// Gives rows.
    Query(String),
    Change(String),
    /// One of our own queries, about this table if it names one.
    Catalogue(&'static str, Option<String>),
    /// Such as `COMMIT`, since each statement is committed anyway.
    Nothing,
}

/// `tables` are those that exist, whose names MySQL matches with their case.
pub fn translate(text: &str, tables: &[String]) -> Result<Vec<Translated>, String> {
    if text.len() > MAX_BYTES {
        return Err(format!("A query may have {MAX_BYTES} bytes at most"));
    }
    let statements = Parser::parse_sql(&MySqlDialect {}, text).map_err(|cause| {
        format!(
            "You have an error in your SQL syntax: {}",
            cause.to_string().trim_start_matches("sql parser error: ")
        )
    })?;
    statements
        .into_iter()
        .map(|it| Rewriter { tables, numeric_names: Vec::new() }.statement(it))
        .collect()
}

pub fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

struct Rewriter<'a> {
    tables: &'a [String],
    /// Aliases of numbers, in lower case. Any other name is taken for a column of text.
    numeric_names: Vec<String>,
}

impl Rewriter<'_> {
    fn statement(&mut self, mut statement: Statement) -> Result<Translated, String> {
        let about = |sql, name: Option<&ObjectName>| match name.map(last_part) {
            Some(name) if !self.tables.contains(&name) => Err(no_table(&name)),
            name => Ok(Translated::Catalogue(sql, name)),
        };
        match &mut statement {
            Statement::Query(_) => return self.text_of(statement).map(Translated::Query),
            Statement::ShowTables { .. } => {
                return about(sql!("agentbench/mysql/show_tables"), None);
            }
            Statement::ShowDatabases { .. } => {
                return Ok(Translated::Query("select mysql_database()".to_owned()));
            }
            Statement::ShowCreate { obj_name, .. } => {
                return about(sql!("agentbench/mysql/show_create"), Some(obj_name));
            }
            Statement::ExplainTable { table_name, .. } => {
                return about(sql!("agentbench/mysql/describe"), Some(table_name));
            }
            Statement::ShowColumns { show_options, .. } => {
                return about(
                    sql!("agentbench/mysql/describe"),
                    show_options.show_in.as_ref().and_then(|it| it.parent_name.as_ref()),
                );
            }
            Statement::StartTransaction { .. }
            | Statement::Commit { .. }
            | Statement::Rollback { .. }
            | Statement::Set(_)
            | Statement::Use(_) => {
                return Ok(Translated::Nothing);
            }
            Statement::Insert(insert) => {
                // No table has a key, so these all come to a plain insert.
                (insert.into, insert.ignore, insert.replace_into) = (true, false, false);
                (insert.on, insert.priority, insert.insert_alias) = (None, None, None);
                match insert.source.as_mut().map(|it| &mut *it.body) {
                    Some(SetExpr::Values(values)) => {
                        (values.explicit_row, values.value_keyword) = (false, false);
                        values.rows.iter_mut().flat_map(|row| row.iter_mut()).for_each(to_text);
                    }
                    Some(SetExpr::Select(select)) => {
                        for item in &mut select.projection {
                            if let SelectItem::UnnamedExpr(expr)
                            | SelectItem::ExprWithAlias { expr, .. } = item
                            {
                                to_text(expr);
                            }
                        }
                    }
                    _ => {}
                }
                if !insert.assignments.is_empty() {
                    let (mut columns, mut values) = (Vec::new(), Vec::new());
                    for mut it in std::mem::take(&mut insert.assignments) {
                        to_text(&mut it.value);
                        columns.push(self.text_of(it.target)?);
                        values.push(self.text_of(it.value)?);
                    }
                    let table = self.text_of(insert.table.clone())?;
                    return Ok(Translated::Change(format!(
                        "insert into {table} ({}) values ({})",
                        columns.join(", "),
                        values.join(", ")
                    )));
                }
            }
            Statement::Update(update) => {
                update.assignments = in_turn(std::mem::take(&mut update.assignments))?;
                let table = self.text_of(update.table.clone())?;
                self.limit_rows(
                    &table,
                    &mut update.selection,
                    &mut update.order_by,
                    &mut update.limit,
                )?;
            }
            Statement::Delete(delete) => {
                let (FromTable::WithFromKeyword(tables) | FromTable::WithoutKeyword(tables)) =
                    &delete.from;
                let table = tables
                    .first()
                    .map(|it| self.text_of(it.clone()))
                    .transpose()?
                    .unwrap_or_default();
                self.limit_rows(
                    &table,
                    &mut delete.selection,
                    &mut delete.order_by,
                    &mut delete.limit,
                )?;
            }
            Statement::CreateTable(table) => {
                table.table_options = Default::default();
                table.columns.iter_mut().for_each(plain_column);
            }
            Statement::AlterTable(table) => {
                for operation in &mut table.operations {
                    if let AlterTableOperation::AddColumn { column_def, column_position, .. } =
                        operation
                    {
                        plain_column(column_def);
                        *column_position = None;
                    }
                }
            }
            Statement::CreateView(_)
            | Statement::Truncate(_)
            | Statement::Drop { object_type: ObjectType::Table | ObjectType::View, .. } => {}
            _ => return Err("This kind of statement is not supported here".to_owned()),
        }
        self.text_of(statement).map(Translated::Change)
    }

    /// DuckDB's `update` and `delete` have no `limit`.
    fn limit_rows(
        &mut self,
        table: &str,
        filter: &mut Option<Expr>,
        order: &mut Vec<OrderByExpr>,
        limit: &mut Option<Expr>,
    ) -> Result<(), String> {
        let order = std::mem::take(order);
        if let Some(limit) = limit.take() {
            let condition = filter.take().map_or(Ok("true".to_owned()), |it| self.text_of(it))?;
            let order = order
                .into_iter()
                .map(|it| Ok(self.text_of(it)? + ", "))
                .collect::<Result<String, String>>()?;
            let limit = self.text_of(limit)?;
            *filter = Some(verbatim(format!(
                "rowid in (select rowid from {table} where {condition} order by {order}rowid limit {limit})"
            )));
        }
        Ok(())
    }

    fn text_of(&mut self, mut node: impl VisitMut + ToString) -> Result<String, String> {
        node.visit(self).break_value().map_or_else(|| Ok(node.to_string()), Err)
    }
}

impl VisitorMut for Rewriter<'_> {
    type Break = String;

    fn pre_visit_query(&mut self, query: &mut Query) -> ControlFlow<String> {
        query.locks.clear();
        if let Some(LimitClause::OffsetCommaLimit { offset, limit }) = query.limit_clause.clone() {
            let offset = Some(Offset { value: offset, rows: OffsetRows::None });
            query.limit_clause =
                Some(LimitClause::LimitOffset { limit: Some(limit), offset, limit_by: Vec::new() });
        }
        ControlFlow::Continue(())
    }

    fn pre_visit_select(&mut self, select: &mut Select) -> ControlFlow<String> {
        self.numeric_names.extend(select.projection.iter().filter_map(|item| match item {
            SelectItem::ExprWithAlias { expr, alias } if kind_of(expr) == Kind::Number => {
                Some(alias.value.to_lowercase())
            }
            _ => None,
        }));
        // Without groups, MySQL's `having` is one more filter.
        let is_grouped = || {
            let text = select.to_string().to_lowercase();
            !matches!(&select.group_by, GroupByExpr::Expressions(keys, _) if keys.is_empty())
                || ["count(", "sum(", "avg(", "min(", "max(", "group_concat("]
                    .iter()
                    .any(|it| text.contains(it))
        };
        if select.having.is_some() && !is_grouped() {
            let filters = select
                .selection
                .take()
                .into_iter()
                .chain(select.having.take())
                .map(|it| Expr::Nested(it.into()));
            select.selection = filters.reduce(|left, right| Expr::BinaryOp {
                left: left.into(),
                op: BinaryOperator::And,
                right: right.into(),
            });
        }
        ControlFlow::Continue(())
    }

    fn pre_visit_table_factor(&mut self, factor: &mut TableFactor) -> ControlFlow<String> {
        match factor {
            TableFactor::Table { name, args: None, .. }
                if name.to_string().eq_ignore_ascii_case("dual") =>
            {
                *name = Ident::with_quote(OURS, "(select 1)").into();
            }
            TableFactor::Table { args: None, .. }
            | TableFactor::Derived { .. }
            | TableFactor::NestedJoin { .. } => {}
            other => {
                return ControlFlow::Break(format!(
                    "You have an error in your SQL syntax near '{other}'"
                ));
            }
        }
        ControlFlow::Continue(())
    }

    fn pre_visit_relation(&mut self, relation: &mut ObjectName) -> ControlFlow<String> {
        let name = last_part(relation);
        let is_miscased = !self.tables.contains(&name)
            && self.tables.iter().any(|it| it.eq_ignore_ascii_case(&name));
        if is_miscased { ControlFlow::Break(no_table(&name)) } else { ControlFlow::Continue(()) }
    }

    fn pre_visit_expr(&mut self, expr: &mut Expr) -> ControlFlow<String> {
        if matches!(expr, Expr::Identifier(name) if name.quote_style.is_none() && name.value.eq_ignore_ascii_case("default"))
        {
            *expr = verbatim("default".to_owned());
        }
        match expr {
            // After a dot, no word is reserved.
            Expr::CompoundIdentifier(parts) => {
                parts.iter_mut().skip(1).for_each(|it| it.quote_style = Some('`'))
            }
            Expr::Identifier(name) if name.value.eq_ignore_ascii_case("column_type") => {
                name.value = "data_type".to_owned()
            }
            Expr::BinaryOp { left, op, right }
                if !matches!(op, BinaryOperator::And | BinaryOperator::Or) =>
            {
                let is_numeric = |it: &&mut Box<Expr>| {
                    column_of(it).is_some_and(|name| self.numeric_names.contains(&name))
                };
                [left, right].into_iter().filter(is_numeric).for_each(|it| to_number(it));
            }
            _ => {}
        }
        convert_operands(expr).map_or_else(ControlFlow::Break, ControlFlow::Continue)
    }

    fn post_visit_expr(&mut self, expr: &mut Expr) -> ControlFlow<String> {
        if let Some(text) = respelt(expr) {
            *expr = verbatim(text);
        }
        ControlFlow::Continue(())
    }

    // The parser's own way of writing a quote depends on what is beside it, so names and strings are written here.
    fn pre_visit_ident(&mut self, name: &mut Ident) -> ControlFlow<String> {
        match name.quote_style.take() {
            Some(OURS) => {}
            None if RESERVED
                .split_whitespace()
                .any(|word| word.eq_ignore_ascii_case(&name.value)) =>
            {
                return ControlFlow::Break(format!(
                    "You have an error in your SQL syntax near '{name}'"
                ));
            }
            _ => name.value = quoted(&name.value),
        }
        ControlFlow::Continue(())
    }

    fn pre_visit_value(&mut self, value: &mut ValueWithSpan) -> ControlFlow<String> {
        if let Some(text) = value.value.clone().into_string() {
            value.value = Value::Placeholder(format!("'{}'", text.replace('\'', "''")));
        }
        ControlFlow::Continue(())
    }
}

/// MySQL assigns from left to right, so a later value reads what an earlier one wrote.
fn in_turn(assignments: Vec<Assignment>) -> Result<Vec<Assignment>, String> {
    let mut values = indexmap::IndexMap::<String, Assignment>::new();
    for Assignment { target, mut value } in assignments {
        let AssignmentTarget::ColumnName(target) = target else {
            return Err("You have an error in your SQL syntax near '('".to_owned());
        };
        let mut size = 0;
        // A subquery has columns of its own.
        if !value.to_string().contains("(SELECT ") {
            let _ = visit_expressions_mut(&mut value, |expr| {
                if let Some(earlier) = column_of(expr).and_then(|name| values.get(&name)) {
                    size += earlier.value.to_string().len();
                    *expr = Expr::Nested(earlier.value.clone().into());
                }
                if size > MAX_BYTES { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            });
        }
        if size > MAX_BYTES {
            return Err("The assignments depend on one another too deeply".to_owned());
        }
        to_text(&mut value);
        let name = last_part(&target);
        let target = match &target.0[..] {
            [_] => target,
            _ => Ident::with_quote('`', &name).into(),
        };
        values.insert(
            name.to_lowercase(),
            Assignment { target: AssignmentTarget::ColumnName(target), value },
        );
    }
    Ok(values.into_values().collect())
}

/// In lower case, and without its table.
fn column_of(expr: &Expr) -> Option<String> {
    match expr {
        Expr::Identifier(name) => Some(name),
        Expr::CompoundIdentifier(parts) => parts.last(),
        _ => None,
    }
    .map(|name| name.value.to_lowercase())
}

/// Of its options, only a default has a bearing on what is stored.
fn plain_column(column: &mut ColumnDef) {
    column.options.retain(|it| matches!(it.option, ColumnOption::Default(_)));
    if !is_numeric(&column.data_type) {
        column.data_type = DataType::Text;
    }
}

fn verbatim(text: String) -> Expr {
    Expr::value(Value::Placeholder(text))
}

fn last_part(name: &ObjectName) -> String {
    name.0.last().and_then(|it| it.as_ident()).map(|it| it.value.clone()).unwrap_or_default()
}

fn no_table(name: &str) -> String {
    format!("Table '{name}' doesn't exist")
}
