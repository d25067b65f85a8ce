//! What this machine has room for.

use sysinfo::{MemoryRefreshKind, RefreshKind, System};

/// The memory that episodes may take together: three quarters of what is free now, within any container's limit.
pub fn spare_memory_bytes() -> u64 {
    let memory = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    let system = System::new_with_specifics(memory);
    let in_container = system.cgroup_limits().map(|it| it.total_memory.saturating_sub(it.rss));
    system.available_memory().min(in_container.unwrap_or(u64::MAX)) / 4 * 3
}
