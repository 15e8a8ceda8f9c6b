//! One working tree: its branches, and which of them is checked out as a call goes on.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use super::{BRANCHES, BranchAct, BranchStep, Landing, Occasion, RefName, Workplace};
use crate::system::git::repository::Asker;
use crate::system::git::{Git, Repository};
use crate::system::limits::walk::POSSIBLE_BRANCHES;

const REMOTES: &str = "refs/remotes/";

#[derive(Clone, PartialEq, Eq)]
enum Head {
    /// Whatever it was before the call.
    Stored,
    /// What `git switch -` would have gone back to before the call.
    StoredPrevious,
    Branch(RefName),
    /// Detached, or on a branch that nobody protects.
    Free,
}

pub(super) struct Checkout<'a> {
    git: &'a Git,
    /// Where its refs and settings are stored, if they are there before the call.
    repository: Option<Repository>,
    /// The call starts the repository, so its commits are in nobody's history yet.
    is_new: bool,
    head: Head,
    previous: Head,
    /// Where it still is, if a switch that depends on some program did not happen.
    fallbacks: Vec<Head>,
    /// The full names of the refs before the call.
    stored: OnceCell<Option<BTreeSet<String>>>,
    /// Whether each branch exists that the call has made or deleted.
    changed: BTreeMap<String, bool>,
    /// For a branch, the remote's branch that the call has made its upstream.
    pub(super) upstreams: BTreeMap<String, String>,
}

impl<'a> Checkout<'a> {
    pub(super) fn new(git: &'a Git, place: &Workplace) -> Self {
        let unknown = Head::Branch(RefName::unknown());
        let (repository, head, previous) = match place {
            Workplace::Stored(it) => (Some(it.clone()), Head::Stored, Head::StoredPrevious),
            Workplace::Made { of, .. } => (of.clone(), unknown.clone(), unknown),
            Workplace::Unknown => (None, unknown.clone(), unknown),
            Workplace::Absent => (None, Head::Free, Head::Free),
        };
        let is_new = matches!(place, Workplace::Made { of: None, .. } | Workplace::Absent);
        let (fallbacks, stored, changed, upstreams) = Default::default();
        Self { git, repository, is_new, head, previous, fallbacks, stored, changed, upstreams }
    }

