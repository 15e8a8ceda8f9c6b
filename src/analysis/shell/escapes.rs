//! Backslash escapes and `printf` formats.

use std::iter::Peekable;
use std::str::Chars;

use super::Text;
use crate::model::Sketch;
use crate::system::limits::shell as limits;

/// Decodes the escapes of `$'..'`, `echo -e` and `printf`.
pub(crate) fn decode(text: &Sketch) -> Sketch {
    let later = text.gaps().zip(text.runs().skip(1));
    later.fold(decode_run(text.start()), |done, (gap, run)| done.and(gap).and(decode_run(run)))
}

fn decode_run(text: &str) -> Sketch {
    let mut bytes = Vec::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    let put = |bytes: &mut Vec<u8>, c: char| bytes.extend(c.encode_utf8(&mut [0; 4]).bytes());
    while let Some(c) = chars.next() {
        if c != '\\' {
            put(&mut bytes, c);
        } else if chars.peek().is_some_and(|c| c.is_digit(8)) {
            let digits = if chars.peek() == Some(&'0') { 4 } else { 3 };
            bytes.push(number(&mut chars, 8, digits) as u8);
        } else {
            match chars.next() {
                Some('x') => bytes.push(number(&mut chars, 16, 2) as u8),
                Some(size @ ('u' | 'U')) => {
                    let code = number(&mut chars, 16, if size == 'u' { 4 } else { 8 });
                    put(&mut bytes, char::from_u32(code).unwrap_or('?'));
                }
                Some(c) => match "abefnrtv\\'\"".find(c).and_then(|at| CONTROLS.get(at)) {
                    Some(byte) => bytes.push(*byte),
                    None => bytes.extend(format!("\\{c}").bytes()),
                },
                None => bytes.push(b'\\'),
            }
        }
    }
    Sketch::from_bytes(&bytes)
}

const CONTROLS: &[u8] = b"\x07\x08\x1b\x0c\n\r\t\x0b\\'\"";

fn number(chars: &mut Peekable<Chars>, radix: u32, most: usize) -> u32 {
    let digits = std::iter::from_fn(|| chars.next_if(|c| c.is_digit(radix))?.to_digit(radix));
    digits.take(most).fold(0, |value, digit| value * radix + digit)
}

/// A word that the shell reads back as `text`.
pub(crate) fn quote(text: &Sketch) -> Sketch {
    Sketch::from("'").and(text.replace("'", "'\\''")).and("'")
}

/// What lies between the delimiter that `text` starts with and its partner, and what follows.
pub(super) fn enclosed(text: &str) -> Option<(&str, &str)> {
    let mut chars = text.chars();
    let closer = match chars.next()? {
        '(' => ')',
        '[' => ']',
        '{' => '}',
        '<' => '>',
        same => same,
    };
    chars.as_str().split_once(closer)
}

/// What `printf` prints. The format is used again while arguments are left.
pub(super) fn format(words: &[Text]) -> Text {
    let [format, arguments @ ..] = words else { return Text::default() };
    let decoded = format.with(decode(format));
    let template = decoded.spelling();
    let mut output = format.with("");
    let mut left = arguments.iter();
    loop {
        let before = left.len();
        let mut rest = &*template;
        while let Some((plain, directive)) = rest.split_once('%') {
            output.text.append(&template.sketch(plain));
            let end = directive.find(|c| !"-+ #.*0123456789".contains(c));
            let (flags, tail) = directive.split_at(end.unwrap_or(directive.len()));
            let mut tail = tail.chars();
            match tail.next() {
                Some('%') | None => output.text.push_str("%"),
                Some(kind) => {
                    let width = if flags.contains('*') { left.next() } else { None };
                    let flags = flags.replacen('*', width.map_or("", Text::keyword), 1);
                    output.push(&convert(kind, &flags, left.next()));
                }
            }
            rest = tail.as_str();
        }
        output.text.append(&template.sketch(rest));
        if let Err(exceeded) = limits::PRINTED.check(output.len()) {
            return output.blank().beyond(exceeded);
        }
        if left.len() == 0 || left.len() == before {
            return output;
        }
    }
}

fn convert(kind: char, flags: &str, argument: Option<&Text>) -> Text {
    // A missing argument counts as empty.
    let argument = argument.cloned().unwrap_or_default();
    let (width, precision) = flags.split_once('.').unwrap_or((flags, ""));
    let width = width.trim_start_matches('-').parse().unwrap_or(0).min(limits::PADDING);
    let start = |text: &str, length| text.chars().take(length).collect::<String>().into();
    let text = match (kind, argument.known(), argument.number::<u64>()) {
        ('b', ..) => decode(&argument),
        ('q', ..) => quote(&argument),
        ('s', None, _) if precision.is_empty() => argument.text.clone(),
        ('s', Some(text), _) => start(text, precision.parse().unwrap_or(usize::MAX)),
        ('c', Some(text), _) => start(text, 1),
        ('d' | 'i' | 'u', ..) if argument.number::<i64>().is_some() => argument.text.clone(),
        ('o', _, Some(number)) => format!("{number:o}").into(),
        ('x', _, Some(number)) => format!("{number:x}").into(),
        ('X', _, Some(number)) => format!("{number:X}").into(),
        _ => return argument.blank(),
    };
    let Some(text) = text.known() else { return argument.with(text) };
    argument.with(match flags.chars().next() {
        Some('-') => format!("{text:<width$}"),
        Some('0') => format!("{text:0>width$}"),
        _ => format!("{text:>width$}"),
    })
}
