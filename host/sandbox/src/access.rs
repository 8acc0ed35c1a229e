//! What an instance may use. It has nothing else.

use crate::secrets::Secrets;
use std::io;
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use teebox_core::config::Limits;

#[derive(Clone, Default)]
pub struct Access {
    /// The case's name, which is also a command's first argument.
    pub name: String,
    pub variables: Vec<(String, String)>,
    pub limits: Limits,
    /// Without them, there is no file system at all.
    pub files: Option<Arc<DataFiles>>,
    pub folders: Vec<Folder>,
    pub network: Vec<Endpoint>,
    /// The settings of each service, in the order of the program's services.
    pub service_settings: Vec<Vec<(String, String)>>,
    pub record_traffic: bool,
    pub secrets: Secrets,
}

/// A granted folder of the host.
#[derive(Clone)]
pub struct Folder {
    pub host: PathBuf,
    pub guest: String,
    pub write: bool,
}

/// A granted host, with the addresses that it had when the case was prepared.
#[derive(Clone)]
pub struct Endpoint {
    pub host: String,
    pub addresses: Vec<IpAddr>,
    /// `None` grants every port, and listening too.
    pub port: Option<u16>,
}

type Unpack = Box<dyn Fn() -> Result<PathBuf, String> + Send + Sync>;

/// A bundle's data files.
pub struct DataFiles {
    pub(crate) paths: Vec<String>,
    pub(crate) mount: Option<String>,
    pub(crate) workdir: Option<String>,
    unpack: Unpack,
    root: OnceLock<Result<PathBuf, String>>,
}

impl DataFiles {
    /// `paths` are sorted. `unpack` is called when the files are first needed, and gives their folder.
    pub fn new(paths: Vec<String>, mount: Option<String>, workdir: Option<String>, unpack: Unpack) -> Self {
        DataFiles { paths, mount, workdir, unpack, root: OnceLock::new() }
    }

    pub fn root(&self) -> io::Result<&Path> {
        self.root.get_or_init(&self.unpack).as_deref().map_err(|why| io::Error::other(why.clone()))
    }

    /// Where a data file lies on the host, if the bundle has it.
    pub(crate) fn locate(&self, path: &str) -> io::Result<Option<PathBuf>> {
        match self.paths.binary_search_by(|known| known.as_str().cmp(path)) {
            Ok(_) => Ok(Some(self.root()?.join(path))),
            Err(_) => Ok(None),
        }
    }
}
