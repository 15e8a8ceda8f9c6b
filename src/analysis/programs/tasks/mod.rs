//! Named tasks: the commands that a project keeps under a name, and the programs that run them.
//!
//! They are followed like a local script, but the call's author did not write them. So what is not
//! known in them is ignored, and each effect carries a [`Link::Task`].

mod bundle;
pub(super) mod composer;
pub(super) mod deno;
pub(super) mod just;
pub(super) mod make;
pub(super) mod managers;
mod manifest;
pub(super) mod mise;
pub(super) mod orchestrators;
mod package;
pub(super) mod poe;
pub(super) mod python;
pub(super) mod taskfile;
mod workspace;

use std::path::PathBuf;

use super::prelude::*;
use crate::analysis::shell::{Mode, Shell, ShellState};
use crate::model::Link;
use crate::system::path;

/// Follows `inner` as the doing of a task, which `label` names for a person.
fn inside<T>(shell: &mut Shell, label: String, inner: impl FnOnce(&mut Shell) -> T) -> T {
    let mode = Mode { in_file: true, lenient: true, ..shell.mode };
    shell.through(Link::Task(label.into()), |shell| shell.in_mode(mode, inner))
}

/// Follows `inner`, unless the task `name` of `file` has come to call itself.
fn unless_circular(shell: &mut Shell, file: &Path, name: &str, inner: impl FnOnce(&mut Shell)) {
    let task = (file.to_owned(), name.to_owned());
    let callers = shell.recorder.tasks.iter().filter(|caller| **caller == task).count();
    if callers < limits::TASK_ROUNDS && shell.may_repeat() {
        shell.burn();
        shell.recorder.tasks.push(task);
        shell.framed(inner);
        shell.recorder.tasks.pop();
    }
}

/// The state of a new process in `directory`, which keeps only the environment of `state`.
fn started_in(directory: &Path, state: &ShellState) -> ShellState {
    ShellState {
        variables: state.variables.clone(),
        loaded: state.loaded.clone(),
        steered: state.steered,
        ..ShellState::new(directory)
    }
}

/// Follows a command line of a task in a shell of its own.
fn run_line(shell: &mut Shell, line: Sketch, state: &ShellState) {
    if !line.trim().is_empty() {
        shell.process(|shell| shell.evaluate(&line.into(), state.clone()));
    }
}

/// Follows a program that is started with no shell.
fn run_words(shell: &mut Shell, words: &[Text], state: &ShellState) {
    Run::new(shell, state.clone(), "").exec(words);
}

/// Follows the text of a script, given the command line of its interpreter.
fn run_script(shell: &mut Shell, interpreter: &str, script: Sketch, state: &ShellState) {
    let is_launcher = |word: &&str| word.ends_with("/env") || word.starts_with('-');
    let program = interpreter.split_whitespace().find(|word| !is_launcher(word));
    let program = Text::from(program.unwrap_or("sh")).base_name();
    if among("sh bash zsh dash ksh", &program) {
        run_line(shell, script, state);
    } else {
        let program = if program == *"uv" { "python".into() } else { program };
        shell.fed(Stream::line(&script.into()), |shell| run_words(shell, &[program], state));
    }
}

/// `text` with the value of each `{{EXPRESSION}}` in its place.
fn templated(shell: &mut Shell, text: &str, mut value: impl FnMut(&str) -> Sketch) -> Sketch {
    let (mut filled, mut rest) = (Sketch::default(), text);
    while let Some((before, opened)) = rest.split_once("{{")
        && let Some((expression, after)) = opened.split_once("}}")
    {
        let value = value(expression.trim_matches(['-', ' ']));
        if !shell.spend(value.len()) {
            return Sketch::unknown();
        }
        (filled, rest) = (filled.and(before).and(value), after);
    }
    filled.and(rest)
}

/// Moves to `directory`, which may be relative to `base`.
fn change_directory(state: &mut ShellState, base: &Path, directory: &Sketch) {
    state.cwd = Rc::new(match directory.known() {
        Some(name) if !name.contains('$') => path::normalize(&base.join(name)).as_path().into(),
        _ => Text::unknown(),
    });
}

/// What a command line of a task prints, without the last line breaks.
fn output_of(shell: &mut Shell, line: Sketch, state: &ShellState) -> Text {
    let ((), printed) = shell.capture(|shell| run_line(shell, line, state));
    let output = printed.value(&shell.overlay);
    output.with(output.trim_end_matches('\n'))
}

/// Takes the variables of a dotenv file into `state`, as sourcing it does.
fn load_variables(shell: &mut Shell, file: &Path, state: &mut ShellState) {
    let line = Sketch::from(". ").and(escapes::quote(&Text::from(file)));
    if let Some(after) = shell.evaluate(&line.into(), state.clone()).pop() {
        (state.variables, state.loaded) = (after.variables, after.loaded);
    }
}

/// Whether nothing is lost of `value` if only its text is kept.
fn is_plain(value: &Text) -> bool {
    let source = &value.source;
    let is_traced = source.download || !source.files().is_empty() || !source.held.is_empty();
    !value.secret && !value.loose && !is_traced
}

/// `value` as a part of a command line. One that may be a secret or a download is passed in a
/// variable, so that it keeps its origin and stays out of the line's other words.
fn spliced(value: &Text, state: &mut ShellState) -> Sketch {
    if is_plain(value) {
        return value.text.clone();
    }
    let name = format!("_spliced{}", state.variables.len());
    state.set(&name, value.clone());
    format!("${{{name}}}").into()
}

/// `words` as further arguments of a command line, each after a space.
fn appended(words: &[Text], state: &mut ShellState) -> Sketch {
    let mut line = Sketch::default();
    for word in words {
        let quoted = match is_plain(word) {
            true => escapes::quote(word),
            false => Sketch::from("\"").and(spliced(word, state)).and("\""),
        };
        line = line.and(" ").and(quoted);
    }
    line
}

/// `words` without the `--` that may set them apart from the runner's own options.
fn forwarded(words: &[Text]) -> &[Text] {
    match words {
        [first, rest @ ..] if first == "--" => rest,
        _ => words,
    }
}

impl Run<'_, '_> {
    /// Where the search for a task file starts, after changing to each of `directories`.
    fn task_directory<'w>(
        &self,
        directories: impl IntoIterator<Item = &'w Text>,
    ) -> Option<PathBuf> {
        let mut state = self.state.clone();
        // A container or a server most often holds a copy of the project.
        let is_here = state.cwd.as_path().is_some_and(|cwd| self.shell.overlay.is_directory(cwd));
        if self.shell.mode.remote && !is_here {
            state.cwd = Rc::new(self.shell.recorder.left_from.as_deref()?.into());
        }
        for directory in directories {
            state.cwd = Rc::new(self.shell.directory(directory, true, &state).0);
        }
        state.cwd.as_path().map(Path::to_owned)
    }
}
