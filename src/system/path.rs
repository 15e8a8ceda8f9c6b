//! Paths, and all that the platform says about them: roots, separators, links and letter case.

mod macos;
pub(crate) mod windows;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::ops::Deref;
use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf, Prefix, is_separator};
use std::sync::Mutex;

use super::host::Host;
use super::limits::{self, Exceeded};
use super::{Os, locked, platform};

const STREAMS: [&str; 8] =
    ["null", "stdin", "stdout", "stderr", "tty", "zero", "random", "urandom"];
const TEMPORARY_DIRS: [&str; 3] = ["/tmp", "/private/tmp", "/var/tmp"];
/// No file system takes a longer name.
const NAME_BYTES: usize = 255;

/// An absolute path, which may still hold `..` and links.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct FilePath(PathBuf);

impl FilePath {
    /// Whether this is one of the devices that every command may use.
    pub(crate) fn is_stream(&self) -> bool {
        let Ok(device) = self.strip_prefix("/dev") else { return false };
        match device.strip_prefix("fd") {
            Ok(number) => number.as_os_str().as_encoded_bytes().iter().all(u8::is_ascii_digit),
            Err(_) => STREAMS.iter().any(|stream| device == Path::new(stream)),
        }
    }
}

impl<P: Into<PathBuf>> From<P> for FilePath {
    fn from(path: P) -> Self {
        Self(path.into())
    }
}

impl Deref for FilePath {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.0
    }
}

/// A path with a part that is only known at run time. By default nothing is known.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct PartialPath {
    /// The directory that it lies in or below.
    pub(crate) dir: Option<FilePath>,
    /// How the first name in `dir` starts.
    pub(crate) start: String,
    /// How the path ends, with `/` between its names.
    pub(crate) end: String,
}

impl PartialPath {
    /// From the text around the unknown part. `before` is absolute or empty.
    pub(crate) fn new(before: &str, after: &str) -> Self {
        let mut names = after.split(is_separator);
        let mut end: Vec<&str> = names.next().into_iter().collect();
        end.extend(names.filter(|name| !matches!(*name, "" | ".")));
        let end = end.join("/");
        let Some(last) = before.rfind(is_separator) else { return Self { end, ..Self::default() } };
        let (dir, start) = before.split_at(last + 1);
        Self { dir: Some(dir.into()), start: start.to_owned(), end }
    }

    /// The same start, with any end.
    pub(crate) fn with_any_end(self) -> Self {
        Self { end: String::new(), ..self }
    }

    /// Whether its directory is known, and `path` fits all that is known.
    pub(crate) fn bounds(&self, path: &Path) -> bool {
        let Some(dir) = &self.dir else { return false };
        let Ok(rest) = path.strip_prefix(&**dir) else { return false };
        slashed(rest).starts_with(&self.start) && slashed(path).ends_with(&self.end)
    }
}

/// A path as patterns see it: with `/` before each name, a drive too, and in one letter case and
/// Unicode form where the file system folds them. Bytes that are not UTF-8 count as a character that wildcards match.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct PathKey {
    /// All of the path, or what comes before its unknown part. By default, above every root.
    pub(crate) start: String,
    /// What follows the unknown part, if there is one.
    pub(crate) end: Option<String>,
    /// If it lies in a worktree that the call is about to add: how much of `start` is its top.
    new_worktree: Option<usize>,
}

impl PathKey {
    /// The top of the worktree that the call is about to add here.
    pub(crate) fn new_worktree(&self) -> Option<Self> {
        let start = self.start.get(..self.new_worktree?)?.to_owned();
        Some(Self { start, ..Self::default() })
    }

    /// `start` as a path that the system takes.
    pub(crate) fn as_path(&self) -> &Path {
        let on_drive = self.start.strip_prefix('/').map(Path::new);
        let on_drive = on_drive.filter(|path| path.components().next().is_some_and(is_drive));
        on_drive.unwrap_or(Path::new(&self.start))
    }

