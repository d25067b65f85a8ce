//! How much memory a sandbox holds, with each page counted once.
//!
//! The system limits each process. Their sum is worked out here from `/proc`, since a user may have no control
//! groups. Files on the sandbox's disk are left out, as the disk has a limit of its own.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Seek};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::fs::MetadataExt;
use std::sync::LazyLock;

use rustix::fs::{MemfdFlags, major, memfd_create, minor};
use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open};

/// The descriptors as which `init.py` keeps the sandbox's tables of System V segments, queues and semaphores open.
const IPC_TABLES: [RawFd; 3] = [100, 101, 102];
/// The columns of those tables that stand for memory, each with the bytes that one of its units takes.
const IPC_COLUMNS: [(&str, u64); 5] =
    [("rss", 1), ("swap", 1), ("cbytes", 1), ("qnum", 64), ("nsems", 64)];

static MEMORY_MOUNT: LazyLock<Option<MemoryMount>> = LazyLock::new(MemoryMount::find);

/// The kernel's hidden file system, in which each memfd and each shared mapping without a file is a file.
struct MemoryMount {
    id: u64,
    /// Its device number, as `/proc/PID/maps` writes it.
    device: String,
}

struct Process {
    id: i32,
    /// The folder in `/proc` of a thread that still runs, which the first one need not.
    folder: String,
    /// Its pages that belong to no file, including those that it shares since a fork.
    anonymous_bytes: u64,
}

/// A line of `/proc/PID/maps` that maps a memory file.
struct Mapping {
    inode: u64,
    /// Its name in `/proc/PID/map_files`.
    addresses: String,
    /// How far into the file it reaches.
    end_offset: u64,
}

/// Whether the sandbox that this bubblewrap process runs holds more than `max_bytes`.
pub fn exceeds(bubblewrap: u32, max_bytes: u64) -> bool {
    let processes = process_tree(bubblewrap.cast_signed());
    // bubblewrap's only child is `init.py`.
    let ipc_bytes = processes.get(1).map_or(0, ipc_bytes);
    let Some(room) = max_bytes.checked_sub(memory_file_bytes(&processes).saturating_add(ipc_bytes))
    else {
        return true;
    };
    // Sharing pages out makes the kernel walk them all, so it is done only if the plain sum is too much.
    if processes.iter().map(|it| it.anonymous_bytes).sum::<u64>() <= room {
        return false;
    }
    // One reading can be too high, if a process exits during it or is between `vfork` and `exec`.
    (0..2).all(|_| processes.iter().map(Process::share_of_anonymous_bytes).sum::<u64>() > room)
}

/// A process and all that descend from it, parents first.
fn process_tree(first: i32) -> Vec<Process> {
    let mut processes: Vec<Process> = Vec::new();
    let mut waiting = vec![first];
    while let Some(id) = waiting.pop() {
        // One whose parent ends meanwhile is listed under its new parent too.
        if processes.iter().any(|it| it.id == id) {
            continue;
        }
        let threads = numbers_in(&format!("/proc/{id}/task"));
        for thread in &threads {
            let children = read(&format!("/proc/{id}/task/{thread}/children"));
            waiting.extend(children.split_whitespace().filter_map(|it| it.parse::<i32>().ok()));
        }
        processes.extend(threads.iter().find_map(|thread| {
            let folder = format!("/proc/{thread}");
            let anonymous_kib = number_after("RssAnon:", &format!("{folder}/status"))?;
            Some(Process { id, folder, anonymous_bytes: anonymous_kib << 10 })
        }));
    }
    processes
}

/// The size of the memory files that these processes have open or mapped.
fn memory_file_bytes(processes: &[Process]) -> u64 {
    let Some(mount) = MEMORY_MOUNT.as_ref() else {
        return 0;
    };
    let mut bytes_by_inode: HashMap<u64, u64> = HashMap::new();
    // Only root may look at a file that is mapped but not open. For others it counts as far as it is mapped.
    let mut estimates: HashMap<u64, u64> = HashMap::new();
    for process in processes {
        let folder = &process.folder;
        for descriptor in numbers_in(&format!("{folder}/fdinfo")) {
            if number_after("mnt_id:", &format!("{folder}/fdinfo/{descriptor}")) == Some(mount.id)
                && let Some(file) = process.borrow_file(descriptor)
                && let Ok(metadata) = file.metadata()
            {
                bytes_by_inode.insert(metadata.ino(), metadata.blocks() * 512);
            }
        }
        for mapping in read(&format!("{folder}/maps")).lines().filter_map(|it| mount.mapping(it)) {
            if let Ok(metadata) = fs::metadata(format!("{folder}/map_files/{}", mapping.addresses))
            {
                bytes_by_inode.insert(metadata.ino(), metadata.blocks() * 512);
            } else {
                let estimate = estimates.entry(mapping.inode).or_default();
                *estimate = mapping.end_offset.max(*estimate);
            }
        }
    }
    // A size that is known replaces its estimate.
    estimates.extend(bytes_by_inode);
    estimates.into_values().fold(0, u64::saturating_add)
}

