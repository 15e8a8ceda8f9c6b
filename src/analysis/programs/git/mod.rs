//! Git. Its bookkeeping and branch operations have no file effects; its pathspecs do.

mod aliases;
mod branches;
mod checks;
mod logins;
mod pathspec;
mod readers;
mod record;
mod reflog;
mod refs;
mod remotes;
mod reversal;
mod settings;
mod stash;
mod worktrees;
mod writers;

pub(in crate::analysis) use self::checks::removed_hooks;
pub(super) use self::reversal::{reversed_patch, unpacked_archive};
use super::OptionStyle;
use super::entry::Use::{self, Read, Skip};
use super::entry::{Entry, Program, family, program, reader, wrapper};
use crate::model::{Op, Role};
use crate::system::Query;

const DIFF: &str = "output=write S= G= L= O=read n,max-count= author= committer= grep= since,after= until,before= \
    skip= diff-filter= U=attached M=attached C=attached";
const FETCH: &str = "depth= j= s= X= upload-pack=shell f,force";
const MESSAGE: &str = "m,message= F,file=read";
const RUNS_TOOLS: &str = "ext-diff textconv O open-files-in-pager";

pub(super) const GIT: Entry = ("git hub", || {
    family(
        "C=cd c= git-dir= work-tree= namespace= config-env= attr-source= exec-path=attached",
        SUBCOMMANDS,
    )
    .then(settings::apply)
});

/// One of git's own commands that changes something.
fn command(options: &'static str, operands: &'static [Use]) -> Program {
    program(options, operands).style(OptionStyle::Git)
}

