//! What stands in for `kernel/` on the systems where no command can be bound.

use std::convert::Infallible;
use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};

use super::{Arbiter, Failure, Process};

fn unsupported() -> Failure {
    let (system, processor) = (std::env::consts::OS, std::env::consts::ARCH);
    Failure::Unsupported(format!(
        "it needs Linux on x86_64 or aarch64, and this is {system} on {processor}"
    ))
}

pub(crate) fn check() -> Result<(), Failure> {
    Err(unsupported())
}

/// No command gets this far.
pub(crate) struct Pending<'a>(pub(crate) &'a Infallible);

impl Pending<'_> {
    pub(crate) fn start(self, _: &dyn Arbiter) -> ! {
        match *self.0 {}
    }
}

pub(crate) fn run(_: Command, _: impl FnOnce(Pending) -> u8) -> Result<ExitStatus, Failure> {
    Err(unsupported())
}

pub(crate) fn is_bound() -> bool {
    false
}

pub(crate) fn exit_code(status: ExitStatus) -> u8 {
    status.code().map_or(u8::MAX, |code| code as u8)
}

impl Process {
    pub(crate) fn program(self) -> io::Result<PathBuf> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub(crate) fn arguments(self) -> io::Result<Vec<OsString>> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub(crate) fn parent(self) -> Option<Self> {
        None
    }
}

#[cfg(fuzzing)]
pub(crate) fn fuzz(_packet: &[u8]) {}
