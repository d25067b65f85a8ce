//! Stands in for `machine.rs` on a system that has no user namespaces.

use std::io;
use std::path::PathBuf;
use std::process::{Child, Stdio};

use workbench_core::error::{Error, Result};

#[derive(Clone)]
pub enum Machine {}

impl Machine {
    pub fn find() -> Result<Machine> {
        Err(Error::Setting("shell tasks run only in a sandbox, which needs Linux".to_owned()))
    }

    pub fn prepare(_: Option<&str>, _: impl Fn(&str)) -> Result<PathBuf> {
        Machine::find().map(|machine| match machine {})
    }

    pub(super) fn enter(&self, _: &[&str], _: Stdio) -> io::Result<Child> {
        match *self {}
    }

    pub(super) fn holds_over(&self, _: &Child, _: u64) -> bool {
        match *self {}
    }
}
