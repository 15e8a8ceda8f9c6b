//! `find`, whose words are an expression.

use std::rc::Rc;

use super::commands::Start;
use super::output::{Listing, Output, Reach};
use super::{Argument, Proven, Prover};
use crate::analysis::shell::{Wildcard, among};

const TESTS: &str = "-empty -readable -writable -executable -true -false -nouser -nogroup -prune \
    -depth -xdev -mount -daystart -noleaf -a -and ! -not";
const TESTS_WITH_VALUE: &str = "-name -iname -path -ipath -wholename -iwholename -regex -iregex \
    -regextype -lname -ilname -xtype -type -size -perm -user -group -uid -gid -links -inum \
    -fstype -maxdepth -mindepth -mtime -mmin -atime -amin -ctime -cmin -newermt -newerct -newerat";
const TESTS_WITH_FILE: &str = "-newer -anewer -cnewer -samefile";
/// Programs that do the same to `{}` from whichever directory `-execdir` starts them in.
const PLACELESS: &str = "wc stat ls cat file basename";

/// What has been read of an expression.
#[derive(Default)]
struct Expression<'a> {
    /// Tests that each name has passed before any action, unless `branches`.
    only_files: bool,
    patterns: Vec<Wildcard>,
    branches: bool,
    has_acted: bool,
    prints_more: bool,
    commands: Vec<&'a [Argument]>,
}

impl Expression<'_> {
    fn narrow(&mut self, test: &str, value: &str) {
        match test {
            _ if self.has_acted => {}
            "-type" => self.only_files |= value == "f",
            "-name" | "-iname" if value.is_ascii() && !value.contains(['[', '(', '\\', '?']) => {
                self.patterns.push(Wildcard::folding(value, true));
            }
            _ => {}
        }
    }
}

impl Prover<'_> {
    pub(super) fn find(&mut self, words: &[Argument], start: Start) -> Proven<Option<Output>> {
        let is_root = |word: &&Argument| !word.known().is_some_and(|it| it.starts_with('-'));
        let is_operator = |word: &str| among("( ) ! ,", word);
        let count = words.iter().take_while(is_root);
        let count = count.take_while(|word| !word.known().is_some_and(is_operator)).count();
        let (given, rest) = words.split_at(count);
        let mut roots = Vec::new();
        for root in given {
            roots.extend_from_slice(root.values().ok_or_else(|| self.unknown_word())?);
        }
        if given.iter().all(|root| root.known().is_none()) {
            roots.push(".".to_owned());
        }
        if roots.iter().any(|root| is_operator(root)) {
            return Ok(None);
        }
        for root in &roots {
            self.place(root, start.scope)?;
        }
        let Some(expression) = self.expression(rest, start)? else { return Ok(None) };
        let Expression { only_files, patterns, branches, prints_more, commands, .. } = expression;
        let reach = match branches {
            true => Reach::Below { only_files: false, patterns: Vec::new() },
            false => Reach::Below { only_files, patterns },
        };
        let listing = Listing { cwd: start.scope.cwd()?.to_owned(), roots, reach };
        if !commands.is_empty() {
            let names = Argument::names(self.list(&listing)?)?;
            for command in commands {
                let command = self.filled(command, "{}", &names)?;
                self.spend_on(&command)?;
                self.command(&command, Start { input: &Output::Unknown, ..start })?;
            }
        }
        Ok(Some(if prints_more { Output::Unknown } else { Output::Names(Rc::new(listing)) }))
    }

    fn expression<'w>(
        &self,
        mut words: &'w [Argument],
        start: Start,
    ) -> Proven<Option<Expression<'w>>> {
        let (mut read, mut is_negated) = (Expression::default(), false);
        while let Some(word) = words.split_off_first() {
            let Some(primary) = word.known() else { return Ok(None) };
            match (primary, words.first().and_then(Argument::known)) {
                ("-o" | "-or" | "(" | ")" | ",", _) => read.branches = true,
                ("-print" | "-print0" | "-quit", _) => read.has_acted = true,
                ("-ls", _) => (read.has_acted, read.prints_more) = (true, true),
                ("-printf", Some(_)) => {
                    (read.has_acted, read.prints_more) = (true, true);
                    words.split_off_first();
                }
                ("-exec" | "-execdir", _) => {
                    let Some(command) = take_command(&mut words) else { return Ok(None) };
                    if primary == "-execdir" && !is_placeless(command) {
                        return Ok(None);
                    }
                    (read.has_acted, read.prints_more) = (true, true);
                    read.commands.push(command);
                }
                (_, Some(name)) if among(TESTS_WITH_FILE, primary) => {
                    self.place(name, start.scope)?;
                    words.split_off_first();
                }
                (_, Some(value)) if among(TESTS_WITH_VALUE, primary) => {
                    if !is_negated {
                        read.narrow(primary, value);
                    }
                    words.split_off_first();
                }
                _ if among(TESTS, primary) => {}
                _ => return Ok(None),
            }
            is_negated = matches!(primary, "!" | "-not");
        }
        Ok(Some(read))
    }
}

/// Takes off the words of an `-exec`, and what ends them.
fn take_command<'w>(words: &mut &'w [Argument]) -> Option<&'w [Argument]> {
    let end = words.iter().position(|word| word.known().is_none_or(|it| it == ";" || it == "+"))?;
    let command = words.split_off(..end)?;
    match words.split_off_first()?.known()? {
        "+" if command.last()?.known() != Some("{}") => None,
        _ => Some(command),
    }
}

fn is_placeless(command: &[Argument]) -> bool {
    let mut words = command.iter().filter_map(Argument::known);
    words.next().is_some_and(|program| among(PLACELESS, program))
        && words.all(|word| word == "{}" || word.starts_with('-'))
}
