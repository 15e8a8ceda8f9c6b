//! Which calls save, and which are a `work_loss`.

use rstest::rstest;
use serde_json::json;

use super::{NAMES_WORK_LOSS, before_shell, has_store, sh, sparse, undo, world};
use crate::world::{World, ward};

const TOO_LARGE: u64 = (100 << 20) + 1;

/// Each call's decision, which the hook and `weave test` agree on.
#[track_caller]
fn assert_decisions(world: &World, cases: &[(&str, &str)]) {
    for (command, wanted) in cases {
        let tested = world.weave(&["test", "--json", "--", command]).json();
        assert_eq!(tested["decision"], *wanted, "weave test: {command}: {tested}");
        assert_eq!(world.bash(command), *wanted, "{command}");
    }
}

#[test]
fn a_call_that_destroys_no_work_saves_nothing() {
    let world = world();
    sh(&world, "mkdir -p node_modules/a env ~/.cache ../../t; touch env/pyvenv.cfg");
    sh(&world, "echo x | tee node_modules/a/i.js src/a.pyc env/lib.py ~/.cache/a ../../t/a");
    let temporary = world.home.with_file_name("t");
    let world = world.with_var("TMPDIR", temporary);
    let commands = [
        "echo x > new.txt",
        "echo x >> scratch.txt; echo x | tee -a scratch.txt; touch scratch.txt",
        "rm -rf node_modules build env src/a.pyc",
        "rm ~/.cache/a $TMPDIR/a",
        "cp -r src copy",
    ];
    assert_decisions(&world, &commands.map(|command| (command, "allow")));
    assert_eq!(world.bash("rm scratch.txt; cat .env"), "deny");
    assert!(!has_store(&world));
}

#[test]
fn a_dry_run_saves_nothing() {
    let world = world();
    world.weave(&["test", "--", "rm scratch.txt"]);
    let payload = world.payload("Bash", json!({ "command": "rm scratch.txt" }));
    world.weave_with_input(&["hook", "--dry-run"], payload.to_string());
    assert!(!has_store(&world));
}

#[test]
fn a_call_that_two_hooks_see_is_saved_once() {
    let world = world();
    for _ in 0..2 {
        world.bash("rm scratch.txt");
    }
    assert_eq!(world.weave(&["undo", "--list"]).stdout.matches("rm scratch.txt").count(), 1);
}

#[test]
fn a_file_that_is_too_large_asks_only_if_it_is_destroyed() {
    let world = world();
    sparse(&world, "project/data/dump.bin", TOO_LARGE);
    sparse(&world, "project/build/app.bin", TOO_LARGE);
    sparse(&world, "project/server.log", TOO_LARGE);
    let cases = [
        ("rm -r data", "ask"),
        ("echo > data/dump.bin", "ask"),
        ("sed -i d data/dump.bin", "ask"),
        ("echo >> data/dump.bin", "allow"),
        ("mv data archive", "allow"),
        ("gzip data/dump.bin", "allow"),
        ("chmod -R go-w data", "allow"),
        ("sqlite3 data/dump.bin 'insert into t values (1)'", "allow"),
        ("python3 -c \"open('data/dump.bin', 'a').write('x')\"", "allow"),
        ("rm -r build server.log", "allow"),
    ];
    assert_decisions(&world, &cases);
    let asked = before_shell(&world, "rm -r data").stdout;
    let words = "data/dump.bin, which weave cannot save: it is larger than 100 MiB";
    assert!(asked.contains(words), "{asked}");
}

#[test]
fn what_fits_is_saved_for_a_user_who_agrees() {
    let world = world();
    sparse(&world, "project/secrets/dump.bin", TOO_LARGE);
    assert_eq!(super::run(&world, "rm -r secrets"), "ask");
    undo(&world, &[]);
    assert_eq!(world.read("project/secrets/api_key.txt"), "dummy-api-key\n");
}

#[rstest]
#[case::bytes("for n in $(seq 11); do truncate -s 100M many/$n; done", "to save")]
#[case::files("cd many; seq 20001 | xargs touch", "more than 20,000 files")]
#[case::repositories(
    "for n in $(seq 32); do git init -q many/$n; done",
    "more than 32 repositories"
)]
fn a_call_that_needs_too_much_asks(#[case] setup: &str, #[case] words: &str) {
    let world = world();
    sh(&world, &format!("mkdir many; {setup}"));
    let tested = world.weave(&["test", "--", "rm -rf many"]);
    assert!(tested.code == 3 && tested.stdout.contains(words), "{tested:?}");
}

#[test]
fn a_store_that_cannot_be_written_makes_a_loss_ask() {
    let world = world().with_var("XDG_STATE_HOME", "/dev/null");
    let cases = [
        ("rm scratch.txt", "ask"),
        ("rm -r src", "ask"),
        ("rm README.md", "allow"),
        ("sed -i s/a/b/ scratch.txt", "allow"),
    ];
    assert_decisions(&world, &cases);
}

#[test]
fn without_undo_a_loss_asks_where_a_rule_names_it() {
    let world = World::furnished().with_policy(ward(NAMES_WORK_LOSS));
    let cases = [
        ("rm scratch.txt", "ask"),
        ("cp .env.example .env", "ask"),
        ("find src -name '*.py' -delete", "ask"),
        ("rm -rf .git", "ask"),
        ("rm README.md; rm -r tests build", "allow"),
        ("sed -i s/a/b/ src/utils.py; echo x >> .env; mv scratch.txt notes.txt", "allow"),
        ("git stash push src/utils.py", "allow"),
    ];
    assert_decisions(&world, &cases);
    assert_eq!(world.decide("Write", json!({ "file_path": "scratch.txt" })), "ask");
    assert_eq!(world.decide("Edit", json!({ "file_path": "scratch.txt" })), "allow");

    let world = world.with_policy(ward("## Capabilities\ndefault: allow"));
    assert_decisions(&world, &[("rm scratch.txt", "allow")]);
    assert!(!has_store(&world));
}

#[test]
fn deleting_a_repository_asks_if_it_has_commits_of_its_own() {
    let world = world();
    sh(
        &world,
        "git clone -q . clean; git clone -q . ahead; git -C ahead commit -qm a --allow-empty",
    );
    sh(&world, "rm clean/WARD.md ahead/WARD.md");
    assert_decisions(&world, &[("rm -rf clean", "allow"), ("rm -rf ahead/.git", "ask")]);
    let asked = before_shell(&world, "rm -rf ahead").stdout;
    assert!(asked.contains("ahead/.git, with 1 commit that no remote has"), "{asked}");
}
