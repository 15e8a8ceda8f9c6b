//! A scan of Perl, Ruby, PHP, Lua and the like, which have no parser here.
//!
//! It looks for a call that is known to touch files or run commands, followed by a string.
//! That is a guess, so its effects on files are only possible ones, but for deleting one far from here.

use std::collections::BTreeMap;

use super::prelude::*;
use super::processes;
use super::scanning::{character, delimited, span, until};

const OPENS: &str = "open fopen sysopen new";
const READS: &str = "read readlines binread foreach read_file slurp file file_get_contents readfile load_file \
    lines dofile readLines read.csv require include get post URI getstore urlopen";
const WRITES: &str = "write binwrite write_file spew file_put_contents writeLines truncate";
const TOUCHES: &str = "touch chmod chown utime";
const DELETES: &str = "unlink delete remove rm rm_f rmdir";
const TREES: &str = "rm_r rm_rf rmtree remove_tree remove_entry";
const COPIES: &str = "copy cp cp_r";
const MOVES: &str = "rename move mv";
const RUNS: &str = "system exec shell_exec passthru popen execute spawn capture2 capture2e capture3 popen3 \
    doShellScript doScript";
const EVALUATES: &str = "eval instance_eval loadstring";

/// The text between the delimiters that `text` starts with, as in `q(..)`, and what follows.
fn quoted(text: &str) -> Option<(&str, &str)> {
    let (open, rest) = character(text)?;
    let close = match open {
        '(' => ')',
        '{' => '}',
        '[' => ']',
        '/' | '|' | '#' | '!' | '"' | '\'' | '`' => open,
        _ => return None,
    };
    Some(delimited(rest, close))
}

/// What follows a substitution such as `s/a/b/`, whose name has been passed.
fn past_substitution(text: &str) -> Option<&str> {
    let (_, rest) = quoted(text)?;
    let (_, after) = match text.chars().next()? {
        '(' | '[' => return None,
        '{' => quoted(rest.trim_start())?,
        delimiter => delimited(rest, delimiter),
    };
    Some(after)
}

/// Each known name, with the strings that follow it before another or the end of the statement.
fn calls(code: &Text, arguments: &[Text]) -> Vec<(String, Vec<Text>)> {
    let lists = [EVALUATES, OPENS, READS, WRITES, TOUCHES, DELETES, TREES, COPIES, MOVES, RUNS];
    let code = code.spelling();
    let (mut calls, mut variables) = (Vec::new(), BTreeMap::new());
    let (mut open, mut rest) = (false, &*code);
    while let Some((first, tail)) = character(rest) {
        let (name, after) = span(rest, |c| c.is_ascii_alphanumeric() || c == '_' || c == '$');
        let mut strings = Vec::new();
        rest = after;
        match (name, first) {
            ("", '%') if tail.starts_with('x') => {
                let Some((line, after)) = tail.get(1..).and_then(quoted) else {
                    rest = tail;
                    continue;
                };
                calls.push(("system".to_owned(), vec![code.part(line)]));
                (open, rest) = (false, after);
            }
            // AppleScript's `do shell script`, and Terminal's `do script`.
            ("shell" | "do", _) if after.starts_with(" script") => {
                calls.push(("system".to_owned(), Vec::new()));
                open = true;
            }
            ("empty", _) if after.trim_start_matches(" the").starts_with(" trash") => {
                calls.push(("delete".to_owned(), vec!["~/.Trash".into()]));
            }
            ("POSIX", _) => rest = after.strip_prefix(" file").unwrap_or(after),
            // A comment, unlike `$#list` and `#{value}`, has a space.
            ("", '#') if tail.starts_with(' ') => (open, rest) = (false, until(tail, '\n').1),
            // Perl's `eval { .. }` only catches errors.
            ("eval", _) if after.trim_start().starts_with('{') => {}
            ("Dir", _) if after.starts_with(".home") => strings.push("~".into()),
            ("qx", _) | ("", '`') => {
                let Some((line, after)) = quoted(after) else { continue };
                calls.push(("system".to_owned(), vec![code.part(line)]));
                (open, rest) = (false, after);
            }
            ("q" | "qq", _) | ("", '"' | '\'') => {
                let Some((text, after)) = quoted(after) else { continue };
                strings.push(code.part(text));
                rest = after;
            }
            ("m" | "qr", _) => rest = quoted(after).map_or(after, |(_, after)| after),
            ("s" | "y" | "tr", _) => rest = past_substitution(after).unwrap_or(after),
            ("if" | "unless", _) if after.trim_start().starts_with('/') => {
                open = false;
                rest = quoted(after.trim_start()).map_or(after, |(_, after)| after);
            }
            ("", _) => (open, rest) = (open && !";)\n".contains(first), tail),
            ("ARGV" | "$ARGV", _) => match quoted(after).map(|(index, _)| index.parse::<usize>()) {
                Some(Ok(index)) => strings.extend(arguments.get(index).cloned()),
                _ => strings.extend_from_slice(arguments),
            },
            _ if lists.iter().any(|list| among(list, name)) => {
                calls.push((name.to_owned(), Vec::new()));
                open = true;
            }
            _ => {
                open &= !among("or and die print puts if unless do", name);
                let assigned = after.trim_start().strip_prefix('=').map(str::trim_start);
                match assigned.filter(|it| it.starts_with(['"', '\''])).and_then(quoted) {
                    Some((text, _)) => _ = variables.insert(name, code.part(text)),
                    None => strings.extend(variables.get(name).cloned()),
                }
            }
        }
        if open && let Some((_, given)) = calls.last_mut() {
            given.extend(strings);
        }
    }
    calls
}

