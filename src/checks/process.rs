//! Runs one shell line, so that nothing of it outlasts its time or this process.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::io::{self, PipeReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use crate::system::group::ProcessGroup;
use crate::system::limits::checks::{GRACE, KEPT_BYTES};
use crate::system::{locked, platform};

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Ending {
    Exited(ExitStatus),
    Overdue,
    /// With the cause.
    NotStarted(String),
}

/// The end of what was printed, on both streams.
#[derive(Default)]
pub(super) struct Output {
    pub(super) bytes: VecDeque<u8>,
    pub(super) is_cut: bool,
}

impl Output {
    fn push(&mut self, bytes: &[u8]) {
        self.bytes.extend(bytes);
        let surplus = self.bytes.len().saturating_sub(KEPT_BYTES);
        self.bytes.drain(..surplus);
        self.is_cut |= surplus > 0;
    }

    pub(super) fn append(&mut self, mut later: Self) {
        if later.is_cut {
            *self = later;
        } else {
            self.push(later.bytes.make_contiguous());
        }
    }
}

/// `launcher` is the program that starts the shell, with its arguments, if there is one.
pub(super) fn run(
    launcher: &[OsString],
    script: &str,
    arguments: &[PathBuf],
    dir: &Path,
    deadline: Instant,
) -> io::Result<(Ending, Output)> {
    let (reader, writer) = io::pipe()?;
    let (output, (reading, has_ended)) = (Arc::new(Mutex::default()), mpsc::channel::<()>());
    let kept = Arc::clone(&output);
    thread::Builder::new().spawn(move || {
        keep(reader, &kept);
        drop(reading);
    })?;
    let mut shell = platform::posix_shell(script);
    if let Some((program, options)) = launcher.split_first() {
        let mut launching = Command::new(program);
        launching.args(options).arg(shell.get_program()).args(shell.get_args());
        shell = launching;
    }
    shell.arg("sh").args(arguments).current_dir(dir).env("PWD", dir);
    shell.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
    let group = ProcessGroup::new()?;
    let mut child = group.spawn(shell)?;
    let status = wait_until(&mut child, deadline)?;
    if status.is_none() {
        group.ask_to_end();
        if wait_until(&mut child, Instant::now() + GRACE)?.is_none() {
            // It may have left the group. If this fails, it has ended after all.
            let _ = child.kill();
        }
    }
    drop(group);
    // A process that left the group may hold the pipe for good.
    let _ = has_ended.recv_timeout(GRACE);
    let output = std::mem::take(&mut *locked(&output));
    Ok((status.map_or(Ending::Overdue, Ending::Exited), output))
}

fn keep(mut pipe: PipeReader, output: &Mutex<Output>) {
    let mut buffer = vec![0; 16 << 10];
    loop {
        match pipe.read(&mut buffer) {
            Ok(count @ 1..) => locked(output).push(buffer.split_at(count).0),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            _ => return,
        }
    }
}

fn wait_until(child: &mut Child, deadline: Instant) -> io::Result<Option<ExitStatus>> {
    let start = Instant::now();
    loop {
        let status = child.try_wait()?;
        if status.is_some() || Instant::now() >= deadline {
            return Ok(status);
        }
        let pause = start.elapsed() / 8;
        thread::sleep(pause.clamp(Duration::from_micros(200), Duration::from_millis(20)));
    }
}
