//! The programs whose writes and deletions do not destroy what a file holds.

use super::prelude::*;

const SPARE_CONTENT: &str = "touch chown chgrp chflags chcon chattr setfacl xattr";
/// What git destroys is judged by the state of its repository.
const KEEP_CONTENT: &str = "chmod git hub sqlite3 duckdb";

impl Run<'_, '_> {
    /// Follows `inner`, whose writes and deletions do no more than `damage`.
    pub(super) fn sparing<T>(&mut self, damage: Damage, inner: impl FnOnce(&mut Self) -> T) -> T {
        let first = self.shell.recorder.effects.len();
        let result = inner(self);
        self.shell.soften(first, damage);
        result
    }
}

/// The most that a program does to the files that it writes.
pub(super) fn at_most(program: &str) -> Damage {
    if among(SPARE_CONTENT, program) {
        Damage::None
    } else if among(KEEP_CONTENT, program) {
        Damage::Slight
    } else {
        Damage::Total
    }
}
