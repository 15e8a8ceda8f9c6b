//! What the owner of a valid policy could do better.

use super::Diagnosis;
use crate::authoring::layout::{FENCES_FIX, UNFENCED};
use crate::gate::Gate;
use crate::policyset::Preset;
use crate::system::limits::policy::FILE_BYTES;
use crate::system::{encoding, files};

pub(crate) fn advice(gate: &Gate) -> Vec<Diagnosis> {
    let mut findings = Vec::new();
    for layer in gate.layers() {
        let Some(file) = layer.file() else { continue };
        let path = gate.host().shorten(file);
        // A file that cannot be read is reported as a broken policy.
        let Ok(bytes) = files::read(file, FILE_BYTES.most() as u64) else { continue };
        if let Some(preset) = Preset::superseding(&encoding::decode(&bytes)) {
            let name = preset.name();
            let message = format!(
                "{path} is an older `{name}` preset, unedited. The present one stops more \
                 accidents and fewer harmless calls"
            );
            let init = format!("weave policy init --preset {name}");
            let fix = format!("To take it, run `{init} --dry-run > {}`.", shell_word(&path));
            findings.push(Diagnosis::warning(message, fix));
        } else if let Some(line) = layer.policy.unfenced {
            findings.push(Diagnosis::warning(format!("{path}:{line}: {UNFENCED}"), FENCES_FIX));
        }
    }
    findings
}

/// A shortened path as one word of a command, with its `~` still expanded.
fn shell_word(path: &str) -> String {
    match path.strip_prefix("~/") {
        Some(rest) => format!("~/{}", shellwords::escape(rest)),
        None => shellwords::escape(path),
    }
}
