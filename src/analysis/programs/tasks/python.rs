//! The scripts of PDM, Hatch and Pipenv, which come before a program of the same name.

use std::path::PathBuf;

use serde_json::{Map, Value};

use super::super::prelude::*;
use super::super::scanning::until;
use super::super::{unknown, wrappers};
use super::{
    appended, change_directory, inside, load_variables, manifest, run_line, started_in,
    unless_circular,
};
use crate::analysis::shell::{Shell, ShellState};

/// They come before a script of that name.
const PDM_COMMANDS: &str = "add build cache completion config export fix import info init install \
    list lock new outdated plugin publish py python remove search self show sync update use venv";

#[derive(Clone, Copy, PartialEq)]
enum Tool {
    Pdm,
    Hatch,
    Pipenv,
}

struct Scripts {
    tool: Tool,
    file: PathBuf,
    table: Map<String, Value>,
}

/// `pdm run`, `hatch run` and `pipenv run`
pub(in super::super) fn run(run: &mut Run, args: &Args) {
    if !follow(run, args) {
        wrappers::launch(run, args);
    }
}

/// `pdm NAME`
pub(in super::super) fn pdm(run: &mut Run, args: &Args) {
    if args.operand(0) != "run" && (among(PDM_COMMANDS, args.operand(0)) || !follow(run, args)) {
        unknown(run, &args.operands);
    }
}

/// Tells whether the first operand names a script.
fn follow(run: &mut Run, args: &Args) -> bool {
    let (environment, name) = match args.operand(0).split_once(':') {
        Some(both) if run.name == "hatch" => both,
        _ => ("default", args.operand(0)),
    };
    let Some(scripts) = Scripts::of(run, environment) else { return false };
    if !scripts.table.contains_key(name) {
        return false;
    }
    unknown(run, args.after(1));
    let mut state = started_in(manifest::directory_of(&scripts.file), &run.state);
    let arguments = appended(args.after(1), &mut state);
    scripts.run(run.shell, name, &arguments, &state);
    true
}

impl Scripts {
    fn of(run: &mut Run, environment: &str) -> Option<Self> {
        let directory = run.task_directory([])?;
        let of_hatch = |name: &str| format!("/tool/hatch/envs/{name}/scripts");
        let (tool, tables) = match run.name {
            "pdm" => (Tool::Pdm, vec!["/tool/pdm/scripts".to_owned()]),
            "hatch" => (Tool::Hatch, vec![of_hatch("default"), of_hatch(environment)]),
            _ => (Tool::Pipenv, vec!["/scripts".to_owned()]),
        };
        let name = if tool == Tool::Pipenv { "Pipfile" } else { "pyproject.toml" };
        let file = manifest::nearest(run.shell, &directory, name)?;
        let settings = manifest::toml(run.shell, &file)?;
        let scripts = tables.iter().flat_map(|table| manifest::entries(settings.pointer(table)));
        let table = scripts.map(|(name, script)| (name.clone(), script.clone())).collect();
        Some(Self { tool, file, table })
    }

    fn run(&self, shell: &mut Shell, name: &str, arguments: &Sketch, state: &ShellState) {
        let hook = |shell: &mut Shell, when: &str| {
            if self.tool == Tool::Pdm {
                self.script(shell, &format!("{when}_{name}"), &Sketch::default(), state);
            }
        };
        hook(shell, "pre");
        self.script(shell, name, arguments, state);
        hook(shell, "post");
    }

    fn script(&self, shell: &mut Shell, name: &str, arguments: &Sketch, state: &ShellState) {
        let Some(script) = self.table.get(name) else { return };
        unless_circular(shell, &self.file, name, |shell| {
            inside(shell, format!("the script `{name}`"), |shell| {
                let mut state = state.clone();
                for options in self.table.get("_").into_iter().chain([script]) {
                    self.set_environment(shell, options, &mut state);
                }
                let steps = steps(script);
                let has_placeholder = steps.iter().any(|step| step.contains("{args"));
                // A plain script of PDM or Pipenv starts a program, even one named like a script.
                let may_refer = script.get("composite").is_some() || self.tool == Tool::Hatch;
                for step in &steps {
                    let step = step.trim_start_matches(['-', ' ']).replace("{pdm}", "pdm");
                    let (first, rest) = until(&step, ' ');
                    let is_reference = may_refer && self.table.contains_key(first);
                    let own = if is_reference { format!(" {rest}") } else { step.clone() };
                    let line = match has_placeholder {
                        true => filled(shell, &own, arguments),
                        false => Sketch::from(own).and(arguments),
                    };
                    if !is_reference {
                        run_line(shell, line, &state);
                    } else if shell.spend(line.len()) {
                        self.run(shell, first, &line.trim_end_matches(' '), &state);
                    }
                }
            });
        });
    }

    fn set_environment(&self, shell: &mut Shell, options: &Value, state: &mut ShellState) {
        let root = manifest::directory_of(&self.file);
        let file = options.get("env_file").map(|it| it.get("override").unwrap_or(it));
        for file in manifest::strings(file) {
            load_variables(shell, &root.join(file), state);
        }
        for (name, value) in manifest::entries(options.get("env")) {
            let plain = value.as_str().filter(|value| !value.contains('$'));
            state.set(name, plain.map_or_else(Text::unknown, Text::from));
        }
        if let Some(directory) = options.get("working_dir").and_then(Value::as_str) {
            change_directory(state, root, &directory.into());
        }
    }
}

/// The command lines of a script. One that calls a Python function has none.
fn steps(script: &Value) -> Vec<String> {
    if let Some(words @ Value::Array(_)) = script.get("cmd") {
        let quoted = |word: &str| match word.starts_with("{args") {
            true => word.to_owned(),
            false => escapes::quote(&word.into()).shown(),
        };
        return vec![Vec::from_iter(manifest::strings(Some(words)).map(quoted)).join(" ")];
    }
    let body = ["cmd", "shell", "composite"].into_iter().find_map(|kind| script.get(kind));
    manifest::strings(body.or(Some(script))).map(str::to_owned).collect()
}

/// `line` with the arguments in the place of each `{args}` or `{args:DEFAULT}`.
fn filled(shell: &mut Shell, line: &str, arguments: &Sketch) -> Sketch {
    let mut parts = line.split("{args");
    let mut filled = Sketch::from(parts.next().unwrap_or(line));
    for part in parts.take_while(|_| shell.spend(arguments.len())) {
        let (default, rest) = until(part, '}');
        filled = match arguments.is_empty() {
            true => filled.and(default.trim_start_matches(':')),
            false => filled.and(arguments.trim()),
        };
        filled.push_str(rest);
    }
    filled
}
