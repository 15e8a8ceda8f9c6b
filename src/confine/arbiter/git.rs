//! Git's bookkeeping and branch operations, which have no file effects for the hook either.
//!
//! The leave is for git's own process. A hook, a filter or another program gets none of it, and
//! cannot have it by starting git itself.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};
use std::time::Instant;

use super::{Attempt, Leave};
use crate::model::{Command, Effect, Kind, Op, Sketch};
use crate::policyset::PolicySet;
use crate::sandbox::{Operation, Process};
use crate::system::limits::DEADLINE;
use crate::system::{Git, files, locked, lookup, path};

const BRANCH_OPERATIONS: &str = "switch checkout pull merge rebase cherry-pick revert stash reset \
    bisect worktree clone submodule sparse-checkout";
const USUAL_PROGRAM: &str = "/usr/bin/git";

/// A git command that the command shows, which the hook has judged.
struct ShownGit {
    arguments: Vec<Sketch>,
    is_branch_operation: bool,
}

impl ShownGit {
    fn of(command: &Command) -> Option<Self> {
        let verb = command.verb()?.known()?;
        // `git stash show` takes the options of `diff`.
        let writes_elsewhere = command.words.iter().any(|word| word.starts_with("--output"));
        let is_listed = BRANCH_OPERATIONS.split(' ').any(|known| known == verb);
        let arguments = command.words.get(1..)?.to_vec();
        Some(Self { arguments, is_branch_operation: is_listed && !writes_elsewhere })
    }

    /// From the first word that is only known at run time, any words fit.
    fn fits(&self, arguments: &[OsString]) -> bool {
        let known = Vec::from_iter(self.arguments.iter().map_while(Sketch::known));
        let is_whole = known.len() == self.arguments.len();
        let compared = if is_whole { Some(arguments) } else { arguments.get(..known.len()) };
        compared.is_some_and(|words| words == known)
    }
}

pub(super) struct GitLeave<'a> {
    policies: &'a PolicySet,
    shown: Vec<ShownGit>,
    new_worktrees: Vec<PathBuf>,
    /// The real paths of the installed git.
    programs: OnceLock<Vec<PathBuf>>,
    /// The directory in which the project's repository keeps its history.
    own_dir: OnceLock<PathBuf>,
    /// The processes in which git has started some other program.
    guests: Mutex<HashSet<Process>>,
}

impl<'a> GitLeave<'a> {
    pub(super) fn new(policies: &'a PolicySet, effects: &[Effect], added: &[PathBuf]) -> Self {
        let shown = effects.iter().filter_map(|effect| match &effect.kind {
            Kind::Run(command) if command.program() == "git" => ShownGit::of(command),
            _ => None,
        });
        let (programs, own_dir, guests) = Default::default();
        let (shown, new_worktrees) = (shown.collect(), added.to_vec());
        Self { policies, shown, new_worktrees, programs, own_dir, guests }
    }

    /// Hears of each program that is about to start.
    pub(super) fn note_start(&self, process: Process, program: &Path) {
        if !self.shown.is_empty() && !self.is_git(program) && self.runs_git(process) {
            locked(&self.guests).insert(process);
        }
    }

    pub(super) fn leave(&self, attempt: &Attempt) -> Leave {
        let file = attempt.file();
        if !self.runs_git(attempt.process) || file.starts_with(self.policies.host.state_dir()) {
            return Leave::None;
        }
        match file.ancestors().find(|dir| is_git_dir(dir)) {
            Some(dir) => self.for_bookkeeping(attempt, dir),
            None => self.in_working_tree(attempt),
        }
    }

    fn for_bookkeeping(&self, attempt: &Attempt, git_dir: &Path) -> Leave {
        let file = attempt.file();
        let is_own = git_dir.starts_with(self.own_dir());
        let is_hook = file.parent() == Some(&git_dir.join("hooks"))
            && file.extension().is_none_or(|extension| extension != "sample");
        let is_change = matches!(attempt.access.op, Op::Write | Op::Delete);
        let sets_up = is_change && path::text_name(file).starts_with("config");
        let is_shown = || self.shown_as(attempt.process).is_some();
        match (is_own, sets_up) {
            _ if is_change && is_hook => Leave::None,
            (true, false) => Leave::FromRules,
            (true, true) if is_shown() => Leave::FromRules,
            (false, _) if is_shown() => Leave::FromDefaults,
            (false, false) if self.is_far_end(attempt.process) => Leave::FromDefaults,
            _ => Leave::None,
        }
    }

