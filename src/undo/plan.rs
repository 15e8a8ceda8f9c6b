//! What a restore would do: a save, compared with the disk.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Instant;

use tempfile::TempDir;

use super::contents::{self, Contents};
use super::entry::{self, Entry, Node};
use super::history::Save;
use super::record::Occasion;
use super::store::{Hold, Lock, Store};
use crate::system::files;
use crate::system::folder::Attributes;

pub(super) const DAMAGED: &str = "its saved content is damaged or missing";

/// The files and directories that the user named. None stands for all.
#[derive(Debug, Clone, Default)]
pub(crate) struct Selection(pub(crate) Vec<PathBuf>);

impl Selection {
    pub(crate) fn takes(&self, path: &Path) -> bool {
        self.0.is_empty() || self.0.iter().any(|named| path.starts_with(named))
    }

    /// Whether it takes `path` or anything in it.
    pub(super) fn meets(&self, path: &Path) -> bool {
        self.takes(path) || self.0.iter().any(|named| named.starts_with(path))
    }
}

/// What has become of a path since it was saved.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Change {
    Deleted,
    Changed,
    Mode,
    /// Something of another kind is there.
    NowFile,
    NowLink,
    NowDirectory,
}

#[derive(Debug)]
pub(super) struct Step {
    /// `None` for a directory of which the save knows nothing.
    pub(super) node: Option<Node>,
    pub(super) change: Change,
}

/// While it exists, nothing is evicted.
#[derive(Debug)]
pub(crate) struct Plan {
    pub(super) project: PathBuf,
    /// Parents come first.
    pub(super) steps: BTreeMap<PathBuf, Step>,
    /// Made since a checkpoint. They are left alone.
    pub(crate) new: BTreeSet<PathBuf>,
    /// Left out of a checkpoint, so not known to be as they were.
    pub(crate) unseen: BTreeSet<PathBuf>,
    /// What cannot be restored, and why.
    pub(crate) problems: Vec<(PathBuf, String)>,
    pub(super) contents: Contents,
    /// Holds committed files.
    pub(super) scratch: Vec<TempDir>,
    _lock: Lock,
}

impl Store {
    pub(crate) fn plan(
        &self,
        save: &Save,
        selection: &Selection,
        deadline: Instant,
    ) -> io::Result<Plan> {
        let mut plan = Plan {
            project: save.project.clone(),
            steps: BTreeMap::new(),
            new: BTreeSet::new(),
            unseen: BTreeSet::new(),
            problems: Vec::new(),
            contents: Contents::default(),
            scratch: Vec::new(),
            _lock: self.lock(Hold::Shared, deadline)?,
        };
        let record = self.read_record(&save.slot)?;
        let is_whole = record.is_whole();
        if !is_whole {
            let cause = format!("the list of files of save {} is damaged", save.id());
            plan.problems.push((save.project.clone(), cause));
        }
        let mut entries = record.entries;
        // A lost entry would pass for a clean file, and the commit would overwrite its work.
        if is_whole && save.occasion() == Occasion::Prompt {
            self.complete_checkpoint(save, &mut entries, selection, &mut plan, deadline)?;
        } else if is_whole {
            entries.extend(self.committed_of_call(save, &entries, selection, &mut plan, deadline)?);
        }
        let wanted = || entries.iter().filter(|it| it.node.is_saved() && selection.takes(&it.path));
        plan.contents.merge(self.locate(wanted().filter_map(|entry| entry.node.content()))?);
        let mut planner = Planner::new(&mut plan, &entries);
        for entry in wanted() {
            if let Err(cause) = planner.add(entry) {
                planner.plan.problems.push((entry.path.clone(), cause));
            }
        }
        let is_in_the_way = |new: &Path| {
            let gives_way = |dir: &Path| plan.steps.get(dir).is_some_and(|it| !it.is_directory());
            plan.steps.contains_key(new) || new.ancestors().any(gives_way)
        };
        plan.new.retain(|new| !is_in_the_way(new));
        Ok(plan)
    }
}

impl Plan {
    /// The paths that would be written, and whether each is a directory. A missing directory is
    /// left out if something comes back in it.
    pub(crate) fn changes(&self) -> impl Iterator<Item = (&Path, Change, bool)> {
        let next = self.steps.keys().skip(1).map(Some).chain([None]);
        self.steps.iter().zip(next).filter_map(|((path, step), next)| {
            let is_filled = next.is_some_and(|next| next.starts_with(path));
            if is_filled && step.change == Change::Deleted {
                return None;
            }
            Some((path.as_path(), step.change, step.is_directory()))
        })
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }
}

