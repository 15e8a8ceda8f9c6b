//! Notes what git commands do with branches, so that it can be told where a commit or push lands.

use super::record::{self, IN_SUBMODULE, Whereabouts, commands, named};
use super::{pathspec, settings};
use crate::analysis::programs::prelude::*;
use crate::model::{Command, Effect, Kind};
use crate::system::git::{BranchAct, BranchStep, Occasion, Push, PushScope, RefName, Workplace};
use crate::system::path;

/// With one of these, a merge and its kin make no commit.
const NO_COMMIT: &str = "abort quit squash no-commit edit-todo show-current-patch";

fn name(word: &Text) -> RefName {
    match word.known() {
        Some(name) => RefName::Known(name.to_owned()),
        None => RefName::Partly { start: word.start().to_owned(), end: word.end().to_owned() },
    }
}

fn workplace(run: &Run) -> Workplace {
    match record::whereabouts(run) {
        _ if run.state.own(IN_SUBMODULE).is_some() => Workplace::Unknown,
        Whereabouts::In(repository) => Workplace::Stored(repository),
        Whereabouts::Unknown => Workplace::Unknown,
        Whereabouts::Nowhere | Whereabouts::AroundFiles => match pathspec::top(run) {
            Some(top) => Workplace::Made { top, of: None },
            None => Workplace::Absent,
        },
    }
}

fn occasion(run: &Run) -> Occasion {
    let (mode, recorder) = (run.shell.mode, &run.shell.recorder);
    // A test is there to fail sometimes, and a program that weave does not know may.
    let may_fail = |command: &Command| match command.program().known() {
        Some("git") => false,
        Some("test" | "[" | "[[" | "grep" | "rg") => true,
        _ => command.role == Role::Other,
    };
    match (mode.untaken, mode.uncertain) {
        (true, _) => Occasion::Never,
        (_, false) => Occasion::Always,
        _ if recorder.follows_failure => Occasion::Instead,
        _ if commands(&recorder.effects).next_back().is_some_and(may_fail) => Occasion::AfterOther,
        _ => Occasion::AfterGit,
    }
}

/// `gh pr checkout`, `git flow feature start` and their kin, which go to the branch of one change.
fn goes_to_a_topic(command: &Command) -> bool {
    let has = |verbs| command.words.iter().skip(1).take(3).any(|word| among(verbs, word));
    match command.program().known() {
        Some("gh" | "glab") => has("checkout co"),
        Some("git") => command.words.get(1).is_some_and(|it| it == "flow") && has("start"),
        _ => false,
    }
}

/// Takes account of the commands since the last step, which other programs than git may have run.
fn catch_up(run: &mut Run, place: &Workplace) {
    let recorder = &mut run.shell.recorder;
    let (log, seen) = recorder.branches.get_or_insert_default();
    let since = recorder.effects.get(*seen..).unwrap_or(&[]);
    *seen = recorder.effects.len();
    if commands(since).any(goes_to_a_topic) {
        let (place, step) = (place.clone(), BranchStep::Leave);
        log.record(BranchAct { place, step, occasion: Occasion::AfterGit, may_know_more: true });
    }
}

fn note(run: &mut Run, args: &Args, step: BranchStep) {
    if !run.dry_run {
        note_in(run, args, workplace(run), step);
    }
}

fn note_in(run: &mut Run, args: &Args, place: Workplace, step: BranchStep) {
    catch_up(run, &place);
    let (mode, may_know_more) = (run.shell.mode, run.shell.recorder.has_acted);
    let is_lenient = mode.lenient || mode.remote || run.state.own(IN_SUBMODULE).is_some();
    let act = BranchAct { place, step, occasion: occasion(run), may_know_more };
    let (log, _) = run.shell.recorder.branches.get_or_insert_default();
    if let Some(mut advance) = log.record(act) {
        advance.is_lenient = is_lenient;
        advance.hides_names = args.operands.iter().any(|word| word.secret);
        run.shell.emit(Effect::certain(Kind::Advance(advance)));
    }
}

/// Prints the branch that is checked out by now, or `detached` if there is none. Git is only
/// asked if something uses the answer.
pub(super) fn print_current(run: &mut Run, detached: &'static str) {
    let (place, git) = (workplace(run), run.shell.overlay.budget.git.clone());
    if place.top().is_none() {
        return;
    }
    catch_up(run, &place);
    let log = run.shell.recorder.branches.get_or_insert_default().0.clone();
    let count = log.len();
    run.print(&Stream::default().filter(move |_| match log.current(&git, &place, count) {
        Some(name) if name.is_empty() => Text::from(detached),
        Some(name) => Text::from(name + "\n"),
        None => Text::unknown(),
    }));
}

/// What `checkout`, `switch` and `worktree add` check out. `start` is their operand.
fn checked_out(args: &Args, start: Option<&Text>) -> Option<BranchStep> {
    let tracks = if args.has("no-track") { None } else { start.and_then(named) };
    let create =
        |name| BranchStep::Create { name, tracks, is_forced: args.has("B C"), switches: true };
    Some(match (args.value("b B c C orphan"), start) {
        (Some(new), _) => create(name(new)),
        _ if args.has("d detach") => BranchStep::Leave,
        (None, Some(start)) if args.has("t track") => {
            let (_, branch) = start.trim_start_matches("remotes/").split_once('/')?;
            create(name(&start.with(branch)))
        }
        (None, start) => BranchStep::Switch(name(start?)),
    })
}

