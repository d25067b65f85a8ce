//! Dates and times: reading them from text, their parts, and sums of them.

use jiff::civil::{Date, DateTime, Time, date};
use jiff::{SignedDuration, Span};

use super::super::scope::Node;
use super::super::value::Kind::{self, Number, Temporal, Text};
use super::super::{Result, Value, bad_syntax, unsupported};
use super::Function;

/// A second in microseconds, the unit of every `TIME` here.
pub const SECOND: i64 = 1_000_000;
pub const DAY: i64 = 86_400 * SECOND;
const MAX_TIME: i64 = (839 * 3600 - 1) * SECOND;
/// `TO_DAYS` of 1970-01-01.
const DAYS_TO_EPOCH: i64 = 719_528;
const EPOCH: DateTime = date(1970, 1, 1).at(0, 0, 0, 0);

pub const FUNCTIONS: &[Function] = &[
    ("now|current_timestamp|sysdate|localtime|localtimestamp|utc_timestamp", "N", Temporal, |_| {
        Ok(now().into())
    }),
    ("curdate|current_date|utc_date", "", Temporal, |_| Ok(now().date().into())),
    ("curtime|current_time|utc_time", "N", Temporal, |_| Ok(Value::Time(time_of_day(now())))),
    ("date", "d", Temporal, |it| Ok(first_datetime(it).date().into())),
    ("timestamp", "dH", Temporal, |it| {
        Ok(add_microseconds(first_datetime(it), it.get(1).map_or(0, microseconds_of)).into())
    }),
    ("time", "h", Temporal, |it| Ok(it[0].clone())),
    ("year", "d", Number, |it| Ok(first_datetime(it).year().into())),
    ("quarter", "d", Number, |it| Ok(((first_datetime(it).month() + 2) / 3).into())),
    ("month", "d", Number, |it| Ok(first_datetime(it).month().into())),
    ("day|dayofmonth", "d", Number, |it| Ok(first_datetime(it).day().into())),
    ("dayofyear", "d", Number, |it| Ok(first_datetime(it).day_of_year().into())),
    ("dayofweek", "d", Number, |it| Ok(first_datetime(it).weekday().to_sunday_one_offset().into())),
    ("weekday", "d", Number, |it| Ok(first_datetime(it).weekday().to_monday_zero_offset().into())),
    ("weekofyear", "d", Number, |it| Ok(first_datetime(it).iso_week_date().week().into())),
    ("week", "dN", Number, |it| match it.get(1).map_or(0, Value::to_count) {
        mode @ (0 | 3 | 5) => Ok(Value::from(
            first_datetime(it).strftime(["%U", "%V", "%W"][mode as usize / 2]).to_string(),
        )
        .to_count()
        .into()),
        mode => unsupported(format!("WEEK in mode {mode}")),
    }),
    ("dayname", "d", Text, |it| Ok(first_datetime(it).strftime("%A").to_string().into())),
    ("monthname", "d", Text, |it| Ok(first_datetime(it).strftime("%B").to_string().into())),
    ("last_day", "d", Temporal, |it| Ok(first_datetime(it).date().last_of_month().into())),
    ("hour", "h", Number, |it| Ok((microseconds_of(&it[0]).abs() / (3600 * SECOND)).into())),
    ("minute", "h", Number, |it| Ok((microseconds_of(&it[0]).abs() / (60 * SECOND) % 60).into())),
    ("second", "h", Number, |it| Ok((microseconds_of(&it[0]).abs() / SECOND % 60).into())),
    ("microsecond", "h", Number, |it| Ok((microseconds_of(&it[0]).abs() % SECOND).into())),
    ("datediff", "dd", Number, |it| {
        Ok((days_since_epoch(first_datetime(it)) - days_since_epoch(first_datetime(&it[1..])))
            .into())
    }),
    (
        "to_days",
        "d",
        Number,
        |it| Ok((days_since_epoch(first_datetime(it)) + DAYS_TO_EPOCH).into()),
    ),
    ("to_seconds", "d", Number, |it| {
        Ok((microseconds_between(EPOCH, first_datetime(it)) / SECOND + DAYS_TO_EPOCH * 86_400)
            .into())
    }),
    ("from_days", "n", Temporal, |it| {
        Ok(add_microseconds(EPOCH, (it[0].to_count() - DAYS_TO_EPOCH).saturating_mul(DAY))
            .map(|it| it.date())
            .into())
    }),
    ("unix_timestamp", "D", Number, |it| {
        Ok((microseconds_between(EPOCH, it.first().and_then(datetime_of).unwrap_or_else(now))
            / SECOND)
            .max(0)
            .into())
    }),
    ("from_unixtime", "n", Temporal, |it| {
        Ok(add_microseconds(EPOCH, it[0].to_count().saturating_mul(SECOND))
            .filter(|it| *it >= EPOCH)
            .into())
    }),
    ("makedate", "nn", Temporal, |it| {
        if it[1].to_count() <= 0 {
            return Ok(Value::Null);
        }
        let start = it[0].to_count().try_into().ok().and_then(|year| Date::new(year, 1, 1).ok());
        Ok(start
            .and_then(|start| {
                add_microseconds(start.into(), (it[1].to_count() - 1).saturating_mul(DAY))
            })
            .map(|it| it.date())
            .into())
    }),
    ("maketime", "nnn", Temporal, |it| {
        Ok(duration(&format!("{}:{}:{}", it[0].to_count(), it[1].to_count(), it[2].text()).into())
            .map(Value::Time)
            .into())
    }),
    ("time_to_sec", "h", Number, |it| Ok((microseconds_of(&it[0]) / SECOND).into())),
    ("sec_to_time", "n", Temporal, |it| Ok(clamped_time((it[0].to_double() * 1e6).round() as i64))),
    ("timediff", "tt", Temporal, |it| {
        let difference = match (with_date(&it[0]), with_date(&it[1])) {
            (Some(end), Some(start)) => Some(microseconds_between(start, end)),
            _ => duration(&it[0]).zip(duration(&it[1])).map(|(end, start)| end - start),
        };
        Ok(difference.map(clamped_time).into())
    }),
    ("addtime", "th", Text, |it| Ok(add_time(&it[0], microseconds_of(&it[1])))),
    ("subtime", "th", Text, |it| Ok(add_time(&it[0], -microseconds_of(&it[1])))),
    ("timestampdiff", "tdd", Number, |it| {
        let (start, end) = (first_datetime(&it[1..]), first_datetime(&it[2..]));
        let (first, last) = (start.min(end), start.max(end));
        let months = 12 * i64::from(last.year() - first.year())
            + i64::from(last.month() - first.month())
            - i64::from((last.day(), last.time()) < (first.day(), first.time()));
        Ok(match unit(&it[0].text())? {
            (0, size) => microseconds_between(start, end) / size,
            (size, _) => (if end < start { -months } else { months }) / size,
        }
        .into())
    }),
];

