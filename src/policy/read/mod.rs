//! Gives the sections of a document their meaning.

mod checks;
mod keys;
mod outline;
mod prose;
mod rules;
mod settings;
mod unsure;
mod values;

use std::collections::BTreeMap;

use super::diagnostic::Report;
use super::syntax::markdown::Document;
use super::syntax::{self, Anchors, Fencing, Line};
use super::{FileRule, Located, Policy, Position, Rule, Section, SectionKind, UrlRule};
use crate::system::encoding;
use crate::system::limits::policy::FILE_BYTES;

/// The state of reading one file.
#[derive(Default)]
struct PolicyReader<'a> {
    policy: Policy,
    /// Each section without its rules, which join it at the end.
    frames: BTreeMap<SectionKind, Section<()>>,
    files: Vec<Rule<FileRule>>,
    urls: Vec<Rule<UrlRule>>,
    capabilities: Vec<Rule<String>>,
    commands: Vec<Rule<String>>,
    report: Report,
    anchors: Anchors<'a>,
    /// From this line on the text may not be meant as policy, so only what forbids is kept.
    doubtful_from: Option<u32>,
    /// List items that may be remarks, each with its key. They are read last.
    unsure: Vec<(keys::KeyUse, Line<'a>)>,
}

pub(super) fn policy(bytes: &[u8]) -> Policy {
    if let Err(limit) = FILE_BYTES.check(bytes.len()) {
        return unreadable(&limit.to_string(), "replace long lists of rules with globs");
    }
    let decoded = encoding::decode(bytes);
    let text = syntax::clean(&decoded);
    if text.trim().is_empty() {
        let fix = "delete the file, then run `weave policy init` for a starter";
        return unreadable("the policy is empty", fix);
    }
    let mut report = Report::default();
    let document = Document::new(&text, &mut report);
    let mut reader =
        PolicyReader { report, doubtful_from: document.doubtful_from, ..PolicyReader::default() };
    let mut lines = document.lines();
    reader.document(&text, &mut lines);
    reader.unsure_items();
    reader.policy.unfenced = reader.first_unfenced(&lines);
    // Rules in ASCII are whole without the NULs, but any other character may have been misread.
    if let Some((before, _)) = decoded.split_once('\0') {
        let at = Position { line: before.matches('\n').count() as u32 + 1, column: 1 };
        let what = "the policy holds NUL bytes, so it is not a text file in UTF-8";
        reader.report.error(at, what, "save the whole file as UTF-8");
        reader.policy.foreign = false;
    }
    let frame = |kind| reader.frames.get(&kind);
    Policy {
        filesystem: filled(frame(SectionKind::Filesystem), reader.files),
        network: filled(frame(SectionKind::Network), reader.urls),
        capabilities: filled(frame(SectionKind::Capabilities), reader.capabilities),
        commands: filled(frame(SectionKind::Commands), reader.commands),
        diagnostics: reader.report.finish(),
        ..reader.policy
    }
}

fn filled<T>(frame: Option<&Section<()>>, rules: Vec<Rule<T>>) -> Option<Section<T>> {
    let &Section { at, default, broken, defers, .. } = frame?;
    Some(Section { at, rules, default, broken, defers })
}

fn unreadable(what: &str, fix: &str) -> Policy {
    let mut report = Report::default();
    report.error(Position::START, what, fix);
    Policy { diagnostics: report.finish(), ..Policy::default() }
}

impl PolicyReader<'_> {
    fn extension(&mut self, what: &'static str, at: Position) {
        self.policy.extensions.push(Located { value: what, at });
    }

    /// Of a key, rule or default that stands outside the fences, the line.
    fn first_unfenced(&self, lines: &[Line<'_>]) -> Option<u32> {
        let keys = self.policy.stated.iter().map(|key| key.at);
        let defaults = self.frames.values().filter_map(|frame| Some(frame.default?.at));
        let names = self.capabilities.iter().chain(&self.commands).map(|rule| rule.at);
        let files = self.files.iter().map(|rule| rule.at);
        let urls = self.urls.iter().map(|rule| rule.at);
        let is_open = |number: &u32| {
            let index = lines.partition_point(|line| line.at.line < *number);
            lines.get(index).is_some_and(|line| line.place == Fencing::Open)
        };
        let checks = self.policy.checks.iter().map(|check| check.run.at);
        let items = checks.chain(self.policy.notes.iter().map(|note| note.at));
        let rules = names.chain(files).chain(urls);
        keys.chain(defaults).chain(rules).chain(items).map(|at| at.line).find(is_open)
    }

    fn is_doubtful(&self, at: Position) -> bool {
        self.doubtful_from.is_some_and(|line| line <= at.line)
    }
}
