//! The supervisor's process, from the start of the command to the end of its last background job.
//!
//! It is an ancestor of them all, orphans included, since Yama lets only an ancestor read a process.

use std::cell::LazyCell;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{OwnedFd, RawFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};
use std::sync::{Arc, OnceLock};
use std::thread::{self, Builder, Scope};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, retry_on_intr};
use rustix::process::{self, Pid, PidfdFlags, PidfdGetfdFlags, WaitOptions};

use super::foreground::{report_start, write_report};
use super::identity::Identity;
use super::supervisor::Supervisor;
use super::sys::{self, Listener, Reaction, Signals};
use super::{domains, filter, lacking, rules, streams};
use crate::sandbox::{Arbiter, Failure};

/// A command that ends this soon is spared the threads that only one that goes on needs.
const BRIEF: Timespec = Timespec { tv_sec: 0, tv_nsec: 3_000_000 };

/// The foreground process and its caller wake on this processor, and should not find it busy with
/// taking the supervisor down.
const RIGHT_OF_WAY: Duration = Duration::from_micros(500);

/// For the child until `execve`. To run a script with no `#!`, libc also copies the arguments there.
const CHILD_STACK_BYTES: usize = 64 << 10;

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

/// Set by the first thread that takes calls, or to the reason why it cannot.
type Serving<'a> = OnceLock<Result<Supervisor<'a>, Failure>>;

/// A command that has its supervisor's process, and waits for a verdict there.
pub(crate) struct Pending<'a> {
    pub(super) command: Command,
    pub(super) inherited: Vec<OwnedFd>,
    pub(super) foreground: &'a Foreground,
}

impl Pending<'_> {
    pub(crate) fn start(self, arbiter: &dyn Arbiter) -> ! {
        if report_start(&self.foreground.report).is_err() {
            sys::exit(1)
        }
        supervise(self, arbiter)
    }
}

fn supervise(Pending { command, inherited, foreground }: Pending, arbiter: &dyn Arbiter) -> ! {
    // A thread that unwound would leave a call unanswered for ever.
    let describe = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        describe(panic);
        sys::exit(1)
    }));
    // So that `pkill weave` reaches the command through the foreground process, and spares this one.
    let _ = rustix::thread::set_name(c"ward-supervisor");
    let serving = Serving::new();
    thread::scope(|scope| {
        let command = match start(command, arbiter, foreground.blocked, &serving, scope) {
            Ok(pid) => pid,
            Err(failure) => {
                arbiter.all_ended();
                write_report(&foreground.report, &Err(failure));
                sys::exit(1)
            }
        };
        streams::release_all_but_errors(inherited);
        see_through(command, arbiter, foreground, || {
            if let Some(Ok(supervisor)) = serving.get() {
                supervisor.keep_a_thread_free(scope);
            }
            arbiter.command_goes_on();
        })
    })
}

fn start<'s, 'a>(
    command: Command,
    arbiter: &'a dyn Arbiter,
    blocked: Signals,
    serving: &'s Serving<'a>,
    scope: &'s Scope<'s, '_>,
) -> Result<Pid, Failure> {
    // The kernel allows one listener, so within a bound command the first supervisor goes on deciding.
    if sys::is_bound() {
        return spawn(command, arbiter, blocked, || Ok(()));
    }
    domains::enter_supervisor()?;
    let own = Identity::own().map_err(|error| lacking("capget", error))?;
    let (announced, announce) = io::pipe().map_err(|error| lacking("a pipe", error))?;
    let filter = Arc::new(OnceLock::new());

    // The child's `execve` is the first call to answer, and this thread waits for it. The other
    // thread also does all that can be done while the child is made and binds itself.
    let compiled = Arc::clone(&filter);
    let server = Builder::new().spawn_scoped(scope, move || {
        let interests = arbiter.interests();
        compiled.get_or_init(|| filter::compile(|call| rules::rule(call, interests, &own)));
        arbiter.warm_up();
        let Some((child, number)) = read_announcement(announced) else {
            serving.get_or_init(|| Err(killed_early()));
            return;
        };
        let set_up = || Supervisor::new(arbiter, interests, own, take_listener(child, number)?);
        match serving.get_or_init(set_up) {
            Ok(supervisor) => supervisor.serve(scope),
            Err(_) => sys::signal_process(child, libc::SIGKILL),
        }
    });
    server.map_err(|error| lacking("a new thread", error))?;
    let child = spawn(command, arbiter, blocked, || {
        domains::enter_command()?;
        install(filter.wait(), &announce)
    })?;
    drop(announce);
    match serving.wait() {
        Ok(_) => Ok(child),
        Err(cause) => Err(Failure::Unsupported(cause.to_string())),
    }
}

