//! The answer to a call, and how it came about.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::origin::Destination;
use crate::system::Host;

/// Ordered by strictness, so the stricter of two is their `max`.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    /// The policy has no objection. This is not a grant: the harness's own prompts still apply.
    #[default]
    Allow,
    /// A person has to agree first.
    Ask,
    /// The call must not run.
    Deny,
}

impl fmt::Display for Decision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Allow => "allow",
            Self::Ask => "ask",
            Self::Deny => "deny",
        })
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Severity {
    #[default]
    Low,
    Medium,
    High,
    Critical,
}

/// The decision on one call, with the reason for it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Verdict {
    pub(crate) decision: Decision,
    pub(crate) reason: Option<String>,
    /// One for each capability and effect that was judged, in the order of the call.
    pub(crate) findings: Vec<Finding>,
    pub(crate) deciding: Option<usize>,
    /// The hosts that the call would contact.
    pub(crate) hosts: Vec<String>,
    /// Whether the analysis followed all of the call.
    pub(crate) understood: bool,
    /// The deny only makes the call wait for a read, so it is no incident.
    pub(crate) is_postponed: bool,
}

impl Verdict {
    /// Whether the call may run.
    pub fn decision(&self) -> Decision {
        self.decision
    }

    /// Why the call is denied, written for the agent, or asked about, written for the person who
    /// answers. It begins with `WARD:`.
    pub fn reason(&self) -> Option<&str> {
        self.reason.as_deref()
    }

    /// The finding that decided an ask or a deny.
    pub(crate) fn deciding(&self) -> Option<&Finding> {
        self.findings.get(self.deciding?)
    }
}

/// The judgement of one capability or effect. By default, no policy has anything to say.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Finding {
    pub(crate) decision: Decision,
    pub(crate) severity: Severity,
    /// What would happen, as a verb and its object: "read ~/.ssh/id_rsa".
    pub(crate) action: String,
    pub(crate) confidence: Confidence,
    pub(crate) trail: Trail,
    /// Absent when no policy has anything to say.
    pub(crate) rule: Option<Citation>,
    /// What the model can do instead, as whole sentences.
    pub(crate) advice: Option<String>,
    /// Where a default decided: the line that would allow the action, and where it goes.
    pub(crate) allowing: Option<String>,
}

/// Where an effect comes from and what becomes of it, in words that are fit to show.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Trail {
    /// The commands, scripts and programs that lead to it, from the outside in.
    pub(crate) via: Vec<String>,
    /// Of those, the innermost command that the call spells out.
    pub(crate) command: Option<String>,
    /// The tasks and scripts that this command runs, and then the program in the last of them.
    pub(crate) steps: Vec<String>,
    /// The file that was ruled on, for advice to name.
    pub(crate) file: Option<PathBuf>,
    /// All the files of a tree that meet an objection, where they were looked for.
    pub(crate) files_alike: Vec<PathBuf>,
    /// Of a read.
    pub(crate) content_to: Option<Destination>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Confidence {
    #[default]
    Certain,
    Possible,
    Unresolved,
}

/// The rule or default that decided.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Citation {
    /// As a policy would spell it: "deny read: ~/.ssh/**", "Network default: deny".
    pub(crate) text: String,
    /// Absent for weave's own rules.
    pub(crate) file: Option<PathBuf>,
    pub(crate) line: Option<u32>,
    /// The rule's own `reason:`.
    pub(crate) reason: Option<String>,
}

impl Citation {
    /// The rule, then its file and line.
    pub(crate) fn describe(&self, host: &Host) -> String {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => format!("{} ({}:{line})", self.text, host.shorten(file)),
            (Some(file), None) => format!("{} ({})", self.text, host.shorten(file)),
            (None, _) => self.text.clone(),
        }
    }
}
