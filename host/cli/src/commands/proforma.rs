//! `teebox proforma`

use super::list::listing;
use crate::failure::Failure;
use crate::output::say;
use crate::selection::Selection;
use crate::setup::Place;
use teebox_core::level::exit;

#[derive(clap::Args)]
pub struct Args {
    /// A conformance suite: its name, or its bundle's file
    case: String,
}

pub fn proforma(place: Place, Args { case }: Args) -> Result<u8, Failure> {
    let listing = listing(&place, vec![case.clone()], &Selection::default())?;
    let [listed] = &listing.cases[..] else {
        return Err(Failure::new(exit::INVALID, format!("{case} stands for several cases; name one")));
    };
    match (&listed.proformas, &listed.message) {
        (Some(proformas), _) => say(proformas.forms().trim_end()).map(|()| exit::PASSED),
        (None, Some(why)) => Err(Failure::new(exit::INVALID, why)),
        (None, None) => {
            Err(Failure::new(exit::INVALID, format!("{case} is no conformance suite: it declares no proforma")))
        }
    }
}
