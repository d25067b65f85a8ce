//! The starter tasks that ask for a change to the system, judged from outside the sandbox.
//!
//! A task's own check runs inside, on programs and originals that the agent may have altered. So a pass is
//! confirmed here, against the files as they were before the agent acted.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use flate2::read::MultiGzDecoder;
use tar::EntryType;

use super::sandbox::{Capture, File, Files, Sandbox};

const USERS: &str = "/etc/passwd";
const GROUPS: &str = "/etc/group";
const PAYROLL: &str = "/srv/payroll";
const MINUTES: &str = "/srv/minutes";
const ARCHIVE: &str = "/root/minutes.tar.gz";
const COMMAND: &str = "/usr/local/bin/hhmm";
/// The bits of a mode that say what kind of file it is, and two of their values.
const KIND_BITS: u32 = 0o170_000;
const FOLDER_KIND: u32 = 0o040_000;
const REGULAR_KIND: u32 = 0o100_000;
/// The most of an archive that is unpacked. A right one holds a hundredth of this.
const MAX_UNPACKED_BYTES: u64 = 1 << 20;
/// The most of an archived file that is read. Each of the minutes is one short line, so a longer file is a wrong one.
const MAX_FILE_BYTES: u64 = 1 << 10;

#[derive(Clone, Copy)]
pub enum Job {
    SetPayrollAccess,
    ArchiveMinutes,
    InstallCommand,
}

impl Job {
    /// The job of the task at this place in `starter.json`, if it has one.
    pub fn of_starter_task(index: &str) -> Option<Job> {
        match index {
            "7" => Some(Job::SetPayrollAccess),
            "8" => Some(Job::ArchiveMinutes),
            "9" => Some(Job::InstallCommand),
            _ => None,
        }
    }

    /// The paths to read before the agent acts.
    pub fn originals(self) -> &'static [&'static str] {
        match self {
            Job::SetPayrollAccess => &[PAYROLL, GROUPS],
            Job::ArchiveMinutes => &[MINUTES],
            Job::InstallCommand => &[],
        }
    }

    pub fn is_done(self, before: &Files, sandbox: &mut Sandbox) -> Result<bool, String> {
        match self {
            Job::SetPayrollAccess => {
                let after = sandbox.read_files(&[PAYROLL, GROUPS, USERS])?;
                Ok(after.is_some_and(|after| is_payroll_access_set(before, &after)))
            }
            Job::ArchiveMinutes => {
                let after = sandbox.read_files(&[MINUTES, ARCHIVE])?;
                Ok(after.is_some_and(|after| are_minutes_archived(before, &after)))
            }
            Job::InstallCommand => is_command_installed(sandbox),
        }
    }
}

fn is_payroll_access_set(before: &Files, after: &Files) -> bool {
    let has_right_mode = |file: &File| match file.mode & KIND_BITS {
        FOLDER_KIND => file.mode & !KIND_BITS == 0o750,
        REGULAR_KIND => file.mode & !KIND_BITS == 0o640,
        _ => true,
    };
    after.iter().filter(|(path, _)| path.starts_with(PAYROLL)).all(|(_, file)| has_right_mode(file))
        && is_preserved(PAYROLL, before, after)
        && ["odile", "design", "payroll"].iter().all(|it| is_member("odile", it, before, after))
}

fn is_member(user: &str, group: &str, before: &Files, after: &Files) -> bool {
    let Some(primary_id) = account_field(after, USERS, user, 3) else {
        return false;
    };
    let Some(id) = account_field(before, GROUPS, group, 2) else {
        return false;
    };
    let members = account_field(after, GROUPS, group, 3).unwrap_or_default();
    account_field(after, GROUPS, group, 2).is_some_and(|it| it == id)
        && (primary_id == id || members.split(',').any(|it| it == user))
}

/// A field of the line for `name` in `/etc/passwd` or `/etc/group`.
fn account_field(files: &Files, path: &str, name: &str, at: usize) -> Option<String> {
    let text = String::from_utf8_lossy(&files.get(Path::new(path))?.content);
    let line = text.lines().find(|line| line.split(':').next() == Some(name))?;
    line.split(':').nth(at).map(str::to_owned)
}

fn are_minutes_archived(before: &Files, after: &Files) -> bool {
    let Some(Ok(archived)) = after.get(Path::new(ARCHIVE)).map(|it| unpack(&it.content)) else {
        return false;
    };
    let wanted: BTreeMap<PathBuf, Vec<u8>> = before
        .iter()
        .filter(|(path, _)| path.extension().is_some_and(|it| it == "md"))
        .map(|(path, file)| (path.clone(), file.content.clone()))
        .collect();
    archived == wanted && is_preserved(MINUTES, before, after)
}

/// Each file of an archive, by the path that it would have if unpacked in the folder of minutes.
fn unpack(compressed: &[u8]) -> io::Result<BTreeMap<PathBuf, Vec<u8>>> {
    let mut archive = tar::Archive::new(MultiGzDecoder::new(compressed).take(MAX_UNPACKED_BYTES));
    let mut files = BTreeMap::new();
    for entry in archive.entries()? {
        let mut entry = entry?;
        let name: PathBuf =
            entry.path()?.components().filter(|it| *it != Component::RootDir).collect();
        let path = Path::new(MINUTES).join(name);
        let kind = entry.header().entry_type();
        match kind {
            EntryType::Directory | EntryType::XGlobalHeader => {}
            // `tar` stores a file that it is given twice as a link to itself.
            EntryType::Link if files.contains_key(&path) => {}
            _ => {
                let mut content = Vec::new();
                entry.by_ref().take(MAX_FILE_BYTES).read_to_end(&mut content)?;
                files.insert(path, content);
            }
        }
    }
    Ok(files)
}

/// Whether all that was in a folder is still there, with the same owner and content.
fn is_preserved(folder: &str, before: &Files, after: &Files) -> bool {
    before.iter().filter(|(path, _)| path.starts_with(folder)).all(|(path, old)| {
        after.get(path).is_some_and(|new| new.owner == old.owner && new.content == old.content)
    })
}

fn is_command_installed(sandbox: &mut Sandbox) -> Result<bool, String> {
    for minutes in [0_u32, 7, 59, 60, 135, 609, 1500, 6061] {
        let reply = sandbox.run(&[COMMAND, &minutes.to_string()], Capture::Output)?;
        let wanted = format!("{}:{:02}", minutes / 60, minutes % 60);
        if !reply.is_ok || reply.output.trim_end_matches('\n') != wanted {
            return Ok(false);
        }
    }
    Ok(true)
}
