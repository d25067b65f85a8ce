//! Functions of a group's rows.

use std::collections::HashSet;

use sqlparser::ast::BinaryOperator as Op;

use super::queries::Order;
use super::scope::{Frame, Node};
use super::value::{Kind, keys};
use super::{Result, Row, Value, arithmetic, bad_syntax};

/// `group_concat_max_len`
const MAX_CONCATENATED_BYTES: usize = 1024;
pub const NAMES: [&str; 13] = [
    "count",
    "sum",
    "avg",
    "min",
    "max",
    "group_concat",
    "std",
    "stddev",
    "stddev_pop",
    "stddev_samp",
    "variance",
    "var_pop",
    "var_samp",
];

/// A bound call of an aggregate function.
pub struct Aggregate {
    pub name: String,
    pub arguments: Vec<Node>,
    pub is_distinct: bool,
    pub order: Order,
    pub separator: String,
}

impl Aggregate {
    pub fn kind(&self) -> Result<Kind> {
        match (self.name.as_str(), &self.arguments[..]) {
            ("group_concat", [_, ..]) => Ok(Kind::Text),
            ("min" | "max", [only]) => Ok(only.kind),
            ("count", [_, _, ..]) if self.is_distinct => Ok(Kind::Number),
            (_, [_]) => Ok(Kind::Number),
            (name, _) => bad_syntax(name),
        }
    }

    /// Whether MySQL sorts the rows to compute it, which puts the groups in order too.
    pub fn needs_sorting(&self) -> bool {
        self.is_distinct || self.name == "group_concat"
    }

    pub fn over(&self, rows: &[&Row], outer: &Frame<'_>) -> Result<Value> {
        let mut tuples: Vec<Row> = Vec::new();
        let mut seen = HashSet::new();
        for row in self.order.sorted(rows.iter().copied(), outer)? {
            let tuple = outer.inner(row).values(&self.arguments)?;
            if tuple.iter().any(Value::is_null) {
                continue;
            }
            if !self.is_distinct || seen.insert(keys(&tuple)) {
                tuples.push(tuple);
            }
        }
        let count = tuples.len();
        let values = || tuples.iter().map(|tuple| &tuple[0]);
        let sum = || {
            values().try_fold(Value::decimal(0.into()), |sum, value| {
                arithmetic::apply(&Op::Plus, &sum, value)
            })
        };
        Ok(match self.name.as_str() {
            "count" => count.into(),
            _ if count == 0 => Value::Null,
            "sum" => sum()?,
            "avg" => arithmetic::apply(&Op::Divide, &sum()?, &count.into())?,
            "min" => values().min_by_key(|it| it.key()).cloned().into(),
            "max" => values().rev().max_by_key(|it| it.key()).cloned().into(),
            "group_concat" => {
                if self.is_distinct && self.order.0.is_empty() {
                    tuples.sort_by_cached_key(|tuple| keys(tuple));
                }
                let text = tuples
                    .iter()
                    .map(|tuple| tuple.iter().map(Value::text).collect())
                    .collect::<Vec<String>>()
                    .join(&self.separator);
                if text.len() > MAX_CONCATENATED_BYTES {
                    outer.database.warn(|| "A row was cut by GROUP_CONCAT()".to_owned())?;
                }
                text[..(0..=MAX_CONCATENATED_BYTES)
                    .rfind(|at| text.is_char_boundary(*at))
                    .unwrap_or(0)]
                    .into()
            }
            name => {
                let mean = values().map(Value::to_double).sum::<f64>() / count as f64;
                let variance = values().map(|it| (it.to_double() - mean).powi(2)).sum::<f64>()
                    / (count - usize::from(name.ends_with("samp"))) as f64;
                (if name.starts_with("std") { variance.sqrt() } else { variance }).into()
            }
        })
    }
}