/// Binds the sum of a date and an interval. Text stays text, and a date stays a date unless the unit is less than a
/// day.
pub fn add(start: Node, count: Node, unit_name: &str, is_back: bool) -> Result<Node> {
    let (months, microseconds) = unit(unit_name)?;
    let kind = if start.kind == Temporal { Temporal } else { Text };
    Ok(Node::new(kind, move |frame| {
        let start = start.value(frame)?;
        let count = count.value(frame)?;
        if start.is_null() || count.is_null() {
            return Ok(Value::Null);
        }
        let count = if is_back { -count.to_count() } else { count.to_count() };
        if let Value::Time(start) = start {
            return Ok(clamped_time(start.saturating_add(count.saturating_mul(microseconds))));
        }
        let end = || {
            add_microseconds(
                datetime_of(&start)?
                    .checked_add(Span::new().try_months(count * months).ok()?)
                    .ok()?,
                count.checked_mul(microseconds)?,
            )
        };
        let Some(end) = end() else {
            return frame
                .database
                .warn(|| format!("Incorrect datetime value: '{}'", start.text()))
                .map(|()| Value::Null);
        };
        Ok(kind.coerce(if microseconds % DAY == 0 && start.text().len() <= 10 {
            end.date().into()
        } else {
            end.into()
        }))
    }))
}

/// The value as a date and time. Text is one if it starts with the year, month and day, with any marks between them or
/// none.
pub fn datetime_of(value: &Value) -> Option<DateTime> {
    let text = match value {
        Value::Date(date) => return Some((*date).into()),
        Value::DateTime(moment) => return Some(*moment),
        Value::Time(time) => return add_microseconds(now().date().into(), *time),
        other => other.text(),
    };
    let marked = regex!(
        r"^\s*([0-9]{1,4})[[:punct:]]+([0-9]{1,2})[[:punct:]]+([0-9]{1,2})(?:[ T]+([0-9]{1,2})(?:[[:punct:]]([0-9]{1,2})(?:[[:punct:]]([0-9]{1,2})(\.[0-9]+)?)?)?|[^0-9]|$)"
    );
    let bare = regex!(
        r"^\s*([0-9]{4}|[0-9]{2})([0-9]{2})([0-9]{2})(?:([0-9]{2})([0-9]{2})([0-9]{2})(\.[0-9]+)?)?$"
    );
    let parts = marked.captures(&text).or_else(|| bare.captures(&text))?;
    let [month, day, hour, minute, second] = [2, 3, 4, 5, 6]
        .map(|at| parts.get(at).and_then(|it| it.as_str().parse().ok()).unwrap_or(0));
    let start = Date::new(year(&parts[1])?, month, day)
        .ok()?
        .to_datetime(Time::new(hour, minute, second, 0).ok()?);
    add_microseconds(start, fraction(parts.get(7)))
}

