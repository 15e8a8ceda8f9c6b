//! Errors and warnings about a policy.

use std::fmt;

use serde::Serialize;

use super::Position;
use crate::system::escape;
use crate::system::limits::policy::DIAGNOSTICS;

/// A mistake in a policy. It displays as `LINE:COLUMN: what is wrong; the likely fix`.
#[derive(Debug, Clone, PartialEq, Serialize, thiserror::Error)]
pub struct Diagnostic {
    pub(crate) level: Grade,
    #[serde(flatten)]
    pub(crate) at: Position,
    pub(crate) message: String,
    pub(crate) help: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Grade {
    Warning,
    Error,
}

impl Diagnostic {
    /// The line of the mistake, counted from 1.
    pub fn line(&self) -> u32 {
        self.at.line
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.at.line, self.at.column, self.message)?;
        match &self.help {
            Some(help) => write!(f, "; {help}"),
            None => Ok(()),
        }
    }
}

/// Collects diagnostics.
#[derive(Default)]
pub(crate) struct Report {
    found: Vec<Diagnostic>,
    /// Counts those that were not kept too.
    pub(crate) errors: usize,
    warnings: usize,
}

impl Report {
    pub(crate) fn error(&mut self, at: Position, what: impl Into<String>, fix: impl Into<String>) {
        self.add(Grade::Error, at, what.into(), fix.into());
    }

    pub(crate) fn warn(&mut self, at: Position, what: impl Into<String>, fix: impl Into<String>) {
        self.add(Grade::Warning, at, what.into(), fix.into());
    }

    pub(crate) fn add(&mut self, level: Grade, at: Position, message: String, help: String) {
        let count = if level == Grade::Error { &mut self.errors } else { &mut self.warnings };
        *count += 1;
        if *count <= DIAGNOSTICS.most() {
            self.found.push(Diagnostic { level, at, message, help: Some(help) });
        } else if *count == DIAGNOSTICS.most() + 1 {
            let message = DIAGNOSTICS.exceeded().to_string();
            self.found.push(Diagnostic { level, at, message, help: None });
        }
    }

    /// Whether the latest error is on this line.
    pub(crate) fn has_just_failed_on(&self, line: u32) -> bool {
        let latest = self.found.iter().rfind(|diagnostic| diagnostic.level == Grade::Error);
        latest.is_some_and(|error| error.at.line == line)
    }

    pub(crate) fn finish(mut self) -> Vec<Diagnostic> {
        self.found.sort_by_key(|diagnostic| diagnostic.at);
        self.found
    }
}

/// Text from a policy as a message shows it: in backticks, short, and with no control character.
pub(crate) fn quote(text: &str) -> String {
    const LONGEST: usize = 80;
    let shown: String = text.chars().take(LONGEST).collect();
    format!("`{}{}`", escape(&shown), if shown.len() < text.len() { "..." } else { "" })
}
