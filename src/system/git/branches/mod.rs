//! The branches that the commits and pushes of a call land on. The analysis only notes each step;
//! they are replayed on the repository if a policy protects a branch.

mod checkout;
mod push;

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;

use self::checkout::Checkout;
pub(crate) use self::push::{Push, PushScope};
use super::{Git, Repository};

const BRANCHES: &str = "refs/heads/";

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum RefName {
    Known(String),
    /// What lies between the two is only known at run time.
    Partly {
        start: String,
        end: String,
    },
}

impl RefName {
    pub(crate) fn unknown() -> Self {
        Self::Partly { start: String::new(), end: String::new() }
    }

    pub(crate) fn known(&self) -> Option<&str> {
        match self {
            Self::Known(name) => Some(name),
            Self::Partly { .. } => None,
        }
    }
}

/// What one git command does with branches. `None` for a branch is the current one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum BranchStep {
    /// To a branch or a commit, or with `-` back.
    Switch(RefName),
    /// To a commit, or to a branch that nobody protects, such as that of a pull request.
    Leave,
    /// With `tracks`, it starts from there and may take that for its upstream.
    Create {
        name: RefName,
        tracks: Option<String>,
        is_forced: bool,
        switches: bool,
    },
    Rename {
        old: Option<String>,
        new: RefName,
    },
    Delete(Vec<String>),
    Track {
        branch: Option<String>,
        upstream: String,
    },
    Commit,
    /// A merge or rebase with these revisions.
    TakeIn(Vec<RefName>),
    Push(Push),
}

impl BranchStep {
    fn lands(&self) -> bool {
        matches!(self, Self::Commit | Self::TakeIn(_) | Self::Push(_))
    }
}

/// A working tree.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Workplace {
    Stored(Repository),
    /// The call makes it: as a worktree `of` a repository, or else as a repository of its own.
    Made {
        top: PathBuf,
        of: Option<Repository>,
    },
    /// It is not known which, or it is on another machine.
    Unknown,
    /// There is no repository.
    Absent,
}

impl Workplace {
    pub(crate) fn top(&self) -> Option<&PathBuf> {
        match self {
            Self::Stored(Repository { top, .. }) | Self::Made { top, .. } => Some(top),
            Self::Unknown | Self::Absent => None,
        }
    }
}

/// Whether a command runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Occasion {
    Always,
    /// If the commands before it succeed, which git and the everyday tools are taken to do.
    AfterGit,
    /// If a test or some other program succeeds.
    AfterOther,
    /// If the command before it fails.
    Instead,
    /// It is in a branch that is not taken.
    Never,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct BranchAct {
    pub(crate) place: Workplace,
    pub(crate) step: BranchStep,
    pub(crate) occasion: Occasion,
    /// Something has run before it that may have made or fetched a branch.
    pub(crate) may_know_more: bool,
}

/// A branch that a command commits on or pushes to.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Landing {
    pub(crate) branch: RefName,
    /// False if the command may as well find another branch checked out.
    pub(crate) is_sure: bool,
}

#[derive(Debug, Default)]
pub(crate) struct BranchLog {
    entries: RefCell<Vec<LogEntry>>,
    landings: OnceCell<Vec<Vec<Landing>>>,
}

#[derive(Debug)]
struct LogEntry {
    act: BranchAct,
    /// How many commands have started since.
    commands_since: usize,
    /// The next of them runs only if this one succeeds.
    must_succeed: bool,
    /// It starts straight after the command of the entry before it.
    follows_directly: bool,
}

/// A git command that commits or pushes.
#[derive(Debug, Clone)]
pub(crate) struct Advance {
    log: Rc<BranchLog>,
    index: usize,
    pub(crate) is_push: bool,
    /// The working tree that it runs in.
    pub(crate) top: Option<PathBuf>,
    /// It is in a task or on another machine, where a branch of which nothing is known is ignored.
    pub(crate) is_lenient: bool,
    /// A name in the call was read from a file or a credential, so no reason may repeat it.
    pub(crate) hides_names: bool,
}

impl Advance {
    pub(crate) fn landings(&self, git: &Git) -> &[Landing] {
        let all = self.log.landings.get_or_init(|| self.log.replay(git, usize::MAX).1);
        all.get(self.index).map_or(&[], Vec::as_slice)
    }
}

impl BranchLog {
    pub(crate) fn len(&self) -> usize {
        self.entries.borrow().len()
    }

    /// Another command starts; `status` is the outcome that it needs of the one before.
    pub(crate) fn next_command(&self, status: Option<bool>) {
        if let Some(last) = self.entries.borrow_mut().last_mut() {
            last.must_succeed |= last.commands_since == 0 && status == Some(true);
            last.commands_since += 1;
        }
    }

    /// Gives the command as an [`Advance`], if it is one.
    pub(crate) fn record(self: &Rc<Self>, act: BranchAct) -> Option<Advance> {
        let mut entries = self.entries.borrow_mut();
        let last = entries.last_mut().filter(|last| last.commands_since <= 1);
        let follows_directly = last.is_some();
        // A command is followed once for each state that the shell may be in.
        if let Some(last) = last
            && last.act == act
            && !matches!(act.occasion, Occasion::Always | Occasion::Never)
        {
            (last.commands_since, last.must_succeed) = (0, false);
            return None;
        }
        let (lands, is_push) = (act.step.lands(), matches!(act.step, BranchStep::Push(_)));
        let (top, index) = (act.place.top().cloned(), entries.len());
        entries.push(LogEntry { act, commands_since: 0, must_succeed: false, follows_directly });
        if !lands {
            return None;
        }
        let log = self.clone();
        Some(Advance { log, index, is_push, top, is_lenient: false, hides_names: false })
    }

    /// The branch that is checked out in `place` after the first `count` commands: `None` if it is
    /// not known, and empty if there is none.
    pub(crate) fn current(&self, git: &Git, place: &Workplace, count: usize) -> Option<String> {
        let (mut checkouts, _) = self.replay(git, count);
        let known = checkouts.remove(&place.top().cloned());
        known.unwrap_or_else(|| Checkout::new(git, place)).current_name()
    }

    fn replay<'a>(&self, git: &'a Git, count: usize) -> (Checkouts<'a>, Vec<Vec<Landing>>) {
        let (mut checkouts, mut landings) = (Checkouts::new(), Vec::new());
        // Of the command before, if it changes the branch and so is known to work or not.
        let mut has_worked = None;
        for LogEntry { act, must_succeed, follows_directly, .. } in
            self.entries.borrow().iter().take(count)
        {
            let checkout = checkouts.entry(act.place.top().cloned());
            let checkout = checkout.or_insert_with(|| Checkout::new(git, &act.place));
            landings.push(checkout.landings(act));
            let occasion = match (act.occasion, has_worked) {
                (Occasion::Instead, Some(true)) if *follows_directly => Occasion::Never,
                (Occasion::Instead, Some(false)) if *follows_directly => Occasion::AfterGit,
                (occasion, _) => occasion,
            };
            if occasion != Occasion::Never {
                has_worked = checkout.apply(act, occasion, *must_succeed);
            }
        }
        (checkouts, landings)
    }
}

/// By the top of each working tree.
type Checkouts<'a> = BTreeMap<Option<PathBuf>, Checkout<'a>>;
