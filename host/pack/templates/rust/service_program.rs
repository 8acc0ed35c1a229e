//! Run it with `teebox test`, this folder, and `--service SERVICE_PATH`.

/// What the service exports, from `wit/`.
mod bindings {
    wit_bindgen::generate!({ path: "wit", generate_all });
}

fn main() {
    // Print it to standard output, then record it with `--bless`.
    eprintln!("{:?}", CALL);
    println!("the service answered");
}
