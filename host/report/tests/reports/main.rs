//! The reporters, fed with events made by hand.

mod conformance;
mod green;
mod html;
mod journal;
mod junit;
mod rebuild;
mod soak;
mod support;
mod terminal;
