//! The mechanism on Linux: seccomp notification, with Landlock beneath it.
//!
//! ```text
//! foreground --fork--> supervisor --fork--> command --> all that it starts
//! ```
//!
//! A filter stops each system call that names a file or an address, and hands it to the supervisor.
//! That copies the arguments once, resolves them to a handle, asks the arbiter about the handle, and
//! makes the call itself on that handle. So nothing that the command changes meanwhile counts.

mod attributes;
mod caller;
mod calls;
mod dns;
mod domains;
mod filter;
mod foreground;
mod identity;
mod launch;
mod messages;
mod names;
mod open;
mod procfs;
mod programs;
mod relay;
mod resolve;
mod rules;
mod sockets;
mod streams;
mod supervisor;
mod sys;
mod waiting;
mod walk;

use std::io;

#[cfg(fuzzing)]
pub(crate) use dns::fuzz;
pub(crate) use foreground::{exit_code, run};
pub(crate) use launch::Pending;
pub(crate) use sys::is_bound;

use super::Failure;

/// Whether this kernel has what `run` needs.
pub(crate) fn check() -> Result<(), Failure> {
    if is_bound() {
        return Ok(());
    }
    domains::check()?;
    sys::check_notification().map_err(|error| lacking("seccomp notification", error))?;
    procfs::check()
}

/// The failure of a step that any kernel fit for the job can take.
fn lacking(what: &str, error: impl Into<io::Error>) -> Failure {
    Failure::Unsupported(format!("{what} is not available here: {}", error.into()))
}
