//! A directory of small JSON documents that parallel processes change one at a time.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind};
use std::marker::PhantomData;
use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::system::limits::state::{DOCUMENT_BYTES, DOCUMENTS, IN_USE, LOCK_WAIT, LONGEST_UNUSED};
use crate::system::{Access, Durability, Host, Staged, atomic, files};

pub(crate) trait Shelved: Serialize + DeserializeOwned {
    /// The name of its directory.
    const SHELF: &str;

    /// Such a document is never pruned, and a change to it or from it outlasts a power cut.
    fn must_last(&self) -> bool {
        false
    }
}

pub(crate) struct Shelf<T> {
    dir: PathBuf,
    /// Changes go to a copy, and nothing is written.
    dry_run: bool,
    document: PhantomData<T>,
}

impl<T: Shelved> Shelf<T> {
    pub(crate) fn new(host: &Host, dry_run: bool) -> Self {
        Self { dir: super::root(host).join(T::SHELF), dry_run, document: PhantomData }
    }

    fn path(&self, key: &str, extension: &str) -> PathBuf {
        self.dir.join(format!("{key}.{extension}"))
    }

    /// Whether anything, whole or damaged, is stored under `key`.
    pub(crate) fn holds(&self, key: &str) -> bool {
        self.path(key, "json").exists()
    }

    /// Needs no lock, since a document is only ever replaced whole. A damaged one is an error.
    pub(crate) fn get(&self, key: &str) -> io::Result<Option<T>> {
        Ok(self.read(key)?.map(|(document, _)| document))
    }

    fn read(&self, key: &str) -> io::Result<Option<(T, Vec<u8>)>> {
        let path = self.path(key, "json");
        let parse = |bytes: Vec<u8>| Ok(Some((serde_json::from_slice(&bytes)?, bytes)));
        match files::read(&path, DOCUMENT_BYTES).and_then(parse) {
            Err(error) if files::is_absent(&error) => Ok(None),
            read => read.map_err(|error| super::unreadable(&path, &error)),
        }
    }

    pub(crate) fn keys(&self) -> io::Result<Vec<String>> {
        self.names(".json")
    }

    /// The names of the files with this extension, without it.
    fn names(&self, extension: &str) -> io::Result<Vec<String>> {
        let entries = match fs::read_dir(&self.dir) {
            Err(error) if files::is_absent(&error) => return Ok(Vec::new()),
            listed => listed.map_err(|error| super::unreadable(&self.dir, &error))?,
        };
        let mut keys = Vec::new();
        for entry in entries {
            let name = entry?.file_name();
            keys.extend(name.to_string_lossy().strip_suffix(extension).map(str::to_owned));
        }
        Ok(keys)
    }

    /// Lets `change` edit, add or remove a document while no other process can. In place of a
    /// damaged document it gets `None` and the cause. It runs even if nothing can be saved.
    pub(crate) fn update<R>(
        &self,
        key: &str,
        change: impl FnOnce(&mut Option<T>, Option<io::Error>) -> R,
    ) -> io::Result<R> {
        let lock = if self.dry_run { Err(ErrorKind::Unsupported.into()) } else { self.lock(key) };
        let (mut document, stored, damage) = match self.read(key) {
            Ok(Some((document, bytes))) => (Some(document), Some(bytes), None),
            Ok(None) => (None, None, None),
            Err(damage) => (None, Some(Vec::new()), Some(damage)),
        };
        let lasted = document.as_ref().is_some_and(T::must_last);
        let result = change(&mut document, damage);
        if self.dry_run {
            return Ok(result);
        }
        let lasts = lasted || document.as_ref().is_some_and(T::must_last);
        let durability = if lasts { Durability::Synced } else { Durability::Cached };
        let path = self.path(key, "json");
        let saved = match document.as_ref().map(serde_json::to_vec).transpose()? {
            bytes if bytes == stored => {
                // The time only tells pruning that it is in use.
                let _ = files::open(&path).and_then(|file| file.set_modified(SystemTime::now()));
                Ok(())
            }
            None => lock.and_then(|_held| atomic::remove(&path, durability)),
            Some(bytes) => lock.and_then(|_held| {
                Staged::new(&path, &bytes, Access::Private, durability)?.replace()
            }),
        };
        if stored.is_none() {
            self.prune();
        }
        saved.map(|()| result)
    }

    /// The system releases the lock when its holder dies.
    fn lock(&self, key: &str) -> io::Result<File> {
        let file = super::create(&self.path(key, "lock"), OpenOptions::new().write(true))?;
        let deadline = Instant::now() + LOCK_WAIT;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(file),
                Err(TryLockError::WouldBlock) if Instant::now() < deadline => {
                    std::thread::sleep(Duration::from_micros(500));
                }
                Err(error) => return Err(error.into()),
            }
        }
    }

    /// Drops the documents that were used least recently. A failure only leaves more on the disk.
    fn prune(&self) {
        atomic::remove_leftovers(&self.dir);
        let mut by_idleness = Vec::new();
        for key in self.names(".lock").unwrap_or_default() {
            let modified = |extension| fs::metadata(self.path(&key, extension))?.modified();
            let Ok(used) = modified("json").or_else(|_| modified("lock")) else { continue };
            // A time ahead of the clock must not pass for the newest, nor expire at once.
            let idle = used.elapsed().unwrap_or_else(|ahead| ahead.duration().min(LONGEST_UNUSED));
            by_idleness.push((idle, key));
        }
        by_idleness.sort_unstable();
        for (rank, (idle, key)) in by_idleness.into_iter().enumerate() {
            let surplus = idle > LONGEST_UNUSED || (rank >= DOCUMENTS && idle > IN_USE);
            if surplus && !matches!(self.get(&key), Ok(Some(kept)) if kept.must_last()) {
                // A killed write of version 0.1 left a `.new` file.
                for extension in ["json", "new", "lock"] {
                    let _ = fs::remove_file(self.path(&key, extension));
                }
            }
        }
    }
}
