//! Times the HTML report in Chromium, from asking for the page to reading an episode.
//!
//! `cargo bench --bench report` opens that of 100,000 generated episodes, and of the real ones if
//! `WORKBENCH_REFERENCE` is set.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/it/browser.rs"]
mod browser;
mod support;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use browser::Browser;
use support::runs::Runs;
use support::{real, run};

fn main() -> Result<()> {
    if let Some(reference) = real::reference() {
        measure(real::import_all(&reference)?.path())?;
    }
    measure(Runs::write(100_000)?.root())
}

fn measure(folder: &Path) -> Result<()> {
    let written = run(folder, &["report"])?;
    let page = folder.join("report.html");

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
        written.stderr.contains(&format!("of {count} episodes")),
        "the page has {count} episodes"
    );
    ensure!(
        !browser.text("dialog .verdict").is_empty() && browser.console() == serde_json::json!([])
    );
    println!(
        "{count} episodes: {:.1} MB; the scores show after {scores:.0} ms, the grid {:.0} ms later, an episode {:.0} ms later",
        page.metadata()?.len() as f64 / 1e6,
        grid - scores,
        episode - grid,
    );
    Ok(())
}
