//! Any program that speaks MCP, as an [`Agent`]. It is started once for each episode, and is not sandboxed.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::{Map, Value, json};
use tokio::sync::OnceCell;
use workbench_core::episode::Reply;
use workbench_core::json::object;
use workbench_core::redaction::redacted;

use super::Server;
use super::http::{LOOPBACK, Listener};
use super::process::{ProcessTree, shell};
use super::provider_faults::provider_outage;
use crate::secrets::Variables;
use crate::{Agent, Ending, Episode, Outage};

/// How much of the end of its standard output is the final answer, and of each output the cause of a failure.
const ANSWER_BYTES: u64 = 1 << 20;
const CAUSE_BYTES: u64 = 2 << 10;
const NEVER_CONNECTED: &str = "the command never connected to its MCP server, on any task, so it is not scored; see that it reads \
     `WORKBENCH_MCP_URL`, or give a baseline that does nothing a name that starts with `scripted-`";
const NEVER_CALLED: &str = "the command connected, but made no call on any task, so it is not scored; see that it is allowed to use \
     the tools, or give a baseline that does nothing a name that starts with `scripted-`";

/// An agent that is a shell command. It is started once for each episode, and reaches the tools over MCP.
pub struct CommandAgent {
    command_line: String,
    secrets: Vec<String>,
    listener: OnceCell<Listener>,
    /// Whether it may have been left without its tools by mistake.
    may_be_miswired: bool,
    /// How many times it succeeded without ever reaching its server.
    pub num_never_connected: Arc<AtomicU64>,
}

impl CommandAgent {
    /// The line is run by the shell as it stands. A task reaches it as data, and never as a part of the line.
    pub fn new(command_line: impl Into<String>) -> Self {
        let secrets = Variables::load(&[Path::new(".")]).secrets();
        CommandAgent {
            command_line: command_line.into(),
            secrets,
            listener: OnceCell::new(),
            may_be_miswired: true,
            num_never_connected: Arc::default(),
        }
    }

    /// For a command that is sure to have its tools, so that it is scored even if it never calls one.
    pub fn surely_wired(self) -> Self {
        CommandAgent { may_be_miswired: false, ..self }
    }

    /// Runs the command on one episode. The outer error is a failure to start it or to read what it wrote.
    async fn run(&self, episode: &Episode) -> io::Result<Result<Ending, Outage>> {
        let server = Server::new(episode);
        let folder = tempfile::Builder::new().prefix("workbench-agent-").tempdir()?;
        let address =
            self.listener.get_or_try_init(|| Listener::listen(LOOPBACK)).await?.add(&server)?;
        let [config, input, output, errors] =
            ["mcp.json", "request", "output", "errors"].map(|name| folder.path().join(name));
        fs::write(
            &config,
            json!({"mcpServers": {"workbench": {"type": "http", "url": address.url}}}).to_string(),
        )?;
        fs::write(&input, &episode.task().request)?;

        // Files, since a pipe that a stray child keeps open would never end.
        let mut command = shell(&self.command_line);
        command
            .stdin(File::open(&input)?)
            .stdout(File::create(&output)?)
            .stderr(File::create(&errors)?);
        command.env("WORKBENCH_MCP_CONFIG", &config).env_remove("WORKBENCH_STORE").envs([
            ("WORKBENCH_MCP_URL", address.url.as_str()),
            ("WORKBENCH_REQUEST", &episode.task().request),
            ("WORKBENCH_SYSTEM_PROMPT", episode.system_prompt()),
            ("WORKBENCH_TASK_ID", &episode.task().task_id),
            ("WORKBENCH_TRIAL", &episode.trial().to_string()),
        ]);
        let status = ProcessTree::start(&mut command, &address.url)?.wait().await?;

        let is_untouched = episode.is_untouched().await;
        if is_untouched && self.may_be_miswired {
            episode.log().suspected_setup_fault =
                Some(if server.was_connected() { NEVER_CALLED } else { NEVER_CONNECTED });
        }
        if status.success() {
            if self.may_be_miswired && !server.was_connected() {
                self.num_never_connected.fetch_add(1, Ordering::Relaxed);
            }
            let written = self.read_tail(&output, ANSWER_BYTES)?;
            return Ok(Ok(answer(episode, &written).await));
        }
        // Some programs report their provider's errors on standard output.
        let output_tails =
            [self.read_tail(&errors, CAUSE_BYTES)?, self.read_tail(&output, CAUSE_BYTES)?];
        let mut cause = status.to_string();
        for text in output_tails.iter().filter(|it| !it.is_empty()) {
            cause = format!("{cause}: {text}");
        }
        // The shell's own statuses for a program that it cannot find or run.
        if !server.was_connected() && matches!(status.code(), Some(126 | 127)) {
            return Ok(Err(Outage::Fatal(format!("the command cannot start; {cause}"))));
        }
        if let Some(outage) = provider_outage(&output_tails, &cause) {
            return Ok(Err(outage));
        }
        if !is_untouched {
            return Ok(Ok(Ending::Failed(format!("The command ended with {cause}"))));
        }
        // Agents connect before they first ask their model, so a visit does not show that the model ever answered.
        let stage = if server.was_connected() { "made a call" } else { "reached the server" };
        Ok(Err(Outage::Passing(format!("the command ended before it {stage}, with {cause}"))))
    }

    /// The last `length` bytes of a file, as text with no secrets.
    fn read_tail(&self, path: &Path, length: u64) -> io::Result<String> {
        let mut file = File::open(path)?;
        let mut bytes = Vec::new();
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(length)))?;
        file.take(length).read_to_end(&mut bytes)?;
        Ok(redacted(String::from_utf8_lossy(&bytes).trim(), &self.secrets))
    }
}

/// Reads a command's output as its last reply. A command may end without a word, and may print a log of the calls that
/// it made, so neither of those is a flaw.
async fn answer(episode: &Episode, written: &str) -> Ending {
    let reply = Reply::from_text(written);
    let ending = Ending::Answered(reply.text.clone());
    let may_be_log = !reply.text.is_empty() && !episode.is_untouched().await;
    let is_flawed = !written.is_empty() && !may_be_log && episode.flaw_of(&reply).is_some();
    // In a game that is played in text, a reply would be taken for a move.
    if is_flawed && episode.turn().await.is_some_and(|it| !it.reads_text) {
        episode.step(reply).await;
    }
    ending
}

impl Agent for CommandAgent {
    async fn solve(&self, episode: &Episode) -> Result<Ending, Outage> {
        self.run(episode).await.unwrap_or_else(|cause| {
            Err(Outage::Passing(format!("the command cannot start: {cause}")))
        })
    }

    fn secrets(&self) -> Vec<String> {
        self.secrets.clone()
    }

    fn settings(&self) -> Map<String, Value> {
        object(json!({"agent_command": redacted(&self.command_line, &self.secrets)}))
    }
}
