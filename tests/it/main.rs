//! One test binary, so that DuckDB is linked once.

mod audit;
mod browser;
mod call;
mod conformance;
mod costs;
mod docs;
mod evaluate;
mod explain;
mod export;
mod figures;
mod generate;
mod import;
mod properties;
mod query;
mod readers;
mod report;
mod rules;
mod statistics;
mod store;
mod support;
mod update;
