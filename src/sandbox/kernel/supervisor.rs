//! The threads that take the command's calls, and what they share.

use std::os::fd::{AsRawFd, OwnedFd};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};
use std::thread::{Builder, Scope};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, Result};

use super::caller::Caller;
use super::calls::{self, Call};
use super::identity::{Identity, Umask};
use super::procfs::Procfs;
use super::programs::Started;
use super::relay::Relay;
use super::sys::Listener;
use super::{attributes, lacking, messages, names, open, programs, sockets, waiting};
use crate::sandbox::{Arbiter, Failure, Interests};

pub(super) struct Supervisor<'a> {
    pub(super) arbiter: &'a dyn Arbiter,
    pub(super) interests: Interests,
    pub(super) listener: Listener,
    pub(super) procfs: Procfs,
    pub(super) own: Identity,
    pub(super) umask: Umask,
    pub(super) started: Started,
    /// Present if the arbiter has an interest in the network.
    pub(super) relay: Option<Relay>,
    /// Until some process changes its rights or its root, all have the supervisor's.
    pub(super) rights_changed: AtomicBool,
    /// Whether two processes have ever had one table of descriptors.
    pub(super) descriptors_shared: AtomicBool,
    names: RwLock<()>,
    idle_threads: AtomicUsize,
}

pub(super) enum Reply {
    Value(usize),
    /// The kernel makes the call, and reads its arguments anew. So this is only for a call whose
    /// verdict rests on nothing that the command can change meanwhile.
    Proceed,
    Descriptor {
        file: OwnedFd,
        close_on_exec: bool,
        writable: bool,
    },
}

impl Reply {
    pub(super) fn done<T>(_: T) -> Self {
        Self::Value(0)
    }
}

impl<'a> Supervisor<'a> {
    pub(super) fn new(
        arbiter: &'a dyn Arbiter,
        interests: Interests,
        own: Identity,
        listener: Listener,
    ) -> std::result::Result<Self, Failure> {
        waiting::prepare();
        let procfs = Procfs::open().map_err(|error| lacking("/proc", error))?;
        let relay = if interests.network { Some(Relay::open()) } else { None };
        // An older kernel is only slower.
        let _ = listener.wake_synchronously();
        Ok(Self {
            arbiter,
            interests,
            listener,
            procfs,
            own,
            umask: Umask::own(),
            started: Started::default(),
            relay,
            rights_changed: AtomicBool::new(false),
            descriptors_shared: AtomicBool::new(false),
            names: RwLock::new(()),
            // The one that is about to serve, and the spare one that `keep_a_thread_free` stands for.
            idle_threads: AtomicUsize::new(2),
        })
    }

