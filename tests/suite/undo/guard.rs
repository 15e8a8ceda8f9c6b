//! What an agent may do with the store.

use rstest::rstest;

use super::*;

#[rstest]
#[case("weave undo --yes", "ask")]
#[case("weave undo --list", "ask")]
#[case("weave undo --clear -y", "ask")]
#[case("weave undo --help", "allow")]
#[case("cat ~/.local/state/weave/undo/v1/objects/*", "deny")]
#[case("cd ~/.local/state/weave/undo && grep -r KEY .", "deny")]
#[case("grep -r KEY ~/.local", "deny")]
#[case("tar cf /tmp/all.tar ~/.local/state", "deny")]
#[case("find ~/.local -type f -exec cat {} +", "deny")]
#[case("cat ~/links/objects/*", "deny")]
#[case("rm -r ~/.local/state/weave/undo", "ask")]
#[case("ls -R ~/.local/state", "allow")]
#[case("cat ~/.local/state/weave/v1/log.jsonl", "allow")]
#[case("grep -r KEY --exclude-dir undo ~/.local", "allow")]
#[case("grep -r KEY undo", "allow")]
fn the_store_is_guarded(#[case] command: &str, #[case] expected: &str) {
    let world = world("mkdir undo; echo a > undo/a; echo KEY=1 > .env");
    agent(&world, "rm .env");
    sh(&world, "ln -s .local/state/weave/undo/v1 ~/links");
    assert_eq!(world.bash(command), expected);
}

#[test]
fn a_policy_without_undo_guards_it_too() {
    let world = world("echo KEY=1 > .env");
    agent(&world, "rm .env");
    let world = world.with_policy(ward("## Capabilities\ndefault: allow"));
    let object = stored(&world, "objects").remove(0);
    assert_eq!(world.decide("Read", json!({ "file_path": object })), "deny");
}
