//! The files that a recursive operation would reach.

use std::ffi::{OsStr, OsString};
use std::fmt::Debug;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::{fs, io, vec};

use ignore::Match;
use ignore::overrides::{Override, OverrideBuilder};

use super::budget::Budget;
use super::git::{Children, FileSet};
use super::ignores::{IGNORE_NAMES, IgnoreFiles};
use super::limits::Exceeded;
use super::limits::walk::UNLISTED;
use crate::system::path;

/// Everything below `root` that a program's own filters let through.
#[derive(Debug, Clone, Default)]
pub(crate) struct Tree {
    /// May be a single file.
    pub(crate) root: PathBuf,
    /// For the writing half of a copy: the name that `root` gets at the destination.
    pub(crate) onto: Option<PathBuf>,
    pub(crate) links: Links,
    pub(crate) ignores: Ignores,
    pub(crate) skip_hidden: bool,
    /// The children of `root` have depth 1.
    pub(crate) max_depth: Option<usize>,
    pub(crate) selector: Option<Rc<dyn Selector>>,
    /// For a git command: the names come from git, and need not be on the disk.
    pub(crate) from_git: Option<Rc<FileSet>>,
}

/// What a program does with the symbolic links that it meets.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Links {
    /// Acts on each link itself, also at the root: `rm -r`, `tar`, `cp -r`.
    #[default]
    Keep,
    /// Follows the root and passes over the rest: `grep -r`, `rg`, `chmod -R`.
    Skip,
    /// Opens what each link names but does not descend: `find | xargs cat`.
    Open,
    /// Follows them all: `grep -R`, `cp -rL`.
    Follow,
}

/// What a program does with ignore files.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Ignores {
    /// Does not know them.
    #[default]
    Unread,
    /// Skips what git ignores.
    Git,
    /// Skips that, and what `.ignore` and `.rgignore` name.
    Search,
}

/// A program's own choice of entries: `--include`, `--exclude-dir`, a `find` expression.
pub(crate) trait Selector: Debug {
    /// Whether the program acts on this entry. Asked of directories too.
    fn takes(&self, entry: &Entry) -> bool;

    /// Whether it descends into this directory.
    fn enters(&self, _directory: &Entry) -> bool {
        true
    }

