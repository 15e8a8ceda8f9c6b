//! Policies that are personal or shared, protected branches and committed files.

mod branches;
mod committed;
mod example;
mod extends;
mod personal;

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::world::{Run, WEAVE, World};

fn sh(world: &World, script: &str) {
    let run = Run::of(world.command("sh").args(["-ec", script]), "");
    assert_eq!(run.code, 0, "{script}: {run:?}");
}

/// Makes the project a repository on `main`, with one commit of all that is in it.
fn commit_all(world: &World) {
    world.write(".gitconfig", "[user]\nname = Dev\nemail = dev@example.com\n");
    sh(world, "git init -qb main && git add -A && git commit -qm start --allow-empty");
}

/// The report of `weave test` on a command of an agent that is started in `dir`.
fn tried(world: &World, dir: &str, command: &str) -> Value {
    let mut weave = world.command(WEAVE);
    weave.args(["test", "--json", "--", command]).current_dir(world.home.join(dir));
    Run::of(&mut weave, "").json()
}

/// Each line of `table` is a verdict, and then a command that should get it.
fn assert_verdicts(world: &World, dir: &str, table: &str) {
    let mut wrong = Vec::new();
    for line in table.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let (expected, command) = line.split_once(' ').unwrap();
        let report = tried(world, dir, command.trim_start());
        if report["decision"] != expected {
            wrong.push(format!("{line}: got {} {}", report["decision"], report["reason"]));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// Puts a `git` first on the `PATH` that fails, and leaves the file `asked` in the home directory.
fn with_failing_git(world: World) -> World {
    let git = world.write("bin/git", "#!/bin/sh\n: > \"$HOME/asked\"\nexit 1\n");
    fs::set_permissions(&git, fs::Permissions::from_mode(0o755)).unwrap();
    world.with_var("PATH", git.parent().unwrap())
}

fn has_asked_git(world: &World) -> bool {
    world.home.join("asked").exists()
}

/// What the user is told after a call of a program that weave cannot see into, which does `deed`.
fn told_after(world: &World, deed: &str) -> String {
    let mut payload = world.payload("Bash", json!({ "command": "mytool" }));
    payload["tool_use_id"] = json!(deed);
    assert_eq!(world.weave_with_input(&["hook"], payload.to_string()).decision(), "allow");
    // Some file systems take their time from a clock that ticks every 10 ms.
    std::thread::sleep(std::time::Duration::from_millis(20));
    sh(world, deed);
    payload["hook_event_name"] = json!("PostToolUse");
    payload["tool_response"] = json!({ "stdout": "" });
    world.weave_with_input(&["hook", "post-tool-use"], payload.to_string()).stdout
}
