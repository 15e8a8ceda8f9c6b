//! Checks and notes for a policy's writer: their mistakes, and how far they hold in a harness.

use std::time::Duration;

use super::command_flaws::syntax_flaw;
use super::enforcement::{Holding, full, none, part};
use super::flaws::path_flaw;
use super::lint::flawed;
use crate::model::{Abilities, EventKind};
use crate::policy::check_line::FILES;
use crate::policy::diagnostic::{Report, quote};
use crate::policy::{Check, Located, Moment, Note, Policy};
use crate::system::limits::checks::NOTE_CHARS;

/// What other tools call the file or files.
const NEAR_FILES: &str = "{file} {Files} {FILES} {{files}} {paths} {path} {filename} {filenames} \
    {staged_files} ${files} $FILES";

pub(super) fn lint(report: &mut Report, policy: &Policy) {
    for check in &policy.checks {
        lint_check(report, check);
    }
    for note in &policy.notes {
        lint_note(report, note);
    }
}

fn lint_paths(report: &mut Report, paths: &[Located<String>]) {
    for Located { value, at } in paths {
        flawed(report, *at, value, path_flaw(value));
    }
}

fn lint_check(report: &mut Report, check: &Check) {
    lint_paths(report, &check.paths);
    let Located { value: run, at } = &check.run;
    let is_near = |word: &&str| NEAR_FILES.split_whitespace().any(|near| near == *word);
    let mut words = run.split_whitespace().map(|word| word.trim_matches(['"', '\'']));
    if let Some(word) = words.find(is_near) {
        let what = format!("{} is not replaced by the files", quote(word));
        report.warn(*at, what, format!("did you mean `{FILES}`?"));
    }
    let most = room(check.moment, &Abilities::BASIC);
    if let Some(timeout) = check.timeout
        && check.time() > most
    {
        let (when, most) = (check.moment.wording(), most.as_secs());
        let what = format!("the checks {when} are ended after {most} seconds in all");
        report.warn(timeout.at, what, "no harness waits longer for a hook; lower the timeout");
    }
}

fn lint_note(report: &mut Report, note: &Note) {
    lint_paths(report, &note.paths);
    for Located { value, at } in &note.commands {
        flawed(report, *at, value, syntax_flaw(value));
    }
    for Located { value, at } in note.prompts.iter().chain(&note.read_first) {
        if value.contains('*') {
            let what = format!("{} is not read as a pattern", quote(value));
            report.warn(*at, what, "list each word or file, as in `[a, b]`");
        }
    }
    if let Some(file) = note.read_first.first()
        && note.paths.is_empty()
        && note.commands.is_empty()
    {
        let what = "`readFirst` holds back calls, and this note is only for prompts";
        report.warn(file.at, what, "add the `paths` or `commands` that have to wait");
    }
    if let Err(limit) = NOTE_CHARS.check(note.text.chars().count()) {
        let fix = "move the text to a file, and name that in `readFirst`";
        report.warn(note.at, format!("this note is cut, since {limit}"), fix);
    }
}

/// What all the checks of one event may take together.
fn room(moment: Moment, harness: &Abilities) -> Duration {
    match moment {
        Moment::AfterEdit => harness.after_call_time,
        Moment::AtTurnEnd => harness.turn_end_time,
    }
}

pub(super) fn checks_holding(policy: &Policy, harness: &Abilities, moment: Moment) -> Holding {
    let has = |event| harness.events.contains(&event);
    let reaches_model = match moment {
        Moment::AfterEdit if !has(EventKind::PostToolUse) => {
            return none("this harness runs no hook after a call");
        }
        Moment::AtTurnEnd if !has(EventKind::Stop) => {
            return none("this harness runs no hook at the end of a turn");
        }
        Moment::AfterEdit => harness.context_after_call,
        Moment::AtTurnEnd => harness.send_back,
    };
    let own = policy.checks.iter().filter(|check| check.moment == moment);
    let wanted = own.map(Check::time).fold(Duration::ZERO, Duration::saturating_add);
    let room = room(moment, harness);
    match moment {
        // A harness that takes no reply at the end of a turn shows none either.
        Moment::AfterEdit if !reaches_model && harness.notice => {
            part("this harness cannot carry findings to the model, so only the user is told")
        }
        _ if !reaches_model => none(
            "they run, but this harness can carry findings neither to the model nor to the user",
        ),
        _ if wanted > room => {
            part(&format!("together these checks get {} seconds, then are ended", room.as_secs()))
        }
        Moment::AfterEdit => full("the model gets the findings on the files that a call wrote"),
        Moment::AtTurnEnd if !harness.notice => {
            part("the agent is sent back once, but a hook cannot tell the user if that is in vain")
        }
        Moment::AtTurnEnd => full("the agent is sent back once, and then the user is told"),
    }
}

pub(super) fn notes_holding(policy: &Policy, harness: &Abilities) -> Holding {
    let has = |event| harness.events.contains(&event);
    let with_call =
        harness.context_before_call || harness.context_after_call && has(EventKind::PostToolUse);
    let with_prompt = harness.context_at_prompt && has(EventKind::PromptSubmit);
    let any = |test: fn(&Note) -> bool| policy.notes.iter().any(test);
    if !with_call && !with_prompt {
        let cause = "this harness carries no text to the model with a call or a prompt";
        return match any(|note| !note.read_first.is_empty()) {
            true => part(&format!("only `readFirst` holds: {cause}")),
            false => none(cause),
        };
    }
    let mut gaps = Vec::new();
    if any(|note| !note.paths.is_empty() || !note.commands.is_empty()) && !with_call {
        gaps.push("a note on a call waits for the next prompt");
    }
    if any(|note| !note.prompts.is_empty()) && !has(EventKind::PromptSubmit) {
        gaps.push("no hook sees a prompt here");
    } else if any(|note| !note.prompts.is_empty()) && !with_prompt {
        gaps.push("a note on a prompt waits for the next call");
    }
    if any(|note| !note.paths.is_empty()) && !has(EventKind::PreCompact) {
        gaps.push("the user gets no notice before compaction");
    }
    match gaps.is_empty() {
        true => full("each reaches the model once a conversation, and again after compaction"),
        false => part(&gaps.join("; ")),
    }
}