    /// What is left of `start` after `dir`, if this is that directory or lies in it.
    pub(crate) fn after(&self, dir: &Self) -> Option<&str> {
        let dir = dir.start.trim_end_matches('/');
        let rest = self.start.strip_prefix(dir)?;
        let is_same = rest.is_empty() && self.end.is_none();
        if dir.is_empty() || is_same || rest.starts_with('/') { Some(rest) } else { None }
    }

    /// The last name, if all of it is known.
    pub(crate) fn name(&self) -> Option<&str> {
        Some(self.end.as_ref().unwrap_or(&self.start).rsplit_once('/')?.1)
    }
}

/// The names that one file goes by. Of a partial path, `spelled` and `real` are its directory.
#[derive(Clone)]
pub(crate) struct FileNames {
    pub(crate) spelled: PathBuf,
    pub(crate) real: PathBuf,
    pub(crate) real_key: PathKey,
    other_keys: Vec<PathKey>,
}

impl FileNames {
    pub(crate) fn keys(&self) -> impl Iterator<Item = &PathKey> {
        std::iter::once(&self.real_key).chain(&self.other_keys)
    }

    pub(crate) fn is_partial(&self) -> bool {
        self.real_key.end.is_some()
    }

    /// Fails where the file could exist, but lies too deep for its links to be read.
    pub(crate) fn check_depth(&self) -> Result<(), Exceeded> {
        if self.real.iter().any(|name| name.len() > NAME_BYTES) {
            return Ok(());
        }
        limits::engine::REAL_PATH.check(self.real.as_os_str().len() + 1)
    }

    pub(crate) fn shown(&self, host: &Host) -> String {
        if self.spelled == self.real {
            return host.shorten(&self.real);
        }
        format!("{} (really {})", host.shorten(&self.spelled), host.shorten(&self.real))
    }
}

fn is_drive(component: Component) -> bool {
    matches!(component, Component::Prefix(it) if matches!(it.kind(), Prefix::Disk(_)))
}

/// The root that `text` starts with, and the rest; `None` if it is relative.
pub(crate) fn split_root(text: &str) -> Option<(&Path, &str)> {
    let mut length = 0;
    for component in Path::new(text).components() {
        length += component.as_os_str().len();
        match component {
            Component::Prefix(_) => {}
            Component::RootDir => {
                let (root, rest) = text.split_at_checked(length)?;
                return Some((Path::new(root), rest));
            }
            _ => break,
        }
    }
    None
}

/// Whether `path` lies in a directory for temporary files.
pub(crate) fn is_temporary(path: &Path, host: &Host) -> bool {
    let variable = if host.os().is_windows() { "TEMP" } else { "TMPDIR" };
    TEMPORARY_DIRS.into_iter().chain(host.var(variable)).any(|dir| path.starts_with(dir))
}

/// Removes `.`, `..` and doubled separators without looking at the disk.
pub(crate) fn normalize(path: &Path) -> PathBuf {
    let mut clean = PathBuf::with_capacity(path.as_os_str().len());
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(clean.pop()),
            other => clean.push(other),
        }
    }
    clean
}

/// The last name of a path. It is empty if there is none, or if it is not UTF-8.
pub(crate) fn text_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or("")
}

/// Whether a path holds a `..`.
pub(crate) fn climbs(path: &Path) -> bool {
    path.components().any(|component| component == Component::ParentDir)
}

/// Resolves every link in an absolute path, also a dangling one, and keeps what does not exist.
pub(crate) fn resolve(path: &Path) -> PathBuf {
    resolve_from(PathBuf::with_capacity(path.as_os_str().len()), path)
}

/// Like [`resolve`], for a path that starts from the directory `real`, which holds no link.
fn resolve_from(mut real: PathBuf, path: &Path) -> PathBuf {
    follow(&mut real, path, &mut limits::LINKS.clone());
    platform::as_stored(real)
}

/// A path as text with `/` between its parts, as patterns spell it.
pub(crate) fn slashed(path: &Path) -> Cow<'_, str> {
    // Checking is several times faster than replacing, and nearly every path is valid.
    let text = path.to_str().map_or_else(|| path.to_string_lossy(), Cow::Borrowed);
    if MAIN_SEPARATOR == '/' { text } else { Cow::Owned(text.replace(MAIN_SEPARATOR, "/")) }
}

