//! What checks and notes keep about one conversation.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::{Attendant, takes_part};
use crate::gate::Gate;
use crate::model::{Event, Request};
use crate::state::{self, Shelf, Shelved};
use crate::system::limits::state::RECENT_CALLS;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Memory {
    /// The directories of the nested policies that have checks or notes. No path leads to them
    /// at a prompt, or when a file is read for them elsewhere.
    pub(super) packages: BTreeSet<String>,
    /// When the last event was over. Only kept where no policy binds every call, since a call's
    /// start is then not logged.
    pub(super) last_event: Option<SystemTime>,
    /// By a subagent's id, which for the main agent is empty.
    agents: BTreeMap<String, Knowledge>,
    /// The paths with a note that were changed.
    pub(super) noted: BTreeSet<String>,
    /// The files that this turn's calls wrote.
    pub(super) written: BTreeSet<String>,
    /// The failures that sent the agent back, until it makes another call.
    pub(super) unmended: Option<Unmended>,
    /// This turn's latest runs of checks, so that a second hook does not repeat one.
    pub(super) runs: VecDeque<u64>,
    /// What the user hears only once.
    told: BTreeSet<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Unmended {
    /// Of the changed files, as the checks left them.
    pub(super) versions: u64,
    /// A line for the user on each failure.
    pub(super) lines: Vec<String>,
}

/// What one agent has been given. A subagent starts with nothing.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Knowledge {
    /// By their ids.
    pub(super) notes: BTreeMap<String, KeptNote>,
    /// The `readFirst` files that it has read.
    pub(super) read: BTreeSet<String>,
    /// How often it has set out to read each of them.
    pub(super) tries: BTreeMap<String, u32>,
    /// How many of its calls `readFirst` has denied.
    pub(super) held_back: u64,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct KeptNote {
    pub(super) text: String,
    pub(super) stage: Stage,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Stage {
    /// For the next event that can carry it.
    Waiting,
    Given,
    /// It was given before a compaction.
    Forgotten,
}

impl Shelved for Memory {
    const SHELF: &str = "checks";
}

impl Memory {
    pub(super) fn agent(&mut self, request: &Request) -> &mut Knowledge {
        self.agents.entry(request.subagent.clone().unwrap_or_default()).or_default()
    }

    /// Adds those that this process has come upon.
    pub(super) fn add_packages(&mut self, gate: &Gate) {
        let nested = gate.policies().reached();
        let packages = nested.iter().filter(|layer| takes_part(layer));
        self.packages.extend(packages.map(|layer| layer.dir().display().to_string()));
    }

    /// False if this run has been claimed before.
    pub(super) fn claim(&mut self, run: u64) -> bool {
        if self.runs.contains(&run) {
            return false;
        }
        self.runs.truncate(RECENT_CALLS);
        self.runs.push_front(run);
        true
    }
}

impl Attendant<'_> {
    pub(super) fn shelf<T: Shelved>(&self) -> Shelf<T> {
        Shelf::new(self.gate.host(), self.dry_run)
    }

    /// A damaged memory is reported when it is next changed.
    pub(super) fn recall(&self) -> Option<Memory> {
        self.shelf().get(&state::conversation_key(self.request)).ok()?
    }

    /// Changes the memory. If that cannot be kept, `change` runs all the same and the user is told.
    pub(super) fn remember(&self, change: impl FnOnce(&mut Memory)) {
        let saved = self.shelf().update(&state::conversation_key(self.request), |slot, damage| {
            if let Some(damage) = damage {
                self.tell_user(&format!("notes may come again, since {damage}."));
            }
            let memory: &mut Memory = slot.get_or_insert_default();
            change(memory);
            memory.add_packages(self.gate);
        });
        if let Err(error) = saved {
            let place = self.gate.host().shorten(&self.gate.host().state_dir());
            self.tell_user(&format!("checks and notes can keep nothing in {place}: {error}."));
        }
    }

    /// Tells the user `sentence` once in a conversation for each `occasion`, through the model
    /// if a hook cannot.
    pub(super) fn tell_once(&self, occasion: &str, sentence: &str) {
        let id = state::fingerprint(&[occasion.as_bytes(), sentence.as_bytes()]);
        self.remember(|memory| {
            if !memory.told.insert(id) {
                return;
            }
            self.tell_user(sentence);
            // At the end of a turn, text for the model would send it back.
            if !self.request.abilities.notice && !matches!(self.request.event, Event::Stop { .. }) {
                self.tell_model(format!("WARD: tell the user this: {sentence}"));
            }
        });
    }
}
