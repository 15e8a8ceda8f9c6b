//! Control flow: follows every branch of a command, keeping one state for each path.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::disk::Disk;
use super::record::Record;
use super::state::{Flow, Function, State, join, widened};
use super::stream::{Input, Stream};
use super::syntax::{Arm, Loop, MAX_NESTING, Node, TOO_DEEP, Word};
use super::text::Text;
use crate::budget::Budget;
use crate::host::Host;

/// How often loops and calls may run a command, in all.
const FUEL: usize = 60_000;
/// How much text expansions may produce, in all.
const MAX_BYTES: usize = 32 << 20;
/// The rounds of a loop that are followed one by one while its condition is known, and while not.
const KNOWN_ROUNDS: usize = 1_000;
const UNKNOWN_ROUNDS: usize = 3;
/// The nesting that is still followed once the limit was hit, which cuts runaway recursion short.
const NESTING_AFTER_LIMIT: usize = 6;

pub(super) type States = Vec<State>;

pub(super) struct Shell<'a> {
    pub(super) host: &'a Host,
    pub(super) disk: Disk<'a>,
    pub(super) record: Record,
    pub(super) mode: Mode,
    /// The descriptors that are open for reading. Without 0, input is the terminal.
    pub(super) inputs: BTreeMap<i32, Rc<Input>>,
    /// Collects standard output while something wants it.
    pub(super) output: Option<Stream>,
    /// The descriptors that lead to a host, with its URL.
    pub(super) sockets: BTreeMap<i32, Text>,
    pub(super) traps: Vec<Text>,
    pub(super) aliases: BTreeMap<String, Text>,
    /// Counts what makes one round or run differ from the last: lines read, names made up.
    pub(super) serial: usize,
    depth: usize,
    max_depth: usize,
    fuel: usize,
    bytes: usize,
    stopped: bool,
}

/// The circumstances of the commands that are being followed.
#[derive(Clone, Copy, Default)]
pub(super) struct Mode {
    /// They may not run, so what they overwrite may also stay.
    pub(super) uncertain: bool,
    /// They come from a file, which a reason must not quote.
    pub(super) in_file: bool,
    /// They come from a `source`d file, which often holds credentials and never-taken branches.
    pub(super) sourced: bool,
    /// What is not known of their targets is ignored, and not unresolved.
    pub(super) lenient: bool,
    /// They were computed from a file's content, so each of their words is secret.
    pub(super) secret: bool,
    /// They run on another machine, where only hazards matter.
    pub(super) remote: bool,
}

/// The states in which the last command may have had this outcome, and those in which it may not.
fn split(states: States, outcome: bool) -> (States, States) {
    let (mut taken, mut passed) = (Vec::new(), Vec::new());
    for state in states {
        match state.status {
            _ if state.flow != Flow::Onward => passed.push(state),
            Some(status) if status == outcome => taken.push(state),
            Some(_) => passed.push(state),
            None => {
                taken.push(state.clone().with_status(Some(outcome)));
                passed.push(state.with_status(Some(!outcome)));
            }
        }
    }
    (taken, passed)
}

/// Moves the states that leave a loop to `left`, and returns those that go round again.
fn end_round(states: States, left: &mut States) -> States {
    let mut again = Vec::new();
    for state in states {
        match state.flow {
            Flow::Onward | Flow::Continue(0 | 1) => {
                again.push(State { flow: Flow::Onward, ..state })
            }
            Flow::Break(0 | 1) => left.push(State { flow: Flow::Onward, ..state }),
            Flow::Break(loops) => left.push(State { flow: Flow::Break(loops - 1), ..state }),
            Flow::Continue(loops) => left.push(State { flow: Flow::Continue(loops - 1), ..state }),
            Flow::Return | Flow::Exit => left.push(state),
        }
    }
    *left = join(std::mem::take(left));
    join(again)
}

impl<'a> Shell<'a> {
    pub(super) fn new(host: &'a Host, budget: &'a Budget) -> Self {
        Self {
            host,
            disk: Disk::new(budget),
            record: Record::default(),
            mode: Mode::default(),
            inputs: BTreeMap::new(),
            output: None,
            sockets: BTreeMap::new(),
            traps: Vec::new(),
            aliases: BTreeMap::new(),
            serial: 0,
            depth: 0,
            max_depth: MAX_NESTING + 2,
            fuel: FUEL,
            bytes: 0,
            stopped: false,
        }
    }

