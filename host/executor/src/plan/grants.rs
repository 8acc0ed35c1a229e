//! Whether a bundle gets what its configuration offers, and has what its manifest needs.

use super::Recipe;
use crate::options::Trust;
use teebox_bundle::Header;
use teebox_core::Sourced;
use teebox_core::config::{Access, Config, Pin, PropertyValue};
use teebox_core::manifest::Need;

pub fn check(case: &str, header: &Header, recipe: &Recipe, trust: &Trust) -> Result<(), String> {
    let config = &recipe.config;
    config
        .pins
        .iter()
        .try_for_each(|pin| check_pin(pin, &format!("the bundle {}", header.path.display()), &header.digest))?;
    for (service, code) in config.services.iter().zip(&recipe.services) {
        service
            .digest
            .iter()
            .try_for_each(|pin| check_pin(pin, &format!("the service {}", code.name), &code.digest))?;
    }
    if let Trust::Pinned { built } = trust
        && offers_something(config)
        && !config.pins.iter().any(|pin| pin.value == Pin::Any)
    {
        const RULE: &str =
            "grants, secrets and processes reach a dropped bundle only if it and its services are pinned";
        if config.pins.is_empty() && !built.contains(&header.digest) {
            return Err(format!("{RULE}\nIf you trust this bundle, write <config digest=\"{}\">", header.digest));
        }
        let mut services = config.services.iter().zip(&recipe.services);
        if let Some((_, code)) =
            services.find(|(service, code)| service.digest.is_none() && !built.contains(&code.digest))
        {
            let (name, digest) = (&code.name, &code.digest);
            return Err(format!("{RULE}\nIf you trust the service {name}, add digest=\"{digest}\" to its <service>"));
        }
    }
    header.manifest.needs.iter().try_for_each(|need| check_need(*need, case, config))
}

fn check_pin(pin: &Sourced<Pin>, what: &str, digest: &str) -> Result<(), String> {
    if pin.value.admits(digest) {
        return Ok(());
    }
    let error = pin.origin.error(format!("{what} is not the one that is pinned"));
    Err(error.with_remedy(format!("if you trust it, write digest=\"{digest}\"")).to_string())
}

/// A PIXIT counts, as only the bundle says which of its answers are secret.
fn offers_something(config: &Config) -> bool {
    let has_secret = config.properties.iter().any(|property| matches!(property.value, PropertyValue::FromEnv(_)));
    has_secret || !config.grants.is_empty() || !config.processes.is_empty() || config.conformance.pixit.is_some()
}

fn check_need(need: Need, case: &str, config: &Config) -> Result<(), String> {
    let is_network = need == Need::Network;
    if config.grants.iter().any(|grant| matches!(grant.access, Access::Network(_)) == is_network) {
        return Ok(());
    }
    let (flag, line) = match need {
        Need::Network => ("--allow-net HOST:PORT", "<grant network=\"HOST:PORT\"/>"),
        Need::Dir => ("--allow-dir DIR", "<grant dir=\"DIR\"/>"),
    };
    let file = Config::file_name(case);
    Err(format!("it needs a {need} grant, and has none\nPass {flag}, or put this into configs/{file}: {line}"))
}
