//! Statements and branches. Each branch is followed, and the scopes are merged where they meet.

use super::operators::{Operator, Test, captures};
use super::syntax::{Body, Course, Statement, Switch};
use super::{Routine, Scope, Session, Value, files};
use crate::analysis::programs::prelude::*;
use crate::analysis::shell::{Mode, widened};

impl Session<'_, '_> {
    pub(super) fn statements(&mut self, body: &[Statement]) {
        for (index, statement) in body.iter().enumerate() {
            if self.process.scope.course != Course::Onward {
                let rest = body.split_at(index).1;
                // One by one, since each of them may leave too.
                for statement in rest {
                    self.untaken(|session| session.statement(statement));
                }
                return;
            }
            if !self.shell.proceeds() {
                return;
            }
            self.statement(statement);
        }
    }

    pub(super) fn statement(&mut self, statement: &Statement) {
        self.framed(|session| session.follow(statement));
    }

    fn follow(&mut self, statement: &Statement) {
        match statement {
            Statement::Pipeline(pipeline) => self.pipeline(pipeline),
            Statement::Chain(pipelines) => self.chain(pipelines),
            Statement::Assign(assignment) => _ = self.assignment(assignment),
            Statement::If(branches, otherwise) => self.choose(branches, otherwise),
            Statement::Switch(switch) => self.switch(switch),
            Statement::ForEach(name, values, body) => {
                let values = self.value_of(values);
                self.for_each(name, &values, &mut |session| session.statements(body));
            }
            Statement::Loop(repeated) => self.repeat(repeated),
            Statement::Try(body, handlers, last) => self.attempt(body, handlers, last),
            Statement::Function(name, block) => {
                let routine = Routine { block: block.clone(), mode: self.shell.mode };
                Rc::make_mut(&mut self.process.scope.functions).insert(name.clone(), routine);
            }
            Statement::Leave(course, value) => {
                if let Some(value) = value {
                    self.statement(value);
                }
                self.process.scope.course = *course;
            }
        }
    }

    /// Follows a branch that is not reached. It is judged all the same, but changes nothing.
    pub(super) fn untaken(&mut self, inner: impl FnOnce(&mut Self)) {
        if !self.shell.proceeds() {
            return;
        }
        let (before, has_parted) = (self.process.scope.clone(), self.process.has_parted);
        let mode = Mode { uncertain: true, untaken: true, lenient: true, ..self.shell.mode };
        self.process.scope.course = Course::Onward;
        self.collect(|session| session.in_mode(mode, inner));
        (self.process.scope, self.process.has_parted) = (before, has_parted);
    }

    /// Follows `inner` as one of several possibilities.
    pub(super) fn uncertainly(&mut self, inner: impl FnOnce(&mut Self)) {
        let first = self.process.output.as_ref().map_or(0, Vec::len);
        self.in_mode(Mode { uncertain: true, ..self.shell.mode }, inner);
        for value in self.process.output.iter_mut().flatten().skip(first) {
            *value = std::mem::take(value).maybe();
        }
    }

    /// The same on a copy of the scope, which is returned.
    fn aside(&mut self, inner: impl FnOnce(&mut Self)) -> Scope {
        let before = self.process.scope.clone();
        self.uncertainly(inner);
        std::mem::replace(&mut self.process.scope, before)
    }

    /// Follows `inner`, which runs if `condition` holds.
    pub(super) fn perhaps(&mut self, condition: Option<bool>, inner: impl FnOnce(&mut Self)) {
        match condition {
            Some(true) => inner(self),
            Some(false) => self.untaken(inner),
            None => {
                let other = self.aside(inner);
                self.merge(other);
            }
        }
    }

    /// Makes the scope one that covers `other` too.
    fn merge(&mut self, other: Scope) {
        let scope = &mut self.process.scope;
        if other.course == Course::Exit {
            return;
        }
        if scope.course == Course::Exit {
            *scope = other;
            return;
        }
        self.process.has_parted |= scope.course.max(other.course) >= Course::Break;
        scope.course = scope.course.min(other.course);
        if !Rc::ptr_eq(&scope.variables, &other.variables) {
            for (name, theirs) in other.variables.iter() {
                let ours = scope.variables.get(name);
                if !ours.is_some_and(|ours| ours.is_same(theirs)) {
                    let both = covering(ours, theirs);
                    Rc::make_mut(&mut scope.variables).insert(name.clone(), both);
                }
            }
        }
        if scope.shared != other.shared {
            Rc::make_mut(&mut scope.shared).extend(other.shared.iter().cloned());
        }
        for (name, routine) in other.functions.iter() {
            if !scope.functions.contains_key(name) {
                Rc::make_mut(&mut scope.functions).insert(name.clone(), routine.clone());
            }
        }
        if scope.state != other.state {
            let states = vec![std::mem::take(&mut scope.state), other.state];
            scope.state = widened(states, None).unwrap_or_default();
        }
    }

