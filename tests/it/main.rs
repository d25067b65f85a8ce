//! One test binary, so that DuckDB is linked once.

mod audit;
mod browser;
mod call;
mod conformance;
mod costs;
mod docs;
mod endpoints;
mod evaluate;
mod explain;
mod export;
mod figures;
mod generate;
mod import;
mod mcp;
mod mock;
mod properties;
mod query;
mod readers;
mod report;
mod rules;
mod run;
mod statistics;
mod store;
mod support;
mod update;
