//! Makes a save of the paths that it is given.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt;
use std::fs::{self, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use super::contents::{Contents, Spill};
use super::entry::{self, Entry, Node, Stamp};
use super::intake::{Intake, LARGE_BYTES};
use super::record::{self, Label, Occasion, Slot};
use super::store::{Hold, Store};
use crate::system::folder::{self, Attributes};
use crate::system::limits::saves::{
    FILE_BYTES, READS, SAVE_BYTES, SAVE_FILES, SAVE_TIME, SPARE_FILES,
};
use crate::system::survey::{LeftToGit, Survey};
use crate::system::{Exceeded, files};

/// Within this time, the same files for the same call are one save: some harnesses fire two hooks.
const REPEAT: Duration = Duration::from_secs(60);

/// All that is not named here is safe.
#[derive(Debug)]
pub(crate) struct Saved {
    pub(crate) left_out: Vec<(PathBuf, Unsaved)>,
}

/// Why a path is not in a save.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Unsaved {
    Limit(Exceeded),
    Changing,
    Unreadable(io::ErrorKind),
    Store(String),
}

impl fmt::Display for Unsaved {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Limit(limit) => limit.fmt(f),
            Self::Changing => f.write_str("it keeps changing while it is read"),
            Self::Unreadable(kind) => write!(f, "it cannot be read: {kind}"),
            Self::Store(cause) => write!(f, "the undo store cannot be written: {cause}"),
        }
    }
}

impl From<Spill> for Unsaved {
    fn from(spill: Spill) -> Self {
        match spill {
            Spill::Reading(error) => Self::Unreadable(error.kind()),
            Spill::Writing(error) => Self::Store(error.to_string()),
        }
    }
}

/// A save that is about to be made.
pub(super) struct Capture<'a> {
    project: &'a Path,
    occasion: Occasion,
    /// Entries that need nothing from the disk.
    facts: Vec<Entry>,
    found: Vec<(&'a Path, Metadata)>,
    left_out: Vec<(PathBuf, Unsaved)>,
    /// No later than any of the metadata.
    began: SystemTime,
}

impl Store {
    /// Saves as many of `paths` as it can, in their order. A directory stands only for itself.
    pub(crate) fn save(
        &self,
        project: &Path,
        label: &Label,
        paths: &[PathBuf],
        committed: Option<LeftToGit>,
        deadline: Instant,
    ) -> Saved {
        let mut capture = Capture::new(project, Occasion::Call, paths);
        if let Some(LeftToGit { roots, survey }) = committed {
            capture.note_survey(survey, &survey.tracking);
            capture.note(roots, &Node::Committed);
        }
        self.save_and_evict(capture, label, deadline)
    }

    /// Past a limit, what may be a tool's output is left out first, and then the largest files.
    pub(crate) fn checkpoint(&self, survey: &Survey, label: &Label, deadline: Instant) -> Saved {
        let mut files = Vec::from_iter(&survey.files);
        files.sort_by_key(|(_, file)| (Reverse(file.worth), file.stamp.size));
        let dirs = survey.empty_dirs.iter().take(SPARE_FILES);
        let paths = Vec::from_iter(files.into_iter().map(|(path, _)| path).chain(dirs).cloned());
        let mut capture = Capture::new(&survey.project, Occasion::Prompt, &paths);
        capture.note_survey(survey, survey.commits.keys());
        self.save_and_evict(capture, label, deadline)
    }

    fn save_and_evict(&self, mut capture: Capture, label: &Label, deadline: Instant) -> Saved {
        if capture.found.is_empty() && !capture.relies_on_git() {
            return Saved { left_out: capture.left_out };
        }
        let written = self.create().and_then(|()| {
            self.make_room(deadline)?;
            let _lock = self.lock(Hold::Shared, deadline)?;
            capture.write(self, label, deadline)
        });
        match written {
            Ok(_) => {
                self.evict_if_due(deadline);
                Saved { left_out: capture.left_out }
            }
            Err(error) => capture.failed(&error),
        }
    }
}

impl<'a> Capture<'a> {
    /// Looks at each path, and sets aside those past a limit. A restore has none, since a person
    /// waits for it and what it replaces must not be lost.
    pub(super) fn new(project: &'a Path, occasion: Occasion, paths: &'a [PathBuf]) -> Self {
        let (mut found, mut left_out, began) = (Vec::new(), Vec::new(), SystemTime::now());
        let (mut seen, mut files, mut bytes) = (HashSet::new(), 0, 0_usize);
        for path in paths.iter().filter(|path| entry::is_restorable(path) && seen.insert(*path)) {
            let metadata = match fs::symlink_metadata(path) {
                Ok(it) if it.is_file() || it.is_dir() || it.is_symlink() => it,
                Ok(_) => continue,
                Err(error) if files::is_absent(&error) => continue,
                Err(error) => {
                    left_out.push((path.clone(), Unsaved::Unreadable(error.kind())));
                    continue;
                }
            };
            if !metadata.is_dir() && occasion != Occasion::Undo {
                let size = usize::try_from(metadata.len()).unwrap_or(usize::MAX);
                let fits = FILE_BYTES.check(size).and(SAVE_FILES.check(files + 1));
                if let Err(limit) = fits.and(SAVE_BYTES.check(bytes.saturating_add(size))) {
                    left_out.push((path.clone(), Unsaved::Limit(limit)));
                    continue;
                }
                (files, bytes) = (files + 1, bytes + size);
            }
            found.push((path.as_path(), metadata));
        }
        Self { project, occasion, facts: Vec::new(), found, left_out, began }
    }

