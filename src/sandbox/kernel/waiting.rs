//! Calls that may block for long. While the supervisor has a call, no signal that the caller handles
//! can interrupt it, so a second thread watches for one.

use std::sync::OnceLock;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::thread::{self, Builder};
use std::time::Duration;

use rustix::io::{Errno, Result};

use super::caller::Caller;
use super::supervisor::Supervisor;
use super::sys::{self, Reaction, Signals};

const LOOK_EVERY: Duration = Duration::from_millis(20);

/// `ERESTARTSYS`. On its way out of the kernel it becomes `EINTR` or a new call, as the handler of the
/// thread's pending signal asks. With none pending, the program would see the number itself.
const RESTART: Errno = Errno::from_raw_os_error(512);

fn wake_signal() -> i32 {
    libc::SIGRTMAX()
}

pub(super) fn prepare() {
    sys::react(wake_signal(), Reaction::Interrupt);
}

/// Makes a call with the caller's rights, and gives up if the caller dies or gets a signal. The call
/// must have done nothing when it fails with `EINTR`.
pub(super) fn patiently<T>(caller: &Caller<'_>, mut call: impl FnMut() -> Result<T>) -> Result<T> {
    let watch = Watch {
        supervisor: caller.supervisor,
        notification: caller.notification(),
        caller: caller.thread,
        worker: rustix::thread::gettid().as_raw_pid() as u32,
        interruption: OnceLock::new(),
    };
    let (under_way, ended) = channel::<()>();
    thread::scope(|scope| {
        // Without the watcher, the call still ends when its other side comes.
        let _ = Builder::new().spawn_scoped(scope, || watch.until(ended));
        let blocked = Signals::only(wake_signal()).unblock();
        let result = loop {
            match (caller.act(&mut call), watch.interruption.get()) {
                (Err(Errno::INTR), Some(interruption)) => break Err(*interruption),
                (Err(Errno::INTR), None) => {}
                (result, _) => break result,
            }
        };
        blocked.block_exactly();
        drop(under_way);
        result
    })
}

struct Watch<'a> {
    supervisor: &'a Supervisor<'a>,
    notification: u64,
    caller: u32,
    worker: u32,
    interruption: OnceLock<Errno>,
}

impl Watch<'_> {
    fn until(&self, ended: Receiver<()>) {
        let mut shared_before = 0;
        while ended.recv_timeout(LOOK_EVERY) == Err(RecvTimeoutError::Timeout) {
            if let Some(interruption) = self.look(&mut shared_before) {
                self.interruption.get_or_init(|| interruption);
                sys::signal_thread(std::process::id(), self.worker, wake_signal());
            }
        }
    }

    fn look(&self, shared_before: &mut u64) -> Option<Errno> {
        if !self.supervisor.listener.is_waiting(self.notification) {
            return Some(Errno::SRCH);
        }
        let status = self.supervisor.procfs.status(self.caller).ok()?;
        if status.own_signals != 0 || (status.shared_signals != 0 && status.threads == 1) {
            return Some(RESTART);
        }
        // Which thread a shared signal is meant for does not show, only that no other has taken it.
        let untaken =
            std::mem::replace(shared_before, status.shared_signals) & status.shared_signals;
        if untaken != 0 { Some(Errno::INTR) } else { None }
    }
}
