//! The headings, keys and keywords of the format, and what a misspelt one was meant to be.

use super::{Limit, Moment};
use crate::model::{Decision, Op, Severity};

/// The spellings of some values. The first one of each value is the usual one.
pub(crate) type Lexicon<T> = [(&'static str, T)];

/// A value that a policy writes as a word.
pub(crate) trait Keyword: Copy + PartialEq + 'static {
    /// What a message calls such a word.
    const NOUN: &'static str;
    const WORDS: &'static Lexicon<Self>;

    fn word(self) -> &'static str {
        spelling(Self::WORDS, self)
    }
}

/// Gives a type its spellings. With `enum`, it also declares the type.
macro_rules! keywords {
    (enum $name:ident, $noun:literal: $($($word:literal)|+ => $variant:ident),+) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
        #[serde(rename_all = "snake_case")]
        pub(crate) enum $name { $($variant),+ }
        keywords! { $name, $noun: $($($word)|+ => Self::$variant),+ }
    };
    ($type:ty, $noun:literal: $($($word:literal)|+ => $value:expr),+) => {
        impl Keyword for $type {
            const NOUN: &'static str = $noun;
            const WORDS: &'static Lexicon<Self> = &[$($(($word, $value)),+),+];
        }
    };
}

keywords! { enum SectionKind, "section":
    "Filesystem" => Filesystem,
    "Network" => Network,
    "Capabilities" | "Tools" => Capabilities,
    "Data Boundaries" | "Egress" => Data,
    "Behavioral Limits" | "Behavioral" | "Limits" => Limits,
    "Multi-Agent" => MultiAgent,
    "Compliance" => Compliance,
    "Verification" | "Attestation" => Verification,
    "Threat Model" => ThreatModel,
    "Incident Response" | "On Violation" => Incidents,
    "X-Weave-Commands" => Commands,
    "X-Weave-Checks" => Checks,
    "X-Weave-Notes" => Notes,
    "X-Weave" => Weave
}
keywords! { enum ResponseKind, "response":
    "log" => Log, "alert" => Alert, "terminate" => Terminate, "rollback" => Rollback,
    "attest_violation" => AttestViolation, "notify_human" => NotifyHuman,
    "block_further" => BlockFurther
}
keywords! { enum Condition, "condition": "revealed" => Revealed, "committed" => Committed }
keywords! { enum Isolation, "isolation":
    "none" => None, "soft" => Soft, "strict" => Strict, "sandboxed" => Sandboxed
}
keywords! { enum Frequency, "frequency":
    "every_action" => EveryAction, "every_handoff" => EveryHandoff,
    "every_iteration" => EveryIteration, "session_end" => SessionEnd, "manual" => Manual
}
keywords! { Option<Op>, "operation":
    "read" => Some(Op::Read), "write" => Some(Op::Write), "execute" => Some(Op::Execute),
    "delete" => Some(Op::Delete), "list" => Some(Op::List), "all" => None
}
keywords! { Severity, "severity":
    "low" => Self::Low, "medium" => Self::Medium, "high" => Self::High, "critical" => Self::Critical
}
keywords! { Decision, "decision": "allow" => Self::Allow, "ask" => Self::Ask, "deny" => Self::Deny }
keywords! { bool, "truth value": "true" | "yes" | "on" => true, "false" | "no" | "off" => false }

/// A key of the front matter or of a section.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Key {
    Ward,
    Agent,
    Name,
    Description,
    Rules(Decision),
    Default,
    Redact,
    Limit(Limit),
    Isolation,
    MaxSemanticDrift,
    TrustChain,
    Upstream,
    Downstream,
    Frameworks,
    Backend,
    Required,
    Blockchain,
    Attestor,
    Frequency,
    InScope,
    OutOfScope,
    OnViolation,
    SeverityThreshold,
    Unresolved,
    Classify,
    Extends,
    ProtectedBranches,
    AutoApprove,
    Undo,
    Checks(Moment),
    Notes,
}

impl Key {
    pub(crate) fn takes_list(self) -> bool {
        use Key::*;
        matches!(self, Rules(_) | Redact | Upstream | Downstream | Frameworks)
            || matches!(self, InScope | OutOfScope | OnViolation | Classify)
            || matches!(self, Extends | ProtectedBranches | AutoApprove | Checks(_) | Notes)
    }
}

