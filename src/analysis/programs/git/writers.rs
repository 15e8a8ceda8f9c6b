//! The git commands that stage, remove or overwrite files.

use super::pathspec::{self, commit_name, revisions};
use super::record::{self, named};
use super::{branches, checks, refs, reversal};
use crate::analysis::programs::args::Args;
use crate::analysis::programs::run::Run;
use crate::analysis::programs::{copy, patch};
use crate::analysis::shell::{Text, among};
use crate::model::{Effect, Hazard, Kind, Op, Role};
use crate::system::Query;
use crate::system::git::{FileStep, Paths, Reach, RefStep, Step, Takes};

/// The operands from `start` on, and the lines of `--pathspec-from-file`.
pub(super) fn pathspecs(run: &mut Run, args: &Args, start: usize) -> Vec<Text> {
    let listed = args.value("pathspec-from-file").map(|file| run.consult(file));
    args.after(start).iter().cloned().chain(listed.iter().flat_map(Text::each_line)).collect()
}

pub(super) fn add(run: &mut Run, args: &Args) {
    let (which, takes): (&[Query], _) = if args.has("renormalize") {
        (&[Query::Tracked], Takes::Tracked)
    } else if args.has("u update") {
        (&[Query::Edited], Takes::Tracked)
    } else if args.has("f force") {
        (&[Query::Edited, Query::Untracked("")], Takes::Ignored)
    } else {
        (&[Query::Addable], Takes::Untracked)
    };
    let specs = pathspecs(run, args, 0);
    if !args.has("n N intent-to-add") && (!specs.is_empty() || args.has("A all u update p")) {
        if !args.has("p patch") {
            record::one(run, FileStep::Stage(record::paths_or_all(run, &specs), takes));
        }
        pathspec::act(run, Op::Read, &specs, which, ":/");
    }
}

/// With paths or `-a`, a commit stages files as `git add` does.
pub(super) fn commit(run: &mut Run, args: &Args) {
    let specs = pathspecs(run, args, 0);
    let (stages, paths) =
        (!specs.is_empty() || args.has("a all"), record::paths_or_all(run, &specs));
    let mut steps: Vec<Step> = Vec::new();
    if stages {
        steps.push(FileStep::Stage(paths.clone(), Takes::Tracked).into());
    }
    steps.push(FileStep::Commit(if args.has("i include") { Paths::All } else { paths }).into());
    steps.push(RefStep::Commit.into());
    record::steps(run, steps);
    branches::commit(run, args);
    checks::no_verify(run, args);
    if stages {
        pathspec::act(run, Op::Read, &specs, &[Query::Edited], ":/");
    }
}

pub(super) fn rm(run: &mut Run, args: &Args) {
    let specs = pathspecs(run, args, 0);
    if run.dry_run || specs.is_empty() {
        return;
    }
    let paths = record::paths(run, &specs);
    if args.has("cached") {
        return record::one(run, FileStep::Unstage(paths));
    }
    if args.has("f") {
        record::one(
            run,
            FileStep::Discard { paths: paths.clone(), reach: Reach::All, source: None },
        );
        record::in_submodules(run, FileStep::Wipe(paths));
    }
    pathspec::act(run, Op::Delete, &specs, &[Query::Tracked], ".");
}

pub(super) fn mv(run: &mut Run, args: &Args) {
    if let [_, onto] = args.operands.as_slice()
        && args.has("f")
        && run.is_file(onto)
    {
        let paths = record::paths(run, args.after(1));
        record::one(run, FileStep::Discard { paths, reach: Reach::All, source: None });
    }
    if !run.dry_run {
        copy::mv(run, args);
    }
}

pub(super) fn clean(run: &mut Run, args: &Args) {
    if run.dry_run {
        run.role = Role::ReadOnly;
        return;
    }
    // With no input, it is told to remove nothing.
    if args.has("i interactive") && run.shell.input().is_none() {
        return;
    }
    // An earlier command may have changed the setting.
    let may_differ = run.state.steered || run.shell.recorder.has_acted;
    let setting = ["config", "--bool", "--default=true", "clean.requireForce"];
    if !args.has("f i interactive") && !may_differ && pathspec::says(run, &setting, "true") {
        return;
    }
    run.hazard(Hazard::GitDiscard);
    let mut options = Vec::new();
    for option in &args.options {
        match (option.name.as_str(), option.value.as_ref().and_then(|word| word.known())) {
            (flag @ ("d" | "f" | "x" | "X"), _) => options.push(format!("-{flag}")),
            ("e", Some(pattern)) => options.push(format!("--exclude={pattern}")),
            _ => {}
        }
    }
    record::one(run, FileStep::Clean(record::paths(run, &args.operands), options.clone()));
    for (root, tree) in pathspec::trees(run, &args.operands, &[Query::Cleaned(options)], "") {
        run.descend(Op::Delete, &root, &tree, Some("Add `-e {name}` to keep it."));
    }
}

