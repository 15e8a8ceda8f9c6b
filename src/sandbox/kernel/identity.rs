//! The rights with which a thread of the supervisor acts for a caller.

use std::sync::{PoisonError, RwLock};

use rustix::fs::{Gid, Mode, Uid};
use rustix::io::Result;
use rustix::process::{getegid, geteuid, getgid, getgroups, getuid, umask};
use rustix::thread::{
    CapabilitySet, CapabilitySets, capabilities, set_capabilities, set_thread_groups,
    set_thread_res_gid, set_thread_res_uid,
};

use super::sys;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Identity {
    pub(super) user: Ids,
    pub(super) group: Ids,
    pub(super) groups: Vec<Gid>,
    pub(super) capabilities: CapabilitySet,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Ids {
    pub(super) real: u32,
    /// The one that files are checked against.
    pub(super) acting: u32,
}

impl Ids {
    pub(super) fn is_kept_by(self, wanted: [u32; 3]) -> bool {
        wanted.iter().all(|&id| id == u32::MAX || (id == self.real && id == self.acting))
    }
}

impl Identity {
    pub(super) fn own() -> Result<Self> {
        Ok(Self {
            user: Ids { real: getuid().as_raw(), acting: geteuid().as_raw() },
            group: Ids { real: getgid().as_raw(), acting: getegid().as_raw() },
            groups: getgroups()?,
            capabilities: capabilities(None)?.effective,
        })
    }

    /// Whether a process that starts with this identity can take another.
    pub(super) fn has_privileges(&self) -> bool {
        !self.capabilities.is_empty()
            || self.user.real != self.user.acting
            || self.group.real != self.group.acting
    }

    /// Does something in this thread with the rights of `other`.
    pub(super) fn act_as<T>(&self, other: &Self, act: impl FnOnce() -> Result<T>) -> Result<T> {
        let result = self.switch(other, other.groups != self.groups).and_then(|()| act());
        if self.switch(self, other.groups != self.groups).is_err() {
            // This thread would serve the next caller with the wrong rights.
            sys::exit(1);
        }
        result
    }

    /// The saved ids stay, and with them the capabilities that lead back.
    fn switch(&self, to: &Self, with_groups: bool) -> Result<()> {
        let sets = capabilities(None)?;
        let make_effective =
            |effective| set_capabilities(None, CapabilitySets { effective, ..sets });
        make_effective(self.capabilities)?;
        if with_groups {
            set_thread_groups(&to.groups)?;
        }
        set_thread_res_gid(Gid::from_raw(to.group.real), Gid::from_raw(to.group.acting), None)?;
        set_thread_res_uid(Uid::from_raw(to.user.real), Uid::from_raw(to.user.acting), None)?;
        make_effective(to.capabilities & self.capabilities)
    }
}

/// The supervisor's umask, which all its threads share. Masking a mode by hand would not do: in a
/// directory with a default access list, the kernel ignores the umask.
pub(super) struct Umask {
    own: Mode,
    in_use: RwLock<()>,
}

impl Umask {
    pub(super) fn own() -> Self {
        let own = umask(Mode::empty());
        umask(own);
        Self { own, in_use: RwLock::new(()) }
    }

    pub(super) fn with<T>(&self, mask: Mode, create: impl FnOnce() -> T) -> T {
        if mask == self.own {
            let _shared = self.in_use.read().unwrap_or_else(PoisonError::into_inner);
            return create();
        }
        let _alone = self.in_use.write().unwrap_or_else(PoisonError::into_inner);
        umask(mask);
        let created = create();
        umask(self.own);
        created
    }
}
