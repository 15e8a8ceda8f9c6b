//! `/proc`: what it says of a process, and which of its files the supervisor opens for a caller.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use rustix::fs::{Gid, Mode, OFlags, PROC_SUPER_MAGIC, Stat, fstatfs, major, openat, readlinkat};
use rustix::io::{Errno, Result};
use rustix::path::DecInt;
use rustix::thread::CapabilitySet;

use super::identity::{Identity, Ids};
use crate::sandbox::{Failure, Process};
use crate::system::limits::PATH_BYTES;

/// The files of a process that anyone may read, and that say nothing of its memory.
const PUBLIC: &str = "cgroup children cmdline comm cpuset gid_map limits loginuid mountinfo mounts \
    oom_adj oom_score oom_score_adj sched schedstat sessionid stat statm status uid_map wchan";

pub(super) struct Procfs {
    root: OwnedFd,
    /// `/proc/self/fd`, where each handle has a name that leads to its file and to no other.
    pub(super) handles: OwnedFd,
}

/// `/proc/PID/status`.
pub(super) struct Status {
    pub(super) process: u32,
    pub(super) parent: u32,
    pub(super) threads: u32,
    pub(super) umask: Mode,
    pub(super) identity: Identity,
    /// The signals that wait for this thread, and for any thread, unless this one blocks them.
    pub(super) own_signals: u64,
    pub(super) shared_signals: u64,
    filters: u32,
}

pub(super) fn check() -> std::result::Result<(), Failure> {
    match fs::read_link("/proc/self") {
        Ok(own) if own == Path::new(&std::process::id().to_string()) => Ok(()),
        _ => Err(Failure::Unsupported("/proc is not mounted for this process".to_owned())),
    }
}

/// For the calls that take no directory to start from.
pub(super) fn path_of_handle(handle: impl AsFd) -> String {
    format!("/proc/self/fd/{}", handle.as_fd().as_raw_fd())
}

pub(super) fn holds(handle: impl AsFd, stat: &Stat) -> Result<bool> {
    // It has no device, which spares most files the second call.
    Ok(major(stat.st_dev) == 0 && fstatfs(handle)?.f_type == PROC_SUPER_MAGIC)
}

impl Procfs {
    pub(super) fn open() -> Result<Self> {
        let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
        let root = rustix::fs::open("/proc", flags, Mode::empty())?;
        let handles = openat(&root, "self/fd", flags, Mode::empty())?;
        Ok(Self { root, handles })
    }

    /// A handle on what a link such as `PID/cwd` leads to.
    pub(super) fn follow(&self, link: &str) -> Result<OwnedFd> {
        openat(&self.root, link, OFlags::PATH | OFlags::CLOEXEC, Mode::empty())
    }

    pub(super) fn link_text(&self, link: &str) -> Result<Vec<u8>> {
        Ok(readlinkat(&self.root, link, Vec::new())?.into_bytes())
    }

    pub(super) fn read(&self, file: &str) -> Result<Vec<u8>> {
        read(&self.root, file)
    }

    pub(super) fn status(&self, thread: u32) -> Result<Status> {
        Status::read(&self.root, &format!("{thread}/status"))
    }

    /// Where the kernel says that a handle's file is now.
    pub(super) fn locate(&self, handle: impl AsFd) -> Result<PathBuf> {
        let room = Vec::with_capacity(PATH_BYTES / 8);
        let path = readlinkat(&self.handles, DecInt::from_fd(handle), room)?;
        Ok(OsString::from_vec(path.into_bytes()).into())
    }

    /// Whether a path on this file system belongs to a process that is not bound. Landlock guards
    /// most of them, but not the supervisor from itself.
    pub(super) fn is_foreign(&self, path: &Path, thread: u32) -> bool {
        let number = |name: &OsStr| name.to_str()?.parse::<u32>().ok();
        let Ok(within) = path.strip_prefix("/proc") else {
            // Another mount may number processes differently.
            return path.iter().any(|name| number(name).is_some());
        };
        match within.iter().next().and_then(number) {
            Some(owner) if owner != thread => self.is_bound(owner) != Ok(true),
            _ => false,
        }
    }

