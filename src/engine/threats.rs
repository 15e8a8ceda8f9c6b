//! The files and directories on the disk that a call would delete or overwrite.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use super::Judge;
use crate::model::{Certainty, Damage, Effect, Kind, Op, Target};
use crate::system::generated::{self, Worth};
use crate::system::git::Risk;
use crate::system::survey::Roots;
use crate::system::{
    Entry, EntryKind, Exceeded, Ignores, Links, PartialPath, Tree, Visitor, files, path,
};

/// A directory is threatened with all that is in it.
#[derive(Clone, Copy)]
pub(super) struct Threat<'e> {
    pub(super) kind: EntryKind,
    pub(super) damage: Damage,
    pub(super) effect: &'e Effect,
}

pub(super) struct Threats<'e> {
    judge: &'e Judge<'e>,
    /// The paths hold no link, though one may be a link.
    pub(super) found: BTreeMap<PathBuf, Threat<'e>>,
    /// The directories of which it is not known what the call takes.
    pub(super) unlisted: Vec<(PathBuf, Exceeded)>,
}

/// What an effect does to a file. One that is only guessed at must not stop a call.
pub(super) fn damage_of(effect: &Effect) -> Damage {
    let (op, target) = match &effect.kind {
        Kind::Risk(_) => return Damage::Total,
        Kind::Stray | Kind::Opaque(_) => return Damage::Slight,
        Kind::File { op: op @ (Op::Write | Op::Delete), target } => (*op, target),
        _ => return Damage::None,
    };
    let is_guess = matches!(target, Target::Partial(_))
        || (op == Op::Write && effect.certainty == Certainty::Possible);
    match (target.is_stream(), is_guess) {
        (true, _) => Damage::None,
        (false, true) => effect.damage.min(Damage::Slight),
        (false, false) => effect.damage,
    }
}

impl<'e> Threats<'e> {
    pub(super) fn new(judge: &'e Judge<'e>) -> Self {
        Self { judge, found: BTreeMap::new(), unlisted: Vec::new() }
    }

    pub(super) fn add(&mut self, effect: &'e Effect) {
        let volume = self.judge.volume;
        match &effect.kind {
            Kind::Risk(risk) => self.add_discarded(risk, effect),
            Kind::Stray | Kind::Opaque(_) => self.add_partial(&PartialPath::default(), effect),
            Kind::File { op: Op::Write, target: Target::Path(file) } => {
                self.add_file(volume.real(file), effect);
            }
            Kind::File { target: Target::Path(file) | Target::Entry(file), .. } => {
                self.add_file(volume.entry(file).real, effect);
            }
            Kind::File { target: Target::Tree(tree), .. } => self.add_tree(tree, effect),
            Kind::File { target: Target::Partial(partial), .. } => {
                self.add_partial(partial, effect)
            }
            _ => {}
        }
    }

    pub(super) fn roots(&self) -> Roots {
        self.found.iter().map(|(path, threat)| (path.clone(), threat.kind)).collect()
    }

