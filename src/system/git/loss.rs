//! The work that a git command would lose.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::system::Host;

/// How many files a sentence names.
const NAMED_FILES: usize = 3;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Loss {
    /// Tracked files with changes that are in no commit.
    pub(crate) changed: BTreeSet<PathBuf>,
    /// Files and directories that git does not track.
    pub(crate) untracked: BTreeSet<PathBuf>,
    /// Commits that no ref would hold.
    pub(crate) commits: usize,
    /// The numbers of stash entries.
    pub(crate) stashes: BTreeSet<usize>,
    /// The record of where the branches have been.
    pub(crate) reflog: bool,
    /// The command may take less than this, as when it is not known what it names.
    pub(crate) in_doubt: bool,
}

impl Loss {
    pub(crate) fn is_empty(&self) -> bool {
        self.changed.is_empty()
            && self.untracked.is_empty()
            && self.commits == 0
            && self.stashes.is_empty()
            && !self.reflog
    }

    pub(super) fn add(&mut self, other: Self) {
        if other.is_empty() {
            return;
        }
        self.in_doubt = other.in_doubt && (self.in_doubt || self.is_empty());
        self.changed.extend(other.changed);
        self.untracked.extend(other.untracked);
        self.commits += other.commits;
        self.stashes.extend(other.stashes);
        self.reflog |= other.reflog;
    }

    /// In words for a person who stands in the real directory `cwd`.
    pub(crate) fn describe(&self, cwd: &Path, host: &Host) -> String {
        let list = |files| listed(files, cwd, host);
        let mut parts = Vec::new();
        if !self.changed.is_empty() {
            parts.push(format!("the changes to {}", list(&self.changed)));
        }
        if !self.untracked.is_empty() {
            parts.push(format!("the untracked {}", list(&self.untracked)));
        }
        match self.commits {
            0 => {}
            1 => parts.push("1 commit that no other branch or tag holds".to_owned()),
            count => parts.push(format!("{count} commits that no other branch or tag holds")),
        }
        match Vec::from_iter(&self.stashes).as_slice() {
            [] => {}
            [number] => parts.push(format!("the changes in stash@{{{number}}}")),
            several => parts.push(format!("the changes in {} stashes", several.len())),
        }
        if self.reflog {
            parts.push("the reflog, by which a reset or rebase is taken back".to_owned());
        }
        parts.join("; ")
    }
}

/// The first few files, for a person who stands in the real directory `cwd`.
pub(crate) fn listed<'a>(
    files: impl IntoIterator<Item = &'a PathBuf>,
    cwd: &Path,
    host: &Host,
) -> String {
    let shown = |path: &PathBuf| match path.strip_prefix(cwd) {
        Ok(inside) if path != cwd => inside.display().to_string(),
        _ => host.shorten(path),
    };
    let mut files = files.into_iter();
    let named = Vec::from_iter(files.by_ref().take(NAMED_FILES).map(shown)).join(", ");
    match files.count() {
        0 => named,
        more => format!("{named} and {more} more"),
    }
}
