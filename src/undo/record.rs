//! The file that makes a save: when, why, and which paths.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use blake3::Hash;
use serde_json::json;

use super::entry::{self, Content, Entry};
use super::intake::Intake;
use super::store::{self, Area, Store};
use crate::classify;
use crate::system::limits::saves::CALL_CHARS;
use crate::system::{display, files};

const ID_DIGITS: usize = 6;
/// A longer list is cut into parts that are stored as contents, and shared between checkpoints.
const INLINE_ENTRIES: usize = 64;

/// What a person knows a save by.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Label {
    pub(crate) harness: String,
    pub(crate) conversation: Option<String>,
    pub(crate) call: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Occasion {
    /// What a call was about to destroy.
    Call,
    /// A checkpoint.
    Prompt,
    /// What a restore replaced.
    Undo,
}

/// Where a record is. Its name says all this, so it holds for a damaged record too.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Slot {
    /// Nanoseconds since 1970. They never decrease within a project, whatever the clock does.
    pub(super) nanos: u64,
    pub(super) occasion: Occasion,
    /// The name of its project's directory.
    pub(super) shelf: String,
}

/// What is whole of a record.
#[derive(Debug, Default)]
pub(super) struct Record {
    pub(super) project: Option<PathBuf>,
    pub(super) label: Label,
    /// How many entries the save has.
    count: Option<usize>,
    pub(super) entries: Vec<Entry>,
    pub(super) parts: Vec<Content>,
}

impl Label {
    /// As it is stored: short, and without secrets.
    pub(super) fn cleaned(&self) -> Self {
        let (mut call, is_cut) = display::excerpt(&self.call, CALL_CHARS, classify::mask);
        if is_cut {
            call.push('…');
        }
        Self { call, harness: self.harness.clone(), conversation: self.conversation.clone() }
    }
}

impl Occasion {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Call => "call",
            Self::Prompt => "prompt",
            Self::Undo => "undo",
        }
    }
}

impl Slot {
    fn parse(shelf: &str, name: &str) -> Option<Self> {
        let (nanos, word) = name.split_once('.')?;
        let occasions = [Occasion::Call, Occasion::Prompt, Occasion::Undo];
        let occasion = occasions.into_iter().find(|it| it.name() == word)?;
        let slot = Self { nanos: nanos.parse().ok()?, occasion, shelf: shelf.to_owned() };
        if slot.name() == name { Some(slot) } else { None }
    }

    fn name(&self) -> String {
        format!("{}.{}", self.nanos, self.occasion.name())
    }

    pub(super) fn id(&self) -> String {
        let hash = blake3::hash(format!("{}/{}", self.shelf, self.name()).as_bytes());
        format!("{:.ID_DIGITS$}", hash.to_hex().as_str())
    }

    pub(super) fn time(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_nanos(self.nanos)
    }
}

impl Record {
    /// Only meaningful once the parts are read.
    pub(super) fn is_whole(&self) -> bool {
        self.count == Some(self.entries.len())
    }

    fn read_line(&mut self, line: &str) -> Option<()> {
        match line.split_once(' ')? {
            ("project", path) => self.project = Some(entry::decode(path)),
            ("label", label) => {
                let label: serde_json::Value = serde_json::from_str(label).ok()?;
                let text = |key| Some(label.get(key)?.as_str()?.to_owned());
                let conversation = text("conversation");
                self.label = Label { harness: text("harness")?, conversation, call: text("call")? };
            }
            ("entries", count) => self.count = count.parse().ok(),
            ("part", part) => {
                let (hash, size) = part.split_once(' ')?;
                let (hash, size) = (Hash::from_hex(hash).ok()?, size.parse().ok()?);
                self.parts.push(Content { hash, size });
            }
            _ => self.entries.push(Entry::parse(line)?),
        }
        Some(())
    }
}

/// The name of the directory for the records of `project`.
pub(super) fn shelf(project: &Path) -> String {
    format!("{:.32}", blake3::hash(project.as_os_str().as_encoded_bytes()).to_hex().as_str())
}

