//! The git commands that move or delete branches and tags, or rewrite history.

use super::record::{self, named};
use super::{branches, readers, remotes};
use crate::analysis::programs::prelude::*;
use crate::system::git::{FileStep, Named, RefStep, Stashes, Step};

const BRANCHES: &str = "refs/heads/";
const TAGS: &str = "refs/tags/";

fn or_head(revision: Option<&Text>) -> Named {
    revision.map_or(Some("HEAD".to_owned()), named)
}

/// Makes the ref `name` of this `kind`, or moves it if that is `forced`.
fn point(kind: &str, name: &Text, to: Option<&Text>, forced: bool) -> Option<Step> {
    let (name, to) = (format!("{kind}{}", name.known()?), or_head(to));
    Some(if forced { RefStep::Force { name, to } } else { RefStep::Create { name, at: to } }.into())
}

fn delete(kind: &'static str, names: &[Text]) -> Vec<Step> {
    names.iter().map(|name| RefStep::Delete { kind, name: named(name) }.into()).collect()
}

fn retire(name: &Text) -> Option<Step> {
    Some(RefStep::Retire(format!("{BRANCHES}{}", name.known()?)).into())
}

pub(super) fn branch(run: &mut Run, args: &Args) {
    readers::listing(run, args);
    readers::print_refs(run, args);
    branches::branch(run, args);
    let forced = args.has("f D M C");
    let steps = match args.operands.as_slice() {
        _ if run.role == Role::ReadOnly || args.has("r u set-upstream-to unset-upstream") => return,
        names if args.has("d D") && forced => delete(BRANCHES, names),
        names if args.has("d") => names.iter().filter_map(retire).collect(),
        [new] if args.has("m M c C") => Vec::from_iter(point(BRANCHES, new, None, forced)),
        [old, new] if args.has("m M c C") => {
            let moved = if args.has("m M") && old != new { retire(old) } else { None };
            point(BRANCHES, new, Some(old), forced).into_iter().chain(moved).collect()
        }
        [name, start @ ..] => Vec::from_iter(point(BRANCHES, name, start.first(), forced)),
        [] => return,
    };
    record::steps(run, steps);
}

pub(super) fn tag(run: &mut Run, args: &Args) {
    readers::listing(run, args);
    let steps = match args.operands.as_slice() {
        _ if run.role == Role::ReadOnly || args.has("v verify") => return,
        names if args.has("d") => delete(TAGS, names),
        [name, at @ ..] => Vec::from_iter(point(TAGS, name, at.first(), args.has("f"))),
        [] => return,
    };
    record::steps(run, steps);
}

pub(super) fn update_ref(run: &mut Run, args: &Args) {
    let mut steps = Vec::new();
    match args.operands.as_slice() {
        [name, ..] if args.has("d") => steps.push(remove_ref(name)),
        [name, to, ..] => steps.extend(point("", name, Some(to), true)),
        _ if args.has("stdin") => {
            let instructions = run.piped_script(&limits::SOURCE).unwrap_or_default();
            steps.extend(instructions.each_line().filter_map(|line| instruction(&line)));
        }
        _ => {}
    }
    record::steps(run, steps);
}

/// One line of `update-ref --stdin`.
fn instruction(line: &Text) -> Option<Step> {
    let words = Vec::from_iter(line.split(' ').into_iter().map(Text::from));
    match words.as_slice() {
        [verb, name, ..] if verb == "delete" => Some(remove_ref(name)),
        [verb, name, to, ..] if verb == "update" => point("", name, Some(to), true),
        _ => None,
    }
}

/// Deletes a ref that is named in full.
fn remove_ref(name: &Text) -> Step {
    match name.keyword() {
        "HEAD" => RefStep::Force { name: "HEAD".to_owned(), to: None }.into(),
        "refs/stash" => FileStep::DropStash(Stashes::All).into(),
        _ => RefStep::Delete { kind: "", name: named(name) }.into(),
    }
}

/// What the refspecs of a fetch, or of a push to `.`, do to the local branches.
pub(super) fn received(args: &Args) -> Vec<Step> {
    let (is_forced, is_own) = (args.has("f"), args.operand(0) == ".");
    let step = |refspec: &Text| {
        let spelled = refspec.known()?;
        let (source, target) = spelled.trim_start_matches('+').split_once(':')?;
        let kind = if target.starts_with("refs/") { "" } else { BRANCHES };
        let name = format!("{kind}{target}");
        if is_own && source.is_empty() {
            return Some(remove_ref(&name.into()));
        }
        if !(is_forced || spelled.starts_with('+')) || !name.starts_with(BRANCHES) {
            return None;
        }
        if name.contains('*') {
            return Some(RefStep::Delete { kind: BRANCHES, name: None }.into());
        }
        let to = if is_own { Some(source.to_owned()) } else { None };
        Some(RefStep::Force { name, to }.into())
    };
    args.after(1).iter().filter_map(step).collect()
}

/// What `checkout`, `switch` and `worktree add` do with `-b`, `-B`, `-c` or `-C`.
pub(super) fn new_branch(args: &Args, start: Option<&Text>) -> Option<Step> {
    point(BRANCHES, args.value("b B c C")?, start, args.has("B C"))
}

/// What `checkout` and `switch` do to the current branch.
pub(super) fn switch(args: &Args, start: Option<&Text>) -> Vec<Step> {
    let to = args.value("b B c C orphan").or(start).map(|name| RefStep::Switch(named(name)).into());
    new_branch(args, start).into_iter().chain(to).collect()
}

/// `merge`, `rebase`, `cherry-pick` and `pull`, after which the current branch has another's work.
pub(super) fn merge(run: &mut Run, args: &Args) {
    super::checks::no_verify(run, args);
    branches::commit(run, args);
    let steps = match (run.verb.as_str(), args.operands.as_slice()) {
        ("pull", _) => {
            remotes::fetch(run, args);
            vec![RefStep::Merge(None)]
        }
        ("rebase", [onto, branch]) => {
            vec![RefStep::Switch(named(branch)), RefStep::Merge(named(onto))]
        }
        (_, others) => others.iter().map(|other| RefStep::Merge(named(other))).collect(),
    };
    record::steps(run, steps.into_iter().map(Step::from).collect());
}

/// `filter-branch` and `filter-repo`. A range of the latest commits is no more than a rebase.
pub(super) fn rewrite(run: &mut Run, args: &Args) {
    let is_range = |word: &Text| word.contains("..") && !word.contains("../");
    let is_partial = args.operands.iter().chain(args.values("refs")).any(is_range);
    if !run.dry_run && !is_partial && !record::is_throwaway(run) {
        run.shell.hazard_of(Hazard::WorkLoss, "all history is rewritten".to_owned());
    }
}

/// `lfs migrate`, which takes only the commits that are not pushed, unless it is told otherwise.
pub(super) fn migrate(run: &mut Run, args: &Args) {
    let rewrites = args.operand(0) == "migrate" && among("import export", args.operand(1));
    if rewrites && args.has("everything") {
        rewrite(run, &Args::default());
    }
}