    /// The worst that threatens `path`, also as a part of a directory.
    pub(super) fn to(&self, path: &Path) -> Option<Threat<'e>> {
        let threats = path.ancestors().filter_map(|above| self.found.get(above));
        threats.filter(|threat| threat.fits(path)).max_by_key(|threat| threat.damage).copied()
    }

    fn insert(&mut self, path: PathBuf, kind: EntryKind, effect: &'e Effect) {
        let threat = Threat { kind, damage: damage_of(effect), effect };
        let known = self.found.entry(path).or_insert(threat);
        if threat.damage > known.damage {
            *known = threat;
        }
    }

    /// What is at `path`, unless that is of no worth wherever git stands.
    fn kind_at(&self, path: &Path) -> Option<EntryKind> {
        let kind = EntryKind::at(path)?;
        if self.is_throwaway(path) { None } else { Some(kind) }
    }

    fn is_throwaway(&self, path: &Path) -> bool {
        let policies = self.judge.policies;
        if let Ok(inside) = path.strip_prefix(&policies.project) {
            return Worth::by_names(inside) == Worth::Generated;
        }
        let is_in_worktree = || {
            let top = files::repository_root(path);
            top.is_some_and(|top| policies.worktrees.has_top(top) != Some(false))
        };
        !policies.project.starts_with(path)
            && generated::is_scratch(path, self.judge.host)
            && !is_in_worktree()
    }

    fn add_file(&mut self, path: PathBuf, effect: &'e Effect) {
        if let Some(kind @ (EntryKind::File | EntryKind::Link)) = self.kind_at(&path) {
            self.insert(path, kind, effect);
        }
    }

    fn add_whole(&mut self, path: PathBuf, effect: &'e Effect) {
        if let Some(kind) = self.kind_at(&path) {
            self.insert(path, kind, effect);
        }
    }

    fn add_discarded(&mut self, risk: &Risk, effect: &'e Effect) {
        let Some(loss) = risk.loss(self.judge.budget) else { return };
        for path in loss.changed.iter().chain(&loss.untracked) {
            self.add_whole(path.clone(), effect);
        }
    }

    fn add_tree(&mut self, tree: &Tree, effect: &'e Effect) {
        let volume = self.judge.volume;
        let root = match &tree.onto {
            Some(onto) => volume.real(onto),
            None if tree.links == Links::Keep => volume.entry(&tree.root).real,
            None => volume.real(&tree.root),
        };
        let Some(kind) = self.kind_at(&root) else { return };
        if takes_all(tree) {
            return self.insert(root, kind, effect);
        }
        let budget = self.judge.budget.renewed();
        let walked = tree.walk(&budget, &mut Reach { threats: self, tree, root: &root, effect });
        if let Err(limit) = walked
            && damage_of(effect) == Damage::Total
        {
            self.insert(root.clone(), kind, effect);
            self.unlisted.push((root, limit));
        }
    }

    /// Any file that fits may be meant. If the directory is not known, any of the project's.
    fn add_partial(&mut self, partial: &PartialPath, effect: &'e Effect) {
        let project = &self.judge.policies.project;
        let dir = partial.dir.as_ref().map_or(project.clone(), |dir| self.judge.volume.real(dir));
        let is_wide = project.starts_with(&dir) && partial.start.is_empty();
        let dir = if is_wide { project } else { &dir };
        if path::resolve(self.judge.host.home()).starts_with(dir) && partial.start.is_empty() {
            return;
        }
        if partial.start.is_empty() {
            return self.add_whole(dir.clone(), effect);
        }
        let children = Tree { max_depth: Some(1), ..Tree::new(dir.clone(), Links::Keep) };
        // What is only guessed at is saved as far as it is found.
        let _ = children.walk(&self.judge.budget.renewed(), &mut |entry: &Entry| {
            if entry.depth > 0 && path::slashed(entry.relative).starts_with(&partial.start) {
                self.add_whole(entry.path.to_owned(), effect);
            }
            ControlFlow::Continue(())
        });
    }
}

impl Threat<'_> {
    /// Whether it may be meant for this file, which lies in the threatened directory.
    fn fits(&self, file: &Path) -> bool {
        match &self.effect.kind {
            Kind::File { target: Target::Partial(partial), .. } => {
                path::slashed(file).ends_with(&partial.end)
            }
            _ => true,
        }
    }
}

/// Whether git's word on a directory is all that it takes, and no walk is needed.
fn takes_all(tree: &Tree) -> bool {
    let Tree { root: _, onto, links, ignores, skip_hidden, max_depth, selector, from_git } = tree;
    matches!((onto, max_depth, selector, from_git), (None, None, None, None))
        && matches!(
            (links, ignores, skip_hidden),
            (Links::Keep | Links::Skip, Ignores::Unread, false)
        )
}

/// Walks a tree for the files that the program acts on, or for those that its copies replace.
struct Reach<'a, 'e> {
    threats: &'a mut Threats<'e>,
    tree: &'a Tree,
    /// Where the walk's root really is, or lands.
    root: &'a Path,
    effect: &'e Effect,
}

impl Visitor for Reach<'_, '_> {
    fn enters(&mut self, directory: &Entry) -> bool {
        let Some(name) = directory.relative.file_name() else { return true };
        name != ".git"
            && Worth::by_name(name, false) != Worth::Generated
            && (self.tree.onto.is_none() || self.root.join(directory.relative).exists())
    }

    fn visit(&mut self, entry: &Entry) -> ControlFlow<()> {
        if entry.kind == EntryKind::Directory {
            return ControlFlow::Continue(());
        }
        let path = match entry.depth {
            0 => self.root.to_owned(),
            _ => self.root.join(entry.relative),
        };
        let Tree { onto, links, from_git, .. } = self.tree;
        let follows =
            *links == Links::Follow || (*links, entry.kind) == (Links::Open, EntryKind::Link);
        if onto.is_some() {
            // A copy may replace a link, or write through it.
            self.threats.add_file(path::resolve_parent(&path), self.effect);
        }
        if onto.is_some() || follows {
            self.threats.add_file(path::resolve(&path), self.effect);
        } else if from_git.is_some() {
            self.threats.add_file(path, self.effect);
        } else {
            self.threats.insert(path, entry.kind, self.effect);
        }
        ControlFlow::Continue(())
    }
}
