//! Arithmetic, which is exact unless a double takes part.

use bigdecimal::{BigDecimal, RoundingMode, ToPrimitive, Zero};
use sqlparser::ast::BinaryOperator as Op;

use super::{Result, Value, refuse};

/// `div_precision_increment`
const MORE_PLACES: i64 = 4;
const MAX_PLACES: i64 = 30;
const MAX_DIGITS: u64 = 81;

/// Applies an operator to two values, neither of them null. The result is null if it divides by 0.
pub fn apply(op: &Op, left: &Value, right: &Value) -> Result<Value> {
    let is_whole = |it: &Value| {
        matches!(
            it,
            Value::Integer(_)
                | Value::Unsigned(_)
                | Value::Date(_)
                | Value::DateTime(_)
                | Value::Time(_)
        )
    };
    let is_unsigned = matches!(left, Value::Unsigned(_))
        || (*op != Op::Modulo && matches!(right, Value::Unsigned(_)));
    match op {
        Op::Divide | Op::Modulo | Op::MyIntegerDivide if right.to_decimal().is_zero() => {
            Ok(Value::Null)
        }
        Op::MyIntegerDivide => checked_integer(
            (left.to_decimal() / right.to_decimal())
                .with_scale_round(0, RoundingMode::Down)
                .to_i128(),
            is_unsigned,
        ),
        Op::BitwiseAnd
        | Op::BitwiseOr
        | Op::BitwiseXor
        | Op::PGBitwiseShiftLeft
        | Op::PGBitwiseShiftRight => {
            let (left, right) = (left.to_integer() as u64, right.to_integer() as u64);
            Ok(Value::Unsigned(match op {
                Op::BitwiseAnd => left & right,
                Op::BitwiseOr => left | right,
                Op::BitwiseXor => left ^ right,
                Op::PGBitwiseShiftLeft => left.unbounded_shl(right.min(64) as u32),
                _ => left.unbounded_shr(right.min(64) as u32),
            }))
        }
        _ if [left, right]
            .iter()
            .any(|it| matches!(it, Value::Double(_) | Value::Text(_) | Value::Binary(_))) =>
        {
            let (left, right) = (left.to_double(), right.to_double());
            let result = if *op == Op::Divide { left / right } else { basic(op, left, right) };
            if result.is_finite() {
                Ok(Value::Double(result))
            } else {
                refuse("DOUBLE value is out of range")
            }
        }
        Op::Divide => checked_decimal(
            quotient(&left.to_decimal(), &right.to_decimal()),
            places(left) + MORE_PLACES,
        ),
        Op::Multiply if is_whole(left) && is_whole(right) => {
            checked_integer(left.to_integer().checked_mul(right.to_integer()), is_unsigned)
        }
        _ if is_whole(left) && is_whole(right) => {
            checked_integer(Some(basic(op, left.to_integer(), right.to_integer())), is_unsigned)
        }
        Op::Multiply => {
            let (first, second) = (left.to_decimal(), right.to_decimal());
            let scale = first.fractional_digit_count() + second.fractional_digit_count();
            checked_decimal((first * second).with_scale(scale), places(left) + places(right))
        }
        _ => {
            let (first, second) = (left.to_decimal(), right.to_decimal());
            let scale = first.fractional_digit_count().max(second.fractional_digit_count());
            checked_decimal(
                basic(op, first, second).with_scale(scale),
                places(left).max(places(right)),
            )
        }
    }
}

/// Rounds to so many places. At a half, an exact number goes away from zero, and a double to even.
pub fn round(number: &Value, to: i64, mode: RoundingMode) -> Value {
    let to = to.clamp(-MAX_PLACES, MAX_PLACES);
    match number {
        Value::Integer(_) | Value::Unsigned(_) if to >= 0 => number.clone(),
        Value::Integer(_) | Value::Unsigned(_) => {
            number.to_decimal().with_scale_round(to, mode).to_i64().into()
        }
        Value::Decimal(exact, places) => {
            Value::decimal(exact.with_scale_round(to, mode).with_scale(to.min(*places).max(0)))
        }
        other => {
            let number = other.to_double();
            let scale = 10_f64.powi(to.abs() as i32);
            let whole = |it: f64| match mode {
                RoundingMode::Floor => it.floor(),
                RoundingMode::Ceiling => it.ceil(),
                RoundingMode::Down => it.trunc(),
                _ => it.round_ties_even(),
            };
            (if to < 0 { whole(number / scale) * scale } else { whole(number * scale) / scale })
                .into()
        }
    }
}

/// Adds, subtracts, multiplies or takes the remainder.
fn basic<T>(op: &Op, left: T, right: T) -> T
where
    T: std::ops::Add<Output = T>
        + std::ops::Sub<Output = T>
        + std::ops::Mul<Output = T>
        + std::ops::Rem<Output = T>,
{
    match op {
        Op::Plus => left + right,
        Op::Minus => left - right,
        Op::Multiply => left * right,
        _ => left % right,
    }
}

/// Divides as MySQL does: in groups of nine digits, keeping every group that it began.
fn quotient(left: &BigDecimal, right: &BigDecimal) -> BigDecimal {
    let groups = |digits: i64| (digits + 8) / 9;
    let [first, second] = [left, right].map(|it| it.fractional_digit_count().max(0));
    let kept = (groups(first) + groups(second)).max(groups(first + second + MORE_PLACES));
    (left / right).with_scale_round(9 * kept.min(4), RoundingMode::Down)
}

fn places(number: &Value) -> i64 {
    if let Value::Decimal(_, places) = number { *places } else { 0 }
}

fn checked_decimal(number: BigDecimal, places: i64) -> Result<Value> {
    let number =
        number.with_scale_round(number.fractional_digit_count().min(36), RoundingMode::Down);
    if number.digits() > MAX_DIGITS {
        refuse("DECIMAL value is out of range")
    } else {
        Ok(Value::Decimal(number.into(), places.min(MAX_PLACES)))
    }
}

fn checked_integer(number: Option<i128>, is_unsigned: bool) -> Result<Value> {
    let value = number.and_then(|it| {
        if is_unsigned {
            it.try_into().ok().map(Value::Unsigned)
        } else {
            it.try_into().ok().map(Value::Integer)
        }
    });
    value.map_or_else(
        || {
            refuse(format!(
                "BIGINT {}value is out of range",
                if is_unsigned { "UNSIGNED " } else { "" }
            ))
        },
        Ok,
    )
}
