//! One simple command: its assignments, redirections, and what its name stands for.

use std::path::Path;

use super::state::scalar;
use super::syntax::{Assignment, Direction, Piece, ShellKind, ShellParser, Sign, Simple, Word};
use super::{
    FilePlace, Held, Mode, Provenance, Shell, ShellState, States, Stream, Text, among, escapes,
    variables,
};
use crate::analysis::programs;
use crate::model::{Hazard, Link, Sketch};
use crate::system::limits::shell as limits;
use crate::system::{EntryKind, Host, lookup};

/// Variables that by convention name a program, each with the one that it stands for.
const PROGRAM_VARIABLES: &str = "CC=cc CXX=c++ MAKE=make CMAKE=cmake PYTHON=python3 PY=python3 \
    PIP=pip PYTEST=pytest NODE=node NPM=npm YARN=yarn CARGO=cargo GO=go JAVA=java DOCKER=docker \
    KUBECTL=kubectl GIT=git SED=sed SUDO=sudo";

/// `$CC main.c` runs a C compiler, whichever one the agent's own shell has set.
fn assume_usual_program(word: &Word, state: &mut ShellState, host: &Host) {
    let mut pieces =
        word.pieces.iter().filter(|it| !matches!(it, Piece::Quoted(text) if text.is_empty()));
    let (Some(Piece::Parameter(given)), None) = (pieces.next(), pieces.next()) else { return };
    let mut usual = PROGRAM_VARIABLES.split_ascii_whitespace().filter_map(|it| it.split_once('='));
    if let Some((name, program)) = usual.find(|(name, _)| *name == given.name)
        && given.operator.is_empty()
        && state.variable(name, host).is_none()
    {
        state.set(name, program.into());
    }
}

/// Whether each gap of some code is a value in a statement that is known: `deploy $tag`.
fn only_fills_in(code: &Sketch) -> bool {
    let starts_code = |before: &str| {
        let before = before.trim_end_matches([' ', '\t', '\'', '"']);
        let last_word = before.rsplit(char::is_whitespace).next().unwrap_or(before);
        last_word.is_empty()
            || before.ends_with([';', '&', '|'])
            || among("-c eval exec sudo then do else { (", last_word)
            || before.ends_with("exec(")
            || before.ends_with("eval(")
    };
    !code.is_known() && !code.runs().take(code.gaps().count()).any(starts_code)
}

