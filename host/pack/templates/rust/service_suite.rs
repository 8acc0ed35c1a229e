//! Run it with `teebox test`, this folder, and `--service SERVICE_PATH`.

use teebox_sdk::prelude::*;

/// What the service exports, from `wit/`.
mod bindings {
    wit_bindgen::generate!({ path: "wit", generate_all });
}

#[case]
mod tests {
    use super::*;

    /// The service answers a call.
    #[test]
    fn answers() {
        let answer = CALL;
        // Say what the answer must be, with `check_eq!`.
        println!("{answer:?}");
    }
}
