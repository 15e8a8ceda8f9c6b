//! One simple command: its variables and its program.

use super::output::Output;
use super::{Argument, Proven, Prover, Scope};
use crate::analysis::shell::among;
use crate::analysis::shell::syntax::{Direction, Simple, Word};
use crate::model::{Command, Conduct, Doubt, Link, Origin, Part, Role, Setting, Sketch, Variables};
use crate::system::limits::grants as limits;

/// Variables that only change how output looks, whatever word they hold.
const COSMETIC: &str = "TZ NO_COLOR FORCE_COLOR CLICOLOR CLICOLOR_FORCE COLUMNS LINES CI \
    CARGO_TERM_COLOR RUST_BACKTRACE PYTHONUNBUFFERED PYTHONDONTWRITEBYTECODE GIT_OPTIONAL_LOCKS";
const PAGERS: &str = "PAGER GIT_PAGER GH_PAGER AWS_PAGER SYSTEMD_PAGER";
/// Builtins and reserved words of Bash and zsh that set something, or run text as code.
const SHELL_CHANGERS: &str = ". source eval exec builtin cd chdir pushd popd set setopt \
    unsetopt shopt export declare typeset local readonly integer float unset alias unalias hash \
    enable disable trap read mapfile readarray getopts let shift break continue return umask \
    ulimit bind complete compgen fc history emulate autoload zmodload print noglob nocorrect \
    repeat foreach command printf wait [[";

/// What a command is started with, apart from its words.
#[derive(Clone, Copy)]
pub(super) struct Start<'a> {
    /// The variables that are set for it alone, and are not known to be harmless.
    pub(super) variables: &'a [(String, Sketch)],
    pub(super) input: &'a Output,
    pub(super) scope: &'a Scope,
}

pub(super) fn is_harmless(name: &str, value: &str) -> bool {
    let is_word = value.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    match name {
        // In other encodings, a program may read a script in another way.
        "LANG" | "LC_ALL" | "LC_COLLATE" => among("C POSIX C.UTF-8 en_US.UTF-8", value),
        _ if among(PAGERS, name) => matches!(value, "" | "cat"),
        _ => is_word && among(COSMETIC, name),
    }
}

impl Prover<'_> {
    pub(super) fn simple(
        &mut self,
        it: &Simple,
        input: &Output,
        scope: &mut Scope,
    ) -> Proven<Output> {
        let own = Origin::default().then(Link::Command(it.written.clone()));
        let outer = std::mem::replace(&mut self.origin, own);
        self.redirects(&it.redirects, scope)?;
        let before = scope.clone();
        let has_input = it.redirects.iter().any(|redirect| redirect.descriptor == 0);
        let mut output =
            self.words(&it.words, if has_input { &Output::Unknown } else { input }, scope)?;
        // A redirection may fail, and after one, `time` is a program that cannot run `cd`.
        if !it.redirects.is_empty() {
            scope.join(&before);
        }
        let keeps_output =
            |direction, descriptor| descriptor != 1 && direction != Direction::CopyOutput;
        if !it.redirects.iter().all(|one| keeps_output(one.direction, one.descriptor)) {
            output = Output::Unknown;
        }
        self.origin = outer;
        Ok(output)
    }

    fn words(&mut self, words: &[Word], input: &Output, scope: &mut Scope) -> Proven<Output> {
        let assignments: Vec<_> = words.iter().map_while(Word::assignment).collect();
        let (_, words) = words.split_at(assignments.len());
        // For a lone redirection, zsh runs a program of its own choice.
        if words.is_empty() && assignments.is_empty() {
            return Err(Doubt::new("it has a redirection with no command"));
        }
        let mut variables = Vec::new();
        for assignment in assignments {
            let value = self.unsplit(&assignment.value, scope)?;
            let (Some(value), None, false) = (value, assignment.index, assignment.appends) else {
                return Err(self.unknown_word());
            };
            self.spend(value.len())?;
            if words.is_empty() {
                self.check_own_variable(&assignment.name)?;
                scope.variables.insert(assignment.name, value.into());
                limits::VARIABLES.check(scope.variables.len())?;
            } else if !is_harmless(&assignment.name, &value) {
                variables.push((assignment.name, value.into()));
            }
        }
        let arguments = self.expand_all(words, scope)?;
        if arguments.is_empty() {
            return Ok(Output::Unknown);
        }
        if variables.is_empty() && self.shell_builtin(&arguments, scope)? {
            return Ok(Output::Unknown);
        }
        self.command(&arguments, Start { variables: &variables, input, scope })
    }

    /// A command that cannot change the shell that starts it.
    pub(super) fn command(&mut self, words: &[Argument], start: Start) -> Proven<Output> {
        self.commands += 1;
        limits::COMMANDS.check(self.commands)?;
        let [Argument::Known(spelled), arguments @ ..] = words else {
            return Err(self.doubt("runs a program that is not known"));
        };
        if let (Some(name), []) = (self.installed(spelled, start.scope)?, start.variables) {
            if let Some(output) = self.deeper(|prover| prover.wrapper(name, arguments, start))? {
                return Ok(output);
            }
            if let Some((conduct, output)) = self.deeper(|it| it.reader(name, arguments, start))? {
                self.record(words, conduct, None, start)?;
                return Ok(output);
            }
        }
        // Even if a policy lists one of these, what it changes would not be followed.
        if among(SHELL_CHANGERS, spelled.as_str()) {
            return Err(self.doubt("may change the shell that runs it"));
        }
        let doubt = self.check_words_of_unknown(arguments, start.scope).err();
        self.record(words, Conduct::Unknown, doubt, start)?;
        Ok(Output::Unknown)
    }

    /// Which of its words are files is not known, so none may lead out of the project.
    fn check_words_of_unknown(&self, arguments: &[Argument], scope: &Scope) -> Proven<()> {
        for argument in arguments {
            for word in argument.values().ok_or_else(|| self.unknown_word())? {
                let attached = word.strip_prefix('-').and_then(|rest| rest.get(1..));
                let parts = word.split(['=', '@']).chain(attached);
                for name in parts.filter(|name| *name != "/dev/null") {
                    self.place(name, scope)?;
                }
            }
        }
        Ok(())
    }

    fn record(
        &mut self,
        words: &[Argument],
        conduct: Conduct,
        doubt: Option<Doubt>,
        start: Start,
    ) -> Proven<()> {
        let sketch = |word: &Argument| word.known().map_or_else(Sketch::unknown, Sketch::from);
        let variables = match start.variables {
            [] => Variables::Untouched,
            set => Variables::Set(set.into()),
        };
        let command = Command {
            words: words.iter().map(sketch).collect(),
            subcommand: None,
            role: if conduct == Conduct::Unknown { Role::Other } else { Role::ReadOnly },
            setting: Setting { directory: Some(start.scope.cwd()?.to_owned()), variables },
        };
        self.proof.parts.push(Part { command, origin: self.origin.clone(), conduct, doubt });
        Ok(())
    }
}
