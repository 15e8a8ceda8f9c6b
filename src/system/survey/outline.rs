//! As much of a survey as it takes to say later which files have changed.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::{Stamp, Survey};
use crate::system::git::committed_since;
use crate::system::{Git, Host};

/// Paths are text, so two names that differ only in bytes that are not UTF-8 count as one.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Outline {
    project: String,
    commits: BTreeMap<String, Option<String>>,
    /// From the project's directory: a hash of each stamp, or none for a deleted file.
    files: BTreeMap<String, Option<u64>>,
    left_out: BTreeSet<String>,
}

/// The files of a project that were written, made or deleted.
#[derive(Debug, Default)]
pub(crate) struct Changed {
    /// Absolute. They need not exist.
    pub(crate) paths: BTreeSet<PathBuf>,
    /// False if a part of the project could not be looked at, so that more may have changed.
    pub(crate) is_whole: bool,
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

fn hashed(stamp: Stamp) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(stamp)
}

impl Survey {
    pub(crate) fn outline(&self) -> Outline {
        let files = self.files.iter().map(|(path, file)| (path, Some(hashed(file.stamp))));
        let files = files.chain(self.deleted.iter().map(|path| (path, None)));
        Outline {
            project: text(&self.project),
            commits: self.commits.iter().map(|(top, id)| (text(top), id.clone())).collect(),
            files: files.map(|(path, stamp)| (self.name(path), stamp)).collect(),
            left_out: self.left_out.keys().map(|path| self.name(path)).collect(),
        }
    }

    fn name(&self, path: &Path) -> String {
        text(path.strip_prefix(&self.project).unwrap_or(path))
    }
}

impl Outline {
    /// What has changed since, committed or not. A commit alone changes no file.
    pub(crate) fn changes(&self, host: &Host, deadline: Instant) -> Changed {
        let now = Survey::take(Path::new(&self.project), host, deadline);
        let mut is_whole = self.left_out.is_empty() && now.left_out.is_empty();
        let mut suspects = BTreeSet::from_iter(now.files.keys().chain(&now.deleted).cloned());
        let git = Git::new(Some(host), deadline);
        for (top, new) in &now.commits {
            if let (Some(old), Some(new)) = (self.commits.get(&text(top)), new)
                && old.as_ref() != Some(new)
            {
                let committed = committed_since(&git, top, old.as_deref(), new);
                is_whole &= committed.is_some();
                suspects.extend(committed.into_iter().flatten());
            }
        }
        suspects.retain(|path| path.starts_with(&now.project));
        let met = BTreeSet::from_iter(suspects.iter().map(|path| now.name(path)));
        let others = self.files.keys().filter(|name| !met.contains(*name));
        suspects.extend(others.map(|name| now.project.join(name)));
        suspects.retain(|path| self.has_changed(&now.name(path), path));
        Changed { paths: suspects, is_whole }
    }

    /// For a file that is uncommitted now or was then, or that a new commit holds.
    fn has_changed(&self, name: &str, path: &Path) -> bool {
        let Some(before) = self.files.get(name) else {
            return !self.left_out.iter().any(|part| Path::new(name).starts_with(part));
        };
        let file = path.symlink_metadata().ok().filter(|metadata| !metadata.is_dir());
        *before != file.map(|metadata| hashed(Stamp::of(&metadata)))
    }
}
