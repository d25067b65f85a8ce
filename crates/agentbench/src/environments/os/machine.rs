//! What this machine must have for a sandbox, and the user namespace that each one starts in.
//!
//! Root inside is never root outside: it is the user who runs us or, if that is root, an id that nobody has.

use std::fs;
use std::io::{self, Read, Write};
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use workbench_core::error::{Error, Result};

use super::memory;
use super::sandbox::Sandbox;

const NUM_IDS: u32 = 65_536;
/// The first id that a sandbox gets when root runs us. It is far above the ranges that `useradd` hands out.
const FIRST_ID_UNDER_ROOT: u32 = 2_000_000_000;
/// A file that is written beside a Debian root once it is whole. A root of another version is made again.
const READY: &str = "ready-1";
/// The attribute with a folder's default ACL, which it hands down, like its set-group-id bit, to all that is made in
/// it.
const DEFAULT_ACL: &str = "system.posix_acl_default";
/// A setting that Ubuntu turns on from 24.04. A user namespace can then be made, but its root has no capabilities.
const APPARMOR_SETTING: &str = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";
const SYSTEM_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/// The script that says that the namespace is there, waits for its ids, and becomes its root. `$0` is opened first,
/// since that user may not be allowed along its path. The caller's umask would change the modes in a new root.
const ENTER: &str = r#"echo; read -r _; umask 022; exec 9< "$0" setpriv --reuid=0 --regid=0 --clear-groups --inh-caps=-all "$@""#;

/// What sandboxes are started with: a Debian root, bubblewrap, and a range of user and group ids.
#[derive(Clone)]
pub struct Machine {
    folder: PathBuf,
    bubblewrap: PathBuf,
    ids: Ids,
}

/// The ids of this machine that a sandbox's users and groups are mapped to.
#[derive(Clone)]
enum Ids {
    UnderRoot,
    /// For users and then groups: our own id, and the first of those that we may use besides.
    Delegated([(u32, u32); 2]),
}

impl Machine {
    /// Finds all that a sandbox needs. It fails, saying what to install, unless one really starts.
    pub fn find() -> Result<Machine> {
        let machine = Machine::find_tools()?;
        if !machine.folder.join(READY).exists() {
            return Err(no_sandbox(format!(
                "`{}` has no Debian root; `workbench prepare-os` makes it",
                machine.folder.display()
            )));
        }
        if hands_down_permissions(&machine.folder.join("root")) {
            return Err(no_sandbox(format!(
                "the Debian root in `{}` took a set-group-id bit or an ACL from that folder, which changes scores; `workbench prepare-os` makes it again",
                machine.folder.display()
            )));
        }
        Sandbox::start(&machine).map_err(|cause| {
            no_sandbox(with_apparmor_advice(cause, Path::new(APPARMOR_SETTING)))
        })?;
        Ok(machine)
    }

    /// Makes the Debian root unless it is there, and returns its folder. `tell` gets debootstrap's lines.
    pub fn prepare(mirror: Option<&str>, tell: impl Fn(&str)) -> Result<PathBuf> {
        let machine = Machine::find_tools()?;
        let root = machine.folder.join("root");
        let lock = machine.folder.join("lock");
        fs::create_dir_all(&root).map_err(Error::writing(&root))?;
        let _lock = fs::File::create(&lock)
            .and_then(|file| file.lock().map(|()| file))
            .map_err(Error::writing(&lock))?;
        let ready = machine.folder.join(READY);
        if !ready.exists() || hands_down_permissions(&root) {
            find_program("debootstrap", "debootstrap")?;
            if ready.exists() {
                fs::remove_file(&ready).map_err(Error::writing(&ready))?;
            }
            reset_permissions(&root).map_err(Error::writing(&root))?;
            if matches!(machine.ids, Ids::UnderRoot) {
                chown(&root, Some(FIRST_ID_UNDER_ROOT), Some(FIRST_ID_UNDER_ROOT))
                    .map_err(Error::writing(&root))?;
            }
            machine.bootstrap(mirror, tell).map_err(|cause| {
                let failure = format!("cannot make the Debian root: {cause}");
                Error::Setting(with_apparmor_advice(failure, Path::new(APPARMOR_SETTING)))
            })?;
            fs::write(&ready, "").map_err(Error::writing(&ready))?;
        }
        Machine::find().map(|machine| machine.folder)
    }

