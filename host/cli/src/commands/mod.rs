//! One module for each command.

pub mod check;
pub mod init;
pub mod list;
pub mod manual;
pub mod new;
pub mod pack;
pub mod proforma;
pub mod report;
pub mod run;
pub mod serve;
pub mod test;
pub mod watch;
