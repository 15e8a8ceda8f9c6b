//! Runs a command so that the kernel puts each of its accesses to an [`Arbiter`]. Nothing here
//! knows a policy.

mod access;
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod kernel;
#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
#[path = "no_kernel.rs"]
mod kernel;

pub(crate) use access::{
    Access, Arbiter, Failure, FileKind, Interests, Operation, Process, Target,
};
#[cfg(fuzzing)]
pub(crate) use kernel::fuzz;
pub(crate) use kernel::{Pending, check, exit_code, is_bound, run};
