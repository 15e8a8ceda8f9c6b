//! Git. Its bookkeeping and branch operations have no file effects; its pathspecs do.

mod index;
mod paths;

use std::path::Path;

use self::index::Repository;
use self::paths::Files;
use super::args::Args;
use super::entry::Use::{self, Read, Skip};
use super::entry::{Program, family, hazardous, program, reader};
use super::run::Run;
use super::{archives, copy, patch, remote};
use crate::effect::{Hazard, Op, Role};
use crate::shell::escapes::quote;
use crate::shell::stream::Stream;
use crate::shell::text::{Text, among};
use crate::walk::Ignores;

const DIFF: &str = "output=write S= G= L= O=read n,max-count= author= committer= grep= since,after= until,before= \
    skip= diff-filter= U=attached M=attached C=attached";
const RUNS_TOOLS: &str = "ext-diff textconv O open-files-in-pager";

pub(super) const GIT: Program = family(
    "git",
    "C=cd c= git-dir= work-tree=cd namespace= config-env= exec-path=attached",
    SUBCOMMANDS,
)
.then(settings);

#[rustfmt::skip]
const SUBCOMMANDS: &[Program] = &[
    program("add stage", "chmod= pathspec-from-file=read n,dry-run", &[]).then(add),
    program("rm", "n,dry-run cached", &[]).dry_run("n").then(rm),
    program("mv", "n,dry-run", &[]).dry_run("n").then(mv),
    program("clean", "e,exclude= n,dry-run f,force", &[]).dry_run("n").then(clean),
    program("checkout", "b= B= orphan= conflict= f,force", &[]).then(checkout),
    program("restore", "s,source= S,staged W,worktree", &[]).then(restore),
    program("switch", "c= C= f,force,discard-changes", &[]).hazard(Hazard::GitDiscard, "f"),
    program("checkout-index", "f,force", &[]).hazard(Hazard::GitDiscard, "f"),
    program("reset", "hard", &[]).then(reset),
    family("stash", "m,message=", &[hazardous("drop clear", Hazard::GitDiscard), reader("list show", "", &[]), program("push save pop apply", "", &[])]),
    family("worktree", "", &[reader("list", "", &[]), program("add", "b= B= reason=", &[Use::MakeDirectory, Skip]),
        program("remove", "f,force", &[]).hazard(Hazard::GitDiscard, "f").then(|run, args| args.operands.iter().for_each(|it| run.delete_tree(it)))]),
    program("commit", "m,message= F,file=read t,template=read C= c= author= date= fixup= squash= trailer=", &[]).then(commit),
    program("tag", "m,message= F,file=read u= points-at= contains= sort= format=", &[]).then(listing),
    program("branch", "u= contains= merged= no-merged= points-at= sort= format=", &[]).then(listing),
    program("merge notes", "m,message= F,file=read", &[]),
    program("rebase", "x,exec=shell onto=", &[]),
    family("bisect", "", &[super::entry::wrapper("run", "", 0).active()]),
    family("submodule", "", &[program("add", "b= name=", &[]).then(fetch), reader("status", "", &[]),
        program("foreach", "", &[]).syntax(super::Syntax::Ordered).then(super::wrappers::line)]),
    program("push", "o,push-option= repo= receive-pack,exec=shell f,force force-with-lease mirror n,dry-run", &[]).dry_run("n").then(push),
    program("fetch pull ls-remote", "depth= j= s= X= upload-pack=shell", &[]).then(fetch),
    program("clone", "b,branch= depth= o,origin= c,config= j,jobs= filter= reference= template= u,upload-pack=shell", &[]).then(clone),
    family("remote", "", &[reader("get-url", "", &[])]).then(listing),
    program("config", "f,file= type= default=", &[]).then(config),
    program("apply am", "p= directory=cd exclude= include= C= whitespace=", &[]).dry_run("check stat numstat summary cached").then(apply),
    program("archive", "o,output=write format= prefix= remote=fetch", &[]).then(|run, args| paths::act(run, Op::Read, args.after(1), Files::Tracked, ".")),
    program("format-patch", "o,output-directory=mkdir", &[]),
    family("bundle", "", &[program("create", "", &[Use::Write, Skip])]),
    program("init", "b,initial-branch= template=", &[Use::MakeDirectory]),
    program("hash-object", "t=", &[Read]),
    program("filter-branch", "tree-filter=shell index-filter=shell env-filter= msg-filter=", &[]),
    reader("diff difftool", DIFF, &[]).unless(RUNS_TOOLS).then(diff),
    reader("show cat-file", DIFF, &[]).unless(RUNS_TOOLS).then(show),
    reader("log whatchanged", DIFF, &[]).unless(RUNS_TOOLS).then(show),
    reader("blame annotate", "L= contents=read ignore-revs-file=read since=", &[]).then(blame),
    reader("grep", "e= f=read A= B= C= m= max-depth= O=attached", &[]).unless(RUNS_TOOLS).then(grep),
    reader("ls-files", "x,exclude= X=read", &[]).then(ls_files),
    reader("rev-parse", "", &[]).then(rev_parse),
    reader("status describe shortlog rev-list ls-tree merge-base name-rev show-ref show-branch for-each-ref check-ignore \
        check-attr count-objects cherry range-diff diff-tree diff-index diff-files var version", "", &[]),
    family("reflog", "", &[program("expire delete drop", "", &[])]).then(|run, _| run.role = Role::ReadOnly),
];

