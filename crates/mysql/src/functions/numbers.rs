//! Functions of numbers.

use bigdecimal::RoundingMode;
use sqlparser::ast::BinaryOperator as Op;

use super::super::arithmetic::{apply, round};
use super::super::value::Kind::{Number, Text};
use super::super::{Result, Value};
use super::Function;

pub const FUNCTIONS: &[Function] = &[
    ("unary -", "n", Number, |it| negative(&it[0])),
    ("unary ~", "n", Number, |it| Ok(Value::Unsigned(!(it[0].to_integer() as u64)))),
    ("abs", "n", Number, |it| {
        if it[0].to_double() < 0.0 { negative(&it[0]) } else { Ok(it[0].clone()) }
    }),
    ("sign", "n", Number, |it| Ok(it[0].compare(&0_i64.into()).map(|order| order as i64).into())),
    ("round", "nN", Number, |it| {
        Ok(round(&it[0], it.get(1).map_or(0, Value::to_count), RoundingMode::HalfUp))
    }),
    ("truncate", "nn", Number, |it| Ok(round(&it[0], it[1].to_count(), RoundingMode::Down))),
    ("floor", "n", Number, |it| Ok(round_to_integer(&it[0], RoundingMode::Floor))),
    ("ceil|ceiling", "n", Number, |it| Ok(round_to_integer(&it[0], RoundingMode::Ceiling))),
    ("pow|power", "nn", Number, |it| Ok(it[0].to_double().powf(it[1].to_double()).into())),
    ("sqrt", "n", Number, |it| Ok(it[0].to_double().sqrt().into())),
    ("exp", "n", Number, |it| Ok(it[0].to_double().exp().into())),
    ("ln|log", "nN", Number, |it| {
        Ok(it
            .get(1)
            .map_or(it[0].to_double().ln(), |number| {
                number.to_double().ln() / it[0].to_double().ln()
            })
            .into())
    }),
    ("log2", "n", Number, |it| Ok(it[0].to_double().log2().into())),
    ("log10", "n", Number, |it| Ok(it[0].to_double().log10().into())),
    ("sin", "n", Number, |it| Ok(it[0].to_double().sin().into())),
    ("cos", "n", Number, |it| Ok(it[0].to_double().cos().into())),
    ("tan", "n", Number, |it| Ok(it[0].to_double().tan().into())),
    ("cot", "n", Number, |it| Ok(it[0].to_double().tan().recip().into())),
    ("asin", "n", Number, |it| Ok(it[0].to_double().asin().into())),
    ("acos", "n", Number, |it| Ok(it[0].to_double().acos().into())),
    ("atan|atan2", "nN", Number, |it| {
        Ok(it[0].to_double().atan2(it.get(1).map_or(1.0, Value::to_double)).into())
    }),
    ("radians", "n", Number, |it| Ok(it[0].to_double().to_radians().into())),
    ("degrees", "n", Number, |it| Ok(it[0].to_double().to_degrees().into())),
    ("pi", "", Number, |_| {
        Ok(Value::Decimal(Value::Double(std::f64::consts::PI).to_decimal().into(), 6))
    }),
    ("rand", "N", Number, |_| Ok(fastrand::f64().into())),
    ("format", "nnT", Text, |it| Ok(with_commas(&it[0], it[1].to_count().clamp(0, 30)).into())),
    ("bin", "n", Text, |it| Ok(format!("{:b}", it[0].to_integer() as u64).into())),
    ("oct", "n", Text, |it| Ok(format!("{:o}", it[0].to_integer() as u64).into())),
    ("conv", "tnn", Text, |it| {
        Ok(convert_base(&it[0].text(), it[1].to_count(), it[2].to_count()).into())
    }),
];

fn negative(number: &Value) -> Result<Value> {
    let signed = if let Value::Unsigned(_) = number {
        i64::try_from(number.to_integer())
            .map_or(Value::decimal(number.to_decimal()), Value::Integer)
    } else {
        number.clone()
    };
    apply(&Op::Multiply, &signed, &(-1_i64).into())
}

fn round_to_integer(number: &Value, mode: RoundingMode) -> Value {
    match round(number, 0, mode) {
        exact @ Value::Decimal(..) if exact.to_double().abs() < 1e15 => exact.to_count().into(),
        other => other,
    }
}

fn with_commas(number: &Value, places: i64) -> String {
    let text = round(number, places, RoundingMode::HalfUp)
        .to_decimal()
        .with_scale_round(places, RoundingMode::HalfUp)
        .to_plain_string();
    let end = text.find('.').unwrap_or(text.len());
    let start = usize::from(text.starts_with('-'));
    let has_comma = |at: usize| at > start && at < end && (end - at).is_multiple_of(3);
    let mut grouped = String::new();
    for (at, digit) in text.char_indices() {
        if has_comma(at) {
            grouped.push(',');
        }
        grouped.push(digit);
    }
    grouped
}

fn convert_base(digits: &str, from: i64, to: i64) -> Option<String> {
    let [from, to] =
        [from, to].map(|base| u32::try_from(base.abs()).ok().filter(|it| (2..=36).contains(it)));
    let (from, to) = (from?, u64::from(to?));
    let number =
        digits.trim().chars().map_while(|it| it.to_digit(from)).fold(0_u64, |number, digit| {
            number.saturating_mul(from.into()).saturating_add(digit.into())
        });
    let rests: Vec<_> =
        std::iter::successors(Some(number), |rest| Some(rest / to).filter(|it| *it > 0)).collect();
    Some(
        rests
            .iter()
            .rev()
            .filter_map(|rest| char::from_digit((rest % to) as u32, 36))
            .collect::<String>()
            .to_uppercase(),
    )
}
