//! Finds the repository that a git command acts on, and notes there what the command does.

use std::path::PathBuf;

use crate::analysis::programs::prelude::*;
use crate::analysis::shell::Made;
use crate::model::{Command, Effect, Kind};
use crate::system::git::{Act, FileStep, Journal, Named, Paths, Repository, Scope, Step};
use crate::system::path;

/// Git sets this for the command of `git submodule foreach`.
pub(super) const IN_SUBMODULE: &str = "sm_path";

pub(super) enum Whereabouts {
    In(Repository),
    /// There is no repository, or one that holds nothing but what the call itself puts there.
    Nowhere,
    /// The call starts a repository around files that are already there.
    AroundFiles,
    Unknown,
}

pub(super) fn named(word: &Text) -> Named {
    word.known().map(str::to_owned)
}

/// The commands among these effects.
pub(super) fn commands(effects: &[Effect]) -> impl DoubleEndedIterator<Item = &Command> {
    effects.iter().filter_map(|effect| match &effect.kind {
        Kind::Run(command) => Some(command),
        _ => None,
    })
}

/// With no `specs`, the current directory.
pub(super) fn paths(run: &Run, specs: &[Text]) -> Paths {
    let here = run.state.cwd.as_path().filter(|cwd| cwd.is_dir());
    match (here, specs.iter().map(named).collect()) {
        _ if run.state.own(IN_SUBMODULE).is_some() => Paths::All,
        (Some(here), Some(specs)) => Paths::Specs(path::resolve(here), specs),
        _ => Paths::Unknown,
    }
}

/// With no `specs`, the whole working tree.
pub(super) fn paths_or_all(run: &Run, specs: &[Text]) -> Paths {
    if specs.is_empty() { Paths::All } else { paths(run, specs) }
}

/// Notes that the call makes a working tree at `directory`, with nothing in it to lose.
pub(super) fn starts_repository(run: &mut Run, directory: &Text) {
    if let Some(top) = run.place(directory).known()
        && !run.shell.overlay.exists(&top.join(".git"))
    {
        run.shell.overlay.make(&top.join(".git"), Made::Directory);
    }
}

pub(super) fn whereabouts(run: &Run) -> Whereabouts {
    if run.shell.mode.remote {
        return Whereabouts::Unknown;
    }
    let setting = |name| match run.state.own(name).and_then(|value| value.first()) {
        Some((_, value)) if !value.is_empty() => Some(run.place(value).known().map(path::resolve)),
        _ => None,
    };
    let Some(cwd) = run.state.cwd.as_path().map(path::resolve) else {
        let (start, host) = (Path::new(run.state.cwd.start()), run.shell.host);
        let is_scratch = path::is_temporary(start, host) && !start.starts_with(host.home());
        return if is_scratch { Whereabouts::Nowhere } else { Whereabouts::Unknown };
    };
    let (top, git_dir) = match (setting("GIT_WORK_TREE"), setting("GIT_DIR")) {
        (None, None) => return around(run, &cwd),
        (Some(None), _) | (_, Some(None)) => return Whereabouts::Unknown,
        (top, Some(Some(git_dir))) => (top.flatten().unwrap_or(cwd), git_dir),
        (Some(Some(top)), None) => match files::repository_root(&cwd) {
            Some(root) => (top, root.join(".git")),
            None => return Whereabouts::Nowhere,
        },
    };
    if !top.is_dir() || !git_dir.exists() {
        return Whereabouts::Nowhere;
    }
    let git_dir = if git_dir == top.join(".git") { None } else { Some(git_dir) };
    Whereabouts::In(Repository { top, git_dir })
}

fn around(run: &Run, cwd: &Path) -> Whereabouts {
    let overlay = &run.shell.overlay;
    let top = cwd.ancestors().find(|dir| overlay.exists(&dir.join(".git")));
    let (Some(top), true) = (top, overlay.exists(cwd)) else { return Whereabouts::Nowhere };
    let own_dir = top.join(".git");
    if overlay.made(&own_dir).is_none() && own_dir.exists() {
        Whereabouts::In(Repository { top: top.to_owned(), git_dir: None })
    } else if run.is_occupied(&top.into()) {
        Whereabouts::AroundFiles
    } else {
        Whereabouts::Nowhere
    }
}

