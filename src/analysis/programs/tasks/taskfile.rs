//! The tasks of a `Taskfile.yml`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::Value;

use super::super::prelude::*;
use super::super::unknown;
use super::{
    appended, change_directory, inside, load_variables, manifest, output_of, run_line, spliced,
    started_in, templated, unless_circular,
};
use crate::analysis::shell::{Shell, ShellState};
use crate::system::{Host, path};

pub(in super::super) const OPTIONS: &str =
    "d,dir=cd t,taskfile=maybe C,concurrency= o,output= I,interval= sort=";
const RUNS_NOTHING: &str = "n dry l list a list-all i init status summary h help version";
const FILES: &str = "Taskfile.yml taskfile.yml Taskfile.yaml taskfile.yaml Taskfile.dist.yml \
    taskfile.dist.yml Taskfile.dist.yaml taskfile.dist.yaml";

struct Taskfile {
    file: PathBuf,
    table: Value,
}

/// What a task is started with.
#[derive(Clone)]
struct Scope {
    variables: BTreeMap<String, Rc<Text>>,
    state: ShellState,
}

/// One run of the program.
struct Runner {
    root: Taskfile,
    scope: Scope,
}

pub(in super::super) fn task(run: &mut Run, args: &Args) {
    let (own, free) = args.operands.split_at(args.separator.unwrap_or(args.operands.len()));
    unknown(run, free);
    if args.has(RUNS_NOTHING) {
        return;
    }
    let Some(directory) = run.task_directory([]) else { return };
    let file = match args.value("t") {
        Some(given) => given.as_path().map(|given| directory.join(given)),
        None => manifest::nearest(run.shell, &directory, FILES),
    };
    let Some(root) = file.and_then(|file| Taskfile::at(run.shell, &file)) else {
        return unknown(run, own);
    };
    let home = manifest::directory_of(&root.file);
    let mut scope = Scope { variables: BTreeMap::new(), state: started_in(home, &run.state) };
    let arguments = appended(free, &mut scope.state).trim();
    scope.set("CLI_ARGS", arguments.into());
    scope.set("ROOT_DIR", home.into());
    scope.set("USER_WORKING_DIR", directory.as_path().into());
    let given = Vec::from_iter(own.iter().filter_map(Text::assignment));
    for (name, value) in &given {
        scope.set(name, value.clone());
    }
    let is_open = |name: &str| given.iter().all(|(given, _)| *given != name);
    inside(run.shell, "the Taskfile".to_owned(), |shell| scope.enter(shell, &root, is_open));
    let runner = Runner { root, scope };
    let names = own.iter().filter(|word| word.assignment().is_none()).map(Text::keyword);
    let names = if own.len() == given.len() { vec!["default"] } else { names.collect() };
    for name in names {
        runner.call(run.shell, &runner.root, name, &runner.scope);
    }
}

impl Taskfile {
    /// `place` is the file, or its directory.
    fn at(shell: &mut Shell, place: &Path) -> Option<Self> {
        let place = path::normalize(place);
        let file = manifest::first_in(shell, &place, FILES).unwrap_or(place);
        Some(Self { table: manifest::yaml(shell, &file)?, file })
    }
}

/// Whether `wanted` is the name of a task or an included file, or one of its aliases.
fn answers_to(wanted: &str, name: &str, definition: &Value) -> bool {
    name == wanted || manifest::strings(definition.get("aliases")).any(|alias| alias == wanted)
}

impl Runner {
    fn call(&self, shell: &mut Shell, file: &Taskfile, wanted: &str, scope: &Scope) {
        let mut tasks = manifest::entries(file.table.get("tasks"));
        unless_circular(shell, &file.file, wanted, |shell| {
            match tasks.find(|(name, task)| answers_to(wanted, name, task)) {
                Some((name, task)) => inside(shell, format!("the task `{name}`"), |shell| {
                    self.task(shell, file, task, scope);
                }),
                None => self.call_included(shell, file, wanted, scope),
            }
        });
    }

    fn call_included(&self, shell: &mut Shell, file: &Taskfile, wanted: &str, outer: &Scope) {
        let (namespace, inner) = wanted.split_once(':').unwrap_or((wanted, "default"));
        let home = manifest::directory_of(&file.file);
        for (name, include) in manifest::entries(file.table.get("includes")) {
            let wanted = match include.get("flatten") {
                Some(Value::Bool(true)) => wanted,
                _ if answers_to(namespace, name, include) => inner,
                _ => continue,
            };
            let mut scope = outer.clone();
            let place = scope.text(shell, include.get("taskfile").unwrap_or(include));
            let Some(place) = place.as_path() else { continue };
            let Some(included) = Taskfile::at(shell, &home.join(place)) else { continue };
            if let Some(directory) = include.get("dir") {
                let directory = scope.text(shell, directory);
                change_directory(&mut scope.state, home, &directory);
            }
            inside(shell, format!("the tasks of `{name}`"), |shell| {
                scope.define(shell, include, |_| true);
                scope.enter(shell, &included, |_| true);
            });
            self.call(shell, &included, wanted, &scope);
        }
    }

