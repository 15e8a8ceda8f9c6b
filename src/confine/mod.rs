//! `weave exec`: a command that the kernel holds to the policies.
//!
//! [`crate::sandbox`] stops each access and puts it to an arbiter. The arbiter here asks the engine,
//! masks the output and reports what it refuses.

#[cfg(unix)]
mod arbiter;
pub(crate) mod isolation;
mod launch;
#[cfg(unix)]
mod output;
#[cfg(unix)]
mod refusals;

pub(crate) use launch::{Launch, run};
