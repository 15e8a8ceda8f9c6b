//! The file system as a command sees it: the real one, under what the command has made so far.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::ops::Bound;
use std::path::{Path, PathBuf};

use super::{Listing, Provenance, Stream, Text, among, listing, name_of};
use crate::model::{Gap, Target};
use crate::system::limits::{LINKS, PATH_BYTES};
use crate::system::{Budget, Entry, EntryKind, Tree, path};

/// What is in these folders is made by a build or an installer.
const BUILT: &str = "node_modules target build dist out .venv venv";

#[derive(Clone)]
pub(crate) enum Made {
    File(Stream),
    Directory,
    /// A link to this absolute path.
    Link(PathBuf),
    /// A copy of this real directory.
    Copy(PathBuf),
    Removed,
}

pub(crate) struct Overlay<'a> {
    pub(crate) budget: &'a Budget,
    made: BTreeMap<PathBuf, Made>,
    /// Real links that it has removed, so that their names no longer lead anywhere else.
    unlinked: BTreeSet<PathBuf>,
    /// Directories that it has unpacked a download into, whose members are not known.
    unpacked: BTreeSet<PathBuf>,
    listings: RefCell<Vec<Listing>>,
    /// What the disk has said to each path, since a program asks about an operand several times.
    kinds: RefCell<BTreeMap<OsString, Option<EntryKind>>>,
}

impl<'a> Overlay<'a> {
    pub(crate) fn new(budget: &'a Budget) -> Self {
        let (made, unlinked, unpacked, listings, kinds) = Default::default();
        Self { budget, made, unlinked, unpacked, listings, kinds }
    }

    pub(crate) fn make(&mut self, path: &Path, made: Made) {
        let path = path::normalize(path);
        if !matches!(made, Made::Removed) {
            for parent in path.ancestors().skip(1) {
                if let Some(removed @ Made::Removed) = self.made.get_mut(parent) {
                    *removed = Made::Directory;
                }
            }
        } else if path.is_symlink() {
            self.unlinked.insert(path.clone());
        }
        self.made.insert(path, made);
    }

    pub(crate) fn unpack_download(&mut self, directory: &Path) {
        self.unpacked.insert(path::normalize(directory));
    }

    /// Whether a file that is not there yet can only have come out of a downloaded archive.
    pub(crate) fn is_from_download(&self, file: &Path) -> bool {
        if self.unpacked.is_empty() || file.as_os_str().len() >= PATH_BYTES || self.exists(file) {
            return false;
        }
        let file = path::normalize(file);
        for directory in file.ancestors().skip(1) {
            if self.unpacked.contains(directory) {
                return true;
            }
            if directory.exists() || among(BUILT, &*name_of(directory)) {
                return false;
            }
        }
        false
    }

    pub(crate) fn is_unlinked(&self, path: &Path) -> bool {
        self.unlinked.contains(path)
    }

    /// Takes out what is known of a file, to add to it without a copy.
    pub(crate) fn take_content(&mut self, path: &Path) -> Stream {
        let content = if self.exists(path) { self.content(path) } else { Stream::default() };
        self.made.remove(&path::normalize(path));
        content
    }

    pub(crate) fn made(&self, path: &Path) -> Option<&Made> {
        if self.made.is_empty() { None } else { self.made.get(&path::normalize(path)) }
    }

    /// What the command has made below `directory`.
    pub(crate) fn made_below(&self, directory: &Path) -> impl Iterator<Item = (&PathBuf, &Made)> {
        let directory = path::normalize(directory);
        let after = self.made.range((Bound::Excluded(directory.clone()), Bound::Unbounded));
        after.take_while(move |(path, _)| path.starts_with(&directory))
    }

    /// Follows the links that the command has made. The engine follows the real ones.
    pub(crate) fn through_links(&self, mut path: PathBuf, follows_last: bool) -> PathBuf {
        if self.made.is_empty() {
            return path;
        }
        for _ in 0..LINKS {
            let follows = follows_last || path.as_os_str().as_encoded_bytes().ends_with(b"/");
            let ways = path.ancestors().skip(if follows { 0 } else { 1 });
            let followed = ways.filter_map(|link| match self.made(link)? {
                Made::Link(target) if !link.ends_with("..") => rebased(&path, link, target),
                _ => None,
            });
            let Some(outermost) = followed.last() else { break };
            path = outermost;
        }
        path
    }

    /// The real path that holds what `path` will, which differs inside a copied directory.
    pub(crate) fn original(&self, path: &Path) -> PathBuf {
        if self.made.is_empty() {
            return path.to_owned();
        }
        let copied = path.ancestors().find_map(|copy| match self.made(copy) {
            Some(Made::Copy(from)) => rebased(path, copy, from),
            _ => None,
        });
        copied.filter(|from| from.exists()).unwrap_or_else(|| path.to_owned())
    }

