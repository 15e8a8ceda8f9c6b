//! A tool that reads `/proc/PID/environ`, which shows what `cat` of that file would.

use std::path::Path;

use super::shell;
use crate::model::{Call, Destination, Effect, Kind, Op, Target};
use crate::system::{Budget, Host, path};

/// The hazards of those reads among `effects` that no command has made.
pub(super) fn shown(effects: &[Effect], call: &Call, host: &Host, budget: &Budget) -> Vec<Effect> {
    let mut hazards = Vec::new();
    for effect in effects {
        let file: &Path = match &effect.kind {
            Kind::File { op: Op::Read, target: Target::Path(file) } => file,
            Kind::File { op: Op::Read, target: Target::Tree(tree) } => &tree.root,
            _ => continue,
        };
        let is_shown = effect.destination == Destination::Model;
        if !file.ends_with("environ") || !is_shown || effect.origin.links().next().is_some() {
            continue;
        }
        let command =
            format!("cat {}", shellwords::escape(&path::normalize(file).to_string_lossy()));
        for found in shell::analyse(&command, &call.cwd, host, budget).effects {
            if matches!(found.kind, Kind::Hazard { .. }) {
                hazards.push(Effect { certainty: effect.certainty, ..Effect::certain(found.kind) });
            }
        }
    }
    hazards
}