    /// Whether this is the other side of a shown push or fetch, which git starts through a shell.
    fn is_far_end(&self, process: Process) -> bool {
        let mut gits = lineage(process).filter(|above| self.runs_git(*above));
        let serves = |git: Process| {
            let is_service = |word: &OsString| word.as_encoded_bytes().ends_with(b"-pack");
            git.arguments().is_ok_and(|words| words.iter().take(2).any(is_service))
        };
        gits.any(serves) && gits.any(|git| self.shown_as(git).is_some())
    }

    fn in_working_tree(&self, attempt: &Attempt) -> Leave {
        let Some(shown) = self.shown_as(attempt.process) else { return Leave::None };
        let file = attempt.file();
        // To update a file, git removes it and makes it anew. A trace or an index it writes otherwise.
        let is_update = shown.is_branch_operation
            && attempt.access.moving.is_none()
            && matches!(attempt.operation, Operation::Create | Operation::Remove);
        let tops = self.policies.worktrees.tops().into_iter().flatten();
        let mut own = tops.chain(&self.new_worktrees);
        let is_own =
            own.any(|top| file.starts_with(top) && !self.policies.host.home().starts_with(top));
        match attempt.access.op {
            Op::Write | Op::Delete if !is_update => Leave::None,
            Op::Write | Op::Delete | Op::List if is_own => Leave::FromRules,
            Op::Read if is_own && self.is_tracked(file) => Leave::FromRules,
            _ if files::repository_root(file).is_some() => Leave::FromDefaults,
            _ => Leave::None,
        }
    }

    /// The shown command that this process runs, or runs a part of.
    fn shown_as(&self, process: Process) -> Option<&ShownGit> {
        let line = Vec::from_iter(lineage(process));
        if line.iter().any(|above| locked(&self.guests).contains(above)) {
            return None;
        }
        line.into_iter().take_while(|above| self.runs_git(*above)).find_map(|git| {
            let words = git.arguments().ok()?;
            self.shown.iter().find(|shown| words.get(1..).is_some_and(|it| shown.fits(it)))
        })
    }

    fn runs_git(&self, process: Process) -> bool {
        process.program().is_ok_and(|program| self.is_git(&program))
    }

    /// The installed program, or one of the helpers in its `git-core`.
    fn is_git(&self, program: &Path) -> bool {
        let installed = self.programs.get_or_init(|| {
            let found = lookup::installed(&self.policies.host, "git");
            let all = found.into_iter().chain([USUAL_PROGRAM.into()]).map(|it| path::resolve(&it));
            all.filter(|git| !git.starts_with(&self.policies.top)).collect()
        });
        let is_helper_of = |git: &Path| {
            let helpers = |dir| git.ancestors().nth(2).map(|top| top.join(dir).join("git-core"));
            ["lib", "libexec"].into_iter().any(|dir| helpers(dir).as_deref() == program.parent())
        };
        installed.iter().any(|git| git == program || is_helper_of(git))
    }

    fn own_dir(&self) -> &Path {
        let top = &self.policies.top;
        // The command may be the one that makes the repository.
        self.own_dir.get_or_init(|| self.git().shared_dir(top).unwrap_or_else(|| top.join(".git")))
    }

    fn is_tracked(&self, file: &Path) -> bool {
        let (Some(dir), Some(name)) = (file.parent(), file.file_name()) else { return false };
        let pathspec = format!(":(literal){}", name.to_string_lossy());
        self.git().ask(dir, &["ls-files", "--", &pathspec]).is_some_and(|list| !list.is_empty())
    }

    fn git(&self) -> Git {
        Git::new(Some(&self.policies.host), Instant::now() + DEADLINE)
    }
}

/// The process and those above it, up to the command.
fn lineage(process: Process) -> impl Iterator<Item = Process> {
    std::iter::successors(Some(process), |below| below.parent())
}

/// A `.git`, or a bare repository.
fn is_git_dir(dir: &Path) -> bool {
    dir.ends_with(".git") || (dir.join("HEAD").is_file() && dir.join("objects").is_dir())
}
