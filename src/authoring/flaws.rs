//! Single patterns that cannot match what their author had in mind.

use crate::policyset::PathPattern;

/// What is wrong with a pattern, and the fix.
pub(super) type Flaw = (&'static str, String);

pub(super) const ONE_EACH: &str = "write several as `[a, b]`, and start a comment with `#`";

/// Syntax that other glob dialects have and this one takes literally.
pub(super) fn glob_flaw(pattern: &str) -> Option<Flaw> {
    let inside = |open, close| Some(pattern.split_once(open)?.1.split_once(close)?.0);
    let is_range = |class: &str| {
        let bytes = class.as_bytes();
        matches!(bytes, [b'!' | b'^', ..] | [_, b'-', _] | [_, b'-', _, _, b'-', _, ..])
    };
    let is_word_end = |c: char| c.is_alphanumeric() || matches!(c, '*' | ')' | '`');
    let (cause, fix) = if pattern.contains("](") {
        ("is a Markdown link", "write the pattern alone, and start a remark with `#`")
    } else if pattern.strip_suffix('.').is_some_and(|rest| rest.ends_with(is_word_end)) {
        ("matches its full stop literally", "remove it, or start a remark with `#`")
    } else if inside('{', '}').is_some_and(|choices| choices.contains(',')) {
        ("matches its braces literally", "write one pattern for each choice")
    } else if inside('[', ']').is_some_and(is_range) {
        ("matches its brackets literally", "`?` matches any one character")
    } else if pattern.contains("\\*") || pattern.contains("\\_") {
        ("matches its backslash literally", "remove it; a `yaml` fence keeps formatters away")
    } else if pattern.contains(['“', '”', '„', '«', '»']) {
        ("matches its quotation marks literally", "write plain `\"` marks, or none")
    } else if pattern.starts_with('!') {
        ("matches its `!` literally", "list exceptions in the rule's `except: [...]`")
    } else {
        return None;
    };
    Some((cause, fix.to_owned()))
}

/// Whether a pattern goes on with a second one, or with a remark.
pub(super) fn runs_on(pattern: &str) -> bool {
    [", ", " // ", " — ", " – "].iter().any(|mark| pattern.contains(mark))
        || pattern.contains(" (") && pattern.ends_with(')')
        || pattern.ends_with(',')
}

pub(super) fn url_flaw(url: &str) -> Option<Flaw> {
    let host = url.split_once("://").map_or(url, |(_, rest)| rest).split('/').next()?;
    if host.contains([',', ';']) && !host.contains('{') {
        return Some(("is read as one URL", ONE_EACH.to_owned()));
    }
    // A host means the same with a dot after it.
    glob_flaw(if url.ends_with(host) { url.trim_end_matches('.') } else { url })
}

pub(super) fn path_flaw(path: &str) -> Option<Flaw> {
    const JOINS: [&str; 8] = [" - ", " -- ", "* ", " .", " ~/", " /", " and ", " or "];
    if let Some(rest) = below_windows_root(path) {
        return glob_flaw(&rest.replace('\\', "/"));
    }
    let joins_two = JOINS.iter().any(|mark| path.contains(mark));
    let in_worktrees = PathPattern::below_worktrees(path);
    let rest = below_home(path).or(in_worktrees).unwrap_or(path);
    let (cause, fix) = if rest.starts_with(['$', '%']) || rest.contains("${") {
        (
            "holds a variable that is not expanded",
            "only a leading `~`, `$HOME` or `$WORKTREES` is, and `%NAME%` on Windows",
        )
    } else if in_worktrees
        .is_some_and(|rest| rest.split('/').any(|name| matches!(name, "." | "..")))
    {
        (
            "can never match: it has `.` or `..` below a worktree",
            "write the path from the worktree's top",
        )
    } else if rest.starts_with('~') && rest.contains('/') {
        ("is not in a home directory", "write `~/` for your own, or the full path")
    } else if path.contains('\\') {
        ("matches its backslash literally", "write `/` between names; nothing needs escaping")
    } else if path.contains(['\n', '\r', '\t']) {
        ("holds a line break or tab", "in double quotes `\\` starts an escape; write `/`")
    } else if runs_on(path) || joins_two || path.ends_with([';', '"']) {
        ("is read as one path", ONE_EACH)
    } else {
        return glob_flaw(path);
    };
    Some((cause, fix.to_owned()))
}

/// What follows a drive, a share or a `%VARIABLE%`, with which a pattern for Windows starts.
fn below_windows_root(path: &str) -> Option<&str> {
    let (first, rest) = path.split_once(['/', '\\']).unwrap_or((path, ""));
    let is_root = match first.as_bytes() {
        [b'%', _, .., b'%'] => true,
        [letter, b':'] => letter.is_ascii_alphabetic(),
        _ => path.starts_with("\\\\"),
    };
    if is_root { Some(rest) } else { None }
}

pub(super) fn below_home(path: &str) -> Option<&str> {
    let mut rests =
        ["~", "$HOME", "${HOME}"].into_iter().filter_map(|home| path.strip_prefix(home));
    rests.find(|rest| rest.is_empty() || rest.starts_with('/'))
}
