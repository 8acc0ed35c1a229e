//! The folders that a guest sees: its bundle's data, `/tmp`, and those granted. None is opened until it asks.

use super::tmp::{BLOCK, FOLDER_COST, Metered, Tmp};
use super::{answer, attribute, interface};
use crate::access::Access;
use crate::guest::Guest;
use std::collections::HashMap;
use std::sync::Arc;
use wasmtime::component::{Linker, Resource};
use wasmtime::{Result, format_err};
use wasmtime_wasi::filesystem::{Descriptor, Dir, WasiFilesystemView};
use wasmtime_wasi::p2::bindings::filesystem::types::{
    DescriptorFlags, ErrorCode, HostDescriptor, OpenFlags, PathFlags,
};
use wasmtime_wasi::p2::pipe::ClosedOutputStream;
use wasmtime_wasi::p2::{DynOutputStream, FsResult};
use wasmtime_wasi::{FsPerms, OpenMode};

type Handle = Resource<Descriptor>;

/// The top folder from which a descriptor was reached.
#[derive(Clone, Copy, PartialEq)]
enum Root {
    /// The working folder, to which the guest's libc sends every path that no other top folder claims.
    Working,
    Data,
    Tmp,
    Granted(usize),
}

#[derive(Default)]
pub struct Files {
    roots: HashMap<u32, Root>,
    tmp: Option<Arc<Tmp>>,
}

impl Files {
    fn tmp_of(&self, handle: &Handle) -> Option<Arc<Tmp>> {
        self.tmp.clone().filter(|_| self.roots.get(&handle.rep()) == Some(&Root::Tmp))
    }

    fn charge(&self, handle: &Handle, bytes: u64) -> Result<()> {
        self.tmp_of(handle).map_or(Ok(()), |tmp| tmp.charge(bytes))
    }
}

pub fn working_folder(access: &Access) -> Option<String> {
    let files = access.files.as_ref()?;
    let mount = files.mount.as_ref()?;
    Some(files.workdir.as_ref().map_or_else(|| mount.clone(), |workdir| format!("{mount}/{workdir}")))
}

fn top_folders(guest: &mut Guest) -> Result<Vec<(Handle, String)>> {
    let Guest { access, wasi, .. } = guest;
    let Some(data) = &access.files else { return Ok(Vec::new()) };
    let tmp = match &wasi.files.tmp {
        Some(tmp) => Arc::clone(tmp),
        None => Arc::new(Tmp::new(access.limits.tmp).map_err(|error| format_err!("/tmp cannot be made: {error}"))?),
    };
    let root = data.root()?;
    let working = data.workdir.as_ref().map(|workdir| root.join(workdir)).filter(|folder| folder.is_dir());
    let mut folders = vec![(working.as_deref().unwrap_or(root), ".", Root::Working, false)];
    folders.extend(data.mount.as_deref().map(|mount| (root, mount, Root::Data, false)));
    folders.push((tmp.folder.path(), "/tmp", Root::Tmp, true));
    let granted = access.folders.iter().enumerate();
    folders.extend(granted.map(|(index, folder)| (&*folder.host, &*folder.guest, Root::Granted(index), folder.write)));

    let mut handles = Vec::new();
    for (path, name, root, write) in folders {
        let folder = std::fs::File::open(path).map_err(|error| format_err!("{name} cannot be opened: {error}"))?;
        let (perms, mode) =
            if write { (FsPerms::ReadWrite, OpenMode::all()) } else { (FsPerms::ReadOnly, OpenMode::READ) };
        let handle = wasi.table.push(Descriptor::Dir(Dir::new(folder, perms, mode, access.folders.is_empty())))?;
        wasi.files.roots.insert(handle.rep(), root);
        handles.push((handle, name.to_owned()));
    }
    wasi.files.tmp = Some(tmp);
    Ok(handles)
}

async fn open_at(
    guest: &mut Guest,
    (folder, path_flags, path, open_flags, flags): (Handle, PathFlags, String, OpenFlags, DescriptorFlags),
) -> Result<(Result<Handle, ErrorCode>,)> {
    let root = guest.wasi.files.roots.get(&folder.rep()).copied().unwrap_or(Root::Tmp);
    let tmp = guest.wasi.files.tmp_of(&folder);
    if open_flags.contains(OpenFlags::CREATE) {
        guest.wasi.files.charge(&folder, BLOCK)?;
    }
    let opened = answer(guest.filesystem().open_at(folder, path_flags, path.clone(), open_flags, flags).await)?;
    match &opened.0 {
        Ok(handle) => {
            guest.wasi.files.roots.insert(handle.rep(), if root == Root::Working { Root::Data } else { root });
            if let (Some(tmp), Descriptor::File(file)) = (tmp, guest.wasi.table.get(handle)?) {
                tmp.track(&file.file);
            }
        }
        Err(code) => {
            let writes = flags.contains(DescriptorFlags::WRITE) || open_flags.contains(OpenFlags::CREATE);
            explain_refusal(guest, root, &path, *code, writes);
        }
    }
    Ok(opened)
}