/// The step that puts back `specs`, or all files, from `commit` or else from `HEAD`.
fn put_back(run: &Run, specs: &[Text], commit: Option<&Text>, reach: Reach) -> Step {
    let source = commit.map_or(Some("HEAD".to_owned()), named);
    FileStep::Discard { paths: record::paths_or_all(run, specs), reach, source }.into()
}

/// Notes the `steps` of a command that may also reset submodules.
fn record_with_submodules(run: &mut Run, args: &Args, steps: Vec<Step>) {
    let discards = steps.iter().any(|step| matches!(step, Step::Files(FileStep::Discard { .. })));
    record::steps(run, steps);
    if discards && args.has("recurse-submodules") {
        let step = FileStep::Discard { paths: Paths::All, reach: Reach::All, source: None };
        record::in_submodules(run, step);
    }
}

/// Writes the files of `commit`, or else those of the index.
fn discard(run: &mut Run, specs: &[Text], commit: Option<String>) {
    run.hazard(Hazard::GitDiscard);
    let mut which = vec![Query::Unstaged, Query::Assumed];
    which.extend(commit.map(|commit| Query::Staged(commit, "DMTU")));
    pathspec::act(run, Op::Write, specs, &which, ":/");
}

/// Notes that the files of the index are put back.
fn record_unstaged(run: &mut Run, specs: &[Text]) {
    let paths = record::paths(run, specs);
    record::one(run, FileStep::Discard { paths, reach: Reach::Unstaged, source: None });
}

/// Also removes the tracked files that `commit` does not have.
fn reset_to(run: &mut Run, specs: &[Text], commit: Option<&Text>) {
    // An earlier command may have committed files that git does not track yet.
    if commit.is_some() && run.shell.recorder.has_acted {
        run.shell.emit(Effect::certain(Kind::Stray));
    }
    let commit = commit.map_or("HEAD".to_owned(), commit_name);
    discard(run, specs, Some(commit.clone()));
    for (root, tree) in pathspec::trees(run, specs, &[Query::Staged(commit, "A")], ":/") {
        if run.is_directory(&root) {
            run.descend(Op::Delete, &root, &tree, Some(pathspec::ADVICE));
        }
    }
}

/// `checkout` of a branch, and `switch`.
fn change_branch(run: &mut Run, args: &Args, commit: Option<&Text>) {
    branches::switch(run, args, commit);
    let mut steps = refs::switch(args, commit);
    if args.has("f") {
        steps.push(put_back(run, &[], commit, Reach::All));
    }
    record_with_submodules(run, args, steps);
    if args.has("f") {
        reset_to(run, &[], commit);
    }
}

pub(super) fn checkout(run: &mut Run, args: &Args) {
    let is_commit = |word: &Text| {
        let name = format!("{}^{{commit}}", commit_name(word));
        pathspec::says(run, &["rev-parse", "--verify", "--symbolic", &name], &name)
    };
    let count = match args.operands.first() {
        _ if args.has("b B orphan") => args.operands.len(),
        // A branch beats a file of the same name.
        Some(first) if args.separator.is_none() && run.exists(first) && is_commit(first) => 1,
        _ => revisions(run, args).min(1),
    };
    let commit = if count > 0 { args.operands.first() } else { None };
    let specs = pathspecs(run, args, count);
    // With no input, `-p` is told to take nothing.
    if specs.is_empty() && args.has("p patch") && run.shell.input().is_some() {
        return record::one(run, put_back(run, &[], commit, Reach::Overlay));
    }
    if specs.is_empty() {
        return change_branch(run, args, commit);
    }
    let reach = if args.has("no-overlay") { Reach::All } else { Reach::Overlay };
    match commit {
        Some(_) => record::one(run, put_back(run, &specs, commit, reach)),
        None => record_unstaged(run, &specs),
    }
    if args.has("ours theirs") {
        pathspec::act(run, Op::Write, &specs, &[Query::Unstaged], ".");
    } else if reach == Reach::All {
        reset_to(run, &specs, commit);
    } else {
        discard(run, &specs, commit.map(commit_name));
    }
}

