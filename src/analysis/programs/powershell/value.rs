//! The abstract value of a PowerShell expression.

use std::rc::Rc;

use super::syntax::Block;
use crate::analysis::programs::prelude::*;
use crate::analysis::shell::Overlay;
use crate::system::{Cap, Exceeded, encoding};

#[derive(Clone, Default)]
pub(super) enum Value {
    #[default]
    Null,
    Bool(bool),
    Number(i64),
    /// A string. With nothing known of it, it stands for any object.
    Text(Rc<Text>),
    /// A file or directory, by its full path.
    Item(Rc<Text>),
    List(Rc<Group>),
    /// A hash table, or an object with properties.
    Table(Rc<Group>),
    /// One of these. With [`Self::Null`] among them, an object that a filter may have dropped.
    Either(Rc<Group>),
    Block(Rc<Block>),
    Type(Rc<str>),
    /// A string for each line, worked out only if something depends on them.
    Lines(Rc<Stream>),
    /// The same for the items whose paths the lines are.
    Items(Rc<Stream>),
}

pub(super) struct Group {
    pub(super) values: Vec<Value>,
    /// Of a table.
    pub(super) keys: Vec<Text>,
    /// How many values it holds at any depth, and how deep. Both are bounded.
    size: usize,
    depth: usize,
}

impl From<Text> for Value {
    fn from(text: Text) -> Self {
        Self::Text(Rc::new(text))
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Text::from(text).into()
    }
}

impl From<Stream> for Value {
    fn from(lines: Stream) -> Self {
        if lines.is_empty() { Self::Null } else { Self::Lines(Rc::new(lines)) }
    }
}

impl From<Option<bool>> for Value {
    fn from(truth: Option<bool>) -> Self {
        truth.map_or_else(Self::plain, Self::Bool)
    }
}

impl Value {
    pub(super) fn unknown() -> Self {
        Text::unknown().into()
    }

    /// A number, a date or the like that is not known: no path, and no secret.
    pub(super) fn plain() -> Self {
        Text::unknown_name().into()
    }

    /// A name that differs on each run. No rule can name such a file, so a sample serves.
    pub(super) fn random() -> Self {
        let mut sample = Text::from("12345");
        sample.source.sampled = true;
        sample.into()
    }

