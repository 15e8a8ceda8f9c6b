//! Whether a secret gets through the filters of a stream.
//!
//! The filters are tried twice, on the real text and on text with other secrets in it. If both
//! give the same, as for `cut -d= -f1`, the output tells nothing of them.

use std::collections::HashSet;
use std::path::Path;

use super::held::Owner;
use super::stream::{Filter, Finder, Part};
use super::{Stream, Text, secrecy};
use crate::system::files;
use crate::system::limits::shell as limits;

/// The output as it is, and as it would be with another secret.
type Trial = [Text; 2];

/// Whose secrets are on trial.
#[derive(Clone, Copy)]
struct Subject<'a> {
    owner: &'a Owner,
    /// The file that the owner has read, or one of the tree that it has.
    file: Option<&'a Path>,
}

const SAMPLE_NAME: &str = "SAMPLE_SECRET_API_KEY";
const SAMPLE_VALUES: [&str; 2] = ["sameaaaaaaaaaaaaaaaa", "samebbbbbbbbbbbbbbbb"];

/// For output that does not depend on the secret, and is not worked out.
fn unrelated() -> Trial {
    [(); 2].map(|()| Text { loose: true, ..Text::default() })
}

fn filtered(inputs: Trial, filter: &Filter) -> Option<Trial> {
    let outputs = inputs.each_ref().map(|input| filter(input));
    if outputs.iter().all(|output| output.is_known()) { Some(outputs) } else { None }
}

/// Of content that is not known, a filter is harmless if it keeps only the names of settings.
fn keeps_names(filter: &Filter) -> Option<Trial> {
    let samples = SAMPLE_VALUES.map(|value| format!("{SAMPLE_NAME}={value}\n").into());
    let [real, other] = filtered(samples, filter)?;
    if real.text == other.text && real.contains(SAMPLE_NAME) { Some(unrelated()) } else { None }
}

fn searched(file: &Path, finder: &Finder) -> Option<Trial> {
    let content = files::text(file, limits::VALUE.most() as u64)?;
    let real = finder(file, &content, &content)?;
    if real.is_empty() {
        return Some(unrelated());
    }
    let other = finder(file, &content, &secrecy::with_other_secrets(&content))?;
    Some([real, other].map(|text| Text { loose: true, ..text.into() }))
}

impl Part {
    fn holds(&self, owner: &Owner) -> bool {
        match (self, owner) {
            (Self::Text(text), _) => text.source.held.has(owner),
            (Self::File(path), Owner::File(reading)) => **path == *reading.path,
            (Self::Filtered(inner, _) | Self::Traced(inner, _), _) => inner.source.held.has(owner),
            (Self::Found(held, _), _) => held.has(owner),
            (Self::File(_) | Self::Listing(_), _) => false,
        }
    }

    fn trial(&self, subject: Subject) -> Option<Trial> {
        let owner = subject.owner;
        match self {
            Self::Text(text) if !self.holds(owner) && text.is_known() => {
                Some([Text::clone(text), Text::clone(text)])
            }
            _ if !self.holds(owner) => Some(unrelated()),
            Self::Text(text) => match (text.known(), owner) {
                (Some(known), _) => Some([Text::clone(text), text.with(owner.disguise(known))]),
                (None, Owner::Variable { secret: None, .. }) => {
                    Some(SAMPLE_VALUES.map(|value| text.with(text.filled(value))))
                }
                (None, _) => None,
            },
            Self::File(path) => {
                let content = files::text(path, limits::VALUE.most() as u64)?;
                Some([content.as_str().into(), secrecy::with_other_secrets(&content).into()])
            }
            Self::Filtered(inner, filter) | Self::Traced(inner, Some(filter)) => {
                match inner.trial(subject) {
                    Some(inputs) if !shows(&inputs, subject) => {
                        filtered(inputs, filter).or_else(|| Some(unrelated()))
                    }
                    Some(inputs) => filtered(inputs, filter),
                    None => keeps_names(filter),
                }
            }
            Self::Found(_, finder) => searched(subject.file?, finder),
            Self::Traced(inner, None) if !inner.shows(subject) => Some(unrelated()),
            Self::Traced(..) | Self::Listing(_) => None,
        }
    }
}

/// Whole lines of a file count even if they are harmless, as they do for a search.
fn shows([real, other]: &Trial, subject: Subject) -> bool {
    if real.text != other.text {
        return true;
    }
    let Some(file) = subject.file else { return false };
    let name = file.file_name().and_then(|name| name.to_str()).unwrap_or("");
    let mut shown = real.keyword().lines().filter(|line| !line.trim().is_empty()).peekable();
    shown.peek().is_some()
        && files::text(file, limits::VALUE.most() as u64).is_some_and(|content| {
            let lines: HashSet<&str> =
                content.lines().filter(|it| !secrecy::is_armour(it)).collect();
            // A search may put the file's name and a number before each.
            let is_whole = |line: &str| {
                let mut marks = " : - 1: 1- :1: -1-".split(' ');
                marks.any(|mark| line.strip_prefix(mark).is_some_and(|rest| lines.contains(rest)))
            };
            shown.all(|line| {
                is_whole(line)
                    || line
                        .match_indices(name)
                        .take(2)
                        .any(|(at, _)| line.get(at + name.len()..).is_some_and(is_whole))
            })
        })
}

impl Stream {
    /// Whether it may hold less of its secrets than went in.
    pub(super) fn is_sifted(&self) -> bool {
        self.parts
            .iter()
            .any(|part| matches!(part, Part::Filtered(..) | Part::Traced(..) | Part::Found(..)))
    }

    /// Whether the stream gives `owner` away. This reads files and runs filters.
    pub(super) fn reveals(&self, owner: &Owner) -> bool {
        let file = if let Owner::File(reading) = owner { Some(&*reading.path) } else { None };
        self.shows(Subject { owner, file })
    }

    /// The same for one of the files that `owner` has read.
    pub(super) fn reveals_file(&self, owner: &Owner, file: &Path) -> bool {
        self.shows(Subject { owner, file: Some(file) })
    }

    fn shows(&self, subject: Subject) -> bool {
        !self.is_sifted() || self.trial(subject).is_none_or(|trial| shows(&trial, subject))
    }

    fn trial(&self, subject: Subject) -> Option<Trial> {
        let is_placed = self.parts.iter().any(|part| part.holds(subject.owner));
        if !is_placed || self.traced > limits::STREAM_PARTS.most() {
            return None;
        }
        let mut whole = [(); 2].map(|()| Text { loose: self.loose, ..Text::default() });
        for part in self.parts.iter() {
            for (text, more) in whole.iter_mut().zip(part.trial(subject)?) {
                text.push(&more.spent());
                limits::VALUE.check(text.len()).ok()?;
            }
        }
        Some(whole)
    }
}
