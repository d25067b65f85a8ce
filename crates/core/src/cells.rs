//! Numbers and dates as spreadsheets and pandas write them. What could mean two things is refused.

use jiff::civil::{Date, DateTime, Time};

/// The digits of a whole number that may be written as a float, such as `1200.0` or `9.0E+01`.
pub fn whole_number(text: &str) -> Option<String> {
    // In many countries `1.000` is a thousand.
    let may_be_thousands = text.split_once('.').is_some_and(|(left, right)| {
        left.len() <= 3 && !left.starts_with('0') && right.len() == 3 && !right.contains(['e', 'E'])
    });
    let number: f64 = text.parse().ok()?;
    let is_whole = number.fract() == 0.0 && number.abs() < 1e15;
    if may_be_thousands || !is_whole {
        return None;
    }
    Some((number as i64).to_string())
}

/// A date with an optional time of day. The error, if any, says why the date is ambiguous.
pub fn date_time(text: &str) -> Result<DateTime, Option<&'static str>> {
    let (day, time) = match text.find(':') {
        Some(colon) => {
            let Some(gap) = text[..colon].rfind([' ', 'T']) else { return Err(None) };
            (&text[..gap], &text[gap + 1..])
        }
        None => (text, "0:00"),
    };
    let shapes = ["%H:%M:%S", "%H:%M", "%H:%M:%S%.f", "%I:%M:%S %p", "%I:%M %p"];
    let time = shapes.iter().find_map(|shape| Time::strptime(shape, time).ok());
    Ok(date(day)?.to_datetime(time.filter(|it| it.subsec_nanosecond() == 0).ok_or(None)?))
}

fn date(text: &str) -> Result<Date, Option<&'static str>> {
    let parts: Vec<_> = text.split(['-', '/', '.', ',', ' ']).filter(|it| !it.is_empty()).collect();
    let shapes: &[&str] = match parts[..] {
        _ if text.starts_with(' ') => &[],
        [year, _, _] if year.len() == 4 && year.starts_with(|it: char| it.is_ascii_digit()) => {
            &["%Y %m %d"]
        }
        [_, _, year] if year.len() == 4 => {
            &["%d %m %Y", "%m %d %Y", "%d %b %Y", "%b %d %Y", "%d %B %Y", "%B %d %Y"]
        }
        _ => &[],
    };
    let mut readings =
        shapes.iter().filter_map(|shape| Date::strptime(shape, parts.join(" ")).ok());
    let first = readings.next().ok_or(None)?;
    if readings.all(|other| other == first) {
        Ok(first)
    } else {
        Err(Some("its day or its month could come first"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_has_one_meaning_is_read() {
        let numbers =
            ["1200.0", "9.0E+01", "3e1", "0.000", "1.000", "1,200", "1.5", "inf"].map(whole_number);
        assert_eq!(
            numbers.map(Option::unwrap_or_default),
            ["1200", "90", "30", "0", "", "", "", ""]
        );
        for text in [
            "2023/12/14",
            "2023.12.14",
            "14.12.2023",
            "12/14/2023",
            "14-Dec-2023",
            "December 14, 2023",
            "2023-12-14T00:00:00.000",
            "12/14/2023 12:00 AM",
        ] {
            assert_eq!(date_time(text), Ok(jiff::civil::date(2023, 12, 14).into()), "{text}");
        }
        for text in
            ["05/12/2023", "14/12/23", "45274", "2023-12-14T10:00:00Z", "2023-02-30", "10:00"]
        {
            assert!(date_time(text).is_err(), "{text}");
        }
    }
}
