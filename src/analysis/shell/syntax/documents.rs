//! Here-documents, whose text follows the line that opens them.

use super::statements::ShellParser;
use super::words::Quoting;
use super::{Node, Piece, Word};

pub(super) struct HereDocument {
    end: String,
    expands: bool,
    strips_tabs: bool,
}

impl HereDocument {
    /// The one that `operator` opens, if any, before a `word` that is `spelled` so.
    pub(super) fn opened_by(operator: &str, word: &Word, spelled: &str) -> Option<Self> {
        if !matches!(operator, "<<" | "<<-") {
            return None;
        }
        let end = match word.pieces.as_slice() {
            [Piece::Quoted(end)] => end.clone(),
            _ => brush_parser::unquote_str(spelled),
        };
        Some(Self { expands: end == spelled, strips_tabs: operator == "<<-", end })
    }
}

impl ShellParser<'_> {
    /// As in Bash, the end of the source also ends a here-document.
    pub(super) fn here_document(&mut self, document: &HereDocument) -> Vec<Piece> {
        let mut body = String::new();
        while !self.rest().is_empty() {
            if document.strips_tabs {
                self.take_while(|byte| byte == b'\t');
            }
            // Bash lets the `)` of a substitution share the last line.
            let after_end = self.rest().strip_prefix(&document.end);
            if self.depth > 0 && after_end.is_some_and(|after| after.starts_with(')')) {
                self.take(document.end.len());
                break;
            }
            let mut line = String::new();
            loop {
                let part = self.take_while(|byte| byte != b'\n');
                let escapes = part.bytes().rev().take_while(|byte| *byte == b'\\').count();
                line.push_str(part);
                if !(self.eat("\n") && document.expands && escapes % 2 == 1) {
                    break;
                }
                line.pop();
            }
            if line == document.end {
                break;
            }
            body.extend([&line, "\n"]);
        }
        if !document.expands {
            let mut pieces = Vec::new();
            self.push(&mut pieces, &body, true);
            return pieces;
        }
        self.document(&body).pieces
    }

    /// Text with expansions in it. Only the command that has it fails on a bad one.
    pub(in crate::analysis) fn document(&mut self, text: &str) -> Word {
        self.inner(text, Quoting::Document).unwrap_or_else(|cause| {
            Word::of(vec![Piece::Command { body: Node::Invalid(cause).into(), quoted: true }])
        })
    }
}