    pub(super) fn asker(&self) -> Option<Asker<'_>> {
        Some(Asker { git: self.git, repository: self.repository.as_ref()? })
    }

    /// `None` if git does not say.
    fn stored(&self) -> Option<&BTreeSet<String>> {
        let words = ["--format=%(refname)", "refs/heads", "refs/remotes", "refs/tags"];
        let list = || Some(self.asker()?.lines("for-each-ref", &words)?.into_iter().collect());
        self.stored.get_or_init(list).as_ref()
    }

    pub(super) fn has_ref(&self, kind: &str, name: &str) -> bool {
        self.stored().is_some_and(|refs| refs.contains(&format!("{kind}{name}")))
    }

    pub(super) fn has_branch(&self, name: &str) -> bool {
        self.changed.get(name).copied().unwrap_or_else(|| self.has_ref(BRANCHES, name))
    }

    /// The local branches; `None` if git does not say.
    pub(super) fn branches(&self) -> Option<Vec<&str>> {
        let stored = self.stored()?.iter().filter_map(|name| name.strip_prefix(BRANCHES));
        let all = stored.chain(self.changed.keys().map(String::as_str));
        Some(all.filter(|name| self.has_branch(name)).collect())
    }

    /// The branches that the remotes are known to have.
    pub(super) fn remote_branches(&self) -> impl Iterator<Item = &str> {
        let refs = self.stored().into_iter().flatten();
        refs.filter_map(|name| Some(name.strip_prefix(REMOTES)?.split_once('/')?.1))
    }

    /// `main` for `origin/main`, unless a local branch is called so.
    fn remote_branch<'n>(&self, revision: &'n str) -> Option<&'n str> {
        let name = revision.strip_prefix(REMOTES).unwrap_or(revision);
        let (_, branch) = name.strip_prefix("remotes/").unwrap_or(name).split_once('/')?;
        if self.has_branch(revision) { None } else { Some(branch) }
    }

    /// `None` where no branch is checked out.
    fn name_of(&self, head: &Head) -> Option<RefName> {
        let question = match head {
            Head::Free => return None,
            Head::Branch(name) => return Some(name.clone()),
            Head::Stored => "branch --show-current",
            Head::StoredPrevious => "rev-parse --abbrev-ref @{-1}",
        };
        match self.asker().and_then(|asker| asker.lines(question, &[])) {
            Some(mut lines) => lines.pop().map(RefName::Known),
            None => Some(RefName::unknown()),
        }
    }

    /// See [`super::BranchLog::current`].
    pub(super) fn current_name(&self) -> Option<String> {
        match self.name_of(&self.head) {
            Some(RefName::Known(name)) => Some(name),
            None if self.head == Head::Stored => Some(String::new()),
            _ => None,
        }
    }

    pub(super) fn landings(&self, act: &BranchAct) -> Vec<Landing> {
        let mut heads = vec![&self.head];
        // Any other command is taken to depend on the same programs as the switch.
        if act.occasion == Occasion::Always {
            heads.extend(&self.fallbacks);
        }
        let each = Vec::from_iter(heads.iter().map(|head| self.targets(&act.step, head)));
        let landing = |branch: &RefName| Landing {
            branch: branch.clone(),
            is_sure: each.len() == 1 || each.iter().all(|targets| targets.contains(branch)),
        };
        each.iter().flatten().map(landing).collect()
    }

    fn targets(&self, step: &BranchStep, head: &Head) -> Vec<RefName> {
        match step {
            BranchStep::Push(push) => push.targets(self, &|| self.name_of(head)),
            _ if self.is_new => Vec::new(),
            BranchStep::Commit => Vec::from_iter(self.name_of(head)),
            BranchStep::TakeIn(sources) => {
                let Some(branch) = self.name_of(head) else { return Vec::new() };
                let only_updates = sources.iter().all(|it| self.is_counterpart(it, &branch));
                if only_updates { Vec::new() } else { vec![branch] }
            }
            _ => Vec::new(),
        }
    }

    /// Whether taking in `source` only brings `branch` up to date with its remote.
    fn is_counterpart(&self, source: &RefName, branch: &RefName) -> bool {
        let Some(source) = source.known() else { return false };
        let name = source.strip_prefix(BRANCHES).unwrap_or(source);
        matches!(source, "HEAD" | "FETCH_HEAD" | "@{u}" | "@{upstream}" | "@{push}")
            || branch.known() == Some(name)
            || self
                .remote_branch(source)
                .is_some_and(|it| it == "HEAD" || branch.known() == Some(it))
    }

    /// Says whether the command works, if it is one that changes the branch. One that
    /// `must_succeed` is taken to, since nothing that follows it would run otherwise.
    pub(super) fn apply(
        &mut self,
        act: &BranchAct,
        occasion: Occasion,
        must_succeed: bool,
    ) -> Option<bool> {
        let (next, works) = match &act.step {
            BranchStep::Leave => (Head::Free, true),
            BranchStep::Switch(name) => self.switch(name, act.may_know_more),
            BranchStep::Create { name, tracks, is_forced, switches } => {
                let is_taken = |name| !is_forced && !must_succeed && self.has_branch(name);
                let works = !name.known().is_some_and(is_taken);
                if works {
                    self.create(name, tracks.as_deref());
                }
                if !switches {
                    return None;
                }
                (new_branch(name), works)
            }
            other => {
                self.edit(other);
                return None;
            }
        };
        if works || must_succeed {
            self.previous = std::mem::replace(&mut self.head, next);
            match occasion {
                Occasion::Always => self.fallbacks.clear(),
                Occasion::AfterGit | Occasion::Never => {}
                _ if self.fallbacks.contains(&self.previous) => {}
                _ if self.fallbacks.len() >= POSSIBLE_BRANCHES => {
                    self.fallbacks = vec![Head::Branch(RefName::unknown())];
                }
                Occasion::AfterOther | Occasion::Instead => {
                    self.fallbacks.push(self.previous.clone());
                }
            }
        }
        Some(works || must_succeed)
    }

    /// Where a switch to `name` leads, and whether git can get there.
    fn switch(&mut self, name: &RefName, may_know_more: bool) -> (Head, bool) {
        let branch = Head::Branch(name.clone());
        let Some(name) = name.known() else { return (branch, true) };
        let is_id = name.len() >= 7 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
        match name {
            "-" | "@{-1}" => (self.previous.clone(), true),
            "HEAD" | "@" => (self.head.clone(), true),
            _ if name.starts_with("@{-") => (Head::Branch(RefName::unknown()), true),
            _ if self.has_branch(name) => (branch, true),
            _ if is_id || name.contains(['~', '^', '{']) => (Head::Free, true),
            _ if ["", "refs/tags/", REMOTES].iter().any(|kind| self.has_ref(kind, name)) => {
                (Head::Free, true)
            }
            _ if self.remote_branches().any(|known| known == name) => {
                self.changed.insert(name.to_owned(), true);
                (branch, true)
            }
            _ => (branch, may_know_more || self.stored().is_none()),
        }
    }

    fn create(&mut self, name: &RefName, tracks: Option<&str>) {
        let Some(name) = name.known() else { return };
        if let Some(upstream) = tracks.and_then(|start| self.remote_branch(start)) {
            self.upstreams.insert(name.to_owned(), upstream.to_owned());
        }
        self.changed.insert(name.to_owned(), true);
    }

    /// The steps that check nothing out.
    fn edit(&mut self, step: &BranchStep) {
        match step {
            BranchStep::Delete(names) => {
                self.changed.extend(names.iter().map(|it| (it.clone(), false)))
            }
            BranchStep::Rename { old, new } => {
                let current = self.current_name();
                if old.is_none() || *old == current {
                    self.head = new_branch(new);
                }
                self.changed.extend(old.clone().or(current).map(|old| (old, false)));
                self.create(new, None);
            }
            BranchStep::Track { branch, upstream } => {
                if let Some(branch) = branch.clone().or_else(|| self.current_name()) {
                    self.create(&RefName::Known(branch), Some(upstream));
                }
            }
            _ => {}
        }
    }
}

/// Whoever makes a branch under a computed name is not making a protected one.
fn new_branch(name: &RefName) -> Head {
    if *name == RefName::unknown() { Head::Free } else { Head::Branch(name.clone()) }
}
