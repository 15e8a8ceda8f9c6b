//! Git's aliases: those that the call sets, and those that are stored.

use super::{SUBCOMMANDS, pathspec, settings};
use crate::analysis::programs::prelude::*;
use crate::analysis::shell::quote;

/// Commands that are not in the table, and that nobody need ask git about.
const NO_ALIASES: &str = "mergetool sparse-checkout repack pack-refs replace rerere subtree \
    commit-tree write-tree merge-tree mktree mktag request-pull send-email stripspace patch-id \
    check-ref-format gui citool flow svn";

/// Follows the alias that the subcommand is, if any. None can hide one of git's own commands.
pub(super) fn follow(run: &mut Run, args: &Args) {
    let verb = args.operand(0);
    let is_own = among(NO_ALIASES, verb) || SUBCOMMANDS.iter().any(|(names, _)| among(names, verb));
    if verb.is_empty() || is_own || run.dry_run {
        return;
    }
    let key = format!("alias.{}", verb.to_lowercase());
    if let Some(alias) = settings::value(run, &key) {
        expand(run, &alias, args.after(1));
    } else if !run.shell.mode.remote
        && let Some(alias) = pathspec::answer(run, &["config", "--get", &key])
    {
        // It comes from a file, so a reason must not quote it.
        let outer = run.shell.mode;
        run.shell.mode.in_file = true;
        expand(run, &alias.into(), args.after(1));
        run.shell.mode = outer;
    }
}

fn expand(run: &mut Run, alias: &Text, arguments: &[Text]) {
    let shell_line = alias.strip_prefix('!');
    // A shell line starts at the top of the working tree.
    if shell_line.is_some()
        && let Some(top) = pathspec::top(run)
    {
        run.state.cwd = Rc::new(top.as_path().into());
    }
    let start = shell_line.unwrap_or_else(|| alias.prefixed("git ").text);
    let line = arguments.iter().fold(start, |line, word| line.and(" ").and(quote(word)));
    run.script(&alias.with(line));
}
