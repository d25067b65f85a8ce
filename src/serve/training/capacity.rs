//! How many episodes and connections fit in the machine's memory and its limit of open files.

use tokio::sync::Semaphore;
use workbench_core::machine::spare_memory_bytes;

use crate::run::plan::Plan;

/// The default limit of live episodes, where the machine has room for it.
const USUAL_MAX_EPISODES: usize = 4096;
/// The open files that are kept for the journal, the server's own files, helpers that are starting or idle, and brief episodes.
const RESERVED_FILES: usize = 128;
/// The pipes to an episode's process, or its connection to a second model.
const FILES_PER_EPISODE: usize = 3;
/// How many brief episodes may run at once, in a suite whose episodes open files.
const MAX_BRIEF_EPISODES: usize = 4;
/// It stands in for the limit of open files on a system that has none.
const AMPLE_FILES: usize = 1 << 20;

/// How many episodes and connections a server takes at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capacity {
    pub max_episodes: usize,
    /// Besides those, the episodes that last for one request, such as a rollout that is played again.
    pub max_brief_episodes: usize,
    pub max_connections: usize,
}

/// What one live episode takes.
#[derive(Clone, Copy)]
struct Needs {
    memory_bytes: u64,
    opens_files: bool,
}

impl Capacity {
    /// Raises the process's limit of open files as far as it may, and says what then fits. `asked` is `--max-episodes`.
    pub fn claim(plan: &Plan, asked: Option<usize>) -> Self {
        Capacity::within(Needs::of(plan), asked, spare_memory_bytes(), raise_open_file_limit())
    }

    fn within(needs: Needs, asked: Option<usize>, memory_bytes: u64, max_files: usize) -> Self {
        let fit_in_memory = memory_bytes.checked_div(needs.memory_bytes).unwrap_or(u64::MAX);
        let usual = fit_in_memory.clamp(1, USUAL_MAX_EPISODES as u64) as usize;
        let wanted = asked.unwrap_or(usual);
        let num_files = max_files - RESERVED_FILES.min(max_files / 2);
        if !needs.opens_files {
            return Capacity {
                max_episodes: wanted,
                max_brief_episodes: Semaphore::MAX_PERMITS,
                max_connections: num_files.max(1),
            };
        }
        // Each episode needs a connection too. Not even `asked` may use up the files, or the journal would have none.
        let max_episodes = wanted.min(num_files / (FILES_PER_EPISODE + 1)).max(1);
        Capacity {
            max_episodes,
            max_brief_episodes: max_episodes.min(MAX_BRIEF_EPISODES),
            max_connections: num_files.saturating_sub(max_episodes * FILES_PER_EPISODE).max(1),
        }
    }
}

impl Needs {
    fn of(plan: &Plan) -> Self {
        let sets = &plan.suite.sets;
        let memory_bytes = sets.iter().map(|it| it.episode_bytes).max().unwrap_or(0);
        let calls_a_model = !plan.options.roles.is_empty();
        let opens_files = memory_bytes > 0 || calls_a_model || sets.iter().any(|it| it.opens_files);
        Needs { memory_bytes, opens_files }
    }
}

/// Raises the soft limit to the hard one, and gives the limit that then holds.
#[cfg(unix)]
fn raise_open_file_limit() -> usize {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

    /// The most that macOS is sure to grant, though it gives its hard limit as infinite.
    const OPEN_MAX: u64 = 10_240;

    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let Some(current) = current else { return AMPLE_FILES };
    let wanted = maximum.unwrap_or(OPEN_MAX).max(current);
    let limit = match setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum }) {
        Ok(()) => wanted,
        Err(_) => current,
    };
    limit.min(AMPLE_FILES as u64) as usize
}

#[cfg(not(unix))]
fn raise_open_file_limit() -> usize {
    AMPLE_FILES
}

#[cfg(test)]
mod tests {
    use super::{Capacity, Needs};

    const LIGHT: Needs = Needs { memory_bytes: 0, opens_files: false };
    const DATABASE: Needs = Needs { memory_bytes: 4 << 20, opens_files: true };
    const SHELL: Needs = Needs { memory_bytes: 3 << 29, opens_files: true };

    /// The most episodes, and the most connections.
    fn limits(needs: Needs, asked: Option<usize>, gib: u64, files: usize) -> (usize, usize) {
        let capacity = Capacity::within(needs, asked, gib << 30, files);
        (capacity.max_episodes, capacity.max_connections)
    }

    #[test]
    fn the_default_fits_the_memory() {
        assert_eq!(limits(LIGHT, None, 1, 20_000).0, 4096);
        assert_eq!(limits(DATABASE, None, 4, 20_000).0, 1024);
        assert_eq!(limits(DATABASE, None, 64, 20_000).0, 4096);
        assert_eq!(limits(SHELL, None, 8, 20_000).0, 5);
        assert_eq!(limits(SHELL, None, 1, 20_000).0, 1);
        assert_eq!(limits(SHELL, Some(64), 8, 20_000).0, 64);
    }

    #[test]
    fn episodes_and_connections_leave_files_in_reserve() {
        assert_eq!(limits(LIGHT, None, 64, 1024), (4096, 896));
        assert_eq!(limits(LIGHT, None, 64, 128), (4096, 64));
        assert_eq!(limits(DATABASE, None, 64, 1024), (224, 224));
        assert_eq!(limits(DATABASE, Some(4096), 64, 1024), (224, 224));
    }
}