/// Returns when the command's program has been loaded, or its process has ended.
fn spawn(
    mut command: Command,
    arbiter: &dyn Arbiter,
    blocked: Signals,
    bind: impl Fn() -> Result<(), Failure>,
) -> Result<Pid, Failure> {
    let adopting = process::set_child_subreaper(Some(process::getpid()));
    adopting.map_err(|error| lacking("adopting processes", error))?;
    arbiter.prepare(&mut command).map_err(|error| lacking("a pipe", error))?;
    // Nobody can wait for children while their end is ignored.
    let ignored_children = sys::react(libc::SIGCHLD, Reaction::Default);
    let stack_bytes = CHILD_STACK_BYTES + command.get_args().len() * size_of::<usize>();
    let spawned = sys::vfork(stack_bytes, || {
        if ignored_children {
            sys::react(libc::SIGCHLD, Reaction::Ignore);
        }
        // If the child stopped now, its parent could not tell the user's shell.
        for stop in [libc::SIGTSTP, libc::SIGTTIN, libc::SIGTTOU] {
            if sys::react(stop, Reaction::IgnoreUntilExec) {
                sys::react(stop, Reaction::Ignore);
            }
        }
        bind().err().unwrap_or_else(|| {
            blocked.block_exactly();
            Failure::NotStarted(command.exec())
        })
    });
    match spawned.map_err(|error| lacking("a new process", error))? {
        (pid, None) => Ok(pid),
        (_, Some(failure)) => Err(failure),
    }
}

/// Also announces the id of this process, and which of its descriptors is the listener.
fn install(filter: &[libc::sock_filter], mut announce: &PipeWriter) -> Result<(), Failure> {
    let listener = sys::install_filter(filter).map_err(|error| match error {
        Errno::BUSY => Failure::Unsupported(
            "another sandbox already supervises this process, and the kernel allows one".to_owned(),
        ),
        _ => lacking("seccomp notification", error),
    })?;
    let numbers = [process::getpid().as_raw_pid(), listener].map(i32::to_ne_bytes);
    announce.write_all(numbers.as_flattened()).map_err(|error| lacking("a pipe", error))
}

fn read_announcement(mut announced: PipeReader) -> Option<(Pid, RawFd)> {
    let mut numbers = [[0; size_of::<i32>()]; 2];
    announced.read_exact(numbers.as_flattened_mut()).ok()?;
    let [child, listener] = numbers.map(i32::from_ne_bytes);
    Some((Pid::from_raw(child)?, listener))
}

fn take_listener(child: Pid, number: RawFd) -> Result<Listener, Failure> {
    let listener = process::pidfd_open(child, PidfdFlags::empty())
        .and_then(|child| process::pidfd_getfd(child, number, PidfdGetfdFlags::empty()));
    // Any address will do to learn whether memory may be read.
    let probe = sys::read_memory(child.as_raw_pid() as u32, (&raw const number) as u64, &mut [0]);
    probe.and(listener).map(Listener).map_err(|error| match error {
        Errno::SRCH => killed_early(),
        _ => Failure::Unsupported(format!(
            "a process may not inspect its own children here ({error}): \
             kernel.yama.ptrace_scope is above 1, or a container lacks SYS_PTRACE"
        )),
    })
}

fn killed_early() -> Failure {
    Failure::Unsupported("its process was killed while it was being set up".to_owned())
}

fn see_through(
    command: Pid,
    arbiter: &dyn Arbiter,
    foreground: &Foreground,
    start_threads: impl FnOnce(),
) -> ! {
    let threads = LazyCell::new(start_threads);
    let goes_on = || *LazyCell::force(&threads);
    let outcome = follow(command, foreground, goes_on).map_err(|error| lacking("signalfd", error));
    let report = || {
        streams::release_errors();
        let _ = process::chdir("/");
        write_report(&foreground.report, &outcome);
    };
    if has_children() {
        goes_on();
        arbiter.command_ended();
        // Background jobs must not lose their supervisor with the caller's process group or terminal.
        let _ = process::setsid();
        report();
        while retry_on_intr(|| process::wait(OURS)).is_ok() {}
        arbiter.all_ended();
    } else {
        arbiter.all_ended();
        report();
        thread::sleep(RIGHT_OF_WAY);
    }
    sys::exit(0)
}

fn has_children() -> bool {
    loop {
        match process::wait(OURS | WaitOptions::NOHANG) {
            Ok(Some(_)) => {}
            waited => return !matches!(waited, Err(Errno::CHILD)),
        }
    }
}

/// Keeps the command and the foreground process in step until the command ends.
fn follow(command: Pid, foreground: &Foreground, goes_on: impl Fn()) -> io::Result<ExitStatus> {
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
    retry_on_intr(|| poll(&mut [PollFd::new(&children, PollFlags::IN)], Some(&BRIEF)))?;
    loop {
        while let Some((pid, status)) = process::wait(changes)? {
            if pid != command {
                continue;
            }
            if status.exited() || status.signaled() {
                if stopped_by.is_some() {
                    mirror(libc::SIGCONT);
                }
                return Ok(ExitStatus::from_raw(status.as_raw()));
            }
            (stopped_by, passed_on) = (status.stopping_signal(), None);
            mirror(stopped_by.unwrap_or(libc::SIGCONT));
        }
        goes_on();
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
