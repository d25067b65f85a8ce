//! WorkBench's own commands and figures, and the files that it writes in upstream's formats.

pub mod audit;
pub mod call;
pub mod export;
pub mod figures;
pub mod generate;
mod items;
mod library;
mod suites;
mod summary;
pub mod training;
pub mod training_set;
pub mod upstream;
