//! The sockets that commands under `weave exec` have given an address, so that one such command can
//! know another's server. Each supervisor lists its own in a file, which counts while it is locked.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, Read, Write};
use std::path::PathBuf;

use crate::system::{Host, files};

const DIR: &str = "servers";

/// The list of this process.
pub(crate) struct ServerList {
    path: PathBuf,
    file: File,
}

impl ServerList {
    pub(crate) fn create(host: &Host) -> io::Result<Self> {
        let path = super::root(host).join(DIR).join(std::process::id().to_string());
        let file = super::create(&path, OpenOptions::new().append(true))?;
        file.lock()?;
        file.set_len(0)?;
        Ok(Self { path, file })
    }

    pub(crate) fn add(&mut self, inode: u64) -> io::Result<()> {
        self.file.write_all(format!("{inode}\n").as_bytes())
    }
}

impl Drop for ServerList {
    fn drop(&mut self) {
        // One that stays no longer counts, and the next reader removes it.
        let _ = fs::remove_file(&self.path);
    }
}

/// The inode numbers in all the lists. One that cannot be read opens no port.
pub(crate) fn listed(host: &Host) -> Vec<u64> {
    let mut text = String::new();
    for entry in fs::read_dir(super::root(host).join(DIR)).into_iter().flatten().flatten() {
        let Ok(mut file) = files::open(&entry.path()) else { continue };
        match file.try_lock_shared() {
            Err(TryLockError::WouldBlock) => drop(file.read_to_string(&mut text)),
            // An empty one may be about to be locked.
            _ if file.metadata().is_ok_and(|it| it.len() > 0) => {
                drop(fs::remove_file(entry.path()))
            }
            _ => {}
        }
    }
    text.lines().filter_map(|line| line.parse().ok()).collect()
}
