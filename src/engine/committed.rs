//! `when: committed`: git is asked only about a file that such a rule matches.

use std::path::Path;
use std::time::Instant;

use super::file::FileJudge;
use crate::model::{Decision, Finding};
use crate::policy::Condition;
use crate::policyset::{Layer, PathRule, PolicySet};
use crate::system::FileNames;
use crate::system::git::Git;
use crate::system::limits::DEADLINE;

const ADVICE: &str = "Leave committed files here as they are, and put the change into a new one.";

fn is_for_committed(rule: &PathRule) -> bool {
    rule.when == Some(Condition::Committed)
}

impl FileJudge<'_> {
    /// `None` if git does not say.
    fn is_committed(&self, file: &FileNames) -> Option<bool> {
        if file.is_partial() {
            return Some(false);
        }
        self.judge.budget.git.is_committed(file, self.judge.volume)
    }

    /// Whether `rule`, which matches `file`, is for committed files and this is not known to be one.
    pub(super) fn spares_as_new(&self, rule: &PathRule, file: &FileNames) -> bool {
        is_for_committed(rule) && self.is_committed(file) != Some(true)
    }

    /// For a name that is only known in part: whether `rule` is for committed files, and matches
    /// none that the name could be.
    pub(super) fn spares_all_as_new(&self, rule: &PathRule, file: &FileNames) -> bool {
        if !is_for_committed(rule) {
            return false;
        }
        let (volume, top) = (self.judge.volume, &self.judge.policies.top);
        let dir = if top.starts_with(&file.real) { top } else { &file.real };
        let Some(names) = self.judge.budget.git.committed_around(dir, volume) else { return false };
        let (start, end) = (&file.real_key.start, file.real_key.end.as_deref().unwrap_or(""));
        let mut fitting =
            names.iter().filter(|name| name.starts_with(start) && name.ends_with(end));
        !fitting.any(|name| rule.holds(|pattern| pattern.matches_key(&volume.key(Path::new(name)))))
    }

    /// The `ruling` of the rule that is `binding`, with what rules for committed files add to it.
    pub(super) fn with_committed(
        &self,
        ruling: Finding,
        binding: Option<&PathRule>,
        layer: &Layer,
        file: &FileNames,
    ) -> Finding {
        if binding.is_some_and(is_for_committed) {
            let has_reason = ruling.rule.as_ref().is_some_and(|rule| rule.reason.is_some());
            return if has_reason { ruling } else { ruling.advising(ADVICE) };
        }
        let is_open = |rule: &PathRule| {
            is_for_committed(rule) && rule.meets(file) && self.is_committed(file).is_none()
        };
        if ruling.objects() || !layer.restricting(self.op).iter().any(is_open) {
            return ruling;
        }
        let advice = "Git did not say whether it is committed; tell the user.";
        Finding::unresolved(layer, Decision::Ask).advising(advice)
    }
}

/// For a question to the bare format, which has no call whose git it could ask.
pub(super) fn may_bind(rule: &PathRule, file: &FileNames, policies: &PolicySet) -> bool {
    if !is_for_committed(rule) {
        return true;
    }
    let git = Git::new(Some(&policies.host), Instant::now() + DEADLINE);
    git.is_committed(file, &policies.volume).unwrap_or(rule.restricts())
}
