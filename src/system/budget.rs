//! What one decision may spend.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Instant;

use super::git::Git;
use super::host::Host;
use super::limits::{self, Exceeded};

#[derive(Debug)]
pub(crate) struct Budget {
    deadline: Instant,
    entries: Cell<usize>,
    pub(crate) git: Rc<Git>,
}

impl Budget {
    pub(crate) fn until(deadline: Instant) -> Self {
        Self { deadline, entries: Cell::new(0), git: Git::new(None, deadline).into() }
    }

    /// Lets the decision ask the git of `host`.
    pub(crate) fn with_git(self, host: &Host) -> Self {
        Self { git: Git::new(Some(host), self.deadline).into(), ..self }
    }

    /// The same deadline, with the entries of a new walk.
    pub(crate) fn renewed(&self) -> Self {
        Self { deadline: self.deadline, entries: Cell::new(0), git: self.git.clone() }
    }

    pub(crate) fn deadline(&self) -> Instant {
        self.deadline
    }

    pub(crate) fn check_time(&self) -> Result<(), Exceeded> {
        if Instant::now() < self.deadline { Ok(()) } else { Err(limits::SECONDS.exceeded()) }
    }

    /// Accounts for one directory entry.
    pub(crate) fn spend_entry(&self) -> Result<(), Exceeded> {
        let spent = self.entries.get() + 1;
        self.entries.set(spent);
        limits::walk::ENTRIES.check(spent)?;
        if spent.is_multiple_of(64) { self.check_time() } else { Ok(()) }
    }
}
