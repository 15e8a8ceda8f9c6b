//! From a caller's path to a handle on the file, and to the path that the kernel gives that handle.

use std::ffi::OsStr;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use rustix::fs::{
    AtFlags, CWD, FileType, Mode, OFlags, ResolveFlags, Stat, fstat, lstat, openat2, statat,
};
use rustix::io::{Errno, Result};
use rustix::path::DecInt;

use super::caller::Caller;
use super::calls::{At, Subject};
use super::walk::Walk;
use crate::sandbox::{FileKind, Operation, Target};

/// A path, copied out of the caller's memory.
pub(super) struct Name {
    /// Where it starts, unless it is absolute.
    pub(super) base: Option<OwnedFd>,
    pub(super) text: Vec<u8>,
    /// What `openat2` restricts.
    pub(super) limits: ResolveFlags,
}

/// A file that exists. Whatever becomes of its name, the handle stays with the file.
pub(super) struct Found {
    pub(super) handle: OwnedFd,
    pub(super) stat: Stat,
    /// Not absolute for what is in no directory, such as a pipe.
    pub(super) path: PathBuf,
    pub(super) aliases: Vec<PathBuf>,
    /// Whether a link of `/proc` led to it, which means something else to each process.
    pub(super) through_proc: bool,
    /// The number, if that link was the last step and stands for a descriptor.
    pub(super) descriptor: Option<RawFd>,
}

/// A name in a directory, which may be free.
pub(super) struct Entry {
    pub(super) directory: Found,
    /// With any slashes that followed it, for the kernel to object to.
    pub(super) name: Vec<u8>,
    pub(super) path: PathBuf,
    aliases: Vec<PathBuf>,
}

pub(super) enum Place {
    Taken(Found),
    Free(Entry),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LastLink {
    Follow,
    Keep,
}

impl LastLink {
    pub(super) fn kept_if(keep: bool) -> Self {
        if keep { Self::Keep } else { Self::Follow }
    }
}

impl Name {
    pub(super) fn read(caller: &Caller<'_>, at: At) -> Result<Self> {
        Self::new(caller, at.0, caller.read_text(at.1)?, ResolveFlags::empty())
    }

    pub(super) fn new(
        caller: &Caller<'_>,
        directory: RawFd,
        text: Vec<u8>,
        limits: ResolveFlags,
    ) -> Result<Self> {
        let base = match text.first() {
            None => return Err(Errno::NOENT),
            Some(b'/') if limits.is_empty() => None,
            Some(_) => Some(caller.handle(directory)?),
        };
        Ok(Self { base, text, limits })
    }

    pub(super) fn find(&self, caller: &Caller<'_>, last: LastLink) -> Result<Found> {
        self.find_part(caller, &self.text, last)
    }

    /// Like `find`, but says where the file would be made if there is none.
    pub(super) fn place(&self, caller: &Caller<'_>, last: LastLink) -> Result<Place> {
        match self.without_links(caller, &self.text, last) {
            Some(Err(Errno::NOENT)) => self.entry(caller).map(Place::Free),
            Some(handle) => Found::new(caller, handle?).map(Place::Taken),
            None => Walk::new(caller, self)?.along(&self.text, last),
        }
    }

    /// Follows all but the last name.
    pub(super) fn entry(&self, caller: &Caller<'_>) -> Result<Entry> {
        let bare = without_trailing_slashes(&self.text);
        let start = bare.iter().rposition(|byte| *byte == b'/').map_or(0, |slash| slash + 1);
        let (directory, name): (&[u8], &[u8]) = match self.text.split_at(start) {
            _ if bare.is_empty() => (b"/", b"."),
            (b"", name) => (b".", name),
            parts => parts,
        };
        Ok(Entry::new(self.find_part(caller, directory, LastLink::Follow)?, name))
    }

    fn find_part(&self, caller: &Caller<'_>, text: &[u8], last: LastLink) -> Result<Found> {
        if let Some(handle) = self.without_links(caller, text, last) {
            return Found::new(caller, handle?);
        }
        match Walk::new(caller, self)?.along(text, last)? {
            Place::Taken(found) => Ok(found),
            Place::Free(_) => Err(Errno::NOENT),
        }
    }

    /// One call does for a path without links, which means the same to every process with our root.
    fn without_links(
        &self,
        caller: &Caller<'_>,
        text: &[u8],
        last: LastLink,
    ) -> Option<Result<OwnedFd>> {
        if caller.root.is_some() {
            return None;
        }
        let mut flags = OFlags::PATH | OFlags::CLOEXEC;
        flags.set(OFlags::NOFOLLOW, last == LastLink::Keep);
        let base = self.base.as_ref().map_or(CWD, AsFd::as_fd);
        let limits = self.limits | ResolveFlags::NO_SYMLINKS;
        match caller.act(|| openat2(base, text, flags, Mode::empty(), limits)) {
            Err(Errno::LOOP) => None,
            result => Some(result),
        }
    }
}

pub(super) fn find(caller: &Caller<'_>, subject: Subject) -> Result<Found> {
    let (At(directory, text), flags) = match subject {
        Subject::Descriptor(..0) => return Err(Errno::BADF),
        Subject::Descriptor(fd) => return Found::new(caller, caller.handle(fd)?),
        Subject::Path(at, flags) => (at, flags),
    };
    let text = caller.read_text(text)?;
    if text.is_empty() && flags & libc::AT_EMPTY_PATH != 0 {
        return Found::new(caller, caller.handle(directory)?);
    }
    let last = LastLink::kept_if(flags & libc::AT_SYMLINK_NOFOLLOW != 0);
    Name::new(caller, directory, text, ResolveFlags::empty())?.find(caller, last)
}

impl Found {
    pub(super) fn new(caller: &Caller<'_>, handle: OwnedFd) -> Result<Self> {
        let mut path = caller.supervisor.procfs.locate(&handle)?;
        let stat = fstat(&handle)?;
        // A file that has lost its name is still judged by it. A name may really end like this.
        if let Some(former) = path.as_os_str().as_bytes().strip_suffix(b" (deleted)")
            && !lstat(&path).is_ok_and(|named| same_file(&named, &stat))
        {
            path = OsStr::from_bytes(former).into();
        }
        Ok(Self { handle, stat, path, aliases: Vec::new(), through_proc: false, descriptor: None })
    }

