//! YAML within a line: strings, `[lists]`, `{maps}`, anchors and aliases.

use std::collections::BTreeMap;

use super::{Form, Line, Pair, Yaml, YamlParser};
use crate::policy::diagnostic::quote;
use crate::policy::{Position, words};
use crate::system::Exceeded;
use crate::system::limits::policy::{COPIED_BYTES, DEPTH};

/// Opening and closing marks, with those of Markdown and of word processors.
const QUOTES: [(char, char); 5] = [('"', '"'), ('\'', '\''), ('`', '`'), ('“', '”'), ('‘', '’')];

/// The values that `&name` has named so far in a file.
#[derive(Default)]
pub(crate) struct Anchors<'a> {
    named: BTreeMap<&'a str, Yaml<'a>>,
    copied: usize,
}

impl<'a> Anchors<'a> {
    /// Takes `&name` and `!!tag` off the start of a value.
    pub(super) fn split(mut rest: Line<'a>) -> (Option<&'a str>, Line<'a>) {
        let mut anchor = None;
        while rest.text.starts_with('&') || rest.text.starts_with("!!") {
            let word = rest.text.split([' ', '\t']).next().unwrap_or_default();
            anchor = word.strip_prefix('&').or(anchor);
            rest = rest.skip(word.len());
        }
        (anchor, rest)
    }

    /// Whether `text` is an alias.
    pub(super) fn names(&self, text: &str) -> bool {
        text.strip_prefix('*').is_some_and(|name| self.named.contains_key(name))
    }

    /// Accounts for text that is written once and used again.
    pub(crate) fn repeat(&mut self, bytes: usize) -> Result<(), Exceeded> {
        self.copied = self.copied.saturating_add(bytes);
        // A rule that shares nothing still holds once the limit is passed.
        if bytes == 0 { Ok(()) } else { COPIED_BYTES.check(self.copied) }
    }
}

/// Adds one more copy of a node, which lies `depth` deep, to the bytes `copied` so far.
fn count_copy(node: &Yaml<'_>, depth: usize, copied: &mut usize) -> Result<(), Exceeded> {
    let text = if let Form::Text(text) = &node.value { text.len() } else { 0 };
    *copied = copied.saturating_add(16 + text);
    COPIED_BYTES.check(*copied)?;
    DEPTH.check(depth)?;
    let mut count = |child| count_copy(child, depth + 1, copied);
    match &node.value {
        Form::List(items) => items.iter().try_for_each(count),
        Form::Map(entries) => entries.iter().try_for_each(|entry| count(&entry.node)),
        Form::Empty | Form::Unreadable | Form::Text(_) => Ok(()),
    }
}

impl<'a> YamlParser<'a, '_, '_> {
    /// The value that starts at `start`. Brackets and quotes may close on a later line.
    pub(crate) fn inline(&mut self, start: Line<'a>) -> Yaml<'a> {
        let mut rest = start;
        let errors = self.report.errors;
        let node = match start.text.chars().next() {
            Some('[' | '{') => self.collection(&mut rest),
            Some('"' | '\'' | '`' | '“' | '‘') => self.quoted(&mut rest),
            _ => return self.plain(start, start.code()),
        };
        if rest.is_blank() || self.report.errors > errors {
            return node;
        }
        // `[id]/page.tsx` and `{a,b}/**` are patterns.
        let before = start.text.strip_suffix(rest.text).unwrap_or_default();
        if before.ends_with([']', '}']) && !rest.text.starts_with([',', ']', '}']) {
            return self.plain(start, start.code());
        }
        let fix = "write several values as `[a, b]`, and start a comment with `#`";
        self.fail(rest, format!("unexpected {} after the value", quote(rest.code())), fix);
        node
    }

    pub(super) fn define(&mut self, anchor: Option<&'a str>, at: Position, node: &Yaml<'a>) {
        let Some(name) = anchor else { return };
        match count_copy(node, 0, &mut self.anchors.copied) {
            Ok(()) => drop(self.anchors.named.insert(name, node.clone())),
            Err(limit) => self.report.error(at, limit.to_string(), "write the values out"),
        }
    }

    /// `*name` is an alias if there is such an anchor, and otherwise a glob.
    fn plain(&mut self, start: Line<'a>, text: &'a str) -> Yaml<'a> {
        if let Some(node) = text.strip_prefix('*').and_then(|name| self.anchors.named.get(name)) {
            return match count_copy(node, 0, &mut self.anchors.copied) {
                Ok(()) => node.clone(),
                Err(limit) => self.fail(start, limit.to_string(), "write the values out"),
            };
        }
        let value = if matches!(text, "" | "null") { Form::Empty } else { Form::Text(text.into()) };
        Yaml { at: start.at, value }
    }

