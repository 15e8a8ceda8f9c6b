//! Changing the length, mode, owner, times and attributes of a file, through its handle.

use std::os::fd::{AsFd, RawFd};

use rustix::fs::{self, AtFlags, Gid, Mode, OFlags, Timespec, Timestamps, Uid, XattrFlags};
use rustix::io::{Errno, Result, fcntl_dupfd_cloexec};

use super::caller::Caller;
use super::calls::{Buffer, Change, Pointer, Precision, Subject};
use super::procfs::path_of_handle;
use super::resolve::{self, Found};
use super::supervisor::Reply;
use super::sys;
use crate::sandbox::{FileKind, Operation};

/// `FS_IOC_SETFLAGS` and `FS_IOC_FSSETXATTR`, which `chattr` makes on a file opened for reading.
pub(super) const SET_FLAGS: u32 = 0x4008_6602;
pub(super) const SET_EXTENDED_FLAGS: u32 = 0x401c_5820;
/// `XATTR_SIZE_MAX`.
const ATTRIBUTE_BYTES: usize = 64 << 10;

pub(super) fn change(caller: &Caller<'_>, subject: Subject, change: Change) -> Result<Reply> {
    let file = resolve::find(caller, subject)?;
    let same_rights = |mode: u32| (mode ^ file.stat.st_mode) & libc::S_IRWXU == 0;
    match change {
        Change::Length(_) => file.ask(caller, Operation::Write)?,
        Change::Times(..) => ask_if_named(caller, &file, Operation::Touch)?,
        Change::Mode(mode) if same_rights(mode) => ask_if_named(caller, &file, Operation::Touch)?,
        Change::Owner(user, _) if user == u32::MAX || user == file.stat.st_uid => {
            ask_if_named(caller, &file, Operation::Touch)?;
        }
        _ => ask_if_named(caller, &file, Operation::Change)?,
    }
    let handles = &caller.supervisor.procfs.handles;
    let changed = match change {
        Change::Length(length) => truncate(caller, &file, length),
        Change::Mode(_) if file.kind() == FileKind::Symlink => Err(Errno::OPNOTSUPP),
        Change::Mode(mode) => {
            let mode = Mode::from_raw_mode(mode);
            caller.act(|| fs::chmodat(handles, file.number(), mode, AtFlags::empty()))
        }
        Change::Owner(user, group) => {
            let given = |id| Some(id).filter(|id| *id != u32::MAX);
            let (user, group) = (given(user).map(Uid::from_raw), given(group).map(Gid::from_raw));
            caller.act(|| fs::chownat(&file.handle, "", user, group, AtFlags::EMPTY_PATH))
        }
        Change::Times(times, precision) => {
            let times = read_times(caller, times, precision)?;
            caller.act(|| fs::utimensat(handles, file.number(), &times, AtFlags::empty()))
        }
        Change::SetAttribute { name, value, flags } => {
            let (name, flags) = (caller.read_text(name)?, XattrFlags::from_bits_retain(flags));
            let value = caller.read(value, ATTRIBUTE_BYTES, Errno::TOOBIG)?;
            caller.act(|| fs::setxattr(path_of_handle(&file.handle), name, &value, flags))
        }
        Change::RemoveAttribute { name } => {
            let name = caller.read_text(name)?;
            caller.act(|| fs::removexattr(path_of_handle(&file.handle), name))
        }
    };
    changed.map(Reply::done)
}

pub(super) fn set_flags(
    caller: &Caller<'_>,
    fd: RawFd,
    request: u32,
    value: Pointer,
) -> Result<Reply> {
    // The first request says that it takes a `long`, but the kernel reads an `int`.
    let length = if request == SET_FLAGS { size_of::<i32>() } else { 28 };
    let value = caller.read(Buffer { start: value, length }, length, Errno::INVAL)?;
    let open = caller.duplicate(fd)?;
    let file = Found::new(caller, fcntl_dupfd_cloexec(&open, 0)?)?;
    // A driver might take the request to mean something else.
    if !matches!(file.kind(), FileKind::Regular | FileKind::Directory) {
        return Err(Errno::NOTTY);
    }
    ask_if_named(caller, &file, Operation::Change)?;
    caller.act(|| sys::set_by_ioctl(open.as_fd(), request, &value)).map(Reply::Value)
}

/// A file without a name is nobody's any more, or not yet.
fn ask_if_named(caller: &Caller<'_>, file: &Found, operation: Operation) -> Result<()> {
    if file.stat.st_nlink == 0 { Ok(()) } else { file.ask(caller, operation) }
}

fn truncate(caller: &Caller<'_>, file: &Found, length: i64) -> Result<()> {
    let length = u64::try_from(length).map_err(|_| Errno::INVAL)?;
    match file.kind() {
        FileKind::Regular => caller.act(|| {
            let (handles, flags) = (&caller.supervisor.procfs.handles, OFlags::WRONLY);
            let open = fs::openat(handles, file.number(), flags | OFlags::CLOEXEC, Mode::empty())?;
            fs::ftruncate(open, length)
        }),
        FileKind::Directory => Err(Errno::ISDIR),
        _ => Err(Errno::INVAL),
    }
}

fn read_times(caller: &Caller<'_>, start: Pointer, precision: Precision) -> Result<Timestamps> {
    let [accessed, accessed_part, modified, modified_part] = match precision {
        _ if start == 0 => [0, fs::UTIME_NOW as u64, 0, fs::UTIME_NOW as u64],
        Precision::Nanoseconds => caller.read_words(start)?,
        #[cfg(target_arch = "x86_64")]
        Precision::Microseconds => {
            let [accessed, first, modified, second] = caller.read_words(start)?;
            [accessed, first.saturating_mul(1000), modified, second.saturating_mul(1000)]
        }
        #[cfg(target_arch = "x86_64")]
        Precision::Seconds => {
            let [accessed, modified] = caller.read_words(start)?;
            [accessed, 0, modified, 0]
        }
    };
    let time = |seconds: u64, part: u64| Timespec { tv_sec: seconds as i64, tv_nsec: part as i64 };
    Ok(Timestamps {
        last_access: time(accessed, accessed_part),
        last_modification: time(modified, modified_part),
    })
}
