//! Text that weave shows to a person or a model: the one escape, and the one way to cut it.

use std::borrow::Cow;
use std::ops::RangeInclusive;

/// Scanned past the cut, so that a secret that straddles it is still recognised.
const OVERLAP: usize = 4096;

/// Line separators and Unicode's default-ignorable code points, which take no room.
#[rustfmt::skip]
const INVISIBLE: [RangeInclusive<u32>; 17] = [
    0xad..=0xad,       0x34f..=0x34f,     0x61c..=0x61c,   0x115f..=0x1160, 0x17b4..=0x17b5,
    0x180b..=0x180f,   0x200b..=0x200f,   0x2028..=0x202e, 0x2060..=0x206f, 0x3164..=0x3164,
    0xfe00..=0xfe0f,   0xfeff..=0xfeff,   0xffa0..=0xffa0, 0xfff0..=0xfffb, 0x1bca0..=0x1bca3,
    0x1d173..=0x1d17a, 0xe0000..=0xe0fff,
];

/// Text on one line, with whatever could drive a terminal, reorder the display or hide in it
/// written as an escape.
pub(crate) fn escape(text: &str) -> Cow<'_, str> {
    replace_hidden(text, |c, shown| shown.extend(c.escape_default()))
}

/// Like [`escape`], but line breaks stay.
pub(crate) fn escape_lines(text: &str) -> String {
    text.lines().map(escape).collect::<Vec<_>>().join("\n")
}

/// Serialised JSON with the same characters written as JSON escapes, so its value is unchanged.
pub(crate) fn escape_json(json: &str) -> Cow<'_, str> {
    replace_hidden(json, |c, shown| {
        // A serialiser has escaped those within strings, so this one is part of the layout.
        if c == '\n' {
            shown.push(c);
            return;
        }
        for unit in c.encode_utf16(&mut [0; 2]) {
            shown.push_str(&format!("\\u{unit:04x}"));
        }
    })
}

/// Masks `whole`, and then cuts it at `limit` characters. Also says whether any was cut off.
pub(crate) fn excerpt(whole: &str, limit: usize, mask: fn(&str) -> Cow<str>) -> (String, bool) {
    let mut scanned = head(whole, limit + OVERLAP);
    if scanned.len() < whole.len() {
        // Half a token no longer looks like one, and masking may pull it in front of the cut.
        let whole_words = scanned.trim_end_matches(|c: char| c.is_ascii_graphic());
        scanned = if whole_words.len() < limit { scanned } else { whole_words };
    }
    let masked = mask(scanned);
    let shown = head(&masked, limit);
    (shown.to_owned(), shown.len() < masked.len() || scanned.len() < whole.len())
}

pub(crate) fn head(text: &str, characters: usize) -> &str {
    text.char_indices().nth(characters).and_then(|(end, _)| text.get(..end)).unwrap_or(text)
}

fn replace_hidden(text: &str, write: impl Fn(char, &mut String)) -> Cow<'_, str> {
    if !text.contains(is_hidden) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if is_hidden(c) { write(c, &mut shown) } else { shown.push(c) }
    }
    Cow::Owned(shown)
}

fn is_hidden(c: char) -> bool {
    c.is_control() || (!c.is_ascii() && INVISIBLE.iter().any(|range| range.contains(&c.into())))
}
