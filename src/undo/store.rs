//! The store's directory, its lock, and the one way in which a file enters it.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use tempfile::NamedTempFile;

use crate::system::limits::saves::LOCK_WAIT;
use crate::system::{Host, files, platform};

const FORMAT: &str = "v1";
/// In the order in which they can be emptied.
pub(super) const AREAS: [Area; 4] = [Area::Saves, Area::Objects, Area::Packs, Area::Scratch];

/// Nothing in it is changed in place. A file is written under `tmp`, synced and then renamed, and
/// a save's record comes after the contents that it names, so a kill can only leave a surplus.
#[derive(Debug, Clone)]
pub(crate) struct Store {
    pub(super) host: Host,
    root: PathBuf,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Area {
    Saves,
    Objects,
    Packs,
    Scratch,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Hold {
    /// For saves and restores, any number of which run at once.
    Shared,
    /// For whatever removes files.
    Alone,
}

/// The system releases it when its holder dies.
#[derive(Debug)]
pub(super) struct Lock(#[expect(dead_code, reason = "held until dropped")] File);

impl Store {
    pub(crate) fn new(host: &Host) -> Self {
        Self { host: host.clone(), root: host.undo_dir().join(FORMAT) }
    }

    pub(crate) fn root(&self) -> &Path {
        &self.root
    }

    pub(super) fn dir(&self, area: Area) -> PathBuf {
        self.root.join(match area {
            Area::Saves => "saves",
            Area::Objects => "objects",
            Area::Packs => "packs",
            Area::Scratch => "tmp",
        })
    }

    /// Makes whatever is missing of the store's directories.
    pub(super) fn create(&self) -> io::Result<()> {
        for area in AREAS {
            create_dir(&self.dir(area))?;
        }
        Ok(())
    }

    /// The first of its directories, or of those above, in which nothing can be written.
    pub(crate) fn unwritable_dir(&self) -> Option<PathBuf> {
        AREAS.into_iter().find_map(|area| {
            let dir = self.dir(area);
            let nearest = dir.ancestors().find(|dir| dir.symlink_metadata().is_ok())?;
            if platform::is_writable_dir(nearest) { None } else { Some(nearest.to_owned()) }
        })
    }

    pub(super) fn lock(&self, hold: Hold, deadline: Instant) -> io::Result<Lock> {
        self.lock_file("lock", hold, deadline)
    }

    /// Keeps a second restore waiting.
    pub(super) fn lock_restores(&self, deadline: Instant) -> io::Result<Lock> {
        self.lock_file("restore.lock", Hold::Alone, deadline)
    }

    fn lock_file(&self, name: &str, hold: Hold, deadline: Instant) -> io::Result<Lock> {
        let (path, deadline) = (self.root.join(name), deadline.min(Instant::now() + LOCK_WAIT));
        let mut options = OpenOptions::new();
        platform::private_file(&mut options).read(true).write(true).create(true);
        // A store that can no longer be written still has to give its files back.
        let file = options.open(&path).or_else(|error| File::open(&path).map_err(|_| error))?;
        loop {
            let tried = match hold {
                Hold::Shared => file.try_lock_shared(),
                Hold::Alone => file.try_lock(),
            };
            match tried {
                Ok(()) => return Ok(Lock(file)),
                Err(TryLockError::Error(error)) => return Err(error),
                Err(TryLockError::WouldBlock) if Instant::now() < deadline => {
                    std::thread::sleep(Duration::from_millis(1));
                }
                Err(TryLockError::WouldBlock) => {
                    let cause = "another weave process is using the undo store";
                    return Err(io::Error::new(ErrorKind::WouldBlock, cause));
                }
            }
        }
    }

    /// A private file that is removed unless it is given a name.
    pub(super) fn stage(&self) -> io::Result<NamedTempFile> {
        NamedTempFile::new_in(self.dir(Area::Scratch)).map_err(|error| error.kind().into())
    }
}

/// Gives a staged file its name once its content is on the disk.
pub(super) fn publish(file: NamedTempFile, path: &Path) -> io::Result<()> {
    file.as_file().sync_data()?;
    file.persist(path)?;
    Ok(())
}

/// Makes a private directory, and those above it, so that they outlast a power cut.
pub(super) fn create_dir(dir: &Path) -> io::Result<()> {
    let Some(parent) = dir.parent() else { return Ok(()) };
    if dir.is_dir() {
        return Ok(());
    }
    create_dir(parent)?;
    platform::create_private_dir(dir)?;
    sync_dir(parent)
}

/// Not every system can open or sync a directory. Those that cannot keep names in order anyway.
pub(super) fn sync_dir(dir: &Path) -> io::Result<()> {
    let Ok(dir) = File::open(dir) else { return Ok(()) };
    match dir.sync_all() {
        Err(error) if matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported) => {
            Ok(())
        }
        synced => synced,
    }
}

/// The names in a directory of the store. One that is not there is empty.
pub(super) fn names(dir: &Path) -> io::Result<Vec<String>> {
    let entries = match fs::read_dir(dir) {
        Err(error) if files::is_absent(&error) => return Ok(Vec::new()),
        listed => listed.map_err(|error| at(dir, &error))?,
    };
    let mut names = Vec::new();
    for entry in entries {
        names.extend(entry?.file_name().into_string());
    }
    Ok(names)
}

pub(super) fn at(path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}
