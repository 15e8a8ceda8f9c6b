//! `git stash`.

use super::{branches, pathspec, record, writers};
use crate::analysis::programs::prelude::*;
use crate::system::Query;
use crate::system::git::{FileStep, Paths, Stashes, Takes};

pub(super) const OPTIONS: &str =
    "m,message= pathspec-from-file= u,include-untracked a,all k,keep-index S,staged p,patch";

/// Without a verb, it pushes.
pub(super) fn bare(run: &mut Run, args: &Args) {
    if args.operands.is_empty() || args.separator == Some(0) {
        push(run, args);
    }
}

/// Only a stash of named paths has file effects.
pub(super) fn push(run: &mut Run, args: &Args) {
    let specs = if run.verb == "save" { Vec::new() } else { writers::pathspecs(run, args, 0) };
    let takes = match (args.has("a"), args.has("u")) {
        (true, _) => Takes::Ignored,
        (false, true) => Takes::Untracked,
        (false, false) => Takes::Tracked,
    };
    // These two take a part of each file, and the rest is still there to be lost.
    let paths = if args.has("p S") { Paths::Unknown } else { record::paths_or_all(run, &specs) };
    record::one(run, FileStep::Stash { paths, takes, keeps_index: args.has("k") });
    if specs.is_empty() {
        return;
    }
    let changed = [Query::Unstaged, pathspec::staged("HEAD".to_owned())];
    pathspec::read_unseen(run, &specs, &changed, ".");
    pathspec::act(run, Op::Write, &specs, &changed, ".");
    if takes != Takes::Tracked {
        let ignores = if takes == Takes::Ignored { "" } else { "--exclude-standard" };
        pathspec::act(run, Op::Delete, &specs, &[Query::Untracked(ignores)], ".");
    }
}

/// `apply`, `pop`, `branch`, `drop` and `clear`.
pub(super) fn take_out(run: &mut Run, args: &Args) {
    let which = match args.operands.get(usize::from(run.verb == "branch")) {
        _ if run.verb == "clear" => Stashes::All,
        None => Stashes::Numbered(0),
        Some(entry) => numbered(entry),
    };
    if run.verb == "branch" {
        branches::start(run, args);
    }
    let step = match run.verb.as_str() {
        "apply" => FileStep::ApplyStash(which),
        "pop" | "branch" => FileStep::PopStash(which),
        _ => {
            run.hazard(Hazard::GitDiscard);
            FileStep::DropStash(which)
        }
    };
    record::one(run, step);
}

/// `stash@{2}` or `2`.
pub(super) fn numbered(entry: &Text) -> Stashes {
    let number = entry.after_last('{').trim_end_matches('}');
    entry.with(number).number().map_or(Stashes::Unknown, Stashes::Numbered)
}
