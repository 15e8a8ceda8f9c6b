//! The work in a working tree that no commit holds, as the steps of a call move it about.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use super::fileset::{STATUS, cleaned};
use super::loss::Loss;
use super::repository::Asker;
use super::selection::Selection;
use super::stash::Stash;
use super::step::{FileStep, Paths, Reach, Stashes, Takes};
use crate::system::generated::{MARKS, is_generated};
use crate::system::limits::walk::GIT_OPERANDS;
use crate::system::{Budget, Entry, EntryKind, Links, Tree, Visitor, path, platform};

/// By default, a file that is as the last commit has it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Change {
    pub(super) standing: Standing,
    /// The index has content that the last commit has not.
    pub(super) staged: bool,
    /// The file has content that the index has not.
    pub(super) unstaged: bool,
    /// It came out of a stash that is still there.
    pub(super) is_stashed: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Standing {
    #[default]
    Committed,
    Added,
    /// It was added, and an earlier step takes it out of the index again.
    Withdrawn,
    Untracked,
    Ignored,
}

impl Change {
    pub(super) const EDITED: Self =
        Self { standing: Standing::Committed, staged: false, unstaged: true, is_stashed: false };

    pub(super) fn is_taken_by(self, takes: Takes) -> bool {
        match self.standing {
            Standing::Committed | Standing::Added => self.staged || self.unstaged,
            Standing::Withdrawn | Standing::Untracked => takes >= Takes::Untracked,
            Standing::Ignored => takes == Takes::Ignored,
        }
    }

    fn stage(&mut self) {
        if self.standing != Standing::Committed {
            self.standing = Standing::Added;
        }
        (self.staged, self.unstaged) = (true, false);
    }

    fn unstage(&mut self) {
        if self.standing == Standing::Added {
            self.standing = Standing::Withdrawn;
        }
        (self.staged, self.unstaged) = (false, true);
    }

    /// What a discard leaves of it.
    fn after(self, reach: Reach) -> Self {
        match reach {
            Reach::Unstaged => Self { unstaged: false, ..self },
            Reach::Staged if self.unstaged => self,
            Reach::Overlay if self.standing == Standing::Added => self,
            Reach::Staged | Reach::Overlay | Reach::All => Self::default(),
        }
    }
}

#[derive(Clone)]
pub(super) struct Changes<'a> {
    pub(super) asker: Asker<'a>,
    budget: &'a Budget,
    /// A file stays here once a step has dealt with it.
    pub(super) files: BTreeMap<PathBuf, Change>,
    /// The index lacks a file of the last commit, which may still be on the disk.
    has_removals: bool,
    /// The latest first. Git is asked when a step needs the ones that are stored.
    pub(super) stashes: Vec<Stash>,
    pub(super) knows_stashes: bool,
}

impl<'a> Changes<'a> {
    pub(super) fn read(asker: Asker<'a>, budget: &'a Budget, takes: Takes) -> Option<Self> {
        let others = match takes {
            Takes::Tracked => "-uno",
            Takes::Untracked => "-uall",
            Takes::Ignored => "-uall --ignored=matching",
        };
        let status = asker.ask(&format!("{STATUS} {others} -- :/"), &[])?;
        let (mut files, mut has_removals, mut has_conflicts) = (BTreeMap::new(), false, false);
        for record in status.split(|byte| *byte == 0) {
            let [index, disk, _, name @ ..] = record else { continue };
            let standing = match (index, disk) {
                (b'U', _) | (_, b'U') | (b'A', b'A') | (b'D', b'D') => {
                    has_conflicts = true;
                    continue;
                }
                (b'D', _) => {
                    has_removals = true;
                    continue;
                }
                (b'?', _) => Standing::Untracked,
                (b'!', _) => Standing::Ignored,
                (b'A', _) | (_, b'A') => Standing::Added,
                _ => Standing::Committed,
            };
            let (staged, unstaged) = (b"AMT".contains(index), b"AMT?!".contains(disk));
            files
                .insert(asker.path(name), Change { standing, staged, unstaged, is_stashed: false });
        }
        // What a merge has staged on its way to a conflict comes from commits.
        if has_conflicts {
            files.values_mut().for_each(|change| change.staged = false);
        }
        Some(Self { asker, budget, files, has_removals, stashes: Vec::new(), knows_stashes: false })
    }

