//! Passwords that a command gives away by their place among its words. `arguments.txt` has each
//! program's places. All of these are guesses.

use std::collections::BTreeSet;
use std::ops::Range;

use memchr::{memchr, memmem, memrchr};

use super::line::{self, Line, Simple, Wanted, Word};
use super::passwords::is_telling;
use super::{Bytes, is_url_safe};

const PROGRAMS: &str = include_str!("arguments.txt");
/// With one of these, any program reads a secret from its input.
const READING_OPTIONS: &str = "--password-stdin --with-token --token-stdin --passphrase-stdin";
/// Their `-u` names an account and its group.
const CONTAINER_TOOLS: &str = "docker podman nerdctl docker-compose";

struct Finder<'a> {
    text: Bytes<'a>,
    line: &'a Line,
    found: Vec<Range<usize>>,
    /// Those that stand in the place of a password, so that what they are set to is one.
    variables: BTreeSet<&'a [u8]>,
    /// The commands whose input or output is already known to be secret.
    feeding: BTreeSet<usize>,
}

pub(super) fn passwords(text: &[u8]) -> Vec<Range<usize>> {
    let line = line::split(text, Wanted::Commands);
    let (found, (variables, feeding)) = (line.unread.clone(), Default::default());
    let mut finder = Finder { text: Bytes(text), line: &line, found, variables, feeding };
    for (index, command) in line.commands.iter().enumerate() {
        finder.in_any_program(index, command);
        finder.in_listed_programs(index, command);
    }
    let variables = std::mem::take(&mut finder.variables);
    for word in line.commands.iter().flat_map(|command| &command.words) {
        if let Some(sign) = memchr(b'=', &word.text)
            && variables.contains(word.text.split_at(sign).0)
        {
            finder.hide(word, sign + 1..word.text.len());
        }
    }
    finder.found
}

/// Unlike [`super::listed`], this minds letter case, as programs do with their options.
fn among(list: &str, word: &[u8]) -> bool {
    list.split([' ', ',']).any(|known| known.as_bytes() == word)
}

fn is_option(word: &Word) -> bool {
    word.text.starts_with(b"-")
}

fn base_name(word: &Word) -> &[u8] {
    word.text.split_at(memrchr(b'/', &word.text).map_or(0, |slash| slash + 1)).1
}

/// The needs and places of each line for this program. Every word of every call is looked up.
fn rows(name: &[u8]) -> impl Iterator<Item = (&'static str, &'static str)> {
    let table = Bytes(PROGRAMS.as_bytes());
    memmem::find_iter(table.0, name).filter_map(move |at| {
        if !table.before(at, 1).is_ascii_whitespace() || table.at(at + name.len()) != b' ' {
            return None;
        }
        let start = table.run_back(at, usize::MAX, |b| b != b'\n');
        let (names, rest) = PROGRAMS.get(start..)?.lines().next()?.split_once('|')?;
        if names.starts_with('#') || at > start + names.len() { None } else { rest.split_once('|') }
    })
}

/// Whether `word` is the word or the short option that is `needed`.
fn meets(needed: &str, word: &Word) -> bool {
    match (needed.as_bytes(), word.text.as_slice()) {
        ([b'-', letter], [b'-', letters @ ..]) => {
            letters.contains(letter) && letters.iter().all(u8::is_ascii_alphabetic)
        }
        (_, text) => among(needed, text),
    }
}

/// Where the value of `option` starts in `word`, which is at its end if the next word is the value.
fn value_start(option: &str, flags: &str, word: &[u8]) -> Option<usize> {
    if let ([b'-', letter], [b'-', letters @ ..]) = (option.as_bytes(), word) {
        let skipped = letters.iter().take_while(|b| flags.as_bytes().contains(b)).count();
        return if letters.get(skipped) == Some(letter) { Some(skipped + 2) } else { None };
    }
    match word.strip_prefix(option.as_bytes())? {
        [] => Some(word.len()),
        [b'=', _, ..] => Some(option.len() + 1),
        _ => None,
    }
}

