//! The two Landlock domains: the supervisor's, and within it the command's.
//!
//! No process can trace, or reach the memory and descriptors of, a process outside its domain. So the
//! command cannot reach the supervisor, and the supervisor cannot be made to reach anything else.

use landlock::{
    ABI, AccessFs, CompatLevel, Compatible, PathBeneath, PathFd, Ruleset, RulesetAttr,
    RulesetCreatedAttr, RulesetError,
};

use super::lacking;
use crate::sandbox::Failure;

/// Before its second version, Landlock refuses every rename from one directory to another.
fn ruleset() -> Result<Ruleset, Failure> {
    let strict = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    strict.handle_access(AccessFs::Refer).map_err(|_| {
        let release = rustix::system::uname().release().to_string_lossy().into_owned();
        Failure::Unsupported(format!(
            "it needs Linux 5.19 or later with Landlock switched on, and this kernel ({release}) \
             is older, or Landlock is not among its security modules or is hidden by a container"
        ))
    })
}

fn refused(error: RulesetError) -> Failure {
    lacking("Landlock", std::io::Error::other(error))
}

pub(super) fn check() -> Result<(), Failure> {
    ruleset().map(drop)
}

/// Takes away no access to files.
pub(super) fn enter_supervisor() -> Result<(), Failure> {
    let root = PathFd::new("/").map_err(|error| lacking("/", std::io::Error::other(error)))?;
    let rules = ruleset()?.create().map_err(refused)?;
    let rules = rules.add_rule(PathBeneath::new(root, AccessFs::Refer)).map_err(refused)?;
    rules.restrict_self().map(drop).map_err(refused)
}

/// The supervisor makes every change for the command, so the command itself may make none.
pub(super) fn enter_command() -> Result<(), Failure> {
    let rules = ruleset()?.set_compatibility(CompatLevel::BestEffort);
    let rules = rules.handle_access(AccessFs::from_write(ABI::V3)).map_err(refused)?;
    rules.create().and_then(|rules| rules.restrict_self()).map(drop).map_err(refused)
}
