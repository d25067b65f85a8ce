//! One running sandbox. `start.sh` builds it, and `init.py` answers from inside.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdin};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value, json};

use super::Machine;

pub const COMMAND_SECONDS: u64 = 30;
/// After this much silence, v0.2 stops waiting for a command.
const SILENCE_SECONDS: u64 = 5;
const SCRIPT_SECONDS: u64 = 60;
const DISK_MIB: u64 = 512;
const MEMORY_MIB: u64 = 1024;
/// The most of the machine's memory that a sandbox may take. Its disk is in memory too.
pub const MAX_BYTES: u64 = (MEMORY_MIB + DISK_MIB) << 20;
const MAX_REPLY_BYTES: u64 = 1 << 20;
const WATCH_INTERVAL: Duration = Duration::from_millis(200);

pub struct Sandbox {
    requests: Option<ChildStdin>,
    replies: Receiver<Response>,
    is_out_of_memory: Arc<AtomicBool>,
    killer: Killer,
    watchdog: Option<JoinHandle<()>>,
}

/// Tells a sandbox's watchdog thread how long to let it end by itself before killing it.
#[derive(Clone)]
pub struct Killer(Sender<Duration>);

/// A guard that kills the sandbox when it is dropped, unless it was disarmed.
pub struct KillGuard(Option<Killer>);

/// What is kept of what a script prints.
#[derive(serde::Serialize)]
pub enum Capture {
    Nothing,
    Output,
    OutputAndErrors,
}

impl Killer {
    pub fn arm(&self) -> KillGuard {
        KillGuard(Some(self.clone()))
    }

    fn end_within(&self, grace: Duration) {
        // It fails only if the sandbox has ended already.
        let _ = self.0.send(grace);
    }
}

impl KillGuard {
    pub fn disarm(mut self) {
        self.0 = None;
    }
}

impl Drop for KillGuard {
    fn drop(&mut self) {
        if let Some(killer) = &self.0 {
            killer.end_within(Duration::ZERO);
        }
    }
}

/// What `init.py` answers to a request.
#[derive(Deserialize)]
pub struct Response {
    pub is_ok: bool,
    pub output: String,
}

/// Files and folders of a sandbox, by their absolute paths.
pub type Files = BTreeMap<PathBuf, File>;

#[derive(Clone, Deserialize)]
pub struct File {
    /// Its kind and its permissions, as `stat` gives them.
    pub mode: u32,
    pub owner: u32,
    /// Empty unless it is a regular file.
    pub content: Vec<u8>,
}

impl Sandbox {
    pub fn start(machine: &Machine) -> Result<Sandbox, String> {
        let mut errors = tempfile::tempfile().map_err(|cause| cause.to_string())?;
        let started = errors.try_clone().and_then(|errors| Sandbox::spawn(machine.clone(), errors));
        let mut sandbox = started.map_err(|cause| format!("it cannot start: {cause}"))?;
        sandbox.ask(&json!(include_str!("init.py"))).map(|_| sandbox).map_err(|cause| {
            let mut said = String::new();
            drop(errors.rewind().and_then(|()| errors.read_to_string(&mut said)));
            let said = if said.is_empty() { &cause } else { said.trim() };
            format!("it cannot start ({said}); it needs Linux 5.14 or later, with user namespaces allowed")
        })
    }

    /// Runs a command line as root, in a new process and not in the agent's shell.
    pub fn run(&mut self, arguments: &[&str], kept: Capture) -> Result<Response, String> {
        self.ask(&json!({"arguments": arguments, "seconds": SCRIPT_SECONDS, "kept": kept}))
    }

    /// Types a script into the agent's shell. The response is not ok if no prompt followed.
    pub fn type_script(
        &mut self,
        script: &str,
        waits_for_prompt: bool,
    ) -> Result<Response, String> {
        let silence = if waits_for_prompt { COMMAND_SECONDS } else { SILENCE_SECONDS };
        self.ask(&json!({"script": script, "seconds": COMMAND_SECONDS, "silence": silence}))
    }

