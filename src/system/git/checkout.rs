//! A commit's files as git would check them out, written aside. Git is given an index of its own
//! for this, so the repository stays as it is.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::{Git, Repository};
use crate::system::{EntryKind, files, platform};

/// A split or sparse index would have git write beside the repository's own.
const SETTINGS: [(&str, &str); 2] = [("core.splitIndex", "false"), ("index.sparse", "false")];
const LFS_POINTER_BYTES: u64 = 1024;

pub(crate) struct Checkout<'a> {
    git: &'a Git,
    repository: &'a Repository,
    /// An empty directory, for the index and the files.
    scratch: &'a Path,
}

/// One file of the commit.
pub(crate) enum Committed {
    /// A file or link, with the line endings and the mode that a checkout gives it.
    Written(PathBuf),
    /// A file with the mode of `pointer`, whose content Git LFS holds.
    Large { pointer: PathBuf, content: PathBuf },
    /// Its files are in a commit of its own.
    Submodule,
    /// Only this filter can make the file, and weave runs no program that a repository names.
    Filtered(String),
}

impl<'a> Checkout<'a> {
    /// All paths of a checkout start from the repository's top.
    pub(crate) fn new(
        git: &'a Git,
        repository: &'a Repository,
        commit: &str,
        scratch: &'a Path,
    ) -> Option<Self> {
        if !commit.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return None;
        }
        let checkout = Self { git, repository, scratch };
        // The copy knows which files are unchanged, which saves reading them all.
        let from_copy = checkout.copy_index().is_some()
            && checkout.run(&["read-tree", "--reset", "--no-recurse-submodules", commit]).is_some();
        if !from_copy {
            let _ = fs::remove_file(checkout.index());
            checkout.run(&["read-tree", "--no-recurse-submodules", commit])?;
        }
        Some(checkout)
    }

    /// The commit's files that are missing from the working tree, or differ there.
    pub(crate) fn changed(&self) -> Option<Vec<PathBuf>> {
        let answer = self.run(&["ls-files", "-z", "--modified"])?;
        Some(fields(&answer).map(platform::path_from).collect())
    }

    /// The files of the working tree that the commit lacks and git does not ignore.
    pub(crate) fn others(&self) -> Option<Vec<PathBuf>> {
        let answer = self.run(&["ls-files", "-z", "--others", "--exclude-standard"])?;
        let names = fields(&answer).map(|name| name.strip_suffix(b"/").unwrap_or(name));
        Some(names.map(platform::path_from).collect())
    }

    /// Writes these files of the commit into the scratch directory.
    pub(crate) fn write(&self, names: &[PathBuf]) -> Option<Vec<Committed>> {
        let mut list = Vec::new();
        for name in names {
            list.extend(name.as_os_str().as_encoded_bytes());
            list.push(0);
        }
        fs::write(self.input(), list).ok()?;
        let (filters, tree) = (self.filters()?, self.scratch.join("tree"));
        self.run(&["checkout-index", "-z", "--stdin", &format!("--prefix={}/", tree.to_str()?)])?;
        let committed = |name: &PathBuf| {
            let written = tree.join(name);
            match filters.get(name) {
                _ if EntryKind::at(&written) == Some(EntryKind::Directory) => Committed::Submodule,
                Some(filter) if !written.is_symlink() => match self.lfs_content(&written) {
                    Some(content) => Committed::Large { pointer: written, content },
                    None => Committed::Filtered(filter.clone()),
                },
                _ => Committed::Written(written),
            }
        };
        Some(names.iter().map(committed).collect())
    }

    /// Those of the input's files that a checkout would pass through a filter.
    fn filters(&self) -> Option<BTreeMap<PathBuf, String>> {
        let keys = self.run(&["config", "-lz", "--name-only"])?;
        let is_set = |filter: &str| {
            let wanted = ["smudge", "process"].map(|step| format!("filter.{filter}.{step}"));
            fields(&keys).any(|key| wanted.iter().any(|it| it.as_bytes() == key))
        };
        let answer = self.run(&["check-attr", "--cached", "-z", "--stdin", "filter"])?;
        let mut filters = BTreeMap::new();
        for [name, _, filter] in Vec::from_iter(answer.split(|byte| *byte == 0)).as_chunks().0 {
            if let Ok(filter) = str::from_utf8(filter)
                && filter != "unspecified"
                && is_set(filter)
            {
                filters.insert(platform::path_from(name), filter.to_owned());
            }
        }
        Some(filters)
    }

    /// The file that a Git LFS pointer names, if it is there and whole.
    fn lfs_content(&self, pointer: &Path) -> Option<PathBuf> {
        let pointer = String::from_utf8(files::read(pointer, LFS_POINTER_BYTES).ok()?).ok()?;
        let id = pointer.lines().find_map(|line| line.strip_prefix("oid sha256:"))?;
        let shared = match &self.repository.git_dir {
            Some(named) => named.clone(),
            None => self.git.shared_dir(&self.repository.top)?,
        };
        let content = shared.join("lfs/objects").join(id.get(..2)?).join(id.get(2..4)?).join(id);
        let mut hasher = Sha256::new();
        io::copy(&mut files::open(&content).ok()?, &mut hasher).ok()?;
        if format!("{:x}", hasher.finalize()) == id { Some(content) } else { None }
    }

    fn index(&self) -> PathBuf {
        self.scratch.join("index")
    }

    fn input(&self) -> PathBuf {
        self.scratch.join("input")
    }

    /// The copy keeps the time by which git tells the entries that it cannot trust.
    fn copy_index(&self) -> Option<()> {
        if self.repository.git_dir.is_some() {
            return None;
        }
        let mut own = files::open(&self.git.own_dir(&self.repository.top)?.join("index")).ok()?;
        let mut copy = File::create(self.index()).ok()?;
        io::copy(&mut own, &mut copy).ok()?;
        copy.set_modified(own.metadata().ok()?.modified().ok()?).ok()
    }

    fn run(&self, words: &[&str]) -> Option<Vec<u8>> {
        let Repository { top, git_dir } = self.repository;
        let mut places = Vec::new();
        if let Some(git_dir) = git_dir {
            places.push(format!("--git-dir={}", git_dir.to_str()?));
            places.push(format!("--work-tree={}", top.to_str()?));
        }
        let places: Vec<&str> = places.iter().map(String::as_str).collect();
        let words = [&places, words].concat();
        let mut command = self.git.prepare(top, &words)?;
        for (key, value) in SETTINGS {
            command.args(["-c", &format!("{key}={value}")]);
        }
        command.env("GIT_INDEX_FILE", self.index());
        if words.contains(&"--stdin") {
            command.stdin(File::open(self.input()).ok()?);
        }
        self.git.output(command.args(words))
    }
}

fn fields(answer: &[u8]) -> impl Iterator<Item = &[u8]> {
    answer.split(|byte| *byte == 0).filter(|field| !field.is_empty())
}