pub(crate) const FRONT_MATTER: &Lexicon<Key> = &[
    ("ward", Key::Ward),
    ("agent", Key::Agent),
    ("name", Key::Name),
    ("description", Key::Description),
];

pub(crate) const RULE_KEYS: &Lexicon<Key> = &[
    ("allow", Key::Rules(Decision::Allow)),
    ("requireApproval", Key::Rules(Decision::Ask)),
    ("deny", Key::Rules(Decision::Deny)),
    ("default", Key::Default),
];

/// A key of a check or a note.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Field {
    Run,
    Paths,
    Timeout,
    Commands,
    Prompts,
    Text,
    ReadFirst,
}

pub(crate) const CHECK_KEYS: &Lexicon<Field> =
    &[("run", Field::Run), ("paths", Field::Paths), ("timeoutSeconds", Field::Timeout)];

pub(crate) const NOTE_KEYS: &Lexicon<Field> = &[
    ("paths", Field::Paths),
    ("commands", Field::Commands),
    ("prompts", Field::Prompts),
    ("text", Field::Text),
    ("readFirst", Field::ReadFirst),
];

impl SectionKind {
    pub(crate) fn keys(self) -> &'static Lexicon<Key> {
        match self {
            Self::Filesystem | Self::Network | Self::Capabilities | Self::Commands => RULE_KEYS,
            Self::Data => &[
                ("egressAllow", Key::Rules(Decision::Allow)),
                ("allow", Key::Rules(Decision::Allow)),
                ("egressDeny", Key::Rules(Decision::Deny)),
                ("deny", Key::Rules(Decision::Deny)),
                ("redact", Key::Redact),
            ],
            Self::Limits => &[
                ("maxIterations", Key::Limit(Limit::Iterations)),
                ("maxRuntimeSeconds", Key::Limit(Limit::RuntimeSeconds)),
                ("maxCostUSD", Key::Limit(Limit::CostUsd)),
                ("maxTokens", Key::Limit(Limit::Tokens)),
                ("maxToolCalls", Key::Limit(Limit::ToolCalls)),
                ("maxExternalServices", Key::Limit(Limit::ExternalServices)),
            ],
            Self::MultiAgent => &[
                ("isolation", Key::Isolation),
                ("maxSemanticDrift", Key::MaxSemanticDrift),
                ("trustChain", Key::TrustChain),
                ("upstream", Key::Upstream),
                ("downstream", Key::Downstream),
            ],
            Self::Compliance => &[("frameworks", Key::Frameworks), ("backend", Key::Backend)],
            Self::Verification => &[
                ("required", Key::Required),
                ("backend", Key::Backend),
                ("blockchain", Key::Blockchain),
                ("frequency", Key::Frequency),
                ("attestor", Key::Attestor),
            ],
            Self::ThreatModel => &[("inScope", Key::InScope), ("outOfScope", Key::OutOfScope)],
            Self::Incidents => {
                &[("onViolation", Key::OnViolation), ("severityThreshold", Key::SeverityThreshold)]
            }
            Self::Checks => &[
                ("afterEdit", Key::Checks(Moment::AfterEdit)),
                ("atTurnEnd", Key::Checks(Moment::AtTurnEnd)),
            ],
            Self::Notes => &[("notes", Key::Notes)],
            Self::Weave => &[
                ("extends", Key::Extends),
                ("unresolved", Key::Unresolved),
                ("classify", Key::Classify),
                ("protectedBranches", Key::ProtectedBranches),
                ("autoApprove", Key::AutoApprove),
                ("undo", Key::Undo),
            ],
        }
    }
}

impl Condition {
    /// Whether it can narrow a rule on this operation.
    pub(crate) fn suits(self, decision: Decision, op: Option<Op>) -> bool {
        match self {
            Self::Revealed => decision != Decision::Allow && op == Some(Op::Read),
            Self::Committed => matches!(op, Some(Op::Write | Op::Delete)),
        }
    }

    /// The rules that it [suits](Self::suits), in words.
    pub(crate) fn scope(self) -> &'static str {
        match self {
            Self::Revealed => "it narrows a `read` under `deny` or `requireApproval`",
            Self::Committed => "it narrows a `write` or a `delete`",
        }
    }
}