    /// Reads all that is at or under these paths, without any program of the sandbox's. It is `None` if one is
    /// missing or huge.
    pub fn read_files(&mut self, paths: &[&str]) -> Result<Option<Files>, String> {
        let reply = self.ask(&json!({"paths": paths}))?;
        Ok(if reply.is_ok { serde_json::from_str(&reply.output).ok() } else { None })
    }

    /// Protects the first process, so that the agent cannot forge its responses. `find /` then fails on `/proc/1`,
    /// which upstream's checks cannot bear.
    pub fn seal(&mut self) -> Result<(), String> {
        if self.ask(&json!({"seal": true}))?.is_ok {
            Ok(())
        } else {
            Err("The sandbox's first process cannot be protected".to_owned())
        }
    }

    pub fn killer(&self) -> Killer {
        self.killer.clone()
    }

    fn ask(&mut self, request: &Value) -> Result<Response, String> {
        let is_sent = self
            .requests
            .as_mut()
            .is_some_and(|it| it.write_all(format!("{request}\n").as_bytes()).is_ok());
        let timeout = Duration::from_secs(SCRIPT_SECONDS + 30);
        if is_sent && let Ok(reply) = self.replies.recv_timeout(timeout) {
            return Ok(reply);
        }
        if self.is_out_of_memory.load(Ordering::Relaxed) {
            return Err(format!("The sandbox was ended for using over {MEMORY_MIB} MiB of memory"));
        }
        Err("The sandbox stopped answering".to_owned())
    }

    /// Starts the sandbox from its watchdog thread, since bubblewrap dies with the thread that started it.
    fn spawn(machine: Machine, errors: fs::File) -> io::Result<Sandbox> {
        let (tell_pipes, pipes) = mpsc::channel();
        let (stop, stop_requests) = mpsc::channel();
        let is_out_of_memory = Arc::new(AtomicBool::new(false));
        let flag = is_out_of_memory.clone();
        let watchdog = thread::Builder::new().spawn(move || {
            let limits = [DISK_MIB, MEMORY_MIB].map(|it| it.to_string());
            match machine.enter(
                &["sh", "-c", include_str!("start.sh"), "sh", &limits[0], &limits[1]],
                errors.into(),
            ) {
                Ok(mut child) => {
                    drop(tell_pipes.send(Ok((child.stdin.take(), child.stdout.take()))));
                    watch(&machine, child, &stop_requests, &flag);
                }
                Err(cause) => drop(tell_pipes.send(Err(cause))),
            }
        })?;
        let (requests, output) = pipes.recv().map_err(io::Error::other)??;
        let (tell_reply, replies) = mpsc::channel();
        let mut output = BufReader::new(output.ok_or(io::ErrorKind::BrokenPipe)?);
        thread::Builder::new().spawn(move || {
            let mut next = || {
                let mut line = String::new();
                output.by_ref().take(MAX_REPLY_BYTES).read_line(&mut line).ok()?;
                tell_reply.send(serde_json::from_str(&line).ok()?).ok()
            };
            while next().is_some() {}
        })?;
        Ok(Sandbox {
            requests,
            replies,
            is_out_of_memory,
            killer: Killer(stop),
            watchdog: Some(watchdog),
        })
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        self.requests = None;
        // Left to end by itself, it does so only after every process inside has.
        self.killer.end_within(Duration::from_secs(2));
        drop(self.watchdog.take().map(JoinHandle::join));
    }
}

/// Ends the sandbox when it is told to, or when the sandbox holds too much memory.
fn watch(
    machine: &Machine,
    mut child: Child,
    stop_requests: &Receiver<Duration>,
    is_out_of_memory: &AtomicBool,
) {
    let grace = loop {
        match stop_requests.recv_timeout(WATCH_INTERVAL) {
            Err(RecvTimeoutError::Timeout) if machine.holds_over(&child, MEMORY_MIB << 20) => {
                is_out_of_memory.store(true, Ordering::Relaxed);
                break Duration::ZERO;
            }
            Err(RecvTimeoutError::Timeout) => {}
            asked => break asked.unwrap_or_default(),
        }
    };
    let deadline = Instant::now() + grace;
    while matches!(child.try_wait(), Ok(None)) && Instant::now() < deadline {
        thread::sleep(Duration::from_millis(2));
    }
    drop(child.kill().and_then(|()| child.wait()));
}
