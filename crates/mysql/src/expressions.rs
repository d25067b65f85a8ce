//! Binds operators, literals and subqueries.

use std::cell::OnceCell;
use std::cmp::Ordering;
use std::rc::Rc;

use sqlparser::ast::{
    self, BinaryOperator as Op, DataType, Expr, InTarget, Query, TrimWhereField, UnaryOperator,
};

use super::casts::Type;
use super::functions::{self, dates};
use super::scope::{Frame, Node, Scope};
use super::value::Kind;
use super::{
    DATABASE_NAME, Result, Row, Value, arithmetic, bad_syntax, parsing, refuse, unsupported,
};

/// Gives a subquery's rows, in the frame of the query around it.
type Rows = Rc<dyn Fn(&Frame<'_>) -> Result<Rc<Vec<Row>>>>;

impl Scope<'_> {
    pub fn bind(&self, expr: &Expr) -> Result<Node> {
        if let Some((_, key)) = self.group_key(|key, _| key == expr) {
            return Ok(key);
        }
        let call = |name: &str, given: &[&Expr]| {
            functions::call(name, given.iter().map(|it| self.bind(it)).collect::<Result<_>>()?)
        };
        let test = |expr: &Expr, test: fn(Value) -> bool| {
            Ok(self.bind(expr)?.map(Kind::Number, move |it| test(it).into()))
        };
        match expr {
            Expr::Identifier(name) if name.quote_style.is_none() && name.value.starts_with('@') => {
                self.variable(&name.value)
            }
            Expr::Identifier(name) => self.resolve(None, &parsing::name(name)?),
            Expr::CompoundIdentifier(parts) if parts[0].value.starts_with("@@") => {
                unsupported(expr)
            }
            Expr::CompoundIdentifier(parts) => match parsing::dotted(parts)?.as_slice() {
                [table, name] => self.resolve(Some(table), name),
                [database, table, name] if database == DATABASE_NAME => {
                    self.resolve(Some(table), name)
                }
                _ => refuse(format!("Unknown column '{expr}'")),
            },
            Expr::Value(value) => literal(&value.value).map(Node::constant),
            Expr::Prefixed { value: inner, .. } | Expr::Nested(inner) => self.bind(inner),
            Expr::TypedString(typed) => cast(
                Node::constant(literal(&typed.value.value)?),
                Type::of_column(&typed.data_type)?,
            ),
            Expr::IsNull(inner) | Expr::IsUnknown(inner) => test(inner, |it| it.is_null()),
            Expr::IsNotNull(inner) | Expr::IsNotUnknown(inner) => test(inner, |it| !it.is_null()),
            Expr::IsTrue(inner) => test(inner, |it| it.is_true()),
            Expr::IsNotTrue(inner) => test(inner, |it| !it.is_true()),
            Expr::IsFalse(inner) => test(inner, |it| !it.is_null() && !it.is_true()),
            Expr::IsNotFalse(inner) => test(inner, |it| it.is_null() || it.is_true()),
            Expr::UnaryOp { op: UnaryOperator::Plus, expr } => self.bind(expr),
            Expr::UnaryOp { op: UnaryOperator::Minus, expr } => call("unary -", &[expr]),
            Expr::UnaryOp { op: UnaryOperator::BitwiseNot, expr } => call("unary ~", &[expr]),
            Expr::UnaryOp { op: UnaryOperator::Not, expr } => {
                Ok(negated(self.bind(expr)?.numeric(), true))
            }
            Expr::BinaryOp { left, op, right } => self.binary(left, op, right),
            Expr::Between { expr, negated: is_negated, low, high } => {
                let [value, low, high] =
                    comparable([self.bind(expr)?, self.bind(low)?, self.bind(high)?]);
                Ok(negated(
                    logic(
                        &Op::And,
                        comparison(&Op::GtEq, value.clone(), low),
                        comparison(&Op::LtEq, value, high),
                    ),
                    *is_negated,
                ))
            }
            Expr::In { expr, target: InTarget::List(items), negated: is_negated, .. } => {
                let mut tests = items.iter().map(|item| self.binary(expr, &Op::Eq, item));
                let first = tests.next().unwrap_or_else(|| bad_syntax(")"))?;
                Ok(negated(
                    tests.try_fold(first, |any, test| Ok(logic(&Op::Or, any, test?)))?,
                    *is_negated,
                ))
            }
            Expr::In { expr, target: InTarget::Subquery(query), negated: is_negated, .. } => {
                Ok(negated(self.quantified(expr, &Op::Eq, query, true)?, *is_negated))
            }
            Expr::AnyOp { left, compare_op, right, .. }
            | Expr::AllOp { left, compare_op, right } => match &**right {
                Expr::Subquery(query) => {
                    self.quantified(left, compare_op, query, matches!(expr, Expr::AnyOp { .. }))
                }
                other => bad_syntax(other),
            },
            Expr::Exists { subquery, negated } => {
                let rows = self.subquery(subquery)?.1;
                let is_negated = *negated;
                Ok(Node::new(Kind::Number, move |frame| {
                    Ok((rows(frame)?.is_empty() == is_negated).into())
                }))
            }
            Expr::Subquery(_) | Expr::Tuple(_) => match <[Node; 1]>::try_from(self.row(expr)?) {
                Ok([only]) => Ok(only),
                Err(_) => refuse("Operand should contain 1 column(s)"),
            },
            Expr::Like { negated: is_negated, expr, pattern, escape_char, .. } => Ok(negated(
                call(
                    "like",
                    &[&**expr, pattern]
                        .into_iter()
                        .chain(escape_char.as_deref())
                        .collect::<Vec<_>>(),
                )?,
                *is_negated,
            )),
            Expr::RLike { negated: is_negated, expr, pattern, .. } => {
                Ok(negated(call("regexp_like", &[expr, pattern])?, *is_negated))
            }
            Expr::Case { operand, conditions, else_result, .. } => {
                let branch = |it: &ast::CaseWhen| {
                    let condition = operand.as_ref().map_or_else(
                        || self.bind(&it.condition),
                        |operand| self.binary(operand, &Op::Eq, &it.condition),
                    );
                    Ok((condition?, self.bind(&it.result)?))
                };
                let otherwise = else_result
                    .as_ref()
                    .map_or(Ok(Node::constant(Value::Null)), |it| self.bind(it))?;
                Ok(case(conditions.iter().map(branch).collect::<Result<_>>()?, otherwise))
            }
            Expr::Cast { expr: inner, data_type: DataType::Binary(_), .. } => {
                match with_first_operand_cast(expr, inner) {
                    Some(whole) => self.bind(&whole),
                    None => cast(self.bind(inner)?, Type::Binary),
                }
            }
            Expr::Cast { expr, data_type, kind: ast::CastKind::Cast, .. }
            | Expr::Convert { expr, data_type: Some(data_type), .. } => {
                cast(self.bind(expr)?, Type::of_cast(data_type)?)
            }
            Expr::Collate { expr, collation } => match collation.to_string().to_lowercase() {
                name if name.ends_with("_bin") || name.ends_with("_cs") => {
                    cast(self.bind(expr)?, Type::Binary)
                }
                name if name.starts_with("utf8mb4_") => {
                    cast(self.bind(expr)?, Type::Text(usize::MAX))
                }
                name => {
                    refuse(format!("COLLATION '{name}' is not valid for CHARACTER SET 'utf8mb4'"))
                }
            },
            Expr::Extract { field, expr, .. } => call(&field.to_string().to_lowercase(), &[expr]),
            Expr::Ceil { expr, .. } => call("ceiling", &[expr]),
            Expr::Floor { expr, .. } => call("floor", &[expr]),
            Expr::Position { expr, r#in: text } => call("locate", &[expr, text]),
            Expr::Substring { expr, substring_from, substring_for, .. } => call(
                "substring",
                &[Some(expr), substring_from.as_ref(), substring_for.as_ref()]
                    .into_iter()
                    .flatten()
                    .map(|it| &**it)
                    .collect::<Vec<_>>(),
            ),
            Expr::Trim { trim_where, trim_what, expr, trim_characters: None } => {
                let name = match trim_where {
                    Some(TrimWhereField::Leading) => "trim leading",
                    Some(TrimWhereField::Trailing) => "trim trailing",
                    _ => "trim both",
                };
                call(name, &[&**expr].into_iter().chain(trim_what.as_deref()).collect::<Vec<_>>())
            }
            Expr::Function(function) => self.function(function),
            Expr::MatchAgainst { .. } => {
                refuse("Can't find FULLTEXT index matching the column list")
            }
            Expr::MemberOf(_) => unsupported("MEMBER OF"),
            other => bad_syntax(other),
        }
    }

    pub fn binary(&self, left: &Expr, op: &Op, right: &Expr) -> Result<Node> {
        match (op, left, right) {
            (Op::Assignment, Expr::Identifier(name), _) if name.value.starts_with('@') => {
                let name = name.value.to_lowercase();
                let node = self.bind(right)?;
                Ok(Node::new(node.kind, move |frame| {
                    let value = node.value(frame)?;
                    frame.database.variables.borrow_mut().insert(name.clone(), value.clone());
                    Ok(value)
                }))
            }
            (Op::Plus | Op::Minus, date, Expr::Interval(interval))
            | (Op::Plus, Expr::Interval(interval), date) => {
                let unit =
                    interval.leading_field.as_ref().map(ToString::to_string).unwrap_or_default();
                dates::add(self.bind(date)?, self.bind(&interval.value)?, &unit, *op == Op::Minus)
            }
            (Op::And | Op::Or | Op::Xor, ..) => Ok(logic(op, self.bind(left)?, self.bind(right)?)),
            (Op::Eq | Op::NotEq | Op::Lt | Op::LtEq | Op::Gt | Op::GtEq | Op::Spaceship, ..) => {
                let left = self.row(left)?;
                let right = self.row(right)?;
                let op = op.clone();
                check_width(left.len(), right.len())?;
                let (left, right): (Vec<_>, Vec<_>) = left
                    .into_iter()
                    .zip(right)
                    .map(|pair| <(_, _)>::from(comparable(pair.into())))
                    .unzip();
                Ok(Node::new(Kind::Number, move |frame| {
                    Ok(compare_rows(&op, &frame.values(&left)?, &frame.values(&right)?).into())
                }))
            }
            (Op::Arrow | Op::LongArrow, ..) => unsupported("A JSON operator"),
            (
                Op::Plus | Op::Minus | Op::Multiply | Op::Divide | Op::Modulo | Op::MyIntegerDivide,
                ..,
            )
            | (
                Op::BitwiseAnd
                | Op::BitwiseOr
                | Op::BitwiseXor
                | Op::PGBitwiseShiftLeft
                | Op::PGBitwiseShiftRight,
                ..,
            ) => {
                let operands = [self.bind(left)?.numeric(), self.bind(right)?.numeric()];
                let op = op.clone();
                Ok(Node::new(Kind::Number, move |frame| match &frame.values(&operands)?[..] {
                    [left, right] if !left.is_null() && !right.is_null() => {
                        match arithmetic::apply(&op, left, right)? {
                            Value::Null => frame
                                .database
                                .warn(|| "Division by 0".to_owned())
                                .map(|()| Value::Null),
                            value => Ok(value),
                        }
                    }
                    _ => Ok(Value::Null),
                }))
            }
            _ => bad_syntax(op),
        }
    }

    /// Binds a variable, whose kind is that of its value now. One that is not yet set counts as text.
    fn variable(&self, name: &str) -> Result<Node> {
        let name = name.to_lowercase();
        if name.starts_with("@@") {
            return if name == "@@version" {
                functions::call("version", Vec::new())
            } else {
                unsupported(name)
            };
        }
        let kind =
            self.context.database.variables.borrow().get(&name).map_or(Kind::Text, Value::kind);
        Ok(Node::new(kind, move |frame| {
            Ok(frame.database.variables.borrow().get(&name).cloned().into())
        }))
    }

    /// The columns of an operand, which has several if it is a list in brackets or such a subquery.
    fn row(&self, expr: &Expr) -> Result<Vec<Node>> {
        match expr {
            Expr::Tuple(items) => items.iter().map(|it| self.bind(it)).collect(),
            Expr::Subquery(query) => {
                let (kinds, rows) = self.subquery(query)?;
                let column = |(at, kind): (usize, Kind)| {
                    let rows = rows.clone();
                    Node::new(kind, move |frame| match &rows(frame)?[..] {
                        [_, _, ..] => refuse("Subquery returns more than 1 row"),
                        rows => Ok(rows.first().map(|row| row[at].clone()).into()),
                    })
                };
                Ok(kinds.into_iter().enumerate().map(column).collect())
            }
            other => Ok(vec![self.bind(other)?]),
        }
    }

    /// Binds a comparison with `ANY` or `ALL` of a subquery's rows.
    fn quantified(&self, left: &Expr, op: &Op, query: &Query, is_any: bool) -> Result<Node> {
        if query.limit_clause.is_some() {
            return refuse(
                "This version of MySQL doesn't yet support 'LIMIT & IN/ALL/ANY/SOME subquery'",
            );
        }
        let left = self.row(left)?;
        let (kinds, rows) = self.subquery(query)?;
        let op = op.clone();
        check_width(left.len(), kinds.len())?;
        Ok(Node::new(Kind::Number, move |frame| {
            let left = frame.values(&left)?;
            let mut result = Some(!is_any);
            for row in rows(frame)?.iter() {
                match compare_rows(&op, &left, row) {
                    Some(holds) if holds == is_any => return Ok(is_any.into()),
                    Some(_) => {}
                    None => result = None,
                }
            }
            Ok(result.into())
        }))
    }

    fn subquery(&self, query: &Query) -> Result<(Vec<Kind>, Rows)> {
        let num_reads = self.num_reads.get();
        let plan = self.query(self.context, query)?;
        let kinds = plan.columns.iter().map(|it| it.kind).collect();
        let is_correlated = self.num_reads.get() > num_reads;
        let first_result: OnceCell<Rc<Vec<Row>>> = OnceCell::new();
        let rows = move |frame: &Frame<'_>| -> Result<Rc<Vec<Row>>> {
            if !is_correlated && let Some(rows) = first_result.get() {
                return Ok(Rc::clone(rows));
            }
            let rows = Rc::new(plan.rows(frame)?);
            first_result.get_or_init(|| Rc::clone(&rows));
            Ok(rows)
        };
        Ok((kinds, Rc::new(rows)))
    }
}

