//! One simple command: its assignments, redirections, and what its name stands for.

use super::interpreter::{Mode, Shell, States};
use super::record::Place;
use super::state::State;
use super::stream::{Input, Stream};
use super::syntax::{Direction, Parser, Piece, Redirect, Simple, Word};
use super::text::{Source, Text, among};
use super::{escapes, programs};
use crate::effect::{Certainty, Hazard, Op};

pub(super) const MAX_SOURCE_BYTES: usize = 4 << 20;
/// These builtins take assignments, which are not split, as arguments.
const DECLARATIONS: &str = "declare export local readonly typeset";

/// Where a command's standard output goes instead.
enum Sink {
    File { place: Place, appends: bool },
    Host(Text),
    Elsewhere,
}

/// The URL of a host that Bash connects to for a path such as `/dev/tcp/host/80`.
fn socket(path: &Text) -> Option<Text> {
    let (protocol, address) = path.strip_prefix("/dev/")?.split_once('/')?;
    let (host, port) = address.split_once('/').filter(|_| matches!(protocol, "tcp" | "udp"))?;
    Some(path.with(format!("{protocol}://{host}:{port}/")))
}

impl Shell<'_> {
    /// Follows shell source in the current shell.
    pub(super) fn source(&mut self, source: &str, state: State) -> States {
        let mut states = vec![state];
        if source.len() > MAX_SOURCE_BYTES {
            self.passed_limit("it is longer than 4 MiB");
            return states;
        }
        for node in Parser::new(source) {
            states = self.run(&node, states);
            if !self.proceeds() {
                break;
            }
        }
        states
    }

    /// Whether code can be read. If it cannot, that is recorded.
    pub(super) fn is_readable(&mut self, code: &Text) -> bool {
        if code.source.download {
            self.hazard(Hazard::RemoteCodeExec);
        }
        let readable = code.is_known() || code.contains(|c: char| c.is_ascii_graphic());
        if !readable {
            self.opaque("the code that it runs is only known at run time");
        }
        readable
    }

    /// Follows a value as shell source.
    pub(super) fn evaluate(&mut self, code: &Text, state: State) -> States {
        let mode = Mode {
            in_file: self.mode.in_file || code.secret,
            secret: self.mode.secret || code.secret,
            ..self.mode
        };
        let readable = self.is_readable(code) && self.may_repeat();
        let follow = |shell: &mut Self| shell.nested(|shell| shell.source(code, state.clone()));
        readable.then(|| self.in_mode(mode, follow)).flatten().unwrap_or_else(|| vec![state])
    }

    /// Follows the content of a script. Its words are code, and so not secret.
    pub(super) fn evaluate_file(
        &mut self,
        content: &Stream,
        sourced: bool,
        state: State,
    ) -> States {
        let code = content.text(&self.disk, MAX_SOURCE_BYTES as u64);
        let secret = code.secret && !content.is_verbatim();
        let in_file = self.mode.in_file || code.secret;
        if !self.is_readable(&code) {
            return vec![state];
        }
        let (sourced, lenient) = (self.mode.sourced || sourced, self.mode.lenient || sourced);
        let mode = Mode { in_file, sourced, lenient, ..self.mode };
        self.in_mode(mode, |shell| shell.evaluate(&Text { secret, ..code.text.into() }, state))
    }

    /// The content of a script, unless there is no such file.
    pub(super) fn script(&mut self, path: &Text, state: &State) -> Option<Stream> {
        let content = self.read(path, state);
        let place = self.place(path, true, state);
        let missing = place.known().is_some_and(|path| !self.disk.exists(path));
        (!missing || path.starts_with("/dev/")).then_some(content)
    }

    pub(super) fn simple(&mut self, command: &Simple, mut state: State) -> States {
        self.burn();
        let outer = self.record.origin.clone();
        if !self.mode.in_file {
            self.record.origin = Some(command.written.clone());
        }
        let assignments: Vec<_> = command.words.iter().map_while(Word::assignment).collect();
        let words = command.words.get(assignments.len()..).unwrap_or_default();
        let name = words.first().and_then(Word::bare).unwrap_or_default();
        let lists = match name {
            "[[" => vec![words.iter().map(|word| self.text(word, &mut state)).collect()],
            _ if among(DECLARATIONS, name) => vec![self.declare(words, &mut state)],
            _ => self.commands(words, &mut state),
        };
        let hidden: Vec<_> =
            assignments.iter().map(|a| (&a.name, state.own(&a.name).cloned())).collect();
        assignments.iter().for_each(|assignment| self.assign(assignment, &mut state));
        let states = self.perhaps(lists.len() > 1, |shell| {
            let mut states = Vec::new();
            for list in &lists {
                let mut after = shell.redirected(command, state.clone(), |shell, state| match list
                    .as_slice()
                {
                    [] => shell.without_name(command, state),
                    _ => shell.dispatch(list, state),
                });
                // An assignment before a command holds for that command only.
                for (name, variable) in hidden.iter().filter(|_| !list.is_empty()) {
                    after.iter_mut().for_each(|state| state.restore(name, variable.clone()));
                }
                states.extend(after);
            }
            states
        });
        self.record.origin = outer;
        states
    }

    fn without_name(&mut self, command: &Simple, state: State) -> States {
        // `$(< file)` prints the file.
        if command.words.is_empty()
            && command.redirects.iter().all(|r| r.direction == Direction::Read)
        {
            self.print(&self.input().unwrap_or_default());
        }
        let mut pieces = command.words.iter().flat_map(|word| &word.pieces);
        let substitutes = pieces.any(|piece| matches!(piece, Piece::Command { .. }));
        vec![state.with_status((!substitutes).then_some(true))]
    }

    /// Makes the assignments of `export` and its kin, and returns their other words.
    fn declare(&mut self, words: &[Word], state: &mut State) -> Vec<Text> {
        let has = |text: &str| words.iter().any(|word| word.bare() == Some(text));
        let is_local = !has("export") && !has("readonly") && !has("-g");
        let mut others = Vec::new();
        for word in words {
            let assignment = word.assignment();
            let name = assignment.as_ref().map(|it| it.name.as_str()).or(word.bare());
            if let Some(name) = name.filter(|_| is_local && !others.is_empty()) {
                state.hidden.push((name.to_owned(), state.own(name).cloned()));
            }
            match assignment {
                // A name that refers to another variable is not followed.
                Some(assignment) if has("-n") && is_local => {
                    state.set(&assignment.name, Text::unknown())
                }
                Some(assignment) => self.assign(&assignment, state),
                None => others.extend(self.commands(std::slice::from_ref(word), state).concat()),
            }
        }
        others
    }

    fn dispatch(&mut self, words: &[Text], state: State) -> States {
        let Some((name, arguments)) = words.split_first() else { return vec![state] };
        // Whether aliases are expanded depends on the agent's shell, so both readings count.
        if let Some(alias) = self.aliases.remove(&name.text) {
            let quoted = arguments.iter().map(|word| word.with(escapes::quote(word)));
            let line: Vec<Text> = std::iter::once(alias.clone()).chain(quoted).collect();
            self.evaluate(&Text::join(&line, " "), state.clone());
            self.aliases.insert(name.text.clone(), alias);
        }
        match state.functions.get(&name.text).cloned() {
            Some(function) => self.call(&function, arguments, state),
            None => self.execute(words, state),
        }
    }

    /// Runs a builtin or a program, never a function.
    pub(super) fn execute(&mut self, words: &[Text], state: State) -> States {
        match self.builtin(words, state) {
            Ok(states) => states,
            Err(state) => {
                programs::run(self, words, &state);
                vec![state.with_status(None)]
            }
        }
    }

    /// Runs `body` with the redirections of `command` in place.
    pub(super) fn redirected(
        &mut self,
        command: &Simple,
        mut state: State,
        body: impl FnOnce(&mut Self, State) -> States,
    ) -> States {
        if command.redirects.is_empty() {
            return body(self, state);
        }
        let (inputs, origin) = (self.inputs.clone(), self.record.origin.clone());
        if !self.mode.in_file {
            self.record.origin = Some(command.written.clone());
        }
        let mut sink = None;
        for redirect in &command.redirects {
            sink =
                self.redirect(redirect, &mut state).filter(|_| redirect.descriptor == 1).or(sink);
        }
        let states = match sink {
            None => body(self, state),
            Some(sink) => {
                let (states, printed) = self.capture(|shell| body(shell, state));
                match sink {
                    Sink::File { place, appends } => self.store(&place, printed, appends),
                    Sink::Host(url) => self.send_stream(&printed, Some(&url)),
                    Sink::Elsewhere => {}
                }
                states
            }
        };
        self.record.origin = origin;
        // After a lone `exec`, the descriptors stay open.
        if !matches!(command.words.as_slice(), [word] if word.bare() == Some("exec")) {
            self.inputs = inputs;
        }
        states
    }

    fn redirect(&mut self, redirect: &Redirect, state: &mut State) -> Option<Sink> {
        let Redirect { descriptor, direction, word } = redirect;
        if *direction == Direction::Here {
            let text = self.text(word, state);
            self.inputs.insert(*descriptor, Input::new(text.into()));
            return None;
        }
        let mut sink = None;
        for target in self.commands(std::slice::from_ref(word), state).concat() {
            sink = self.open(*descriptor, *direction, &target, state);
        }
        sink
    }

    fn open(
        &mut self,
        descriptor: i32,
        direction: Direction,
        target: &Text,
        state: &State,
    ) -> Option<Sink> {
        if let Some(url) = socket(target) {
            self.request(None, &url, Certainty::Certain);
            self.sockets.insert(descriptor, url.clone());
            self.inputs.insert(descriptor, Input::new(Stream::unknown(Source::download())));
            return Some(Sink::Host(url));
        }
        let copies = matches!(direction, Direction::CopyInput | Direction::CopyOutput);
        if copies && target.chars().all(|c| c.is_ascii_digit() || c == '-') {
            let other = target.parse().ok()?;
            if let Some(input) = self.inputs.get(&other).cloned() {
                self.inputs.insert(descriptor, input);
            }
            return Some(self.sockets.get(&other).cloned().map_or(Sink::Elsewhere, Sink::Host));
        }
        if matches!(direction, Direction::Read | Direction::ReadWrite | Direction::CopyInput) {
            let content = self.read(target, state);
            self.inputs.insert(descriptor, Input::new(content));
            if direction != Direction::ReadWrite {
                return None;
            }
        }
        let place = self.place(target, true, state);
        self.act(Op::Write, place.clone(), true);
        Some(Sink::File {
            place,
            appends: matches!(direction, Direction::Append | Direction::ReadWrite),
        })
    }
}
