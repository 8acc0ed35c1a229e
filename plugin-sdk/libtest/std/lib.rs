//! Stands in for `std` in every crate of a test build. It is `std`, but for the few functions below.
//!
//! `teebox pack` compiles it with the user's toolchain, and names it to rustc by `--extern std=…`.

pub use std::*;

pub mod env {
    pub use std::env::*;

    /// The sandbox's private `/tmp`. On WASI, `std` panics instead.
    pub fn temp_dir() -> std::path::PathBuf {
        "/tmp".into()
    }
}

pub mod panic {
    use crate::__teebox::{tell_observer, CATCHERS};
    pub use std::panic::*;
    use std::sync::atomic::Ordering::Relaxed;

    type Hook = Box<dyn Fn(&PanicHookInfo<'_>) + Sync + Send + 'static>;

    /// Cannot catch, but lets the runner know that a panic would have been caught.
    pub fn catch_unwind<F: FnOnce() -> R + UnwindSafe, R>(f: F) -> std::thread::Result<R> {
        CATCHERS.fetch_add(1, Relaxed);
        let result = f();
        CATCHERS.fetch_sub(1, Relaxed);
        Ok(result)
    }

    /// Whichever hook a test sets, the runner still hears of its panic.
    pub fn set_hook(hook: Hook) {
        std::panic::set_hook(Box::new(move |info| {
            hook(info);
            tell_observer(info);
        }));
    }

    pub fn take_hook() -> Hook {
        let hook = std::panic::take_hook();
        set_hook(std::panic::take_hook());
        hook
    }
}

#[doc(hidden)]
pub mod __teebox {
    use std::cell::Cell;
    use std::ffi::{c_char, CString};
    use std::panic::PanicHookInfo;
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    pub(crate) static CATCHERS: AtomicUsize = AtomicUsize::new(0);

    thread_local! {
        static OBSERVER: Cell<Option<fn(&PanicHookInfo<'_>)>> = const { Cell::new(None) };
    }

    /// Whether a call of `catch_unwind` is under way.
    pub fn is_catching() -> bool {
        CATCHERS.load(Relaxed) > 0
    }

    /// Has `observer` called for the panic that ends this instance, in place of the default message.
    pub fn observe_panic(observer: fn(&PanicHookInfo<'_>)) {
        OBSERVER.set(Some(observer));
        std::panic::set_hook(Box::new(tell_observer));
    }

    /// Once, since hooks may be chained.
    pub(crate) fn tell_observer(info: &PanicHookInfo<'_>) {
        if let Some(observer) = OBSERVER.take() {
            observer(info);
        }
    }

    /// Starts in the package's folder, as under Cargo: wasi-libc always starts in `/`. Unlike `set_current_dir`, this
    /// does not touch the file system, which most tests never need.
    extern "C" fn enter_package() {
        unsafe extern "C" {
            static mut __wasilibc_cwd: *mut c_char;
        }
        let folder = std::env::var("CARGO_MANIFEST_DIR").ok().and_then(|folder| CString::new(folder).ok());
        if let Some(folder) = folder {
            // SAFETY: there is one thread, and libc frees only a value that it set itself.
            unsafe { __wasilibc_cwd = folder.into_raw() };
        }
    }

    #[used]
    #[unsafe(link_section = ".init_array")]
    static ENTER_PACKAGE: extern "C" fn() = enter_package;
}
