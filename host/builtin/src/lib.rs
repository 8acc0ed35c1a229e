//! The models and sample cases that are embedded in teebox. The build script compiles them from source.

/// The content of a bundle.
#[derive(Clone, Copy)]
pub struct Builtin {
    /// The text of `teebox.toml`.
    pub manifest: &'static str,
    pub component: &'static [u8],
    /// The BLAKE3 hash of the component, in hex.
    pub digest: &'static str,
    /// The data files, sorted by path.
    pub files: &'static [(&'static str, &'static [u8])],
}

pub const MODELS: &[Builtin] = include!(concat!(env!("OUT_DIR"), "/models.rs"));

/// A case for each model.
pub const SAMPLES: &[Builtin] = include!(concat!(env!("OUT_DIR"), "/samples.rs"));

#[cfg(test)]
mod tests {
    use super::*;

    fn mentions(builtin: &Builtin, interface: &str) -> bool {
        let name = format!("teebox:plugin/{interface}@");
        builtin.component.windows(name.len()).any(|window| window == name.as_bytes())
    }

    #[test]
    fn models_and_cases_take_nothing_of_each_others_world() {
        let interfaces = |builtin| ["model", "host", "suite", "recorder"].map(|interface| mentions(builtin, interface));
        assert_eq!(MODELS.iter().map(interfaces).collect::<Vec<_>>(), [[true, true, false, false]; 4]);
        let suite = [false, false, true, true];
        assert_eq!(SAMPLES.iter().map(interfaces).collect::<Vec<_>>(), [suite, suite, [false; 4]]);
    }

    #[test]
    fn the_reference_sample_has_its_files() {
        assert!(SAMPLES[2].files.contains(&("usage.exit", b"1\n")));
    }
}
