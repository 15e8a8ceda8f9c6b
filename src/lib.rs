//! One `WARD.md` policy that allows, asks about or denies every tool call of an AI coding agent.

mod budget;
mod call;
mod classify;
#[doc(hidden)]
pub mod cli;
mod code;
mod effect;
mod event;
mod files;
mod harness;
mod host;
mod policy;
mod rules;
mod shell;
mod verdict;
mod walk;

pub use call::Call;
pub use host::Host;
pub use policy::{Diagnostic, Policy};
pub use verdict::{Decision, Verdict};
