//! Shell patterns. They are matched directly, since compiling one would cost more than its use.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::braces::alternatives;
use crate::model::Sketch;
use crate::system::limits::shell as limits;

#[derive(Debug, Clone)]
pub(crate) struct Wildcard {
    glyphs: Vec<Glyph>,
    folds_case: bool,
}

#[derive(Debug, Clone)]
enum Glyph {
    Char(char),
    Many,
    Class {
        negated: bool,
        ranges: Vec<(char, char)>,
    },
    /// `@(a|b)` and its kin, by the character before the parenthesis.
    Group(char, Vec<Vec<Glyph>>),
}

const NAMED_CLASSES: [(&str, &[(char, char)]); 9] = [
    ("[:alpha:]", &[('a', 'z'), ('A', 'Z')]),
    ("[:alnum:]", &[('a', 'z'), ('A', 'Z'), ('0', '9')]),
    ("[:digit:]", &[('0', '9')]),
    ("[:xdigit:]", &[('0', '9'), ('a', 'f'), ('A', 'F')]),
    ("[:lower:]", &[('a', 'z')]),
    ("[:upper:]", &[('A', 'Z')]),
    ("[:space:]", &[(' ', ' '), ('\t', '\r')]),
    ("[:blank:]", &[(' ', ' '), ('\t', '\t')]),
    ("[:punct:]", &[('!', '/'), (':', '@'), ('[', '`'), ('{', '~')]),
];

/// A pattern that matches only `text`.
pub(crate) fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if "\\*?[]()|".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

pub(crate) fn has_wildcard(text: &str) -> bool {
    text.contains(['*', '?', '[', '('])
}

/// The length of the `[..]` that `text` starts with, if it does.
pub(super) fn class_length(text: &str) -> Option<usize> {
    let (_, rest) = class(text.strip_prefix('[')?)?;
    Some(text.len() - rest.len())
}

/// Whether a pattern is small enough to be matched exactly.
pub(crate) fn is_followed(text: &str) -> bool {
    let (mut open, mut deepest) = (0_usize, 0);
    for c in text.chars() {
        match c {
            '(' => open += 1,
            ')' => open = open.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(open);
    }
    let has_group = || ["?(", "*(", "+(", "@(", "!("].iter().any(|start| text.contains(start));
    text.len() <= limits::PATTERN_BYTES && (deepest <= limits::PATTERN_GROUPS || !has_group())
}

impl Wildcard {
    /// `*` matches `/` too.
    pub(crate) fn new(text: &str) -> Self {
        let glyphs = if is_followed(text) { parse(text) } else { vec![Glyph::Many] };
        Self { glyphs, folds_case: false }
    }

    /// For a glob that leaves files out: one that cannot be followed leaves none out.
    pub(crate) fn exclusion(glob: &Sketch) -> Self {
        Self::new(glob.known().filter(|text| is_followed(text)).unwrap_or(""))
    }

    /// For a test, which a pattern that cannot be followed leaves undecided.
    pub(super) fn exact(text: &str, folds_case: bool) -> Option<Self> {
        if is_followed(text) { Some(Self::folding(text, folds_case)) } else { None }
    }

    pub(crate) fn folding(text: &str, folds_case: bool) -> Self {
        Self { folds_case, ..Self::new(&folded(text, folds_case)) }
    }

    /// The only text that matches, if there is no wildcard.
    pub(crate) fn literal(&self) -> Option<String> {
        self.glyphs.iter().map(|t| if let Glyph::Char(c) = t { Some(*c) } else { None }).collect()
    }

    pub(crate) fn matches(&self, text: &str) -> bool {
        let chars: Vec<char> = folded(text, self.folds_case).chars().collect();
        self.prefixes(&chars).last() == Some(&chars.len())
    }

    /// The length of each start of `chars` that matches, shortest first.
    pub(crate) fn prefixes(&self, chars: &[char]) -> Vec<usize> {
        advance(&self.glyphs, chars, vec![0])
    }
}

fn folded(text: &str, folds_case: bool) -> Cow<'_, str> {
    if folds_case { text.to_lowercase().into() } else { text.into() }
}

