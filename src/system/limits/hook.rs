//! Payloads, the hook process and the settings files that register it.

use std::time::Duration;

use super::Cap;

/// A larger payload meets the hook's fail mode.
pub(crate) const PAYLOAD_BYTES: Cap = Cap::bytes(64 << 20, "it is larger than the limit of {}");
/// A harness's settings or `.env` file. The installer refuses a larger one, `doctor` reports it,
/// and the hook takes it to hold whatever is least in the call's favour.
pub(crate) const SETTINGS_BYTES: u64 = 16 << 20;
/// How long `doctor` waits for a hook that it launched.
pub(crate) const PROBE_SECONDS: Cap = Cap::count(10, "no answer within {} seconds");
/// A search tool's longer pattern is not kept, so it may match any line.
pub(crate) const PATTERN_BYTES: usize = 1024;

/// All that a hook may spend after a call, and at the end of a turn. Checks run then.
pub(crate) const AFTER_CALL_TIME: Duration = Duration::from_secs(570);
pub(crate) const TURN_END_TIME: Duration = Duration::from_secs(1770);
