//! The git commands that show files or print their names.

use super::pathspec::{self, commit_name, revisions};
use super::record;
use crate::analysis::programs::args::Args;
use crate::analysis::programs::entry::Use;
use crate::analysis::programs::grep;
use crate::analysis::programs::hits::Hits;
use crate::analysis::programs::run::Run;
use crate::analysis::shell::{Stream, Text, among};
use crate::model::{Effect, Kind, Op, Role, Target};
use crate::system::git::{FileStep, Reach};
use crate::system::{Query, path};

/// The options with which `git branch` and `git for-each-ref` list refs.
const LISTING: &str =
    "a all r v verbose l list no-color format sort count contains merged no-merged points-at";

/// `git branch`, `tag`, `remote` and their kin only list, unless they are given a name or a verb.
pub(super) fn listing(run: &mut Run, args: &Args) {
    let changes = args
        .has("d D m M c C u f delete move copy unset-upstream edit-description set-upstream-to");
    if !changes && (args.operands.is_empty() || args.has("l list")) {
        run.role = Role::ReadOnly;
    }
    if args.has("show-current") {
        super::branches::print_current(run, "");
    }
}

/// Prints what git answers to `question`. Git is only asked if something uses the answer.
fn print_answer(run: &mut Run, question: &'static [&str]) {
    let Some(top) = pathspec::top(run) else { return };
    let git = run.shell.overlay.budget.git.clone();
    run.print(&Stream::default().filter(move |_| match git.line(&top, question).as_deref() {
        Some(name) => Text::from(format!("{name}\n")),
        None => Text::unknown(),
    }));
}

/// The names that a later `git branch -D` may be given. Git is only asked if something uses them.
pub(super) fn print_refs(run: &mut Run, args: &Args) {
    // What is merged stays so; any other list may be out of date after a fetch or a commit.
    let is_current = !run.shell.recorder.has_acted || args.has("merged");
    let (Some(top), Some(words)) = (pathspec::top(run), listing_words(&run.verb, args)) else {
        return;
    };
    if run.role != Role::ReadOnly || !is_current {
        return;
    }
    let git = run.shell.overlay.budget.git.clone();
    run.print(&Stream::default().filter(move |_| {
        match git.line(&top, &Vec::from_iter(words.iter().map(String::as_str))) {
            Some(lines) if lines.is_empty() => Text::default(),
            Some(lines) => Text::from(lines + "\n"),
            None => Text::unknown(),
        }
    }));
}

/// The same command, spelled so that it can only list.
fn listing_words(verb: &str, args: &Args) -> Option<Vec<String>> {
    let mut words = vec![verb.to_owned()];
    if verb == "branch" {
        words.push("--list".to_owned());
    }
    for option in &args.options {
        let name = &option.name;
        words.push(match &option.value {
            _ if !among(LISTING, name.as_str()) => return None,
            None if name.len() == 1 => format!("-{name}"),
            None if among("contains merged no-merged", name.as_str()) => format!("--{name}=HEAD"),
            None => format!("--{name}"),
            Some(value) => format!("--{name}={}", value.known()?),
        });
    }
    words.push("--".to_owned());
    words.extend(args.operands.iter().map(record::named).collect::<Option<Vec<_>>>()?);
    Some(words)
}

/// Without `-w`, only an id is made of each file.
pub(super) fn hash_object(run: &mut Run, args: &Args) {
    let read = |run: &mut Run| run.use_each(Use::Read, &args.operands);
    if args.has("w") { read(run) } else { pathspec::unseen(run, read) }
}