    fn choose(&mut self, branches: &[(Statement, Body)], otherwise: &[Statement]) {
        let (mut others, mut is_decided) = (Vec::new(), false);
        for (condition, body) in branches {
            if is_decided {
                self.untaken(|session| {
                    session.value_of(condition);
                    session.statements(body);
                });
                continue;
            }
            match self.value_of(condition).truth() {
                Some(false) => self.untaken(|session| session.statements(body)),
                None => others.push(self.aside(|session| session.statements(body))),
                Some(true) => {
                    self.last_branch(body, others.is_empty());
                    is_decided = true;
                }
            }
        }
        if is_decided {
            self.untaken(|session| session.statements(otherwise));
        } else {
            self.last_branch(otherwise, others.is_empty());
        }
        for other in others {
            self.merge(other);
        }
    }

    fn last_branch(&mut self, body: &[Statement], is_only: bool) {
        if is_only {
            self.statements(body);
        } else {
            self.uncertainly(|session| session.statements(body));
        }
    }

    fn switch(&mut self, switch: &Switch) {
        let mut subjects = self.value_of(&switch.subject);
        if switch.reads_file {
            subjects = self.acting(|run| files::content(run, &subjects)).into();
        }
        let outer = self.variable("_");
        self.for_each("_", &subjects, &mut |session| {
            let mut is_unmatched = Value::Bool(true);
            for (pattern, body) in &switch.clauses {
                let matches = match pattern {
                    Some(pattern) => {
                        let pattern = session.evaluate(pattern);
                        session.clause_matches(switch.test, &pattern)
                    }
                    None => is_unmatched.truth(),
                };
                let misses = matches.map(|matches| !matches).into();
                is_unmatched =
                    Operator::And.apply(&is_unmatched, &misses, &session.process.patterns);
                let has_left = session.process.scope.course != Course::Onward;
                session.perhaps(if has_left { Some(false) } else { matches }, |it| {
                    it.statements(body)
                });
            }
        });
        self.set("_", outer);
    }

    fn clause_matches(&mut self, test: Operator, pattern: &Value) -> Option<bool> {
        let subject = self.variable("_");
        match pattern {
            Value::Block(block) => self.applied(block, &subject).truth(),
            _ => self.operate(&subject, test, pattern).truth(),
        }
    }

    /// Applies an operator, and notes what `-match` has found.
    pub(super) fn operate(&mut self, left: &Value, operator: Operator, right: &Value) -> Value {
        let (left, right) = (self.spelled(&left.as_strings()), self.spelled(right));
        let result = operator.apply(&left, &right, &self.process.patterns);
        if let Operator::Compare { test: Test::Match, folds_case, is_negated } = operator
            && !matches!(left, Value::List(_))
            && result.truth() != Some(is_negated)
        {
            let regex = self.process.patterns.regex(&right.text(), folds_case);
            self.set("matches", captures(&left.text(), regex.as_deref()));
        }
        if let Value::Text(text) = &result {
            self.shell.spend(text.len());
        }
        result
    }

    fn attempt(&mut self, body: &[Statement], handlers: &[Body], last: &[Statement]) {
        let before = self.process.scope.clone();
        self.statements(body);
        if !handlers.is_empty() && self.process.scope.course == Course::Exit {
            self.process.scope.course = Course::Onward;
        }
        for handler in handlers {
            let handled = self.aside(|session| {
                session.process.scope.course = before.course;
                session.set("_", Value::plain());
                session.statements(handler);
                session.set("_", before.variables.get("_").cloned().unwrap_or_default());
            });
            self.merge(handled);
        }
        let course = std::mem::take(&mut self.process.scope.course);
        self.statements(last);
        self.process.scope.course = self.process.scope.course.max(course);
    }
}

/// A variable after two branches. A list that one of them has added to stays one list.
fn covering(ours: Option<&Value>, theirs: &Value) -> Value {
    let (Some(Value::List(a)), Value::List(b)) = (ours, theirs) else {
        return Value::either([ours.cloned().unwrap_or_default(), theirs.clone()]);
    };
    let shared = a.values.iter().zip(&b.values).take_while(|(a, b)| a.is_same(b)).count();
    let others = a.values.iter().skip(shared).chain(b.values.iter().skip(shared));
    let start = a.values.iter().take(shared).cloned();
    Value::list(start.chain(others.map(|value| value.clone().maybe())).collect())
}
