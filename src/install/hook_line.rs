//! The shell line that a harness runs. Released forms stay in people's files for good.

use clap::ValueEnum;
use serde_json::Value;

use super::Site;
use crate::harness::setup::{HookShell, MARKER};
use crate::harness::{Hooks, Scope};
use crate::model::{Answer, EventKind};
use crate::system::quoting::{quote, quote_for_any};

/// Tells a line that is meant for every shell from the bare one of older installers.
const ANY_SHELL: &str = "any shell";
const GET_COMMAND: &str = "if (-not (Get-Command weave -ErrorAction Ignore))";
/// PowerShell takes each of these for a single quote.
const POWERSHELL_QUOTES: [char; 5] = ['\'', '‘', '’', '‚', '‛'];

/// What varies between two lines for the same site.
#[derive(Clone)]
pub(super) struct HookLine {
    pub(super) program: String,
    pub(super) kind: EventKind,
    pub(super) fail_closed: bool,
    pub(super) shell: HookShell,
}

impl HookLine {
    /// The line for which this weave would write `command` at `site`, on some system.
    pub(super) fn read(command: &str, site: &Site, format: &Hooks) -> Option<Self> {
        let (program, arguments) = parse(command)?;
        let kind = EventKind::from_str(arguments.split(' ').next()?, false).ok()?;
        let fail_closed = arguments.contains(" --fail-closed");
        let line = |shell| Self { program: program.clone(), kind, fail_closed, shell };
        let mut lines = [format.shell_on_windows(site.place.scope), HookShell::Posix].map(line);
        // Where two shells take the same text, it is read as this system's.
        if !site.installer.host.os().is_windows() {
            lines.reverse();
        }
        lines.into_iter().find(|line| line.text(site, format) == command)
    }

    pub(super) fn blocks(&self) -> bool {
        self.fail_closed && self.kind == EventKind::PreToolUse
    }

    /// Fails if the shell would not take the program's path for what it is.
    pub(super) fn check(&self) -> Result<(), String> {
        let is_quoted = matches!(self.shell, HookShell::Posix | HookShell::PowerShell);
        match self.program.chars().find(|c| "$%`\"“”„".contains(*c)) {
            Some(mark) if !is_quoted => Err(format!(
                "the path of weave holds `{mark}`, which the shells of Windows do not read alike; \
                 move it to another folder"
            )),
            _ => Ok(()),
        }
    }

    pub(super) fn text(&self, site: &Site, format: &Hooks) -> String {
        let closed = if self.blocks() { " --fail-closed" } else { "" };
        let words = format!("hook {} --agent {}{closed}", self.kind.name(), site.harness.id);
        let neutral = site.harness.encode(&Value::Null, Answer::neutral(self.kind, None)).stdout;
        let failure = if self.blocks() {
            Failure::Denies
        } else if self.kind == EventKind::PreToolUse && !format.crash_blocks {
            Failure::Shows
        } else {
            Failure::Passes
        };
        let may_be_missing = site.place.scope == Scope::Project && !self.blocks();
        let (program, neutral) = (self.program.as_str(), neutral.trim());
        let parts = Parts { program, words, failure, neutral, may_be_missing };
        match self.shell {
            HookShell::Posix => format!("{} # {MARKER}", parts.posix()),
            HookShell::PowerShell => format!("{} # {MARKER}", parts.powershell()),
            HookShell::Cmd => format!("{} # {MARKER}", parts.cmd()),
            HookShell::Any => format!("{} # {MARKER} {ANY_SHELL}", parts.bare()),
        }
    }
}

/// What a line makes of a weave that fails or cannot be started.
enum Failure {
    /// Status 2 denies everywhere, also where there is no switch for a crashed hook.
    Denies,
    /// Before a call, a failure is best left visible.
    Shows,
    /// A later event must never block.
    Passes,
}

/// What a line says in each shell.
struct Parts<'a> {
    program: &'a str,
    words: String,
    failure: Failure,
    /// The reply that changes nothing. Most harnesses need none.
    neutral: &'a str,
    /// The line is committed, and a teammate may not have weave.
    may_be_missing: bool,
}

