//! From a call to its effects. Nothing here knows a policy, and no part of the call is run.

mod actions;
mod arguments;
mod code;
mod environments;
mod git_files;
mod machine;
mod programs;
mod proof;
mod shell;
mod sql;

pub(crate) use self::programs::{Coverage, checks, coverage};
pub(crate) use self::proof::prove;
use crate::model::{Analysis, Call, Certainty, Effect};
use crate::system::{Budget, Host};

pub(crate) fn analyse(call: &Call, host: &Host, budget: &Budget) -> Analysis {
    let Analysis { mut effects, understood } = actions::analyse(call, host, budget);
    effects.extend(programs::removed_hooks(&effects));
    effects.extend(git_files::overwritten(&effects, &call.cwd, host));
    let hazards = effects.iter().filter_map(|effect| machine::hazard(effect, &call.cwd, host));
    effects.extend(hazards.collect::<Vec<_>>());
    let is_open =
        |effect: &Effect| effect.is_unresolved() || effect.certainty == Certainty::Possible;
    Analysis { understood: understood && !effects.iter().any(is_open), effects }
}

pub(crate) fn effects(call: &Call, host: &Host, budget: &Budget) -> Vec<Effect> {
    analyse(call, host, budget).effects
}
