//! Finds stored contents by hash, and checks them as they are read.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::entry::Content;
use super::pack;
use super::store::{self, Area, Store};
use crate::system::files;

const BUFFER_BYTES: u64 = 256 << 10;

/// Where some contents are. After a repair there are two copies, of which one is damaged.
#[derive(Debug, Default)]
pub(super) struct Contents {
    copies: HashMap<Content, Vec<Extent>>,
    /// Why some may have been missed.
    pub(super) unread: Option<io::Error>,
}

#[derive(Debug, Clone)]
pub(super) struct Extent {
    pub(super) file: Rc<Path>,
    pub(super) offset: u64,
}

impl Store {
    pub(super) fn object(&self, content: Content) -> PathBuf {
        self.dir(Area::Objects).join(content.hash.to_hex().as_str())
    }

    /// What cannot be read holds nothing, as far as a save or a restore can tell.
    pub(super) fn locate(&self, wanted: impl IntoIterator<Item = Content>) -> io::Result<Contents> {
        let mut copies: HashMap<_, _> = wanted.into_iter().map(|it| (it, Vec::new())).collect();
        if copies.is_empty() {
            return Ok(Contents::default());
        }
        let (packs, mut unread) = (self.dir(Area::Packs), None);
        for name in store::names(&packs)? {
            let file: Rc<Path> = packs.join(name).into();
            let rows = pack::rows(&file).map_err(|error| unread = Some(store::at(&file, &error)));
            for (content, offset) in rows.into_iter().flatten() {
                if let Some(extents) = copies.get_mut(&content) {
                    extents.push(Extent { file: file.clone(), offset });
                }
            }
        }
        for (content, extents) in &mut copies {
            let file = self.object(*content);
            match fs::metadata(&file) {
                Ok(it) if it.is_file() && it.len() == content.size => {
                    extents.push(Extent { file: file.into(), offset: 0 });
                }
                Err(error) if !files::is_absent(&error) => unread = Some(store::at(&file, &error)),
                _ => {}
            }
        }
        Ok(Contents { copies, unread })
    }
}

impl Contents {
    /// Names a file outside the store that holds `content`.
    pub(super) fn add(&mut self, content: Content, file: &Path) {
        self.copies.entry(content).or_default().push(Extent { file: file.into(), offset: 0 });
    }

    pub(super) fn merge(&mut self, other: Self) {
        for (content, extents) in other.copies {
            self.copies.entry(content).or_default().extend(extents);
        }
    }

    fn extents(&self, content: Content) -> &[Extent] {
        self.copies.get(&content).map_or(&[], Vec::as_slice)
    }

    /// Whether there is a copy of the right size.
    pub(super) fn has(&self, content: Content) -> bool {
        !self.extents(content).is_empty()
    }

    /// Reads a copy to find out.
    pub(super) fn has_whole(&self, content: Content) -> bool {
        let is_whole = |extent: &Extent| extent.copy(content, &mut io::sink()).unwrap_or(false);
        self.extents(content).iter().any(is_whole)
    }

    /// `None` if no copy is whole.
    pub(super) fn read(&self, content: Content) -> io::Result<Option<Vec<u8>>> {
        self.extents(content).iter().find_map(|extent| extent.read(content).transpose()).transpose()
    }

    /// Fills the empty file `to`. False if no copy is whole.
    pub(super) fn write(&self, content: Content, to: &mut File) -> io::Result<bool> {
        for extent in self.extents(content) {
            if extent.clone_to(content, to) || extent.copy(content, to)? {
                return Ok(true);
            }
            to.set_len(0)?;
            to.rewind()?;
        }
        Ok(false)
    }
}

impl Extent {
    /// `None` if it is damaged. An error may pass, so eviction must not take it for damage.
    pub(super) fn read(&self, content: Content) -> io::Result<Option<Vec<u8>>> {
        let (mut file, mut bytes) = (files::open(&self.file)?, Vec::new());
        file.seek(SeekFrom::Start(self.offset))?;
        file.take(content.size).read_to_end(&mut bytes)?;
        Ok(if Content::of(&bytes) == content { Some(bytes) } else { None })
    }

    /// False if it is damaged or cannot be read. An error is the writer's.
    fn copy(&self, content: Content, to: &mut dyn Write) -> io::Result<bool> {
        let Ok(mut file) = files::open(&self.file) else { return Ok(false) };
        if file.seek(SeekFrom::Start(self.offset)).is_err() {
            return Ok(false);
        }
        match pour(&mut file, content.size, to) {
            Ok(poured) => Ok(poured == content),
            Err(Spill::Reading(_)) => Ok(false),
            Err(Spill::Writing(error)) => Err(error),
        }
    }

    /// True if the file system made `to` share a copy that is whole.
    fn clone_to(&self, content: Content, to: &File) -> bool {
        if self.offset != 0 || content.size < BUFFER_BYTES {
            return false;
        }
        let Ok(file) = files::open(&self.file) else { return false };
        reflink_copy::reflink_file(&file, to).is_ok()
            && self.copy(content, &mut io::sink()).unwrap_or(false)
    }
}

/// Which end of a copy failed.
#[derive(Debug)]
pub(super) enum Spill {
    Reading(io::Error),
    Writing(io::Error),
}

/// Copies at most `size` bytes through a small buffer, and says what they were.
pub(super) fn pour(from: &mut dyn Read, size: u64, to: &mut dyn Write) -> Result<Content, Spill> {
    let (mut from, mut hasher) = (from.take(size), blake3::Hasher::new());
    let mut buffer = vec![0; size.min(BUFFER_BYTES) as usize];
    loop {
        let piece = match from.read(&mut buffer) {
            Ok(0) => return Ok(Content { hash: hasher.finalize(), size: hasher.count() }),
            Ok(length) => buffer.split_at(length).0,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Err(error) => return Err(Spill::Reading(error)),
        };
        hasher.update(piece);
        to.write_all(piece).map_err(Spill::Writing)?;
    }
}

/// What the regular file at `path` holds.
pub(super) fn hash_file(path: &Path) -> io::Result<Content> {
    let mut file = files::open(path)?;
    let size = file.metadata()?.len();
    pour(&mut file, size, &mut io::sink()).map_err(|(Spill::Reading(e) | Spill::Writing(e))| e)
}
