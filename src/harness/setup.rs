//! Where a harness keeps its hooks and what can stop them, as data for the installer.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use serde::Serialize;
use serde_json::{Value, json};

use super::Harness;
use super::payload::{Keys, first};
use crate::model::EventKind;
use crate::system::limits::hook::SETTINGS_BYTES;
use crate::system::{Host, encoding, files};

/// What every entry and file of weave's carries.
pub(crate) const MARKER: &str = "WEAVE_WARD_HOOK";

/// The part that every plugin shares.
pub(crate) const BRIDGE: &str = include_str!("plugins/bridge.js");

/// Who an installed hook is for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Scope {
    /// This user, in every project.
    #[default]
    User,
    /// Everyone who works on the project; the file is meant to be committed.
    Project,
    /// This user, in this project only.
    Local,
    /// Everyone on this machine, fail-closed. It takes an administrator's rights.
    Managed,
}

impl Scope {
    /// Whether a file at this scope lies in the project, and so may be a stranger's.
    pub(crate) fn is_in_project(self) -> bool {
        matches!(self, Self::Project | Self::Local)
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::User => "user",
            Self::Project => "project",
            Self::Local => "local",
            Self::Managed => "managed",
        })
    }
}

/// A path that starts at the harness's own directory (`@/`), the home directory (`~/`), the root
/// or the project. An administrator's file is named as on Linux.
pub(crate) type SettingsPath = &'static str;

/// Stands for the file that holds the hook.
pub(crate) const OWN_FILE: SettingsPath = "";

pub(super) const UNMANAGED: &[Scope] = &[Scope::User, Scope::Project, Scope::Local];
pub(super) const EVERY_SCOPE: &[Scope] =
    &[Scope::User, Scope::Project, Scope::Local, Scope::Managed];

/// What a harness calls each of [`EventKind::ALL`]: none, one or several names split by `|`.
pub(super) type EventNames = [&'static str; 7];

pub(super) const COMMON_EVENTS: EventNames =
    ["PreToolUse", "PostToolUse", "UserPromptSubmit", "SessionStart", "Stop", "PreCompact", ""];

/// For a harness that sends another event in place of `PostToolUse` when a tool fails.
pub(super) const EVENTS_WITH_FAILURE: EventNames = [
    "PreToolUse",
    "PostToolUse|PostToolUseFailure",
    "UserPromptSubmit",
    "SessionStart",
    "Stop",
    "PreCompact",
    "",
];

/// For a harness that takes a grant only when it is about to prompt.
pub(super) const fn with_permission_request(mut names: EventNames) -> EventNames {
    let [.., permission_request] = &mut names;
    *permission_request = "PermissionRequest";
    names
}

pub(super) fn each_event(names: EventNames) -> impl Iterator<Item = (&'static str, EventKind)> {
    let kinds = names.into_iter().zip(EventKind::ALL);
    kinds.flat_map(|(names, kind)| names.split_terminator('|').map(move |name| (name, kind)))
}

pub(crate) struct HookFile {
    pub(crate) scope: Scope,
    pub(crate) file: SettingsPath,
    /// The JSON pointer to the object that holds the events.
    pub(crate) top: &'static str,
    /// It hides later places by existing, and not only by holding hooks.
    pub(crate) hides_when_empty: bool,
    /// Although hidden, it supplies the events that the earlier place lacks.
    pub(crate) fills_gaps: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum Format {
    /// Shell commands in a JSON file.
    Hooks(Hooks),
    /// A file of weave's own with this source.
    Plugin(&'static str),
    /// A marked region of a Markdown file.
    Advice,
}

#[derive(Clone, Copy)]
pub(crate) struct Hooks {
    pub(crate) layout: Layout,
    /// The handler that runs a command, and gives it so many seconds.
    pub(crate) handler: fn(String, u64) -> Value,
    /// What a handler needs besides for a crashed hook to block the call.
    pub(crate) fail_closed: fn() -> Value,
    /// For a harness that trusts a hook by its settings, and so stops at any change to them.
    pub(crate) renew_trust: Option<TrustRenewal>,
    /// The file needs `"version": 1`.
    pub(crate) versioned: bool,
    /// The file is weave's alone.
    pub(crate) dedicated: bool,
    /// The harness still reads the file when it has comments.
    pub(crate) comments: bool,
    /// If not empty, the harness drops a file that has any other key at its top.
    pub(crate) only_keys: &'static [&'static str],
    /// A missing or crashed command blocks the call, whether or not that is wanted.
    pub(crate) crash_blocks: bool,
    /// What runs a handler's `command` on Windows.
    pub(crate) windows_shell: HookShell,
    /// The keys of a handler whose PowerShell line is run there in place of `command`.
    pub(crate) windows_keys: &'static [&'static str],
}

/// What a hook's line is written for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum HookShell {
    Posix,
    PowerShell,
    /// A POSIX shell runs such a line too, unless it has to print a reply.
    Cmd,
    /// It depends on the machine, or is not documented.
    Any,
}

