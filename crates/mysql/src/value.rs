//! Values, and how MySQL converts, compares and prints them.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::rc::Rc;
use std::sync::LazyLock;

use bigdecimal::{BigDecimal, FromPrimitive, RoundingMode, ToPrimitive};
use icu_collator::CollatorBorrowed;
use icu_collator::options::{CollatorOptions, Strength};
use jiff::civil::{Date, DateTime};
use workbench_core::python::Literal;

use super::functions::dates;

/// `utf8mb4_0900_ai_ci`, which heeds neither case nor accents, but does heed trailing spaces.
static COLLATOR: LazyLock<Option<CollatorBorrowed<'static>>> = LazyLock::new(|| {
    let mut options = CollatorOptions::default();
    options.strength = Some(Strength::Primary);
    CollatorBorrowed::try_new(Default::default(), options).ok()
});

pub type Row = Vec<Value>;

/// What a cell holds, or an expression gives.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Null,
    Integer(i64),
    Unsigned(u64),
    /// An exact number, and how many of its places are shown. A quotient has more than it shows, and stores them all.
    Decimal(Rc<BigDecimal>, i64),
    Double(f64),
    Text(Rc<str>),
    /// Text under a binary collation.
    Binary(Rc<str>),
    Date(Date),
    DateTime(DateTime),
    /// A `TIME` in microseconds. It may be negative, or over a day.
    Time(i64),
}

/// What an expression gives, as far as is known before it is run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Null,
    Number,
    Text,
    Temporal,
}

/// A stand-in for a value that can be ordered and hashed, and sorts and groups as the value does.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Key {
    Null,
    Number(BigDecimal),
    Bytes(Vec<u8>),
}

impl Value {
    pub(crate) fn decimal(number: BigDecimal) -> Self {
        let places = number.fractional_digit_count().max(0);
        Value::Decimal(number.with_scale(places).into(), places)
    }

    pub(crate) fn kind(&self) -> Kind {
        match self {
            Value::Null => Kind::Null,
            Value::Integer(_) | Value::Unsigned(_) | Value::Decimal(..) | Value::Double(_) => {
                Kind::Number
            }
            Value::Text(_) | Value::Binary(_) => Kind::Text,
            Value::Date(_) | Value::DateTime(_) | Value::Time(_) => Kind::Temporal,
        }
    }

    pub(crate) fn is_null(&self) -> bool {
        *self == Value::Null
    }

    pub(crate) fn is_true(&self) -> bool {
        self.to_double() != 0.0
    }

