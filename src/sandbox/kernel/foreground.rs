//! The process that the user started. It stands for the command: it passes signals on, stops when the
//! command stops, and ends as the command ended.

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::process::{DumpableBehavior, Pid, getpid, set_dumpable_behavior};

use super::launch::{Foreground, Pending};
use super::sys::{self, Reaction, Signals};
use super::{lacking, streams};
use crate::sandbox::Failure;

/// The supervisor's first report, which it makes just before it starts the command.
const STARTING: &[u8] = b"S";

/// Forks the supervisor, in which `judge` either starts the command or returns an exit status. This
/// returns when the command's own process has ended.
///
/// This process must have one thread, and keeps only standard error of the descriptors that it was
/// started with. It should have done little yet, since the supervisor copies each page of it that it
/// writes to.
pub(crate) fn run(
    command: Command,
    judge: impl FnOnce(Pending) -> u8,
) -> Result<ExitStatus, Failure> {
    super::check()?;
    let _placeholders = streams::fill_closed().map_err(|error| lacking("/dev/null", error))?;
    let blocked = Signals::all().block_exactly();
    let outcome = start(command, judge, blocked);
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

fn start(
    command: Command,
    judge: impl FnOnce(Pending) -> u8,
    blocked: Signals,
) -> Result<ExitStatus, Failure> {
    let inherited = streams::inherited().map_err(|error| lacking("/proc", error))?;
    let pipe = || io::pipe().map_err(|error| lacking("a pipe", error));
    let ((reports, report), (signals, signal)) = (pipe()?, pipe()?);
    let pid = getpid();
    let Some(supervisor) = sys::fork().map_err(|error| lacking("a new process", error))? else {
        drop((reports, signal));
        let foreground = &Foreground { pid, blocked, signals, report };
        let code = judge(Pending { command, inherited, foreground });
        write_report(&foreground.report, &Ok(ExitStatus::from_raw(i32::from(code) << 8)));
        sys::exit(0)
    };
    drop((report, signals));
    streams::release_all_but_errors(inherited);
    let report = await_report(supervisor, &reports, &signal, blocked);
    parse_report(&report.map_err(|error| lacking("signalfd", error))?)
}

/// Until the command starts, a signal is for this process itself. From then on it is passed on.
fn await_report(
    supervisor: Pid,
    mut reports: &PipeReader,
    mut to: &PipeWriter,
    blocked: Signals,
) -> io::Result<String> {
    let queue = Signals::all().queue()?;
    let mut room = [0; libc::PIPE_BUF];
    let mut has_started = false;
    loop {
        // In this order, a signal that came after the start is never seen before it.
        let mut ready = [PollFd::new(&queue, PollFlags::IN), PollFd::new(reports, PollFlags::IN)];
        rustix::io::retry_on_intr(|| poll(&mut ready, None))?;
        if !ready[1].revents().is_empty() {
            let length = reports.read(&mut room)?;
            match room.split_at(length).0 {
                STARTING => has_started = true,
                both => {
                    // These were meant for the command, whose own status is the one that counts.
                    while queue.take().is_some() {}
                    let report = both.strip_prefix(STARTING).unwrap_or(both);
                    return Ok(String::from_utf8_lossy(report).into_owned());
                }
            }
        } else if let Some(info) = queue.take() {
            let (signal, sender) = (info.ssi_signo as i32, Pid::from_raw(info.ssi_pid as i32));
            if sender == Some(getpid()) || signal == libc::SIGCHLD {
                continue;
            }
            if !has_started {
                // For a moment, the caller's own mask and dispositions decide what it does.
                sys::signal_process(getpid(), signal);
                let all = blocked.block_exactly();
                all.block_exactly();
            } else if sender != Some(supervisor) {
                // If the supervisor no longer listens, its report is on the way.
                let _ = to.write_all(&[signal as u8]);
            } else if matches!(signal, libc::SIGTSTP | libc::SIGTTIN | libc::SIGTTOU) {
                suffer(signal);
            }
        }
    }
}

/// Lets a signal do to this process what it does by default.
fn suffer(signal: i32) {
    sys::react(signal, Reaction::Default);
    sys::signal_process(getpid(), signal);
    Signals::only(signal).unblock().block_exactly();
}

/// This fails if the foreground process has been ended meanwhile.
pub(super) fn report_start(mut pipe: &PipeWriter) -> io::Result<()> {
    pipe.write_all(STARTING)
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

fn parse_report(report: &str) -> Result<ExitStatus, Failure> {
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
