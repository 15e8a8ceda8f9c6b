//! Functions, script blocks, script files, and code that a value holds.

use super::syntax::{self, Block, Course, Fault};
use super::value::decoded;
use super::{Given, Routine, Session, Value, members};
use crate::analysis::programs::prelude::*;
use crate::analysis::shell::Mode;

/// What a function or script finds set, and its caller gets back as it was.
const OWN_VARIABLES: &str = "_ args input psboundparameters";
const SCRIPT_VARIABLES: &str = "psscriptroot pscommandpath myinvocation";

impl Session<'_, '_> {
    /// `None` if nothing of the code is known. What cannot be read is recorded.
    pub(super) fn compile(&mut self, code: &Text) -> Option<Rc<Block>> {
        if !self.shell.is_readable(code) {
            return None;
        }
        if let Err(exceeded) = limits::SOURCE.check(code.len()) {
            self.shell.passed_limit(exceeded);
            return None;
        }
        self.shell.spend(code.len());
        let (mut block, fault) = syntax::parse(code);
        match fault {
            Some(Fault::Syntax) => self.shell.unreadable("it is not valid PowerShell"),
            Some(Fault::Class) => self.shell.unreadable("it defines a PowerShell class"),
            Some(Fault::Limit(exceeded)) => self.shell.passed_limit(exceeded),
            None => {}
        }
        block.written = code.clone();
        Some(Rc::new(block))
    }

    /// Follows a value as code, in the current scope.
    pub(super) fn evaluate_code(&mut self, code: &Text) {
        if let Some(block) = self.compile(code) {
            let input = self.process.scope.variables.get("input").cloned();
            self.in_mode(self.shell.mode.reading(code), |it| {
                it.call(&block, Vec::new(), input, false)
            });
        }
    }

    /// Follows a file. With `is_sourced`, what it defines stays.
    pub(super) fn script(
        &mut self,
        path: &Text,
        arguments: Vec<Given>,
        input: Option<Value>,
        is_sourced: bool,
    ) {
        let found = self.acting(|run| {
            run.act(Op::Execute, path);
            let content = run.shell.script(path, &run.state)?;
            let is_new =
                run.place(path).known().is_some_and(|it| run.shell.overlay.made(it).is_some());
            Some((content, run.state.cwd.child(path), is_new))
        });
        let Some((content, full, is_new)) = found else { return };
        // A virtual environment's own script only sets variables.
        let lower = path.to_lowercase();
        if !is_new
            && ["/scripts/activate.ps1", "/bin/activate.ps1"].iter().any(|it| lower.ends_with(*it))
        {
            return;
        }
        let mut code = decoded(&content, &self.shell.overlay, &limits::SOURCE);
        if content.is_verbatim() && code.is_known() {
            code = code.text.into();
        }
        let outer = self.shell.recorder.origin.clone();
        let lenient = self.shell.mode.lenient || is_sourced;
        self.in_mode(Mode { in_file: true, lenient, ..self.shell.mode }, |session| {
            let Some(block) = session.compile(&code) else { return };
            session.shell.recorder.origin = outer.then(path.as_script());
            session.keeping(SCRIPT_VARIABLES, |session| {
                session.set_script_variables(&full);
                session.call(&block, arguments, input, !is_sourced);
            });
        });
        self.shell.recorder.origin = outer;
        self.resume_after(Course::Exit);
    }

    fn set_script_variables(&mut self, path: &Text) {
        let path = path.with(path.replace("/./", "/"));
        self.set("psscriptroot", members::of_item(&path, "directoryname"));
        let command = ["path", "definition", "source"].map(|key| (key.into(), path.clone().into()));
        self.set("myinvocation", Value::table([("mycommand".into(), Value::table(command))]));
        self.set("pscommandpath", path.into());
    }

    /// Follows `inner`, and then gives the variables of these `names` their values back.
    fn keeping(&mut self, names: &str, inner: impl FnOnce(&mut Self)) {
        let old = |name| (name, self.process.scope.variables.get(name).cloned());
        let kept: Vec<_> = names.split(' ').map(old).collect();
        inner(self);
        let variables = Rc::make_mut(&mut self.process.scope.variables);
        for (name, value) in kept {
            match value {
                Some(value) => variables.insert(name.to_owned(), value),
                None => variables.remove(name),
            };
        }
    }

    pub(super) fn call_function(
        &mut self,
        routine: &Routine,
        arguments: Vec<Given>,
        input: Option<Value>,
        is_scoped: bool,
    ) {
        let outer = self.shell.mode;
        let key = Rc::as_ptr(&routine.block);
        let calls = self.process.callers.iter().filter(|caller| **caller == key).count();
        // The call that a recursive function skips at its base, or may, would never end.
        if (outer.untaken && calls > 0) || (outer.uncertain && calls >= limits::GUESSED_ROUNDS) {
            return;
        }
        let (in_file, lenient) =
            (outer.in_file || routine.mode.in_file, outer.lenient || routine.mode.lenient);
        self.process.callers.push(key);
        self.in_mode(Mode { in_file, lenient, ..outer }, |it| {
            it.call(&routine.block, arguments, input, is_scoped)
        });
        self.process.callers.pop();
    }

