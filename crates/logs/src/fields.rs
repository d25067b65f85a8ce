//! Reads the values that logs of several formats have.

use std::path::Path;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use serde::Serialize;
use serde_json::Value;
use workbench_core::{content_hash, excerpt, records};

/// The name of a model that a log does not name.
pub(crate) const UNKNOWN: &str = "unknown";

/// A text that is not blank.
pub(crate) fn text(value: &Value) -> Option<&str> {
    value.as_str().filter(|it| !it.trim().is_empty())
}

/// An id, which may be a text or a number.
pub(crate) fn id(value: &Value) -> Option<String> {
    (value.is_number() || text(value).is_some()).then(|| records::cell(value.clone()))
}

/// The items of a list, and none for any other value.
pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map(Vec::as_slice).unwrap_or_default()
}

/// A whole number, which pandas may have written as `7.0`.
pub(crate) fn count(value: &Value) -> Option<u32> {
    let number = value.as_f64()?;
    (f64::from(number as u32) == number).then_some(number as u32)
}

/// The sum of some counts, if any of them is there.
pub(crate) fn total<'a>(values: impl Iterator<Item = &'a Value>) -> Option<u32> {
    values.filter_map(count).reduce(u32::saturating_add)
}

/// A cost in dollars. Harnesses write 0 for a model whose price they do not know.
pub(crate) fn cost(value: &Value) -> Option<f64> {
    value.as_f64().filter(|it| *it > 0.0)
}

/// A reward, which may be missing but may not be anything other than a number.
pub(crate) fn reward(value: &Value) -> Result<Option<f64>, String> {
    match value {
        Value::Null => Ok(None),
        Value::Number(number) => Ok(number.as_f64()),
        other => Err(format!("its reward `{}` is not a number", excerpt(&other.to_string()))),
    }
}

/// The number from 1 of a trial that a log counts from 0.
pub(crate) fn trial(value: &Value) -> Result<u32, String> {
    if value.is_null() {
        return Ok(1);
    }
    let index = count(value).filter(|it| *it < u32::from(u16::MAX));
    index.map(|it| it + 1).ok_or_else(|| "its `trial` is not a number from 0 to 65534".to_owned())
}

/// A time in UTC, or as it is written if it has no zone. One that is too early is a placeholder.
pub(crate) fn time(value: &Value) -> Option<DateTime> {
    let written = value.as_str()?;
    let time: DateTime = match written.parse::<Timestamp>() {
        Ok(instant) => Offset::UTC.to_datetime(instant),
        Err(_) => written.parse().ok()?,
    };
    (time.year() > 1900).then_some(time)
}

/// When a file was last changed, which stands in for the time of a run that records none.
pub(crate) fn time_of_file(path: &Path) -> Option<DateTime> {
    let changed = path.metadata().and_then(|it| it.modified()).ok()?;
    Some(Offset::UTC.to_datetime(Timestamp::try_from(changed).ok()?))
}

/// A few characters that tell this content from any other.
pub(crate) fn short_hash(content: &impl Serialize) -> String {
    content_hash(content).chars().take(8).collect()
}
