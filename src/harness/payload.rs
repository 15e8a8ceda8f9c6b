//! From a hook's payload to a [`Request`], led by a table of where each harness keeps things.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::setup::{EVENTS_WITH_FAILURE, EventNames, SettingsPath, each_event, read_settings};
use super::tools::{self, Identity, Toolbox, local_path};
use super::{BadPayload, Harness};
use crate::model::answer::GO_ON_OPENING;
use crate::model::{Call, Event, EventKind, Granting, Request, Transcript};
use crate::system::Host;

/// Where a value may be: alternatives split by `|`, each a dotted path. A lone `.` is the root.
pub(crate) type Keys = &'static str;

#[derive(Clone, Copy)]
pub(super) struct PayloadLayout {
    pub(super) event: Keys,
    /// Event names that are understood but not registered.
    pub(super) other_events: EventNames,
    /// The variable that names the project. It goes before `project`.
    pub(super) project_var: Option<&'static str>,
    /// Without either, the project is the hook's own directory.
    pub(super) project: Keys,
    /// Without it, relative paths start from the project.
    pub(super) cwd: Keys,
    pub(super) conversation: Keys,
    pub(super) call_id: Keys,
    /// The id of a subagent, present only inside one.
    pub(super) subagent: Keys,
    pub(super) tool: Keys,
    pub(super) input: Keys,
    pub(super) output: Keys,
    pub(super) prompt: Keys,
    /// The other harness that sent this payload, if one did.
    pub(super) guest: fn(&Value) -> Option<&'static Harness>,
    /// Whatever the table cannot say.
    pub(super) adjust: fn(&mut Envelope),
}

impl PayloadLayout {
    /// Claude Code's field names, which most others copy.
    pub(super) const COMMON: Self = Self {
        event: "hook_event_name",
        other_events: [""; 7],
        project_var: None,
        project: "cwd",
        cwd: "cwd",
        conversation: "session_id",
        call_id: "tool_use_id",
        subagent: "agent_id",
        tool: "tool_name",
        input: "tool_input",
        output: "tool_response",
        prompt: "prompt",
        guest: |_| None,
        adjust: |_| {},
    };
}

/// The parts of a payload, found but not yet understood.
pub(crate) struct Envelope<'a> {
    /// The harness that really sent it.
    harness: &'a Harness,
    pub(super) payload: &'a Value,
    pub(super) host: &'a Host,
    pub(super) kind: EventKind,
    /// weave has no part in this event.
    pub(super) foreign: bool,
    pub(super) project: PathBuf,
    pub(super) cwd: PathBuf,
    pub(super) conversation: Option<&'a str>,
    pub(super) call_id: Option<&'a str>,
    pub(super) subagent: Option<&'a str>,
    pub(super) transcript: Option<PathBuf>,
    pub(super) can_ask: bool,
    pub(super) can_grant: bool,
    /// The harness says that a hook has already made this turn go on.
    pub(super) sent_back: bool,
    pub(super) after_compaction: bool,
    pub(super) tool: Option<&'a str>,
    pub(super) identity: Identity,
    pub(super) tools: &'a Toolbox,
    pub(super) input: &'a Value,
}

