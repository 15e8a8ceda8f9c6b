//! Where a package manager has put weave: how long that path lasts, and what the user types to run it.

use std::env;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::quoting::{quote, quote_for_any};
use super::{Host, escape, files, lookup, path, platform};

/// The name of weave in every registry.
pub(crate) const PACKAGE: &str = "weave-ward";

/// How long a path goes on leading to weave.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Lifetime {
    /// An upgrade puts the new binary at the same path.
    Lasting,
    /// The path holds a version: weave's own, or that of Node or Python.
    Versioned,
    /// It goes with a virtual or conda environment.
    Environment,
    /// It is in a cache, or in a `node_modules` that any install may lay out anew.
    Fleeting,
}

impl Lifetime {
    pub(crate) fn of(binary: &Path, host: &Host) -> Self {
        // What the home directory is called says nothing.
        let below_home = binary.strip_prefix(host.home()).unwrap_or(binary);
        let folders = Vec::from_iter(below_home.ancestors().skip(1).map(path::text_name));
        let modules = binary.ancestors().filter(|dir| dir.ends_with("node_modules")).last();
        let is_packaged = modules.is_some() || matches!(folders.first(), Some(&"bin" | &"Scripts"));
        if !is_packaged {
            Self::Lasting
        } else if modules.is_some_and(|dir| !is_global(dir)) || folders.iter().any(is_cache) {
            Self::Fleeting
        } else if binary.ancestors().nth(2).is_some_and(is_environment) {
            Self::Environment
        } else if folders.iter().any(is_versioned) {
            Self::Versioned
        } else {
            Self::Lasting
        }
    }
}

/// Whether this `node_modules` holds the global packages of npm, or of Bun or Yarn.
fn is_global(modules: &Path) -> bool {
    match modules.parent().map(path::text_name) {
        Some("lib" | "npm") => !modules.with_file_name("package.json").exists(),
        name => name == Some("global"),
    }
}

fn is_cache(folder: &&str) -> bool {
    // The last is uv's, wherever its cache has been moved.
    matches!(*folder, ".cache" | "Caches" | "_npx") || folder.starts_with("archive-v")
}

/// pipx and `uv tool` keep one environment for each package, which has its name and is not counted.
fn is_environment(dir: &Path) -> bool {
    !dir.ends_with(PACKAGE) && ["pyvenv.cfg", "conda-meta"].iter().any(|it| dir.join(it).exists())
}

/// `v22.1.0`, `node-v22.1.0-linux-x64`, `python@3.13`, and `Python313` on Windows. mise and asdf
/// keep each version in `installs`, some under such names as `latest`.
fn is_versioned(folder: &&str) -> bool {
    let is_version = |part: &str| {
        let mut numbers = part.trim_start_matches('v').split('.').map(str::parse::<u32>);
        matches!((numbers.next(), numbers.next()), (Some(Ok(_)), Some(Ok(_))))
    };
    *folder == "installs"
        || folder.starts_with("Python3")
        || folder.split(['-', '@']).any(is_version)
}

/// A path that leads to `running` now, and to its successor after an upgrade.
pub(crate) fn lasting_path(running: &Path, host: &Host) -> Option<PathBuf> {
    let real = path::resolve(running);
    if Lifetime::of(&real, host) == Lifetime::Fleeting {
        return None;
    }
    // A package manager's link outlives the versioned file that it points to.
    let names = [on_path(host), homebrew_link(&real), Some(running.to_owned())];
    let lasts = |name: &PathBuf| Lifetime::of(name, host) == Lifetime::Lasting;
    names.into_iter().flatten().find(|name| path::resolve(name) == real && lasts(name))
}

/// `PREFIX/opt/NAME/bin/weave` for `PREFIX/Cellar/NAME/VERSION/bin/weave`.
fn homebrew_link(binary: &Path) -> Option<PathBuf> {
    let formula = binary.ancestors().nth(3)?;
    let cellar = formula.parent().filter(|dir| dir.ends_with("Cellar"))?;
    Some(cellar.with_file_name("opt").join(formula.file_name()?).join("bin/weave"))
}

/// The `weave` that the user's shell finds. `npx` and `uvx` add their cache to `PATH` for one
/// command only, so that does not count.
pub(crate) fn on_path(host: &Host) -> Option<PathBuf> {
    lookup::candidates(host.var("PATH")?, "weave").find(|file| {
        file.is_absolute()
            && platform::is_executable(file)
            && Lifetime::of(file, host) != Lifetime::Fleeting
    })
}

/// Where `weave init` copies a binary that has no lasting path.
pub(crate) fn copy_path(host: &Host) -> PathBuf {
    host.data_dir().join("bin").join(format!("weave{}", env::consts::EXE_SUFFIX))
}

pub(crate) fn read(binary: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    files::open(binary)?.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Whether the copy can be run, and is the same program as `binary`.
pub(crate) fn is_copied(binary: &Path, host: &Host) -> bool {
    let copy = copy_path(host);
    let size = |file: &Path| file.metadata().ok().map(|it| it.len());
    platform::is_executable(&copy)
        && size(binary) == size(&copy)
        && matches!((read(binary), read(&copy)), (Ok(own), Ok(copied)) if own == copied)
}

/// What the user types to run this program. It is a path if a package runner or the copy is
/// running, and no `weave` was installed.
pub(crate) fn command(host: &Host) -> String {
    let Some(binary) = uninstalled(host) else { return "weave".to_owned() };
    let word = match binary.strip_prefix(host.home()) {
        _ if host.os().is_windows() => quote_for_any(&binary.to_string_lossy()),
        Ok(rest) => format!("~/{}", quote(&rest.to_string_lossy())),
        Err(_) => quote(&binary.to_string_lossy()),
    };
    escape(&word).into_owned()
}

/// What to add to a message that tells the user to run `weave`, if they may not be able to.
pub(crate) fn how_to_run(host: &Host) -> Option<String> {
    match command(host).as_str() {
        "weave" => None,
        path => Some(format!("if `weave` is not on PATH, run it as {path}")),
    }
}

fn uninstalled(host: &Host) -> Option<PathBuf> {
    // `uv run` puts an environment on `PATH` just as activating it does.
    if on_path(host).is_some_and(|found| Lifetime::of(&found, host) != Lifetime::Environment) {
        return None;
    }
    let (running, copy) = (env::current_exe().ok()?, copy_path(host));
    if path::resolve(&running) == path::resolve(&copy) {
        return Some(copy);
    }
    match Lifetime::of(&running, host) {
        Lifetime::Lasting => None,
        _ if is_copied(&running, host) => Some(copy),
        _ => Some(running),
    }
}
