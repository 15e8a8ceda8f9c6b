//! The shape of a WARD.md: its Markdown and the YAML in between.
//!
//! A YAML library cannot read the sections by itself. It gives no positions, stops at the first
//! mistake, and rejects prose, tabs, `*` bullets and a glob that starts with `*`.

mod block;
mod cleanup;
mod inline;
mod line;
pub(crate) mod markdown;
mod verbatim;

use std::borrow::Cow;

pub(crate) use block::YamlParser;
pub(crate) use cleanup::clean;
pub(crate) use inline::Anchors;
pub(crate) use line::{Fencing, Line};
pub(crate) use verbatim::sets_item_key;

use super::{Located, Position};

pub(crate) type Yaml<'a> = Located<Form<'a>>;

#[derive(Debug, Clone)]
pub(crate) enum Form<'a> {
    Empty,
    /// Its error has been reported.
    Unreadable,
    Text(Cow<'a, str>),
    List(Vec<Yaml<'a>>),
    Map(Vec<Pair<'a>>),
}

#[derive(Debug, Clone)]
pub(crate) struct Pair<'a> {
    pub(crate) at: Position,
    pub(crate) key: &'a str,
    pub(crate) node: Yaml<'a>,
}

impl<'a> Yaml<'a> {
    /// The items of a list, and of lists inside it. A single value is a list of one.
    pub(crate) fn items(&self) -> Vec<&Self> {
        match &self.value {
            Form::Empty | Form::Unreadable => Vec::new(),
            Form::List(items) => items.iter().flat_map(Self::items).collect(),
            Form::Text(_) | Form::Map(_) => vec![self],
        }
    }
}
