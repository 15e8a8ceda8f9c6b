//! The machine: its account, files, programs and repositories. Nothing here knows a policy.

pub(crate) mod atomic;
pub(crate) mod bounds;
pub(crate) mod budget;
pub(crate) mod clock;
pub(crate) mod display;
pub(crate) mod encoding;
pub(crate) mod files;
pub(crate) mod folder;
pub(crate) mod generated;
pub(crate) mod git;
pub(crate) mod group;
pub(crate) mod host;
mod ignores;
pub(crate) mod limits;
pub(crate) mod lookup;
pub(crate) mod network;
mod os;
pub(crate) mod own_binary;
pub(crate) mod path;
pub(crate) mod platform;
pub(crate) mod quoting;
pub(crate) mod survey;
pub(crate) mod walk;
pub(crate) mod yaml;

pub(crate) use atomic::{Access, Durability, Staged};
pub(crate) use budget::Budget;
pub(crate) use display::{escape, escape_json, escape_lines};
pub(crate) use git::{FileSet, Git, Query};
pub(crate) use host::Host;
pub(crate) use limits::{Cap, Exceeded};
pub(crate) use os::Os;
pub(crate) use path::{FileNames, FilePath, PartialPath, PathKey, Volume};
pub(crate) use walk::{Entry, EntryKind, Ignores, Links, SearchGlobs, Selector, Tree, Visitor};

use std::sync::{Mutex, MutexGuard, PoisonError};

/// For caches and lists, which are still whole after a panic.
pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