/// The part of `value` that `sign` sets off as the password.
fn after_sign(value: &[u8], sign: u8) -> Option<Range<usize>> {
    let at = memchr(sign, value)?;
    match sign {
        b':' if value.split_at(at).1.starts_with(b"://") => None,
        // `-u KEY:` has the key in the place of the name.
        b':' if at + 1 == value.len() => Some(0..at),
        // `name/password@database`, and no path.
        b'/' if !value.first()?.is_ascii_alphanumeric() && value.first() != Some(&b'$') => None,
        b'/' => Some(at + 1..memrchr(b'@', value).unwrap_or(value.len())),
        _ => Some(at + 1..value.len()),
    }
}

impl<'a> Finder<'a> {
    /// Takes `range` of the word for a password, unless it only names variables.
    fn hide(&mut self, word: &Word, range: Range<usize>) {
        let pieces = word.pieces(range);
        let mut is_spelled = false;
        for piece in &pieces {
            let source = self.text.slice(piece.source.clone());
            if !piece.is_expansion {
                is_spelled |= !source.iter().all(u8::is_ascii_punctuation);
            } else if let Some(name) = source.strip_prefix(b"$") {
                let braced = name.strip_prefix(b"{").and_then(|name| name.strip_suffix(b"}"));
                self.variables.insert(braced.unwrap_or(name));
            }
        }
        if let (true, Some(first), Some(last)) = (is_spelled, pieces.first(), pieces.last()) {
            self.found.push(first.source.start..last.source.end);
        }
    }

    fn hide_from(&mut self, word: &Word, start: usize, sign: Option<u8>) {
        let value = word.text.get(start..).unwrap_or(&[]);
        let part = match sign {
            Some(sign) => after_sign(value, sign),
            None => Some(0..value.len()),
        };
        // Ports and numeric ids come in pairs too.
        let is_pair = value.contains(&b':') && value.iter().all(|b| b"0123456789:.".contains(b));
        if let (Some(part), false) = (part, is_pair) {
            self.hide(word, start + part.start..start + part.end);
        }
    }

    /// The value of the option that `words` start with.
    fn hide_value(&mut self, words: &[Word], start: usize, sign: Option<u8>) {
        match words {
            [word, ..] if start < word.text.len() => self.hide_from(word, start, sign),
            [_, next, ..] if !is_option(next) => self.hide_from(next, 0, sign),
            _ => {}
        }
    }

    /// `NAME=value` and `--name value` with a telling name, and `-u name:password`.
    fn in_any_program(&mut self, index: usize, command: &Simple) {
        let mut has_accounts = false;
        for (at, word) in command.words.iter().enumerate() {
            let words = command.words.split_at(at).1;
            let sign = memchr(b'=', &word.text);
            let name = word.text.split_at(sign.unwrap_or(word.text.len())).0;
            if sign.is_none() && !is_option(word) {
                has_accounts |= among(CONTAINER_TOOLS, base_name(word));
            } else if among(READING_OPTIONS, name) {
                self.hide_input(index);
            } else if name.iter().all(|b| is_url_safe(*b)) && is_telling(name) {
                match sign {
                    // In a query or a form, the next field follows.
                    Some(_)
                        if word.text.contains(&b'&') && name.iter().any(u8::is_ascii_lowercase) => {
                    }
                    Some(sign) => self.hide_from(word, sign + 1, None),
                    None => self.hide_value(words, name.len(), None),
                }
            } else if !has_accounts {
                self.user(words);
            }
        }
    }

    fn user(&mut self, words: &[Word]) {
        let Some(option) = words.first() else { return };
        let starts = ["-u", "--user"].into_iter().find_map(|it| value_start(it, "", &option.text));
        let Some(start) = starts else { return };
        let value = match words.get(1) {
            Some(next) if start == option.text.len() => &next.text,
            _ => option.text.split_at(start).1,
        };
        let name = value.iter().take_while(|b| is_url_safe(**b) || b".@$".contains(b)).count();
        if value.get(name) == Some(&b':') {
            self.hide_value(words, start, Some(b':'));
        }
    }

