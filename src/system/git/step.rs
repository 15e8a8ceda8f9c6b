//! What git commands do to a repository, as far as it decides what can be lost.

use std::path::PathBuf;

/// A revision or the name of a ref, unless it is only known at run time.
pub(crate) type Named = Option<String>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Step {
    Files(FileStep),
    Refs(RefStep),
}

/// A change to the working tree, the index or the stash.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum FileStep {
    /// Another program writes these files.
    Edit(Vec<PathBuf>),
    /// A test has shown that there are no such changes.
    Unchanged(Reach),
    Stage(Paths, Takes),
    Unstage(Paths),
    Commit(Paths),
    /// What was committed since this revision becomes staged changes.
    Uncommit(String),
    /// With a `source`, untracked files that it has are overwritten too.
    Discard {
        paths: Paths,
        reach: Reach,
        source: Named,
    },
    /// With these options of `git clean`.
    Clean(Paths, Vec<String>),
    /// Deletes a working tree with all that is in it.
    Wipe(Paths),
    Stash {
        paths: Paths,
        takes: Takes,
        keeps_index: bool,
    },
    ApplyStash(Stashes),
    PopStash(Stashes),
    DropStash(Stashes),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Paths {
    All,
    /// Pathspecs and the real directory that they start from. With none, that directory.
    Specs(PathBuf, Vec<String>),
    Unknown,
}

/// Each takes what the ones before it take.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Takes {
    Tracked,
    Untracked,
    Ignored,
}

/// Which changes a discard throws away.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    Unstaged,
    /// Staged ones, of files that have no others: `git reset --merge`.
    Staged,
    /// All but files that were added: `git checkout HEAD -- PATH`.
    Overlay,
    All,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stashes {
    /// The latest has the number 0.
    Numbered(usize),
    All,
    Unknown,
}

/// A change to branches and tags. A ref is named in full, or as `HEAD` for the current branch.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum RefStep {
    Commit,
    /// To the branch with this short name.
    Switch(Named),
    /// The current branch takes in this revision's work, or that of a remote.
    Merge(Named),
    Push(String),
    Fetch,
    /// Makes a ref, unless it exists.
    Create {
        name: String,
        at: Named,
    },
    /// Moves a ref, and drops what it held.
    Force {
        name: String,
        to: Named,
    },
    /// Moves the current branch, whose work stays in the files.
    Rewind(Named),
    /// Deletes a ref that git has found to be merged.
    Retire(String),
    /// Deletes the ref with this short name, of those that start with `kind`.
    Delete {
        kind: &'static str,
        name: Named,
    },
    /// Removes some entries of a reflog.
    ThinReflog,
    EmptyReflog,
    Prune,
}

impl Step {
    pub(crate) fn is_risky(&self) -> bool {
        use {FileStep::*, RefStep::*};
        match self {
            Self::Files(step) => {
                matches!(step, Discard { .. } | Clean(..) | Wipe(_) | DropStash(_))
            }
            Self::Refs(step) => {
                matches!(step, Force { .. } | Delete { .. } | ThinReflog | EmptyReflog | Prune)
            }
        }
    }

    /// Whether it could lose something, and it is only known at run time what it names.
    pub(crate) fn is_vague(&self) -> bool {
        use {FileStep::*, RefStep::*};
        match self {
            Self::Files(Discard { paths, .. } | Clean(paths, _) | Wipe(paths)) => {
                *paths == Paths::Unknown
            }
            Self::Files(DropStash(which)) => *which == Stashes::Unknown,
            Self::Refs(Force { to: name, .. } | Delete { name, .. }) => name.is_none(),
            _ => false,
        }
    }
}

impl FileStep {
    /// Which files git has to name for this step to be followed.
    pub(super) fn takes(&self) -> Takes {
        match self {
            Self::Stage(_, takes) | Self::Stash { takes, .. } => *takes,
            Self::Clean(_, options) if options.iter().any(|it| it == "-x" || it == "-X") => {
                Takes::Ignored
            }
            Self::Clean(..) | Self::Wipe(_) => Takes::Untracked,
            _ => Takes::Tracked,
        }
    }
}

impl From<FileStep> for Step {
    fn from(step: FileStep) -> Self {
        Self::Files(step)
    }
}

impl From<RefStep> for Step {
    fn from(step: RefStep) -> Self {
        Self::Refs(step)
    }
}
