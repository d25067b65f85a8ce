//! Times the HTML report in Chromium, from asking for the page to reading an episode.
//!
//! `cargo bench --bench report -- PATH...`, where each `PATH` is something to import.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/it/browser.rs"]
mod browser;
#[path = "support/runs.rs"]
mod runs;

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use browser::Browser;
use workbench::{Options, Workspace};

fn main() -> Result<()> {
    let recorded = tempfile::tempdir()?;
    for path in std::env::args().skip(1).filter(|it| !it.starts_with("--")) {
        Workspace::open(recorded.path(), Options::default())?.import(path, None)?;
    }
    measure(recorded.path())?;

    let generated = tempfile::tempdir()?;
    let solved = runs::solved_suite(generated.path())?;
    (0..155).try_for_each(|run| runs::write_run(generated.path(), &solved, run, 100))?;
    Workspace::open(generated.path(), Options::default())?;
    measure(generated.path())
}

fn measure(folder: &Path) -> Result<()> {
    let started = Instant::now();
    let written =
        Command::new(env!("CARGO_BIN_EXE_workbench")).arg("report").current_dir(folder).output()?;
    ensure!(written.status.success(), "{}", String::from_utf8_lossy(&written.stderr));
    let (writing, page) = (started.elapsed(), folder.join("report.html"));

    let browser = Browser::open(&page);
    let milliseconds =
        || browser.evaluate("performance.now()").as_f64().context("the page has no clock");
    let scores = milliseconds()?;
    browser.click("#to-tasks");
    let grid = milliseconds()?;
    browser.click("#grid td[class]:not([class=''])");
    let episode = milliseconds()?;

    let count =
        browser.evaluate("unpack('index').then(it => it.tasks.flatMap(task => task.marks).length)");
    ensure!(
        String::from_utf8_lossy(&written.stderr).contains(&format!("of {count} episodes")),
        "the page has {count} episodes"
    );
    ensure!(
        !browser.text("dialog .verdict").is_empty() && browser.console() == serde_json::json!([])
    );
    println!(
        "{count} episodes: written in {writing:.1?}, {:.1} MB; the scores show after {scores:.0} ms, the grid {:.0} ms later, an episode {:.0} ms later",
        page.metadata()?.len() as f64 / 1e6,
        grid - scores,
        episode - grid,
    );
    Ok(())
}
