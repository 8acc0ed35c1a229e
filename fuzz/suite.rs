//! The conformance suite that the targets answer and select from.

use teebox_core::conformance::{PicsItem, PicsStatus, PixitItem, PixitKind, Proformas};

/// An item of each status and type.
pub fn proformas() -> Proformas {
    let pics = |name: &str, status| PicsItem { name: name.into(), description: String::new(), status };
    let pixit = |name: &str, kind, default: &str, secret| PixitItem {
        name: name.into(),
        description: String::new(),
        kind,
        default: Some(default.into()),
        secret,
    };
    Proformas {
        title: "Fuzzed".into(),
        pics: vec![
            pics("A", PicsStatus::Mandatory),
            pics("B", PicsStatus::Optional),
            pics("C.1", PicsStatus::Conditional("B and PORT > 1024".into())),
        ],
        pixit: vec![
            pixit("PORT", PixitKind::Integer { min: 1, max: 65535 }, "1883", false),
            pixit("TLS", PixitKind::Boolean, "no", false),
            pixit("HOST", PixitKind::Text, "localhost", false),
            pixit("KEY", PixitKind::Text, "secret", true),
        ],
    }
}
