//! The whole hook process, log line included, against a program that does nothing and a peer.

use std::env;
use std::time::Duration;

use serde_json::json;

use crate::samples::{PIPELINE, policies};
use crate::timer::{median, once};
use crate::world::{Run, WEAVE, World};

const NOTHING: &[&str] = &["/bin/true"];
const HOOK: &[&str] = &[WEAVE, "hook"];
/// From npm. It has rules of its own and reads no WARD.md.
const PEER: &[&str] = &["cc-safety-net", "hook", "--coding-cli"];

pub fn report() {
    println!(
        "{:<36}{:>10}{:>12}{:>8}{:>14}",
        "Hook process, median time", "hook", NOTHING[0], "ratio", "peak memory"
    );
    for (name, policy) in policies() {
        compare(name, &World::furnished().with_policy(policy), HOOK, 300);
    }
    let path = env::var_os("PATH").unwrap_or_default();
    if env::split_paths(&path).any(|dir| dir.join(PEER[0]).is_file()) {
        compare(PEER[0], &World::furnished().with_var("PATH", path), PEER, 40);
    } else {
        println!("{} is not on PATH", PEER[0]);
    }
    saves();
}

/// Calls that save a file whose content the store has not seen.
fn saves() {
    let world = World::furnished();
    assert_eq!(world.weave(&["policy", "init"]).code, 0);
    let edit = world.payload("Edit", json!({ "file_path": "draft.bin" }));
    let remove = world.payload("Bash", json!({ "command": "rm draft.bin" }));
    for (label, payload, size, rounds) in [
        ("saving: Edit of 10 KiB", edit, 10 << 10, 100),
        ("saving: rm of 100 MiB", remove, 100 << 20, 3),
    ] {
        let input = payload.to_string();
        let renew = |round: u8| world.write("project/draft.bin", vec![round; size]);
        let (floor, times): (Vec<Duration>, Vec<Duration>) = (1..=rounds)
            .map(|round| {
                renew(round);
                let hook = || assert_eq!(run(&world, HOOK, &input).decision(), "allow");
                (once(|| run(&world, NOTHING, &input)), once(hook))
            })
            .unzip();
        renew(0);
        row(label, median(times), median(floor), peak_memory(&world, HOOK, &input));
    }
}

fn row(label: &str, time: Duration, floor: Duration, memory: Option<f64>) {
    let ratio = time.div_duration_f64(floor);
    let memory = memory.map_or("no GNU time".to_owned(), |kib| format!("{:.1} MiB", kib / 1024.0));
    println!("{label:<36}{time:>10.2?}{floor:>12.2?}{ratio:>7.1}x{memory:>14}");
}

fn compare(name: &str, world: &World, hook: &[&str], rounds: usize) {
    let read = |file| world.payload("Read", json!({ "file_path": world.project.join(file) }));
    let shell = world.payload("Bash", json!({ "command": PIPELINE }));
    assert_eq!(run(world, hook, &read(".env").to_string()).decision(), "deny", "{name}");

    for (label, mut payload) in [("Read", read("README.md")), ("Bash pipeline", shell)] {
        assert_eq!(run(world, hook, &payload.to_string()).decision(), "allow", "{name}");
        // In turns, so that a change in the machine's load hits both alike.
        let (floor, times): (Vec<Duration>, Vec<Duration>) = (0..rounds)
            .map(|round| {
                // A repeated id would be taken for one call that two hooks saw.
                payload["tool_use_id"] = format!("{label} {round}").into();
                let input = payload.to_string();
                (once(|| run(world, NOTHING, &input)), once(|| run(world, hook, &input)))
            })
            .unzip();
        let memory = peak_memory(world, hook, &payload.to_string());
        row(&format!("{name}: {label}"), median(times), median(floor), memory);
    }
}

fn run(world: &World, argv: &[&str], input: &str) -> Run {
    Run::of(world.command(argv[0]).args(&argv[1..]), input)
}

/// In KiB. A child of this process would inherit its peak, so a small program starts the hook.
fn peak_memory(world: &World, hook: &[&str], input: &str) -> Option<f64> {
    let timed = run(world, &[&["env", "time", "--format=%M"], hook].concat(), input);
    timed.stderr.lines().last()?.parse().ok()
}
