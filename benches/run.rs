//! Times whole runs against a loopback mock, and MCP calls, with the memory that they take on Linux.
//!
//! `cargo bench --bench run`

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/it/mock.rs"]
mod mock;
mod support;

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use mock::Mock;
use serde::Deserialize;
use serde_json::json;
use support::{check, megabytes, spawn, watch};
use workbench::{Generated, Options, Workspace};

fn main() -> Result<()> {
    if let Ok(url) = std::env::var("WORKBENCH_MCP_URL") {
        return act_as_agent(&url);
    }
    for (delay, workers, agent_loop) in [(0, 16, "native"), (0, 16, "text"), (200, 64, "native")] {
        time_suite(Duration::from_millis(delay), workers, agent_loop)?;
    }
    time_calls()?;
    watch_memory()
}

fn time_suite(delay: Duration, workers: u32, agent_loop: &str) -> Result<()> {
    #[derive(Deserialize)]
    struct Episode {
        task: String,
        predicted_actions: Vec<String>,
    }
    let folder = workspace()?;
    let solver = "from item_level_results where model = 'scripted-reference'";
    let script: Vec<Episode> =
        Workspace::open(folder.path(), Options::default())?.query(solver)?.records()?;
    let mock = Mock::playing(
        script.into_iter().map(|it| (it.task, it.predicted_actions)).collect(),
        delay,
    );
    let flags = [
        "run",
        "--model=mock",
        // The mock's token counts are made up.
        "--allow-cut-prompts",
        "--base-url",
        &mock.url,
        "--loop",
        agent_loop,
        "--workers",
        &workers.to_string(),
    ];
    let cost = support::run(folder.path(), &flags)?.cost;
    let seconds = cost.time.as_secs_f64();
    let peak = cost.megabytes;
    let num_requests = mock.take_log().len();
    check(
        folder.path(),
        "select correct = 690 from leaderboard where model = 'mock' and rules = '2026'",
    )?;
    let ideal = num_requests as f64 * delay.as_secs_f64() / f64::from(workers);
    println!(
        "{agent_loop}, {delay:?} replies, {workers} workers: {seconds:.2} s (ideal {ideal:.2}), {peak} MB, {num_requests} requests"
    );
    Ok(())
}

fn time_calls() -> Result<()> {
    let folder = workspace()?;
    let mut server =
        spawn(folder.path(), &["serve", "--task=calendar-000", "--http", "--max-calls=10000"])?;
    let url = BufReader::new(server.stdout.take().context("no output")?)
        .lines()
        .next()
        .context("no URL")??;
    let http = client();
    for tool in ["calendar_search_events", "email_search_emails"] {
        let time = |_| {
            let started = Instant::now();
            call(&http, &url, tool).map(|()| started.elapsed())
        };
        let mut times = (0..2000).map(time).collect::<Result<Vec<_>>>()?;
        times.sort();
        println!(
            "{tool} over HTTP: median {:.0?}, 99th percentile {:.0?}",
            times[1000], times[1980]
        );
    }
    http.delete(&url).call()?;
    watch(server, drop)
}

/// 10,350 episodes, for each of which this program is started as the agent.
fn watch_memory() -> Result<()> {
    let (folder, agent) = (workspace()?, format!("exec '{}'", std::env::current_exe()?.display()));
    let mut samples = Vec::new();
    let run = spawn(
        folder.path(),
        &["run", "--name=bench", "--trials=15", "--workers=64", "--agent-cmd", &agent],
    )?;
    watch(run, |id| samples.push(megabytes(id, "VmRSS")))?;
    check(
        folder.path(),
        "select count(*) = 10350 from item_level_results where model = 'bench' and num_predicted_actions = 1",
    )?;
    let tenths: Vec<_> = (1..10).map(|tenth| samples[samples.len() * tenth / 10]).collect();
    println!("10,350 MCP episodes, half abandoned: MB at each tenth of the time {tenths:?}");
    Ok(())
}

/// Every other task is abandoned in the middle of a request.
fn act_as_agent(url: &str) -> Result<()> {
    call(&client(), url, "calendar_search_events")?;
    if std::env::var("WORKBENCH_TASK_ID")?.ends_with(['0', '2', '4', '6', '8']) {
        let (address, path) =
            url.trim_start_matches("http://").split_once('/').context("no path")?;
        let head = "accept: application/json, text/event-stream\r\ncontent-type: application/json\r\ncontent-length: 9999";
        write!(
            TcpStream::connect(address)?,
            "POST /{path} HTTP/1.1\r\nhost: {address}\r\n{head}\r\n\r\n{{"
        )?;
        std::process::exit(1);
    }
    Ok(client().delete(url).call().map(drop)?)
}

fn client() -> ureq::Agent {
    ureq::Agent::config_builder().proxy(None).build().into()
}

fn call(http: &ureq::Agent, url: &str, tool: &str) -> Result<()> {
    let body = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": {"query": "review"}}});
    let request = http
        .post(url)
        .header("accept", "application/json, text/event-stream")
        .content_type("application/json");
    ensure!(
        request.send(body.to_string())?.body_mut().read_to_string()?.contains("\"isError\":false")
    );
    Ok(())
}

fn workspace() -> Result<tempfile::TempDir> {
    let folder = tempfile::tempdir()?;
    Generated::new(1).write(folder.path(), false)?;
    Workspace::open(folder.path(), Options::default())?;
    Ok(folder)
}
