//! One `WARD.md` policy that allows, asks about or denies every tool call of an AI coding agent.
//!
//! A [`Gate`] holds the policies of one project and gives a [`Verdict`] on each [`Call`]. It looks
//! at the file system to resolve links and globs, but runs nothing and writes nothing.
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

mod actions;
mod budget;
mod call;
mod classify;
#[doc(hidden)]
pub mod cli;
mod code;
mod conversation;
mod discovery;
mod effect;
mod engine;
mod event;
mod files;
#[cfg(fuzzing)]
pub mod fuzz;
mod gate;
mod harness;
mod hook;
mod host;
mod install;
mod json;
mod layer;
mod platform;
mod policy;
mod rules;
mod shell;
mod state;
mod verdict;
mod walk;

pub use call::Call;
pub use gate::Gate;
pub use harness::setup::Scope;
pub use host::Host;
pub use install::{InstallError, Installer};
pub use policy::{Diagnostic, Policy};
pub use verdict::{Decision, Verdict};
