//! An answer as a number, a moment or a text, so that two spellings of one value are equal.
//!
//! Every text here has been through [`plain`](super::plain_text::plain).

use bigdecimal::{BigDecimal, Zero};
use jiff::civil::{Date, Time};
use regex::Regex;

const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const BELOW_TWENTY: &str = "zero one two three four five six seven eight nine ten \
    eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen";
const TENS: &str = "twenty thirty forty fifty sixty seventy eighty ninety";
/// A longer row of digits is compared as text, since reading it as a number takes quadratic time.
const MAX_NUMBER_BYTES: usize = 100;
/// It has every day that any year has.
const LEAP_YEAR: i16 = 2000;

pub enum Value {
    Number(Number),
    /// A day, a time of day, or both.
    Moment(Option<Day>, Option<Time>),
    Text(String),
}

pub struct Number {
    amount: BigDecimal,
    currency: Option<String>,
    is_percentage: bool,
}

pub struct Day {
    year: Option<i16>,
    month: i8,
    day: i8,
}

impl Value {
    /// Reads the whole text as one value, but for quotes around it and a full stop after it.
    pub fn read(text: &str) -> Value {
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        let text = unquoted(&text);
        if let Some(number) = Number::read(text) {
            return Value::Number(number);
        }
        read_moment(text).unwrap_or_else(|| Value::Text(text.to_owned()))
    }

    /// Whether it is the wanted value. A day with a time gives either of the two.
    pub fn gives(&self, wanted: &Value) -> bool {
        match (self, wanted) {
            (Value::Number(given), Value::Number(wanted)) => given.equals(wanted),
            (Value::Text(given), Value::Number(wanted)) => {
                given == "none" && wanted.amount.is_zero()
            }
            (Value::Moment(day, time), Value::Moment(wanted_day, wanted_time)) => {
                let has_day = |wanted: &Day| day.as_ref().is_some_and(|it| it.equals(wanted));
                wanted_day.as_ref().is_none_or(has_day)
                    && (wanted_time.is_none() || time == wanted_time)
            }
            (Value::Text(given), Value::Text(wanted)) => {
                !given.is_empty() && given.replace(", ", ",") == wanted.replace(", ", ",")
            }
            _ => false,
        }
    }
}

impl Number {
    /// Digits with a leading zero are no number, but an id.
    fn read(text: &str) -> Option<Number> {
        if let Some(amount) = read_number_words(text) {
            return Some(Number { amount: amount.into(), currency: None, is_percentage: false });
        }
        if text.len() > MAX_NUMBER_BYTES {
            return None;
        }
        let found = regex!(
            r"(?x) ^ (?<sign>[-+])? (?: (?<before>\p{Sc}) \x20? (?<late_sign>-)? )?
            (?<digits> (?: [1-9]\d{0,2} (?:[,\x20]\d{3})+ | [1-9]\d* | 0 ) (?:\.\d+)? | \.\d+ ) (?<exponent> e[-+]?\d{1,3} )?
            (?: \x20? (?<after>\p{Sc}) | (?<percent>%) )? $"
        )
        .captures(text)?;
        let part = |name: &str| found.name(name).map_or("", |it| it.as_str());
        let digits = part("digits").replace([',', ' '], "");
        let written = [part("sign"), part("late_sign"), "0", &digits, part("exponent")].concat();
        Some(Number {
            amount: written.parse().ok()?,
            currency: found.name("before").or(found.name("after")).map(|it| it.as_str().to_owned()),
            is_percentage: found.name("percent").is_some(),
        })
    }

    /// Either may leave out the currency.
    fn equals(&self, other: &Number) -> bool {
        self.amount == other.amount
            && self.is_percentage == other.is_percentage
            && agree(self.currency.as_ref(), other.currency.as_ref())
    }
}

impl Day {
    /// Reads what [`day_pattern`] found. It is `None` if the calendar lacks it, or if its day could be its month.
    fn read(text: &str) -> Option<Day> {
        let digits = regex!(r"\d+").find_iter(text);
        let numbers =
            digits.map(|it| it.as_str().parse::<i16>().ok()).collect::<Option<Vec<_>>>()?;
        let named_month = (1..).zip(MONTHS).find(|(_, name)| text.contains(name)).map(|it| it.0);
        match (named_month, numbers.as_slice()) {
            (Some(month), &[day]) | (None, &[month, day]) => Day::new(None, month, day),
            (Some(month), &[day, year]) | (None, &[year @ 100..=9999, month, day]) => {
                Day::new(Some(year), month, day)
            }
            (None, &[first, second, year]) if first > 12 || first == second => {
                Day::new(Some(year), second, first)
            }
            (None, &[month, day @ 13..=31, year]) => Day::new(Some(year), month, day),
            _ => None,
        }
    }

