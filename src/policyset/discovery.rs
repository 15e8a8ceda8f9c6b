//! Which policy files apply to a project, and to a place inside it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::{fmt, fs, io};

use crate::model::Decision;
use crate::policy::{Diagnostic, Policy};
use crate::policyset::extends::{self, Ancestry, Base};
use crate::policyset::layer::Extended;
use crate::policyset::{Anchor, Layer, Tier};
use crate::system::git::Worktrees;
use crate::system::limits::PATH_BYTES;
use crate::system::limits::engine::LISTED_ENTRIES;
use crate::system::limits::policy::FILE_BYTES;
use crate::system::{Host, Volume, files, locked, path};

pub(crate) const FILE_NAME: &str = "WARD.md";
pub(crate) const HIDDEN_DIR: &str = ".weave";
pub(crate) const SYSTEM_DIR: &str = "/etc/weave";

/// A policy file that does not hold as written.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct LoadProblem {
    pub(crate) path: PathBuf,
    pub(crate) line: Option<u32>,
    pub(crate) cause: String,
    /// False for what is only worth a warning, such as some other document of the same name.
    pub(crate) broken: bool,
}

impl fmt::Display for LoadProblem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.line.map_or(String::new(), |line| format!(":{line}"));
        write!(f, "{}{line}: {}", self.path.display(), self.cause)
    }
}

/// The policies that apply to one project. Those of its packages are read when they are reached.
#[derive(Debug)]
pub(crate) struct PolicySet {
    pub(crate) host: Host,
    /// With its links resolved.
    pub(crate) project: PathBuf,
    /// The repository root, else the project directory.
    pub(crate) top: PathBuf,
    pub(crate) volume: Arc<Volume>,
    pub(crate) worktrees: Arc<Worktrees>,
    /// The policies that bind every call, the project's own first. What one extends follows it.
    pub(crate) layers: Vec<Layer>,
    /// Whether policies below the project directory count.
    pub(crate) nests: bool,
    searched: Mutex<BTreeMap<PathBuf, Vec<Arc<Layer>>>>,
    /// The files that the policies read so far extend, there or not.
    extended: Mutex<Vec<PathBuf>>,
    problems: Mutex<Vec<LoadProblem>>,
}

/// Whether `WEAVE_DISABLE` asks for the project's policies to be dropped.
pub(crate) fn disabled(host: &Host) -> bool {
    host.var("WEAVE_DISABLE") == Some("1")
}

pub(crate) fn has_policy_name(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(FILE_NAME))
}

pub(crate) fn fallback_path(host: &Host) -> PathBuf {
    host.dir("CLAUDE_CONFIG_DIR", ".claude").join(FILE_NAME)
}

impl PolicySet {
    pub(crate) fn empty(host: &Host, project: &Path) -> Self {
        // Only a current directory that is gone fails here, and it holds no policy.
        let project = std::path::absolute(project).unwrap_or_else(|_| project.to_owned());
        let project = path::resolve(&project);
        let top = files::repository_root(&project).unwrap_or(&project).to_owned();
        Self {
            host: host.clone(),
            worktrees: Arc::new(Worktrees::new(host, &top)),
            top,
            volume: Arc::new(Volume::new(&project, host.os())),
            project,
            layers: Vec::new(),
            nests: false,
            searched: Mutex::default(),
            extended: Mutex::default(),
            problems: Mutex::default(),
        }
    }

    /// Adds a policy that is in no file, which reasons call `name`.
    pub(crate) fn with_given(mut self, policy: Policy, name: &str) -> Self {
        let own_errors = Vec::from_iter(policy.errors().cloned());
        let layers = self.with_bases(Path::new(name), Tier::Explicit, policy, &self.project);
        // The caller has seen the errors of the text that it gave.
        for layer in &layers {
            let is_news = |it: &&Diagnostic| layer.extended.is_some() || !own_errors.contains(it);
            self.note_error(layer, layer.policy.errors().find(is_news));
        }
        self.layers.extend(layers);
        self
    }