    fn note<'p>(&mut self, paths: impl IntoIterator<Item = &'p PathBuf>, node: &Node) {
        let entry = |path: &PathBuf| Entry { path: path.clone(), node: node.clone() };
        self.facts.extend(paths.into_iter().map(entry));
    }

    /// The commits of the working trees at `tops`, and what a restore must not take from them.
    fn note_survey<'p>(&mut self, survey: &Survey, tops: impl IntoIterator<Item = &'p PathBuf>) {
        for top in tops {
            let commit = survey.commits.get(top).cloned().flatten();
            self.note([top], &Node::Repository { commit });
        }
        self.note(&survey.deleted, &Node::Absent);
        self.note(survey.left_out.keys(), &Node::Unseen);
    }

    /// Whether it also stands for files that it does not hold.
    fn relies_on_git(&self) -> bool {
        self.occasion == Occasion::Prompt || !self.facts.is_empty()
    }

    pub(super) fn left_out(self) -> Vec<(PathBuf, Unsaved)> {
        self.left_out
    }

    pub(super) fn failed(mut self, error: &io::Error) -> Saved {
        let cause = Unsaved::Store(error.to_string());
        let mut paths: Vec<&Path> = self.found.iter().map(|(path, _)| *path).collect();
        if paths.is_empty() && self.occasion == Occasion::Prompt {
            paths.push(self.project);
        }
        let known: HashSet<&Path> = self.left_out.iter().map(|(path, _)| path.as_path()).collect();
        paths.retain(|path| !known.contains(path));
        self.left_out.extend(paths.into_iter().map(|path| (path.to_owned(), cause.clone())));
        Saved { left_out: self.left_out }
    }

    /// The store's lock has to be held. After an error nothing is saved.
    pub(super) fn write(
        &mut self,
        store: &Store,
        label: &Label,
        deadline: Instant,
    ) -> io::Result<(Option<Slot>, Vec<Entry>)> {
        let shelf = record::shelf(self.project);
        let earlier = store.slots(&shelf)?;
        let mut intake = Intake::new(store);
        let mut entries = self.read_all(store, &earlier, &mut intake, deadline)?;
        if self.relies_on_git() {
            let unseen =
                |(path, _): &(PathBuf, _)| Entry { path: path.clone(), node: Node::Unseen };
            entries.extend(self.left_out.iter().map(unseen));
            entries.append(&mut self.facts);
        } else if entries.is_empty() {
            return Ok((None, entries));
        }
        entries.extend(parents(&entries, self.project));
        entries.sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));

        let text = record::compose(self.project, &label.cleaned(), &entries, &mut intake)?;
        intake.finish()?;
        let last = earlier.last();
        if let Some(last) = last
            && (self.occasion, last.occasion) == (Occasion::Call, Occasion::Call)
            && last.time().elapsed().is_ok_and(|age| age < REPEAT)
            && files::read(&store.record_path(last), text.len() as u64)
                .is_ok_and(|stored| stored == text.as_bytes())
        {
            return Ok((Some(last.clone()), entries));
        }
        let nanos = entry::nanos(self.began).max(last.map_or(0, |it| it.nanos.saturating_add(1)));
        let slot = store.write_record(Slot { nanos, occasion: self.occasion, shelf }, &text)?;
        Ok((Some(slot), entries))
    }

    fn read_all(
        &mut self,
        store: &Store,
        earlier: &[Slot],
        intake: &mut Intake,
        deadline: Instant,
    ) -> io::Result<Vec<Entry>> {
        // The rest is for the record and the syncs.
        let now = Instant::now();
        let deadline = now + deadline.saturating_duration_since(now) * 3 / 4;
        let mut unchanged = self.unchanged(store, earlier);
        let stored = store.locate(unchanged.values().filter_map(Node::content))?;
        let mut entries = Vec::new();
        for (path, metadata) in &self.found {
            let in_time = Instant::now() < deadline;
            let read = match unchanged.remove(path) {
                Some(node) if self.can_rely_on(&node, &stored, in_time) => Ok(node),
                _ if metadata.is_dir() => Ok(Node::Directory(Attributes::of(metadata))),
                _ if !in_time => Err(Unsaved::Limit(SAVE_TIME.exceeded())),
                _ if metadata.is_symlink() => match fs::read_link(path) {
                    Ok(target) => {
                        Ok(Node::Link { target, stamp: Stamp::new(metadata, self.began) })
                    }
                    Err(error) => Err(Unsaved::Unreadable(error.kind())),
                },
                _ => self.read_file(path, intake)?,
            };
            match read {
                Ok(node) => entries.push(Entry { path: path.into(), node }),
                // Another call of the same turn has just removed it.
                Err(Unsaved::Unreadable(io::ErrorKind::NotFound)) => {}
                Err(cause) => self.left_out.push((path.into(), cause)),
            }
        }
        Ok(entries)
    }

    /// The files that the last checkpoint, or the last save, holds as they are now.
    fn unchanged(&self, store: &Store, earlier: &[Slot]) -> HashMap<&'a Path, Node> {
        let bytes = self.found.iter().fold(0, |sum: u64, (_, it)| sum.saturating_add(it.len()));
        // Reading a little is quicker than reading the list.
        if self.occasion != Occasion::Prompt && bytes < LARGE_BYTES {
            return HashMap::new();
        }
        let checkpoint = earlier.iter().rfind(|slot| slot.occasion == Occasion::Prompt);
        let last = earlier.last().into_iter().filter(|slot| slot.occasion != Occasion::Prompt);
        let now: HashMap<&Path, &Metadata> = self.found.iter().map(|(p, it)| (*p, it)).collect();
        let mut unchanged = HashMap::new();
        // A record that cannot be read only means more reading.
        for record in checkpoint.into_iter().chain(last).flat_map(|slot| store.read_record(slot)) {
            for Entry { path, node } in record.entries {
                if let Some((path, metadata)) = now.get_key_value(path.as_path())
                    && node.stamp().is_some_and(|stamp| stamp.vouches_for(metadata))
                {
                    unchanged.insert(*path, node);
                }
            }
        }
        unchanged
    }

    /// Before the original is destroyed, the stored copy is checked.
    fn can_rely_on(&self, node: &Node, stored: &Contents, in_time: bool) -> bool {
        match node.content() {
            None => true,
            Some(content) if self.occasion == Occasion::Prompt || !in_time => stored.has(content),
            Some(content) => stored.has_whole(content),
        }
    }

    /// The outer error ends the save.
    fn read_file(&self, path: &Path, intake: &mut Intake) -> io::Result<Result<Node, Unsaved>> {
        for _ in 0..READS {
            match self.read_once(path, intake) {
                Ok((Reading::Small(bytes), attributes, stamp)) => {
                    return Ok(Ok(Node::File { content: intake.add(bytes)?, attributes, stamp }));
                }
                Ok((Reading::Stored(content), attributes, stamp)) => {
                    return Ok(Ok(Node::File { content, attributes, stamp }));
                }
                Err(Unsaved::Changing) => {}
                Err(cause) => return Ok(Err(cause)),
            }
        }
        Ok(Err(Unsaved::Changing))
    }

    fn read_once(
        &self,
        path: &Path,
        intake: &Intake,
    ) -> Result<(Reading, Attributes, Stamp), Unsaved> {
        let now = SystemTime::now();
        let mut file = folder::open_unfollowed(path).map_err(Spill::Reading)?;
        let before = file.metadata().map_err(Spill::Reading)?;
        let (size, stamp) = (before.len(), Stamp::new(&before, now));
        if !before.is_file() {
            return Err(Unsaved::Changing);
        }
        if self.occasion != Occasion::Undo {
            FILE_BYTES.check(size.try_into().unwrap_or(usize::MAX)).map_err(Unsaved::Limit)?;
        }
        let check = |file: &fs::File, read: u64| match file.metadata().map_err(Spill::Reading)? {
            after if read == size && stamp.fits(&after) => Ok(()),
            _ => Err(Unsaved::Changing),
        };
        let reading = if size < LARGE_BYTES {
            let mut bytes = Vec::with_capacity(size as usize);
            (&file).take(size).read_to_end(&mut bytes).map_err(Spill::Reading)?;
            check(&file, bytes.len() as u64)?;
            Reading::Small(bytes)
        } else {
            let copied = intake.copy(&mut file, size)?;
            let content = copied.content;
            check(&file, content.size)?;
            intake.keep(copied).map_err(Spill::Writing)?;
            Reading::Stored(content)
        };
        Ok((reading, Attributes::of(&before), stamp))
    }
}

enum Reading {
    Small(Vec<u8>),
    Stored(entry::Content),
}

/// The directories above the saved paths, up to the project's, so that a private one comes back
/// private.
fn parents(entries: &[Entry], project: &Path) -> Vec<Entry> {
    let saved = || entries.iter().filter(|entry| entry.node.is_saved());
    let listed: HashSet<&Path> = saved().map(|entry| entry.path.as_path()).collect();
    let mut parents = BTreeMap::new();
    for entry in saved() {
        for dir in entry.path.ancestors().skip(1) {
            let is_above = dir != project && project.starts_with(dir);
            if is_above || listed.contains(dir) || parents.contains_key(dir.as_os_str()) {
                break;
            }
            parents.insert(dir.as_os_str(), fs::symlink_metadata(dir));
        }
    }
    let entry = |(dir, metadata): (_, io::Result<Metadata>)| {
        Some(Entry {
            path: PathBuf::from(dir),
            node: Node::Parent(Attributes::of(&metadata.ok()?)),
        })
    };
    parents.into_iter().filter_map(entry).collect()
}
