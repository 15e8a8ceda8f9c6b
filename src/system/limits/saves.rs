//! Which files are saved before a call. What the store takes is in [`super::undo`].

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
/// How long a checkpoint copies files. The user is told of the rest, and the next one goes on.
pub(crate) const CHECKPOINT_TIME: Duration = Duration::from_millis(700);
/// The store stops reading this long before the deadline, since it cannot cut a flush short.
pub(crate) const FLUSH_TIME: Duration = Duration::from_millis(300);
