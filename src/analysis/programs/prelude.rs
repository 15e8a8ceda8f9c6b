//! The names that the code for nearly every program needs.

pub(super) use std::path::Path;
pub(super) use std::rc::Rc;

pub(super) use super::args::{Args, OptionStyle};
pub(super) use super::entry::Use;
pub(super) use super::run::{Run, walk, walk_if};
pub(super) use crate::analysis::shell::{
    FilePlace, Provenance, Stream, Text, Wildcard, among, escapes, excluding, files_only, name_of,
    narrowed, printed, selecting,
};
pub(super) use crate::model::sketch::{Gap, Sketch};
pub(super) use crate::model::{Damage, Data, Hazard, Op, Role, Target};
pub(super) use crate::system::files;
pub(super) use crate::system::limits::{PATH_BYTES, shell as limits};
pub(super) use crate::system::walk::{Entry, EntryKind, Ignores, Links, Tree};
