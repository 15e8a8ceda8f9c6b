//! The calls that differ between operating systems.

use std::fs::{DirBuilder, Metadata, OpenOptions};
use std::io;
#[cfg(unix)]
use std::os::unix::fs::{self as unix, MetadataExt};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

/// Makes a directory, and any that are missing above it, for this user alone.
pub(crate) fn create_private_dir(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    unix::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Closes a directory to other users. On Windows it has the profile's access list already.
pub(crate) fn make_private(_dir: &Path) -> io::Result<()> {
    #[cfg(unix)]
    std::fs::set_permissions(_dir, unix::PermissionsExt::from_mode(0o700))?;
    Ok(())
}

/// Lets every user read a file or enter a directory, and only its owner change it.
pub(crate) fn make_public(_path: &Path) -> io::Result<()> {
    #[cfg(unix)]
    {
        let mode = if _path.is_dir() { 0o755 } else { 0o644 };
        std::fs::set_permissions(_path, unix::PermissionsExt::from_mode(mode))?;
    }
    Ok(())
}

/// Lets every user run a file, and only its owner change it.
pub(crate) fn make_executable(_file: &std::fs::File) -> io::Result<()> {
    #[cfg(unix)]
    _file.set_permissions(unix::PermissionsExt::from_mode(0o755))?;
    Ok(())
}

/// Whether every user may run this file or pass through this directory.
pub(crate) fn is_open_to_all(metadata: &Metadata) -> bool {
    permissions(metadata).is_none_or(|mode| mode & 0o001 != 0)
}

/// On Windows an access list decides, which is not read.
pub(crate) fn only_root_can_change(_metadata: &Metadata) -> bool {
    #[cfg(unix)]
    {
        let others_write = if _metadata.gid() == 0 { 0o002 } else { 0o022 };
        _metadata.uid() == 0 && _metadata.mode() & others_write == 0
    }
    #[cfg(not(unix))]
    true
}

/// Options under which a new file is for this user alone.
pub(crate) fn private_file(options: &mut OpenOptions) -> &mut OpenOptions {
    #[cfg(unix)]
    unix::OpenOptionsExt::mode(options, 0o600);
    options
}

pub(crate) fn same_file(a: &Metadata, b: &Metadata) -> bool {
    #[cfg(unix)]
    let identity = |file: &Metadata| (file.dev(), file.ino());
    #[cfg(not(unix))]
    let identity = |file: &Metadata| (file.created().ok(), file.len());
    identity(a) == identity(b)
}

/// When a file last changed. On Unix this is the inode's time, which no program can set back.
pub(crate) fn changed_at(metadata: &Metadata) -> Option<SystemTime> {
    #[cfg(unix)]
    {
        let (seconds, nanos) = (metadata.ctime().try_into(), metadata.ctime_nsec().try_into());
        SystemTime::UNIX_EPOCH.checked_add(std::time::Duration::new(seconds.ok()?, nanos.ok()?))
    }
    #[cfg(not(unix))]
    metadata.modified().ok()
}

/// The permission bits of a file, where the system has them.
pub(crate) fn permissions(_metadata: &Metadata) -> Option<u32> {
    #[cfg(unix)]
    return Some(_metadata.mode() & 0o7777);
    #[cfg(not(unix))]
    None
}

/// A path that a program printed. Where names are not bytes, programs print UTF-8.
pub(crate) fn path_from(bytes: &[u8]) -> PathBuf {
    #[cfg(unix)]
    return <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into();
    #[cfg(not(unix))]
    String::from_utf8_lossy(bytes).into_owned().into()
}

/// A path without links as the system has it stored. On Windows that undoes short names such as
/// `PROGRA~1`, another letter case, and a drive that stands for a directory.
pub(crate) fn as_stored(path: PathBuf) -> PathBuf {
    if cfg!(unix) || !path.is_absolute() {
        return path;
    }
    let stored = path.ancestors().filter(|known| !known.is_symlink()).find_map(|known| {
        let stored = super::path::windows::locate(known, known.canonicalize().ok()?.to_str()?);
        Some(stored.iter().chain(path.strip_prefix(known).ok()?).collect())
    });
    stored.unwrap_or(path)
}

/// Whether `path` is a file that may be run.
pub(crate) fn is_executable(path: &Path) -> bool {
    let Ok(metadata) = path.metadata() else { return false };
    metadata.is_file() && permissions(&metadata).is_none_or(|mode| mode & 0o111 != 0)
}

/// Whether this user may make files in `dir`.
pub(crate) fn is_writable_dir(dir: &Path) -> bool {
    #[cfg(unix)]
    let is_writable = rustix::fs::access(dir, rustix::fs::Access::WRITE_OK).is_ok();
    #[cfg(not(unix))]
    let is_writable = dir.metadata().is_ok_and(|found| !found.permissions().readonly());
    is_writable && dir.is_dir()
}

/// Gives `file` the owner and group in `like`, as far as this user may.
pub(crate) fn copy_owner(_like: &Metadata, _file: &std::fs::File) {
    #[cfg(unix)]
    let _ = unix::fchown(_file, Some(_like.uid()), Some(_like.gid()));
}

/// Runs `line` in a POSIX shell. On Windows that is the one that comes with Git.
pub(crate) fn posix_shell(line: &str) -> Command {
    let mut command = Command::new(if cfg!(unix) { "/bin/sh".into() } else { shell_of_git() });
    command.args(["-c", line]);
    command
}

/// Hands this process over to `command`, and only returns with the reason why that failed.
pub(crate) fn become_program(command: &mut std::process::Command) -> io::Error {
    #[cfg(unix)]
    return std::os::unix::process::CommandExt::exec(command);
    #[cfg(not(unix))]
    match command.status() {
        Ok(status) => std::process::exit(status.code().unwrap_or(1)),
        Err(error) => error,
    }
}

/// Git's installer puts only its `cmd` folder on `PATH`. The `sh` beside that adds the others.
fn shell_of_git() -> PathBuf {
    let git = super::lookup::installed(&super::Host::current(), "git");
    let beside = git.and_then(|git| Some(git.parent()?.parent()?.join("bin").join("sh.exe")));
    beside.filter(|shell| shell.is_file()).unwrap_or_else(|| "sh".into())
}

/// Runs `line` in the PowerShell that comes with Windows.
pub(crate) fn powershell(line: &str) -> Command {
    let mut command = Command::new(if cfg!(unix) { "pwsh" } else { "powershell" });
    command.args(["-NoProfile", "-NonInteractive", "-Command", line]);
    command
}

/// Runs `line` in the shell that the system itself uses.
pub(crate) fn system_shell(line: &str) -> Command {
    #[cfg(unix)]
    return posix_shell(line);
    #[cfg(windows)]
    {
        let mut command = Command::new("cmd");
        // `cmd` does not undo the escapes that an ordinary argument gets.
        std::os::windows::process::CommandExt::raw_arg(
            &mut command,
            format!("/d /s /c \"{line}\""),
        );
        command
    }
}

/// Makes a write to a closed pipe, or past the limit on file size, fail where it would otherwise
/// end the process.
pub(crate) fn survive_failed_writes() {
    #[cfg(unix)]
    for signal in [signal_hook::consts::SIGPIPE, signal_hook::consts::SIGXFSZ] {
        // Only a signal that cannot be caught is refused, and these can.
        let _ = signal_hook::flag::register(signal, Default::default());
    }
}

/// Keeps glibc from setting up a heap for each thread, which costs more than the thread does. The
/// pages that nearly every decision needs are brought in at once, and not by a fault each.
pub(crate) fn prepare_heap() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[expect(unsafe_code, reason = "neither call changes what any memory holds")]
    unsafe {
        const USUAL_BYTES: usize = 96 << 10;
        libc::mallopt(libc::M_ARENA_MAX, 1);
        let mut room = Vec::<u8>::with_capacity(USUAL_BYTES);
        let first_page = room.as_mut_ptr().map_addr(|address| address & !0xfff);
        libc::madvise(first_page.cast(), USUAL_BYTES, libc::MADV_POPULATE_WRITE);
    }
}
