//! The proof's readers, for the capability `shell_readonly`.

use std::collections::BTreeMap;

use crate::analysis;
use crate::gate::Gate;
use crate::model::{Analysis, Call, Conduct, Effect, Kind, Role, Sketch};
use crate::policyset::Layer;
use crate::policyset::vocabulary::SHELL_READONLY;
use crate::system::Budget;

impl Gate {
    /// The effects of a call. Where a policy allows `shell_readonly`, all that a grant would take
    /// for a reader counts as one.
    pub(in crate::gate) fn analyse(&self, call: &Call, budget: &Budget) -> Analysis {
        let mut analysis = analysis::analyse(call, self.host(), budget);
        let is_other = |it: &Effect| matches!(&it.kind, Kind::Run(run) if run.role == Role::Other);
        if analysis.effects.iter().any(is_other)
            && self.layers().iter().any(allows_readers)
            && let Ok(proof) = analysis::prove(call, self.project(), self.host(), budget)
        {
            // Such a policy has relied on the shell's approval for what clients fetch.
            let most = if self.layers().iter().any(limits_requests) {
                Conduct::Reads
            } else {
                Conduct::Queries
            };
            // Of the parts with the same words, the least known one counts.
            let mut conducts: BTreeMap<&[Sketch], Conduct> = BTreeMap::new();
            for part in &proof.parts {
                let conduct = conducts.entry(&part.command.words).or_insert(part.conduct);
                *conduct = part.conduct.max(*conduct);
            }
            for effect in &mut analysis.effects {
                if let Kind::Run(run) = &mut effect.kind
                    && run.role == Role::Other
                    && effect.origin.is_spelled_out()
                    && conducts.get(run.words.as_slice()).is_some_and(|conduct| *conduct <= most)
                {
                    run.role = Role::ReadOnly;
                }
            }
        }
        analysis
    }
}

fn allows_readers(layer: &Layer) -> bool {
    layer.names().iter().any(|rule| !rule.restricts() && rule.pattern.text() == SHELL_READONLY)
}

fn limits_requests(layer: &Layer) -> bool {
    layer.policy.network.is_some()
        || layer.names().iter().any(|rule| rule.restricts() && rule.pattern.matches("http_request"))
}
