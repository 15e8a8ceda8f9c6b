//! Files under `when: revealed`: for which commands they open, and that their values are masked.

use std::path::Path;

use super::{PolicyArbiter, Ruling};
use crate::model::{Decision, Finding, Op};
use crate::system::{FileNames, files, locked};

const NOT_NAMED: &str = "Outside the project, it opens only for a command that names it or runs \
    a program that logs in with it.";

impl PolicyArbiter<'_> {
    /// For a file that is about to be opened for reading.
    pub(super) fn keep_secret(&self, names: &FileNames) -> Ruling {
        let finding = self.judge.secrecy(names);
        let file = names.real.as_path();
        let advice = match finding.decision {
            Decision::Allow => return Ok(()),
            _ if !self.opens(names) => NOT_NAMED.to_owned(),
            _ => match self.output.withhold(file) {
                Ok(()) => return Ok(()),
                Err(cause) => format!("Its values could not be kept out of the output: {cause}."),
            },
        };
        Err(Finding { advice: Some(advice), ..finding }.into())
    }

    fn opens(&self, names: &FileNames) -> bool {
        let file = names.real.as_path();
        // A directory counts if it is itself a secret, as `~/.aws` is and `~` is not.
        let mut named = self.shown.reading(file);
        self.is_in_project(file)
            || named.any(|named| named == file || self.is_secret(named))
            || self.shown.was_asked(Op::Read, file)
            || locked(&self.own_secrets).contains(file)
            || self.logins().opens(file)
            || self.is_linked_for_use(names)
    }

    /// Whether only the name of a link makes it a secret, and a file of that name would open.
    fn is_linked_for_use(&self, FileNames { spelled, real, .. }: &FileNames) -> bool {
        (self.is_in_project(spelled) || self.logins().opens(spelled)) && !self.is_secret(real)
    }

    fn is_secret(&self, real: &Path) -> bool {
        self.judge.secrecy(&self.judge.volume().reached(real, &[])).decision != Decision::Allow
    }

    /// Where the project is the home directory, the hidden files at its top are still the user's.
    fn is_in_project(&self, file: &Path) -> bool {
        let (policies, home) = (self.policies, self.policies.host.home());
        if home.starts_with(&policies.top) {
            let first = file.strip_prefix(home).ok().and_then(|below| below.iter().next());
            return first.is_some_and(|name| !name.as_encoded_bytes().starts_with(b"."));
        }
        let is_worktree = |top| policies.worktrees.has_top(top) == Some(true);
        file.starts_with(&policies.top)
            || self.judge.new_worktrees().iter().any(|top| file.starts_with(top))
            || files::repository_root(file).is_some_and(is_worktree)
    }

    /// What the command has written itself, such as a test's key, it may read back.
    pub(super) fn note_made(&self, names: &FileNames) {
        if !names.real.starts_with(&self.policies.top) && self.is_secret(&names.real) {
            locked(&self.own_secrets).insert(names.real.clone());
        }
    }

    pub(super) fn note_moved(&self, old: &FileNames, new: &FileNames) {
        if new.real.starts_with(&self.policies.top) {
            return;
        }
        let is_own = locked(&self.own_secrets).contains(&old.real);
        if is_own || !self.is_secret(&old.real) {
            self.note_made(new);
        } else {
            locked(&self.own_secrets).remove(&new.real);
        }
    }
}