pub(super) fn diff(run: &mut Run, args: &Args) {
    if run.verb == "difftool" {
        run.role = Role::Other;
    }
    let candidates = args.operands.iter().take(revisions(run, args));
    let count = candidates.take_while(|word| !pathspec::is_no_commit(run, word)).count();
    let (commits, specs) = args.operands.split_at(count);
    let names: Vec<String> = commits.iter().map(commit_name).collect();
    let only_counts = args.has("stat numstat shortstat quiet") && !args.has("p u patch");
    if args.has("no-index") || names.iter().any(|name| name.contains(':')) {
        let compare = |run: &mut Run| {
            show_objects(run, commits);
            run.use_each(Use::ReadAll, if args.has("no-index") { &args.operands } else { specs });
        };
        return if only_counts { pathspec::unseen(run, compare) } else { compare(run) };
    }
    let which = compared(args, &names);
    let reads_disk = matches!(which.first(), Some(Query::Unstaged));
    if args.has("name-only") {
        run.print(&pathspec::names(run, specs, &which));
    } else if only_counts && reads_disk && !args.has("name-status") {
        pathspec::read_unseen(run, specs, &which, ":/");
    } else if !only_counts && !args.has("name-status") {
        pathspec::act(run, Op::Read, specs, &which, ":/");
        // The headers tell a later `git apply` or `patch` which files it changes.
        let names = pathspec::names(run, specs, &which);
        run.print(&names.map_lines(|name| Some(format!("--- a/{name}\n+++ b/{name}"))));
        run.print(&run.derived());
    }
}

/// The files that `git diff` shows for these commits.
fn compared(args: &Args, commits: &[String]) -> Vec<Query> {
    let or_head = |name: &str| if name.is_empty() { "HEAD" } else { name }.to_owned();
    let (cached, from_fork) = (args.has("cached staged"), args.has("merge-base"));
    match commits {
        [] if cached => vec![pathspec::staged("HEAD".to_owned())],
        [] => vec![Query::Unstaged],
        [one] if !from_fork => match (one.split_once("..."), one.split_once("..")) {
            (Some((from, to)), _) => vec![Query::SinceFork([from, to].map(or_head))],
            (_, Some((from, to))) => vec![Query::Between([from, to].map(or_head))],
            _ if cached => vec![pathspec::staged(one.clone())],
            _ => vec![Query::Unstaged, pathspec::staged(one.clone())],
        },
        [from, to] if from_fork => vec![Query::SinceFork([or_head(from), or_head(to)])],
        [from, to] => vec![Query::Between([or_head(from), or_head(to)])],
        _ => vec![Query::Tracked],
    }
}

/// `REV:PATH` shows a file's content, from the top of the repository unless it starts with `./`.
fn show_objects(run: &mut Run, objects: &[Text]) {
    for object in objects {
        let Some((_, path)) = object.rsplit_once(':') else { continue };
        let is_from_here = path.starts_with("./") || path.starts_with("../");
        let start = match pathspec::top(run) {
            _ if path.is_empty() => continue,
            Some(top) if !is_from_here => top.as_path().into(),
            _ => Text::default(),
        };
        let file = start.child(&object.with(path));
        if is_redirected_onto(run, &file) {
            let paths = record::paths(run, std::slice::from_ref(&file));
            record::one(run, FileStep::Discard { paths, reach: Reach::Unstaged, source: None });
        }
        run.read(&file);
    }
}

/// `git show HEAD:FILE > FILE`. A command's redirections are the last effects before its own.
fn is_redirected_onto(run: &Run, file: &Text) -> bool {
    let Some(file) = run.place(file).known().map(path::normalize) else { return false };
    let is_write = |effect: &Effect| match &effect.kind {
        Kind::File { op: Op::Write, target: Target::Path(written) } => {
            path::resolve(written) == file
                && effect.origin.command() == run.shell.recorder.origin.command()
        }
        _ => false,
    };
    let effects = run.shell.recorder.effects.iter().rev();
    effects
        .take_while(|effect| matches!(effect.kind, Kind::File { op: Op::Write, .. }))
        .any(is_write)
}

