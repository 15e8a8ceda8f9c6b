//! From bytes to text whose lines end in `\n` or `\r\n`.

use std::borrow::Cow;

use crate::policy::MAX_SIZE;

/// The text of a policy, or what is wrong with the file and the fix. A byte that is not valid in
/// the encoding becomes U+FFFD, which matters only if it is part of a value.
pub(crate) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, (String, &'static str)> {
    if bytes.len() > MAX_SIZE {
        let cause = format!("the policy is larger than the limit of {} MiB", MAX_SIZE >> 20);
        return Err((cause, "replace long lists of rules with globs"));
    }
    let mut text = match bytes {
        [0xff, 0xfe, ..] | [1..=0x7f, 0, 1..=0x7f, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, 1..=0x7f, 0, 1..=0x7f, ..] => utf16(bytes, u16::from_be_bytes),
        _ => str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed),
    };
    if !text.is_ascii() {
        // Editors and web pages leave these behind, and nobody can see them.
        let invisible = ['\u{feff}', '\u{200b}', '\u{2060}', '\u{ad}'];
        text = text.replace(invisible, "").replace(['\u{a0}', '\u{202f}'], " ").into();
    }
    let bytes = text.as_bytes();
    if memchr::memchr_iter(b'\r', bytes).any(|at| bytes.get(at + 1) != Some(&b'\n')) {
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n").into();
    }
    // Shells that append in another encoding than the file's leave NULs, among readable rules.
    let is_junk = |c: char| c == '\u{fffd}' || (c.is_control() && !c.is_whitespace());
    let suspect = text.contains('\0') || text.contains('\u{fffd}');
    if suspect && !text.contains("\n## ") && text.matches(is_junk).count() > text.len() / 20 {
        return Err(("the policy is not a text file".into(), "save it as UTF-8"));
    }
    if text.trim().is_empty() {
        let fix = "delete the file, then run `weave policy init` for a starter";
        return Err(("the policy is empty".into(), fix));
    }
    Ok(text)
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Cow<'static, str> {
    let units = bytes.as_chunks().0.iter().copied().map(unit);
    char::decode_utf16(units).map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
}