    /// Starts a program as root of new user and mount namespaces, in the Debian root's folder.
    pub(super) fn enter(&self, arguments: &[&str], errors: Stdio) -> io::Result<Child> {
        let is_proxy =
            |name: &std::ffi::OsStr| name.to_string_lossy().to_lowercase().ends_with("_proxy");
        let mut child = Command::new("unshare")
            .args(["--user", "--mount", "--keep-caps", "sh", "-c", ENTER])
            .arg(&self.bubblewrap)
            .args(arguments)
            .current_dir(self.folder.join("root"))
            .env_clear()
            .envs(std::env::vars_os().filter(|(name, _)| is_proxy(name)))
            .env("PATH", SYSTEM_PATH)
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(errors)
            .spawn()?;
        // If it ended instead, its own words say why.
        if child.stdout.as_mut().is_some_and(|it| it.read_exact(&mut [0]).is_ok()) {
            let go_on = self
                .ids
                .give_to(child.id())
                .and_then(|()| child.stdin.as_mut().map_or(Ok(()), |it| writeln!(it)));
            if let Err(cause) = go_on {
                child.kill().and_then(|()| child.wait())?;
                return Err(cause);
            }
        }
        Ok(child)
    }

    /// Whether a sandbox that [`Machine::enter`] started holds more memory than this.
    pub(super) fn holds_over(&self, sandbox: &Child, max_bytes: u64) -> bool {
        memory::exceeds(sandbox.id(), max_bytes)
    }

    /// Finds all that a sandbox needs but the Debian root, which may not have been made yet.
    fn find_tools() -> Result<Machine> {
        let absolute =
            |name| std::env::var_os(name).map(PathBuf::from).filter(|it| it.is_absolute());
        let data =
            absolute("XDG_DATA_HOME").or_else(|| Some(std::env::home_dir()?.join(".local/share")));
        let folder = std::env::var_os("WORKBENCH_OS_ROOT")
            .map(PathBuf::from)
            .or(data.map(|it| it.join("workbench/os")));
        let folder = folder
            .ok_or_else(|| no_sandbox("no home folder is set, so set `WORKBENCH_OS_ROOT`"))?;
        let bubblewrap = find_program("bwrap", "bubblewrap")?;
        find_program("unshare", "util-linux")?;
        Ok(Machine { folder, bubblewrap, ids: Ids::find()? })
    }

    fn bootstrap(&self, mirror: Option<&str>, tell: impl Fn(&str)) -> io::Result<()> {
        let script = concat!("exec 2>&1 < /dev/null\n", include_str!("prepare.sh"));
        let arguments = [
            "setpriv",
            "--pdeathsig=KILL",
            "unshare",
            "--pid",
            "--kill-child",
            "sh",
            "-c",
            script,
            "sh",
            mirror.unwrap_or_default(),
        ];
        let mut child = self.enter(&arguments, Stdio::inherit())?;
        let mut last = String::new();
        if let Some(output) = child.stdout.take() {
            for line in io::BufRead::lines(io::BufReader::new(output)) {
                last = line?;
                tell(&last);
            }
        }
        if child.wait()?.success() { Ok(()) } else { Err(io::Error::other(last)) }
    }
}