/// The size of the sandbox's System V objects, which outlive the processes that made them.
fn ipc_bytes(init: &Process) -> u64 {
    let read_table = |descriptor: RawFd| {
        let mut table = init.borrow_file(descriptor)?;
        table.rewind().ok()?;
        io::read_to_string(table).ok()
    };
    IPC_TABLES.into_iter().filter_map(read_table).map(|table| table_bytes(&table)).sum()
}

fn table_bytes(table: &str) -> u64 {
    let mut lines = table.lines();
    let header = lines.next().unwrap_or_default();
    let cell_bytes = |(column, cell): (&str, &str)| {
        let (_, unit) = IPC_COLUMNS.iter().find(|it| it.0 == column)?;
        Some(cell.parse::<u64>().ok()? * unit)
    };
    lines
        .flat_map(|row| header.split_whitespace().zip(row.split_whitespace()))
        .filter_map(cell_bytes)
        .sum()
}

impl Process {
    /// Its anonymous memory, with each page that several processes share divided among them.
    fn share_of_anonymous_bytes(&self) -> u64 {
        let kib = number_after("Pss_Anon:", &format!("{}/smaps_rollup", self.folder))
            .or_else(|| number_after("RssAnon:", &format!("{}/status", self.folder)));
        kib.unwrap_or(0) << 10
    }

    /// A copy of one of its descriptors. After `su`, `/proc/PID/fd` is closed to an ordinary user, and this is not.
    fn borrow_file(&self, descriptor: RawFd) -> Option<File> {
        let handle = pidfd_open(Pid::from_raw(self.id)?, PidfdFlags::empty()).ok()?;
        pidfd_getfd(handle, descriptor, PidfdGetfdFlags::empty()).ok().map(File::from)
    }
}

impl MemoryMount {
    /// Finds the file system by making a file in it.
    fn find() -> Option<MemoryMount> {
        let file = File::from(memfd_create("sample", MemfdFlags::CLOEXEC).ok()?);
        let device = file.metadata().ok()?.dev();
        Some(MemoryMount {
            id: number_after("mnt_id:", &format!("/proc/self/fdinfo/{}", file.as_raw_fd()))?,
            device: format!("{:02x}:{:02x}", major(device), minor(device)),
        })
    }

    /// Reads a line of `/proc/PID/maps` if it maps a memory file. System V's segments are counted from their table
    /// instead.
    fn mapping(&self, line: &str) -> Option<Mapping> {
        let fields: Vec<&str> = line.split_whitespace().collect();
        let [addresses, _, offset, device, inode, name, ..] = fields[..] else {
            return None;
        };
        if device != self.device || name.starts_with("/SYSV") {
            return None;
        }
        let hexadecimal = |text: &str| u64::from_str_radix(text, 16).ok();
        let (start, end) = addresses.split_once('-')?;
        let start = hexadecimal(start)?;
        let end = hexadecimal(end)?;
        Some(Mapping {
            inode: inode.parse().ok()?,
            addresses: format!("{start:x}-{end:x}"),
            end_offset: hexadecimal(offset)?.saturating_add(end.checked_sub(start)?),
        })
    }
}

/// The number on the line of a file that starts with this label.
fn number_after(label: &str, path: &str) -> Option<u64> {
    let text = read(path);
    let rest = text.lines().find_map(|line| line.strip_prefix(label))?;
    rest.split_whitespace().next()?.parse().ok()
}

/// The names in a folder of threads or of descriptors.
fn numbers_in(folder: &str) -> Vec<i32> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|it| it.file_name().to_str()?.parse().ok()).collect()
}

/// The text of a file in `/proc`, which is empty if its process has ended.
fn read(path: &str) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}
