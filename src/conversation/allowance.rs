//! Behavioral Limits, as the policies set them.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::gate::Gate;
use crate::model::Citation;
use crate::policy::Limit;
use crate::policyset::Layer;

pub(super) struct Allowance {
    /// The path of the nested policy that sets it; `None` for the policies that bind every call.
    pub(super) nested: Option<String>,
    /// The lowest value of each limit, and the line that gives it.
    pub(super) limits: BTreeMap<Limit, (f64, Citation)>,
}

impl Allowance {
    /// `None` if none of these policies sets a limit.
    pub(super) fn of<'a>(layers: impl IntoIterator<Item = &'a Layer>) -> Option<Self> {
        let mut limits = BTreeMap::new();
        for layer in layers {
            for (&limit, most) in &layer.policy.limits {
                if limits.get(&limit).is_none_or(|(lowest, _)| most.value < *lowest) {
                    let rule = layer.cite(format!("{}: {}", limit.key(), most.value), most.at.line);
                    limits.insert(limit, (most.value, rule));
                }
            }
        }
        if limits.is_empty() { None } else { Some(Self { nested: None, limits }) }
    }

    /// All that bind a call which reaches these nested policies.
    pub(super) fn all(gate: &Gate, nested: &[Arc<Layer>]) -> Vec<Self> {
        let mut all = Vec::from_iter(Self::of(gate.layers()));
        for family in nested.chunk_by(|a, b| a.root() == b.root()) {
            let nested = family.first().map(|layer| layer.root().to_string_lossy().into_owned());
            all.extend(Self::of(family.iter().map(Arc::as_ref)).map(|own| Self { nested, ..own }));
        }
        all
    }

    pub(super) fn sets(&self, limit: Limit) -> bool {
        self.limits.contains_key(&limit)
    }
}
