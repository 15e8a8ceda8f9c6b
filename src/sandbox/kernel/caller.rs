//! The thread whose call is being served: its memory, its descriptors and its rights.

use std::cell::OnceCell;
use std::os::fd::{OwnedFd, RawFd};
use std::sync::atomic::Ordering::SeqCst;

use rustix::io::{Errno, Result};
use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open};
use rustix::thread::CapabilitySet;

use super::calls::{Buffer, Pointer};
use super::identity::Identity;
use super::procfs::Status;
use super::supervisor::Supervisor;
use super::sys;
use crate::sandbox::{Access, Operation, Process, Target};
use crate::system::limits::PATH_BYTES;

/// Most paths fit in one read of this size.
const TEXT_STEP: usize = 256;

pub(super) struct Caller<'a> {
    pub(super) supervisor: &'a Supervisor<'a>,
    pub(super) thread: u32,
    notification: u64,
    status: OnceCell<Status>,
    /// Its rights and its root directory, if they are not the supervisor's.
    identity: Option<Identity>,
    pub(super) root: Option<OwnedFd>,
}

impl<'a> Caller<'a> {
    pub(super) fn new(supervisor: &'a Supervisor<'a>, id: u64, thread: u32) -> Result<Self> {
        let status = OnceCell::new();
        let mut caller =
            Self { supervisor, thread, notification: id, status, identity: None, root: None };
        if !supervisor.rights_changed.load(SeqCst) {
            return Ok(caller);
        }
        let mut identity = caller.status()?.identity.clone();
        // Capabilities in a namespace of its own count for nothing in ours.
        if !caller.shares_namespace("user")? {
            identity.capabilities = CapabilitySet::empty();
        }
        if identity != supervisor.own {
            caller.identity = Some(identity);
        }
        let root = format!("{thread}/root");
        if supervisor.procfs.link_text(&root)? != b"/" {
            caller.root = Some(supervisor.procfs.follow(&root)?);
        }
        Ok(caller)
    }

    pub(super) fn is_waiting(&self) -> bool {
        self.supervisor.listener.is_waiting(self.notification)
    }

    /// To be called after its id was used: had it been killed, the id might be another's by now.
    fn confirm(&self) -> Result<()> {
        if self.is_waiting() { Ok(()) } else { Err(Errno::SRCH) }
    }

    pub(super) fn notification(&self) -> u64 {
        self.notification
    }

    pub(super) fn status(&self) -> Result<&Status> {
        if let Some(status) = self.status.get() {
            return Ok(status);
        }
        let status = self.supervisor.procfs.status(self.thread)?;
        self.confirm()?;
        Ok(self.status.get_or_init(|| status))
    }

    /// The id of its process. For most callers this needs no reading of their status.
    pub(super) fn process(&self) -> Result<u32> {
        if sys::leads_its_process(self.thread) {
            return self.confirm().map(|()| self.thread);
        }
        Ok(self.status()?.process)
    }

    pub(super) fn shares_namespace(&self, kind: &str) -> Result<bool> {
        let procfs = &self.supervisor.procfs;
        let own = match procfs.link_text(&format!("self/ns/{kind}")) {
            // The kernel was built without such namespaces.
            Err(Errno::NOENT) => return Ok(true),
            own => own?,
        };
        Ok(procfs.link_text(&format!("{}/ns/{kind}", self.thread))? == own)
    }

    /// Whether nothing can put another file behind one of its descriptors while it waits.
    pub(super) fn owns_its_descriptors(&self) -> Result<bool> {
        Ok(self.status()?.threads == 1 && !self.supervisor.descriptors_shared.load(SeqCst))
    }

    pub(super) fn identity(&self) -> &Identity {
        self.identity.as_ref().unwrap_or(&self.supervisor.own)
    }

    /// Makes a system call with the caller's rights.
    pub(super) fn act<T>(&self, act: impl FnOnce() -> Result<T>) -> Result<T> {
        match &self.identity {
            Some(identity) => self.supervisor.own.act_as(identity, act),
            None => act(),
        }
    }

