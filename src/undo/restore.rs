//! Carries out a plan: saves what is in the way, and then puts each path back in one rename.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsStr;
use std::fs;
use std::io;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::capture::{Capture, Unsaved};
use super::contents::Contents;
use super::entry::{self, Node};
use super::plan::{self, Change, DAMAGED, Plan, Step};
use super::record::{Label, Occasion, Slot};
use super::store::Store;
use crate::system::files;
use crate::system::folder::{Attributes, Folder};
use crate::system::{self, Budget, Links, Tree};

/// Restores run one at a time, so the next finds what a killed one left under this name.
const STAGED: &str = ".undo.weave-tmp";

#[derive(Debug, Default)]
pub(crate) struct Restored {
    pub(crate) restored: Vec<PathBuf>,
    /// Made since the checkpoint, and left alone.
    pub(crate) new: Vec<PathBuf>,
    /// What did not come back, and why.
    pub(crate) problems: Vec<(PathBuf, String)>,
    /// The save of what was replaced.
    pub(crate) undo_id: Option<String>,
}

impl Store {
    pub(crate) fn restore(
        &self,
        mut plan: Plan,
        label: &Label,
        deadline: Instant,
    ) -> io::Result<Restored> {
        let _alone = match self.lock_restores(deadline) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => return Err(error),
            // In a store that cannot be written, no restore can replace anything.
            locked => locked.ok(),
        };
        let mut writer = Writer::new(&plan.contents);
        let in_the_way = writer.in_the_way(&plan.steps, &Budget::until(deadline));
        let mut capture = Capture::new(&plan.project, Occasion::Undo, &in_the_way);
        let mut undo_id = None;
        if !in_the_way.is_empty() {
            match self.create().and_then(|()| capture.write(self, label, deadline)) {
                Ok((slot, entries)) => {
                    undo_id = slot.as_ref().map(Slot::id);
                    let saved = entries.into_iter().filter(|entry| entry.node.is_saved());
                    writer.saved = saved.map(|entry| (entry.path, entry.node)).collect();
                    writer.unsaved.extend(capture.left_out());
                }
                Err(error) => writer.unsaved.extend(capture.failed(&error).left_out),
            }
        }

        let mut failures = BTreeMap::new();
        for (path, step) in &plan.steps {
            let done = if Instant::now() < deadline {
                writer.write(path, step)
            } else {
                Err(io::Error::other("there was no time left"))
            };
            failures.extend(done.err().map(|error| (path.clone(), error.to_string())));
        }
        // Only now, since a directory may be one that cannot be written to.
        for (path, step) in plan.steps.iter().rev() {
            if let Some(Node::Directory(attributes) | Node::Parent(attributes)) = step.node
                && !failures.contains_key(path)
                && let Err(error) = writer.at(path, |dir, name| dir.set_dir(name, attributes))
            {
                failures.insert(path.clone(), error.to_string());
            }
        }
        let written = plan.changes().map(|(path, ..)| path.to_owned());
        let restored = written.filter(|path| !failures.contains_key(path)).collect();
        plan.problems.extend(failures);
        Ok(Restored { restored, new: Vec::from_iter(plan.new), problems: plan.problems, undo_id })
    }
}

struct Writer<'a> {
    contents: &'a Contents,
    /// What was in the way and is safe now.
    saved: BTreeMap<PathBuf, Node>,
    unsaved: HashMap<PathBuf, Unsaved>,
    /// For a directory where a file goes: all that it holds, parents first.
    trees: HashMap<PathBuf, io::Result<Vec<PathBuf>>>,
}

impl<'a> Writer<'a> {
    fn new(contents: &'a Contents) -> Self {
        Self { contents, saved: BTreeMap::new(), unsaved: HashMap::new(), trees: HashMap::new() }
    }

