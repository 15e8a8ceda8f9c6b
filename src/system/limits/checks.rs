//! Checks and notes.

use std::time::Duration;

use super::Cap;

/// How long a check may take if its policy does not say.
pub(crate) const AFTER_EDIT_TIME: Duration = Duration::from_secs(60);
pub(crate) const AT_TURN_END_TIME: Duration = Duration::from_secs(500);
/// What a check gets to clean up when its time is over, and then for its last output to arrive.
pub(crate) const GRACE: Duration = Duration::from_millis(200);

/// The end of a check's output that is kept and masked. The model is told that the rest is cut.
pub(crate) const KEPT_BYTES: usize = 64 << 10;
/// What the model gets of that.
pub(crate) const OUTPUT_CHARS: usize = 4000;
/// The output of all the checks of one event, which share it, or all its notes, of which the rest
/// wait for the next event. Claude Code keeps a text of over 10,000 characters from the model.
pub(crate) const MESSAGE_CHARS: usize = 8000;
/// `validate` warns of a longer note, and the model is told where to read the rest.
pub(crate) const NOTE_CHARS: Cap = Cap::count(4000, "it is longer than {} characters");
/// With more file names than this, a check runs several times.
pub(crate) const ARGUMENT_BYTES: usize = 96 << 10;

/// What it may take to find the files that a call or a turn changed. The user hears if it did not
/// suffice.
pub(crate) const SURVEY_TIME: Duration = Duration::from_secs(5);
/// File times come from a clock that lags by up to this much.
pub(crate) const CLOCK_TICK: Duration = Duration::from_millis(10);
/// The same on a file system that keeps whole seconds.
pub(crate) const COARSE_TICK: Duration = Duration::from_secs(2);
/// The files that are remembered of one turn's calls. The survey at its end finds the others.
pub(crate) const TURN_FILES: usize = 2000;
/// The changed paths with a note that are remembered. The notice says if there are more.
pub(crate) const NOTED_FILES: usize = 20;
/// So many reads of a `readFirst` file count even if none was seen to succeed, since a harness may
/// fail to report them.
pub(crate) const READ_TRIES: u32 = 3;
/// A larger `readFirst` file is not compared with output, so only a plain read of it counts.
pub(crate) const READ_FIRST_BYTES: u64 = 1 << 20;
/// What `weave trust` and `validate` may take to find a project's policies. Past it, they warn.
pub(crate) const POLICY_SEARCH_TIME: Duration = Duration::from_secs(10);