pub fn case(branches: Vec<(Node, Node)>, otherwise: Node) -> Node {
    let kind = Kind::common(branches.iter().map(|it| it.1.kind).chain([otherwise.kind]));
    Node::new(kind, move |frame| {
        for (condition, result) in &branches {
            if condition.value(frame)?.is_true() {
                return Ok(kind.coerce(result.value(frame)?));
            }
        }
        Ok(kind.coerce(otherwise.value(frame)?))
    })
}

pub fn comparison(op: &Op, left: Node, right: Node) -> Node {
    let operands = comparable([left, right]);
    let op = op.clone();
    Node::new(Kind::Number, move |frame| {
        Ok(compare_rows(&op, &[operands[0].value(frame)?], &[operands[1].value(frame)?]).into())
    })
}

/// Binds `AND`, `OR` or `XOR`. The first two look no further once the result is known.
pub fn logic(op: &Op, left: Node, right: Node) -> Node {
    let operands = [left.numeric(), right.numeric()];
    let op = op.clone();
    Node::new(Kind::Number, move |frame| {
        let truth =
            |at: usize| operands[at].value(frame).map(|it| (!it.is_null()).then(|| it.is_true()));
        let left = truth(0)?;
        let deciding = Some(op == Op::Or);
        if op != Op::Xor && left == deciding {
            return Ok(left.into());
        }
        Ok(match truth(1)? {
            right if op == Op::Xor => left.zip(right).map(|(left, right)| left != right).into(),
            right if right == deciding => right.into(),
            right => left.and(right).into(),
        })
    })
}

