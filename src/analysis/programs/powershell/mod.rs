//! PowerShell, interpreted as Bash is: every branch is followed, and nothing is run.
//!
//! It has values of its own, since its pipelines carry objects. Files, programs, secrets and
//! effects are the [`Shell`]'s, and a cmdlet is a line of `cmdlets.txt`.

mod binding;
mod calls;
mod cmdlets;
mod control;
mod evaluate;
mod files;
mod items;
mod launch;
mod loops;
mod members;
mod objects;
mod operators;
mod pipelines;
mod selection;
mod strings;
mod syntax;
mod value;
mod variables;
mod web;

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};

use self::binding::Given;
pub(super) use self::launch::{launch, run_source};
use self::operators::Patterns;
use self::syntax::{Block, Course};
use self::value::Value;
use super::prelude::*;
use crate::analysis::shell::{Mode, Shell, ShellState};

/// One PowerShell process, while it is followed.
struct Session<'a, 's> {
    shell: &'a mut Shell<'s>,
    process: &'a mut Process,
}

#[derive(Default)]
struct Process {
    scope: Scope,
    /// Collects the objects that are put out, while something wants them.
    output: Option<Vec<Value>>,
    patterns: Rc<Patterns>,
    /// Where it was started. The paths of .NET calls start here, whatever `Set-Location` says.
    start: Rc<Text>,
    /// Some path has left the loop or function that the others go on with.
    has_parted: bool,
    /// How many lines have been spelled out.
    lines: Cell<usize>,
    /// The functions that are running, by their addresses.
    callers: Vec<*const Block>,
}

/// All that a branch may change.
#[derive(Clone, Default)]
struct Scope {
    /// The directory and the environment.
    state: ShellState,
    /// By their names in lower case, as are functions and aliases.
    variables: Rc<BTreeMap<String, Value>>,
    /// The variables whose change the caller of a function sees.
    shared: Rc<BTreeSet<String>>,
    functions: Rc<BTreeMap<String, Routine>>,
    aliases: Rc<BTreeMap<String, Text>>,
    course: Course,
}

#[derive(Clone)]
struct Routine {
    block: Rc<Block>,
    /// That of the source that defined it.
    mode: Mode,
}

impl Process {
    fn new(state: ShellState) -> Self {
        let start = state.cwd.clone();
        Self { scope: Scope { state, ..Scope::default() }, start, ..Self::default() }
    }
}

impl Session<'_, '_> {
    /// Puts an object out, or each of a list.
    fn emit(&mut self, value: &Value) {
        match &mut self.process.output {
            Some(output) => {
                output.extend_from_slice(value.elements());
                if let Err(exceeded) = limits::WORDS.check(output.len()) {
                    *output = vec![Value::beyond(output, exceeded)];
                }
            }
            None => self.shell.print(&value.stream()),
        }
    }

    /// What `inner` puts out.
    fn collect(&mut self, inner: impl FnOnce(&mut Self)) -> Vec<Value> {
        let outer = self.process.output.replace(Vec::new());
        inner(self);
        // Each collection inside has put this one back, so it is there.
        std::mem::replace(&mut self.process.output, outer).unwrap_or_default()
    }

    fn in_mode<T>(&mut self, mode: Mode, inner: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.shell.mode, mode);
        let result = inner(self);
        self.shell.mode = outer;
        result
    }

    /// Follows a part of the syntax, unless that is too deep or the time is up.
    fn framed<T>(&mut self, inner: impl FnOnce(&mut Session) -> T) -> Option<T> {
        // The target of `++` or `+=` is followed twice, so nested ones double the work.
        if !self.shell.proceeds() {
            return None;
        }
        let process = &mut *self.process;
        self.shell.framed(|shell| inner(&mut Session { shell, process }))
    }

    /// Lets `inner` act as a program does, and keeps the directory and variables that it leaves.
    fn acting<T>(&mut self, inner: impl FnOnce(&mut Run) -> T) -> T {
        let mut run = Run::new(self.shell, std::mem::take(&mut self.process.scope.state), "");
        let result = inner(&mut run);
        self.process.scope.state = run.state;
        result
    }

    /// A loop over the lines of many files would use up the time, so past a limit they are unknown.
    fn spelled(&self, value: &Value) -> Value {
        if !value.leaves().iter().any(|leaf| matches!(leaf, Value::Lines(_))) {
            return value.spelled(&self.shell.overlay);
        }
        if let Err(exceeded) = limits::SPELLED_LINES.check(self.process.lines.get()) {
            return Value::beyond(std::slice::from_ref(value), exceeded);
        }
        let spelled = value.spelled(&self.shell.overlay);
        self.process.lines.update(|count| count + spelled.elements().len());
        spelled
    }
}
