//! The abstract shell: what it holds while it follows a command, and its limits.

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use super::recorder::Recorder;
use super::redirects::Sink;
use super::state::Course;
use super::stream::Input;
use super::syntax::{Node, ShellKind, Sign};
use super::{Held, Overlay, ShellState, Site, Stream, Text};
use crate::model::Destination;
use crate::system::limits::shell as limits;
use crate::system::{Budget, Exceeded, Host};

pub(crate) type States = Vec<ShellState>;

pub(crate) struct Shell<'a> {
    pub(crate) host: &'a Host,
    /// The directory that the call is made in.
    pub(crate) start: &'a Path,
    pub(crate) overlay: Overlay<'a>,
    pub(crate) recorder: Recorder,
    pub(crate) mode: Mode,
    pub(crate) site: Site,
    /// The descriptors that are open for reading. Without 0, input is the terminal.
    pub(crate) inputs: BTreeMap<i32, Rc<Input>>,
    /// Collects standard output while something wants it.
    pub(crate) output: Option<Stream>,
    /// Where the other descriptors that are open for writing lead.
    pub(crate) sinks: BTreeMap<i32, Sink>,
    /// Some source has `$_`. Otherwise it is not kept, since it tells paths apart for nothing.
    pub(crate) keeps_last_word: bool,
    /// How many processes deep this shell is.
    pub(crate) level: usize,
    pub(crate) aliases: BTreeMap<String, Text>,
    /// Counts what makes one round or run differ from the last: lines read, names made up.
    pub(crate) serial: usize,
    /// The file that is being sourced, whose assignments may be secrets.
    pub(super) sourcing: Held,
    /// What the code that is being followed was put together from.
    pub(super) evaluating: Held,
    /// The strongest that was met in what the agent's own shell reads.
    pub(super) sign: Sign,
    depth: usize,
    max_depth: usize,
    frames: usize,
    fuel: usize,
    bytes: usize,
    stopped: bool,
}

/// The circumstances of the commands that are being followed.
#[derive(Clone, Copy, Default)]
pub(crate) struct Mode {
    /// The shell that reads them.
    pub(crate) shell: ShellKind,
    /// They may not run, so what they overwrite may also stay.
    pub(crate) uncertain: bool,
    /// They are in a branch that this path does not take.
    pub(crate) untaken: bool,
    /// A script's own arguments and variables keep it from them, so they are no hazard.
    pub(crate) ruled_out: bool,
    /// They are the condition of a loop.
    pub(crate) repeats: bool,
    /// They come from a file, which a reason must not quote.
    pub(crate) in_file: bool,
    /// They come from a `source`d file, which often holds credentials and never-taken branches.
    pub(crate) sourced: bool,
    /// What is not known of their targets is ignored, and not unresolved.
    pub(crate) lenient: bool,
    /// They were computed from a file's content, so each of their words is secret.
    pub(crate) secret: bool,
    /// They run on another machine, where only hazards matter.
    pub(crate) remote: bool,
}

impl Mode {
    /// The mode for following a value as code.
    pub(crate) fn reading(self, code: &Text) -> Self {
        Self { in_file: self.in_file || code.secret, secret: self.secret || code.secret, ..self }
    }
}

impl<'a> Shell<'a> {
    pub(crate) fn new(start: &'a Path, host: &'a Host, budget: &'a Budget) -> Self {
        Self {
            host,
            start,
            overlay: Overlay::new(budget),
            recorder: Recorder::default(),
            mode: Mode::default(),
            site: Site::Here,
            inputs: BTreeMap::new(),
            output: None,
            sinks: BTreeMap::new(),
            keeps_last_word: false,
            level: 0,
            aliases: BTreeMap::new(),
            serial: 0,
            sourcing: Held::default(),
            evaluating: Held::default(),
            sign: Sign::None,
            depth: 0,
            frames: 0,
            max_depth: limits::NESTING.most() + 2,
            fuel: limits::REPEATS.most(),
            bytes: 0,
            stopped: false,
        }
    }

    /// Whether there is time and memory left. Once there is not, the rest is unresolved.
    pub(crate) fn proceeds(&mut self) -> bool {
        if self.stopped {
            return false;
        }
        let room = self.overlay.budget.check_time().and(limits::EXPANSIONS.check(self.bytes));
        if let Err(exceeded) = room {
            self.passed_limit(exceeded);
            self.stopped = true;
        }
        room.is_ok()
    }

    /// Accounts for expanded text, and tells whether there was room for it.
    pub(crate) fn spend(&mut self, bytes: usize) -> bool {
        self.bytes = self.bytes.saturating_add(bytes);
        self.bytes <= limits::EXPANSIONS.most() || self.proceeds()
    }

