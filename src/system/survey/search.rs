//! Taking a survey: git names what is uncommitted, and the directories among that are walked.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::ops::{Bound, ControlFlow};
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::{Roots, Stamp, Survey, Uncommitted};
use crate::system::generated::{MARKS, Worth};
use crate::system::git::{Listed, Status};
use crate::system::limits::walk::{DOUBTFUL_BYTES, DOUBTFUL_FILES, REPOSITORIES, SURVEYED};
use crate::system::{Budget, Entry, EntryKind, Exceeded, Host, Links, Tree, Visitor, files, path};

/// A file or directory that is taken whole or left out whole, so that a huge one does not crowd
/// out the others. The most telling come first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Changed(PathBuf),
    Repository(PathBuf),
    Untracked(PathBuf),
    Ignored(PathBuf),
    Doubtful(PathBuf),
}

pub(super) struct Search<'a> {
    host: &'a Host,
    deadline: Instant,
    budget: Budget,
    home: PathBuf,
    state_dir: PathBuf,
    parts: BTreeSet<Part>,
    /// What git has called ignored, which may lie in an untracked directory.
    ignored: BTreeSet<PathBuf>,
    repositories: usize,
    survey: Survey,
}

impl<'a> Search<'a> {
    pub(super) fn new(project: &Path, host: &'a Host, deadline: Instant) -> Self {
        Self {
            host,
            deadline,
            budget: Budget::until(deadline),
            home: path::resolve(host.home()),
            state_dir: path::resolve(&host.state_dir()),
            parts: BTreeSet::new(),
            ignored: BTreeSet::new(),
            repositories: 0,
            survey: Survey { project: project.to_owned(), ..Survey::default() },
        }
    }

    pub(super) fn run(mut self, roots: &Roots) -> Survey {
        for (top, roots) in by_repository(roots) {
            match top {
                Some(top) => self.ask_git(top, &roots),
                None => self.take_whole(&roots),
            }
        }
        self.finish()
    }

    pub(super) fn run_without_git(mut self, top: &Path) -> Survey {
        self.take_whole(&[(top.to_owned(), EntryKind::Directory)].into());
        self.finish()
    }

    fn finish(mut self) -> Survey {
        while let Some(part) = self.parts.pop_first() {
            let (path, taken) = match part {
                Part::Changed(path) => (path.clone(), self.take_changed(path)),
                Part::Repository(top) => {
                    self.ask_git(&top, &[(top.clone(), EntryKind::Directory)].into());
                    continue;
                }
                Part::Untracked(path) | Part::Ignored(path) => {
                    (path.clone(), self.take(path, Worth::Work))
                }
                Part::Doubtful(path) => {
                    // So much is a tool's output after all.
                    let _ = self.take(path, Worth::Doubtful);
                    continue;
                }
            };
            if let Err(limit) = taken {
                self.survey.left_out.insert(path, limit);
            }
        }
        self.survey
    }

