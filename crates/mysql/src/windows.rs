//! Functions with `OVER`.

use sqlparser::ast::{NamedWindowExpr, WindowFrameBound, WindowFrameUnits, WindowSpec, WindowType};

use super::aggregates::Aggregate;
use super::queries::{Order, row_count};
use super::scope::{Clause, Frame, Node, Scope, Slot};
use super::value::Kind;
use super::{Result, Row, Value, is_same_name, refuse, unsupported};

/// A bound call of a function with `OVER`.
pub struct Window {
    /// The call. Its name may also be that of a ranking function.
    function: Aggregate,
    partition: Order,
    order: Order,
    /// How far after the current row its frame starts and ends. `None` is without bound.
    bounds: [Option<isize>; 2],
    /// Whether rows that tie with the current one count as it.
    includes_ties: bool,
}

impl Scope<'_> {
    pub fn window(&self, function: Aggregate, over: &WindowType) -> Result<Node> {
        if !matches!(self.clause.get(), Clause::Select | Clause::Order) || function.needs_sorting()
        {
            return refuse(format!(
                "You cannot use the window function '{}' in this context",
                function.name
            ));
        }
        let kind = match (function.name.as_str(), &function.arguments[..]) {
            ("row_number" | "rank" | "dense_rank" | "percent_rank" | "cume_dist", [])
            | ("ntile", [_]) => Kind::Number,
            ("lag" | "lead", [value, _, default]) => Kind::common([value.kind, default.kind]),
            ("lag" | "lead" | "first_value" | "last_value", [value])
            | ("lag" | "lead" | "nth_value", [value, _]) => value.kind,
            (name, _) if super::aggregates::NAMES.contains(&name) => function.kind()?,
            (name, _) => return super::bad_syntax(name),
        };
        let spec = self.spec(over, 0)?;
        let offset = |bound: &WindowFrameBound| match bound {
            WindowFrameBound::CurrentRow => Ok(Some(0)),
            WindowFrameBound::Preceding(rows) => {
                row_count(rows.as_deref()).map(|rows| rows.map(|it| -(it.min(1 << 30) as isize)))
            }
            WindowFrameBound::Following(rows) => {
                row_count(rows.as_deref()).map(|rows| rows.map(|it| it.min(1 << 30) as isize))
            }
        };
        let (bounds, includes_ties) = match &spec.window_frame {
            None => ([None, Some(0)], true),
            Some(frame) => (
                [
                    offset(&frame.start_bound)?,
                    frame.end_bound.as_ref().map_or(Ok(Some(0)), offset)?,
                ],
                frame.units != WindowFrameUnits::Rows,
            ),
        };
        if includes_ties && bounds.iter().flatten().any(|it| *it != 0) {
            return unsupported("A RANGE frame with an offset");
        }
        let partition = Order(
            spec.partition_by
                .iter()
                .map(|it| Ok((self.bind(it)?, false)))
                .collect::<Result<_>>()?,
        );
        let window = Window {
            function,
            partition,
            order: Order::new(&spec.order_by, |it| self.bind(it))?,
            bounds,
            includes_ties,
        };
        Ok(self.add_slot(Slot::Window(window), kind).map(kind, move |value| kind.coerce(value)))
    }

    /// A window's definition, with that of any window that it names filled in.
    fn spec(&self, over: &WindowType, depth: usize) -> Result<WindowSpec> {
        match over {
            WindowType::WindowSpec(own) => {
                let Some(name) = own.window_name.clone() else { return Ok(own.clone()) };
                let base = self.spec(&WindowType::NamedWindow(name), depth + 1)?;
                Ok(WindowSpec {
                    order_by: [base.order_by, own.order_by.clone()].concat(),
                    window_frame: own.window_frame.clone(),
                    ..base
                })
            }
            WindowType::NamedWindow(name) => match self
                .select
                .iter()
                .flat_map(|it| &it.named_window)
                .find(|it| is_same_name(&it.0.value, &name.value))
                .map(|it| &it.1)
            {
                Some(NamedWindowExpr::WindowSpec(spec)) if depth < 10 => {
                    self.spec(&WindowType::WindowSpec(spec.clone()), depth)
                }
                _ => refuse(format!("Window name '{name}' is not defined")),
            },
        }
    }
}