    /// Adds the policy that was named, else the project's own, else the fallback.
    pub(crate) fn with_own(mut self, explicit: Option<&Path>) -> Self {
        let Self { host, project, top, .. } = &self;
        if let Some(path) = explicit.or_else(|| host.var("WEAVE_WARD_PATH").map(Path::new)) {
            let path = path::normalize(&host.absolute(project, &path.to_string_lossy()));
            let dir = match own_dir(&path) {
                Some(dir) if has_policy_name(&path) && dir.starts_with(top) => dir,
                _ => project,
            };
            self.layers.extend(self.load(&path, Tier::Explicit, dir).into_iter().flatten());
            return self;
        }
        let in_repository = top != project || top.join(".git").exists();
        let within = |dir: &&Path| {
            let below_home = dir.starts_with(host.home()) && *dir != host.home();
            if in_repository { dir.starts_with(top) } else { dir == project || below_home }
        };
        let dirs = project.ancestors().take_while(within);
        let mut own: Vec<Layer> = dirs.flat_map(|dir| self.search(dir)).collect();
        if own.is_empty() {
            own.extend(
                self.load(&fallback_path(host), Tier::Fallback, project).into_iter().flatten(),
            );
        }
        self.layers.extend(own);
        Self { nests: true, ..self }
    }

    /// Adds the user's and the system's policies, which hold in every project.
    pub(crate) fn with_standing(mut self) -> Self {
        let system = self.host.managed(SYSTEM_DIR);
        let places = [(self.host.config_dir(), Tier::User), (system, Tier::System)];
        // Nobody who opens "the project" means the whole machine.
        let project =
            if self.project.parent().is_some() { &self.project } else { self.host.home() };
        for (dir, tier) in places {
            let found = self.load(&dir.join(FILE_NAME), tier, project);
            self.layers.extend(found.into_iter().flatten());
        }
        self
    }

    pub(crate) fn anchor(&self, dir: &Path) -> Anchor {
        let (volume, worktrees) = (self.volume.clone(), self.worktrees.clone());
        let (dir, home) = (path::normalize(dir), path::normalize(self.host.home()));
        Anchor { host: self.host.clone(), dir, home, volume, worktrees }
    }

    pub(crate) fn problems(&self) -> Vec<LoadProblem> {
        locked(&self.problems).clone()
    }

    /// The files that the policies read so far extend, also those that are missing.
    pub(crate) fn extended_files(&self) -> Vec<PathBuf> {
        locked(&self.extended).clone()
    }

    /// The policies between the repository's root and `dir`, other than the project's own.
    pub(crate) fn nested_above(&self, dir: &Path) -> Vec<Arc<Layer>> {
        let Some(top) = self.top_of(dir) else { return Vec::new() };
        let is_between = |dir: &&Path| dir.starts_with(top) && !self.project.starts_with(dir);
        // No file below a longer path can be opened, and a call that names one is unresolved.
        let openable = dir.ancestors().skip_while(|dir| dir.as_os_str().len() >= PATH_BYTES);
        openable.take_while(is_between).flat_map(|dir| self.nested(dir)).collect()
    }

    /// The nested policies that calls have reached so far.
    pub(crate) fn reached(&self) -> Vec<Arc<Layer>> {
        locked(&self.searched).values().flatten().cloned().collect()
    }

    /// Whether a walk could meet such a policy in or below `dir`.
    pub(crate) fn may_nest(&self, dir: &Path) -> bool {
        self.nests && dir.starts_with(&self.top)
    }

    /// The policy in a directory that a walk enters, and what it extends. Other spellings of the
    /// name would cost a second listing of every directory, so the walk says when it has `seen` one.
    pub(crate) fn nested_in(&self, dir: &Path, seen: bool) -> Vec<Arc<Layer>> {
        if !self.may_nest(dir) || self.project.starts_with(dir) {
            return Vec::new();
        }
        let usual = [FILE_NAME, "ward.md", HIDDEN_DIR];
        let may_hold_one = seen || usual.iter().any(|name| dir.join(name).exists());
        if may_hold_one { self.nested(dir) } else { Vec::new() }
    }

    fn nested(&self, dir: &Path) -> Vec<Arc<Layer>> {
        let search = || self.search(dir).into_iter().map(Arc::new).collect();
        locked(&self.searched).entry(dir.to_owned()).or_insert_with(search).clone()
    }

    /// The root of this repository, or of another of its worktrees, that `dir` lies in.
    fn top_of<'a>(&'a self, dir: &'a Path) -> Option<&'a Path> {
        if dir.starts_with(&self.top) {
            return Some(&self.top);
        }
        let root = files::repository_root(dir)?;
        // If git does not say, the policies there count too.
        if self.worktrees.has_top(root) == Some(false) { None } else { Some(root) }
    }

    fn search(&self, dir: &Path) -> Vec<Layer> {
        let load = |path: &Path| self.load(path, Tier::Project, dir);
        let in_any_case = |dir: &Path| {
            load(&dir.join(FILE_NAME))
                .or_else(|| other_spellings(dir).iter().find_map(|path| load(path)))
        };
        let found = in_any_case(dir).or_else(|| in_any_case(&dir.join(HIDDEN_DIR)));
        found.into_iter().flatten().collect()
    }