/// Settings on the command line and in the environment can name programs for git to run.
fn settings(run: &mut Run, args: &Args) {
    let variables = [
        "GIT_PAGER",
        "GIT_SSH_COMMAND",
        "GIT_EDITOR",
        "GIT_SEQUENCE_EDITOR",
        "GIT_EXTERNAL_DIFF",
        "PAGER",
    ];
    let mut lines: Vec<Text> =
        variables.iter().filter_map(|name| Some(run.state.own(name)?.first()?.1.clone())).collect();
    for setting in args.values("c") {
        let (key, value) = setting.split_once('=').unwrap_or((setting, ""));
        let key = key.to_lowercase();
        if key.strip_prefix("alias.") == Some(args.operand(0)) {
            let start =
                value.strip_prefix('!').map_or_else(|| format!("git {value}"), str::to_owned);
            lines
                .push(setting.with(
                    args.after(1).iter().fold(start, |line, word| line + " " + &quote(word)),
                ));
        } else if among(
            "core.pager core.editor core.sshcommand core.fsmonitor diff.external sequence.editor",
            &key,
        ) {
            lines.push(setting.with(value));
        } else if key.starts_with("remote.")
            && key.ends_with(".push")
            && value.starts_with('+')
            && args.operand(0) == "push"
        {
            run.hazard(Hazard::GitForcePush);
        }
        let harmless = key.starts_with("color.")
            || key == "core.quotepath"
            || (key == "core.pager" && value == "cat");
        run.state.steered |= !harmless;
    }
    run.state.steered |= args.has("config-env exec-path");
    lines.iter().filter(|line| &***line != "cat").for_each(|line| run.script(line));
    run.output = None;
}

/// `git branch`, `git tag` and `git remote` only list, unless they are given a name or a verb.
fn listing(run: &mut Run, args: &Args) {
    let changes = args
        .has("d D m M c C u f delete move copy unset-upstream edit-description set-upstream-to");
    if !changes && (args.operands.is_empty() || args.has("l list")) {
        run.role = Role::ReadOnly;
    }
    if args.has("show-current") {
        print_branch(run);
    }
}

fn print_branch(run: &mut Run) {
    let head = Repository::around(Path::new(&run.state.cwd.text))
        .map(|it| it.git_directory().join("HEAD"));
    let head = head.and_then(|path| crate::files::read(&path, 4096).ok()).unwrap_or_default();
    if let Some(name) = String::from_utf8_lossy(&head).strip_prefix("ref: refs/heads/") {
        run.print(&Text::from(name).into());
    }
}

fn add(run: &mut Run, args: &Args) {
    let which = match () {
        () if args.has("u update") => Files::Changed,
        () if args.has("f force") => Files::All,
        () => Files::Addable,
    };
    if !args.has("n N intent-to-add") && (!args.operands.is_empty() || args.has("A all u update p"))
    {
        paths::act(run, Op::Read, &args.operands, which, ":/");
    }
}

fn commit(run: &mut Run, args: &Args) {
    if !args.operands.is_empty() {
        paths::act(run, Op::Read, &args.operands, Files::Changed, ":/");
    }
}

fn rm(run: &mut Run, args: &Args) {
    if !run.dry_run && !args.has("cached") && !args.operands.is_empty() {
        paths::act(run, Op::Delete, &args.operands, Files::Tracked, ".");
    }
}

fn mv(run: &mut Run, args: &Args) {
    if !run.dry_run {
        copy::mv(run, args);
    }
}

