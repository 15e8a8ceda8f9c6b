//! The tasks of a `deno.json`, and the npm programs that Deno starts.

use std::path::PathBuf;

use serde_json::Value;

use super::super::prelude::*;
use super::super::{interpreters, unknown, wrappers};
use super::package::Package;
use super::{appended, inside, manifest, run_line, started_in, unless_circular};
use crate::analysis::shell::{Shell, ShellState};

struct Tasks {
    file: PathBuf,
    manifest: Value,
}

/// `deno run`
pub(in super::super) fn module(run: &mut Run, args: &Args) {
    let Some(package) = args.operands.first().and_then(|name| name.past("npm:")) else {
        return interpreters::node(run, args);
    };
    let operands = [&[package], args.after(1)].concat();
    wrappers::launch(run, &Args { operands, ..Args::default() });
    run.role = Role::Other;
}

/// `deno task`
pub(in super::super) fn task(run: &mut Run, args: &Args) {
    let Some((name, arguments)) = args.operands.split_first() else { return };
    if args.has("eval") {
        return run.script(name);
    }
    unknown(run, arguments);
    if args.has("h help") {
        return;
    }
    let Some(directory) = run.task_directory([]) else { return };
    let file = match args.value("c") {
        Some(given) => given.as_path().map(|given| directory.join(given)),
        None => manifest::nearest(run.shell, &directory, "deno.json deno.jsonc"),
    };
    if let Some(file) = file
        && let Some(manifest) = manifest::json_with_comments(run.shell, &file)
    {
        let mut state = started_in(manifest::directory_of(&file), &run.state);
        state.set("INIT_CWD", directory.as_path().into());
        if let Some(given) = args.value("cwd") {
            state.cwd = Rc::new(run.shell.directory(given, true, &run.state).0);
        }
        let tasks = Tasks { file, manifest };
        let names = manifest::matching(tasks.manifest.get("tasks"), name.keyword());
        for name in &names {
            tasks.run(run.shell, name, arguments, &state);
        }
        if !names.is_empty() {
            return;
        }
    }
    if let Some(package) = Package::nearest(run.shell, &directory) {
        package.run_with_hooks(run, name.keyword(), arguments);
    }
}

impl Tasks {
    fn run(&self, shell: &mut Shell, name: &str, arguments: &[Text], state: &ShellState) {
        let Some(task) = self.manifest.get("tasks").and_then(|it| it.get(name)) else { return };
        unless_circular(shell, &self.file, name, |shell| {
            inside(shell, format!("the task `{name}`"), |shell| {
                for needed in manifest::strings(task.get("dependencies")) {
                    self.run(shell, needed, &[], state);
                }
                if let Some(command) = task.get("command").unwrap_or(task).as_str() {
                    let mut state = state.clone();
                    let line = Sketch::from(command).and(appended(arguments, &mut state));
                    run_line(shell, line, &state);
                }
            });
        });
    }
}