    /// Whether there is time and memory left. Once there is not, the rest is unresolved.
    pub(super) fn proceeds(&mut self) -> bool {
        if !self.stopped {
            let cause = match self.disk.budget.check_time() {
                Err(exhausted) => exhausted.to_string(),
                Ok(()) if self.bytes > MAX_BYTES => "it expands to too much text".to_owned(),
                Ok(()) => return true,
            };
            self.passed_limit(&cause);
            self.stopped = true;
        }
        false
    }

    /// Accounts for expanded text, and tells whether there was room for it.
    pub(super) fn spend(&mut self, bytes: usize) -> bool {
        self.bytes = self.bytes.saturating_add(bytes);
        self.bytes <= MAX_BYTES || self.proceeds()
    }

    /// Whether one more round of a loop or call is followed.
    pub(super) fn may_repeat(&mut self) -> bool {
        if self.fuel == 0 {
            self.passed_limit("its loops and calls run too many commands");
        }
        self.fuel > 0 && self.proceeds()
    }

    pub(super) fn burn(&mut self) {
        self.fuel = self.fuel.saturating_sub(usize::from(self.depth > 1));
    }

    /// Runs `inner` one level deeper, unless that is too deep.
    pub(super) fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth >= self.max_depth {
            self.max_depth = NESTING_AFTER_LIMIT;
            self.passed_limit(TOO_DEEP);
            return None;
        }
        self.depth += 1;
        let result = inner(self);
        self.depth -= 1;
        Some(result)
    }

    pub(super) fn in_mode<T>(&mut self, mode: Mode, inner: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.mode, mode);
        let result = inner(self);
        self.mode = outer;
        result
    }

    pub(super) fn print(&mut self, stream: &Stream) {
        if let Some(output) = &mut self.output {
            output.append(stream);
        }
    }

    /// What `inner` prints.
    pub(super) fn capture<T>(&mut self, inner: impl FnOnce(&mut Self) -> T) -> (T, Stream) {
        let outer = self.output.replace(Stream::default());
        let result = inner(self);
        (result, std::mem::replace(&mut self.output, outer).unwrap_or_default())
    }

    /// Runs `inner` with `stream` as its standard input.
    pub(super) fn fed<T>(&mut self, stream: Stream, inner: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.inputs.clone();
        self.inputs.insert(0, Input::new(stream));
        let result = inner(self);
        self.inputs = outer;
        result
    }

    /// Runs `inner` as one of several possibilities, if `uncertain`.
    pub(super) fn perhaps<T>(&mut self, uncertain: bool, inner: impl FnOnce(&mut Self) -> T) -> T {
        if !uncertain {
            return inner(self);
        }
        let mode = Mode { uncertain, ..self.mode };
        let (result, printed) = self.capture(|shell| shell.in_mode(mode, inner));
        if !printed.is_empty() {
            self.print(&printed.loosened());
        }
        result
    }

    /// Runs `inner` as a process of its own, which ends with its traps.
    pub(super) fn process(&mut self, inner: impl FnOnce(&mut Self) -> States) {
        let outer = (std::mem::take(&mut self.traps), self.inputs.clone());
        let ended = self.nested(inner).unwrap_or_default();
        for action in std::mem::replace(&mut self.traps, outer.0) {
            for state in &ended {
                self.evaluate(&action, State { flow: Flow::Onward, ..state.clone() });
            }
        }
        self.inputs = outer.1;
    }

    pub(super) fn subshell(&mut self, body: &Node, state: &State) {
        self.process(|shell| shell.run(body, vec![state.clone()]));
    }

    pub(super) fn run(&mut self, node: &Node, states: States) -> States {
        let (live, mut ended): (States, States) =
            states.into_iter().partition(|state| state.flow == Flow::Onward);
        if live.is_empty() {
            if let Some(state) = ended.first() {
                self.untaken(node, state);
            }
        } else if self.proceeds() {
            ended.extend(self.step(node, live));
        }
        join(ended)
    }

    /// A branch that cannot be reached is judged all the same, but changes nothing.
    fn untaken(&mut self, node: &Node, state: &State) {
        if !self.mode.sourced && self.proceeds() {
            let state = State { flow: Flow::Onward, ..state.imagined() };
            let mode = Mode { uncertain: true, lenient: true, ..self.mode };
            self.capture(|shell| shell.in_mode(mode, |shell| shell.step(node, vec![state])));
        }
    }

    fn step(&mut self, node: &Node, states: States) -> States {
        match node {
            Node::Simple(simple) => self.each(states, |shell, state| shell.simple(simple, state)),
            Node::List(nodes) => nodes.iter().fold(states, |states, node| self.run(node, states)),
            Node::Chain(first, rest) => {
                let mut states = self.run(first, states);
                for (outcome, node) in rest {
                    let (taken, passed) = split(states, *outcome);
                    states = join([self.branch(node, taken, &passed), passed].concat());
                }
                states
            }
            Node::Not(node) => {
                let negate = |state: State| State { status: state.status.map(|ok| !ok), ..state };
                self.run(node, states).into_iter().map(negate).collect()
            }
            Node::Pipeline(stages) => self.each(states, |shell, state| {
                shell.pipeline(stages, &state);
                vec![state.with_status(None)]
            }),
            Node::Subshell(body) => self.each(states, |shell, state| {
                shell.subshell(body, &state);
                vec![state.with_status(None)]
            }),
            Node::Arithmetic(word) => self.each(states, |shell, mut state| {
                let value = shell.arithmetic(word, &mut state);
                vec![state.with_status(value.map(|value| value != 0))]
            }),
            Node::Function(name, body) => self.each(states, |shell, mut state| {
                let function = Function { body: body.clone(), mode: shell.mode };
                Rc::make_mut(&mut state.functions).insert(name.clone(), function);
                vec![state]
            }),
            Node::Redirected(body, redirects) => self.each(states, |shell, state| {
                shell.redirected(redirects, state, |shell, state| shell.run(body, vec![state]))
            }),
            Node::Invalid(cause) => {
                self.passed_limit(cause);
                states
            }
            Node::If(..) | Node::For { .. } | Node::Loop(_) | Node::Case(..) => {
                self.nested(|shell| shell.control(node, states.clone())).unwrap_or(states)
            }
        }
    }

    fn control(&mut self, node: &Node, states: States) -> States {
        match node {
            Node::If(branches, otherwise) => self.choose(branches, otherwise.as_deref(), states),
            Node::Loop(repeated) => self.repeat(repeated, states),
            Node::For { name, words, body } => {
                self.each(states, |shell, state| shell.iterate(name, words.as_deref(), body, state))
            }
            Node::Case(word, arms) => {
                self.each(states, |shell, state| shell.case(word, arms, state))
            }
            _ => states,
        }
    }

    fn each(&mut self, states: States, mut run: impl FnMut(&mut Self, State) -> States) -> States {
        self.perhaps(states.len() > 1, |shell| {
            states.into_iter().flat_map(|state| run(shell, state)).collect()
        })
    }

    /// Runs a branch in the states that take it. `others` are those that go elsewhere.
    fn branch(&mut self, node: &Node, taken: States, others: &[State]) -> States {
        if taken.is_empty() {
            others.iter().take(1).for_each(|state| self.untaken(node, state));
            return taken;
        }
        self.perhaps(!others.is_empty(), |shell| shell.run(node, taken))
    }

    fn pipeline(&mut self, stages: &[Node], state: &State) {
        let Some((first, rest)) = stages.split_first() else { return };
        let ((), mut flowing) = self.capture(|shell| shell.subshell(first, state));
        for stage in rest {
            flowing = self.capture(|shell| shell.fed(flowing, |s| s.subshell(stage, state))).1;
        }
        self.print(&flowing);
    }

    fn choose(&mut self, branches: &[(Node, Node)], last: Option<&Node>, states: States) -> States {
        let (mut done, mut left) = (Vec::new(), states);
        for (condition, body) in branches {
            let (taken, passed) = split(self.branch(condition, left, &done), true);
            let after = self.branch(body, taken, &[done.as_slice(), &passed].concat());
            (done, left) = (join([done, after].concat()), passed);
        }
        let after = match last {
            Some(body) => self.branch(body, left, &done),
            None => left.into_iter().map(|state| state.with_status(Some(true))).collect(),
        };
        [done, after].concat()
    }

    fn case(&mut self, word: &Word, arms: &[Arm], mut state: State) -> States {
        let subject = self.text(word, &mut state);
        let (mut done, mut falling) = (Vec::new(), Vec::new());
        let mut unmatched = true;
        for arm in arms {
            let tests = arm.patterns.iter().map(|word| self.matches(&subject, word, &mut state));
            let tests: Vec<Option<bool>> = tests.collect();
            let mut taken = std::mem::take(&mut falling);
            if unmatched && tests.iter().any(|test| *test != Some(false)) {
                taken.push(state.clone());
            }
            unmatched &= arm.falls_through || !tests.contains(&Some(true));
            let certain = !taken.is_empty() && !unmatched && done.is_empty();
            let others = if certain { &[] } else { std::slice::from_ref(&state) };
            let after = self.branch(&arm.body, taken, others);
            if arm.falls_through {
                falling.clone_from(&after);
            }
            done = join([done, after].concat());
        }
        done.extend(unmatched.then_some(state));
        done
    }

    fn iterate(
        &mut self,
        name: &str,
        words: Option<&[Word]>,
        body: &Node,
        mut state: State,
    ) -> States {
        let values = match words {
            Some(words) => self.commands(words, &mut state).concat(),
            None => state.positional().to_vec(),
        };
        if values.is_empty() {
            state.set(name, Text::default());
            self.untaken(body, &state);
        }
        let (mut states, mut left) = (vec![state], Vec::new());
        for value in values {
            if states.is_empty() || !self.may_repeat() {
                break;
            }
            states.iter_mut().for_each(|state| state.set(name, value.clone()));
            states = end_round(self.run(body, states), &mut left);
        }
        [states, left].concat()
    }

    /// Follows rounds until nothing changes, then once more with all that changed as unknown.
    fn repeat(&mut self, repeated: &Loop, mut states: States) -> States {
        let mut left = Vec::new();
        let (mut rounds, mut guesses) = (0, 0);
        while !states.is_empty() && self.may_repeat() {
            let (before, serial) = (states.clone(), self.serial);
            let (taken, passed) =
                split(self.run(&repeated.condition, states), repeated.proceeds_on);
            let known = passed.is_empty() && left.is_empty();
            let is_over = rounds > 0 && taken.is_empty();
            let after = if is_over { taken } else { self.branch(&repeated.body, taken, &passed) };
            left.extend(passed);
            states = end_round(after, &mut left);
            if let Some(step) = &repeated.step {
                states = self.run(step, states);
            }
            rounds += 1;
            guesses += usize::from(!known && serial == self.serial);
            let settled = states == before && serial == self.serial;
            if settled || rounds > KNOWN_ROUNDS || guesses > UNKNOWN_ROUNDS {
                break;
            }
            if rounds == KNOWN_ROUNDS || guesses == UNKNOWN_ROUNDS {
                states = widened([before, states].concat()).into_iter().collect();
            }
        }
        [left, states].concat()
    }

    pub(super) fn call(&mut self, function: &Function, arguments: &[Text], state: State) -> States {
        let mut inner = State { hidden: Vec::new(), ..state.clone() };
        inner.set_positional(arguments);
        let Mode { in_file, sourced, secret, .. } = function.mode;
        let (in_file, lenient) = (in_file || self.mode.in_file, sourced || self.mode.lenient);
        let mode = Mode { in_file, sourced, lenient, secret, ..self.mode };
        let run = |shell: &mut Self| shell.in_mode(mode, |s| s.run(&function.body, vec![inner]));
        let Some(mut states) = self.may_repeat().then(|| self.nested(run)).flatten() else {
            return vec![state.with_status(None)];
        };
        for after in &mut states {
            for (name, variable) in std::mem::take(&mut after.hidden).into_iter().rev() {
                after.restore(&name, variable);
            }
            (after.hidden, after.arguments) = (state.hidden.clone(), state.arguments.clone());
            after.flow = if after.flow == Flow::Exit { Flow::Exit } else { Flow::Onward };
        }
        states
    }
}
