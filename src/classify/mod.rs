//! Finds credentials, card numbers and personal data in text.
//!
//! Every logged call is scanned, and compiling one regex costs more than the rest of a hook
//! process. So this is one pass over the bytes that tries a few tables at the start of each word.

mod arguments;
mod context;
mod encoded;
pub(crate) mod genre;
pub(crate) mod harmless;
mod line;
pub(crate) mod names;
mod passwords;
mod personal;
mod shapes;
pub(crate) mod stored;
#[cfg(test)]
mod survey;
mod values;
pub(crate) mod withheld;

use std::borrow::Cow;
use std::ops::Range;

const MASK: &str = "[masked]";
/// Stands for the content of a file.
pub(crate) const LEFT_OUT: &str = "[not logged]";

/// The classes of data that can be told from content alone.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Class {
    Credentials,
    Secret,
    Pci,
    Pii,
}

impl Class {
    /// As a policy spells it.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Credentials => "credentials",
            Self::Secret => "secret",
            Self::Pci => "pci",
            Self::Pii => "pii",
        }
    }

    /// People draw no line between credentials and secrets, so a rule against one binds both.
    pub(crate) fn twin(self) -> Option<Self> {
        match self {
            Self::Credentials => Some(Self::Secret),
            Self::Secret => Some(Self::Credentials),
            Self::Pci | Self::Pii => None,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Found {
    /// Absent for a guess, such as a short password: enough to hide it, never to stop a call.
    pub(crate) class: Option<Class>,
    /// "a GitHub token"
    pub(crate) what: &'static str,
    /// Starts and ends at an ASCII byte or an end of the text.
    range: Range<usize>,
}

impl Found {
    fn new(class: Class, what: &'static str, range: Range<usize>) -> Self {
        Self { class: Some(class), what, range }
    }

    fn guess(range: Range<usize>) -> Self {
        Self { class: None, what: "a possible password", range }
    }
}

/// Each kind of classified data in `bytes`, as it stands or percent- or base64-encoded.
pub(crate) fn kinds(bytes: &[u8]) -> Vec<(Class, &'static str)> {
    let mut kinds = Vec::new();
    encoded::readings(bytes, &mut |text| {
        kinds.extend(scan(text).iter().filter_map(|found| Some((found.class?, found.what))));
    });
    kinds.sort_unstable();
    kinds.dedup();
    kinds
}

/// `text` without anything that is or may be a secret.
pub(crate) fn mask(text: &str) -> Cow<'_, str> {
    replace(text, |_| Some(MASK))
}

/// Like [`mask`], but a guess only hides one plain word, so that a command cannot keep a part of
/// itself from the person who approves it.
pub(crate) fn mask_plain(text: &str) -> Cow<'_, str> {
    let is_plain = |value: &[u8]| {
        !value.iter().any(|b| b.is_ascii_whitespace() || b"`();|&<>".contains(b))
            && !matches!(value, [b'/' | b'~' | b'.' | b'*' | b'-', ..])
    };
    let mut all = with_arguments(text.as_bytes());
    all.retain(|it| it.class.is_some() || is_plain(Bytes(text.as_bytes()).slice(it.range.clone())));
    splice(text, all.into_iter().map(|found| (found.range, MASK)))
}

/// `text` with each find replaced by what `with` gives for its class.
pub(crate) fn replace<'t, 'r>(
    text: &'t str,
    with: impl Fn(Option<Class>) -> Option<&'r str>,
) -> Cow<'t, str> {
    let all = if with(None).is_some() { with_arguments } else { scan }(text.as_bytes());
    splice(text, all.into_iter().filter_map(|found| Some((found.range, with(found.class)?))))
}

/// A command line without the bodies of its here-documents.
pub(crate) fn without_documents(command: &str) -> Cow<'_, str> {
    if !command.contains("<<") {
        return Cow::Borrowed(command);
    }
    let line = line::split(command.as_bytes(), line::Wanted::Documents);
    let mut bodies = [line.documents, line.unread].concat();
    bodies.sort_by_key(|body| body.start);
    splice(command, bodies.into_iter().map(|body| (body, LEFT_OUT)))
}

/// Replaces parts of `text`, which come in order of their start and may overlap.
fn splice<'t, 'r>(
    text: &'t str,
    parts: impl Iterator<Item = (Range<usize>, &'r str)>,
) -> Cow<'t, str> {
    let (mut clean, mut done) = (String::new(), 0);
    for (range, replacement) in parts {
        if let Some(kept) = text.get(done..text.floor_char_boundary(range.start)) {
            clean.extend([kept, replacement]);
        }
        done = done.max(text.ceil_char_boundary(range.end));
    }
    if done == 0 {
        return Cow::Borrowed(text);
    }
    Cow::Owned(clean + text.split_at(done).1)
}