impl Envelope<'_> {
    /// Of a workspace's several roots, takes the one that the call's `target` or directory is in.
    pub(super) fn choose_root(&mut self, roots: Keys, target: Option<&str>) {
        let roots = at(self.payload, roots).and_then(Value::as_array).into_iter().flatten();
        let roots = roots.filter_map(Value::as_str);
        let roots: Vec<_> = roots.map(|root| PathBuf::from(&*local_path(root))).collect();
        let holding = |path: &Path| {
            let path = crate::system::path::normalize(path);
            let above = roots.iter().filter(|root| path.starts_with(root));
            above.max_by_key(|root| root.as_os_str().len())
        };
        let target = target.map(|target| self.cwd.join(&*local_path(target)));
        if let Some(root) = target.as_deref().and_then(holding).or_else(|| holding(&self.cwd)) {
            self.project.clone_from(root);
        }
    }

    /// Takes an MCP tool's server and name from the payload, if it has both.
    pub(super) fn name_mcp(&mut self, value: &Value, server: Keys, tool: Keys) -> bool {
        let Some(parts) = text(value, server).zip(text(value, tool)) else { return false };
        self.identity = Identity::Mcp(tools::mcp_name(parts));
        true
    }

    /// Null if the file cannot be read: then the harness takes nothing from it either.
    pub(super) fn settings(&self, harness: &Harness, file: SettingsPath) -> Value {
        read_settings(&harness.locate(file, self.host, &self.project)).unwrap_or_default()
    }

    pub(crate) fn request(&self) -> Result<Request, BadPayload> {
        if !self.payload.is_object() {
            return Err(BadPayload("the payload is not a JSON object".to_owned()));
        }
        let (payload, layout) = (self.payload, &self.harness.payload);
        let in_subagent = self.subagent.is_some();
        let event = match (self.kind, self.tool) {
            _ if self.foreign => Event::Other(self.kind),
            (EventKind::PreToolUse, Some(tool)) => Event::PreTool(self.call(tool)?),
            (EventKind::PostToolUse, Some(tool)) => {
                // Output is redacted even when the input made no sense.
                let call = self.call(tool).unwrap_or_else(|_| tools::opaque(tool, &self.cwd));
                let output = at(payload, layout.output).cloned().unwrap_or(Value::Null);
                Event::PostTool { call, output, failed: has_failed(payload) }
            }
            (EventKind::PreToolUse | EventKind::PostToolUse, None) => {
                return Err(BadPayload("the payload names no tool".to_owned()));
            }
            (EventKind::PromptSubmit, _) => {
                let prompt = at(payload, layout.prompt).and_then(Value::as_str);
                let from_user = !in_subagent && !prompt.is_some_and(is_automatic);
                Event::Prompt { from_user, text: prompt.unwrap_or("").to_owned() }
            }
            (EventKind::SessionStart, _) => {
                Event::SessionStart { after_compaction: self.after_compaction }
            }
            (EventKind::Stop, _) if !in_subagent => Event::Stop { sent_back: self.sent_back },
            (EventKind::PreCompact, _) => Event::PreCompact,
            (EventKind::PermissionRequest, Some(tool)) if self.can_grant => {
                Event::Permission(self.call(tool)?)
            }
            (EventKind::Stop | EventKind::PermissionRequest, _) => Event::Other(self.kind),
        };
        let transcript = self.harness.abilities.usage.zip(self.transcript.clone());
        Ok(Request {
            harness: self.harness.id,
            project: self.project.clone(),
            conversation: self.conversation.map(str::to_owned),
            call_id: self.call_id.map(str::to_owned),
            subagent: self.subagent.map(str::to_owned),
            transcript: transcript.map(|(format, path)| Transcript { path, format }),
            can_ask: self.can_ask,
            can_grant: self.can_grant,
            abilities: self.harness.abilities,
            event,
        })
    }

    fn call(&self, tool: &str) -> Result<Call, BadPayload> {
        let mut call = self.tools.call(tool, &self.identity, &unquote(self.input), &self.cwd)?;
        // A working directory that the model wrote may start with `~`.
        if let Ok(rest) = call.cwd.strip_prefix(self.cwd.join("~")) {
            call.cwd = self.host.home().join(rest);
        }
        Ok(call)
    }

    /// The tool's input without the fields that only describe the call, which a model words anew
    /// each time that it repeats one.
    pub(crate) fn bare_input(&self) -> Value {
        const DESCRIPTIONS: &str = "description explanation justification goal summary \
                                    riskLevelReason Description toolAction toolSummary";
        let mut input = unquote(self.input).into_owned();
        if let Some(fields) = input.as_object_mut() {
            fields.retain(|key, _| !DESCRIPTIONS.split(' ').any(|name| name == key));
        }
        input
    }
}

pub(super) fn first(keys: Keys) -> &'static str {
    keys.split('|').next().unwrap_or(keys)
}

/// The value of the first alternative that is there and not null.
pub(super) fn at<'a>(value: &'a Value, keys: &str) -> Option<&'a Value> {
    alternatives(value, keys).next()
}

/// The first alternative that is a string with something in it.
pub(super) fn text<'a>(value: &'a Value, keys: &str) -> Option<&'a str> {
    alternatives(value, keys).filter_map(Value::as_str).find(|text| !text.is_empty())
}

pub(super) fn has(value: &Value, keys: &str) -> bool {
    at(value, keys).is_some()
}

pub(super) fn is(value: &Value, keys: &str, wanted: impl Into<Value>) -> bool {
    at(value, keys) == Some(&wanted.into())
}

pub(super) fn alternatives<'a>(value: &'a Value, keys: &str) -> impl Iterator<Item = &'a Value> {
    let step = |value: &'a Value, key: &str| match value {
        _ if key.is_empty() => Some(value),
        Value::Array(items) => items.get(key.parse::<usize>().ok()?),
        _ => value.get(key),
    };
    keys.split_terminator('|')
        .filter_map(move |path| path.split('.').try_fold(value, step))
        .filter(|found| !found.is_null())
}