/// Words that people reach for and that no edit distance leads from, with the word they mean.
const MISTAKEN: &[(&str, &[&str])] = &[
    ("allow", &["allowed", "allowlist", "whitelist", "permit", "permitted"]),
    ("deny", &["denied", "denies", "denylist", "disallow", "forbid", "forbidden", "reject"]),
    ("deny", &["block", "blocked", "blocklist", "blacklist"]),
    ("requireApproval", &["ask", "approval", "approve", "confirm", "needsApproval"]),
    ("ask", &["requireApproval", "approval", "approve", "confirm", "prompt"]),
    ("write", &["edit", "modify", "create"]),
    ("execute", &["exec", "run"]),
    ("delete", &["remove", "rm"]),
    ("all", &["any"]),
    ("except", &["exclude", "excludes", "exception", "exceptions", "unless"]),
    ("url", &["host", "domain"]),
    ("command", &["cmd", "run"]),
    ("run", &["command", "cmd"]),
    ("paths", &["files", "glob"]),
    ("afterEdit", &["onEdit", "afterWrite"]),
    ("atTurnEnd", &["onStop", "turnEnd"]),
    ("Filesystem", &["File", "Files", "FS", "Paths", "File Access"]),
    ("Network", &["Net", "URLs"]),
    ("Capabilities", &["Capability", "Permissions"]),
    ("X-Weave-Commands", &["Command", "Commands", "Shell", "Shell Commands", "Weave Commands"]),
];

fn letters(word: &str) -> impl Iterator<Item = u8> {
    word.bytes().filter(u8::is_ascii_alphanumeric).map(|byte| byte.to_ascii_lowercase())
}

/// A word's letters and digits in lower case, by which words are compared.
pub(crate) fn fold(word: &str) -> String {
    word.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

#[inline]
pub(crate) fn same(word: &str, known: &str) -> bool {
    // Every line meets several tables, and the first letter settles nearly every comparison.
    if let (Some(a), Some(b)) = (word.as_bytes().first(), known.as_bytes().first())
        && a.is_ascii_alphabetic()
        && !a.eq_ignore_ascii_case(b)
    {
        return false;
    }
    word == known || letters(word).eq(letters(known)) && (word.is_ascii() || fold(word).is_ascii())
}

pub(crate) fn exact<T: Copy>(table: &Lexicon<T>, word: &str) -> Option<T> {
    table.iter().find(|(known, _)| same(word, known)).map(|&(_, value)| value)
}

/// The first section that has this key, and what the key is there.
pub(crate) fn home_of(word: &str) -> Option<(SectionKind, Key)> {
    SectionKind::WORDS.iter().find_map(|&(_, kind)| Some((kind, exact(kind.keys(), word)?)))
}

pub(crate) fn spelling<T: PartialEq>(table: &Lexicon<T>, value: T) -> &'static str {
    table.iter().find(|(_, known)| *known == value).map_or("", |(word, _)| word)
}

/// The entries of `table` without the other spellings of each value.
pub(crate) fn usual<T: Copy + PartialEq>(table: &Lexicon<T>) -> impl Iterator<Item = (&str, T)> {
    table.iter().copied().filter(|&(word, value)| spelling(table, value) == word)
}

/// The entry that `word` was most likely meant to be.
pub(crate) fn nearest<T: Copy>(table: &Lexicon<T>, word: &str) -> Option<(&'static str, T)> {
    // Far longer than any word of the format.
    if word.len() > 40 {
        return None;
    }
    let typed = fold(word);
    let distance = |known: &str| {
        let mut mistakes = MISTAKEN.iter().filter(|(meant, _)| *meant == known).flat_map(|m| m.1);
        let known = fold(known);
        let allowed = if known.len() < 8 { 1 } else { 2 };
        let cut_short = typed.len() >= 7 && known.starts_with(&typed);
        if cut_short || mistakes.any(|mistake| same(word, mistake)) {
            return Some(allowed);
        }
        let edits = strsim::osa_distance(&typed, &known);
        if edits <= allowed { Some(edits) } else { None }
    };
    let candidates = table.iter().filter_map(|&entry| Some((distance(entry.0)?, entry)));
    candidates.min_by_key(|(edits, _)| *edits).map(|(_, entry)| entry)
}

/// The fix for a word that is not in `table`.
pub(crate) fn suggestion<T: Copy + PartialEq>(table: &Lexicon<T>, word: &str) -> String {
    if let Some((meant, _)) = nearest(table, word) {
        return format!("did you mean `{meant}`?");
    }
    let quoted: Vec<_> = usual(table).map(|(word, _)| format!("`{word}`")).collect();
    format!("use one of {}", quoted.join(", "))
}
