//! Programs that start another command, and do nothing of their own.

use super::commands::{Start, is_harmless};
use super::output::Output;
use super::source::Dialect;
use super::{Argument, Proven, Prover, all_known};

/// Whether a cluster of a shell's options leaves what it runs as it is.
fn are_shell_flags(word: &str) -> bool {
    word.strip_prefix('-').is_some_and(|letters| letters.chars().all(|c| "elux".contains(c)))
}

impl Prover<'_> {
    /// What a program prints that only starts another, or `None` if this is no such use.
    pub(super) fn wrapper(
        &mut self,
        name: &str,
        words: &[Argument],
        start: Start,
    ) -> Proven<Option<Output>> {
        let own: Vec<&str> = words.iter().map_while(Argument::known).take(4).collect();
        let is_number = |word: &str| {
            let digits = word.trim_end_matches(['s', 'm', 'h']);
            !digits.is_empty() && digits.chars().all(|c| c.is_ascii_digit() || c == '.')
        };
        let skipped = match (name, own.as_slice()) {
            ("env", _) => return self.env(words, start),
            ("xargs", _) => return self.xargs(words, start),
            ("bash" | "zsh" | "sh" | "dash", _) => return self.inner_shell(name, words, start),
            ("nice", ["-n", level, ..]) if is_number(level) => 2,
            ("timeout", ["-k", grace, time, ..]) if is_number(grace) && is_number(time) => 3,
            ("timeout", [time, ..]) if is_number(time) => 1,
            ("stdbuf", ["-oL" | "-o0", ..]) | ("time", ["-p" | "-v", ..]) => 1,
            ("nice" | "time" | "command", _) => 0,
            _ => return Ok(None),
        };
        self.wrapped(words.get(skipped..).unwrap_or(&[]), start)
    }

    fn wrapped(&mut self, words: &[Argument], start: Start) -> Proven<Option<Output>> {
        match words.first().and_then(Argument::known) {
            Some(program) if !program.starts_with('-') => self.command(words, start).map(Some),
            _ => Ok(None),
        }
    }

    fn env(&mut self, words: &[Argument], start: Start) -> Proven<Option<Output>> {
        let set: Vec<_> = words.iter().map_while(|word| word.known()?.split_once('=')).collect();
        if set.iter().any(|(name, _)| name.starts_with('-')) {
            return Ok(None);
        }
        let unusual = set.iter().filter(|(name, value)| !is_harmless(name, value));
        let variables: Vec<_> = unusual.map(|&(name, value)| (name.into(), value.into())).collect();
        self.wrapped(words.split_at(set.len()).1, Start { variables: &variables, ..start })
    }

    fn inner_shell(
        &mut self,
        name: &str,
        words: &[Argument],
        start: Start,
    ) -> Proven<Option<Output>> {
        let words = all_known(words);
        let Some([options @ .., last, source]) = words.as_deref() else { return Ok(None) };
        let are_usual = match options {
            [] => true,
            [flags] => are_shell_flags(flags) && *flags != "-",
            [flags, "pipefail"] => flags.strip_suffix('o').is_some_and(are_shell_flags),
            _ => false,
        };
        let runs_text = last.strip_suffix('c').is_some_and(are_shell_flags);
        if !are_usual || !runs_text || source.starts_with(['-', '+']) {
            return Ok(None);
        }
        let dialect = if matches!(name, "sh" | "dash") { Dialect::Posix } else { Dialect::Bash };
        self.source(source, dialect, start.scope)?;
        Ok(Some(Output::Unknown))
    }

    fn xargs(&mut self, mut words: &[Argument], start: Start) -> Proven<Option<Output>> {
        let (mut placeholder, mut special) = (None, "'\"\\");
        while let [Argument::Known(option), rest @ ..] = words
            && option.starts_with('-')
        {
            words = rest;
            let mut value = |attached| match attached {
                "" => words.split_off_first().and_then(Argument::known),
                _ => Some(attached),
            };
            match option.split_at_checked(2) {
                Some(("-0", "") | ("--", "null")) => special = "",
                Some(("-r", "") | ("--", "no-run-if-empty")) => {}
                Some(("-n" | "-P", attached)) if placeholder.is_none() => {
                    if value(attached).is_none_or(|count| count.parse::<u16>().is_err()) {
                        return Ok(None);
                    }
                }
                Some(("-I", attached)) => {
                    let Some(given) = value(attached) else { return Ok(None) };
                    placeholder = Some(given);
                }
                _ => return Ok(None),
            }
        }
        let names = self.words_of(start.input, special)?;
        let command = match placeholder {
            Some(placeholder) => self.filled(words, placeholder, &names)?,
            None => [words, &[names]].concat(),
        };
        self.spend_on(&command)?;
        // It may run any number of times, so nothing is known of what it prints.
        self.command(&command, Start { input: &Output::Unknown, ..start })?;
        Ok(Some(Output::Unknown))
    }

    /// A command with `names` in the place of each word that is the `placeholder`.
    pub(super) fn filled(
        &self,
        words: &[Argument],
        placeholder: &str,
        names: &Argument,
    ) -> Proven<Vec<Argument>> {
        let fill = |word: &Argument| match word.known() {
            Some(text) if text == placeholder => Ok(names.clone()),
            Some(text) if !text.contains(placeholder) => Ok(word.clone()),
            _ => Err(self.doubt("puts a name inside a longer word")),
        };
        words.iter().map(fill).collect()
    }
}
