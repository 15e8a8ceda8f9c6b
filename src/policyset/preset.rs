//! The starter policies.

use clap::ValueEnum;
use serde::Serialize;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Preset {
    /// Everyday work passes; leaks, lost work and acts that are hard to reverse are stopped
    #[default]
    Coding,
    /// Read and search, but change nothing
    Readonly,
    /// Deny whatever is not listed, and ask before a command that does more than read
    Strict,
}

impl Preset {
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        Self::value_variants().iter().copied()
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Coding => "coding",
            Self::Readonly => "readonly",
            Self::Strict => "strict",
        }
    }

    pub(crate) fn text(self) -> &'static str {
        match self {
            Self::Coding => include_str!("../../policies/coding.md"),
            Self::Readonly => include_str!("../../policies/readonly.md"),
            Self::Strict => include_str!("../../policies/strict.md"),
        }
    }
}
