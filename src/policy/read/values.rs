//! From nodes to strings, names, keywords and numbers.

use super::Reader;
use crate::policy::diagnostic::quote;
use crate::policy::syntax::{Node, Value};
use crate::policy::words::{self, Keyword, Table};
use crate::policy::{Located, MAX_SIZE, Position};

impl Reader<'_> {
    /// Every string of a list, or the single one.
    pub(super) fn strings(&mut self, node: &Node<'_>) -> Vec<Located<String>> {
        let mut strings = Vec::new();
        node.each(&mut |item| {
            strings.extend(self.text(item).map(|text| Located { value: text.into(), at: item.at }));
        });
        strings
    }

    /// Like [`Self::strings`] for words, which commas or spaces cannot be part of.
    pub(super) fn names(&mut self, node: &Node<'_>) -> Vec<Located<String>> {
        let mut names = Vec::new();
        for Located { value, at } in self.strings(node) {
            let has_braces = value.contains('{');
            let separates = |c| c == ',' && !has_braces;
            let parts = value.split(separates).map(str::trim).filter(|name| !name.is_empty());
            // A Markdown formatter writes `file\_read`.
            names.extend(parts.map(|name| Located { value: name.replace('\\', ""), at }));
        }
        names
    }

    /// Whether `copies` uses of `bytes` that are written once stay within the size limit.
    pub(super) fn may_share(&mut self, copies: usize, bytes: usize, at: Position) -> bool {
        let fits = self.anchors.repeat(copies.saturating_sub(1).saturating_mul(bytes));
        if !fits {
            let what = format!("this item expands past the limit of {} MiB", MAX_SIZE >> 20);
            self.report.error(at, what, "shorten its lists");
        }
        fits
    }

    /// The text of a node that is not a list.
    pub(super) fn text<'n>(&mut self, node: &'n Node<'_>) -> Option<&'n str> {
        let (what, fix) = match &node.value {
            Value::Text(text) if !text.is_ascii() && text.contains('\u{fffd}') => {
                ("this value is not valid UTF-8", "save the file as UTF-8")
            }
            Value::Text(text)
                if text.bytes().fold(false, |any, b| any | matches!(b, 0..9 | 14..32)) =>
            {
                ("this value holds a control character", "type it again as plain text")
            }
            Value::Text(text) if !text.trim_ascii().is_empty() => return Some(text.trim_ascii()),
            Value::Unreadable => return None,
            Value::Text(_) | Value::Empty => ("a value is missing", "add one, or remove the key"),
            Value::List(_) => ("expected one value, not a list", "keep one of them"),
            Value::Map(_) => ("expected a value, not a key", "put text that holds `: ` in quotes"),
        };
        self.report.error(node.at, what, fix);
        None
    }

    /// One string, which may stand on the line below its key.
    pub(super) fn string(&mut self, node: &Node<'_>) -> Option<Located<String>> {
        match &node.value {
            Value::List(items) if items.len() == 1 => self.string(items.first()?),
            _ => self.text(node).map(|text| Located { value: text.to_owned(), at: node.at }),
        }
    }

    /// Text for people, which may be empty or span lines.
    pub(super) fn remark(&mut self, node: &Node<'_>) -> Option<String> {
        let mut lines = Vec::new();
        node.each(&mut |item| match &item.value {
            Value::Text(text) => lines.push(text.trim().to_owned()),
            _ => lines.extend(self.text(item).map(str::to_owned)),
        });
        (!lines.is_empty()).then(|| lines.join(" "))
    }

    pub(super) fn keyword<T: Keyword>(&mut self, node: &Node<'_>) -> Option<Located<T>> {
        let word = self.string(node)?;
        self.known_word(&word)
    }

    pub(super) fn known_word<T: Keyword>(&mut self, word: &Located<String>) -> Option<Located<T>> {
        let value = words::exact(T::WORDS, &word.value);
        if value.is_none() {
            let what = format!("unknown {} {}", T::NOUN, quote(&word.value));
            self.report.error(word.at, what, words::suggestion(T::WORDS, &word.value));
        }
        Some(Located { value: value?, at: word.at })
    }

    /// The key that `word` is, or with an error the one that it nearly is, and whether it was that.
    pub(super) fn field<T: Copy>(
        &mut self,
        keys: &Table<T>,
        word: &str,
        at: Position,
    ) -> Option<(T, bool)> {
        if let Some(key) = words::exact(keys, word) {
            return Some((key, false));
        }
        let (meant, key) = words::nearest(keys, word)?;
        self.report.error(
            at,
            format!("unknown key {}", quote(word)),
            format!("did you mean `{meant}`?"),
        );
        Some((key, true))
    }

    /// A number from 0 to `most`.
    pub(super) fn number(&mut self, node: &Node<'_>, most: f64) -> Option<Located<f64>> {
        let Located { value: text, at } = self.string(node)?;
        let number = text.trim_start_matches('$').replace('_', "").parse::<f64>().ok();
        let fix = match number {
            Some(value) if (0.0..=most).contains(&value) => return Some(Located { value, at }),
            Some(_) if most < f64::MAX => format!("use a number from 0 to {most}"),
            Some(_) => "use a number of 0 or more; leave the key out for no limit".to_owned(),
            None => "write digits with no unit or comma, such as `100000` or `2.50`".to_owned(),
        };
        self.report.error(at, format!("{} is not a valid number here", quote(&text)), fix);
        None
    }
}
