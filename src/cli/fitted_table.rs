//! Fits a command's table to a terminal. Titles are wrapped first, then the least useful columns go, and then text is
//! wrapped. Columns that still have no room go into a further table. A number is never cut.

use textwrap::WordSeparator;
use textwrap::core::Word;
use unicode_width::UnicodeWidthStr;
use workbench_core::printable;
use workbench_core::report::Sheet;

use super::grid::GAP;
use super::screen::wrapping;

/// No text is wrapped narrower than this.
const MIN_WRAPPED_WIDTH: usize = 15;
const BREAKS: [char; 2] = [' ', '/'];

#[derive(Clone)]
pub struct FittedTable {
    columns: Vec<Column>,
    /// The titles of the optional columns that there was no room for.
    pub left_out: Vec<String>,
    /// The first column again, and the others that there was no room for.
    pub rest: Option<Box<FittedTable>>,
}

#[derive(Clone)]
struct Column {
    title: String,
    cells: Vec<String>,
    is_number: bool,
    width: usize,
}

impl FittedTable {
    /// The sheet's first `num_rows` rows, in at most `width` columns of text.
    pub fn new(sheet: &Sheet, num_rows: usize, width: usize) -> Self {
        let columns = (0..sheet.titles.len()).map(|at| Column::of(sheet, at, num_rows)).collect();
        let mut table = FittedTable { columns, left_out: Vec::new(), rest: None };
        table.columns.retain(|it| num_rows == 0 || it.cells.iter().any(|cell| !cell.is_empty()));
        for title in &sheet.optional_titles {
            if table.width() > width
                && let Some(at) = table.columns.iter().position(|it| it.title == *title)
            {
                table.left_out.push(table.columns.remove(at).title);
            }
        }
        table.fitted(width)
    }

    fn fitted(mut self, width: usize) -> Self {
        self.narrow(width, |it| it.longest_word().max(MIN_WRAPPED_WIDTH));
        let mut with_broken_words = self.clone();
        with_broken_words.narrow(width, |_| MIN_WRAPPED_WIDTH);
        if with_broken_words.width() > width && self.columns.len() > 2 {
            let mut columns = vec![self.columns[0].clone()];
            while self.width() > width && self.columns.len() > 2 {
                columns.splice(1..1, self.columns.pop());
            }
            let rest = FittedTable { columns, left_out: Vec::new(), rest: None };
            self.rest = Some(Box::new(rest.fitted(width)));
        }
        self.narrow(width, |_| MIN_WRAPPED_WIDTH);
        // Any room that is left gives titles their one line back.
        let mut room = width.saturating_sub(self.width());
        for column in &mut self.columns {
            let lacking = column.title.width().saturating_sub(column.width);
            if lacking <= room {
                column.width += lacking;
                room -= lacking;
            }
        }
        self
    }

    pub fn title_lines(&self) -> Vec<String> {
        self.lines_of(|column| &column.title)
    }

    pub fn rule(&self) -> String {
        let rules: Vec<String> = self.columns.iter().map(|it| "-".repeat(it.width)).collect();
        rules.join(GAP)
    }

    pub fn row_lines(&self) -> Vec<String> {
        let num_rows = self.columns.first().map_or(0, |it| it.cells.len());
        (0..num_rows).flat_map(|row| self.lines_of(|column| &column.cells[row])).collect()
    }

    fn width(&self) -> usize {
        let with_gaps: usize = self.columns.iter().map(|it| it.width + GAP.len()).sum();
        with_gaps.saturating_sub(GAP.len())
    }

    /// Narrows the widest column of text again and again, until the table fits or each is at its `least`.
    fn narrow(&mut self, width: usize, least: fn(&Column) -> usize) {
        let floors: Vec<usize> = self.columns.iter().map(least).collect();
        for column in self.columns.iter_mut().filter(|it| !it.is_number) {
            column.width = column.width.min(width);
        }
        for _ in width..self.width() {
            let columns = self.columns.iter_mut().zip(&floors);
            let texts = columns.filter(|(it, floor)| !it.is_number && it.width > **floor);
            let Some((widest, _)) = texts.max_by_key(|(it, _)| it.width) else { break };
            widest.width -= 1;
        }
    }

