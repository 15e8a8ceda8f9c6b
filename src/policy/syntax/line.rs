//! One line of a policy, and the ways in which it can begin.

use crate::policy::Position;

/// No key is longer, so a colon further on belongs to a sentence or a pattern.
const LONGEST_KEY: usize = 48;

/// A line that is not blank, or the rest of one.
#[derive(Debug, Clone, Copy)]
pub(in crate::policy) struct Line<'a> {
    /// With no space at either end.
    pub(in crate::policy) text: &'a str,
    pub(in crate::policy) at: Position,
    /// The width of what comes before the text.
    pub(in crate::policy) indent: u32,
    pub(in crate::policy) place: Place,
    /// It follows a blank line or the edge of a fence.
    pub(in crate::policy) apart: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::policy) enum Place {
    Open,
    /// In a fence that may hold policy.
    Fence,
    /// In a fence that quotes something else, such as a shell session or another policy.
    Example,
}

impl<'a> Line<'a> {
    /// What follows the first `bytes` bytes and any space after them.
    pub(in crate::policy) fn skip(self, bytes: usize) -> Self {
        let rest = self.text.get(bytes..).unwrap_or_default().trim_ascii_start();
        let at = self.at.after(self.text.get(..self.text.len() - rest.len()).unwrap_or_default());
        Self { text: rest, at, indent: self.indent + at.column - self.at.column, ..self }
    }

    /// What follows the bullet or number of a list item.
    pub(in crate::policy) fn item(self) -> Option<Self> {
        let first = self.text.chars().next()?;
        let width = match first {
            '-' | '*' | '+' | '•' | '–' | '—' => first.len_utf8(),
            '0'..='9' => {
                let digits = self.text.bytes().take_while(u8::is_ascii_digit).count();
                matches!(self.text.as_bytes().get(digits), Some(b'.' | b')'))
                    .then_some(digits + 1)?
            }
            _ => return None,
        };
        match self.text.as_bytes().get(width) {
            Some(b' ' | b'\t') => Some(self.skip(width)),
            None if first == '-' => Some(self.skip(width)),
            _ => None,
        }
    }

    /// The one-word key of `key: value`, and the value.
    pub(in crate::policy) fn entry(self) -> Option<(&'a str, Self)> {
        let (key, value) = self.label()?;
        let spaced = value.is_blank()
            || !self.text.get(..self.text.len() - value.text.len())?.ends_with(':');
        let word = key.bytes().all(|b| b.is_ascii_alphanumeric() || matches!(b, b'_' | b'-'));
        (spaced && (word || key == "<<" || !key.is_ascii() && !key.contains(' ')))
            .then_some((key, value))
    }

    /// Whatever stands before an early colon, without its quotes, and what follows the colon.
    pub(in crate::policy) fn label(self) -> Option<(&'a str, Self)> {
        let colon = self.text.bytes().take(LONGEST_KEY).position(|byte| byte == b':')?;
        let key = self.text.get(..colon)?.trim_ascii_end();
        let key = match key.as_bytes() {
            [open @ (b'"' | b'\'' | b'`'), .., close] if open == close => {
                key.get(1..key.len() - 1)?
            }
            _ => key,
        };
        (!key.is_empty()).then(|| (key, self.skip(colon + 1)))
    }

    /// Nothing is left but perhaps a comment.
    pub(in crate::policy) fn is_blank(self) -> bool {
        self.text.is_empty() || self.text.starts_with('#')
    }

    /// The text up to a comment.
    pub(in crate::policy) fn code(self) -> &'a str {
        let bytes = self.text.as_bytes();
        let starts_comment = |&at: &usize| {
            at.checked_sub(1).and_then(|i| bytes.get(i)).is_none_or(u8::is_ascii_whitespace)
        };
        let end = memchr::memchr_iter(b'#', bytes).find(starts_comment).unwrap_or(bytes.len());
        self.text.get(..end).unwrap_or_default().trim_ascii_end()
    }
}
