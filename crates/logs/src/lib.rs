//! Readers of other harnesses' logs, one for each format. Such runs cannot be replayed, so their scores are their owners'.

mod inspect;
mod part;

pub use inspect::InspectReader;
