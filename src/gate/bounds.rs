//! A command that is about to run under the kernel's watch.

use std::time::Instant;

use super::Gate;
use crate::analysis;
use crate::engine::{AccessJudge, Judge, Worded};
use crate::model::{Call, Effect, Verdict};
use crate::system::Budget;
use crate::system::limits::DEADLINE;

pub(crate) struct Bounds<'a> {
    /// What the hook would say to the command.
    pub(crate) verdict: Verdict,
    /// What the command shows.
    pub(crate) effects: Vec<Effect>,
    /// For each access that it then makes.
    pub(crate) judge: AccessJudge<'a>,
}

impl Gate {
    pub(crate) fn bounds<'a>(&'a self, call: &'a Call) -> Bounds<'a> {
        let budget = Budget::until(Instant::now() + DEADLINE).with_git(self.host());
        let analysis = analysis::analyse(call, self.host(), &budget);
        let whole = Judge::new(&self.policies, &self.guard, call, &budget, Worded::Objections);
        let verdict = whole.decide(&analysis, &|_| ());
        let judge = AccessJudge::new(&self.policies, &self.guard, call, &analysis.effects);
        Bounds { verdict, effects: analysis.effects, judge }
    }
}
