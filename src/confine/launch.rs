//! Judges a command, and runs it bound by the same policies.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use crate::gate::Gate;
use crate::sandbox::{self, Failure};

/// A command to run, and what it says of itself.
pub(crate) struct Launch<'a> {
    /// The shell line that is judged.
    pub(crate) line: &'a str,
    pub(crate) command: Command,
    pub(crate) cwd: &'a Path,
    /// The user has typed it, or the hook has asked them about whatever in it needs approval.
    pub(crate) is_approved: bool,
    /// The files that a harness has wrapped the line in the use of, by their real paths.
    pub(crate) harness_files: &'a [PathBuf],
}

pub(crate) enum Ending {
    Ran(ExitStatus),
    /// Nothing ran, for this reason.
    Denied(String),
}

#[cfg(unix)]
pub(crate) fn run(gate: &Gate, launch: Launch) -> Result<Ending, Failure> {
    use super::arbiter::PolicyArbiter;
    use super::refusals::Refusals;
    use crate::model::{Call, Decision};

    let call = Call::shell(launch.line, launch.cwd);
    let (bounds, refusals) = (gate.bounds(&call), Refusals::new(gate, &call));
    if let (Decision::Deny, Some(reason)) = (bounds.verdict.decision, bounds.verdict.reason()) {
        let mut reason = reason.to_owned();
        if let Err(error) = refusals.log(&call.tool, launch.line, bounds.verdict.deciding()) {
            reason += &format!("\nweave: this was not logged: {error}");
        }
        return Ok(Ending::Denied(reason));
    }
    // After a fork, freeing memory would copy each page of it.
    let arbiter = Box::leak(Box::new(PolicyArbiter::new(gate, bounds, &launch, refusals)));
    sandbox::run(launch.command, arbiter).map(Ending::Ran)
}

#[cfg(not(unix))]
pub(crate) fn run(_: &Gate, _: Launch) -> Result<Ending, Failure> {
    sandbox::check()?;
    Err(Failure::Unsupported("it needs Linux".to_owned()))
}
