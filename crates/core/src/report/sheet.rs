//! A table as text, which the terminal, Markdown, LaTeX and the HTML report all show.

use std::collections::HashSet;
use std::ops::Range;

use serde::Serialize;

/// A heading, a table and the notes below it. Any of the three may be empty, and is then not shown.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Sheet {
    /// The suite that it is about, if its heading names one.
    pub suite: String,
    pub heading: String,
    pub titles: Vec<String>,
    /// The columns that hold numbers, and so are aligned on the right.
    #[serde(skip)]
    pub number_columns: Range<usize>,
    pub rows: Vec<Vec<String>>,
    pub notes: Vec<String>,
    /// The columns that go if a terminal is too narrow, the least useful first.
    #[serde(skip)]
    pub optional_titles: Vec<&'static str>,
    #[serde(skip)]
    pub short_form: Option<ShortForm>,
}

/// How much of a long table a terminal gets. With no rows, the whole sheet is left out.
#[derive(Clone, Debug)]
pub struct ShortForm {
    pub num_rows: usize,
    /// A sentence on how to see the rest.
    pub hint: String,
}

impl Sheet {
    pub fn new(
        heading: &str,
        titles: &[&str],
        rows: impl IntoIterator<Item = Vec<String>>,
    ) -> Self {
        Sheet {
            heading: heading.to_owned(),
            titles: titles.iter().map(|it| it.to_string()).collect(),
            rows: rows.into_iter().collect(),
            ..Sheet::default()
        }
    }

    /// Lines of text with no table.
    pub fn text(lines: impl IntoIterator<Item = String>) -> Self {
        Sheet { notes: lines.into_iter().collect(), ..Sheet::default() }
    }

    /// Puts the suite's name before the heading.
    pub fn of_suite(self, suite: &str) -> Self {
        let heading = format!("Suite {suite}: {}", self.heading);
        Sheet { suite: suite.to_owned(), heading, ..self }
    }

    pub fn with_numbers(self, number_columns: Range<usize>) -> Self {
        Sheet { number_columns, ..self }
    }

    pub fn with_optional(self, titles: &[&'static str]) -> Self {
        Sheet { optional_titles: titles.to_vec(), ..self }
    }

    pub fn with_short_form(self, num_rows: usize, hint: &str) -> Self {
        Sheet { short_form: Some(ShortForm { num_rows, hint: hint.to_owned() }), ..self }
    }

    /// Whether the first `num_columns` cells tell each row from the others.
    pub fn has_distinct_rows(&self, num_columns: usize) -> bool {
        let starts: HashSet<_> = self.rows.iter().map(|row| row.get(..num_columns)).collect();
        starts.len() == self.rows.len()
    }

    pub fn with_note(mut self, note: &str) -> Self {
        self.notes.push(note.to_owned());
        self
    }
}

/// A rate from 0 to 1 as a cell, which is empty if there is none.
pub fn percent(rate: Option<f64>) -> String {
    rate.map(|it| format!("{:.1}%", 100.0 * it)).unwrap_or_default()
}

/// Two such rates as a cell, which is empty unless there are both.
pub fn interval(low: Option<f64>, high: Option<f64>) -> String {
    match (low, high) {
        (Some(low), Some(high)) => format!("{:.1} to {:.1}%", 100.0 * low, 100.0 * high),
        _ => String::new(),
    }
}

/// What a table that has a column of [`rank_range`] says of it.
pub const RANK_NOTE: &str = "A rank is a 95% range among the comparable runs shown.";

/// The best and the worst rank as a cell, which is empty unless there are both.
pub fn rank_range(best: Option<u64>, worst: Option<u64>) -> String {
    match (best, worst) {
        (Some(best), Some(worst)) if best == worst => best.to_string(),
        (Some(best), Some(worst)) => format!("{best}-{worst}"),
        _ => String::new(),
    }
}

/// What follows from a ranking in which these runs have a best rank of 1. `place` ends the claim, such as " on os-std".
pub fn who_is_first(leaders: &[String], place: &str) -> String {
    const MAX_NAMED: usize = 5;
    match leaders {
        [only] => format!("The evidence supports that {only} is first{place}."),
        many if many.len() > MAX_NAMED => {
            format!("Any of {} runs could be first{place}.", many.len())
        }
        several => format!("Any of these could be first{place}: {}.", several.join(", ")),
    }
}
