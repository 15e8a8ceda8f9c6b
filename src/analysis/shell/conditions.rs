//! The outcome of `test`, `[` and `[[`, where it is known. It keeps loops that filter exact.

use regex::RegexBuilder;

use super::syntax::Word;
use super::{Shell, ShellState, Text, Wildcard};
use crate::system::EntryKind;
use crate::system::limits::shell as limits;

/// Splits at the first `operator` that is outside parentheses and between two operands.
fn around<'a>(words: &'a [Text], operator: &str) -> Option<(&'a [Text], &'a [Text])> {
    let mut open = 0;
    for (at, word) in words.iter().enumerate() {
        match word.keyword() {
            "(" => open += 1,
            ")" => open -= 1,
            found if found == operator && open == 0 && at > 0 && at + 1 < words.len() => {
                return Some((words.get(..at)?, words.get(at + 1..)?));
            }
            _ => {}
        }
    }
    None
}

fn fixed(word: &Text) -> Option<&str> {
    word.exact().filter(|text| !word.source.sampled && text.len() <= limits::CONDITION_BYTES)
}

impl Shell<'_> {
    /// The words of a `[[`. In a pattern or a regular expression, what was quoted is escaped.
    pub(super) fn condition(&mut self, words: &[Word], state: &mut ShellState) -> Vec<Text> {
        let before = std::iter::once(None).chain(words.iter().map(Word::bare));
        let expand = |(word, before)| match before {
            Some("=" | "==" | "!=") => self.pattern(word, state),
            Some("=~") => self.escaped(word, regex::escape, state),
            _ => self.text(word, state),
        };
        words.iter().zip(before).map(expand).collect()
    }

    /// `None` if it depends on something that is not known. `double` is set for `[[`.
    pub(super) fn test(
        &mut self,
        words: &[Text],
        double: bool,
        state: &mut ShellState,
    ) -> Option<bool> {
        if words.len() > limits::CONDITION_WORDS {
            return None;
        }
        let (or, and) = if double { ("||", "&&") } else { ("-o", "-a") };
        for (operator, decisive) in [(or, true), (and, false)] {
            if let Some((left, right)) = around(words, operator) {
                let left = self.test(left, double, state);
                if left == Some(decisive) {
                    return left;
                }
                let right = self.test(right, double, state);
                return right.filter(|right| *right == decisive || left.is_some());
            }
        }
        match words {
            [] => Some(false),
            [word] => fixed(word).map(|text| !text.is_empty()),
            [left, sign, right] if sign.starts_with(['=', '<', '>']) || sign == "!=" => {
                compare([left, sign, right], double, state)
            }
            [not, rest @ ..] if not == "!" => self.test(rest, double, state).map(|holds| !holds),
            [open, inside @ .., _] if open == "(" => self.test(inside, double, state),
            [operator, word] => match operator.keyword() {
                "-n" | "-z" => fixed(word).map(|text| text.is_empty() == (operator == "-z")),
                _ => self.test_file(operator.keyword(), word, state),
            },
            [left, operator, right] => {
                let mut number = |word: &Text| {
                    if double { self.calculate(word, state) } else { fixed(word)?.parse().ok() }
                };
                let (left, right) = (number(left), number(right));
                let order = left?.cmp(&right?);
                match operator.keyword() {
                    "-eq" => Some(order.is_eq()),
                    "-ne" => Some(order.is_ne()),
                    "-lt" => Some(order.is_lt()),
                    "-le" => Some(order.is_le()),
                    "-gt" => Some(order.is_gt()),
                    "-ge" => Some(order.is_ge()),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// A missing file may yet be made, and once a program has run, one that is there may be gone.
    fn test_file(&self, operator: &str, word: &Text, state: &ShellState) -> Option<bool> {
        let place = self.place(word, false, state);
        let path = place.known()?;
        if self.mode.remote || self.overlay.made(path).is_some() {
            return None;
        }
        let unchanged = !self.recorder.has_acted;
        let Some(kind) = self.overlay.kind(path) else {
            // This is what a glob that matched nothing leaves.
            return if unchanged && word.contains('*') { Some(false) } else { None };
        };
        let holds = match operator {
            "-e" => true,
            "-d" => kind == EntryKind::Directory,
            "-f" => path.is_file() || (kind == EntryKind::File && !path.exists()),
            "-L" | "-h" => path.is_symlink(),
            _ => return None,
        };
        if unchanged || !holds { Some(holds) } else { None }
    }
}

fn compare([left, sign, right]: [&Text; 3], double: bool, state: &mut ShellState) -> Option<bool> {
    let folds_case = state.options.nocasematch;
    if sign == "=~" {
        state.set("BASH_REMATCH", left.blank());
    }
    let (subject, right) = (fixed(left)?, fixed(right)?);
    let same = match sign.known()? {
        "=" | "==" | "!=" if double => Wildcard::exact(right, folds_case)?.matches(subject),
        "=" | "==" | "!=" => subject == right,
        "=~" => {
            let mut builder = RegexBuilder::new(right);
            builder.case_insensitive(folds_case).size_limit(limits::COMPILED_REGEX_BYTES);
            // Bash may take an expression that this crate does not, so then it is undecided.
            let found = builder.build().ok()?.captures(subject);
            let groups = found.iter().flat_map(regex::Captures::iter);
            let texts = groups.map(|group| group.map_or("", |group| group.as_str()));
            state.set_array("BASH_REMATCH", texts.map(|text| left.with(text)));
            found.is_some()
        }
        _ => return None,
    };
    Some(if sign == "!=" { !same } else { same })
}