/// Like [`resolve`], but the last component names a directory entry and is not followed.
pub(crate) fn resolve_parent(path: &Path) -> PathBuf {
    entry_in(path, resolve)
}

fn entry_in(path: &Path, resolve: impl Fn(&Path) -> PathBuf) -> PathBuf {
    match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => platform::as_stored(resolve(parent).join(name)),
        _ => resolve(path),
    }
}

fn follow(real: &mut PathBuf, rest: &Path, links_left: &mut usize) {
    for component in rest.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if real.as_os_str().len() < limits::PATH_BYTES => drop(real.pop()),
            // A link may have gone unread in a longer path, so it stays too long to be trusted.
            Component::ParentDir | Component::Prefix(_) | Component::RootDir => {
                real.push(component)
            }
            Component::Normal(name) => {
                real.push(name);
                if *links_left > 0
                    && let Ok(target) = fs::read_link(&real)
                {
                    *links_left -= 1;
                    real.pop();
                    follow(real, &target, links_left);
                }
            }
        }
    }
}

/// The file system as one project sees it: its links, and whether it folds letter case.
#[derive(Debug)]
pub(crate) struct Volume {
    /// Known to hold no link, so that most paths need one look-up and not one for each part.
    project: PathBuf,
    os: Os,
    folds_case: bool,
    /// The fixed starts of patterns and their directories, and where each really is.
    real_dirs: Mutex<BTreeMap<OsString, PathBuf>>,
    /// The worktrees that one call is about to add.
    new_worktrees: Vec<PathBuf>,
}

impl Volume {
    /// `project` has its links resolved.
    pub(crate) fn new(project: &Path, os: Os) -> Self {
        // There the home directory folds case, even if the project's own volume does not.
        let folds_case = os.is_windows() || os.is_macos() || folds_case(project);
        let (real_dirs, new_worktrees) = Default::default();
        Self { project: project.to_owned(), os, folds_case, real_dirs, new_worktrees }
    }

    /// The same for a call that adds these worktrees, whose paths hold no link.
    pub(crate) fn with_worktrees(&self, new_worktrees: Vec<PathBuf>) -> Self {
        Self { project: self.project.clone(), real_dirs: Mutex::default(), new_worktrees, ..*self }
    }

    pub(crate) fn key(&self, path: &Path) -> PathKey {
        let spell = |path: &Path| match path.components().next() {
            Some(first) if is_drive(first) => self.fold(format!("/{}", slashed(path))),
            _ => self.fold(slashed(path).into_owned()),
        };
        let new_worktree = self.new_worktree_at(path).map(|top| spell(top).len());
        PathKey { start: spell(path), end: None, new_worktree }
    }

    /// Git also makes the missing directories above a worktree, so each of them counts as a top.
    fn new_worktree_at<'a>(&'a self, path: &'a Path) -> Option<&'a Path> {
        let mut tops = self.new_worktrees.iter();
        if let Some(top) = tops.clone().find(|top| path.starts_with(top)) {
            return Some(top);
        }
        let is_above = tops.any(|top| top.starts_with(path));
        if is_above && path.symlink_metadata().is_err() { Some(path) } else { None }
    }

    pub(crate) fn folds_case(&self) -> bool {
        self.folds_case
    }

    pub(crate) fn fold(&self, text: String) -> String {
        let text = if self.folds_case { text.to_lowercase() } else { text };
        if self.os.is_macos() { macos::composed(text) } else { text }
    }

    /// The file that opening `path` reaches, and each link on the way to it.
    pub(crate) fn opening(&self, path: &Path) -> FileNames {
        let real_entry = |path: &Path| entry_in(path, |dir| self.real(dir));
        let mut real = real_entry(path);
        let mut links = BTreeSet::new();
        while let Ok(target) = fs::read_link(&real)
            && links.insert(real.clone())
        {
            real.pop();
            real = real_entry(&real.join(target));
        }
        let mut names = self.names(self.spelled(path), real);
        names.other_keys.extend(links.iter().map(|link| self.key(link)));
        names
    }

