//! The abstract value of a word: text with gaps, and where it came from.

use std::ops::Deref;
use std::path::{MAIN_SEPARATOR, MAIN_SEPARATOR_STR, Path};
use std::rc::Rc;
use std::str::FromStr;

use super::Spelling;
use super::held::{Held, Owner};
use super::syntax::is_name;
use crate::model::{Gap, Link, Needle, Sketch, Target};
use crate::system::limits::shell as limits;
use crate::system::{Cap, Exceeded};

#[derive(Debug, Clone, Default)]
pub(crate) struct Text {
    pub(crate) text: Sketch,
    /// The true value is only some of these lines, as after `ls -t | head -1`.
    pub(crate) loose: bool,
    /// It was learned from a file's content or a credential, so no effect may repeat it.
    pub(crate) secret: bool,
    pub(crate) source: Provenance,
}

/// What flowed into a value or a stream.
#[derive(Debug, Clone, Default)]
pub(crate) struct Provenance {
    pub(crate) download: bool,
    /// It is one of several lines whose order and number are not known.
    pub(crate) unordered: bool,
    /// It holds a sample of a number that differs on each run, such as `$$`. No rule can name
    /// such a file, so the sample serves as a name, but not in a sum or a comparison.
    pub(crate) sampled: bool,
    /// The limit that some of its gaps are owed to.
    pub(crate) exceeded: Option<Exceeded>,
    /// If the files are the members of an archive: the directory that their names start from.
    pub(crate) packed_from: Option<Rc<Path>>,
    pub(crate) held: Held,
    /// It is a word that names a file which its program uses and does not show. Text that is
    /// joined to it loses this.
    pub(crate) is_used: bool,
    /// A gap at its start is a name, such as a date or a tag, and so starts no absolute path.
    pub(crate) starts_with_name: bool,
    files: Option<Rc<Vec<Target>>>,
}

impl Provenance {
    pub(crate) fn file(target: Target) -> Self {
        Self { files: Some(vec![target].into()), ..Self::default() }
    }

    pub(crate) fn holding(held: Held) -> Self {
        Self { held, ..Self::default() }
    }

    pub(crate) fn secret(what: String) -> Self {
        Self::holding(Held::of(Owner::Secret(what.into())))
    }

    pub(crate) fn download() -> Self {
        Self { download: true, ..Self::default() }
    }

    /// Once it is past [`limits::SENT_FILES`], this list stops growing.
    pub(crate) fn files(&self) -> &[Target] {
        self.files.as_deref().map_or(&[], Vec::as_slice)
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        self.download |= other.download;
        self.held.merge(&other.held);
        self.unordered |= other.unordered;
        self.sampled |= other.sampled;
        self.exceeded = self.exceeded.or(other.exceeded);
        self.packed_from = self.packed_from.take().or_else(|| other.packed_from.clone());
        if self.files.is_none() {
            self.files.clone_from(&other.files);
        } else if let (Some(ours), Some(theirs)) = (&mut self.files, &other.files)
            && !Rc::ptr_eq(ours, theirs)
            && ours.len() <= limits::SENT_FILES.most()
        {
            Rc::make_mut(ours).extend(theirs.iter().cloned());
        }
    }
}

impl Text {
    pub(crate) fn unknown() -> Self {
        Sketch::unknown().into()
    }

    /// A name that is not known, and is no path.
    pub(crate) fn unknown_name() -> Self {
        let mut name = Self::unknown();
        name.source.starts_with_name = true;
        name
    }

    /// The same value, whose gaps are owed to a limit if one is given.
    pub(crate) fn beyond(mut self, exceeded: impl Into<Option<Exceeded>>) -> Self {
        self.source.exceeded = exceeded.into().or(self.source.exceeded);
        self
    }

    /// The limit that keeps this value from being known, if one does. A whole name of a long
    /// listing counts as known, since the engine can walk the listing.
    pub(crate) fn exceeded(&self) -> Option<Exceeded> {
        if self.gaps().any(|gap| gap == Gap::Any) { self.source.exceeded } else { None }
    }

