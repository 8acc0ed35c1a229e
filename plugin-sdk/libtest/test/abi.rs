//! The types of the contract as they lie in memory. `teebox pack` derives them from the WIT, so that this crate has
//! no dependency to fetch or compile.

#![allow(dead_code)]

include!(concat!(env!("OUT_DIR"), "/types.rs"));

/// Tells the linker what the component imports and exports.
#[used]
#[unsafe(link_section = "component-type:teebox")]
static WORLD: [u8; include_bytes!(concat!(env!("OUT_DIR"), "/world.wasm")).len()] =
    *include_bytes!(concat!(env!("OUT_DIR"), "/world.wasm"));

#[repr(C)]
pub struct List<T>(*const T, usize);

impl<T> From<&'static [T]> for List<T> {
    fn from(items: &'static [T]) -> Self {
        List(items.as_ptr(), items.len())
    }
}

pub type Text = List<u8>;

impl From<&'static str> for Text {
    fn from(text: &'static str) -> Self {
        text.as_bytes().into()
    }
}

#[repr(C, u8)]
pub enum Maybe<T> {
    None,
    Some(T),
}

impl From<Option<&'static str>> for Maybe<Text> {
    fn from(text: Option<&'static str>) -> Self {
        text.map_or(Maybe::None, |text| Maybe::Some(text.into()))
    }
}

/// Keeps a result where the host can read it. An instance is too short-lived to be worth freeing anything.
pub fn give<T>(value: T) -> *const T {
    Box::into_raw(Box::new(value))
}

// Arguments are passed field by field. The linker checks these signatures against the WIT.
#[link(wasm_import_module = "teebox:plugin/recorder@1.0.0")]
unsafe extern "C" {
    #[link_name = "report"]
    fn import_report(
        severity: u32,
        _: *const u8,
        _: usize,
        _: *const u8,
        _: usize,
        _: u32,
        _: *const u8,
        _: usize,
        _: u32,
    );
    #[link_name = "panicking"]
    fn import_panicking(_: *const u8, _: usize, _: u32, _: *const u8, _: usize, _: u32);
}

pub fn report_failure(message: &str, details: &str, (file, line): (&str, u32)) {
    let (severity, some) = (Severity::Failed as u32, 1);
    // SAFETY: each pointer comes with its length, and the host only reads them during the call.
    unsafe {
        let (message, details) = ((message.as_ptr(), message.len()), (details.as_ptr(), details.len()));
        import_report(severity, message.0, message.1, details.0, details.1, some, file.as_ptr(), file.len(), line);
    }
}

pub fn panicking(message: &str, (file, line): (&str, u32)) {
    // SAFETY: as above.
    unsafe { import_panicking(message.as_ptr(), message.len(), 1, file.as_ptr(), file.len(), line) }
}
