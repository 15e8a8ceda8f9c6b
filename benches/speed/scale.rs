//! The default policy in a repository of 50,000 files, against `git status`.

use std::time::Duration;
use std::{fs, thread};

use serde_json::json;

use crate::timer::{median, once};
use crate::world::{Run, World};

const FILES: usize = 50_000;
const ROUNDS: usize = 11;
const CALLS: [(&str, &str); 6] = [
    ("npm test 2>&1 | tail", "allow"),
    ("rm scratch.txt", "allow"),
    ("grep -rn a4242 .", "allow"),
    ("git ls-files '*.ts' | xargs wc -l", "allow"),
    ("rm -rf packages", "allow"),
    ("git reset --hard", "ask"),
];

pub fn report() {
    let world = repository();
    println!("{:<36}{:>10}{:>12}{:>8}", "50,000 files, median time", "hook", "git status", "ratio");
    for (command, verdict) in CALLS {
        assert_eq!(world.bash(command), verdict, "{command}");
        let payload = world.payload("Bash", json!({ "command": command })).to_string();
        compare(command, &world, &["hook"], &payload);
    }
    let prompt = json!({
        "session_id": "conversation",
        "cwd": world.project,
        "hook_event_name": "UserPromptSubmit",
        "prompt": "Go on",
    });
    compare("an unchanged checkpoint", &world, &["hook", "prompt-submit"], &prompt.to_string());
    fs::remove_file(world.project.join("scratch.txt")).unwrap();
    assert_eq!(world.weave(&["undo", "--turn", "--yes"]).code, 0);
}

fn compare(label: &str, world: &World, args: &[&str], payload: &str) {
    let hook = || world.weave_with_input(args, payload);
    let (status, times): (Vec<Duration>, Vec<Duration>) =
        (0..ROUNDS).map(|_| (once(|| git(world, "status -s")), once(hook))).unzip();
    let (status, time) = (median(status), median(times));
    let ratio = time.div_duration_f64(status);
    println!("{label:<36}{time:>10.1?}{status:>12.1?}{ratio:>7.2}x");
}

pub fn repository() -> World {
    let world = World::furnished();
    assert_eq!(world.weave(&["policy", "init"]).code, 0);
    for n in 0..FILES {
        let name = format!("project/packages/p{}/d{}/f{n}.ts", n / 500, n / 10 % 50);
        world.write(&name, format!("export const a{n} = {n};\n"));
    }
    // Git compares by content what was written in the same second as its index.
    thread::sleep(Duration::from_secs(1));
    git(&world, "add packages WARD.md");
    git(&world, "-c gc.auto=0 commit -qm packages");
    world
}

fn git(world: &World, words: &str) {
    let run = Run::of(world.command("git").args(words.split(' ')), "");
    assert_eq!(run.code, 0, "{run:?}");
}
