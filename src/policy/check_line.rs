//! Turns `{files}` in a check's shell line into the shell's own arguments.
//!
//! The line is only scanned for its quotes, and no file name ever becomes a part of it. Where
//! names could only arrive as text that some program reads as code, the line is refused.

use std::ops::Range;

use crate::system::limits::policy::DEPTH;

pub(crate) const FILES: &str = "{files}";
const ARGUMENTS: &str = r#""$@""#;
const SHELLS: &str = "sh bash dash zsh ksh ash";
/// These join their arguments and hand the text to a shell.
const JOINERS: &str = "eval ssh watch";

/// Why `{files}` cannot stand where it does. It completes "`{files}` ...".
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Misplaced {
    #[error("is inside a longer string, where file names would be text")]
    InString,
    #[error("follows a here-document, where file names would be text")]
    InDocument,
    #[error("is given to a program that reads its arguments as a command")]
    AsCode,
    #[error("is in the script of a shell that has other arguments")]
    BeforeArguments,
    #[error("is nested too deeply")]
    TooDeep,
}

/// The line for `sh -c`, which takes the files as its arguments.
pub(crate) fn script(run: &str) -> Result<String, Misplaced> {
    let (mut script, mut done) = (String::new(), 0);
    for (range, text) in edits(run, 0)? {
        script.extend([run.get(done..range.start).unwrap_or(""), &text]);
        done = range.end;
    }
    Ok(script + run.get(done..).unwrap_or(""))
}

/// Whether the line has a `{files}` that stands for the files.
pub(crate) fn takes_files(run: &str) -> bool {
    edits(run, 0).is_ok_and(|edits| !edits.is_empty())
}

type Edit = (Range<usize>, String);

fn edits(text: &str, depth: usize) -> Result<Vec<Edit>, Misplaced> {
    let mut scanner = Scanner { text, at: 0, depth, edits: Vec::new() };
    if text.contains(FILES) {
        scanner.commands(None)?;
    }
    Ok(scanner.edits)
}

/// What the words so far make of the next word of a command.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Use {
    #[default]
    Argument,
    /// An argument that follows the name of a shell.
    ShellOption,
    /// What follows `sh -c`.
    Script,
    Printed,
    Joined,
}

impl Use {
    fn after(self, word: &str) -> Self {
        let name = word.rsplit('/').next().unwrap_or(word);
        let is_among = |names: &str| names.split(' ').any(|known| known == name);
        let is_cluster = word.starts_with('-') && !word.starts_with("--");
        match self {
            Self::Printed | Self::Joined => self,
            Self::Script if word.starts_with('-') => self,
            Self::Script => Self::Argument,
            Self::ShellOption if is_cluster && word.contains('c') => Self::Script,
            _ if is_among(SHELLS) => Self::ShellOption,
            _ if is_among(JOINERS) => Self::Joined,
            _ if is_among("echo printf") => Self::Printed,
            _ => self,
        }
    }
}

struct Scanner<'a> {
    text: &'a str,
    at: usize,
    depth: usize,
    /// In the order of the text.
    edits: Vec<Edit>,
}

fn ends_word(byte: u8) -> bool {
    byte.is_ascii_whitespace() || b";&|()<>".contains(&byte)
}

