//! Builds the models and the samples for WebAssembly, and writes the constants that embed them.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const TARGET: &str = "wasm32-wasip2";
const MODELS: [&str; 4] = ["assertion", "command", "reference", "xunit"];
const SAMPLES: [&str; 3] = ["calculator", "stack", "wordcount"];
/// What the guests are built from, beside their own folders.
const SHARED_SOURCES: [&str; 8] = [
    "models/Cargo.lock",
    "models/Cargo.toml",
    "models/samples",
    "plugin-sdk/Cargo.toml",
    "plugin-sdk/macros/Cargo.toml",
    "plugin-sdk/macros/src",
    "plugin-sdk/src",
    "plugin-sdk/wit",
];
/// Variables that are meant for the host's build.
const HOST_SETTINGS: [&str; 4] = ["CARGO_BUILD_", "CARGO_INCREMENTAL", "CARGO_PROFILE_", "CARGO_TARGET_"];

fn main() {
    if let Err(error) = embed() {
        eprintln!("error: {error}");
        std::process::exit(1);
    }
}

fn embed() -> Result {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).ok_or("the crate is not in its repository")?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    for source in SHARED_SOURCES {
        watch(&root.join(source));
    }
    require_target()?;
    let built = build(root, &out)?;

    let mut models = String::new();
    for name in MODELS {
        models += &builtin(&root.join("models").join(name), &built.join(format!("{name}_model.wasm")), &out)?;
    }
    let mut samples = String::new();
    for name in SAMPLES {
        samples += &builtin(&root.join("testcases").join(name), &built.join(format!("examples/{name}.wasm")), &out)?;
    }
    write_if_changed(&out.join("models.rs"), format!("&[{models}]").as_bytes())?;
    write_if_changed(&out.join("samples.rs"), format!("&[{samples}]").as_bytes())
}

fn watch(path: &Path) {
    println!("cargo::rerun-if-changed={}", path.display());
}

fn require_target() -> Result {
    let printed = Command::new(env::var("RUSTC")?).args(["--print", "target-libdir", "--target", TARGET]).output()?;
    if Path::new(String::from_utf8(printed.stdout)?.trim_end()).is_dir() {
        return Ok(());
    }
    Err(format!("teebox's models are built for {TARGET}, which is missing; run `rustup target add {TARGET}`").into())
}

/// Gives the folder with the components.
fn build(root: &Path, out: &Path) -> Result<PathBuf> {
    // `out` lies under TARGET-DIR/PROFILE/build.
    let target_dir = out.ancestors().skip_while(|folder| !folder.ends_with("build")).nth(2).unwrap_or(out);
    let guest = target_dir.join("guest");
    let mut cargo = Command::new(env::var("CARGO")?);
    for (name, _) in env::vars_os() {
        if HOST_SETTINGS.iter().any(|prefix| name.as_encoded_bytes().starts_with(prefix.as_bytes())) {
            cargo.env_remove(name);
        }
    }
    cargo
        .current_dir(root.join("models"))
        .args(["build", "--locked", "--release", "--workspace", "--exclude", "tap-model", "--lib", "--examples"])
        .args(["--target", TARGET])
        .envs([("CARGO_TARGET_DIR", &guest), ("CARGO_BUILD_BUILD_DIR", &guest)])
        // Set rather than removed, since that overrides Cargo's configuration files too.
        .envs([("RUSTC_WRAPPER", ""), ("RUSTC_WORKSPACE_WRAPPER", "")])
        // Reports then name a sample's file as the repository does.
        .env("CARGO_ENCODED_RUSTFLAGS", "--remap-path-prefix=samples/../../=");
    if !cargo.status()?.success() {
        return Err("the models or samples do not build".into());
    }
    Ok(guest.join(TARGET).join("release"))
}

/// The source text of a `Builtin`.
fn builtin(folder: &Path, component: &Path, out: &Path) -> Result<String> {
    let manifest = folder.join("teebox.toml");
    for source in [&manifest, &folder.join("Cargo.toml"), &folder.join("src")] {
        watch(source);
    }
    let mut paths = folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.retain(|path| ["ref", "in", "args", "exit"].iter().any(|ours| path.extension() == Some(ours.as_ref())));
    paths.sort();
    if !paths.is_empty() {
        // So that a new reference file is seen.
        watch(folder);
    }
    let file = |path: &PathBuf| format!("({:?}, include_bytes!({path:?})),", path.file_name().unwrap_or_default());
    let files: String = paths.iter().map(file).collect();

    let content = fs::read(component)?;
    let digest = blake3::hash(&content);
    let copy = out.join(component.file_name().unwrap_or_default());
    write_if_changed(&copy, &content)?;
    Ok(format!(
        "Builtin {{ manifest: include_str!({manifest:?}), component: include_bytes!({copy:?}), \
         digest: \"{digest}\", files: &[{files}] }},\n"
    ))
}

fn write_if_changed(path: &Path, content: &[u8]) -> Result {
    if fs::read(path).ok().as_deref() != Some(content) {
        fs::write(path, content)?;
    }
    Ok(())
}
