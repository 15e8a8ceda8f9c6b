//! A checkpoint as a whole project: its own files, and those that it left to git.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Instant, SystemTime};

use super::entry::{Entry, Node};
use super::history::Save;
use super::plan::{Plan, Selection};
use super::record::{self, Label, Occasion};
use super::restore::Restored;
use super::store::Store;
use crate::system::files;
use crate::system::generated::Worth;
use crate::system::survey::Survey;

/// What a project held at a prompt, or a part of it before a call.
#[derive(Debug)]
pub(crate) struct Turn {
    time: SystemTime,
    pub(super) commits: BTreeMap<PathBuf, Option<String>>,
    /// The paths that were not as committed. Each stands for all below it.
    work: BTreeSet<PathBuf>,
}

impl Turn {
    pub(super) fn new(time: SystemTime, entries: &[Entry]) -> Self {
        let (mut commits, mut work) = (BTreeMap::new(), BTreeSet::new());
        for Entry { path, node } in entries {
            match node {
                Node::Repository { commit } => drop(commits.insert(path.clone(), commit.clone())),
                Node::Directory(_) | Node::Parent(_) | Node::Committed => {}
                _ => drop(work.insert(path.clone())),
            }
        }
        Self { time, commits, work }
    }

    pub(crate) fn time(&self) -> SystemTime {
        self.time
    }

    pub(crate) fn commit(&self, top: &Path) -> Option<&str> {
        self.commits.get(top)?.as_deref()
    }

    /// Whether `path`, or anything in it, may have differed from what was committed.
    pub(crate) fn had_work(&self, path: &Path) -> bool {
        let next = self.work.range(path.to_owned()..).next();
        next.is_some_and(|next| next.starts_with(path))
            || path.ancestors().any(|dir| self.work.contains(dir))
    }
}

impl Store {
    /// The last checkpoint of a conversation, or of any. A damaged one says nothing.
    pub(crate) fn turn(&self, project: &Path, conversation: Option<&str>) -> Option<Turn> {
        let save = self.last_checkpoint(project, conversation).ok()??;
        let record = self.read_record(&save.slot).ok()?;
        if record.is_whole() { Some(Turn::new(save.time(), &record.entries)) } else { None }
    }

    /// Puts the project back as it was at that checkpoint.
    pub(crate) fn roll_back(
        &self,
        project: &Path,
        conversation: Option<&str>,
        deadline: Instant,
    ) -> io::Result<Restored> {
        let Some(save) = self.last_checkpoint(project, conversation)? else {
            return Err(io::Error::new(io::ErrorKind::NotFound, "this turn has no checkpoint"));
        };
        let conversation = conversation.map(str::to_owned);
        let label = Label { harness: String::new(), conversation, call: "rollback".to_owned() };
        self.restore(self.plan(&save, &Selection::default(), deadline)?, &label, deadline)
    }

    fn last_checkpoint(&self, project: &Path, of: Option<&str>) -> io::Result<Option<Save>> {
        for slot in self.slots(&record::shelf(project))?.into_iter().rev() {
            if slot.occasion == Occasion::Prompt
                && (of.is_none() || self.read_head(&slot)?.label.conversation.as_deref() == of)
            {
                return Ok(Some(Save { slot, project: project.to_owned() }));
            }
        }
        Ok(None)
    }

    /// Adds to the entries of a checkpoint what else is known of that moment, and notes in `plan`
    /// what is new since.
    pub(super) fn complete_checkpoint(
        &self,
        save: &Save,
        entries: &mut Vec<Entry>,
        selection: &Selection,
        plan: &mut Plan,
        deadline: Instant,
    ) -> io::Result<()> {
        let turn = Turn::new(save.time(), entries);
        let takes = |path: &Path| {
            path.starts_with(&save.project) && selection.takes(path) && !turn.had_work(path)
        };
        let unseen = entries.iter().filter(|entry| entry.node == Node::Unseen);
        plan.unseen.extend(unseen.map(|entry| entry.path.clone()));
        self.add_saved_since(save, &plan.unseen, entries)?;
        entries.extend(self.committed(save, &turn, &takes, plan, deadline));
        let has_commit = |path: &Path| path.ancestors().any(|top| turn.commit(top).is_some());
        if !has_commit(&save.project) {
            let now = Survey::take(&save.project, &self.host, deadline).files.into_keys();
            plan.new.extend(now.filter(|path| !has_commit(path)));
        }
        let held = entries.iter().filter(|entry| entry.node.is_saved());
        let known: HashSet<&Path> = held.map(|entry| entry.path.as_path()).collect();
        let is_work = |path: &Path| {
            let inside = path.strip_prefix(&save.project).unwrap_or(path);
            match Worth::by_names(inside) {
                Worth::Work => true,
                // A checkpoint passes over much of this, so only its time tells.
                Worth::Doubtful => files::changed_at(path).is_some_and(|time| time >= save.time()),
                Worth::Generated => false,
            }
        };
        plan.new.retain(|path| {
            takes(path)
                && !known.contains(&**path)
                && !turn.commits.contains_key(path)
                && is_work(path)
        });
        plan.unseen.retain(|path| selection.meets(path) && !known.contains(&**path));
        Ok(())
    }

    /// A checkpoint holds neither what lies outside the project nor what it had to leave out. The
    /// first later save of such a file does, if the file had not changed in between.
    fn add_saved_since(
        &self,
        save: &Save,
        unseen: &BTreeSet<PathBuf>,
        entries: &mut Vec<Entry>,
    ) -> io::Result<()> {
        let is_beyond = |path: &Path| {
            !path.starts_with(&save.project) || path.ancestors().any(|dir| unseen.contains(dir))
        };
        let is_held = |it: &Entry| it.node.is_saved() || matches!(it.node, Node::Parent(_));
        let held = entries.iter().filter(|entry| is_held(entry));
        let mut known: HashSet<PathBuf> = held.map(|entry| entry.path.clone()).collect();
        let conversation = self.read_head(&save.slot)?.label.conversation;
        for slot in self.slots(&save.slot.shelf)? {
            if slot <= save.slot || slot.occasion != Occasion::Call {
                continue;
            }
            let record = self.read_record(&slot)?;
            if record.label.conversation != conversation {
                continue;
            }
            for entry in record.entries.into_iter().filter(|it| is_held(it) && is_beyond(&it.path))
            {
                let is_as_then = match entry.node.stamp() {
                    Some(stamp) => stamp.changed < save.slot.nanos,
                    None => !entry.node.is_saved(),
                };
                if known.insert(entry.path.clone()) && is_as_then {
                    entries.push(entry);
                }
            }
        }
        Ok(())
    }
}
