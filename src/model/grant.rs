//! What a grant rests on: a command that is known part by part, or the reason why it is not.

use std::path::Path;

use super::effect::Command;
use super::origin::Origin;
use crate::system::{Exceeded, FilePath, Host};

/// All that a shell command does, where each part of it is of a known kind. It redirects to no
/// file, and its readers name nothing outside the project.
#[derive(Debug, Default)]
pub(crate) struct Proof {
    /// Each command that may run, but for those that do nothing of their own, such as `cd`.
    pub(crate) parts: Vec<Part>,
    /// The files whose content its readers take by name.
    pub(crate) reads: Vec<FilePath>,
}

#[derive(Debug)]
pub(crate) struct Part {
    pub(crate) command: Command,
    pub(crate) origin: Origin,
    pub(crate) conduct: Conduct,
    /// Why it is not granted even if it is listed.
    pub(crate) doubt: Option<Doubt>,
}

/// From the most harmless on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Conduct {
    /// It reads the project, or reports on this machine.
    Reads,
    /// It asks the service that the user has set it up for, and changes nothing there.
    Queries,
    Unknown,
}

/// Why a call is not granted. It completes "Not granted: ...", and may quote the command.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Doubt(pub(crate) String);

impl Doubt {
    pub(crate) fn new(cause: impl Into<String>) -> Self {
        Self(cause.into())
    }

    pub(crate) fn outside(path: &Path, host: &Host) -> Self {
        Self(format!("{} leads out of the project", host.shorten(path)))
    }
}

impl From<Exceeded> for Doubt {
    fn from(exceeded: Exceeded) -> Self {
        Self(exceeded.to_string())
    }
}
