//! The undo store and `weave undo`. The commands here really run, in a throwaway home.

mod command;
mod damage;
#[cfg(target_os = "linux")]
mod faults;
mod guard;
mod property;
mod restore;
mod store;
mod turn;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::saves::{prompt, sh, undo};
use crate::world::{Run, World, ward};

/// The type and mode of each entry, and its bytes or target.
type Snapshot = BTreeMap<PathBuf, (u32, Vec<u8>)>;

const POLICY: &str =
    "## Capabilities\nrequireApproval: [work_loss]\ndefault: allow\n\n## X-Weave\nundo: true\n";

/// A project outside git, as `script` leaves it.
fn world(script: &str) -> World {
    let world = World::new().with_policy(ward(POLICY));
    sh(&world, script);
    world
}

/// One whose first commit holds what `script` made.
fn repository(script: &str) -> World {
    let world = world(script);
    world.write(
        ".gitconfig",
        "[user]\nname = dev\nemail = dev@localhost\n[protocol]\nallow = always",
    );
    sh(&world, "git init -q -b main; git add -A; git commit -qm start");
    world
}

/// Runs a command as an agent does. It has to pass unasked.
fn agent(world: &World, command: &str) {
    assert_eq!(world.bash(command), "allow", "{command}");
    sh(world, command);
}

fn shell_payload(world: &World, command: &str) -> String {
    world.payload("Bash", json!({ "command": command })).to_string()
}

#[track_caller]
fn restore(world: &World, options: &[&str]) -> Run {
    let run = undo(world, options);
    assert_eq!(run.code, 0, "{run:?}");
    run
}

/// Oldest first.
fn saves(world: &World) -> Vec<Value> {
    world.weave(&["undo", "--list", "--json"]).json()["saves"].as_array().unwrap().clone()
}

fn ids(world: &World) -> Vec<String> {
    saves(world).iter().map(|save| save["id"].as_str().unwrap().to_owned()).collect()
}

fn store(world: &World) -> PathBuf {
    world.home.join(".local/state/weave/undo/v1")
}

/// The files in one directory of the store, sorted.
fn stored(world: &World, area: &str) -> Vec<PathBuf> {
    let dir = store(world).join(area);
    snapshot(&dir).into_keys().map(|name| dir.join(name)).filter(|path| path.is_file()).collect()
}

/// Of all below `dir` but its own `.git`.
fn snapshot(dir: &Path) -> Snapshot {
    let (mut all, mut open) = (Snapshot::new(), vec![dir.to_owned()]);
    while let Some(parent) = open.pop() {
        for path in fs::read_dir(parent).unwrap().map(|entry| entry.unwrap().path()) {
            let metadata = path.symlink_metadata().unwrap();
            let bytes = if path == dir.join(".git") {
                continue;
            } else if metadata.is_symlink() {
                fs::read_link(&path).unwrap().into_os_string().into_vec()
            } else if metadata.is_file() {
                fs::read(&path).unwrap()
            } else {
                if metadata.is_dir() {
                    open.push(path.clone());
                }
                Vec::new()
            };
            all.insert(path.strip_prefix(dir).unwrap().to_owned(), (metadata.mode(), bytes));
        }
    }
    all
}

/// Makes the first `count` records a month old, and eviction due.
fn age(world: &World, count: usize) {
    for record in &stored(world, "saves")[..count] {
        let (time, kind) = record.file_name().unwrap().to_str().unwrap().split_once('.').unwrap();
        let earlier = time.parse::<u64>().unwrap() - 30 * 24 * 3600 * 1_000_000_000;
        fs::rename(record, record.with_file_name(format!("{earlier}.{kind}"))).unwrap();
    }
    fs::remove_file(store(world).join("tally")).unwrap();
}
