//! Reviews a lab's answers, hands them to a conformance suite, and leaves out the tests that do not apply.

use super::access::set_variables;
use crate::plan::{Obstacle, Recipe};
use std::sync::Arc;
use teebox_core::Origin;
use teebox_core::config::Bit;
use teebox_core::conformance::{Inputs, Override, Proformas, Refusal, Review, Selection};
use teebox_core::event::Setting;
use teebox_sandbox::{Case, FoundTest};

pub fn apply(
    proformas: &Proformas,
    recipe: &Recipe,
    case: &mut Case,
    tests: &mut [FoundTest],
    settings: &mut Vec<Setting>,
) -> Result<(), Obstacle> {
    let is_bundles_own =
        |property: &Override| recipe.internal.properties.iter().any(|own| own.origin == property.origin);
    let (fallbacks, overrides): (Vec<_>, Vec<_>) = recipe.properties.iter().cloned().partition(is_bundles_own);
    let access = Arc::make_mut(&mut case.access);
    // Before the review, whose refusal is reported too.
    for item in proformas.pixit.iter().filter(|item| item.secret) {
        let given = recipe.properties.iter().filter(|property| property.name == item.name);
        given.for_each(|property| access.secrets.add(&property.value));
    }

    let inputs = Inputs {
        pics: recipe.pics.as_ref(),
        pixit: recipe.pixit.as_ref(),
        overrides: &overrides,
        fallbacks: &fallbacks,
    };
    let Review { outcome, strays } = proformas.review(&inputs);
    let resolved = outcome.map_err(refused)?;
    for stray in strays {
        // A name that is nearly that of an item which then fell back on its default is a typo, not another suite's item.
        let meant = stray.nearest.as_ref().and_then(|name| resolved.get(name));
        if meant.is_some_and(|parameter| parameter.origin == Origin::Default) {
            return Err(Obstacle::unprepared(stray.diagnostic()));
        }
        settings.push(Setting::new("unused answer", &stray.name, "no item of this suite", &stray.origin));
    }
    for parameter in resolved.parameters() {
        if parameter.secret {
            access.secrets.add(&parameter.value.to_string());
        }
        settings.push(parameter.setting());
    }
    set_variables(access, resolved.parameters().iter().map(|given| (given.name.clone(), given.value.to_string())));
    access.record_traffic = true;

    let bit = recipe.config.conformance.bit.as_ref().map_or(Bit::First, |bit| bit.value);
    for test in tests.iter_mut().filter(|test| test.ignored.is_none()) {
        let purpose = test.planned.purpose.as_deref();
        let selection = purpose.map_or(Ok(Selection::Selected), |purpose| resolved.select(purpose)).map_err(refused)?;
        test.ignored = match (selection, bit, purpose.is_some_and(|purpose| purpose.bit)) {
            (Selection::LeftOut(why), _, _) => Some(access.secrets.mask(why)),
            (_, Bit::Only, false) => Some("not selected: only basic interconnection tests run (bit = only)".to_owned()),
            (_, Bit::Omit, true) => {
                Some("not selected: basic interconnection tests are omitted (bit = omit)".to_owned())
            }
            _ => None,
        };
    }
    Ok(())
}

fn refused(refusal: Refusal) -> Obstacle {
    let problem = refusal.problem();
    let (Refusal::Broken(why) | Refusal::Unprepared(why) | Refusal::Contradicted(why)) = refusal;
    Obstacle::new(problem, why)
}