    /// Reads one file and what it extends, and notes what is wrong with them. Only a named file
    /// has to exist.
    fn load(&self, path: &Path, tier: Tier, dir: &Path) -> Option<Vec<Layer>> {
        let note = |cause: String, broken| {
            let problem = LoadProblem { path: path.to_owned(), line: None, cause, broken };
            locked(&self.problems).push(problem);
        };
        let policy = match files::read(path, FILE_BYTES.most() as u64) {
            Ok(bytes) => Policy::parse(bytes),
            Err(error) if is_absent(&error) && tier != Tier::Explicit => return None,
            Err(error) => {
                note(format!("cannot be read: {error}"), true);
                return None;
            }
        };
        if policy.foreign {
            let cause = "has no front matter and no known key, so it is not taken as a policy";
            note(cause.to_owned(), tier == Tier::Explicit);
            return None;
        }
        let layers = self.with_bases(path, tier, policy, dir);
        for layer in &layers {
            self.note_error(layer, layer.policy.errors().next());
        }
        Some(layers)
    }

    fn note_error(&self, layer: &Layer, error: Option<&Diagnostic>) {
        let Some(Diagnostic { at, message, .. }) = error else { return };
        let (path, cause) = (layer.path.clone(), message.clone());
        let problem = LoadProblem { path, line: Some(at.line), cause, broken: true };
        // Several policies may extend the same one.
        let mut problems = locked(&self.problems);
        if !problems.contains(&problem) {
            problems.push(problem);
        }
    }

    /// The layer of `policy`, and then one for each policy that it extends, all as if in `dir`.
    fn with_bases(&self, root: &Path, tier: Tier, mut policy: Policy, dir: &Path) -> Vec<Layer> {
        let layer = |path, policy| Layer::new(path, tier, policy, self.anchor(dir));
        if policy.extends.is_empty() {
            return vec![layer(root.to_owned(), policy)];
        }
        let Ancestry { bases, files } =
            extends::ancestry(&mut policy, &self.project.join(root), &self.host);
        locked(&self.extended).extend(files);
        let mut layers = vec![layer(root.to_owned(), policy)];
        for Base { path, preset, named_by, policy, .. } in bases {
            let extended = Some(Extended { named_by, root: root.to_owned(), preset });
            layers.push(Layer { extended, ..layer(path, policy) });
        }
        let stated = layers.iter().filter_map(Layer::own_unresolved);
        let restricting = stated.filter(|(decision, _)| *decision != Decision::Allow);
        let strictest = restricting.max_by_key(|(decision, _)| *decision);
        for layer in &mut layers {
            layer.shared_unresolved.clone_from(&strictest);
        }
        layers
    }
}

/// The directory that a policy file speaks for.
fn own_dir(path: &Path) -> Option<&Path> {
    let dir = path.parent()?;
    if dir.ends_with(HIDDEN_DIR) { dir.parent() } else { Some(dir) }
}

fn is_absent(error: &io::Error) -> bool {
    files::is_absent(error) || error.kind() == io::ErrorKind::InvalidFilename
}

/// The entries of `dir` that have a policy's name in another letter case.
fn other_spellings(dir: &Path) -> Vec<PathBuf> {
    let listed: io::Result<Vec<_>> = fs::read_dir(dir).and_then(|entries| {
        entries.take(LISTED_ENTRIES + 1).map(|entry| Ok(entry?.file_name())).collect()
    });
    let mut names = match listed {
        Ok(names) if names.len() <= LISTED_ENTRIES => names,
        Err(error) if is_absent(&error) => return Vec::new(),
        _ => every_spelling(FILE_NAME).into_iter().map(Into::into).collect(),
    };
    names.retain(|name| name.eq_ignore_ascii_case(FILE_NAME) && name != FILE_NAME);
    names.sort();
    names.dedup();
    names.iter().map(|name| dir.join(name)).filter(|path| path.exists()).collect()
}

fn every_spelling(name: &str) -> Vec<String> {
    let mut spellings = vec![String::new()];
    for letter in name.chars() {
        let cases = [letter.to_ascii_uppercase(), letter.to_ascii_lowercase()];
        let longer = |start: &String| cases.map(|letter| format!("{start}{letter}"));
        spellings = spellings.iter().flat_map(longer).collect();
    }
    spellings
}