impl Shell<'_> {
    /// Follows shell source in the current shell.
    pub(crate) fn source(&mut self, source: &Text, state: ShellState) -> States {
        let mut states = vec![state];
        if let Err(exceeded) = limits::SOURCE.check(source.len()) {
            self.passed_limit(exceeded);
            return states;
        }
        self.keeps_last_word |= source.contains("$_") || source.contains("${_");
        let spelling = source.spelling();
        let mut parser = ShellParser::new(&spelling, self.mode.shell);
        for node in &mut parser {
            states = self.run(&node, states);
            if !self.proceeds() {
                break;
            }
        }
        self.note(parser.sign);
        states
    }

    /// Whether code can be read. If it cannot, that is recorded.
    pub(crate) fn is_readable(&mut self, code: &Text) -> bool {
        if code.source.download && !only_fills_in(code) {
            self.hazard(Hazard::RemoteCodeExec);
        }
        let readable = code.is_known() || code.contains(|c: char| c.is_ascii_graphic());
        if let Some(exceeded) = code.exceeded() {
            self.passed_limit(exceeded);
        } else if !readable {
            self.opaque("the code that it runs is only known at run time");
        }
        readable
    }

    /// Follows a value as shell source.
    pub(crate) fn evaluate(&mut self, code: &Text, state: ShellState) -> States {
        if !self.is_readable(code) {
            return vec![state];
        }
        let outer = std::mem::replace(&mut self.evaluating, code.source.held.clone());
        let followed =
            self.enter(self.mode.reading(code), |shell| shell.source(code, state.clone()));
        self.evaluating = outer;
        followed.unwrap_or_else(|| vec![state])
    }

    /// Follows the content of a script. Its words are code, and so not secret.
    pub(crate) fn evaluate_file(
        &mut self,
        path: Option<&Text>,
        content: &Stream,
        sourced: bool,
        state: ShellState,
    ) -> States {
        let code = content.text(&self.overlay, &limits::SOURCE);
        let secret = code.secret && !content.is_verbatim();
        let in_file = self.mode.in_file || code.secret;
        if !self.is_readable(&code) {
            return vec![state];
        }
        let (sourced, lenient) = (self.mode.sourced || sourced, self.mode.lenient || sourced);
        let mode = Mode { in_file, sourced, lenient, ..self.mode };
        // Code that filters have made is held to be values, as that of `eval` is.
        let held = if secret || !code.is_known() { code.source.held } else { Held::default() };
        let code = Text { secret, source: Provenance::holding(held), ..code.text.into() };
        let follow = |shell: &mut Self| shell.in_mode(mode, |shell| shell.evaluate(&code, state));
        match path {
            Some(path) => self.through(path.as_script(), follow),
            None => follow(self),
        }
    }

    /// The content of a script, unless there is no such file.
    pub(crate) fn script(&mut self, path: &Text, state: &ShellState) -> Option<Stream> {
        let content = self.read(path, state);
        let place = self.place(path, true, state);
        if place.known().is_some_and(|path| self.overlay.is_from_download(path)) {
            return Some(Stream::unknown(Provenance::download()));
        }
        let missing = place.known().is_some_and(|path| !self.overlay.exists(path));
        if missing && !path.starts_with("/dev/") { None } else { Some(content) }
    }

    pub(crate) fn simple(&mut self, command: &Simple, state: ShellState) -> States {
        // The call that a recursive function skips at its base would never end.
        if self.mode.untaken
            && let Some(name) = command.words.first().and_then(Word::bare)
            && state.functions.contains_key(name)
            && (state.value_or_unknown("FUNCNAME", self.host) == *name
                || self.recorder.is_reached(&command.written))
        {
            return vec![state.with_status(None)];
        }
        self.burn();
        self.accounted(&command.written, |shell| {
            shell.quoting(command, |shell| shell.expand_and_run(command, state))
        })
    }

    /// Follows `inner` as the doing of `command`, unless that is in a file and must not be quoted.
    pub(super) fn quoting<T>(&mut self, command: &Simple, inner: impl FnOnce(&mut Self) -> T) -> T {
        let link = Link::Command(command.written.clone());
        if self.mode.in_file { inner(self) } else { self.through(link, inner) }
    }

    fn expand_and_run(&mut self, command: &Simple, mut state: ShellState) -> States {
        let assignments: Vec<_> = command.words.iter().map_while(Word::assignment).collect();
        let (_, words) = command.words.split_at(assignments.len());
        if let Some(word) = words.first() {
            assume_usual_program(word, &mut state, self.host);
        }
        let lists = match words.first().and_then(Word::bare) {
            Some("[[") => vec![self.condition(words, &mut state)],
            Some(name) if among(variables::DECLARATIONS, name) => {
                vec![self.declare(words, &mut state)]
            }
            Some("noglob") => {
                let outer = std::mem::replace(&mut state.options.noglob, true);
                let lists = self.commands(words, &mut state);
                state.options.noglob = outer;
                lists
            }
            _ => self.commands(words, &mut state),
        };
        // An assignment before a command holds for that command only.
        let mut restored = Vec::new();
        if !words.is_empty() {
            restored.extend(
                assignments.iter().map(|Assignment { name, .. }| (name, state.own(name).cloned())),
            );
        }
        for assignment in &assignments {
            self.assign(assignment, &mut state);
        }
        self.perhaps(lists.len() > 1, |shell| {
            let mut states = Vec::new();
            // The last list takes the state itself, so that an assignment need not copy it.
            for (list, state) in lists.iter().zip(std::iter::repeat_n(state, lists.len())) {
                let run = |shell: &mut Self, state| shell.dispatch(command, list, state);
                for mut after in shell.redirected(command, state, run) {
                    if let Some(last) = list.last() {
                        for (name, variable) in &restored {
                            after.restore(name, variable.clone());
                        }
                        if shell.keeps_last_word {
                            after.restore("_", Some(scalar(last.clone())));
                        }
                    }
                    states.push(after);
                }
            }
            states
        })
    }

    fn without_name(&mut self, command: &Simple, state: ShellState) -> States {
        // `$(< file)` prints the file. In zsh, so does `< file > copy`.
        let only_reads = command.redirects.iter().all(|one| one.direction == Direction::Read);
        if command.words.is_empty() && !only_reads && self.input().is_some() {
            self.note(Sign::Spelling);
        }
        if command.words.is_empty()
            && (only_reads || self.is_zsh())
            && let Some(input) = self.input()
        {
            self.print(&input);
        }
        let mut pieces = command.words.iter().flat_map(|word| &word.pieces);
        let substitutes = pieces.any(|piece| matches!(piece, Piece::Command { .. }));
        vec![state.with_status(if substitutes { None } else { Some(true) })]
    }

    fn dispatch(&mut self, command: &Simple, words: &[Text], state: ShellState) -> States {
        let [name, arguments @ ..] = words else { return self.without_name(command, state) };
        for word in arguments {
            self.trace(word, &state);
        }
        if variables::lists_all(&command.words) {
            self.print_variables(&[], &state);
        }
        // Whether aliases are expanded depends on the agent's shell, so both readings count.
        if let Some((known, alias)) = self.aliases.remove_entry(name.keyword()) {
            let quoted = arguments.iter().map(|word| word.with(escapes::quote(word)));
            let line: Vec<Text> = std::iter::once(alias.clone()).chain(quoted).collect();
            self.evaluate(&Text::join(&line, " "), state.clone());
            self.aliases.insert(known, alias);
        }
        match state.functions.get(name.keyword()).cloned() {
            Some(function) => self.call(&function, words, state),
            None => self.execute(words, state),
        }
    }

    /// The path of a program that is in a directory which the command itself has put on `PATH`,
    /// if it is the project's own or new.
    fn on_path(&self, name: &Text, state: &ShellState) -> Option<Text> {
        let name = name.known().filter(|name| !name.contains('/'))?;
        let (_, search) = state.own("PATH")?.first()?;
        let inherited = self.host.var("PATH").unwrap_or("");
        let inherited: Vec<_> = lookup::candidates(inherited, name).collect();
        let entries = search.split(':');
        let files = entries
            .iter()
            .filter_map(Sketch::known)
            .flat_map(|entry| lookup::candidates(entry, name));
        for file in files.filter(|file| !inherited.contains(file)) {
            let word = Text::from(Path::new(".").join(file).as_path());
            let FilePlace::Known(path) = self.place(&word, true, state) else { continue };
            let is_own = state.cwd.as_path().is_some_and(|cwd| path.starts_with(cwd));
            let is_new = self.overlay.made(&path).is_some();
            if (is_own || is_new) && self.overlay.kind(&path) == Some(EntryKind::File) {
                return Some(word);
            }
        }
        None
    }

    /// Runs what is no function and no builtin.
    pub(super) fn program(&mut self, words: &[Text], state: &ShellState) {
        let [name, arguments @ ..] = words else { return };
        // The command lines that a program runs are not for this shell.
        let mode = Mode { shell: ShellKind::Bash, ..self.mode };
        self.in_mode(mode, |shell| match shell.on_path(name, state) {
            Some(path) => programs::run(shell, &[&[path], arguments].concat(), state),
            None => programs::run(shell, words, state),
        });
    }
}