/// The operands of a comparison. Beside a number, text is compared as a number.
fn comparable<const N: usize>(operands: [Node; N]) -> [Node; N] {
    if operands.iter().any(|it| it.kind == Kind::Number) {
        operands.map(Node::numeric)
    } else {
        operands
    }
}

fn compare_rows(op: &Op, left: &[Value], right: &[Value]) -> Option<bool> {
    let mut orders = left.iter().zip(right).map(|(left, right)| left.compare(right));
    let mut differences = orders.clone().filter(|it| *it != Some(Ordering::Equal));
    let order = match op {
        Op::Spaceship => {
            return Some(
                left.iter().zip(right).all(|(left, right)| {
                    left.compare(right).map_or(left == right, Ordering::is_eq)
                }),
            );
        }
        Op::Eq | Op::NotEq if orders.any(|it| it.is_some_and(Ordering::is_ne)) => Ordering::Less,
        _ => differences.next().unwrap_or(Some(Ordering::Equal))?,
    };
    Some(match op {
        Op::Eq => order.is_eq(),
        Op::Lt => order.is_lt(),
        Op::LtEq => order.is_le(),
        Op::Gt => order.is_gt(),
        Op::GtEq => order.is_ge(),
        _ => order.is_ne(),
    })
}

fn check_width(left: usize, right: usize) -> Result<()> {
    if left == right { Ok(()) } else { refuse(format!("Operand should contain {left} column(s)")) }
}

