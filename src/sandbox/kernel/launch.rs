//! The supervisor's process, from the start of the command to the end of its last background job.
//!
//! It is an ancestor of them all, orphans included, since Yama lets only an ancestor read a process.

use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::RawFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};
use std::thread;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::{Errno, retry_on_intr};
use rustix::process::{self, Pid, PidfdFlags, PidfdGetfdFlags, WaitOptions};

use super::foreground::{read_report, write_report};
use super::identity::Identity;
use super::supervisor::Supervisor;
use super::sys::{self, Listener, Reaction, Signals};
use super::{domains, filter, lacking, rules, streams};
use crate::sandbox::{Arbiter, Failure, Interests};

/// Every kind of child of the main thread, which also adopts the orphans. A child that the arbiter
/// starts from another thread is left for it to wait for.
const OURS: WaitOptions = WaitOptions::from_bits_retain((libc::__WALL | libc::__WNOTHREAD) as u32);

/// The supervisor's ties to the process that forked it.
pub(super) struct Foreground {
    pub(super) pid: Pid,
    /// What it blocked before `run`, and the command inherits.
    pub(super) blocked: Signals,
    /// One byte for each signal that it got.
    pub(super) signals: PipeReader,
    pub(super) report: PipeWriter,
}

/// The command's process, about to call `execve`.
struct Child {
    pid: Pid,
    /// Why it failed, or nothing.
    report: PipeReader,
}

pub(super) fn supervise(command: Command, arbiter: &dyn Arbiter, foreground: Foreground) -> ! {
    // A thread that unwound would leave a call unanswered for ever.
    let describe = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        describe(panic);
        sys::exit(1)
    }));
    let (child, supervisor) = match start(command, arbiter, foreground.blocked) {
        Ok(started) => started,
        Err(failure) => {
            write_report(&foreground.report, &Err(failure));
            sys::exit(1)
        }
    };
    thread::scope(|scope| {
        if let Some(Err(error)) = supervisor.as_ref().map(|supervisor| supervisor.start(scope)) {
            sys::signal_process(child.pid, libc::SIGKILL);
            write_report(&foreground.report, &Err(lacking("a new thread", error)));
            sys::exit(1)
        }
        see_through(child, arbiter, foreground)
    })
}

fn start(
    mut command: Command,
    arbiter: &dyn Arbiter,
    blocked: Signals,
) -> Result<(Child, Option<Supervisor<'_>>), Failure> {
    let adopting = process::set_child_subreaper(Some(process::getpid()));
    adopting.map_err(|error| lacking("adopting processes", error))?;
    arbiter.prepare(&mut command).map_err(|error| lacking("a pipe", error))?;
    // The kernel allows one listener, so within a bound command the first supervisor goes on deciding.
    if sys::is_bound() {
        return Ok((fork_command(command, blocked, || Ok(()))?, None));
    }
    domains::enter_supervisor()?;
    let interests = arbiter.interests();
    let own = Identity::own().map_err(|error| lacking("capget", error))?;
    let (number, announce) = io::pipe().map_err(|error| lacking("a pipe", error))?;
    let child = fork_command(command, blocked, || bind(interests, &own, &announce))?;
    drop(announce);

    let supervisor = Supervisor::new(arbiter, interests, own, || take_listener(child.pid, number));
    match supervisor {
        Ok(supervisor) => Ok((child, Some(supervisor))),
        Err(failure) => {
            sys::signal_process(child.pid, libc::SIGKILL);
            match read_report(child.report) {
                Err(cause @ Failure::Unsupported(_)) => Err(cause),
                _ => Err(failure),
            }
        }
    }
}

fn fork_command(
    mut command: Command,
    blocked: Signals,
    bind: impl FnOnce() -> Result<(), Failure>,
) -> Result<Child, Failure> {
    let (report, reporter) = io::pipe().map_err(|error| lacking("a pipe", error))?;
    // Nobody can wait for children while their end is ignored.
    let ignored_children = sys::react(libc::SIGCHLD, Reaction::Default);
    if let Some(pid) = sys::fork().map_err(|error| lacking("a new process", error))? {
        return Ok(Child { pid, report });
    }
    if ignored_children {
        sys::react(libc::SIGCHLD, Reaction::Ignore);
    }
    let failure = bind().err().unwrap_or_else(|| {
        blocked.block_exactly();
        Failure::NotStarted(command.exec())
    });
    write_report(&reporter, &Err(failure));
    sys::exit(127)
}

