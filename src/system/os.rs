//! The operating system as a value, and where each keeps an administrator's settings.

use std::borrow::Cow;

/// Only a debug build can be told to act as on another system, which is how tests on one system
/// cover all three. A release then carries no code for the others.
const CAN_PRETEND: bool = cfg!(debug_assertions);

/// A directory in Linux's `/etc`, then its name in macOS's `/Library/Application Support` unless it
/// is in `/etc` there too, then its place on Windows.
const MANAGED: &str = "\
    weave||C:/ProgramData/weave\n\
    claude-code|ClaudeCode|C:/Program Files/ClaudeCode\n\
    codex||C:/ProgramData/OpenAI/Codex\n\
    gemini-cli|GeminiCli|C:/ProgramData/gemini-cli\n\
    qwen-code|QwenCode|C:/ProgramData/qwen-code\n\
    github-copilot||C:/ProgramData/GitHub/Copilot\n\
    cursor|Cursor|C:/ProgramData/Cursor\n\
    factory|Factory|C:/Program Files/Factory\n\
    devin|Devin|C:/ProgramData/Devin\n\
    windsurf|Windsurf|C:/ProgramData/Windsurf";

/// Whose rules hold for paths, variables and hook lines.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Os {
    /// Or any other Unix.
    Linux,
    Mac,
    Windows,
}

impl Os {
    const NATIVE: Self = if cfg!(windows) {
        Self::Windows
    } else if cfg!(target_os = "macos") {
        Self::Mac
    } else {
        Self::Linux
    };

    /// The system that this process runs on, or that a test has named among its variables.
    pub(super) fn of(vars: &[(String, String)]) -> Self {
        if !CAN_PRETEND {
            return Self::NATIVE;
        }
        match vars.iter().rfind(|(name, _)| name == "WEAVE_TEST_OS").map(|(_, os)| os.as_str()) {
            Some("windows") => Self::Windows,
            Some("macos") => Self::Mac,
            _ => Self::NATIVE,
        }
    }

    pub(crate) fn is_windows(self) -> bool {
        self.is(Self::Windows)
    }

    pub(crate) fn is_macos(self) -> bool {
        self.is(Self::Mac)
    }

    fn is(self, other: Self) -> bool {
        if CAN_PRETEND { self == other } else { Self::NATIVE == other }
    }

    /// Where this system has what Linux has at `path`, if that is among the managed settings.
    pub(crate) fn managed(self, path: &str) -> Cow<'_, str> {
        if self == Self::Linux {
            return path.into();
        }
        let Some(below) = path.strip_prefix("/etc/") else { return path.into() };
        let (name, rest) = below.split_at(below.find('/').unwrap_or(below.len()));
        let row = MANAGED.lines().find_map(|row| row.strip_prefix(name)?.strip_prefix('|'));
        match row.and_then(|row| row.split_once('|')) {
            Some((_, dir)) if self == Self::Windows => format!("{dir}{rest}").into(),
            Some(("", _)) | None => path.into(),
            Some((dir, _)) => format!("/Library/Application Support/{dir}{rest}").into(),
        }
    }
}
