//! The kinds of value that an operand or an option may have.

use super::scripts;
use crate::analysis::shell::Wildcard;

/// What a reader does with a path that it is given.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Use {
    /// Lists it, looks at its metadata, or may take it for something else.
    Name,
    Read,
    /// Reads it if there is such a file, and takes it for something else if not.
    ReadIfThere,
    /// Reads what lies below it, through links too.
    Descend,
    /// Reads it, and fetches whatever it includes.
    Compose,
    /// Works from there.
    Enter,
}

pub(super) enum Fit {
    No,
    Text,
    Path(Use),
}

/// Whether `word` matches an entry of a list with commas, and no entry that starts with `!`.
/// Those ignore letter case.
pub(super) fn is_listed(list: &str, word: &str) -> bool {
    let mut is_wanted = false;
    for entry in list.split(',') {
        match entry.strip_prefix('!') {
            Some(unwanted) if matches(unwanted, &word.to_lowercase()) => return false,
            Some(_) => {}
            None => is_wanted = is_wanted || matches(entry, word),
        }
    }
    is_wanted
}

pub(super) fn matches(glob: &str, word: &str) -> bool {
    match glob.split_once('*') {
        None => glob == word,
        Some(("", "")) => true,
        Some((start, _)) => word.starts_with(start) && Wildcard::new(glob).matches(word),
    }
}

/// How `word` fits the kind that the table names, or `None` if there is no such kind.
pub(super) fn fit(kind: &str, word: &str) -> Option<Fit> {
    let (holds, usage) = match kind {
        "text" => (true, None),
        "count" => (is_count(word), None),
        "word" => (is_plain(word), None),
        "path" => (is_plain(word), Some(Use::Name)),
        "file" => (word == "-" || is_plain(word), Some(Use::Read)),
        "tree" => (word == "-" || is_plain(word), Some(Use::Descend)),
        "directory" => (is_plain(word), Some(Use::Enter)),
        // To tar, `host:name` is on another machine.
        "archive" => (is_plain(word) && !word.contains(':'), Some(Use::Read)),
        "compose" => (is_plain(word) && !word.contains(':'), Some(Use::Compose)),
        "format" => (!starts_gpg(word), None),
        "package" => (is_package(word), None),
        "fields" => (shows_only_state(word), None),
        "sed" => (scripts::sed_only_prints(word), None),
        "awk" => (scripts::awk_only_prints(word), None),
        "jq" => (scripts::jq_only_prints(word), None),
        "yq" => (scripts::yq_only_prints(word), Some(Use::ReadIfThere)),
        _ => return None,
    };
    Some(if holds { usage.map_or(Fit::Text, Fit::Path) } else { Fit::No })
}

pub(super) fn is_count(word: &str) -> bool {
    let digits = word.strip_prefix(['-', '+']).unwrap_or(word);
    let digits = digits.trim_end_matches(['k', 'K', 'M', 'G', 'B']);
    !digits.is_empty() && digits.chars().all(|c| c.is_ascii_digit())
}

/// No option, no URL, and no `@file` for a program to read its words from.
pub(super) fn is_plain(word: &str) -> bool {
    let is_option = word.starts_with(['-', '+']) && !is_count(word);
    !is_option && !word.starts_with('@') && !word.contains("://") && !word.contains("=@")
}

/// Whether a format of git's asks about a signature.
fn starts_gpg(format: &str) -> bool {
    let mut placeholders = format.split('%').skip(1);
    format.contains("signature")
        || placeholders.any(|it| it.trim_start_matches(['+', '-', ' ']).starts_with('G'))
}

/// A name in the registry, and not a path, an archive or a repository to fetch.
fn is_package(word: &str) -> bool {
    let scoped = word.strip_prefix('@').and_then(|rest| rest.split_once('/'));
    let (scope, rest) = scoped.unwrap_or(("a", word));
    let (name, version) = rest.split_once('@').unwrap_or((rest, "1"));
    let is_name = |text: &str| {
        text.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '^' || c == '~')
            && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.^~".contains(c))
            && is_listed("*,!*.tgz,!*.tar,!*.gz,!*.zip,!*.whl,!*.rb,!*.json", text)
    };
    [scope, name, version].into_iter().all(is_name)
}

/// Whether a template for `docker inspect` only names parts that hold no variable or command.
fn shows_only_state(template: &str) -> bool {
    let parts = ".State,.State.*,.Name,.Id,.ID,.Image,.Created,.RestartCount,.Mounts,.Size,.Os,\
        .Architecture,.RepoTags,.RepoDigests,.NetworkSettings,.NetworkSettings.*,.IPAddress,\
        .Config.Image,.Config.ExposedPorts,.HostConfig.RestartPolicy*,json,range,end";
    let is_state = |rest: &str| match rest.split_once("}}") {
        Some((action, _)) => action.split(' ').all(|it| it.is_empty() || is_listed(parts, it)),
        None => false,
    };
    let is_simple = |c: char| c.is_ascii_alphanumeric() || " .{}:/=-_".contains(c);
    template.contains("{{")
        && template.chars().all(is_simple)
        && template.split("{{").skip(1).all(is_state)
}
