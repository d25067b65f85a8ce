//! Days and times, as the tables store them and as requests say them.

use jiff::civil::Date;
use jiff::{SignedDuration, fmt::strtime};

use crate::sandbox::Sandbox;

/// Days from today, which is a Thursday. Now is the midnight that begins it.
pub type Day = i32;
/// A time of day as minutes from midnight, or a duration in minutes.
pub type Minutes = i32;

pub const TODAY: Day = 0;
pub const TOMORROW: Day = 1;
/// The latest day with visits, mail or customer contact.
pub const YESTERDAY: Day = -1;
pub const THIS_MONDAY: Day = -3;
pub const LAST_WEEK: std::ops::RangeInclusive<Day> = THIS_MONDAY - 7..=THIS_MONDAY - 1;

/// The start of working hours.
pub const OPENING: Minutes = 9 * 60;
pub const CLOSING: Minutes = 18 * 60;
pub const HALF_HOUR: Minutes = 30;
/// The latest time at which a standard company's meeting starts.
pub const LAST_START: Minutes = 15 * 60 + 30;
/// The lengths that a meeting can have.
pub const LENGTHS: [Minutes; 4] = [30, 60, 90, 120];

const WEEKDAYS: [&str; 7] =
    ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

pub fn is_workday(day: Day) -> bool {
    (day - THIS_MONDAY).rem_euclid(7) < 5
}

pub fn weekday(day: Day) -> &'static str {
    WEEKDAYS[(day - THIS_MONDAY).rem_euclid(7) as usize]
}

/// Formats a day as `2023-12-05`.
pub fn iso(day: Day) -> String {
    date(day).to_string()
}

/// Formats a day and a time as `2023-12-05 14:30:00`.
pub fn timestamp(day: Day, time: Minutes) -> String {
    format!("{} {:02}:{:02}:00", iso(day), time / 60, time % 60)
}

/// Formats a day as `December 5`.
pub fn spoken(day: Day) -> String {
    date(day).strftime("%B %-d").to_string()
}

/// Formats a day as `December 5, 2023`.
pub fn with_year(day: Day) -> String {
    date(day).strftime("%B %-d, %Y").to_string()
}

pub fn read_spoken_time(text: &str) -> Option<Minutes> {
    (OPENING..CLOSING).step_by(HALF_HOUR as usize).find(|time| spoken_time(*time) == text)
}

/// Formats a time as `2:30pm`.
pub fn spoken_time(time: Minutes) -> String {
    let minutes = if time % 60 == 0 { String::new() } else { format!(":{:02}", time % 60) };
    format!("{}{minutes}{}", (time / 60 + 11) % 12 + 1, if time < 12 * 60 { "am" } else { "pm" })
}

pub fn spoken_length(length: Minutes) -> String {
    match length {
        60 => "an hour".to_owned(),
        120 => "two hours".to_owned(),
        _ => format!("{length} minutes"),
    }
}

/// Reads a spoken date, or the date that a stored cell starts with.
pub fn read_day(text: &str) -> Option<Day> {
    let today = date(TODAY);
    let stored = text.get(..10).and_then(|it| it.parse().ok());
    let day: Date = stored.or_else(|| {
        let whole =
            if text.contains(',') { text.to_owned() } else { format!("{text}, {}", today.year()) };
        strtime::parse("%B %d, %Y", whole).ok()?.to_date().ok()
    })?;
    Day::try_from(today.duration_until(day).as_hours() / 24).ok()
}

/// The time of a stored timestamp.
pub fn read_time(text: &str) -> Option<Minutes> {
    let part = |range| text.get(range).and_then(|it: &str| it.parse::<Minutes>().ok());
    Some(part(11..13)? * 60 + part(14..16)?)
}

fn date(day: Day) -> Date {
    Sandbox::DEFAULT_CLOCK.date().saturating_add(SignedDuration::from_hours(24 * i64::from(day)))
}
