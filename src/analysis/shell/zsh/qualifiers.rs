//! The qualifiers at the end of a glob: `*(.om[1])`.

use std::ops::RangeInclusive;
use std::path::Path;

use super::patterns::operators;
use crate::analysis::shell::syntax::is_name_char;
use crate::analysis::shell::{Overlay, escapes};
use crate::system::EntryKind;

/// Those that test permissions, owners or special files, and take no argument.
const UNDECIDED: &str = "rwxAIERWXsStUG=p";

#[derive(Default)]
pub(super) struct Qualifiers {
    /// A file has to pass each test of one of these lists.
    alternatives: Vec<Vec<FileTest>>,
    pub(super) takes_hidden: bool,
    pub(super) may_be_empty: bool,
    /// The names are in an order, or cut off at a point, that is not followed.
    pub(super) is_unordered: bool,
    pub(super) is_reversed: bool,
    /// Which names are kept, counted from 1 or back from -1.
    pub(super) positions: Option<RangeInclusive<i64>>,
    /// Shell code that runs for each name.
    pub(super) code: Vec<String>,
    /// Words that come before each name.
    pub(super) prefixes: Vec<String>,
    /// Such as `:t:r`.
    pub(super) modifiers: String,
}

struct FileTest {
    property: Property,
    is_negated: bool,
    follows_links: bool,
}

enum Property {
    Kind(EntryKind),
    Executable,
    /// A directory with something in it.
    Full,
    /// The size in these units compares so with this number.
    Size {
        unit: u64,
        order: std::cmp::Ordering,
        number: u64,
    },
    Undecided,
}

/// A glob without its qualifiers, and those with their parentheses and with no escapes.
pub(super) fn split(glob: &str) -> Option<(&str, String)> {
    let last = |wanted| operators(glob).filter(move |(_, c, _)| *c == wanted).last();
    let ((start, _, 0), (end, ..)) = (last('(')?, last(')')?) else { return None };
    let (pattern, list) = glob.split_at(start);
    if end + 1 < glob.len() || operators(list).any(|(_, c, _)| c == '|') || pattern.is_empty() {
        return None;
    }
    if list.starts_with("(#") && !list.starts_with("(#q") {
        return None;
    }
    let mut chars = list.chars();
    let unescaped = std::iter::from_fn(|| match chars.next()? {
        '\\' => chars.next(),
        c => Some(c),
    });
    Some((pattern, unescaped.collect()))
}

/// `[+|-]NUMBER`, and what follows it.
fn comparison(text: &str) -> Option<(std::cmp::Ordering, u64, &str)> {
    let digits = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (number, rest) = digits.split_at(digits.bytes().take_while(u8::is_ascii_digit).count());
    let order = text.starts_with('+').cmp(&text.starts_with('-'));
    Some((order, number.parse().ok()?, rest))
}

/// The code after an `e` or a `+`, and what follows it.
fn code(kind: char, text: &str) -> Option<(&str, &str)> {
    if kind == 'e' {
        return escapes::enclosed(text);
    }
    Some(text.split_at(text.len() - text.trim_start_matches(is_name_char).len()))
}

impl Qualifiers {
    /// `None` for a list that is not understood.
    pub(super) fn parse(list: &str) -> Option<Self> {
        let inside = list.strip_prefix('(')?.strip_suffix(')')?;
        let mut rest = inside.strip_prefix("#q").unwrap_or(inside);
        let mut parsed = Self::default();
        let (mut tests, mut is_negated, mut follows_links) = (Vec::new(), false, false);
        let mut chars = rest.chars();
        while let Some(letter) = chars.next() {
            rest = chars.as_str();
            match letter {
                '^' => is_negated = !is_negated,
                '-' => follows_links = !follows_links,
                ',' => {
                    parsed.alternatives.push(std::mem::take(&mut tests));
                    (is_negated, follows_links) = (false, false);
                }
                'N' => parsed.may_be_empty = !is_negated,
                'D' => parsed.takes_hidden = !is_negated,
                'M' | 'T' => {}
                'n' => parsed.is_unordered = true,
                ':' => parsed.modifiers = format!(":{}", std::mem::take(&mut rest)),
                'o' | 'O' => rest = parsed.order((letter == 'O') != is_negated, rest)?,
                'Y' => (parsed.is_unordered, rest) = (true, comparison(rest)?.2),
                '[' => rest = parsed.subscript(rest)?,
                'P' => {
                    let (word, after) = escapes::enclosed(rest)?;
                    parsed.prefixes.push(word.to_owned());
                    rest = after;
                }
                _ => {
                    let (property, after) = parsed.property(letter, rest)?;
                    tests.push(FileTest { property, is_negated, follows_links });
                    rest = after;
                }
            }
            chars = rest.chars();
        }
        parsed.alternatives.push(tests);
        Some(parsed)
    }

