//! The lasting copy of a binary whose own path an upgrade or a clean-up would take away.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{InstallError, InstallResult, Installer, Site};
use crate::harness::Format;
use crate::system::own_binary::{self, Lifetime};
use crate::system::{Access, Durability, Staged};

/// The running binary, where hooks are to run a copy of it.
#[derive(Debug, Clone)]
pub(super) struct Original {
    pub(super) path: PathBuf,
    pub(super) is_copied: bool,
}

impl Installer {
    /// A binary of this build that is there now, which the copy may not be.
    pub(crate) fn running(&self) -> &Path {
        self.original.as_ref().map_or(&self.program, |original| &original.path)
    }

    /// Whether the copy is missing, or is that of another build.
    pub(crate) fn lacks_copy(&self) -> bool {
        self.original.as_ref().is_some_and(|original| !original.is_copied)
    }

    /// Hooks that start meanwhile run the old copy or the new one.
    pub(crate) fn make_copy(&mut self) -> InstallResult<()> {
        let Some(original) = &mut self.original else { return Ok(()) };
        let written = write(&original.path, &self.program);
        // Another weave may have made the same copy first.
        if written.is_err() && !own_binary::is_copied(&original.path, &self.host) {
            let path = self.program.clone();
            return written.map_err(|source| InstallError::File { path, source });
        }
        original.is_copied = true;
        Ok(())
    }
}

fn write(original: &Path, copy: &Path) -> io::Result<()> {
    let bytes = own_binary::read(original)?;
    fs::create_dir_all(copy.parent().unwrap_or(copy))?;
    Staged::new(copy, &bytes, Access::Program, Durability::Synced)?.close_and_replace()
}

impl Site<'_> {
    /// The binary that a hook here is to run. The copy is one user's, so a managed hook never does.
    pub(super) fn binary(&self) -> &Path {
        if self.is_managed() { self.installer.running() } else { &self.installer.program }
    }

    pub(crate) fn needs_copy(&self) -> bool {
        self.installer.original.is_some()
            && !self.is_managed()
            && !matches!(self.harness.format, Format::Advice)
    }

    /// A managed hook is fail-closed: without its binary, every user's every call is denied.
    pub(super) fn check_binary_lasts(&self) -> InstallResult<()> {
        let binary = self.binary();
        if !self.is_managed()
            || self.installer.original.is_none()
            || Lifetime::of(binary, &self.installer.host) != Lifetime::Fleeting
        {
            return Ok(());
        }
        self.unless_forced(format!(
            "{} will not last; copy it to a folder such as /usr/local/bin, and run it from there",
            binary.display()
        ))
    }
}