pub(super) fn switch(run: &mut Run, args: &Args, start: Option<&Text>) {
    if let Some(step) = checked_out(args, start) {
        note(run, args, step);
    }
}

pub(super) fn add_worktree(run: &mut Run, args: &Args, directory: &Text) {
    let Workplace::Stored(of) = workplace(run) else { return };
    let Some(top) = run.place(directory).known().map(path::resolve) else { return };
    // With no branch named, git takes or makes the one that is called like the directory.
    let own_name = directory.base_name();
    let step = match checked_out(args, args.operands.get(1)) {
        Some(step) => step,
        None => BranchStep::Create {
            name: name(&own_name),
            tracks: None,
            is_forced: true,
            switches: true,
        },
    };
    note_in(run, args, Workplace::Made { top, of: Some(of) }, step);
}

/// `git branch`, where it does more than list.
pub(super) fn branch(run: &mut Run, args: &Args) {
    let first = args.operands.first().and_then(named);
    let step = match (args.value("u set-upstream-to"), args.operands.as_slice()) {
        _ if run.role == Role::ReadOnly || args.has("r unset-upstream edit-description") => return,
        (Some(upstream), _) => {
            BranchStep::Track { branch: first, upstream: upstream.keyword().to_owned() }
        }
        (_, names) if args.has("d D") => {
            BranchStep::Delete(names.iter().filter_map(named).collect())
        }
        (_, [new]) if args.has("m M") => BranchStep::Rename { old: None, new: name(new) },
        (_, [_, new]) if args.has("m M") => BranchStep::Rename { old: first, new: name(new) },
        (_, [.., new]) if args.has("c C") => created(new, None),
        (_, [new, ..]) if args.has("no-track") => created(new, None),
        (_, [new, start @ ..]) => created(new, start.first()),
        (_, []) => return,
    };
    note(run, args, step);
}

fn created(new: &Text, start: Option<&Text>) -> BranchStep {
    let (name, tracks) = (name(new), start.and_then(named));
    BranchStep::Create { name, tracks, is_forced: true, switches: false }
}

/// `git stash branch`.
pub(super) fn start(run: &mut Run, args: &Args) {
    if let Some(new) = args.operands.first() {
        let name = name(new);
        note(
            run,
            args,
            BranchStep::Create { name, tracks: None, is_forced: false, switches: true },
        );
    }
}

pub(super) fn symbolic_ref(run: &mut Run, args: &Args) {
    match args.operands.as_slice() {
        [head] if head == "HEAD" && args.has("short") => print_current(run, ""),
        [head, target] if head == "HEAD" => {
            let name = name(&target.with(target.trim_start_matches("refs/heads/")));
            note(
                run,
                args,
                BranchStep::Create { name, tracks: None, is_forced: true, switches: true },
            );
        }
        _ => {}
    }
    if args.operands.len() > 1 {
        run.role = Role::Other;
    }
}

/// Any command that may put a commit on the current branch.
pub(super) fn commit(run: &mut Run, args: &Args) {
    let take_in = |words: &[Text]| BranchStep::TakeIn(words.iter().map(name).collect());
    let step = match run.verb.as_str() {
        "commit" if args.has("short porcelain long") => return,
        "commit" => BranchStep::Commit,
        "apply" => return,
        _ if args.has(NO_COMMIT) => return,
        "cherry-pick" | "revert" if args.has("n") => return,
        "merge" if !args.has("continue") => take_in(&args.operands),
        "pull" => {
            let source = |refspec: &Text| refspec.with(refspec.before_first(':'));
            take_in(&Vec::from_iter(args.after(1).iter().map(source)))
        }
        "rebase" => {
            if let Some(branch) = args.operands.get(1) {
                note(run, args, BranchStep::Switch(name(branch)));
            }
            let bases = args.operands.iter().take(1).chain(args.values("onto"));
            if args.has("root") {
                BranchStep::Commit
            } else {
                take_in(&Vec::from_iter(bases.cloned()))
            }
        }
        _ => BranchStep::Commit,
    };
    note(run, args, step);
}

/// Of a refspec that is only known in part, the destination is all that counts.
fn refspec(word: &Text, deletes: bool) -> RefName {
    match word.rsplit_once(':') {
        Some((_, target)) if !word.is_known() => name(&word.with(target).prefixed(":")),
        None if deletes => name(&word.prefixed(":")),
        _ => name(word),
    }
}

/// `git subtree push`, which is not in the table since its other verbs change unknown files.
pub(super) fn subtree(run: &mut Run, words: &[Text]) {
    let mut args =
        Args::parse("P,prefix= m,message= b,branch= annotate= onto=", OptionStyle::Git, words);
    if args.operand(0) == "push" && !args.has("help") {
        args.operands.remove(0);
        push(run, &args);
    }
}

pub(super) fn push(run: &mut Run, args: &Args) {
    let (mut words, mut refspecs) = (args.after(1).iter(), Vec::new());
    while let Some(word) = words.next() {
        if word == "tag" && words.next().is_some() {
            continue;
        }
        refspecs.push(refspec(word, args.has("d")));
    }
    let scope = if args.has("mirror") {
        PushScope::Mirror
    } else if args.has("all branches") {
        PushScope::AllBranches
    } else if args.operands.len() > 1 || args.has("tags") {
        PushScope::Refspecs(refspecs)
    } else {
        PushScope::Implied
    };
    let remote = args.operands.first().or(args.value("repo")).and_then(named);
    note(run, args, BranchStep::Push(Push { remote, scope, settings: settings::known(run) }));
}
