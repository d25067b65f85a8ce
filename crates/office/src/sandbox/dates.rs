//! The dates and times that the two date searches accept.
//!
//! Upstream hands them to a forgiving parser. Whether a spelling parses decides whether a search
//! raises, and so decides verdicts; a strict date library would not do.

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, Time, date};

use super::Failure;

/// What `today` means in a search. Upstream reads it from the real clock, which is later than anything in a sandbox.
const REAL_TODAY: Date = date(9000, 1, 1);
const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/// A date and time as pandas reads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    At {
        local: DateTime,
        utc_offset_minutes: Option<i32>,
    },
    /// `NaT` parses, but no comparison with it holds.
    NotATime,
}

impl Moment {
    pub fn parse(text: &str) -> Result<Moment, Failure> {
        moment(text.trim()).ok_or_else(|| {
            Failure::Raised(format!("`{text}` is not a date; write `YYYY-MM-DD HH:MM:SS`"))
        })
    }

    pub fn local(self) -> Option<DateTime> {
        match self {
            Moment::At { local, .. } => Some(local),
            Moment::NotATime => None,
        }
    }

    pub fn is_midnight(self) -> bool {
        self.local().is_some_and(|local| local.time() == Time::midnight())
    }

    pub fn plus_minutes(self, minutes: i128) -> Moment {
        let Moment::At { local, utc_offset_minutes } = self else { return self };
        let minutes = minutes.clamp(i32::MIN.into(), i32::MAX.into()) as i64;
        Moment::At {
            local: local.saturating_add(SignedDuration::from_mins(minutes)),
            utc_offset_minutes,
        }
    }

    pub fn is_at_or_before(self, other: Moment) -> Result<bool, Failure> {
        let (
            Moment::At { local: left, utc_offset_minutes: left_offset },
            Moment::At { local: right, utc_offset_minutes: right_offset },
        ) = (self, other)
        else {
            return Ok(false);
        };
        match (left_offset, right_offset) {
            (None, None) => Ok(left <= right),
            (Some(left_offset), Some(right_offset)) => {
                let shift = SignedDuration::from_mins((right_offset - left_offset).into());
                Ok(left.saturating_add(shift) <= right)
            }
            (None, Some(_)) | (Some(_), None) => Err(Failure::Raised(
                "a time with a zone cannot be compared with one without".to_owned(),
            )),
        }
    }

    /// Compares the dates as written, whatever their times and zones.
    pub fn is_on_or_before_day(self, other: Moment) -> bool {
        match (self.local(), other.local()) {
            (Some(left), Some(right)) => left.date() <= right.date(),
            _ => false,
        }
    }
}

fn moment(text: &str) -> Option<Moment> {
    if ["nan", "NaN", "NAN", "nat", "NaT", "NAT"].contains(&text) {
        return Some(Moment::NotATime);
    }
    let mut cursor = Cursor(text.as_bytes());
    let day = if ["today", "now"].contains(&text) {
        cursor.0 = &[];
        REAL_TODAY
    } else if let Some(day) = cursor.attempt(numeric_date).or_else(|| cursor.attempt(worded_date)) {
        day
    } else if text.contains(':') {
        return time_on(REAL_TODAY, &mut cursor);
    } else {
        return None;
    };
    if cursor.0.is_empty() {
        return Some(Moment::At { local: day.into(), utc_offset_minutes: None });
    }
    if cursor.eat("t") || cursor.separator() { time_on(day, &mut cursor) } else { None }
}

fn numeric_date(cursor: &mut Cursor<'_>) -> Option<Date> {
    let (first, width) = cursor.number()?;
    let Some(separator) = ["-", "/", "."].into_iter().find(|it| cursor.eat(it)) else {
        return match width {
            8 => day(first / 10_000, first / 100 % 100, first % 100),
            4 if cursor.0.is_empty() => day(first, 1, 1),
            _ => None,
        };
    };
    let second = cursor.short_number()?;
    if !cursor.eat(separator) {
        return if width == 4 { day(first, second, 1) } else { None };
    }
    let (third, third_width) = cursor.number()?;
    let year = match (width, third_width) {
        (4, 1 | 2) => return day(first, second, third),
        (1 | 2, 2) => 2000 + third,
        (1 | 2, 4) => third,
        _ => return None,
    };
    if first > 12 { day(year, second, first) } else { day(year, first, second) }
}

fn worded_date(cursor: &mut Cursor<'_>) -> Option<Date> {
    if cursor.name_in(&WEEKDAYS).is_some() {
        cursor.separator();
    }
    let day_of_month = |cursor: &mut Cursor<'_>| {
        let number = cursor.short_number()?;
        ["st", "nd", "rd", "th"].into_iter().find(|ending| cursor.eat(ending));
        Some(number)
    };
    let day_before_month = cursor.attempt(|it| {
        let number = day_of_month(it)?;
        if it.separator() { Some(number) } else { None }
    });
    let month = cursor.name_in(&MONTHS)? + 1;
    let number = day_before_month
        .or_else(|| cursor.attempt(|it| if it.separator() { day_of_month(it) } else { None }));
    let year = cursor.attempt(|it| {
        if !it.separator() {
            return None;
        }
        let (year, width) = it.number()?;
        if width == 4 { Some(year) } else { None }
    });
    if year.is_none() && number.is_none() {
        return None;
    }
    day(year.unwrap_or(1), month, number.unwrap_or(1))
}

