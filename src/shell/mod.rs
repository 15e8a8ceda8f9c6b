//! From a shell command to its effects, without running any of it.
//!
//! [`syntax`] parses, [`control`] follows every branch with abstract values, and [`programs`]
//! says what each program does with its arguments. Only the last knows any program's name.

mod arithmetic;
mod braces;
mod builtins;
mod command;
mod conditions;
mod control;
mod directories;
mod disk;
mod escapes;
mod expand;
mod input;
mod interpreter;
mod listing;
mod parameters;
mod pattern;
mod programs;
mod record;
mod redirects;
mod state;
mod stream;
mod syntax;
mod text;
mod variables;

use std::path::Path;

use self::interpreter::Shell;
use self::state::State;
use crate::budget::Budget;
use crate::call::Language;
use crate::effect::Effect;
use crate::host::Host;

/// Everything that `command` could do when started in `cwd`.
pub(crate) fn effects(command: &str, cwd: &Path, host: &Host, budget: &Budget) -> Vec<Effect> {
    let mut shell = Shell::new(host, budget);
    shell.process(|shell| shell.source(command, State::new(cwd)));
    shell.record.finish()
}

/// The same for source that a tool runs without a shell.
pub(crate) fn code_effects(
    language: Language,
    source: &str,
    cwd: &Path,
    host: &Host,
    budget: &Budget,
) -> Vec<Effect> {
    let mut shell = Shell::new(host, budget);
    programs::run_code(&mut shell, language, source, State::new(cwd));
    shell.record.finish()
}