/// The text of a record. The parts of a long list go to `intake`.
pub(super) fn compose(
    project: &Path,
    label: &Label,
    entries: &[Entry],
    intake: &mut Intake,
) -> io::Result<String> {
    let Label { harness, conversation, call } = label;
    let label = json!({ "harness": harness, "conversation": conversation, "call": call });
    let mut text = entry::seal(&format!("project {}", entry::encode(project)));
    text += &entry::seal(&format!("label {label}"));
    text += &entry::seal(&format!("entries {}", entries.len()));
    if entries.len() <= INLINE_ENTRIES {
        text.extend(entries.iter().map(Entry::line));
        return Ok(text);
    }
    // The paths choose where a part ends, so one more file changes one part.
    let ends_part =
        |entry: &Entry| blake3::hash(entry.path.as_os_str().as_encoded_bytes()).as_bytes()[0] == 0;
    for part in entries.split_inclusive(ends_part) {
        let content = intake.add(String::from_iter(part.iter().map(Entry::line)).into_bytes())?;
        text += &entry::seal(&format!("part {} {}", content.hash, content.size));
    }
    Ok(text)
}

/// The entries in one part of a list.
pub(super) fn parse_part(bytes: &[u8]) -> impl Iterator<Item = Entry> {
    entry::unseal(bytes).filter_map(Entry::parse)
}

impl Store {
    pub(super) fn record_path(&self, slot: &Slot) -> PathBuf {
        self.dir(Area::Saves).join(&slot.shelf).join(slot.name())
    }

    /// Oldest first.
    pub(super) fn slots(&self, shelf: &str) -> io::Result<Vec<Slot>> {
        let names = store::names(&self.dir(Area::Saves).join(shelf))?;
        let mut slots: Vec<Slot> = names.iter().filter_map(|it| Slot::parse(shelf, it)).collect();
        slots.sort_unstable();
        Ok(slots)
    }

    /// Those of every project, oldest first.
    pub(super) fn all_slots(&self) -> io::Result<Vec<Slot>> {
        let mut slots = Vec::new();
        for shelf in store::names(&self.dir(Area::Saves))? {
            slots.extend(self.slots(&shelf)?);
        }
        slots.sort_unstable();
        Ok(slots)
    }

    /// Without the entries that are in parts.
    pub(super) fn read_head(&self, slot: &Slot) -> io::Result<Record> {
        let (path, mut bytes) = (self.record_path(slot), Vec::new());
        let read = files::open(&path).and_then(|mut file| file.read_to_end(&mut bytes));
        read.map_err(|error| store::at(&path, &error))?;
        let mut record = Record::default();
        for line in entry::unseal(&bytes) {
            // What is lost shows in the count.
            let _ = record.read_line(line);
        }
        Ok(record)
    }

    pub(super) fn read_record(&self, slot: &Slot) -> io::Result<Record> {
        let mut record = self.read_head(slot)?;
        let contents = self.locate(record.parts.iter().copied())?;
        for bytes in record.parts.iter().filter_map(|part| contents.read(*part).ok()?) {
            record.entries.extend(parse_part(&bytes));
        }
        Ok(record)
    }

    /// Makes the save. It takes the first free name from that of `slot` on.
    pub(super) fn write_record(&self, mut slot: Slot, text: &str) -> io::Result<Slot> {
        let dir = self.dir(Area::Saves).join(&slot.shelf);
        store::create_dir(&dir)?;
        self.count(text.len() as u64)?;
        let mut file = self.stage()?;
        file.as_file_mut().write_all(text.as_bytes())?;
        file.as_file().sync_data()?;
        while let Err(failed) = file.persist_noclobber(self.record_path(&slot)) {
            if failed.error.kind() != io::ErrorKind::AlreadyExists || slot.nanos == u64::MAX {
                return Err(failed.error);
            }
            (file, slot.nanos) = (failed.file, slot.nanos + 1);
        }
        store::sync_dir(&dir)?;
        Ok(slot)
    }
}
