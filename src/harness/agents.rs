//! No harness, but a digest of the rules in `AGENTS.md` for agents that have no hooks.

use super::generic;
use super::prelude::*;

pub(super) static HARNESS: Harness = Harness {
    id: "agents",
    name: "AGENTS.md",
    abilities: Abilities {
        events: &[],
        context_after_call: false,
        context_at_prompt: false,
        send_back: false,
        ..Abilities::BASIC
    },
    places: &[Project.file("AGENTS.md")],
    format: Format::Advice,
    limits: &["This is advice only: nothing stops a call."],
    ..generic::HARNESS
};
