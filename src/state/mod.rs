//! What weave keeps between calls. `docs/conversations.md` describes each file.

pub(crate) mod log;
#[cfg(unix)]
pub(crate) mod servers;
mod shelf;
pub(crate) mod tickets;
pub(crate) mod trust;

pub(crate) use log::{LogReader, LogRecord, Replay};
pub(crate) use tickets::{PassedLimits, Ticket};

use std::fs::{File, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use sha2::{Digest, Sha256};

use crate::model::Request;
use crate::system::{Host, platform};
pub(crate) use log::last_seen;
pub(crate) use shelf::{Shelf, Shelved};

/// Each format has a directory of its own, so no version of weave can touch another's files,
/// and none has to read a version number first.
const FORMAT: &str = "v1";

fn root(host: &Host) -> PathBuf {
    host.state_dir().join(FORMAT)
}

/// Opens a private file of the state directory, making its directory if need be. It is opened
/// for reading too, since a FIFO in its place would otherwise block.
fn create(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    platform::private_file(options).read(true).create(true);
    match options.open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            path.parent().map(platform::create_private_dir).transpose()?;
            options.open(path)
        }
        other => other,
    }
}

fn unreadable(path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

/// Seconds since 1970, and 0 if the clock is set before that.
pub(crate) fn now() -> f64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64()
}

/// Where a harness gives no id, all its work in one project counts as one conversation.
pub(crate) fn conversation_key(request: &Request) -> String {
    let project = request.project.as_os_str().as_encoded_bytes();
    let id = request.conversation.as_deref().map_or(project, str::as_bytes);
    fingerprint(&[request.harness.as_bytes(), id])
}

/// 32 hexadecimal digits that stand for `parts`.
pub(crate) fn fingerprint(parts: &[&[u8]]) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    let mut digits = format!("{:x}", hasher.finalize());
    digits.truncate(32);
    digits
}
