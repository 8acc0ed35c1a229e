//! Cargo wants a library beside the examples.
