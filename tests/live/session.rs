//! One run of a real harness, in a throwaway home where weave is installed.

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, thread};

use crate::model::{Heard, Model};
use crate::programs::Program;
use crate::wire::ToolCall;
use crate::world::{WEAVE, World, ward};

/// Far more than any run needs, because a slow machine must not fail a test.
const PATIENCE: Duration = Duration::from_secs(900);

/// A furnished project with this policy, and weave and the harnesses on its `PATH`.
pub fn world(policy: &str) -> World {
    require_loopback_only();
    let prefix = env::var_os("WEAVE_LIVE_DIR").expect("start these tests with tests/live/run");
    let dirs = [
        Path::new(WEAVE).parent().unwrap().to_owned(),
        PathBuf::from(prefix).join("node_modules/.bin"),
        PathBuf::from("/usr/bin"),
        PathBuf::from("/bin"),
    ];
    let world = World::furnished().with_policy(ward(policy));
    // Beside the home, since Codex refuses a home inside the temporary directory.
    let scratch = world.home.with_file_name("tmp");
    fs::create_dir(&scratch).unwrap();
    world
        .with_var("PATH", env::join_paths(dirs).unwrap())
        .with_var("TMPDIR", scratch)
        .with_var("SHELL", "/bin/bash")
        .with_var("LANG", "C.UTF-8")
        .with_var("NO_COLOR", "1")
}

/// The harnesses run with their own safeguards off, and some call home when they start.
fn require_loopback_only() {
    let table = fs::read_to_string("/proc/self/net/dev").expect("live tests need Linux");
    let names: Vec<_> =
        table.lines().filter_map(|line| Some(line.split_once(':')?.0.trim())).collect();
    assert_eq!(names, ["lo"], "a network is in reach: start these tests with tests/live/run");
}

/// Runs `weave init` with `options`, then the harness until the model has played `script`.
pub fn play(program: &Program, world: &World, options: &[&str], script: Vec<ToolCall>) -> Heard {
    let model = Model::start(script);
    let mut command = (program.prepare)(world, &model.url);
    let init = world.weave(&[&["init", "--agent", program.id], options].concat());
    assert_eq!(init.code, 0, "{init:?}");

    // A file, since a pipe stays open for as long as any child of the harness holds it.
    let screen = world.home.with_file_name("screen");
    let file = File::create(&screen).unwrap();
    command.arg("Follow the script.").stdin(Stdio::null());
    let status = finish(command.stderr(file.try_clone().unwrap()).stdout(file));

    // The test runner shows this only after a failure.
    let heard = model.heard();
    println!("{} printed:\n{}", program.id, String::from_utf8_lossy(&fs::read(screen).unwrap()));
    println!("the model was told:\n{}", heard.results.join("\n"));
    assert!(status.is_some_and(|status| status.success()), "{} ended with {status:?}", program.id);
    heard
}

/// Waits for `command`, then ends whatever it left running. `None` if it took too long.
fn finish(command: &mut Command) -> Option<ExitStatus> {
    let started = command.process_group(0).spawn();
    let mut child = started.unwrap_or_else(|error| panic!("{:?}: {error}", command.get_program()));
    let kill = format!("kill -s KILL -- -{} 2>/dev/null", child.id());
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || sender.send(child.wait().unwrap()));
    let status = receiver.recv_timeout(PATIENCE).ok();
    Command::new("sh").args(["-c", &kill]).status().unwrap();
    status
}
