//! The logins in git's settings, such as a token in a remote's address, and the commands that print
//! them.

use regex::Regex;

use super::pathspec;
use crate::analysis::programs::prelude::*;
use crate::analysis::shell::{Held, Owner};
use crate::classify::stored;

const FILE_NAME: &str = "config";

/// `git remote -v`, `git remote get-url NAME` and `git remote show NAME`.
pub(super) fn print_addresses(run: &mut Run, args: &Args) {
    let names_remote = among("get-url show", run.verb.as_str()) && !args.operands.is_empty();
    let lists_all = args.has("v verbose") && args.operands.is_empty();
    if !names_remote && !lists_all {
        return;
    }
    for (key, address) in settings(run, false) {
        let Some((remote, kind)) = key.strip_prefix("remote.").and_then(|it| it.rsplit_once('.'))
        else {
            continue;
        };
        let uses: &[&str] = match kind {
            "url" => &["fetch", "push"],
            "pushurl" if run.verb != "get-url" || args.has("push") => &["push"],
            _ => continue,
        };
        if lists_all {
            uses.iter().for_each(|it| print(run, &key, format!("{remote}\t{address} ({it})")));
        } else if args.operand(0) == remote {
            print(run, &key, address);
        }
    }
}

/// `git remote set-url NAME` and `git remote remove NAME`, after which the old address is gone.
pub(super) fn forget_address(run: &mut Run, args: &Args) {
    if !args.has("add") {
        let kind = if args.has("push") { "pushurl" } else { "url" };
        let key = format!("remote.{}.{kind}", args.operand(0));
        run.shell.recorder.git_settings.insert(key, Text::unknown());
    }
}

/// A `git config` that only reads.
pub(super) fn print_settings(run: &mut Run, args: &Args) {
    if args.has("name-only") {
        return;
    }
    let wanted = args.operand(usize::from(args.operand(0) == "get"));
    let lists_all = args.has("l list") || wanted == "list";
    let settings = settings(run, args.has("local"));
    let searches = args.has("get-regexp regexp") && !settings.is_empty();
    let pattern = if searches { Regex::new(wanted).ok() } else { None };
    for (key, value) in settings {
        if lists_all {
            print(run, &key, format!("{key}={value}"));
        } else if pattern.as_ref().is_some_and(|pattern| pattern.is_match(&key)) {
            print(run, &key, format!("{key} {value}"));
        } else if key.eq_ignore_ascii_case(wanted) {
            print(run, &key, value);
        }
    }
}

/// Each key and value that the call has not replaced, or none if no login is among them. Most users
/// keep none there, and their calls need not wait for git.
fn settings(run: &Run, is_local: bool) -> Vec<(String, String)> {
    let Some(top) = pathspec::top(run).filter(|_| !run.shell.mode.remote) else {
        return Vec::new();
    };
    let own = run.shell.overlay.budget.git.shared_dir(&top).map(|dir| dir.join(FILE_NAME));
    let holds_login = |file: &Path| {
        files::text(file, limits::SETTINGS_BYTES as u64)
            .is_some_and(|text| !stored::secrets(FILE_NAME, &text).is_empty())
    };
    if !own.is_some_and(|own| holds_login(&own))
        && !holds_login(&run.shell.host.home().join(".gitconfig"))
    {
        return Vec::new();
    }
    let question: &[&str] = if is_local { &["config", "-l", "--local"] } else { &["config", "-l"] };
    let answer = pathspec::answer(run, question).unwrap_or_default();
    let pairs = answer.lines().filter_map(|line| line.split_once('='));
    let kept = pairs.filter(|(key, _)| !run.shell.recorder.git_settings.contains_key(*key));
    kept.map(|(key, value)| (key.to_owned(), value.to_owned())).collect()
}

/// Prints a line that shows the value of `key`.
fn print(run: &mut Run, key: &str, line: String) {
    let setting = format!("{key}={line}");
    // `x-access-token:…@host/path` also reads as a setting, whose value runs on past the token.
    let shortest = stored::secrets(FILE_NAME, &setting).into_iter().min_by_key(|it| it.value.len());
    let owner = shortest.map(|secret| Owner::Variable {
        what: format!("{} in git's settings", secret.what).into(),
        secret: Some(secret.value.into()),
        file: None,
    });
    let held = Held::from_iter(owner);
    let text = Text { secret: !held.is_empty(), source: Provenance::holding(held), ..line.into() };
    run.print_line(&text);
}
