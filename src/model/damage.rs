//! What a write or a deletion leaves of a file.

/// The greater of two is the worse.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Damage {
    /// All of it: an append, a new time or owner.
    None,
    /// Most likely its content, though perhaps under another name or mode.
    Slight,
    /// What an edit does not change.
    Edit,
    Total,
}
