//! Redirections, and the descriptors that they open.

use super::stream::Input;
use super::syntax::{Direction, Redirect, Sign, Simple};
use super::{FilePlace, Provenance, Shell, ShellState, States, Stream, Text};
use crate::model::{Certainty, Damage, Destination, Op};

/// Bash gives `{name}>file` a descriptor from here up.
const FIRST_NAMED: i32 = 10;

/// Where the output to a descriptor goes.
#[derive(Clone)]
pub(crate) enum Sink {
    File {
        place: FilePlace,
        appends: bool,
    },
    Host(Text),
    /// Standard error after `2>&1`.
    Output,
    Elsewhere,
}

/// The URL of a host that Bash connects to for a path such as `/dev/tcp/host/80`.
fn socket(path: &Text) -> Option<Text> {
    let (protocol, address) = path.strip_prefix("/dev/")?.split_once('/')?;
    if protocol != "tcp" && protocol != "udp" {
        return None;
    }
    let (host, port) = address.split_once('/')?;
    Some(path.with(protocol.and("://").and(host).and(":").and(port).and("/")))
}

impl Shell<'_> {
    /// Runs `body` with the redirections of `command` in place.
    pub(super) fn redirected(
        &mut self,
        command: &Simple,
        mut state: ShellState,
        body: impl FnOnce(&mut Self, ShellState) -> States,
    ) -> States {
        if command.redirects.is_empty() {
            return body(self, state);
        }
        let outer = (self.inputs.clone(), self.sinks.clone());
        // After a lone `exec`, the descriptors stay open.
        let lasts = matches!(command.words.as_slice(), [word] if word.bare() == Some("exec"));
        if command.files_on(0) > 1 || command.files_on(1) > 1 {
            self.note(Sign::Spelling);
        }
        let follow = |shell: &mut Self| {
            let (mut outputs, mut inputs) = (Vec::new(), Stream::default());
            for redirect in &command.redirects {
                let descriptor = shell.descriptor(redirect, &mut state);
                for sink in shell.redirect(descriptor, redirect, &mut inputs, &mut state) {
                    if descriptor == 1 && !lasts {
                        // In `2>&1 >file`, errors still go where the output went before.
                        shell.sinks.retain(|_, other| !matches!(other, Sink::Output));
                        outputs.push(sink);
                    } else {
                        shell.keep_open(descriptor, sink);
                    }
                }
            }
            if outputs.is_empty() {
                return body(shell, state);
            }
            let (states, printed) = shell.capture(|shell| body(shell, state));
            // zsh writes to each of them, and Bash to the last.
            let unused = if shell.is_zsh() { 0 } else { outputs.len() - 1 };
            for sink in outputs.into_iter().skip(unused) {
                match sink {
                    Sink::File { place, appends } => shell.store(&place, printed.clone(), appends),
                    Sink::Host(url) => shell.send_stream(&printed, Some(&url)),
                    Sink::Output | Sink::Elsewhere => shell.deliver(&printed, Destination::Model),
                }
            }
            states
        };
        // A simple command is in the chain already.
        let states =
            if command.words.is_empty() { self.quoting(command, follow) } else { follow(self) };
        if !lasts && command.redirects.iter().all(|redirect| redirect.variable.is_none()) {
            (self.inputs, self.sinks) = outer;
        }
        states
    }

    fn descriptor(&self, redirect: &Redirect, state: &mut ShellState) -> i32 {
        let Some(name) = &redirect.variable else { return redirect.descriptor };
        let is_free = |n: &i32| !self.inputs.contains_key(n) && !self.sinks.contains_key(n);
        let descriptor = match state.value_or_unknown(name, self.host).number() {
            Some(held) if held >= FIRST_NAMED => held,
            _ => (FIRST_NAMED..).find(is_free).unwrap_or(FIRST_NAMED),
        };
        state.set(name, descriptor.to_string().into());
        descriptor
    }

    /// Lets later commands write to a descriptor. What they print on 1 and 2 is not followed.
    fn keep_open(&mut self, descriptor: i32, mut sink: Sink) {
        if let Sink::File { place, appends } = &mut sink {
            let unknown = Stream::unknown(Provenance::default());
            self.store(place, if descriptor > 2 { Stream::default() } else { unknown }, *appends);
            *appends = true;
        }
        self.sinks.insert(descriptor, sink);
    }

    /// `inputs` is what the command's earlier redirections have put on standard input.
    fn redirect(
        &mut self,
        number: i32,
        how: &Redirect,
        inputs: &mut Stream,
        state: &mut ShellState,
    ) -> Vec<Sink> {
        let mut sinks = Vec::new();
        if how.direction == Direction::Here {
            let text = self.text(&how.word, state);
            self.inputs.insert(number, Input::new(text.into()));
            self.join_input(number, inputs);
            return sinks;
        }
        for target in self.fields_of(&how.word, state) {
            sinks.extend(self.open(number, how.direction, &target, state));
            if how.direction == Direction::Read {
                self.join_input(number, inputs);
            }
        }
        sinks
    }

    /// zsh reads what has just been opened after the `earlier` input, and not in its place.
    fn join_input(&mut self, number: i32, earlier: &mut Stream) {
        if self.is_zsh()
            && number == 0
            && let Some(opened) = self.inputs.remove(&0)
        {
            earlier.append(&opened.stream);
            self.inputs.insert(0, Input::new(earlier.clone()));
        }
    }

    fn open(&mut self, number: i32, way: Direction, to: &Text, state: &ShellState) -> Option<Sink> {
        if let Some(url) = socket(to) {
            self.request(None, &url, Certainty::Certain);
            self.inputs.insert(number, Input::new(Stream::unknown(Provenance::download())));
            return Some(Sink::Host(url));
        }
        if way != Direction::Read
            && let Some(Ok(other)) = to.keyword().strip_prefix("/dev/fd/").map(str::parse)
            && let Some(sink) = self.sinks.get(&other)
        {
            return Some(sink.clone());
        }
        if matches!(way, Direction::CopyInput | Direction::CopyOutput)
            && let Some(digits) = to.known()
            && digits.chars().all(|c| c.is_ascii_digit() || c == '-')
        {
            // A lone `-` closes the descriptor, which leads nowhere new.
            let other = digits.trim_end_matches('-').parse().ok().filter(|n| *n != number)?;
            if let Some(input) = self.inputs.get(&other).cloned() {
                self.inputs.insert(number, input);
            }
            let usual = if (number, other) == (2, 1) { Sink::Output } else { Sink::Elsewhere };
            return Some(self.sinks.get(&other).cloned().unwrap_or(usual));
        }
        if matches!(way, Direction::Read | Direction::ReadWrite | Direction::CopyInput) {
            let content = self.read(to, state);
            self.inputs.insert(number, Input::new(content));
            if way != Direction::ReadWrite {
                return None;
            }
        }
        let place = self.place(to, true, state);
        let first = self.recorder.effects.len();
        self.act(Op::Write, place.clone(), true);
        match way {
            Direction::Append => self.soften(first, Damage::None),
            Direction::ReadWrite => self.soften(first, Damage::Edit),
            _ => {}
        }
        Some(Sink::File { place, appends: matches!(way, Direction::Append | Direction::ReadWrite) })
    }
}
