//! The test groups.

pub mod access;
pub mod basic;
pub mod connect;
pub mod encoding;
pub mod keep_alive;
pub mod publish;
pub mod qos;
pub mod retain;
pub mod session;
pub mod subscribe;
pub mod unsubscribe;
pub mod wildcards;
pub mod will;
