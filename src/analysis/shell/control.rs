//! Control flow: follows every branch of a command, keeping one state for each path.

use std::rc::Rc;

use super::state::{Course, Routine, join, scalar, widened};
use super::syntax::{Arm, ForEach, Illegible, Loop, Node, Sign, Word};
use super::{Mode, Shell, ShellState, States, Text, Wildcard, choices, forks};
use crate::model::Hazard;
use crate::system::limits::shell as limits;

/// The states in which the last command may have had this outcome, and those in which it may not.
fn split(states: States, outcome: bool) -> (States, States) {
    let (mut taken, mut passed) = (Vec::new(), Vec::new());
    for state in states {
        match state.status {
            _ if state.flow != Course::Onward => passed.push(state),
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
        let (flow, list) = match state.flow {
            Course::Onward | Course::Continue(0 | 1) => (Course::Onward, &mut again),
            Course::Break(0 | 1) => (Course::Onward, &mut *left),
            Course::Break(loops) => (Course::Break(loops - 1), &mut *left),
            Course::Continue(loops) => (Course::Continue(loops - 1), &mut *left),
            Course::Return | Course::Exit => (state.flow, &mut *left),
        };
        list.push(ShellState { flow, ..state });
    }
    *left = join(std::mem::take(left));
    join(again)
}

impl Shell<'_> {
    pub(super) fn run(&mut self, node: &Node, states: States) -> States {
        let (live, mut ended): (States, States) =
            states.into_iter().partition(|state| state.flow == Course::Onward);
        if live.is_empty() {
            // It is ruled out only if each path has chosen to leave.
            self.untaken(node, ended.iter().min_by_key(|state| state.chose_to_exit));
        } else if self.proceeds() {
            ended.extend(self.step(node, live));
        }
        join(ended)
    }

    /// A branch that cannot be reached is judged all the same, but changes nothing.
    fn untaken(&mut self, node: &Node, state: Option<&ShellState>) {
        if let Some(state) = state
            && !self.mode.sourced
            && self.proceeds()
        {
            let state = ShellState { flow: Course::Onward, ..state.imagined() };
            let ruled_out = self.mode.ruled_out || state.chose_to_exit;
            let mode =
                Mode { uncertain: true, untaken: true, lenient: true, ruled_out, ..self.mode };
            self.capture(|shell| shell.in_mode(mode, |shell| shell.step(node, vec![state])));
        }
    }

    /// Past a limit on depth, the states stay as they are.
    fn step(&mut self, node: &Node, mut states: States) -> States {
        let follow = |shell: &mut Self| states = shell.follow(node, std::mem::take(&mut states));
        if matches!(node, Node::If(..) | Node::For(_) | Node::Loop(_) | Node::Case(..)) {
            self.framed(|shell| shell.nested(follow));
        } else {
            self.framed(follow);
        }
        states
    }

    fn follow(&mut self, node: &Node, states: States) -> States {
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
                let mut states = self.run(node, states);
                self.recorder.is_negated ^= true;
                for state in &mut states {
                    state.status = state.status.map(|succeeded| !succeeded);
                }
                states
            }
            Node::Pipeline(stages) => {
                self.each(states, |shell, state| shell.pipeline(stages, state))
            }
            Node::Subshell(body) | Node::Background(body) => self.each(states, |shell, state| {
                shell.subshell(body, &state);
                vec![state.with_status(None)]
            }),
            Node::Arithmetic(word) => self.each(states, |shell, mut state| {
                let value = shell.arithmetic(word, &mut state);
                vec![state.with_status(value.map(|value| value != 0))]
            }),
            Node::Function(name, body) => self.each(states, |shell, mut state| {
                let function = Routine { body: body.clone(), mode: shell.mode };
                if name == "command_not_found_handle" {
                    shell.untaken(body, Some(&state));
                }
                Rc::make_mut(&mut state.functions).insert(name.clone(), function);
                vec![state]
            }),
            Node::Redirected(body, redirects) => self.each(states, |shell, state| {
                shell.redirected(redirects, state, |shell, state| shell.run(body, vec![state]))
            }),
            Node::Invalid(cause) => {
                match cause {
                    Illegible::Syntax(cause) => {
                        self.note_refusal();
                        self.unreadable(cause);
                    }
                    Illegible::Limit(exceeded) => self.passed_limit(*exceeded),
                }
                states
            }
            Node::Always(first, second) => {
                let states = self.run(first, states);
                self.each(states, |shell, state| shell.clean_up(second, state))
            }
            Node::If(branches, otherwise) => self.choose(branches, otherwise.as_deref(), states),
            Node::Loop(repeated) => self.repeat(repeated, states),
            Node::For(each) => self.each(states, |shell, state| shell.iterate(each, state)),
            Node::Case(word, arms) => {
                self.each(states, |shell, state| shell.case(word, arms, state))
            }
        }
    }

    fn each(&mut self, states: States, run: impl Fn(&mut Self, ShellState) -> States) -> States {
        self.perhaps(states.len() > 1, |shell| {
            states.into_iter().flat_map(|state| run(shell, state)).collect()
        })
    }

    /// Runs a branch in the states that take it. `others` are those that go elsewhere.
    pub(super) fn branch(&mut self, node: &Node, taken: States, others: &[ShellState]) -> States {
        if taken.is_empty() {
            self.untaken(node, others.first());
            return taken;
        }
        self.perhaps(!others.is_empty(), |shell| shell.run(node, taken))
    }

    /// Runs `body` also for a state that is on its way out, and then lets that go on.
    fn clean_up(&mut self, body: &Node, state: ShellState) -> States {
        let (flow, status) = (state.flow, state.status);
        let states = self.run(body, vec![ShellState { flow: Course::Onward, ..state }]);
        states.into_iter().map(|it| ShellState { flow: it.flow.max(flow), status, ..it }).collect()
    }

    fn pipeline(&mut self, stages: &[Node], state: ShellState) -> States {
        let [first, between @ .., last] = stages else { return vec![state] };
        // zsh keeps what the last stage reads, and pipes output that is also redirected.
        let diverts = |stage: &Node| matches!(stage, Node::Simple(it) if it.files_on(1) > 0);
        if forks::name(last) == Some("read") || diverts(first) || between.iter().any(diverts) {
            self.note(Sign::Meaning);
        }
        let mut flowing = self.output_of(first, &state);
        for stage in between {
            flowing = self.fed(flowing, |shell| shell.output_of(stage, &state));
        }
        if state.options.lastpipe || self.is_zsh() {
            return self.fed(flowing, |shell| shell.run(last, vec![state]));
        }
        self.fed(flowing, |shell| shell.subshell(last, &state));
        vec![state.with_status(None)]
    }

    fn choose(&mut self, branches: &[(Node, Node)], last: Option<&Node>, states: States) -> States {
        let (mut done, mut left) = (Vec::new(), states);
        let mut by_values = true;
        for (condition, body) in branches {
            by_values &= choices::compares_values(condition);
            let (taken, passed) = split(self.branch(condition, left, &done), true);
            let others = [done.as_slice(), &passed].concat();
            let after = self.chosen_branch(body, taken, &others, by_values);
            (done, left) = (join([done, after].concat()), passed);
        }
        let after = match last {
            Some(body) => self.chosen_branch(body, left, &done, by_values),
            None => left.into_iter().map(|state| state.with_status(Some(true))).collect(),
        };
        [done, after].concat()
    }

    fn case(&mut self, word: &Word, arms: &[Arm], mut state: ShellState) -> States {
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
            let after = self.chosen_branch(&arm.body, taken, others, true);
            if arm.falls_through {
                falling.clone_from(&after);
            }
            done = join([done, after].concat());
        }
        if unmatched {
            done.push(state);
        }
        done
    }

    /// Whether `subject` matches the pattern `word`, if that is known.
    fn matches(&mut self, subject: &Text, word: &Word, state: &mut ShellState) -> Option<bool> {
        let pattern = self.pattern(word, state);
        let pattern = Wildcard::exact(pattern.exact()?, state.options.nocasematch)?;
        if word.bare() == Some("*") { Some(true) } else { Some(pattern.matches(subject.exact()?)) }
    }

    fn iterate(&mut self, each: &ForEach, mut state: ShellState) -> States {
        let mut values = match &each.words {
            Some(words) => self.commands(words, &mut state).concat(),
            None => state.positional().to_vec(),
        };
        if each.chooses {
            values = vec![Text::any_of(&values)];
        } else if values.is_empty() {
            state.set(&each.name, Text::default());
            self.untaken(&each.body, Some(&state));
        }
        let (mut states, mut left) = (vec![state], Vec::new());
        for round in values.chunks(1 + each.further_names.len()) {
            if states.is_empty() || !self.may_repeat() {
                break;
            }
            for (index, name) in std::iter::once(&each.name).chain(&each.further_names).enumerate()
            {
                for state in &mut states {
                    state.set(name, round.get(index).cloned().unwrap_or_default());
                }
            }
            states = end_round(self.run(&each.body, states), &mut left);
        }
        [states, left].concat()
    }

    /// Follows rounds until nothing changes, then once more with all that changed as unknown.
    fn repeat(&mut self, repeated: &Loop, mut states: States) -> States {
        if forks::is_flood(repeated) {
            self.hazard_of(Hazard::SystemDisrupt, "starting processes without end".to_owned());
        }
        let mut left = Vec::new();
        let (mut rounds, mut guesses) = (0, 0);
        while !states.is_empty() && self.may_repeat() {
            let (before, serial) = (states.clone(), self.serial);
            let mode = Mode { repeats: true, ..self.mode };
            let tested = self.in_mode(mode, |shell| shell.run(&repeated.condition, states));
            let (taken, passed) = split(tested, repeated.proceeds_on);
            let known = passed.is_empty() && left.is_empty();
            let is_over = rounds > 0 && taken.is_empty();
            let after = if is_over { taken } else { self.branch(&repeated.body, taken, &passed) };
            left.extend(passed);
            states = end_round(after, &mut left);
            if let Some(step) = &repeated.step {
                states = self.run(step, states);
            }
            rounds += 1;
            if !known && serial == self.serial {
                guesses += 1;
            }
            let settled = states == before && serial == self.serial;
            if settled || rounds > limits::ROUNDS.most() || guesses > limits::GUESSED_ROUNDS {
                break;
            }
            if rounds == limits::ROUNDS.most() || guesses == limits::GUESSED_ROUNDS {
                let exceeded = limits::ROUNDS.check(rounds + 1).err();
                states = widened([before, states].concat(), exceeded).into_iter().collect();
            }
        }
        [left, states].concat()
    }

    /// `words` are the function's name and its arguments.
    pub(super) fn call(&mut self, callee: &Routine, words: &[Text], state: ShellState) -> States {
        let Some((name, arguments)) = words.split_first() else { return vec![state] };
        if forks::is_bomb(name.keyword(), &callee.body) {
            self.hazard_of(Hazard::SystemDisrupt, "a fork bomb".to_owned());
        }
        let hidden = vec![("FUNCNAME".to_owned(), state.own("FUNCNAME").cloned())];
        let mut inner = ShellState { hidden, ..state.clone() };
        inner.restore("FUNCNAME", Some(scalar(name.clone())));
        inner.set_positional(arguments);
        let Mode { shell, in_file, sourced, secret, .. } = callee.mode;
        let (in_file, lenient) = (in_file || self.mode.in_file, sourced || self.mode.lenient);
        let mode = Mode { shell, in_file, sourced, lenient, secret, ..self.mode };
        let run = |shell: &mut Self| shell.run(&callee.body, vec![inner]);
        let Some(mut states) = self.enter(mode, run) else { return vec![state.with_status(None)] };
        for after in &mut states {
            self.spring_traps(after, |signal| signal == "RETURN");
            after.attributes = state.attributes.clone();
            for (name, variable) in std::mem::take(&mut after.hidden).into_iter().rev() {
                after.restore(&name, variable);
            }
            (after.hidden, after.arguments) = (state.hidden.clone(), state.arguments.clone());
            after.resume();
        }
        states
    }
}