impl Harness {
    /// `told` is the event that the command line named, and `hook_dir` where the hook started.
    pub(crate) fn open<'a>(
        &'a self,
        told: EventKind,
        payload: &'a Value,
        host: &'a Host,
        hook_dir: &Path,
    ) -> Envelope<'a> {
        let harness = self.caller(payload);
        let layout = &harness.payload;
        let directory = |base: &Path, named: Option<&str>| match named {
            Some(named) => host.absolute(base, &local_path(named)),
            None => base.to_owned(),
        };
        let variable = layout.project_var.and_then(|name| host.var(name));
        let project = directory(hook_dir, variable.or_else(|| text(payload, layout.project)));
        let kind = self.answer_kind(told, payload);
        let can_grant = match harness.abilities.grant {
            Granting::BeforeCall => kind == EventKind::PreToolUse,
            Granting::OnRequest => kind == EventKind::PermissionRequest,
            Granting::Never(_) => false,
        };
        let mut envelope = Envelope {
            harness,
            payload,
            host,
            kind,
            foreign: self.event_kind(told, payload).is_none(),
            cwd: directory(&project, text(payload, layout.cwd)),
            project,
            conversation: text(payload, layout.conversation),
            call_id: text(payload, layout.call_id),
            subagent: text(payload, layout.subagent),
            transcript: text(payload, "transcript_path").map(PathBuf::from),
            can_ask: harness.abilities.ask,
            can_grant,
            sent_back: is(payload, "stop_hook_active|raw.stop_hook_active", true),
            after_compaction: is(payload, "source|raw.source", "compact"),
            tool: text(payload, layout.tool),
            identity: Identity::Own,
            tools: &harness.tools,
            input: at(payload, layout.input).unwrap_or(&Value::Null),
        };
        (layout.adjust)(&mut envelope);
        envelope
    }

    pub(crate) fn answer_kind(&self, told: EventKind, payload: &Value) -> EventKind {
        // The reply after a call is the one that no harness can take for a verdict.
        self.event_kind(told, payload).unwrap_or(EventKind::PostToolUse)
    }

    /// The event that the payload names, else the one that the command line did.
    fn event_kind(&self, told: EventKind, payload: &Value) -> Option<EventKind> {
        let Self { events, payload: layout, .. } = self.caller(payload);
        let Some(name) = text(payload, layout.event) else { return Some(told) };
        let known = [*events, layout.other_events, EVENTS_WITH_FAILURE];
        let mut known = known.into_iter().flat_map(each_event);
        if let Some((_, kind)) = known.find(|(event, _)| event.eq_ignore_ascii_case(name)) {
            return Some(kind);
        }
        // Another spelling of the one event that matters must not pass for a foreign one.
        match name.replace(['-', '_', '.'], "").to_lowercase().as_str() {
            "pretool" | "pretooluse" | "beforetool" => Some(EventKind::PreToolUse),
            _ => None,
        }
    }

    /// A payload in which this harness is about to run `command`.
    pub(crate) fn shell_payload(&self, command: &str, cwd: &Path) -> Value {
        let (tool, command_keys) = self.tools.shell();
        let (mut input, mut payload) = (Value::Null, Value::Null);
        place(&mut input, command_keys, command.into());
        place(&mut payload, self.payload.event, self.main_event().into());
        place(&mut payload, self.payload.cwd, cwd.to_string_lossy().into());
        place(&mut payload, self.payload.project, cwd.to_string_lossy().into());
        place(&mut payload, self.payload.tool, tool.into());
        place(&mut payload, self.payload.input, input);
        payload
    }
}

/// Some harnesses send a tool's input as JSON inside a string.
fn unquote(input: &Value) -> Cow<'_, Value> {
    match input.as_str().map(serde_json::from_str) {
        Some(Ok(object @ Value::Object(_))) => Cow::Owned(object),
        _ => Cow::Borrowed(input),
    }
}

/// Whether the payload after a call says, in any harness's words, that the tool failed.
fn has_failed(payload: &Value) -> bool {
    const SIGNS: Keys = "error|failure_type|tool_response.error|event.isError|result.isError";
    alternatives(payload, SIGNS).any(|sign| sign != false && sign != "")
        || is(payload, "tool_response.success", false)
}

/// Whether a prompt is a harness's own continuation or notice.
fn is_automatic(prompt: &str) -> bool {
    const OPENINGS: [&str; 5] = [
        "<task-notification",
        "<system-reminder",
        "<system_notification",
        "<subagent_notification",
        "[SYSTEM NOTIFICATION",
    ];
    let prompt = prompt.trim_start();
    // A harness may wrap a hook's reason, or join it to those of other hooks.
    prompt.is_empty()
        || prompt.contains(GO_ON_OPENING)
        || OPENINGS.iter().any(|opening| prompt.starts_with(opening))
}

/// Stores `value` under the first alternative of `keys`, if there is one.
fn place(mut target: &mut Value, keys: Keys, mut value: Value) {
    for key in first(keys).split_terminator('.') {
        if key == "0" {
            value = json!([value]);
        } else {
            // Indexing makes an object of null, and no layout has one field inside another.
            target = &mut target[key];
        }
    }
    if !keys.is_empty() {
        *target = value;
    }
}
