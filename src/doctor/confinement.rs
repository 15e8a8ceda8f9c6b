//! Whether a harness's shell calls go through `weave exec`, and whether that then holds.

use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use super::Diagnosis;
use crate::confine::isolation;
use crate::harness::shell::{ShellSetting, names_weave};
use crate::install::Installed;
use crate::sandbox;
use crate::system::platform;

const POLICY: &str =
    "---\nward: \"1.0\"\n---\n## Filesystem\ndeny:\n  - read: ./WARD.md\ndefault: allow\n";
/// The file's name arrives on standard input, so only the kernel can refuse it.
const HIDDEN_READ: &str = "read -r name; : < \"$name\"";

impl Installed<'_> {
    /// Whether the kernel binds this harness's shell calls in the project.
    pub(crate) fn is_confined(&self) -> bool {
        let installer = self.site.installer;
        isolation::gap(self.site.harness, &installer.host, &installer.project).is_none()
    }

    /// What keeps a setting of `--confine` from working.
    pub(super) fn confinement_fault(&self) -> Option<Diagnosis> {
        let (harness, installer) = (self.site.harness, self.site.installer);
        let setting = ShellSetting::of(harness)?;
        let mut values = setting.values(harness, &installer.host, &installer.project);
        let last = values.next()?;
        let (key, source) = (setting.key, last.source(&installer.host));
        if !names_weave(&last.value) {
            values.find(|earlier| names_weave(&earlier.value))?;
            let message = format!("shell calls are not confined: {key} is overridden in {source}");
            return Some(Diagnosis::fault(message, format!("Take {key} out of {source}.")));
        }
        if !platform::is_executable(Path::new(&last.value)) {
            let message = format!("every shell call fails: {key} names a binary that is missing");
            return Some(Diagnosis::fault(message, self.init(" --confine")));
        }
        let message = format!("every shell call fails: {}", sandbox::check().err()?);
        let fix = "Run `weave disable`, and then `weave init` without --confine.";
        Some(Diagnosis::fault(message, fix))
    }

    /// Has this weave bind a read that must be refused. Inside `weave exec` that cannot be tried.
    pub(super) fn confinement_probe(&self) -> Option<Diagnosis> {
        if !self.is_confined() || sandbox::is_bound() {
            return None;
        }
        let said = match hidden_read(self.site.installer.running()) {
            Ok(said) if said.contains("WARD: refused") => return None,
            Ok(said) => said.lines().next().unwrap_or("no output").to_owned(),
            Err(error) => error.to_string(),
        };
        let message = format!("`weave exec` did not refuse a forbidden read: {said}");
        Some(Diagnosis::fault(message, "Try `weave exec -- true` to see the cause."))
    }
}

/// What `weave exec` says, with a policy and a log of its own.
fn hidden_read(weave: &Path) -> io::Result<String> {
    let dir = tempfile::tempdir()?;
    std::fs::write(dir.path().join("WARD.md"), POLICY)?;
    let mut command = Command::new(weave);
    command.args(["exec", "-c", HIDDEN_READ]).current_dir(&dir).env_clear().env("HOME", dir.path());
    let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    if let Some(mut input) = child.stdin.take() {
        // If weave has already given up, its output says why.
        let _ = input.write_all(b"WARD.md\n");
    }
    Ok(String::from_utf8_lossy(&child.wait_with_output()?.stderr).into_owned())
}
