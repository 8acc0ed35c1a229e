//! One memory limit over all the memories and tables of an instance and its services.

use crate::trap::LimitHit;
use teebox_core::units::format_size;
use wasmtime::{ResourceLimiter, Result};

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
        self.used = wanted;
        Ok(true)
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
