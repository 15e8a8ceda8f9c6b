//! Checks, trust and notes. util-linux's `script` supplies the terminal.
#![cfg(target_os = "linux")]

mod edits;
mod notes;
mod reading;
mod trust;
mod turns;
mod unruly;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::{Value, json};

use crate::world::{Run, WEAVE, World, ward};

/// Logs its directory and arguments, and fails on a file that holds `BAD`.
const LINT: &str = "#!/bin/sh\n{ printf '%s' \"${PWD#$HOME/}\"; printf '|%s' \"$@\"; echo; } >> ~/ran\n\
                    ! grep -rH BAD \"$@\"\n";
const AFTER_EDIT: &str =
    "## X-Weave-Checks\nafterEdit:\n  - run: ~/lint {files}\n    paths: [\"**/*.py\"]\n";
const USER_POLICY: &str = ".config/weave/WARD.md";

/// A repository with one commit, and `~/lint`.
fn repository() -> World {
    let world = outside_git();
    sh(&world, "git init -q -b main && git add -A && git commit -qm start");
    world
}

fn outside_git() -> World {
    let world = World::new();
    world.write(".gitconfig", "[user]\nname = dev\nemail = dev@example.com\n");
    world.write("project/src/a.py", "fine\n");
    world.write("project/.gitignore", "dist/\n");
    fs::set_permissions(world.write("lint", LINT), fs::Permissions::from_mode(0o755)).unwrap();
    world
}

/// A repository under a policy that needs no trust.
fn under(policy: &str) -> World {
    let world = repository();
    world.write(USER_POLICY, ward(policy));
    world
}

fn after_edit(run: &str) -> World {
    under(&format!("## X-Weave-Checks\nafterEdit:\n  - run: {run}\n"))
}

fn sh(world: &World, line: &str) {
    let run = Run::of(world.command("sh").args(["-c", line]), "");
    assert_eq!(run.code, 0, "{run:?}");
}

fn trust(world: &World, typed: &str) -> Run {
    let command = format!("'{WEAVE}' trust");
    Run::of(world.command("script").args(["-qec", &command, "/dev/null"]), typed)
}

/// The runs of `~/lint` since the last look.
fn runs(world: &World) -> Vec<String> {
    let log = fs::read_to_string(world.home.join("ran")).unwrap_or_default();
    world.write("ran", "");
    log.lines().map(str::to_owned).collect()
}

/// What one or more replies gave each side.
#[derive(Debug, Default)]
struct Heard {
    model: String,
    user: String,
    /// A call was denied, or a turn may not end.
    is_stopped: bool,
}

impl Heard {
    fn of(run: &Run) -> Self {
        let is_denied = run.decision() == "deny";
        let reply: Value = serde_json::from_str(&run.stdout).unwrap_or_default();
        let text = |pointer| reply.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
        let for_model = [
            "/hookSpecificOutput/additionalContext",
            "/hookSpecificOutput/permissionDecisionReason",
            "/reason",
        ];
        Self {
            model: for_model.map(text).concat(),
            user: text("/systemMessage").to_owned(),
            is_stopped: is_denied || reply["decision"] == "block",
        }
    }

    fn and(self, later: Self) -> Self {
        Self { model: self.model + &later.model, user: self.user + &later.user, ..later }
    }
}

/// One conversation in Claude Code.
struct Agent<'w> {
    world: &'w World,
    /// In every payload.
    fields: Value,
}

fn new_id() -> String {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    format!("id{}", NEXT.fetch_add(1, Ordering::Relaxed))
}

impl<'w> Agent<'w> {
    fn new(world: &'w World) -> Self {
        let fields =
            json!({ "session_id": new_id(), "cwd": world.project, "permission_mode": "default" });
        Self { world, fields }
    }

    fn subagent(&self) -> Self {
        let mut fields = self.fields.clone();
        fields["agent_id"] = new_id().into();
        Self { world: self.world, fields }
    }

    fn payload(&self, name: &str, more: &Value) -> String {
        let mut payload = self.fields.clone();
        payload["hook_event_name"] = name.into();
        payload.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        payload.to_string()
    }

    fn event(&self, name: &str, more: &Value) -> Heard {
        Heard::of(&self.world.weave_with_input(&["hook"], self.payload(name, more)))
    }

    fn start(&self, source: &str) -> Heard {
        self.event("SessionStart", &json!({ "source": source }))
    }

    fn prompt(&self, text: &str) -> Heard {
        self.event("UserPromptSubmit", &json!({ "prompt": text }))
    }

    fn stop(&self, again: bool) -> Heard {
        self.event("Stop", &json!({ "stop_hook_active": again }))
    }

    /// Unless the call is denied, does its `work`, which says whether it succeeded.
    fn call(&self, tool: &str, input: Value, work: impl FnOnce() -> bool) -> Heard {
        let mut call = json!({ "tool_name": tool, "tool_input": input, "tool_use_id": new_id() });
        let before = self.event("PreToolUse", &call);
        if before.is_stopped {
            return before;
        }
        if work() {
            return before.and(self.event("PostToolUse", &call));
        }
        call["error"] = "It failed.".into();
        before.and(self.event("PostToolUseFailure", &call))
    }

    fn write(&self, name: &str, content: &str) -> Heard {
        let input = json!({ "file_path": self.world.project.join(name), "content": content });
        self.call("Write", input, || self.world.write(&format!("project/{name}"), content).exists())
    }

    fn read(&self, name: &str) -> Heard {
        self.call("Read", json!({ "file_path": name }), || true)
    }

    fn shell(&self, command: &str) -> Heard {
        self.running(command, command)
    }

    /// A program that weave cannot see into, and that does what `line` does.
    fn unseen(&self, line: &str) -> Heard {
        self.running("some-generator", line)
    }

    fn running(&self, command: &str, line: &str) -> Heard {
        let work = || Run::of(self.world.command("bash").args(["-c", line]), "").code == 0;
        self.call("Bash", json!({ "command": command }), work)
    }
}
