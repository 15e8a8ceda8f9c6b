//! One `WARD.md` policy that allows, asks about or denies every tool call of an AI coding agent.
//!
//! A [`Gate`] holds the policies of one project and gives a [`Verdict`] on each [`Call`]. It looks
//! at the file system to resolve links and globs and may ask `git`, read-only. It writes nothing.
//!
//! ```
//! use weave_ward::{Call, Decision, Gate, Host, Policy};
//!
//! let policy = Policy::parse("## Capabilities\nrequireApproval: [git_force_push]\ndefault: allow\n");
//! let gate = Gate::new(&Host::new("/home/dev"), "/home/dev/app", policy);
//!
//! let decide = |command| gate.decide(&Call::shell(command, "/home/dev/app")).decision();
//! assert_eq!(decide("git commit -m 'never git push --force'"), Decision::Allow);
//! assert_eq!(decide("cd lib && git push origin +main"), Decision::Ask);
//! ```
//!
//! [`Gate::discover`] finds policies as the hook does, and [`Installer`] registers the hook with
//! a harness. The log, limits and approvals belong to `weave hook`; an agent of your own can have
//! them through `weave hook --agent generic`.

#![cfg_attr(
    not(target_os = "linux"),
    allow(
        dead_code,
        unused_imports,
        reason = "only Linux has `weave exec`, which uses parts of many modules"
    )
)]

mod analysis;
mod authoring;
mod checks;
mod classify;
#[doc(hidden)]
pub mod cli;
mod confine;
mod conversation;
mod doctor;
mod engine;
#[cfg(fuzzing)]
pub mod fuzz;
mod gate;
mod harness;
mod hook;
mod install;
mod model;
mod policy;
mod policyset;
mod sandbox;
mod state;
mod system;
mod undo;

pub use gate::Gate;
pub use harness::setup::Scope;
pub use install::{InstallError, Installer};
pub use model::call::Call;
pub use model::verdict::{Decision, Verdict};
pub use policy::{Diagnostic, Policy};
pub use system::host::Host;
