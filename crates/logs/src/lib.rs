//! Readers of other harnesses' logs, one for each format. Such runs cannot be replayed, so their scores are their owners'.

mod atif;
mod chat;
mod fields;
mod gym;
mod harbor;
mod inspect;
mod keys;
mod lm_eval;
mod part;
mod peek;
mod table;
mod table_header;
mod table_numbers;
mod tally;
mod tau2;
mod tau_bench;

pub use gym::GymReader;
pub use harbor::HarborReader;
pub use inspect::InspectReader;
pub use lm_eval::LmEvalReader;
pub use table::TableReader;
pub use table_header::{is_plainly_scores, missing_column};
pub use tau_bench::TauBenchReader;
pub use tau2::Tau2Reader;
