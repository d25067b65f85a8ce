//! Scores and costs as spreadsheets, pandas and R write them. What could mean two things is refused.

use workbench_core::table_file::NO_VALUE;

/// The words for a pass, with what spreadsheets write for `TRUE` in other languages.
const PASSES: &[&str] = &[
    "true",
    "yes",
    "pass",
    "passed",
    "correct",
    "wahr",
    "vrai",
    "verdadero",
    "verdadeiro",
    "vero",
];
const FAILURES: &[&str] =
    &["false", "no", "fail", "failed", "incorrect", "falsch", "faux", "falso"];

/// How one table writes its numbers.
#[derive(Clone, Copy)]
pub(crate) struct Notation {
    has_decimal_commas: bool,
}

impl Notation {
    /// One cell such as `0,5` tells how to read all the others, such as `1,000`.
    pub(crate) fn of<'a>(mut cells: impl Iterator<Item = &'a str>) -> Self {
        Notation {
            has_decimal_commas: cells.any(|it| it.contains(',') && !may_be_thousands(it, ',')),
        }
    }

    /// A number, a percentage or a truth value. The error says what is wrong with the cell.
    pub(crate) fn score(self, cell: &str) -> Result<Option<f64>, &'static str> {
        let word = cell.to_lowercase();
        if PASSES.contains(&word.as_str()) {
            return Ok(Some(1.0));
        }
        if FAILURES.contains(&word.as_str()) {
            return Ok(Some(0.0));
        }
        match cell.strip_suffix('%') {
            // Dividing by 100 would not give 0.333 for `33.3%`.
            Some(percent) => self.number(&format!("{}e-2", percent.trim_end())),
            None => self.number(cell),
        }
    }

    pub(crate) fn dollars(self, cell: &str) -> Result<Option<f64>, &'static str> {
        match self.number(without_dollar_sign(cell))? {
            Some(cost) if cost < 0.0 => Err("which is below zero"),
            cost => Ok(cost),
        }
    }

    fn number(self, cell: &str) -> Result<Option<f64>, &'static str> {
        if cell.is_empty() || NO_VALUE.contains(&cell) {
            return Ok(None);
        }
        if may_be_thousands(cell, if self.has_decimal_commas { '.' } else { ',' }) {
            return Err("which could have decimals or thousands");
        }
        match cell.replace(',', ".").replace('\u{2212}', "-").parse::<f64>() {
            Ok(number) if number.is_finite() => Ok(Some(number)),
            _ => Err("which is no number"),
        }
    }
}

fn without_dollar_sign(cell: &str) -> &str {
    cell.trim_matches('$').trim()
}

/// Whether the cell is like `1,200`, in which the mark could set the thousands apart.
fn may_be_thousands(cell: &str, mark: char) -> bool {
    let digits = without_dollar_sign(cell).trim_start_matches(['-', '\u{2212}']);
    let Some((left, right)) = digits.split_once(mark) else { return false };
    let is_group = right.len() == 3 && right.bytes().all(|it| it.is_ascii_digit());
    is_group && (1..=3).contains(&left.len()) && !left.starts_with('0')
}

#[cfg(test)]
mod tests {
    use super::Notation;

    fn scores(cells: &[&str]) -> Result<Vec<Option<f64>>, &'static str> {
        let notation = Notation::of(cells.iter().copied());
        cells.iter().map(|it| notation.score(it)).collect()
    }

    #[test]
    fn a_number_is_read_only_if_it_has_one_meaning() {
        let read = scores(&["TRUE", "Fail", "33.3%", "1.000", "-2e1", "", "NaN"]);
        let numbers = [1.0, 0.0, 0.333, 1.0, -20.0].map(Some);
        assert_eq!(read, Ok([&numbers[..], &[None, None]].concat()));
        assert_eq!(scores(&["1,000", "0,500", "12,5 %"]), Ok([1.0, 0.5, 0.125].map(Some).to_vec()));
        for cells in [&["1,000", "1"][..], &["1.000", "0,5"], &["inf"], &["#DIV/0!"], &["%"]] {
            assert!(scores(cells).is_err(), "{cells:?}");
        }
    }
}
