//! The shape of a WARD.md: its encoding, its Markdown and the YAML in between.
//!
//! A YAML library cannot read the sections by itself. It gives no positions, stops at the first
//! mistake, and rejects prose, tabs, `*` bullets and a glob that starts with `*`.

mod block;
mod encoding;
mod inline;
mod line;
pub(super) mod markdown;

use std::borrow::Cow;

pub(super) use block::Parser;
pub(crate) use encoding::decode;
pub(super) use inline::Anchors;
pub(super) use line::{Line, Place};

use super::Position;

#[derive(Debug, Clone)]
pub(super) struct Node<'a> {
    pub(super) at: Position,
    pub(super) value: Value<'a>,
}

#[derive(Debug, Clone)]
pub(super) enum Value<'a> {
    Empty,
    /// Its error has been reported.
    Unreadable,
    Text(Cow<'a, str>),
    List(Vec<Node<'a>>),
    Map(Vec<Entry<'a>>),
}

#[derive(Debug, Clone)]
pub(super) struct Entry<'a> {
    pub(super) at: Position,
    pub(super) key: &'a str,
    pub(super) node: Node<'a>,
}

impl<'a> Node<'a> {
    /// Visits the items of a list, and of lists inside it. A single value is a list of one.
    pub(super) fn each(&self, visit: &mut impl FnMut(&Node<'a>)) {
        match &self.value {
            Value::Empty | Value::Unreadable => {}
            Value::List(items) => items.iter().for_each(|item| item.each(visit)),
            Value::Text(_) | Value::Map(_) => visit(self),
        }
    }
}
