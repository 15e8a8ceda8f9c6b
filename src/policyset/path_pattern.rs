//! Path patterns: where they are anchored, and what they could match.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::Matcher;
use super::glob::{Glob, is_literal};
use crate::model::{Gap, Sketch};
use crate::system::git::Worktrees;
use crate::system::{FileNames, Host, PathKey, Volume, path};

/// At the start of a pattern, the top of each worktree of the project's repository.
const WORKTREES: [&str; 2] = ["$WORKTREES", "${WORKTREES}"];

/// What the patterns of one policy are relative to.
#[derive(Debug, Clone)]
pub(crate) struct Anchor {
    pub(crate) host: Host,
    pub(super) dir: PathBuf,
    /// The host's, without `.` and `..`.
    pub(super) home: PathBuf,
    pub(super) volume: Arc<Volume>,
    pub(super) worktrees: Arc<Worktrees>,
}

/// A literal directory, and a glob for the rest of the path.
#[derive(Debug, Clone)]
pub(crate) struct PathPattern {
    /// Empty where the glob is for the whole path.
    base: PathBuf,
    base_key: PathKey,
    /// `base` with its links resolved.
    real_base_key: OnceLock<PathKey>,
    rest: Glob,
    /// Whether it can match at any depth, so that only a walk finds its files.
    pub(crate) floats: bool,
    /// Matches this file name in any letter case, in place of `rest`.
    name: Option<&'static str>,
    volume: Arc<Volume>,
    /// Each of these is a base too, and the only one if `base` is empty.
    worktrees: Option<Arc<Worktrees>>,
    /// It is that of a deny or approval rule, so a worktree that is in doubt counts.
    restricts: bool,
}

impl PathPattern {
    /// What follows `$WORKTREES`, if `text` starts with that.
    pub(crate) fn below_worktrees(text: &str) -> Option<&str> {
        let mut rests = WORKTREES.into_iter().filter_map(|name| text.strip_prefix(name));
        rests.find(|rest| rest.is_empty() || rest.starts_with('/'))
    }

    pub(crate) fn new(text: &str, anchor: &Anchor) -> Self {
        if anchor.host.os().is_windows() {
            return Self::plain(&path::windows::pattern(text, &anchor.host), anchor);
        }
        Self::plain(text, anchor)
    }

    fn plain(text: &str, anchor: &Anchor) -> Self {
        let (name, whole_dir) = (text.trim_end_matches('/'), text.ends_with('/'));
        let (first, rest) = text.split_once('/').unwrap_or((text, ""));
        if matches!(first, "~" | "$HOME" | "${HOME}") {
            Self::below(&anchor.home, rest, whole_dir, anchor)
        } else if let Some(rest) = Self::below_worktrees(name) {
            let contents = if rest.ends_with("**") { "" } else { "/**" };
            let pattern = Self::fixed(PathBuf::new(), format!("{rest}{contents}"), anchor);
            Self { worktrees: Some(anchor.worktrees.clone()), ..pattern }
        } else if text.starts_with("**") {
            let rest = if whole_dir { format!("{text}**") } else { text.to_owned() };
            Self::floating(PathBuf::new(), rest, anchor)
        } else if text == "/" {
            Self::fixed(PathBuf::new(), text.to_owned(), anchor)
        } else if let Some((root, rest)) = path::split_root(text) {
            Self::below(root, rest, whole_dir, anchor)
        } else if !name.contains('/') && !matches!(name, "." | "..") {
            Self::floating(anchor.dir.clone(), format!("/**/{name}/**"), anchor)
        } else {
            Self::below(&anchor.dir, text, true, anchor)
        }
    }

    /// The patterns for one of this pattern's exceptions. A name with no slash is looked for
    /// below this pattern's base, so `test*` is not met by a home called `/home/tester`.
    pub(crate) fn exception(&self, text: &str, anchor: &Anchor) -> Vec<Self> {
        let pattern = Self::new(text, anchor);
        if !pattern.floats || text.starts_with("**") {
            vec![pattern]
        } else if self.worktrees.is_some() {
            vec![Self { worktrees: self.worktrees.clone(), ..pattern }]
        } else if self.base.parent().is_none() {
            vec![pattern, Self::new(&format!("**/{text}"), anchor)]
        } else {
            vec![pattern.with_base(self.base.clone())]
        }
    }