/// Given a hook before and after a refresh, the file that records the user's trust in it and that
/// file's new text. `None` if there is no trust to carry over.
pub(crate) type TrustRenewal = fn(&Installation, &Installation) -> Option<(PathBuf, String)>;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Layout {
    /// Each event lists groups of handlers. This matcher, or none, means every tool.
    Groups(Option<&'static str>),
    /// Groups for the tool events, and bare handlers for the rest.
    ToolGroups,
    /// Each event lists handlers, which may each have a matcher.
    Flat { matchers: bool },
}

/// A setting that stops hooks from running.
pub(crate) struct Switch {
    pub(crate) files: &'static [SettingsPath],
    /// Dotted paths split by `|`. Hooks are off if one holds `off`, or a list that has it.
    pub(crate) keys: Keys,
    /// As JSON.
    pub(crate) off: &'static str,
    /// Only one value counts: that of the first key that is set, in the last file that sets it.
    pub(crate) layered: bool,
    /// The hooks that it stops.
    pub(crate) scopes: &'static [Scope],
}

pub(crate) struct UserStep {
    pub(crate) scopes: &'static [Scope],
    pub(crate) text: &'static str,
    /// Whether it has been done, where the harness's files show that.
    pub(crate) done: Option<fn(&Installation) -> bool>,
}

/// An installed hook, as a [`UserStep`] sees it.
pub(crate) struct Installation<'a> {
    pub(crate) harness: &'static Harness,
    pub(crate) host: &'a Host,
    pub(crate) project: &'a Path,
    pub(crate) file: &'a Path,
    pub(crate) handlers: &'a [HookHandler],
}

/// A handler in a file of hooks, anyone's.
pub(crate) struct HookHandler {
    pub(crate) event: String,
    /// Its place in the event's list, and in its group if that is what the place holds.
    pub(crate) outer: usize,
    pub(crate) inner: Option<usize>,
    /// Without a matcher.
    pub(crate) value: Value,
    pub(crate) matcher: Option<String>,
    pub(crate) command: String,
}

impl Installation<'_> {
    pub(crate) fn locate(&self, file: SettingsPath) -> PathBuf {
        match file {
            OWN_FILE => self.file.to_owned(),
            _ => self.harness.locate(file, self.host, self.project),
        }
    }

    /// Null if the file cannot be read, so a step that it would show counts as not done.
    pub(super) fn settings(&self, file: SettingsPath) -> Value {
        read_settings(&self.locate(file)).unwrap_or_default()
    }
}

