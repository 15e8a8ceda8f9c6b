//! What is kept about one conversation.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Exchange;
use super::allowance::Allowance;
use super::counters::Counters;
use crate::model::{Citation, Request};
use crate::state::{self, Shelved};

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Ledger {
    pub(crate) harness: String,
    pub(crate) conversation: Option<String>,
    pub(crate) project: String,
    /// Set by `block_further`.
    pub(super) block: Option<Block>,
    /// What is wrong, if this ledger took the place of a damaged one, which may have held a block.
    pub(super) lost: Option<String>,
    /// For the policies that bind every call.
    pub(super) counters: Counters,
    /// For each nested policy, by its path. They count only the calls that it binds.
    #[serde(default)]
    pub(super) nested: BTreeMap<String, Counters>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Block {
    /// The action that was denied.
    pub(super) cause: String,
    pub(super) rule: Citation,
}

impl Shelved for Ledger {
    const SHELF: &str = "conversations";

    fn must_last(&self) -> bool {
        self.is_blocked()
    }
}

impl Ledger {
    pub(crate) fn is_blocked(&self) -> bool {
        self.block.is_some()
    }

    /// Lifts the block and gives every limit its whole allowance again.
    pub(crate) fn reset(&mut self) {
        (self.block, self.lost) = (None, None);
        for counters in self.all_counters() {
            counters.reset();
        }
    }

    fn all_counters(&mut self) -> impl Iterator<Item = &mut Counters> {
        self.nested.values_mut().chain([&mut self.counters])
    }

    pub(super) fn counters_for(&mut self, allowance: &Allowance, of: &Request) -> &mut Counters {
        let Some(policy) = &allowance.nested else { return &mut self.counters };
        self.nested.entry(policy.clone()).or_insert_with(|| {
            // The last prompt was not noted for a policy that no call had reached.
            let mut counters = Counters::default();
            counters.new_prompt(of);
            counters
        })
    }
}

impl Exchange<'_> {
    pub(super) fn has_ledger(&self) -> bool {
        self.shelf::<Ledger>().holds(&state::conversation_key(self.request))
    }

    /// Changes the conversation's ledger. The user hears if it was damaged or cannot be saved.
    pub(super) fn keep(&self, change: impl FnOnce(&mut Ledger)) {
        let saved = self.shelf().update(&state::conversation_key(self.request), |slot, damage| {
            let ledger = slot.get_or_insert_with(|| Ledger {
                harness: self.request.harness.to_owned(),
                conversation: self.request.conversation.clone(),
                project: self.request.project.to_string_lossy().into_owned(),
                ..Ledger::default()
            });
            if let Some(damage) = damage {
                let lost = format!("this conversation's counts and any block are lost: {damage}.");
                self.tell(&lost);
                ledger.lost = Some(lost);
            }
            change(ledger);
        });
        if let Err(error) = saved {
            self.tell_unsaved("limits and blocks are not being kept", &error);
        }
    }

    /// Changes each of the conversation's counters, if it has any use for them.
    pub(super) fn count(&self, change: impl Fn(&mut Counters)) {
        if Allowance::of(self.gate.layers()).is_some() || self.has_ledger() {
            self.keep(|ledger| {
                for counters in ledger.all_counters() {
                    change(counters);
                }
            });
        }
    }

    /// Like [`Self::tell`], but once in a conversation.
    pub(super) fn tell_once(&self, ledger: &mut Ledger, sentence: &str) {
        if ledger.counters.told.insert(format!("WARD: {sentence}")) {
            self.tell(sentence);
        }
    }
}