impl Window {
    /// The rows in the window's order, each with the function's value at position `place`.
    pub fn filled(&self, rows: Vec<Row>, place: usize, outer: &Frame<'_>) -> Result<Vec<Row>> {
        let mut rows = self.partition.sorted(self.order.sorted(rows, outer)?, outer)?;
        let keyed = rows.iter().map(|row| {
            Ok((self.partition.key(&outer.inner(row))?, self.order.key(&outer.inner(row))?, row))
        });
        let keyed = keyed.collect::<Result<Vec<_>>>()?;
        let mut values = Vec::new();
        for partition in keyed.chunk_by(|left, right| left.0 == right.0) {
            let members: Vec<_> = partition.iter().map(|it| it.2).collect();
            let mut start = 0;
            for (ties, dense_rank) in partition.chunk_by(|left, right| left.1 == right.1).zip(1..) {
                for at in start..start + ties.len() {
                    values.push(self.value(
                        &members,
                        at,
                        start..start + ties.len(),
                        dense_rank,
                        outer,
                    )?);
                }
                start += ties.len();
            }
        }
        for (row, value) in rows.iter_mut().zip(values) {
            row[place] = value;
        }
        Ok(rows)
    }

    /// The function's value for the row `at` of a partition. `ties` are the rows that sort equal to it.
    fn value(
        &self,
        rows: &[&Row],
        at: usize,
        ties: std::ops::Range<usize>,
        dense_rank: usize,
        outer: &Frame<'_>,
    ) -> Result<Value> {
        let argument =
            |number: usize, row: Option<&&Row>| match (self.function.arguments.get(number), row) {
                (Some(node), Some(row)) => node.value(&outer.inner(row)).map(Some),
                _ => Ok(None),
            };
        let count_argument = |number: usize| {
            argument(number, rows.get(at))
                .map(|it| it.map_or(1, |it| it.to_count().max(0) as usize))
        };
        let current = if self.includes_ties { ties.clone() } else { at..at + 1 };
        let end = self.bounds[1]
            .map_or(rows.len(), |by| current.end.saturating_add_signed(by).min(rows.len()));
        let frame = &rows
            [self.bounds[0].map_or(0, |by| current.start.saturating_add_signed(by).min(end))..end];
        Ok(match self.function.name.as_str() {
            "row_number" => (at + 1).into(),
            "rank" => (ties.start + 1).into(),
            "dense_rank" => dense_rank.into(),
            "percent_rank" => (ties.start as f64 / (rows.len() - 1).max(1) as f64).into(),
            "cume_dist" => (ties.end as f64 / rows.len() as f64).into(),
            "ntile" => {
                // The first tiles take one row more.
                let size = rows.len() / count_argument(0)?.max(1);
                let num_larger = rows.len() % count_argument(0)?.max(1);
                (1 + if at < num_larger * (size + 1) {
                    at / (size + 1)
                } else {
                    (at - num_larger) / size.max(1)
                })
                .into()
            }
            name @ ("lag" | "lead") => {
                let other = if name == "lag" {
                    at.checked_sub(count_argument(1)?)
                } else {
                    Some(at + count_argument(1)?)
                };
                argument(0, other.and_then(|it| rows.get(it)))?
                    .or(argument(2, rows.get(at))?)
                    .into()
            }
            "first_value" => argument(0, frame.first())?.into(),
            "last_value" => argument(0, frame.last())?.into(),
            "nth_value" => {
                argument(0, count_argument(1)?.checked_sub(1).and_then(|it| frame.get(it)))?.into()
            }
            _ => self.function.over(frame, outer)?,
        })
    }
}
