//! What one test may use.

use super::overlay;
use crate::event::Setting;
use crate::units::{format_duration, format_size};
use crate::{Origin, Sourced};
use std::time::Duration;

/// The limits in force. Sizes are in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub timeout: Duration,
    /// Over all the memories of the test and its services.
    pub memory: u64,
    pub tmp: u64,
    pub attachments: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Limits { timeout: Duration::from_secs(60), memory: 512 << 20, tmp: 256 << 20, attachments: 64 << 20 }
    }
}

/// The limits that someone set.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LimitSettings {
    pub timeout: Option<Sourced<Duration>>,
    pub memory: Option<Sourced<u64>>,
    pub tmp: Option<Sourced<u64>>,
    pub attachments: Option<Sourced<u64>>,
}

impl LimitSettings {
    pub fn merge(&mut self, later: &LimitSettings) {
        overlay(&mut self.timeout, &later.timeout);
        overlay(&mut self.memory, &later.memory);
        overlay(&mut self.tmp, &later.tmp);
        overlay(&mut self.attachments, &later.attachments);
    }

    /// With the default for each that is not set.
    pub fn effective(&self) -> Limits {
        fn or<T: Copy>(set: &Option<Sourced<T>>, default: T) -> T {
            set.as_ref().map_or(default, |set| set.value)
        }
        let default = Limits::default();
        Limits {
            timeout: or(&self.timeout, default.timeout),
            memory: or(&self.memory, default.memory),
            tmp: or(&self.tmp, default.tmp),
            attachments: or(&self.attachments, default.attachments),
        }
    }

    /// Each limit in force and its origin, for reports.
    pub fn settings(&self) -> [Setting; 4] {
        fn row<T>(name: &str, value: String, set: &Option<Sourced<T>>) -> Setting {
            Setting::new("limit", name, value, set.as_ref().map_or(&Origin::Default, |set| &set.origin))
        }
        let limits = self.effective();
        [
            row("timeout", format_duration(limits.timeout), &self.timeout),
            row("memory", format_size(limits.memory), &self.memory),
            row("tmp", format_size(limits.tmp), &self.tmp),
            row("attachments", format_size(limits.attachments), &self.attachments),
        ]
    }
}
