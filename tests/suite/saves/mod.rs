//! What is saved before a call and at a prompt, and what it means if that fails. The commands here
//! really run, in a throwaway home.

mod calls;
mod checkpoints;
mod losses;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::world::{Run, World};

const NAMES_WORK_LOSS: &str = "## Capabilities\nrequireApproval: [work_loss]\ndefault: allow\n";

/// The bytes, or the target, and the mode of each file.
type Contents = BTreeMap<PathBuf, (Vec<u8>, u32)>;

/// The furnished project, with the coding preset committed.
fn world() -> World {
    let world = World::furnished();
    world.weave(&["policy", "init"]);
    sh(&world, "git add WARD.md; git commit -qm policy");
    world
}

pub fn sh(world: &World, script: &str) {
    let run = Run::of(world.command("bash").args(["-ec", script]), "");
    assert_eq!(run.code, 0, "{script}: {run:?}");
}

fn before(world: &World, tool: &str, input: Value) -> Run {
    world.weave_with_input(&["hook"], world.payload(tool, input).to_string())
}

fn before_shell(world: &World, command: &str) -> Run {
    before(world, "Bash", json!({ "command": command }))
}

/// Runs a command as an agent does whose user agrees to every ask. Returns the decision.
fn run(world: &World, command: &str) -> String {
    let decision = world.bash(command);
    if decision != "deny" {
        Run::of(world.command("bash").args(["-c", command]), "");
    }
    decision
}

fn prompt_with(world: &World, fields: Value) -> Run {
    let mut payload = json!({
        "session_id": "conversation",
        "cwd": world.project,
        "hook_event_name": "UserPromptSubmit",
        "prompt": "Go on",
    });
    payload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    world.weave_with_input(&["hook", "prompt-submit"], payload.to_string())
}

pub fn prompt(world: &World) -> Run {
    prompt_with(world, json!({}))
}

pub fn undo(world: &World, options: &[&str]) -> Run {
    world.weave(&[&["undo", "--yes"], options].concat())
}

fn has_store(world: &World) -> bool {
    world.home.join(".local/state/weave/undo").exists()
}

/// A file of zeros that takes no room on the disk.
fn sparse(world: &World, name: &str, size: u64) {
    File::options().write(true).open(world.write(name, "")).unwrap().set_len(size).unwrap();
}

/// Of these files, and of all in these directories.
fn contents(dir: &Path, names: &[&str]) -> Contents {
    let (mut all, mut open) =
        (Contents::new(), Vec::from_iter(names.iter().map(|it| dir.join(it))));
    while let Some(path) = open.pop() {
        let Ok(metadata) = path.symlink_metadata() else { continue };
        let bytes = if metadata.is_dir() {
            open.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
            continue;
        } else if metadata.is_symlink() {
            fs::read_link(&path).unwrap().into_os_string().into_vec()
        } else {
            fs::read(&path).unwrap()
        };
        all.insert(path, (bytes, metadata.mode()));
    }
    all
}
