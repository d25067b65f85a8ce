//! A second process of this program, for work that may have to be killed. A thread can only be asked to stop.
//!
//! It answers each line of JSON with one, and ends itself if a request takes too long or too much memory, or if the
//! process that started it has gone.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

/// How long a helper may work on one request.
pub const TIME_LIMIT: Duration = Duration::from_secs(10);
/// How much memory a helper may use beyond what it had when it started.
pub const MEMORY_LIMIT_MIB: usize = 256;

/// The environment variable that makes this program a helper, and names its job.
const JOB_VARIABLE: &str = "WORKBENCH_HELPER_JOB";
// The exit statuses of a helper that passed a limit.
const OUT_OF_TIME: i32 = 81;
const OUT_OF_MEMORY: i32 = 82;
/// The size of a job's stack, which is enough for the deepest expression that a query of the longest allowed length can hold.
const STACK_BYTES: usize = 256 << 20;

/// Whether this program looks for [`JOB_VARIABLE`] as it starts. If not, starting it again would run its `main`.
static CAN_HELP: AtomicBool = AtomicBool::new(false);

/// A job's name, and what makes the function that answers its requests.
pub type Job = (&'static str, fn() -> Answerer);
type Answerer = Box<dyn FnMut(&str) -> String>;

/// A running helper process. Dropping this kills it.
pub struct Helper {
    child: Child,
    requests: ChildStdin,
    replies: UnboundedReceiver<String>,
}

/// Why a helper ended without an answer.
#[derive(Debug, thiserror::Error)]
pub enum Ended {
    #[error("was stopped after {} seconds", TIME_LIMIT.as_secs())]
    OutOfTime,
    #[error("was stopped for using over {MEMORY_LIMIT_MIB} MiB of memory")]
    OutOfMemory,
    #[error("could not be run")]
    Crashed,
}

impl Helper {
    pub fn start(job: &str) -> io::Result<Helper> {
        if !CAN_HELP.load(Ordering::Relaxed) {
            return Err(io::Error::other(
                "with the `bundled` feature, `main` must start with `workbench::init()`",
            ));
        }
        // This path still leads to the running program after an upgrade has replaced its file.
        let program = if cfg!(target_os = "linux") {
            "/proc/self/exe".into()
        } else {
            std::env::current_exe()?
        };
        let mut command = Command::new(program);
        // The flag makes any program that only loaded this library fail at once.
        command
            .arg("--workbench-helper")
            .env(JOB_VARIABLE, job)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        // Ctrl-C is for the parent, which would otherwise blame the query for it.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut child = command.spawn()?;
        let requests = child.stdin.take().ok_or(io::ErrorKind::BrokenPipe)?;
        let output = child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?;
        let (forward, replies) = unbounded_channel();
        thread::Builder::new().spawn(move || {
            BufReader::new(output)
                .lines()
                .map_while(Result::ok)
                .try_for_each(|line| forward.send(line))
        })?;
        Ok(Helper { child, requests, replies })
    }

    /// Sends a request and waits for its answer. It takes the helper and hands it back, so that giving up on the answer
    /// kills the work.
    pub async fn ask<T: DeserializeOwned>(
        mut self,
        request: &impl Serialize,
    ) -> Result<(Helper, T), Ended> {
        let line = serde_json::to_string(request).map_err(|_| Ended::Crashed)? + "\n";
        if self.requests.write_all(line.as_bytes()).is_ok()
            && let Some(reply) = self.replies.recv().await
        {
            return Ok((self, serde_json::from_str(&reply).map_err(|_| Ended::Crashed)?));
        }
        Err(match self.child.wait().ok().and_then(|status| status.code()) {
            Some(OUT_OF_TIME) => Ended::OutOfTime,
            Some(OUT_OF_MEMORY) => Ended::OutOfMemory,
            _ => Ended::Crashed,
        })
    }
}

impl Drop for Helper {
    fn drop(&mut self) {
        drop(self.child.kill().and_then(|()| self.child.wait()));
    }
}

/// Does the job that this process was started for, and exits. It returns only if the process is not a helper.
pub fn serve_if_asked(jobs: &[Job]) {
    CAN_HELP.store(true, Ordering::Relaxed);
    let asked = std::env::var(JOB_VARIABLE).unwrap_or_default();
    if let Some((_, job)) = jobs.iter().find(|job| job.0 == asked) {
        std::process::exit(serve(*job).unwrap_or(1));
    }
}

/// Answers requests until the input ends or one passes a limit, and returns the exit status. One thread reads, one
/// works, and this one watches the clock and the memory.
fn serve(job: fn() -> Answerer) -> io::Result<i32> {
    let memory = || memory_stats::memory_stats().map_or(0, |it| it.physical_mem);
    let ceiling = memory() + (MEMORY_LIMIT_MIB << 20);
    let (forward, requests) = mpsc::channel();
    let (assign, work) = mpsc::channel::<String>();
    let (answer, answers) = mpsc::channel();
    thread::Builder::new().spawn(move || {
        drop(io::stdin().lines().map_while(Result::ok).try_for_each(|line| forward.send(line)));
        std::process::exit(0)
    })?;
    thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        let mut reply_to = job();
        work.iter().try_for_each(|request| answer.send(reply_to(&request)))
    })?;
    for request in requests {
        assign.send(request).map_err(io::Error::other)?;
        let started = Instant::now();
        let reply = loop {
            match answers.recv_timeout(Duration::from_millis(2)) {
                Err(RecvTimeoutError::Timeout) if memory() > ceiling => return Ok(OUT_OF_MEMORY),
                Err(RecvTimeoutError::Timeout) if started.elapsed() > TIME_LIMIT => {
                    return Ok(OUT_OF_TIME);
                }
                Err(RecvTimeoutError::Timeout) => {}
                other => break other.map_err(io::Error::other)?,
            }
        };
        io::stdout().write_all((reply + "\n").as_bytes())?;
    }
    Ok(0)
}
