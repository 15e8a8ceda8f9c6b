//! The credentials that the programs of a command log in with.

use std::cell::LazyCell;
use std::env;
use std::path::{Path, PathBuf};
use std::time::Instant;

use crate::model::Command;
use crate::system::limits::DEADLINE;
use crate::system::{Git, Host, path};

const TABLE: &str = include_str!("logins.txt");
/// The subcommands of git that sign if the user's settings say so.
const COMMITTING: &str = "commit merge rebase cherry-pick revert tag am";

/// What the table needs to know of one simple command.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Invocation {
    program: String,
    /// Its subcommand and the names of its options.
    words: Vec<String>,
}

impl Invocation {
    pub(super) fn of(command: &Command) -> Option<Self> {
        let program = command.program().known()?.to_owned();
        let options = command.words.iter().filter(|word| word.starts_with('-'));
        let names = command.verb().into_iter().chain(options).map(|word| word.start());
        let names = names.filter_map(|word| word.split('=').next());
        let mut words = Vec::from_iter(names.map(str::to_owned));
        // Given a host, rsync logs in as if it were told to use ssh.
        if program == "rsync" && command.words.iter().any(|word| word.contains(':')) {
            words.push("--rsh".to_owned());
        }
        Some(Self { program, words })
    }

    fn is_commit(&self) -> bool {
        self.program == "git" && self.words.first().is_some_and(|verb| is_among(COMMITTING, verb))
    }
}

/// By their real paths.
#[derive(Default)]
pub(super) struct Logins {
    secrets: Vec<PathBuf>,
    folders: Vec<PathBuf>,
}

impl Logins {
    pub(super) fn of<'a>(commands: impl Iterator<Item = &'a Invocation>, host: &Host) -> Self {
        let (mut logins, mut rows) = (Self::default(), Vec::from_iter(rows()));
        let signs = LazyCell::new(|| signs_commits(host));
        for command in commands {
            let is_told = || command.words.iter().any(|word| word.starts_with("-S")) || *signs;
            let implied = if command.is_commit() && is_told() { Some("--gpg-sign") } else { None };
            let words = || command.words.iter().map(String::as_str).chain(implied);
            let fits = |[programs, needs, ..]: &mut [&str; 4]| {
                is_among(programs, &command.program)
                    && (needs.trim().is_empty() || words().any(|word| is_among(needs, word)))
            };
            for [_, _, secrets, folders] in rows.extract_if(.., fits) {
                logins.secrets.extend(places(secrets, host));
                logins.folders.extend(places(folders, host));
            }
        }
        logins
    }

    pub(super) fn opens(&self, file: &Path) -> bool {
        self.secrets.iter().any(|place| file.starts_with(place))
    }

    pub(super) fn keeps(&self, file: &Path) -> bool {
        self.folders.iter().any(|place| file.starts_with(place))
    }

    pub(super) fn keeps_something_in(&self, dir: &Path) -> bool {
        self.folders.iter().any(|place| place.starts_with(dir))
    }
}

fn rows() -> impl Iterator<Item = [&'static str; 4]> {
    let lines = TABLE.lines().filter(|line| !line.starts_with('#'));
    lines.filter_map(|line| Vec::from_iter(line.split('|')).try_into().ok())
}

fn is_among(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|item| item == word)
}

fn places(list: &str, host: &Host) -> Vec<PathBuf> {
    let mut places = Vec::new();
    for entry in list.split_ascii_whitespace() {
        match entry.strip_prefix('$') {
            Some(name) => places.extend(host.var(name).into_iter().flat_map(env::split_paths)),
            None => places.push(host.home().join(entry)),
        }
    }
    places.iter().filter(|place| place.is_absolute()).map(|place| path::resolve(place)).collect()
}

/// A repository's own settings do not count, since the command could write them.
fn signs_commits(host: &Host) -> bool {
    let git = Git::new(Some(host), Instant::now() + DEADLINE);
    let question = ["config", "--global", "--includes", "--type=bool", "commit.gpgsign"];
    git.line(Path::new("/"), &question).is_some_and(|answer| answer == "true")
}

#[test]
fn every_line_of_the_table_is_a_row() {
    let lines = TABLE.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    assert_eq!(rows().count(), lines.count());
}
