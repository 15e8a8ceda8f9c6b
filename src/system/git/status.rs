//! What a working tree holds that its last commit does not.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Instant;

use super::Git;
use crate::system::limits::walk::GIT_OPERANDS;
use crate::system::{Host, platform};

/// An untracked or ignored directory is named as a whole, and git does not enter an ignored one.
const STATUS: &str = "status --porcelain=v2 -z --branch --no-ahead-behind --no-renames \
    --ignore-submodules=all -unormal --ignored=matching --";
/// `git status` says nothing of submodules, nor of files that git was told not to look at.
const INDEX: &str = "ls-files -z -v --stage --";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Listed {
    /// A tracked file that may differ from the last commit, or be gone.
    Changed,
    Submodule,
    Untracked,
    Ignored,
}

#[derive(Debug, Default)]
pub(crate) struct Status {
    /// The id of `HEAD`. A new repository has none.
    pub(crate) commit: Option<String>,
    pub(crate) entries: BTreeMap<PathBuf, Listed>,
    /// Whether git tracks any file among those that it was asked about.
    pub(crate) tracks_any: bool,
}

impl Status {
    /// Covers at least `paths`, which lie in the working tree at `top`. `None` if git does not say.
    pub(crate) fn read(
        top: &Path,
        paths: &[&Path],
        host: &Host,
        deadline: Instant,
    ) -> Option<Self> {
        let specs = pathspecs(top, paths);
        let ask = |command: &str| {
            let specs = specs.iter().map(String::as_str);
            let words: Vec<&str> = command.split_whitespace().chain(specs).collect();
            Git::new(Some(host), deadline).ask(top, &words)
        };
        thread::scope(|scope| {
            let read_index = || ask(INDEX).map(|it| (unwatched(top, &it), !it.is_empty()));
            let index = thread::Builder::new().spawn_scoped(scope, read_index).ok()?;
            let mut status = Self::parse(top, &ask(STATUS)?);
            let (unwatched, tracks_any) = index.join().ok()??;
            status.entries.extend(unwatched);
            Some(Self { tracks_any, ..status })
        })
    }

    fn parse(top: &Path, output: &[u8]) -> Self {
        let mut status = Self::default();
        for record in output.split(|byte| *byte == 0) {
            let (fields, listed) = match record.first() {
                Some(b'1') => (8, Listed::Changed),
                Some(b'u') => (10, Listed::Changed),
                Some(b'?') => (1, Listed::Untracked),
                Some(b'!') => (1, Listed::Ignored),
                _ => {
                    if let Some(id) = record.strip_prefix(b"# branch.oid ")
                        && id.iter().all(u8::is_ascii_hexdigit)
                    {
                        status.commit = Some(id.escape_ascii().to_string());
                    }
                    continue;
                }
            };
            if let Some(name) = record.splitn(fields + 1, |byte| *byte == b' ').nth(fields) {
                // A file that has left the index is listed twice, first as a change.
                status.entries.entry(full_path(top, name)).or_insert(listed);
            }
        }
        status
    }
}

fn full_path(top: &Path, name: &[u8]) -> PathBuf {
    top.join(platform::path_from(name.strip_suffix(b"/").unwrap_or(name)))
}

/// The submodules, and the files on the disk that are marked `assume-unchanged` or `skip-worktree`.
fn unwatched(top: &Path, index: &[u8]) -> Vec<(PathBuf, Listed)> {
    let mut found = Vec::new();
    let starts = [0].into_iter().chain(memchr::memchr_iter(0, index).map(|end| end + 1));
    for rest in starts.filter_map(|start| index.get(start..)) {
        let listed = match rest {
            [_, b' ', b'1', b'6', ..] => Listed::Submodule,
            [b'h' | b's' | b'S', ..] => Listed::Changed,
            _ => continue,
        };
        let record = rest.split(|byte| *byte == 0).next().unwrap_or(rest);
        let Some(name) = record.splitn(2, |byte| *byte == b'\t').nth(1) else { continue };
        let path = full_path(top, name);
        if path.symlink_metadata().is_ok() {
            found.push((path, listed));
        }
    }
    found
}

/// Few pathspecs that take all of `paths`. None at all takes the whole working tree.
fn pathspecs(top: &Path, paths: &[&Path]) -> Vec<String> {
    let mut names: Vec<&Path> = paths.iter().filter_map(|it| it.strip_prefix(top).ok()).collect();
    while names.len() > GIT_OPERANDS {
        names = names.iter().map(|name| name.parent().unwrap_or(name)).collect();
        names.dedup();
    }
    let mut specs = Vec::new();
    for name in names {
        match name.ancestors().find_map(Path::to_str) {
            None | Some("") => return Vec::new(),
            Some(text) => specs.push(format!(":(literal){text}")),
        }
    }
    specs
}

/// The files that differ between two commits, or all those of `new`. `None` if git does not say.
pub(crate) fn committed_since(
    git: &Git,
    top: &Path,
    old: Option<&str>,
    new: &str,
) -> Option<Vec<PathBuf>> {
    let words = match old {
        Some(old) => vec!["diff-tree", "-z", "-r", "--name-only", "--no-renames", old, new, "--"],
        None => vec!["ls-tree", "-z", "-r", "--name-only", new],
    };
    let answer = git.ask(top, &words)?;
    let names = answer.split(|byte| *byte == 0).filter(|name| !name.is_empty());
    Some(names.map(|name| full_path(top, name)).collect())
}

/// How many commits of its branches and its stash no remote is known to have.
pub(crate) fn unpushed_commits(git: &Git, top: &Path) -> Option<usize> {
    let words = ["rev-list", "--count", "--branches", "--glob=refs/stash*", "--not", "--remotes"];
    git.line(top, &words)?.parse().ok()
}
