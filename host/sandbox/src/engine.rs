//! How wasmtime is set up: which compiler, and where instances get their memory.

use serde::{Deserialize, Serialize};
use wasmtime::{Config, Enabled, PoolingAllocationConfig, Strategy, WasmBacktraceDetails};

pub const BACKTRACE_FRAMES: usize = 64;
const WASM_STACK: usize = 4 << 20;
/// Room for host functions above the deepest guest frame.
const HOST_STACK: usize = 1 << 20;
/// A slot of the pool holds one memory and this many tables.
pub const TABLES_PER_SLOT: u32 = 3;
/// A larger program gets its memory on demand.
pub const MOST_SLOTS_PER_PROGRAM: u32 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Tier {
    /// Compiles several times faster.
    Baseline,
    /// Runs several times faster.
    Optimised,
}

/// All that compiled code depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Flavour {
    pub tier: Tier,
    /// Checks bounds instead of reserving 4 GiB for each memory, to fit a limited address space.
    pub compact: bool,
}

impl Flavour {
    pub fn config(self) -> Config {
        let mut config = Config::new();
        config
            .strategy(if self.tier == Tier::Baseline { Strategy::Winch } else { Strategy::Cranelift })
            .epoch_interruption(true)
            // Each service imports `wasi:config` under a name of its own.
            .wasm_component_model_implements(true)
            .max_wasm_stack(WASM_STACK)
            .async_stack_size(WASM_STACK + HOST_STACK)
            .wasm_backtrace_details(WasmBacktraceDetails::Disable)
            .wasm_backtrace_max_frames(BACKTRACE_FRAMES.try_into().ok());
        // Registering it takes longer than a small test; wasmtime walks its own frames without it.
        config.native_unwind_info(false).debug_symbols(false);
        if self.compact {
            config.memory_reservation(0).memory_reservation_for_growth(16 << 20).memory_guard_size(64 << 10);
        }
        config
    }
}

pub fn pool(slots: u32) -> PoolingAllocationConfig {
    let mut pool = PoolingAllocationConfig::new();
    pool.total_memories(slots)
        .total_tables(slots * TABLES_PER_SLOT)
        .total_stacks(slots)
        .total_component_instances(slots)
        .total_core_instances(slots * 256)
        .max_core_instances_per_component(256)
        .max_tables_per_module(TABLES_PER_SLOT)
        .table_elements(1 << 20)
        .max_core_instance_size(64 << 20)
        .max_component_instance_size(64 << 20)
        // Other code takes a used slot before a new one, which bounds what stays resident.
        .max_unused_warm_slots(0)
        .table_keep_resident(1 << 20)
        .pagemap_scan(Enabled::Auto);
    // Without the scan, all that is kept resident is copied after every test, dirty or not.
    let resident = if PoolingAllocationConfig::is_pagemap_scan_available() { 8 << 20 } else { 0 };
    pool.linear_memory_keep_resident(resident);
    pool
}
