//! `work_loss`: git is asked what a command would lose only if a rule names the hazard.

use super::Judge;
use crate::model::{Confidence, Decision, Finding, Hazard};
use crate::system::git::{Loss, Risk};

impl Judge<'_> {
    /// Nothing, unless a rule objects and there is something to lose.
    pub(super) fn risk(&self, risk: &Risk) -> Option<Finding> {
        if !self.hazard(Hazard::WorkLoss, None).objects() {
            return None;
        }
        let (what, in_doubt) = match risk.loss(self.budget).map(|loss| self.without_this_turn(loss))
        {
            Some(loss) if loss.is_empty() => return None,
            Some(loss) => {
                (loss.describe(&self.volume.real(&self.call.cwd), self.host), loss.in_doubt)
            }
            None => ("git did not tell weave the repository's state".to_owned(), true),
        };
        let mut finding = self.hazard(Hazard::WorkLoss, Some(&what));
        if in_doubt {
            finding.decision = Decision::Ask;
            finding.confidence = Confidence::Possible;
        }
        Some(finding)
    }

    /// What has only changed since the turn's checkpoint is saved, and the agent may drop it.
    fn without_this_turn(&self, loss: &Loss) -> Loss {
        let mut rest = loss.clone();
        if let (Some(keeper), true) = (self.keeper, self.saves()) {
            rest.changed.retain(|path| !keeper.is_new(path));
            rest.untracked.retain(|path| !keeper.is_new(path));
        }
        rest
    }
}
