//! Carries out a change to one file, so that a kill at any moment leaves the old or the new.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::{InstallResult, Installer, Site};
use crate::harness::setup::MARKER;
use crate::state;
use crate::system::limits::DEADLINE;
use crate::system::limits::hook::SETTINGS_BYTES;
use crate::system::{Access, Durability, Git, Staged, atomic, files, path, platform};

/// Left in a directory that was empty before the install, so that it is not taken for weave's.
const KEEP: &str = ".weave-keep";

/// `None` is no file.
pub(crate) struct Plan<'a> {
    pub(crate) site: Site<'a>,
    pub(crate) before: Option<String>,
    pub(crate) after: Option<String>,
    /// Nothing of weave's is left afterwards.
    pub(crate) removes: bool,
}

impl Plan<'_> {
    pub(crate) fn changes(&self) -> bool {
        self.before != self.after
    }

    /// Where the file is saved first, if it is.
    pub(crate) fn backup(&self) -> Option<PathBuf> {
        if !self.changes() || self.before.as_ref()?.contains(MARKER) {
            return None;
        }
        // Beside a file that git ignores, a copy would be committed with its secrets.
        let [beside, apart] = self.site.backup_paths();
        Some(if self.site.is_hidden_from_git() { apart } else { beside })
    }

    pub(crate) fn apply(&self) -> InstallResult<()> {
        if !self.changes() {
            return Ok(());
        }
        match self.write(|| ()) {
            // Another weave made the same change first.
            Err(_) if read(&self.site.path).is_ok_and(|now| now == self.after) => Ok(()),
            done => done.map_err(|source| self.site.failed(source)),
        }
    }

    /// `meanwhile` runs after the slow steps, and lets a test be another program.
    fn write(&self, meanwhile: impl Fn()) -> io::Result<()> {
        let installer = self.site.installer;
        // Writing to where a link leads keeps the link.
        let real = path::resolve(&std::path::absolute(&self.site.path)?);
        let old = fs::metadata(&real);
        let access = old.as_ref().map_or(Access::Usual, Access::Like);
        let stage =
            |path, text: &str| Staged::new(path, text.as_bytes(), access, Durability::Synced);
        let made: Vec<_> = real.ancestors().take_while(|path| !path.exists()).collect();
        // The new file is staged first, so that no backup is left where it cannot be written.
        let mut staged = None;
        if let Some(text) = &self.after {
            make_parents(&real, installer)?;
            staged = Some(stage(&real, text)?);
        }
        let backup = self.backup();
        if let (Some(backup), Some(before)) = (&backup, &self.before) {
            self.check_unchanged()?;
            self.site.remove_backups();
            let state_dir = installer.host.state_dir();
            if backup.starts_with(&state_dir) {
                make_parents(backup, installer)?;
                platform::make_private(&state_dir)?;
            }
            stage(backup, before)?.replace()?;
        }
        meanwhile();
        // Syncing takes long enough for an editor to save, so nothing may come after this check.
        self.check_unchanged()?;
        match staged {
            Some(file) => file.replace()?,
            None => fs::remove_file(&real)?,
        }
        if self.site.is_managed() {
            // Under a strict umask no user's harness could read the hook, and none would say so.
            made.into_iter().try_for_each(platform::make_public)?;
            atomic::remove_leftovers(real.parent().unwrap_or(&real));
        }
        if self.removes {
            self.site.remove_backups();
            remove_parents(&real, installer);
        }
        Ok(())
    }

    fn check_unchanged(&self) -> io::Result<()> {
        if read(&self.site.path)? != self.before {
            return Err(io::Error::other("it changed while weave was reading it; try again"));
        }
        Ok(())
    }
}

impl Installer {
    /// Removes the copies of settings that a killed run had staged. Beside an administrator's,
    /// only a change to them does that.
    pub(crate) fn remove_leftovers(&self) {
        for site in self.all_sites().filter(|site| !site.is_managed()) {
            let [beside, apart] = site.backup_paths();
            for file in [path::resolve(&site.path), beside, apart] {
                atomic::remove_leftovers(file.parent().unwrap_or(&file));
            }
        }
    }
}