    fn task(&self, shell: &mut Shell, file: &Taskfile, task: &Value, outer: &Scope) {
        let mut scope = outer.clone();
        scope.define(shell, task, |_| true);
        if let (Some(directory), Some(base)) = (task.get("dir"), outer.state.cwd.as_path()) {
            let directory = scope.text(shell, directory);
            change_directory(&mut scope.state, base, &directory);
        }
        let refer = |shell: &mut Shell, reference: &Value| {
            let mut inner = scope.clone();
            let name = inner.text(shell, reference.get("task").unwrap_or(reference));
            inner.define(shell, reference, |_| true);
            // A leading colon leads back to the first file.
            let (file, from, name) = match name.keyword().strip_prefix(':') {
                Some(name) => (&self.root, &self.scope, name),
                None => (file, outer, name.keyword()),
            };
            let mut called = from.clone();
            for (name, _) in manifest::entries(reference.get("vars")) {
                called.variables.extend(inner.variables.remove_entry(name));
            }
            self.call(shell, file, name, &called);
        };
        for needed in manifest::items(task.get("deps")) {
            refer(shell, needed);
        }
        for step in manifest::items(task.get("cmds").or(task.get("cmd")).or(Some(task))) {
            let step = step.get("defer").unwrap_or(step);
            if step.get("task").is_some() {
                refer(shell, step);
            } else if let Some(line) = step.get("cmd").unwrap_or(step).as_str() {
                let mut state = scope.state.clone();
                let line = scope.command(shell, line, &mut state);
                run_line(shell, line, &state);
            }
        }
    }
}

impl Scope {
    fn set(&mut self, name: &str, value: Text) {
        self.variables.insert(name.to_owned(), Rc::new(value));
    }

    fn enter(&mut self, shell: &mut Shell, file: &Taskfile, is_open: impl Fn(&str) -> bool) {
        self.set("TASKFILE_DIR", manifest::directory_of(&file.file).into());
        self.define(shell, &file.table, is_open);
    }

    /// Takes the `dotenv` and `env` of a table, and those of its `vars` that are still open.
    fn define(&mut self, shell: &mut Shell, table: &Value, is_open: impl Fn(&str) -> bool) {
        for file in manifest::items(table.get("dotenv")) {
            let file = self.state.cwd.child(&self.text(shell, file));
            if let Some(file) = file.as_path() {
                load_variables(shell, file, &mut self.state);
            }
        }
        for (name, value) in manifest::entries(table.get("vars")).filter(|it| is_open(it.0)) {
            let value = self.text(shell, value);
            self.set(name, value);
        }
        for (name, value) in manifest::entries(table.get("env")) {
            let value = self.text(shell, value);
            self.state.set(name, value);
        }
    }

    /// The value of a template, of a number, or of a command under `sh`.
    fn text(&self, shell: &mut Shell, value: &Value) -> Text {
        if let Some(line) = value.get("sh").and_then(Value::as_str) {
            let mut state = self.state.clone();
            let line = self.command(shell, line, &mut state);
            return output_of(shell, line, &state);
        }
        let template = match value {
            Value::String(template) => template,
            Value::Number(_) | Value::Bool(_) => return value.to_string().into(),
            _ => return Text::unknown(),
        };
        let (host, mut whole) = (shell.host, Text::default());
        let text = templated(shell, template, |expression| {
            let part = self.evaluate(expression, host);
            whole.absorb(&part);
            part.text
        });
        whole.with(text)
    }

    fn command(&self, shell: &mut Shell, template: &str, state: &mut ShellState) -> Sketch {
        let host = shell.host;
        templated(shell, template, |expression| spliced(&self.evaluate(expression, host), state))
    }

    /// Knows `.NAME`, with a `default` before or after it.
    fn evaluate(&self, expression: &str, host: &Host) -> Text {
        let words = Vec::from_iter(expression.split_whitespace());
        let (name, default) = match words[..] {
            [name] => (name, None),
            [name, "|", "default", default] | ["default", default, name] => (name, Some(default)),
            _ => return Text::unknown(),
        };
        let Some(name) = name.strip_prefix('.') else { return Text::unknown() };
        let own = self.variables.get(name).map(|value| Text::clone(value));
        let default = default.and_then(|it| it.strip_prefix('"')?.strip_suffix('"'));
        match (own.or_else(|| self.state.value(name, host)), default) {
            (Some(value), Some(default)) if value.is_empty() => default.into(),
            (Some(value), _) => value,
            (None, Some(default)) => default.into(),
            (None, None) => Text::unknown(),
        }
    }
}
