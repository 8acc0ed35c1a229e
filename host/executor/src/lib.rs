//! From files to events: the catalog of bundles, the plan, and its execution.

mod bus;
mod catalog;
mod home;
mod host;
mod listing;
mod options;
mod plan;
mod prepare;
mod process;
mod run;
mod run_folder;
mod stop;
pub mod watch;

pub use catalog::{Catalog, Entry, bundle_files};
pub use home::Home;
pub use host::{BuiltinModel, Host, HostOptions, StaleCheck};
pub use listing::{LeftOut, ListedCase, ListedTest, Listing};
pub use options::{Budget, Known, Options, Trust};
pub use plan::{Plan, Target};
pub use process::supervisor_main;
pub use run::{Ended, PROJECT_FILE};
pub use run_folder::{clear_out_folder, new_run_folder};
pub use stop::{NEVER_STARTED, Stop};