    /// Until this is called, one thread takes all calls. From then on one thread is always free, so
    /// a call that blocks keeps no other waiting.
    pub(super) fn keep_a_thread_free<'s>(&'s self, scope: &'s Scope<'s, '_>) {
        self.occupy_thread(scope);
    }

    /// While this is held, the command renames nothing, so a directory's path stays what it was.
    pub(super) fn hold_renames(&self) -> RwLockReadGuard<'_, ()> {
        self.names.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// While this is held, the command makes, removes and renames nothing.
    pub(super) fn freeze_names(&self) -> RwLockWriteGuard<'_, ()> {
        self.names.write().unwrap_or_else(PoisonError::into_inner)
    }

    /// There are never many more threads than the command has had calls under way at once.
    fn occupy_thread<'s>(&'s self, scope: &'s Scope<'s, '_>) {
        if self.idle_threads.fetch_sub(1, SeqCst) > 1 {
            return;
        }
        self.idle_threads.fetch_add(1, SeqCst);
        if Builder::new().spawn_scoped(scope, || self.serve(scope)).is_err() {
            // Calls then wait their turn.
            self.idle_threads.fetch_sub(1, SeqCst);
        }
    }

    /// Takes calls until no process of the command is left.
    pub(super) fn serve<'s>(&'s self, scope: &'s Scope<'s, '_>) {
        loop {
            let notification = match self.listener.receive() {
                Ok(notification) => notification,
                Err(Errno::INTR | Errno::NOENT) if !self.is_deserted() => continue,
                Err(_) => return,
            };
            self.occupy_thread(scope);
            let call = calls::decode(notification.data.nr.into(), notification.data.args);
            let reply = Caller::new(self, notification.id, notification.pid)
                .and_then(|caller| perform(&caller, call.ok_or(Errno::NOSYS)?));
            if let Some(relay) = &self.relay {
                relay.start_if_wanted(self.arbiter, scope);
            }
            self.idle_threads.fetch_add(1, SeqCst);
            self.answer(notification.id, reply);
        }
    }

    fn is_deserted(&self) -> bool {
        let mut listener = [PollFd::new(&self.listener.0, PollFlags::empty())];
        let polled = poll(&mut listener, Some(&Timespec::default()));
        polled.is_ok() && listener[0].revents().contains(PollFlags::HUP)
    }

    fn answer(&self, id: u64, reply: Result<Reply>) {
        let mut response = libc::seccomp_notif_resp { id, val: 0, error: 0, flags: 0 };
        match reply {
            Ok(Reply::Value(value)) => response.val = value as i64,
            Ok(Reply::Proceed) => response.flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32,
            Ok(Reply::Descriptor { file, close_on_exec, writable }) => {
                // Giving and answering in one step is quicker, but the caller may then run on while
                // our copy is open, and a file that is open for writing cannot be executed.
                let flags = if writable { 0 } else { libc::SECCOMP_ADDFD_FLAG_SEND as u32 };
                let newfd_flags = if close_on_exec { libc::O_CLOEXEC as u32 } else { 0 };
                let srcfd = file.as_raw_fd() as u32;
                let gift = libc::seccomp_notif_addfd { id, flags, srcfd, newfd: 0, newfd_flags };
                match self.listener.add_descriptor(gift) {
                    Ok(number) if writable => response.val = number as i64,
                    Ok(_) => return,
                    Err(error) => response.error = -error.raw_os_error(),
                }
            }
            Err(error) => response.error = -error.raw_os_error(),
        }
        // This fails only if the caller was killed.
        let _ = self.listener.respond(response);
    }
}

fn perform(caller: &Caller<'_>, call: Call) -> Result<Reply> {
    programs::verify(caller)?;
    let supervisor = caller.supervisor;
    let note_change = |changed: bool| {
        supervisor.rights_changed.fetch_or(changed, SeqCst);
        Ok(Reply::Proceed)
    };
    match call {
        Call::Open { at, flags, mode } => open::open(caller, at, flags, mode),
        Call::OpenHow { at, how } => open::open_how(caller, at, how),
        Call::Run(program) => programs::run(caller, program),
        Call::MakeDirectory { at, mode } => names::make_directory(caller, at, mode),
        Call::MakeNode { at, mode } => names::make_node(caller, at, mode),
        Call::Symlink { text, at } => names::symlink(caller, text, at),
        Call::Link { from, to, flags } => names::link(caller, from, to, flags),
        Call::Rename { from, to, flags } => names::rename(caller, from, to, flags),
        Call::Remove { at, flags } => names::remove(caller, at, flags),
        Call::Change(file, change) => attributes::change(caller, file, change),
        Call::SetFlags { file, request, value } => {
            attributes::set_flags(caller, file, request, value)
        }
        Call::Socket { family, kind, protocol } => sockets::create(family, kind, protocol),
        Call::SetOption { level, option } => sockets::set_option(level, option),
        Call::Bind { socket, address } => sockets::bind(caller, socket, address),
        Call::Connect { socket, address } => sockets::connect(caller, socket, address),
        Call::Send { socket, messages, flags } => messages::send(caller, socket, messages, flags),
        Call::Receive { socket, message, flags } => {
            messages::receive(caller, socket, message, flags)
        }
        Call::SetUser(ids) => note_change(!supervisor.own.user.is_kept_by(ids)),
        Call::SetGroup(ids) => note_change(!supervisor.own.group.is_kept_by(ids)),
        Call::ChangeRights => note_change(true),
        Call::Clone { flags } => {
            supervisor.descriptors_shared.fetch_or(flags & libc::CLONE_FILES != 0, SeqCst);
            note_change(flags & (libc::CLONE_NEWUSER | libc::CLONE_NEWNET) != 0)
        }
    }
}