    pub(super) fn apply(&mut self, step: &FileStep) -> Option<Loss> {
        match step {
            FileStep::Discard { paths, reach, source } => {
                return self.discard(paths, *reach, source.as_deref());
            }
            FileStep::Clean(paths, options) => return self.clean(paths, options),
            FileStep::Wipe(paths) => return self.wipe(paths),
            FileStep::DropStash(which) => return self.drop_stash(*which),
            FileStep::ApplyStash(which) => self.apply_stash(*which)?,
            FileStep::PopStash(which) => {
                self.apply_stash(*which)?;
                if *which != Stashes::Unknown {
                    self.drop_stash(*which)?;
                }
            }
            FileStep::Stash { paths, takes, keeps_index } => {
                self.stash(paths, *takes, *keeps_index)?
            }
            FileStep::Unchanged(reach) => {
                self.each(&Paths::All, Takes::Tracked, |_, change| *change = change.after(*reach))?;
            }
            FileStep::Edit(files) => self.edit(files)?,
            FileStep::Stage(paths, takes) => {
                self.each(paths, *takes, |_, change| change.stage())?
            }
            FileStep::Unstage(paths) => {
                self.each(paths, Takes::Tracked, |_, change| change.unstage())?;
            }
            FileStep::Commit(paths) => self.each(paths, Takes::Tracked, |_, change| {
                (change.standing, change.staged) = (Standing::Committed, false);
            })?,
            FileStep::Uncommit(since) => {
                let undone =
                    self.asker.differences("diff-tree --diff-filter=AMT", &[since, "HEAD"])?;
                for file in undone {
                    let change = self.files.entry(file.path).or_default();
                    change.staged = true;
                    if is_absent(&file.old) {
                        change.standing = Standing::Added;
                    }
                }
            }
        }
        Some(Loss::default())
    }

    /// Visits the changes that a step which loses nothing surely takes.
    pub(super) fn each(
        &mut self,
        paths: &Paths,
        takes: Takes,
        mut visit: impl FnMut(&Path, &mut Change),
    ) -> Option<()> {
        let selection = Selection::at_least(paths, self.asker)?;
        for (path, change) in &mut self.files {
            if change.is_taken_by(takes) && selection.takes(path) {
                visit(path, change);
            }
        }
        Some(())
    }

    fn edit(&mut self, files: &[PathBuf]) -> Option<()> {
        let top = &self.asker.repository.top;
        let inside = files.iter().filter_map(|file| file.strip_prefix(top).ok()?.to_str());
        let specs =
            Vec::from_iter(inside.take(GIT_OPERANDS).map(|name| format!(":(literal){name}")));
        if specs.is_empty() {
            return Some(());
        }
        let specs: Vec<&str> = specs.iter().map(String::as_str).collect();
        for tracked in self.asker.files(top, "-c", &specs)? {
            let change = self.files.entry(tracked).or_default();
            (change.unstaged, change.is_stashed) = (true, false);
        }
        Some(())
    }

    fn discard(&mut self, paths: &Paths, reach: Reach, source: Option<&str>) -> Option<Loss> {
        let selection = Selection::at_most(paths, self.asker)?;
        let mut loss = Loss { in_doubt: *paths == Paths::Unknown, ..Loss::default() };
        if let Some(source) = source
            && (source != "HEAD" || self.has_removals)
        {
            loss.untracked.extend(self.in_the_way(source, &selection));
        }
        for (path, change) in &mut self.files {
            let left = change.after(reach);
            if change.is_taken_by(Takes::Tracked) && left != *change && selection.takes(path) {
                if !change.is_stashed {
                    loss.changed.insert(path.clone());
                }
                *change = left;
            }
        }
        self.stashes.iter_mut().for_each(|stash| stash.is_applied = false);
        Some(loss)
    }

    /// The untracked files that the commit `source` has with other content.
    fn in_the_way(&self, source: &str, selection: &Selection) -> Vec<PathBuf> {
        // Git fails for a commit that is yet to be fetched, of which nothing can be said.
        let missing = self.asker.differences("diff-index --cached --diff-filter=D", &[source]);
        let is_there = |path: &Path| {
            self.files.get(path) != Some(&Change::default()) && path.symlink_metadata().is_ok()
        };
        let found = missing.into_iter().flatten().map(|file| (file.path, file.old));
        self.asker
            .unlike(found.filter(|(path, _)| selection.takes(path) && is_there(path)).collect())
    }

