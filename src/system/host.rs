//! The machine and account that a decision is made for.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Os;
use super::path::windows;

/// The undo store's name in the state directory.
pub(crate) const UNDO_DIR: &str = "undo";

/// A home directory and environment. Nothing else in the library reads the process's own, so
/// one program can decide for several accounts and tests need no global state.
#[derive(Debug, Clone)]
pub struct Host {
    home: PathBuf,
    /// A later entry replaces an earlier one.
    vars: Arc<Vec<(String, String)>>,
    /// Each variable that was taken out because a `.env` file set it, with that file.
    pub(crate) ignored: Vec<(String, PathBuf)>,
}

impl Host {
    /// The account and environment of this process.
    pub fn current() -> Self {
        let vars = std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
            .collect();
        // On Windows `dirs` asks the system, whereas the harnesses go by this variable.
        let profile = if cfg!(windows) { std::env::var_os("USERPROFILE") } else { None };
        let home = profile.map(PathBuf::from).or_else(dirs::home_dir);
        let home = home.unwrap_or_else(|| PathBuf::from("/"));
        Self { home, vars: Arc::new(vars), ignored: Vec::new() }
    }

    /// An account with this home directory and no other environment variable.
    pub fn new(home: impl Into<PathBuf>) -> Self {
        let home = home.into();
        let vars = Arc::new(vec![("HOME".to_owned(), home.to_string_lossy().into_owned())]);
        Self { home, vars, ignored: Vec::new() }
    }

    /// Sets one environment variable.
    #[must_use]
    pub fn with_var(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        Arc::make_mut(&mut self.vars).push((name.into(), value.into()));
        self
    }

    pub(crate) fn home(&self) -> &Path {
        &self.home
    }

    pub(crate) fn os(&self) -> Os {
        Os::of(&self.vars)
    }

    /// A variable's value; an empty one counts as unset.
    pub(crate) fn var(&self, name: &str) -> Option<&str> {
        let any_case = self.os().is_windows();
        let is_it = |known: &str| known == name || (any_case && known.eq_ignore_ascii_case(name));
        let (_, value) = self.vars.iter().rfind(|(known, _)| is_it(known))?;
        if value.is_empty() { None } else { Some(value) }
    }

    pub(crate) fn var_names(&self) -> impl Iterator<Item = &str> {
        self.vars.iter().map(|(name, _)| name.as_str())
    }

    /// The directory that `variable` names, else `fallback` under the home directory.
    pub(crate) fn dir(&self, variable: &str, fallback: &str) -> PathBuf {
        self.named_dir(variable).map_or_else(|| self.absolute(&self.home, fallback), Path::to_owned)
    }

    fn named_dir(&self, variable: &str) -> Option<&Path> {
        self.var(variable).map(Path::new).filter(|dir| dir.is_absolute())
    }

    /// Like [`Self::dir`], with another place on Windows unless the first variable is set.
    fn own_dir(&self, unix: (&str, &str), windows: (&str, &str)) -> PathBuf {
        let is_native = self.os().is_windows() && self.named_dir(unix.0).is_none();
        let (variable, fallback) = if is_native { windows } else { unix };
        self.dir(variable, fallback).join("weave")
    }

    /// Where this system has the managed settings that Linux has at `path`, in `/etc`.
    pub(crate) fn managed(&self, path: &str) -> PathBuf {
        self.absolute(Path::new(""), &self.os().managed(path))
    }

    /// The path `below` the directory that `variable` names, if it is set.
    pub(crate) fn below_var(&self, variable: &str, below: &str) -> Option<PathBuf> {
        std::path::absolute(self.absolute(Path::new(""), self.var(variable)?).join(below)).ok()
    }

    /// Where the user's own policy and price table live.
    pub(crate) fn config_dir(&self) -> PathBuf {
        self.own_dir(("XDG_CONFIG_HOME", ".config"), ("APPDATA", "AppData/Roaming"))
    }

    /// Where the log, counters and approvals live.
    pub(crate) fn state_dir(&self) -> PathBuf {
        self.own_dir(("XDG_STATE_HOME", ".local/state"), ("LOCALAPPDATA", "AppData/Local"))
    }

    /// Where the copy of the binary lives.
    pub(crate) fn data_dir(&self) -> PathBuf {
        self.own_dir(("XDG_DATA_HOME", ".local/share"), ("LOCALAPPDATA", "AppData/Local"))
    }

    /// Where the saves of `weave undo` live.
    pub(crate) fn undo_dir(&self) -> PathBuf {
        self.state_dir().join(UNDO_DIR)
    }

    /// Makes a path as a person or tool spelled it absolute. On Unix `..` stays, because what
    /// it means depends on the links before it.
    pub(crate) fn absolute(&self, cwd: &Path, path: &str) -> PathBuf {
        if self.os().is_windows() {
            return match path.strip_prefix('~') {
                Some(rest) if rest.is_empty() || rest.starts_with(['/', '\\']) => {
                    windows::locate(&self.home, &format!(".{rest}"))
                }
                _ => windows::locate(cwd, path),
            };
        }
        match path.strip_prefix('~') {
            Some("") => self.home.clone(),
            Some(rest) if rest.starts_with('/') => self.home.join(rest.trim_start_matches('/')),
            _ => cwd.join(path),
        }
    }

    /// A path for people to read, with the home directory as `~`.
    pub(crate) fn shorten(&self, path: &Path) -> String {
        match path.strip_prefix(&self.home) {
            Ok(rest) if self.home.parent().is_some() => {
                let short = Path::new("~").join(rest).display().to_string();
                short.trim_end_matches(std::path::is_separator).to_owned()
            }
            _ => path.display().to_string(),
        }
    }
}
