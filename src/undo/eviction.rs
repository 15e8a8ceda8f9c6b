//! Keeps the store within its age and size, oldest out first, and empties it.
//!
//! Records go first and contents after them, under a lock that no save or restore shares. So a
//! kill leaves contents that nothing names, never a record without its contents.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::Path;
use std::rc::Rc;
use std::time::{Duration, Instant, SystemTime};

use blake3::Hash;

use super::contents::Extent;
use super::entry::{self, Content};
use super::pack;
use super::record::{self, Slot};
use super::settings::Settings;
use super::store::{self, AREAS, Area, Hold, Store};
use crate::system::limits::saves::{EVICTION_INTERVAL, EVICTION_PAUSE, EVICTION_TIME, SAVE_BYTES};
use crate::system::{encoding, files, platform};

/// What a file is taken to occupy at least.
const BLOCK_BYTES: u64 = 4096;
const TALLY_BYTES: u64 = 16 << 20;

/// The `tally` file, which spares a save from measuring the store.
#[derive(Default)]
struct Tally {
    /// When eviction last ended, and when it last gave up, in nanoseconds since 1970.
    evicted: u64,
    failed: u64,
    /// Never less than the store holds, once eviction has run.
    bytes: u64,
}

/// The contents that the remaining saves name, by the start of their hash. Two that start alike
/// only keep each other.
#[derive(Default)]
struct Marks {
    hashes: HashSet<u64>,
}

impl Marks {
    fn key(hash: &Hash) -> u64 {
        let [a, b, c, d, e, f, g, h, ..] = *hash.as_bytes();
        u64::from_le_bytes([a, b, c, d, e, f, g, h])
    }

    fn has(&self, hash: &Hash) -> bool {
        self.hashes.contains(&Self::key(hash))
    }
}

impl Store {
    /// Notes that a file of this size is about to be added.
    pub(super) fn count(&self, bytes: u64) -> io::Result<()> {
        self.note("bytes", bytes.next_multiple_of(BLOCK_BYTES))
    }

    fn note(&self, key: &str, number: u64) -> io::Result<()> {
        let mut options = OpenOptions::new();
        platform::private_file(&mut options).read(true).append(true).create(true);
        options.open(self.root().join("tally"))?.write_all(format!("{key} {number}\n").as_bytes())
    }

    /// One that is missing or damaged makes eviction due, which counts anew.
    fn tally(&self) -> Tally {
        let mut tally = Tally::default();
        let Ok(text) = files::read(&self.root().join("tally"), TALLY_BYTES) else { return tally };
        for line in encoding::decode(&text).lines() {
            match line.split_once(' ').map(|(key, number)| (key, number.parse())) {
                Some(("evicted", Ok(time))) => tally.evicted = time,
                Some(("failed", Ok(time))) => tally.failed = time,
                Some(("bytes", Ok(bytes))) => tally.bytes = tally.bytes.saturating_add(bytes),
                _ => tally.evicted = 0,
            }
        }
        tally
    }

    /// Before a save. It fails only if eviction has fallen far behind, so that the store cannot
    /// fill the disk.
    pub(super) fn make_room(&self, deadline: Instant) -> io::Result<()> {
        let now = Instant::now();
        self.evict_if_due(now + deadline.saturating_duration_since(now) / 3);
        let (settings, remedy) = match Settings::read(&self.host) {
            Ok(settings) => (settings, "run `weave undo --prune`".to_owned()),
            Err(error) => (Settings::default(), format!("mend {error}")),
        };
        let most = settings.bytes().saturating_add(2 * SAVE_BYTES.most() as u64);
        if self.tally().bytes > most {
            return Err(io::Error::other(format!("it is full; {remedy}")));
        }
        Ok(())
    }

