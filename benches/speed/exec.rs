//! What `weave exec` costs under the default policy, beside bubblewrap, which judges nothing.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::timer::{median, once};
use crate::world::{Run, WEAVE, World};

const BIND: &[&str] = &["bwrap", "--bind", "/", "/"];
/// With a plain `--bind`, a build cannot open `/dev/null`.
const BIND_DEVICES: &[&str] = &["bwrap", "--dev-bind", "/", "/"];
const CRATES: usize = 8;
const FUNCTIONS: usize = 20;

pub fn report() {
    println!(
        "{:<28}{:>10}{:>12}{:>12}{:>8}",
        "median time", "alone", "bubblewrap", "weave exec", "ratio"
    );
    let search_path = path().map(|dir| dir.to_str().unwrap()).join(":");
    // The large repository comes last, since writing it back to the disk disturbs what follows.
    let world = World::furnished().with_var("PATH", search_path);
    assert_eq!(world.weave(&["policy", "init"]).code, 0);
    compare(&world, "true", BIND, "true", 1001, || ());

    world.write(".cargo/config.toml", "");
    write_workspace(&world);
    let clean = || drop(fs::remove_dir_all(world.project.join("crates/target")));
    let build = "cargo build -q --offline --manifest-path crates/Cargo.toml";
    compare(&world, "a clean cargo build", BIND_DEVICES, build, 11, clean);

    let world = crate::scale::repository();
    compare(&world, "find, 50,000 files", BIND, "find packages -name f4242.ts", 11, || ());
    compare(&world, "grep -r, 50,000 files", BIND, "grep -r a4242 packages", 11, || ());
}

fn path() -> [&'static Path; 4] {
    let toolchain = Path::new(env!("CARGO")).parent().unwrap();
    [toolchain, "/usr/local/bin".as_ref(), "/usr/bin".as_ref(), "/bin".as_ref()]
}

fn installed(program: &str) -> Option<PathBuf> {
    path().into_iter().map(|dir| dir.join(program)).find(|file| file.exists())
}

/// The wrappers take turns, so that a change in the machine's load meets them all.
fn compare(
    world: &World,
    label: &str,
    bwrap: &[&str],
    line: &str,
    rounds: usize,
    prepare: impl Fn(),
) {
    let has_bubblewrap =
        installed("bwrap").is_some() && Run::of(&mut command(world, bwrap, "true"), "").code == 0;
    let wrappers: [&[&str]; 3] = [&[], bwrap, &[WEAVE, "exec", "--"]];
    let mut samples = wrappers.map(|_| Vec::new());
    for _ in 0..rounds {
        for (wrapper, samples) in wrappers.into_iter().zip(&mut samples) {
            if wrapper != bwrap || has_bubblewrap {
                prepare();
                samples.push(time(command(world, wrapper, line)));
            }
        }
    }
    let [alone, bubblewrap, weave] = samples;
    let (alone, weave) = (median(alone), median(weave));
    let bubblewrap =
        if has_bubblewrap { format!("{:.2?}", median(bubblewrap)) } else { "none".to_owned() };
    let ratio = weave.div_duration_f64(alone);
    println!("{label:<28}{alone:>10.2?}{bubblewrap:>12}{weave:>12.2?}{ratio:>7.2}x");
}

/// Rust starts a program in a slower way if it has to look for it, so each gets its whole path.
fn command(world: &World, wrapper: &[&str], line: &str) -> Command {
    let words: Vec<_> = wrapper.iter().copied().chain(line.split(' ')).collect();
    let mut command = world.command(installed(words[0]).unwrap().to_str().unwrap());
    command.args(&words[1..]).stdin(Stdio::null());
    command
}

fn time(mut command: Command) -> Duration {
    let mut output = None;
    let time = once(|| output = Some(command.output()));
    let output = output.unwrap().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{command:?}: {output:?}");
    time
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
