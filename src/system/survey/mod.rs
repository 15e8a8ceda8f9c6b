//! The files that git cannot give back: modified, untracked and ignored ones, also outside a
//! repository, less those that tools make again.

mod outline;
mod search;

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::Instant;

pub(crate) use self::outline::Outline;
use self::search::Search;
use super::generated::Worth;
use super::limits::walk::{HOME, SURVEY_TIME};
use super::{EntryKind, Exceeded, Host, path, platform};

/// Files, and directories with all that is in them.
pub(crate) type Roots = BTreeMap<PathBuf, EntryKind>;

/// All paths are absolute and hold no link, though a file may be one.
#[derive(Debug, Default)]
pub(crate) struct Survey {
    pub(crate) project: PathBuf,
    /// The top of each working tree that git has answered for, with the id of its `HEAD`.
    pub(crate) commits: BTreeMap<PathBuf, Option<String>>,
    /// Those of them whose commit may hold files of the surveyed places.
    pub(crate) tracking: BTreeSet<PathBuf>,
    pub(crate) files: BTreeMap<PathBuf, Uncommitted>,
    /// Those that lie in an untracked or ignored directory.
    pub(crate) empty_dirs: BTreeSet<PathBuf>,
    /// Tracked files that are not on the disk.
    pub(crate) deleted: BTreeSet<PathBuf>,
    /// Files and directories of which nothing is known.
    pub(crate) left_out: BTreeMap<PathBuf, Exceeded>,
}

/// The files and directories of which a call would destroy committed files, too.
pub(crate) struct LeftToGit<'a> {
    pub(crate) roots: Vec<&'a PathBuf>,
    /// Says what in them is not as committed.
    pub(crate) survey: &'a Survey,
}

/// A plain file or a link.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Uncommitted {
    pub(crate) stamp: Stamp,
    pub(crate) worth: Worth,
}

/// What differs once a file has been written, replaced or given another mode.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Stamp {
    pub(crate) size: u64,
    modified: Option<std::time::SystemTime>,
    changed: Option<std::time::SystemTime>,
    mode: Option<u32>,
}

impl Stamp {
    pub(crate) fn of(metadata: &Metadata) -> Self {
        Self {
            size: metadata.len(),
            modified: metadata.modified().ok(),
            changed: platform::changed_at(metadata),
            mode: platform::permissions(metadata),
        }
    }
}

impl Survey {
    /// Of a whole project, whose path holds no link.
    pub(crate) fn take(project: &Path, host: &Host, deadline: Instant) -> Self {
        if path::resolve(host.home()).starts_with(project) {
            let left_out = [(project.to_owned(), HOME.exceeded())].into();
            return Self { project: project.to_owned(), left_out, ..Self::default() };
        }
        let roots = [(project.to_owned(), EntryKind::Directory)].into();
        Self::of(&roots, project, host, deadline)
    }

    /// Of these files and of all that lies in these directories, in the project or not.
    pub(crate) fn of(roots: &Roots, project: &Path, host: &Host, deadline: Instant) -> Self {
        Search::new(project, host, deadline).run(roots)
    }

    /// Adds all the files of the working tree at `top`, whose repository is about to go.
    pub(crate) fn add_committed(&mut self, top: &Path, host: &Host, deadline: Instant) {
        let all = Search::new(&self.project, host, deadline).run_without_git(top);
        self.files.extend(all.files);
        self.left_out.extend(all.left_out);
    }
}

/// The survey of a project at a prompt, taken once for all who want it.
pub(crate) struct LazySurvey<'a> {
    project: &'a Path,
    host: &'a Host,
    survey: OnceCell<Survey>,
}

impl<'a> LazySurvey<'a> {
    pub(crate) fn new(project: &'a Path, host: &'a Host) -> Self {
        Self { project, host, survey: OnceCell::new() }
    }

    pub(crate) fn get(&self) -> &Survey {
        let take = || Survey::take(self.project, self.host, Instant::now() + SURVEY_TIME);
        self.survey.get_or_init(take)
    }
}
