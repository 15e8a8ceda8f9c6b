//! One policy among those that apply, with its matchers.

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::model::{Citation, Decision, Op};
use crate::policy::{FileRule, Policy, Rule, Section};
use crate::policyset::discovery::LoadProblem;
use crate::policyset::matchers::Matchers;
use crate::policyset::{Anchor, PathPattern, Preset, UrlPattern};
use crate::system::path;

/// Where a policy was found.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Tier {
    /// `--policy`, `WEAVE_WARD_PATH`, or handed to the library.
    Explicit,
    Project,
    /// `~/.claude/WARD.md`, which holds only where a project has no policy.
    Fallback,
    User,
    System,
}

#[derive(Debug)]
pub(crate) struct Layer {
    /// What reasons call it: its file, or `preset:NAME`.
    pub(crate) path: PathBuf,
    /// That of its [root](Self::root), so an extended policy is trusted no further than that.
    pub(crate) tier: Tier,
    pub(crate) policy: Policy,
    pub(crate) anchor: Anchor,
    /// Absent for a policy that applies by itself.
    pub(crate) extended: Option<Extended>,
    /// The strictest `unresolved` of the policies with the same root, unless that allows.
    pub(crate) shared_unresolved: Option<(Decision, Citation)>,
    pub(super) matchers: Matchers,
}

/// How a policy comes to apply through `extends`.
#[derive(Debug)]
pub(crate) struct Extended {
    pub(crate) named_by: PathBuf,
    pub(super) root: PathBuf,
    pub(crate) preset: Option<Preset>,
}

impl Layer {
    pub(crate) fn new(path: PathBuf, tier: Tier, policy: Policy, anchor: Anchor) -> Self {
        let (extended, shared_unresolved, matchers) = Default::default();
        Self { path, tier, policy, anchor, extended, shared_unresolved, matchers }
    }

    /// The policy that applies by itself and extends this one, directly or not; else this one.
    pub(crate) fn root(&self) -> &Path {
        self.extended.as_ref().map_or(&self.path, |extended| &extended.root)
    }

    /// A preset has none.
    pub(crate) fn file(&self) -> Option<&Path> {
        match &self.extended {
            Some(Extended { preset: Some(_), .. }) => None,
            _ => Some(&self.path),
        }
    }

    /// Where its relative patterns start, which for an extended policy is where its root's do.
    pub(crate) fn dir(&self) -> &Path {
        &self.anchor.dir
    }

    /// Whether the user or the machine's administrator stands behind it, and not a project.
    pub(crate) fn is_standing(&self) -> bool {
        matches!(self.tier, Tier::User | Tier::System)
    }

    /// What its own `unresolved` says, and where.
    pub(crate) fn own_unresolved(&self) -> Option<(Decision, Citation)> {
        let stated = self.policy.unresolved?;
        Some((stated.value, self.cite(format!("unresolved: {}", stated.value), stated.at.line)))
    }

    /// In a policy that spans projects, a name with no slash is restricted in every directory.
    pub(super) fn restricted_path(&self, text: &str) -> PathPattern {
        // Its writer cannot know in which of a repository's directories an agent starts.
        if self.is_standing() && Path::new(text).starts_with("./.git") {
            let anchor = Anchor { dir: self.anchor.worktrees.own.clone(), ..self.anchor.clone() };
            return PathPattern::new(text, &anchor).restricting();
        }
        let pattern = PathPattern::new(text, &self.anchor).restricting();
        let spans_projects = matches!(self.tier, Tier::Fallback | Tier::User | Tier::System);
        if spans_projects && pattern.floats { pattern.with_base(PathBuf::new()) } else { pattern }
    }

    /// Whether `rule` was written to open any project for changes, and the project is the home.
    pub(super) fn opens_the_home(&self, rule: &Rule<FileRule>) -> bool {
        let Anchor { dir, home, .. } = &self.anchor;
        self.is_standing()
            && rule.decision == Decision::Allow
            && matches!(rule.subject.op, Some(Op::Write | Op::Delete))
            && rule.subject.path == "./**"
            && dir.file_name() == home.file_name()
            && *dir == path::resolve(home)
    }

    /// A warning for each network pattern that can match nothing.
    pub(crate) fn bad_urls(&self) -> Vec<LoadProblem> {
        let mut problems = Vec::new();
        for rule in self.policy.network.iter().flat_map(|section| &section.rules) {
            for url in [&rule.subject.url].into_iter().chain(&rule.except) {
                let Err(cause) = UrlPattern::new(url) else { continue };
                let (path, line) = (self.path.clone(), Some(rule.at.line));
                let cause = format!("`{url}` can never match: {cause}");
                problems.push(LoadProblem { path, line, cause, broken: false });
            }
        }
        problems
    }

    /// Points at this policy, or at a line of it.
    pub(crate) fn cite(&self, text: String, line: impl Into<Option<u32>>) -> Citation {
        Citation { text, file: Some(self.path.clone()), line: line.into(), reason: None }
    }
}

/// What holds where no rule of `section` matches; `unstated` is that of a section with no default.
pub(crate) fn default_of<T>(section: &Section<T>, unstated: Decision) -> Decision {
    match &section.default {
        _ if section.broken => Decision::Allow,
        Some(stated) => stated.value,
        None if section.defers => Decision::Allow,
        None => unstated,
    }
}