    fn clean(&mut self, paths: &Paths, options: &[String]) -> Option<Loss> {
        let (dir, specs) = match paths {
            Paths::Specs(dir, specs) => (dir, specs.as_slice()),
            Paths::All | Paths::Unknown => (&self.asker.repository.top, &[][..]),
        };
        let words = options.iter().map(String::as_str).chain(["--"]);
        let words: Vec<&str> = words.chain(specs.iter().map(String::as_str)).collect();
        let names = cleaned(&self.asker.ask_in(dir, "clean --dry-run", &words)?)?;
        let full = |name: &Vec<u8>| path::normalize(&dir.join(platform::path_from(name)));
        let mut removed: BTreeSet<PathBuf> = names.iter().map(full).collect();
        // The dry run still sees in the index what an earlier step takes out of it.
        let withdrawn = self.files.iter().filter(|(_, it)| it.standing == Standing::Withdrawn);
        if withdrawn.clone().next().is_some() && !options.iter().any(|option| option == "-X") {
            let selection = Selection::at_most(paths, self.asker)?;
            removed
                .extend(withdrawn.map(|(path, _)| path.clone()).filter(|it| selection.takes(it)));
        }
        let mut lost = self.remove_untracked(&Selection::Below(removed.clone()), Takes::Ignored);
        // Git names an ignored directory as a whole, and a clean may take only a part of it.
        for path in removed {
            let is_ignored = |dir: &&Path| {
                self.files.get(*dir).is_some_and(|change| change.standing == Standing::Ignored)
            };
            if let Some(dir) = path.ancestors().skip(1).find(is_ignored)
                && !self.is_generated(dir, true)
                && self.holds_work(&path)
            {
                lost.insert(path);
            }
        }
        Some(Loss { untracked: lost, in_doubt: *paths == Paths::Unknown, ..Loss::default() })
    }

    fn wipe(&mut self, paths: &Paths) -> Option<Loss> {
        let mut loss = self.discard(paths, Reach::All, None)?;
        let selection = Selection::at_most(paths, self.asker)?;
        loss.untracked = self.remove_untracked(&selection, Takes::Untracked);
        Some(loss)
    }

    /// Returns those that held work.
    fn remove_untracked(&mut self, selection: &Selection, takes: Takes) -> BTreeSet<PathBuf> {
        let is_removed = |(path, change): &(&PathBuf, &Change)| {
            !change.is_taken_by(Takes::Tracked)
                && change.is_taken_by(takes)
                && selection.takes(path)
        };
        let removed =
            Vec::from_iter(self.files.iter().filter(is_removed).map(|(it, _)| it.clone()));
        let mut lost = BTreeSet::new();
        for path in removed {
            let is_work = match self.files.insert(path.clone(), Change::default()) {
                Some(Change { is_stashed: true, .. }) => false,
                Some(Change { standing: Standing::Ignored, .. }) => self.holds_work(&path),
                _ => !self.is_generated(&path, false),
            };
            if is_work {
                lost.insert(path);
            }
        }
        lost
    }

    fn is_generated(&self, path: &Path, is_ignored: bool) -> bool {
        is_generated(path.strip_prefix(&self.asker.repository.top).unwrap_or(path), is_ignored)
    }

    /// Whether an ignored file or directory is, or holds, more than what tools make again.
    fn holds_work(&self, path: &Path) -> bool {
        let mut search = WorkSearch { changes: self, is_found: false };
        let walked = Tree::new(path.to_owned(), Links::Keep).walk(self.budget, &mut search);
        search.is_found || walked.is_err()
    }
}

/// Whether git gives this id to a file that is not there.
pub(super) fn is_absent(id: &str) -> bool {
    id.bytes().all(|digit| digit == b'0')
}

struct WorkSearch<'a> {
    changes: &'a Changes<'a>,
    is_found: bool,
}

impl Visitor for WorkSearch<'_> {
    fn enters(&mut self, directory: &Entry) -> bool {
        !self.changes.is_generated(directory.path, true)
            && !MARKS.iter().any(|mark| directory.path.join(mark).exists())
    }

    fn visit(&mut self, entry: &Entry) -> ControlFlow<()> {
        self.is_found =
            entry.kind == EntryKind::File && !self.changes.is_generated(entry.path, true);
        if self.is_found { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}
