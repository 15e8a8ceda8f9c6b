//! What keeps a policy's checks and notes from working here.

use std::time::Instant;

use super::Diagnosis;
use crate::engine::extended;
use crate::gate::Gate;
use crate::state::trust;
use crate::system::limits::state::SEARCH_TIME;
use crate::system::{Budget, files};

pub(crate) fn obstacles(gate: &Gate) -> Vec<Diagnosis> {
    let (policies, host) = (gate.policies(), gate.host());
    if gate.has_policy() || files::repository_root(gate.project()).is_some() {
        // The hook tells of a package's checks that are not found in time, once they are due.
        let _ = extended::reach_all(policies, &Budget::until(Instant::now() + SEARCH_TIME));
    }
    let (nested, mut findings) = (policies.reached(), Vec::new());
    for layer in gate.layers().iter().chain(nested.iter().map(AsRef::as_ref)) {
        let policy = host.shorten(&layer.path);
        if !trust::holds(policies, layer) {
            let message = format!("the checks in {policy} are not trusted, so they do not run");
            findings.push(Diagnosis::warning(message, "`weave trust` shows them, and asks."));
        }
        for file in layer.policy.notes.iter().flat_map(|note| &note.read_first) {
            let path = host.absolute(layer.dir(), &file.value);
            // A policy for every project may name a file that only some have.
            if let (Err(error), false) = (files::open(&path), layer.is_standing()) {
                let (line, path) = (file.at.line, host.shorten(&path));
                let message = format!("{policy}:{line}: no call waits for {path}: {error}");
                let fix = "`readFirst` names a file, from the policy's directory.";
                findings.push(Diagnosis::warning(message, fix));
            }
        }
    }
    findings
}
