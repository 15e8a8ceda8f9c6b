//! The values of a secret file that are masked in a program's output.
//!
//! A rule has already said that the file is secret, so more counts than in [`stored`]. What stays
//! visible is what ordinary output would be unreadable without: ports, hosts, paths, plain words.

use super::genre::Genre;
use super::names::Naming;
use super::stored::{self, NamedValue};
use super::values::{is_generated, is_plain_word};

/// The least length of a value whose name speaks of a secret, and of one whose name does not tell.
const NAMED_BYTES: usize = 6;
const UNNAMED_BYTES: usize = 12;
/// The same for a line that is nothing but a value.
const BARE_BYTES: usize = 8;

/// Each lies within one line of the file called `name`.
pub(crate) fn values<'t>(name: &str, text: &'t str) -> Vec<&'t str> {
    let mut values = Vec::from_iter(stored::secrets(name, text).iter().map(|it| it.value));
    if Genre::of(name) == Genre::Code {
        return values;
    }
    for line in text.lines().map(str::trim).filter(|line| !line.starts_with(['#', ';'])) {
        let settings = stored::settings(line).map(|NamedValue { name, value, .. }| (name, value));
        for (name, value) in variable(line).into_iter().chain(settings) {
            if is_withheld(name, value) {
                values.push(value);
            }
        }
        values.extend(line.split("://").skip(1).flat_map(in_url));
        let word = line.trim_end_matches(['"', '\'']);
        if word.len() >= BARE_BYTES && is_token(word) {
            values.push(word);
        }
    }
    // A program prints `\n` in a quoted value as a line break.
    let lines = values.iter().flat_map(|value| value.split("\\n"));
    let lines = lines.filter(|line| line.len() >= BARE_BYTES && !line.starts_with("-----"));
    values.extend(lines.collect::<Vec<_>>());
    values
}

/// The name and the whole value of `NAME=value`, which may hold any character.
fn variable(line: &str) -> Option<(&str, &str)> {
    let (name, value) = line.trim_start_matches("export ").split_once('=')?;
    let (name, value) = (name.trim_end(), value.trim_start());
    if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
        return None;
    }
    let value = match value.chars().next() {
        Some(quote @ ('"' | '\'')) => value.split(quote).nth(1)?,
        _ => value.split(" #").next()?.trim_end(),
    };
    Some((name, value))
}

fn is_withheld(name: &str, value: &str) -> bool {
    let is_place = value.starts_with(['/', '~', '$']) || value.starts_with("./");
    let is_variable = !name.contains(char::is_lowercase);
    match Naming::of(name) {
        Naming::Open => false,
        _ if is_generated(value) => true,
        _ if is_place || is_plain_word(value) => false,
        Naming::Secret => value.len() >= NAMED_BYTES,
        Naming::Hint => is_variable && value.len() >= NAMED_BYTES,
        Naming::Silent => {
            is_variable && value.len() >= UNNAMED_BYTES && !value.contains([' ', ':', '.', ','])
        }
    }
}

/// The password and the generated parts of a URL, from what follows its scheme.
fn in_url(rest: &str) -> impl Iterator<Item = &str> {
    let url = rest.split([' ', '"', '\'']).next().unwrap_or(rest);
    let login = url.split('/').next().and_then(|authority| authority.rsplit_once('@'));
    let password = login.and_then(|(login, _)| login.split_once(':')).map(|(_, password)| password);
    let is_own = |word: &&str| word.len() >= NAMED_BYTES && !is_plain_word(word);
    let parts = url.split(['/', '?', '&', '=', '@', ':', '#']).filter(|part| is_generated(part));
    password.into_iter().filter(is_own).chain(parts)
}

fn is_token(line: &str) -> bool {
    let is_part = |c: char| c.is_ascii_graphic() && !"=:,\"'<>[]{}()".contains(c);
    let is_setting = line.ends_with('=') && !line.contains(char::is_lowercase);
    !line.starts_with("-----") && !is_setting && line.trim_end_matches('=').chars().all(is_part)
}