impl Parts<'_> {
    fn posix(&self) -> String {
        let (program, echo) = (quote(self.program), format!("echo {}", quote(self.neutral)));
        let exists = format!("command -v {program} >/dev/null");
        let guard = match self.neutral {
            _ if !self.may_be_missing => String::new(),
            "" => format!("{exists} || exit 0; "),
            _ => format!("{exists} || {{ {echo}; exit 0; }}; "),
        };
        let rescue = match self.failure {
            Failure::Denies => " || exit 2".to_owned(),
            Failure::Shows => String::new(),
            Failure::Passes if self.neutral.is_empty() => " || true".to_owned(),
            Failure::Passes => format!(" || {echo}"),
        };
        format!("{guard}{program} {}{rescue}", self.words)
    }

    /// Windows PowerShell has no `||`, and turns every status but 0 into 1 unless told otherwise.
    fn powershell(&self) -> String {
        let pass = match self.neutral {
            "" => "exit 0".to_owned(),
            reply => format!("echo {}; exit 0", quote_for_powershell(reply)),
        };
        let guard =
            if self.may_be_missing { format!("{GET_COMMAND} {{ {pass} }}; ") } else { "".into() };
        let rescue = match self.failure {
            Failure::Denies => "exit 2",
            // With no status, the program was not found.
            Failure::Shows => "exit [Math]::Max(1, [int]$LASTEXITCODE)",
            Failure::Passes => &pass,
        };
        let program = quote_for_powershell(self.program);
        format!("{guard}& {program} {}; if (-not $?) {{ {rescue} }}", self.words)
    }

    /// `cmd` has no comments: `exit` passes over the marker, and so does `weave hook`.
    fn cmd(&self) -> String {
        let rescue = match self.failure {
            Failure::Denies => " || exit 2".to_owned(),
            Failure::Shows => String::new(),
            Failure::Passes if self.neutral.is_empty() => " || exit 0".to_owned(),
            Failure::Passes => format!(" || echo {}&& exit 0", self.neutral),
        };
        self.bare() + &rescue
    }

    fn bare(&self) -> String {
        format!("{} {}", quote_for_any(self.program), self.words)
    }
}

/// The program that a line of any released form runs, and the words after `hook`.
pub(crate) fn parse(command: &str) -> Option<(String, &str)> {
    let (before, arguments) = command.rsplit_once(" hook ")?;
    if before.starts_with("& '") || before.starts_with(GET_COMMAND) {
        let mut program = before.split_once("& '")?.1.strip_suffix('\'')?.to_owned();
        for mark in POWERSHELL_QUOTES.map(String::from) {
            program = program.replace(&mark.repeat(2), &mark);
        }
        return Some((program, arguments));
    }
    let spelled =
        if before.starts_with("command -v ") { before.rsplit("; ").next()? } else { before };
    let [program] = <[String; 1]>::try_from(shellwords::split(spelled).ok()?).ok()?;
    Some((program, arguments))
}

/// Whether this is a bare `weave hook` line, as older installers and hand-written ones have it.
pub(crate) fn is_plain(command: &str) -> bool {
    let Some((program, arguments)) = parse(command) else { return false };
    let Some(arguments) = arguments.strip_suffix(&format!("# {MARKER}")) else { return false };
    let is_known = |word: &str| {
        matches!(word, "--agent" | "--fail-closed")
            || crate::harness::find(word).is_some()
            || EventKind::from_str(word, false).is_ok()
    };
    command.starts_with(&format!("{} hook ", quote(&program)))
        && arguments.split_whitespace().all(is_known)
}

fn quote_for_powershell(word: &str) -> String {
    let double = |text: String, mark: String| text.replace(&mark, &mark.repeat(2));
    format!("'{}'", POWERSHELL_QUOTES.map(String::from).into_iter().fold(word.to_owned(), double))
}
