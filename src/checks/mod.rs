//! Checks and notes: what a policy runs for the model, and what it tells it.

mod edits;
mod findings;
mod jobs;
mod memory;
mod notes;
mod process;
mod read_first;
mod scope;
mod turn;

use std::cell::RefCell;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use serde_json::Value;

use self::edits::Edits;
use self::memory::Memory;
use crate::analysis;
use crate::gate::Gate;
use crate::model::{Answer, Call, Decision, Effect, Event, EventKind, Request};
use crate::policy::Moment;
use crate::policyset::Layer;
use crate::system::limits::checks::{CLOCK_TICK, READ_TRIES};
use crate::system::limits::state::SEARCH_TIME;
use crate::system::survey::LazySurvey;
use crate::system::{Budget, clock, escape};

pub(crate) use self::read_first::hold_back;

/// Does the checks' and notes' part in one event.
pub(crate) struct Attendant<'a> {
    pub(crate) gate: &'a Gate,
    pub(crate) request: &'a Request,
    /// Before a call: what the gate has found it to do.
    pub(crate) effects: &'a [Effect],
    /// Nothing is run, written or used up.
    pub(crate) dry_run: bool,
    pub(crate) survey: &'a LazySurvey<'a>,
    /// After a call: when and in which directory it began, if that is known.
    pub(crate) outset: &'a dyn Fn(&Call) -> Option<(SystemTime, PathBuf)>,
    /// Hears how long the next step may take, before one that outlasts a decision.
    pub(crate) needs: &'a dyn Fn(Duration),
    /// The words to put before a check's own, where the agent's shell calls are confined.
    pub(crate) launcher: &'a dyn Fn() -> io::Result<Vec<OsString>>,
    pub(crate) said: RefCell<Said>,
}

/// What is added to the answer.
#[derive(Default)]
pub(crate) struct Said {
    to_model: Vec<String>,
    to_user: Vec<String>,
}

/// The policies that this process has come upon.
struct Layers<'a> {
    own: &'a [Layer],
    nested: Vec<Arc<Layer>>,
}

impl<'a> Layers<'a> {
    fn of(gate: &'a Gate) -> Self {
        Self { own: gate.layers(), nested: gate.policies().reached() }
    }

    fn iter(&self) -> impl Iterator<Item = &Layer> + Clone {
        self.own.iter().chain(self.nested.iter().map(Arc::as_ref))
    }

    fn have_checks(&self, moment: Moment) -> bool {
        self.iter().flat_map(|layer| &layer.policy.checks).any(|check| check.moment == moment)
    }

    fn have_notes(&self) -> bool {
        self.iter().any(|layer| !layer.policy.notes.is_empty())
    }
}

fn takes_part(layer: &Layer) -> bool {
    !layer.policy.checks.is_empty() || !layer.policy.notes.is_empty()
}

fn budget(gate: &Gate) -> Budget {
    Budget::until(Instant::now() + SEARCH_TIME).with_git(gate.host())
}

/// Reads the policies of the packages that `dir` lies in.
fn reach(gate: &Gate, dir: &Path) {
    if gate.policies().nests {
        gate.policies().nested_above(dir);
    }
}

