//! The lower tester, and all that a group of tests uses.
//!
//! [`Client`] only talks: its errors fail a test, or make it inconclusive inside a `preamble`. [`Lab`] holds the common
//! preambles, and `steps` the common ways to reach a verdict.

mod client;
mod fields;
mod lab;
mod link;
mod packet;
mod steps;

pub use client::Client;
pub use lab::Lab;
pub use link::{Heard, reply_time};
pub use packet::{Connect, Kind, Message, Packet, REFUSED, flag};
pub use steps::*;
pub use teebox_sdk::prelude::*;
