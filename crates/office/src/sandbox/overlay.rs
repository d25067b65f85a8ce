//! One table as a session has changed it. Only the rows that were written are copied.

use std::borrow::Cow;
use std::ops::Range;

use super::id_index::IdIndex;
use super::table::id_of;
use super::{Cell, Row};

/// A session's changes, laid over the fresh rows of a table.
#[derive(Clone, Debug)]
pub(super) struct Overlay<'s> {
    fresh: &'s [Row],
    index: Cow<'s, IdIndex>,
    /// The table's rows, in order. None is empty, and fresh rows keep the order that they had.
    spans: Vec<Span>,
}

/// Rows that stand next to each other, with index labels that count up.
#[derive(Clone, Debug)]
pub(super) struct Span {
    /// The first row's index label in upstream's data frame, which the 2024 rules compare.
    pub label: usize,
    pub content: Content,
}

#[derive(Clone, Debug)]
pub(super) enum Content {
    /// Untouched rows, by their positions in the fresh table.
    Fresh(Range<usize>),
    /// One row that the session wrote. It has an origin if it is an update of the fresh row at that position.
    Written { origin: Option<usize>, cells: Row },
}

impl<'s> Overlay<'s> {
    pub fn new(fresh: &'s [Row], index: Cow<'s, IdIndex>) -> Self {
        let mut overlay = Overlay { fresh, index, spans: Vec::new() };
        overlay.push_fresh(0..fresh.len(), 0);
        overlay
    }