    /// The text, if it is known and the only possibility.
    pub(crate) fn exact(&self) -> Option<&str> {
        if self.loose { None } else { self.known() }
    }

    /// The text to look up as a name or an option. An unknown one is empty, and so finds nothing.
    pub(crate) fn keyword(&self) -> &str {
        self.known().unwrap_or("")
    }

    pub(crate) fn number<T: FromStr>(&self) -> Option<T> {
        self.known()?.parse().ok()
    }

    pub(crate) fn as_path(&self) -> Option<&Path> {
        self.known().map(Path::new)
    }

    /// The parts of a word of the form `NAME=value`.
    pub(crate) fn assignment(&self) -> Option<(&str, Self)> {
        let (name, _) = self.start().split_once('=').filter(|(name, _)| is_name(name))?;
        Some((name, self.with(self.split_once('=')?.1)))
    }

    /// This word as the script that an effect comes through.
    pub(crate) fn as_script(&self) -> Link {
        Link::Script(if self.secret { Sketch::unknown().shown() } else { self.shown() }.into())
    }

    pub(crate) fn spelling(&self) -> Spelling<'_> {
        Spelling::of(self)
    }

    /// Other text of the same origin.
    pub(crate) fn with(&self, text: impl Into<Sketch>) -> Self {
        Self { text: text.into(), source: self.source.clone(), ..*self }
    }

    /// Unknown text of the same origin.
    pub(crate) fn blank(&self) -> Self {
        let source = Provenance { starts_with_name: false, ..self.source.clone() };
        Self { source, ..Self::unknown() }
    }

    pub(crate) fn push(&mut self, other: &Self) {
        if self.is_empty() {
            self.source.starts_with_name = other.source.starts_with_name;
        }
        self.text.append(other);
        self.absorb(other);
    }

    /// Takes on the origin of `other`.
    pub(crate) fn absorb(&mut self, other: &Self) {
        self.loose |= other.loose;
        self.secret |= other.secret;
        self.source.merge(&other.source);
    }

    pub(crate) fn join<'a>(parts: impl IntoIterator<Item = &'a Self>, separator: &str) -> Self {
        let mut joined = Self::default();
        for (index, part) in parts.into_iter().enumerate() {
            if index > 0 {
                joined.text.push_str(separator);
            }
            joined.push(part);
        }
        joined
    }

    /// A value that is one of these.
    pub(crate) fn any_of<'a>(values: impl IntoIterator<Item = &'a Self>) -> Self {
        Self { loose: true, ..Self::join(values, "\n") }
    }

    /// Whether it starts at a root, or on Windows at a drive.
    pub(crate) fn has_root(&self) -> bool {
        Path::new(self.start()).has_root()
    }

    /// This directory's entry `name`, or `name` itself if that is absolute.
    pub(crate) fn child(&self, name: &Self) -> Self {
        if self.is_empty() || name.has_root() {
            return name.clone();
        }
        let mut child = self.with(self.trim_end_matches('/').and("/"));
        child.push(name);
        child
    }

    pub(crate) fn prefixed(&self, prefix: impl Into<Sketch>) -> Self {
        self.with(prefix.into().and(self))
    }

    pub(crate) fn suffixed(&self, suffix: impl Into<Sketch>) -> Self {
        self.with(self.text.clone().and(suffix))
    }

    /// The last component of a path.
    pub(crate) fn base_name(&self) -> Self {
        let name = self.trim_end_matches('/').after_last('/');
        if name.is_empty() && !self.is_empty() {
            return self.with("/");
        }
        self.with(name.map_gaps(|_| Gap::Any.into()))
    }

    /// The records that `end` closes. The last one may be left open.
    pub(crate) fn records(&self, end: impl Needle) -> Vec<Self> {
        let mut records = self.split(end);
        records.pop_if(|last| last.is_empty());
        records.into_iter().map(|record| self.with(record)).collect()
    }

    /// Each line, as a value of its own. A NUL ends a line too.
    pub(crate) fn each_line(&self) -> impl Iterator<Item = Self> + use<> {
        self.records(['\n', '\0']).into_iter().map(Self::settled)
    }

    /// Takes each of a choice of lines to be there.
    pub(crate) fn settled(mut self) -> Self {
        self.source.unordered |= std::mem::take(&mut self.loose);
        self
    }

    /// These values, or one that covers them if they are more than `limit`.
    pub(crate) fn at_most(values: Vec<Self>, limit: &'static Cap) -> Vec<Self> {
        match limit.check(values.len()) {
            Ok(()) => values,
            Err(exceeded) => vec![Self::covering(&values).beyond(exceeded)],
        }
    }

    /// One value that covers them all: what they start with, then a gap.
    pub(crate) fn covering<'a>(values: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut values = values.into_iter();
        let Some(mut cover) = values.next().cloned() else { return Self::unknown() };
        let mut differ = cover.loose;
        let mut start = cover.start().to_owned();
        for value in values {
            differ |= value.text != cover.text || value.loose;
            let shared = start.chars().zip(value.start().chars()).take_while(|(a, b)| a == b);
            start.truncate(shared.map(|(c, _)| c.len_utf8()).sum());
            cover.absorb(value);
            cover.source.starts_with_name &= value.source.starts_with_name;
        }
        if differ {
            let start = if cover.loose { "" } else { &start };
            cover.text = Sketch::from(start).and(Gap::Any);
        }
        Self { loose: false, ..cover }
    }
}