    fn in_listed_programs(&mut self, index: usize, command: &Simple) {
        let mut seen = BTreeSet::new();
        let mut previous: &[u8] = b"";
        for (at, word) in command.words.iter().enumerate() {
            let name = base_name(word);
            let is_name =
                name.len() > 1 && name.iter().all(|b| is_url_safe(*b)) && !is_option(word);
            // A container is often named after the program in it.
            if is_name && previous != b"--name" && seen.insert(name) {
                for (needs, places) in rows(name) {
                    self.apply(needs, places, index, command.words.split_at(at + 1).1);
                }
            }
            previous = &word.text;
        }
    }

    fn apply(&mut self, needs: &str, places: &str, index: usize, words: &[Word]) {
        let places = places.split_ascii_whitespace();
        let ends = |word: &Word| {
            places
                .clone()
                .filter_map(|it| it.strip_prefix('!'))
                .any(|it| among(it, base_name(word)))
        };
        let words = words.split_at(words.iter().position(ends).unwrap_or(words.len())).0;
        let mut last_needed = 0;
        for needed in needs.split_ascii_whitespace() {
            let Some(at) = words.iter().position(|word| meets(needed, word)) else { return };
            last_needed = last_needed.max(at + 1);
        }
        let flags = places.clone().find_map(|place| place.strip_prefix("flags=")).unwrap_or("");

        let operands = || words.iter().skip(last_needed).filter(|word| !is_option(word));
        for place in places {
            let (place, sign) = match place.split_once('~') {
                Some((place, sign)) => (place, sign.bytes().next()),
                None => (place, None),
            };
            match place {
                "<" => self.hide_input(index),
                "@all" => operands().for_each(|word| self.hide_from(word, 0, sign)),
                "@last" => self.hide_last(operands().next_back()),
                "@named" => self.hide_named(words),
                _ if place.starts_with('!') || place.starts_with("flags=") => {}
                _ => self.hide_option(place, flags, sign, words),
            }
        }
    }

    /// Not a setting such as `username=bob`, which has a name to go by.
    fn hide_last(&mut self, word: Option<&Word>) {
        let Some(word) = word else { return };
        let name = word.text.iter().take_while(|b| b.is_ascii_lowercase()).count();
        if !matches!(word.text.get(name..), Some([b'=', next, ..]) if *next != b'=') {
            self.hide_from(word, 0, None);
        }
    }

    fn hide_named(&mut self, words: &[Word]) {
        for (name, value) in words.iter().zip(words.iter().skip(1)) {
            // `user.password` and `pypi-token.pypi`, but not `credential.helper`.
            let mut parts = name.text.split(|b| *b == b'.');
            let is_secret = parts.any(|part| part != b"credential" && is_telling(part));
            if is_secret && !is_option(name) && !is_option(value) {
                self.hide_from(value, 0, None);
            }
        }
    }

    fn hide_option(&mut self, place: &str, flags: &str, sign: Option<u8>, words: &[Word]) {
        let option = place.trim_end_matches('+');
        for (at, word) in words.iter().enumerate() {
            match value_start(option, flags, &word.text) {
                Some(start) if option != place => self.hide_from(word, start, sign),
                Some(start) => self.hide_value(words.split_at(at).1, start, sign),
                None => {}
            }
        }
    }

    /// All that is spelled out on the way to the input of this command.
    fn hide_input(&mut self, reader: usize) {
        let mut next = Some(reader);
        while let Some(index) = next
            && let Some(command) = self.line.commands.get(index)
            && self.feeding.insert(index)
        {
            self.found.extend(command.documents.iter().cloned());
            for word in &command.here_strings {
                self.hide(word, 0..word.text.len());
            }
            if let Some((program, words)) = command.words.split_first()
                && among("echo printf yes", base_name(program))
            {
                let is_format = |word: &Word| words.len() > 1 && word.text.starts_with(b"%");
                for word in words.iter().filter(|word| !is_option(word) && !is_format(word)) {
                    self.hide(word, 0..word.text.len());
                }
            }
            next = command.feeder;
        }
    }
}
