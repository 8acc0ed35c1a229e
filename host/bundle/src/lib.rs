//! Reading, checking and writing `.tee` files: zip archives of a manifest, a component and data files.

mod layout;
mod read;
mod unpack;
mod write;

pub use read::{Bundle, Header};
pub use write::{BundleWriter, Content};

pub const EXTENSION: &str = "tee";
/// The name of the component in a bundle of any kind.
pub const COMPONENT: &str = "case.wasm";
/// The name of the bundle's own configuration.
pub const CONFIG: &str = "config.xml";

/// The most bytes that a bundle may hold, unpacked.
pub const MAX_BYTES: u64 = 1 << 30;
pub const MAX_ENTRIES: usize = 100_000;
/// The greatest size of a bundle's file: incompressible content, and the archive's own records.
pub const MAX_FILE_BYTES: u64 = MAX_BYTES + (64 << 20);

/// The digest of a file with these bytes: BLAKE3, in hex.
pub fn digest(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_string()
}
