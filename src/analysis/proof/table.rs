//! The table of what only reads. `docs/grants.md` describes its format.

use super::Argument;
use super::form::{Form, Reading};

/// One string, so that it costs a hook nothing until it is searched. The commonest come first.
pub(super) const TEXT: &str = concat!(
    include_str!("readers/text.txt"),
    include_str!("readers/files.txt"),
    include_str!("readers/git.txt"),
    include_str!("readers/machine.txt"),
    include_str!("readers/packages.txt"),
    include_str!("readers/containers.txt"),
    include_str!("readers/clouds.txt"),
);

/// The lines about one program, each with those that continue it.
pub(super) struct Section {
    lines: Vec<&'static str>,
}

impl Section {
    pub(super) fn of(program: &str) -> Option<Self> {
        let mut sections = TEXT.split("\n[").skip(1).filter_map(|it| it.split_once("]\n"));
        let (_, body) = sections.find(|(names, _)| names.split(' ').any(|name| name == program))?;
        Some(Self::new(body))
    }

    fn new(mut body: &'static str) -> Self {
        let mut lines = Vec::new();
        while !body.is_empty() {
            let is_end = |at: &usize| body.as_bytes().get(at + 1) != Some(&b' ');
            let end = body.match_indices('\n').map(|(at, _)| at).find(is_end);
            let (line, rest) = body.split_at(end.map_or(body.len(), |at| at + 1));
            if !line.starts_with(['#', '\n']) {
                lines.push(line);
            }
            body = rest;
        }
        Self { lines }
    }

    /// The words of the lines that start with `keyword`.
    pub(super) fn words(&self, keyword: &str) -> impl Iterator<Item = &'static str> {
        // A form may start with the name of a set too.
        let settings = self.lines.iter().filter(|line| !line.contains('|'));
        let lines = settings.filter_map(move |line| line.strip_prefix(keyword));
        lines.filter(|rest| rest.starts_with(' ')).flat_map(str::split_ascii_whitespace)
    }

    pub(super) fn has(&self, feature: &str) -> bool {
        self.words("is").any(|word| word == feature)
    }

    /// The files with which a project can make the program do more than read.
    pub(super) fn unless(&self) -> impl Iterator<Item = &'static str> {
        self.words("unless")
    }

    fn forms(&self) -> impl Iterator<Item = Form<'_>> {
        self.lines.iter().filter_map(|line| Form::new(self, line))
    }

    /// How the first form that takes all of `words` reads them.
    pub(super) fn reading<'w>(&self, words: &'w [Argument]) -> Option<Reading<'w>> {
        let about_itself = Form::new(self, "| +--help +--version");
        self.forms().chain(about_itself).find_map(|form| form.read(words))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn every_line_is_well_formed_and_every_program_is_listed_once() {
        let mut programs = BTreeSet::new();
        for section in TEXT.split("\n[").skip(1) {
            let (names, body) = section.split_once("]\n").unwrap();
            for name in names.split(' ') {
                assert!(programs.insert(name), "{name} is listed twice");
            }
            let section = Section::new(body);
            let features = ["git", "ordered", "remote", "shimmed", "words"];
            assert!(section.words("is").all(|word| features.contains(&word)), "{names}");
            for line in &section.lines {
                let keywords = ["is ", "unless ", "leading ", "always ", "@"];
                let is_setting = keywords.iter().any(|keyword| line.starts_with(keyword));
                match Form::new(&section, line) {
                    Some(form) => assert_eq!(form.fault(), None, "{names}: {line}"),
                    None => assert!(is_setting, "{names}: {line}"),
                }
            }
        }
    }
}
