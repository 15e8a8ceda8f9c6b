//! Launches an installed hook as its harness would, with a call that must be denied.

use std::fs::{self, File};
use std::io;
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::harness::Reply;
use crate::harness::setup::HookShell;
use crate::install::{Installed, Site};
use crate::model::{Answer, EventKind};
use crate::system::limits::hook::PROBE_SECONDS;
use crate::system::platform;

/// A policy of its own, so that the result does not depend on the user's.
const POLICY: &str =
    "---\nward: \"1.0\"\n---\n## Capabilities\ndeny: [shell_exec]\ndefault: allow\n";

/// The error says what happened in place of a deny.
pub(super) fn run(hook: &Installed) -> Result<(), String> {
    let Site { harness, installer, .. } = hook.site;
    let mut command = match (&hook.command, &hook.program) {
        (Some((line, HookShell::Posix)), _) => platform::posix_shell(line),
        (Some((line, HookShell::PowerShell)), _) => platform::powershell(line),
        (Some((line, HookShell::Cmd | HookShell::Any)), _) => platform::system_shell(line),
        (None, Some(program)) => {
            let mut command = Command::new(program);
            command.args(["hook", EventKind::PreToolUse.name(), "--agent", harness.id]);
            command
        }
        (None, None) => return Err("nothing runs before a tool call".to_owned()),
    };
    let payload = harness.shell_payload("echo weave doctor", &installer.project);
    let got = launch(command.current_dir(&installer.project), &payload)
        .map_err(|error| format!("it could not be run: {error}"))?;

    let wanted = harness.encode(&payload, Answer::deny("WARD: any reason".to_owned()));
    let explained = got.stdout.contains("WARD:") || got.stderr.contains("WARD:");
    let denies = match serde_json::from_str(&wanted.stdout) {
        Ok(wanted) => serde_json::from_str(&got.stdout).is_ok_and(|got| has_shape(&got, &wanted)),
        // This harness reads only the exit status.
        Err(_) => true,
    };
    if explained && denies && got.code == wanted.code {
        return Ok(());
    }
    let said = got.stderr.lines().chain(got.stdout.lines()).next().unwrap_or("no output");
    Err(format!("exit status {}, {}", got.code, said.chars().take(200).collect::<String>()))
}

/// Whether `got` has all that `wanted` has, with any reason in place of its reason.
fn has_shape(got: &Value, wanted: &Value) -> bool {
    match wanted {
        Value::Object(fields) => fields
            .iter()
            .all(|(key, wanted)| got.get(key).is_some_and(|got| has_shape(got, wanted))),
        Value::String(reason) if reason.starts_with("WARD:") => got.is_string(),
        _ => got == wanted,
    }
}

/// Files stand in for pipes, which a command that hangs could keep open.
fn launch(command: &mut Command, payload: &Value) -> io::Result<Reply> {
    let dir = tempfile::tempdir()?;
    let [policy, stdin, stdout, stderr] =
        ["WARD.md", "in", "out", "err"].map(|name| dir.path().join(name));
    fs::write(&policy, POLICY)?;
    fs::write(&stdin, payload.to_string())?;
    let mut child = command
        .env("WEAVE_WARD_PATH", &policy)
        .env("WEAVE_DRY_RUN", "1")
        .env_remove("WEAVE_DISABLE")
        .stdin(File::open(&stdin)?)
        .stdout(File::create(&stdout)?)
        .stderr(File::create(&stderr)?)
        .spawn()?;
    let deadline = Instant::now() + Duration::from_secs(PROBE_SECONDS.most() as u64);
    while child.try_wait()?.is_none() {
        if Instant::now() >= deadline {
            child.kill()?;
            child.wait()?;
            return Err(io::Error::other(PROBE_SECONDS.exceeded()));
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    let text = |path| fs::read(path).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    let code = child.wait()?.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(u8::MAX);
    Ok(Reply { stdout: text(&stdout)?, stderr: text(&stderr)?, code })
}
