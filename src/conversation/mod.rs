//! What spans the calls of one conversation.

use crate::event::{Answer, Request};
use crate::gate::Gate;
use crate::verdict::{Decision, Verdict};

/// The answer to one event. Before a call, `verdict` is what the rules say to it.
pub(crate) fn respond(
    _gate: &Gate,
    request: &Request,
    verdict: Option<Verdict>,
    _dry_run: bool,
) -> Answer {
    let Verdict { decision, reason, .. } = verdict.unwrap_or_default();
    let decision =
        if decision == Decision::Ask && !request.can_ask { Decision::Deny } else { decision };
    Answer { decision, reason, ..Answer::default() }
}
