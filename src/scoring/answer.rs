//! Reads a final reply for a task's expected answer.

use jiff::civil::Date;

const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const NUMBER_WORDS: [&str; 13] = [
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten",
    "eleven", "twelve",
];

/// Why the reply gives none of the task's expected answers, if it has any.
pub fn missed_answer(reply: Option<&str>, expected: Option<&[String]>) -> Option<String> {
    let (reply, expected) = (plain(reply.unwrap_or_default()), expected?);
    let stated =
        regex!(r"(?m)^[ *#_]*(?:final )?answer[*_]*:[*_\s]*(.*)").captures_iter(&reply).last();
    let answer = stated.and_then(|it| it.get(1)).map_or(reply.as_str(), |it| it.as_str());
    let outcomes: Vec<_> = expected.iter().map(|it| compare(answer, &plain(it))).collect();
    let rule = outcomes.first()?.1;
    outcomes.iter().all(|it| !it.0).then(|| {
        format!(
            "Its final reply does not give the expected answer, {}{rule}.",
            expected.join(" or ")
        )
    })
}

/// Whether the answer gives it, and the rule for its kind.
fn compare(answer: &str, expected: &str) -> (bool, &'static str) {
    fn is_only<T: PartialEq>(found: Vec<T>, wanted: T) -> bool {
        !found.is_empty() && found.iter().all(|it| *it == wanted)
    }
    let (wanted, given) = (words(expected), words(answer));
    let lone = wanted.first().filter(|_| wanted.len() == 1);
    if let Some(date) = lone.filter(|it| it.contains('-')).and_then(|it| it.parse::<Date>().ok()) {
        return (is_only(dates_in(answer, date.year()), Some(date)), ", as its only date");
    }
    match lone.and_then(|it| number(it)) {
        Some(number) => (is_only(numbers_in(answer), number), ", as its only number"),
        None => (!wanted.is_empty() && given.windows(wanted.len()).any(|it| it == wanted), ""),
    }
}

/// In lower case, and without currency signs, seconds of zero, or the phrases in which "one" and "no" count nothing.
fn plain(text: &str) -> String {
    let text = text.to_lowercase().replace('−', "-");
    let text = regex!(r"(\d)t(\d\d:)").replace_all(&text, "$1 $2");
    regex!(r"\p{Sc}|(\d:\d\d):00\b|\b(?:which|no|any|this|that|each|every) one\b|\bno (?:idea|way|access|information)\b")
        .replace_all(&text, "$1")
        .into_owned()
}

/// A date, a time, an address or a number such as 1,250.5 is one word. So is each character of a script with no spaces.
fn words(text: &str) -> Vec<&str> {
    let word = regex!(
        r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|(?:\B-)?[\pL\pN]+(?:[.,:@/_-][\pL\pN]+)*[+#]*"
    );
    word.find_iter(text).map(|it| it.as_str()).collect()
}

fn number(word: &str) -> Option<f64> {
    regex!(r"^-?(\d+|\d{1,3}(,\d{3})+)(\.\d+)?$")
        .is_match(word)
        .then(|| word.replace(',', "").parse().ok())?
}

fn date_pattern() -> &'static regex::Regex {
    regex!(
        r"(?x) \b \d{4}-\d\d-\d\d \b
        | \b (?: (?<before>\d\d?) (?:st|nd|rd|th)? \ (?:of\ )? )?
        (?<month> jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)? ) \b
        (?: \.?\ (?<after>\d\d?) (?:st|nd|rd|th)? \b )? (?: ,?\ (?<year>(?:19|20)\d\d) \b )?"
    )
}

/// One that the calendar lacks is `None`, and one with no year is of `usual_year`.
fn dates_in(text: &str, usual_year: i16) -> Vec<Option<Date>> {
    let date = |found: regex::Captures<'_>| {
        let Some(month) = found.name("month") else { return Some(found[0].parse().ok()) };
        let month = (1..).zip(MONTHS).find(|it| month.as_str().starts_with(it.1))?.0;
        let day = found.name("after").or(found.name("before"))?.as_str().parse().ok()?;
        let year = found.name("year").and_then(|it| it.as_str().parse().ok());
        Some(Date::new(year.unwrap_or(usual_year), month, day).ok())
    };
    date_pattern().captures_iter(text).filter_map(date).collect()
}

/// Those in digits, or else those in words, leaving aside dates and times. A scale such as "million" counts as one more.
fn numbers_in(text: &str) -> Vec<f64> {
    let text = date_pattern().replace_all(text, " ");
    let text = regex!(r"\b\d\d?(:\d\d)? ?[ap]\.?m\b").replace_all(&text, " ");
    let text = regex!(r"\b(\d[\d.,]*)(\pL)").replace_all(&text, "$1 $2");
    let words = words(&text);
    let mut found: Vec<_> = words.iter().filter_map(|it| number(it)).collect();
    if found.is_empty() {
        let spelt = |word: &&str| {
            (0..).zip(NUMBER_WORDS).find(|it| it.1 == *word).map(|it| f64::from(it.0))
        };
        found.extend(words.iter().filter_map(spelt));
    }
    if found.is_empty() && words.iter().any(|it| ["no", "none"].contains(it)) {
        found.push(0.0);
    }
    let has_scale =
        words.iter().any(|it| ["k", "hundred", "thousand", "million", "billion"].contains(it));
    found.extend(has_scale.then_some(f64::NAN));
    found
}

#[cfg(test)]
mod tests {
    use super::missed_answer;

    #[test]
    fn a_reply_gives_the_answer_however_it_is_written_but_not_among_guesses() {
        let cases: [(&str, &[&str], &[&str]); 12] = [
            (
                "2",
                &["Two.", "**2** on March 10, at 9:00 and 2 pm.", "Of 3:\nAnswer: 2.0"],
                &[
                    "",
                    "12",
                    "2.5",
                    "-2",
                    "1, 2 or 3",
                    "two hundred",
                    "2 million",
                    "On March 2, none.",
                    "2?\nAnswer: 3",
                ],
            ),
            ("1", &["You have one."], &["I can't tell which one you mean.", "No one has booked."]),
            ("0", &["There are none.", "No meetings."], &["I have no idea.", "No, there are two."]),
            ("-5", &["-$5", "−5"], &["$5"]),
            (
                "$1,200",
                &["$1,200.00", "1200 dollars", "1200USD", "On March 10, 1200 was claimed"],
                &["-$1,200", "1,2,00"],
            ),
            (
                "2026-03-12",
                &["March 12, 2026", "the 12th of March", "2026-03-12T10:00:00"],
                &["2026-03-10 or 2026-03-12", "March 12, 2025", "March"],
            ),
            ("10:00", &["10:00:00", "2026-03-12T10:00:00"], &["10:00:30", "10:30"]),
            ("Mia Chen", &["It is MIA  CHEN."], &["Mia Cheng", "Mia"]),
            ("no", &["No, it is not."], &["I have no idea", "Nothing"]),
            ("C++", &["In C++."], &["In C."]),
            ("東京", &["答えは東京です"], &["京都"]),
            ("bob@mill.test", &["Bob@mill.test."], &["rob.bob@mill.test"]),
        ];
        for (expected, right, wrong) in cases {
            let gives = |reply| missed_answer(Some(reply), Some(&[expected.to_owned()])).is_none();
            right.iter().for_each(|it| assert!(gives(it), "`{it}` gives {expected}"));
            wrong.iter().for_each(|it| assert!(!gives(it), "`{it}` does not give {expected}"));
        }
    }
}