    /// Whether [`Self::exception`] gives the same for both.
    pub(super) fn excepts_like(&self, other: &Self) -> bool {
        self.base == other.base && self.worktrees.is_some() == other.worktrees.is_some()
    }

    /// This very path, whatever characters it holds, and all below it.
    pub(crate) fn tree(root: &Path, anchor: &Anchor) -> Self {
        Self::below(&path::normalize(root), "", true, anchor)
    }

    /// The same for a pattern whose base is known to hold no link.
    pub(crate) fn already_real(self) -> Self {
        Self { real_base_key: self.base_key.clone().into(), ..self }
    }

    /// A file of this name in any directory, whatever its letter case.
    pub(crate) fn name_in_any_case(name: &'static str, anchor: &Anchor) -> Self {
        Self { name: Some(name), ..Self::new("**/*", anchor) }
    }

    fn below(start: &Path, text: &str, with_contents: bool, anchor: &Anchor) -> Self {
        let mut base = PathBuf::with_capacity(start.as_os_str().len() + text.len() + 1);
        base.push(start);
        let mut rest = String::with_capacity(text.len() + "//**".len());
        for name in text.split('/') {
            match name {
                "" | "." => {}
                ".." if rest.is_empty() => drop(base.pop()),
                ".." => rest.truncate(rest.rfind('/').unwrap_or(0)),
                _ if rest.is_empty() && is_literal(name) => base.push(name),
                _ => {
                    rest.push('/');
                    rest.push_str(name);
                }
            }
        }
        if with_contents && !rest.ends_with("**") {
            rest.push_str("/**");
        }
        Self::fixed(base, rest, anchor)
    }

    fn fixed(base: PathBuf, rest: String, anchor: &Anchor) -> Self {
        let volume = Arc::clone(&anchor.volume);
        let (base_key, rest) = (volume.key(&base), Glob::new(volume.fold(rest)));
        let (real_base_key, floats, name, worktrees, restricts) = Default::default();
        Self { base, base_key, real_base_key, rest, floats, name, volume, worktrees, restricts }
    }

    fn floating(base: PathBuf, rest: String, anchor: &Anchor) -> Self {
        Self { floats: true, ..Self::fixed(base, rest, anchor) }
    }

    pub(super) fn with_base(self, base: PathBuf) -> Self {
        Self { base_key: self.volume.key(&base), base, ..self }
    }

    pub(super) fn restricting(self) -> Self {
        Self { restricts: true, ..self }
    }

    /// A name that is looked for in all of the project is then looked for in its worktrees too.
    pub(super) fn also_in_worktrees(mut self, anchor: &Anchor) -> Self {
        if self.floats && self.base == anchor.worktrees.own {
            self.worktrees = Some(anchor.worktrees.clone());
        }
        self
    }

    fn is_for_worktrees_alone(&self) -> bool {
        self.worktrees.is_some() && self.base.as_os_str().is_empty()
    }

    /// Whether `test` holds for the top of a worktree that `key` lies in. Git is asked last.
    fn any_worktree(&self, key: &PathKey, test: impl Fn(&PathKey) -> bool) -> bool {
        let mut above = key.as_path().ancestors();
        key.new_worktree().is_some_and(|top| test(&top))
            || above.any(|dir| test(&self.volume.key(dir)) && self.is_worktree(dir))
    }

    fn is_worktree(&self, dir: &Path) -> bool {
        self.worktrees.as_ref().is_some_and(|all| all.has_top(dir).unwrap_or(self.restricts))
    }

    /// Whether `test` holds for the top of any worktree, for which git has to list them.
    fn any_listed_worktree(&self, test: impl Fn(&PathKey) -> bool) -> bool {
        let (Some(worktrees), true) = (&self.worktrees, self.is_for_worktrees_alone()) else {
            return false;
        };
        let Some(tops) = worktrees.tops() else { return self.restricts };
        tops.iter().any(|top| test(&self.volume.key(top)) && self.is_worktree(top))
    }

