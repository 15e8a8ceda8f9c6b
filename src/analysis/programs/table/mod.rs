//! The program table. See `docs/shell.md` for how to add an entry.

mod clients;
mod file_tools;
mod languages;
mod macos;
mod operations;
mod packages;
mod runners;
mod text_tools;
mod windows;

// The words that every table is written in.
use super::OptionStyle::*;
use super::entry::Use::*;
use super::entry::{Entry, Program, described, family, program, reader, wrapper};
use super::{
    archives, awk, copy, databases, downloads, elsewhere, everyday, filters, find, formatters,
    grep, http, interpreters, patch, printers, processes, remote, sed, services, settings, sync,
    system, terminals, wrappers,
};
use crate::analysis::shell::{Text, among};
use crate::model::Role;

/// The commonest programs come first.
static TABLES: [&[Entry]; 10] = [
    text_tools::PROGRAMS,
    &[super::git::GIT],
    file_tools::PROGRAMS,
    languages::PROGRAMS,
    runners::PROGRAMS,
    packages::PROGRAMS,
    clients::PROGRAMS,
    operations::PROGRAMS,
    macos::PROGRAMS,
    windows::PROGRAMS,
];

fn exactly(name: &str) -> Option<Program> {
    TABLES.iter().find_map(|table| described(table, name))
}

/// Also finds `python3.12`, `git.exe` and the GNU tools of Homebrew, such as `gsed`.
pub(super) fn find(name: &str) -> Option<Program> {
    exactly(name).or_else(|| exactly(usual_name(name)?))
}

/// The name without a version, an extension or Homebrew's prefix, if it has one.
fn usual_name(name: &str) -> Option<&str> {
    let plain = name.trim_end_matches(".exe").trim_end_matches(|c| "0123456789.".contains(c));
    match name.strip_prefix('g') {
        Some(tool) if among(GNU_TOOLS, tool) => Some(tool),
        _ if plain == name => None,
        _ => Some(plain),
    }
}

const GNU_TOOLS: &str = "sed grep find xargs tar cp mv rm ln cat head tail sort timeout date stat readlink make \
    dd chmod chown chgrp shred truncate env ls du wc cut tr tee tac nl od touch mkdir rmdir unlink install split shuf uniq \
    diff patch base64 md5sum sha1sum sha256sum sha512sum realpath basename dirname mktemp echo printf printenv nohup nice stdbuf";

/// `sed` for Homebrew's `gsed`.
pub(super) fn without_prefix(name: Text) -> Text {
    match name.keyword().strip_prefix('g') {
        Some(tool) if among(GNU_TOOLS, tool) => name.with(tool),
        _ => name,
    }
}

/// Whether this is one of the tools for files and text, whose entries say all that they do.
/// Most other programs that change things also run code of their own or the project's.
pub(super) fn says_all_of(name: &str) -> bool {
    let name = if exactly(name).is_some() { name } else { usual_name(name).unwrap_or(name) };
    text_tools::PROGRAMS.iter().chain(file_tools::PROGRAMS).any(|(names, _)| among(names, name))
}

/// What `python -m NAME` runs.
pub(super) fn module(name: &str) -> Option<Program> {
    let tables = [languages::MODULES, languages::PROGRAMS, packages::PROGRAMS];
    tables.iter().find_map(|table| described(table, name))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::super::args::{Args, OptionStyle};
    use super::super::entry::Use;
    use super::*;

    fn check(entries: &[Entry]) {
        let mut names = BTreeSet::new();
        for (own_names, describe) in entries {
            let program = describe();
            for name in own_names.split_whitespace() {
                assert!(names.insert(name), "{name} is listed twice");
            }
            for option in program.options.split_whitespace() {
                let word = format!("--{}", option.split([',', '=']).next().unwrap());
                let args = Args::parse(program.options, OptionStyle::Gnu, &[word.into()]);
                let purpose = args.options[0].purpose;
                assert!(Use::named(purpose).is_some(), "{own_names}: {option}");
            }
            check(program.subcommands);
        }
    }

    #[test]
    fn every_name_is_listed_once_and_every_option_has_a_known_use() {
        check(&TABLES.concat());
        check(languages::MODULES);
    }
}
