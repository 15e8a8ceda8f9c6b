//! Tells policy from the prose around it.

use crate::effect::Op;
use crate::policy::SectionKind;
use crate::policy::syntax::Line;
use crate::policy::words::{self, Key, Keyword, Table};
use crate::verdict::Decision;

/// The keys of a rule in any section, other than the operations.
const RULE_FIELDS: [&str; 8] =
    ["op", "path", "url", "methods", "command", "except", "reason", "type"];

/// Whether a line is policy beyond doubt, whichever section it may be meant for.
pub(super) fn is_rule(line: Line<'_>) -> bool {
    let line = unquoted(line);
    let Some((key, value)) = line.item().unwrap_or(line).entry() else { return false };
    let value = value.code();
    let is_one_word = !value.is_empty() && !value.contains(' ');
    match SectionKind::WORDS.iter().find_map(|(_, kind)| words::exact(kind.keys(), key)) {
        Some(Key::Rules(_) | Key::Redact | Key::OnViolation) => {
            value.is_empty() || value.starts_with('[') || is_one_word
        }
        Some(Key::Default | Key::Unresolved) => words::exact(Decision::WORDS, value).is_some(),
        Some(Key::Limit(_)) => is_one_word,
        Some(_) => false,
        None if words::same(key, "command") => line.item().is_some(),
        None => is_rule_field(key) && is_one_word && value.contains(['/', '*', '.', '~']),
    }
}

pub(super) fn is_glob(word: &str) -> bool {
    word.contains('*') && word.contains('/') || word.starts_with("~/")
}

/// What a Markdown block quote or table row holds.
fn unquoted(line: Line<'_>) -> Line<'_> {
    line.skip(line.text.bytes().take_while(|byte| matches!(byte, b'>' | b'|' | b' ')).count())
}

pub(super) fn is_rule_field(key: &str) -> bool {
    words::exact(<Option<Op>>::WORDS, key).is_some()
        || RULE_FIELDS.iter().any(|field| words::same(key, field))
}

/// Whether a line gives one of `keys` a value.
pub(super) fn sets_key(line: Line<'_>, keys: &Table<Key>) -> bool {
    line.entry()
        .is_some_and(|(key, value)| words::exact(keys, key).is_some() && !is_sentence(value.code()))
}

/// Whether text reads as words for people: several of them, and not a list or a quoted value.
pub(super) fn is_sentence(text: &str) -> bool {
    let is_word = |word: &&str| {
        let word = word.trim_end_matches(['.', '!', '?', ':', ';']);
        !word.is_empty() && word.chars().all(|c| c.is_alphabetic() || matches!(c, '\'' | '-'))
    };
    !text.starts_with(['[', '{', '"', '\'']) && text.split(' ').filter(is_word).nth(1).is_some()
}

/// Whether a bullet that stands apart from the rules is a remark and not one more rule.
pub(super) fn is_remark(item: Line<'_>, section: Option<SectionKind>) -> bool {
    let text = item.code();
    if let Some((key, value)) = item.entry() {
        let is_field = is_rule_field(key) || words::nearest(<Option<Op>>::WORDS, key).is_some();
        return !is_field && is_sentence(value.code());
    }
    let first = text.split(' ').next().unwrap_or_default();
    let written_out = text.starts_with(char::is_uppercase) || text.ends_with('.');
    let is_link = text.starts_with('[') && text.contains("](");
    let starts_as_rule = section == Some(SectionKind::Commands)
        || is_rule_field(first)
        || first.contains(['/', '_']);
    is_link || is_sentence(text) && (written_out || !starts_as_rule)
}
