//! WARD's glob dialect.
//!
//! `globset` cannot match it: there `?` is one byte, `**` inside a name stops at `/`, and each
//! pattern costs a compiled regular expression. Nor does it take text with unknown parts.

use std::sync::OnceLock;

use crate::model::Sketch;

/// `*` and `?` stop at `/`, `**` crosses it, and everything else is literal. `dir/**` also
/// matches `dir`, and `a/**/b` also matches `a/b`.
#[derive(Debug, Clone)]
pub(crate) struct Glob {
    text: String,
    symbols: OnceLock<Vec<Symbol>>,
}

/// A part of a pattern, or of the text that it is matched against.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Symbol {
    Char(char),
    /// `?`
    AnyChar,
    /// `*`
    AnyName,
    /// `**`
    AnyPath,
    /// The next two symbols, a `**` and its slash, may be left out.
    Optional,
    End,
}

const WILD: [char; 2] = ['*', '?'];
const SLASH: Symbol = Symbol::Char('/');

pub(super) fn is_literal(text: &str) -> bool {
    !text.bytes().any(|byte| matches!(byte, b'*' | b'?'))
}

fn chars(text: &str) -> impl Iterator<Item = Symbol> {
    text.chars().map(Symbol::Char)
}

impl Glob {
    pub(crate) fn new(text: impl Into<String>) -> Self {
        let mut text = text.into();
        while text.as_bytes().windows(3).any(|three| matches!(three, b"***")) {
            text = text.replace("***", "**");
        }
        Self { text, symbols: OnceLock::new() }
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn matches(&self, text: &str) -> bool {
        if is_literal(&self.text) {
            return self.text == text;
        }
        self.ends_like(text)
            && self.text.split(WILD).all(|literal| text.contains(literal.trim_matches('/')))
            && self.scan().read(chars(text)).is_complete()
    }

    /// Whether it matches whatever name, or part of one, each gap holds.
    pub(crate) fn matches_all(&self, text: &Sketch) -> bool {
        if let Some(known) = text.known() {
            return self.matches(known);
        }
        let rest =
            text.runs().skip(1).flat_map(|run| [Symbol::AnyName].into_iter().chain(chars(run)));
        self.scan().read(chars(text.start()).chain(rest)).is_complete()
    }

    /// Whether it matches some text with this start and this end.
    pub(crate) fn could_match(&self, start: &str, end: &str) -> bool {
        self.scan().read(chars(start)).skip_ahead().read(chars(end)).is_complete()
    }

    /// Whether text with this start and the literal start of the pattern agree as far as both go.
    pub(crate) fn starts_like(&self, start: &str) -> bool {
        self.head().starts_with(start) || start.starts_with(self.head())
    }

    /// Whether `text` ends as a match would. Most texts fail at their last byte.
    pub(crate) fn ends_like(&self, text: &str) -> bool {
        let mut theirs = text.bytes().rev();
        Self::literal_end(&self.text).all(|byte| theirs.next() == Some(byte))
    }

    /// The bytes that every match of `pattern` ends with, last first.
    pub(crate) fn literal_end(pattern: &str) -> impl Iterator<Item = u8> {
        pattern.bytes().rev().take_while(|byte| !matches!(byte, b'*' | b'?' | b'/'))
    }

    /// Literal text that every match starts with.
    pub(crate) fn head(&self) -> &str {
        let (head, rest) = self.text.split_at(self.text.find(WILD).unwrap_or(self.text.len()));
        if rest.starts_with("**") { head.strip_suffix('/').unwrap_or(head) } else { head }
    }

    /// Whether this surely matches everything that `other` does. It may miss a case.
    pub(crate) fn covers(&self, other: &Self) -> bool {
        // Their `**` is tried as nothing, and as more names than this pattern has.
        let depth = self.text.matches('/').count() + 1;
        let covers_deepest = |text: &str| {
            let text = text.replace("**", &("*/".repeat(depth) + "*"));
            self.scan().read(text.chars().map(Symbol::of)).is_complete()
        };
        let shortest = || other.text.replace("/**/", "/").trim_end_matches("/**").replace('*', "");
        self.text == other.text || (covers_deepest(&other.text) && covers_deepest(&shortest()))
    }

    fn scan(&self) -> Scan<'_> {
        let pattern = self.symbols.get_or_init(|| parse(&self.text));
        let mut scan = Scan { pattern, reached: vec![false; pattern.len()] };
        scan.step(None);
        scan
    }
}

fn parse(text: &str) -> Vec<Symbol> {
    let mut symbols = Vec::with_capacity(text.len() + 2);
    let mut names = text.split('/').peekable();
    let mut separator = None;
    while let Some(name) = names.next() {
        if name == "**" && separator.is_some() {
            symbols.extend([Symbol::Optional, SLASH, Symbol::AnyPath]);
        } else if name == "**" && names.peek().is_some() {
            symbols.extend([Symbol::Optional, Symbol::AnyPath, SLASH]);
        } else {
            symbols.extend(separator.replace(SLASH));
            for part in name.split("**") {
                symbols.extend(part.chars().map(Symbol::of).chain([Symbol::AnyPath]));
            }
            symbols.pop();
        }
    }
    symbols.push(Symbol::End);
    symbols
}

impl Symbol {
    fn of(written: char) -> Self {
        match written {
            '*' => Self::AnyName,
            '?' => Self::AnyChar,
            _ => Self::Char(written),
        }
    }

    fn takes(self, other: Self) -> bool {
        match self {
            Self::Char(_) => other == self,
            Self::AnyChar => other != SLASH && other != Self::AnyName,
            Self::AnyName => other != SLASH,
            Self::AnyPath => true,
            Self::Optional | Self::End => false,
        }
    }
}

/// Every place in a pattern that the text so far can lead to, so that nothing is tried twice.
struct Scan<'a> {
    pattern: &'a [Symbol],
    reached: Vec<bool>,
}

impl Scan<'_> {
    fn read(mut self, text: impl Iterator<Item = Symbol>) -> Self {
        let takes_any_rest = self.pattern.ends_with(&[Symbol::AnyPath, Symbol::End]);
        for symbol in text {
            let is_settled = takes_any_rest && self.reached.ends_with(&[true, true]);
            if is_settled || !self.reached.contains(&true) {
                break;
            }
            self.step(Some(symbol));
        }
        self
    }

    /// Moves on by one symbol of the text, or with `None` to the start.
    fn step(&mut self, next: Option<Symbol>) {
        let mut arrives = next.is_none();
        let mut after_optional = None;
        for (index, (own, reached)) in self.pattern.iter().zip(&mut self.reached).enumerate() {
            let took = *reached && next.is_some_and(|next| own.takes(next));
            let repeats = matches!(own, Symbol::AnyName | Symbol::AnyPath);
            *reached = arrives || after_optional == Some(index) || (took && repeats);
            arrives = if repeats || *own == Symbol::Optional { *reached } else { took };
            if *reached && *own == Symbol::Optional {
                after_optional = Some(index + 3);
            }
        }
    }

    /// Moves on by whatever text suits the pattern.
    fn skip_ahead(mut self) -> Self {
        for reached in self.reached.iter_mut().skip_while(|reached| !**reached) {
            *reached = true;
        }
        self
    }

    fn is_complete(&self) -> bool {
        self.reached.last() == Some(&true)
    }
}
