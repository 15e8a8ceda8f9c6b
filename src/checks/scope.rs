//! Which files a check or a note is for.

use std::path::{Path, PathBuf};

use crate::policy::Located;
use crate::policyset::{Layer, PathPattern, PolicySet};
use crate::system::files;

/// A file, and where it stands in the project's repository.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Placed {
    /// Absolute, with no link above it.
    pub(super) real: PathBuf,
    /// If it lies in another worktree: the top of that, and its twin in the project's own.
    elsewhere: Option<(PathBuf, PathBuf)>,
}

impl Placed {
    pub(super) fn new(policies: &PolicySet, real: PathBuf) -> Self {
        let elsewhere = other_worktree(policies, real.parent().unwrap_or(&real)).and_then(|top| {
            Some((top.to_owned(), policies.top.join(real.strip_prefix(top).ok()?)))
        });
        Self { real, elsewhere }
    }

    /// One name for the same file in every worktree.
    pub(super) fn twin(&self) -> &Path {
        self.elsewhere.as_ref().map_or(&self.real, |(_, twin)| twin)
    }
}

/// The top of the worktree that `dir` lies in, unless that is the project's own.
pub(super) fn other_worktree<'a>(policies: &PolicySet, dir: &'a Path) -> Option<&'a Path> {
    let top = files::repository_root(dir)?;
    let is_other = top != policies.top && policies.worktrees.has_top(top) == Some(true);
    if is_other { Some(top) } else { None }
}

/// The `paths` of one check or note. With none, it is for all of its policy's directory.
pub(super) struct Scope<'a> {
    policies: &'a PolicySet,
    layer: &'a Layer,
    patterns: Vec<PathPattern>,
}

impl<'a> Scope<'a> {
    pub(super) fn new(
        policies: &'a PolicySet,
        layer: &'a Layer,
        paths: &[Located<String>],
    ) -> Self {
        let patterns = paths.iter().map(|path| PathPattern::new(&path.value, &layer.anchor));
        Self { policies, layer, patterns: patterns.collect() }
    }

    /// If it covers `file`: the policy's directory, in the worktree that the file lies in.
    pub(super) fn dir_for(&self, file: &Placed) -> Option<PathBuf> {
        let (name, dir) = self.as_seen(file);
        // `**/*.py` matches anywhere, but a package's policy speaks only for the package.
        let is_inside = name.starts_with(self.layer.dir());
        let key = self.policies.volume.key(name);
        let matches = |it: &PathPattern| (is_inside || !it.floats) && it.matches_key(&key);
        let covers = is_inside && self.patterns.is_empty() || self.patterns.iter().any(matches);
        if covers { Some(dir) } else { None }
    }

    /// Whether one of its patterns could match below `dir`.
    pub(super) fn reaches_below(&self, dir: &Placed) -> bool {
        let key = self.policies.volume.key(self.as_seen(dir).0);
        self.patterns.iter().any(|pattern| pattern.reaches_below(&key))
    }

    /// A policy treats a file of another worktree like its twin in its own.
    fn as_seen<'f>(&self, file: &'f Placed) -> (&'f Path, PathBuf) {
        let own = self.layer.dir();
        match (&file.elsewhere, own.strip_prefix(&self.policies.top)) {
            (Some((top, twin)), Ok(below)) if !own.starts_with(top) => {
                (twin, top.components().chain(below.components()).collect())
            }
            _ => (&file.real, own.to_owned()),
        }
    }
}
