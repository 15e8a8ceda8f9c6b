//! `weave exec`: judging accesses, reporting refusals and masking output.

use std::time::Duration;

use super::Cap;

/// Past this many directories, the policies around each are looked up anew.
pub(crate) const KNOWN_DIRS: usize = 50_000;
/// Further refusals of one command are only logged, and a line says so.
pub(crate) const SHOWN_REFUSALS: usize = 10;
/// Further ones are only counted, and the count is logged.
pub(crate) const LOGGED_REFUSALS: usize = 500;
/// A longer line about a refusal is cut.
pub(crate) const REFUSAL_CHARS: usize = 800;
/// The values of a larger secret file are not learnt, so it does not open while output is masked.
pub(crate) const MASKED_FILE: Cap = Cap::bytes(16 << 20, "it is over {}, too large to mask");
/// A longer value is masked in pieces, which bounds the work for each byte of output.
pub(crate) const MASKED_PIECE: usize = 128;
/// Output that may be the start of a secret waits this long for the rest, if it is shorter than
/// `RELEASED_BYTES`. A longer start waits until more comes, or the command ends.
pub(crate) const PROMPT_DELAY: Duration = Duration::from_millis(50);
pub(crate) const RELEASED_BYTES: usize = 4;
/// The call that a harness is about to run has just been logged. If it lies further back, the
/// project is taken from the harness's process.
pub(crate) const RECENT_LOG: Cap = Cap::bytes(128 << 10, "it is not in the last {} of the log");

// What the supervisor copies and waits for.

/// A longer datagram fails with `EMSGSIZE`. The kernel's own default is a twentieth of this.
pub(crate) const DATAGRAM_BYTES: usize = 4 << 20;
/// More control data in one message fails with `ENOBUFS`, as it does under the kernel's default.
pub(crate) const CONTROL_BYTES: usize = 128 << 10;
/// A longer write to a stream is copied and sent in pieces of this size.
pub(crate) const STREAM_STEP_BYTES: usize = 256 << 10;
/// Resolvers have given up on a name server by then, and asked again.
pub(crate) const LOOKUP_TIME: Duration = Duration::from_secs(10);
