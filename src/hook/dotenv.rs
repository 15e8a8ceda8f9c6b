//! Some harnesses copy a `.env` file into their hooks' environment, and an agent may write one.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::gate::Gate;
use crate::harness::Harness;
use crate::system::limits::hook::SETTINGS_BYTES;
use crate::system::{Host, files, path};

/// Besides `WEAVE_*`, these move a policy, the state, or what counts as a scratch directory.
const MOVERS: [&str; 4] = ["XDG_CONFIG_HOME", "XDG_STATE_HOME", "CLAUDE_CONFIG_DIR", "TMPDIR"];

/// `host` without the variables that steer weave and may have come from such a file.
pub(crate) fn screened(host: &Host, harness: &Harness, project: &Path) -> Host {
    let mut screened = host.clone();
    let steers = |name: &&str| name.starts_with("WEAVE_") || MOVERS.contains(name);
    for name in host.var_names().filter(steers) {
        let Some(value) = screened.var(name) else { continue };
        let source = env_files(host, harness, project).find(|file| may_set(file, name, value));
        let Some(file) = source else { continue };
        // The value may be the user's own, repeated in the file to make weave drop a policy.
        let without = screened.clone().with_var(name, "");
        let policies = |host| {
            let gate = Gate::discover(host, project, None);
            gate.layers().iter().filter(|layer| layer.extended.is_none()).count()
        };
        if policies(&without) >= policies(&screened) {
            screened = without;
            screened.ignored.push((name.to_owned(), file));
        }
    }
    screened
}

fn env_files(host: &Host, harness: &Harness, project: &Path) -> impl Iterator<Item = PathBuf> {
    let in_dir = move |dir| harness.env_files.iter().map(move |it| harness.locate(it, host, dir));
    project.ancestors().flat_map(in_dir).map(|file| path::normalize(&file))
}

/// Each harness has its own syntax, so only a plainly different value clears a file.
fn may_set(file: &Path, name: &str, value: &str) -> bool {
    let bytes = match files::read(file, SETTINGS_BYTES) {
        Ok(bytes) => bytes,
        Err(error) if error.kind() == ErrorKind::FileTooLarge => return true,
        // A secret manager's pipe cannot be read twice, and is no reason to move the state.
        Err(_) => return name.starts_with("WEAVE_") && file.exists() && !file.is_dir(),
    };
    // The harnesses read it as UTF-8, whatever its first bytes say.
    let text = String::from_utf8_lossy(&bytes);
    text.split(['\n', '\r', '\u{2028}', '\u{2029}']).any(|line| {
        let line = line.split('#').next().unwrap_or(line);
        let (keys, written) = line.split_once(['=', ':']).unwrap_or((line, ""));
        let written = written.trim_matches(|c: char| !c.is_alphanumeric());
        let is_unclear = line.contains(['$', '\\']) || written.contains(['"', '\'']);
        let mut keys = keys.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        keys.any(|key| key == name) && (value.contains(written) || is_unclear)
    })
}
