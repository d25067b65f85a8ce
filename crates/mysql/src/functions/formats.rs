//! Dates and times in a format of the user's, whose codes are MySQL's own.

use jiff::civil::{Date, DateTime};

use super::super::Value;
use super::super::value::Kind::{Temporal, Text};
use super::Function;
use super::dates::{self, SECOND};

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

pub const FUNCTIONS: &[Function] = &[
    ("date_format", "dt", Text, |it| {
        Ok(dates::datetime_of(&it[0]).map(|moment| format_datetime(moment, &it[1].text())).into())
    }),
    ("time_format", "ht", Text, |it| {
        let time = dates::duration(&it[0]).unwrap_or(0).abs();
        let format = it[1].text().replace("%H", &format!("{:02}", time / (3600 * SECOND)));
        Ok(dates::add_microseconds(DateTime::default(), time)
            .map(|moment| format_datetime(moment, &format))
            .into())
    }),
    ("str_to_date", "tt", Temporal, |it| Ok(parse_datetime(&it[0].text(), &it[1].text()).into())),
];

fn format_datetime(moment: DateTime, format: &str) -> String {
    let code = |found: &regex::Captures<'_>| {
        let code = match &found[1] {
            "M" => "%B",
            "W" => "%A",
            "c" => "%-m",
            "e" => "%-d",
            "i" => "%M",
            "s" => "%S",
            "h" => "%I",
            "k" => "%-H",
            "l" => "%-I",
            "f" => "%6f",
            "r" => "%I:%M:%S %p",
            "v" => "%V",
            "x" => "%G",
            "D" => match moment.day() {
                1 | 21 | 31 => "%-dst",
                2 | 22 => "%-dnd",
                3 | 23 => "%-drd",
                _ => "%-dth",
            },
            same if "abdHIjmpSTUwYy".contains(same) => &found[0],
            other => return other.to_owned(),
        };
        moment.strftime(code).to_string()
    };
    regex!("%(.)").replace_all(format, code).into_owned()
}

/// Reads text as `STR_TO_DATE` does. Spaces count for nothing, and text may end early or go on. A date needs its year,
/// month and day.
fn parse_datetime(text: &str, format: &str) -> Option<Value> {
    let format = format.replace("%T", "%H:%i:%s").replace("%r", "%h:%i:%s %p");
    let lower = text.to_lowercase();
    let mut codes = format.chars().filter(|it| !it.is_ascii_whitespace());
    let mut rest = lower.as_str();
    let mut year = None;
    let [mut month, mut day, mut hour, mut minute, mut second, mut micro] = [0_i64; 6];
    let mut is_afternoon = None;
    while let Some(character) = codes.next() {
        rest = rest.trim_ascii_start();
        if rest.is_empty() {
            break;
        }
        if character != '%' {
            rest = rest.strip_prefix(character.to_lowercase().next()?)?;
            continue;
        }
        let mut take = |most: usize, is_part: fn(&u8) -> bool| {
            let taken;
            (taken, rest) = rest.split_at(rest.bytes().take(most).take_while(is_part).count());
            Some(taken).filter(|it| !it.is_empty())
        };
        let mut number = |most| take(most, u8::is_ascii_digit)?.parse::<i64>().ok();
        match codes.next()? {
            'm' | 'c' => month = number(2)?,
            'd' | 'e' => day = number(2)?,
            'H' | 'k' => hour = number(2)?,
            'h' | 'I' | 'l' => {
                hour = number(2).filter(|it| (1..=12).contains(it))? % 12;
                is_afternoon = Some(false);
            }
            'i' => minute = number(2)?,
            's' | 'S' => second = number(2)?,
            'D' => {
                day = number(2)?;
                // The suffix, such as `th`.
                take(2, u8::is_ascii_alphabetic);
            }
            'f' => micro = format!("{:0<6}", take(6, u8::is_ascii_digit)?).parse().ok()?,
            code @ ('Y' | 'y') => {
                year = dates::year(take(if code == 'Y' { 4 } else { 2 }, u8::is_ascii_digit)?)
            }
            'p' => {
                is_afternoon = Some(
                    take(2, u8::is_ascii_alphabetic)
                        .filter(|it| is_afternoon.is_some() && ["am", "pm"].contains(it))?
                        == "pm",
                )
            }
            code @ ('M' | 'b' | 'W' | 'a') => {
                // The start of a name will do, if it is the start of only one.
                let word = take(usize::MAX, u8::is_ascii_alphabetic)?;
                let names = if matches!(code, 'M' | 'b') { &MONTHS[..] } else { &WEEKDAYS };
                let mut fitting = (1..).zip(names).filter(|(_, name)| {
                    name[..if code.is_lowercase() { 3 } else { name.len() }].starts_with(word)
                });
                let (number, _) = fitting.next()?;
                if fitting.next().is_some() {
                    return None;
                }
                if names.len() == 12 {
                    month = number;
                }
            }
            _ => return None,
        }
    }
    let time = (((hour + 12 * i64::from(is_afternoon == Some(true))) * 60 + minute) * 60 + second)
        * SECOND
        + micro;
    let date = || Date::new(year?, month as i8, day as i8).ok();
    match (regex!("%[YymcdeDMbWa]").is_match(&format), regex!("%[HkhIlisSfp]").is_match(&format)) {
        _ if hour > 23 || minute > 59 || second > 59 => None,
        (false, true) => Some(Value::Time(time)),
        (true, true) => dates::add_microseconds(date()?.into(), time).map(Value::DateTime),
        (_, false) => date().map(Value::Date),
    }
}
