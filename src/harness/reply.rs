//! What a hook process prints, and the parts of replies that harnesses share.

use serde_json::{Map, Value, json};

use super::payload::text;
use super::setup::{COMMON_EVENTS, with_permission_request};
use crate::model::Answer;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Reply {
    pub(crate) stdout: String,
    pub(crate) stderr: String,
    pub(crate) code: u8,
}

/// A JSON object that leaves out what is absent. As a reply with nothing in it, it is silence.
#[derive(Default)]
pub(super) struct Fields(pub(super) Map<String, Value>);

impl Fields {
    pub(super) fn new(key: &str, value: impl Into<Value>) -> Self {
        Self::default().set(key, value)
    }

    pub(super) fn set(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.0.insert(key.to_owned(), value.into());
        self
    }

    /// Sets `key` to true, or leaves it out.
    pub(super) fn flag(self, key: &str, is_set: bool) -> Self {
        if is_set { self.set(key, true) } else { self }
    }

    pub(super) fn with(self, key: &str, value: Option<impl Into<Value>>) -> Self {
        if let Some(value) = value { self.set(key, value) } else { self }
    }

    /// Sets both keys if there is a reason, and otherwise neither.
    pub(super) fn verdict(self, word: (&str, impl Into<Value>), why: (&str, Option<&str>)) -> Self {
        let (reason_key, Some(reason)) = why else { return self };
        self.set(word.0, word.1).set(reason_key, reason)
    }

    /// Adds Claude Code's `hookSpecificOutput`, unless it would be empty.
    pub(super) fn specific(self, answer: &Answer, payload: &Value, inner: Self) -> Self {
        if inner.0.is_empty() {
            return self;
        }
        let usual = with_permission_request(COMMON_EVENTS).get(answer.kind() as usize).copied();
        let name = text(payload, "hook_event_name").or(usual);
        let mut named = Self::default().with("hookEventName", name);
        named.0.extend(inner.0);
        self.set("hookSpecificOutput", named.0)
    }

    /// Asks the harness to end the turn, with the text for the user.
    pub(super) fn stop(self, reason: Option<&str>) -> Self {
        self.verdict(("continue", false), ("stopReason", reason))
    }

    /// Sends the agent back to work, in the form that most harnesses share.
    pub(super) fn go_on(self, answer: &Answer) -> Self {
        self.verdict(("decision", "block"), ("reason", answer.go_on()))
    }

    pub(super) fn reply(self) -> Reply {
        if self.0.is_empty() { Reply::default() } else { self.reply_even_if_empty() }
    }

    pub(super) fn reply_even_if_empty(self) -> Reply {
        Reply { stdout: format!("{}\n", Value::Object(self.0)), ..Reply::default() }
    }
}

pub(super) fn ask_or_deny(answer: &Answer) -> &'static str {
    if answer.asks() { "ask" } else { "deny" }
}

/// The decision and context in Claude Code's keys. `word` is "ask" or "deny".
pub(super) fn permission(word: &str, answer: &Answer) -> Fields {
    let reason = ("permissionDecisionReason", answer.objection());
    context(answer).verdict(("permissionDecision", word), reason)
}

/// Like [`permission`], for a harness that takes a grant only when it is about to prompt.
pub(super) fn permission_or_request(word: &str, answer: &Answer) -> Fields {
    match answer {
        Answer::Permission { grant: true, .. } => {
            Fields::new("decision", json!({ "behavior": "allow" }))
        }
        _ => permission(word, answer),
    }
}

pub(super) fn context(answer: &Answer) -> Fields {
    Fields::default().with("additionalContext", answer.context())
}

pub(super) fn notice(answer: &Answer) -> Fields {
    Fields::default().with("systemMessage", answer.for_user())
}

/// Denies by exit status 2, with the reason on stderr.
pub(super) fn refuse_by_status(reply: Reply, answer: &Answer) -> Reply {
    let Some(reason) = answer.objection() else { return reply };
    Reply { stderr: format!("{reason}\n"), code: 2, ..reply }
}

/// Redacted output as one text, for a harness that can only replace a result wholesale.
pub(super) fn replacement(answer: &Answer) -> Option<String> {
    fn flatten(output: &Value) -> String {
        match output {
            Value::String(text) => text.clone(),
            Value::Array(parts) => parts.iter().map(flatten).collect::<Vec<_>>().join("\n"),
            _ => match output.get("text").or(output.get("content")) {
                Some(inner) => flatten(inner),
                None => output.to_string(),
            },
        }
    }
    // An empty replacement counts as none, which would let the original through.
    let text = flatten(answer.output()?);
    Some(if text.trim().is_empty() { "(redacted)".to_owned() } else { text })
}

/// The reply that weave's own plugins read.
pub(super) fn to_plugin(_: &Value, answer: &Answer) -> Reply {
    plugin_fields(answer).reply()
}

pub(super) fn plugin_fields(answer: &Answer) -> Fields {
    Fields::default()
        .verdict(("decision", ask_or_deny(answer)), ("reason", answer.objection()))
        .flag("stop", answer.stop_reason().is_some())
        .flag("grant", answer.grants())
        .with("goOn", answer.go_on())
        .with("context", answer.context())
        .with("notice", answer.for_user())
        .with("output", answer.output().cloned())
}

/// Redacted output and any context as one text, where the second would otherwise be lost.
pub(super) fn replacement_with_context(answer: &Answer) -> Option<String> {
    let text = replacement(answer)?;
    let Some(context) = answer.context() else { return Some(text) };
    Some(format!("{text}\n\n{context}"))
}
