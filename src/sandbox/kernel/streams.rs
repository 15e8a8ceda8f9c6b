//! The descriptors that weave was started with. They are the command's: whoever is at the other end
//! of a pipe must see it close when the command closes it.

use std::fs::File;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, OwnedFd};

use rustix::fs::RawDir;
use rustix::stdio;

use super::sys;

const DESCRIPTORS: &str = "/proc/self/fd";

/// Keeps pipes of ours from taking the numbers of streams that the caller closed.
pub(super) fn fill_closed() -> io::Result<Vec<File>> {
    let mut placeholders = Vec::new();
    loop {
        let file = File::open("/dev/null")?;
        if file.as_raw_fd() > libc::STDERR_FILENO {
            return Ok(placeholders);
        }
        placeholders.push(file);
    }
}

/// Those beyond the three standard streams. This is called once.
pub(super) fn inherited() -> io::Result<Vec<OwnedFd>> {
    // Since Linux 6.2 the size is their number, which is quicker to learn than the list.
    if rustix::fs::stat(DESCRIPTORS)?.st_size == 3 {
        return Ok(Vec::new());
    }
    let (mut room, mut inherited) = ([MaybeUninit::uninit(); 1024], Vec::new());
    let mut entries = RawDir::new(File::open(DESCRIPTORS)?, &mut room);
    while let Some(entry) = entries.next() {
        if let Ok(fd) = entry?.file_name().to_string_lossy().parse()
            && fd > libc::STDERR_FILENO
        {
            inherited.extend(sys::adopt_if_inherited(fd));
        }
    }
    Ok(inherited)
}

pub(super) fn release_all_but_errors(inherited: Vec<OwnedFd>) {
    drop(inherited);
    if let Ok(null) = null() {
        let _ = (stdio::dup2_stdin(&null), stdio::dup2_stdout(&null));
    }
}

pub(super) fn release_errors() {
    if let Ok(null) = null() {
        let _ = stdio::dup2_stderr(null);
    }
}

fn null() -> io::Result<File> {
    File::options().read(true).write(true).open("/dev/null")
}