    /// Whether `test` holds for the base as written or as it really is. `key` is what is matched.
    fn any_base(&self, key: &PathKey, test: impl Fn(&PathKey) -> bool) -> bool {
        if self.is_for_worktrees_alone() {
            return self.any_worktree(key, test);
        }
        if test(&self.base_key) {
            return true;
        }
        let resolve = || self.volume.key(&self.volume.real_base(&self.base));
        let real = self.real_base_key.get_or_init(resolve);
        (*real != self.base_key && test(real))
            || (self.worktrees.is_some() && self.any_worktree(key, test))
    }

    /// Whether it matches, whatever name an unknown part of `key` holds.
    pub(crate) fn matches_key(&self, key: &PathKey) -> bool {
        if let Some(name) = self.name {
            return key.name().is_some_and(|own| own.eq_ignore_ascii_case(name));
        }
        let matches_rest = |rest: &str| match &key.end {
            Some(end) => self.rest.matches_all(&Sketch::from(rest).and(Gap::Any).and(end.as_str())),
            None => self.rest.matches(rest),
        };
        self.rest.ends_like(key.end.as_ref().unwrap_or(&key.start))
            && self.any_base(key, |base| key.after(base).is_some_and(matches_rest))
    }

    /// Whether it matches for some value of the unknown part of `key`.
    pub(crate) fn could_match(&self, key: &PathKey) -> bool {
        let Some(end) = &key.end else { return self.matches_key(key) };
        let could_match = |base: &PathKey| {
            let whole = format!("{}{}", base.start.trim_end_matches('/'), self.rest.text());
            Glob::new(whole).could_match(&key.start, end)
        };
        self.any_base(key, could_match) || (self.restricts && self.any_listed_worktree(could_match))
    }

    /// Whether it can only match below `dir`.
    pub(crate) fn lies_in(&self, dir: &Path) -> bool {
        self.base.starts_with(dir)
    }

    /// The same for a directory that is given by its real path.
    pub(crate) fn really_lies_in(&self, dir: &Path) -> bool {
        self.volume.real_base(&self.base).starts_with(dir)
    }

    /// Whether it matches the directory and all below it.
    pub(crate) fn takes_all_of(&self, dir: &PathKey) -> bool {
        self.rest.text().ends_with("**") && self.matches_key(dir)
    }

    /// Globs for the last name of a match, unless it takes all of the directory above that.
    pub(crate) fn last_names(&self) -> Vec<String> {
        if let Some(name) = self.name {
            return vec![name.to_owned()];
        }
        let rest = self.rest.text().trim_end_matches("/**");
        let last = rest.rsplit('/').next().unwrap_or(rest);
        if let Some((_, end)) = last.rsplit_once("**") {
            return vec![format!("*{end}")];
        }
        if !last.is_empty() {
            return vec![last.to_owned()];
        }
        let bases = [self.base.clone(), self.volume.real_base(&self.base)];
        let name =
            |base: &PathBuf| base.file_name().map(|name| name.to_string_lossy().into_owned());
        bases.iter().map(|base| name(base).unwrap_or_else(|| "*".to_owned())).collect()
    }

    /// Whether it could match something below the directory.
    pub(crate) fn reaches_below(&self, dir: &PathKey) -> bool {
        let reaches = |base: &PathKey| match dir.after(base) {
            Some(_) if self.floats => true,
            Some(rest) => self.rest.could_match(&format!("{}/", rest.trim_end_matches('/')), ""),
            None => base.after(dir).is_some(),
        };
        self.any_base(dir, reaches) || self.any_listed_worktree(reaches)
    }
}

impl Matcher<PathPattern> {
    /// Whether it is an allow that holds for every file that it matches.
    pub(crate) fn always_allows(&self) -> bool {
        !self.restricts() && self.when.is_none()
    }

    /// A deny or approval rule may match any name of a file; an allow must match the real one.
    pub(crate) fn meets(&self, file: &FileNames) -> bool {
        let holds_for = |key| self.holds(|pattern| pattern.matches_key(key));
        if self.restricts() { file.keys().any(holds_for) } else { holds_for(&file.real_key) }
    }
}
