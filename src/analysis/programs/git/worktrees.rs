//! The git commands that make or remove whole working trees.

use super::record::{self, IN_SUBMODULE};
use super::{branches, pathspec, refs, settings};
use crate::analysis::programs::prelude::*;
use crate::analysis::programs::wrappers;
use crate::model::{Effect, Kind};
use crate::system::git::{FileStep, Reach, Worktrees};
use crate::system::path;

pub(super) fn init(run: &mut Run, args: &Args) {
    record::starts_repository(run, args.operands.first().unwrap_or(&".".into()));
}

pub(super) fn add(run: &mut Run, args: &Args) {
    let Some(directory) = args.operands.first() else { return };
    record::steps(run, Vec::from_iter(refs::new_branch(args, args.operands.get(1))));
    if announce(run, directory) {
        record::starts_repository(run, directory);
        branches::add_worktree(run, args, directory);
    }
}

pub(super) fn relocate(run: &mut Run, args: &Args) {
    if let Some(directory) = args.operands.get(1) {
        announce(run, directory);
    }
}

/// Says that a directory becomes a worktree, unless it holds something before the call.
fn announce(run: &mut Run, directory: &Text) -> bool {
    let (place, Some(of)) = (run.place(directory), pathspec::top(run)) else { return false };
    let Some(top) = place.known().map(path::resolve) else { return false };
    let is_empty = top.read_dir().is_ok_and(|mut entries| entries.next().is_none());
    let is_free = (is_empty || !top.exists()) && !run.dry_run && !run.shell.mode.untaken;
    if is_free {
        run.shell.emit(Effect::certain(Kind::Worktree { top, of }));
    }
    is_free
}

pub(super) fn remove(run: &mut Run, args: &Args) {
    if args.enables("f") {
        run.hazard(Hazard::GitDiscard);
    }
    for worktree in &args.operands {
        if args.has("f") {
            let inside = Rc::new(directory_of(run, worktree));
            let outside = std::mem::replace(&mut run.state.cwd, inside);
            if !worktree.is_known() || run.exists(&".git".into()) {
                record::one(run, FileStep::Wipe(record::paths_or_all(run, &[])));
            }
            run.state.cwd = outside;
        }
        // Its `.git` is only a pointer to the repository, which stays.
        let is_pointer = |entry: &Entry| entry.depth == 1 && entry.relative == Path::new(".git");
        run.descend(Op::Delete, worktree, &excluding(&walk(Links::Keep), is_pointer), None);
        run.forget(worktree);
    }
}

/// A worktree is named by its path, or by the end of that.
fn directory_of(run: &Run, worktree: &Text) -> Text {
    if let (Some(end), Some(own), false) =
        (worktree.known(), pathspec::top(run), run.exists(worktree))
        && let Some(tops) = Worktrees::new(run.shell.host, &own).tops()
        && let Some(top) = tops.iter().find(|top| top.ends_with(end))
    {
        return top.as_path().into();
    }
    run.shell.directory(worktree, true, &run.state).0
}

/// `submodule deinit` and `submodule update`, which spare changes unless they are forced.
pub(super) fn reset_submodules(run: &mut Run, args: &Args) {
    if !args.has("f") {
        return;
    }
    let paths = record::paths_or_all(run, &args.operands);
    let step = match run.verb.as_str() {
        "deinit" => FileStep::Wipe(paths),
        _ => FileStep::Discard { paths, reach: Reach::All, source: None },
    };
    record::in_submodules(run, step);
}

pub(super) fn each_submodule(run: &mut Run, args: &Args) {
    settings::export(run, IN_SUBMODULE, Text::unknown());
    wrappers::line(run, args);
}
