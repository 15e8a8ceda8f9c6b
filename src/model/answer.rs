//! What weave answers to each event, in no harness's dialect.

use serde_json::Value;

use crate::model::{Decision, EventKind};

/// Opens every reason to go on. Some harnesses hand that reason back as if the user had typed it.
pub(crate) const GO_ON_OPENING: &str = "WARD: the turn cannot end yet.";

/// Only a call can be refused: a refusal of a later event would drop a prompt or block a
/// compaction. `context` is text for the model, and `notice` is text for the user.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Answer {
    PreTool(PreToolAnswer),
    /// `output` is the tool's own with its strings redacted, in the shape in which it came.
    PostTool {
        output: Option<Value>,
        context: Option<String>,
        notice: Option<String>,
    },
    Prompt {
        context: Option<String>,
        notice: Option<String>,
    },
    SessionStart {
        context: Option<String>,
        notice: Option<String>,
    },
    /// `go_on` is the reason, for the model, why the turn may not end yet.
    Stop {
        go_on: Option<String>,
        notice: Option<String>,
    },
    PreCompact {
        notice: Option<String>,
    },
    /// Without a grant, the harness prompts as it would have.
    Permission {
        grant: bool,
        notice: Option<String>,
    },
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct PreToolAnswer {
    /// Ask only where the request says that the harness can.
    pub(crate) decision: Decision,
    pub(crate) reason: Option<String>,
    /// Skip the harness's own prompt. It counts only with an allow, where the request can grant.
    pub(crate) grant: bool,
    pub(crate) context: Option<String>,
    pub(crate) notice: Option<String>,
    /// The notice already tells of this deny.
    pub(crate) alerted: bool,
    /// End the turn, as well as denying the call.
    pub(crate) stop: bool,
    /// The hook has to put the turn's files back, as well as denying the call.
    pub(crate) roll_back: bool,
}

impl Answer {
    /// The answer that changes nothing, apart from what it tells the user.
    pub(crate) fn neutral(kind: EventKind, notice: Option<String>) -> Self {
        match kind {
            EventKind::PreToolUse => {
                Self::PreTool(PreToolAnswer { notice, ..PreToolAnswer::default() })
            }
            EventKind::PostToolUse => Self::PostTool { output: None, context: None, notice },
            EventKind::PromptSubmit => Self::Prompt { context: None, notice },
            EventKind::SessionStart => Self::SessionStart { context: None, notice },
            EventKind::Stop => Self::Stop { go_on: None, notice },
            EventKind::PreCompact => Self::PreCompact { notice },
            EventKind::PermissionRequest => Self::Permission { grant: false, notice },
        }
    }

    pub(crate) fn deny(reason: String) -> Self {
        let (decision, reason) = (Decision::Deny, Some(reason));
        Self::PreTool(PreToolAnswer { decision, reason, ..PreToolAnswer::default() })
    }

    pub(crate) fn kind(&self) -> EventKind {
        match self {
            Self::PreTool(_) => EventKind::PreToolUse,
            Self::PostTool { .. } => EventKind::PostToolUse,
            Self::Prompt { .. } => EventKind::PromptSubmit,
            Self::SessionStart { .. } => EventKind::SessionStart,
            Self::Stop { .. } => EventKind::Stop,
            Self::PreCompact { .. } => EventKind::PreCompact,
            Self::Permission { .. } => EventKind::PermissionRequest,
        }
    }

    pub(crate) fn asks(&self) -> bool {
        matches!(self, Self::PreTool(answer) if answer.decision == Decision::Ask)
    }

    pub(crate) fn grants(&self) -> bool {
        match self {
            Self::PreTool(answer) => answer.grant && answer.decision == Decision::Allow,
            Self::Permission { grant, .. } => *grant,
            _ => false,
        }
    }

    /// Why the turn may not end yet.
    pub(crate) fn go_on(&self) -> Option<&str> {
        match self {
            Self::Stop { go_on, .. } => go_on.as_deref(),
            _ => None,
        }
    }

    /// Why the call may not simply run. Some harnesses ignore a deny with no reason.
    pub(crate) fn objection(&self) -> Option<&str> {
        match self {
            Self::PreTool(PreToolAnswer { decision, reason, .. })
                if *decision != Decision::Allow =>
            {
                Some(reason.as_deref().unwrap_or("WARD: the policy does not allow this call."))
            }
            _ => None,
        }
    }

    /// Why the turn has to end.
    pub(crate) fn stop_reason(&self) -> Option<&str> {
        match self {
            Self::PreTool(answer) if answer.stop => self.objection(),
            _ => None,
        }
    }

    pub(crate) fn output(&self) -> Option<&Value> {
        match self {
            Self::PostTool { output, .. } => output.as_ref(),
            _ => None,
        }
    }

    pub(crate) fn context(&self) -> Option<&str> {
        match self {
            Self::PreTool(PreToolAnswer { context, .. })
            | Self::Prompt { context, .. }
            | Self::PostTool { context, .. }
            | Self::SessionStart { context, .. } => context.as_deref(),
            _ => None,
        }
    }

    /// `None` for an event that has no such text.
    pub(crate) fn context_mut(&mut self) -> Option<&mut Option<String>> {
        match self {
            Self::PreTool(PreToolAnswer { context, .. })
            | Self::Prompt { context, .. }
            | Self::PostTool { context, .. }
            | Self::SessionStart { context, .. } => Some(context),
            _ => None,
        }
    }

    pub(crate) fn notice_mut(&mut self) -> &mut Option<String> {
        match self {
            Self::PreTool(PreToolAnswer { notice, .. })
            | Self::PostTool { notice, .. }
            | Self::Prompt { notice, .. }
            | Self::Stop { notice, .. }
            | Self::PreCompact { notice }
            | Self::Permission { notice, .. }
            | Self::SessionStart { notice, .. } => notice,
        }
    }

    /// The notice, after the first line of a deny, whose reason goes to the model alone.
    pub(crate) fn for_user(&self) -> Option<String> {
        let headline = match self {
            Self::PreTool(PreToolAnswer { decision: Decision::Deny, alerted: false, .. }) => {
                self.objection().and_then(|reason| reason.lines().next())
            }
            _ => None,
        };
        let lines: Vec<&str> = headline.into_iter().chain(self.notice()).collect();
        if lines.is_empty() { None } else { Some(lines.join("\n")) }
    }

    pub(crate) fn notice(&self) -> Option<&str> {
        match self {
            Self::PreTool(PreToolAnswer { notice, .. })
            | Self::PostTool { notice, .. }
            | Self::Prompt { notice, .. }
            | Self::Stop { notice, .. }
            | Self::PreCompact { notice }
            | Self::Permission { notice, .. }
            | Self::SessionStart { notice, .. } => notice.as_deref(),
        }
    }
}
