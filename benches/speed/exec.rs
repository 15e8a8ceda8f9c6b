//! What `weave exec` costs under the default policy, beside bubblewrap, which judges nothing.

use std::fs;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use crate::timer::{median, once};
use crate::world::{WEAVE, World};

/// With a plain `--bind`, which costs the same, a build cannot open `/dev/null`.
const WRAPPERS: [&[&str]; 3] = [&[], &["bwrap", "--dev-bind", "/", "/"], &[WEAVE, "exec", "--"]];
const CRATES: usize = 8;
const FUNCTIONS: usize = 20;

pub fn report() {
    let world = crate::scale::repository();
    let toolchain = Path::new(env!("CARGO")).parent().unwrap().display();
    let world = world.with_var("PATH", format!("{toolchain}:/usr/local/bin:/usr/bin:/bin"));
    world.write(".cargo/config.toml", "");
    write_workspace(&world);
    let clean = || drop(fs::remove_dir_all(world.project.join("crates/target")));
    let build = "cargo build -q --offline --manifest-path crates/Cargo.toml";

    println!(
        "{:<28}{:>10}{:>12}{:>12}{:>8}",
        "median time", "alone", "bubblewrap", "weave exec", "ratio"
    );
    compare(&world, "true", "true", 501, || ());
    compare(&world, "a clean cargo build", build, 11, clean);
    compare(&world, "find, 50,000 files", "find packages -name f4242.ts", 11, || ());
    compare(&world, "grep -r, 50,000 files", "grep -r a4242 packages", 11, || ());
}

/// The wrappers take turns, so that a change in the machine's load meets them all.
fn compare(world: &World, label: &str, line: &str, rounds: usize, prepare: impl Fn()) {
    let mut samples = WRAPPERS.map(|_| Vec::new());
    for _ in 0..rounds {
        for (wrapper, samples) in WRAPPERS.iter().zip(&mut samples) {
            prepare();
            let words: Vec<_> = wrapper.iter().copied().chain(line.split(' ')).collect();
            samples.extend(time(world, &words));
        }
    }
    let [alone, bubblewrap, weave] = samples;
    let (alone, weave) = (median(alone), median(weave));
    let bubblewrap = if bubblewrap.is_empty() {
        "none".to_owned()
    } else {
        format!("{:.2?}", median(bubblewrap))
    };
    let ratio = weave.div_duration_f64(alone);
    println!("{label:<28}{alone:>10.2?}{bubblewrap:>12}{weave:>12.2?}{ratio:>7.2}x");
}

/// `None` if the program is not installed.
fn time(world: &World, words: &[&str]) -> Option<Duration> {
    let mut command = world.command(words[0]);
    command.args(&words[1..]).stdin(Stdio::null());
    let mut output = None;
    let time = once(|| output = command.output().ok());
    let output = output?;
    assert!(output.status.success() && output.stderr.is_empty(), "{words:?}: {output:?}");
    Some(time)
}

/// A program and the libraries that it needs, none of which has to be fetched.
fn write_workspace(world: &World) {
    let package = |name: &str| format!("[package]\nname = '{name}'\nedition = '2021'\n");
    let function = |n| {
        format!(
            "pub fn f{n}(mut v: Vec<u32>) -> String {{ v.sort_by_key(|x| x ^ {n}); format!(\"{{v:?}}\") }}\n"
        )
    };
    let mut manifest = package("program") + "[workspace]\n[dependencies]\n";
    let mut calls = String::new();
    for name in (0..CRATES).map(|n| format!("part{n}")) {
        world.write(&format!("project/crates/{name}/Cargo.toml"), package(&name));
        let source: String = (0..FUNCTIONS).map(function).collect();
        world.write(&format!("project/crates/{name}/src/lib.rs"), source);
        manifest += &format!("{name}.path = '{name}'\n");
        calls += &format!("{name}::f0(vec![]);");
    }
    world.write("project/crates/Cargo.toml", manifest);
    world.write("project/crates/src/main.rs", format!("fn main() {{ {calls} }}\n"));
}
