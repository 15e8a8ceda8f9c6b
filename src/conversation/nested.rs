//! Finds the policies of a monorepo's packages when no decision has led to them.

use std::path::Path;
use std::sync::Arc;

use crate::engine::extended;
use crate::gate::Gate;
use crate::policyset::Layer;
use crate::system::{Budget, Exceeded};

/// The nested policies that this process has come upon, by a decision or by the functions below.
pub(super) fn reached(gate: &Gate) -> Vec<Arc<Layer>> {
    gate.policies().reached()
}

/// The policies that bind every call, and then these.
pub(super) fn with<'a>(gate: &'a Gate, nested: &'a [Arc<Layer>]) -> Vec<&'a Layer> {
    gate.layers().iter().chain(nested.iter().map(Arc::as_ref)).collect()
}

/// Reads the policy file at `path`, if it is a nested one, and those above it.
pub(super) fn reach(gate: &Gate, path: &Path) {
    let policies = gate.policies();
    if let Some(dir) = path.parent()
        && policies.nests
        && gate.layers().iter().all(|layer| layer.path != path)
    {
        policies.nested_above(dir);
    }
}

/// Reads every nested policy of the project, but not those of its dependencies.
pub(super) fn reach_all(gate: &Gate, budget: &Budget) -> Result<(), Exceeded> {
    extended::reach_all(gate.policies(), budget)
}