/// Whether the call itself makes the repository, so that no history of the user's is in it.
pub(super) fn is_throwaway(run: &Run) -> bool {
    matches!(whereabouts(run), Whereabouts::Nowhere | Whereabouts::AroundFiles)
}

pub(super) fn one(run: &mut Run, step: impl Into<Step>) {
    steps(run, vec![step.into()]);
}

/// Notes all that one command does in the repository that it runs in.
pub(super) fn steps(run: &mut Run, steps: Vec<Step>) {
    let is_inside = run.state.own(IN_SUBMODULE).is_some();
    record(run, if is_inside { Scope::SubmodulesOf } else { Scope::Own }, steps);
}

pub(super) fn in_submodules(run: &mut Run, step: FileStep) {
    record(run, Scope::SubmodulesOf, vec![step.into()]);
}

fn record(run: &mut Run, scope: fn(Repository) -> Scope, steps: Vec<Step>) {
    if run.dry_run || steps.is_empty() {
        return;
    }
    let risks_files = steps.iter().any(|it| it.is_risky() && matches!(it, Step::Files(_)));
    let is_blind = match whereabouts(run) {
        Whereabouts::In(repository) => return journal(run, scope(repository), steps),
        Whereabouts::Nowhere => false,
        Whereabouts::AroundFiles => risks_files,
        Whereabouts::Unknown => steps.iter().any(Step::is_risky) && !run.shell.mode.lenient,
    };
    if is_blind {
        let what = Some("weave cannot see the state of that repository".to_owned());
        run.shell.emit(Effect::possible(Kind::Hazard { hazard: Hazard::WorkLoss, what }));
    }
}

fn journal(run: &mut Run, scope: Scope, mut steps: Vec<Step>) {
    let unchanged = super::reversal::shown_unchanged(run);
    let (mode, recorder) = (run.shell.mode, &mut run.shell.recorder);
    if mode.lenient && steps.iter().any(Step::is_vague) {
        return;
    }
    let known = recorder.journals.iter().position(|(journal, _)| journal.scope == scope);
    let (journal, position) = match known {
        Some(index) => recorder.journals.swap_remove(index),
        None => (Journal::new(scope), 0),
    };
    let is_run = |effect: &Effect| matches!(effect.kind, Kind::Run(_));
    let follows_directly = !recorder.effects.iter().skip(position + 1).any(is_run);
    // `git commit -a || git reset --hard`
    if follows_directly && recorder.follows_failure && !mode.untaken {
        journal.retract();
    }
    let discards = steps.iter().any(|it| matches!(it, Step::Files(FileStep::Discard { .. })));
    if discards && !follows_directly {
        steps.insert(0, FileStep::Edit(just_written(&recorder.effects)).into());
    }
    // Where the test fails, the changes are still there for a later command to lose.
    let mut lasts = !mode.untaken;
    if let (true, Some(reach)) = (discards, unchanged) {
        steps.insert(0, FileStep::Unchanged(reach).into());
        lasts = false;
    }
    let act = Act { steps, lasts };
    // A command is followed once for each state that the shell may be in.
    let is_repeat = follows_directly && mode.uncertain && act.lasts && journal.ends_with(&act);
    let risk = if is_repeat { None } else { journal.record(act) };
    recorder.journals.push((journal, recorder.effects.len()));
    if let Some(risk) = risk {
        run.shell.emit(Effect::certain(Kind::Risk(risk)));
    }
}

/// The files that the last command wrote. An edit that something has run on since was a trial,
/// which the call means to take back.
fn just_written(effects: &[Effect]) -> Vec<PathBuf> {
    let (mut written, mut last) = (Vec::new(), None);
    for effect in effects.iter().rev() {
        match &effect.kind {
            Kind::Run(command) if last.is_some() || command.program() == "git" => break,
            Kind::Run(_) => last = Some(&effect.origin),
            Kind::File { op: Op::Write, target: Target::Path(path) } => {
                written.push((&effect.origin, path));
            }
            _ => {}
        }
    }
    written.retain(|(origin, _)| Some(*origin) == last);
    written.into_iter().map(|(_, path)| path::resolve(path)).collect()
}
