//! What one decision may spend.

use std::cell::Cell;
use std::time::{Duration, Instant};

/// Some harnesses give up on a hook after three seconds and run the call.
pub(crate) const DEADLINE: Duration = Duration::from_secs(2);
const WALK_ENTRIES: usize = 200_000;

/// A limit that was passed, which leaves the rest of the work unresolved.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Exhausted {
    #[error("it takes more than 2 seconds to follow")]
    Time,
    #[error("it reaches more than 200,000 files")]
    Entries,
}

#[derive(Debug)]
pub(crate) struct Budget {
    deadline: Instant,
    entries: Cell<usize>,
}

impl Budget {
    pub(crate) fn until(deadline: Instant) -> Self {
        Self { deadline, entries: Cell::new(WALK_ENTRIES) }
    }

    /// The same deadline, with the entries of a new walk.
    pub(crate) fn renewed(&self) -> Self {
        Self::until(self.deadline)
    }

    pub(crate) fn check_time(&self) -> Result<(), Exhausted> {
        if Instant::now() < self.deadline { Ok(()) } else { Err(Exhausted::Time) }
    }

    /// Accounts for one directory entry.
    pub(crate) fn spend_entry(&self) -> Result<(), Exhausted> {
        let left = self.entries.get().checked_sub(1).ok_or(Exhausted::Entries)?;
        self.entries.set(left);
        if left.is_multiple_of(64) { self.check_time() } else { Ok(()) }
    }
}
