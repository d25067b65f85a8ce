//! What the program knows of particular benchmarks.

pub mod views;
