//! `teebox new`

use crate::failure::Failure;
use crate::output::{quoted, say};
use crate::setup::Place;
use std::path::PathBuf;
use teebox_bundle::{Bundle, EXTENSION};
use teebox_core::config::HostPath;
use teebox_core::level::exit;
use teebox_core::{Diagnostic, Origin};
use teebox_pack::{Lang, ScaffoldOptions, Service};

#[derive(clap::Args)]
pub struct Args {
    /// The new case's folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// assertion, xunit or reference [default: assertion; xunit for Python]
    #[arg(long, value_name = "MODEL")]
    model: Option<String>,
    /// The language of its tests
    #[arg(long, default_value = "rust", value_parser = ["rust", "python"])]
    lang: String,
    /// A component or service bundle to test; the case gets bindings for what it exports
    #[arg(long, value_name = "FILE")]
    service: Option<PathBuf>,
}

pub fn new(place: Place, Args { folder, model, lang, service }: Args) -> Result<u8, Failure> {
    let (lang, usual) = if lang == "python" { (Lang::Python, "xunit") } else { (Lang::Rust, "assertion") };
    let service = service.map(|path| read_service(&place, path)).transpose()?;
    let with_service =
        service.as_ref().map(|service| format!(" --service {}", quoted(&service.path))).unwrap_or_default();
    teebox_pack::scaffold(&folder, &ScaffoldOptions { model: model.unwrap_or(usual.to_owned()), lang, service })?;
    say(format!("Made {}. To build and run it:\n  teebox test {}{with_service}", folder.display(), quoted(&folder)))?;
    Ok(exit::PASSED)
}

fn read_service(place: &Place, path: PathBuf) -> Result<Service, Diagnostic> {
    let file = place.home.find_service(&HostPath::new(&path, Origin::CommandLine));
    let component = if file.extension().is_some_and(|extension| extension == EXTENSION) {
        Bundle::open(&file)?.component()?
    } else {
        std::fs::read(&file).map_err(|error| {
            Diagnostic::in_file(&file, format!("cannot be read: {error}"))
                .with_remedy("give --service a component, or a service's bundle as `teebox pack` builds it")
        })?
    };
    Ok(Service { component, path })
}
