//! Which files are saved, and what the undo store takes and keeps.

use std::time::Duration;

use super::Cap;

pub(crate) const FILE_BYTES: Cap = Cap::bytes(100 << 20, "it is larger than {}");
pub(crate) const SAVE_BYTES: Cap = Cap::bytes(1 << 30, "there is more than {} to save");
pub(crate) const SAVE_FILES: Cap = Cap::count(20_000, "there are more than {} files to save");

/// So few and so small files are saved without asking git whether it holds them.
pub(crate) const OUTRIGHT_FILES: usize = 8;
pub(crate) const OUTRIGHT_BYTES: u64 = 256 << 10;
/// What is saved of the files that a call only moves, or may not touch at all.
pub(crate) const SPARE_FILES: usize = 1000;
pub(crate) const SPARE_BYTES: u64 = 16 << 20;
/// The committed files and directories that a call's save names. Git holds the others all the same,
/// and `weave undo` says if they are missing.
pub(crate) const COMMITTED_ROOTS: usize = 2000;
/// How long a checkpoint copies files. The user is told of the rest, and the next one goes on.
pub(crate) const CHECKPOINT_TIME: Duration = Duration::from_millis(700);
/// The store stops reading this long before the deadline, since it cannot cut a flush short.
pub(crate) const FLUSH_TIME: Duration = Duration::from_millis(300);

pub(crate) const SAVE_TIME: Cap = Cap::count(0, "there is no time left to save it");
/// How often a file that changes meanwhile is read. Past it, the file is reported as not saved.
pub(crate) const READS: usize = 3;
/// What a save keeps of its call. A cut call ends in an ellipsis.
pub(crate) const CALL_CHARS: usize = 500;

/// What the store keeps unless `undo.json` says otherwise.
pub(crate) const KEPT_DAYS: u64 = 14;
pub(crate) const KEPT_MIB: u64 = 2048;
/// A larger `undo.json` is reported and not used.
pub(crate) const SETTINGS_BYTES: u64 = 64 << 10;
/// How often a store that is within its size is searched for old saves.
pub(crate) const EVICTION_INTERVAL: Duration = Duration::from_secs(24 * 3600);
/// What a hook spends on eviction. A later save goes on with the rest.
pub(crate) const EVICTION_TIME: Duration = Duration::from_millis(600);
/// How long hooks leave it be after it has failed or run out of time.
pub(crate) const EVICTION_PAUSE: Duration = Duration::from_secs(30);
/// How long `weave undo` may take for one step, such as asking git or restoring.
pub(crate) const COMMAND_TIME: Duration = Duration::from_secs(3600);
/// How long it waits for the store's lock, which a stopped process may hold for ever.
pub(crate) const LOCK_WAIT: Duration = Duration::from_secs(30);