    fn lines_of(&self, text_in: impl Fn(&Column) -> &String) -> Vec<String> {
        let cells: Vec<_> = self.columns.iter().map(|it| it.wrapped(text_in(it))).collect();
        let mut lines = Vec::new();
        for at in 0..cells.iter().map(Vec::len).max().unwrap_or(0) {
            let pieces = self.columns.iter().zip(&cells);
            let pieces = pieces.map(|(column, cell)| column.padded(cell.get(at)));
            lines.push(pieces.collect::<Vec<_>>().join(GAP).trim_end().to_owned());
        }
        lines
    }
}

impl Column {
    fn of(sheet: &Sheet, at: usize, num_rows: usize) -> Self {
        let title = printable(&sheet.titles[at]);
        let cell_of = |row: &Vec<String>| printable(row.get(at).map_or("", String::as_str));
        let cells: Vec<String> = sheet.rows.iter().take(num_rows).map(cell_of).collect();
        let unbroken = cells.iter().map(String::as_str).chain(title.split(' '));
        let width = unbroken.map(UnicodeWidthStr::width).max().unwrap_or(0);
        Column { title, cells, is_number: sheet.number_columns.contains(&at), width }
    }

    /// A remark in brackets gets a line of its own if that is enough. Other text is broken after a space or a slash or, if need be, a hyphen.
    fn wrapped(&self, text: &str) -> Vec<String> {
        if text.width() > self.width
            && let Some((start, remark)) = text.split_once(" (")
            && start.width().max(remark.width() + 1) <= self.width
        {
            return vec![start.to_owned(), format!("({remark}")];
        }
        let words = if text.split(BREAKS).any(|word| word.width() > self.width) {
            WordSeparator::Custom(|it| {
                Box::new(it.split_inclusive([' ', '/', '-']).map(Word::from))
            })
        } else {
            WordSeparator::Custom(|it| Box::new(it.split_inclusive(BREAKS).map(Word::from)))
        };
        let lines = textwrap::wrap(text, wrapping(self.width).word_separator(words));
        lines.into_iter().map(String::from).collect()
    }

    fn longest_word(&self) -> usize {
        self.cells
            .iter()
            .flat_map(|it| it.split(BREAKS))
            .map(UnicodeWidthStr::width)
            .max()
            .unwrap_or(0)
    }

    fn padded(&self, text: Option<&String>) -> String {
        let text = text.map_or("", String::as_str);
        let padding = " ".repeat(self.width.saturating_sub(text.width()));
        if self.is_number { padding + text } else { format!("{text}{padding}") }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_go_before_text_is_wrapped_and_numbers_stay_whole() {
        let row = ["rye and spelt and barley", "1234567890", "run-1"].map(str::to_owned).to_vec();
        let sheet = Sheet::new("", &["flour", "grams in all", "run"], [row]);
        let sheet = sheet.with_numbers(1..2).with_optional(&["run"]);
        let shown = |width| {
            let table = FittedTable::new(&sheet, 1, width);
            [table.title_lines(), table.row_lines(), table.left_out].concat()
        };
        let whole = [
            "flour                     grams in all  run",
            "rye and spelt and barley    1234567890  run-1",
        ];
        assert_eq!(shown(45), whole);
        let narrow = [
            "flour                grams in",
            "                          all",
            "rye and spelt and  1234567890",
            "barley",
            "run",
        ];
        assert_eq!(shown(29), narrow);
    }

    #[test]
    fn a_name_breaks_at_a_hyphen_and_a_column_without_room_goes_into_a_further_table() {
        let row = ["scripted-reference", "11111", "22222"].map(str::to_owned).to_vec();
        let sheet = Sheet::new("", &["agent", "a", "b"], [row]).with_numbers(1..3);
        let table = FittedTable::new(&sheet, 1, 29);
        assert_eq!(table.row_lines(), ["scripted-        11111  22222", "reference"]);
        let table = FittedTable::new(&sheet, 1, 28);
        assert_eq!(table.row_lines(), ["scripted-reference  11111"]);
        assert_eq!(table.rest.unwrap().row_lines(), ["scripted-reference  22222"]);
    }
}