    fn order<'t>(&mut self, is_reversed: bool, text: &'t str) -> Option<&'t str> {
        let mut chars = text.chars();
        let key = chars.next()?;
        self.is_reversed = is_reversed;
        self.is_unordered |= key != 'n';
        if matches!(key, 'e' | '+') {
            return Some(self.property(key, chars.as_str())?.1);
        }
        Some(chars.as_str())
    }

    fn subscript<'t>(&mut self, text: &'t str) -> Option<&'t str> {
        let (inside, rest) = text.split_once(']')?;
        let (first, last) = inside.split_once(',').unwrap_or((inside, inside));
        match (first.parse(), last.parse()) {
            (Ok(first), Ok(last)) => self.positions = Some(first..=last),
            _ => self.is_unordered = true,
        }
        Some(rest)
    }

    fn property<'t>(&mut self, letter: char, rest: &'t str) -> Option<(Property, &'t str)> {
        let undecided = |after| Some((Property::Undecided, after));
        match letter {
            '.' => Some((Property::Kind(EntryKind::File), rest)),
            '/' => Some((Property::Kind(EntryKind::Directory), rest)),
            '@' => Some((Property::Kind(EntryKind::Link), rest)),
            '*' => Some((Property::Executable, rest)),
            'F' => Some((Property::Full, rest)),
            'L' => {
                let units =
                    [('p', 512), ('k', 1 << 10), ('m', 1 << 20), ('g', 1 << 30), ('t', 1 << 40)];
                let scaled = units.into_iter().find_map(|(name, unit)| {
                    Some((unit, rest.strip_prefix([name, name.to_ascii_uppercase()])?))
                });
                let (unit, rest) = scaled.unwrap_or((1, rest));
                let (order, number, rest) = comparison(rest)?;
                Some((Property::Size { unit, order, number }, rest))
            }
            'a' | 'm' | 'c' | 'l' | 'd' => undecided(
                comparison(rest.strip_prefix(['M', 'w', 'd', 'h', 'm', 's']).unwrap_or(rest))?.2,
            ),
            'u' | 'g' | 'f' => match comparison(rest.strip_prefix('=').unwrap_or(rest)) {
                Some((.., after)) => undecided(after),
                None => undecided(escapes::enclosed(rest)?.1),
            },
            '%' => undecided(rest.strip_prefix(['b', 'c']).unwrap_or(rest)),
            'e' | '+' => {
                let (code, after) = code(letter, rest)?;
                self.code.push(code.to_owned());
                undecided(after)
            }
            _ if UNDECIDED.contains(letter) => undecided(rest),
            _ => None,
        }
    }

    /// Whether a file passes, if that is known.
    pub(super) fn admit(&self, path: &Path, overlay: &Overlay) -> Option<bool> {
        let mut outcome = Some(self.alternatives.is_empty());
        for tests in &self.alternatives {
            let results: Vec<_> = tests.iter().map(|test| test.holds(path, overlay)).collect();
            if results.contains(&Some(false)) {
                continue;
            }
            if !results.contains(&None) {
                return Some(true);
            }
            outcome = None;
        }
        outcome
    }
}

impl FileTest {
    fn holds(&self, path: &Path, overlay: &Overlay) -> Option<bool> {
        let is_link = !self.follows_links && overlay.link_target(path).is_some();
        // A link that leads nowhere stays a link.
        let kind = if is_link { None } else { overlay.kind(path) }.unwrap_or(EntryKind::Link);
        let is_changed =
            || overlay.made(path).is_some() || overlay.made_below(path).next().is_some();
        let holds = match self.property {
            Property::Kind(wanted) => kind == wanted,
            Property::Executable if kind != EntryKind::File => false,
            Property::Full if kind != EntryKind::Directory => false,
            Property::Full if !is_changed() => path.read_dir().ok()?.next().is_some(),
            Property::Size { unit, order, number } if !is_link && !is_changed() => {
                path.metadata().ok()?.len().div_ceil(unit).cmp(&number) == order
            }
            _ => return None,
        };
        Some(holds != self.is_negated)
    }
}
