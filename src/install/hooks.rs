//! weave's entries among the others in a JSON file of hooks.

use serde_json::{Value, json};

use super::hook_line::{self, HookLine};
use super::json_file::{self, EditResult, JsonFile};
use super::{EntryState, Installed, NewText, Site};
use crate::harness::setup::{HookShell, MARKER};
use crate::harness::{HookHandler, Hooks, Layout, Scope};
use crate::model::EventKind;

/// The timeout of a hook that only decides, and of every hook in the first release.
const USUAL_SECONDS: u64 = 30;

pub(super) struct HookEntries<'a, 'b> {
    pub(super) site: &'b Site<'a>,
    pub(super) format: &'b Hooks,
}

/// What varies between two handlers for the same site.
struct Registered {
    line: HookLine,
    /// It runs on Windows: by its `command`, or by a second line beside a POSIX one.
    for_windows: bool,
}

impl<'a> HookEntries<'a, '_> {
    pub(super) fn inspect(&self, text: &str) -> Result<Option<Installed<'a>>, String> {
        let document = JsonFile::parse(text)?;
        let ours = self.marked(&document);
        let states = ours.iter().map(|handler| self.state_of(handler));
        let Some(state) = states.max() else { return Ok(None) };
        let count = |event: &str| ours.iter().filter(|handler| handler.event == event).count();
        let mut gap = self.site.harness.events().find_map(|(event, _)| match count(event) {
            0 => Some(format!("{event} is not registered")),
            1 => None,
            _ => Some(format!("{event} is registered twice")),
        });
        if self.lacks_version(&document) {
            gap.get_or_insert_with(|| "the file has no \"version\"".to_owned());
        }
        let state = state.max(gap.map_or(EntryState::Current, EntryState::Stale));
        let mut found = self.site.holding(state);
        if let Some(main) = ours.iter().find(|it| it.event == self.site.harness.main_event()) {
            let (command, line) = (&main.command, self.read(main));
            found.foreign_command = line.is_none() && !hook_line::is_plain(command);
            found.program = hook_line::parse(command).map(|(program, _)| program);
            found.command = Some(self.launched(command, line));
            found.fail_closed = command.contains(" --fail-closed");
            found.matcher = narrowing(main.matcher.as_deref()).map(str::to_owned);
        }
        Ok(Some(Installed { handlers: ours, ..found }))
    }

    fn is_on_windows(&self) -> bool {
        self.site.installer.host.os().is_windows()
    }

    /// What this system runs for `command`, and with what.
    fn launched(&self, command: &str, entry: Option<Registered>) -> (String, HookShell) {
        match entry {
            _ if !self.is_on_windows() => (command.to_owned(), HookShell::Posix),
            Some(entry) if self.has_second_line(&entry) => {
                (self.second_line(&entry.line), HookShell::PowerShell)
            }
            // Where Git Bash may be the shell, a line for it is given the chance.
            Some(entry) if !entry.for_windows && self.format.windows_shell == HookShell::Any => {
                (command.to_owned(), HookShell::Posix)
            }
            _ => (command.to_owned(), self.format.windows_shell),
        }
    }

    fn read(&self, handler: &HookHandler) -> Option<Registered> {
        let line = HookLine::read(&handler.command, self.site, self.format)?;
        let has_key = |key: &&str| handler.value.get(key).is_some();
        let for_windows =
            line.shell != HookShell::Posix || self.format.windows_keys.iter().any(has_key);
        Some(Registered { line, for_windows })
    }

    fn lacks_version(&self, document: &JsonFile) -> bool {
        self.format.versioned && document.get("/version").is_none()
    }

    fn state_of(&self, handler: &HookHandler) -> EntryState {
        let edited = |what| EntryState::Edited(format!("the {what} of its {} hook", handler.event));
        let Some(entry) = self.read(handler) else {
            let older = EntryState::Stale("an older weave wrote it".to_owned());
            return if hook_line::is_plain(&handler.command) { older } else { edited("command") };
        };
        let mut events = self.site.harness.events();
        if events.any(|(event, kind)| event == handler.event && kind != entry.line.kind) {
            edited("command")
        } else if self.handler(&entry) == handler.value {
            if self.is_on_windows() && !entry.for_windows {
                return EntryState::Stale("its line is not written for Windows".to_owned());
            }
            self.site.state_of_program(&entry.line.program)
        } else if self.timed_handler(&entry, USUAL_SECONDS) == handler.value {
            EntryState::Stale("its timeout leaves no room for checks".to_owned())
        } else {
            edited("settings")
        }
    }

    /// Handlers are changed where they stand, since Codex ties trust to their position.
    pub(super) fn install(&self, text: &str) -> Result<String, String> {
        let Site { installer, harness, place, .. } = self.site;
        let mut document = JsonFile::parse(text)?;
        let (program, fail_closed) = (self.site.program()?, self.site.is_fail_closed());
        let kept = self.inspect(text)?.and_then(|found| found.matcher);
        // A project's file keeps working for the teammate who installed it on Windows.
        let is_shared = |handler| self.read(handler).is_some_and(|it| it.for_windows);
        let for_windows = self.is_on_windows()
            || (place.scope == Scope::Project && self.marked(&document).iter().any(is_shared));
        let shell =
            if for_windows { self.format.shell_on_windows(place.scope) } else { HookShell::Posix };
        if self.lacks_version(&document) {
            document.push("", Some("version"), &json!(1))?;
        }
        if let Some(key) = place.top.strip_prefix('/') {
            ensure(&mut document, "", key, json!({}))?;
        }
        for (event, kind) in harness.events() {
            let of_event = |document: &JsonFile| -> Vec<_> {
                self.marked(document).into_iter().filter(|handler| handler.event == event).collect()
            };
            while let [_, .., extra] = of_event(&document).as_slice() {
                self.take_out(&mut document, extra)?;
            }
            // On Cursor's narrower events a matcher would mean something else.
            let takes_matcher = kind == EventKind::PostToolUse || event == harness.main_event();
            let old = of_event(&document).pop();
            let unasked = old.as_ref().map_or(kept.as_deref(), |old| old.matcher.as_deref());
            let wanted = installer.matcher.as_deref().or(unasked);
            let matcher = if takes_matcher { narrowing(wanted) } else { None };
            let line = HookLine { program: program.to_owned(), kind, fail_closed, shell };
            line.check()?;
            let new = Registered { line, for_windows };
            let (handler, entry) = self.entry(&new, matcher);
            if let Some(old) = &old {
                if installer.matcher.is_none() || narrowing(unasked) == matcher {
                    if old.value != self.handler(&new) {
                        document.replace(&self.path(old), &handler)?;
                    }
                    continue;
                }
                self.take_out(&mut document, old)?;
            }
            ensure(&mut document, place.top, event, json!([]))?;
            document.push(&self.list(event), None, &entry)?;
        }
        Ok(document.text)
    }

    /// `original` is the file before the install, which says what was there but empty.
    pub(super) fn remove(&self, text: &str, original: Option<String>) -> NewText {
        let mut document = JsonFile::parse(text)?;
        let old_text = original.as_deref().unwrap_or("");
        // A damaged backup only means that less of the old spacing comes back.
        let before = JsonFile::parse(old_text).unwrap_or_default();
        let prune = |document: &mut JsonFile, path: &str| match before.get(path) {
            None if document.is_blank(path) && !path.is_empty() => document.remove(path),
            _ => document.respace(path, &before),
        };
        while let Some(handler) = self.marked(&document).pop() {
            self.take_out(&mut document, &handler)?;
            prune(&mut document, &self.list(&handler.event))?;
        }
        let top = self.site.place.top;
        prune(&mut document, top)?;
        let added_version = self.lacks_version(&before) && !self.lacks_version(&document);
        if added_version && document.get(top) == before.get(top) {
            document.remove("/version")?;
        }
        prune(&mut document, "")?;
        let added_root = before.get("").is_none() && document.is_blank("");
        if added_root && document.without_root().is_some_and(|it| it.trim() == old_text.trim()) {
            return Ok(original);
        }
        Ok(Some(document.text))
    }

    fn marked(&self, document: &JsonFile) -> Vec<HookHandler> {
        let mut handlers = self.site.handlers(document);
        handlers.retain(|handler| handler.command.contains(MARKER));
        handlers
    }

    /// Removes a handler, and its group if nothing else is in it.
    fn take_out(&self, document: &mut JsonFile, handler: &HookHandler) -> EditResult {
        document.remove(&self.path(handler))?;
        let group = format!("{}/{}", self.list(&handler.event), handler.outer);
        if handler.inner.is_some() && document.is_blank(&format!("{group}/hooks")) {
            document.remove(&group)?;
        }
        Ok(())
    }

    fn handler(&self, entry: &Registered) -> Value {
        let abilities = &self.site.harness.abilities;
        let for_checks = match entry.line.kind {
            EventKind::PostToolUse => abilities.after_call_time.as_secs(),
            EventKind::Stop => abilities.turn_end_time.as_secs(),
            _ => 0,
        };
        self.timed_handler(entry, USUAL_SECONDS + for_checks)
    }

    fn has_second_line(&self, entry: &Registered) -> bool {
        entry.for_windows && entry.line.shell == HookShell::Posix
    }

    fn second_line(&self, line: &HookLine) -> String {
        HookLine { shell: HookShell::PowerShell, ..line.clone() }.text(self.site, self.format)
    }

    fn timed_handler(&self, entry: &Registered, seconds: u64) -> Value {
        let line = &entry.line;
        let mut handler = (self.format.handler)(line.text(self.site, self.format), seconds);
        if self.has_second_line(entry) {
            for key in self.format.windows_keys {
                handler = merged(handler, json!({ *key: self.second_line(line) }));
            }
        }
        if line.blocks() { merged(handler, (self.format.fail_closed)()) } else { handler }
    }

    /// A handler as it is written, and the member of an event's list that holds it.
    fn entry(&self, entry: &Registered, matcher: Option<&str>) -> (Value, Value) {
        let handler = self.handler(entry);
        let of_tool = matches!(entry.line.kind, EventKind::PreToolUse | EventKind::PostToolUse);
        let every_tool = match self.format.layout {
            Layout::Groups(every_tool) => every_tool,
            Layout::ToolGroups if of_tool => Some("*"),
            Layout::Flat { matchers: true } if matcher.is_some() => {
                let handler = merged(handler, json!({ "matcher": matcher }));
                return (handler.clone(), handler);
            }
            _ => return (handler.clone(), handler),
        };
        let group = match matcher.or(every_tool) {
            Some(matcher) if of_tool => json!({ "matcher": matcher, "hooks": [handler] }),
            _ => json!({ "hooks": [handler] }),
        };
        (handler, group)
    }

    fn list(&self, event: &str) -> String {
        format!("{}/{}", self.site.place.top, json_file::step(event))
    }

    fn path(&self, handler: &HookHandler) -> String {
        let inner = handler.inner.map_or(String::new(), |inner| format!("/hooks/{inner}"));
        format!("{}/{}{inner}", self.list(&handler.event), handler.outer)
    }
}