    /// Whether it wants this entry even if hidden or ignored.
    fn insists(&self, _entry: &Entry) -> bool {
        false
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Entry<'a> {
    /// The root as it was spelled, joined with `relative`.
    pub(crate) path: &'a Path,
    /// Empty for the root itself.
    pub(crate) relative: &'a Path,
    pub(crate) depth: usize,
    /// A followed link has the kind of its target.
    pub(crate) kind: EntryKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum EntryKind {
    File,
    Directory,
    Link,
}

impl EntryKind {
    /// Of the entry itself, if there is one.
    pub(crate) fn at(path: &Path) -> Option<Self> {
        Some(kind_of(path.symlink_metadata().ok()?.file_type()))
    }
}

/// The caller's side of a walk.
pub(crate) trait Visitor {
    /// Whether anything below this directory is of interest.
    fn enters(&mut self, _directory: &Entry) -> bool {
        true
    }

    /// Hears what a directory holds, before it is asked about any of that.
    fn opens(&mut self, _directory: &Entry, _children: &[(OsString, EntryKind)]) {}

    /// Whether a plain file of this name, in the directory that was opened last, could be of
    /// interest. One that is not costs no path.
    fn heeds(&self, _name: &OsStr) -> bool {
        true
    }

    /// Whether this entry could be of interest. It is asked before the program's own choice,
    /// which may cost a system call for each file.
    fn wants(&mut self, _entry: &Entry) -> bool {
        true
    }

    /// Receives each entry that the program would act on, parents first and sorted by name.
    fn visit(&mut self, entry: &Entry) -> ControlFlow<()>;
}

impl<F: FnMut(&Entry) -> ControlFlow<()>> Visitor for F {
    fn visit(&mut self, entry: &Entry) -> ControlFlow<()> {
        self(entry)
    }
}

impl Tree {
    /// All of `root`, unfiltered.
    pub(crate) fn new(root: PathBuf, links: Links) -> Self {
        Self { root, links, ..Self::default() }
    }

    /// Visits the root and what lies below it. A missing root has no entries. Where only a part
    /// cannot be known, the rest is visited before the error is returned.
    pub(crate) fn walk(&self, budget: &Budget, visitor: &mut dyn Visitor) -> Result<(), Exceeded> {
        let metadata = match self.links {
            Links::Keep => fs::symlink_metadata(&self.root),
            _ => fs::metadata(&self.root),
        };
        let kind = match metadata {
            Ok(metadata) => kind_of(metadata.file_type()),
            Err(error) => return unless_out_of_reach(&error),
        };
        let root = Entry { path: &self.root, relative: Path::new(""), depth: 0, kind };
        Walker { tree: self, budget, visitor, open: Vec::new(), gap: Ok(()) }.run(&root)
    }
}

fn unless_out_of_reach(error: &io::Error) -> Result<(), Exceeded> {
    match error.kind() {
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => Ok(()),
        // The command runs as the same user, so it cannot look there either.
        io::ErrorKind::PermissionDenied => Ok(()),
        _ => Err(UNLISTED.exceeded()),
    }
}

fn kind_of(file_type: fs::FileType) -> EntryKind {
    if file_type.is_dir() {
        EntryKind::Directory
    } else if file_type.is_symlink() {
        EntryKind::Link
    } else {
        EntryKind::File
    }
}

type DirList = Vec<(OsString, EntryKind)>;

/// It keeps its own stack, so depth needs no limit.
struct Walker<'a> {
    tree: &'a Tree,
    budget: &'a Budget,
    visitor: &'a mut dyn Visitor,
    /// The directories on the way here, outermost first.
    open: Vec<OpenDirectory>,
    /// Why the walk may have missed something.
    gap: Result<(), Exceeded>,
}

struct OpenDirectory {
    path: PathBuf,
    relative: PathBuf,
    /// Without links.
    real: PathBuf,
    rest: vec::IntoIter<(OsString, EntryKind)>,
    /// `None` where nothing is ignored.
    ignore_files: Option<IgnoreFiles>,
}

impl Walker<'_> {
    fn run(mut self, root: &Entry) -> Result<(), Exceeded> {
        let mut flow = self.step(root)?;
        while flow.is_continue()
            && let Some(parent) = self.open.last_mut()
        {
            let Some((name, kind)) = parent.rest.next() else {
                self.open.pop();
                continue;
            };
            let (path, relative) = (parent.path.join(&name), parent.relative.join(&name));
            let Some(kind) = self.through_link(&path, kind) else { continue };
            let entry = Entry { path: &path, relative: &relative, depth: self.open.len(), kind };
            let insisted = || self.tree.selector.as_ref().is_some_and(|s| s.insists(&entry));
            if !self.passes_over(&entry, &name) || insisted() {
                flow = self.step(&entry)?;
            }
        }
        self.gap
    }

    fn step(&mut self, entry: &Entry) -> Result<ControlFlow<()>, Exceeded> {
        let selector = self.tree.selector.as_deref();
        let taken = self.visitor.wants(entry) && selector.is_none_or(|s| s.takes(entry));
        if taken && self.visitor.visit(entry).is_break() {
            return Ok(ControlFlow::Break(()));
        }
        if entry.kind == EntryKind::Directory
            && self.tree.max_depth.is_none_or(|most| entry.depth < most)
            && selector.is_none_or(|s| s.enters(entry))
            && self.visitor.enters(entry)
        {
            self.enter(entry)?;
        }
        Ok(ControlFlow::Continue(()))
    }

    fn enter(&mut self, directory: &Entry) -> Result<(), Exceeded> {
        let real = match (self.open.first(), self.tree.links) {
            (None, _) | (_, Links::Follow) => path::resolve(directory.path),
            (Some(root), _) => root.real.join(directory.relative),
        };
        let mut children = self.list(directory.path)?;
        self.visitor.opens(directory, &children);
        let ignore_files = self.ignore_files(directory, &real, &children).unwrap_or_else(|limit| {
            // The file may take back any other's rule, so none holds.
            self.gap = Err(limit);
            None
        });
        let heeded = |name: &OsStr, kind| kind != EntryKind::File || self.visitor.heeds(name);
        children.retain(|(name, kind)| heeded(name, *kind));
        children.sort_unstable();
        // A copy's originals have other names than git will see.
        if let (Some(fileset), None) = (&self.tree.from_git, &self.tree.onto) {
            match fileset.children(&real) {
                Ok(Some(named)) => children = as_on_disk(named, &children, &real, fileset, heeded),
                Ok(None) => {}
                Err(unanswered) => self.gap = Err(unanswered),
            }
        }
        let (path, relative) = (directory.path.to_owned(), directory.relative.to_owned());
        let rest = children.into_iter();
        self.open.push(OpenDirectory { path, relative, real, rest, ignore_files });
        Ok(())
    }