    /// The part of `path` whose names say what it is: what lies below `top`, the project and the
    /// home directory.
    fn telling<'p>(&self, path: &'p Path, top: &Path) -> &'p Path {
        let bases = [top, &self.survey.project, &self.home];
        let rests = bases.into_iter().filter_map(|base| path.strip_prefix(base).ok());
        rests.min_by_key(|rest| rest.as_os_str().len()).unwrap_or(path)
    }

    fn ask_git(&mut self, top: &Path, roots: &Roots) {
        self.repositories += 1;
        if let Err(limit) = REPOSITORIES.check(self.repositories) {
            return self.survey.left_out.extend(roots.keys().map(|root| (root.clone(), limit)));
        }
        let asked = Vec::from_iter(roots.keys().map(|root| self.widened(root, top)));
        let Some(status) = Status::read(top, &asked, self.host, self.deadline) else {
            return self.take_whole(roots);
        };
        if status.tracks_any && status.commit.is_some() {
            self.survey.tracking.insert(top.to_owned());
        }
        self.survey.commits.insert(top.to_owned(), status.commit);
        for (entry, listed) in status.entries {
            if listed == Listed::Ignored {
                self.ignored.insert(entry.clone());
            }
            if entry.ancestors().any(|above| roots.contains_key(above)) {
                self.add(&entry, &entry, listed, top);
                continue;
            }
            let later = roots.range::<Path, _>((Bound::Excluded(&*entry), Bound::Unbounded));
            for (root, _) in later.take_while(|(root, _)| root.starts_with(&entry)) {
                self.add(root, &entry, listed, top);
            }
        }
    }

    /// Git shows whether it tracks anything in a directory called `build` only if it is asked
    /// about all of that.
    fn widened<'p>(&self, root: &'p Path, top: &Path) -> &'p Path {
        let names = self.telling(root, top).iter().count();
        let is_suspect = |dir: &&Path| {
            dir.file_name().is_some_and(|name| Worth::by_name(name, false) == Worth::Doubtful)
        };
        root.ancestors().take(names).filter(is_suspect).last().unwrap_or(root)
    }

    /// `path` is git's `entry`, or lies in it.
    fn add(&mut self, path: &Path, entry: &Path, listed: Listed, top: &Path) {
        let is_ignored = listed == Listed::Ignored;
        let names = self.telling(path, top);
        let own = match entry.file_name() {
            Some(name) if !self.survey.project.starts_with(entry) => {
                Worth::by_name(name, is_ignored)
            }
            _ => Worth::Work,
        };
        let worth = match Worth::by_names(names) {
            // Above an untracked entry, git tracks files in each directory.
            Worth::Doubtful if !is_ignored => own.min(Worth::by_names(self.telling(path, entry))),
            worth => own.min(worth),
        };
        let path = path.to_owned();
        self.parts.insert(match (listed, worth) {
            (Listed::Changed, _) => Part::Changed(path),
            (Listed::Submodule, _) => Part::Untracked(path),
            (_, Worth::Generated) => return,
            (_, Worth::Doubtful) => Part::Doubtful(path),
            (Listed::Untracked, Worth::Work) => Part::Untracked(path),
            (Listed::Ignored, Worth::Work) => Part::Ignored(path),
        });
    }

    /// Where git does not say what it holds, it holds nothing.
    fn take_whole(&mut self, roots: &Roots) {
        for root in roots.keys() {
            let mut children = Vec::new();
            let tree = Tree { max_depth: Some(1), ..Tree::new(root.clone(), Links::Keep) };
            let listed = tree.walk(&self.budget, &mut |entry: &Entry| {
                if entry.depth > 0 || entry.kind != EntryKind::Directory {
                    children.push(entry.path.to_owned());
                }
                ControlFlow::Continue(())
            });
            if let Err(limit) = listed.and(SURVEYED.check(children.len())) {
                self.survey.left_out.insert(root.clone(), limit);
                continue;
            }
            if *root != self.survey.project && MARKS.iter().any(|mark| root.join(mark).exists()) {
                continue;
            }
            for child in children.into_iter().filter(|child| !child.ends_with(".git")) {
                let part = match Worth::by_names(self.telling(&child, Path::new(""))) {
                    Worth::Generated => continue,
                    Worth::Doubtful => Part::Doubtful(child),
                    Worth::Work => Part::Untracked(child),
                };
                self.parts.insert(part);
            }
        }
    }

    fn take_changed(&mut self, path: PathBuf) -> Result<(), Exceeded> {
        // Git does not look through a link that stands where a directory was.
        let is_reached = || path::resolve_parent(&path) == path;
        match path.symlink_metadata() {
            Ok(metadata) if !metadata.is_dir() && is_reached() => {
                return self.take(path, Worth::Work);
            }
            Ok(_) if is_reached() => drop(self.parts.insert(Part::Untracked(path.clone()))),
            _ => {}
        }
        self.survey.deleted.insert(path);
        Ok(())
    }

    fn take(&mut self, root: PathBuf, worth: Worth) -> Result<(), Exceeded> {
        self.budget.check_time()?;
        let room = SURVEYED.most().saturating_sub(self.survey.files.len());
        let room = if worth == Worth::Work { room } else { room.min(DOUBTFUL_FILES) };
        let (found, empty_dirs, parts, marked) = Default::default();
        let mut gather = Gather { search: self, worth, room, found, empty_dirs, parts, marked };
        Tree::new(root, Links::Keep).walk(&self.budget, &mut gather)?;
        let Gather { found, empty_dirs, parts, .. } = gather;
        if found.len() > room {
            return Err(SURVEYED.exceeded());
        }
        self.parts.extend(parts);
        self.survey.empty_dirs.extend(empty_dirs);
        for path in found {
            if let Ok(metadata) = path.symlink_metadata()
                && (metadata.is_file() || metadata.is_symlink())
                && (worth == Worth::Work || metadata.len() <= DOUBTFUL_BYTES)
            {
                let file = Uncommitted { stamp: Stamp::of(&metadata), worth };
                self.survey.files.entry(path).or_insert(file);
            }
        }
        Ok(())
    }
}

