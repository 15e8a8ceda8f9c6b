//! Opening a file for the caller.

use std::os::fd::OwnedFd;
use std::sync::atomic::Ordering::SeqCst;

use rustix::fs::{Mode, OFlags, ResolveFlags, fcntl_getfl, fstat, major, makedev, minor, openat};
use rustix::io::{Errno, Result};

use super::caller::Caller;
use super::calls::{At, Buffer};
use super::procfs;
use super::resolve::{Entry, Found, LastLink, Name, Place, is_planted, same_file};
use super::supervisor::Reply;
use super::waiting::patiently;
use crate::sandbox::{FileKind, Operation};
use crate::system::limits::{LINKS, PATH_BYTES};

/// The supervisor must neither take a terminal for its own nor pass a descriptor to a child.
const OURS: OFlags = OFlags::NOCTTY.union(OFlags::CLOEXEC);
const MEMORY_DEVICES: u32 = 1;
const PSEUDO_TERMINALS: u32 = 136;

#[derive(Clone, Copy)]
struct Request {
    flags: OFlags,
    mode: Mode,
}

impl Request {
    fn new(flags: u32, mode: u32) -> Self {
        Self { flags: OFlags::from_bits_retain(flags), mode: Mode::from_raw_mode(mode) }
    }

    fn has(self, flags: OFlags) -> bool {
        self.flags.contains(flags)
    }

    fn reads(self) -> bool {
        self.flags & OFlags::ACCMODE != OFlags::WRONLY
    }

    fn writes(self) -> bool {
        self.flags.intersects(OFlags::ACCMODE | OFlags::TRUNC)
    }
}

pub(super) fn open(caller: &Caller<'_>, at: At, flags: u32, mode: u32) -> Result<Reply> {
    serve(caller, &Name::read(caller, at)?, Request::new(flags, mode))
}

/// `openat2`.
pub(super) fn open_how(caller: &Caller<'_>, at: At, how: Buffer) -> Result<Reply> {
    let bytes = caller.read(how, PATH_BYTES, Errno::TOOBIG)?;
    let ([flags, mode, limits, newer @ ..], _) = bytes.as_chunks() else {
        return Err(Errno::INVAL);
    };
    if newer.iter().any(|field| *field != [0; 8]) {
        return Err(Errno::TOOBIG);
    }
    let narrow = |field: &[u8; 8]| u64::from_ne_bytes(*field).try_into().map_err(|_| Errno::INVAL);
    let request = Request::new(narrow(flags)?, narrow(mode)?);
    // Such a descriptor cannot be handed over, and the kernel would read the flags anew. Programs
    // fall back on `openat`, as for an older kernel.
    if request.has(OFlags::PATH) {
        return Err(Errno::NOSYS);
    }
    let limits = ResolveFlags::from_bits_retain(u64::from_ne_bytes(*limits));
    serve(caller, &Name::new(caller, at.0, caller.read_text(at.1)?, limits)?, request)
}

fn serve(caller: &Caller<'_>, name: &Name, request: Request) -> Result<Reply> {
    let last = LastLink::kept_if(
        request.has(OFlags::NOFOLLOW) || request.has(OFlags::CREATE | OFlags::EXCL),
    );
    let file = if request.has(OFlags::CREATE | OFlags::DIRECTORY) {
        return Err(Errno::INVAL);
    } else if request.has(OFlags::CREATE) {
        open_or_create(caller, name, last, request)?
    } else if request.has(OFlags::TMPFILE) {
        // It is judged when it gets a name.
        let directory = name.find(caller, last)?;
        caller.create(|| openat(&directory.handle, ".", request.flags | OURS, request.mode))?
    } else {
        open_existing(caller, &name.find(caller, last)?, request)?
    };
    let (close_on_exec, writable) = (request.has(OFlags::CLOEXEC), request.writes());
    Ok(Reply::Descriptor { file, close_on_exec, writable })
}

fn open_or_create(
    caller: &Caller<'_>,
    name: &Name,
    last: LastLink,
    request: Request,
) -> Result<OwnedFd> {
    if name.text.ends_with(b"/") {
        return name.entry(caller).and(Err(Errno::ISDIR));
    }
    // Each further round means that another process made the file just now, and removed it again.
    for _ in 0..LINKS {
        let renames = caller.supervisor.hold_renames();
        match name.place(caller, last)? {
            Place::Taken(_) if request.has(OFlags::EXCL) => return Err(Errno::EXIST),
            Place::Taken(found) if is_strangers(caller, &found) => return Err(Errno::ACCESS),
            Place::Taken(found) => {
                drop(renames);
                return open_existing(caller, &found, request);
            }
            Place::Free(entry) => match create(caller, &entry, request) {
                Err(Errno::EXIST) if !request.has(OFlags::EXCL) => {}
                created => return created,
            },
        }
    }
    Err(Errno::AGAIN)
}

fn is_strangers(caller: &Caller<'_>, found: &Found) -> bool {
    if found.stat.st_uid == caller.identity().user.acting || found.descriptor.is_some() {
        return false;
    }
    let directory = found.path.parent().and_then(|directory| rustix::fs::stat(directory).ok());
    directory.is_some_and(|directory| is_planted(caller, &found.stat, &directory))
}

