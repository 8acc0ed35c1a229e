//! One memory limit over all the memories and tables of an instance and its services, and one over all instances.

use crate::trap::LimitHit;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use teebox_core::units::format_size;
use wasmtime::{ResourceLimiter, Result};

/// What an instance gets whatever others have taken, so that greedy tests cannot fail modest ones.
const OWN: u64 = 64 << 20;
/// Beyond that, all instances share three quarters of the host's memory, or of its container's.
static SHARED: LazyLock<u64> = LazyLock::new(|| {
    let read = |path: &str| std::fs::read_to_string(path).unwrap_or_default();
    let number = |text: &str| text.trim().parse::<u64>().ok();
    let of_machine = read("/proc/meminfo").split_whitespace().nth(1).and_then(number).map(|kib| kib << 10);
    let groups = read("/proc/self/cgroup");
    let group = groups.lines().find_map(|line| line.strip_prefix("0::")).unwrap_or_default();
    let of_group = number(&read(&format!("/sys/fs/cgroup{group}/memory.max")));
    of_machine.into_iter().chain(of_group).min().unwrap_or(u64::MAX) / 4 * 3
});
static TAKEN: AtomicU64 = AtomicU64::new(0);

pub struct Limiter {
    limit: u64,
    pub used: u64,
}

impl Limiter {
    pub fn new(limit: u64) -> Self {
        Limiter { limit, used: 0 }
    }

    /// Traps past the limit, as a refusal could be swallowed and the test pass.
    fn grow(&mut self, bytes: usize) -> Result<bool> {
        let wanted = self.used.saturating_add(bytes as u64);
        if wanted > self.limit {
            return Err(LimitHit::error(format!("the memory limit of {} was exceeded", format_size(self.limit))));
        }
        let more = wanted.saturating_sub(OWN) - self.used.saturating_sub(OWN);
        let take = |taken: u64| Some(taken + more).filter(|&taken| taken <= *SHARED);
        if more > 0 && TAKEN.fetch_update(Relaxed, Relaxed, take).is_err() {
            let shared = *SHARED >> 20;
            let why = format!("the memory limit of {shared} MiB for all sandboxes on this host together was exceeded");
            return Err(LimitHit::error(why));
        }
        self.used = wanted;
        Ok(true)
    }
}

impl Drop for Limiter {
    fn drop(&mut self) {
        if self.used > OWN {
            TAKEN.fetch_sub(self.used - OWN, Relaxed);
        }
    }
}

impl ResourceLimiter for Limiter {
    fn memory_growing(&mut self, current: usize, desired: usize, _maximum: Option<usize>) -> Result<bool> {
        self.grow(desired - current)
    }

    fn memory_grow_failed(&mut self, error: wasmtime::Error) -> Result<()> {
        Err(LimitHit::error(format!("the sandbox's memory could not grow: {error}")))
    }

    fn table_growing(&mut self, current: usize, desired: usize, _maximum: Option<usize>) -> Result<bool> {
        self.grow((desired - current).saturating_mul(size_of::<usize>()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn instances_share_the_hosts_memory_and_a_modest_one_always_fits() {
        let [mut greedy, mut late] = [u64::MAX; 2].map(Limiter::new);
        greedy.grow((OWN + *SHARED) as usize).unwrap();
        late.grow(OWN as usize).unwrap();
        assert!(late.grow(1).unwrap_err().to_string().contains("all sandboxes"));
        drop(greedy);
        late.grow(1).unwrap();
    }
}