pub(super) fn restore(run: &mut Run, args: &Args) {
    let specs = pathspecs(run, args, 0);
    if specs.is_empty() {
        return;
    }
    if args.has("S") && !args.has("W") {
        record::one(run, FileStep::Unstage(record::paths(run, &specs)));
    } else if args.has("s S") {
        let reach = if args.has("S") { Reach::All } else { Reach::Unstaged };
        record::one(run, put_back(run, &specs, args.value("s"), reach));
        reset_to(run, &specs, args.value("s"));
    } else {
        record_unstaged(run, &specs);
        discard(run, &specs, None);
    }
}

pub(super) fn reset(run: &mut Run, args: &Args) {
    let mode = args.given("hard merge keep soft mixed").last().map_or("mixed", |it| &it.name);
    if among("soft mixed", mode) {
        return unstage(run, args);
    }
    let commit = args.operands.first();
    let mut steps = Vec::new();
    if mode != "keep" {
        let reach = if mode == "hard" { Reach::All } else { Reach::Staged };
        steps.push(put_back(run, &[], commit, reach));
    }
    if let Some(commit) = commit.filter(|commit| *commit != "HEAD") {
        steps.push(RefStep::Force { name: "HEAD".to_owned(), to: named(commit) }.into());
    }
    record_with_submodules(run, args, steps);
    if mode == "hard" {
        reset_to(run, &[], commit);
    }
}

/// A soft or mixed reset, which leaves the files as they are.
fn unstage(run: &mut Run, args: &Args) {
    let (commits, specs) = args.operands.split_at(revisions(run, args).min(1));
    let mut steps: Vec<Step> = Vec::new();
    if let ([commit], []) = (commits, specs) {
        steps.extend(named(commit).map(|since| FileStep::Uncommit(since).into()));
        steps.push(RefStep::Rewind(named(commit)).into());
    }
    if !args.has("soft") {
        steps.push(FileStep::Unstage(record::paths_or_all(run, specs)).into());
    }
    record::steps(run, steps);
}

pub(super) fn apply(run: &mut Run, args: &Args) {
    checks::no_verify(run, args);
    branches::commit(run, args);
    let strip = args.value("p").and_then(|it| it.number::<u8>()).unwrap_or(1).into();
    if run.dry_run && !args.has("cached apply") {
        run.role = Role::ReadOnly;
    }
    let input = ["-".into()];
    let resumes = args.has("continue abort skip quit");
    let files = if args.operands.is_empty() && !resumes { &input } else { &args.operands[..] };
    for file in files {
        if args.has("R") {
            reversal::reversed_patch(run, file);
        }
        let diff = run.read(file);
        let change = |run: &mut Run| patch::apply(run, &diff, Some(strip), args.has("R"));
        // A check changes nothing, so it does not matter if the patch cannot be read.
        if run.dry_run { run.leniently(change) } else { change(run) }
    }
}

/// `switch -f`, `read-tree -u --reset` and `checkout-index -f` overwrite what has changed.
pub(super) fn overwrite(run: &mut Run, args: &Args) {
    let commit = args.operands.last();
    let forced = (args.has("f") && !args.has("prefix")) || (args.has("reset") && args.has("u"));
    if run.verb == "switch" {
        change_branch(run, args, commit);
    } else if forced && run.verb == "checkout-index" {
        record_unstaged(run, &args.operands);
        discard(run, &args.operands, None);
    } else if forced {
        record::one(run, put_back(run, &[], commit, Reach::All));
        reset_to(run, &[], commit);
    }
}

pub(super) fn format_patch(run: &mut Run, args: &Args) {
    if !args.has("stdout output") {
        let directory = args.value("o").cloned().unwrap_or_else(|| ".".into());
        run.touch(&directory.child(&Text::from("0")).suffixed(&Text::unknown()).suffixed(".patch"));
    }
}
