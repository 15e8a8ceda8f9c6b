//! `init`, `disable`, `status` and `doctor`.

mod doctor;
mod files;
mod lines;
#[cfg(target_os = "linux")]
mod managed;
#[cfg(unix)]
mod packaged;
mod round_trip;
mod upgrade;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::world::World;

const SETTINGS: &str = ".claude/settings.json";

/// Everything below `dir`, with the bytes of each file.
fn tree(dir: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let mut all = BTreeMap::new();
    for entry in fs::read_dir(dir).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            all.extend(tree(&path));
        }
        all.insert(path.clone(), fs::read(path).ok());
    }
    all
}

fn settings(world: &World, name: &str) -> Value {
    serde_json::from_str(&world.read(name)).unwrap()
}

/// Runs a weave command that has to succeed.
fn ok(world: &World, line: &str) -> String {
    let run = world.weave(&line.split(' ').collect::<Vec<_>>());
    assert_eq!(run.code, 0, "{line}: {run:?}");
    run.stdout
}

fn state(world: &World) -> Value {
    world.weave(&["status", "--json"]).json()["hooks"][0]["state"].clone()
}

fn edit(world: &World, name: &str, from: &str, to: &str) {
    let text = world.read(name);
    assert!(text.contains(from), "{from} is not in {text}");
    world.write(name, text.replacen(from, to, 1));
}

/// A world with weave on its `PATH`.
fn with_weave_on_path(world: World) -> World {
    let folder = Path::new(crate::world::WEAVE).parent().unwrap();
    world.with_var("PATH", format!("{}:/usr/bin:/bin", folder.display()))
}
