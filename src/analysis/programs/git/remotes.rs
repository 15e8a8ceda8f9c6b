//! The git commands that reach another repository.

use super::{branches, checks, logins, readers, record, refs, settings};
use crate::analysis::programs::prelude::*;
use crate::analysis::programs::{archives, remote};
use crate::analysis::shell::Made;
use crate::system::git::{RefStep, Step};

/// How many refs a reason names.
const NAMED_REFS: usize = 3;

pub(super) fn push(run: &mut Run, args: &Args) {
    address(run, args);
    checks::no_verify(run, args);
    if run.dry_run {
        return;
    }
    branches::push(run, args);
    let remote = args.operands.first();
    let setting = |name: &str| {
        let remote = remote.map_or("origin", Text::keyword).to_lowercase();
        settings::value(run, &format!("remote.{remote}.{name}"))
    };
    let mirrors = args.has("mirror") || setting("mirror").is_some_and(|it| settings::is_on(&it));
    let implied = Vec::from_iter(setting("push"));
    let refspecs = if args.after(1).is_empty() { &implied } else { args.after(1) };
    let forces_all = mirrors || args.has("f force-with-lease");
    // With `--repo`, the first operand is a refspec too.
    let forced =
        Vec::from_iter(remote.into_iter().chain(refspecs).filter(|it| it.starts_with('+')));
    if forces_all || !forced.is_empty() {
        let refspecs = if forces_all { refspecs.iter().collect() } else { forced };
        let unnamed =
            if mirrors || args.has("all") { "every branch" } else { "the current branch" };
        run.shell.hazard_of(Hazard::GitForcePush, describe(&refspecs, unnamed, remote));
    }
    let deletes = |refspec: &&Text| {
        args.has("d") || (refspec.trim_start_matches('+').starts_with(':') && refspec.len() > 1)
    };
    let (deleted, sent): (Vec<&Text>, Vec<&Text>) = refspecs.iter().partition(deletes);
    let is_here =
        remote.is_some_and(|it| it == "." || it.starts_with('/') || it.starts_with("../"));
    if (!deleted.is_empty() || mirrors || args.has("d prune")) && !is_here {
        let what = describe(&deleted, "each branch that has no local one", remote);
        run.shell.hazard_of(Hazard::RemoteDelete, what);
    }
    if args.operand(0) == "." {
        return record::steps(run, refs::received(args));
    }
    let source = |it: &Text| Some(it.trim_start_matches('+').before_first(':').known()?.to_owned());
    let mut sources: Vec<String> = sent.into_iter().filter_map(source).collect();
    if refspecs.is_empty() {
        sources.push("HEAD".to_owned());
    }
    record::steps(run, sources.into_iter().map(|it| Step::from(RefStep::Push(it))).collect());
}

/// "main, next on origin". An address is left out, since it may hold a password.
fn describe(refspecs: &[&Text], unnamed: &str, remote: Option<&Text>) -> String {
    let shown = |word: &Text| if word.secret { Sketch::unknown() } else { word.text.clone() };
    let name = |refspec: &&Text| shown(refspec).after_last(':').trim_start_matches('+').shown();
    let mut what = Vec::from_iter(refspecs.iter().take(NAMED_REFS).map(name)).join(", ");
    if refspecs.is_empty() || what == "HEAD" {
        unnamed.clone_into(&mut what);
    } else if refspecs.len() > NAMED_REFS {
        what += " and more";
    }
    match remote {
        Some(name) if !name.secret && name.is_known() && !name.contains([':', '+']) => {
            format!("{what} on {}", name.shown())
        }
        _ => what,
    }
}

pub(super) fn address(run: &mut Run, args: &Args) {
    for address in args.operands.iter().take(1).chain(args.values("repo")) {
        remote::location(run, address);
    }
}

pub(super) fn fetch(run: &mut Run, args: &Args) {
    address(run, args);
    record::steps(run, [vec![RefStep::Fetch.into()], refs::received(args)].concat());
}

pub(super) fn list(run: &mut Run, args: &Args) {
    readers::listing(run, args);
    logins::print_addresses(run, args);
}

pub(super) fn add(run: &mut Run, args: &Args) {
    if let Some(address) = args.operands.get(1)
        && args.has("f")
    {
        remote::location(run, address);
    }
}

pub(super) fn clone(run: &mut Run, args: &Args) {
    let Some(source) = args.operands.first() else { return };
    if remote::location(run, source).is_none() && !source.is_known() {
        run.download(None, source);
    }
    let name = source.with(source.after_last(':').trim_end_matches(".git")).base_name();
    let directory = args.operands.get(1).unwrap_or(&name);
    // Git refuses a directory that holds anything.
    let is_free = !run.is_occupied(directory);
    if is_free || !directory.is_known() {
        archives::unpack_into(run, directory);
    }
    if let Some(top) = run.place(directory).known()
        && (is_free || matches!(run.shell.overlay.made(top), Some(Made::Removed)))
    {
        run.shell.overlay.make(&top.join(".git"), Made::Directory);
    }
}

pub(super) fn credential(run: &mut Run, args: &Args) {
    if among("fill get", args.operand(0)) {
        run.prints_secret("the password that git has stored".to_owned());
    }
}
