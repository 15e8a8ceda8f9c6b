//! From a shell command to its effects, without running any of it.
//!
//! [`syntax`] parses, [`control`] follows every branch with abstract values, and `programs`
//! says what each program does with its arguments. Only the last knows any program's name.
//! [`zsh`] holds what that shell does in its own way.

mod arithmetic;
mod assignments;
pub(super) mod braces;
mod builtins;
mod choices;
mod conditions;
mod control;
mod deletions;
mod destinations;
mod directories;
mod environment;
pub(super) mod escapes;
mod expand;
mod forks;
mod held;
mod interpreter;
mod leaks;
mod lines;
pub(super) mod listing;
mod outbound;
mod overlay;
mod parameters;
mod pathnames;
mod places;
mod recorder;
mod redirects;
pub(super) mod secrecy;
mod simple;
mod site;
mod spelling;
mod state;
mod stream;
pub(super) mod syntax;
mod text;
mod variables;
pub(super) mod wildcard;
mod zsh;

use std::path::Path;

pub(super) use self::environment::Loaded;
pub(super) use self::escapes::quote;
pub(super) use self::held::{Held, Owner};
pub(super) use self::interpreter::{Mode, Shell, States};
pub(super) use self::listing::{
    Listing, excluding, files_only, name_of, narrowed, printed, selecting,
};
pub(super) use self::overlay::{Made, Overlay};
pub(super) use self::places::FilePlace;
pub(super) use self::site::{Mount, Site};
pub(super) use self::spelling::Spelling;
pub(super) use self::state::{Options, ShellState, widened};
pub(super) use self::stream::Stream;
pub(super) use self::text::{Provenance, Text, among};
pub(super) use self::wildcard::Wildcard;
use crate::analysis::programs;
use crate::model::{Analysis, Effect, Language};
use crate::system::{Budget, Host};

/// Everything that `command` could do when started in `cwd`.
pub(crate) fn analyse(command: &str, cwd: &Path, host: &Host, budget: &Budget) -> Analysis {
    zsh::analyse(command, cwd, host, budget)
}

/// The same for a command that a tool may run somewhere else.
pub(super) fn effects_at(
    site: Site,
    command: &str,
    cwd: &Path,
    host: &Host,
    budget: &Budget,
) -> Vec<Effect> {
    if matches!(site, Site::Here) {
        return analyse(command, cwd, host, budget).effects;
    }
    let mut shell = Shell::new(cwd, host, budget);
    programs::run_at(&mut shell, site, command, ShellState::new(cwd));
    shell.recorder.finish().effects
}

/// The same for source that a tool runs without a shell.
pub(crate) fn code_effects(
    language: Language,
    source: &str,
    cwd: &Path,
    host: &Host,
    budget: &Budget,
) -> Vec<Effect> {
    let mut shell = Shell::new(cwd, host, budget);
    programs::run_code(&mut shell, language, source, ShellState::new(cwd));
    shell.recorder.finish().effects
}
