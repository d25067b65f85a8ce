//! Binds whole queries: `WITH`, set operations, `ORDER BY` and `LIMIT`.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::rc::Rc;

use sqlparser::ast::{
    Cte, Expr, LimitClause, OrderByExpr, OrderByKind, OrderBySort, Query, SetExpr, SetOperator,
    SetQuantifier, TableAlias, With,
};

use super::scope::{Column, Context, Frame, Node, Scope};
use super::value::{Key, Kind, keys};
use super::{Result, Row, Value, bad_syntax, is_same_name, parsing, refuse, unsupported};

/// `cte_max_recursion_depth`
const MAX_RECURSIONS: usize = 1000;

/// Gives a query's rows, given the frame of the query around it.
type Run = dyn Fn(&Frame<'_>) -> Result<Vec<Row>>;

/// A bound query.
pub struct Plan {
    pub columns: Vec<Column>,
    run: Box<Run>,
}

/// The keys of an `ORDER BY`, each with whether it descends.
#[derive(Default)]
pub struct Order(pub Vec<(Node, bool)>);

/// A key that sorts in the direction of its `ORDER BY`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum DirectedKey {
    Ascending(Key),
    Descending(Reverse<Key>),
}

impl Plan {
    pub fn new(
        columns: Vec<Column>,
        run: impl Fn(&Frame<'_>) -> Result<Vec<Row>> + 'static,
    ) -> Self {
        Plan { columns, run: Box::new(run) }
    }

    pub fn rows(&self, frame: &Frame<'_>) -> Result<Vec<Row>> {
        (self.run)(frame)
    }
}

impl Order {
    pub fn new(keys: &[OrderByExpr], bind: impl Fn(&Expr) -> Result<Node>) -> Result<Self> {
        keys.iter()
            .map(|key| Ok((bind(&key.expr)?, key.options.sort == Some(OrderBySort::Desc))))
            .collect::<Result<_>>()
            .map(Order)
    }

    pub fn key(&self, frame: &Frame<'_>) -> Result<Vec<DirectedKey>> {
        let key = |(node, descends): &(Node, bool)| {
            node.value(frame).map(|it| {
                if *descends {
                    DirectedKey::Descending(Reverse(it.key()))
                } else {
                    DirectedKey::Ascending(it.key())
                }
            })
        };
        self.0.iter().map(key).collect()
    }

    /// The rows in this order. Those that tie keep their own.
    pub fn sorted<T: AsRef<[Value]>>(
        &self,
        rows: impl IntoIterator<Item = T>,
        outer: &Frame<'_>,
    ) -> Result<Vec<T>> {
        let mut keyed: Vec<_> = rows
            .into_iter()
            .map(|row| Ok((self.key(&outer.inner(row.as_ref()))?, row)))
            .collect::<Result<_>>()?;
        keyed.sort_by(|left, right| left.0.cmp(&right.0));
        Ok(keyed.into_iter().map(|it| it.1).collect())
    }
}

impl Context<'_> {
    pub fn rows_of(&self, query: &Query) -> Result<(Vec<Column>, Vec<Row>)> {
        let plan = self.scope().query(self, query)?;
        plan.rows(&self.database.frame()).map(|rows| (plan.columns, rows))
    }

    /// This context with the results of a `WITH`. Each is run at once, so none can read the query around it.
    pub fn with(&self, with: Option<&With>) -> Result<Self> {
        let mut context = Context { changing_tables: Vec::new(), ..self.clone() };
        for cte in with.iter().flat_map(|it| &it.cte_tables) {
            let (columns, rows) = match &*cte.query.body {
                SetExpr::SetOperation { left, op: SetOperator::Union, set_quantifier, right }
                    if with.is_some_and(|it| it.recursive) =>
                {
                    context.run_recursive(
                        cte,
                        left,
                        right,
                        *set_quantifier == SetQuantifier::All,
                    )?
                }
                _ => context.rows_of(&cte.query)?,
            };
            context.with_results.push((
                parsing::name(&cte.alias.name)?,
                renamed(columns, &cte.alias)?,
                rows.into(),
            ));
        }
        Ok(Context { changing_tables: self.changing_tables.clone(), ..context })
    }