impl Attendant<'_> {
    pub(crate) fn add_to(self, answer: &mut Answer) {
        match &self.request.event {
            Event::PreTool(call) => self.before_call(call, answer),
            Event::Permission(_) | Event::Other(_) => {}
            event if self.has_work() => self.attend(event),
            _ => {}
        }
        let Said { to_model, to_user } = self.said.take();
        append(answer.notice_mut(), to_user, "\n");
        let for_model = match answer {
            Answer::Stop { go_on, .. } => Some(go_on),
            _ => answer.context_mut(),
        };
        if let Some(text) = for_model {
            append(text, to_model, "\n\n");
        }
    }

    /// Whether any policy has checks or notes, those of packages that were met earlier included.
    fn has_work(&self) -> bool {
        for dir in self.recall().iter().flat_map(|memory| &memory.packages) {
            reach(self.gate, dir.as_ref());
        }
        Layers::of(self.gate).iter().any(takes_part)
    }

    fn attend(&self, event: &Event) {
        match event {
            Event::PostTool { call, output, failed } => self.after_call(call, output, *failed),
            Event::Prompt { from_user, text } => {
                if *from_user {
                    self.begin_turn();
                }
                if *from_user || self.request.subagent.is_some() {
                    let can_carry = self.request.abilities.context_at_prompt;
                    self.deliver(notes::for_prompt(self.gate, text), can_carry);
                }
            }
            Event::SessionStart { after_compaction: false } => self.start(),
            Event::SessionStart { after_compaction: true } => self.after_compaction(),
            Event::Stop { sent_back } => self.end_turn(*sent_back),
            Event::PreCompact => self.before_compaction(),
            Event::PreTool(_) | Event::Permission(_) | Event::Other(_) => {}
        }
        if !self.gate.has_policy() {
            self.remember(|memory| memory.last_event = Some(SystemTime::now()));
            clock::await_file_clock(CLOCK_TICK);
        }
    }

    fn before_call(&self, call: &Call, answer: &Answer) {
        let Answer::PreTool(before) = answer else { return };
        let layers = Layers::of(self.gate);
        if before.decision == Decision::Deny || !layers.iter().any(takes_part) {
            return;
        }
        let (effects, abilities) = (self.effects, &self.request.abilities);
        edits::mark_start(effects);
        let is_followed = abilities.events.contains(&EventKind::PostToolUse);
        // The user may yet refuse a call that is asked about, so its notes come after it.
        if layers.have_notes() && (before.decision == Decision::Allow || !is_followed) {
            let due = notes::for_call(self.gate, &layers, call, effects);
            let can_carry = abilities.context_before_call && before.decision == Decision::Allow;
            self.deliver(notes::worded(self.gate, &due), can_carry);
        }
        self.note_tries(&layers, call, effects, if is_followed { READ_TRIES } else { 1 });
    }

    fn after_call(&self, call: &Call, output: &Value, failed: bool) {
        // The harness reports the directory that a command ended in.
        let (since, call) = match (self.outset)(call) {
            Some((time, cwd)) => (Some(time), &Call { cwd, ..call.clone() }),
            None if self.gate.has_policy() => (None, call),
            None => (self.recall().and_then(|memory| memory.last_event), call),
        };
        let effects = analysis::effects(call, self.gate.host(), &budget(self.gate));
        let Edits { written, deleted } = self.edits(call, &effects, since, failed);
        for dir in written.iter().filter_map(|file| file.real.parent()) {
            reach(self.gate, dir);
        }
        let layers = Layers::of(self.gate);
        if layers.have_notes() {
            self.note_reads(&layers, call, &effects, output, failed);
            let mut due = notes::for_commands(&layers, call, &effects);
            due.extend(self.note_changes(&layers, written.iter().chain(&deleted)));
            self.deliver(notes::worded(self.gate, &due), self.request.abilities.context_after_call);
        }
        if layers.have_checks(Moment::AtTurnEnd) {
            self.add_to_turn(&written);
        }
        let failures = self.run_checks(&layers, Moment::AfterEdit, &written);
        self.report(&failures, self.request.abilities.context_after_call);
    }

    fn start(&self) {
        // With no id, nothing else tells one conversation from the next.
        let is_new = self.request.conversation.is_none();
        self.remember(|memory| {
            if is_new {
                *memory = Memory::default();
            }
        });
        let layers = Layers::of(self.gate);
        self.tell_untrusted(layers.iter().filter(|layer| !self.trusts(layer)));
        if !self.request.abilities.events.contains(&EventKind::PromptSubmit) {
            self.begin_turn();
        }
    }

    fn tell_model(&self, text: String) {
        self.said.borrow_mut().to_model.push(text);
    }

    fn tell_user(&self, sentence: &str) {
        let line = format!("WARD: {}", escape(sentence));
        let told = &mut self.said.borrow_mut().to_user;
        if !told.contains(&line) {
            told.push(line);
        }
    }
}

fn append(text: &mut Option<String>, more: Vec<String>, between: &str) {
    if !more.is_empty() {
        *text = Some(Vec::from_iter(text.take().into_iter().chain(more)).join(between));
    }
}
