//! An open directory, in which entries are made and removed without following any link.

use std::fs::Metadata;
use std::io;
use std::path::{Component, Path};

pub(crate) use imp::{Folder, open_unfollowed};

/// What a file has besides its name and content.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Attributes {
    pub(crate) mode: u32,
    pub(crate) user: u32,
    pub(crate) group: u32,
}

impl Attributes {
    pub(crate) fn of(metadata: &Metadata) -> Self {
        imp::attributes(metadata)
    }
}

/// A file's number on its volume, or 0 where the system gives none.
pub(crate) fn inode(metadata: &Metadata) -> u64 {
    imp::inode(metadata)
}

impl Folder {
    /// Fails if any part of the absolute `path` is a link.
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        let root = path.ancestors().last().unwrap_or(path);
        let mut folder = Self::root(root)?;
        for part in path.components().skip(root.components().count()) {
            let Component::Normal(name) = part else {
                return Err(io::ErrorKind::InvalidInput.into());
            };
            folder = folder.child(name)?;
        }
        Ok(folder)
    }
}

#[cfg(unix)]
mod imp {
    use std::ffi::OsStr;
    use std::fs::{File, Metadata, Permissions};
    use std::io;
    use std::os::fd::OwnedFd;
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
    use std::path::Path;

    use rustix::fs::{self, AtFlags, Mode, OFlags};

    use super::Attributes;

    const CAREFUL: OFlags = OFlags::NOFOLLOW.union(OFlags::CLOEXEC);
    /// A directory on the way may be one that this user can enter but not list.
    #[cfg(target_os = "linux")]
    const PASSING: OFlags = CAREFUL.union(OFlags::DIRECTORY).union(OFlags::PATH);
    #[cfg(not(target_os = "linux"))]
    const PASSING: OFlags = CAREFUL.union(OFlags::DIRECTORY);

    pub(super) fn attributes(metadata: &Metadata) -> Attributes {
        Attributes { mode: metadata.mode() & 0o7777, user: metadata.uid(), group: metadata.gid() }
    }

    pub(super) fn inode(metadata: &Metadata) -> u64 {
        metadata.ino()
    }

    impl Attributes {
        /// The owner is set as far as this user may, and first, since that clears set-id bits.
        pub(crate) fn apply(self, file: &File) -> io::Result<()> {
            let is_owned = fchown(file, Some(self.user), Some(self.group)).is_ok();
            let mode = if is_owned { self.mode } else { self.mode & 0o1777 };
            file.set_permissions(Permissions::from_mode(mode))
        }
    }

    pub(crate) struct Folder(OwnedFd);

    impl Folder {
        pub(super) fn root(root: &Path) -> io::Result<Self> {
            Ok(Self(fs::open(root, PASSING, Mode::empty())?))
        }

        pub(super) fn child(&self, name: &OsStr) -> io::Result<Self> {
            Ok(Self(fs::openat(&self.0, name, PASSING, Mode::empty())?))
        }

        /// A new file that only this user can read.
        pub(crate) fn create_file(&self, name: &OsStr) -> io::Result<File> {
            let flags = CAREFUL | OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL;
            Ok(fs::openat(&self.0, name, flags, Mode::RUSR | Mode::WUSR)?.into())
        }

        pub(crate) fn create_link(&self, name: &OsStr, target: &Path) -> io::Result<()> {
            Ok(fs::symlinkat(target, &self.0, name)?)
        }

        pub(crate) fn create_dir(&self, name: &OsStr) -> io::Result<()> {
            Ok(fs::mkdirat(&self.0, name, Mode::RWXU | Mode::RWXG | Mode::RWXO)?)
        }

        pub(crate) fn set_dir(&self, name: &OsStr, attributes: Attributes) -> io::Result<()> {
            let dir = fs::openat(&self.0, name, CAREFUL | OFlags::DIRECTORY, Mode::empty())?;
            attributes.apply(&dir.into())
        }

        pub(crate) fn rename(&self, from: &OsStr, to: &OsStr) -> io::Result<()> {
            Ok(fs::renameat(&self.0, from, &self.0, to)?)
        }

        pub(crate) fn remove_file(&self, name: &OsStr) -> io::Result<()> {
            Ok(fs::unlinkat(&self.0, name, AtFlags::empty())?)
        }

        pub(crate) fn remove_dir(&self, name: &OsStr) -> io::Result<()> {
            Ok(fs::unlinkat(&self.0, name, AtFlags::REMOVEDIR)?)
        }
    }

    /// Opens whatever is at `path` to read it, without following it or waiting for a writer.
    pub(crate) fn open_unfollowed(path: &Path) -> io::Result<File> {
        Ok(fs::open(path, CAREFUL | OFlags::NONBLOCK | OFlags::NOCTTY, Mode::empty())?.into())
    }
}

/// Without calls that start from an open directory, each part is checked just before its use.
#[cfg(not(unix))]
mod imp {
    use std::ffi::OsStr;
    use std::fs::{self, File, Metadata};
    use std::io;
    use std::path::{Path, PathBuf};

    use super::Attributes;

    pub(super) fn attributes(metadata: &Metadata) -> Attributes {
        let mode = if metadata.permissions().readonly() { 0o555 } else { 0o755 };
        Attributes { mode, user: 0, group: 0 }
    }

    pub(super) fn inode(_metadata: &Metadata) -> u64 {
        0
    }

    impl Attributes {
        pub(crate) fn apply(self, file: &File) -> io::Result<()> {
            let mut permissions = file.metadata()?.permissions();
            permissions.set_readonly(self.mode & 0o200 == 0);
            file.set_permissions(permissions)
        }
    }

    pub(crate) struct Folder(PathBuf);

    impl Folder {
        pub(super) fn root(root: &Path) -> io::Result<Self> {
            Ok(Self(root.to_owned()))
        }

        pub(super) fn child(&self, name: &OsStr) -> io::Result<Self> {
            let path = self.0.join(name);
            if !fs::symlink_metadata(&path)?.is_dir() {
                return Err(io::ErrorKind::NotADirectory.into());
            }
            Ok(Self(path))
        }

        pub(crate) fn create_file(&self, name: &OsStr) -> io::Result<File> {
            File::create_new(self.0.join(name))
        }

        pub(crate) fn create_link(&self, name: &OsStr, target: &Path) -> io::Result<()> {
            if self.0.join(target).is_dir() {
                return std::os::windows::fs::symlink_dir(target, self.0.join(name));
            }
            std::os::windows::fs::symlink_file(target, self.0.join(name))
        }

        pub(crate) fn create_dir(&self, name: &OsStr) -> io::Result<()> {
            fs::create_dir(self.0.join(name))
        }

        /// A directory takes its access list from its parent.
        pub(crate) fn set_dir(&self, _name: &OsStr, _attributes: Attributes) -> io::Result<()> {
            Ok(())
        }

        pub(crate) fn rename(&self, from: &OsStr, to: &OsStr) -> io::Result<()> {
            fs::rename(self.0.join(from), self.0.join(to))
        }

        pub(crate) fn remove_file(&self, name: &OsStr) -> io::Result<()> {
            fs::remove_file(self.0.join(name))
        }

        pub(crate) fn remove_dir(&self, name: &OsStr) -> io::Result<()> {
            fs::remove_dir(self.0.join(name))
        }
    }

    pub(crate) fn open_unfollowed(path: &Path) -> io::Result<File> {
        File::open(path)
    }
}
