//! The modifiers of a parameter or a glob: `:h`, `:t`, `:s/a/b/` and their kin.

use itertools::Itertools;

use crate::analysis::shell::syntax::Modifier;
use crate::analysis::shell::{Shell, ShellState, Text, escapes};
use crate::model::Sketch;
use crate::system::limits::shell as limits;
use crate::system::path;

/// Applies `change` to each possibility of a value.
pub(super) fn each_possibility(value: &Text, change: impl Fn(&Text) -> Text) -> Text {
    if !value.loose {
        return change(value);
    }
    Text::any_of(&value.each_line().map(|line| change(&line)).collect_vec())
}

/// `value` without one level of quotes.
pub(super) fn unquoted(value: &Text) -> Text {
    if !value.contains(['\'', '"', '\\']) {
        return value.clone();
    }
    match value.known().map(shellwords::split) {
        Some(Ok(words)) => value.with(words.join(" ")),
        _ => value.blank(),
    }
}

/// The first or the last `count` names of a path.
fn names(path: &Text, count: usize, from_end: bool) -> Text {
    let Some(known) = path.known() else { return path.blank() };
    let all = known.trim_end_matches('/').split('/').collect_vec();
    let skipped = if from_end { all.len().saturating_sub(count) } else { 0 };
    match all.iter().skip(skipped).take(count).join("/") {
        root if root.is_empty() && known.starts_with('/') => path.with("/"),
        kept => path.with(kept),
    }
}

impl Shell<'_> {
    pub(super) fn modify(
        &mut self,
        values: &mut [Text],
        modifier: &Modifier,
        state: &mut ShellState,
    ) {
        match modifier {
            Modifier::Letter(letter, count) => {
                for value in values {
                    *value =
                        each_possibility(value, |it| self.modified(it, *letter, *count, state));
                }
            }
            Modifier::Substitution { old, new, everywhere } => {
                let (old, new) = (self.text(old, state), self.text(new, state));
                let most = if *everywhere { usize::MAX } else { 1 };
                for value in values {
                    *value = each_possibility(value, |it| substituted(it, &old, &new, most));
                    value.absorb(&new);
                }
            }
        }
    }

    fn modified(&self, value: &Text, letter: char, count: usize, state: &ShellState) -> Text {
        let value = &self.overlay.blur(value);
        match letter {
            'h' | 't' if count > 0 => names(value, count, letter == 't'),
            'h' => value.parent(),
            't' => value.base_name(),
            'r' => value.stem(),
            'e' => match value.base_name().rsplit_once('.') {
                Some((_, extension)) => value.with(extension),
                None if value.is_known() => Text::default(),
                None => value.blank(),
            },
            'a' | 'A' | 'P' if !value.is_empty() && !value.start().is_empty() => {
                let full = state.cwd.child(value);
                let real = match (letter, full.as_path()) {
                    (_, None) => return full,
                    ('a', Some(path)) => path::normalize(path),
                    ('A', Some(path)) => path::resolve(&path::normalize(path)),
                    (_, Some(path)) => path::resolve(path),
                };
                full.with(&Text::from(real.as_path()))
            }
            'c' if value.is_known() && !value.contains('/') => state.program_path(value, self.host),
            'l' => value.with(value.to_lowercase()),
            'u' => value.with(value.map_runs(str::to_uppercase)),
            'q' => value.with(escapes::quote(value)),
            'Q' => unquoted(value),
            _ => value.clone(),
        }
    }
}

/// `value` with `new` in the place of the first `most` of `old`, for which an `&` in it stands.
fn substituted(value: &Text, old: &Text, new: &Text, most: usize) -> Text {
    let size = value.len().saturating_mul(new.len()).saturating_mul(if new.contains('&') {
        old.len()
    } else {
        1
    });
    match (value.known(), old.exact(), new.exact(), limits::SUBSTITUTED.check(size)) {
        (Some(text), Some(old), Some(new), Ok(())) if !old.is_empty() => {
            value.with(Sketch::from(text.replacen(old, &new.replace('&', old), most)))
        }
        (.., room) => value.blank().beyond(room.err()),
    }
}
