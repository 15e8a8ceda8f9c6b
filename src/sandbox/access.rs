//! What a bound process tries to do, and who is asked about it.

use std::io;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Decides each access of a bound command. It lives in the supervisor, a forked copy of the process
/// that called `run`, and is asked from many threads at once.
pub(crate) trait Arbiter: Sync {
    /// Asked once, before the command starts.
    fn interests(&self) -> Interests;

    /// The place to give the command pipes, so that only it and the supervisor hold their ends.
    fn prepare(&self, command: &mut Command) -> io::Result<()>;

    /// The place for what the first question would wait for, while the command is being set up.
    fn warm_up(&self) {}

    /// A refused access fails with `EACCES`. The process waits for the answer.
    fn allows(&self, process: Process, access: &Access<'_>) -> bool;

    /// The command has not ended at once, or has left a job behind. This is the place to start
    /// threads, which no fork would keep.
    fn command_goes_on(&self) {}

    /// Where the network is of interest: the TCP socket with this inode is being given an address.
    fn binding(&self, _socket: u64) {}

    /// The command's own process has ended and has left a job behind. `run` returns when this does,
    /// and the supervisor lets go of standard error.
    fn command_ended(&self) {}

    /// No process of the command is left, and the supervisor exits when this returns.
    fn all_ended(&self) {}
}

/// The accesses that are left to the kernel unless the arbiter could refuse one.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Interests {
    pub(crate) listings: bool,
    pub(crate) network: bool,
}

/// A thread of the command, by the id under which `/proc` has it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Process(pub(crate) u32);

#[derive(Debug)]
pub(crate) enum Access<'a> {
    File(Operation, Target<'a>),
    /// `to.kind` is what the rename replaces. An exchange is asked about in both directions. No
    /// process of the command changes any name while the arbiter looks through a directory.
    Rename {
        from: Target<'a>,
        to: Target<'a>,
    },
    /// A second name for a file.
    Link {
        from: Target<'a>,
        to: Target<'a>,
    },
    /// A TCP connection or a datagram, with each name that is known to stand for the address.
    Connect {
        address: SocketAddr,
        names: &'a [String],
    },
    /// A question to the system's name server.
    Lookup {
        name: &'a str,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Operation {
    Read,
    List,
    Run,
    /// Opens for writing, or truncates, what exists.
    Write,
    Create,
    Remove,
    /// Changes the mode, owner or attributes.
    Change,
    /// Changes the times, or a mode or group in a way that leaves the owner's own rights as they are.
    Touch,
    /// Connects or sends to a Unix socket.
    Connect,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Target<'a> {
    /// Absolute, and through no link.
    pub(crate) path: &'a Path,
    /// How the path read before each symbolic link in it was followed.
    pub(crate) aliases: &'a [PathBuf],
    /// What is there, or what `Create` makes. `None` for the new name of a rename or link, if free.
    pub(crate) kind: Option<FileKind>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum FileKind {
    Regular,
    Directory,
    Symlink,
    Fifo,
    Socket,
    CharacterDevice,
    BlockDevice,
}

/// Why nothing ran, or why its status is unknown.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error("{0}")]
    Unsupported(String),
    /// The program is missing, or may not be run.
    #[error(transparent)]
    NotStarted(io::Error),
    #[error("the supervisor died, so the command has lost its access to files and the network")]
    SupervisorDied,
}