    /// Looks anew, since a person may have pondered the plan for long.
    fn in_the_way(&mut self, steps: &BTreeMap<PathBuf, Step>, budget: &Budget) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        for (path, step) in steps {
            // What is behind a link is not ours to replace, nor to save.
            let Ok(found) = self.at(path, |_, _| fs::symlink_metadata(path)) else { continue };
            if !found.is_dir() || step.change == Change::Mode {
                paths.push(path.clone());
            } else if !step.is_directory() {
                let tree = whole_tree(path, budget);
                paths.extend(tree.iter().flatten().cloned());
                self.trees.insert(path.clone(), tree);
            }
        }
        paths
    }

    /// Acts on the last name of `path` in its directory, which is reached without any link.
    fn at<T>(
        &self,
        path: &Path,
        act: impl FnOnce(&Folder, &OsStr) -> io::Result<T>,
    ) -> io::Result<T> {
        let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else {
            return Err(io::ErrorKind::InvalidInput.into());
        };
        act(&Folder::open(parent)?, name)
    }

    fn write(&self, path: &Path, step: &Step) -> io::Result<()> {
        self.at(path, |folder, name| {
            if step.is_directory() {
                return self.make_dir(folder, name, path, step);
            }
            let staged = OsStr::new(STAGED);
            // Usually there is none.
            let _ = folder.remove_file(staged);
            let placed = self.stage(folder, staged, step).and_then(|()| {
                self.give_way(path)?;
                folder.rename(staged, name)
            });
            if placed.is_err() {
                let _ = folder.remove_file(staged);
            }
            placed
        })
    }

    fn stage(&self, folder: &Folder, name: &OsStr, step: &Step) -> io::Result<()> {
        match &step.node {
            Some(Node::Link { target, .. }) => folder.create_link(name, target),
            Some(Node::File { content, attributes, .. }) => {
                let mut file = folder.create_file(name)?;
                if !self.contents.write(*content, &mut file)? {
                    return Err(io::Error::other(DAMAGED));
                }
                attributes.apply(&file)
            }
            _ => Err(io::ErrorKind::InvalidInput.into()),
        }
    }

    fn make_dir(&self, folder: &Folder, name: &OsStr, path: &Path, step: &Step) -> io::Result<()> {
        match fs::symlink_metadata(path) {
            Ok(found) if found.is_dir() => {}
            Ok(_) => {
                self.check_saved(path)?;
                folder.remove_file(name)?;
                folder.create_dir(name)?;
            }
            Err(_) => folder.create_dir(name)?,
        }
        match step.node {
            Some(Node::Directory(saved) | Node::Parent(saved)) => {
                folder.set_dir(name, Attributes { mode: saved.mode | 0o700, ..saved })
            }
            _ => Ok(()),
        }
    }

    /// Makes sure that a rename to `path` loses nothing. A directory there is removed for it.
    fn give_way(&self, path: &Path) -> io::Result<()> {
        let tree = match self.trees.get(path) {
            None => return self.check_saved(path),
            Some(Ok(tree)) => tree,
            Some(Err(error)) => return Err(io::Error::other(error.to_string())),
        };
        for inner in tree {
            self.check_saved(inner)?;
        }
        for inner in tree.iter().rev() {
            self.at(inner, |folder, name| match self.saved.get(inner) {
                Some(Node::Directory(_)) => folder.remove_dir(name),
                _ => folder.remove_file(name),
            })?;
        }
        Ok(())
    }

    /// Fails unless `path` is missing, or saved as it is now.
    fn check_saved(&self, path: &Path) -> io::Result<()> {
        let found = match fs::symlink_metadata(path) {
            Err(error) if files::is_absent(&error) => return Ok(()),
            found => found?,
        };
        let cause = match (self.saved.get(path), self.unsaved.get(path)) {
            // Replacing one of two hard links changes the times of the other, so times are not all.
            (Some(node), _) if plan::compare(path, node)?.is_none() => return Ok(()),
            (None, Some(cause)) => cause.to_string(),
            _ if found.is_file() || found.is_dir() || found.is_symlink() => {
                "it changed during the restore".to_owned()
            }
            _ => "it is a pipe, socket or device".to_owned(),
        };
        Err(io::Error::other(format!("what is there now is not saved, and stays: {cause}")))
    }
}

fn whole_tree(root: &Path, budget: &Budget) -> io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    let mut collect = |entry: &system::Entry| {
        paths.push(entry.path.to_owned());
        if entry::is_restorable(entry.path) {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    };
    let walked = Tree::new(root.to_owned(), Links::Keep).walk(&budget.renewed(), &mut collect);
    walked.map_err(|limit| io::Error::other(format!("a directory is in the way, and {limit}")))?;
    if paths.last().is_some_and(|last| !entry::is_restorable(last)) {
        return Err(io::Error::other("a directory that holds a git repository is in the way"));
    }
    Ok(paths)
}
