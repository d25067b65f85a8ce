//! The real binary, run in a pseudo-terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use rustix::fs::{Mode, OFlags};
use rustix::io::FdFlags;
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{Winsize, tcsetwinsize};

use crate::support::Scratch;

/// A program that writes nothing for this long has hung, and its test fails with what it wrote.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Terminal {
    child: Child,
    keyboard: File,
    written: Receiver<Vec<u8>>,
    /// What the program wrote, and the test has not yet been given.
    unread: Vec<u8>,
}

/// All that a command shows in a terminal of this width, its messages included. It must succeed.
#[track_caller]
pub fn screen(scratch: &Scratch, width: u16, arguments: &[&str]) -> String {
    let (code, text) = Terminal::start(scratch, width, arguments).finish();
    assert_eq!(code, Some(0), "{arguments:?}: {text}");
    text
}

/// The text without colours and movements of the cursor.
pub fn plain(written: &str) -> String {
    regex::Regex::new(r"\x1b\[[0-9;?]*[A-Za-z]|\r").unwrap().replace_all(written, "").into_owned()
}

impl Terminal {
    /// The user's state folder is `state` in the workspace.
    pub fn start(scratch: &Scratch, width: u16, arguments: &[&str]) -> Self {
        let mut command = scratch.command(env!("CARGO_BIN_EXE_workbench"), arguments);
        command.env("XDG_STATE_HOME", scratch.path("state")).env_remove("NO_COLOR");
        Terminal::of(command, width)
    }

    pub fn of(mut command: Command, width: u16) -> Self {
        let our_end = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        rustix::io::fcntl_setfd(&our_end, FdFlags::CLOEXEC).unwrap();
        pty::grantpt(&our_end).unwrap();
        pty::unlockpt(&our_end).unwrap();
        let name = pty::ptsname(&our_end, Vec::new()).unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let its_end = rustix::fs::open(name.as_c_str(), flags, Mode::empty()).unwrap();
        let size = Winsize { ws_row: 50, ws_col: width, ws_xpixel: 0, ws_ypixel: 0 };
        tcsetwinsize(&its_end, size).unwrap();

        command.env("TERM", "xterm");
        command.stdin(its_end.try_clone().unwrap()).stdout(its_end.try_clone().unwrap());
        command.stderr(its_end.try_clone().unwrap());
        // Only a program that has the terminal for its own gets a signal from Ctrl-C.
        let take_terminal = move || -> std::io::Result<()> {
            rustix::process::setsid()?;
            Ok(rustix::process::ioctl_tiocsctty(&its_end)?)
        };
        // SAFETY: the closure makes two system calls, and neither allocates nor locks.
        unsafe { command.pre_exec(take_terminal) };
        let child = command.spawn().unwrap();

        let keyboard = File::from(our_end);
        let mut display = keyboard.try_clone().unwrap();
        let (sender, written) = mpsc::channel();
        std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(length @ 1..) = display.read(&mut bytes)
                && sender.send(bytes[..length].to_vec()).is_ok()
            {}
        });
        Terminal { child, keyboard, written, unread: Vec::new() }
    }

    pub fn press(&mut self, keys: &str) {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
    }

    /// Exactly what the program writes from here to the end of the next `mark`.
    #[track_caller]
    pub fn read_until(&mut self, mark: &str) -> String {
        loop {
            if let Some(at) = self.unread.windows(mark.len()).position(|it| it == mark.as_bytes()) {
                return String::from_utf8(self.unread.drain(..at + mark.len()).collect()).unwrap();
            }
            let has_more = self.receive();
            assert!(has_more, "no {mark:?} in:\n{}", String::from_utf8_lossy(&self.unread));
        }
    }

    /// Exactly what the program writes from here to its end.
    #[track_caller]
    pub fn read_to_end(&mut self) -> String {
        while self.receive() {}
        String::from_utf8(std::mem::take(&mut self.unread)).unwrap()
    }

    /// Waits for the program to end. Returns its exit status, and the plain text that was not yet read.
    #[track_caller]
    pub fn finish(mut self) -> (Option<i32>, String) {
        while self.receive() {}
        (self.child.wait().unwrap().code(), plain(&String::from_utf8_lossy(&self.unread)))
    }

    /// Waits for more output. Returns false once the program has closed the terminal.
    #[track_caller]
    fn receive(&mut self) -> bool {
        match self.written.recv_timeout(PATIENCE) {
            Ok(bytes) => self.unread.extend(bytes),
            Err(RecvTimeoutError::Disconnected) => return false,
            Err(RecvTimeoutError::Timeout) => {
                panic!("it hangs after:\n{}", String::from_utf8_lossy(&self.unread))
            }
        }
        true
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        drop(self.child.kill());
        drop(self.child.wait());
    }
}