    /// Whether one more round of a loop or call is followed.
    pub(crate) fn may_repeat(&mut self) -> bool {
        if self.fuel == 0 {
            self.passed_limit(limits::REPEATS.exceeded());
        }
        self.fuel > 0 && self.proceeds()
    }

    /// Counts a command, unless it is at the top, where the source bounds their number.
    pub(crate) fn burn(&mut self) {
        if self.depth > 1 {
            self.fuel = self.fuel.saturating_sub(1);
        }
    }

    /// Runs `inner` one level deeper. If that is too deep, the call is recorded as unresolved.
    pub(crate) fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth >= self.max_depth {
            return self.too_deep(limits::NESTING.exceeded());
        }
        self.depth += 1;
        let result = inner(self);
        self.depth -= 1;
        Some(result)
    }

    /// The same for a part of the syntax, which only deepens the stack.
    pub(crate) fn framed<T>(&mut self, inner: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.frames >= limits::FRAMES.most() {
            return self.too_deep(limits::FRAMES.exceeded());
        }
        self.frames += 1;
        let result = inner(self);
        self.frames -= 1;
        Some(result)
    }

    /// Goes into a function or into code that a value holds, unless a limit forbids that.
    pub(super) fn enter<T>(&mut self, mode: Mode, inner: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.may_repeat() { self.nested(|shell| shell.in_mode(mode, inner)) } else { None }
    }

    fn too_deep<T>(&mut self, exceeded: Exceeded) -> Option<T> {
        self.max_depth = limits::NESTING_AFTER_LIMIT;
        self.passed_limit(exceeded);
        None
    }

    pub(crate) fn in_mode<T>(&mut self, mode: Mode, inner: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.mode, mode);
        let result = inner(self);
        self.mode = outer;
        result
    }

    pub(crate) fn print(&mut self, stream: &Stream) {
        match &mut self.output {
            Some(output) => output.append(stream),
            None => self.deliver(stream, Destination::Model),
        }
    }

    pub(super) fn print_line(&mut self, text: &Text) {
        self.print(&Stream::line(text));
    }

    /// What `inner` prints.
    pub(crate) fn capture<T>(&mut self, inner: impl FnOnce(&mut Self) -> T) -> (T, Stream) {
        let outer = self.output.replace(Stream::default());
        let result = inner(self);
        // Each capture inside has put this one back, so it is there.
        (result, std::mem::replace(&mut self.output, outer).unwrap_or_default())
    }

    /// Runs `inner` with `stream` as its standard input.
    pub(crate) fn fed<T>(&mut self, stream: Stream, inner: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.inputs.clone();
        self.inputs.insert(0, Input::new(stream));
        let result = inner(self);
        self.inputs = outer;
        result
    }

    /// Runs `inner` as one of several possibilities, if `uncertain`.
    pub(crate) fn perhaps<T>(&mut self, uncertain: bool, inner: impl FnOnce(&mut Self) -> T) -> T {
        if !uncertain {
            return inner(self);
        }
        let mode = Mode { uncertain, ..self.mode };
        // Output that nothing collects is put down to the command that prints it.
        if self.output.is_none() {
            return self.in_mode(mode, inner);
        }
        let (result, printed) = self.capture(|shell| shell.in_mode(mode, inner));
        if !printed.is_empty() {
            self.print(&printed.loosened());
        }
        result
    }

    /// Runs `inner` as a process of its own, which ends with its traps.
    pub(crate) fn process(&mut self, inner: impl FnOnce(&mut Self) -> States) {
        let inputs = self.inputs.clone();
        self.level += 1;
        for mut state in self.nested(inner).into_iter().flatten() {
            self.spring_traps(&mut state, |_| true);
        }
        self.level -= 1;
        self.inputs = inputs;
    }

    /// Runs and removes the traps that this process has set for the signals that `fires`.
    pub(crate) fn spring_traps(&mut self, state: &mut ShellState, fires: fn(&str) -> bool) {
        let traps = state.traps.iter().cloned();
        let (sprung, kept): (Vec<_>, Vec<_>) =
            traps.partition(|trap| trap.level == self.level && fires(&trap.signal));
        state.traps = kept.into();
        for trap in sprung {
            self.evaluate(&trap.action, ShellState { flow: Course::Onward, ..state.clone() });
        }
    }

    pub(super) fn subshell(&mut self, body: &Node, state: &ShellState) {
        self.process(|shell| shell.run(body, vec![state.clone()]));
    }

    /// What `body` prints in a subshell.
    pub(super) fn output_of(&mut self, body: &Node, state: &ShellState) -> Stream {
        self.capture(|shell| shell.subshell(body, state)).1
    }
}