    /// Does nothing while another process uses the store. With unreadable settings nothing goes,
    /// since they may be meant to keep more.
    pub(super) fn evict_if_due(&self, deadline: Instant) {
        let Ok(settings) = Settings::read(&self.host) else { return };
        let (tally, now) = (self.tally(), entry::nanos(SystemTime::now()));
        let since = |time: u64| Duration::from_nanos(now.abs_diff(time));
        let is_due = tally.bytes > settings.bytes() || since(tally.evicted) > EVICTION_INTERVAL;
        // A large save leaves no time, and the next one begins with this.
        let has_time = Instant::now() + EVICTION_TIME / 4 < deadline;
        if is_due
            && has_time
            && since(tally.failed) > EVICTION_PAUSE
            && let Ok(_lock) = self.lock(Hold::Alone, Instant::now())
            && self.evict(settings, deadline.min(Instant::now() + EVICTION_TIME)).is_err()
        {
            // If even this fails, the next save tries again.
            let _ = self.note("failed", now);
        }
    }

    /// Evicts now, and says how many saves went.
    pub(crate) fn prune(&self, deadline: Instant) -> io::Result<usize> {
        let settings = Settings::read(&self.host)?;
        if !self.root().exists() {
            return Ok(0);
        }
        self.create()?;
        let _lock = self.lock(Hold::Alone, deadline)?;
        self.evict(settings, deadline)
    }

    /// Removes the saves of every project.
    pub(crate) fn clear(&self, deadline: Instant) -> io::Result<()> {
        if !self.root().exists() {
            return Ok(());
        }
        let _lock = self.lock(Hold::Alone, deadline)?;
        for area in AREAS {
            self.empty(area)?;
        }
        remove(&self.root().join("tally"))
    }

    /// How many saves there are in all, and the space that the store takes.
    pub(crate) fn measure(&self) -> io::Result<(usize, u64)> {
        let slots = self.all_slots()?;
        let mut bytes = slots.iter().map(|slot| occupied(&self.record_path(slot))).sum();
        for dir in [Area::Objects, Area::Packs].map(|area| self.dir(area)) {
            bytes += store::names(&dir)?.iter().map(|name| occupied(&dir.join(name))).sum::<u64>();
        }
        Ok((slots.len(), bytes))
    }

    fn evict(&self, settings: Settings, deadline: Instant) -> io::Result<usize> {
        self.empty(Area::Scratch)?;
        let is_old = |slot: &Slot| slot.time().elapsed().is_ok_and(|age| age > settings.age());
        let (old, recent): (Vec<Slot>, Vec<Slot>) = self.all_slots()?.into_iter().partition(is_old);
        self.remove_records(&old)?;
        let (marks, surplus) = self.mark(&recent, settings, deadline)?;
        self.remove_records(surplus)?;

        let objects = self.dir(Area::Objects);
        for name in store::names(&objects)? {
            if !Hash::from_hex(&name).is_ok_and(|hash| marks.has(&hash)) {
                in_time(deadline)?;
                remove(&objects.join(name))?;
            }
        }
        self.sweep_packs(&marks, deadline)?;

        let (now, mut tally) = (entry::nanos(SystemTime::now()), self.stage()?);
        tally.write_all(format!("evicted {now}\nbytes {}\n", self.measure()?.1).as_bytes())?;
        // Without a sync: if a power cut takes it, the next save evicts and counts anew.
        tally.persist(self.root().join("tally"))?;
        Ok(old.len() + surplus.len())
    }