pub(super) fn read(path: &Path) -> io::Result<Option<String>> {
    match files::read(path, SETTINGS_BYTES) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        bytes => text(bytes?).map(Some),
    }
}

/// The text keeps its byte order mark, so that it can be written back as it was.
pub(super) fn text(bytes: Vec<u8>) -> io::Result<String> {
    let invalid = |cause| io::Error::new(io::ErrorKind::InvalidData, cause);
    if bytes.contains(&0) {
        return Err(invalid("it is UTF-16 or binary; save it as UTF-8"));
    }
    String::from_utf8(bytes).map_err(|_| invalid("it is not UTF-8 text"))
}

impl Site<'_> {
    /// The file before the install. Without it, a removal only keeps less of the spacing.
    pub(super) fn original(&self) -> Option<String> {
        let backup = self.backup_paths().iter().find_map(|backup| read(backup).ok()?)?;
        if backup.contains(MARKER) { None } else { Some(backup) }
    }

    /// Beside the file, and in the state directory.
    fn backup_paths(&self) -> [PathBuf; 2] {
        let path = path::resolve_parent(&self.path);
        let name = state::fingerprint(&[path.as_os_str().as_encoded_bytes()]);
        let apart = self.installer.host.state_dir().join(name);
        [&self.path, &apart].map(|path| path.with_added_extension("weave-backup"))
    }

    fn remove_backups(&self) {
        let state_dir = self.installer.host.state_dir();
        for backup in self.backup_paths() {
            // At most one is there, and one that stays does no harm.
            if fs::remove_file(&backup).is_ok() && backup.starts_with(&state_dir) {
                remove_parents(&backup, self.installer);
            }
        }
    }

    /// Also true in a repository that git cannot be asked about.
    fn is_hidden_from_git(&self) -> bool {
        let path = path::resolve_parent(&self.path);
        let Some(top) = files::repository_root(&path) else { return false };
        let git = Git::new(Some(&self.installer.host), Instant::now() + DEADLINE);
        let path = path.to_string_lossy();
        let words = ["ls-files", "--others", "--ignored", "--exclude-standard", "--", &path];
        git.ask(top, &words).is_none_or(|ignored| !ignored.is_empty())
    }
}

/// The directories above `path` that an install may have made.
fn parents<'a>(path: &'a Path, installer: &Installer) -> impl Iterator<Item = &'a Path> + use<'a> {
    let fixed = [installer.host.home(), &installer.project].map(path::resolve);
    let is_fixed = move |dir: &Path| fixed.iter().any(|fixed| fixed.starts_with(dir));
    path.ancestors().skip(1).take_while(move |dir| !is_fixed(dir))
}

fn make_parents(path: &Path, installer: &Installer) -> io::Result<()> {
    if let Some(dir) = parents(path, installer).find(|dir| dir.exists())
        && fs::read_dir(dir)?.next().is_none()
    {
        File::create(dir.join(KEEP))?;
    }
    fs::create_dir_all(path.parent().unwrap_or(path))
}

/// Removes the directories that an install made. One that is not empty refuses, as it should.
fn remove_parents(real: &Path, installer: &Installer) {
    let others: Vec<_> =
        installer.survey().iter().map(|hook| path::resolve(&hook.site.path)).collect();
    for dir in parents(real, installer) {
        let in_use = others.iter().any(|other| other.starts_with(dir));
        if in_use || fs::remove_file(dir.join(KEEP)).is_ok() {
            break;
        }
        let _ = fs::remove_dir(dir);
    }
}

#[test]
fn an_edit_that_is_saved_during_the_write_stays() -> Result<(), Box<dyn std::error::Error>> {
    let home = tempfile::tempdir()?;
    let installer =
        Installer::new(&crate::system::host::Host::new(home.path()), home.path(), "/weave");
    let path = installer.install("codex", crate::harness::setup::Scope::User)?;
    let plan = installer.survey().remove(0).site.plan_removal()?.ok_or("no plan")?;
    assert!(plan.write(|| drop(fs::write(&path, "mine"))).is_err());
    assert_eq!(fs::read_to_string(path)?, "mine");
    Ok(())
}
