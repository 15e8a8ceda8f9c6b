//! Policies, case files and imported settings.

use super::Cap;

/// The size of a policy, a case file or the settings to import.
pub(crate) const FILE_BYTES: Cap = Cap::bytes(4 << 20, "the file is larger than the limit of {}");
/// What YAML aliases repeat, and the keys that the patterns of one item share.
pub(crate) const COPIED_BYTES: Cap =
    Cap::bytes(4 << 20, "aliases or shared keys expand past the limit of {}");
pub(crate) const DEPTH: Cap = Cap::count(64, "YAML is nested deeper than the limit of {}");
/// The policies that one policy extends, directly or not.
pub(crate) const EXTENDED: Cap = Cap::count(256, "it extends more than the limit of {} policies");
pub(crate) const EXTENDS_DEPTH: Cap =
    Cap::count(64, "policies extend each other deeper than the limit of {}");
/// Errors in one file, and as many warnings.
pub(crate) const DIAGNOSTICS: Cap =
    Cap::count(100, "more than {} of these; the rest are not listed");
/// Comparisons in one section by `validate`, in search of a rule that another one hides.
pub(crate) const RULE_PAIRS: Cap = Cap::count(4_000_000, "there are more than {} pairs of rules");