/// Like [`scan`], with the passwords among the words of commands.
fn with_arguments(bytes: &[u8]) -> Vec<Found> {
    let mut found = scan(bytes);
    found.extend(arguments::passwords(bytes).into_iter().map(Found::guess));
    found.sort_by_key(|found| found.range.start);
    found
}

/// Everything in `bytes`, in order of its start. Finds may overlap.
fn scan(bytes: &[u8]) -> Vec<Found> {
    let text = Bytes(bytes);
    let (mut found, mut addresses) = (Vec::new(), Vec::new());
    let mut at = 0;
    while let Some(&byte) = bytes.get(at) {
        if !byte.is_ascii_alphanumeric() {
            match byte {
                b'@' => addresses.extend(personal::address(text, at)),
                b':' => {
                    found.extend(context::url_password(text, at));
                    found.extend(passwords::after_colon(text, at).map(Found::guess));
                }
                _ => {}
            }
            at += text.escape_len(at);
            continue;
        }
        let word = at..text.span(at, |b| b.is_ascii_alphanumeric());
        let shaped = if byte.is_ascii_digit() {
            personal::number(text, at)
        } else {
            shapes::find(text, &word).or_else(|| personal::iban(text, at))
        };
        at = shaped.as_ref().map_or(word.end, |found| found.range.end.max(word.end));
        found.extend(shaped.or_else(|| context::named_value(text, &word)));
    }
    found.extend(personal::address_lists(text, &addresses));
    // Of two finds at one place the surer comes first, and its class picks the replacement.
    found.sort_by_key(|found| (found.range.start, found.class != Some(Class::Credentials)));
    found.dedup_by(|vague, sure| vague.range == sure.range && vague.class == Some(Class::Secret));
    found
}

/// Bytes that can be looked at past either end.
#[derive(Clone, Copy)]
struct Bytes<'a>(&'a [u8]);

impl<'a> Bytes<'a> {
    /// Zero outside the text.
    fn at(self, index: usize) -> u8 {
        self.0.get(index).copied().unwrap_or(0)
    }

    fn before(self, index: usize, distance: usize) -> u8 {
        self.at(index.wrapping_sub(distance))
    }

    fn slice(self, range: Range<usize>) -> &'a [u8] {
        self.0.get(range).unwrap_or_default()
    }

    fn has(self, index: usize, literal: &str) -> bool {
        self.0.get(index..).is_some_and(|rest| rest.starts_with(literal.as_bytes()))
    }

    /// The end of the bytes from `start` that are `wanted`. To stay linear, `wanted` has to stop
    /// before whatever could start the same search again.
    fn span(self, start: usize, wanted: impl Fn(u8) -> bool) -> usize {
        self.run(start, usize::MAX, wanted)
    }

    /// Like [`Self::span`], but takes at most `limit` bytes.
    fn run(self, start: usize, limit: usize, wanted: impl Fn(u8) -> bool) -> usize {
        let rest = self.0.get(start..).unwrap_or_default();
        start + rest.iter().take(limit).take_while(|&&b| wanted(b)).count()
    }

    /// Like [`Self::run`], backwards from `end`.
    fn run_back(self, end: usize, limit: usize, wanted: impl Fn(u8) -> bool) -> usize {
        end - self.slice(0..end).iter().rev().take(limit).take_while(|&&b| wanted(b)).count()
    }

    /// How far to step over a separator, so that a word begins after `\n` or `%3D`.
    fn escape_len(self, index: usize) -> usize {
        match (self.at(index), self.at(index + 1), self.at(index + 2)) {
            (b'\\', b'n' | b'r' | b't', _) => 2,
            (b'%', b'0' | b'2' | b'3' | b'5' | b'7', low) if low.is_ascii_hexdigit() => 3,
            _ => 1,
        }
    }
}

/// Whether `word` is one of a list with spaces between, in any letter case.
fn listed(list: &str, word: impl AsRef<[u8]>) -> bool {
    list.split_ascii_whitespace().any(|item| item.as_bytes().eq_ignore_ascii_case(word.as_ref()))
}

fn is_url_safe(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_')
}

fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/')
}

/// Whether a generator made this and not a person: names keep to one kind of character for
/// whole words, while random text keeps changing between digits, lower case and upper case.
pub(crate) fn looks_random(value: &[u8]) -> bool {
    let kind = |byte: u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
    let letters = || value.iter().copied().filter(u8::is_ascii_alphanumeric);
    // A capital followed by lower case is how a word starts.
    let starts_word = |a: u8, b: u8| a.is_ascii_uppercase() && b.is_ascii_lowercase();
    let pairs = letters().zip(letters().skip(1));
    let changes = pairs.filter(|&(a, b)| kind(a) != kind(b) && !starts_word(a, b)).count();
    value.iter().any(u8::is_ascii_digit) && changes * 4 >= value.len()
}
