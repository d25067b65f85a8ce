//! Conversions to a named type: by `CAST`, and on the way into a column.

use bigdecimal::{BigDecimal, RoundingMode};
use sqlparser::ast::DataType;

use super::functions::dates;
use super::value::{Kind, numeric_prefix};
use super::{Database, Result, Value, bad_syntax, refuse, unsupported};

/// What a value can be converted to. Many of MySQL's type names share each.
#[derive(Clone, Copy, PartialEq)]
pub enum Type {
    Signed,
    Unsigned,
    Decimal {
        digits: i64,
        places: i64,
    },
    Float,
    Double,
    /// Text of at most so many characters.
    Text(usize),
    Binary,
    Date,
    DateTime,
    Time,
}

impl Type {
    pub fn of_column(data_type: &DataType) -> Result<Type> {
        let text = data_type.to_string().to_uppercase();
        let sizes: Vec<i64> =
            regex!(r"\d+").find_iter(&text).filter_map(|it| it.as_str().parse().ok()).collect();
        Ok(match text.split(['(', ' ']).next().unwrap_or_default() {
            _ if text.contains("UNSIGNED") && !text.starts_with("DEC") => Type::Unsigned,
            "SIGNED" | "INT" | "INTEGER" | "BIGINT" | "SMALLINT" | "TINYINT" | "MEDIUMINT"
            | "BOOL" | "BOOLEAN" | "YEAR" => Type::Signed,
            "DECIMAL" | "DEC" | "NUMERIC" => {
                match (sizes.first().map_or(10, |it| *it), sizes.get(1).map_or(0, |it| *it)) {
                    (digits @ ..=65, places @ ..=30) if places <= digits => {
                        Type::Decimal { digits, places }
                    }
                    _ => return refuse(format!("Too big a precision or scale in {text}")),
                }
            }
            "FLOAT" => Type::Float,
            "DOUBLE" | "REAL" => Type::Double,
            "CHAR" | "NCHAR" | "CHARACTER" | "VARCHAR" | "NVARCHAR" => {
                Type::Text(sizes.first().map_or(usize::MAX, |it| *it as usize))
            }
            "TEXT" | "TINYTEXT" | "MEDIUMTEXT" | "LONGTEXT" => Type::Text(usize::MAX),
            "BINARY" => Type::Binary,
            "DATE" => Type::Date,
            "DATETIME" | "TIMESTAMP" => Type::DateTime,
            "TIME" => Type::Time,
            "JSON" | "ENUM" | "SET" | "BLOB" | "BIT" | "VARBINARY" | "SERIAL" => {
                return unsupported(format!("The type {text}"));
            }
            _ => return bad_syntax(text),
        })
    }

    /// The type in a `CAST`, which knows fewer names than a column does.
    pub fn of_cast(data_type: &DataType) -> Result<Type> {
        let known = regex!(
            r"(?i)^((UN)?SIGNED|DEC(IMAL)?|FLOAT|DOUBLE|REAL|N?CHAR(ACTER)?|BINARY|DATE|DATETIME|TIME|YEAR|JSON)\b"
        );
        if known.is_match(&data_type.to_string()) {
            Type::of_column(data_type)
        } else {
            bad_syntax(data_type)
        }
    }

    pub fn kind(self) -> Kind {
        match self {
            Type::Signed | Type::Unsigned | Type::Decimal { .. } | Type::Float | Type::Double => {
                Kind::Number
            }
            Type::Text(_) | Type::Binary => Kind::Text,
            Type::Date | Type::DateTime | Type::Time => Kind::Temporal,
        }
    }

    pub fn cast(self, value: &Value, database: &Database) -> Result<Value> {
        let text = value.text();
        let (start, has_more) = numeric_prefix(&text);
        let is_no_number = value.kind() == Kind::Text && (has_more || start.is_empty());
        let is_no_integer =
            is_no_number || (value.kind() == Kind::Text && start.contains(['.', 'e', 'E']));
        let (cast, is_truncated) = match self {
            _ if value.is_null() => return Ok(Value::Null),
            Type::Signed => (Value::Integer(value.to_integer() as i64), is_no_integer),
            Type::Unsigned => (Value::Unsigned(value.to_integer() as u64), is_no_integer),
            Type::Decimal { digits, places } => {
                let largest =
                    BigDecimal::new(1.into(), places - digits) - BigDecimal::new(1.into(), places);
                let number = value.to_decimal().with_scale_round(places, RoundingMode::HalfUp);
                let is_truncated = is_no_number || number.abs() > largest;
                (Value::decimal(number.clamp(-&largest, largest).with_scale(places)), is_truncated)
            }
            Type::Float => {
                (format!("{:.5e}", value.to_double()).parse::<f64>().ok().into(), is_no_number)
            }
            Type::Double => (value.to_double().into(), is_no_number),
            Type::Text(length) => (
                text.chars().take(length).collect::<String>().into(),
                text.chars().count() > length,
            ),
            Type::Binary => (Value::Binary(text.as_ref().into()), false),
            Type::Date => (dates::datetime_of(value).map(|it| it.date()).into(), false),
            Type::DateTime => (dates::datetime_of(value).into(), false),
            Type::Time => (dates::duration(value).map_or(Value::Null, Value::Time), false),
        };
        if is_truncated || cast.is_null() {
            database.warn(|| format!("Truncated incorrect value: '{text}'"))?;
        }
        Ok(cast)
    }

    /// The value as a column of this type keeps it.
    pub fn store(self, value: Value, database: &Database) -> Result<Value> {
        let is_number =
            |text: &str| matches!(numeric_prefix(text), (start, false) if !start.is_empty());
        let value = match (self, value) {
            (Type::Text(_), Value::Decimal(number, _)) => number.to_plain_string().into(),
            (Type::Signed | Type::Unsigned, text @ Value::Text(_)) if is_number(&text.text()) => {
                Value::decimal(text.to_decimal())
            }
            (_, other) => other,
        };
        if self == Type::Unsigned && value.to_integer() < 0 {
            database.warn(|| "Out of range value for column".to_owned())?;
        }
        self.cast(&value, database)
    }
}
