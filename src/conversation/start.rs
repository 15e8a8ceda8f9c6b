//! When a conversation starts: the digest, and what the user should know of the policy.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::{Exchange, digest, nested};
use crate::gate::Gate;
use crate::model::Answer;
use crate::policyset::Layer;
use crate::state::{self, Shelved};
use crate::system::limits::policy::FILE_BYTES;
use crate::system::limits::state::SEARCH_TIME;
use crate::system::{Budget, files};

const ERRORS_SHOWN: usize = 3;

/// The policies that a project's last conversation started with.
#[derive(Default, Serialize, Deserialize)]
struct KnownPolicies {
    /// Fingerprints by path.
    policies: BTreeMap<String, String>,
    /// What each of them meant. A policy has changed only if both differ.
    #[serde(default)]
    meanings: BTreeMap<String, String>,
}

impl Shelved for KnownPolicies {
    const SHELF: &str = "projects";
}

pub(super) fn answer(exchange: &Exchange) -> Answer {
    let gate = exchange.gate;
    if gate.has_policy() || files::repository_root(gate.project()).is_some() {
        // A policy that is not found in time still binds the calls that reach it.
        let _ = nested::reach_all(gate, &Budget::until(Instant::now() + SEARCH_TIME));
    }
    let errors = gate.errors();
    for error in errors.iter().take(ERRORS_SHOWN) {
        exchange.tell(&format!("{error}. Part of the policy does not hold; run `weave validate`."));
    }
    let has_policy = gate.has_policy() || !nested::reached(gate).is_empty();
    if has_policy || !errors.is_empty() {
        let saved = exchange.shelf().update(&key(gate), |known, damage| {
            if let Some(damage) = damage {
                exchange.tell(&format!("whether the policy has changed is not known: {damage}."));
            }
            *known = Some(compare(exchange, known.as_ref()));
        });
        if let Err(error) = saved {
            exchange.tell_unsaved("changes of the policy are not being noted", &error);
        }
    }
    let context = if has_policy { Some(digest(gate)) } else { None };
    Answer::SessionStart { context, notice: exchange.notice() }
}

fn key(gate: &Gate) -> String {
    state::fingerprint(&[gate.project().as_os_str().as_encoded_bytes()])
}

fn meaning(layer: &Layer) -> String {
    format!("{:016x}", layer.policy.meaning())
}

/// Whether `path` is a nested policy with the rules that the last conversation started with. Most
/// calls do not read such a policy, so nothing later is known of it.
pub(super) fn is_nested_as_at_start(exchange: &Exchange, path: &Path) -> bool {
    let nested = nested::reached(exchange.gate);
    let Some(layer) = nested.iter().find(|layer| layer.path == path) else { return false };
    let Ok(Some(known)) = exchange.shelf::<KnownPolicies>().get(&key(exchange.gate)) else {
        return false;
    };
    known.meanings.get(&*path.to_string_lossy()) == Some(&meaning(layer))
}

/// Tells the user how today's policies differ from those `before`, and returns today's.
fn compare(exchange: &Exchange, before: Option<&KnownPolicies>) -> KnownPolicies {
    let gate = exchange.gate;
    for path in before.iter().flat_map(|known| known.policies.keys()) {
        nested::reach(gate, path.as_ref());
    }
    let mut now = KnownPolicies::default();
    for layer in nested::with(gate, &nested::reached(gate)) {
        let text = match layer.extended.as_ref().and_then(|extended| extended.preset) {
            Some(preset) => preset.text().into(),
            // A file that has just become unreadable shows as changed.
            None => files::read(&layer.path, FILE_BYTES.most() as u64).unwrap_or_default(),
        };
        let path = layer.path.to_string_lossy().into_owned();
        now.policies.insert(path.clone(), state::fingerprint(&[&text]));
        now.meanings.insert(path, meaning(layer));
    }
    let Some(before) = before else { return now };
    for path in now.policies.keys().chain(before.policies.keys()) {
        let what = match (before.policies.get(path), now.policies.get(path)) {
            (old, new) if old == new => continue,
            (None, _) => "has come into force",
            (_, None) => "has ceased to apply",
            _ if before.meanings.get(path) == now.meanings.get(path) => continue,
            _ => "has changed",
        };
        let path = gate.host().shorten(Path::new(path));
        exchange.tell(&format!("{path} {what} since a conversation last started here."));
    }
    now
}
