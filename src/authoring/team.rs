//! Warnings that depend on the other policies in force: those that one extends, and the rest.

use crate::model::{Decision, Hazard};
use crate::policy::diagnostic::{Report, quote};
use crate::policy::words::Keyword;
use crate::policy::{Diagnostic, Policy, Position, Section, SectionKind};
use crate::policyset::Glob;

/// `bases` are what `policy` extends, and `all` every policy that is in force with it.
pub(crate) fn diagnostics(policy: &Policy, bases: &[&Policy], all: &[&Policy]) -> Vec<Diagnostic> {
    let mut report = Report::default();
    let is_shared = |kind| bases.iter().flat_map(|base| &base.sections).any(|it| it.value == kind);
    let allows = [
        (SectionKind::Filesystem, hopeful_allow(&policy.filesystem)),
        (SectionKind::Network, hopeful_allow(&policy.network)),
        (SectionKind::Capabilities, hopeful_allow(&policy.capabilities)),
    ];
    for (kind, allow) in allows {
        let (Some(at), true) = (allow, is_shared(kind)) else { continue };
        let what = format!(
            "an allow cannot loosen a policy that this one extends, and with no `default` {} \
             denies all else",
            kind.word()
        );
        let fix = "add `default: deny` if that is meant; to allow more, edit a copy of that policy";
        report.warn(at, what, fix);
    }
    branches(&mut report, policy, all);
    report.finish()
}

/// The first allow of a section with no default, whose writer may expect it to be merged.
fn hopeful_allow<T>(section: &Option<Section<T>>) -> Option<Position> {
    let section = section.as_ref()?;
    if section.default.is_some() || section.broken {
        return None;
    }
    Some(section.rules.iter().find(|rule| rule.decision == Decision::Allow)?.at)
}

fn branches(report: &mut Report, policy: &Policy, all: &[&Policy]) {
    let hazard = Hazard::GitProtectedBranch.name();
    let restricting = |policy: &Policy| {
        let rules = policy.capabilities.iter().flat_map(|section| &section.rules);
        let rules = rules.filter(|rule| rule.decision != Decision::Allow);
        Vec::from_iter(rules.map(|rule| (rule.subject.to_lowercase(), rule.at)))
    };
    let mut names = all.iter().flat_map(|policy| restricting(policy));
    if let Some(first) = policy.protected_branches.first()
        && !names.any(|(name, _)| Glob::new(name).matches(hazard))
    {
        let what = format!("no rule names `{hazard}`, so these branches are not protected");
        report.warn(first.at, what, "list it under `deny` or `requireApproval` in Capabilities");
    }
    if let Some((_, at)) = restricting(policy).into_iter().find(|(name, _)| name == hazard)
        && all.iter().all(|policy| policy.protected_branches.is_empty())
    {
        let what = "no branch is protected, so this rule can never match";
        report.warn(at, what, "add `protectedBranches: [main]` in X-Weave");
    }
    for name in &policy.protected_branches {
        let fix = if name.value.starts_with("origin/") {
            "leave out the remote"
        } else if name.value.contains([' ', '~', '^', ':', '[', '{']) || name.value.starts_with('!')
        {
            "write one name or glob for each, as in `[main, release/*]`"
        } else {
            continue;
        };
        report.warn(name.at, format!("{} is not the name of a branch", quote(&name.value)), fix);
    }
}
