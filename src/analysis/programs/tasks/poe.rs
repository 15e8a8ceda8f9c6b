//! The tasks of Poe the Poet.

use std::path::PathBuf;

use serde_json::Value;

use super::super::prelude::*;
use super::super::unknown;
use super::{
    appended, change_directory, forwarded, inside, load_variables, manifest, run_line, run_words,
    started_in, unless_circular,
};
use crate::analysis::shell::{Shell, ShellState};

const KINDS: [&str; 6] = ["cmd", "shell", "ref", "sequence", "parallel", "switch"];

struct Tasks {
    file: PathBuf,
    /// The table `tool.poe`.
    settings: Value,
}

pub(in super::super) fn poe(run: &mut Run, args: &Args) {
    let Some((name, arguments)) = args.operands.split_first() else { return };
    unknown(run, arguments);
    if args.has("d dry-run h help") {
        return;
    }
    let Some(directory) = run.task_directory([]) else { return };
    let Some(tasks) = directory.ancestors().find_map(|it| Tasks::of(run.shell, it)) else { return };
    let state = started_in(manifest::directory_of(&tasks.file), &run.state);
    tasks.named(run.shell, name.keyword(), forwarded(arguments), &state);
}

impl Tasks {
    fn of(shell: &mut Shell, directory: &Path) -> Option<Self> {
        let project = directory.join("pyproject.toml");
        let table = manifest::toml(shell, &project);
        if let Some(settings) = table.as_ref().and_then(|table| table.pointer("/tool/poe")) {
            return Some(Self { file: project, settings: settings.clone() });
        }
        let file = directory.join("poe_tasks.toml");
        let table = manifest::toml(shell, &file)?;
        Some(Self { file, settings: table.pointer("/tool/poe").unwrap_or(&table).clone() })
    }

    fn setting<'a>(&'a self, name: &str, default: &'a str) -> &'a str {
        self.settings.get(name).and_then(Value::as_str).unwrap_or(default)
    }

    fn named(&self, shell: &mut Shell, name: &str, arguments: &[Text], state: &ShellState) {
        let Some(task) = self.settings.get("tasks").and_then(|it| it.get(name)) else { return };
        unless_circular(shell, &self.file, name, |shell| {
            inside(shell, format!("the task `{name}`"), |shell| {
                let mut state = state.clone();
                self.set_environment(shell, &self.settings, &mut state);
                self.task(shell, task, self.setting("default_task_type", "cmd"), arguments, state);
            });
        });
    }

    /// Follows `NAME ARGUMENTS..`
    fn reference(&self, shell: &mut Shell, line: &str, further: &[Text], state: &ShellState) {
        let Ok(words) = shellwords::split(line) else { return };
        let Some((name, own)) = words.split_first() else { return };
        let own = own.iter().map(|word| Text::from(word.as_str()));
        let arguments: Vec<Text> = own.chain(further.iter().cloned()).collect();
        self.named(shell, name, &arguments, state);
    }

    fn set_environment(&self, shell: &mut Shell, table: &Value, state: &mut ShellState) {
        let root = manifest::directory_of(&self.file);
        state.set("POE_ROOT", root.into());
        for file in manifest::strings(table.get("envfile")) {
            load_variables(shell, &root.join(file), state);
        }
        for (name, value) in manifest::entries(table.get("env")) {
            let default = value.get("default").and_then(Value::as_str);
            match (value.as_str(), default) {
                (Some(value), _) if value.contains('$') => state.set(name, Text::unknown()),
                (Some(value), _) => state.set(name, value.into()),
                (None, Some(value)) if state.value(name, shell.host).is_none() => {
                    state.set(name, value.into());
                }
                (None, _) => {}
            }
        }
        if let Some(directory) = table.get("cwd").and_then(Value::as_str) {
            change_directory(state, root, &directory.into());
        }
    }

    /// Follows a task's definition, in which a bare string is of the kind `kind`.
    fn task(
        &self,
        shell: &mut Shell,
        task: &Value,
        kind: &str,
        arguments: &[Text],
        mut state: ShellState,
    ) {
        match task {
            Value::String(line) => self.line(shell, line, kind, arguments, state),
            Value::Array(steps) => {
                let kind = self.setting("default_array_item_task_type", "ref");
                for step in steps {
                    self.task(shell, step, kind, &[], state.clone());
                }
            }
            _ => {
                self.set_environment(shell, task, &mut state);
                let used = manifest::entries(task.get("uses")).filter_map(|(_, it)| it.as_str());
                for needed in manifest::strings(task.get("deps")).chain(used) {
                    self.reference(shell, needed, &[], &state);
                }
                let arguments = match task.get("args") {
                    Some(declared) => bind_arguments(declared, arguments, &mut state),
                    None => arguments,
                };
                let item_kind = task.get("default_item_type").and_then(Value::as_str);
                for kind in KINDS {
                    match task.get(kind) {
                        Some(Value::Array(steps)) => {
                            for step in steps {
                                let kind = item_kind.unwrap_or("ref");
                                self.task(shell, step, kind, &[], state.clone());
                            }
                        }
                        Some(body) => self.task(shell, body, kind, arguments, state.clone()),
                        None => {}
                    }
                }
            }
        }
    }

    fn line(
        &self,
        shell: &mut Shell,
        line: &str,
        kind: &str,
        arguments: &[Text],
        mut state: ShellState,
    ) {
        match kind {
            "ref" => self.reference(shell, line, arguments, &state),
            "shell" => run_words(shell, &["sh".into(), "-c".into(), line.into()], &state),
            // One command, however many lines it takes.
            "cmd" => {
                let parts = line.lines().map(|it| it.split_once(" #").map_or(it, |(code, _)| code));
                let parts = parts.filter(|part| !part.starts_with('#'));
                let parts: Vec<_> = parts.map(|part| part.trim_end_matches('\\')).collect();
                let line = Sketch::from(parts.join(" ")).and(appended(arguments, &mut state));
                run_line(shell, line, &state);
            }
            _ => {}
        }
    }
}

/// Sets a variable for each declared argument, and returns the words after `--`. Which word is
/// which is not worked out, so a default only holds if none is given.
fn bind_arguments<'w>(declared: &Value, words: &'w [Text], state: &mut ShellState) -> &'w [Text] {
    let end = words.iter().position(|word| word == "--").unwrap_or(words.len());
    let (own, free) = words.split_at(end);
    let listed = manifest::items(Some(declared)).iter();
    let listed = listed.filter_map(|it| Some((it.get("name").unwrap_or(it).as_str()?, it)));
    let keyed = manifest::entries(Some(declared)).map(|(name, it)| (name.as_str(), it));
    for (name, argument) in listed.chain(keyed) {
        let default = argument.get("default").and_then(Value::as_str);
        let value = if own.is_empty() { default.unwrap_or("").into() } else { Text::unknown() };
        state.set(&name.replace('-', "_"), value);
    }
    forwarded(free)
}
