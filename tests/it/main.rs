//! One test binary, so that DuckDB is linked once.

mod audit;
mod call;
mod conformance;
mod docs;
mod evaluate;
mod export;
mod generate;
mod import;
mod properties;
mod query;
mod readers;
mod rules;
mod store;
mod support;
mod update;