    fn new(year: Option<i16>, month: i16, day: i16) -> Option<Day> {
        let month = month.try_into().ok()?;
        let day = day.try_into().ok()?;
        Date::new(year.unwrap_or(LEAP_YEAR), month, day).ok()?;
        Some(Day { year, month, day })
    }

    /// Either may leave out the year.
    fn equals(&self, other: &Day) -> bool {
        self.month == other.month && self.day == other.day && agree(self.year, other.year)
    }
}

pub fn day_pattern() -> &'static Regex {
    regex!(&day_spellings())
}

fn day_spellings() -> String {
    const MONTH: &str = "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?\
        |sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)";
    const WEEKDAY: &str = "(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?";
    const DAY: &str = r"(?:the )?\d\d?(?:st|nd|rd|th)?";
    const YEAR: &str = r"(?:19|2\d)\d\d";
    let spellings = [
        r"\d{4}[-/.]\d\d?[-/.]\d\d?\b".to_owned(),
        r"\d\d?[-/.]\d\d?[-/.]\d{4}\b".to_owned(),
        r"(?:\d{4} 年 )?\d\d? 月 \d\d? [日号]".to_owned(),
        format!(r"{DAY}[ -](?:of )?{MONTH}\b(?:[.,]?[ -]{YEAR}\b)?"),
        format!(r"{MONTH}\.? {DAY}\b(?:,? {YEAR}\b)?"),
    ];
    format!(r"\b(?:{WEEKDAY}[.,]? )?(?:{})", spellings.join("|"))
}

fn time_pattern() -> &'static Regex {
    regex!(r"\b\d\d?(?:(?::\d\d){0,2} ?[ap]\.?m|(?::\d\d){1,2})\b")
}

/// Reads what [`time_pattern`] found.
fn read_time(text: &str) -> Option<Time> {
    let mut numbers = regex!(r"\d+").find_iter(text).map(|it| it.as_str().parse::<i8>().ok());
    let mut next = || numbers.next().unwrap_or(Some(0));
    let hour = match next()? {
        hour @ 1..=11 if text.contains('p') => hour + 12,
        12 if text.contains('a') => 0,
        hour => hour,
    };
    Time::new(hour, next()?, next()?, 0).ok()
}

/// The text without the quotes around it and the full stop after it.
pub fn unquoted(text: &str) -> &str {
    text.trim_start_matches([' ', '"', '\'']).trim_end_matches([' ', '"', '\'', '.', '!', '。'])
}

fn read_moment(text: &str) -> Option<Value> {
    let rest = day_pattern().replace(text, "");
    let day = match day_pattern().find(text) {
        Some(found) => Some(Day::read(found.as_str())?),
        None => None,
    };
    let time = match time_pattern().find(&rest) {
        Some(found) => Some(read_time(found.as_str())?),
        None => None,
    };
    let rest = time_pattern().replace(&rest, "");
    let is_whole = ["", "at", "on"].contains(&rest.trim_matches([' ', ',', '.']));
    (is_whole && (day.is_some() || time.is_some())).then_some(Value::Moment(day, time))
}

/// Reads a number from "zero" to "ninety-nine".
fn read_number_words(text: &str) -> Option<u32> {
    let small = |word: &str| (0..).zip(BELOW_TWENTY.split(' ')).find(|it| it.1 == word);
    let tens = |word: &str| (2..).zip(TENS.split(' ')).find(|it| it.1 == word).map(|it| it.0 * 10);
    match text.split_once(['-', ' ']) {
        None => small(text).map(|it| it.0).or_else(|| tens(text)),
        Some((first, second)) => match small(second)? {
            (ones @ 1..=9, _) => Some(tens(first)? + ones),
            _ => None,
        },
    }
}

/// Whether they are equal, or one of them is not given.
fn agree<T: PartialEq>(left: Option<T>, right: Option<T>) -> bool {
    left.is_none() || right.is_none() || left == right
}