    /// Makes a system call with the caller's rights and umask.
    pub(super) fn create<T>(&self, create: impl FnOnce() -> Result<T>) -> Result<T> {
        self.supervisor.umask.with(self.status()?.umask, || self.act(create))
    }

    pub(super) fn ask(&self, access: &Access<'_>) -> Result<()> {
        let allowed = self.supervisor.arbiter.allows(Process(self.thread), access);
        if allowed { Ok(()) } else { Err(Errno::ACCESS) }
    }

    pub(super) fn ask_file(&self, operation: Operation, target: Target<'_>) -> Result<()> {
        self.ask(&Access::File(operation, target))
    }

    /// A handle on the file behind a descriptor, or on the working directory.
    pub(super) fn handle(&self, fd: RawFd) -> Result<OwnedFd> {
        let link = match fd {
            libc::AT_FDCWD => format!("{}/cwd", self.thread),
            _ => format!("{}/fd/{fd}", self.thread),
        };
        let handle = self.supervisor.procfs.follow(&link);
        handle.map_err(|error| if error == Errno::NOENT { Errno::BADF } else { error })
    }

    /// A duplicate of a descriptor, with its offset, flags and connection.
    pub(super) fn duplicate(&self, fd: RawFd) -> Result<OwnedFd> {
        let open = |id: u32, flags| pidfd_open(Pid::from_raw(id as i32).ok_or(Errno::SRCH)?, flags);
        let owner = match open(self.thread, PidfdFlags::from_bits_retain(libc::PIDFD_THREAD)) {
            // Before Linux 6.9 only a whole process can be named.
            Err(Errno::INVAL) => open(self.process()?, PidfdFlags::empty())?,
            owner => owner?,
        };
        self.confirm()?;
        pidfd_getfd(owner, fd, PidfdGetfdFlags::empty())
    }

    pub(super) fn read_into(&self, start: Pointer, bytes: &mut [u8]) -> Result<()> {
        let whole = bytes.is_empty() || sys::read_memory(self.thread, start, bytes)? == bytes.len();
        if whole { Ok(()) } else { Err(Errno::FAULT) }
    }

    /// Fails with `too_long`, as the kernel would, if the buffer is longer than `most`.
    pub(super) fn read(&self, buffer: Buffer, most: usize, too_long: Errno) -> Result<Vec<u8>> {
        if buffer.length > most {
            return Err(too_long);
        }
        let mut bytes = vec![0; buffer.length];
        self.read_into(buffer.start, &mut bytes)?;
        Ok(bytes)
    }

    /// A structure whose fields are all 64 bits wide, or padded to that.
    pub(super) fn read_words<const N: usize>(&self, start: Pointer) -> Result<[u64; N]> {
        let mut words = [[0; 8]; N];
        self.read_into(start, words.as_flattened_mut())?;
        Ok(words.map(u64::from_ne_bytes))
    }

    /// A C string, without its NUL.
    pub(super) fn read_text(&self, start: Pointer) -> Result<Vec<u8>> {
        let mut text = Vec::new();
        let mut step = [0; TEXT_STEP];
        while text.len() < PATH_BYTES {
            let at = start.wrapping_add(text.len() as u64);
            // A read that reaches an unmapped page ends there.
            let length = sys::read_memory(self.thread, at, &mut step)?;
            let read = step.get(..length).filter(|read| !read.is_empty()).ok_or(Errno::FAULT)?;
            text.extend(read.iter().take_while(|byte| **byte != 0));
            if read.contains(&0) && text.len() < PATH_BYTES {
                return Ok(text);
            }
        }
        Err(Errno::NAMETOOLONG)
    }

    pub(super) fn write(&self, start: Pointer, bytes: &[u8]) -> Result<()> {
        self.confirm()?;
        let whole =
            bytes.is_empty() || sys::write_memory(self.thread, start, bytes)? == bytes.len();
        if whole { Ok(()) } else { Err(Errno::FAULT) }
    }
}