/// Logs the grant that would have let a path be opened, if one would.
fn explain_refusal(guest: &Guest, root: Root, path: &str, code: ErrorCode, writes: bool) {
    let access = &guest.access;
    let write = if writes { " write=\"true\"" } else { "" };
    let is_refused = matches!(code, ErrorCode::NotPermitted | ErrorCode::ReadOnly);
    let is_in_bundle = |top: &str| {
        let working = access.files.iter().filter_map(|files| Some((files.root().ok()?, files.workdir.as_deref())));
        working.into_iter().any(|(root, workdir)| root.join(workdir.unwrap_or("")).join(top).exists())
    };
    let (text, allow) = match root {
        Root::Granted(index) if is_refused && writes && !access.folders[index].write => {
            let folder = &access.folders[index];
            let (host, name) = (attribute(&folder.host.to_string_lossy()), attribute(&folder.guest));
            (format!("writing {}/{path} was denied", folder.guest), format!("<grant dir={host} as={name}{write}/>"))
        }
        Root::Working if path.split_once('/').is_some_and(|(top, _)| !is_in_bundle(top)) => {
            // The libc has dropped any leading slash, so either may be meant.
            let text = format!(
                "{path} is not in the sandbox. If it is the case's own file, name it under `include` in teebox.toml; \
                 if it is the host's /{path}, access was denied"
            );
            let folder = attribute(&format!("/{}", path.rsplit_once('/').unwrap_or_default().0));
            (text, format!("<grant dir={folder} as={folder}{write}/>"))
        }
        Root::Working | Root::Data if is_refused && writes => {
            let text = format!("writing {path} was denied: a bundle's files are read-only, but /tmp is not");
            return guest.log.lock().note(text, &access.secrets);
        }
        _ => return,
    };
    guest.log.lock().deny(text, allow, &access.secrets);
}

/// Opens a stream with `open`, and counts what goes through it if the file is in `/tmp`.
fn metered_stream(
    guest: &mut Guest,
    file: Handle,
    open: impl FnOnce(&mut Guest, Handle) -> FsResult<Resource<DynOutputStream>>,
) -> Result<(Result<Resource<DynOutputStream>, ErrorCode>,)> {
    let tmp = guest.wasi.files.tmp_of(&file);
    let opened = answer(open(guest, file))?;
    if let (Some(tmp), Ok(handle)) = (tmp, &opened.0) {
        let slot = guest.wasi.table.get_mut(handle)?;
        let stream = std::mem::replace(slot, Box::new(ClosedOutputStream));
        *slot = Box::new(Metered { stream, tmp });
    }
    Ok(opened)
}

pub fn add_to_linker(linker: &mut Linker<Guest>) -> Result<()> {
    interface(linker, "filesystem/preopens")?
        .func_wrap("get-directories", |mut store, ()| Ok((top_folders(store.data_mut())?,)))?;

    let mut types = interface(linker, "filesystem/types")?;
    types.func_wrap_async("[method]descriptor.open-at", |mut store, arguments| {
        Box::new(async move { open_at(store.data_mut(), arguments).await })
    })?;
    types.func_wrap("[method]descriptor.write-via-stream", |mut store, (file, offset): (Handle, u64)| {
        metered_stream(store.data_mut(), file, |guest, file| guest.filesystem().write_via_stream(file, offset))
    })?;
    types.func_wrap("[method]descriptor.append-via-stream", |mut store, (file,): (Handle,)| {
        metered_stream(store.data_mut(), file, |guest, file| guest.filesystem().append_via_stream(file))
    })?;

    /// Charges `$cost` to `/tmp` if `$charged` lies there, then does what wasmtime does.
    macro_rules! charged {
        ($name:literal, $method:ident($($argument:ident: $type:ty),*), $charged:ident, $cost:expr) => {
            types.func_wrap_async($name, |mut store, ($($argument,)*): ($($type,)*)| {
                Box::new(async move {
                    let guest = store.data_mut();
                    guest.wasi.files.charge(&$charged, $cost)?;
                    answer(guest.filesystem().$method($($argument),*).await)
                })
            })?
        };
    }
    charged!("[method]descriptor.write", write(file: Handle, bytes: Vec<u8>, at: u64), file, bytes.len() as u64);
    charged!("[method]descriptor.set-size", set_size(file: Handle, size: u64), file, size);
    charged!("[method]descriptor.create-directory-at", create_directory_at(at: Handle, path: String), at, FOLDER_COST);
    charged!("[method]descriptor.symlink-at", symlink_at(at: Handle, target: String, path: String), at, BLOCK);
    charged!(
        "[method]descriptor.link-at",
        link_at(from: Handle, flags: PathFlags, old: String, to: Handle, new: String),
        to,
        BLOCK
    );
    Ok(())
}