/// Binds this process, and says which of its descriptors is the listener.
fn bind(interests: Interests, own: &Identity, mut announce: &PipeWriter) -> Result<(), Failure> {
    domains::enter_command()?;
    let code = filter::compile(|call| rules::rule(call, interests, own));
    let listener = sys::install_filter(&code).map_err(|error| match error {
        Errno::BUSY => Failure::Unsupported(
            "another sandbox already supervises this process, and the kernel allows one".to_owned(),
        ),
        _ => lacking("seccomp notification", error),
    })?;
    announce.write_all(&listener.to_ne_bytes()).map_err(|error| lacking("a pipe", error))
}

fn take_listener(child: Pid, mut announced: PipeReader) -> Result<Listener, Failure> {
    let mut number = [0; size_of::<RawFd>()];
    announced.read_exact(&mut number).map_err(|error| lacking("seccomp notification", error))?;
    let listener = process::pidfd_open(child, PidfdFlags::empty()).and_then(|child| {
        process::pidfd_getfd(child, RawFd::from_ne_bytes(number), PidfdGetfdFlags::empty())
    });
    // Any address will do to learn whether memory may be read.
    let probe = sys::read_memory(child.as_raw_pid() as u32, number.as_ptr() as u64, &mut [0]);
    probe.and(listener).map(Listener).map_err(|error| {
        Failure::Unsupported(format!(
            "a process may not inspect its own children here ({error}): \
             kernel.yama.ptrace_scope is above 1, or a container lacks SYS_PTRACE"
        ))
    })
}

fn see_through(child: Child, arbiter: &dyn Arbiter, foreground: Foreground) -> ! {
    // So that `pkill weave` reaches the command through the foreground process, and spares this one.
    let _ = rustix::thread::set_name(c"ward-supervisor");
    arbiter.command_started();
    streams::release_all_but_errors();

    let ended = follow(child.pid, &foreground).map_err(|error| lacking("signalfd", error));
    let outcome = match read_report(child.report) {
        Err(Failure::SupervisorDied) => ended,
        not_started => not_started,
    };
    arbiter.command_ended();
    streams::release_errors();
    // Background jobs must not lose their supervisor with the caller's process group or terminal.
    let _ = (process::setsid(), process::chdir("/"));
    write_report(&foreground.report, &outcome);
    drop(foreground);

    while retry_on_intr(|| process::wait(OURS)).is_ok() {}
    arbiter.all_ended();
    sys::exit(0)
}

/// Keeps the command and the foreground process in step until the command ends.
fn follow(command: Pid, foreground: &Foreground) -> io::Result<ExitStatus> {
    let children = Signals::only(libc::SIGCHLD).queue()?;
    let changes = OURS | WaitOptions::NOHANG | WaitOptions::UNTRACED | WaitOptions::CONTINUED;
    let mirror = |signal| {
        // Once it is gone, its number may be another's.
        if process::getppid() == Some(foreground.pid) {
            sys::signal_process(foreground.pid, signal);
        }
    };
    let mut foreground_lives = true;
    let (mut stopped_by, mut passed_on) = (None, None);
    loop {
        while let Some((pid, status)) = process::wait(changes)? {
            if pid != command {
                continue;
            }
            (stopped_by, passed_on) = (status.stopping_signal(), None);
            mirror(stopped_by.unwrap_or(libc::SIGCONT));
            if status.exited() || status.signaled() {
                return Ok(ExitStatus::from_raw(status.as_raw()));
            }
        }
        // Ctrl-Z reaches both. If the command stopped before the foreground process had read its
        // own signal, the mirrored one merged with that, and has come back here.
        if let Some(signal) = passed_on.take()
            && stopped_by == Some(signal)
        {
            mirror(signal);
        }
        let mut ready = vec![PollFd::new(&children, PollFlags::IN)];
        if foreground_lives {
            ready.push(PollFd::new(&foreground.signals, PollFlags::IN));
        }
        retry_on_intr(|| poll(&mut ready, None))?;
        children.take();
        if ready.get(1).is_some_and(|signals| !signals.revents().is_empty()) {
            let mut signal = [0];
            foreground_lives = (&foreground.signals).read(&mut signal)? > 0;
            let signal = if foreground_lives { signal[0].into() } else { libc::SIGKILL };
            pass_on(command, signal);
            passed_on = Some(signal);
        }
    }
}

/// A signal for the whole process group is pending here too, and the command has had its own.
fn pass_on(command: Pid, signal: i32) {
    let for_the_group = Signals::only(signal).take_pending();
    if !for_the_group || process::getpgid(Some(command)) != Ok(process::getpgrp()) {
        sys::signal_process(command, signal);
    }
}
