//! Turns a case's configuration into what its sandbox may use.

use crate::catalog::Entry;
use crate::plan::{Obstacle, Recipe};
use std::path::Path;
use std::sync::Arc;
use teebox_bundle::Bundle;
use teebox_core::config;
use teebox_core::manifest::Manifest;
use teebox_sandbox::{Access, Case, DataFiles, Endpoint, Folder, Sandbox, Secrets};

pub fn open(entry: &Entry, sandbox: Arc<Sandbox>) -> Result<(Bundle, DataFiles), Obstacle> {
    let bundle = entry.bundle().map_err(Obstacle::broken)?;
    let Manifest { mount, workdir, .. } = bundle.manifest().clone();
    let paths: Vec<String> = bundle.files().map(str::to_owned).collect();
    let has_files = !paths.is_empty();
    let packed = bundle.clone();
    let unpack = move || packed.unpack(sandbox.data_folder()?).map_err(|why| why.to_string());
    let files = DataFiles::new(paths, mount, workdir, Box::new(unpack));
    // Now, so that it takes none of a test's time, and so that damage is the bundle's error and not a test's.
    if has_files {
        files.root().map_err(Obstacle::broken)?;
    }
    Ok((bundle, files))
}

/// Enough to list the tests of a case, whether or not it is trusted.
pub fn without_grants(name: &str, manifest: &Manifest, files: DataFiles, recipe: &Recipe, secrets: &Secrets) -> Access {
    let settings_of = |service: &config::Service| {
        service.settings.iter().map(|setting| (setting.name.clone(), setting.value.clone())).collect()
    };
    let mut access = Access {
        name: name.to_owned(),
        variables: manifest.env.clone().into_iter().collect(),
        limits: recipe.config.limits.effective(),
        files: Some(Arc::new(files)),
        service_settings: recipe.config.services.iter().map(settings_of).collect(),
        secrets: secrets.clone(),
        ..Access::default()
    };
    let public = recipe.properties.iter().filter(|property| !property.secret);
    set_variables(&mut access, public.map(|property| (property.name.clone(), property.value.clone())));
    access
}

pub fn set_variables(access: &mut Access, variables: impl Iterator<Item = (String, String)>) {
    let merged: std::collections::BTreeMap<_, _> = access.variables.drain(..).chain(variables).collect();
    access.variables.extend(merged);
}

/// Adds the grants and secrets: all of them, or none.
pub async fn grant(case: &mut Case, recipe: &Recipe) -> Result<(), Obstacle> {
    let mut access = Access::clone(&case.access);
    for grant in &recipe.config.grants {
        let unusable = |why: String| {
            Obstacle::unprepared(grant.origin.error(why).with_remedy("correct the grant, or provide what it names"))
        };
        match &grant.access {
            config::Access::Network(endpoint) => {
                let host = endpoint.host.to_string();
                let found = tokio::net::lookup_host((host.clone(), 0)).await;
                let found = found.map_err(|error| unusable(format!("the granted host {host} is unknown: {error}")))?;
                let addresses = found.map(|address| address.ip().to_canonical()).collect();
                access.network.push(Endpoint { host, addresses, port: endpoint.port });
            }
            config::Access::Dir { path, guest, write } => {
                let folder = path.resolved.canonicalize().and_then(|folder| folder.read_dir().map(|_| folder));
                let shown = path.resolved.display();
                let host =
                    folder.map_err(|error| unusable(format!("the granted folder {shown} cannot be read: {error}")))?;
                // A guest sees one folder under each name: the last, and writable if any grant of it says so.
                let mut earlier =
                    access.folders.extract_if(.., |earlier| Path::new(&earlier.guest) == Path::new(guest));
                let write = earlier.next().is_some_and(|earlier| earlier.write && earlier.host == host) || *write;
                drop(earlier);
                access.folders.push(Folder { host, guest: guest.clone(), write });
            }
        }
    }
    let secret = recipe.properties.iter().filter(|property| property.secret);
    set_variables(&mut access, secret.map(|property| (property.name.clone(), property.value.clone())));
    case.access = Arc::new(access);
    Ok(())
}
