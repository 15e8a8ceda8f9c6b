//! Whether a path, or all that a walk reaches, lies in one directory.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use super::limits::PATH_BYTES;
use super::{Budget, Entry, Exceeded, Links, Tree, path};

/// Whether opening the absolute `path` stays in `dir`, which holds no link.
pub(crate) fn holds(dir: &Path, path: &Path) -> bool {
    // Below these, a link leads elsewhere for each process.
    let is_special = ["/proc", "/dev/fd"].iter().any(|top| path::normalize(path).starts_with(top));
    let real = path::resolve(path);
    !is_special && real.starts_with(dir) && real.as_os_str().len() < PATH_BYTES
}

/// The first path by which `tree` leaves `dir`, if it does.
pub(crate) fn exit(dir: &Path, tree: &Tree, budget: &Budget) -> Result<Option<PathBuf>, Exceeded> {
    if !holds(dir, &tree.root) {
        return Ok(Some(tree.root.clone()));
    }
    let mut found = None;
    if matches!(tree.links, Links::Open | Links::Follow) {
        tree.walk(&budget.renewed(), &mut |entry: &Entry| {
            if holds(dir, entry.path) {
                return ControlFlow::Continue(());
            }
            found = Some(entry.path.to_owned());
            ControlFlow::Break(())
        })?;
    }
    Ok(found)
}