    pub fn text(&self) -> Cow<'_, str> {
        Cow::Owned(match self {
            Value::Text(text) | Value::Binary(text) => return Cow::Borrowed(text),
            Value::Null => String::new(),
            Value::Integer(number) => number.to_string(),
            Value::Unsigned(number) => number.to_string(),
            Value::Decimal(number, places) => {
                number.with_scale_round(*places, RoundingMode::HalfUp).to_plain_string()
            }
            Value::Double(number) if *number == 0.0 || (1e-15..1e15).contains(&number.abs()) => {
                number.to_string()
            }
            Value::Double(number) => format!("{number:e}"),
            Value::Date(date) => date.to_string(),
            Value::DateTime(time) => {
                format!("{} {}", time.date(), dates::format_time(dates::time_of_day(*time)))
            }
            Value::Time(microseconds) => dates::format_time(*microseconds),
        })
    }

    /// The value as a double. Text gives its longest start that is a number, or else 0.
    pub(crate) fn to_double(&self) -> f64 {
        match self {
            Value::Integer(number) => *number as f64,
            Value::Double(number) => *number,
            Value::Text(text) | Value::Binary(text) => {
                numeric_prefix(text).0.parse().unwrap_or(0.0_f64).clamp(f64::MIN, f64::MAX)
            }
            other => other.to_decimal().to_plain_string().parse().unwrap_or_default(),
        }
    }

    pub(crate) fn to_decimal(&self) -> BigDecimal {
        let parsed = |text: &str| {
            text.parse()
                .ok()
                .filter(|it: &BigDecimal| it.fractional_digit_count().abs() < 400)
                .unwrap_or_default()
        };
        match self {
            Value::Integer(number) => (*number).into(),
            Value::Decimal(number, _) => (**number).clone(),
            // A date is the number that its digits make.
            Value::Date(_) | Value::DateTime(_) => {
                parsed(&self.text().replace(['-', ' ', ':'], ""))
            }
            Value::Time(_) => parsed(&self.text().replace(':', "")),
            other => parsed(numeric_prefix(&other.text()).0),
        }
    }

    /// The value as an integer. A number is rounded, but text is cut at its point.
    pub(crate) fn to_integer(&self) -> i128 {
        let number = match self {
            Value::Integer(number) => return (*number).into(),
            Value::Double(number) => return number.round_ties_even() as i128,
            Value::Text(text) | Value::Binary(text) => {
                return numeric_prefix(text)
                    .0
                    .split(['.', 'e', 'E'])
                    .next()
                    .and_then(|it| it.parse().ok())
                    .unwrap_or(0);
            }
            other => other.to_decimal(),
        };
        number.with_scale_round(0, RoundingMode::HalfUp).to_i128().unwrap_or(i128::MAX)
    }

    /// The value as a position or a count, clamped so that sums of such cannot overflow.
    pub(crate) fn to_count(&self) -> i64 {
        self.to_integer().clamp(-(1 << 53), 1 << 53) as i64
    }

    /// The value without the places that a quotient keeps unseen.
    pub(crate) fn round_to_shown(self) -> Self {
        match self {
            Value::Decimal(number, places) => {
                Value::decimal(number.with_scale_round(places, RoundingMode::HalfUp))
            }
            other => other,
        }
    }

    /// Compares as MySQL's operators do. It is `None` if either value is null.
    pub(crate) fn compare(&self, other: &Value) -> Option<Ordering> {
        use Value::{Binary, Date, DateTime, Double, Null, Text, Time};
        match (self, other) {
            (Null, _) | (_, Null) => None,
            (Text(left), Text(right)) => Some(collate(left, right)),
            (Text(left) | Binary(left), Text(right) | Binary(right)) => Some(left.cmp(right)),
            (Date(_) | DateTime(_), _) | (_, Date(_) | DateTime(_))
                if self.kind() != Kind::Number && other.kind() != Kind::Number =>
            {
                Some(dates::datetime_of(self).cmp(&dates::datetime_of(other)))
            }
            (Time(_), Text(_)) | (Text(_), Time(_)) => {
                Some(dates::duration(self).cmp(&dates::duration(other)))
            }
            (Double(_) | Text(_) | Binary(_), _) | (_, Double(_) | Text(_) | Binary(_)) => {
                self.to_double().partial_cmp(&other.to_double())
            }
            _ => Some(self.to_decimal().cmp(&other.to_decimal())),
        }
    }

    pub(crate) fn key(&self) -> Key {
        match self {
            Value::Null => Key::Null,
            Value::Text(text) => Key::Bytes(sort_key(text)),
            Value::Binary(text) => Key::Bytes(text.as_bytes().to_vec()),
            Value::Double(number) => Key::Number(BigDecimal::from_f64(*number).unwrap_or_default()),
            other => Key::Number(other.clone().round_to_shown().to_decimal()),
        }
    }

    /// The value as MySQL's Python client prints it, or `None` for text.
    pub(crate) fn python_repr(&self) -> Option<String> {
        let list = |parts: &[i64]| parts.iter().map(i64::to_string).collect::<Vec<_>>().join(", ");
        Some(match self {
            Value::Text(_) | Value::Binary(_) => return None,
            Value::Null => "None".to_owned(),
            Value::Integer(_) | Value::Unsigned(_) => self.text().into_owned(),
            Value::Decimal(..) => format!("Decimal('{}')", self.text()),
            Value::Double(number) => Literal::float(*number).to_string(),
            Value::Date(date) => {
                format!("datetime.date({}, {}, {})", date.year(), date.month(), date.day())
            }
            Value::DateTime(it) => {
                let parts =
                    [it.month(), it.day(), it.hour(), it.minute(), it.second()].map(i64::from);
                let parts =
                    [&[it.year().into()], &parts[..], &[i64::from(it.subsec_nanosecond() / 1000)]]
                        .concat();
                format!(
                    "datetime.datetime({})",
                    list(&parts[..parts.iter().rposition(|it| *it != 0).unwrap_or(0).max(4) + 1])
                )
            }
            Value::Time(time) => {
                let (days, rest) = (time.div_euclid(dates::DAY), time.rem_euclid(dates::DAY));
                let parts = [
                    ("days", days),
                    ("seconds", rest / dates::SECOND),
                    ("microseconds", rest % dates::SECOND),
                ];
                let parts: Vec<_> = parts
                    .iter()
                    .filter(|it| it.1 != 0)
                    .map(|(name, count)| format!("{name}={count}"))
                    .collect();
                format!(
                    "datetime.timedelta({})",
                    if parts.is_empty() { "0".to_owned() } else { parts.join(", ") }
                )
            }
        })
    }
}

impl Kind {
    /// The kind of a result that may be of any of these kinds.
    pub fn common(kinds: impl IntoIterator<Item = Kind>) -> Kind {
        kinds
            .into_iter()
            .filter(|it| *it != Kind::Null)
            .reduce(|left, right| if left == right { left } else { Kind::Text })
            .unwrap_or(Kind::Null)
    }

    /// Converts a value for a result of this kind: in text, numbers and times become text.
    pub fn coerce(self, value: Value) -> Value {
        if self == Kind::Text && matches!(value.kind(), Kind::Number | Kind::Temporal) {
            value.text().as_ref().into()
        } else {
            value
        }
    }
}

/// The start of a text that is a number, and whether anything but spaces follows.
pub fn numeric_prefix(text: &str) -> (&str, bool) {
    let text = text.trim_start_matches([' ', '\t']);
    let start = regex!(r"^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
        .find(text)
        .map_or("", |it| it.as_str());
    (start, !text[start.len()..].trim_ascii().is_empty())
}

pub fn collate(left: &str, right: &str) -> Ordering {
    COLLATOR.as_ref().map_or_else(|| left.cmp(right), |it| it.compare(left, right))
}

fn sort_key(text: &str) -> Vec<u8> {
    let mut key = Vec::new();
    if let Some(collator) = COLLATOR.as_ref() {
        let Ok(()) = collator.write_sort_key_to(text, &mut key);
    }
    key
}

pub fn keys(row: &[Value]) -> Vec<Key> {
    row.iter().map(Value::key).collect()
}

macro_rules! value_from {
    ($($source:ty: $convert:expr,)*) => {$(
        impl From<$source> for Value {
            fn from(source: $source) -> Self {
                $convert(source)
            }
        }
    )*};
}

value_from! {
    bool: |it| Value::Integer(i64::from(it)),
    i8: |it| Value::Integer(i64::from(it)),
    i16: |it| Value::Integer(i64::from(it)),
    i64: Value::Integer,
    usize: |it| Value::Integer(it as i64),
    f64: |it: f64| if it.is_finite() { Value::Double(it) } else { Value::Null },
    &str: |it| Value::Text(Rc::from(it)),
    String: |it| Value::Text(Rc::from(it)),
    Date: Value::Date,
    DateTime: Value::DateTime,
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(source: Option<T>) -> Self {
        source.map_or(Value::Null, Into::into)
    }
}
