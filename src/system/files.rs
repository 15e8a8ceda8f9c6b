//! Careful reads.

use std::fs;
use std::io::{self, Read};
use std::path::Path;
use std::time::SystemTime;

use super::{encoding, platform};

/// Opens a regular file. A FIFO or device is refused unopened, since opening one can block.
pub(crate) fn open(path: &Path) -> io::Result<fs::File> {
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "not a regular file"));
    }
    fs::File::open(path)
}

/// Reads a regular file of at most `limit` bytes.
pub(crate) fn read(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(4096);
    open(path)?.take(limit.saturating_add(1)).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        let cause = format!("larger than the limit of {} KiB", limit / 1024);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, cause));
    }
    Ok(bytes)
}

/// The text of a file as it is now, unless it has more than `limit` bytes.
pub(crate) fn text(path: &Path, limit: u64) -> Option<String> {
    // These describe the process that reads them, and some block.
    if path.starts_with("/proc") || path.starts_with("/sys") {
        return None;
    }
    Some(encoding::decode(&read(path, limit).ok()?).into_owned())
}

/// Whether `error` only says that nothing is at the path.
pub(crate) fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// When the entry at `path` was last written, moved or given another mode.
pub(crate) fn changed_at(path: &Path) -> Option<SystemTime> {
    platform::changed_at(&path.symlink_metadata().ok()?)
}

/// The nearest directory at or above `dir` that holds a `.git`.
pub(crate) fn repository_root(dir: &Path) -> Option<&Path> {
    dir.ancestors().find(|dir| dir.join(".git").exists())
}
