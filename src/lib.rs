//! One `WARD.md` policy that allows, asks about or denies every tool call of an AI coding agent.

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