    fn quoted(&mut self, rest: &mut Line<'a>) -> Yaml<'a> {
        let start = *rest;
        let opened = |&(open, close): &(char, char)| Some((start.text.strip_prefix(open)?, close));
        let (inside, close) = QUOTES.iter().find_map(opened).unwrap_or((start.text, '"'));
        if let Some((text, after)) = closing(inside, close) {
            *rest = start.skip(start.text.len() - after.len());
            if close == '"' && text.contains('\\') || close == '\'' && text.contains('\'') {
                return self.strict(start, start.text.strip_suffix(after).unwrap_or_default());
            }
            return Yaml { at: start.at, value: Form::Text(text.into()) };
        }
        let mut source = start.text.to_owned();
        while let Some(next) = self.next_if(Line::goes_on) {
            let after = closing(next.text, close).map(|(_, after)| after);
            source.extend(["\n ", next.text.strip_suffix(after.unwrap_or("")).unwrap_or_default()]);
            if let Some(after) = after {
                *rest = next.skip(next.text.len() - after.len());
                return self.strict(start, &source);
            }
        }
        *rest = start.skip(start.text.len());
        self.fail(start, "this quote is not closed", &format!("add {close} after the value"))
    }

    /// A list or map in brackets. If it is not closed, the items up to there are kept.
    fn collection(&mut self, rest: &mut Line<'a>) -> Yaml<'a> {
        let start = *rest;
        if let Err(limit) = DEPTH.check(self.depth + 1) {
            *rest = start.skip(start.text.len());
            return self.fail(start, limit.to_string(), "flatten it");
        }
        let close = if start.text.starts_with('[') { ']' } else { '}' };
        let (mut items, mut entries) = (Vec::new(), Vec::new());
        let errors = self.report.errors;
        self.depth += 1;
        *rest = start.skip(1);
        loop {
            let more = self.refill(rest);
            if rest.text.starts_with(close) {
                *rest = rest.skip(1);
                break;
            } else if !more || rest.text.starts_with([']', '}']) {
                if self.report.errors == errors {
                    self.fail(start, "this bracket is not closed", &format!("add `{close}`"));
                }
                break;
            } else if rest.text.starts_with(',') {
                *rest = rest.skip(1);
            } else if let Some((key, value)) = flow_entry(*rest) {
                let at = std::mem::replace(rest, value).at;
                Pair { at, key, node: self.flow_value(rest) }.join(&mut entries);
                if close == ']' {
                    items.push(Yaml { at, value: Form::Map(std::mem::take(&mut entries)) });
                }
            } else {
                items.push(self.flow_value(rest));
            }
        }
        self.depth -= 1;
        if close == '}' && items.is_empty() {
            return Yaml { at: start.at, value: Form::Map(entries) };
        }
        // A lone value in braces is kept for the reader to judge, beside the keys there.
        if !entries.is_empty() {
            items.push(Yaml { at: start.at, value: Form::Map(entries) });
        }
        Yaml { at: start.at, value: Form::List(items) }
    }

    /// Moves on to the next line if this one is used up and that one can be inside brackets.
    fn refill(&mut self, rest: &mut Line<'a>) -> bool {
        let inside = |next: Line<'a>| {
            let section_key = next.entry().and_then(|(key, _)| words::exact(words::RULE_KEYS, key));
            next.item().is_none() && (section_key.is_none() || next.text.starts_with('"'))
        };
        if rest.is_blank() {
            *rest = self.next_if(inside).unwrap_or(*rest);
        }
        !rest.is_blank()
    }

    fn flow_value(&mut self, rest: &mut Line<'a>) -> Yaml<'a> {
        let (anchor, start) = Anchors::split(*rest);
        *rest = start;
        let node = match start.text.chars().next() {
            Some('[' | '{') => self.collection(rest),
            Some('"' | '\'' | '`' | '“' | '‘') => self.quoted(rest),
            _ => {
                let text = flow_plain(start.text);
                *rest = start.skip(text.len());
                self.plain(start, text)
            }
        };
        self.define(anchor, start.at, &node);
        node
    }
}

/// `key: value` in brackets, or JSON's `"key":value`.
fn flow_entry(rest: Line<'_>) -> Option<(&str, Line<'_>)> {
    let is_word = |key: &str| key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    rest.entry()
        .or_else(|| rest.label().filter(|(key, _)| rest.text.starts_with('"') && is_word(key)))
}

/// An unquoted value in brackets. Brackets of its own, as in `${HOME}`, belong to it.
fn flow_plain(text: &str) -> &str {
    let (mut open, mut previous) = (0_usize, b' ');
    let end = text.bytes().position(|byte| {
        let after_space = std::mem::replace(&mut previous, byte).is_ascii_whitespace();
        match byte {
            b'[' | b'{' => open += 1,
            b']' | b'}' if open > 0 => open -= 1,
            b']' | b'}' | b',' => return open == 0,
            b'#' => return after_space,
            _ => {}
        }
        false
    });
    text.get(..end.unwrap_or(text.len())).unwrap_or_default().trim_ascii_end()
}

/// Whether a value is one quoted string, and does not just start with one: `"$HOME/lint" -q`.
pub(super) fn is_quoted(start: Line<'_>) -> bool {
    QUOTES.iter().any(|&(open, close)| {
        let Some(inside) = start.text.strip_prefix(open) else { return false };
        closing(inside, close)
            .is_none_or(|(_, after)| start.skip(start.text.len() - after.len()).is_blank())
    })
}

/// Splits `text` around the quote that ends a string.
fn closing(text: &str, close: char) -> Option<(&str, &str)> {
    let mut chars = text.char_indices().peekable();
    while let Some((at, c)) = chars.next() {
        let doubled = c == '\'' && chars.peek().is_some_and(|(_, next)| *next == '\'');
        if close == '"' && c == '\\' || close == '\'' && doubled {
            chars.next();
        } else if c == close {
            return Some((text.get(..at)?, text.get(at + c.len_utf8()..)?));
        }
    }
    None
}
