//! Gives the sections of a document their meaning.

mod keys;
mod outline;
mod prose;
mod rules;
mod settings;
mod values;

use super::diagnostic::Report;
use super::syntax::markdown::Document;
use super::syntax::{self, Anchors};
use super::{Located, Policy, Position};

/// The state of reading one file.
struct Reader<'a> {
    policy: Policy,
    report: Report,
    anchors: Anchors<'a>,
    /// From this line on the text may not be meant as policy, so only what forbids is kept.
    doubtful_from: Option<u32>,
}

pub(super) fn policy(bytes: &[u8]) -> Policy {
    let mut report = Report::default();
    let text = match syntax::decode(bytes) {
        Ok(text) => text,
        Err((what, fix)) => {
            report.error(Position::START, what, fix);
            return Policy { diagnostics: report.finish(), ..Policy::default() };
        }
    };
    let document = Document::new(&text, &mut report);
    let mut reader = Reader {
        policy: Policy::default(),
        report,
        anchors: Anchors::default(),
        doubtful_from: document.doubtful_from,
    };
    reader.document(&text, &mut document.lines());
    Policy { diagnostics: reader.report.finish(), ..reader.policy }
}

impl Reader<'_> {
    fn extension(&mut self, what: &'static str, at: Position) {
        self.policy.extensions.push(Located { value: what, at });
    }

    fn is_doubtful(&self, at: Position) -> bool {
        self.doubtful_from.is_some_and(|line| line <= at.line)
    }
}
