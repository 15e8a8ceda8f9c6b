//! YAML's block structure: the lists and maps that indentation makes.

use std::borrow::Cow;

use super::{Anchors, Entry, Line, Node, Value};
use crate::policy::diagnostic::{Report, quote};
use crate::policy::{MAX_DEPTH, words, yaml};

/// The keys whose value is prose, which may go on over several lines.
const PROSE_KEYS: [&str; 3] = ["reason", "description", "replacement"];

/// Reads values from the front of `lines`.
pub(in crate::policy) struct Parser<'a, 'p> {
    pub(in crate::policy) lines: &'p [Line<'a>],
    pub(in crate::policy) report: &'p mut Report,
    pub(super) anchors: &'p mut Anchors<'a>,
    pub(super) depth: usize,
}

impl<'a, 'p> Parser<'a, 'p> {
    pub(in crate::policy) fn new(
        lines: &'p [Line<'a>],
        report: &'p mut Report,
        anchors: &'p mut Anchors<'a>,
    ) -> Self {
        Self { lines, report, anchors, depth: 0 }
    }

    /// Takes the next line that is not a comment, if it passes `test`.
    pub(in crate::policy) fn next_if(
        &mut self,
        test: impl Fn(Line<'a>) -> bool,
    ) -> Option<Line<'a>> {
        let line = self.peek().filter(|line| test(*line))?;
        self.lines = self.lines.get(1..)?;
        Some(line)
    }

    fn peek(&mut self) -> Option<Line<'a>> {
        while let [first, rest @ ..] = self.lines {
            if !first.is_blank() {
                return Some(*first);
            }
            self.lines = rest;
        }
        None
    }

    /// The value of `key` on `line`: `rest` of that line, or what is indented below it.
    pub(in crate::policy) fn value(
        &mut self,
        line: Line<'a>,
        key: &str,
        rest: Line<'a>,
    ) -> Node<'a> {
        self.nested(rest, |parser, rest| {
            if rest.is_blank() {
                return parser.below(line, rest);
            }
            if rest.text.starts_with(['|', '>'])
                && matches!(rest.code(), "|" | "|-" | "|+" | ">" | ">-" | ">+")
            {
                return parser.block_scalar(line, rest);
            }
            let is_prose = PROSE_KEYS.iter().any(|prose| words::same(key, prose));
            if is_prose && !rest.text.starts_with(['"', '\'', '*']) {
                return parser.prose(line, rest);
            }
            parser.inline(rest)
        })
    }

    /// Unquoted words, in which backticks and brackets mean nothing.
    fn prose(&mut self, line: Line<'a>, first: Line<'a>) -> Node<'a> {
        let goes_on = |next: Line<'a>| {
            next.indent > line.indent
                && !next.apart
                && next.item().is_none()
                && next.entry().is_none()
        };
        let mut text = Cow::Borrowed(first.code());
        while let Some(more) = self.next_if(goes_on) {
            text.to_mut().extend([" ", more.code()]);
        }
        Node { at: first.at, value: Value::Text(text) }
    }

    fn below(&mut self, line: Line<'a>, rest: Line<'a>) -> Node<'a> {
        let inside = |next: Line<'a>| {
            next.indent > line.indent || next.indent == line.indent && next.item().is_some()
        };
        let mut items = Vec::new();
        while let Some(next) = self.next_if(inside) {
            items.push(self.element(next));
        }
        match items.first() {
            Some(first) => Node { at: first.at, value: Value::List(items) },
            None => Node { at: rest.at, value: Value::Empty },
        }
    }

    /// The list item, map or lone value that starts on `line`. Items need not line up.
    pub(in crate::policy) fn element(&mut self, line: Line<'a>) -> Node<'a> {
        let Some(content) = line.item() else { return self.content(line, line.indent) };
        self.nested(content, |parser, content| {
            if content.item().is_some() {
                return parser.element(content);
            }
            let below = |next: Line<'a>| next.indent > line.indent && next.item().is_none();
            let start = if content.is_blank() { parser.next_if(below) } else { Some(content) };
            match start {
                Some(start) => parser.content(start, line.indent + 1),
                None => Node { at: content.at, value: Value::Empty },
            }
        })
    }

    /// A map whose further keys are indented by at least `margin`, or else a lone value.
    fn content(&mut self, first: Line<'a>, margin: u32) -> Node<'a> {
        let Some((key, rest)) = first.entry() else {
            if matches!(first.code(), "|" | "|-" | ">" | ">-") {
                return self
                    .block_scalar(Line { indent: margin.saturating_sub(1), ..first }, first);
            }
            return self.inline(first);
        };
        let mut entries = Vec::with_capacity(1);
        Entry { at: first.at, key, node: self.value(first, key, rest) }.join(&mut entries);
        while let Some(line) = self.next_if(|next| next.indent >= margin && continues_map(next))
            && let Some((key, rest)) = line.entry()
        {
            Entry { at: line.at, key, node: self.value(line, key, rest) }.join(&mut entries);
        }
        Node { at: first.at, value: Value::Map(entries) }
    }

    fn block_scalar(&mut self, line: Line<'a>, header: Line<'a>) -> Node<'a> {
        let count = self.lines.iter().take_while(|next| next.indent > line.indent).count();
        let (body, rest) = self.lines.split_at(count);
        self.lines = rest;
        let mut source = header.code().to_owned();
        body.iter().for_each(|line| source.extend(["\n ", line.text]));
        self.strict(header, &source)
    }

    /// A string whose escapes or folding are left to the YAML library.
    pub(super) fn strict(&mut self, start: Line<'a>, source: &str) -> Node<'a> {
        match yaml::from_str::<String>(source) {
            Ok(text) => Node { at: start.at, value: Value::Text(text.into()) },
            Err(_) => {
                let what = format!("{} is not a YAML string", quote(source));
                self.fail(start, what, "a backslash is only literal in single quotes")
            }
        }
    }

    /// Runs `read` one level deeper, and minds an anchor or tag at the start of `rest`.
    fn nested(
        &mut self,
        rest: Line<'a>,
        read: impl FnOnce(&mut Self, Line<'a>) -> Node<'a>,
    ) -> Node<'a> {
        if self.depth >= MAX_DEPTH {
            return self.fail(rest, yaml::too_deep(), "flatten it");
        }
        let (anchor, rest) = Anchors::split(rest);
        self.depth += 1;
        let node = read(self, rest);
        self.depth -= 1;
        self.define(anchor, rest, node)
    }

    pub(super) fn fail(&mut self, line: Line<'a>, what: impl Into<String>, fix: &str) -> Node<'a> {
        self.report.error(line.at, what, fix);
        Node { at: line.at, value: Value::Unreadable }
    }
}

/// A section's own keys end a map however far they are indented.
fn continues_map(line: Line<'_>) -> bool {
    line.entry().is_some_and(|(key, _)| words::exact(words::RULE_KEYS, key).is_none())
}

impl<'a> Entry<'a> {
    /// Adds this entry to a map, or the entries that it merges with `<<`.
    pub(super) fn join(self, entries: &mut Vec<Self>) {
        match self.node.value {
            Value::Map(merged) if self.key == "<<" => entries.extend(merged),
            _ => entries.push(self),
        }
    }
}
