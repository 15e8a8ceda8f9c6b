//! weave under the names that package managers and their runners have for it.

use crate::model::{Command, Sketch};
use crate::system::own_binary::PACKAGE;

/// `pip` stands for `pip3.13` too.
const MANAGERS: &str = "cargo npm pnpm yarn bun volta pip pipx uv brew";
const CHANGES: &str = "install i add binstall reinstall uninstall un remove rm r unlink \
    update up upgrade";

/// `weave-ward@1`, `weave_ward==1`, `npm:weave-ward`, a file of the package, or a platform's own.
fn names_package(word: &Sketch) -> bool {
    let name = word.start().rsplit(['/', '\\', ':']).next().unwrap_or("");
    let rest = name.strip_prefix(PACKAGE).or_else(|| name.strip_prefix("weave_ward"));
    rest.is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
}

/// On Windows, npm writes a script for each shell.
fn names_weave(word: &Sketch) -> bool {
    let name = word.end().rsplit(['/', '\\']).next().unwrap_or("");
    matches!(name, "weave" | "weave.exe" | "weave.cmd" | "weave.ps1") || names_package(word)
}

/// The words that weave is given, if `command` runs it.
pub(super) fn words_for_weave(command: &Command) -> Option<&[Sketch]> {
    let (program, mut words) = command.words.split_first()?;
    if names_weave(program) {
        return Some(words);
    }
    // These can be handed the launcher of the npm package.
    if !matches!(program.end().rsplit('/').next(), Some("node" | "deno")) {
        return None;
    }
    while let Some((word, rest)) = words.split_first() {
        if !(word.starts_with('-') || *word == "run" || *word == "x") {
            return if names_weave(word) { Some(rest) } else { None };
        }
        words = rest;
    }
    None
}

/// Whether a package manager would replace or remove weave.
pub(super) fn changes_package(command: &Command) -> bool {
    let is_among = |list: &str, word: &str| list.split(' ').any(|it| it == word);
    let Some(at) = command.words.iter().position(names_package) else { return false };
    let program = match (command.program(), &command.subcommand) {
        // `python -m pip`
        (python, Some(module)) if python.starts_with("py") => module.clone(),
        (program, _) => program,
    };
    let manager = program.start().trim_end_matches(".exe");
    let manager = manager.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    // `cargo add` takes the library.
    let changes = |verb: &str| is_among(CHANGES, verb) && (manager, verb) != ("cargo", "add");
    is_among(MANAGERS, manager)
        && command.words.iter().take(at).filter_map(Sketch::known).any(changes)
}