    /// Marks the contents of the newest saves that fit, and returns the others. The very newest
    /// always stays, and a tenth is left free, so that the next save does not evict again.
    fn mark<'s>(
        &self,
        slots: &'s [Slot],
        settings: Settings,
        deadline: Instant,
    ) -> io::Result<(Marks, &'s [Slot])> {
        let mut heads = Vec::new();
        for slot in slots {
            in_time(deadline)?;
            let record = self.read_head(slot)?;
            let files = record.entries.iter().filter_map(|entry| entry.node.content());
            heads.push((Vec::from_iter(files), record.parts, occupied(&self.record_path(slot))));
        }
        let parts = self.locate(heads.iter().flat_map(|(_, parts, _)| parts.iter().copied()))?;
        if let Some(error) = parts.unread {
            return Err(error);
        }
        let loose: HashSet<String> = store::names(&self.dir(Area::Objects))?.into_iter().collect();
        let cost = |content: &Content| {
            if loose.contains(content.hash.to_hex().as_str()) {
                return content.size.next_multiple_of(BLOCK_BYTES);
            }
            pack::cost(*content)
        };
        // A file may hold the very text of a part, so its mark does not say that the part was read.
        let (mut marks, mut read, mut bytes) = (Marks::default(), HashSet::new(), 0);
        for (position, (mut contents, own_parts, own_bytes)) in heads.into_iter().enumerate().rev()
        {
            in_time(deadline)?;
            for part in own_parts.into_iter().filter(|part| read.insert(*part)) {
                let text = parts.read(part)?;
                let entries = text.iter().flat_map(|text| record::parse_part(text));
                contents.extend(entries.filter_map(|entry| entry.node.content()).chain([part]));
            }
            let new: HashSet<Content> =
                contents.into_iter().filter(|c| !marks.has(&c.hash)).collect();
            bytes += own_bytes + new.iter().map(cost).sum::<u64>();
            if bytes > settings.bytes() / 10 * 9 && position + 1 < slots.len() {
                return Ok((marks, slots.split_at(position + 1).0));
            }
            marks.hashes.extend(new.iter().map(|content| Marks::key(&content.hash)));
        }
        Ok((marks, &[]))
    }

    fn remove_records(&self, slots: &[Slot]) -> io::Result<()> {
        for slot in slots {
            remove(&self.record_path(slot))?;
        }
        for shelf in HashSet::<&String>::from_iter(slots.iter().map(|slot| &slot.shelf)) {
            let dir = self.dir(Area::Saves).join(shelf);
            store::sync_dir(&dir)?;
            // It stays if it still holds a record.
            let _ = fs::remove_dir(dir);
        }
        Ok(())
    }

    /// Removes the packs that hold nothing marked, and writes anew those that hold a part.
    fn sweep_packs(&self, marks: &Marks, deadline: Instant) -> io::Result<()> {
        let (dir, mut mixed) = (self.dir(Area::Packs), Vec::new());
        for path in store::names(&dir)?.into_iter().map(|name| dir.join(name)) {
            in_time(deadline)?;
            let rows = pack::rows(&path).map_err(|error| store::at(&path, &error))?;
            let (kept, dropped): (Vec<_>, Vec<_>) =
                rows.into_iter().partition(|(content, _)| marks.has(&content.hash));
            if kept.is_empty() {
                remove(&path)?;
            } else if !dropped.is_empty() {
                mixed.push((Reverse(dropped.iter().map(|(it, _)| it.size).sum::<u64>()), path));
            }
        }
        mixed.sort_unstable();
        for (_, path) in mixed {
            in_time(deadline)?;
            let (file, mut kept): (Rc<Path>, _) = (path.into(), Vec::new());
            for (content, offset) in pack::rows(&file)? {
                if marks.has(&content.hash) {
                    let bytes = Extent { file: file.clone(), offset }.read(content)?;
                    kept.extend(bytes.map(|bytes| (content, bytes)));
                }
            }
            pack::write(self, kept)?;
            store::sync_dir(&dir)?;
            remove(&file)?;
        }
        Ok(())
    }

    fn empty(&self, area: Area) -> io::Result<()> {
        let dir = self.dir(area);
        let names = store::names(&dir)?;
        for name in &names {
            remove(&dir.join(name))?;
        }
        if names.is_empty() { Ok(()) } else { store::sync_dir(&dir) }
    }
}

fn in_time(deadline: Instant) -> io::Result<()> {
    if Instant::now() < deadline { Ok(()) } else { Err(io::ErrorKind::TimedOut.into()) }
}

fn occupied(path: &Path) -> u64 {
    fs::symlink_metadata(path).map_or(0, |file| file.len().next_multiple_of(BLOCK_BYTES))
}

fn remove(path: &Path) -> io::Result<()> {
    let removed = match fs::symlink_metadata(path) {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path),
        _ => fs::remove_file(path),
    };
    match removed {
        Err(error) if !files::is_absent(&error) => Err(store::at(path, &error)),
        _ => Ok(()),
    }
}
