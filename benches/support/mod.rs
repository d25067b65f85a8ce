//! What the benchmarks share. This file starts `workbench`, and watches its memory on Linux.

#![allow(dead_code, reason = "each benchmark uses only a part")]

pub mod real;
pub mod runs;
pub mod timer;

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;

const SAMPLING_INTERVAL: Duration = Duration::from_millis(5);

/// The time that some work took, and its peak resident size, which is 0 for work in this process.
#[derive(Clone, Copy)]
pub struct Cost {
    pub time: Duration,
    pub megabytes: u64,
}

/// A command that succeeded.
pub struct Finished {
    pub cost: Cost,
    pub stdout: String,
    pub stderr: String,
}

/// A `workbench serve`, which is ended when this is dropped.
pub struct Server {
    pub url: String,
    pub process: Child,
}

impl Finished {
    /// Its cost, provided that it printed this text.
    pub fn cost_if_it_says(&self, answer: &str) -> Result<Cost> {
        let printed = format!("{}{}", self.stdout, self.stderr);
        ensure!(printed.contains(answer), "`{answer}` is missing from:\n{printed}");
        Ok(self.cost)
    }
}

impl Server {
    pub fn start(folder: &Path, flags: &[&str]) -> Result<Server> {
        let mut process = spawn(folder, &[&["serve"], flags].concat())?;
        let output = BufReader::new(process.stdout.take().context("no output")?);
        Ok(Server { url: output.lines().next().context("no URL")??, process })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        drop(self.process.kill().and_then(|()| self.process.wait()));
    }
}

/// Runs a command to its end.
pub fn run(folder: &Path, arguments: &[&str]) -> Result<Finished> {
    run_with_input(folder, arguments, "")
}

pub fn run_with_input(folder: &Path, arguments: &[&str], input: &str) -> Result<Finished> {
    run_command(command(folder, arguments)?, input)
}

/// Runs any program. The input must be short, since it is written before any output is read.
pub fn run_command(mut command: Command, input: &str) -> Result<Finished> {
    let started = Instant::now();
    let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    child.stdin.take().context("no input")?.write_all(input.as_bytes())?;
    let process = child.id();
    // Another thread samples the memory, so that its sleep does not lengthen a short command's time.
    let watcher = std::thread::spawn(move || peak_megabytes(process));
    let output = child.wait_with_output()?;
    let time = started.elapsed();
    let megabytes = watcher.join().ok().context("the memory was not measured")?;
    let stderr = String::from_utf8(output.stderr)?;
    ensure!(output.status.success(), "{command:?} failed: {stderr}");
    let stdout = String::from_utf8(output.stdout)?;
    Ok(Finished { cost: Cost { time, megabytes }, stdout, stderr })
}

/// Runs a command with a store of its own, so that it has to import the whole workspace first.
pub fn run_from_no_store(folder: &Path, arguments: &[&str]) -> Result<Finished> {
    let scratch = tempfile::tempdir()?;
    let store = format!("--store={}", scratch.path().join("new.duckdb").display());
    run(folder, &[arguments, &[store.as_str()]].concat())
}

/// The rows of a query. It goes through the command, so the store is that of the binary being measured.
pub fn records<T: DeserializeOwned>(folder: &Path, sql: &str) -> Result<Vec<T>> {
    Ok(serde_json::from_str(&run(folder, &["query", "--strict", "--format=json", sql])?.stdout)?)
}

/// Fails unless the query, which gives one truth value, gives true. No time is reported before its answer is checked.
pub fn check(folder: &Path, sql: &str) -> Result<()> {
    let finished = run(folder, &["query", "--strict", "--format=csv", sql])?;
    ensure!(finished.stdout.ends_with("\ntrue\n"), "this does not hold: {sql}");
    Ok(())
}

pub fn spawn(folder: &Path, arguments: &[&str]) -> Result<Child> {
    Ok(command(folder, arguments)?.stderr(Stdio::null()).spawn()?)
}

/// Calls `sample` with the process's id again and again, until it ends.
pub fn watch(mut child: Child, mut sample: impl FnMut(u32)) -> Result<()> {
    loop {
        if let Some(status) = child.try_wait()? {
            ensure!(status.success(), "the command failed");
            return Ok(());
        }
        sample(child.id());
        std::thread::sleep(SAMPLING_INTERVAL);
    }
}

/// A size from the process's status: `VmRSS` is what it holds, and `VmHWM` the most that it has held.
pub fn megabytes(process: u32, measure: &str) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).unwrap_or_default();
    let kilobytes = status
        .lines()
        .find(|line| line.starts_with(measure))
        .and_then(|line| line.split_whitespace().nth(1)?.parse::<u64>().ok());
    kilobytes.unwrap_or(0) / 1024
}

pub fn median<T: Copy + Ord>(mut values: Vec<T>) -> T {
    values.sort();
    values[values.len() / 2]
}

fn peak_megabytes(process: u32) -> u64 {
    let mut peak = 0;
    while Path::new(&format!("/proc/{process}")).exists() {
        std::thread::sleep(SAMPLING_INTERVAL);
        peak = peak.max(megabytes(process, "VmHWM"));
    }
    peak
}

/// The binary that `WORKBENCH_BIN` names, or else the one that was built with the benchmark.
fn command(folder: &Path, arguments: &[&str]) -> Result<Command> {
    let binary =
        std::env::var_os("WORKBENCH_BIN").unwrap_or_else(|| env!("CARGO_BIN_EXE_workbench").into());
    let mut command = Command::new(std::path::absolute(binary)?);
    command.args(arguments).current_dir(folder).env_remove("WORKBENCH_STORE");
    command.stdout(Stdio::piped());
    Ok(command)
}
