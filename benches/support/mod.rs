//! Starts `workbench`, and watches its memory on Linux.

use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Result, ensure};

pub fn spawn(folder: &Path, arguments: &[&str]) -> Result<Child> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_workbench"));
    Ok(command
        .args(arguments)
        .current_dir(folder)
        .env_remove("WORKBENCH_STORE")
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?)
}

pub fn watch(mut child: Child, mut sample: impl FnMut(u32)) -> Result<()> {
    loop {
        if let Some(status) = child.try_wait()? {
            ensure!(status.success(), "the command failed");
            return Ok(());
        }
        sample(child.id());
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// Fails unless the query, which gives one truth value, gives true. No time is reported before its answer is checked.
pub fn check(folder: &Path, sql: &str) -> Result<()> {
    let output = spawn(folder, &["query", "--strict", "--format=csv", sql])?.wait_with_output()?;
    ensure!(output.stdout.ends_with(b"\ntrue\n"), "this does not hold: {sql}");
    Ok(())
}

pub fn megabytes(process: u32, measure: &str) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).unwrap_or_default();
    let kilobytes = status
        .lines()
        .find(|line| line.starts_with(measure))
        .and_then(|line| line.split_whitespace().nth(1)?.parse::<u64>().ok());
    kilobytes.unwrap_or(0) / 1024
}
