//! Loops, over values that are known and over those that are not.

use super::syntax::{Course, Loop};
use super::{Scope, Session, Value};
use crate::analysis::programs::prelude::*;
use crate::analysis::shell::widened;

impl Session<'_, '_> {
    /// Follows `body` with each of `values` in the variable `name`.
    pub(super) fn for_each(&mut self, name: &str, values: &Value, body: &mut dyn FnMut(&mut Self)) {
        let values = self.spelled(values);
        if values.elements().is_empty() {
            return self.untaken(|session| {
                session.set(name, Value::unknown());
                body(session);
            });
        }
        let has_parted = self.process.has_parted;
        for element in values.elements() {
            // Of several lists that it may be, each element has its round.
            let is_sure = !matches!(element, Value::Either(_));
            let rounds = if is_sure { vec![element] } else { element.leaves() };
            for value in rounds {
                if !self.shell.may_repeat() || self.process.scope.course != Course::Onward {
                    break;
                }
                self.perhaps(if is_sure { Some(true) } else { None }, |session| {
                    session.set(name, value.clone());
                    body(session);
                    session.resume_after(Course::Continue);
                });
            }
        }
        self.resume_after(Course::Break);
        self.process.has_parted = has_parted;
    }

    /// Goes on, unless the statements were left by something that reaches further than `course`.
    pub(super) fn resume_after(&mut self, course: Course) {
        if self.process.scope.course <= course {
            self.process.scope.course = Course::Onward;
        }
    }

    /// Follows rounds until nothing changes, then once more with all that changed as unknown.
    pub(super) fn repeat(&mut self, repeated: &Loop) {
        self.statements(&repeated.start);
        let has_parted = std::mem::take(&mut self.process.has_parted);
        let (mut guesses, mut is_last) = (0, false);
        for round in 0.. {
            let before = self.process.scope.clone();
            let goes_on = match &repeated.condition {
                Some(condition) if round > 0 || !repeated.is_do => {
                    self.value_of(condition).truth().map(|holds| holds != repeated.is_until)
                }
                _ => Some(true),
            };
            if (goes_on == Some(false) && round > 0) || !self.shell.may_repeat() {
                break;
            }
            self.perhaps(goes_on, |session| {
                session.statements(&repeated.body);
                session.resume_after(Course::Continue);
                if session.process.scope.course == Course::Onward {
                    session.statements(&repeated.step);
                }
            });
            let has_left = self.process.scope.course != Course::Onward || goes_on == Some(false);
            if is_last || has_left || !self.has_changed(&before) {
                break;
            }
            guesses += usize::from(goes_on.is_none() || self.process.has_parted);
            is_last = guesses >= limits::GUESSED_ROUNDS || round >= limits::ROUNDS.most();
            if is_last {
                self.widen(before, round + 1);
            }
        }
        self.resume_after(Course::Break);
        self.process.has_parted = has_parted;
    }

    fn has_changed(&self, before: &Scope) -> bool {
        self.process.scope.state != before.state || self.changed(before).next().is_some()
    }

    fn changed<'a>(&'a self, before: &'a Scope) -> impl Iterator<Item = (&'a String, &'a Value)> {
        let is_as_before = |name, now| before.variables.get(name).is_some_and(|it| it.is_same(now));
        self.process.scope.variables.iter().filter(move |(name, now)| !is_as_before(*name, now))
    }

    fn widen(&mut self, before: Scope, rounds: usize) {
        let exceeded = limits::ROUNDS.check(rounds).err();
        let cover = |(name, now): (&String, &Value)| {
            let is_count = now.leaves().iter().all(|it| matches!(it, Value::Number(_)));
            let all = [now.texts(), before.variables.get(name).map_or(Vec::new(), Value::texts)];
            let cover = Text::covering(&all.concat()).beyond(exceeded).into();
            (name.clone(), if is_count { Value::plain() } else { cover })
        };
        let covers: Vec<_> = self.changed(&before).map(cover).collect();
        let scope = &mut self.process.scope;
        Rc::make_mut(&mut scope.variables).extend(covers);
        let states = vec![std::mem::take(&mut scope.state), before.state];
        scope.state = widened(states, exceeded).unwrap_or_default();
    }
}