fn clean(run: &mut Run, args: &Args) {
    if run.dry_run || !(args.has("f i") || run.state.steered) {
        return;
    }
    run.hazard(Hazard::GitDiscard);
    let ignores = match () {
        () if args.has("X") => Ignores::OnlyIgnored,
        () if args.has("x") => Ignores::Unread,
        () => Ignores::Git,
    };
    paths::clean(run, &args.operands, ignores, args.has("d"), args.values("e").cloned().collect());
}

fn discard(run: &mut Run, specs: &[Text], which: Files) {
    run.hazard(Hazard::GitDiscard);
    paths::act(run, Op::Write, specs, which, ":/");
}

fn is_branch(run: &Run, name: &str) -> bool {
    Repository::around(Path::new(&run.state.cwd.text)).is_some_and(|repository| {
        let git = repository.git_directory();
        let packed = crate::files::read(&git.join("packed-refs"), 1 << 24).unwrap_or_default();
        git.join("refs/heads").join(name).is_file()
            || memchr::memmem::find(&packed, format!(" refs/heads/{name}\n").as_bytes()).is_some()
    })
}

/// How many operands name revisions. Without a `--`, what exists on disk is a path.
fn revisions(run: &Run, args: &Args) -> usize {
    let is_path = |word: &Text| {
        (run.exists(word) && !is_branch(run, word))
            || word.contains('*')
            || word.starts_with(':')
            || matches!(run.entry(word), crate::shell::record::Place::Listed(_))
    };
    args.separator.unwrap_or_else(|| args.operands.iter().take_while(|word| !is_path(word)).count())
}

fn checkout(run: &mut Run, args: &Args) {
    let count =
        if args.has("b B orphan") { args.operands.len() } else { revisions(run, args).min(1) };
    let from_other = count > 0 && args.operand(0) != "HEAD";
    match args.after(count) {
        [] if args.has("f") => discard(run, &[], Files::Changed),
        [] => {}
        specs if args.has("ours theirs") => paths::act(run, Op::Write, specs, Files::Changed, "."),
        specs => discard(run, specs, if from_other { Files::Tracked } else { Files::Changed }),
    }
}

fn restore(run: &mut Run, args: &Args) {
    if (args.has("W") || !args.has("S")) && !args.operands.is_empty() {
        let from_other = args.value("s").is_some_and(|source| &**source != "HEAD");
        discard(run, &args.operands, if from_other { Files::Tracked } else { Files::Changed });
    }
}

fn reset(run: &mut Run, args: &Args) {
    if args.has("hard") {
        discard(run, &[], Files::Changed);
    }
}

fn push(run: &mut Run, args: &Args) {
    if args.has("f force-with-lease mirror") || args.operands.iter().any(|it| it.starts_with('+')) {
        run.hazard(Hazard::GitForcePush);
    }
    fetch(run, args);
}

fn fetch(run: &mut Run, args: &Args) {
    args.operands
        .iter()
        .take(1)
        .chain(args.values("repo"))
        .for_each(|it| drop(remote::location(run, it)));
}

fn clone(run: &mut Run, args: &Args) {
    let Some(source) = args.operands.first() else { return };
    if remote::location(run, source).is_none() && !source.is_known() {
        run.download(None, source);
    }
    let name = source
        .with(source.rsplit(':').next().unwrap_or_default().trim_end_matches(".git"))
        .base_name();
    let directory = args.operands.get(1).unwrap_or(&name);
    // Git refuses a directory that holds anything.
    if !run.is_occupied(directory) || !directory.is_known() {
        archives::unpack_into(run, directory);
    }
}

fn config(run: &mut Run, args: &Args) {
    let verb = args.operand(0);
    let reads = args.has("l list get get-all get-regexp") || among("get list", verb);
    let writes =
        !reads && (args.operands.len() > 1 || args.has("unset unset-all e edit remove-section"));
    let file = match args.value("f") {
        Some(file) => Some(file.clone()),
        None if args.has("global") => {
            run.variable("HOME").map(|home| home.child(&".gitconfig".into()))
        }
        None => args.has("system").then(|| "/etc/gitconfig".into()),
    };
    file.inspect(|file| run.use_as(if writes { Use::Edit } else { Read }, file));
    run.role = if writes { Role::Other } else { Role::ReadOnly };
}

