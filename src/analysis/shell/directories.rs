//! The working directory, and the builtins that change it.

use std::rc::Rc;

use super::builtins::parse;
use super::syntax::Sign;
use super::{FilePlace, Shell, ShellState, States, Text};
use crate::model::Gap;
use crate::system::limits::shell as limits;
use crate::system::path;

impl Shell<'_> {
    /// The working directory after changing to `target`, and whether that is sure to succeed.
    pub(crate) fn directory(&self, to: &Text, physical: bool, state: &ShellState) -> (Text, bool) {
        let place = self.place(to, false, state);
        let exceeded = place.exceeded();
        match place {
            FilePlace::Known(path) => {
                let spelled = state.cwd.child(&self.respelled(to.clone(), state));
                let logical = spelled.as_path().map_or_else(|| path.clone(), path::normalize);
                let usable = !physical && (self.overlay.is_directory(&logical) || !path.is_dir());
                let path = if usable { logical } else { path::resolve(&path) };
                (path.as_path().into(), self.overlay.is_directory(&path))
            }
            FilePlace::Listed(tree) => {
                let name = Text::unknown().beyond(limits::LISTED.exceeded());
                (Text::from(tree.root.as_path()).child(&name), true)
            }
            FilePlace::Partial { prefix, .. } | FilePlace::Withheld(prefix) => {
                (Text::from(prefix).suffixed(Gap::Any).beyond(exceeded), false)
            }
            FilePlace::Nowhere => (Text::clone(&state.cwd), true),
        }
    }
}

pub(super) fn pwd(shell: &mut Shell, words: &[Text], state: &ShellState) {
    let physical = words.iter().any(|word| word == "-P");
    match state.cwd.as_path() {
        Some(path) if physical => shell.print_line(&path::resolve(path).as_path().into()),
        _ => shell.print_line(&state.cwd),
    }
}

pub(super) fn cd(shell: &mut Shell, words: &[Text], state: ShellState) -> States {
    let args = parse("", words);
    let mut target = args
        .operands
        .first()
        .cloned()
        .unwrap_or_else(|| state.value_or_unknown("HOME", shell.host));
    if let [old, new] = args.operands.as_slice() {
        // zsh puts the one in the place of the other in the working directory.
        shell.note(Sign::Spelling);
        if shell.is_zsh() {
            let parts = old.exact().and_then(|old| state.cwd.split_once(old));
            target =
                parts.map_or_else(Text::unknown, |(start, end)| new.prefixed(start).suffixed(end));
        }
    }
    if target == *"-" {
        target = state.value_or_unknown("OLDPWD", shell.host);
        shell.print_line(&target);
    }
    let physical = args.has("P") || (state.options.physical && !args.has("L"));
    enter(shell, &target, physical, state)
}

/// A directory that is not there yet may be made by a program, so then both outcomes count.
fn enter(shell: &Shell, target: &Text, physical: bool, state: ShellState) -> States {
    let is_searched = !matches!(target.before_first('/').known(), Some("" | "." | ".."));
    let parents = match state.value("CDPATH", shell.host) {
        Some(search) if is_searched => search.records(':'),
        _ => Vec::new(),
    };
    let change = |target: &Text| shell.directory(target, physical, &state);
    let found = parents.iter().map(|parent| change(&parent.child(target))).find(|(_, sure)| *sure);
    let (cwd, exists) = found.unwrap_or_else(|| change(target));
    let mut inside = state.clone();
    inside.restore("PWD", None);
    inside.set("OLDPWD", Text::clone(&state.cwd));
    inside.cwd = Rc::new(cwd);
    if exists || shell.mode.remote {
        vec![inside]
    } else {
        vec![inside, state.with_status(Some(false))]
    }
}

/// `pushd`, `popd` and `dirs`.
pub(super) fn stack(shell: &mut Shell, name: &str, words: &[Text], state: ShellState) -> States {
    let mut all = state.directories();
    shell.spend(all.len() * size_of::<Text>());
    let position = words.iter().find_map(|word| match word.known()?.split_at_checked(1)? {
        ("+", count) => count.parse().ok(),
        ("-", count) => (all.len() - 1).checked_sub(count.parse().ok()?),
        _ => None,
    });
    let directory = words.iter().find(|word| !word.starts_with(['-', '+']));
    // With `-n` the working directory, which comes first, stays.
    let top = if words.iter().any(|word| word == "-n") { 1 } else { 0 };
    match (name, position, directory) {
        ("dirs", _, _) => {
            let shown = position.and_then(|at| all.get(at).cloned());
            shell.print_line(&shown.unwrap_or_else(|| Text::join(&all, " ")));
            return vec![state];
        }
        ("pushd", None, Some(directory)) => all.insert(top, directory.clone()),
        _ if all.len() <= position.unwrap_or(0).max(1) => {
            return vec![state.with_status(Some(false))];
        }
        ("pushd", Some(at), _) => all.rotate_left(at),
        ("pushd", None, None) => all.swap(0, 1),
        _ => {
            all.remove(position.unwrap_or(top));
        }
    }
    let target = all.remove(0);
    let mut states = enter(shell, &target, state.options.physical, state);
    if let Some(inside) = states.first_mut() {
        inside.stack = all.into();
    }
    states
}
