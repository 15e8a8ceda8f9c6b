//! `isolation: sandboxed`, and whether an agent's shell calls are bound by the kernel.

use std::ffi::OsString;
use std::io;
use std::path::Path;

use crate::gate::Gate;
use crate::harness::Harness;
use crate::harness::shell::{ShellSetting, names_weave};
use crate::sandbox;
use crate::system::Host;

/// Why the shell calls of `harness` in `project` are not bound; `None` if they are.
pub(crate) fn gap(harness: &Harness, host: &Host, project: &Path) -> Option<String> {
    let Some(setting) = ShellSetting::of(harness) else {
        return Some(format!("weave cannot confine {}", harness.name));
    };
    let is_set =
        setting.values(harness, host, project).next().is_some_and(|it| names_weave(&it.value));
    match sandbox::check() {
        Err(cause) => Some(cause.to_string()),
        Ok(()) if is_set => None,
        Ok(()) => Some(format!("run `weave init --agent {} --confine`", harness.id)),
    }
}

/// The words that put a program under the same bounds as the shell calls of `harness`; none if
/// those have none. The agent may have written what the program runs, and nobody is asked.
pub(crate) fn launcher(gate: &Gate, harness: &Harness) -> io::Result<Vec<OsString>> {
    if gap(harness, gate.host(), gate.project()).is_some() {
        return Ok(Vec::new());
    }
    let (weave, project) = (std::env::current_exe()?.into(), gate.project().into());
    Ok(vec![weave, "exec".into(), "--unattended".into(), "--project".into(), project, "--".into()])
}

/// What to tell the user, if a policy asks for a sandbox and `harness` has none.
pub(crate) fn unmet(gate: &Gate, harness: &Harness) -> Option<String> {
    let layer = gate.layers().iter().find(|layer| layer.policy.wants_sandbox())?;
    let gap = gap(harness, gate.host(), gate.project())?;
    let policy = gate.host().shorten(&layer.path);
    Some(format!(
        "{policy} asks for `isolation: sandboxed`, but shell calls are not confined: {gap}"
    ))
}