impl Step {
    pub(super) fn is_directory(&self) -> bool {
        !matches!(self.node, Some(Node::File { .. } | Node::Link { .. }))
    }
}

/// What is where a directory has to be.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Ground {
    Directory,
    /// It has to be made, so all that goes into it is missing.
    Lacking(Change),
}

struct Planner<'a> {
    plan: &'a mut Plan,
    directories: HashMap<&'a Path, &'a Node>,
    grounds: HashMap<&'a Path, Result<Ground, String>>,
}

impl<'a> Planner<'a> {
    fn new(plan: &'a mut Plan, entries: &'a [Entry]) -> Self {
        let is_dir = |entry: &&Entry| matches!(entry.node, Node::Directory(_) | Node::Parent(_));
        let directories = entries.iter().filter(is_dir).map(|it| (&*it.path, &it.node)).collect();
        Self { plan, directories, grounds: HashMap::new() }
    }

    fn add(&mut self, Entry { path, node }: &'a Entry) -> Result<(), String> {
        if !entry::is_restorable(path) {
            return Err("weave restores nothing there".to_owned());
        }
        let (mut lacking, mut ground) = (Vec::new(), Ground::Directory);
        for dir in Vec::from_iter(path.ancestors().skip(1)).into_iter().rev() {
            ground = match ground {
                Ground::Directory => self.ground(dir)?,
                Ground::Lacking(_) => Ground::Lacking(Change::Deleted),
            };
            if let Ground::Lacking(change) = ground {
                lacking.push((dir, change));
            }
        }
        let change = match ground {
            Ground::Directory => compare(path, node).map_err(|error| error.to_string())?,
            Ground::Lacking(_) => Some(Change::Deleted),
        };
        let Some(change) = change else { return Ok(()) };
        if node.content().is_some_and(|content| !self.plan.contents.has(content)) {
            return Err(DAMAGED.to_owned());
        }
        for (dir, change) in lacking {
            if !self.plan.steps.contains_key(dir) {
                let node = self.directories.get(dir).map(|node| (*node).clone());
                self.plan.steps.insert(dir.to_owned(), Step { node, change });
            }
        }
        self.plan.steps.insert(path.clone(), Step { node: Some(node.clone()), change });
        Ok(())
    }

    fn ground(&mut self, dir: &'a Path) -> Result<Ground, String> {
        let is_saved = self.directories.get(dir).is_some_and(|node| node.is_saved());
        let is_ours = is_saved || (dir != self.plan.project && dir.starts_with(&self.plan.project));
        let look = || match fs::symlink_metadata(dir) {
            Ok(found) if found.is_dir() => Ok(Ground::Directory),
            Ok(found) if is_ours => Ok(Ground::Lacking(kind(&found).map_err(|e| e.to_string())?)),
            // Outside the project, the user may well have moved the directory and left a link.
            Ok(_) => Err(format!("{} is no longer a directory", dir.display())),
            Err(error) if files::is_absent(&error) => Ok(Ground::Lacking(Change::Deleted)),
            Err(error) => Err(error.to_string()),
        };
        self.grounds.entry(dir).or_insert_with(look).clone()
    }
}

/// `None` if `path` is as `node` has it.
pub(super) fn compare(path: &Path, node: &Node) -> io::Result<Option<Change>> {
    let found = match fs::symlink_metadata(path) {
        Err(error) if files::is_absent(&error) => return Ok(Some(Change::Deleted)),
        found => found?,
    };
    let mode_change = |saved: &Attributes| {
        if saved.mode == Attributes::of(&found).mode { None } else { Some(Change::Mode) }
    };
    Ok(match node {
        Node::File { content, attributes, stamp } if found.is_file() => {
            let is_same = stamp.vouches_for(&found)
                || (found.len() == content.size && contents::hash_file(path)? == *content);
            if is_same { mode_change(attributes) } else { Some(Change::Changed) }
        }
        Node::Link { target, .. } if found.is_symlink() => {
            let is_same = fs::read_link(path)?.as_os_str() == target.as_os_str();
            if is_same { None } else { Some(Change::Changed) }
        }
        Node::Directory(attributes) if found.is_dir() => mode_change(attributes),
        _ => Some(kind(&found)?),
    })
}

fn kind(found: &Metadata) -> io::Result<Change> {
    match found.file_type() {
        kind if kind.is_file() => Ok(Change::NowFile),
        kind if kind.is_symlink() => Ok(Change::NowLink),
        kind if kind.is_dir() => Ok(Change::NowDirectory),
        _ => Err(io::Error::other("a pipe, socket or device is in the way")),
    }
}
