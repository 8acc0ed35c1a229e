//! A case's configuration as reports show it, and a digest of all that it runs with.

use super::{Obstacle, Recipe};
use teebox_core::config::{Access, Config, PropertyValue};
use teebox_core::event::{CaseInfo, Setting};

pub fn in_force(config: &Config, recipe: Option<&Recipe>) -> Vec<Setting> {
    let mut rows = Vec::new();
    for property in &config.properties {
        let value = match &property.value {
            PropertyValue::Text(text) => text.clone(),
            PropertyValue::FromEnv(variable) => format!("*** (a secret, from {variable})"),
        };
        rows.push(Setting::new("property", &property.name, value, &property.origin));
    }
    for (index, service) in config.services.iter().enumerate() {
        let code = recipe.and_then(|recipe| recipe.services.get(index));
        let digest = code.map_or("not loaded", |code| &code.digest);
        rows.push(Setting::new("service", &service.name, digest, &service.origin));
        for setting in &service.settings {
            let name = format!("{}: {}", service.name, setting.name);
            rows.push(Setting::new("setting", name, &setting.value, &setting.origin));
        }
    }
    rows.extend(config.grants.iter().map(|grant| match &grant.access {
        Access::Network(endpoint) => Setting::new("grant", "network", endpoint, &grant.origin),
        Access::Dir { path, guest, write } => {
            let mode = if *write { "read and write" } else { "read-only" };
            Setting::new("grant", "dir", format!("{} as {guest}, {mode}", path.written.display()), &grant.origin)
        }
    }));
    rows.extend(config.processes.iter().map(|p| Setting::new("process", &p.args[0], p.args.join(" "), &p.origin)));
    rows.extend(config.limits.settings());
    rows.extend(config.known_failures.iter().map(|k| Setting::new("known failure", &k.test, &k.reason, &k.origin)));
    rows.extend(config.conformance.bit.iter().map(|bit| Setting::new("conformance", "bit", bit.value, &bit.origin)));
    rows.extend(config.pins.iter().map(|pin| Setting::new("pin", "digest", &pin.value, &pin.origin)));
    let as_written = |kind, name: &str, origin: &teebox_core::Origin| Setting::new(kind, name, origin.text(), origin);
    rows.extend(config.requirements.iter().map(|item| as_written("requirement", "require", &item.origin)));
    rows.extend(config.model_elements.iter().map(|element| as_written("model", &element.name, &element.origin)));
    rows
}

/// It leaves out where files lie, so that it is the same on every machine.
pub fn digest(info: &CaseInfo, settings: &[Setting], recipe: Option<&Recipe>, obstacle: Option<&Obstacle>) -> String {
    let mut hasher = blake3::Hasher::new();
    let mut add = |text: &str| {
        hasher.update(&text.len().to_le_bytes()).update(text.as_bytes());
    };
    add(&info.case);
    add(&info.digest);
    add(&format!("{:?}", obstacle.map(|obstacle| obstacle.problem)));
    settings.iter().flat_map(|row| [&row.kind, &row.name, &row.value]).for_each(|text| add(text));
    if let Some(recipe) = recipe {
        add(&recipe.model.code.digest);
        for answer in recipe.pics.iter().chain(&recipe.pixit).flat_map(|answers| answers.iter()) {
            add(&answer.name);
            add(answer.value.as_deref().unwrap_or_default());
        }
    }
    hasher.finalize().to_hex().to_string()
}
