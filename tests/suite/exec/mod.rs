//! `weave exec`: what the policies let a running command do, and how a harness is set up for it.

#![cfg(target_os = "linux")]

mod command;
mod differential;
mod git;
mod harnesses;
mod kernel;
mod masking;
mod network;
mod process;
mod rules;
mod users;
mod work;

use std::time::{Duration, Instant};

use crate::world::{Run, World};

const SECRET: &str = "kept-out-of-sight";
/// Runs its standard input, of which weave can know nothing.
const OPAQUE: &str = r#"IFS= read -r -d '' hidden; eval "$hidden""#;

/// Runs `line` so that only the kernel sees what it does.
fn hidden(world: &World, line: &str) -> Run {
    after(world, ":", line)
}

/// The same, in one command with a part that weave does see.
fn after(world: &World, shown: &str, line: &str) -> Run {
    world.weave_with_input(&["exec", "-c", &format!("{shown}; {OPAQUE}")], line)
}

fn shown(world: &World, line: &str) -> Run {
    world.weave(&["exec", "-c", line])
}

/// Runs a line with no weave around it.
fn prepare(world: &World, line: &str) {
    let run = Run::of(world.command("bash").args(["-ec", line]), "");
    assert_eq!(run.code, 0, "{run:?}");
}

/// The furnished home under the default policy, with a secret in `.env` and in the SSH key.
fn coding() -> World {
    let world = World::furnished();
    world.weave(&["policy", "init"]);
    world.write("project/.env", format!("PORT=8000\nAPI_KEY={SECRET}\n"));
    world.write(".ssh/id_rsa", format!("{SECRET}\n"));
    world
}

/// For what a process does that is no child of the test.
#[track_caller]
fn wait_until(holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(60), "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn refusals(run: &Run) -> Vec<&str> {
    run.stderr.lines().filter(|line| line.starts_with("WARD: refused:")).collect()
}

#[track_caller]
fn assert_passes(run: &Run) {
    assert!(run.code == 0 && refusals(run).is_empty(), "{run:?}");
}

#[track_caller]
fn assert_refused(run: &Run, words: &str) {
    assert!(refusals(run).iter().any(|line| line.contains(words)), "no {words} in {run:?}");
}