/// A TOML file, or JSON as loose as any harness takes it.
pub(crate) fn read_settings(path: &Path) -> io::Result<Value> {
    let bytes = files::read(path, SETTINGS_BYTES)?;
    let text = encoding::decode(&bytes);
    if path.extension().is_some_and(|extension| extension == "toml") {
        return toml::from_str(&text).map_err(io::Error::other);
    }
    let parsed = jsonc_parser::parse_to_ast(&text, &Default::default(), &Default::default());
    Ok(parsed.map_err(io::Error::other)?.value.map_or(Value::Null, Value::from))
}

impl Harness {
    pub(crate) fn events(&self) -> impl Iterator<Item = (&'static str, EventKind)> + use<> {
        each_event(self.events)
    }

    /// The event that every tool call fires.
    pub(crate) fn main_event(&self) -> &'static str {
        first(self.events[0])
    }

    pub(crate) fn locate(&self, location: SettingsPath, host: &Host, project: &Path) -> PathBuf {
        match location.strip_prefix("@/") {
            Some(rest) => host.absolute(&self.directory(host), rest),
            None => host.absolute(project, &host.os().managed(location)),
        }
    }

    /// The harness's own directory. After a `|`, `home` names the one on Windows.
    pub(crate) fn directory(&self, host: &Host) -> PathBuf {
        let moved = self.home_var.and_then(|(variable, below)| host.below_var(variable, below));
        let (unix, windows) = self.home.split_once('|').unwrap_or((self.home, self.home));
        let usual = if host.os().is_windows() { windows } else { unix };
        moved.unwrap_or_else(|| host.absolute(host.home(), usual))
    }
}

impl Scope {
    /// A file for this scope that has its events under `"hooks"`.
    pub(super) const fn file(self, file: SettingsPath) -> HookFile {
        HookFile { scope: self, file, top: "/hooks", hides_when_empty: false, fills_gaps: false }
    }
}

impl Hooks {
    /// Claude Code's layout, which most others copy.
    pub(super) const COMMON: Self = Self {
        layout: Layout::Groups(Some("*")),
        handler: |run, time| json!({ "type": "command", "command": run, "timeout": time }),
        fail_closed: || json!({}),
        renew_trust: None,
        versioned: false,
        dedicated: false,
        comments: false,
        only_keys: &[],
        crash_blocks: false,
        windows_shell: HookShell::Any,
        windows_keys: &[],
    };

    /// What `command` is written for on Windows. A project's has to run on other systems too.
    pub(crate) fn shell_on_windows(&self, scope: Scope) -> HookShell {
        match self.windows_shell {
            HookShell::PowerShell if scope != Scope::Project => HookShell::PowerShell,
            HookShell::PowerShell if self.windows_keys.is_empty() => HookShell::Any,
            HookShell::PowerShell => HookShell::Posix,
            other => other,
        }
    }
}

impl Switch {
    /// It is off if any of `files` says so.
    pub(super) const fn any(files: &'static [SettingsPath], keys: Keys, off: &'static str) -> Self {
        Self { files, keys, off, layered: false, scopes: UNMANAGED }
    }

    /// Each of `files` overrides those before it.
    pub(super) const fn last(files: &'static [&str], keys: Keys, off: &'static str) -> Self {
        Self { files, keys, off, layered: true, scopes: UNMANAGED }
    }

    pub(super) const fn stopping(self, scopes: &'static [Scope]) -> Self {
        Self { scopes, ..self }
    }
}

impl UserStep {
    pub(super) const fn in_project(text: &'static str) -> Self {
        Self { scopes: &[Scope::Project, Scope::Local], text, done: None }
    }

    pub(super) const fn always(text: &'static str) -> Self {
        Self { scopes: EVERY_SCOPE, text, done: None }
    }

    /// What an administrator must set for the hook to hold against a user's own settings.
    pub(super) const fn pin(text: &'static str, done: fn(&Installation) -> bool) -> Self {
        Self { scopes: &[Scope::Managed], text, done: Some(done) }
    }

    pub(super) const fn until(self, done: fn(&Installation) -> bool) -> Self {
        Self { done: Some(done), ..self }
    }
}
