//! What spans the calls of one conversation.

mod after;
mod allowance;
mod approval;
mod before;
mod changes;
mod counters;
mod digest;
mod incident;
pub(crate) mod ledger;
mod logging;
mod nested;
mod prices;
mod redact;
mod start;
mod transcript;
mod usage;

use std::cell::RefCell;
use std::io;
use std::path::PathBuf;
use std::time::{Instant, SystemTime};

use serde_json::Value;

pub(crate) use approval::approve;
pub(crate) use digest::digest;
pub(crate) use logging::{caption, replay};

use crate::gate::Gate;
use crate::model::{Answer, Call, Event, EventKind, Request, Verdict};
use crate::state::{Shelf, Shelved};
use crate::system::escape;

/// One event on its way to an answer.
pub(crate) struct Exchange<'a> {
    pub(crate) gate: &'a Gate,
    pub(crate) request: &'a Request,
    /// Fetches the tool's input, which only an approval needs.
    pub(crate) input: &'a dyn Fn() -> Value,
    /// Nothing is written or used up.
    pub(crate) dry_run: bool,
    pub(crate) fail_closed: bool,
    /// The search for a grant ends then, with none.
    pub(crate) deadline: Instant,
    /// What the user will be told.
    pub(crate) notices: RefCell<Vec<String>>,
}

impl Exchange<'_> {
    /// Before a call, `verdict` is what the rules say to it. With none, they have no objection.
    pub(crate) fn respond(&self, verdict: Option<&Verdict>) -> Answer {
        match &self.request.event {
            Event::PreTool(call) => {
                Answer::PreTool(before::answer(self, call, verdict.unwrap_or(&Verdict::default())))
            }
            Event::PostTool { call, output, .. } => after::answer(self, call, output),
            Event::Prompt { from_user, .. } => {
                if *from_user {
                    self.count(|counters| counters.new_prompt(self.request));
                }
                Answer::Prompt { context: None, notice: self.notice() }
            }
            Event::SessionStart { .. } => start::answer(self),
            Event::Stop { .. } => Answer::neutral(EventKind::Stop, None),
            Event::PreCompact => Answer::neutral(EventKind::PreCompact, None),
            Event::Permission(call) => {
                Answer::Permission { grant: self.grants(call), notice: None }
            }
            Event::Other(kind) => Answer::neutral(*kind, None),
        }
    }

    /// Blocks, limits and the log are left to the event before the call, which can still stop it.
    fn grants(&self, call: &Call) -> bool {
        let verdict = self.gate.decide_by(call, self.deadline, &|_| ());
        matches!(self.gate.grant(call, &verdict, self.deadline), Some(Ok(_)))
    }

    /// After a call: when and in which directory it began, if the log says.
    pub(crate) fn outset(&self, call: &Call) -> Option<(SystemTime, PathBuf)> {
        let record = logging::find(self.gate, self.request, call).ok()??;
        Some((record.time, record.cwd.into()))
    }

    /// Adds a line to what the user is told.
    fn tell(&self, sentence: &str) {
        let line = format!("WARD: {}", escape(sentence));
        if !self.notices.borrow().contains(&line) {
            self.notices.borrow_mut().push(line);
        }
    }

    /// Tells the user that `consequence` follows from a failure to write state.
    fn tell_unsaved(&self, consequence: &str, error: &io::Error) {
        let host = self.gate.host();
        self.tell(&format!("{consequence} in {}: {error}.", host.shorten(&host.state_dir())));
    }

    fn notice(&self) -> Option<String> {
        let lines = self.notices.take();
        if lines.is_empty() { None } else { Some(lines.join("\n")) }
    }

    fn shelf<T: Shelved>(&self) -> Shelf<T> {
        Shelf::new(self.gate.host(), self.dry_run)
    }
}