impl Deref for Text {
    type Target = Sketch;

    fn deref(&self) -> &Sketch {
        &self.text
    }
}

impl From<Gap> for Text {
    fn from(gap: Gap) -> Self {
        let text = Self::from(Sketch::from(gap));
        if gap == Gap::Any { text } else { text.beyond(limits::LISTED.exceeded()) }
    }
}

impl From<Sketch> for Text {
    fn from(text: Sketch) -> Self {
        Self { text, ..Self::default() }
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        Sketch::from(text).into()
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        Sketch::from(text).into()
    }
}

impl From<&Path> for Text {
    fn from(path: &Path) -> Self {
        let text = Sketch::from_bytes(path.as_os_str().as_encoded_bytes());
        if MAIN_SEPARATOR == '/' {
            text.into()
        } else {
            text.replace(MAIN_SEPARATOR_STR, "/").into()
        }
    }
}

impl From<&Text> for Sketch {
    fn from(text: &Text) -> Self {
        text.text.clone()
    }
}

impl PartialEq for Text {
    fn eq(&self, other: &Self) -> bool {
        let flags = |text: &Self| (text.loose, text.secret, text.source.download);
        self.text == other.text
            && flags(self) == flags(other)
            && self.source.held.is_empty() == other.source.held.is_empty()
    }
}

impl Eq for Text {}

impl PartialEq<str> for Text {
    fn eq(&self, other: &str) -> bool {
        self.text == other
    }
}

/// Whether `word` is in a list that is separated by spaces.
pub(crate) fn among(list: &str, word: &(impl MaybeKnown + ?Sized)) -> bool {
    let Some(word) = word.if_known().map(str::as_bytes) else { return false };
    let (list, Some(first)) = (list.as_bytes(), word.first()) else { return false };
    let is_edge = |byte: Option<&u8>| byte.is_none_or(u8::is_ascii_whitespace);
    // A call meets a thousand lists, and splitting each into words takes three times as long.
    let is_there = memchr::memchr_iter(*first, list).any(|at| {
        let (before, rest) = list.split_at(at);
        is_edge(before.last()) && is_edge(rest.get(word.len())) && rest.starts_with(word)
    });
    is_there && !word.iter().any(u8::is_ascii_whitespace)
}

/// Text that may have gaps.
pub(crate) trait MaybeKnown {
    fn if_known(&self) -> Option<&str>;
}

impl MaybeKnown for str {
    fn if_known(&self) -> Option<&str> {
        Some(self)
    }
}

impl MaybeKnown for Sketch {
    fn if_known(&self) -> Option<&str> {
        self.known()
    }
}

impl<T: Deref<Target: MaybeKnown>> MaybeKnown for T {
    fn if_known(&self) -> Option<&str> {
        (**self).if_known()
    }
}
