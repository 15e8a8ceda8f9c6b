//! Checks that hang, flood, fork or leak.

use std::io::Write;
use std::process::Stdio;
use std::time::{Duration, Instant};

use rstest::rstest;

use super::*;

/// Put together here, so that no secret scanner takes this file for a leak.
const TOKEN: &str = concat!("ghp", "_Qm7vT2xLp9RkW4sYd8NbH3jFc6ZaE1uGo5Ki");
/// Starts a child that ignores polite signals, and waits until that has left its id in `~/child`.
const FORK: &str = "sh -c 'trap \"\" TERM HUP; echo $$ > ~/child; exec sleep 100' & \
                    until [ -s ~/child ]; do sleep 0.01; done";

fn eventually(holds: impl Fn() -> bool) -> bool {
    let start = Instant::now();
    while !holds() && start.elapsed() < Duration::from_secs(20) {
        std::thread::sleep(Duration::from_millis(10));
    }
    holds()
}

fn child(world: &World) -> String {
    fs::read_to_string(world.home.join("child")).unwrap_or_default().trim().to_owned()
}

fn child_ends(world: &World) -> bool {
    assert_ne!(child(world), "");
    let status = format!("/proc/{}/stat", child(world));
    eventually(|| fs::read_to_string(&status).map_or(true, |it| it.contains(") Z ")))
}

#[test]
fn a_check_that_hangs_outlasts_a_decision_and_ends_with_its_children() {
    let world = after_edit(&format!("{FORK}; echo begun; sleep 100\n    timeoutSeconds: 2.5"));
    let heard = Agent::new(&world).write("a", "");
    assert!(heard.model.contains("timed out after 2s 500ms:\nbegun"), "{heard:?}");
    assert!(child_ends(&world));
}

#[test]
fn a_check_that_passes_leaves_no_child() {
    let world = after_edit(FORK);
    assert_eq!(Agent::new(&world).write("a", "").model, "");
    assert!(child_ends(&world));
}

#[rstest]
fn a_check_ends_with_its_hook(#[values("KILL", "TERM")] signal: &str) {
    let world = after_edit(&format!("{FORK}; sleep 100"));
    let call = json!({ "tool_name": "Write", "tool_input": { "file_path": "src/a.py" } });
    let mut hook = world.command(WEAVE).arg("hook").stdin(Stdio::piped()).spawn().unwrap();
    let payload = Agent::new(&world).payload("PostToolUse", &call);
    hook.stdin.take().unwrap().write_all(payload.as_bytes()).unwrap();
    assert!(eventually(|| !child(&world).is_empty()));
    sh(&world, &format!("kill -s {signal} {}", hook.id()));
    hook.wait().unwrap();
    assert!(child_ends(&world));
}

#[rstest]
#[case::reads_its_input("cat; echo done; false", "exit status 1:\ndone")]
#[case::floods("yes\n    timeoutSeconds: 0.5", "timed out after 500ms. The end of its output:")]
#[case::silent("exit 3", "exit status 3, and printed nothing.")]
#[case::missing("no-such-linter", "no-such-linter: not found")]
#[case::kills_its_group("kill 0", "failed with signal 15")]
#[case::leaves_the_pipe_open("setsid sleep 3 & sleep 0.1; echo done; false", "1:\ndone")]
#[case::colours(r"printf '\033[31mred\033[0m\tand\377\n'; false", ":\nred    and\u{fffd}")]
fn the_model_hears_how_it_ended(#[case] run: &str, #[case] expected: &str) {
    let world = after_edit(run);
    let heard = Agent::new(&world).write("a", "");
    assert!(heard.model.contains(expected) && heard.model.len() < 4400, "{heard:?}");
}

#[rstest]
#[case::at_the_end(0)]
#[case::across_the_cut(3980)]
fn output_is_masked_and_then_cut(#[case] after: usize) {
    let world = after_edit("cat {files}; false");
    let text = format!("first\n{}{TOKEN}\n{}", "line\n".repeat(60_000), ".".repeat(after));
    let heard = Agent::new(&world).write("a", &text);
    let output = heard.model.split_once("output:\n").unwrap().1.split_once("\n\n").unwrap().0;
    assert_eq!(output.len(), 4000);
    assert!(output.contains("[masked]") && !output.contains(&TOKEN[30..]), "{output}");
}

#[test]
fn many_failures_share_one_message() {
    let checks = (1..=4).map(|code| format!("  - run: seq 5000; exit {code}\n"));
    let world = under(&format!("## X-Weave-Checks\nafterEdit:\n{}", checks.collect::<String>()));
    let heard = Agent::new(&world).write("a", "");
    assert_eq!(heard.model.matches("\n5000").count(), 4);
    assert!(heard.model.len() < 10_000);
}

#[test]
fn the_checks_of_one_event_stay_inside_the_harnesss_time() {
    use crate::harness::{hook, payload};
    let world = after_edit("sleep 100\n  - run: touch ~/second");
    let mut call = payload("cline", "editor", json!({ "path": world.project.join("src/a.py") }));
    call.as_object_mut().unwrap().remove("event");
    let run = hook(&world, "cline", &["post-tool-use"], &call);
    assert!(
        run.stdout.contains("timed out") && run.stdout.contains("took all the time"),
        "{run:?}"
    );
    assert!(!world.home.join("second").exists());
}
