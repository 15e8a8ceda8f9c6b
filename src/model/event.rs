//! What a harness tells weave, in no harness's dialect.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::Value;

use crate::model::Call;
use crate::system::limits::hook::{AFTER_CALL_TIME, TURN_END_TIME};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum EventKind {
    #[default]
    PreToolUse,
    PostToolUse,
    PromptSubmit,
    SessionStart,
    Stop,
    PreCompact,
    PermissionRequest,
}

impl EventKind {
    pub(crate) const ALL: [Self; 7] = [
        Self::PreToolUse,
        Self::PostToolUse,
        Self::PromptSubmit,
        Self::SessionStart,
        Self::Stop,
        Self::PreCompact,
        Self::PermissionRequest,
    ];

    /// As `weave hook` takes it.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::PreToolUse => "pre-tool-use",
            Self::PostToolUse => "post-tool-use",
            Self::PromptSubmit => "prompt-submit",
            Self::SessionStart => "session-start",
            Self::Stop => "stop",
            Self::PreCompact => "pre-compact",
            Self::PermissionRequest => "permission-request",
        }
    }
}

/// One decoded hook payload.
#[derive(Debug, Clone)]
pub(crate) struct Request {
    /// The id of the harness that really sent it.
    pub(crate) harness: &'static str,
    /// The directory that the harness was started in.
    pub(crate) project: PathBuf,
    pub(crate) conversation: Option<String>,
    /// The same before and after a call, and for two hooks that see one call.
    pub(crate) call_id: Option<String>,
    /// The id of the subagent that the event comes from, if one does.
    pub(crate) subagent: Option<String>,
    pub(crate) transcript: Option<Transcript>,
    /// Whether the harness's own prompt is known to hold for this call.
    pub(crate) can_ask: bool,
    /// Whether a grant in the answer skips the harness's prompt for this call, and nothing else.
    pub(crate) can_grant: bool,
    /// Those of the harness that really sent it.
    pub(crate) abilities: Abilities,
    pub(crate) event: Event,
}

#[derive(Debug, Clone)]
pub(crate) enum Event {
    /// The only event that can be refused.
    PreTool(Call),
    /// `output` is the tool's result in the harness's own shape, or null. `failed` is set only
    /// where the harness says so.
    PostTool { call: Call, output: Value, failed: bool },
    /// `from_user` is false for a subagent's prompt, a background notice or a continuation.
    /// `text` is empty where the harness does not show it.
    Prompt { from_user: bool, text: String },
    /// A start, a resume, or the end of a compaction.
    SessionStart { after_compaction: bool },
    /// The main agent is about to end its turn, of its own accord. `sent_back` says that a hook
    /// has already made it go on in this turn.
    Stop { sent_back: bool },
    /// The conversation is about to be summarised. Not every harness follows this with a start.
    PreCompact,
    /// The harness is about to put a call to its user. That call also fires [`Self::PreTool`].
    Permission(Call),
    /// An event that weave has no part in. It takes the neutral reply of this kind.
    Other(EventKind),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Transcript {
    pub(crate) path: PathBuf,
    pub(crate) format: TranscriptFormat,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum TranscriptFormat {
    ClaudeCode,
    Codex,
    Gemini,
    Copilot,
}

/// What a harness lets a hook do, so that weave can say which keys of a policy hold there.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Abilities {
    pub(crate) events: &'static [EventKind],
    /// Its own prompt holds for at least some calls.
    pub(crate) ask: bool,
    pub(crate) redact: bool,
    /// Output that reaches the model as it is, although `redact` is set.
    pub(crate) unredacted: Option<&'static str>,
    /// What the harness's own tools do without firing a hook.
    pub(crate) unseen: &'static [Unseen],
    /// A deny can end the turn.
    pub(crate) terminate: bool,
    /// The user can be shown a line with a deny.
    pub(crate) alert: bool,
    /// The user can be shown a line at other times.
    pub(crate) notice: bool,
    /// The model can be given text at the start of a conversation.
    pub(crate) digest: bool,
    /// The model can be given text with a call that goes ahead.
    pub(crate) context_before_call: bool,
    pub(crate) context_after_call: bool,
    pub(crate) context_at_prompt: bool,
    /// At the end of a turn the agent can be made to go on.
    pub(crate) send_back: bool,
    pub(crate) grant: Granting,
    /// How long the hook may work after a call before the harness gives up on it.
    pub(crate) after_call_time: Duration,
    /// The same at the end of a turn.
    pub(crate) turn_end_time: Duration,
    pub(crate) subagent_types: bool,
    pub(crate) usage: Option<TranscriptFormat>,
}

/// How a hook spares the user the harness's own prompt.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Granting {
    BeforeCall,
    /// In the answer to [`EventKind::PermissionRequest`].
    OnRequest,
    /// With the reason, as a clause about the harness.
    Never(&'static str),
}

/// A kind of tool call of which a harness tells no hook.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unseen {
    WebSearch,
    Fetch,
    Deletion,
}

impl Unseen {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::WebSearch => "web search",
            Self::Fetch => "URL fetch",
            Self::Deletion => "file deletion",
        }
    }
}

impl Abilities {
    /// The usual events, a deny and text for the model: what nearly every harness has.
    pub(crate) const BASIC: Self = Self {
        events: &[
            EventKind::PreToolUse,
            EventKind::PostToolUse,
            EventKind::PromptSubmit,
            EventKind::SessionStart,
            EventKind::Stop,
            EventKind::PreCompact,
        ],
        ask: false,
        redact: false,
        unredacted: None,
        unseen: &[],
        terminate: false,
        alert: false,
        notice: false,
        digest: true,
        context_before_call: false,
        context_after_call: true,
        context_at_prompt: true,
        send_back: true,
        grant: Granting::Never("no reply of a hook skips its prompt"),
        after_call_time: AFTER_CALL_TIME,
        turn_end_time: TURN_END_TIME,
        subagent_types: false,
        usage: None,
    };
}
