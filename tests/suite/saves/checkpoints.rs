//! The checkpoint at a prompt, and what rests on it.

use rstest::rstest;
use serde_json::json;

use super::{before_shell, contents, has_store, prompt, prompt_with, run, sh, sparse, undo, world};
use crate::world::{World, deny};

const FILES: [&str; 5] = ["README.md", "src", "scratch.txt", ".env", "secrets"];

#[test]
fn the_work_of_an_unseen_program_is_undone() {
    let world = world();
    let files = contents(&world.project, &FILES);
    assert_eq!(prompt(&world).stdout, "");
    sh(&world, "rm -r src secrets .env; echo x | tee README.md scratch.txt");
    undo(&world, &["--turn"]);
    assert_eq!(contents(&world.project, &FILES), files);
}

#[test]
fn only_the_user_s_prompt_under_undo_takes_a_checkpoint() {
    let world = world();
    prompt_with(&world, json!({ "agent_id": "a1" }));
    let world = world.with_policy(deny(&["read: .env"]));
    prompt(&world);
    assert!(!has_store(&world));
}

#[rstest]
#[case("echo x > src/app.js", "git checkout -- src/app.js", "allow")]
#[case("echo x > src/app.js", "git checkout -- src", "ask")]
#[case("echo x >> src/utils.py", "git restore src/utils.py", "ask")]
#[case("echo x > tests/new.py", "git clean -f tests", "allow")]
#[case("echo x > new.py", "git clean -f", "ask")]
#[case("echo x > src/app.js", "git stash push src/app.js && git stash drop", "allow")]
#[case("truncate -s 101M src/app.js", "git restore src/app.js", "ask")]
fn the_agent_may_discard_this_turn_s_changes(
    #[case] change: &str,
    #[case] discard: &str,
    #[case] wanted: &str,
) {
    let world = world();
    prompt(&world);
    sh(&world, change);
    assert_eq!(world.bash(discard), wanted);
}

#[test]
fn an_old_stash_is_not_this_turn_s_work() {
    let world = world();
    sh(&world, "git stash -q; sleep 0.1");
    prompt(&world);
    assert_eq!(world.bash("git stash pop && git reset --hard"), "ask");
}

#[test]
fn a_discard_is_saved_and_is_free_only_in_its_own_turn() {
    let world = world();
    let discard = "git restore src/app.js";
    prompt_with(&world, json!({ "session_id": "another" }));
    world.write("project/src/app.js", "an attempt");
    assert_eq!(world.bash(discard), "ask");

    sh(&world, discard);
    prompt(&world);
    world.write("project/src/app.js", "an attempt");
    assert_eq!(run(&world, discard), "allow");
    undo(&world, &[]);
    assert_eq!(world.read("project/src/app.js"), "an attempt");

    prompt(&world);
    assert_eq!(world.bash(discard), "ask");
}

#[test]
fn the_user_hears_once_of_what_is_left_out() {
    let world = world();
    sparse(&world, "project/dump.bin", (100 << 20) + 1);
    let told = prompt(&world).json()["systemMessage"].to_string();
    assert!(told.contains("leaves out dump.bin: it is larger than 100 MiB"), "{told}");
    assert_eq!(prompt(&world).stdout, "");
}

#[test]
fn a_home_directory_gets_no_checkpoint_but_its_calls_are_saved() {
    let mut world = World::furnished();
    world.write(".config/weave/WARD.md", crate::world::ward("## X-Weave\nundo: true"));
    world.project = world.home.clone();
    assert!(prompt(&world).stdout.contains("a home directory is not a project"));
    sh(&world, "rm notes/journal.txt");
    run(&world, "rm notes/todo.md");
    undo(&world, &["--turn"]);
    let back = ["journal.txt", "todo.md"].map(|name| world.home.join("notes").join(name).exists());
    assert_eq!(back, [false, true]);
}

#[test]
fn without_a_prompt_event_the_first_call_of_a_turn_takes_the_checkpoint() {
    let world = world();
    let send = |event: &str| {
        let payload = json!({
            "conversationId": "conversation",
            "workspacePaths": [world.project],
            "fullyIdle": true,
            "toolCall": { "name": "run_command", "args": { "CommandLine": "make", "Cwd": world.project } },
        });
        world.weave_with_input(&["hook", event, "--agent", "antigravity"], payload.to_string())
    };
    for notes in ["first turn", "second turn"] {
        world.write("project/scratch.txt", notes);
        send("pre-tool-use");
        world.write("project/scratch.txt", "spoilt");
        send("pre-tool-use");
        send("stop");
        undo(&world, &["--turn"]);
        assert_eq!(world.read("project/scratch.txt"), notes);
    }
}

fn rolling_back() -> World {
    let policy = deny(&["read: .env"]) + "## Incident Response\nonViolation: [rollback]\n";
    World::furnished().with_policy(policy)
}

#[test]
fn rollback_puts_the_turn_back_and_tells_both() {
    let world = rolling_back();
    let files = contents(&world.project, &FILES);
    prompt(&world);
    sh(&world, "rm scratch.txt; echo x | tee README.md new.txt");
    let reply = before_shell(&world, "cat .env").json();
    assert_eq!(contents(&world.project, &FILES), files);
    for told in [&reply["systemMessage"], &reply["hookSpecificOutput"]["permissionDecisionReason"]]
    {
        let told = told.to_string();
        assert!(told.contains("rolled README.md, scratch.txt back"), "{told}");
        assert!(told.contains("New files stay: new.txt"), "{told}");
    }
    undo(&world, &[]);
    assert_eq!(world.read("project/README.md"), "x\n");
}

#[test]
fn a_rollback_with_no_checkpoint_says_so() {
    let denied = before_shell(&rolling_back(), "cat .env");
    assert_eq!(denied.decision(), "deny");
    assert!(denied.stdout.contains("which failed: this turn has no checkpoint"), "{denied:?}");
}
