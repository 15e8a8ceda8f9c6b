//! `git_protected_branch`: git is asked where a command lands only if a policy protects a branch
//! and a rule names the hazard.

use super::Judge;
use crate::model::{Confidence, Decision, Finding, Hazard};
use crate::policyset::Glob;
use crate::system::git::{Advance, Landing, RefName};
use crate::system::path;

/// How a landing meets a protected branch.
struct Hit {
    branch: String,
    is_sure: bool,
}

impl Judge<'_> {
    pub(super) fn advance(&self, advance: &Advance) -> Option<Finding> {
        let listed = self.layers.iter().flat_map(|layer| &layer.policy.protected_branches);
        let short = |name: &str| Glob::new(name.strip_prefix("refs/heads/").unwrap_or(name));
        let protected = Vec::from_iter(listed.map(|name| short(&name.value)));
        if protected.is_empty()
            || !self.hazard(Hazard::GitProtectedBranch, None).objects()
            || self.is_scratch_commit(advance)
        {
            return None;
        }
        let landings = advance.landings(&self.budget.git).iter();
        let hits =
            landings.flat_map(|it| protected.iter().filter_map(|glob| hit(it, glob, advance)));
        let Hit { branch, is_sure } = hits.min_by_key(|hit| !hit.is_sure)?;
        let what = format!("a {} {branch}", if advance.is_push { "push to" } else { "commit on" });
        let mut finding = self.hazard(Hazard::GitProtectedBranch, Some(&what));
        if !is_sure {
            finding.decision = Decision::Ask;
            finding.confidence = Confidence::Possible;
        }
        Some(finding)
    }

    /// Whether it commits in a repository that was made for a trial, in a temporary folder.
    fn is_scratch_commit(&self, advance: &Advance) -> bool {
        let Some(top) = &advance.top else { return false };
        !advance.is_push
            && path::is_temporary(top, self.host)
            && !top.starts_with(self.host.home())
            && !top.starts_with(&self.policies.top)
            && top.join(".git").is_dir()
            && self.policies.worktrees.has_top(top) == Some(false)
    }
}

fn hit(landing: &Landing, protected: &Glob, advance: &Advance) -> Option<Hit> {
    let (name, is_sure) = match &landing.branch {
        RefName::Known(name) if !protected.matches(name) => return None,
        RefName::Known(name) if !advance.hides_names => (name.as_str(), landing.is_sure),
        RefName::Known(_) => (protected.text(), landing.is_sure),
        RefName::Partly { start, end } if !protected.could_match(start, end) => return None,
        RefName::Partly { start, .. } if !start.is_empty() => (protected.text(), false),
        RefName::Partly { .. } if advance.is_lenient => return None,
        RefName::Partly { .. } => ("a branch that is only known at run time", false),
    };
    Some(Hit { branch: name.to_owned(), is_sure })
}