    fn run_recursive(
        &self,
        cte: &Cte,
        start: &SetExpr,
        step: &SetExpr,
        keeps_repeats: bool,
    ) -> Result<(Vec<Column>, Vec<Row>)> {
        let start = self.scope().body(self, start, &[])?;
        let frame = self.database.frame();
        let name = &cte.alias.name.value;
        let mut latest = start.rows(&frame)?;
        let columns = renamed(start.columns, &cte.alias)?;
        let mut rows = Vec::new();
        let mut seen = HashSet::new();
        for _ in 0..=MAX_RECURSIONS {
            latest.retain(|row| keeps_repeats || seen.insert(keys(row)));
            rows.extend_from_slice(&latest);
            let mut context = self.clone();
            let step_input = Rc::new(latest.clone());
            let is_over = latest.is_empty();
            context.with_results.push((name.clone(), columns.clone(), step_input.clone()));
            let step = context.scope().body(&context, step, &[])?;
            check_same_width(columns.len(), step.columns.len())?;
            latest = step.rows(&frame)?;
            // Only this function and the context hold the rows if the step does not read them.
            let is_recursive = Rc::strong_count(&step_input) > 2;
            if !is_recursive {
                rows.extend(latest.drain(..).filter(|row| keeps_repeats || seen.insert(keys(row))));
            }
            if is_over || latest.is_empty() {
                return Ok((columns, rows));
            }
        }
        refuse(format!("Recursive query aborted after {} iterations", MAX_RECURSIONS + 1))
    }
}

impl Scope<'_> {
    /// Binds a query that stands within this scope.
    pub fn query(&self, context: &Context<'_>, query: &Query) -> Result<Plan> {
        let order = match query.order_by.as_ref().map(|it| &it.kind) {
            _ if query.fetch.is_some() || !query.pipe_operators.is_empty() => {
                return bad_syntax("FETCH");
            }
            Some(OrderByKind::Expressions(keys)) => keys.as_slice(),
            Some(OrderByKind::All(_)) => return bad_syntax("ALL"),
            None => &[],
        };
        let (limit, offset) = match &query.limit_clause {
            None => (None, None),
            Some(LimitClause::LimitOffset { limit: Some(limit), offset, .. }) => {
                (Some(limit), offset.as_ref().map(|it| &it.value))
            }
            Some(LimitClause::OffsetCommaLimit { offset, limit }) => (Some(limit), Some(offset)),
            Some(other) => return bad_syntax(other),
        };
        let limit = row_count(limit)?.unwrap_or(usize::MAX);
        let offset = row_count(offset)?.unwrap_or(0);
        let plan = self.body(&context.with(query.with.as_ref())?, &query.body, order)?;
        Ok(Plan::new(plan.columns.clone(), move |frame| {
            Ok(plan.rows(frame)?.into_iter().skip(offset).take(limit).collect())
        }))
    }

    fn body(&self, context: &Context<'_>, body: &SetExpr, order: &[OrderByExpr]) -> Result<Plan> {
        let plan = match body {
            SetExpr::Select(select) => return self.select(context, select, order),
            SetExpr::Query(query) => self.query(context, query)?,
            SetExpr::SetOperation { left, op, set_quantifier, right }
                if *op != SetOperator::Minus =>
            {
                combined(
                    self.body(context, left, &[])?,
                    self.body(context, right, &[])?,
                    *op,
                    *set_quantifier == SetQuantifier::All,
                )?
            }
            SetExpr::Values(values) if values.explicit_row => {
                let rows = values
                    .rows
                    .iter()
                    .map(|row| row.iter().map(|it| self.bind(it)).collect())
                    .collect::<Result<Vec<Vec<_>>>>()?;
                let width = rows.first().map_or(0, Vec::len);
                rows.iter().try_for_each(|row| check_same_width(width, row.len()))?;
                let column = |at: usize| {
                    Column::new(
                        "",
                        &format!("column_{at}"),
                        Kind::common(rows.iter().map(|row| row[at].kind)),
                    )
                };
                Plan::new((0..width).map(column).collect(), move |frame| {
                    rows.iter().map(|row| frame.values(row)).collect()
                })
            }
            SetExpr::Table(_) => return unsupported("TABLE"),
            other => return bad_syntax(other),
        };
        let scope = self.inner(context, plan.columns.clone());
        let order = Order::new(order, |key| {
            output_at(key, &scope.columns)?
                .map_or_else(|| scope.bind(key), |at| Ok(scope.column(at)))
        })?;
        Ok(Plan::new(plan.columns.clone(), move |frame| order.sorted(plan.rows(frame)?, frame)))
    }
}