fn apply(run: &mut Run, args: &Args) {
    let strip = args.value("p").and_then(|it| it.parse::<u8>().ok()).unwrap_or(1);
    let input = ["-".into()];
    let resumes = args.has("continue abort skip quit");
    for file in if args.operands.is_empty() && !resumes { &input } else { args.operands.as_slice() }
    {
        let diff = run.read(file);
        patch::apply(run, &diff, Some(strip.into()), args.has("R reverse"));
    }
}

fn diff(run: &mut Run, args: &Args) {
    if run.verb == "difftool" {
        run.role = Role::Other;
    }
    if args.has("no-index") {
        return args.operands.iter().for_each(|path| run.use_as(Use::ReadAll, path));
    }
    let (commits, specs) = args.operands.split_at(revisions(run, args).min(args.operands.len()));
    show_objects(run, commits);
    let in_history = commits.len() > 1
        || commits.iter().any(|it| it.contains(".."))
        || args.has("cached staged");
    if args.has("name-only") {
        run.print(&paths::names(
            run,
            specs,
            if in_history || !commits.is_empty() { Files::Tracked } else { Files::Changed },
        ));
    } else if !args.has("name-status") && (!in_history || !specs.is_empty()) {
        paths::act(run, Op::Read, specs, Files::Changed, ":/");
    }
}

/// `REV:PATH` shows a file's content, from the top of the repository unless it starts with `./`.
fn show_objects(run: &mut Run, objects: &[Text]) {
    for object in objects {
        let Some((_, path)) = object.rsplit_once(':').filter(|it| !it.1.is_empty()) else {
            continue;
        };
        let top = Repository::around(Path::new(&run.state.cwd.text))
            .filter(|_| !path.starts_with("./") && !path.starts_with("../"));
        run.read(
            &top.map_or(Text::default(), |it| it.root.as_path().into()).child(&object.with(path)),
        );
    }
}

/// A log shows the content of the paths that it is limited to only as a patch.
fn show(run: &mut Run, args: &Args) {
    let (objects, specs) = args.operands.split_at(
        args.separator
            .unwrap_or_else(|| args.operands.iter().take_while(|word| !run.exists(word)).count()),
    );
    show_objects(run, objects);
    let patches =
        args.has("p u patch") || (run.verb == "show" && !args.has("stat name-only name-status s"));
    if patches && !specs.is_empty() {
        paths::act(run, Op::Read, specs, Files::Tracked, ".");
    }
}

fn blame(run: &mut Run, args: &Args) {
    args.operands.last().inspect(|file| drop(run.read(file)));
}

fn grep(run: &mut Run, args: &Args) {
    let own = usize::from(!args.has("e f"));
    let is_spec =
        |word: &&Text| args.separator.is_some() || run.exists(word) || word.contains(['*', ':']);
    let specs: Vec<Text> = args
        .after(args.separator.unwrap_or(own).max(own))
        .iter()
        .filter(is_spec)
        .cloned()
        .collect();
    let which = match () {
        () if args.has("no-index no-exclude-standard") => Files::All,
        () => Files::Tracked,
    };
    paths::act(run, Op::Read, &specs, which, ".");
    if args.has("untracked") {
        paths::act(run, Op::Read, &specs, Files::Untracked(Ignores::Git), ".");
    }
    if args.has("l name-only files-with-matches") {
        run.print(&paths::names(run, &specs, which));
    }
}

fn ls_files(run: &mut Run, args: &Args) {
    if args.has("s t v stage") {
        return;
    }
    let ignores = match () {
        () if args.has("i ignored") => Ignores::OnlyIgnored,
        () if args.has("exclude-standard") => Ignores::Git,
        () => Ignores::Unread,
    };
    if args.has("o others") {
        run.print(&paths::names(run, &args.operands, Files::Untracked(ignores)));
    }
    if !args.has("o others") || args.has("c cached m modified") {
        let only_changed = args.has("m modified") && !args.has("c cached");
        run.print(&paths::names(
            run,
            &args.operands,
            if only_changed { Files::Changed } else { Files::Tracked },
        ));
    }
}

fn rev_parse(run: &mut Run, args: &Args) {
    let Some(repository) = Repository::around(Path::new(&run.state.cwd.text)) else { return };
    if args.has("show-toplevel") {
        run.print(&Stream::line(&repository.root.as_path().into()));
    } else if args.has("abbrev-ref") && args.operand(0) == "HEAD" {
        print_branch(run);
    } else if args.has("git-dir absolute-git-dir") {
        run.print(&Stream::line(&repository.git_directory().as_path().into()));
    }
}
