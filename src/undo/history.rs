//! The saves that concern a directory, and which of them a person means.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Instant, SystemTime};

use super::entry::{Entry, Node, Stamp};
use super::plan::{self, Change, Plan, Selection};
use super::record::{self, Label, Occasion, Slot};
use super::store::Store;
use crate::system::files;

#[derive(Debug, Clone)]
pub(crate) struct Save {
    pub(super) slot: Slot,
    pub(crate) project: PathBuf,
}

/// A save as the list shows it.
#[derive(Debug, Default)]
pub(crate) struct Summary {
    pub(crate) label: Label,
    pub(crate) files: Vec<SavedPath>,
    /// The files and directories whose committed content it left to git.
    pub(crate) committed: Vec<PathBuf>,
    pub(crate) is_damaged: bool,
}

#[derive(Debug)]
pub(crate) struct SavedPath(Entry);

impl SavedPath {
    pub(crate) fn path(&self) -> &Path {
        &self.0.path
    }

    pub(crate) fn is_directory(&self) -> bool {
        self.0.node.stamp().is_none()
    }

    /// What cannot be read is not known to be as it was.
    pub(crate) fn change(&self) -> Option<Change> {
        plan::compare(&self.0.path, &self.0.node).unwrap_or(Some(Change::Changed))
    }
}

#[derive(Debug)]
pub(crate) struct History {
    /// The repository or project that the directory lies in.
    pub(crate) root: PathBuf,
    /// Oldest first.
    pub(crate) saves: Vec<Save>,
    /// The saves of the other projects.
    pub(crate) elsewhere: Vec<Save>,
}

impl Save {
    pub(crate) fn id(&self) -> String {
        self.slot.id()
    }

    pub(crate) fn time(&self) -> SystemTime {
        self.slot.time()
    }

    pub(crate) fn occasion(&self) -> Occasion {
        self.slot.occasion
    }
}

impl History {
    /// An id is enough from anywhere, since the project's directory may be what was lost.
    pub(crate) fn find(&self, id: &str) -> Option<&Save> {
        self.elsewhere.iter().chain(&self.saves).rfind(|save| save.id().eq_ignore_ascii_case(id))
    }

    pub(crate) fn checkpoints(&self) -> impl Iterator<Item = &Save> {
        self.saves.iter().rev().filter(|save| save.occasion() == Occasion::Prompt)
    }
}

impl Store {
    /// For a person who stands in the real directory `dir`.
    pub(crate) fn history(&self, dir: &Path) -> io::Result<History> {
        let slots = self.all_slots()?;
        let projects = self.projects(dir, &slots);
        let repository = files::repository_root(dir);
        let nearest = dir.ancestors().find(|dir| projects.values().any(|it| it == dir));
        let root = repository.or(nearest).unwrap_or(dir).to_owned();
        let is_part = |project: &Path| {
            let is_in_repository =
                repository.is_some() && files::repository_root(project) == repository;
            project.starts_with(&root) && (project == root || is_in_repository || !project.exists())
        };
        let parts: HashSet<&PathBuf> = projects.values().filter(|it| is_part(it)).collect();
        let (mut saves, mut elsewhere) = (Vec::new(), Vec::new());
        for slot in &slots {
            let Some(project) = projects.get(slot.shelf.as_str()) else { continue };
            let belongs =
                parts.contains(project) || (root.starts_with(project) && self.reaches(slot, &root));
            let save = Save { slot: slot.clone(), project: project.clone() };
            if belongs { saves.push(save) } else { elsewhere.push(save) }
        }
        Ok(History { root, saves, elsewhere })
    }

    /// The project of each shelf. That of one above `dir` is known even if its records are damaged.
    fn projects<'s>(&self, dir: &Path, slots: &'s [Slot]) -> BTreeMap<&'s str, PathBuf> {
        let above: HashMap<_, _> = dir.ancestors().map(|dir| (record::shelf(dir), dir)).collect();
        let mut projects = BTreeMap::new();
        for slot in slots {
            if !projects.contains_key(slot.shelf.as_str()) {
                let known = above.get(&slot.shelf).map(|dir| dir.to_path_buf());
                let project = known.or_else(|| self.read_head(slot).ok()?.project);
                projects.extend(project.map(|project| (slot.shelf.as_str(), project)));
            }
        }
        projects
    }

    /// Whether an agent that was started above `root` had files in it saved.
    fn reaches(&self, slot: &Slot, root: &Path) -> bool {
        let is_inside = |entry: &Entry| {
            (entry.node.is_saved() || entry.node == Node::Committed) && entry.path.starts_with(root)
        };
        slot.occasion != Occasion::Prompt
            && self.read_record(slot).is_ok_and(|record| record.entries.iter().any(is_inside))
    }

    pub(crate) fn summary(&self, save: &Save, selection: &Selection) -> Summary {
        let Ok(record) = self.read_record(&save.slot) else {
            return Summary { is_damaged: true, ..Summary::default() };
        };
        let is_damaged = !record.is_whole();
        let mut entries = record.entries;
        let is_committed = |it: &&Entry| it.node == Node::Committed && selection.meets(&it.path);
        let committed = entries.iter().filter(is_committed).map(|it| it.path.clone()).collect();
        entries.retain(|entry| entry.node.is_saved() && selection.takes(&entry.path));
        // A directory is only worth a line if it was empty.
        let filled: HashSet<PathBuf> =
            entries.iter().filter_map(|entry| Some(entry.path.parent()?.to_owned())).collect();
        entries.retain(|entry| !filled.contains(&entry.path));
        let files = entries.into_iter().map(SavedPath).collect();
        Summary { files, committed, label: record.label, is_damaged }
    }

    /// The newest save of a call, or of a restore, that destroyed something which is still gone.
    pub(crate) fn last_loss<'h>(
        &self,
        history: &'h History,
        selection: &Selection,
        deadline: Instant,
    ) -> io::Result<Option<(&'h Save, Plan)>> {
        let mut next_checkpoint = None;
        for save in history.saves.iter().rev() {
            if save.occasion() == Occasion::Prompt {
                next_checkpoint = Some(save);
                continue;
            }
            let plan = self.plan(save, selection, deadline)?;
            // Damage must not send the user on to an older save in silence.
            if !plan.problems.is_empty() || self.did_harm(&plan, next_checkpoint) {
                return Ok(Some((save, plan)));
            }
        }
        Ok(None)
    }

    /// A file that was still untouched at the next prompt was not changed by the call, which may
    /// never have run, but by somebody later.
    fn did_harm(&self, plan: &Plan, next_checkpoint: Option<&Save>) -> bool {
        if plan.is_empty() {
            return false;
        }
        let Some(Ok(later)) = next_checkpoint.map(|save| self.read_record(&save.slot)) else {
            return true;
        };
        let later: HashMap<&Path, Stamp> =
            later.entries.iter().filter_map(|it| Some((&*it.path, it.node.stamp()?))).collect();
        plan.steps.iter().any(|(path, step)| {
            let stamps = step.node.as_ref().and_then(|node| node.stamp()).zip(later.get(&**path));
            step.change == Change::Deleted || !stamps.is_some_and(|(a, b)| a.is_like(*b))
        })
    }
}
