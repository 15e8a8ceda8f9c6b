//! Adds contents to the store, each once.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Write};
use std::mem;

use tempfile::NamedTempFile;

use super::contents::{Spill, pour};
use super::entry::Content;
use super::pack;
use super::store::{self, Area, Store};

/// From this size a content has a file of its own, which may be a clone.
pub(super) const LARGE_BYTES: u64 = 1 << 20;
/// How much small content waits in memory, and so the size of a pack.
const WAITING_BYTES: usize = 8 << 20;
/// Every pack slows later searches, so up to this many contents get a file each.
const LOOSE_CONTENTS: usize = 8;

/// What was added is safe only after [`Intake::finish`]. The store's lock has to be held.
pub(super) struct Intake<'a> {
    store: &'a Store,
    waiting: HashMap<Content, Vec<u8>>,
    waiting_bytes: usize,
}

/// A large content that is not in the store yet.
pub(super) struct Copied {
    file: NamedTempFile,
    pub(super) content: Content,
}

impl<'a> Intake<'a> {
    pub(super) fn new(store: &'a Store) -> Self {
        Self { store, waiting: HashMap::new(), waiting_bytes: 0 }
    }

    /// After an error, nothing that was added before can be relied on.
    pub(super) fn add(&mut self, bytes: Vec<u8>) -> io::Result<Content> {
        let content = Content::of(&bytes);
        self.waiting_bytes += bytes.len();
        self.waiting.insert(content, bytes);
        if self.waiting_bytes >= WAITING_BYTES {
            self.flush()?;
        }
        Ok(content)
    }

    pub(super) fn copy(&self, from: &mut File, size: u64) -> Result<Copied, Spill> {
        // Counted first, so that eviction also hears of what a kill leaves behind.
        self.store.count(size).map_err(Spill::Writing)?;
        let mut file = self.store.stage().map_err(Spill::Writing)?;
        let content = match reflink_copy::reflink_file(from, file.as_file()) {
            Ok(()) => pour(file.as_file_mut(), size, &mut io::sink())?,
            Err(_) => pour(from, size, file.as_file_mut())?,
        };
        Ok(Copied { file, content })
    }

    pub(super) fn keep(&self, Copied { file, content }: Copied) -> io::Result<()> {
        if self.store.locate([content])?.has_whole(content) {
            return Ok(());
        }
        store::publish(file, &self.store.object(content))
    }

    /// The directories are synced even if nothing was added: a content that was found there may
    /// come from a hook that has not got that far.
    pub(super) fn finish(mut self) -> io::Result<()> {
        self.flush()?;
        store::sync_dir(&self.store.dir(Area::Objects))?;
        store::sync_dir(&self.store.dir(Area::Packs))
    }

    fn flush(&mut self) -> io::Result<()> {
        let stored = self.store.locate(self.waiting.keys().copied())?;
        let waiting = mem::take(&mut self.waiting).into_iter();
        let new: Vec<_> = waiting.filter(|(content, _)| !stored.has_whole(*content)).collect();
        self.waiting_bytes = 0;
        if new.len() > LOOSE_CONTENTS {
            self.store.count(new.iter().map(|(content, _)| pack::cost(*content)).sum())?;
            return pack::write(self.store, new);
        }
        for (content, bytes) in new {
            self.store.count(content.size)?;
            let mut file = self.store.stage()?;
            file.as_file_mut().write_all(&bytes)?;
            store::publish(file, &self.store.object(content))?;
        }
        Ok(())
    }
}
