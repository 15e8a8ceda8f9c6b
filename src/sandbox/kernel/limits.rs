//! What the supervisor of `weave exec` copies and waits for. Past each, the call fails with the error
//! that the kernel has for the case.

use std::time::Duration;

/// A longer datagram fails with `EMSGSIZE`. The kernel's own default is a twentieth of this.
pub(crate) const DATAGRAM_BYTES: usize = 4 << 20;
/// More control data in one message fails with `ENOBUFS`, as it does under the kernel's default.
pub(crate) const CONTROL_BYTES: usize = 128 << 10;
/// A longer write to a stream is copied and sent in pieces of this size.
pub(crate) const STREAM_STEP_BYTES: usize = 256 << 10;
/// Resolvers have given up on a name server by then, and asked again.
pub(crate) const LOOKUP_TIME: Duration = Duration::from_secs(10);