fn parse(text: &str) -> Vec<Glyph> {
    let mut glyphs = Vec::new();
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        let compound = match c {
            '?' | '*' | '+' | '@' | '!' => group(c, chars.as_str()),
            '[' => class(chars.as_str()),
            _ => None,
        };
        glyphs.push(match (compound, c) {
            (Some((glyph, rest)), _) => {
                chars = rest.chars();
                glyph
            }
            (None, '*') => Glyph::Many,
            (None, '?') => Glyph::Class { negated: true, ranges: Vec::new() },
            (None, '\\') => Glyph::Char(chars.next().unwrap_or(c)),
            (None, _) => Glyph::Char(c),
        });
    }
    glyphs
}

fn group(kind: char, text: &str) -> Option<(Glyph, &str)> {
    let text = text.strip_prefix('(')?;
    let parts = alternatives(text.char_indices(), ['(', '|', ')'])?;
    let rest = text.get(parts.last()?.end + 1..)?;
    let choices = parts.into_iter().filter_map(|part| text.get(part)).map(parse);
    Some((Glyph::Group(kind, choices.collect()), rest))
}

fn class(text: &str) -> Option<(Glyph, &str)> {
    let negated = text.starts_with(['!', '^']);
    let mut rest = text.strip_prefix(['!', '^']).unwrap_or(text);
    let mut ranges = Vec::new();
    loop {
        if let Some((name, named)) = NAMED_CLASSES.iter().find(|(name, _)| rest.starts_with(name)) {
            ranges.extend_from_slice(named);
            rest = rest.get(name.len()..)?;
            continue;
        }
        let mut chars = rest.chars();
        let low = match chars.next()? {
            ']' if !ranges.is_empty() => {
                return Some((Glyph::Class { negated, ranges }, chars.as_str()));
            }
            '\\' => chars.next()?,
            c => c,
        };
        let ranged = chars.as_str().starts_with('-') && !chars.as_str().starts_with("-]");
        ranges.push((low, if ranged { chars.nth(1)? } else { low }));
        rest = chars.as_str();
    }
}

/// Where a match of `tokens` can end, given where it can start. Both lists ascend.
fn advance(glyphs: &[Glyph], chars: &[char], mut at: Vec<usize>) -> Vec<usize> {
    for glyph in glyphs {
        let Some(&first) = at.first() else { break };
        match glyph {
            Glyph::Many => at = (first..=chars.len()).collect(),
            Glyph::Group(kind, choices) => at = through_group(*kind, choices, chars, &at),
            Glyph::Char(wanted) => step(&mut at, chars, |c| c == wanted),
            Glyph::Class { negated, ranges } => step(&mut at, chars, |c| {
                ranges.iter().any(|(low, high)| (low..=high).contains(&c)) != *negated
            }),
        }
    }
    at
}

fn through_group(kind: char, choices: &[Vec<Glyph>], chars: &[char], at: &[usize]) -> Vec<usize> {
    let once = |from: &[usize]| -> BTreeSet<usize> {
        choices.iter().flat_map(|choice| advance(choice, chars, from.to_vec())).collect()
    };
    if kind == '!' {
        let others = at.iter().flat_map(|&start| {
            let matched = once(&[start]);
            (start..=chars.len()).filter(move |end| !matched.contains(end))
        });
        return others.collect::<BTreeSet<_>>().into_iter().collect();
    }
    let mut ends = once(at);
    let mut fresh: Vec<usize> = ends.iter().copied().collect();
    while matches!(kind, '*' | '+') && !fresh.is_empty() {
        fresh = once(&fresh).into_iter().filter(|end| ends.insert(*end)).collect();
    }
    if matches!(kind, '*' | '?') {
        ends.extend(at);
    }
    ends.into_iter().collect()
}

/// Moves each position past one character, and drops those whose character is not accepted.
fn step(at: &mut Vec<usize>, chars: &[char], accepts: impl Fn(&char) -> bool) {
    at.retain(|index| chars.get(*index).is_some_and(&accepts));
    for index in at {
        *index += 1;
    }
}