fn negated(node: Node, is_negated: bool) -> Node {
    if is_negated {
        node.map(Kind::Number, |it| (!it.is_null()).then(|| !it.is_true()).into())
    } else {
        node
    }
}

fn cast(node: Node, to: Type) -> Result<Node> {
    Ok(Node::new(to.kind(), move |frame| to.cast(&node.value(frame)?, frame.database)))
}

/// Moves a `BINARY` onto the first operand of `inner`. The parser gives it all that follows, and MySQL only that.
fn with_first_operand_cast(cast: &Expr, inner: &Expr) -> Option<Expr> {
    let mut whole = inner.clone();
    let mut cast = cast.clone();
    let (Expr::BinaryOp { left: first, .. }
    | Expr::Like { expr: first, .. }
    | Expr::RLike { expr: first, .. }
    | Expr::In { expr: first, .. }) = &mut whole
    else {
        return None;
    };
    if let Expr::Cast { expr, .. } = &mut cast {
        std::mem::swap(expr, first);
    }
    **first = cast;
    Some(whole)
}

fn literal(value: &ast::Value) -> Result<Value> {
    Ok(match value {
        ast::Value::Number(text, _) if text.contains(['e', 'E']) => {
            Value::from(text.as_str()).to_double().into()
        }
        ast::Value::Number(text, _) => text.parse().map_or_else(
            |_| Value::decimal(Value::from(text.as_str()).to_decimal()),
            Value::Integer,
        ),
        ast::Value::SingleQuotedString(text)
        | ast::Value::DoubleQuotedString(text)
        | ast::Value::NationalStringLiteral(text) => text.as_str().into(),
        ast::Value::HexStringLiteral(digits) => functions::text::unhex(digits),
        ast::Value::Boolean(truth) => (*truth).into(),
        ast::Value::Null => Value::Null,
        other => return bad_syntax(other),
    })
}
