//! Whether the hook could write its log, state and saves. The trial leaves nothing behind.

use std::fs;

use super::Diagnosis;
use crate::gate::Gate;
use crate::state::log;
use crate::system::Host;
use crate::undo::{Settings, Store};

pub(crate) fn fault(host: &Host) -> Option<Diagnosis> {
    let log = log::path(host);
    // The hook makes the directories that are missing.
    let root = log.ancestors().skip(1).find(|dir| dir.symlink_metadata().is_ok())?;
    let mut trials = vec![(root.to_owned(), log::try_writing(root))];
    if log.symlink_metadata().is_ok() {
        trials.push((log.clone(), log::check_writable(host)));
    }
    for entry in fs::read_dir(log.parent()?).into_iter().flatten().flatten() {
        // Each kind of state has a directory, and only the logs and locks have an extension.
        if entry.path().extension().is_none() {
            trials.push((entry.path(), log::try_writing(&entry.path())));
        }
    }
    let (path, error) = trials.into_iter().find_map(|(path, trial)| Some((path, trial.err()?)))?;
    let path = host.shorten(&path);
    let what = "the log or state cannot be written, so calls go unrecorded or uncounted";
    let fix = format!("Make {path} writable, or move it away.");
    Some(Diagnosis::fault(format!("{what}: {path}: {error}"), fix))
}

/// What keeps the undo store from taking saves, or from letting them go.
pub(crate) fn undo(gate: &Gate) -> Vec<Diagnosis> {
    let (host, mut findings) = (gate.host(), Vec::new());
    if let Err(error) = Settings::read(host) {
        let message = format!("no old save is deleted while the settings are broken: {error}");
        findings.push(Diagnosis::warning(message, "Mend or remove the file."));
    }
    if gate.layers().iter().any(|layer| layer.policy.saves())
        && let Some(dir) = Store::new(host).unwritable_dir()
    {
        let dir = host.shorten(&dir);
        let message = format!("nothing is saved for `weave undo`, since {dir} cannot be written");
        findings.push(Diagnosis::fault(message, format!("Make {dir} a writable directory.")));
    }
    findings
}
