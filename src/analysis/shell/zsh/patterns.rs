//! zsh's patterns, respelled as the extended globs that [`Wildcard`] matches.

use itertools::Itertools;

use crate::analysis::shell::syntax::{Word, number_range};
use crate::analysis::shell::{Shell, ShellState, Text, Wildcard, wildcard};
use crate::system::limits::shell as limits;

/// A pattern that matches only `text`.
pub(in crate::analysis::shell) fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if "\\*?[]()|<>^~#".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

/// Each character that no backslash escapes, with its place and how many groups are around it.
pub(super) fn operators(pattern: &str) -> impl Iterator<Item = (usize, char, usize)> {
    let (mut is_escaped, mut open) = (false, 0_usize);
    pattern.char_indices().filter_map(move |(at, c)| {
        if std::mem::take(&mut is_escaped) {
            return None;
        }
        is_escaped = c == '\\';
        open = open.saturating_sub(usize::from(c == ')'));
        let around = open;
        open += usize::from(c == '(');
        Some((at, c, around))
    })
}

pub(super) struct Pattern {
    pub(super) glob: String,
    /// What follows each `~`.
    pub(super) excluded: Vec<Wildcard>,
    pub(super) folds_case: bool,
}

impl Pattern {
    /// `None` if it matches approximately, which is not followed.
    pub(super) fn of_paths(pattern: &str, is_extended: bool) -> Option<Self> {
        let excludes = |(at, c, open): &(usize, char, usize)| {
            is_extended && *c == '~' && *open == 0 && *at > 0 && at + 1 < pattern.len()
        };
        let cuts = operators(pattern).filter(excludes).map(|(at, ..)| at).chain([pattern.len()]);
        let mut start = 0;
        let mut parts =
            cuts.filter_map(|end| pattern.get(std::mem::replace(&mut start, end + 1)..end));
        let mut whole = Respelling { is_extended, is_path: true, ..Respelling::default() };
        whole.read(parts.next()?)?;
        // Only before a slash does it cross directories.
        while whole.glob.ends_with("**") {
            whole.glob.pop();
        }
        let exclusion = |part| Some(Wildcard::exclusion(&respelled(part, true)?.into()));
        let excluded = parts.filter_map(exclusion).collect();
        Some(Self { glob: whole.glob, excluded, folds_case: whole.folds_case })
    }
}

/// A pattern for any text, unless it cannot be respelled exactly.
pub(super) fn respelled(pattern: &str, is_extended: bool) -> Option<String> {
    let mut respelling = Respelling { is_extended, ..Respelling::default() };
    respelling.read(pattern)?;
    if respelling.is_loose || respelling.folds_case { None } else { Some(respelling.glob) }
}

#[derive(Default)]
struct Respelling {
    /// `^`, `~` and `#` are operators.
    is_extended: bool,
    /// A `/` ends what a `^` negates.
    is_path: bool,
    glob: String,
    folds_case: bool,
    /// It matches more than the pattern does.
    is_loose: bool,
    /// Where in `glob` the last thing starts that a `#` could repeat.
    unit: Option<usize>,
    /// How many `^` are open in the innermost group.
    negations: usize,
    /// Where each open group starts, and the negations around it.
    groups: Vec<(usize, usize)>,
}

impl Respelling {
    fn read(&mut self, mut rest: &str) -> Option<()> {
        while !rest.is_empty() {
            rest = match self.special(rest) {
                Some(after) => after,
                None if self.is_extended && rest.starts_with("(#") => self.flags(rest)?,
                None => self.character(rest),
            };
        }
        self.close_negations();
        Some(())
    }

    /// Reads the operator of several characters that `rest` starts with, if any.
    fn special<'t>(&mut self, rest: &'t str) -> Option<&'t str> {
        if self.is_path
            && let Some(after) = rest.strip_prefix("(*/)#")
        {
            self.glob.push_str("**/");
            return Some(after);
        }
        let (unit, after) = match number_range(rest) {
            Some((ends, after)) => (self.numbers(ends), after),
            None => {
                let (class, after) = rest.split_at(wildcard::class_length(rest)?);
                (class.to_owned(), after)
            }
        };
        self.unit = Some(self.glob.len());
        self.glob.push_str(&unit);
        Some(after)
    }

    fn numbers(&mut self, [low, high]: [&str; 2]) -> String {
        match (low.parse().unwrap_or(0_u64), high.parse::<u64>()) {
            (low, Ok(high)) if high.saturating_sub(low) < limits::SPELLED_NUMBERS => {
                format!("*(0)@({})", (low..=high).join("|"))
            }
            (low, _) => {
                self.is_loose |= low > 0 || !high.is_empty();
                "+([0-9])".to_owned()
            }
        }
    }

    /// `(#i)` and its kin.
    fn flags<'t>(&mut self, rest: &'t str) -> Option<&'t str> {
        let (flags, after) = rest.split_once(')')?;
        if flags.starts_with("(#c") {
            self.is_loose = true;
            self.repeat("*(");
        } else if flags.contains('a') || flags.contains('q') {
            return None;
        }
        self.folds_case |= flags.contains(['i', 'l']);
        Some(after)
    }

    fn character<'t>(&mut self, rest: &'t str) -> &'t str {
        let mut chars = rest.chars();
        let start = self.glob.len();
        match chars.next() {
            Some('(') => {
                self.groups.push((start, std::mem::take(&mut self.negations)));
                self.glob.push_str("@(");
                self.unit = None;
            }
            Some(')') if !self.groups.is_empty() => {
                self.close_negations();
                self.glob.push(')');
                if let Some((start, negations)) = self.groups.pop() {
                    (self.unit, self.negations) = (Some(start), negations);
                }
            }
            Some(c) if c == '|' || (c == '/' && self.is_path) => {
                self.close_negations();
                self.glob.push(c);
                self.unit = None;
            }
            Some('^') if self.is_extended => {
                self.negations += 1;
                self.glob.push_str("!(");
                self.unit = None;
            }
            // Inside a group, what is excluded is taken to match as well.
            Some('~') if self.is_extended && start > 0 && !chars.as_str().is_empty() => {
                self.is_loose = true;
                self.glob.push('|');
            }
            Some('#') if self.is_extended && self.unit.is_some() => {
                let needs_one = chars.as_str().starts_with('#') && chars.next().is_some();
                self.repeat(if needs_one { "+(" } else { "*(" });
            }
            c => {
                self.unit = Some(start);
                self.glob.extend(c);
                if c == Some('\\') {
                    self.glob.extend(chars.next());
                }
            }
        }
        chars.as_str()
    }

    fn repeat(&mut self, opening: &str) {
        if let Some(start) = self.unit.take() {
            self.glob.insert_str(start, opening);
            self.glob.push(')');
        }
    }

    fn close_negations(&mut self) {
        self.glob.push_str(&")".repeat(std::mem::take(&mut self.negations)));
    }
}

impl Shell<'_> {
    /// A word as the pattern of a test, a `case` or an edit, for a [`Wildcard`].
    pub(in crate::analysis::shell) fn pattern(
        &mut self,
        word: &Word,
        state: &mut ShellState,
    ) -> Text {
        if !self.is_zsh() {
            return self.escaped(word, wildcard::escape, state);
        }
        let pattern = self.escaped(word, escape, state);
        if let Err(exceeded) = limits::ZSH_PATTERN.check(pattern.len()) {
            return pattern.blank().beyond(exceeded);
        }
        match pattern.known().and_then(|text| respelled(text, state.options.extendedglob)) {
            Some(glob) => pattern.with(glob),
            None => pattern.blank(),
        }
    }
}
