//! The proof on which a grant rests. Past these, the call is not granted.

use super::Cap;

pub(crate) const COMMANDS: Cap = Cap::count(1_000, "it runs more than {} commands");
pub(crate) const NAMES: Cap = Cap::count(10_000, "it lists more than {} names");
pub(crate) const TEXT: Cap = Cap::bytes(2 << 20, "its words come to more than {}");
pub(crate) const VARIABLES: Cap = Cap::count(64, "it sets more than {} variables");
/// A larger file of a program's settings is taken to hold whatever is looked for.
pub(crate) const SETTINGS_BYTES: u64 = 256 << 10;
