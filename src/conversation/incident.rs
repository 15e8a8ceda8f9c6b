//! Incident Response: what a deny sets off.

use crate::model::{Citation, Severity};
use crate::policy::words::Keyword;
use crate::policy::{Response, ResponseKind};
use crate::policyset::Layer;

/// The responses of every policy to a deny of this severity, each with the line that asks for it.
pub(super) fn responses(layers: &[&Layer], severity: Severity) -> Vec<(ResponseKind, Citation)> {
    let mut due: Vec<(ResponseKind, Citation)> = Vec::new();
    for layer in layers {
        let threshold = layer.policy.severity_threshold.map(|threshold| threshold.value);
        let reached = |response: &&Response| Some(severity) >= response.min_severity.or(threshold);
        for Response { kind, .. } in layer.policy.on_violation.iter().filter(reached) {
            if due.iter().all(|(k, _)| *k != kind.value) {
                let rule = layer.cite(format!("onViolation: {}", kind.value.word()), kind.at.line);
                due.push((kind.value, rule));
            }
        }
    }
    due
}

/// Whether any policy can block a conversation.
pub(super) fn can_block(layers: &[&Layer]) -> bool {
    let mut responses = layers.iter().flat_map(|layer| &layer.policy.on_violation);
    responses.any(|response| response.kind.value == ResponseKind::BlockFurther)
}