/// A log shows the content of the paths that it is limited to only as a patch.
pub(super) fn show(run: &mut Run, args: &Args) {
    let absent = || args.operands.iter().take_while(|word| !run.exists(word)).count();
    let (objects, specs) = args.operands.split_at(args.separator.unwrap_or_else(absent));
    if !(run.verb == "cat-file" && args.has("t s e")) {
        show_objects(run, objects);
    }
    let patches =
        args.has("p u patch") || (run.verb == "show" && !args.has("stat name-only name-status s"));
    if patches && !specs.is_empty() {
        pathspec::act(run, Op::Read, specs, &[Query::Tracked], ".");
    }
}

pub(super) fn blame(run: &mut Run, args: &Args) {
    if let Some(file) = args.operands.last() {
        run.read(file);
    }
}

pub(super) fn grep(run: &mut Run, args: &Args) {
    let own = usize::from(!args.has("e f"));
    let is_spec =
        |word: &&Text| args.separator.is_some() || run.exists(word) || word.contains(['*', ':']);
    let rest = args.after(args.separator.unwrap_or(own).max(own));
    let specs: Vec<Text> = rest.iter().filter(is_spec).cloned().collect();
    let mut which = vec![Query::Tracked];
    if args.has("no-index no-exclude-standard") && !args.has("exclude-standard") {
        which.push(Query::Untracked(""));
    } else if args.has("untracked exclude-standard") {
        which.push(Query::Untracked("--exclude-standard"));
    }
    let search = grep::wanted(run, args, grep::flavor(run, args));
    let mut hits = Hits::new(run, args, search, &[".".into()]);
    hits.read(run, None, |run| pathspec::act(run, Op::Read, &specs, &which, "."));
    if args.has("l name-only files-with-matches") {
        run.print(&Stream::default());
        run.print(&pathspec::names(run, &specs, &which));
    } else {
        hits.print(run, args);
    }
}

pub(super) fn ls_files(run: &mut Run, args: &Args) {
    if args.has("s t v stage") {
        return;
    }
    let mut which = Vec::new();
    if args.has("o others") {
        which.push(Query::Untracked(match (args.has("exclude-standard"), args.has("i ignored")) {
            (true, false) => "--exclude-standard",
            (true, true) if !args.has("x X") => "--exclude-standard --ignored",
            _ => "",
        }));
    }
    if args.has("m modified d deleted") {
        which.push(Query::Unstaged);
    }
    if which.is_empty() || args.has("c cached") {
        which.push(Query::Tracked);
    }
    run.print(&pathspec::names(run, &args.operands, &which));
}

pub(super) fn rev_parse(run: &mut Run, args: &Args) {
    let Some(top) = pathspec::top(run) else { return };
    if args.has("show-toplevel") {
        run.print(&Stream::line(&top.as_path().into()));
    } else if args.has("abbrev-ref") && args.operand(0) == "HEAD" {
        super::branches::print_current(run, "HEAD\n");
    } else if args.has("short") && args.operand(0) == "HEAD" {
        print_answer(run, &["rev-parse", "--short", "HEAD"]);
    } else if args.has("git-dir absolute-git-dir") {
        let git = run.shell.overlay.budget.git.clone();
        run.print(&Stream::default().filter(move |_| match git.own_dir(&top) {
            Some(dir) => Text::from(dir.as_path()).suffixed("\n"),
            None => Text::unknown(),
        }));
    }
}

/// The short form of `git status`, from which names are cut. Every change is shown as an edit.
pub(super) fn status(run: &mut Run, args: &Args) {
    if !args.has("s short porcelain") || args.has("z ignored") {
        return;
    }
    let changed = [Query::Unstaged, Query::Staged("HEAD".to_owned(), "ADMTU")];
    for (mark, which) in [(" M", &changed[..]), ("??", &[Query::Untracked("--exclude-standard")])] {
        let names = pathspec::names(run, &args.operands, which);
        run.print(&names.map_lines(move |name| Some(format!("{mark} {name}"))).loosened());
    }
}

pub(super) fn ls_tree(run: &mut Run, args: &Args) {
    if args.has("name-only") && args.has("r") {
        run.print(&pathspec::names(run, args.after(1), &[Query::Tracked]));
    }
}
