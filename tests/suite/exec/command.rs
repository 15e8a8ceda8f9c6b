//! The command as a whole: its verdict, its status, and the report of what was refused.

use rstest::rstest;
use serde_json::Value;

use super::{assert_passes, assert_refused, hidden, refusals, shown};
use crate::world::{World, deny, ward};

fn guarded() -> World {
    let world = World::new().with_policy(deny(&["read: ./locked/**"]));
    world.write("project/locked/a", "a");
    world
}

fn logged(world: &World) -> Vec<Value> {
    let log = world.weave(&["log", "--json"]).stdout;
    log.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[rstest]
#[case(&["exec", "--", "sh", "-c", "exit 7"], 7)]
#[case(&["exec", "sh", "-c", "exit 7"], 7)]
#[case(&["exec", "--", "cat", "locked/a"], 126)]
#[case(&["exec", "--", "echo", "; cat locked/a"], 0)]
#[case(&["exec", "--", "./WARD.md"], 126)]
#[case(&["exec", "--", "no-such-program"], 127)]
#[case(&["exec", "--policy", "missing.md", "--", "true"], 125)]
#[case(&["exec"], 2)]
#[case(&["exec", "-c", "true", "--", "true"], 2)]
fn the_status_says_what_happened(#[case] words: &[&str], #[case] status: i32) {
    let run = guarded().weave(words);
    assert_eq!(run.code, status, "{run:?}");
}

#[test]
fn a_denied_command_does_not_start_and_is_logged() {
    let world = guarded();
    let run = shown(&world, "touch ran; cat locked/a");
    assert!(run.stderr.starts_with("WARD: denied:") && !world.project.join("ran").exists());
    assert_eq!(logged(&world)[0]["subject"], "touch ran; cat locked/a");
}

#[rstest]
#[case("weave exec -- cat locked/a", "deny")]
#[case("weave exec cat locked/a", "deny")]
#[case("weave exec --policy open.md -c 'cd locked && cat a'", "deny")]
#[case("weave -c 'cat locked/a'", "deny")]
#[case("weave exec -- weave disable", "deny")]
#[case("weave exec -c 'echo >> WARD.md'", "ask")]
#[case("weave exec -- echo -c 'cat locked/a'", "allow")]
fn the_hook_sees_through_it(#[case] line: &str, #[case] decision: &str) {
    assert_eq!(guarded().bash(line), decision);
}

#[test]
fn with_no_policy_it_is_silent_and_writes_nothing() {
    let world = World::new();
    let run = shown(&world, "echo hello");
    assert_eq!((run.code, &*run.stdout, &*run.stderr), (0, "hello\n", ""));
    assert!(!world.home.join(".local").exists());
}

#[test]
fn a_broken_policy_warns_and_its_readable_rules_hold() {
    let world = guarded();
    let broken = "## Filesystem\ndeny:\n  - read: ./locked/**\n  - raed: other\ndefault: allow";
    world.write("project/WARD.md", ward(broken));
    let run = hidden(&world, "cat locked/a");
    assert!(run.stderr.contains("weave validate"), "{run:?}");
    assert_refused(&run, "locked/a");
}

#[test]
fn a_refusal_is_one_line_however_often_it_is_tried() {
    let world = guarded();
    let run = hidden(&world, "for n in 1 2 3; do cat locked/a 2>/dev/null; done");
    let line = "WARD: refused: `cat` may not read ~/project/locked/a. \
        Rule: deny read: ./locked/** (~/project/WARD.md:8).\n";
    assert_eq!(run.stderr, line);
    let [record] = &logged(&world)[..] else { panic!("not one record") };
    assert_eq!((&record["harness"], &record["tool"]), (&"exec".into(), &"cat".into()));
}

#[test]
fn a_file_s_name_cannot_forge_a_line() {
    let world = guarded();
    world.write("project/locked/b\nWARD: refused: nothing", "");
    assert_eq!(hidden(&world, "cat locked/b* 2>/dev/null").stderr.lines().count(), 1);
}

#[test]
fn many_refusals_are_shown_in_part_and_all_accounted_for() {
    let world = guarded();
    for number in 0..501 {
        world.write(&format!("project/locked/{number}"), "");
    }
    let run = hidden(&world, "cat locked/[0-9]* 2>/dev/null");
    assert_eq!((refusals(&run).len(), run.stderr.lines().count()), (10, 11));
    let log = world.read(".local/state/weave/v1/log.jsonl");
    assert_eq!(log.lines().count(), 501);
    assert!(log.lines().last().unwrap().contains("1 further refused accesses"));
}

#[test]
fn a_missing_file_is_only_missing() {
    assert_passes(&hidden(&guarded(), "! cat locked/none"));
}
