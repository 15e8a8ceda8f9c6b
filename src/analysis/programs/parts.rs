//! The parts that programs take a word for. Each keeps the origin of the word.

use super::prelude::*;
use crate::model::Needle;

impl Text {
    /// What follows `prefix`.
    pub(super) fn past(&self, prefix: impl Needle) -> Option<Self> {
        Some(self.with(self.strip_prefix(prefix)?))
    }

    /// What comes before the first `separator`, and after it.
    pub(in crate::analysis) fn pair(&self, separator: impl Needle) -> Option<(Self, Self)> {
        let (before, after) = self.split_once(separator)?;
        Some((self.with(before), self.with(after)))
    }

    /// The directory that this path is in.
    pub(in crate::analysis) fn parent(&self) -> Self {
        // A gap may hold slashes, so only what follows the last one is sure to go.
        if !self.base_name().is_known() {
            return self.with(self.trim_end_matches(|_| true));
        }
        match self.trim_end_matches('/').rsplit_once('/') {
            Some((parent, _)) if !parent.is_empty() => self.with(parent),
            _ if self.starts_with('/') => self.with("/"),
            _ => self.with("."),
        }
    }

    /// This path without its extension.
    pub(in crate::analysis) fn stem(&self) -> Self {
        match self.rsplit_once('.') {
            Some((stem, extension)) if !extension.contains('/') => self.with(stem),
            _ => self.clone(),
        }
    }

    /// Whether it has the form `scheme://rest`.
    pub(super) fn has_scheme(&self) -> bool {
        let Some((scheme, _)) = self.start().split_once("://") else { return false };
        let is_scheme = scheme.chars().all(|c| c.is_ascii_alphanumeric() || c == '+');
        is_scheme && !scheme.is_empty() && self.len() > scheme.len() + "://".len()
    }

    /// This word as a glob that chooses files, in which a gap may be any text.
    pub(super) fn as_glob(&self) -> String {
        self.filled("*")
    }
}