/// The roots by the top of the working tree that each lies in. Git's own files are no one's work.
fn by_repository(roots: &Roots) -> BTreeMap<Option<&Path>, Roots> {
    let mut groups: BTreeMap<Option<&Path>, Roots> = BTreeMap::new();
    let mut tops: BTreeMap<&Path, Option<&Path>> = BTreeMap::new();
    for (root, kind) in roots.iter().filter(|(root, _)| root.iter().all(|name| name != ".git")) {
        let dir = match (kind, root.parent()) {
            (EntryKind::File | EntryKind::Link, Some(parent)) => parent,
            _ => root,
        };
        let top = *tops.entry(dir).or_insert_with(|| files::repository_root(dir));
        groups.entry(top).or_default().insert(root.clone(), *kind);
    }
    groups
}

/// Walks one part. What is of another worth, or another repository's, becomes a part of its own.
struct Gather<'a> {
    search: &'a Search<'a>,
    worth: Worth,
    room: usize,
    found: Vec<PathBuf>,
    empty_dirs: Vec<PathBuf>,
    parts: Vec<Part>,
    /// The last directory that turned out to be a tool's or a repository.
    marked: Option<PathBuf>,
}

impl Gather<'_> {
    /// Whether `entry` belongs to this part.
    fn owns(&mut self, entry: &Entry) -> bool {
        let Search { ignored, state_dir, .. } = self.search;
        if entry.path.starts_with(state_dir) {
            return false;
        }
        let Some(name) = entry.relative.file_name() else { return true };
        if ignored.contains(entry.path) || entry.path.parent() == self.marked.as_deref() {
            return false;
        }
        let worth = Worth::by_name(name, false);
        if worth == Worth::Doubtful && self.worth == Worth::Work {
            self.parts.push(Part::Doubtful(entry.path.to_owned()));
        }
        worth >= self.worth
    }
}

impl Visitor for Gather<'_> {
    fn enters(&mut self, directory: &Entry) -> bool {
        self.owns(directory)
    }

    fn opens(&mut self, directory: &Entry, children: &[(OsString, EntryKind)]) {
        let holds = |wanted: &str| children.iter().any(|(name, _)| name == wanted);
        if children.is_empty() && self.worth == Worth::Work {
            self.empty_dirs.push(directory.path.to_owned());
        }
        if holds(".git") && self.worth == Worth::Work {
            self.parts.push(Part::Repository(directory.path.to_owned()));
        }
        if holds(".git") || MARKS.into_iter().any(holds) {
            self.marked = Some(directory.path.to_owned());
        }
    }

    fn visit(&mut self, entry: &Entry) -> ControlFlow<()> {
        if entry.kind != EntryKind::Directory && self.owns(entry) {
            self.found.push(entry.path.to_owned());
        }
        if self.found.len() > self.room {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }
}
