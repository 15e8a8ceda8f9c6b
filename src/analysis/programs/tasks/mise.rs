//! The tasks of mise: those in its settings, and the scripts in its task folders.

use std::path::PathBuf;

use serde_json::Value;

use super::super::prelude::*;
use super::super::unknown;
use super::{
    appended, change_directory, forwarded, inside, load_variables, manifest, run_script, run_words,
    started_in, templated, unless_circular,
};
use crate::analysis::shell::{Shell, ShellState};

pub(in super::super) const OPTIONS: &str = "C,cd=cd E,env= j,jobs= o,output= s,shell= t,tool=";
const SETTINGS: &str = "mise.local.toml .mise.local.toml mise.toml .mise.toml mise/config.toml \
    .mise/config.toml .config/mise.toml .config/mise/config.toml";
const FOLDERS: &str = "mise-tasks .mise-tasks .mise/tasks mise/tasks .config/mise/tasks";
/// They come before a task of that name.
const COMMANDS: &str = "activate cache completion config doctor edit en env fmt generate help i \
    install latest link lock ls outdated plugins prepare prune registry reshim search set settings \
    shell sync tasks tool trust uninstall unset unuse up upgrade use version watch where which";

/// One file of settings, and the directory that it is for.
struct Settings {
    root: PathBuf,
    file: PathBuf,
    table: Value,
}

struct Tasks {
    /// Where mise was started.
    directory: PathBuf,
    /// The nearest come first.
    settings: Vec<Settings>,
}

pub(in super::super) fn mise(run: &mut Run, outer: &Args) {
    let start = match (outer.operand(0), outer.operand(1)) {
        ("exec" | "x", _) => return,
        ("run" | "r", _) => 1,
        ("tasks" | "task", "run" | "r") => 2,
        (verb, _) if among(COMMANDS, verb) => return unknown(run, outer.after(1)),
        _ => 0,
    };
    let args = Args::parse(OPTIONS, OptionStyle::Ordered, outer.after(start));
    unknown(run, args.after(1));
    if [outer, &args].iter().any(|it| it.has("n dry-run h help")) {
        return;
    }
    let Some(directory) = run.task_directory(args.values("C")) else { return };
    let tasks = Tasks::of(run.shell, directory);
    for call in args.operands.split(|word| word == ":::") {
        match call.split_first() {
            Some((name, own)) => tasks.call(run.shell, name.keyword(), forwarded(own), &run.state),
            None if start > 0 => tasks.call(run.shell, "default", &[], &run.state),
            None => {}
        }
    }
}

impl Tasks {
    fn of(shell: &mut Shell, directory: PathBuf) -> Self {
        let mut settings = Vec::new();
        for root in directory.ancestors() {
            for name in SETTINGS.split(' ') {
                if let Some(file) = manifest::first_in(shell, root, name)
                    && let Some(table) = manifest::toml(shell, &file)
                {
                    settings.push(Settings { root: root.to_owned(), file, table });
                }
            }
        }
        Self { directory, settings }
    }

    /// Follows the tasks that `name` stands for: itself, an alias or a glob.
    fn call(&self, shell: &mut Shell, name: &str, arguments: &[Text], state: &ShellState) {
        for settings in &self.settings {
            let tasks = settings.table.get("tasks");
            let names = manifest::matching(tasks, name);
            let has_alias =
                |task: &Value| manifest::strings(task.get("alias")).any(|it| it == name);
            let aliased = manifest::entries(tasks).filter(|(_, task)| has_alias(task));
            let names = if names.is_empty() { aliased.map(|it| &**it.0).collect() } else { names };
            for name in &names {
                unless_circular(shell, &settings.file, name, |shell| {
                    inside(shell, format!("the task `{name}`"), |shell| {
                        self.task(shell, settings, name, arguments, state);
                    });
                });
            }
            if !names.is_empty() {
                return;
            }
        }
        self.script(shell, name, arguments, state);
    }

