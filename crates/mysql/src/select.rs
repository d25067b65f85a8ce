//! Binds one `SELECT`: its list, its groups and the rule that it selects nothing that a group leaves open.

use std::collections::HashSet;

use indexmap::IndexMap;
use sqlparser::ast::{
    BinaryOperator as Op, Distinct, Expr, GroupByExpr, Ident, OrderByExpr, Select, SelectItem,
};

use super::queries::{Order, Plan, output_at};
use super::scope::{Clause, Column, Context, Frame, Node, Scope, Slot};
use super::value::{Kind, keys};
use super::{Result, Row, Value, bad_syntax, parsing, refuse};

impl Scope<'_> {
    pub fn select(
        &self,
        context: &Context<'_>,
        select: &Select,
        order: &[OrderByExpr],
    ) -> Result<Plan> {
        let (group_by, has_rollup) = match &select.group_by {
            _ if select.top.is_some()
                || select.qualify.is_some()
                || matches!(select.distinct, Some(Distinct::On(_))) =>
            {
                return bad_syntax(select);
            }
            GroupByExpr::Expressions(keys, modifiers) if !select.projection.is_empty() => {
                (keys, !modifiers.is_empty())
            }
            _ => return bad_syntax(select),
        };
        let source = self.tables(context, &select.from)?;
        let scope = Scope { select: Some(select), ..self.inner(context, source.columns.clone()) };
        let (items, mut columns): (Vec<_>, Vec<_>) = scope.items(select)?.into_iter().unzip();
        let filter = select.selection.as_ref().map(|it| scope.bind(it)).transpose()?;
        for key in group_by {
            let is_column = matches!(key, Expr::Identifier(name) if scope.find(None, &name.value).is_ok_and(|it| it.is_some()));
            let key = match output_at(key, &columns)? {
                Some(at) if !is_column => &items[at],
                _ => key,
            };
            scope.add_slot(Slot::Key(key.clone(), scope.bind(key)?), Kind::Null);
        }
        let outputs: Vec<_> =
            items.iter().map(|it| scope.bind_in(Clause::Select, it)).collect::<Result<_>>()?;
        for (column, node) in columns.iter_mut().zip(&outputs) {
            column.kind = node.kind;
        }
        let having =
            select.having.as_ref().map(|it| scope.bind_in(Clause::Having, it)).transpose()?;

        let is_distinct = select.distinct == Some(Distinct::Distinct);
        let selected = outputs.iter().filter_map(|it| it.column).collect::<Vec<_>>();
        let num_ungrouped = scope.ungrouped_columns.borrow().len();
        let order = Order::new(order, |key| {
            match output_at(key, &columns)?.or_else(|| items.iter().position(|it| it == key)) {
                Some(at) => Ok(outputs[at].clone()),
                None => scope.bind_in(Clause::Order, key),
            }
        })?;
        if is_distinct
            && scope.ungrouped_columns.borrow()[num_ungrouped..]
                .iter()
                .any(|at| !selected.contains(at))
        {
            return refuse(
                "An expression of ORDER BY clause is not in SELECT list; this is incompatible with DISTINCT",
            );
        }
        let is_grouped = !group_by.is_empty()
            || scope.slots.borrow().iter().any(|it| matches!(it, Slot::Aggregate(_)));
        if group_by.is_empty() {
            // With one row at most, MySQL drops the order unread.
            scope.ungrouped_columns.borrow_mut().truncate(num_ungrouped);
        }
        if is_grouped {
            scope.check_grouping(select.selection.as_ref())?;
        }

        let width = scope.columns.len();
        let slots = scope.slots.take();
        Ok(Plan::new(columns, move |frame| {
            let mut rows = source.rows(frame, filter.as_ref())?;
            if is_grouped {
                rows = groups(&rows, &slots, width, has_rollup, frame)?;
            }
            let mut kept = Vec::new();
            for mut row in rows {
                row.resize(width + slots.len(), Value::Null);
                if frame.inner(&row).passes(having.as_ref())? {
                    kept.push(row);
                }
            }
            for (at, slot) in slots.iter().enumerate() {
                if let Slot::Window(window) = slot {
                    kept = window.filled(kept, width + at, frame)?;
                }
            }
            let mut results = Vec::new();
            let mut seen = HashSet::new();
            for row in order.sorted(kept, frame)? {
                let result = frame.inner(&row).values(&outputs)?;
                if !is_distinct || seen.insert(keys(&result)) {
                    results.push(result);
                }
            }
            Ok(results)
        }))
    }

    /// The select list with each `*` written out.
    fn items(&self, select: &Select) -> Result<Vec<(Expr, Column)>> {
        let mut items = Vec::new();
        for item in &select.projection {
            let (expr, name) = match item {
                SelectItem::ExprWithAlias { expr, alias } if alias.quote_style.is_some() => {
                    (expr, alias.value.clone())
                }
                SelectItem::ExprWithAlias { expr, alias } => (expr, parsing::name(alias)?),
                SelectItem::UnnamedExpr(expr @ Expr::Identifier(name)) => {
                    (expr, name.value.clone())
                }
                SelectItem::UnnamedExpr(expr @ Expr::CompoundIdentifier(parts)) => {
                    (expr, parts.last().map(|it| it.value.clone()).unwrap_or_default())
                }
                SelectItem::UnnamedExpr(expr) => (expr, expr.to_string()),
                SelectItem::Wildcard(_) if !items.is_empty() => return bad_syntax("*"),
                SelectItem::Wildcard(_) | SelectItem::QualifiedWildcard(..) => {
                    let text = item.to_string();
                    let before = items.len();
                    let table = text.strip_suffix(".*").map(|it| it.trim_matches('`'));
                    for column in self.columns.iter().filter(|it| {
                        table
                            .map_or(!it.is_hidden, |table| it.table == table && !it.name.is_empty())
                    }) {
                        items.push((
                            Expr::CompoundIdentifier(
                                [&column.table, &column.name]
                                    .map(|it| Ident::with_quote('`', it))
                                    .into(),
                            ),
                            column.clone(),
                        ));
                    }
                    if items.len() == before {
                        return refuse(table.map_or("No tables used".to_owned(), |table| {
                            format!("Unknown table '{table}'")
                        }));
                    }
                    continue;
                }
                other => return bad_syntax(other),
            };
            items.push((expr.clone(), Column::new("", &name, Kind::Null)));
        }
        Ok(items)
    }

    /// Enforces `ONLY_FULL_GROUP_BY`. A column need not be grouped by if `WHERE` sets it equal to a constant. One of a
    /// derived table may depend on that table's own groups, which is not followed up.
    fn check_grouping(&self, filter: Option<&Expr>) -> Result<()> {
        let mut conditions = Vec::from_iter(filter);
        let mut constant_columns = Vec::new();
        while let Some(condition) = conditions.pop() {
            match condition {
                Expr::Nested(inner) => conditions.push(inner),
                Expr::BinaryOp { left, op: Op::And, right } => conditions.extend([&**left, right]),
                Expr::BinaryOp { left, op: Op::Eq, right } => {
                    for (column, other) in [(left, right), (right, left)] {
                        let is_constant = matches!(**other, Expr::Value(_) | Expr::Subquery(_));
                        if let Some(at) = self.bind(column)?.column
                            && is_constant
                        {
                            constant_columns.push(at);
                        }
                    }
                }
                _ => {}
            }
        }
        let is_joined = |column: &Column| {
            column.is_derived && self.columns.iter().any(|it| it.table != column.table)
        };
        match self
            .ungrouped_columns
            .borrow()
            .iter()
            .find(|at| !constant_columns.contains(at) && !is_joined(&self.columns[**at]))
        {
            Some(at) => refuse(format!(
                "An expression contains nonaggregated column '{}' which is not in GROUP BY clause; this is incompatible with sql_mode=only_full_group_by",
                self.columns[*at].name
            )),
            None => Ok(()),
        }
    }
}