impl Ids {
    fn find() -> Result<Ids> {
        let user = rustix::process::geteuid().as_raw();
        let group = rustix::process::getegid().as_raw();
        if user == 0 {
            return Ok(Ids::UnderRoot);
        }
        find_program("newuidmap", "uidmap")?;
        let name = Command::new("id").arg("-un").output().map(|it| it.stdout).unwrap_or_default();
        let names = [String::from_utf8_lossy(&name).trim().to_owned(), user.to_string()];
        let first_in = |file: &str| {
            let range = |line: &str| match line.split(':').collect::<Vec<_>>()[..] {
                [owner, first, count]
                    if names.iter().any(|it| it == owner)
                        && count.parse::<u32>().ok()? >= NUM_IDS - 1 =>
                {
                    first.parse().ok()
                }
                _ => None,
            };
            fs::read_to_string(file).unwrap_or_default().lines().find_map(range).ok_or_else(|| {
                no_sandbox(format!("`{file}` gives you no range of {NUM_IDS} ids; `usermod --add-subuids` and `--add-subgids` add them"))
            })
        };
        Ok(Ids::Delegated([(user, first_in("/etc/subuid")?), (group, first_in("/etc/subgid")?)]))
    }

    /// Writes the maps of user and group ids for a process's new namespace.
    fn give_to(&self, process: u32) -> io::Result<()> {
        ["uid", "gid"].iter().enumerate().try_for_each(|(at, kind)| match self {
            Ids::UnderRoot => fs::write(
                format!("/proc/{process}/{kind}_map"),
                format!("0 {FIRST_ID_UNDER_ROOT} {NUM_IDS}"),
            ),
            Ids::Delegated(ranges) => {
                let arguments = [process, 0, ranges[at].0, 1, 1, ranges[at].1, NUM_IDS - 1]
                    .map(|it| it.to_string());
                let output = Command::new(format!("new{kind}map")).args(arguments).output()?;
                if output.status.success() {
                    return Ok(());
                }
                Err(io::Error::other(String::from_utf8_lossy(&output.stderr).trim().to_owned()))
            }
        })
    }
}

fn hands_down_permissions(folder: &Path) -> bool {
    has_default_acl(folder)
        || folder.metadata().is_ok_and(|it| it.permissions().mode() & 0o2000 != 0)
}

fn has_default_acl(folder: &Path) -> bool {
    rustix::fs::getxattr(folder, DEFAULT_ACL, &mut [0; 0]).is_ok()
}

fn reset_permissions(folder: &Path) -> io::Result<()> {
    if has_default_acl(folder) {
        rustix::fs::removexattr(folder, DEFAULT_ACL)?;
    }
    fs::set_permissions(folder, fs::Permissions::from_mode(0o755))
}

/// Finds a program on the user's path or the system's, or says which package has it.
fn find_program(name: &str, package: &str) -> Result<PathBuf> {
    let is_program = |path: &PathBuf| {
        path.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0)
    };
    let paths = [std::env::var_os("PATH").unwrap_or_default(), SYSTEM_PATH.into()];
    let found = paths
        .iter()
        .flat_map(std::env::split_paths)
        .filter(|it| Path::is_absolute(it))
        .map(|it| it.join(name))
        .find(is_program);
    found.ok_or_else(|| no_sandbox(format!("`{name}` is missing; install the package `{package}`")))
}

/// Adds what to do about AppArmor's restriction, if the file `setting` says that it is on.
fn with_apparmor_advice(failure: String, setting: &Path) -> String {
    if !fs::read_to_string(setting).is_ok_and(|it| it.trim() == "1") {
        return failure;
    }
    format!(
        "{failure}; AppArmor restricts user namespaces on this machine, and `sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0` lifts that for all programs until the next restart"
    )
}

fn no_sandbox(cause: impl std::fmt::Display) -> Error {
    Error::Setting(format!("shell tasks run only in a sandbox, and there is none: {cause}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn apparmors_setting_is_named_only_where_it_is_on() {
        let folder = tempfile::tempdir().unwrap();
        let setting = folder.path().join("setting");
        let message = || with_apparmor_advice("it cannot start".to_owned(), &setting);
        assert_eq!(message(), "it cannot start");
        fs::write(&setting, "0\n").unwrap();
        assert_eq!(message(), "it cannot start");
        fs::write(&setting, "1\n").unwrap();
        assert!(message().starts_with("it cannot start; "));
        assert!(message().contains("sysctl -w kernel.apparmor_restrict_unprivileged_userns=0"));
    }
}
