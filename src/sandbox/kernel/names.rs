//! Making, removing and moving names. Each call acts on one name in a directory that is held by its
//! handle, and none of them follows a link that has this name.

use rustix::fs::{self, AtFlags, FileType, Mode, RenameFlags};
use rustix::io::{Errno, Result};

use super::caller::Caller;
use super::calls::{At, Pointer, Subject};
use super::resolve::{self, Entry, Name};
use super::supervisor::Reply;
use crate::sandbox::{Access, FileKind, Operation};

fn make(
    caller: &Caller<'_>,
    at: At,
    kind: FileKind,
    make: impl FnOnce(&Entry) -> Result<()>,
) -> Result<Reply> {
    let name = Name::read(caller, at)?;
    let _renames = caller.supervisor.hold_renames();
    let entry = name.entry(caller)?;
    entry.ask_to_create(caller, kind)?;
    caller.create(|| make(&entry)).map(Reply::done)
}

pub(super) fn make_directory(caller: &Caller<'_>, at: At, mode: u32) -> Result<Reply> {
    make(caller, at, FileKind::Directory, |entry| {
        fs::mkdirat(entry.parent(), entry.name.as_slice(), Mode::from_raw_mode(mode))
    })
}

pub(super) fn make_node(caller: &Caller<'_>, at: At, mode: u32) -> Result<Reply> {
    let (file_type, kind) = match mode & libc::S_IFMT {
        0 | libc::S_IFREG => (FileType::RegularFile, FileKind::Regular),
        libc::S_IFIFO => (FileType::Fifo, FileKind::Fifo),
        libc::S_IFSOCK => (FileType::Socket, FileKind::Socket),
        // A device would get a name that no rule knows.
        _ => return Err(Errno::PERM),
    };
    make(caller, at, kind, |entry| {
        fs::mknodat(entry.parent(), entry.name.as_slice(), file_type, Mode::from_raw_mode(mode), 0)
    })
}

pub(super) fn symlink(caller: &Caller<'_>, text: Pointer, at: At) -> Result<Reply> {
    let text = caller.read_text(text)?;
    make(caller, at, FileKind::Symlink, |entry| {
        fs::symlinkat(text, entry.parent(), entry.name.as_slice())
    })
}

pub(super) fn link(caller: &Caller<'_>, from: At, to: At, flags: i32) -> Result<Reply> {
    if flags & !(libc::AT_SYMLINK_FOLLOW | libc::AT_EMPTY_PATH) != 0 {
        return Err(Errno::INVAL);
    }
    let keep = if flags & libc::AT_SYMLINK_FOLLOW == 0 { libc::AT_SYMLINK_NOFOLLOW } else { 0 };
    let to = Name::read(caller, to)?;
    let _renames = caller.supervisor.hold_renames();
    let from = resolve::find(caller, Subject::Path(from, flags | keep))?;
    let to = to.entry(caller)?;
    if from.stat.st_nlink == 0 {
        // The kernel gives a first name only to what `O_TMPFILE` made.
        to.ask_to_create(caller, from.kind())?;
    } else if to.occupant(caller)?.is_some() {
        return Err(Errno::EXIST);
    } else {
        caller.ask(&Access::Link { from: from.target(), to: to.target(None) })?;
    }
    let (handles, name) = (&caller.supervisor.procfs.handles, to.name.as_slice());
    let link = || fs::linkat(handles, from.number(), to.parent(), name, AtFlags::SYMLINK_FOLLOW);
    caller.act(link).map(Reply::done)
}

pub(super) fn rename(caller: &Caller<'_>, from: At, to: At, flags: u32) -> Result<Reply> {
    let flags = RenameFlags::from_bits_retain(flags);
    let (from, to) = (Name::read(caller, from)?, Name::read(caller, to)?);
    // No handle can be renamed, so the name must keep its file, and a directory what it holds.
    let _names = caller.supervisor.freeze_names();
    let (from, to) = (from.entry(caller)?, to.entry(caller)?);
    if from.is_dots() || to.is_dots() {
        return Err(Errno::BUSY);
    }
    let moved = from.target(Some(from.occupant(caller)?.ok_or(Errno::NOENT)?));
    let replaced = to.target(to.occupant(caller)?);
    match replaced.kind {
        Some(_) if flags.contains(RenameFlags::NOREPLACE) => return Err(Errno::EXIST),
        None if flags.contains(RenameFlags::EXCHANGE) => return Err(Errno::NOENT),
        _ => caller.ask(&Access::Rename { from: moved, to: replaced })?,
    }
    if flags.contains(RenameFlags::EXCHANGE) {
        caller.ask(&Access::Rename { from: replaced, to: moved })?;
    }
    let (old, new) = (from.name.as_slice(), to.name.as_slice());
    caller.act(|| fs::renameat_with(from.parent(), old, to.parent(), new, flags)).map(Reply::done)
}

pub(super) fn remove(caller: &Caller<'_>, at: At, flags: u32) -> Result<Reply> {
    let name = Name::read(caller, at)?;
    let _renames = caller.supervisor.hold_renames();
    let entry = name.entry(caller)?;
    if !entry.is_dots() {
        let kind = entry.occupant(caller)?.ok_or(Errno::NOENT)?;
        caller.ask_file(Operation::Remove, entry.target(Some(kind)))?;
    }
    let flags = AtFlags::from_bits_retain(flags);
    caller.act(|| fs::unlinkat(entry.parent(), entry.name.as_slice(), flags)).map(Reply::done)
}
