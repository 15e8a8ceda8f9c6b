//! YAML's block structure: the lists and maps that indentation makes.

use std::borrow::Cow;

use super::verbatim::Verbatim;
use super::{Anchors, Form, Line, Pair, Yaml};
use crate::policy::diagnostic::{Report, quote};
use crate::policy::words;
use crate::system::limits::policy::DEPTH;
use crate::system::yaml;

/// The keys whose value is prose, which may go on over several lines.
const PROSE_KEYS: [&str; 3] = ["reason", "description", "replacement"];

/// Reads values from the front of `lines`.
pub(crate) struct YamlParser<'a, 'l, 'p> {
    pub(crate) lines: &'p mut &'l [Line<'a>],
    pub(crate) report: &'p mut Report,
    pub(crate) anchors: &'p mut Anchors<'a>,
    pub(crate) depth: usize,
}

impl<'a> YamlParser<'a, '_, '_> {
    /// Takes the next line that is not a comment, if it passes `test`. If not, the comments are
    /// left too, because one of them may be a subheading that matters.
    pub(super) fn next_if(&mut self, test: impl Fn(Line<'a>) -> bool) -> Option<Line<'a>> {
        let comments = self.lines.iter().position(|line| !line.is_blank())?;
        let (next, rest) = self.lines.get(comments..)?.split_first().filter(|it| test(*it.0))?;
        *self.lines = rest;
        Some(*next)
    }

    /// The value of `key` on `line`: `rest` of that line, or what is indented below it.
    pub(crate) fn value(&mut self, line: Line<'a>, key: &str, rest: Line<'a>) -> Yaml<'a> {
        self.nest(rest, |parser, rest| {
            if let Some(kind) = Verbatim::of(key) {
                return parser.verbatim(kind, line, rest);
            }
            if rest.is_blank() {
                return parser.below(line, rest);
            }
            if matches!(rest.code(), "|" | "|-" | "|+" | ">" | ">-" | ">+") {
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
    fn prose(&mut self, line: Line<'a>, first: Line<'a>) -> Yaml<'a> {
        let mut text = Cow::Borrowed(first.code());
        while let Some(more) = self.next_if(|next| next.indent > line.indent && next.goes_on()) {
            text.to_mut().extend([" ", more.code()]);
        }
        Yaml { at: first.at, value: Form::Text(text) }
    }

    pub(super) fn below(&mut self, line: Line<'a>, rest: Line<'a>) -> Yaml<'a> {
        let inside = |next: Line<'a>| {
            next.indent > line.indent || next.indent == line.indent && next.item().is_some()
        };
        let mut items = Vec::new();
        while let Some(next) = self.next_if(inside) {
            items.push(self.element(next));
        }
        match items.first() {
            Some(first) => Yaml { at: first.at, value: Form::List(items) },
            None => Yaml { at: rest.at, value: Form::Empty },
        }
    }

    /// The list item, map or lone value that starts on `line`. Items need not line up.
    pub(crate) fn element(&mut self, line: Line<'a>) -> Yaml<'a> {
        let Some(content) = line.item() else { return self.content(line, line.indent) };
        self.nest(content, |parser, content| {
            if content.item().is_some() {
                return parser.element(content);
            }
            let below = |next: Line<'a>| next.indent > line.indent && next.item().is_none();
            let start = if content.is_blank() { parser.next_if(below) } else { Some(content) };
            match start {
                Some(start) => parser.content(start, line.indent + 1),
                None => Yaml { at: content.at, value: Form::Empty },
            }
        })
    }

    /// A map whose further keys are indented by at least `margin`, or else a lone value.
    fn content(&mut self, first: Line<'a>, margin: u32) -> Yaml<'a> {
        if matches!(first.code(), "|" | "|-" | ">" | ">-") {
            return self.block_scalar(Line { indent: margin.saturating_sub(1), ..first }, first);
        } else if first.entry().is_none() {
            return self.inline(first);
        }
        let mut entries = Vec::with_capacity(1);
        let mut next = Some(first);
        while let Some(line) = next
            && let Some((key, rest)) = line.entry()
        {
            Pair { at: line.at, key, node: self.value(line, key, rest) }.join(&mut entries);
            next = self.next_if(|next| next.indent >= margin && continues_map(next));
        }
        Yaml { at: first.at, value: Form::Map(entries) }
    }

    fn block_scalar(&mut self, line: Line<'a>, header: Line<'a>) -> Yaml<'a> {
        let count = self.lines.iter().take_while(|next| next.indent > line.indent).count();
        let (body, rest) = self.lines.split_at(count);
        *self.lines = rest;
        let mut source = header.code().to_owned();
        source.extend(body.iter().flat_map(|line| ["\n ", line.text]));
        self.strict(header, &source)
    }

    /// A string whose escapes or folding are left to the YAML library.
    pub(super) fn strict(&mut self, start: Line<'a>, source: &str) -> Yaml<'a> {
        match yaml::from_str::<String>(source) {
            Ok(text) => Yaml { at: start.at, value: Form::Text(text.into()) },
            Err(_) => {
                let what = format!("{} is not a YAML string", quote(source));
                self.fail(start, what, "a backslash is only literal in single quotes")
            }
        }
    }

    /// Runs `read` one level deeper, and minds an anchor or tag at the start of `rest`.
    fn nest(&mut self, rest: Line<'a>, read: impl Fn(&mut Self, Line<'a>) -> Yaml<'a>) -> Yaml<'a> {
        if let Err(limit) = DEPTH.check(self.depth + 1) {
            return self.fail(rest, limit.to_string(), "flatten it");
        }
        let (anchor, rest) = Anchors::split(rest);
        self.depth += 1;
        let node = read(self, rest);
        self.depth -= 1;
        self.define(anchor, rest.at, &node);
        node
    }

    pub(super) fn fail(&mut self, line: Line<'a>, what: impl Into<String>, fix: &str) -> Yaml<'a> {
        self.report.error(line.at, what, fix);
        Yaml { at: line.at, value: Form::Unreadable }
    }
}

/// A section's own keys end a map however far they are indented.
fn continues_map(line: Line<'_>) -> bool {
    line.entry().is_some_and(|(key, _)| words::exact(words::RULE_KEYS, key).is_none())
}

impl<'a> Pair<'a> {
    /// Adds this entry to a map, or the entries that it merges with `<<`.
    pub(super) fn join(self, entries: &mut Vec<Self>) {
        match self.node.value {
            Form::Map(merged) if self.key == "<<" => entries.extend(merged),
            _ => entries.push(self),
        }
    }
}