/// The value as a `TIME`, in microseconds. `1:02` is hours and minutes, and bare digits end in seconds.
pub fn duration(value: &Value) -> Option<i64> {
    let text = match value {
        Value::Time(time) => return Some(*time),
        other if other.kind() == Kind::Temporal || with_date(other).is_some() => {
            return datetime_of(other).map(time_of_day);
        }
        other => other.text(),
    };
    let parts =
        regex!(r"^\s*(-)?([0-9]{1,9})(?::([0-9]+)(?::([0-9]+))?)?(\.[0-9]+)?").captures(&text)?;
    let [hours, minutes, seconds] =
        match [2, 3, 4].map(|at| parts.get(at).and_then(|it| it.as_str().parse::<i64>().ok())) {
            [Some(digits), None, _] => [digits / 10_000, digits / 100 % 100, digits % 100],
            given => given.map(Option::unwrap_or_default),
        };
    if minutes >= 60 || seconds >= 60 {
        return None;
    }
    let length =
        ((hours * 3600 + minutes * 60 + seconds) * SECOND + fraction(parts.get(5))).min(MAX_TIME);
    Some(if parts.get(1).is_some() { -length } else { length })
}

/// Reads a year. Two digits stand for 1970 to 2069.
pub fn year(digits: &str) -> Option<i16> {
    digits.parse().ok().map(|year| {
        if digits.len() > 2 {
            year
        } else if year < 70 {
            2000 + year
        } else {
            1900 + year
        }
    })
}

pub fn time_of_day(moment: DateTime) -> i64 {
    microseconds_between(moment.date().into(), moment)
}

pub fn format_time(time: i64) -> String {
    let (seconds, rest) = (time.abs() / SECOND, time.abs() % SECOND);
    let rest = if rest == 0 { String::new() } else { format!(".{rest:06}") };
    format!(
        "{}{:02}:{:02}:{:02}{rest}",
        if time < 0 { "-" } else { "" },
        seconds / 3600,
        seconds / 60 % 60,
        seconds % 60
    )
}

pub fn add_microseconds(start: DateTime, microseconds: i64) -> Option<DateTime> {
    start.checked_add(SignedDuration::from_micros(microseconds)).ok().filter(|it| it.year() >= 0)
}

/// A unit of time as a number of months and of microseconds, one of which is 0.
fn unit(name: &str) -> Result<(i64, i64)> {
    Ok(match name.to_lowercase().as_str() {
        "year" => (12, 0),
        "quarter" => (3, 0),
        "month" => (1, 0),
        "week" => (0, 7 * DAY),
        "day" => (0, DAY),
        "hour" => (0, 3600 * SECOND),
        "minute" => (0, 60 * SECOND),
        "second" => (0, SECOND),
        "microsecond" => (0, 1),
        other if other.contains('_') => return unsupported(format!("The unit {name}")),
        _ => return bad_syntax(name),
    })
}

fn add_time(start: &Value, length: i64) -> Value {
    let end = with_date(start).map_or_else(
        || duration(start).map(|it| clamped_time(it + length)).into(),
        |it| Value::from(add_microseconds(it, length)),
    );
    if start.kind() == Temporal { end } else { Text.coerce(end) }
}

/// The value as a date and time, if it is written with both.
fn with_date(value: &Value) -> Option<DateTime> {
    let text = value.text();
    if text.len() >= 14 && text.contains(' ') { datetime_of(value) } else { None }
}

fn fraction(digits: Option<regex::Match<'_>>) -> i64 {
    digits.and_then(|it| it.as_str().parse::<f64>().ok()).map_or(0, |it| (it * 1e6).round() as i64)
}

fn now() -> DateTime {
    add_microseconds(EPOCH, jiff::Timestamp::now().as_second() * SECOND).unwrap_or(EPOCH)
}

fn first_datetime(arguments: &[Value]) -> DateTime {
    datetime_of(&arguments[0]).unwrap_or(EPOCH)
}

fn microseconds_of(time: &Value) -> i64 {
    duration(time).unwrap_or(0)
}

fn clamped_time(microseconds: i64) -> Value {
    Value::Time(microseconds.clamp(-MAX_TIME, MAX_TIME))
}

fn microseconds_between(start: DateTime, end: DateTime) -> i64 {
    start.duration_until(end).as_micros() as i64
}

fn days_since_epoch(moment: DateTime) -> i64 {
    microseconds_between(EPOCH, moment).div_euclid(DAY)
}
