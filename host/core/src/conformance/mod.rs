//! Conformance testing after ITU-T X.293: what a suite declares, and what a lab answers.

mod answers;
mod expression;
mod form;
mod items;
mod proforma;
mod review;

pub use answers::{Answer, Answers};
pub use expression::MAX_EXPRESSION_DEPTH;
pub use items::{Form, Value};
pub use proforma::*;
pub use review::{Inputs, Override, Parameter, Refusal, Resolved, Review, Selection, Stray};
