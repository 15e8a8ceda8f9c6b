//! YAML within a line: strings, `[lists]`, `{maps}`, anchors and aliases.

use std::collections::BTreeMap;

use super::{Entry, Line, Node, Parser, Value};
use crate::policy::diagnostic::quote;
use crate::policy::{MAX_DEPTH, MAX_SIZE, words, yaml};

/// Opening and closing marks, with those of Markdown and of word processors.
const QUOTES: [(char, char); 5] = [('"', '"'), ('\'', '\''), ('`', '`'), ('“', '”'), ('‘', '’')];

/// The values that `&name` has named so far in a file.
#[derive(Default)]
pub(in crate::policy) struct Anchors<'a> {
    named: BTreeMap<&'a str, (Node<'a>, Extent)>,
    copied: usize,
}

#[derive(Clone, Copy)]
struct Extent {
    bytes: usize,
    depth: usize,
}

impl Extent {
    fn of(node: &Node<'_>) -> Self {
        let leaf = Self { bytes: 16, depth: 0 };
        let add = |sum: Self, child: &Node<'_>| {
            let child = Self::of(child);
            Self { bytes: sum.bytes + child.bytes, depth: sum.depth.max(child.depth + 1) }
        };
        match &node.value {
            Value::Empty | Value::Unreadable => leaf,
            Value::Text(text) => Self { bytes: leaf.bytes + text.len(), ..leaf },
            Value::List(items) => items.iter().fold(leaf, add),
            Value::Map(entries) => entries.iter().map(|entry| &entry.node).fold(leaf, add),
        }
    }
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

    /// Accounts for text that is written once and used again. False if that passes the limit.
    pub(in crate::policy) fn repeat(&mut self, bytes: usize) -> bool {
        self.copied = self.copied.saturating_add(bytes);
        bytes == 0 || self.copied <= MAX_SIZE
    }

    /// Accounts for one more copy, or names the limit that it would pass.
    fn copy(&mut self, extent: Extent) -> Result<(), String> {
        if !self.repeat(extent.bytes) {
            return Err(yaml::too_large());
        }
        if extent.depth > MAX_DEPTH { Err(yaml::too_deep()) } else { Ok(()) }
    }
}

impl<'a> Parser<'a, '_> {
    /// The value that starts at `start`. Brackets and quotes may close on a later line.
    pub(in crate::policy) fn inline(&mut self, start: Line<'a>) -> Node<'a> {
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

    pub(super) fn define(
        &mut self,
        anchor: Option<&'a str>,
        at: Line<'a>,
        node: Node<'a>,
    ) -> Node<'a> {
        if let Some(name) = anchor {
            let extent = Extent::of(&node);
            match self.anchors.copy(extent) {
                Ok(()) => drop(self.anchors.named.insert(name, (node.clone(), extent))),
                Err(limit) => self.report.error(at.at, limit, "write the values out"),
            }
        }
        node
    }

    /// `*name` is an alias if there is such an anchor, and otherwise a glob.
    fn plain(&mut self, start: Line<'a>, text: &'a str) -> Node<'a> {
        let named = text.strip_prefix('*').and_then(|name| self.anchors.named.get_key_value(name));
        if let Some((&name, &(_, extent))) = named {
            if let Err(limit) = self.anchors.copy(extent) {
                return self.fail(start, limit, "write the values out");
            }
            if let Some((node, _)) = self.anchors.named.get(name) {
                return node.clone();
            }
        }
        let value =
            if matches!(text, "" | "null") { Value::Empty } else { Value::Text(text.into()) };
        Node { at: start.at, value }
    }

    fn quoted(&mut self, rest: &mut Line<'a>) -> Node<'a> {
        let start = *rest;
        let opened = |&(open, close): &(char, char)| Some((start.text.strip_prefix(open)?, close));
        let (inside, close) = QUOTES.iter().find_map(opened).unwrap_or((start.text, '"'));
        if let Some((text, after)) = closing(inside, close) {
            *rest = start.skip(start.text.len() - after.len());
            if close == '"' && text.contains('\\') || close == '\'' && text.contains('\'') {
                return self.strict(start, start.text.strip_suffix(after).unwrap_or_default());
            }
            return Node { at: start.at, value: Value::Text(text.into()) };
        }
        let mut source = start.text.to_owned();
        let goes_on =
            |next: Line<'a>| !next.apart && next.item().is_none() && next.entry().is_none();
        while let Some(next) = self.next_if(goes_on) {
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
    fn collection(&mut self, rest: &mut Line<'a>) -> Node<'a> {
        let start = *rest;
        if self.depth >= MAX_DEPTH {
            *rest = start.skip(start.text.len());
            return self.fail(start, yaml::too_deep(), "flatten it");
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
                Entry { at, key, node: self.flow_value(rest) }.join(&mut entries);
                if close == ']' {
                    items.push(Node { at, value: Value::Map(std::mem::take(&mut entries)) });
                }
            } else {
                items.push(self.flow_value(rest));
            }
        }
        self.depth -= 1;
        let mut node = Node { at: start.at, value: Value::Map(entries) };
        if close == ']' || !items.is_empty() {
            // A lone value in braces is kept for the reader to judge.
            items.extend(matches!(&node.value, Value::Map(map) if !map.is_empty()).then_some(node));
            node = Node { at: start.at, value: Value::List(items) };
        }
        node
    }

    /// Moves on to the next line if this one is used up and that one can be inside brackets.
    fn refill(&mut self, rest: &mut Line<'a>) -> bool {
        let inside = |next: Line<'a>| {
            let section_key = next.entry().and_then(|(key, _)| words::exact(words::RULE_KEYS, key));
            next.item().is_none() && (section_key.is_none() || next.text.starts_with('"'))
        };
        !rest.is_blank() || self.next_if(inside).map(|next| *rest = next).is_some()
    }

    fn flow_value(&mut self, rest: &mut Line<'a>) -> Node<'a> {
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
        self.define(anchor, start, node)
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
