//! The process that the user started. It stands for the command: it passes signals on, stops when the
//! command stops, and ends as the command ended.

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::process::{DumpableBehavior, Pid, getpid, set_dumpable_behavior};

use super::launch::{self, Foreground};
use super::sys::{self, Reaction, Signals};
use super::{lacking, streams};
use crate::sandbox::{Arbiter, Failure};

/// Runs the command to the end of its own process. This process must have one thread, and keeps only
/// standard error of the descriptors that it was started with.
pub(crate) fn run(command: Command, arbiter: &dyn Arbiter) -> Result<ExitStatus, Failure> {
    super::check()?;
    let _placeholders = streams::fill_closed().map_err(|error| lacking("/dev/null", error))?;
    let blocked = Signals::all().block_exactly();
    let outcome = start(command, arbiter, blocked);
    blocked.block_exactly();
    outcome
}

/// If a signal ended the command, the same signal ends this process here.
pub(crate) fn exit_code(status: ExitStatus) -> u8 {
    let Some(signal) = status.signal() else { return status.code().map_or(u8::MAX, |c| c as u8) };
    // A core file of this process would only mislead.
    let _ = set_dumpable_behavior(DumpableBehavior::NotDumpable);
    suffer(signal);
    128 + signal as u8
}

fn start(command: Command, arbiter: &dyn Arbiter, blocked: Signals) -> Result<ExitStatus, Failure> {
    let inherited = streams::inherited().map_err(|error| lacking("/proc", error))?;
    let pipe = || io::pipe().map_err(|error| lacking("a pipe", error));
    let ((reports, report), (signals, signal)) = (pipe()?, pipe()?);
    let pid = getpid();
    let Some(supervisor) = sys::fork().map_err(|error| lacking("a new process", error))? else {
        drop((reports, signal));
        let foreground = Foreground { pid, blocked, signals, report };
        launch::supervise(command, inherited, arbiter, foreground)
    };
    drop((command, report, signals));
    streams::release_all_but_errors(inherited);
    pass_signals_on(supervisor, &reports, &signal).map_err(|error| lacking("signalfd", error))?;
    read_report(reports)
}

/// Returns when there is a report to read.
fn pass_signals_on(supervisor: Pid, reports: &PipeReader, mut to: &PipeWriter) -> io::Result<()> {
    let queue = Signals::all().queue()?;
    loop {
        let mut ready = [PollFd::new(reports, PollFlags::IN), PollFd::new(&queue, PollFlags::IN)];
        rustix::io::retry_on_intr(|| poll(&mut ready, None))?;
        while let Some(info) = queue.take() {
            let (signal, sender) = (info.ssi_signo as i32, Pid::from_raw(info.ssi_pid as i32));
            if sender == Some(supervisor) {
                if matches!(signal, libc::SIGTSTP | libc::SIGTTIN | libc::SIGTTOU) {
                    suffer(signal);
                }
            } else if sender != Some(getpid()) && signal != libc::SIGCHLD {
                // If the supervisor no longer listens, its report is on the way.
                let _ = to.write_all(&[signal as u8]);
            }
        }
        if !ready[0].revents().is_empty() {
            return Ok(());
        }
    }
}

/// Lets a signal do to this process what it does by default.
fn suffer(signal: i32) {
    sys::react(signal, Reaction::Default);
    sys::signal_process(getpid(), signal);
    Signals::only(signal).unblock().block_exactly();
}

/// How the outcome travels from the supervisor, in one write: a letter, then a number or a text.
pub(super) fn write_report(mut pipe: &PipeWriter, outcome: &Result<ExitStatus, Failure>) {
    let report = match outcome {
        Ok(status) => format!("E{}", status.into_raw()),
        Err(Failure::NotStarted(error)) => {
            format!("N{}", error.raw_os_error().unwrap_or(libc::EINVAL))
        }
        Err(failure) => format!("U{failure}"),
    };
    // Nobody reads it if the foreground process was killed.
    let _ = pipe.write_all(report.as_bytes());
}

fn read_report(mut pipe: PipeReader) -> Result<ExitStatus, Failure> {
    let mut room = [0; libc::PIPE_BUF];
    let length = pipe.read(&mut room).map_err(|_| Failure::SupervisorDied)?;
    let report = String::from_utf8_lossy(room.split_at(length).0);
    let number = |text: &str| text.parse().map_err(|_| Failure::SupervisorDied);
    match report.split_at_checked(1) {
        Some(("E", status)) => Ok(ExitStatus::from_raw(number(status)?)),
        Some(("N", error)) => {
            Err(Failure::NotStarted(io::Error::from_raw_os_error(number(error)?)))
        }
        Some((_, cause)) => Err(Failure::Unsupported(cause.to_owned())),
        None => Err(Failure::SupervisorDied),
    }
}
