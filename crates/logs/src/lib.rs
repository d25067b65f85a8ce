//! Readers of other harnesses' logs, one for each format. Such runs cannot be replayed, so their scores are their owners'.

mod part;
mod table;
mod table_header;
mod table_numbers;

pub use table::TableReader;
pub use table_header::{is_plainly_scores, missing_column};