/// A row for each group: its first, followed by its slots.
fn groups(
    rows: &[Row],
    slots: &[Slot],
    width: usize,
    has_rollup: bool,
    frame: &Frame<'_>,
) -> Result<Vec<Row>> {
    let nodes: Vec<Node> = slots
        .iter()
        .filter_map(|slot| if let Slot::Key(_, node) = slot { Some(node.clone()) } else { None })
        .collect();
    // A rolled-up key is `None`. The flag before it puts totals after their parts.
    let mut groups = IndexMap::<Vec<(bool, Option<_>)>, Vec<&Row>>::new();
    if nodes.is_empty() {
        groups.insert(Vec::new(), Vec::new());
    }
    for row in rows {
        let key = keys(&frame.inner(row).values(&nodes)?);
        let shortest = if has_rollup { 0 } else { key.len() };
        for length in shortest..=key.len() {
            let rolled_up = key.iter().enumerate().map(|(at, part)| {
                if at < length { (false, Some(part.clone())) } else { (true, None) }
            });
            groups.entry(rolled_up.collect()).or_default().push(row);
        }
    }
    // MySQL makes these groups by sorting, and others in the order in which it meets them.
    if has_rollup
        || slots
            .iter()
            .any(|it| matches!(it, Slot::Aggregate(aggregate) if aggregate.needs_sorting()))
    {
        groups.sort_keys();
    }
    let group = |(key, members): (&Vec<(bool, _)>, &Vec<&Row>)| {
        let mut row = members.first().map_or_else(|| vec![Value::Null; width], |it| it.to_vec());
        for (at, slot) in slots.iter().enumerate() {
            row.push(match slot {
                Slot::Key(_, node) if !key[at].0 => node.value(&frame.inner(&row))?,
                Slot::Grouping(of) => key[*of].0.into(),
                Slot::Aggregate(aggregate) => aggregate.over(members, frame)?,
                Slot::Key(..) | Slot::Window(_) => Value::Null,
            });
        }
        Ok(row)
    };
    groups.iter().map(group).collect()
}