    /// Something that is not known, and is made from these.
    pub(super) fn made_from<'a>(values: impl IntoIterator<Item = &'a Self>) -> Self {
        Self::mixture(values).into()
    }

    fn mixture<'a>(values: impl IntoIterator<Item = &'a Self>) -> Text {
        let mut made = Text::unknown();
        for value in values {
            match value {
                Self::Text(text) | Self::Item(text) => made.absorb(text),
                Self::Lines(stream) => made.source.merge(&stream.source),
                Self::List(group) | Self::Table(group) | Self::Either(group) => {
                    made.absorb(&Self::mixture(&group.values));
                }
                _ => {}
            }
        }
        Text { loose: false, ..made }
    }

    pub(super) fn beyond(values: &[Self], exceeded: Exceeded) -> Self {
        Self::mixture(values).beyond(exceeded).into()
    }

    fn grouped(make: fn(Rc<Group>) -> Self, keys: Vec<Text>, values: Vec<Self>) -> Self {
        let size = values.iter().map(Self::size).sum();
        let depth = 1 + values.iter().filter_map(Self::group).map(|it| it.depth).max().unwrap_or(0);
        match limits::WORDS.check(size).and(limits::NESTING.check(depth)) {
            Ok(()) => make(Rc::new(Group { values, keys, size, depth })),
            Err(exceeded) => Self::beyond(&values, exceeded),
        }
    }

    fn group(&self) -> Option<&Group> {
        match self {
            Self::List(group) | Self::Table(group) | Self::Either(group) => Some(group),
            _ => None,
        }
    }

    fn size(&self) -> usize {
        self.group().map_or(1, |group| group.size.max(1))
    }

    pub(super) fn list(values: Vec<Self>) -> Self {
        Self::grouped(Self::List, Vec::new(), values)
    }

    pub(super) fn table(entries: impl IntoIterator<Item = (Text, Self)>) -> Self {
        let (keys, values) = entries.into_iter().unzip();
        Self::grouped(Self::Table, keys, values)
    }

    /// What a command's output is as one value.
    pub(super) fn of(values: Vec<Self>) -> Self {
        match <[Self; 1]>::try_from(values) {
            Ok([only]) => only,
            Err(none) if none.is_empty() => Self::Null,
            Err(several) => Self::list(several),
        }
    }

    pub(super) fn either(values: impl IntoIterator<Item = Self>) -> Self {
        let mut distinct: Vec<Self> = Vec::new();
        let all: Vec<Self> = values.into_iter().flat_map(|it| it.choices().to_vec()).collect();
        for value in &all {
            if !distinct.iter().any(|other| other.is_same(value)) {
                distinct.push(value.clone());
            }
            if let Err(exceeded) = limits::VARIANTS.check(distinct.len()) {
                return Self::beyond(&all, exceeded);
            }
        }
        if distinct.len() < 2 {
            return Self::of(distinct);
        }
        Self::grouped(Self::Either, Vec::new(), distinct)
    }

    /// This, or nothing.
    pub(super) fn maybe(self) -> Self {
        match self {
            Self::Lines(stream) => Stream::clone(&stream).loosened().into(),
            Self::Items(_) => self,
            _ => Self::either([self, Self::Null]),
        }
    }

    pub(super) fn choices(&self) -> &[Self] {
        if let Self::Either(group) = self { &group.values } else { std::slice::from_ref(self) }
    }

    /// What goes down a pipeline for it. Lines and items stay together.
    pub(super) fn elements(&self) -> &[Self] {
        match self {
            Self::Null => &[],
            Self::List(group) => &group.values,
            _ => std::slice::from_ref(self),
        }
    }

    /// Every single value that it is or may be.
    pub(super) fn leaves(&self) -> Vec<&Self> {
        match self {
            Self::Null => Vec::new(),
            Self::List(it) | Self::Either(it) => it.values.iter().flat_map(Self::leaves).collect(),
            _ => vec![self],
        }
    }

    /// Applies `change` to each element of a list and each of several possibilities.
    pub(super) fn map(&self, change: &mut dyn FnMut(&Self) -> Self) -> Self {
        match self {
            Self::List(group) => {
                let changed: Vec<Self> = group.values.iter().map(|it| it.map(change)).collect();
                Self::list(changed.iter().flat_map(Self::elements).cloned().collect())
            }
            Self::Either(group) => Self::either(group.values.iter().map(|it| it.map(change))),
            Self::Null => Self::Null,
            _ => change(self),
        }
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = (&Text, &Self)> {
        self.group().into_iter().flat_map(|group| group.keys.iter().zip(&group.values))
    }

    pub(super) fn field(&self, name: &str) -> Option<&Self> {
        let named = self.entries().filter(|(key, _)| key.keyword().eq_ignore_ascii_case(name));
        named.last().map(|(_, value)| value)
    }

    pub(super) fn with_field(&self, key: Text, value: Self) -> Self {
        let others =
            self.entries().filter(|(other, _)| !other.is_known() || other.text != key.text);
        let others: Vec<_> = others.map(|(key, value)| (key.clone(), value.clone())).collect();
        Self::table(others.into_iter().chain([(key, value)]))
    }

    /// The same value, with its line for each match of `Select-String`.
    pub(super) fn as_strings(&self) -> Self {
        match self.leaves().as_slice() {
            [matches] => matches.field(MATCHED_LINE).unwrap_or(self).clone(),
            _ => self.clone(),
        }
    }

    /// Whether the two are sure to be alike.
    pub(super) fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Null, Self::Null) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Number(a), Self::Number(b)) => a == b,
            (Self::Text(a), Self::Text(b)) | (Self::Item(a), Self::Item(b)) => {
                a == b && a.source.held.owners().eq(b.source.held.owners())
            }
            (Self::List(a), Self::List(b))
            | (Self::Table(a), Self::Table(b))
            | (Self::Either(a), Self::Either(b)) => Rc::ptr_eq(a, b),
            (Self::Block(a), Self::Block(b)) => Rc::ptr_eq(a, b),
            (Self::Type(a), Self::Type(b)) => a == b,
            (Self::Lines(a), Self::Lines(b)) | (Self::Items(a), Self::Items(b)) => Rc::ptr_eq(a, b),
            _ => false,
        }
    }

    /// Whether a list has just the elements that it shows.
    pub(super) fn is_exact(&self) -> bool {
        self.elements().iter().all(|value| match value {
            Self::Text(text) | Self::Item(text) => text.is_known() && !text.source.unordered,
            Self::Either(_) | Self::Lines(_) | Self::Items(_) => false,
            _ => true,
        })
    }

    /// `None` if it is not known.
    pub(super) fn truth(&self) -> Option<bool> {
        match self {
            Self::Null => Some(false),
            Self::Bool(truth) => Some(*truth),
            Self::Number(number) => Some(*number != 0),
            Self::Text(text) => text.exact().map(|text| !text.is_empty()),
            Self::List(group) => match group.values.as_slice() {
                [only] => only.truth(),
                all if self.is_exact() => Some(!all.is_empty()),
                _ => None,
            },
            Self::Either(group) => {
                let first = group.values.first()?.truth()?;
                if group.values.iter().all(|it| it.truth() == Some(first)) {
                    Some(first)
                } else {
                    None
                }
            }
            Self::Lines(_) | Self::Items(_) => None,
            Self::Item(_) | Self::Table(_) | Self::Block(_) | Self::Type(_) => Some(true),
        }
    }

    pub(super) fn number(&self) -> Option<i64> {
        match self {
            Self::Number(number) => Some(*number),
            Self::Text(text) if !text.source.sampled => text.exact()?.trim().parse().ok(),
            _ => None,
        }
    }

    /// It as a string. Lines and items are not known until they are [spelled out](Self::spelled).
    pub(super) fn text(&self) -> Text {
        match self {
            Self::Null => Text::default(),
            Self::Bool(truth) => if *truth { "True" } else { "False" }.into(),
            Self::Number(number) => number.to_string().into(),
            Self::Text(text) | Self::Item(text) => Text::clone(text),
            Self::List(_) => self.joined(" "),
            Self::Table(_) => self.field(MATCHED_LINE).map_or_else(|| self.json(), Self::text),
            Self::Either(_) => Text::covering(&self.texts()),
            Self::Block(block) => block.written.clone(),
            Self::Type(name) => (**name).into(),
            Self::Lines(_) | Self::Items(_) => Self::mixture([self]),
        }
    }

    pub(super) fn texts(&self) -> Vec<Text> {
        self.leaves().into_iter().map(Self::text).collect()
    }

    pub(super) fn joined(&self, separator: &str) -> Text {
        let mut joined = Text::default();
        for (index, value) in self.elements().iter().enumerate() {
            joined.text.push_str(if index > 0 { separator } else { "" });
            joined.push(&value.text());
            if let Err(exceeded) = limits::VALUE.check(joined.len()) {
                return Self::mixture([self]).beyond(exceeded);
            }
        }
        joined
    }

    pub(super) fn json(&self) -> Text {
        let (brackets, parts): (_, Vec<Self>) = match self {
            Self::Table(_) => {
                let entry = |(key, value): (&Text, &Self)| {
                    Text::join([&Self::from(key.clone()).json(), &value.json()], ":").into()
                };
                (["{", "}"], self.entries().map(entry).collect())
            }
            Self::List(group) => {
                (["[", "]"], group.values.iter().map(|it| it.json().into()).collect())
            }
            _ => {
                let text = self.text();
                (["\"", "\""], vec![text.with(text.replace("\"", "\\\"")).into()])
            }
        };
        Self::list(parts).joined(",").prefixed(brackets[0]).suffixed(brackets[1])
    }

    /// The same value with a string for each line, and an item for each path.
    pub(super) fn spelled(&self, overlay: &Overlay) -> Self {
        let is_lazy = |value: &&Self| matches!(value, Self::Lines(_) | Self::Items(_));
        match self {
            Self::Lines(stream) => Self::of(lines_of(stream, overlay).map(Self::from).collect()),
            Self::Items(stream) => {
                let paths = stream.value(overlay).each_line().map(|mut path| {
                    path.source.unordered = true;
                    Self::Item(Rc::new(path))
                });
                Self::list(paths.collect())
            }
            _ if self.leaves().iter().any(is_lazy) => self.map(&mut |it| it.spelled(overlay)),
            _ => self.clone(),
        }
    }

    /// What is printed for it.
    pub(super) fn stream(&self) -> Stream {
        match self {
            Self::Null => Stream::default(),
            Self::Lines(stream) | Self::Items(stream) => Stream::clone(stream),
            Self::List(group) => group.values.iter().map(Self::stream).collect(),
            Self::Either(group) => {
                group.values.iter().map(Self::stream).collect::<Stream>().loosened()
            }
            Self::Table(group) if self.field(MATCHED_LINE).is_some() => {
                group.values.iter().map(Self::stream).collect::<Stream>().loosened()
            }
            Self::Table(_) => Stream::line(&self.json()).loosened(),
            _ => Stream::line(&self.text()),
        }
    }
}

/// The property that a match of `Select-String` stands for where a string is wanted.
pub(super) const MATCHED_LINE: &str = "line";

/// The text of a file as PowerShell reads it: without a byte order mark, also from UTF-16.
pub(super) fn decoded(content: &Stream, overlay: &Overlay, limit: &'static Cap) -> Text {
    let text = content.text(overlay, limit);
    if let ([Target::Path(file)], true) = (content.source.files(), text.contains('\0'))
        && content.is_verbatim()
        && let Ok(bytes) = files::read(file, limit.most() as u64)
    {
        return text.with(encoding::decode(&bytes).into_owned());
    }
    text.with(text.trim_start_matches('\u{feff}'))
}

fn lines_of(stream: &Stream, overlay: &Overlay) -> impl Iterator<Item = Text> + use<> {
    let text = stream.value(overlay);
    let text = text.with(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"));
    let count: usize = text.runs().map(|run| run.matches('\n').count()).sum();
    let text = match limits::LINES.check(count) {
        Ok(()) => text,
        Err(exceeded) => text.blank().beyond(exceeded),
    };
    text.each_line()
}
