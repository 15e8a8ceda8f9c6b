//! A tool call, with every trace of its harness's payload removed.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::model::Op;

/// One tool call that an agent wants to make.
#[derive(Debug, Clone, PartialEq)]
pub struct Call {
    /// The harness's own name for the tool.
    pub(crate) tool: String,
    /// Claude Code's name for the same tool, which policies may use for every harness.
    pub(crate) alias: Option<&'static str>,
    pub(crate) capability: Capability,
    pub(crate) actions: Vec<Action>,
    /// The absolute directory that relative paths start from.
    pub(crate) cwd: PathBuf,
}

/// The canonical name of what a tool does.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Capability {
    ShellExec,
    FileRead,
    FileWrite,
    FileList,
    NotebookEdit,
    HttpRequest,
    WebSearch,
    TodoWrite,
    Subagent,
    /// Housekeeping that a harness cannot work without, so no default refuses it.
    AgentControl,
    /// `mcp__server__tool`, or an unknown tool's own name.
    #[serde(untagged)]
    Named(String),
}

impl Capability {
    pub(crate) fn name(&self) -> &str {
        match self {
            Self::ShellExec => "shell_exec",
            Self::FileRead => "file_read",
            Self::FileWrite => "file_write",
            Self::FileList => "file_list",
            Self::NotebookEdit => "notebook_edit",
            Self::HttpRequest => "http_request",
            Self::WebSearch => "web_search",
            Self::TodoWrite => "todo_write",
            Self::Subagent => "subagent",
            Self::AgentControl => "agent_control",
            Self::Named(name) => name,
        }
    }
}

/// One thing that a call asks for. Paths are as the tool got them: relative and `~` are fine.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Action {
    /// A command line for a POSIX shell.
    Shell { command: String },
    /// Source that a tool runs directly.
    Code { language: Language, source: String },
    /// A deletion takes all that is below `path` with it.
    File { op: Op, path: String },
    /// A rename, which reads and deletes `from` and writes `to`.
    Move { from: String, to: String },
    /// A content search below `root`. `globs` are ripgrep's: `!` excludes, and a match beats
    /// the ignore files.
    Search {
        root: String,
        globs: Vec<String>,
        honour_ignores: bool,
        #[serde(default, skip_serializing_if = "Hits::is_unknown")]
        hits: Hits,
    },
    /// Acts on each file below the call's directory whose whole path, in any letter case, matches
    /// one glob of `include` and none of `exclude`.
    Matching { op: Op, include: Vec<String>, exclude: Vec<String>, honour_ignores: bool },
    /// A `file:` URL is a read.
    Fetch { method: String, url: String },
    /// Text that leaves the machine, such as a search query.
    Send { text: String },
    /// The input of an MCP or unknown tool: its paths and URLs are possible effects.
    Arguments(serde_json::Value),
    /// `kind` is `None` if the call does not say.
    Subagent { kind: Option<String> },
}

/// What a search tool answers with.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Hits {
    #[default]
    Unknown,
    /// The names of files, or counts.
    Names,
    Lines(Pattern),
}

impl Hits {
    fn is_unknown(&self) -> bool {
        *self == Self::Unknown
    }
}

/// A regular expression in ripgrep's syntax.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Pattern {
    pub(crate) text: String,
    pub(crate) ignore_case: bool,
    pub(crate) multiline: bool,
    /// The most lines that are shown on either side of a match.
    pub(crate) context: usize,
}

/// Languages other than the shell's whose source weave reads.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Language {
    Python,
    JavaScript,
    PowerShell,
}

impl Call {
    /// A shell command that starts in `cwd`.
    pub fn shell(command: impl Into<String>, cwd: impl Into<PathBuf>) -> Self {
        Self::single("Bash", Capability::ShellExec, Action::Shell { command: command.into() }, cwd)
    }

    /// A read of one file; a relative `path` starts from `cwd`.
    pub fn read(path: impl Into<String>, cwd: impl Into<PathBuf>) -> Self {
        let action = Action::File { op: Op::Read, path: path.into() };
        Self::single("Read", Capability::FileRead, action, cwd)
    }

    /// A write or edit of one file; a relative `path` starts from `cwd`.
    pub fn write(path: impl Into<String>, cwd: impl Into<PathBuf>) -> Self {
        let action = Action::File { op: Op::Write, path: path.into() };
        Self::single("Write", Capability::FileWrite, action, cwd)
    }

    /// A GET of `url`, by an agent that works in `cwd`.
    pub fn fetch(url: impl Into<String>, cwd: impl Into<PathBuf>) -> Self {
        let action = Action::Fetch { method: "GET".to_owned(), url: url.into() };
        Self::single("WebFetch", Capability::HttpRequest, action, cwd)
    }

    fn single(tool: &str, capability: Capability, action: Action, cwd: impl Into<PathBuf>) -> Self {
        let (tool, cwd) = (tool.to_owned(), cwd.into());
        Self { tool, alias: None, capability, actions: vec![action], cwd }
    }
}

/// `readFile` or `ReadFile` as `read_file`.
pub(crate) fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for c in name.chars() {
        if c.is_uppercase() && !snake.is_empty() {
            snake.push('_');
        }
        snake.push(c.to_ascii_lowercase());
    }
    snake
}

/// Whether `read_file`, `read-file` or `readFile` has one of these words, which spaces separate.
pub(crate) fn has_word(name: &str, words: &str) -> bool {
    snake_case(name).split(['_', '-']).any(|word| words.split(' ').any(|known| known == word))
}
