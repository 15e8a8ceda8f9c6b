//! What a project can put in the way of a reader: a program of the same name, or settings.

use std::path::{Path, PathBuf};

use super::table::Section;
use super::{Proven, Prover, Scope};
use crate::analysis::shell::among;
use crate::model::Doubt;
use crate::system::limits::grants::SETTINGS_BYTES;
use crate::system::{encoding, files, lookup, path};

const SYSTEM_DIRECTORIES: &str = "/bin /usr/bin /usr/local/bin /opt/homebrew/bin";
/// Programs that readers start by name: interpreters, pagers and unpackers.
const HELPERS: &str = "sh bash time node git less more cat grep sed gzip bzip2 xz zstd jq man";
/// With these, a version manager's shim runs a program from a path that the project names.
const VERSION_FILES: &str = ".tool-versions:path: .python-version:/ .node-version:/ \
    .ruby-version:/ .go-version:/ .terraform-version:/";

impl Prover<'_> {
    /// The name of the program that `spelled` runs, unless it is not one of this machine's.
    pub(super) fn installed<'w>(&self, spelled: &'w str, scope: &Scope) -> Proven<Option<&'w str>> {
        let cwd = scope.cwd()?;
        if let Some(helper) = HELPERS.split(' ').find_map(|name| self.own_program(name, cwd)) {
            return Err(self.shadowed(&helper));
        }
        if let Some((directory, name)) = spelled.rsplit_once('/') {
            return Ok(if among(SYSTEM_DIRECTORIES, directory) { Some(name) } else { None });
        }
        match self.own_program(spelled, cwd) {
            None => Ok(Some(spelled)),
            // Whoever lists `pytest` means the one in the environment that they have activated.
            Some(file) if file.with_file_name("../pyvenv.cfg").is_file() => Ok(None),
            Some(file) => Err(self.shadowed(&file)),
        }
    }

    /// The file that `PATH` gives for `name`, if the project has a say in it.
    fn own_program(&self, name: &str, cwd: &Path) -> Option<PathBuf> {
        let file = lookup::find(self.host.var("PATH")?, name, cwd)?;
        let places = [path::resolve_parent(&file), path::resolve(&file)];
        let top = files::repository_root(self.project).unwrap_or(self.project);
        let top = if self.host.home().starts_with(top) { self.project } else { top };
        let is_own = places.iter().any(|place| place.starts_with(top));
        if is_own { Some(file) } else { None }
    }

    fn shadowed(&self, file: &Path) -> Doubt {
        Doubt(format!("PATH leads to the project's own {}", self.host.shorten(file)))
    }

    /// Looks for the files with which a project makes this program run or reach something.
    pub(super) fn check_settings(
        &self,
        program: &str,
        section: &Section,
        cwd: &Path,
    ) -> Proven<()> {
        let shimmed = if section.has("shimmed") { VERSION_FILES } else { "" };
        let (cwd, home) = (path::resolve(cwd), path::resolve(self.host.home()));
        // What lies in the home directory or above it is the user's own.
        for dir in cwd.ancestors().take_while(|dir| !home.starts_with(dir)) {
            for entry in section.unless().chain(shimmed.split_ascii_whitespace()) {
                let (name, words) = entry.split_once(':').unwrap_or((entry, ""));
                let file = dir.join(name);
                if file.symlink_metadata().is_ok() && (words.is_empty() || may_hold(&file, words)) {
                    let file = self.host.shorten(&file);
                    return Err(Doubt(format!(
                        "{file} can change what `{program}` runs or reaches"
                    )));
                }
            }
        }
        Ok(())
    }
}

/// Whether a file may hold one of `words`, also spelled with an escape.
pub(super) fn may_hold(file: &Path, words: &str) -> bool {
    let Ok(bytes) = files::read(file, SETTINGS_BYTES) else { return true };
    let text = encoding::decode(&bytes).to_lowercase();
    words.split(',').chain(["\\u", "\\x"]).any(|word| text.contains(word))
}
