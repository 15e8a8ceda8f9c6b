//! From nodes to strings, names, keywords and numbers.

use super::PolicyReader;
use crate::policy::diagnostic::quote;
use crate::policy::syntax::{Form, Pair, Yaml};
use crate::policy::words::{Keyword, Lexicon};
use crate::policy::{Located, Position, words};

impl PolicyReader<'_> {
    /// Every string of a list, or the single one.
    pub(super) fn strings(&mut self, node: &Yaml<'_>) -> Vec<Located<String>> {
        node.items().into_iter().filter_map(|item| self.string(item)).collect()
    }

    /// Like [`Self::strings`] for words, which commas or spaces cannot be part of.
    pub(super) fn names(&mut self, node: &Yaml<'_>) -> Vec<Located<String>> {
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

    /// The text of a node that is not a list.
    pub(super) fn text<'n>(&mut self, node: &'n Yaml<'_>) -> Option<&'n str> {
        let (what, fix) = match &node.value {
            Form::Text(text) if !text.is_ascii() && text.contains('\u{fffd}') => {
                ("this value is not valid UTF-8", "save the file as UTF-8")
            }
            Form::Text(text) if text.bytes().any(|byte| matches!(byte, 0..9 | 14..32)) => {
                ("this value holds a control character", "type it again as plain text")
            }
            Form::Text(text) if !text.trim_ascii().is_empty() => return Some(text.trim_ascii()),
            Form::Unreadable => return None,
            Form::Text(_) | Form::Empty => ("a value is missing", "add one, or remove the key"),
            Form::List(_) => ("expected one value, not a list", "keep one of them"),
            Form::Map(_) => ("expected a value, not a key", "put text that holds `: ` in quotes"),
        };
        self.report.error(node.at, what, fix);
        None
    }

    /// One string, which may stand on the line below its key.
    pub(super) fn string(&mut self, node: &Yaml<'_>) -> Option<Located<String>> {
        match &node.value {
            Form::List(items) if items.len() == 1 => self.string(items.first()?),
            _ => self.text(node).map(|text| Located { value: text.to_owned(), at: node.at }),
        }
    }

    /// Text for people, which may be empty or span lines.
    pub(super) fn remark(&mut self, node: &Yaml<'_>) -> Option<String> {
        let mut lines = Vec::new();
        for item in node.items() {
            match &item.value {
                Form::Text(text) => lines.push(text.trim()),
                _ => lines.extend(self.text(item)),
            }
        }
        if lines.is_empty() { None } else { Some(lines.join(" ")) }
    }

    pub(super) fn keyword<T: Keyword>(&mut self, node: &Yaml<'_>) -> Option<Located<T>> {
        let word = self.string(node)?;
        Some(Located { value: self.known_word(&word.value, word.at)?, at: word.at })
    }

    pub(super) fn known_word<T: Keyword>(&mut self, word: &str, at: Position) -> Option<T> {
        let value = words::exact(T::WORDS, word);
        if value.is_none() {
            let what = format!("unknown {} {}", T::NOUN, quote(word));
            self.report.error(at, what, words::suggestion(T::WORDS, word));
        }
        value
    }

    /// The key that `pair` has, or with an error the one that it nearly has.
    pub(super) fn key<T: Copy>(&mut self, keys: &Lexicon<T>, pair: &Pair<'_>) -> Option<T> {
        words::exact(keys, pair.key).or_else(|| {
            let (meant, key) = words::nearest(keys, pair.key)?;
            let fix = format!("did you mean `{meant}`?");
            self.report.error(pair.at, format!("unknown key {}", quote(pair.key)), fix);
            Some(key)
        })
    }

    /// A number from 0 to `most`.
    pub(super) fn number(&mut self, node: &Yaml<'_>, most: f64) -> Option<Located<f64>> {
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
