//! Values that are taken as they were typed: a check's shell line and a note's text. Plain YAML
//! would cut them at a `#`, or take their quotes and brackets for its own.

use super::inline::is_quoted;
use super::{Form, Line, Yaml, YamlParser};
use crate::policy::words;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Verbatim {
    ShellLine,
    Text,
}

impl Verbatim {
    pub(super) fn of(key: &str) -> Option<Self> {
        words::exact(&[("run", Self::ShellLine), ("text", Self::Text)], key)
    }

    /// `text` up to a comment. Of a shell line, the `\` that continues it is left out too.
    fn code(self, text: &str) -> &str {
        let end = match self {
            // `see #12` has no comment.
            Self::Text => text.find(" # "),
            Self::ShellLine => end_of_command(text),
        };
        end.and_then(|end| text.get(..end)).unwrap_or(text).trim_ascii_end()
    }
}

fn end_of_command(text: &str) -> Option<usize> {
    let (mut quote, mut previous) = (None, b' ');
    let mut bytes = text.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match (byte, quote) {
            (b'#', None) if previous.is_ascii_whitespace() => return Some(at),
            (b'\\', None | Some(b'"')) if at + 1 == text.len() => return Some(at),
            (b'\\', None | Some(b'"')) => drop(bytes.next()),
            (b'"' | b'\'', None) => quote = Some(byte),
            _ if quote == Some(byte) => quote = None,
            _ => {}
        }
        previous = byte;
    }
    None
}

impl<'a> YamlParser<'a, '_, '_> {
    /// The value of the key on `line`, which starts with `rest` or below it.
    pub(super) fn verbatim(&mut self, kind: Verbatim, line: Line<'a>, rest: Line<'a>) -> Yaml<'a> {
        let goes_on = |next: Line<'a>| next.indent > line.indent && !sets_item_key(next);
        let first = match rest.is_blank() {
            true => self.next_if(|next| goes_on(next) && next.item().is_none()),
            false => Some(rest),
        };
        let Some(first) = first else { return self.below(line, rest) };
        if let Some(is_folded) = block_style(first.code()) {
            return Yaml { at: first.at, value: Form::Text(self.block(line, is_folded).into()) };
        }
        // `[ -f x ]` is a command, and `[a, b]` a list.
        let is_list = first.text.starts_with('[') && first.code().ends_with(']');
        let is_test = first.text.trim_start_matches('[').starts_with(' ');
        if kind == Verbatim::ShellLine && is_list && !is_test {
            return self.fail(first, "expected a shell line, not a list", "leave the brackets out");
        } else if is_quoted(first) || self.anchors.names(first.code()) {
            return self.inline(first);
        }
        let mut text = kind.code(first.text).to_owned();
        while let Some(more) = self.next_if(goes_on) {
            text.extend([" ", kind.code(more.text)]);
        }
        Yaml { at: first.at, value: Form::Text(text.into()) }
    }

    /// The lines below `line`, with their blank lines and their indentation among themselves.
    fn block(&mut self, line: Line<'a>, is_folded: bool) -> String {
        let count = self.lines.iter().take_while(|next| next.indent > line.indent).count();
        let (body, rest) = self.lines.split_at(count);
        *self.lines = rest;
        let margin = body.iter().map(|line| line.indent).min().unwrap_or(0);
        let mut text = body.first().map_or("", |line| line.text).to_owned();
        for (above, line) in body.iter().zip(body.iter().skip(1)) {
            let breaks = (line.at.line - above.at.line) as usize;
            if !is_folded {
                text.extend(["\n".repeat(breaks), " ".repeat((line.indent - margin) as usize)]);
            } else if breaks > 1 {
                text.push_str(&"\n".repeat(breaks - 1));
            } else {
                text.push(' ');
            }
            text.push_str(line.text);
        }
        text
    }
}

/// For the header of a block scalar, whether its lines are folded into one.
fn block_style(header: &str) -> Option<bool> {
    match header.trim_end_matches(|c: char| matches!(c, '+' | '-' | '1'..='9')) {
        "|" => Some(false),
        ">" => Some(true),
        _ => None,
    }
}

/// Whether a line sets a key of a check or a note, or nearly does.
pub(crate) fn sets_item_key(line: Line<'_>) -> bool {
    let Some((key, _)) = line.entry() else { return false };
    let tables = [words::CHECK_KEYS, words::NOTE_KEYS];
    tables.iter().any(|keys| words::exact(keys, key).is_some())
        || tables.iter().any(|keys| words::nearest(keys, key).is_some())
}
