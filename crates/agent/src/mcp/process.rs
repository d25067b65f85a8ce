//! A shell command that leaves no process behind.

use std::process::{ExitStatus, Stdio};

use tokio::process::{Child, Command};

/// A running command and all that it started. Dropping it kills them all.
pub struct ProcessTree {
    child: Child,
    /// Leads the process group, and kills it when its input ends. That happens however this process dies.
    _watchdog: Option<Child>,
    group: Option<u32>,
    /// A text in the environment of all these processes, and of no other.
    mark: String,
}

pub fn shell(command_line: &str) -> Command {
    let (program, flag) = if cfg!(windows) { ("cmd", "/C") } else { ("sh", "-c") };
    let mut command = Command::new(program);
    command.args([flag, command_line]).kill_on_drop(true);
    command
}

impl ProcessTree {
    pub fn start(command: &mut Command, mark: &str) -> std::io::Result<ProcessTree> {
        #[cfg(unix)]
        let watchdog = {
            let script = "trap '' HUP INT TERM; read _; kill -s KILL 0";
            let watchdog = shell(script)
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .process_group(0)
                .spawn()?;
            command.process_group(watchdog.id().and_then(|id| id.try_into().ok()).unwrap_or(0));
            Some(watchdog)
        };
        #[cfg(not(unix))]
        let watchdog = None;
        let group = watchdog.as_ref().and_then(Child::id);
        Ok(ProcessTree {
            child: command.spawn()?,
            _watchdog: watchdog,
            group,
            mark: mark.to_owned(),
        })
    }

    pub async fn wait(&mut self) -> std::io::Result<ExitStatus> {
        self.child.wait().await
    }
}

#[cfg(unix)]
impl Drop for ProcessTree {
    fn drop(&mut self) {
        use rustix::process::{Pid, Signal, kill_process, kill_process_group};

        // Either call fails only for a process that has already gone.
        if let Some(group) = self.group.and_then(|id| Pid::from_raw(id.try_into().ok()?)) {
            let _ = kill_process_group(group, Signal::KILL);
        }
        // One that has left the group still has the environment, which Linux shows.
        let member = |entry: std::fs::DirEntry| {
            let id = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
            String::from_utf8_lossy(&std::fs::read(entry.path().join("environ")).ok()?)
                .contains(&self.mark)
                .then_some(id)
        };
        for id in std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(member) {
            let _ = kill_process(id, Signal::KILL);
        }
    }
}
