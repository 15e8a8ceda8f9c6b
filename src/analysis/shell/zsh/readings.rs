//! A command for a shell that is not known: what it does in Bash, and what it does in zsh.

use std::collections::BTreeSet;
use std::path::Path;

use crate::analysis::shell::syntax::{ShellKind, Sign};
use crate::analysis::shell::{Shell, ShellState, recorder};
use crate::model::{Analysis, Destination, Effect, Kind, Op, Sketch, Target};
use crate::system::{Budget, Host};

/// What one shell makes of the command.
struct Interpretation {
    analysis: Analysis,
    sign: Sign,
    /// A limit has kept some of it from being followed.
    is_cut: bool,
}

impl Interpretation {
    fn of(kind: ShellKind, command: &str, cwd: &Path, host: &Host, budget: &Budget) -> Self {
        let mut shell = Shell::new(cwd, host, budget);
        shell.mode.shell = kind;
        shell.process(|shell| shell.source(&command.into(), ShellState::new(cwd)));
        let (sign, is_cut) = (shell.sign, shell.recorder.is_cut);
        Self { analysis: shell.recorder.finish(), sign, is_cut }
    }

    /// For the shell that the text was not written for. What it is known to do still counts.
    fn excused(mut self) -> Analysis {
        if !self.is_cut {
            self.analysis.effects.retain(|it| !it.is_unresolved() || it.exceeded.is_some());
        }
        self.analysis
    }
}

/// Everything that `command` could do when the agent's shell starts it in `cwd`.
pub(in crate::analysis::shell) fn analyse(
    command: &str,
    cwd: &Path,
    host: &Host,
    budget: &Budget,
) -> Analysis {
    let bash = Interpretation::of(ShellKind::Unknown, command, cwd, host, budget);
    if bash.sign == Sign::None || (bash.sign == Sign::Meaning && !is_usual(host)) {
        return bash.analysis;
    }
    let zsh = Interpretation::of(ShellKind::Zsh, command, cwd, host, budget);
    match (bash.sign, zsh.sign) {
        (Sign::Meaning, _) | (_, Sign::Refusal) => merged(bash.analysis, zsh.excused()),
        (Sign::Refusal, _) => merged(zsh.analysis, bash.excused()),
        _ => merged(zsh.analysis, bash.analysis),
    }
}

/// Whether zsh is what a harness is likely to start here.
fn is_usual(host: &Host) -> bool {
    host.os().is_macos() || host.var("SHELL").is_some_and(|shell| shell.ends_with("zsh"))
}

/// The effects of `first`, then those of `second` that say something new.
fn merged(mut first: Analysis, second: Analysis) -> Analysis {
    let said: BTreeSet<_> = first.effects.iter().filter_map(identity).collect();
    let is_new = |effect: &Effect| identity(effect).is_none_or(|it| !said.contains(&it));
    first.effects.extend(second.effects.into_iter().filter(is_new));
    first.understood &= second.understood;
    first
}

/// What two effects share only if every rule judges them alike, where that is cheap to say.
fn identity(effect: &Effect) -> Option<(Option<(u8, Sketch)>, String)> {
    let is_plain_read = effect.sifting.is_none()
        && effect.excerpt.is_none()
        && effect.destination != Destination::File;
    let is_in_task = effect.origin.is_in_task();
    let circumstances =
        format!("{:?}", (effect.certainty, effect.destination, effect.damage, is_in_task));
    match &effect.kind {
        Kind::File { op: Op::Read, .. } if !is_plain_read => None,
        Kind::File { target: Target::Path(_) | Target::Entry(_), .. }
        | Kind::Hazard { .. }
        | Kind::Request { .. } => Some((None, format!("{:?} {circumstances}", effect.kind))),
        _ => Some((Some(recorder::key(effect)?), circumstances)),
    }
}
