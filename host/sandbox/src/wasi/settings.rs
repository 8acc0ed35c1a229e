//! `wasi:config`: each service reads its own settings through it, and a case its properties.

use crate::access::Access;
use crate::compile::{MOST_SERVICES, settings_import};
use crate::guest::Guest;
use wasmtime::Result;
use wasmtime::component::{ComponentType, Linker, Lower};

/// Pre-releases do not match one another, so each is named.
const INTERFACES: [&str; 4] = [
    "wasi:config/store@0.2.0",
    "wasi:config/store@0.2.0-rc.1",
    "wasi:config/store@0.2.0-draft",
    "wasi:config/runtime@0.2.0-draft",
];

#[derive(ComponentType, Lower)]
#[component(variant)]
#[expect(dead_code, reason = "the interface names these errors, and a list in memory has none")]
enum Error {
    #[component(name = "upstream")]
    Upstream(String),
    #[component(name = "io")]
    Io(String),
}

fn settings(access: &Access, service: Option<usize>) -> &[(String, String)] {
    match service {
        Some(index) => access.service_settings.get(index).map_or(&[], Vec::as_slice),
        None => &access.variables,
    }
}

pub fn add_to_linker(linker: &mut Linker<Guest>) -> Result<()> {
    let of_services = (0..MOST_SERVICES).map(|index| (settings_import(index), Some(index)));
    for (name, service) in INTERFACES.map(|name| (name.to_owned(), None)).into_iter().chain(of_services) {
        let mut interface = linker.instance(&name)?;
        interface.func_wrap("get", move |store, (key,): (String,)| {
            let found = settings(&store.data().access, service).iter().find(|(name, _)| *name == key);
            Ok((Ok::<_, Error>(found.map(|(_, value)| value.clone())),))
        })?;
        interface.func_wrap("get-all", move |store, ()| {
            Ok((Ok::<_, Error>(settings(&store.data().access, service).to_vec()),))
        })?;
    }
    Ok(())
}