    pub(super) fn kind(&self) -> FileKind {
        kind_of(&self.stat)
    }

    pub(super) fn target(&self) -> Target<'_> {
        Target { path: &self.path, aliases: &self.aliases, kind: Some(self.kind()) }
    }

    /// Its name in the supervisor's directory of handles.
    pub(super) fn number(&self) -> DecInt {
        DecInt::from_fd(&self.handle)
    }

    /// No rule is about a pipe, a socket or a file in memory that is in no directory.
    pub(super) fn ask(&self, caller: &Caller<'_>, operation: Operation) -> Result<()> {
        let in_memory =
            self.stat.st_nlink == 0 && self.path.as_os_str().as_bytes().starts_with(b"/memfd:");
        if in_memory || !self.path.is_absolute() {
            return Ok(());
        }
        caller.ask_file(operation, self.target())
    }
}

impl Entry {
    pub(super) fn new(directory: Found, name: &[u8]) -> Self {
        let bare = OsStr::from_bytes(without_trailing_slashes(name));
        let aliases = directory.aliases.iter().map(|alias| alias.join(bare)).collect();
        Self { path: directory.path.join(bare), aliases, name: name.to_vec(), directory }
    }

    pub(super) fn with_aliases(self, aliases: Vec<PathBuf>) -> Self {
        Self { aliases, ..self }
    }

    pub(super) fn parent(&self) -> BorrowedFd<'_> {
        self.directory.handle.as_fd()
    }

    pub(super) fn target(&self, kind: Option<FileKind>) -> Target<'_> {
        Target { path: &self.path, aliases: &self.aliases, kind }
    }

    /// The kernel neither removes nor renames `.` and `..`.
    pub(super) fn is_dots(&self) -> bool {
        matches!(without_trailing_slashes(&self.name), b"." | b"..")
    }

    /// What has this name now.
    pub(super) fn occupant(&self, caller: &Caller<'_>) -> Result<Option<FileKind>> {
        let name = without_trailing_slashes(&self.name);
        match caller.act(|| statat(self.parent(), name, AtFlags::SYMLINK_NOFOLLOW)) {
            Ok(stat) => Ok(Some(kind_of(&stat))),
            Err(Errno::NOENT) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// `mkdir -p` tries names that are taken, which is no attempt to change them.
    pub(super) fn ask_to_create(&self, caller: &Caller<'_>, kind: FileKind) -> Result<()> {
        match self.occupant(caller)? {
            Some(_) => Err(Errno::EXIST),
            None => caller.ask_file(Operation::Create, self.target(Some(kind))),
        }
    }
}

pub(super) fn same_file(a: &Stat, b: &Stat) -> bool {
    (a.st_dev, a.st_ino) == (b.st_dev, b.st_ino)
}

pub(super) fn kind_of(stat: &Stat) -> FileKind {
    match FileType::from_raw_mode(stat.st_mode) {
        FileType::Directory => FileKind::Directory,
        FileType::Symlink => FileKind::Symlink,
        FileType::Fifo => FileKind::Fifo,
        FileType::Socket => FileKind::Socket,
        FileType::CharacterDevice => FileKind::CharacterDevice,
        FileType::BlockDevice => FileKind::BlockDevice,
        FileType::RegularFile | FileType::Unknown => FileKind::Regular,
    }
}

/// The kernel's `fs.protected_*` settings: in a directory such as `/tmp`, what a stranger has put
/// there is not followed, or opened in place of a new file.
pub(super) fn is_planted(caller: &Caller<'_>, file: &Stat, directory: &Stat) -> bool {
    let setting = match kind_of(file) {
        FileKind::Symlink => "sys/fs/protected_symlinks",
        FileKind::Fifo => "sys/fs/protected_fifos",
        FileKind::Regular => "sys/fs/protected_regular",
        _ => return false,
    };
    Mode::from_raw_mode(directory.st_mode).contains(Mode::SVTX | Mode::WOTH)
        && ![caller.identity().user.acting, directory.st_uid].contains(&file.st_uid)
        && !caller.supervisor.procfs.read(setting).is_ok_and(|value| value.starts_with(b"0"))
}

fn without_trailing_slashes(mut text: &[u8]) -> &[u8] {
    while let Some(shorter) = text.strip_suffix(b"/") {
        text = shorter;
    }
    text
}
