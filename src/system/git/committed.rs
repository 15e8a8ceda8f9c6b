//! The files that `HEAD` holds.

use std::collections::BTreeSet;
use std::path::Path;
use std::rc::Rc;

use super::Git;
use crate::system::limits::walk::LISTED_FOLDERS;
use crate::system::{FileNames, Volume, files, platform};

/// The start of the [`PathKey`](crate::system::PathKey) of each file below some directory.
pub(super) type Listing = Option<Rc<BTreeSet<String>>>;

impl Git {
    /// Whether the repository that `file` lies in has it in `HEAD`; `None` if git does not say.
    /// A directory is not committed, though the files in it may be.
    pub(crate) fn is_committed(&self, file: &FileNames, volume: &Volume) -> Option<bool> {
        let Some(dir) = file.real.parent() else { return Some(false) };
        Some(self.committed_around(dir, volume)?.contains(&file.real_key.start))
    }

    /// At least the committed files below `dir`, which holds no link, but not those of submodules.
    pub(crate) fn committed_around(&self, dir: &Path, volume: &Volume) -> Listing {
        let Some(top) = files::repository_root(dir) else { return Some(Rc::default()) };
        let mut listings = self.committed.borrow_mut();
        let mut above = dir.ancestors().take_while(|above| above.starts_with(top));
        if let Some(listing) = above.find_map(|above| listings.get(above)) {
            return listing.clone();
        }
        // To git, a name in another letter case is another name.
        let is_narrow = listings.len() < LISTED_FOLDERS && !volume.folds_case();
        let (dir, below) = match dir.strip_prefix(top).ok().and_then(Path::to_str) {
            Some(below) if is_narrow => (dir, below),
            _ => (top, ""),
        };
        let listing = self.list_head(top, below, volume).map(Rc::new);
        listings.insert(dir.to_owned(), listing.clone());
        listing
    }

    fn list_head(&self, top: &Path, below: &str, volume: &Volume) -> Option<BTreeSet<String>> {
        let words = ["ls-tree", "-rz", "--name-only", "HEAD", "--", &format!("./{below}")];
        let Some(answer) = self.ask(top, &words) else {
            let has_no_commit = self.line(top, &["rev-parse", "--revs-only", "HEAD"])?.is_empty();
            return if has_no_commit { Some(BTreeSet::new()) } else { None };
        };
        let names = answer.split(|byte| *byte == 0).filter(|name| !name.is_empty());
        Some(names.map(|name| volume.key(&top.join(platform::path_from(name))).start).collect())
    }
}