    /// A script in a task folder, where `db/reset` is the task `db:reset`.
    fn script(&self, shell: &mut Shell, name: &str, arguments: &[Text], state: &ShellState) {
        let name_in = |folder: &str| format!("{folder}/{}", name.replace(':', "/"));
        let files = Vec::from_iter(FOLDERS.split(' ').map(name_in)).join(" ");
        let found = |root| Some((root, manifest::first_in(shell, root, &files)?));
        let Some((root, file)) = self.directory.ancestors().find_map(found) else { return };
        let words = [&[file.as_path().into()], arguments].concat();
        unless_circular(shell, &file, name, |shell| {
            inside(shell, format!("the task `{name}`"), |shell| {
                run_words(shell, &words, &started_in(root, state));
            });
        });
    }

    /// Follows `NAME ARGUMENTS..`, or a table that names tasks.
    fn refer(&self, shell: &mut Shell, reference: &Value, state: &ShellState) {
        let named = reference.get("task").or(reference.get("tasks")).unwrap_or(reference);
        for line in manifest::strings(Some(named)) {
            let words = Vec::from_iter(line.split_whitespace().map(Text::from));
            if let Some((name, arguments)) = words.split_first() {
                self.call(shell, name.keyword(), arguments, state);
            }
        }
    }

    fn task(
        &self,
        shell: &mut Shell,
        settings: &Settings,
        name: &str,
        arguments: &[Text],
        outer: &ShellState,
    ) {
        let Some(task) = settings.table.get("tasks").and_then(|it| it.get(name)) else { return };
        for needed in manifest::items(task.get("depends")) {
            self.refer(shell, needed, outer);
        }
        let mut state = started_in(&settings.root, outer);
        for variables in [settings.table.get("env"), task.get("env")].into_iter().flatten() {
            for file in manifest::strings(variables.pointer("/_/file")) {
                load_variables(shell, &settings.root.join(file), &mut state);
            }
            for (name, value) in manifest::entries(Some(variables)) {
                if let Some(value) = value.as_str() {
                    let value = self.rendered(shell, settings, value);
                    state.set(name, value.into());
                }
            }
        }
        if let Some(directory) = task.get("dir").and_then(Value::as_str) {
            change_directory(
                &mut state,
                &settings.root,
                &self.rendered(shell, settings, directory),
            );
        }
        let steps = manifest::items(task.get("run").or(Some(task)));
        for (number, step) in (1..).zip(steps) {
            let Some(script) = step.as_str() else {
                self.refer(shell, step, outer);
                continue;
            };
            let mut line = self.rendered(shell, settings, script.trim());
            // Only the last step gets the arguments, unless the task declares its own.
            if number == steps.len() && line.is_known() && task.get("usage").is_none() {
                line = line.and(appended(arguments, &mut state));
            }
            let shebang = script.trim_start().lines().next().and_then(|it| it.strip_prefix("#!"));
            let interpreter = shebang.or(task.get("shell").and_then(Value::as_str));
            run_script(shell, interpreter.unwrap_or("sh"), line, &state);
        }
        if let Some(file) = task.get("file").and_then(Value::as_str) {
            let words = [&[settings.root.join(file).as_path().into()], arguments].concat();
            run_words(shell, &words, &state);
        }
        for later in manifest::items(task.get("depends_post")) {
            self.refer(shell, later, outer);
        }
    }

    fn rendered(&self, shell: &mut Shell, settings: &Settings, text: &str) -> Sketch {
        let variable = |name: &str| settings.table.get("vars")?.get(name)?.as_str();
        templated(shell, text, |expression| match expression {
            "cwd" => Text::from(self.directory.as_path()).text,
            "config_root" => Text::from(settings.root.as_path()).text,
            _ => match expression.strip_prefix("vars.").and_then(variable) {
                Some(value) if !value.contains("{{") => value.into(),
                _ => Sketch::unknown(),
            },
        })
    }
}
