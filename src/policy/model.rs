//! What a WARD.md says.

use std::collections::BTreeMap;

use serde::Serialize;

use super::words::{self, Key};
use super::{Check, Condition, Diagnostic, Note, ResponseKind, SectionKind};
use crate::model::{Decision, Op, Severity};

/// A parsed WARD.md: everything that could be read, and diagnostics for the rest.
#[derive(Debug, Clone, Default)]
pub struct Policy {
    pub(crate) version: Option<String>,
    pub(crate) agent: Option<String>,
    pub(crate) name: Option<String>,
    pub(crate) description: Option<String>,
    pub(crate) filesystem: Option<Section<FileRule>>,
    pub(crate) network: Option<Section<UrlRule>>,
    pub(crate) capabilities: Option<Section<String>>,
    pub(crate) commands: Option<Section<String>>,
    pub(crate) data: DataBoundaries,
    pub(crate) limits: BTreeMap<Limit, Located<f64>>,
    /// The subagent types that may start.
    pub(crate) downstream: Vec<Located<String>>,
    /// The values of keys that weave does not enforce, as they are printed.
    pub(crate) statements: BTreeMap<(SectionKind, Key), serde_json::Value>,
    pub(crate) on_violation: Vec<Response>,
    pub(crate) severity_threshold: Option<Located<Severity>>,
    pub(crate) unresolved: Option<Located<Decision>>,
    /// Path globs by data class.
    pub(crate) classify: Vec<(String, Located<String>)>,
    /// Paths of other policies, and `preset:NAME`.
    pub(crate) extends: Vec<Located<String>>,
    /// Globs for the short names of branches.
    pub(crate) protected_branches: Vec<Located<String>>,
    /// `shell_readonly`, and command patterns.
    pub(crate) auto_approve: Vec<Located<String>>,
    pub(crate) undo: Option<Located<bool>>,
    pub(crate) checks: Vec<Check>,
    pub(crate) notes: Vec<Note>,
    /// The first heading of each known section, in file order.
    pub(crate) sections: Vec<Located<SectionKind>>,
    /// The first use of each key of a section, in file order.
    pub(crate) stated: Vec<Located<(SectionKind, Key)>>,
    /// The first line of rules that is not in a fence, where a Markdown formatter takes it for prose.
    pub(crate) unfenced: Option<u32>,
    /// Each use of something that WARD 1.0 does not have.
    pub(crate) extensions: Vec<Located<&'static str>>,
    /// Unknown sections by normalised heading.
    pub(crate) raw: BTreeMap<String, String>,
    /// What reading found. Lints are asked for separately, to keep them out of the hook.
    pub(crate) diagnostics: Vec<Diagnostic>,
    /// No front matter and no known key: some other document that shares the name.
    pub(crate) foreign: bool,
}

impl Policy {
    /// Whether it says `isolation: sandboxed`.
    pub(crate) fn wants_sandbox(&self) -> bool {
        let stated = self.statements.get(&(SectionKind::MultiAgent, Key::Isolation));
        stated.is_some_and(|isolation| isolation == "sandboxed")
    }
}

/// Both count from 1.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) struct Position {
    pub(crate) line: u32,
    pub(crate) column: u32,
}

impl Position {
    pub(crate) const START: Self = Self { line: 1, column: 1 };

    /// The position after `text`, which starts here and has no line break.
    pub(crate) fn after(self, text: &str) -> Self {
        // Cheaper than `chars().count()` on the few bytes of a bullet or key.
        let is_first_byte = |byte: &u8| !matches!(byte, 0x80..=0xbf);
        Self { column: self.column + text.bytes().filter(is_first_byte).count() as u32, ..self }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(transparent)]
pub(crate) struct Located<T> {
    pub(crate) value: T,
    #[serde(skip)]
    pub(crate) at: Position,
}

/// A section of allow, approval and deny rules.
#[derive(Debug, Clone)]
pub(crate) struct Section<T> {
    pub(crate) at: Position,
    /// In file order.
    pub(crate) rules: Vec<Rule<T>>,
    pub(crate) default: Option<Located<Decision>>,
    /// Part of it could not be read, so an allow may be missing and the default is not applied.
    pub(crate) broken: bool,
    /// It only adds rules to a policy that this one extends, and leaves the default to that.
    pub(crate) defers: bool,
}

#[derive(Debug, Clone)]
pub(crate) struct Rule<T> {
    pub(crate) at: Position,
    pub(crate) decision: Decision,
    pub(crate) subject: T,
    pub(crate) except: Vec<String>,
    /// Without one, the rule always binds.
    pub(crate) when: Option<Condition>,
    pub(crate) reason: Option<String>,
}

#[derive(Debug, Clone, Hash)]
pub(crate) struct FileRule {
    /// `None` is the operation `all`.
    pub(crate) op: Option<Op>,
    pub(crate) path: String,
}

#[derive(Debug, Clone, Hash)]
pub(crate) struct UrlRule {
    pub(crate) url: String,
    /// Upper case; empty means every method.
    pub(crate) methods: Vec<String>,
}

/// Classes are lower case.
#[derive(Debug, Clone, Default)]
pub(crate) struct DataBoundaries {
    pub(crate) egress_allow: Vec<Located<String>>,
    pub(crate) egress_deny: Vec<Located<String>>,
    pub(crate) redact: Vec<Redaction>,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Redaction {
    #[serde(rename = "type")]
    pub(crate) class: Located<String>,
    pub(crate) replacement: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Limit {
    Iterations,
    RuntimeSeconds,
    CostUsd,
    Tokens,
    ToolCalls,
    ExternalServices,
}

impl Limit {
    pub(crate) fn key(self) -> &'static str {
        words::spelling(SectionKind::Limits.keys(), Key::Limit(self))
    }
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Response {
    #[serde(rename = "type")]
    pub(crate) kind: Located<ResponseKind>,
    pub(crate) min_severity: Option<Severity>,
    pub(crate) target: Option<String>,
}

impl Policy {
    /// Whether it turns `undo` on, as the response `rollback` does too.
    pub(crate) fn saves(&self) -> bool {
        self.undo.is_some_and(|undo| undo.value)
            || self.on_violation.iter().any(|it| it.kind.value == ResponseKind::Rollback)
    }
}
