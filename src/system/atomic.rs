//! The one way in which weave replaces a file: a kill at any moment leaves the old or the new.

use std::fs::{self, File, Metadata, OpenOptions, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::{files, platform};

const TEMPORARY_SUFFIX: &str = ".weave-tmp";

/// Who may read the new file.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Access<'a> {
    /// Whatever the user's umask allows.
    Usual,
    /// This user alone.
    Private,
    /// Everyone, and they may run it.
    Program,
    /// The mode and owner of this file.
    Like(&'a Metadata),
}

/// Whether the new content has to outlast a power cut.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Durability {
    Synced,
    /// For what is written on every call and can be lost: a sync takes longer than a decision.
    Cached,
}

/// New content beside its destination, ready to take its place. Dropping it removes it.
pub(crate) struct Staged {
    file: NamedTempFile,
    destination: PathBuf,
    durability: Durability,
}

impl Staged {
    pub(crate) fn new(
        destination: &Path,
        content: &[u8],
        access: Access,
        durability: Durability,
    ) -> io::Result<Self> {
        let directory = directory_of(destination);
        let stage = |prefix: &str, random| {
            let mut builder = tempfile::Builder::new();
            builder.prefix(prefix).rand_bytes(random).suffix(TEMPORARY_SUFFIX);
            builder.make_in(directory, |path| claim(path, access))
        };
        // A killed write has left the usual name taken, so the next one knows to clear up.
        let name = destination.file_name().unwrap_or(destination.as_os_str()).to_string_lossy();
        let made = stage(&format!(".{name}"), 0).or_else(|_| {
            remove_leftovers(directory);
            stage(&format!(".{name}"), 0).or_else(|_| stage(".", 6))
        });
        let mut file = made.map_err(|error| {
            let kind = error.kind();
            io::Error::new(kind, format!("no file can be made in {}: {kind}", directory.display()))
        })?;
        file.as_file_mut().write_all(content)?;
        match access {
            Access::Usual | Access::Private => {}
            Access::Program => platform::make_executable(file.as_file())?,
            Access::Like(like) => {
                platform::copy_owner(like, file.as_file());
                file.as_file().set_permissions(like.permissions())?;
            }
        }
        if durability == Durability::Synced {
            file.as_file().sync_all()?;
        }
        Ok(Self { file, destination: destination.to_owned(), durability })
    }

    /// Takes the place of whatever is at the destination.
    pub(crate) fn replace(self) -> io::Result<()> {
        self.file.persist(&self.destination)?;
        sync_name(&self.destination, self.durability);
        Ok(())
    }

    /// The same for a program, which cannot be started while it is open for writing.
    pub(crate) fn close_and_replace(self) -> io::Result<()> {
        self.file.into_temp_path().persist(&self.destination)?;
        sync_name(&self.destination, self.durability);
        Ok(())
    }

    /// Fails with [`io::ErrorKind::AlreadyExists`] if something is at the destination.
    pub(crate) fn create(self) -> io::Result<()> {
        self.file.persist_noclobber(&self.destination)?;
        sync_name(&self.destination, self.durability);
        Ok(())
    }
}

pub(crate) fn remove(path: &Path, durability: Durability) -> io::Result<()> {
    fs::remove_file(path)?;
    sync_name(path, durability);
    Ok(())
}

/// Makes a new file and locks it, which tells [`remove_leftovers`] that its writer is alive.
fn claim(path: &Path, access: Access) -> io::Result<File> {
    let mut options = OpenOptions::new();
    // Settings can hold keys, so their copy starts out private.
    if !matches!(access, Access::Usual) {
        platform::private_file(&mut options);
    }
    let file = options.write(true).create_new(true).open(path)?;
    if hold(&file, path) { Ok(file) } else { Err(io::ErrorKind::AlreadyExists.into()) }
}

/// Locks `file`, where the file system has locks. False if another holds it or it has left `path`.
pub(crate) fn hold(file: &File, path: &Path) -> bool {
    !matches!(file.try_lock(), Err(TryLockError::WouldBlock)) && is_at(file, path)
}

pub(crate) fn is_at(file: &File, path: &Path) -> bool {
    matches!((fs::metadata(path), file.metadata()), (Ok(a), Ok(b)) if platform::same_file(&a, &b))
}

/// Removes what killed processes staged in `directory`. What cannot be removed does no harm.
pub(crate) fn remove_leftovers(directory: &Path) {
    for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
        if entry.file_name().as_encoded_bytes().ends_with(TEMPORARY_SUFFIX.as_bytes())
            && let Ok(file) = files::open(&entry.path())
            && hold(&file, &entry.path())
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}

fn directory_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Not every system can sync a directory, and the file is in place by now, so a failure is let be.
fn sync_name(path: &Path, durability: Durability) {
    if durability == Durability::Synced
        && let Ok(directory) = File::open(directory_of(path))
    {
        let _ = directory.sync_all();
    }
}
