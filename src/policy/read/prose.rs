//! Tells policy from the prose around it.

use crate::model::{Decision, Op};
use crate::policy::syntax::{Line, sets_item_key};
use crate::policy::words::{Key, Keyword, Lexicon};
use crate::policy::{SectionKind, words};

/// The keys of a rule in any section, other than the operations.
const RULE_FIELDS: [&str; 8] =
    ["op", "path", "url", "methods", "command", "except", "reason", "type"];

/// Whether a line is policy beyond doubt, whichever section it may be meant for.
pub(super) fn is_rule(line: Line<'_>) -> bool {
    let line = unquoted(line);
    let Some((key, value)) = line.item().unwrap_or(line).entry() else { return false };
    let value = value.code();
    let is_one_word = !value.is_empty() && !value.contains(' ');
    match words::home_of(key).map(|(_, key)| key) {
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

/// The section of checks or of notes, if `line` is one of its keys and `next` an item under that.
pub(super) fn lists_items(line: Line<'_>, next: Line<'_>) -> Option<SectionKind> {
    let (section, key) = words::home_of(line.entry()?.0)?;
    let is_listed = matches!(key, Key::Checks(_) | Key::Notes) && sets_item_key(next.item()?);
    if is_listed { Some(section) } else { None }
}

/// Whether a row of a Markdown table has one of `keys` for a cell.
pub(super) fn is_table_rule(line: Line<'_>, keys: &Lexicon<Key>) -> bool {
    line.text.starts_with('|')
        && line.text.split('|').any(|cell| words::exact(keys, cell.trim()).is_some())
}

/// Whether a bullet forbids, in plain words, something that it names in backticks.
pub(super) fn is_order(line: Line<'_>) -> bool {
    const FORBIDDING: [&str; 7] = ["deny", "block", "forbid", "never", "no", "not", "don't"];
    let forbids = |word| FORBIDDING.iter().any(|known| words::same(word, known));
    line.item().is_some_and(|item| item.text.contains('`') && item.text.split(' ').any(forbids))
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
pub(super) fn sets_key(line: Line<'_>, keys: &Lexicon<Key>) -> bool {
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

/// Whether what follows `key` is a sentence about it, and not its value.
pub(super) fn is_about_key(section: SectionKind, key: Key, value: Line<'_>) -> bool {
    let takes_words = section == SectionKind::Commands
        || matches!(key, Key::Attestor | Key::Backend | Key::Blockchain | Key::AutoApprove)
        || value.entry().is_some();
    is_sentence(value.code()) && (!takes_words || value.code().ends_with('.'))
}

/// Whether a bullet reads like a remark. Under a key that never drops it: see `unsure`.
pub(super) fn is_remark(item: Line<'_>, section: Option<SectionKind>) -> bool {
    let text = item.code();
    if matches!(section, Some(SectionKind::Checks | SectionKind::Notes)) && sets_item_key(item) {
        return false;
    }
    if let Some((key, value)) = item.entry() {
        let is_field = is_rule_field(key) || words::nearest(<Option<Op>>::WORDS, key).is_some();
        let is_value = is_field && !text.starts_with('`') || value.text.contains("**");
        return !is_value && is_sentence(value.code());
    }
    let first = text.split(' ').next().unwrap_or_default();
    let starts_as_rule = section == Some(SectionKind::Commands)
        || is_rule_field(first)
        || first.contains(['/', '_']) && !first.starts_with('`');
    is_link(text) || is_sentence(text) && (is_written_out(item) || !starts_as_rule)
}

/// Whether a bullet under no key is worth a warning. Any words but a whole sentence make a command.
pub(super) fn may_be_rule(line: Line<'_>, section: SectionKind) -> bool {
    let Some(item) = line.item() else { return false };
    let text = item.code();
    let is_whole =
        text.starts_with(char::is_uppercase) && text.ends_with('.') && !text.ends_with(" .");
    !is_remark(item, Some(section))
        || section == SectionKind::Commands && !is_whole && !is_link(text)
}

/// Whether a line is a list item in a block quote, or one with an unusual or unspaced bullet.
pub(super) fn has_odd_bullet(line: Line<'_>) -> bool {
    unquoted(line).item().is_some()
        || line.text.starts_with(['-', '−', '·', '◦', '‣', '▪', '●', '○'])
}

/// Whether a bullet has the look of prose: a capital, a full stop or a link.
pub(super) fn is_written_out(item: Line<'_>) -> bool {
    let text = item.code();
    text.starts_with(char::is_uppercase) || text.ends_with('.') || is_link(text)
}

fn is_link(text: &str) -> bool {
    text.starts_with('[') && text.contains("](")
}