    /// The directory entry itself.
    pub(crate) fn entry(&self, path: &Path) -> FileNames {
        self.names(self.spelled(path), entry_in(path, |dir| self.real(dir)))
    }

    /// What is known of the names of `path`.
    pub(crate) fn partial(&self, path: &PartialPath) -> FileNames {
        let dir = path.dir.as_deref().unwrap_or(Path::new("/"));
        let (spelled, real) = (self.spelled(dir), self.real(dir));
        let end = Some(self.fold(path.end.clone()));
        let key = |dir: &Path| PathKey { end: end.clone(), ..self.key(&dir.join(&path.start)) };
        FileNames { real_key: key(&real), other_keys: vec![key(&spelled)], spelled, real }
    }

    pub(crate) fn names(&self, spelled: PathBuf, real: PathBuf) -> FileNames {
        let mut other_keys = if spelled == real { Vec::new() } else { vec![self.key(&spelled)] };
        if self.os.is_macos() {
            other_keys.extend(macos::twin(&real).map(|twin| self.key(&twin)));
        }
        FileNames { real_key: self.key(&real), other_keys, spelled, real }
    }

    /// A file that the kernel has reached, with how its path read before each link on the way.
    pub(crate) fn reached(&self, real: &Path, aliases: &[PathBuf]) -> FileNames {
        // After a link that has not been followed yet, `..` cannot be taken out of the text.
        let mut aliases = aliases.iter().filter(|alias| !climbs(alias));
        let spelled = aliases.next().map_or(real, PathBuf::as_path);
        let mut names = self.names(spelled.to_owned(), real.to_owned());
        names.other_keys.extend(aliases.map(|alias| self.key(alias)));
        names
    }

    /// The same as [`resolve`].
    pub(crate) fn real(&self, path: &Path) -> PathBuf {
        let split = |known| Some((known, path.strip_prefix(known).ok()?));
        let real = match self.project.ancestors().find_map(split) {
            Some((known, rest)) => resolve_from(Path::to_owned(known), rest),
            None => resolve(path),
        };
        if self.os.is_macos() { macos::from_root(&real).unwrap_or(real) } else { real }
    }

    /// A tidy path that leads to the same place, with only the links before a `..` resolved.
    fn spelled(&self, path: &Path) -> PathBuf {
        if climbs(path)
            && let Some(start) = path.ancestors().find(|start| start.ends_with(".."))
            && let Ok(rest) = path.strip_prefix(start)
        {
            return normalize(&self.real(start).join(rest));
        }
        normalize(path)
    }

    /// Like [`Self::real`], for the fixed start of a pattern.
    pub(crate) fn real_base(&self, base: &Path) -> PathBuf {
        let mut known = locked(&self.real_dirs);
        if let Some(real) = known.get(base.as_os_str()) {
            return real.clone();
        }
        let mut names = base.components();
        let Some(Component::Normal(name)) = names.next_back() else { return base.to_owned() };
        let dir = names.as_path();
        let real_dir = known.entry(dir.into()).or_insert_with(|| self.real(dir));
        let mut real = PathBuf::with_capacity(real_dir.as_os_str().len() + name.len() + 1);
        real.push(real_dir);
        let real = resolve_from(real, Path::new(name));
        known.insert(base.into(), real.clone());
        real
    }
}

/// Whether the file system that holds `dir` takes names in any letter case.
fn folds_case(dir: &Path) -> bool {
    let Some(name) = dir.file_name().and_then(|name| name.to_str()) else { return false };
    let other = if name == name.to_uppercase() { name.to_lowercase() } else { name.to_uppercase() };
    let same = |other: std::fs::Metadata| {
        dir.metadata().is_ok_and(|own| platform::same_file(&own, &other))
    };
    other != name && dir.with_file_name(&other).metadata().is_ok_and(same)
}