fn create(caller: &Caller<'_>, entry: &Entry, request: Request) -> Result<OwnedFd> {
    let target = entry.target(Some(FileKind::Regular));
    caller.ask_file(Operation::Create, target)?;
    if request.reads() {
        caller.ask_file(Operation::Read, target)?;
    }
    // With `EXCL` the kernel follows no link, and opens nothing that came after the question.
    let flags = request.flags | OFlags::EXCL | OURS;
    caller.create(|| openat(entry.parent(), entry.name.as_slice(), flags, request.mode))
}

fn open_existing(caller: &Caller<'_>, found: &Found, request: Request) -> Result<OwnedFd> {
    match found.kind() {
        FileKind::Directory if request.writes() || request.has(OFlags::CREATE) => {
            return Err(Errno::ISDIR);
        }
        FileKind::Directory if caller.supervisor.interests.listings => {
            found.ask(caller, Operation::List)?;
        }
        FileKind::Directory => {}
        _ if request.has(OFlags::DIRECTORY) => return Err(Errno::NOTDIR),
        FileKind::Symlink => return Err(Errno::LOOP),
        _ if is_held_already(caller, found, request) => {}
        _ => {
            guard_proc(caller, found, request)?;
            if request.writes() {
                found.ask(caller, Operation::Write)?;
            }
            if request.reads() {
                found.ask(caller, Operation::Read)?;
            }
        }
    }
    let flags = (request.flags - OFlags::CREATE - OFlags::NOFOLLOW) | OURS;
    let handles = &caller.supervisor.procfs.handles;
    let reopen = || openat(handles, found.number(), flags, Mode::empty());
    let device = found.stat.st_rdev;
    match found.kind() {
        FileKind::CharacterDevice if device == makedev(5, 0) => {
            open_terminal(caller, flags, reopen)
        }
        FileKind::CharacterDevice if major(device) == MEMORY_DEVICES => caller.act(reopen),
        FileKind::CharacterDevice | FileKind::Fifo if !request.has(OFlags::NONBLOCK) => {
            patiently(caller, reopen)
        }
        _ => caller.act(reopen),
    }
}

/// Opening `/dev/stdout` gives a process nothing that it does not have.
fn is_held_already(caller: &Caller<'_>, found: &Found, request: Request) -> bool {
    let Some(Ok(held)) = found.descriptor.map(|fd| caller.duplicate(fd)) else { return false };
    let (Ok(flags), Ok(stat)) = (fcntl_getfl(&held), fstat(&held)) else { return false };
    let (reads, writes) = match flags & (OFlags::ACCMODE | OFlags::PATH) {
        OFlags::RDONLY => (true, false),
        OFlags::WRONLY => (false, true),
        OFlags::RDWR => (true, true),
        _ => return false,
    };
    same_file(&stat, &found.stat) && (reads || !request.reads()) && (writes || !request.writes())
}

/// What `/proc` gives depends on who opens it, and the supervisor may have more than the caller.
fn guard_proc(caller: &Caller<'_>, found: &Found, request: Request) -> Result<()> {
    if !procfs::holds(&found.handle, &found.stat)? {
        return Ok(());
    }
    let supervisor = caller.supervisor;
    let harmless = !request.writes() && procfs::is_public(&found.path);
    if !harmless && supervisor.procfs.is_foreign(&found.path, caller.thread) {
        return Err(Errno::ACCESS);
    }
    let sets_kernel = request.writes() && found.path.starts_with("/proc/sys");
    if sets_kernel && supervisor.rights_changed.load(SeqCst) {
        for kind in ["user", "net", "ipc", "uts"] {
            if !caller.shares_namespace(kind)? {
                return Err(Errno::ACCESS);
            }
        }
    }
    Ok(())
}

/// `/dev/tty` is the terminal of whoever opens it.
fn open_terminal(
    caller: &Caller<'_>,
    flags: OFlags,
    open_own: impl FnOnce() -> Result<OwnedFd>,
) -> Result<OwnedFd> {
    let terminal = terminal_of(caller, &caller.thread.to_string())?;
    if terminal == 0 {
        return Err(Errno::NXIO);
    }
    if terminal == terminal_of(caller, "self")? {
        return caller.act(open_own);
    }
    let path = match (major(terminal), minor(terminal)) {
        (PSEUDO_TERMINALS, number) => format!("/dev/pts/{number}"),
        (kind, number) => format!("/dev/char/{kind}:{number}"),
    };
    let file = caller.act(|| rustix::fs::open(&path, flags, Mode::empty()))?;
    if fstat(&file)?.st_rdev == terminal { Ok(file) } else { Err(Errno::NXIO) }
}

fn terminal_of(caller: &Caller<'_>, process: &str) -> Result<u64> {
    let line = caller.supervisor.procfs.read(&format!("{process}/stat"))?;
    // After the name in brackets come the state, parent, group, session and terminal.
    let fields = line.rsplit(|byte| *byte == b')').next().and_then(|f| str::from_utf8(f).ok());
    let terminal = fields.and_then(|fields| fields.split_whitespace().nth(4)?.parse::<i32>().ok());
    terminal.map(|device| u64::from(device as u32)).ok_or(Errno::NXIO)
}