    fn list(&mut self, directory: &Path) -> Result<DirList, Exceeded> {
        let mut children = Vec::new();
        let listing = fs::read_dir(directory);
        if let Err(error) = &listing {
            self.gap = self.gap.and(unless_out_of_reach(error));
        }
        for child in listing.into_iter().flatten() {
            self.budget.spend_entry()?;
            match child.and_then(|child| Ok((child.file_name(), kind_of(child.file_type()?)))) {
                Ok(child) => children.push(child),
                Err(error) => self.gap = self.gap.and(unless_out_of_reach(&error)),
            }
        }
        Ok(children)
    }

    /// The kind that the program sees, or `None` if it passes over the entry.
    fn through_link(&self, path: &Path, kind: EntryKind) -> Option<EntryKind> {
        match (kind, self.tree.links) {
            (EntryKind::Link, Links::Skip) => None,
            (EntryKind::Link, Links::Follow) if path.is_dir() => {
                let real = path::resolve(path);
                let loops = self.open.iter().any(|directory| directory.real == real);
                if loops { None } else { Some(EntryKind::Directory) }
            }
            (EntryKind::Link, Links::Follow) => Some(EntryKind::File),
            _ => Some(kind),
        }
    }

    fn ignore_files(
        &self,
        directory: &Entry,
        real: &Path,
        children: &DirList,
    ) -> Result<Option<IgnoreFiles>, Exceeded> {
        let (search, git) = (self.tree.ignores == Ignores::Search, &self.budget.git);
        let (Some(root), Some(parent)) = (self.open.first(), self.open.last()) else {
            if self.tree.ignores == Ignores::Unread {
                return Ok(None);
            }
            let mut files = IgnoreFiles::default();
            for dir in real.ancestors().collect::<Vec<_>>().into_iter().rev() {
                files.enter(dir, search, git)?;
            }
            return Ok(Some(files));
        };
        let Some(mut files) = parent.ignore_files.clone() else { return Ok(None) };
        if children.iter().any(|(name, _)| IGNORE_NAMES.iter().any(|known| name == known)) {
            files.enter(&root.real.join(directory.relative), search, git)?;
        }
        Ok(Some(files))
    }

    fn passes_over(&self, entry: &Entry, name: &OsString) -> bool {
        let files = self.open.last().and_then(|parent| parent.ignore_files.as_ref());
        let matched = files.zip(self.open.first()).map(|(files, root)| {
            files.matched(&root.real.join(entry.relative), entry.kind == EntryKind::Directory)
        });
        match matched.unwrap_or(Match::None) {
            Match::Ignore(()) => true,
            // A search opens a hidden file that an ignore file names with `!`.
            Match::Whitelist(()) if self.tree.ignores == Ignores::Search => false,
            _ => self.tree.skip_hidden && name.as_encoded_bytes().starts_with(b"."),
        }
    }
}

/// The children that git names, which does not tell a link from a file.
fn as_on_disk(
    named: &Children,
    listed: &DirList,
    dir: &Path,
    fileset: &FileSet,
    heeded: impl Fn(&OsStr, EntryKind) -> bool,
) -> DirList {
    let mut children = Vec::new();
    for (name, kind) in named {
        let position = listed.binary_search_by(|(other, _)| other.cmp(name));
        match position.ok().and_then(|position| listed.get(position)) {
            Some(found) if found.1 == EntryKind::Link => children.push(found.clone()),
            None if !heeded(name, *kind) => {}
            // The disk may spell the name in another case.
            None if !fileset.takes_missing() && !dir.join(name).exists() => {}
            _ => children.push((name.clone(), *kind)),
        }
    }
    children
}

/// Globs as ripgrep's `-g` reads them: `!` excludes, and a match beats the ignore files.
#[derive(Debug)]
pub(crate) struct SearchGlobs(Override);

impl SearchGlobs {
    /// Globs with a slash start from `base`. `None` if one is malformed.
    pub(crate) fn new<'a>(base: &Path, globs: impl IntoIterator<Item = &'a str>) -> Option<Self> {
        let mut builder = OverrideBuilder::new(base);
        for glob in globs {
            builder.add(glob).ok()?;
        }
        builder.build().ok().map(Self)
    }

    fn matched(&self, entry: &Entry) -> Match<()> {
        self.0.matched(path::normalize(entry.path), entry.kind == EntryKind::Directory).map(drop)
    }
}

impl Selector for SearchGlobs {
    fn takes(&self, entry: &Entry) -> bool {
        entry.kind != EntryKind::Directory && (entry.depth == 0 || !self.matched(entry).is_ignore())
    }

    fn enters(&self, directory: &Entry) -> bool {
        directory.depth == 0 || !self.matched(directory).is_ignore()
    }

    fn insists(&self, entry: &Entry) -> bool {
        self.matched(entry).is_whitelist()
    }
}
