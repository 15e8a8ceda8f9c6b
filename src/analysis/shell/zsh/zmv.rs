//! `zmv PATTERN NAME`, which renames each match after the groups of its pattern.

use super::patterns::{escape, operators, respelled};
use crate::analysis::shell::builtins::parse;
use crate::analysis::shell::syntax::{ShellKind, number_range};
use crate::analysis::shell::{Mode, Shell, ShellState, Text, Wildcard, wildcard};
use crate::system::limits::shell as limits;

/// The one group that may hold a slash.
const DIRECTORIES: &str = "(**/)";

pub(super) fn zmv(shell: &mut Shell, name: &str, words: &[Text], state: &ShellState) {
    let args = parse("o= p= P=", words);
    let ([pattern, new], false) = (args.operands.as_slice(), args.has("n")) else { return };
    let (Some(pattern), Some(new)) = (pattern.exact(), new.exact()) else {
        return shell.opaque("the files that it renames are only known at run time");
    };
    if let Err(exceeded) = limits::ZSH_PATTERN.check(pattern.len().max(new.len())) {
        return shell.passed_limit(exceeded);
    }
    let pattern = if args.has("w W") {
        around_wildcards(pattern, |_, it| format!("({it})"))
    } else {
        pattern.to_owned()
    };
    let pattern = match (pattern.strip_prefix("~/"), shell.host.home().to_str()) {
        (Some(rest), Some(home)) => format!("{}/{rest}", escape(home)),
        _ => pattern,
    };
    let new = if args.has("W") {
        around_wildcards(new, |number, _| format!("${{{number}}}"))
    } else {
        new.to_owned()
    };
    let usual = match name {
        _ if args.has("C") => "cp",
        _ if args.has("L") => "ln",
        _ if args.has("M") => "mv",
        _ => name.trim_start_matches('z'),
    };
    let program = args.value("p P").cloned().unwrap_or_else(|| usual.into());
    let mut command: Vec<Text> = program.records(' ');
    command.extend(args.value("o").into_iter().flat_map(|options| options.records(' ')));
    let mut inner = state.clone();
    (inner.options.extendedglob, inner.options.nullglob, inner.options.noglob) =
        (true, true, false);
    let glob = pattern.replace(DIRECTORIES, "**/");
    shell.in_mode(Mode { shell: ShellKind::Zsh, ..shell.mode }, |shell| {
        let text = Text::from(glob.as_str());
        let files = if args.has("Q") {
            shell.zsh_globbed(text, &glob, &inner)
        } else {
            shell.names(&text, &glob, inner.options, true, &inner)
        };
        for file in files {
            if !shell.may_repeat() {
                break;
            }
            shell.burn();
            // Each group is matched as an edit's pattern is.
            let count = pattern.matches('(').count();
            let groups = match (limits::EDITED.check(file.len() * count), file.known()) {
                (Ok(()), Some(name)) if count > 0 => groups(&pattern, name).ok_or(None),
                (room, _) => Err(room.err()),
            };
            let groups = groups.unwrap_or_else(|limit| vec![file.blank().beyond(limit); count]);
            inner.set_positional(&groups);
            inner.set("f", file.clone());
            let renamed = shell.expand_again(&new.as_str().into(), &mut inner);
            if renamed != file {
                shell.program(&[&command[..], &["--".into(), file, renamed]].concat(), state);
            }
        }
    });
}

/// `text` with what `change` makes of each wildcard, given its number.
fn around_wildcards(mut text: &str, change: impl Fn(usize, &str) -> String) -> String {
    let (mut changed, mut count) = (String::new(), 0);
    while let Some(first) = text.chars().next() {
        let length = match first {
            '*' if text.starts_with("**/") => Some(3),
            '*' | '?' => Some(1),
            '<' => number_range(text).map(|(_, rest)| text.len() - rest.len()),
            _ => wildcard::class_length(text),
        };
        let (part, rest) = text.split_at(length.unwrap_or(first.len_utf8()));
        count += usize::from(length.is_some());
        changed += &if length.is_some() { change(count, part) } else { part.to_owned() };
        text = rest;
    }
    changed
}

/// What each group of `pattern` matches of `name`. `None` if groups nest, or it does not match.
fn groups(pattern: &str, name: &str) -> Option<Vec<Text>> {
    let (mut parts, mut start) = (Vec::new(), 0);
    for (at, c, open) in operators(pattern).filter(|(_, c, _)| matches!(c, '(' | ')')) {
        if open > 0 {
            return None;
        }
        let end = if c == '(' { at } else { at + 1 };
        parts.push(pattern.get(std::mem::replace(&mut start, end)..end)?);
    }
    parts.push(pattern.get(start..)?);
    let matcher = |part: &&str| match *part {
        DIRECTORIES => Some(Wildcard::new("?(*/)")),
        _ => Wildcard::exact(&respelled(part, true)?, false),
    };
    let matchers: Vec<Wildcard> = parts.iter().map(matcher).collect::<Option<_>>()?;
    let chars: Vec<char> = name.chars().collect();
    // From the end: the places from which the parts that are left can match the rest.
    let mut starts = vec![vec![chars.len()]];
    let ends = |matcher: &Wildcard, at: usize, allowed: &[usize]| {
        let lengths = matcher.prefixes(chars.get(at..)?).into_iter();
        lengths.map(|length| at + length).rfind(|end| allowed.binary_search(end).is_ok())
    };
    for matcher in matchers.iter().rev() {
        let allowed = starts.last()?;
        starts.push((0..=chars.len()).filter(|at| ends(matcher, *at, allowed).is_some()).collect());
    }
    let (mut groups, mut at) = (Vec::new(), 0);
    for ((part, matcher), allowed) in parts.iter().zip(&matchers).zip(starts.iter().rev().skip(1)) {
        let end = ends(matcher, at, allowed)?;
        if part.starts_with('(') {
            groups.push(String::from_iter(chars.get(at..end)?).into());
        }
        at = end;
    }
    Some(groups)
}
