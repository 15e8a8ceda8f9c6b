//! An ask in a harness that cannot prompt: a deny that `weave approve` lifts.

use std::io;

use serde_json::{Value, json};

use super::ledger::Ledger;
use super::{Exchange, logging};
use crate::classify;
use crate::model::{Action, Call};
use crate::state::tickets::ID_LENGTH;
use crate::state::{self, PassedLimits, Shelf, Ticket};
use crate::system::Host;
use crate::system::limits::state::SHOWN_CALL_CHARS;
use crate::system::{display, own_binary};

pub(super) struct Approval<'a> {
    exchange: &'a Exchange<'a>,
    call: &'a Call,
    input: Value,
    fingerprint: String,
    pub(super) id: String,
}

impl<'a> Approval<'a> {
    pub(super) fn new(exchange: &'a Exchange<'a>, call: &'a Call) -> Self {
        let input = (exchange.input)();
        // The actions hold an unknown tool's `description`, which may well be data.
        let mut whole = json!([call.capability.name(), call.actions, input]);
        whole.sort_all_objects();
        let cwd = call.cwd.as_os_str().as_encoded_bytes();
        let fingerprint = state::fingerprint(&[whole.to_string().as_bytes(), cwd]);
        let id = fingerprint.chars().take(ID_LENGTH).collect();
        Self { exchange, call, input, fingerprint, id }
    }

    /// Changes this call's ticket. One that is damaged, or another call's, counts as none.
    fn update<R>(&self, change: impl FnOnce(&mut Option<Ticket>) -> R) -> io::Result<R> {
        self.exchange.shelf().update(&self.id, |slot, damage| {
            if let Some(damage) = damage {
                self.exchange.tell(&format!("any approval of this call is lost: {damage}."));
            }
            slot.take_if(|ticket: &mut Ticket| ticket.fingerprint != self.fingerprint);
            change(slot)
        })
    }

    /// Whether the user has approved this call. A single approval holds only if its use is saved.
    pub(super) fn redeem(&self) -> bool {
        let conversation = state::conversation_key(self.exchange.request);
        let granted = self.update(|slot| {
            slot.as_mut().is_some_and(|ticket| ticket.grant.redeem(&conversation, state::now()))
        });
        granted.unwrap_or_else(|error| {
            self.exchange.tell_unsaved("an approval does not hold unless its use is kept", &error);
            false
        })
    }

    /// Leaves the call where `weave approve` finds it, and says what the model should do, also
    /// if that failed.
    pub(super) fn request(
        &self,
        reason: Option<&str>,
        passed: PassedLimits,
    ) -> Result<String, String> {
        let Exchange { gate, request, .. } = *self.exchange;
        let whole = self.subject();
        let (subject, cut) = display::excerpt(&whole, SHOWN_CALL_CHARS, classify::mask_plain);
        let filed = self.update(|slot| {
            *slot = Some(Ticket {
                fingerprint: self.fingerprint.clone(),
                call: super::counters::fingerprint(self.call),
                asked: state::now(),
                harness: request.harness.to_owned(),
                conversation: request.conversation.clone(),
                conversation_key: state::conversation_key(request),
                tool: self.call.tool.clone(),
                cwd: self.call.cwd.to_string_lossy().into_owned(),
                subject,
                cut,
                reason: reason.unwrap_or("").to_owned(),
                passed,
                answered: false,
                // Nothing has been granted to a call that is asked about for the first time.
                grant: slot.take().map(|earlier| earlier.grant).unwrap_or_default(),
            });
        });
        if let Err(error) = filed {
            let dir = gate.host().shorten(&gate.host().state_dir());
            let why = format!("no approval can be recorded in {dir}: {error}");
            return Err(format!("This harness cannot prompt, and {why}. Tell the user."));
        }
        let ask =
            format!("Ask the user to run `{}` in their own terminal", self.command(gate.host()));
        Ok(format!("This harness cannot prompt. {ask}, and then repeat this exact call."))
    }

    /// What the user types to give it.
    pub(super) fn command(&self, host: &Host) -> String {
        format!("{} approve {}", own_binary::command(host), self.id)
    }

    /// What the call does, and then each part of its input which that leaves unsaid.
    fn subject(&self) -> String {
        let action = logging::subject(self.call);
        let mut lines = vec![action.to_string()];
        if !matches!(self.call.actions.as_slice(), [Action::Arguments(_)]) {
            spell_out("", &self.input, &action, &mut lines);
        }
        lines.join("\n")
    }
}

/// Adds a `name: value` line for each value but `shown`, with a text's lines indented below it.
fn spell_out(name: &str, value: &Value, shown: &str, lines: &mut Vec<String>) {
    let prefix = if name.is_empty() { String::new() } else { format!("{name}.") };
    let name = if name.is_empty() { "input" } else { name };
    match value {
        Value::Object(fields) => {
            for (key, value) in fields {
                spell_out(&format!("{prefix}{key}"), value, shown, lines);
            }
        }
        Value::Array(items) => {
            for (number, item) in (1..).zip(items) {
                spell_out(&format!("{prefix}{number}"), item, shown, lines);
            }
        }
        Value::String(text) if text == shown => {}
        Value::String(text) if text.contains('\n') => {
            lines.push(format!("{name}:\n    {}", text.trim_end().replace('\n', "\n    ")));
        }
        _ => lines.push(format!("{name}: {value}")),
    }
}

/// Records the user's yes to the ticket that they were shown.
pub(crate) fn approve(host: &Host, id: &str, shown: &Ticket, lasting: bool) -> io::Result<()> {
    let conversation = if lasting { Some(&shown.conversation_key) } else { None };
    Shelf::<Ticket>::new(host, false).update(id, |slot, _| match slot {
        // Ids are short, so another call could have taken this one while the user was reading.
        Some(ticket) if ticket.fingerprint == shown.fingerprint => {
            ticket.grant.give(conversation, state::now());
            ticket.answered = true;
            Ok(())
        }
        _ => Err(io::Error::other("the call changed while it was shown; try again")),
    })??;
    if shown.passed.is_empty() {
        return Ok(());
    }
    let ledgers = Shelf::<Ledger>::new(host, false);
    // A damaged ledger is an error here, and is left for the hook to find.
    ledgers.get(&shown.conversation_key)?;
    ledgers.update(&shown.conversation_key, |slot, _| {
        let Some(ledger) = slot else { return };
        if !shown.passed.limits.is_empty() {
            ledger.counters.excuse(&shown.call, &shown.passed.limits);
        }
        for (policy, limits) in &shown.passed.nested_limits {
            ledger.nested.entry(policy.clone()).or_default().excuse(&shown.call, limits);
        }
    })
}
