//! Registers weave with a harness and takes it out again: first a [`Plan`], then the writes.

mod copy;
mod hook_line;
mod hooks;
mod json_file;
mod plan;
mod sealed;
mod shell;
mod site;

use std::io;
use std::path::{Path, PathBuf};

use crate::harness::{self, Harness, Scope};
use crate::system::{Host, files, lookup, own_binary, path};
use copy::Original;
pub(crate) use plan::Plan;
pub(crate) use site::{EntryState, Installed, Site};

/// Why a hook was not installed or removed. The file is as it was.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum InstallError {
    /// There is no such harness, or it has no such scope.
    #[error("{0}")]
    Unsupported(String),
    /// Going on would lose something of the user's.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    InTheWay {
        /// The file that was left alone.
        path: PathBuf,
        /// What would have been lost.
        cause: String,
    },
    /// A file could not be read, understood or written.
    #[error("{}: {source}", path.display())]
    #[non_exhaustive]
    File {
        /// The file.
        path: PathBuf,
        /// The cause; a syntax error has the kind [`io::ErrorKind::InvalidData`].
        source: io::Error,
    },
}

pub(crate) type InstallResult<T> = Result<T, InstallError>;

/// What a file is to hold, or why that cannot be said. `None` is no file.
type NewText = Result<Option<String>, String>;

/// Adds weave's hook to a harness's settings, or removes it, and keeps every other byte.
///
/// ```
/// use weave_ward::{Host, Installer, Scope};
///
/// # let home = tempfile::tempdir()?;
/// # let home = home.path();
/// let installer = Installer::new(&Host::new(home), home.join("app"), "/usr/local/bin/weave");
///
/// let settings = installer.install("codex", Scope::User)?;
/// assert_eq!(settings, home.join(".codex/hooks.json"));
///
/// assert!(installer.uninstall("codex", Scope::User)?);
/// assert!(!home.join(".codex").exists());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
pub struct Installer {
    pub(crate) host: Host,
    pub(crate) project: PathBuf,
    pub(crate) program: PathBuf,
    /// Set if `program` is where the running binary is copied to.
    original: Option<Original>,
    fail_closed: bool,
    /// `None` keeps the matcher of an entry that is already there.
    pub(crate) matcher: Option<String>,
    /// Replace or remove what the user edited, and overwrite a file that is in the way.
    pub(crate) force: bool,
    /// Send shell calls through `weave exec`. Without it, a setting that does so is kept.
    pub(crate) confine: bool,
}

impl Installer {
    /// `project` is the root of the project, and `program` the absolute path of the `weave`
    /// binary. Hooks at [`Scope::Project`] find the binary on `PATH` instead.
    pub fn new(host: &Host, project: impl Into<PathBuf>, program: impl Into<PathBuf>) -> Self {
        let (host, project, program) = (host.clone(), project.into(), program.into());
        Self {
            host,
            project,
            program,
            original: None,
            fail_closed: false,
            matcher: None,
            force: false,
            confine: false,
        }
    }

    /// Whether the hook denies a call that it cannot check. By default it warns and allows.
    #[must_use]
    pub fn fail_closed(mut self, fail_closed: bool) -> Self {
        self.fail_closed = fail_closed;
        self
    }

    /// Installs or refreshes the hook for `agent`, an id such as `"claude-code"`, and returns
    /// the file that holds it. Some harnesses run a hook only after the user has trusted it.
    pub fn install(&self, agent: &str, scope: Scope) -> Result<PathBuf, InstallError> {
        let site = self.site(known(agent)?, scope)?;
        self.apply(&site.plan_install()?)?;
        Ok(site.path)
    }

    /// Removes the hook, and returns whether there was one.
    pub fn uninstall(&self, agent: &str, scope: Scope) -> Result<bool, InstallError> {
        let mut plans = Vec::new();
        for site in self.sites_at(known(agent)?, scope) {
            plans.extend(site.plan_removal()?);
            plans.extend(site.plan_shell_removal()?);
        }
        self.apply(&plans)?;
        Ok(!plans.is_empty())
    }

    pub(crate) fn apply(&self, plans: &[Plan]) -> InstallResult<()> {
        self.remove_leftovers();
        for plan in plans {
            plan.apply()?;
        }
        Ok(())
    }

    /// An installer of this very program, for the repository that `dir` is in.
    pub(crate) fn around(host: &Host, dir: &Path) -> io::Result<Self> {
        // A home directory that is under version control is still no project.
        let root = files::repository_root(dir)
            .filter(|root| !path::resolve(host.home()).starts_with(root));
        let (project, running) = (root.unwrap_or(dir), std::env::current_exe()?);
        if let Some(program) = own_binary::lasting_path(&running, host) {
            return Ok(Self::new(host, project, program));
        }
        let is_copied = own_binary::is_copied(&running, host);
        let original = Some(Original { path: running, is_copied });
        Ok(Self { original, ..Self::new(host, project, own_binary::copy_path(host)) })
    }

    /// Every hook of weave's that a harness would find from this project.
    pub(crate) fn survey(&self) -> Vec<Installed<'_>> {
        self.all_sites().filter_map(|site| site.installed()).collect()
    }

    /// The harnesses that this user seems to have.
    pub(crate) fn detected(&self) -> impl Iterator<Item = &'static Harness> {
        let on_path = |name: &&str| lookup::installed(&self.host, name).is_some();
        let with_hooks = harness::ALL.iter().copied().filter(|it| !it.programs.is_empty());
        with_hooks
            .filter(move |it| it.directory(&self.host).is_dir() || it.programs.iter().any(on_path))
    }

    /// Those of them that run none of `hooks`.
    pub(crate) fn unguarded(&self, hooks: &[Installed]) -> impl Iterator<Item = &'static Harness> {
        self.detected().filter(|harness| !hooks.iter().any(|hook| hook.site.is_run_by(harness)))
    }

    pub(crate) fn is_program(&self, path: &str) -> bool {
        let real = path::resolve(Path::new(path));
        real == path::resolve(&self.program) || real == path::resolve(self.running())
    }
}

/// The harnesses that have a hook for an agent started in `dir`.
pub(crate) fn installed(host: &Host, dir: &Path) -> Vec<&'static Harness> {
    // The program's path only decides whether a hook is stale.
    let installer = Installer::around(host, dir).unwrap_or_else(|_| Installer::new(host, dir, ""));
    let mut found: Vec<_> = installer.survey().iter().map(|hook| hook.site.harness).collect();
    found.dedup_by_key(|harness| harness.id);
    found
}

fn known(agent: &str) -> InstallResult<&'static Harness> {
    harness::find(agent)
        .ok_or_else(|| InstallError::Unsupported(format!("unknown agent `{agent}`")))
}
