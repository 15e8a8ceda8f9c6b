//! One path of a save, and the line that stands for it.

use std::fs::Metadata;
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, SystemTime};

use blake3::Hash;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, percent_encode};

use crate::system::folder::{self, Attributes};
use crate::system::platform;

const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'%');
const CHECK_DIGITS: usize = 8;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Entry {
    /// Absolute, and without a link among its parents.
    pub(super) path: PathBuf,
    pub(super) node: Node,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Node {
    File {
        content: Content,
        attributes: Attributes,
        stamp: Stamp,
    },
    Link {
        target: PathBuf,
        stamp: Stamp,
    },
    Directory(Attributes),
    /// A directory above a saved path. It is only made if something has to go into it.
    Parent(Attributes),
    /// Committed, but not on the disk.
    Absent,
    /// May have held uncommitted work that is not in the save.
    Unseen,
    /// In a call's save: the committed files at and below it were about to be destroyed, too.
    Committed,
    /// The top of a working tree. What the save does not name was as in this commit.
    Repository {
        commit: Option<String>,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Content {
    pub(super) hash: Hash,
    pub(super) size: u64,
}

/// Tells that a file is unchanged without reading it. Times are nanoseconds since 1970.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Stamp {
    inode: u64,
    size: u64,
    modified: u64,
    pub(super) changed: u64,
    /// It was read so soon after a change that another could have got the same times.
    racy: bool,
}

impl Content {
    pub(super) fn of(bytes: &[u8]) -> Self {
        Self { hash: blake3::hash(bytes), size: bytes.len() as u64 }
    }
}

impl Stamp {
    /// For `metadata` that was asked for at or after `now`.
    pub(super) fn new(metadata: &Metadata, now: SystemTime) -> Self {
        let modified = metadata.modified().map_or(0, nanos);
        let changed = platform::changed_at(metadata).map_or(0, nanos);
        // File times advance with the kernel's tick, or every one or two seconds.
        let is_coarse = changed.is_multiple_of(1_000_000);
        let tick = if is_coarse { 2_020_000_000 } else { 20_000_000 };
        let racy = changed == 0 || changed >= nanos(now).saturating_sub(tick);
        Self { inode: folder::inode(metadata), size: metadata.len(), modified, changed, racy }
    }

    pub(super) fn fits(self, metadata: &Metadata) -> bool {
        self.is_like(Self::new(metadata, SystemTime::UNIX_EPOCH))
    }

    pub(super) fn is_like(self, other: Self) -> bool {
        self == Self { racy: self.racy, ..other }
    }

    /// Whether the file is certain to hold what it held.
    pub(super) fn vouches_for(self, metadata: &Metadata) -> bool {
        !self.racy && self.fits(metadata)
    }

    fn words(self) -> String {
        let Self { inode, size, modified, changed, racy } = self;
        format!("{size} {inode} {modified} {changed} {}", u8::from(racy))
    }

    fn parse(words: &[&str]) -> Option<Self> {
        let [size, inode, modified, changed, racy] = words else { return None };
        Some(Self {
            size: size.parse().ok()?,
            inode: inode.parse().ok()?,
            modified: modified.parse().ok()?,
            changed: changed.parse().ok()?,
            racy: *racy != "0",
        })
    }
}

impl Node {
    pub(super) fn content(&self) -> Option<Content> {
        match self {
            Self::File { content, .. } => Some(*content),
            _ => None,
        }
    }

    /// Files and links have one.
    pub(super) fn stamp(&self) -> Option<Stamp> {
        match self {
            Self::File { stamp, .. } | Self::Link { stamp, .. } => Some(*stamp),
            _ => None,
        }
    }

    /// Whether it is there for its own sake, and comes back in a restore.
    pub(super) fn is_saved(&self) -> bool {
        matches!(self, Self::File { .. } | Self::Link { .. } | Self::Directory(_))
    }
}

impl Entry {
    pub(super) fn line(&self) -> String {
        let owned = |Attributes { mode, user, group }| format!("{mode:o} {user} {group}");
        let path = encode(&self.path);
        seal(&match &self.node {
            Node::File { content, attributes, stamp } => {
                format!("file {path} {} {} {}", content.hash, owned(*attributes), stamp.words())
            }
            Node::Link { target, stamp } => {
                format!("link {path} {} {}", encode(target), stamp.words())
            }
            Node::Directory(attributes) => format!("directory {path} {}", owned(*attributes)),
            Node::Parent(attributes) => format!("parent {path} {}", owned(*attributes)),
            Node::Absent => format!("absent {path}"),
            Node::Unseen => format!("unseen {path}"),
            Node::Committed => format!("committed {path}"),
            Node::Repository { commit: None } => format!("repository {path}"),
            Node::Repository { commit: Some(commit) } => format!("repository {path} {commit}"),
        })
    }

    /// From a line without its checksum.
    pub(super) fn parse(line: &str) -> Option<Self> {
        let words: Vec<&str> = line.split(' ').collect();
        let owned = |mode, user: &str, group: &str| {
            let mode = u32::from_str_radix(mode, 8).ok()?;
            Some(Attributes { mode, user: user.parse().ok()?, group: group.parse().ok()? })
        };
        let [kind, path, rest @ ..] = words.as_slice() else { return None };
        let node = match (*kind, rest) {
            ("file", [hash, mode, user, group, stamp @ ..]) => {
                let stamp = Stamp::parse(stamp)?;
                let content = Content { hash: Hash::from_hex(hash).ok()?, size: stamp.size };
                Node::File { content, attributes: owned(mode, user, group)?, stamp }
            }
            ("link", [target, stamp @ ..]) => {
                Node::Link { target: decode(target), stamp: Stamp::parse(stamp)? }
            }
            ("directory", [mode, user, group]) => Node::Directory(owned(mode, user, group)?),
            ("parent", [mode, user, group]) => Node::Parent(owned(mode, user, group)?),
            ("absent", []) => Node::Absent,
            ("unseen", []) => Node::Unseen,
            ("committed", []) => Node::Committed,
            ("repository", []) => Node::Repository { commit: None },
            ("repository", [commit]) => Node::Repository { commit: Some((*commit).to_owned()) },
            _ => return None,
        };
        Some(Self { path: decode(path), node })
    }
}

/// Whether a restore may write at `path`: it is absolute, does not climb, and is not git's own.
pub(super) fn is_restorable(path: &Path) -> bool {
    let is_plain = |part: Component| match part {
        Component::Normal(name) => !name.eq_ignore_ascii_case(".git"),
        Component::ParentDir | Component::CurDir => false,
        Component::RootDir | Component::Prefix(_) => true,
    };
    path.is_absolute() && path.file_name().is_some() && path.components().all(is_plain)
}

/// Each line has a checksum of its own, so that damage costs only the lines that it hits.
pub(super) fn seal(line: &str) -> String {
    format!("{:.CHECK_DIGITS$} {line}\n", blake3::hash(line.as_bytes()).to_hex().as_str())
}

/// The lines of `bytes` that are whole, without their checksums.
pub(super) fn unseal(bytes: &[u8]) -> impl Iterator<Item = &str> {
    bytes.split(|byte| *byte == b'\n').filter_map(|line| {
        let (check, line) = str::from_utf8(line).ok()?.split_once(' ')?;
        let is_whole = blake3::hash(line.as_bytes()).to_hex().get(..CHECK_DIGITS) == Some(check);
        if is_whole { Some(line) } else { None }
    })
}

pub(super) fn encode(path: &Path) -> String {
    percent_encode(path.as_os_str().as_encoded_bytes(), ESCAPED).to_string()
}

pub(super) fn decode(word: &str) -> PathBuf {
    platform::path_from(&std::borrow::Cow::from(percent_decode_str(word)))
}

/// Nanoseconds since 1970, and 0 for an earlier time.
pub(super) fn nanos(time: SystemTime) -> u64 {
    let since = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or(Duration::ZERO);
    since.as_nanos().try_into().unwrap_or(u64::MAX)
}

/// An entry that can be read is written so that it reads the same.
#[cfg(fuzzing)]
pub(crate) fn fuzz(line: &str) {
    let Some(entry) = Entry::parse(line.lines().next().unwrap_or("")) else { return };
    let written = entry.line();
    assert_eq!(unseal(written.as_bytes()).find_map(Entry::parse), Some(entry));
}
