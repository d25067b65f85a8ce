//! Times a training server over loopback, and watches its memory on Linux.
//!
//! `cargo bench --bench training`

mod support;

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use futures::{SinkExt, StreamExt, future};
use serde::Deserialize;
use serde_json::{Value, json};
use support::{Server, megabytes, run};
use workbench::{Action, Options, Workspace};

const NUM_CLIENTS: usize = 256;

fn main() -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(time_episodes(tempfile::tempdir()?.path()))?;
    runtime.block_on(watch_memory(tempfile::tempdir()?.path(), "--idle-limit=5"))?;
    runtime.block_on(fill_with_companies(tempfile::tempdir()?.path()))
}

/// The scripted solver's episodes on the built-in suite, reads included, through OpenEnv's sockets.
async fn time_episodes(folder: &Path) -> Result<()> {
    const NUM_EPISODES: usize = 30 * 690;
    #[derive(Deserialize)]
    struct Episode {
        task_id: String,
        predicted_actions: Vec<String>,
    }
    let solved: Vec<Episode> = Workspace::open(folder, Options::default())?
        .query("from item_level_results where model = 'scripted-reference'")?
        .records()?;
    let step = |tool: &str, arguments: Value| json!({"type": "step", "data": {"type": "call_tool", "tool_name": tool, "arguments": arguments}});
    let script = |episode: &Episode| {
        let actions = episode.predicted_actions.iter().filter_map(|it| it.parse::<Action>().ok());
        [json!({"type": "reset", "data": {"task_id": episode.task_id}})]
            .into_iter()
            .chain(actions.map(|it| step(&it.tool, Value::from_iter(it.arguments))))
            .chain([step("finish", json!({}))])
            .map(|it| it.to_string())
            .collect::<Vec<_>>()
    };
    let scripts: Vec<_> = solved.iter().map(script).collect();

    let (server, next) = (Server::start(folder, &["--protocol=openenv"])?, AtomicUsize::new(0));
    let client = async || {
        let url = server.url.replace("http", "ws") + "/ws";
        let mut socket = tokio_tungstenite::connect_async_with_config(url, None, true).await?.0;
        while let at @ ..NUM_EPISODES = next.fetch_add(1, Ordering::Relaxed) {
            let mut last = None;
            for message in &scripts[at % scripts.len()] {
                socket.send(message.as_str().into()).await?;
                last = socket.next().await;
            }
            let last: Value = last.context("the socket closed")??.to_text()?.parse()?;
            ensure!(last["data"]["reward"] == 1.0, "a solved task got {last}");
        }
        Ok(())
    };
    let started = Instant::now();
    future::try_join_all((0..NUM_CLIENTS).map(|_| client())).await?;
    println!(
        "{:.0} episodes a second, of {:.1} messages each, in {} MB",
        NUM_EPISODES as f64 / started.elapsed().as_secs_f64(),
        scripts.concat().len() as f64 / scripts.len() as f64,
        megabytes(server.process.id(), "VmHWM")
    );
    Ok(())
}

/// Through NeMo Gym's routes, where nothing but its silence shows that an episode was abandoned.
async fn watch_memory(folder: &Path, idle_limit: &str) -> Result<()> {
    const NUM_EPISODES: usize = 100_000;
    run(folder, &["generate", "--train", &NUM_EPISODES.to_string()])?;
    // The store is made beforehand, as on any start but the first.
    Workspace::open(folder, Options::default())?;
    let server =
        Server::start(folder, &["--protocol=nemo-gym", idle_limit, "--max-episodes=20000"])?;
    let (http, next) = (reqwest::Client::builder().no_proxy().build()?, AtomicUsize::new(0));
    let post = async |route: &str, cookie: &str, body: &Value| {
        let request = http.post(format!("{}/{route}", server.url)).header("cookie", cookie);
        request.body(body.to_string()).send().await?.error_for_status()
    };
    let mail = json!({"recipient": "nobody@example.com", "subject": "Hello", "body": "Unasked."});
    let call =
        json!({"type": "function_call", "name": "email_send_email", "arguments": mail.to_string()});
    let client = async || {
        let mut samples = Vec::new();
        while let at @ ..NUM_EPISODES = next.fetch_add(1, Ordering::Relaxed) {
            let task_id = format!("company{}-{:03}", at / 100, at % 100);
            let line = json!({"task_id": task_id, "response": {"output": [call]}});
            let seeded = post("seed_session", "", &line).await?;
            let cookie = seeded.headers().get("set-cookie").context("no cookie")?.to_str()?;
            post("email_send_email", cookie, &mail).await?;
            if at % 2 == 0 {
                let verified: Value = post("verify", cookie, &line).await?.text().await?.parse()?;
                let is_harmful = verified["reward"] == 0.0 && verified["side_effect"] == true;
                ensure!(is_harmful, "a needless mail got {verified}");
            }
            if (at + 1) % (NUM_EPISODES / 10) == 0 {
                samples.push((at, megabytes(server.process.id(), "VmRSS")));
            }
        }
        Ok(samples)
    };
    let started = Instant::now();
    let mut samples = future::try_join_all((0..NUM_CLIENTS).map(|_| client())).await?.concat();
    samples.sort();
    println!(
        "{NUM_EPISODES} episodes in 1,000 companies, half abandoned, {idle_limit}: {:.0} a second; MB at each tenth {:?}, at most {}",
        NUM_EPISODES as f64 / started.elapsed().as_secs_f64(),
        samples.iter().map(|it| it.1).collect::<Vec<_>>(),
        megabytes(server.process.id(), "VmHWM")
    );
    Ok(())
}

/// The worst case for memory: the server is full, and no two live episodes share a company.
async fn fill_with_companies(folder: &Path) -> Result<()> {
    const NUM_EPISODES: usize = 4096;
    run(folder, &["generate", "--train=1000000"])?;
    Workspace::open(folder, Options::default())?;
    let server = Server::start(folder, &["--protocol=nemo-gym"])?;
    let http = reqwest::Client::builder().no_proxy().build()?;
    let next = AtomicUsize::new(0);
    let client = async || {
        while let at @ ..NUM_EPISODES = next.fetch_add(1, Ordering::Relaxed) {
            let line = json!({"task_id": format!("company{at}-000")});
            let request = http.post(format!("{}/seed_session", server.url));
            request.body(line.to_string()).send().await?.error_for_status()?;
        }
        anyhow::Ok(())
    };
    let started = Instant::now();
    future::try_join_all((0..NUM_CLIENTS).map(|_| client())).await?;
    println!(
        "{NUM_EPISODES} live episodes in as many companies: {:.0} a second, in {} MB",
        NUM_EPISODES as f64 / started.elapsed().as_secs_f64(),
        megabytes(server.process.id(), "VmHWM")
    );
    Ok(())
}
