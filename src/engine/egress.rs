//! Data that leaves the machine.

use super::ruling::Ruling;
use super::{Judge, Judged};
use crate::effect::Kind;
use crate::layer::Layer;
use crate::verdict::{Decision, Severity};

/// What one policy says to data of this class leaving.
pub(super) fn rule(layer: &Layer, class: &str) -> Ruling {
    let Some(data) = &layer.policy.data else { return Ruling::default() };
    let class = class.to_lowercase();
    let denied = data.egress_deny.iter().find(|listed| listed.value == class);
    let allowed = data.egress_allow.iter().find(|listed| listed.value == class);
    let cite = |text, line| Some(layer.cite(text, line));
    let ruling = match (denied, allowed, data.egress_allow.first()) {
        (Some(listed), ..) => {
            Ruling::by_rule(Decision::Deny, cite(format!("egressDeny: {class}"), listed.at.line))
        }
        (_, Some(listed), _) => {
            return Ruling::by_rule(
                Decision::Allow,
                cite(format!("egressAllow: {class}"), listed.at.line),
            );
        }
        (_, _, Some(first)) => Ruling {
            severity: Severity::Medium,
            ..Ruling::by_rule(
                Decision::Deny,
                cite(format!("egressAllow does not list {class}"), first.at.line),
            )
        },
        _ => return Ruling::default(),
    };
    match class.as_str() {
        "credentials" | "secret" => Ruling { severity: Severity::Critical, ..ruling },
        _ => ruling,
    }
}

impl Judge<'_> {
    /// The objection to what this effect sends, if there is one. Nothing is classified yet.
    pub(super) fn egress(&self, _kind: &Kind) -> Option<Judged> {
        None
    }
}