/// Reads the rest of the text as a time with an optional zone.
fn time_on(day: Date, cursor: &mut Cursor<'_>) -> Option<Moment> {
    let mut hour = cursor.short_number()?;
    let after_colon = |it: &mut Cursor<'_>| if it.eat(":") { it.short_number() } else { None };
    let minute = cursor.attempt(after_colon);
    let second = cursor.attempt(after_colon);
    let mut nanosecond = 0;
    if second.is_some() && cursor.eat(".") {
        let (fraction, width) = cursor.number()?;
        nanosecond = fraction * 10_i32.pow(9 - width as u32);
    }
    cursor.separator();
    if let Some(half) = ["am", "pm"].into_iter().position(|it| cursor.eat(it)) {
        if hour > 12 {
            return None;
        }
        hour = hour % 12 + 12 * half as i32;
        cursor.separator();
    }
    let utc_offset_minutes = if cursor.eat("z") || cursor.eat("utc") {
        Some(0)
    } else if let Some((_, sign)) = [("+", 1), ("-", -1)].into_iter().find(|it| cursor.eat(it.0)) {
        let hours = cursor.short_number()?;
        if hours >= 24 || !cursor.eat(":") {
            return None;
        }
        Some(sign * (hours * 60 + cursor.short_number()?))
    } else {
        None
    };
    let [hour, minute, second] = [Some(hour), minute, second].map(|it| it.unwrap_or(0) as i8);
    let time = Time::new(hour, minute, second, nanosecond).ok()?;
    if !cursor.0.is_empty() {
        return None;
    }
    Some(Moment::At { local: day.to_datetime(time), utc_offset_minutes })
}

fn day(year: i32, month: i32, day: i32) -> Option<Date> {
    Date::new(year.try_into().ok().filter(|year| *year > 0)?, month as i8, day as i8).ok()
}

/// The part of a text that is still to be read.
#[derive(Clone, Copy)]
struct Cursor<'a>(&'a [u8]);

impl Cursor<'_> {
    /// Runs `parse`, and goes back if it fails.
    fn attempt<T>(&mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let start = *self;
        let parsed = parse(self);
        if parsed.is_none() {
            *self = start;
        }
        parsed
    }

    fn eat(&mut self, word: &str) -> bool {
        match self.0.split_at_checked(word.len()) {
            Some((head, rest)) if head.eq_ignore_ascii_case(word.as_bytes()) => {
                self.0 = rest;
                true
            }
            _ => false,
        }
    }

    /// Skips spaces and commas, and says whether there were any.
    fn separator(&mut self) -> bool {
        let width = self.0.iter().take_while(|byte| matches!(byte, b' ' | b',')).count();
        self.0 = &self.0[width..];
        width > 0
    }

    /// Reads a number of up to nine digits, and returns it with how many digits it had.
    fn number(&mut self) -> Option<(i32, usize)> {
        let width = self.0.iter().take_while(|byte| byte.is_ascii_digit()).count();
        if !(1..=9).contains(&width) {
            return None;
        }
        let (digits, rest) = self.0.split_at(width);
        self.0 = rest;
        Some((digits.iter().fold(0, |sum, digit| sum * 10 + i32::from(digit - b'0')), width))
    }

    /// Reads a number of one or two digits.
    fn short_number(&mut self) -> Option<i32> {
        self.number().filter(|(_, width)| *width <= 2).map(|(number, _)| number)
    }

    /// The index of the name that stands here, in full or as its first three letters.
    fn name_in(&mut self, names: &[&str]) -> Option<i32> {
        names.iter().position(|name| self.eat(name) || self.eat(&name[..3])).map(|at| at as i32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings() {
        for (text, expected) in [
            (" 2024-02-29 ", Some("2024-02-29T00:00:00")),
            ("2024-3-7t09", Some("2024-03-07T09:00:00")),
            ("2024/03/07 2:30 PM", Some("2024-03-07T14:30:00")),
            ("20240307 12am", Some("2024-03-07T00:00:00")),
            ("03/07/24", Some("2024-03-07T00:00:00")),
            ("13-07-2024", Some("2024-07-13T00:00:00")),
            ("Monday, March 7th, 2024", Some("2024-03-07T00:00:00")),
            ("7 mar 2024 09:15:01.5", Some("2024-03-07T09:15:01.5")),
            ("March 2024", Some("2024-03-01T00:00:00")),
            ("March 7", Some("0001-03-07T00:00:00")),
            ("2024", Some("2024-01-01T00:00:00")),
            ("09:00:00", Some("9000-01-01T09:00:00")),
            ("2023-02-29", None),
            ("2024-03-07 24:00:00", None),
            ("2024-03-07_09:00", None),
            ("Monday", None),
            ("tomorrow", None),
            (" ", None),
        ] {
            let parsed = moment(text.trim()).and_then(Moment::local).map(|it| it.to_string());
            assert_eq!(parsed.as_deref(), expected, "{text}");
        }
    }

    #[test]
    fn zones_compare_only_with_zones() {
        let compare = |left, right| moment(left).unwrap().is_at_or_before(moment(right).unwrap());
        assert_eq!(compare("2024-03-07T10:00+02:00", "2024-03-07T09:00Z"), Ok(true));
        assert_eq!(compare("2024-03-07T08:00-02:00", "2024-03-07 09:00 UTC"), Ok(false));
        assert_eq!(compare("NaT", "2024-03-07T09:00Z"), Ok(false));
        assert!(compare("2024-03-07", "2024-03-07T09:00Z").is_err());
    }
}
