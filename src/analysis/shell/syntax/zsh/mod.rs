//! zsh's syntax, and the signs of it in text that is read as Bash.
//!
//! Its lists may end without a separator, so where a command ends takes a parser to say.

mod commands;
mod compounds;
mod expansions;

use self::expansions::{MODIFIERS, SWITCHES};
pub(in crate::analysis::shell) use self::expansions::{Modifier, ZshForm};
use super::{Parameter, Piece, Sign, is_name_char};

/// The two ends of the `<1-9>` that `text` starts with, and what follows it. Either may be empty.
pub(in crate::analysis::shell) fn number_range(text: &str) -> Option<([&str; 2], &str)> {
    fn digits(text: &str) -> (&str, &str) {
        text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
    }
    let (low, rest) = digits(text.strip_prefix('<')?);
    let (high, rest) = digits(rest.strip_prefix('-')?);
    Some(([low, high], rest.strip_prefix('>')?))
}

/// `=ls`, and the globs `***/`, `^*.c` and `*~a.c`.
pub(super) fn sign_in_word(pieces: &[Piece]) -> Sign {
    let names_program = |rest: &str| rest.starts_with(char::is_alphabetic);
    if matches!(pieces, [Piece::Bare(text), ..] if text.strip_prefix('=').is_some_and(names_program))
    {
        return Sign::Spelling;
    }
    let is_extended = |piece: &Piece| match piece {
        Piece::Bare(text) if text.contains('*') => {
            let inside = text.trim_matches('~').replace("[^", "");
            inside.contains(['^', '~', '#']) || text.contains("***")
        }
        _ => false,
    };
    if pieces.iter().any(is_extended) { Sign::Spelling } else { Sign::None }
}

/// Whether `text` starts with a modifier that is not also the start of a longer word.
fn starts_with_modifier(text: &str) -> bool {
    let (letters, _) = text.split_at(text.bytes().take_while(u8::is_ascii_alphabetic).count());
    letters == "gs" || (letters.len() == 1 && MODIFIERS.contains(letters))
}

/// `$=name`, `$name[1]` and `$name:h`, given what follows the `$`.
pub(super) fn sign_after_dollar(text: &str) -> Sign {
    let name = text.strip_prefix(|c| c == '#' || SWITCHES.contains(c)).unwrap_or(text);
    let after = name.trim_start_matches(is_name_char);
    let modifier = after.strip_prefix(':');
    if after.len() == name.len() {
        Sign::None
    } else if name.len() < text.len()
        || after.starts_with('[')
        || modifier.is_some_and(starts_with_modifier)
    {
        Sign::Spelling
    } else if modifier.is_some_and(|rest| rest.starts_with(|c| MODIFIERS.contains(c))) {
        Sign::Meaning
    } else {
        Sign::None
    }
}

/// For a `${..}` as Bash has read it.
pub(super) fn sign_in_braces(parameter: &Parameter) -> Sign {
    let start = |word: &super::Word| match word.pieces.first() {
        Some(Piece::Bare(text)) => text.clone(),
        _ => String::new(),
    };
    let (operand, index) = (start(&parameter.operand), parameter.index.as_ref().map(start));
    match parameter.operator {
        _ if parameter.name.is_empty() => Sign::Refusal,
        "" if !parameter.operand.pieces.is_empty() && !parameter.indirect => Sign::Refusal,
        ":" if operand.starts_with(['#', '|', '*', '^', '/']) => Sign::Refusal,
        ":" if starts_with_modifier(&operand) && operand.contains(|c| !is_name_char(c)) => {
            Sign::Refusal
        }
        ":" if starts_with_modifier(&operand) => Sign::Spelling,
        _ if index.as_ref().is_some_and(|index| index.starts_with('(')) => Sign::Refusal,
        _ if index.is_some_and(|index| index.contains(',')) => Sign::Spelling,
        _ => Sign::None,
    }
}
