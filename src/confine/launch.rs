//! Judges a command, and runs it bound by the same policies.

use std::path::{Path, PathBuf};

use crate::gate::Gate;
use crate::sandbox::Pending;

/// A command to run, and what it says of itself.
pub(crate) struct Launch<'a> {
    /// The shell line that is judged.
    pub(crate) line: &'a str,
    pub(crate) command: Pending<'a>,
    pub(crate) cwd: &'a Path,
    /// The user has typed it, or the hook has asked them about whatever in it needs approval.
    pub(crate) is_approved: bool,
    /// The files that a harness has wrapped the line in the use of, by their real paths.
    pub(crate) harness_files: &'a [PathBuf],
}

/// Returns only if the command is denied, with the reason.
#[cfg(unix)]
pub(crate) fn run(gate: &Gate, launch: Launch) -> String {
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
        return reason;
    }
    let arbiter = PolicyArbiter::new(gate, bounds, &launch, refusals);
    launch.command.start(&arbiter)
}

#[cfg(not(unix))]
pub(crate) fn run(_: &Gate, launch: Launch) -> String {
    match *launch.command.0 {}
}