/// The column of a result that a key names, by its number or its name.
pub fn output_at(key: &Expr, columns: &[Column]) -> Result<Option<usize>> {
    match (key, key.to_string().parse::<usize>()) {
        (Expr::Value(_), Ok(number)) if (1..=columns.len()).contains(&number) => {
            Ok(Some(number - 1))
        }
        (Expr::Value(_), Ok(number)) => refuse(format!("Unknown column '{number}'")),
        (Expr::Identifier(name), _) => parsing::name(name)
            .map(|name| columns.iter().position(|it| is_same_name(&it.name, &name))),
        _ => Ok(None),
    }
}

/// The columns of a derived table.
pub fn renamed(columns: Vec<Column>, alias: &TableAlias) -> Result<Vec<Column>> {
    if !alias.columns.is_empty() {
        check_same_width(alias.columns.len(), columns.len())?;
    }
    let table = parsing::name(&alias.name)?;
    let mut names = HashSet::new();
    let mut derived = Vec::new();
    for (at, column) in columns.iter().enumerate() {
        let name = alias.columns.get(at).map_or(&column.name, |it| &it.name.value);
        if !names.insert(name.to_lowercase()) {
            return refuse(format!("Duplicate column name '{name}'"));
        }
        derived.push(Column { is_derived: true, ..Column::new(&table, name, column.kind) });
    }
    Ok(derived)
}

/// The number in a `LIMIT`, an `OFFSET` or a window's frame, which must be digits.
pub fn row_count(expr: Option<&Expr>) -> Result<Option<usize>> {
    expr.map(|it| it.to_string().parse().or_else(|_| bad_syntax(it))).transpose()
}

/// Binds a `UNION`, `INTERSECT` or `EXCEPT`.
fn combined(left: Plan, right: Plan, op: SetOperator, keeps_repeats: bool) -> Result<Plan> {
    check_same_width(left.columns.len(), right.columns.len())?;
    let column = |(left, right): (&Column, &Column)| {
        Column::new("", &left.name, Kind::common([left.kind, right.kind]))
    };
    let columns: Vec<_> = left.columns.iter().zip(&right.columns).map(column).collect();
    Ok(Plan::new(columns.clone(), move |frame| {
        let coerced = |row: Row| {
            row.into_iter()
                .zip(&columns)
                .map(|(value, column)| column.kind.coerce(value))
                .collect::<Row>()
        };
        let [mut rows, others] = [left.rows(frame)?, right.rows(frame)?]
            .map(|rows| rows.into_iter().map(coerced).collect::<Vec<_>>());
        let mut unmatched: Vec<_> = others.iter().map(|row| keys(row)).collect();
        if op == SetOperator::Union {
            rows.extend(others);
        }
        let mut seen = HashSet::new();
        rows.retain(|row| keeps_repeats || seen.insert(keys(row)));
        if op != SetOperator::Union {
            let mut is_matched = |key| {
                unmatched
                    .iter()
                    .position(|it| *it == key)
                    .map(|at| unmatched.swap_remove(at))
                    .is_some()
            };
            rows.retain(|row| is_matched(keys(row)) == (op == SetOperator::Intersect));
        }
        Ok(rows)
    }))
}

fn check_same_width(left: usize, right: usize) -> Result<()> {
    if left == right {
        Ok(())
    } else {
        refuse("The used SELECT statements have a different number of columns")
    }
}
