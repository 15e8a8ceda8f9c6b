//! Running a program. This alone the supervisor cannot do for a caller, so the kernel looks the path
//! up a second time. What it really loaded is judged at the process's next call, which for a program
//! with shared libraries comes before any code of its own.

use std::collections::HashMap;
use std::sync::Mutex;

use rustix::fs::{Stat, fstat};
use rustix::io::{Errno, Result};

use super::caller::Caller;
use super::calls::Subject;
use super::resolve::{self, Found, same_file};
use super::supervisor::Reply;
use super::sys;
use crate::sandbox::{FileKind, Operation};
use crate::system::locked;

/// The processes that were let run a program and have made no call since.
#[derive(Default)]
pub(super) struct Started(Mutex<HashMap<u32, Start>>);

#[derive(Clone, Copy)]
struct Start {
    judged: Stat,
    thread: u32,
}

pub(super) fn run(caller: &Caller<'_>, program: Subject) -> Result<Reply> {
    let program = resolve::find(caller, program)?;
    match program.kind() {
        FileKind::Regular => program.ask(caller, Operation::Run)?,
        FileKind::Symlink => return Err(Errno::LOOP),
        _ => return Err(Errno::ACCESS),
    }
    // Whichever thread makes the call, the new program has the id of the process.
    let (process, start) =
        (caller.process()?, Start { judged: program.stat, thread: caller.thread });
    locked(&caller.supervisor.started.0).insert(process, start);
    Ok(Reply::Proceed)
}

/// Kills a process that has come to run what it may not: as the interpreter of a script, or by a
/// change of the path after it was judged.
pub(super) fn verify(caller: &Caller<'_>) -> Result<()> {
    let (started, process) = (&caller.supervisor.started.0, caller.thread);
    let Some(start) = locked(started).get(&process).copied() else { return Ok(()) };
    // Otherwise the other thread's call may still be under way.
    if start.thread == process || caller.status()?.threads == 1 {
        locked(started).remove(&process);
    }
    let loaded = caller.supervisor.procfs.follow(&format!("{process}/exe"))?;
    if same_file(&fstat(&loaded)?, &start.judged) {
        return Ok(());
    }
    let verdict = Found::new(caller, loaded)?.ask(caller, Operation::Run);
    if verdict.is_err() && caller.is_waiting() {
        sys::signal_thread(process, process, libc::SIGKILL);
    }
    verdict
}
