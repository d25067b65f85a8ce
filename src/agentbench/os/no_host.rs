//! Stands in for `host.rs` on a system that has no user namespaces.

use std::io;
use std::path::PathBuf;
use std::process::{Child, Stdio};

use crate::error::{Error, Result};

#[derive(Clone)]
pub enum Host {}

impl Host {
    pub fn find() -> Result<Host> {
        Err(Error::Setting("shell tasks run only in a sandbox, which needs Linux".to_owned()))
    }

    pub fn prepare(_: Option<&str>, _: impl Fn(&str)) -> Result<PathBuf> {
        Host::find().map(|host| match host {})
    }

    pub fn enter(&self, _: &[&str], _: Stdio) -> io::Result<Child> {
        match *self {}
    }
}
