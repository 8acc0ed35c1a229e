//! The manual's pages, and a reader who tries what they show.

pub mod page;
pub mod reader;
mod shell;
