//! Discards that depend on the git command before them: `git diff | git apply -R`,
//! `git archive HEAD | tar x`, and one that only runs if there is nothing to discard.

use super::{DIFF, pathspec, record};
use crate::analysis::programs::prelude::*;
use crate::model::Command;
use crate::system::Query;
use crate::system::git::{FileStep, Reach};
use crate::system::path;

/// Notes the loss, if the patch in `file` that is applied in reverse comes straight from a
/// `git diff` of the working tree. One that is saved on the way can be applied again.
pub(in super::super) fn reversed_patch(run: &mut Run, file: &Text) {
    let is_piped = (file == "-" && run.shell.input().is_some()) || file.starts_with("/dev/");
    let Some(words) = last_command(run).and_then(|it| words_after(it, "diff")) else { return };
    let diff = Args::parse(DIFF, OptionStyle::Gnu, &words);
    let (commits, specs) = diff.operands.split_at(pathspec::revisions(run, &diff));
    let reach = match commits {
        _ if !is_piped || diff.has("cached staged no-index R output") => return,
        [] => Reach::Unstaged,
        [one] if !one.contains("..") => Reach::All,
        _ => return,
    };
    let paths = record::paths_or_all(run, specs);
    record::one(run, FileStep::Discard { paths, reach, source: None });
}

/// Notes the loss, if the archive that is unpacked into `directory` comes straight from
/// `git archive`, and puts each file back in its own place.
pub(in super::super) fn unpacked_archive(run: &mut Run, directory: &Text) {
    let Some(command) = last_command(run) else { return };
    let Some(words) = words_after(command, "archive") else { return };
    let archive = Args::parse("o,output= format= prefix= remote=", OptionStyle::Gnu, &words);
    let (Some((commit, specs)), Some(here)) =
        (archive.operands.split_first(), run.state.cwd.as_path())
    else {
        return;
    };
    let is_in_place = runs_here(run, command)
        && run.place(directory).known().is_some_and(|it| path::resolve(it) == path::resolve(here));
    if !is_in_place || archive.has("o prefix remote") {
        return;
    }
    let (paths, source) = (record::paths(run, specs), record::named(commit));
    record::one(run, FileStep::Discard { paths, reach: Reach::Unstaged, source });
    pathspec::act(run, Op::Write, specs, &[Query::Unstaged], ".");
}

/// The changes that there cannot be, since this command only runs if `git diff` finds none.
pub(super) fn shown_unchanged(run: &Run) -> Option<Reach> {
    if !run.shell.recorder.follows_success {
        return None;
    }
    let last = last_command(run)?;
    let words = words_after(last, "diff").or_else(|| words_after(last, "diff-index"))?;
    let is_test = words.iter().any(|word| among("--quiet --exit-code", word));
    let is_whole = words.iter().all(|word| among("--quiet --exit-code HEAD --", word));
    if !(is_test && is_whole && runs_here(run, last)) {
        return None;
    }
    Some(if words.iter().any(|word| word == "HEAD") { Reach::All } else { Reach::Unstaged })
}

fn last_command<'r>(run: &'r Run) -> Option<&'r Command> {
    record::commands(&run.shell.recorder.effects).next_back()
}

/// Whether a git command has run in this directory, with no option that leads elsewhere.
fn runs_here(run: &Run, command: &Command) -> bool {
    command.setting.directory.as_deref() == run.state.cwd.as_path()
        && command.words.get(1) == command.subcommand.as_ref()
}

/// The words after `git VERB`, if that is the command.
fn words_after(command: &Command, verb: &str) -> Option<Vec<Text>> {
    if command.program() != "git" || *command.subcommand.as_ref()? != verb {
        return None;
    }
    let words = command.words.iter().skip_while(|word| **word != verb).skip(1);
    Some(words.cloned().map(Text::from).collect())
}