#[rustfmt::skip]
const SUBCOMMANDS: &[Entry] = &[
    ("add stage", || command("chmod= pathspec-from-file= n,dry-run", &[]).then(writers::add)),
    ("rm", || command("n,dry-run f,force cached pathspec-from-file=", &[]).dry_run("n").then(writers::rm)),
    ("mv", || command("n,dry-run f,force", &[]).dry_run("n").then(writers::mv)),
    ("clean", || command("e,exclude= n,dry-run f,force", &[]).dry_run("n").then(writers::clean)),
    ("checkout", || command("b= B= orphan= conflict= f,force pathspec-from-file=", &[]).then(writers::checkout)),
    ("restore", || command("s,source= S,staged W,worktree pathspec-from-file=", &[]).then(writers::restore)),
    ("switch checkout-index read-tree", || command("c,create= C,force-create= orphan= f,force,discard-changes prefix=", &[]).then(writers::overwrite)),
    ("reset", || command("hard merge keep soft mixed pathspec-from-file=", &[]).then(writers::reset)),
    ("stash", || family(stash::OPTIONS, &[("drop clear", || command("", &[]).then(stash::take_out)), ("list show", || reader("", &[])),
        ("pop apply branch", || command("", &[]).then(stash::take_out)), ("push save", || command(stash::OPTIONS, &[]).then(stash::push))]).then(stash::bare)),
    ("worktree", || family("", &[("list", || reader("", &[])), ("add", || command("b= B= reason=", &[Use::MakeDirectory, Skip]).then(worktrees::add)),
        ("move", || command("", &[Use::Maybe]).then(worktrees::relocate)),
        ("remove", || command("f,force", &[]).then(worktrees::remove))])),
    ("commit", || command("m,message= F,file=read t,template=read C= c= author= date= fixup= squash= trailer= pathspec-from-file= S,gpg-sign=attached u=attached no-verify,n", &[]).dry_run("dry-run").then(writers::commit)),
    ("tag", || command("m,message= F,file=read u= points-at= contains= merged= no-merged= sort= format= d,delete f,force", &[]).then(refs::tag)),
    ("branch", || command("d,delete f,force m,move c,copy r,remotes u= contains= merged= no-merged= points-at= sort= format=", &[]).then(refs::branch)),
    ("update-ref", || command("m=", &[]).then(refs::update_ref)),
    ("merge", || command("m,message= F,file=read s,strategy= X,strategy-option= no-verify", &[]).then(refs::merge)),
    ("cherry-pick", || command("m,mainline= X,strategy-option=", &[]).then(refs::merge)),
    ("revert", || command("m,mainline= X,strategy-option=", &[]).then(branches::commit)),
    ("notes", || family("ref=", &[("list show", || reader("", &[])), ("add append edit", || command(MESSAGE, &[]))]).then(readers::listing)),
    ("symbolic-ref", || reader("m=", &[]).unless("d delete").then(branches::symbolic_ref)),
    ("merge-file", || command("L=", &[Use::Edit, Read]).with("p stdout", &[Read])),
    ("interpret-trailers", || command("trailer=", &[Read]).with("in-place", &[Use::Edit])),
    ("update-index", || command("chmod= cacheinfo=", &[Read]).with("chmod assume-unchanged no-assume-unchanged skip-worktree no-skip-worktree force-remove", &[Skip])),
    ("rebase", || command("x,exec=shell onto= s,strategy= X,strategy-option= no-verify", &[]).then(refs::merge)),
    ("bisect", || family("", &[("run", || wrapper("", 0).active())])),
    ("submodule", || family("", &[("add", || command("b= name=", &[]).then(remotes::address)), ("status", || reader("", &[])),
        ("deinit update", || command("f,force depth= j,jobs= reference= filter=", &[]).then(worktrees::reset_submodules)),
        ("foreach", || command("", &[]).style(OptionStyle::Ordered).then(worktrees::each_submodule))]).then(readers::listing)),
    ("push send-pack http-push", || command("d,delete prune no-verify o,push-option= repo= receive-pack,exec=shell f,force force-with-lease mirror n,dry-run", &[]).dry_run("n").then(remotes::push)),
    ("fetch", || command(FETCH, &[]).dry_run("dry-run").then(remotes::fetch)),
    ("ls-remote", || program(FETCH, &[]).then(remotes::address)),
    ("pull", || command(FETCH, &[]).dry_run("dry-run").then(refs::merge)),
    ("clone", || command("b,branch= depth= o,origin= c,config= j,jobs= filter= reference= template= u,upload-pack=shell", &[]).then(remotes::clone)),
    ("remote", || family("", &[("get-url show", || reader("", &[]).then(logins::print_addresses)),
        ("set-url remove rm", || command("", &[]).then(logins::forget_address)),
        ("add", || command("t= m= f,fetch", &[]).then(remotes::add))]).then(remotes::list)),
    ("config", || command("f,file= type= default=", &[]).then(settings::config)),
    ("credential credential-store credential-cache credential-osxkeychain credential-libsecret credential-manager \
        credential-wincred", || command("file=maybe timeout= socket=", &[]).then(remotes::credential)),
    ("maintenance", || command("", &[])),
    ("lfs", || command("", &[]).then(refs::migrate)),
    ("gc prune", || command("prune=attached expire= n,dry-run", &[]).dry_run("n").then(reflog::prune)),
    ("apply am", || command("p= directory=cd exclude= include= C= whitespace= no-verify,n R,reverse", &[]).dry_run("check stat numstat summary cached").then(writers::apply)),
    ("archive", || command("o,output=write format= prefix= remote=fetch", &[]).then(|run, args| pathspec::act(run, Op::Read, args.after(1), &[Query::Tracked], "."))),
    ("format-patch", || command("o,output-directory=mkdir output=write", &[]).then(writers::format_patch)),
    ("bundle", || family("", &[("create", || command("", &[Use::Write, Skip]))])),
    ("init", || command("b,initial-branch= template=", &[Use::MakeDirectory]).then(worktrees::init)),
    ("hash-object", || command("t=", &[]).then(readers::hash_object)),
    ("filter-branch", || command("tree-filter=shell index-filter=shell env-filter= msg-filter=", &[]).then(refs::rewrite)),
    ("filter-repo", || command("refs= path= replace-text=maybe mailmap=maybe", &[]).dry_run("dry-run analyze version").then(refs::rewrite)),
    ("diff difftool", || reader(DIFF, &[]).unless(RUNS_TOOLS).then(readers::diff)),
    ("show cat-file", || reader(DIFF, &[]).unless(RUNS_TOOLS).then(readers::show)),
    ("log whatchanged", || reader(DIFF, &[]).unless(RUNS_TOOLS).then(readers::show)),
    ("blame annotate", || reader("L= contents=read ignore-revs-file=read since=", &[]).then(readers::blame)),
    ("grep", || reader("e= f= A,after-context= B,before-context= C,context= m,max-count= max-depth= threads= O=attached", &[]).unless(RUNS_TOOLS).then(readers::grep)),
    ("ls-files", || reader("x,exclude= X=read", &[]).then(readers::ls_files)),
    ("ls-tree", || reader("", &[]).then(readers::ls_tree)),
    ("rev-parse", || reader("", &[]).then(readers::rev_parse)),
    ("for-each-ref", || reader("format= sort= count= contains= merged= no-merged= points-at=", &[]).then(readers::print_refs)),
    ("status", || reader("u,untracked-files=attached", &[]).then(readers::status)),
    ("describe shortlog rev-list merge-base name-rev show-ref show-branch check-ignore \
        check-attr count-objects cherry range-diff diff-tree diff-index diff-files var version verify-commit verify-tag", || reader("", &[])),
    ("fsck help", || reader("", &[]).unless("lost-found w web")),
    ("reflog", || family("", &[("expire delete drop", || command("expire= expire-unreachable= n,dry-run", &[]).dry_run("n").then(reflog::expire))]).then(|run, _| run.role = Role::ReadOnly)),
];
