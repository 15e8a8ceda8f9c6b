//! From a call to its line in the log, and back.

use std::borrow::Cow;
use std::io;
use std::path::Path;
use std::time::SystemTime;

use serde_json::Value;

use super::{changes, nested};
use crate::classify;
use crate::gate::Gate;
use crate::model::call::{has_word, snake_case};
use crate::model::{Action, Call, Capability, Decision, Request, Verdict};
use crate::policyset::Layer;
use crate::state::{LogRecord, Replay, log};
use crate::system::display::{excerpt, head};
use crate::system::limits::PATH_BYTES;
use crate::system::limits::state::{LOG_SEARCH, LOGGED_CALL_CHARS, LOGGED_NAME_CHARS};

/// Words in the name of a tool that stores what it is given.
const STORING: &str = "write edit create save append replace update insert put push upload patch \
    apply add set overwrite";
/// Words in the name of an argument that holds what such a tool stores.
const STORED: &str = "content contents text string str data body source code patch diff value \
    lines replacement";

/// The record of a call, as the rules alone would leave it.
pub(super) fn record(gate: &Gate, request: &Request, call: &Call, verdict: &Verdict) -> LogRecord {
    let (subject, is_whole) = logged_subject(call);
    let path = |path: &Path| head(&path.to_string_lossy(), PATH_BYTES).to_owned();
    let mut policies = Vec::new();
    if call.capability == Capability::ShellExec {
        policies.extend(gate.layers().iter().filter_map(Layer::file).map(path));
    }
    policies.extend(nested::reached(gate).iter().filter_map(|layer| layer.file()).map(path));
    let mut replay = None;
    if is_whole && call.capability.name().len() <= LOGGED_NAME_CHARS {
        replay = Some(Replay {
            rules: verdict.decision,
            capability: call.capability.clone(),
            alias: call.alias.map(str::to_owned),
            actions: call.actions.clone(),
        });
    }
    LogRecord {
        time: SystemTime::now(),
        decision: verdict.decision,
        harness: request.harness.to_owned(),
        tool: name(&call.tool),
        subject,
        project: path(&request.project),
        cwd: path(&call.cwd),
        conversation: request.conversation.as_deref().map(name),
        call_id: request.call_id.as_deref().map(name),
        policies,
        meaning: changes::meaning_before(gate, call, verdict),
        rule: verdict.deciding().and_then(|finding| finding.rule.clone()),
        severity: verdict.deciding().map(|finding| finding.severity),
        approval: None,
        granted: false,
        ran: None,
        asked: None,
        incident: Vec::new(),
        replay,
    }
}

/// The call in the list of saves: a command, or a tool and what it is used on.
pub(crate) fn caption(gate: &Gate, call: &Call) -> String {
    match call.actions.as_slice() {
        [Action::Shell { .. }] => logged_subject(call).0,
        [Action::File { path, .. }] => {
            format!("{} {}", call.tool, gate.shown(Path::new(path)))
        }
        _ => format!("{} {}", call.tool, logged_subject(call).0.replace('\n', ", ")),
    }
}

/// The call as the log shows it, and whether that is all of it.
fn logged_subject(call: &Call) -> (String, bool) {
    let mut is_whole = true;
    let text = match call.actions.as_slice() {
        [Action::File { path, .. }] => path.clone(),
        actions => {
            let parts = actions.iter().map(|action| match without_content(&call.tool, action) {
                Some(shorter) => {
                    is_whole = false;
                    shorter.into()
                }
                None => describe(action),
            });
            parts.collect::<Vec<_>>().join("\n")
        }
    };
    let (shown, _) = excerpt(&text, LOGGED_CALL_CHARS, classify::mask);
    let is_whole = is_whole && shown == text;
    (shown, is_whole)
}

/// The text of an action that carries the content of a file, without that.
fn without_content(tool: &str, action: &Action) -> Option<String> {
    match action {
        Action::Shell { command } => match classify::without_documents(command) {
            Cow::Owned(shorter) => Some(shorter),
            Cow::Borrowed(_) => None,
        },
        Action::Arguments(arguments) => {
            let own_name = tool.rsplit("__").next().unwrap_or(tool);
            let kept = kept_argument("", arguments, has_word(own_name, STORING));
            if kept == *arguments { None } else { Some(kept.to_string()) }
        }
        _ => None,
    }
}