impl Site<'_> {
    /// Every handler that runs a command.
    pub(crate) fn handlers(&self, document: &JsonFile) -> Vec<HookHandler> {
        let mut found = Vec::new();
        for (event, list) in document.fields(self.place.top) {
            for (outer, entry) in list.as_array().into_iter().flatten().enumerate() {
                let matcher = entry.get("matcher").and_then(Value::as_str);
                let members = entry.get("hooks").and_then(Value::as_array).into_iter().flatten();
                let members = members.enumerate().map(|(inner, value)| (Some(inner), value));
                for (inner, value) in members.chain([(None, entry)]) {
                    let Some(Value::String(command)) = value.get("command") else { continue };
                    let (command, mut value) = (command.clone(), value.clone());
                    value.as_object_mut().map(|fields| fields.shift_remove("matcher"));
                    let (event, matcher) = (event.clone(), matcher.map(str::to_owned));
                    found.push(HookHandler { event, outer, inner, value, matcher, command });
                }
            }
        }
        found
    }
}

/// Adds `key` with the value `empty` if it is missing. Something else under it is an error.
fn ensure(document: &mut JsonFile, parent: &str, key: &str, empty: Value) -> EditResult {
    match document.get(parent).and_then(|parent| parent.get(key)) {
        None => document.push(parent, Some(key), &empty),
        Some(value) if std::mem::discriminant(value) == std::mem::discriminant(&empty) => Ok(()),
        Some(_) if empty.is_array() => Err(format!("\"{key}\" is not a list")),
        Some(_) => Err(format!("\"{key}\" is not an object")),
    }
}

fn merged(mut object: Value, more: Value) -> Value {
    if let (Value::Object(fields), Value::Object(more)) = (&mut object, more) {
        fields.extend(more);
    }
    object
}

/// The matcher, unless it lets every tool through.
fn narrowing(matcher: Option<&str>) -> Option<&str> {
    matcher.filter(|matcher| !matches!(*matcher, "" | "*" | ".*"))
}