    /// With `is_scoped`, the variables that the block sets end with it.
    pub(super) fn call(
        &mut self,
        block: &Block,
        arguments: Vec<Given>,
        input: Option<Value>,
        is_scoped: bool,
    ) {
        if !self.shell.may_repeat() {
            return;
        }
        let (outer, has_parted) = (self.process.scope.variables.clone(), self.process.has_parted);
        let process = &mut *self.process;
        self.shell.nested(|shell| {
            Session { shell, process }
                .keeping(OWN_VARIABLES, |it| it.run_block(block, arguments, input));
        });
        self.resume_after(Course::Return);
        self.process.has_parted = has_parted;
        if is_scoped {
            let scope = &mut self.process.scope;
            let inner = std::mem::replace(&mut scope.variables, outer);
            let shared = scope
                .shared
                .iter()
                .filter_map(|name| Some((name.clone(), inner.get(name)?.clone())));
            Rc::make_mut(&mut scope.variables).extend(shared);
        }
    }

    fn run_block(&mut self, block: &Block, arguments: Vec<Given>, input: Option<Value>) {
        self.bind_parameters(block, arguments);
        self.set("input", input.clone().unwrap_or_default());
        self.statements(&block.begin);
        match (&block.process, input) {
            (Some(body), Some(input)) => self.for_each("_", &input, &mut |session| {
                for parameter in block.parameters.iter().filter(|it| it.is_piped) {
                    let value = session.variable("_");
                    session.set(&parameter.name, value);
                }
                session.statements(body);
                session.resume_after(Course::Return);
            }),
            (Some(body), None) => self.statements(body),
            (None, _) => {}
        }
        self.statements(&block.end);
    }

    fn bind_parameters(&mut self, block: &Block, arguments: Vec<Given>) {
        let (mut bound, mut others) = (Vec::<(Text, Value)>::new(), Vec::new());
        let mut arguments = arguments.into_iter().peekable();
        while let Some(argument) = arguments.next() {
            let (name, attached) = match argument {
                Given::Named(name, attached) => (name, attached),
                Given::Bare(value) | Given::Value(value) => {
                    others.push((true, value));
                    continue;
                }
            };
            let lower = name.to_lowercase();
            let mut known = block.parameters.iter();
            match known
                .clone()
                .find(|it| it.name == lower)
                .or(known.find(|it| it.name.starts_with(&lower)))
            {
                Some(parameter) => {
                    let value = match attached {
                        Some(value) => value,
                        None if parameter.is_switch => Value::Bool(true),
                        None => Given::take_value(&mut arguments).unwrap_or(Value::Bool(true)),
                    };
                    bound.push((parameter.name.as_str().into(), value));
                }
                None if lower == "whatif" && block.can_rehearse => {
                    self.set("whatifpreference", attached.unwrap_or(Value::Bool(true)));
                }
                None => {
                    others.push((false, Text::from(format!("-{name}")).into()));
                    others.extend(attached.map(|value| (false, value)));
                }
            }
        }
        for parameter in &block.parameters {
            let named = bound.iter().find(|(name, _)| name == parameter.name.as_str());
            let free = others.iter().position(|(is_positional, _)| *is_positional);
            let value = match (named, free, &parameter.default) {
                (Some((_, value)), ..) => value.clone(),
                (None, Some(at), _) if !parameter.is_switch => others.remove(at).1,
                (None, _, Some(default)) => self.evaluate(default),
                // In a branch that is not taken, what is missing is what keeps it from running.
                _ if self.shell.mode.untaken => Value::unknown(),
                _ => Value::Null,
            };
            self.set(&parameter.name, value);
        }
        self.set("args", Value::list(others.into_iter().map(|(_, value)| value).collect()));
        self.set("psboundparameters", Value::table(bound));
    }

    /// What a block gives for one object, which it has in `$_`.
    pub(super) fn applied(&mut self, block: &Block, object: &Value) -> Value {
        Value::of(
            self.collect(|session| {
                session.apply_to_each(block, &Value::list(vec![object.clone()]))
            }),
        )
    }

    /// Runs a block in the current scope, for each object.
    pub(super) fn apply_to_each(&mut self, block: &Block, objects: &Value) {
        let process = &mut *self.process;
        self.shell.nested(|shell| {
            Session { shell, process }.keeping("_", |session| {
                session.for_each("_", objects, &mut |session| {
                    session.statements(block.process.as_ref().unwrap_or(&block.end));
                    session.resume_after(Course::Return);
                });
            });
        });
    }
}