/// The payload's parser has bounded the depth.
fn kept_argument(name: &str, value: &Value, is_stored: bool) -> Value {
    let last_word = snake_case(name).rsplit(['_', '-']).next().unwrap_or("").to_owned();
    let is_content = has_word(&last_word, if is_stored { STORED } else { "content contents" });
    match value {
        Value::String(_) | Value::Array(_) | Value::Object(_) if is_content => {
            classify::LEFT_OUT.into()
        }
        Value::String(text) => classify::without_documents(text).into(),
        Value::Array(items) => items.iter().map(|it| kept_argument("", it, is_stored)).collect(),
        Value::Object(fields) => {
            let kept =
                |(name, value): (&String, _)| (name.clone(), kept_argument(name, value, is_stored));
            Value::Object(fields.iter().map(kept).collect())
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => value.clone(),
    }
}

/// The record that was logged before this call ran.
pub(super) fn find(gate: &Gate, request: &Request, call: &Call) -> io::Result<Option<LogRecord>> {
    let conversation = request.conversation.as_deref().map(name);
    let mark = match &request.call_id {
        Some(id) => name(id),
        None => logged_subject(call).0,
    };
    let mut ran = None;
    log::search_back(gate.host(), &serde_json::to_string(&mark)?, Some(&LOG_SEARCH), |record| {
        let same = *record.call_id.as_ref().unwrap_or(&record.subject) == mark;
        if !same || record.conversation != conversation {
            return None;
        }
        if record.asked.is_some() {
            ran = record.ran;
            return None;
        }
        Some(LogRecord { ran, ..record })
    })
}

/// Notes that the call of this record has run, if it was asked about.
pub(super) fn note_run(gate: &Gate, record: &LogRecord) -> io::Result<()> {
    if record.decision != Decision::Ask || record.ran.is_some() {
        return Ok(());
    }
    let asked = Some(humantime::format_rfc3339_micros(record.time).to_string());
    let (time, ran) = (SystemTime::now(), Some(true));
    log::append(gate.host(), &LogRecord { time, ran, asked, replay: None, ..record.clone() })
}

fn name(text: &str) -> String {
    head(text, LOGGED_NAME_CHARS).to_owned()
}

/// All that the call asks for, as one text.
pub(super) fn subject(call: &Call) -> Cow<'_, str> {
    match call.actions.as_slice() {
        [Action::File { path, .. }] => Cow::Borrowed(path.as_str()),
        [only] => describe(only),
        many => Cow::Owned(many.iter().map(describe).collect::<Vec<_>>().join("\n")),
    }
}

fn describe(action: &Action) -> Cow<'_, str> {
    match action {
        Action::Shell { command: text }
        | Action::Code { source: text, .. }
        | Action::Send { text } => text.into(),
        Action::File { op, path } => format!("{} {path}", op.name()).into(),
        Action::Move { from, to } => format!("move {from} to {to}").into(),
        Action::Search { root, globs, .. } if globs.is_empty() => root.into(),
        Action::Search { root, globs, .. } => format!("{root} ({})", globs.join(" ")).into(),
        Action::Matching { op, include, .. } => {
            format!("{} {}", op.name(), include.join(" ")).into()
        }
        Action::Fetch { method, url } => format!("{method} {url}").into(),
        Action::Arguments(arguments) => arguments.to_string().into(),
        Action::Subagent { kind } => kind.as_deref().unwrap_or("").into(),
    }
}

/// The call of a record and what the rules said of it, unless it was cut or masked.
pub(crate) fn replay(record: &LogRecord) -> Option<(Call, Decision)> {
    let replay = record.replay.as_ref()?;
    let call = Call {
        tool: record.tool.clone(),
        // A few bytes a record, in a command that ends with the log.
        alias: replay.alias.clone().map(|alias| &*alias.leak()),
        capability: replay.capability.clone(),
        actions: replay.actions.clone(),
        cwd: record.cwd.clone().into(),
    };
    Some((call, replay.rules))
}
