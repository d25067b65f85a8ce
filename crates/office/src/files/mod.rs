//! Upstream's files, from bytes to typed values and back. Nothing here runs a tool or opens the store.

pub mod cases;
mod dump;
pub mod gym;
pub mod items;
pub mod layout;
pub mod own;
pub mod results;
pub mod sandbox_files;
mod speech;
pub mod suite;
pub mod suite_files;
pub mod summary;
pub mod task_lines;
pub mod traces;
