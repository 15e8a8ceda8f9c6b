//! The harnesses whose shell calls can be sent through `weave exec`, and what they then hand over.
//!
//! Each has a setting that names a program in place of the shell, or in front of it. So the command
//! stays as the model wrote it for the harness's own prompts, and `cd` carries over as before.

use std::path::{Path, PathBuf};

use super::Harness;
use super::setup::SettingsPath;
use crate::system::Host;

pub(crate) const CLAUDE_PREFIX: &str = "CLAUDE_CODE_SHELL_PREFIX";

/// The setting that gets the path of weave.
pub(crate) struct ShellSetting {
    agent: &'static str,
    /// The object that holds it, unless that is the file's top one.
    pub(crate) within: Option<&'static str>,
    pub(crate) key: &'static str,
    /// Where it goes, if not beside the hook.
    pub(crate) own_file: Option<SettingsPath>,
    /// The files that may set it, each of which overrides those before it.
    pub(crate) files: &'static [SettingsPath],
}

static SETTINGS: [ShellSetting; 2] = [
    ShellSetting {
        agent: "claude-code",
        within: Some("env"),
        key: CLAUDE_PREFIX,
        own_file: None,
        files: &super::claude_code::SETTINGS,
    },
    ShellSetting {
        agent: "pi",
        within: None,
        key: "shellPath",
        own_file: Some("@/settings.json"),
        files: &["@/settings.json", ".pi/settings.json"],
    },
];

impl ShellSetting {
    pub(crate) fn of(harness: &Harness) -> Option<&'static Self> {
        SETTINGS.iter().find(|setting| setting.agent == harness.id)
    }

    /// The JSON pointer to the object that holds it.
    pub(crate) fn parent(&self) -> String {
        self.within.map_or_else(String::new, |key| format!("/{key}"))
    }

    pub(crate) fn pointer(&self) -> String {
        format!("{}/{}", self.parent(), self.key)
    }

    /// Each value that it is given for an agent in `project`, with the one in force first. A file
    /// that cannot be read gives none.
    pub(crate) fn values(
        &self,
        harness: &Harness,
        host: &Host,
        project: &Path,
    ) -> impl Iterator<Item = ShellValue> {
        let in_files = self.files.iter().rev().filter_map(move |file| {
            let file = harness.locate(file, host, project);
            let settings = super::setup::read_settings(&file).ok()?;
            let value = settings.pointer(&self.pointer())?.as_str()?.to_owned();
            Some(ShellValue { value, file: Some(file) })
        });
        let inherited = if self.within == Some("env") { host.var(self.key) } else { None };
        in_files.chain(inherited.map(|value| ShellValue { value: value.to_owned(), file: None }))
    }
}

pub(crate) struct ShellValue {
    pub(crate) value: String,
    /// Absent if it comes from the environment.
    file: Option<PathBuf>,
}

impl ShellValue {
    pub(crate) fn source(&self, host: &Host) -> String {
        self.file.as_ref().map_or_else(|| "the environment".to_owned(), |file| host.shorten(file))
    }
}

/// Whether the value of such a setting is some weave.
pub(crate) fn names_weave(value: &str) -> bool {
    Path::new(value).file_name().is_some_and(|name| name == "weave")
}

/// What Claude Code puts around a command of the model's.
const BEFORE_COMMAND: &str = " && eval ";
const WITHOUT_INPUT: &str = " < /dev/null";
const BEFORE_CWD_FILE: &str = " && pwd -P >| ";

/// A line that Claude Code gives to its shell prefix.
pub(crate) enum Prefixed {
    /// A hook or an MCP server from the user's settings.
    Own,
    Call {
        /// As the model wrote it; the whole line if that cannot be told.
        command: String,
        /// The files that the rest of the line uses.
        files: Vec<PathBuf>,
    },
}

impl Prefixed {
    /// Claude Code writes the line's end and sets the environment, so no command can pass for one
    /// of its own. What is in doubt is a call.
    pub(crate) fn read(line: &str, host: &Host) -> Self {
        let ending = line.rsplit_once(BEFORE_CWD_FILE);
        let is_agents = host.var("AI_AGENT").is_some_and(|role| role.ends_with("_agent"));
        if ending.is_none() && !is_agents && host.var("CLAUDE_PROJECT_DIR").is_some() {
            return Self::Own;
        }
        let snapshot = line.strip_prefix("source ").and_then(|rest| rest.split_once(" 2>"));
        let spelled = [snapshot.map(|(file, _)| file), ending.map(|(_, file)| file)];
        let mut files = Vec::from_iter(spelled.into_iter().flatten().filter_map(word));
        // Its `grep` and `rg` are functions that start Claude Code itself.
        files.extend(host.var("CLAUDE_CODE_EXECPATH").map(str::to_owned));
        let command = ending.and_then(|(start, _)| {
            let start = start.strip_suffix(WITHOUT_INPUT).unwrap_or(start);
            word(start.split_once(BEFORE_COMMAND)?.1)
        });
        let files = files.into_iter().map(PathBuf::from).collect();
        Self::Call { command: command.unwrap_or_else(|| line.to_owned()), files }
    }
}

/// The value of `text`, if it is one word that a shell would not expand.
fn word(text: &str) -> Option<String> {
    let (mut value, mut quote, mut chars) = (String::new(), None, text.chars());
    while let Some(c) = chars.next() {
        match (quote, c) {
            (Some(open), _) if c == open => quote = None,
            (Some('\''), _) => value.push(c),
            (_, '$' | '`') | (Some(_), '\\') => return None,
            (Some(_), _) => value.push(c),
            (None, '\'' | '"') => quote = Some(c),
            (None, '\\') => value.push(chars.next()?),
            (None, _) if c.is_whitespace() || "&|;<>()*?".contains(c) => return None,
            (None, _) => value.push(c),
        }
    }
    if quote.is_none() { Some(value) } else { None }
}
