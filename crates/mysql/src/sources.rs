//! Binds `FROM`: tables, derived tables and joins.

use std::rc::Rc;

use sqlparser::ast::{
    BinaryOperator as Op, JoinConstraint, JoinOperator, TableFactor, TableWithJoins,
};

use super::casts::Type;
use super::expressions::{comparison, logic};
use super::queries::renamed;
use super::scope::{Column, Context, Frame, Node, Scope};
use super::value::Kind;
use super::{
    Result, Row, Value, bad_syntax, catalogue, is_same_name, parsing, refuse, table_name,
    unsupported,
};

/// Hands over one row at a time, so that a join's rows need not all be kept before `WHERE` has seen them.
type Scan = dyn Fn(&Frame<'_>, &mut dyn FnMut(Row) -> Result<()>) -> Result<()>;

/// A bound `FROM`, or a part of one.
pub struct Source {
    pub columns: Vec<Column>,
    pub stored: Vec<StoredTable>,
    scan: Box<Scan>,
}

/// One of the database's tables in a [`Source`], which a statement can therefore change.
#[derive(Clone)]
pub struct StoredTable {
    pub alias: String,
    pub name: String,
    /// Where its columns start in the source's rows. A hidden one with the row's number follows them.
    pub start: usize,
}

impl Source {
    fn new(
        columns: Vec<Column>,
        scan: impl Fn(&Frame<'_>, &mut dyn FnMut(Row) -> Result<()>) -> Result<()> + 'static,
    ) -> Self {
        Source { columns, stored: Vec::new(), scan: Box::new(scan) }
    }

    fn of_rows(columns: Vec<Column>, rows: Rc<Vec<Row>>) -> Self {
        Source::new(columns, move |_, take| rows.iter().cloned().try_for_each(take))
    }

    pub fn rows(&self, frame: &Frame<'_>, filter: Option<&Node>) -> Result<Vec<Row>> {
        let mut rows = Vec::new();
        (self.scan)(frame, &mut |row| {
            if frame.inner(&row).passes(filter)? {
                rows.push(row);
            }
            Ok(())
        })?;
        Ok(rows)
    }
}

impl Scope<'_> {
    /// Binds the tables of a `FROM`. With no table, there is one row.
    pub fn tables(&self, context: &Context<'_>, tables: &[TableWithJoins]) -> Result<Source> {
        let mut source = Source::of_rows(Vec::new(), vec![Row::new()].into());
        for table in tables {
            source = self.join(
                context,
                source,
                &table.relation,
                &JoinOperator::CrossJoin(JoinConstraint::None),
            )?;
            for join in &table.joins {
                source = self.join(context, source, &join.relation, &join.join_operator)?;
            }
        }
        Ok(source)
    }

    fn join(
        &self,
        context: &Context<'_>,
        left: Source,
        right: &TableFactor,
        operator: &JoinOperator,
    ) -> Result<Source> {
        use JoinOperator::{
            CrossJoin, Inner, Join, Left, LeftOuter, Right, RightOuter, StraightJoin,
        };
        let (constraint, keeps_left, keeps_right) = match operator {
            Join(on) | Inner(on) | CrossJoin(on) | StraightJoin(on) => (on, false, false),
            Left(on) | LeftOuter(on) if *on != JoinConstraint::None => (on, true, false),
            Right(on) | RightOuter(on) if *on != JoinConstraint::None => (on, false, true),
            _ => return bad_syntax("JOIN"),
        };
        let is_lateral = matches!(right, TableFactor::Derived { lateral: true, .. });
        let right = self
            .inner(context, if is_lateral { left.columns.clone() } else { Vec::new() })
            .table(context, right)?;
        if let Some(column) =
            right.columns.iter().find(|it| left.columns.iter().any(|other| other.table == it.table))
        {
            return refuse(format!("Not unique table/alias: '{}'", column.table));
        }
        let width = left.columns.len();
        let mut columns = [&left.columns[..], &right.columns].concat();
        let find = |columns: &[Column], name: &str| {
            columns.iter().position(|it| !it.is_hidden && is_same_name(&it.name, name))
        };
        let (mut condition, shared_names) = match constraint {
            JoinConstraint::On(expr) => {
                (Some(self.inner(context, columns.clone()).bind(expr)?), Vec::new())
            }
            JoinConstraint::Using(names) => (
                None,
                names.iter().map(|it| Ok(parsing::parts(it)?.concat())).collect::<Result<_>>()?,
            ),
            JoinConstraint::Natural => (
                None,
                right
                    .columns
                    .iter()
                    .map(|it| it.name.clone())
                    .filter(|name| find(&left.columns, name).is_some())
                    .collect(),
            ),
            _ => (None, Vec::new()),
        };
        for name in shared_names {
            let (Some(first), Some(second)) =
                (find(&left.columns, &name), find(&right.columns, &name))
            else {
                return refuse(format!("Unknown column '{name}' in 'from clause'"));
            };
            columns[if keeps_right { first } else { width + second }].is_hidden = true;
            let test = comparison(
                &Op::Eq,
                Node::at(first, columns[first].kind),
                Node::at(width + second, columns[width + second].kind),
            );
            condition = Some(match condition {
                Some(earlier) => logic(&Op::And, earlier, test),
                None => test,
            });
        }
        let mut stored = left.stored.clone();
        for table in &right.stored {
            stored.push(StoredTable { start: width + table.start, ..table.clone() });
        }
        let scan =
            move |frame: &Frame<'_>, take: &mut dyn FnMut(Row) -> Result<()>| -> Result<()> {
                let mut right_rows =
                    if is_lateral { Vec::new() } else { right.rows(&frame.inner(&[]), None)? };
                let mut is_matched = vec![false; right_rows.len()];
                (left.scan)(frame, &mut |row| {
                    if is_lateral {
                        right_rows = right.rows(&frame.inner(&row), None)?;
                        is_matched.resize(right_rows.len(), false);
                    }
                    let mut has_match = false;
                    for (other, is_matched) in right_rows.iter().zip(&mut is_matched) {
                        let both = [&row[..], other].concat();
                        if frame.inner(&both).passes(condition.as_ref())? {
                            has_match = true;
                            *is_matched = true;
                            take(both)?;
                        }
                    }
                    if keeps_left && !has_match {
                        take([row, vec![Value::Null; right.columns.len()]].concat())
                    } else {
                        Ok(())
                    }
                })?;
                if keeps_right {
                    for (other, is_matched) in right_rows.into_iter().zip(is_matched) {
                        if !is_matched {
                            take([vec![Value::Null; width], other].concat())?;
                        }
                    }
                }
                Ok(())
            };
        Ok(Source { stored, ..Source::new(columns, scan) })
    }

    fn table(&self, context: &Context<'_>, table: &TableFactor) -> Result<Source> {
        let (name, alias) = match table {
            TableFactor::Table { name, alias, args: None, .. } => {
                (name, alias.as_ref().map(|it| parsing::name(&it.name)).transpose()?)
            }
            TableFactor::Derived { alias: None, .. } => {
                return refuse("Every derived table must have its own alias");
            }
            TableFactor::Derived { subquery, alias: Some(alias), .. } => {
                let plan = self
                    .query(&Context { changing_tables: Vec::new(), ..context.clone() }, subquery)?;
                let shown = |row: Row| row.into_iter().map(Value::round_to_shown).collect();
                return Ok(Source::new(
                    renamed(plan.columns.clone(), alias)?,
                    move |frame, take| plan.rows(frame)?.into_iter().map(shown).try_for_each(take),
                ));
            }
            TableFactor::NestedJoin { table_with_joins, .. } => {
                return self.tables(context, std::slice::from_ref(table_with_joins));
            }
            TableFactor::JsonTable { .. } => return unsupported("JSON_TABLE"),
            other => return bad_syntax(other),
        };
        let aliased = |name: &str, columns: &[Column]| {
            columns
                .iter()
                .map(|it| Column { table: alias.clone().unwrap_or(name.to_owned()), ..it.clone() })
                .collect::<Vec<_>>()
        };
        match parsing::parts(name)?.as_slice() {
            [dual] if dual.eq_ignore_ascii_case("dual") => return self.tables(context, &[]),
            [schema, table] if schema.eq_ignore_ascii_case("information_schema") => {
                let (columns, rows) = catalogue::information_schema(context.database, table)?;
                return Ok(Source::of_rows(aliased(table, &columns), rows.into()));
            }
            _ => {}
        }
        let name = table_name(name)?;
        if let Some((_, columns, rows)) = context.with_results.iter().rfind(|it| it.0 == name) {
            return Ok(Source::of_rows(aliased(&name, columns), rows.clone()));
        }
        if let Some(view) = context.database.views.get(&name) {
            let (columns, rows) = Context::new(context.database).rows_of(view)?;
            return Ok(Source::of_rows(aliased(&name, &columns), rows.into()));
        }
        if context.changing_tables.contains(&name) {
            return refuse(format!(
                "You can't specify target table '{name}' for update in FROM clause"
            ));
        }
        let table = context.database.table(&name)?;
        let mut columns = table
            .fields
            .iter()
            .map(|it| Ok(Column::new("", &it.name, Type::of_column(&it.data_type)?.kind())))
            .collect::<Result<Vec<_>>>()?;
        columns.push(Column { is_hidden: true, ..Column::new("", "", Kind::Number) });
        let rows = table
            .rows
            .iter()
            .enumerate()
            .map(|(number, row)| [&row[..], &[number.into()]].concat())
            .collect::<Vec<_>>();
        let source = Source::of_rows(aliased(&name, &columns), rows.into());
        let alias = alias.unwrap_or(name.clone());
        Ok(Source { stored: vec![StoredTable { alias, name, start: 0 }], ..source })
    }
}
