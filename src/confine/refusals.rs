//! What the user and the log hear of a refusal.

use std::collections::HashSet;
use std::sync::Mutex;
use std::time::SystemTime;

use crate::classify;
use crate::gate::Gate;
use crate::model::{Call, Decision, Finding};
use crate::state::{LogRecord, log};
use crate::system::limits::exec::{LOGGED_REFUSALS, REFUSAL_CHARS, SHOWN_REFUSALS};
use crate::system::{escape, locked};

/// Stands for the harness in the log.
const SOURCE: &str = "exec";
const NEEDS_APPROVAL: &str = "That needs approval, which only a command that names it can ask for.";

pub(super) struct Refusals<'a> {
    gate: &'a Gate,
    call: &'a Call,
    tally: Mutex<Tally>,
}

#[derive(Default)]
struct Tally {
    /// The actions that have been logged. Programs try again, and each is reported once.
    logged: HashSet<String>,
    unlogged: usize,
    log_has_failed: bool,
}

impl<'a> Refusals<'a> {
    pub(super) fn new(gate: &'a Gate, call: &'a Call) -> Self {
        Self { gate, call, tally: Mutex::default() }
    }

    /// Logs that `program` was refused an access, and gives the lines to show.
    pub(super) fn note(&self, program: &str, finding: &Finding) -> Vec<String> {
        let mut tally = locked(&self.tally);
        if tally.logged.contains(&finding.action) {
            return Vec::new();
        }
        if tally.logged.len() == LOGGED_REFUSALS {
            tally.unlogged += 1;
            return Vec::new();
        }
        let mut lines = Vec::new();
        if tally.logged.len() < SHOWN_REFUSALS {
            lines.push(self.line(program, finding));
        } else if tally.logged.len() == SHOWN_REFUSALS {
            lines.push("WARD: further accesses are being refused; `weave log` has them.".into());
        }
        tally.logged.insert(finding.action.clone());
        if let Err(error) = self.log(program, &finding.action, Some(finding))
            && !std::mem::replace(&mut tally.log_has_failed, true)
        {
            lines.push(format!("weave: refusals are not being logged: {error}"));
        }
        lines
    }

    /// Logs how many refusals had no line of their own.
    pub(super) fn close(&self) {
        let unlogged = std::mem::take(&mut locked(&self.tally).unlogged);
        if unlogged > 0 {
            // A log that fails has been reported with the first refusal.
            let _ = self.log("weave", &format!("{unlogged} further refused accesses"), None);
        }
    }

    pub(super) fn log(
        &self,
        tool: &str,
        subject: &str,
        why: Option<&Finding>,
    ) -> std::io::Result<()> {
        let record = LogRecord {
            time: SystemTime::now(),
            decision: Decision::Deny,
            harness: SOURCE.to_owned(),
            tool: cut(tool),
            subject: cut(subject),
            project: self.gate.project().to_string_lossy().into_owned(),
            cwd: self.call.cwd.to_string_lossy().into_owned(),
            conversation: None,
            call_id: None,
            policies: Vec::new(),
            meaning: None,
            rule: why.and_then(|finding| finding.rule.clone()),
            severity: why.map(|finding| finding.severity),
            approval: None,
            ran: None,
            asked: None,
            incident: Vec::new(),
            replay: None,
            granted: false,
        };
        log::append(self.gate.host(), &record)
    }

    fn line(&self, program: &str, finding: &Finding) -> String {
        let mut sentences = vec![format!("WARD: refused: `{program}` may not {}.", finding.action)];
        if let Some(rule) = &finding.rule {
            sentences.push(format!("Rule: {}.", rule.describe(self.gate.host())));
            sentences.extend(rule.reason.as_ref().map(|why| why.replace(['\n', '\t'], " ")));
        }
        match &finding.advice {
            Some(advice) => sentences.push(advice.clone()),
            None if finding.decision == Decision::Ask => sentences.push(NEEDS_APPROVAL.to_owned()),
            None => {}
        }
        if let Some(line) = &finding.allowing {
            sentences.push(format!("The user can allow it by adding {line}."));
        }
        escape(&cut(&sentences.join(" "))).into_owned()
    }
}

/// Masking comes before the cut, which could leave half a secret unrecognised.
fn cut(text: &str) -> String {
    classify::mask(&classify::without_documents(text)).chars().take(REFUSAL_CHARS).collect()
}
