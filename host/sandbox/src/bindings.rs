//! The generated side of the WIT contract, and its values as the rest of the host knows them.

use crate::secrets::Secrets;
use teebox_core::conformance::{PicsItem, PicsStatus, PixitItem, PixitKind, Proformas, Purpose};
use teebox_core::level::Level;
use teebox_core::result::{Direction, Finding, Location, Severity};

wasmtime::component::bindgen!({
    inline: "
        package teebox:host;
        world both {
            import teebox:plugin/recorder@1.0.0;
            include teebox:plugin/model-plugin@1.0.0;
        }
    ",
    path: "../../plugin-sdk/wit",
    world: "teebox:host/both",
    imports: {
        "teebox:plugin/host.instantiate": async | trappable,
        "teebox:plugin/host.describe-suite": async | trappable,
        "teebox:plugin/host.suite-tests": async | trappable,
        "teebox:plugin/host.setup": async | trappable,
        "teebox:plugin/host.run-test": async | trappable,
        "teebox:plugin/host.teardown": async | trappable,
        "teebox:plugin/host.execute": async | trappable,
        "teebox:plugin/host.start-test": async | trappable,
        default: trappable,
    },
    exports: { default: async },
});

pub use exports::teebox::plugin::model;
pub use teebox::plugin::{host, recorder, types};

pub const PACKAGE: &str = "teebox:plugin/";
pub const SUITE: &str = "teebox:plugin/suite@1.0.0";

/// The most that is kept of a line of text, such as a message or a description.
pub const SHORT_TEXT: usize = 8 << 10;
pub const LONG_TEXT: usize = 128 << 10;

impl From<types::Level> for Level {
    fn from(level: types::Level) -> Self {
        match level {
            types::Level::Skipped => Level::Skipped,
            types::Level::Passed => Level::Passed,
            types::Level::Failed => Level::Failed,
            types::Level::Error => Level::Error,
        }
    }
}

impl From<recorder::Direction> for Direction {
    fn from(direction: recorder::Direction) -> Self {
        match direction {
            recorder::Direction::Sent => Direction::Sent,
            recorder::Direction::Received => Direction::Received,
        }
    }
}

impl types::Location {
    pub fn admit(self, secrets: &Secrets) -> Location {
        Location { file: secrets.clip(self.file, SHORT_TEXT), line: self.line }
    }
}

impl types::Finding {
    pub fn admit(self, secrets: &Secrets) -> Finding {
        Finding {
            severity: match self.severity {
                types::Severity::Failed => Severity::Failed,
                types::Severity::Inconclusive => Severity::Inconclusive,
                types::Severity::Error => Severity::Error,
            },
            message: secrets.clip(self.message, SHORT_TEXT),
            details: secrets.clip(self.details, LONG_TEXT),
            location: self.location.map(|location| location.admit(secrets)),
        }
    }
}

impl types::Purpose {
    pub fn admit(self, secrets: &Secrets) -> Purpose {
        let clip = |text| secrets.clip(text, SHORT_TEXT);
        Purpose {
            id: clip(self.id),
            text: clip(self.text),
            group: clip(self.group),
            covers: self.covers.into_iter().map(clip).collect(),
            selection: self.selection,
            bit: self.bit,
        }
    }
}

impl From<types::Proformas> for Proformas {
    fn from(forms: types::Proformas) -> Self {
        let pics = forms.pics.into_iter().map(|item| PicsItem {
            name: item.name,
            description: item.description,
            status: match item.status {
                types::PicsStatus::Mandatory => PicsStatus::Mandatory,
                types::PicsStatus::Optional => PicsStatus::Optional,
                types::PicsStatus::Conditional(expression) => PicsStatus::Conditional(expression),
            },
        });
        let pixit = forms.pixit.into_iter().map(|item| PixitItem {
            name: item.name,
            description: item.description,
            kind: match item.type_ {
                types::PixitType::Text => PixitKind::Text,
                types::PixitType::Boolean => PixitKind::Boolean,
                types::PixitType::Integer((min, max)) => PixitKind::Integer { min, max },
            },
            default: item.default,
            secret: item.secret,
        });
        Proformas { title: forms.title, pics: pics.collect(), pixit: pixit.collect() }
    }
}