impl<'a> Scanner<'a> {
    fn rest(&self) -> &'a [u8] {
        self.text.as_bytes().get(self.at..).unwrap_or_default()
    }

    fn slice(&self, range: Range<usize>) -> &'a str {
        self.text.get(range).unwrap_or_default()
    }

    fn replace(&mut self, length: usize, text: &str) {
        self.edits.push((self.at..self.at + length, text.to_owned()));
        self.at += length;
    }

    /// Reads commands up to and including `close`.
    fn commands(&mut self, close: Option<u8>) -> Result<(), Misplaced> {
        self.depth += 1;
        DEPTH.check(self.depth).map_err(|_| Misplaced::TooDeep)?;
        let mut next = Use::default();
        while let rest @ [byte, ..] = self.rest() {
            let line = || memchr::memchr(b'\n', rest).unwrap_or(rest.len());
            match rest {
                _ if Some(*byte) == close => break,
                [b'#', ..] => self.at += line(),
                [b'<', b'<', ..]
                    if self.slice(self.at + line()..self.text.len()).contains(FILES) =>
                {
                    return Err(Misplaced::InDocument);
                }
                [b'<' | b'>', b'&', ..] | [b'\\', b'\n', ..] => self.at += 2,
                [b' ' | b'\t' | b'<' | b'>', ..] => self.at += 1,
                [b'(', ..] => self.nested(1, b')')?,
                _ if ends_word(*byte) => (self.at, next) = (self.at + 1, Use::default()),
                _ => next = next.after(self.word(next, close)?),
            }
        }
        self.at += 1;
        self.depth -= 1;
        Ok(())
    }

    fn nested(&mut self, opening: usize, close: u8) -> Result<(), Misplaced> {
        self.at += opening;
        self.commands(Some(close))
    }

    fn word(&mut self, using: Use, close: Option<u8>) -> Result<&'a str, Misplaced> {
        let (start, earlier) = (self.at, self.edits.len());
        while let rest @ [byte, ..] = self.rest() {
            match rest {
                _ if ends_word(*byte) || Some(*byte) == close => break,
                [b'\'' | b'"', ..] if using == Use::Script => self.inner_script(*byte)?,
                [quote @ (b'\'' | b'"'), inside @ ..]
                    if inside.strip_prefix(FILES.as_bytes()).and_then(<[u8]>::first)
                        == Some(quote) =>
                {
                    self.replace(FILES.len() + 2, ARGUMENTS);
                }
                [b'\'' | b'"', ..] => self.string(*byte, using)?,
                _ if rest.starts_with(FILES.as_bytes()) && using == Use::Script => {
                    return Err(Misplaced::AsCode);
                }
                _ if rest.starts_with(FILES.as_bytes()) => self.replace(FILES.len(), ARGUMENTS),
                _ => self.expansion()?,
            }
        }
        let word = self.slice(start..self.at.min(self.text.len()));
        match using {
            _ if self.edits.len() == earlier => {}
            Use::Joined => return Err(Misplaced::AsCode),
            Use::Script => self.pass_arguments_on(close)?,
            Use::Argument | Use::ShellOption | Use::Printed => {}
        }
        Ok(word)
    }

    /// Steps over one character, escape or substitution, outside single quotes.
    fn expansion(&mut self) -> Result<(), Misplaced> {
        match self.rest() {
            [b'$', b'(', ..] => return self.nested(2, b')'),
            [b'`', ..] => return self.nested(1, b'`'),
            // `${files}` is a variable.
            [b'\\', ..] | [b'$', b'{', ..] => self.at += 2,
            _ => self.at += 1,
        }
        Ok(())
    }

    /// A quoted string that is more than `{files}`.
    fn string(&mut self, quote: u8, using: Use) -> Result<(), Misplaced> {
        self.at += 1;
        while let rest @ [byte, ..] = self.rest()
            && *byte != quote
        {
            match (rest.starts_with(FILES.as_bytes()), quote) {
                (true, _) if using != Use::Printed => return Err(Misplaced::InString),
                (true, b'"') => self.replace(FILES.len(), "$*"),
                (true, _) => self.replace(FILES.len(), r#"'"$*"'"#),
                (false, b'"') => self.expansion()?,
                (false, _) => self.at += 1,
            }
        }
        self.at += 1;
        Ok(())
    }

    /// The quoted script of an inner shell, in which the files are that shell's arguments.
    fn inner_script(&mut self, quote: u8) -> Result<(), Misplaced> {
        // What the inner shell reads, and where each byte of that is written.
        let (mut script, mut places) = (Vec::new(), Vec::new());
        self.at += 1;
        while let rest @ [byte, ..] = self.rest()
            && *byte != quote
        {
            places.push(self.at);
            let (meant, length) = match rest {
                [b'\\', escaped @ (b'"' | b'\\' | b'$' | b'`'), ..] if quote == b'"' => {
                    (escaped, 2)
                }
                _ => (byte, 1),
            };
            script.push(*meant);
            self.at += length;
        }
        let place = |index: usize| places.get(index).copied().unwrap_or(self.at);
        for (range, text) in edits(&String::from_utf8_lossy(&script), self.depth)? {
            let quoted = match quote {
                b'"' => text.replace('\\', r"\\").replace('"', r#"\""#).replace('$', r"\$"),
                _ => text.replace('\'', r"'\''"),
            };
            self.edits.push((place(range.start)..place(range.end), quoted));
        }
        self.at += 1;
        Ok(())
    }

    fn pass_arguments_on(&mut self, close: Option<u8>) -> Result<(), Misplaced> {
        let mut rest = self.rest().iter().skip_while(|byte| matches!(byte, b' ' | b'\t'));
        // The digit is that of `2>&1`.
        match rest.find(|byte| !byte.is_ascii_digit()) {
            Some(&next) if !ends_word(next) && next != b'#' && Some(next) != close => {
                Err(Misplaced::BeforeArguments)
            }
            _ => {
                self.at = self.at.min(self.text.len());
                self.replace(0, &format!(" sh {ARGUMENTS}"));
                Ok(())
            }
        }
    }
}
