//! The shell's own commands, whose words follow no table.

use super::commands::Start;
use super::output::Output;
use super::{Argument, Proven, Prover, Scope, all_known};
use crate::analysis::shell::among;
use crate::system::path;

const FILE_TESTS: &str = "-e -f -d -r -w -x -s -L -h -p -S";
const COMPARISONS: &str = "-eq -ne -lt -le -gt -ge";

fn is_number(word: &str) -> bool {
    word.parse::<f64>().is_ok() && word.ends_with(|c: char| c.is_ascii_digit())
}

impl Prover<'_> {
    /// Follows a command that acts on the shell itself, and tells whether this is one.
    pub(super) fn shell_builtin(&mut self, words: &[Argument], scope: &mut Scope) -> Proven<bool> {
        let is_flags = |word: &str| {
            let letters = word.strip_prefix(['-', '+']);
            letters.is_some_and(|it| !it.is_empty() && it.chars().all(|c| "eux".contains(c)))
        };
        match all_known(words).as_deref() {
            Some(["cd", target]) => self.cd(target, scope)?,
            Some([":" | "true" | "false" | "exit"]) => {}
            Some(["exit" | "sleep", number]) if is_number(number) => {}
            Some(["set", flags]) if is_flags(flags) => {}
            Some(["set", "-o" | "-eo" | "-uo" | "-euo" | "-euxo", "pipefail"]) => {}
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn cd(&self, target: &str, scope: &mut Scope) -> Proven<()> {
        let is_searched = self.host.var("CDPATH").is_some() && !target.starts_with(['.', '/']);
        if is_searched || target.is_empty() || target.starts_with(['-', '+']) {
            return Err(self.doubt("enters a directory that is not known"));
        }
        let physical = self.place(target, scope)?;
        let logical = path::normalize(&physical);
        // If it failed, the next command would run somewhere else.
        if !physical.join(".").is_dir() || path::resolve(&logical) != path::resolve(&physical) {
            return Err(self.doubt("may not enter that directory"));
        }
        scope.cwd = Some(logical.into());
        Ok(())
    }

    /// What a reader prints that has no entry in the table, or `None` if this is no such use.
    pub(super) fn irregular(
        &mut self,
        name: &str,
        words: &[Argument],
        start: Start,
    ) -> Proven<Option<Output>> {
        let known = all_known(words);
        let is_reader = match (name, known.as_deref()) {
            ("find", _) => return self.find(words, start),
            ("pwd", Some([])) => {
                let cwd = start.scope.cwd()?.to_str();
                return Ok(Some(cwd.map_or(Output::Unknown, |cwd| Output::Line(cwd.to_owned()))));
            }
            ("echo", Some([word])) if !word.starts_with('-') && !word.contains(['\\', '\n']) => {
                return Ok(Some(Output::Line((*word).to_owned())));
            }
            ("echo", _) | ("true" | "false", Some([])) => true,
            ("printf", _) => only_prints(words),
            ("test", Some(inside)) | ("[", Some([inside @ .., "]"])) => {
                self.test(inside, start.scope)?
            }
            ("[[", Some([inside @ .., "]]"])) => {
                !inside.iter().any(|word| among("< > ; & | && || ( )", *word))
                    && self.test(inside, start.scope)?
            }
            _ => false,
        };
        Ok(if is_reader { Some(Output::Unknown) } else { None })
    }

    /// `-v`, and a comparison of anything but numbers, may evaluate a subscript.
    fn test(&self, words: &[&str], scope: &Scope) -> Proven<bool> {
        match words.strip_prefix(&["!"]).unwrap_or(words) {
            [test, name] if among(FILE_TESTS, *test) => self.place(name, scope).map(|_| true),
            ["-n" | "-z", _] => Ok(true),
            [left, "=" | "==" | "!=", _] => Ok(!left.starts_with('-')),
            [left, how, right] => {
                Ok(among(COMPARISONS, *how) && is_number(left) && is_number(right))
            }
            _ => Ok(false),
        }
    }
}

/// `printf -v` and `%n` set a variable, and zsh evaluates what `%d` is given.
fn only_prints(words: &[Argument]) -> bool {
    let [Argument::Known(format), values @ ..] = words else { return false };
    let are_numbers = values.iter().all(|value| value.known().is_some_and(is_number));
    // An escape may spell a `%`.
    let has_usual_escapes = format.split('\\').skip(1).all(|rest| rest.starts_with(['n', 't']));
    let is_usual = |directive: &str| match directive
        .trim_start_matches(|c: char| c.is_ascii_digit() || "-.".contains(c))
        .chars()
        .next()
    {
        Some('s') => true,
        Some('d' | 'f' | 'x') => are_numbers,
        _ => false,
    };
    !format.starts_with('-')
        && has_usual_escapes
        && format.replace("%%", "").split('%').skip(1).all(is_usual)
}