    /// A bound process has more seccomp filters than the supervisor.
    fn is_bound(&self, process: u32) -> Result<bool> {
        Ok(self.status(process)?.filters > self.status(std::process::id())?.filters)
    }
}

pub(super) fn is_public(path: &Path) -> bool {
    let listed = |name: &OsStr| PUBLIC.split(' ').any(|public| name == public);
    path.file_name().is_some_and(listed) || path.parent().is_some_and(|dir| dir.ends_with("net"))
}

fn read(directory: impl AsFd, file: &str) -> Result<Vec<u8>> {
    let file = openat(directory, file, OFlags::RDONLY | OFlags::CLOEXEC, Mode::empty())?;
    let mut bytes = Vec::with_capacity(PATH_BYTES);
    // `take` spares the calls with which a `File` asks for its size.
    File::from(file).take(u64::MAX).read_to_end(&mut bytes).map_err(|_| Errno::SRCH)?;
    Ok(bytes)
}

impl Status {
    fn read(directory: impl AsFd, file: &str) -> Result<Self> {
        let bytes = read(directory, file)?;
        // Only the first line, with the process's name, may be other than ASCII.
        let fields = bytes.splitn(2, |byte| *byte == b'\n').nth(1).ok_or(Errno::SRCH)?;
        str::from_utf8(fields).ok().and_then(Self::parse).ok_or(Errno::SRCH)
    }

    fn parse(text: &str) -> Option<Self> {
        let fields: Vec<_> = text.lines().filter_map(|line| line.split_once(':')).collect();
        let field = |name: &str| Some(fields.iter().find(|field| field.0 == name)?.1.trim());
        let number = |name| field(name)?.parse::<u32>().ok();
        let bits = |name| u64::from_str_radix(field(name)?, 16).ok();
        let list = |name| -> Option<Vec<u32>> {
            field(name)?.split_whitespace().map(|id| id.parse().ok()).collect()
        };
        let ids = |name| match list(name)?[..] {
            [real, _, _, acting] => Some(Ids { real, acting }),
            _ => None,
        };
        Some(Self {
            process: number("Tgid")?,
            parent: number("PPid")?,
            threads: number("Threads")?,
            umask: Mode::from_bits_retain(u32::from_str_radix(field("Umask")?, 8).ok()?),
            identity: Identity {
                user: ids("Uid")?,
                group: ids("Gid")?,
                groups: list("Groups")?.into_iter().map(Gid::from_raw).collect(),
                capabilities: CapabilitySet::from_bits_retain(bits("CapEff")?),
            },
            own_signals: bits("SigPnd")? & !bits("SigBlk")?,
            shared_signals: bits("ShdPnd")? & !bits("SigBlk")?,
            filters: number("Seccomp_filters")?,
        })
    }
}

impl Process {
    pub(crate) fn program(self) -> io::Result<PathBuf> {
        fs::read_link(format!("/proc/{}/exe", self.0))
    }

    /// A process can rewrite these.
    pub(crate) fn arguments(self) -> io::Result<Vec<OsString>> {
        let bytes = fs::read(format!("/proc/{}/cmdline", self.0))?;
        let words = bytes.strip_suffix(b"\0").unwrap_or(&bytes).split(|byte| *byte == 0);
        Ok(words.map(|word| OsStr::from_bytes(word).to_owned()).collect())
    }

    /// `None` for the command itself, and for a process whose parent has ended.
    pub(crate) fn parent(self) -> Option<Self> {
        let status = Status::read(rustix::fs::CWD, &format!("/proc/{}/status", self.0)).ok()?;
        if status.parent == std::process::id() { None } else { Some(Self(status.parent)) }
    }
}
