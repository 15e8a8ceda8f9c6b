//! Python and JavaScript.

use super::Cap;

pub(crate) const SOURCE: Cap = Cap::bytes(1 << 20, "its code is larger than {}");
/// A larger JavaScript file in a folder of build output is a bundle, and is not followed.
pub(crate) const BUNDLE_BYTES: usize = 1 << 17;
pub(crate) const NESTING: Cap = Cap::count(200, "its code is nested more than {} deep");
/// Of expressions and calls together.
pub(crate) const DEPTH: Cap = Cap::count(400, "its calls are nested more than {} deep");
/// Steps taken, and items and text handled. It bounds memory, as the deadline bounds time.
pub(crate) const WORK: Cap = Cap::count(2_000_000, "its code takes more than {} steps to follow");
/// What each listed name adds to [`WORK`], so that the walker's limit is the one that counts.
pub(crate) const WORK_PER_NAME: usize = 100;
/// A call of fewer steps is followed every time, which costs less than to remember it.
pub(crate) const CHEAP_CALL: usize = 500;
/// A longer loop over rows of numbers is followed with unknown ones: gaps in any text they join.
pub(crate) const SHORT_LOOP: usize = 16;
/// A longer loop whose items are not exact meets each different one once.
pub(crate) const LONG_LOOP: usize = 32;
/// This and the next matter only if the value reaches a file, network or process call.
pub(crate) const ALTERNATIVES: Cap = Cap::count(256, "its code acts on one of over {} values");
pub(crate) const TEXT: Cap = Cap::bytes(1 << 16, "its code acts on computed text of over {}");
/// Past this many names, a script's listings are left to the engine as trees.
pub(crate) const SPELLED_NAMES: usize = 2_000;
/// A longer glob matches every name, and a condition on it goes both ways.
pub(crate) const GLOB_BYTES: usize = 255;
/// A condition on a regular expression that compiles to more goes both ways.
pub(crate) const REGEX_BYTES: usize = 1 << 19;
/// No library call has a longer dotted name.
pub(crate) const LIBRARY_NAME_BYTES: usize = 200;