    pub fn fresh(&self) -> &'s [Row] {
        self.fresh
    }

    pub fn spans(&self) -> &[Span] {
        &self.spans
    }

    /// The table's rows as they now stand.
    pub fn rows(&self) -> impl Iterator<Item = &[Cell]> {
        self.spans.iter().flat_map(|span| span.rows(self.fresh)).map(Vec::as_slice)
    }

    pub fn num_rows(&self) -> usize {
        self.spans.iter().map(|span| span.rows(self.fresh).len()).sum()
    }

    /// The rows that the session wrote, in order, each with its origin.
    pub fn written_rows(&self) -> impl Iterator<Item = (Option<usize>, &[Cell])> {
        self.spans.iter().filter_map(|span| match &span.content {
            Content::Fresh(_) => None,
            Content::Written { origin, cells } => Some((*origin, cells.as_slice())),
        })
    }

    /// The positions of the fresh rows that were removed or written over, in order.
    pub fn touched_positions(&self) -> Vec<usize> {
        let mut touched = Vec::new();
        let mut start = 0;
        for untouched in self.untouched_ranges() {
            touched.extend(start..untouched.start);
            start = untouched.end;
        }
        touched.extend(start..self.fresh.len());
        touched
    }

    /// The positions of the fresh rows with this id, in order, whatever has become of them.
    pub fn fresh_positions_of(&self, id: &str) -> &[usize] {
        self.index.positions_of(self.fresh, id)
    }

    /// The first row with this id, and its position in the fresh table unless the session added it.
    pub fn find(&self, id: &str) -> Option<(Option<usize>, &[Cell])> {
        let positions = self.fresh_positions_of(id);
        self.spans.iter().find_map(|span| match &span.content {
            Content::Fresh(range) => {
                let position = *positions.iter().find(|it| range.contains(*it))?;
                Some((Some(position), self.fresh[position].as_slice()))
            }
            Content::Written { origin, cells } if id_of(cells) == id => {
                Some((*origin, cells.as_slice()))
            }
            Content::Written { .. } => None,
        })
    }

    /// The id that is greatest as text, unless the table is empty.
    pub fn greatest_id(&self) -> Option<&str> {
        let ranges: Vec<_> = self.untouched_ranges().collect();
        let is_untouched = |position: &usize| {
            let place = ranges.partition_point(|range| range.end <= *position);
            ranges.get(place).is_some_and(|range| range.contains(position))
        };
        let position = self.index.sorted(self.fresh).iter().copied().rfind(is_untouched);
        let of_fresh = position.map(|position| id_of(&self.fresh[position]));
        let of_written = self.written_rows().map(|(_, cells)| id_of(cells)).max();
        of_fresh.max(of_written)
    }

    pub fn append(&mut self, label: usize, cells: Row) {
        self.push_written(None, label, cells);
    }

    /// Puts a new row in the place of the first that has this label, or else at the end.
    pub fn put(&mut self, label: usize, cells: Row) {
        let position = self.spans.iter().find_map(|span| match &span.content {
            Content::Fresh(range) => range.clone().nth(label.checked_sub(span.label)?),
            Content::Written { .. } => None,
        });
        self.copy_out(position.as_slice());
        match self.spans.iter_mut().find(|span| span.label == label) {
            Some(span) => span.content = Content::Written { origin: None, cells },
            None => self.append(label, cells),
        }
    }

    /// Labels the rows from 0 up.
    pub fn relabel(&mut self) {
        let mut label = 0;
        for span in &mut self.spans {
            span.label = label;
            label += span.rows(self.fresh).len();
        }
    }

    /// Removes every row with this id.
    pub fn remove(&mut self, id: &str) {
        self.copy_out_id(id);
        self.spans.retain(|span| match &span.content {
            Content::Fresh(_) => true,
            Content::Written { cells, .. } => id_of(cells) != id,
        });
    }

    /// Sets one cell in every row with this id.
    pub fn set(&mut self, id: &str, column: usize, value: &str) {
        self.copy_out_id(id);
        for span in &mut self.spans {
            if let Content::Written { cells, .. } = &mut span.content
                && id_of(cells) == id
            {
                cells.resize(cells.len().max(column + 1), None);
                cells[column] = Some(value.to_owned());
            }
        }
    }

    /// Takes the whole table as a suite's SQL left it. Each row comes with the position that it had in
    /// [`Overlay::rows`], or a higher one if it is new, and in that order.
    pub fn replace_rows(&mut self, rows: Vec<(usize, Row)>) {
        let mut old_rows = Vec::new();
        for span in std::mem::take(&mut self.spans) {
            let Content::Fresh(range) = span.content else {
                old_rows.push(span);
                continue;
            };
            for (position, label) in range.zip(span.label..) {
                old_rows.push(Span { label, content: Content::Fresh(position..position + 1) });
            }
        }
        for (position, mut cells) in rows {
            let Some(old) = old_rows.get(position) else {
                self.append(position, cells);
                continue;
            };
            // The SQL does not see columns that the session added.
            let old_cells = &old.rows(self.fresh)[0];
            cells.extend(old_cells.iter().skip(cells.len()).cloned());
            match &old.content {
                Content::Fresh(range) if cells == *old_cells => {
                    self.push_fresh(range.clone(), old.label)
                }
                Content::Fresh(range) => self.push_written(Some(range.start), old.label, cells),
                Content::Written { origin, .. } => self.push_written(*origin, old.label, cells),
            }
        }
    }

    fn untouched_ranges(&self) -> impl Iterator<Item = &Range<usize>> {
        self.spans.iter().filter_map(|span| match &span.content {
            Content::Fresh(range) => Some(range),
            Content::Written { .. } => None,
        })
    }

    fn copy_out_id(&mut self, id: &str) {
        let positions = self.fresh_positions_of(id).to_vec();
        self.copy_out(&positions);
    }

    /// Turns the untouched rows at these ascending positions into written ones, so that they can be changed.
    fn copy_out(&mut self, positions: &[usize]) {
        for span in std::mem::take(&mut self.spans) {
            let Content::Fresh(range) = &span.content else {
                self.spans.push(span);
                continue;
            };
            let label_at = |position: usize| span.label + (position - range.start);
            let mut start = range.start;
            for &position in positions.iter().filter(|it| range.contains(*it)) {
                self.push_fresh(start..position, label_at(start));
                self.push_written(Some(position), label_at(position), self.fresh[position].clone());
                start = position + 1;
            }
            self.push_fresh(start..range.end, label_at(start));
        }
    }

    /// Puts untouched rows at the end, in the last span if they continue it.
    fn push_fresh(&mut self, range: Range<usize>, label: usize) {
        if let Some(Span { label: last_label, content: Content::Fresh(last) }) =
            self.spans.last_mut()
            && last.end == range.start
            && *last_label + (last.end - last.start) == label
        {
            last.end = range.end;
        } else if !range.is_empty() {
            self.spans.push(Span { label, content: Content::Fresh(range) });
        }
    }

    fn push_written(&mut self, origin: Option<usize>, label: usize, cells: Row) {
        self.spans.push(Span { label, content: Content::Written { origin, cells } });
    }
}

impl Span {
    fn rows<'a>(&'a self, fresh: &'a [Row]) -> &'a [Row] {
        match &self.content {
            Content::Fresh(range) => &fresh[range.clone()],
            Content::Written { cells, .. } => std::slice::from_ref(cells),
        }
    }
}
