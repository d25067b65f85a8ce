//! Finds a table's fresh rows by their ids, so that a write need not scan the table.

use std::sync::OnceLock;

use super::Row;
use super::table::id_of;

/// The positions of a table's rows, sorted by id. They are worked out on first use, so every call must pass the
/// same rows.
#[derive(Clone, Debug, Default)]
pub(super) struct IdIndex(OnceLock<Vec<usize>>);

impl IdIndex {
    /// Every position, by its row's id as text. Rows with the same id keep their order.
    pub fn sorted(&self, rows: &[Row]) -> &[usize] {
        self.0.get_or_init(|| {
            let mut positions: Vec<usize> = (0..rows.len()).collect();
            positions.sort_by_key(|position| id_of(&rows[*position]));
            positions
        })
    }

    /// The positions of the rows with this id, in order.
    pub fn positions_of(&self, rows: &[Row], id: &str) -> &[usize] {
        let sorted = self.sorted(rows);
        let start = sorted.partition_point(|position| id_of(&rows[*position]) < id);
        let matches = sorted[start..].iter().take_while(|position| id_of(&rows[**position]) == id);
        &sorted[start..start + matches.count()]
    }
}

/// An index follows from its rows, so it has no say in whether two sandboxes are equal.
impl PartialEq for IdIndex {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for IdIndex {}
