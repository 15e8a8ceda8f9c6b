//! The descriptors that weave was started with. They are the command's: whoever is at the other end
//! of a pipe must see it close when the command closes it.

use std::fs::{self, File};
use std::io;
use std::os::fd::AsRawFd;

use rustix::stdio;

use super::sys;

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

pub(super) fn release_all_but_errors() {
    if let Ok(null) = null() {
        let _ = (stdio::dup2_stdin(&null), stdio::dup2_stdout(&null));
    }
    let Ok(entries) = fs::read_dir("/proc/self/fd") else { return };
    let numbers = entries.flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    for fd in numbers.filter(|fd| *fd > libc::STDERR_FILENO) {
        sys::close_if_inherited(fd);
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