    /// What is at `path`, with links followed.
    pub(crate) fn kind(&self, path: &Path) -> Option<EntryKind> {
        let path = self.through_links(path.to_owned(), true);
        match self.made(&path) {
            Some(Made::File(_)) => Some(EntryKind::File),
            Some(Made::Directory | Made::Copy(_)) => Some(EntryKind::Directory),
            Some(Made::Removed | Made::Link(_)) => None,
            None => self
                .kind_on_disk(self.original(&path))
                .or_else(|| self.made_below(&path).next().map(|_| EntryKind::Directory)),
        }
    }

    fn kind_on_disk(&self, path: PathBuf) -> Option<EntryKind> {
        if path.as_os_str().len() >= PATH_BYTES {
            return None;
        }
        let look = |path: &OsString| {
            let is_dir = fs::metadata(path).ok()?.is_dir();
            Some(if is_dir { EntryKind::Directory } else { EntryKind::File })
        };
        *self.kinds.borrow_mut().entry(path.into()).or_insert_with_key(look)
    }

    pub(crate) fn exists(&self, path: &Path) -> bool {
        self.kind(path).is_some()
    }

    pub(crate) fn is_directory(&self, path: &Path) -> bool {
        self.kind(path) == Some(EntryKind::Directory)
    }

    /// Where the link at `path` leads, as it is written.
    pub(crate) fn link_target(&self, path: &Path) -> Option<PathBuf> {
        match self.made(path) {
            Some(Made::Link(target)) => Some(target.clone()),
            Some(_) => None,
            None => fs::read_link(path).ok(),
        }
    }

    pub(crate) fn content(&self, path: &Path) -> Stream {
        match self.made(path) {
            Some(Made::File(content)) => content.clone(),
            _ if path == Path::new("/dev/null") => Stream::default(),
            _ => {
                let real = if self.made.is_empty() { path.to_owned() } else { self.original(path) };
                Stream::file(real.clone(), Provenance::file(Target::Path(real.into())))
            }
        }
    }

    /// Visits the files of `tree` that only the command will make, which no walk finds.
    pub(crate) fn visit_new(&self, tree: &Tree, mut visit: impl FnMut(&Entry)) {
        let root = path::normalize(&tree.root);
        for (path, made) in self.made_below(&root) {
            let (Made::File(_), Ok(relative)) = (made, path.strip_prefix(&root)) else { continue };
            let depth = relative.components().count();
            let entry = Entry { path, relative, depth, kind: EntryKind::File };
            let reached =
                listing::lineage(&entry).skip(1).all(|above| listing::enters(tree, &above));
            let hidden = tree.skip_hidden && name_of(path).starts_with('.');
            if reached && listing::takes(tree, &entry) && !hidden && !path.exists() {
                visit(&entry);
            }
        }
    }

    /// The parts of `tree` that the command will have copied there, as walks of their originals.
    pub(crate) fn copies(&self, tree: &Tree) -> Vec<Tree> {
        let walk = |root, onto: &Path| Tree { root, onto: Some(onto.into()), ..tree.clone() };
        let mut copies = Vec::new();
        let original = self.original(&tree.root);
        if original != tree.root {
            copies.push(walk(original, &tree.root));
        }
        for (path, made) in self.made_below(&tree.root) {
            if let (Made::Copy(original), None) = (made, tree.max_depth) {
                copies.push(walk(original.clone(), path));
            }
        }
        copies
    }

    /// The word that stands for any one name of `listing`.
    pub(super) fn remember(&self, listing: Listing) -> Text {
        let mut listings = self.listings.borrow_mut();
        listings.push(listing);
        Gap::Listed(listings.len() - 1).into()
    }

    pub(crate) fn listing(&self, gap: Gap) -> Option<Listing> {
        let Gap::Listed(index) = gap else { return None };
        self.listings.borrow().get(index).cloned()
    }

    /// `text` with each name of a long listing reduced to the directory that bounds it.
    pub(crate) fn blur(&self, text: &Text) -> Text {
        text.with(text.map_gaps(|gap| match self.listing(gap) {
            Some(listing) => listing.spelled.child(&Text::unknown()).text,
            None => gap.into(),
        }))
    }
}

/// `path` with `new` in the place of its start `old`.
fn rebased(path: &Path, old: &Path, new: &Path) -> Option<PathBuf> {
    let rest = path.strip_prefix(old).ok()?;
    // Joining an empty path would add a separator.
    Some(if rest.as_os_str().is_empty() { new.to_owned() } else { new.join(rest) })
}
