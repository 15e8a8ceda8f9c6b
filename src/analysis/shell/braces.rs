//! Brace expansion: `{a,b}` and `{1..3}`.

use std::ops::Range;

use super::expand::multiply;
use super::syntax::{Piece, Word};
use crate::system::Exceeded;
use crate::system::limits::shell as limits;

#[derive(Clone, Copy)]
enum Atom<'a> {
    Char(char),
    Piece(&'a Piece),
}

impl Atom<'_> {
    fn char(&self) -> Option<char> {
        if let Self::Char(c) = self { Some(*c) } else { None }
    }
}

/// The words that `word` stands for, or `None` if it has no braces. Past the limit there is one
/// word, which is unknown between its first and last brace.
pub(crate) fn expand(word: &Word) -> Option<Vec<Word>> {
    if !word.pieces.iter().any(|piece| matches!(piece, Piece::Bare(text) if text.contains('{'))) {
        return None;
    }
    let mut atoms = Vec::new();
    for piece in &word.pieces {
        match piece {
            Piece::Bare(text) => atoms.extend(text.chars().map(Atom::Char)),
            _ => atoms.push(Atom::Piece(piece)),
        }
    }
    match limits::BRACE_WORD.check(atoms.len()).and_then(|()| product(&atoms, 0)) {
        Ok(words) => Some(words.iter().map(|atoms| assemble(atoms)).collect()),
        Err(exceeded) => Some(vec![outline(atoms, &Piece::Beyond(exceeded))]),
    }
}

fn outline<'a>(mut atoms: Vec<Atom<'a>>, unknown: &'a Piece) -> Word {
    let first = atoms.iter().position(|atom| atom.char() == Some('{')).unwrap_or(0);
    let last = atoms.iter().rposition(|atom| atom.char() == Some('}')).unwrap_or(0).max(first);
    // A substitution between the braces still runs.
    let kept: Vec<_> = atoms.drain(first..=last).filter(|atom| atom.char().is_none()).collect();
    atoms.splice(first..first, std::iter::once(Atom::Piece(unknown)).chain(kept));
    assemble(&atoms)
}

fn assemble(atoms: &[Atom]) -> Word {
    let mut pieces = Vec::new();
    for atom in atoms {
        match (atom, pieces.last_mut()) {
            (Atom::Char(c), Some(Piece::Bare(text))) => text.push(*c),
            (Atom::Char(c), _) => pieces.push(Piece::Bare(c.to_string())),
            (Atom::Piece(piece), _) => pieces.push(Piece::clone(piece)),
        }
    }
    Word::of(pieces)
}

fn product<'a>(atoms: &[Atom<'a>], depth: usize) -> Result<Vec<Vec<Atom<'a>>>, Exceeded> {
    limits::NESTING.check(depth)?;
    let mut words = vec![Vec::new()];
    let mut rest = atoms;
    while let Some((first, tail)) = rest.split_first() {
        let mut choices = Vec::new();
        let (parts, after) = group(rest).unwrap_or((Vec::new(), tail));
        if let [only] = parts.as_slice() {
            choices.extend(sequence(only).into_iter().flatten());
        } else {
            for part in parts {
                choices.extend(product(part, depth + 1)?);
                limits::WORDS.check(choices.len())?;
            }
        }
        // With no comma and no range, a brace is a character like any other.
        (choices, rest) =
            if choices.is_empty() { (vec![vec![*first]], tail) } else { (choices, after) };
        limits::WORDS.check(words.len() * choices.len())?;
        multiply(&mut words, &choices);
    }
    Ok(words)
}

/// The parts between the commas of the braces that `atoms` starts with, and what follows them.
fn group<'a, 'b>(atoms: &'b [Atom<'a>]) -> Option<(Vec<&'b [Atom<'a>]>, &'b [Atom<'a>])> {
    let [Atom::Char('{'), inside @ ..] = atoms else { return None };
    let chars = inside.iter().enumerate().filter_map(|(at, atom)| Some((at, atom.char()?)));
    let parts = alternatives(chars, ['{', ',', '}'])?;
    let after = inside.get(parts.last()?.end + 1..)?;
    Some((parts.into_iter().filter_map(|part| inside.get(part)).collect(), after))
}

/// Where the parts between separators lie, up to the bracket that closes one which is open.
pub(super) fn alternatives(
    chars: impl Iterator<Item = (usize, char)>,
    [opener, separator, closer]: [char; 3],
) -> Option<Vec<Range<usize>>> {
    let (mut parts, mut start, mut open) = (Vec::new(), 0, 0);
    for (at, c) in chars {
        if c == opener {
            open += 1;
        } else if c == closer && open > 0 {
            open -= 1;
        } else if open == 0 && (c == separator || c == closer) {
            parts.push(start..at);
            start = at + 1;
            if c == closer {
                return Some(parts);
            }
        }
    }
    None
}

fn sequence<'a>(atoms: &[Atom]) -> Option<Vec<Vec<Atom<'a>>>> {
    let text: String = atoms.iter().map(Atom::char).collect::<Option<_>>()?;
    let (from, rest) = text.split_once("..")?;
    let (to, step) = rest.split_once("..").unwrap_or((rest, "1"));
    let step = step.parse::<i32>().ok()?.unsigned_abs().max(1);
    let letter = |end: &str| end.parse::<char>().ok().filter(char::is_ascii_alphabetic);
    let (first, last, letters) = match (letter(from), letter(to)) {
        (Some(first), Some(last)) => (first as i64, last as i64, true),
        _ => (from.parse::<i32>().ok()?.into(), to.parse::<i32>().ok()?.into(), false),
    };
    let padded = [from, to].iter().any(|end| end.len() > 1 && end.starts_with('0'));
    let width = if padded { from.len().max(to.len()) } else { 0 };
    let offsets = (0..=(last - first).abs()).step_by(step as usize).take(limits::WORDS.most() + 1);
    let items = offsets.map(|offset| first + offset * (last - first).signum()).map(|value| {
        if letters { char::from(value as u8).to_string() } else { format!("{value:0width$}") }
    });
    Some(items.map(|item| item.chars().map(Atom::Char).collect()).collect())
}
