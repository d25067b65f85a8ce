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
        Ok(dates::moment(&it[0]).map(|moment| written(moment, &it[1].text())).into())
    }),
    ("time_format", "ht", Text, |it| {
        let time = dates::duration(&it[0]).unwrap_or(0).abs();
        let format = it[1].text().replace("%H", &format!("{:02}", time / (3600 * SECOND)));
        Ok(dates::later(DateTime::default(), time).map(|moment| written(moment, &format)).into())
    }),
    ("str_to_date", "tt", Temporal, |it| Ok(read(&it[0].text(), &it[1].text()).into())),
];

fn written(moment: DateTime, format: &str) -> String {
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

/// Spaces count for nothing, and text may end early or go on. A date needs its year, month and day.
fn read(text: &str, format: &str) -> Option<Value> {
    let format = format.replace("%T", "%H:%i:%s").replace("%r", "%h:%i:%s %p");
    let (lower, mut codes) =
        (text.to_lowercase(), format.chars().filter(|it| !it.is_ascii_whitespace()));
    let mut rest = lower.as_str();
    let (
        mut year,
        [mut month, mut day, mut hour, mut minute, mut second, mut micro],
        mut is_afternoon,
    ) = (None, [0_i64; 6], None);
    while let Some(character) = codes.next().filter(|_| !rest.trim_ascii_start().is_empty()) {
        rest = rest.trim_ascii_start();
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
                (hour, is_afternoon) =
                    (number(2).filter(|it| (1..=12).contains(it))? % 12, Some(false))
            }
            'i' => minute = number(2)?,
            's' | 'S' => second = number(2)?,
            'D' => (day, _) = (number(2)?, take(2, u8::is_ascii_alphabetic)),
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
                let (word, names) = (
                    take(usize::MAX, u8::is_ascii_alphabetic)?,
                    if matches!(code, 'M' | 'b') { &MONTHS[..] } else { &WEEKDAYS },
                );
                let mut fitting = (1..).zip(names).filter(|(_, name)| {
                    name[..if code.is_lowercase() { 3 } else { name.len() }].starts_with(word)
                });
                let number = fitting.next().filter(|_| fitting.next().is_none())?.0;
                month = if names.len() == 12 { number } else { month };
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
        (true, true) => dates::later(date()?.into(), time).map(Value::DateTime),
        (_, false) => date().map(Value::Date),
    }
}
