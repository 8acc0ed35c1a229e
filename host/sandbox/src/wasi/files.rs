//! The folders that a guest sees: its bundle's data, `/tmp`, and those granted. None is opened until it asks.

use super::refusals::explain_refusal;
use super::tmp::{BLOCK, FOLDER_COST, Metered, Tmp, host_is_full};
use super::{answer, interface};
use crate::access::Access;
use crate::guest::Guest;
use std::collections::HashMap;
use std::path::Path;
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
pub(super) enum Root {
    /// The working folder, to which the guest's libc sends every path that no other top folder claims.
    Working,
    Data,
    Tmp,
    Granted(usize),
}

#[derive(Default)]
pub struct Files {
    roots: HashMap<u32, Root>,
    pub(super) tmp: Option<Arc<Tmp>>,
}

impl Files {
    fn root_of(&self, handle: &Handle) -> Root {
        self.roots.get(&handle.rep()).copied().unwrap_or(Root::Tmp)
    }

    fn tmp_of(&self, handle: &Handle) -> Option<Arc<Tmp>> {
        self.tmp.clone().filter(|_| self.root_of(handle) == Root::Tmp)
    }

    fn charge(&self, handle: &Handle, bytes: u64) -> Result<()> {
        self.tmp_of(handle).filter(|_| bytes > 0).map_or(Ok(()), |tmp| tmp.charge(bytes))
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
    // A guest sees one folder under each name, and a grant is what the operator asked for.
    folders.retain(|(_, name, ..)| access.folders.iter().all(|folder| Path::new(&folder.guest) != Path::new(name)));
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
    let root = guest.wasi.files.root_of(&folder);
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
            refused(guest, root, &path, *code, writes)?;
        }
    }
    Ok(opened)
}

fn refused(guest: &Guest, root: Root, path: &str, code: ErrorCode, writes: bool) -> Result<()> {
    if root == Root::Tmp && matches!(code, ErrorCode::InsufficientSpace | ErrorCode::Quota) {
        return Err(host_is_full());
    }
    // WASI has no code for a host that is out of descriptors. In the sandbox's own folders this one is never the test's fault.
    if code == ErrorCode::Io && !matches!(root, Root::Granted(_)) {
        return Err(format_err!(
            "Too many open files, or a disk fault: the host could not reach {path}; see `ulimit -n`"
        ));
    }
    explain_refusal(guest, root, path, code, writes);
    Ok(())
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

    /// Does what wasmtime does to `$path` in `$at`, after charging `$cost` if that is in `/tmp`; explains a refusal.
    macro_rules! changes {
        ($name:literal, $method:ident($($argument:ident: $type:ty),*), $at:ident, $path:expr, $cost:expr) => {
            types.func_wrap_async(concat!("[method]descriptor.", $name), |mut store, ($($argument,)*): ($($type,)*)| {
                Box::new(async move {
                    let guest = store.data_mut();
                    guest.wasi.files.charge(&$at, $cost)?;
                    let (root, path) = (guest.wasi.files.root_of(&$at), String::from(&*$path));
                    let done = answer(guest.filesystem().$method($($argument),*).await)?;
                    if let Err(code) = done.0 {
                        refused(guest, root, &path, code, true)?;
                    }
                    Ok(done)
                })
            })?
        };
    }
    changes!("write", write(file: Handle, bytes: Vec<u8>, offset: u64), file, "", bytes.len() as u64);
    changes!("set-size", set_size(file: Handle, size: u64), file, "", size);
    changes!("create-directory-at", create_directory_at(at: Handle, path: String), at, path, FOLDER_COST);
    changes!("remove-directory-at", remove_directory_at(at: Handle, path: String), at, path, 0);
    changes!("unlink-file-at", unlink_file_at(at: Handle, path: String), at, path, 0);
    changes!("rename-at", rename_at(from: Handle, old: String, to: Handle, new: String), to, new, 0);
    changes!("symlink-at", symlink_at(at: Handle, target: String, path: String), at, path, BLOCK);
    changes!("link-at", link_at(from: Handle, how: PathFlags, old: String, to: Handle, new: String), to, new, BLOCK);
    Ok(())
}
