//! Follows a path one name at a time, as the kernel would for the caller. Left to itself, the kernel
//! would take `/proc/self` and the root directory to be the supervisor's.

use std::ffi::OsStr;
use std::os::fd::{AsFd, OwnedFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, fstat, openat, openat2, readlinkat};
use rustix::io::{Errno, Result, fcntl_dupfd_cloexec};

use super::caller::Caller;
use super::procfs;
use super::resolve::{Entry, Found, LastLink, Name, Place, is_planted, kind_of, same_file};
use crate::sandbox::FileKind;
use crate::system::limits::LINKS;

const HANDLE: OFlags = OFlags::PATH.union(OFlags::CLOEXEC);
const SCOPED: ResolveFlags = ResolveFlags::BENEATH.union(ResolveFlags::IN_ROOT);
const PROC_ROOT_INODE: u64 = 1;

pub(super) struct Walk<'a> {
    caller: &'a Caller<'a>,
    limits: ResolveFlags,
    /// Where `/` leads and `..` ends, if not at the supervisor's root.
    root: Option<&'a OwnedFd>,
    here: OwnedFd,
    /// The names still to follow, the next one last.
    ahead: Vec<Vec<u8>>,
    aliases: Vec<PathBuf>,
    links: usize,
    through_proc: bool,
    descriptor: Option<RawFd>,
    /// A process may always look into its own directory of `/proc`, whatever rights it gave up.
    in_own_proc: bool,
}

impl<'a> Walk<'a> {
    pub(super) fn new(caller: &'a Caller<'a>, name: &'a Name) -> Result<Self> {
        let root = if name.limits.intersects(SCOPED) { &name.base } else { &caller.root }.as_ref();
        Ok(Self {
            caller,
            limits: name.limits,
            root,
            here: reopen(name.base.as_ref().or(root))?,
            ahead: Vec::new(),
            aliases: Vec::new(),
            links: 0,
            through_proc: false,
            descriptor: None,
            in_own_proc: false,
        })
    }

    pub(super) fn along(mut self, text: &[u8], last: LastLink) -> Result<Place> {
        self.turn_to(text)?;
        while let Some(name) = self.ahead.pop() {
            self.descriptor = None;
            if name == b".." {
                self.go_up()?;
                continue;
            }
            // Most names are those of plain directories, which this tells without a second call.
            if !self.ahead.is_empty()
                && let Ok(directory) = self.step(&name, OFlags::NOFOLLOW | OFlags::DIRECTORY)
            {
                self.here = directory;
                continue;
            }
            let next = match self.step(&name, OFlags::NOFOLLOW) {
                Err(Errno::NOENT) if self.ahead.is_empty() => return self.free(&name),
                next => next?,
            };
            let stat = fstat(&next)?;
            let kept = self.ahead.is_empty() && last == LastLink::Keep;
            if kind_of(&stat) == FileKind::Symlink && !kept {
                self.follow(&name, &next, &stat)?;
            } else {
                self.here = next;
            }
        }
        let Self { aliases, through_proc, descriptor, .. } = self;
        let found = Found::new(self.caller, self.here)?;
        Ok(Place::Taken(Found { aliases, through_proc, descriptor, ..found }))
    }

    fn free(self, name: &[u8]) -> Result<Place> {
        let entry = Entry::new(Found::new(self.caller, self.here)?, name);
        Ok(Place::Free(entry.with_aliases(self.aliases)))
    }

    fn step(&self, name: &[u8], flags: OFlags) -> Result<OwnedFd> {
        let limits = self.limits & ResolveFlags::NO_XDEV;
        let step = || openat2(&self.here, name, HANDLE | flags, Mode::empty(), limits);
        if self.in_own_proc { step() } else { self.caller.act(step) }
    }

    /// Puts a path, or the text of a link, before what is still ahead.
    fn turn_to(&mut self, text: &[u8]) -> Result<()> {
        if text.starts_with(b"/") {
            if self.limits.contains(ResolveFlags::BENEATH) {
                return Err(Errno::XDEV);
            }
            self.here = reopen(self.root)?;
        }
        // Only a directory may be followed by a slash.
        if text.ends_with(b"/") {
            self.ahead.push(b".".to_vec());
        }
        let names = text.rsplit(|byte| *byte == b'/').filter(|name| !name.is_empty());
        self.ahead.extend(names.map(<[u8]>::to_vec));
        Ok(())
    }

    fn go_up(&mut self) -> Result<()> {
        self.in_own_proc = false;
        if let Some(root) = self.root
            && same_file(&fstat(root)?, &fstat(&self.here)?)
        {
            let beneath = self.limits.contains(ResolveFlags::BENEATH);
            return if beneath { Err(Errno::XDEV) } else { Ok(()) };
        }
        self.here = self.step(b"..", OFlags::empty())?;
        Ok(())
    }

    fn follow(&mut self, name: &[u8], link: impl AsFd, stat: &rustix::fs::Stat) -> Result<()> {
        self.links += 1;
        if self.links > LINKS || self.limits.contains(ResolveFlags::NO_SYMLINKS) {
            return Err(Errno::LOOP);
        }
        let path = self.caller.supervisor.procfs.locate(&link)?;
        let directory = fstat(&self.here)?;
        if procfs::holds(&link, stat)? {
            self.through_proc = true;
            if directory.st_ino != PROC_ROOT_INODE {
                return self.jump(name, &path);
            }
            if let b"self" | b"thread-self" = name {
                return self.turn_to_caller(name);
            }
        } else if is_planted(self.caller, stat, &directory) {
            return Err(Errno::ACCESS);
        } else {
            self.note_alias(path);
        }
        self.turn_to(readlinkat(link, "", Vec::new())?.as_bytes())
    }

    fn turn_to_caller(&mut self, name: &[u8]) -> Result<()> {
        let (process, thread) = (self.caller.process()?, self.caller.thread);
        self.in_own_proc = true;
        match name {
            b"self" => self.turn_to(process.to_string().as_bytes()),
            _ => self.turn_to(format!("{process}/task/{thread}").as_bytes()),
        }
    }

    /// A link such as `/proc/PID/fd/1` leads to a file, not to a text.
    fn jump(&mut self, name: &[u8], link: &Path) -> Result<()> {
        if self.limits.intersects(SCOPED | ResolveFlags::NO_MAGICLINKS) {
            return Err(Errno::LOOP);
        }
        if self.caller.supervisor.procfs.is_foreign(link, self.caller.thread) {
            return Err(Errno::ACCESS);
        }
        self.here = self.step(name, OFlags::empty())?;
        self.in_own_proc = false;
        self.descriptor = str::from_utf8(name).ok().and_then(|number| number.parse().ok());
        // `/dev/stdout` is no name of the file behind it.
        self.aliases.retain(|alias| !alias.starts_with("/dev"));
        Ok(())
    }

    /// Where `..` follows a link, the path as it reads names nothing.
    fn note_alias(&mut self, mut alias: PathBuf) {
        let ahead = self.ahead.iter().rev().filter(|name| *name != b".");
        alias.extend(ahead.map(|name| OsStr::from_bytes(name)));
        if !alias.components().any(|name| name == Component::ParentDir) {
            self.aliases.push(alias);
        }
    }
}

/// A handle of the walk's own on a directory, or on the supervisor's root.
fn reopen(directory: Option<&OwnedFd>) -> Result<OwnedFd> {
    match directory {
        Some(directory) => fcntl_dupfd_cloexec(directory, 0),
        None => openat(CWD, "/", HANDLE, Mode::empty()),
    }
}
