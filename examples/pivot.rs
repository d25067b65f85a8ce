//! Pivots tasks by models into a Polars data frame.
//!
//! `cargo run --features polars --example pivot -- [WORKSPACE]`

use workbench::{Options, Workspace};

fn main() -> anyhow::Result<()> {
    let root = std::env::args().nth(1).unwrap_or_else(|| ".".to_owned());
    let mut workspace = Workspace::open(root, Options::default())?;
    let pivot = include_str!("../sql/examples/task_by_model.sql");
    println!("{}", workspace.query(pivot)?.into_data_frame()?);
    Ok(())
}
