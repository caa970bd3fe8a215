//! The default memory budget of the front ends.

use std::sync::LazyLock;

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

/// Half of the memory that the machine, the container and the process's limits allow, in bytes.
///
/// It does not depend on what is free at the moment, so a machine always takes the same route.
pub fn memory_budget() -> u64 {
    static LIMIT: LazyLock<Option<u64>> =
        LazyLock::new(|| [machine(), address_space()].into_iter().flatten().min());
    LIMIT.map_or(kernel_core::DEFAULT_MEMORY, |bytes| bytes / 2)
}

fn machine() -> Option<u64> {
    let mut system = System::new().ok()?;
    system.refresh_memory();
    let group = sysinfo::get_current_pid().ok().and_then(|own| {
        let only_own = ProcessesToUpdate::Some(&[own]);
        system.refresh_processes_specifics(only_own, false, ProcessRefreshKind::nothing());
        system.process(own)?.cgroup_limits()
    });
    let groups = [group, system.cgroup_limits()].map(|group| group.map(|it| it.total_memory));
    groups.into_iter().flatten().chain([system.total_memory()]).filter(|&bytes| bytes > 0).min()
}

#[cfg(target_os = "linux")]
fn address_space() -> Option<u64> {
    use rustix::process::{Resource, getrlimit};
    [Resource::As, Resource::Data].into_iter().filter_map(|limit| getrlimit(limit).current).min()
}

#[cfg(not(target_os = "linux"))]
fn address_space() -> Option<u64> {
    None
}