/// Removes the files that a glob matches, or a directory with all that is in it.
fn remove(run: &mut Run, function: &str, path: &Text) {
    // The Finder deletes a folder with all that is in it.
    let is_finder = run.name == "osascript";
    let descends = among(TREES, function) || is_finder;
    let first = run.shell.recorder.effects.len();
    for name in run.shell.globbed(path, &run.state) {
        run.note_limit(&name);
        let is_listed = matches!(run.place(&name), FilePlace::Listed(_));
        if is_listed || run.exists(&name) || (descends && name.starts_with('/')) {
            run.descend(Op::Delete, &name, &walk_if(descends || is_listed, Links::Keep), None);
        }
    }
    // Strings and lists have `delete` and `remove` too. The other names can only mean a file.
    let is_away = |path: &Path| path.is_absolute() && !path.starts_with(run.shell.start);
    if (among("delete remove", function) && !is_finder) || !path.as_path().is_some_and(is_away) {
        run.doubt(first);
    }
}

/// Whether code is evaluated that comes from a URL, or from an input that is a download.
fn evaluates_download(run: &Run, code: &Text, calls: &[(String, Vec<Text>)]) -> bool {
    let Some(at) = calls.iter().position(|(name, _)| among(EVALUATES, name.as_str())) else {
        return false;
    };
    let given = calls.iter().skip(at).take(3).flat_map(|(_, strings)| strings).next();
    let reads_input = ["STDIN", "stdin", "ARGF", "<>"].iter().any(|name| code.contains(*name));
    given.is_some_and(|it| it.starts_with("http://") || it.starts_with("https://"))
        || (reads_input && run.shell.input().is_some_and(|input| input.source.download))
}

pub(super) fn scan(run: &mut Run, code: &Text, arguments: &[Text]) {
    let mut groups = arguments.chunks(limits::SCANNED_ARGUMENTS);
    let first = groups.next().unwrap_or(&[]);
    for group in std::iter::once(first).chain(groups) {
        let calls = calls(code, group);
        if evaluates_download(run, code, &calls) {
            run.hazard(Hazard::RemoteCodeExec);
        }
        for (name, strings) in calls {
            call(run, &name, &strings);
        }
        if !code.contains("ARGV") || !run.shell.may_repeat() {
            break;
        }
    }
    processes::note_fork_bomb(run, code);
    run.output = None;
}

fn call(run: &mut Run, name: &str, strings: &[Text]) {
    if among(EVALUATES, name) {
        return;
    }
    if among(RUNS, name) {
        run.leniently(|run| run.script(&Text::join(strings, " ")));
        return;
    }
    // Perl opens `COMMAND |` and `| COMMAND` as pipes.
    if let ("open", [line]) = (name, strings)
        && let Some(command) = line.strip_suffix('|').or(line.strip_prefix('|'))
    {
        return run.leniently(|run| run.script(&line.with(command)));
    }
    let home = run.variable("HOME").unwrap_or_else(Text::unknown);
    let path = |string: &Text| {
        let path =
            string.trim_start_matches(['<', '>', '+', ' ']).replace_with("$ENV{HOME}", &home);
        if path == *"~" {
            return home.clone();
        }
        string.with(path.strip_prefix("~/").map_or(path, |rest| home.suffixed("/").text.and(rest)))
    };
    // PHP's `copy` takes a URL.
    if let ("copy" | "getstore", [url, file]) = (name, strings)
        && url.has_scheme()
    {
        run.possibly(Op::Read, url);
        run.possibly(Op::Write, &path(file));
        return run.shell.store(
            &run.place(&path(file)),
            Stream::unknown(Provenance::download()),
            false,
        );
    }
    let is_mode = |it: &str| it.len() < 3 && it.chars().all(|c| "rwab+".contains(c));
    let is_path = |it: &Text| !it.known().is_some_and(is_mode) && !it.starts_with(':');
    let writes = |it: &Text| it.starts_with(['>', '+']) || among("w a wb ab w+ a+ r+", it);
    let is_write = among(WRITES, name) || (among(OPENS, name) && strings.iter().any(writes));
    for (index, path) in strings.iter().map(path).filter(is_path).enumerate() {
        let ops: &[Op] = match index {
            _ if among(DELETES, name) || among(TREES, name) => {
                remove(run, name, &path);
                continue;
            }
            _ if among(TOUCHES, name) => &[Op::Write],
            0 if is_write => &[Op::Write],
            0 if among(MOVES, name) => &[Op::Read, Op::Delete],
            0 => &[Op::Read],
            1 if among(COPIES, name) || among(MOVES, name) => &[Op::Write],
            _ => break,
        };
        for op in ops.iter().filter(|op| **op == Op::Read || !path.has_scheme()) {
            run.possibly(*op, &path);
        }
    }
}
