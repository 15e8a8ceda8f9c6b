//! Work is destroyed in many ways, and comes back.

use rstest::rstest;
use serde_json::{Value, json};

use super::{before, contents, run, sh, undo, world};

const UNTRACKED: &str = r"mkdir tools; cd tools; echo '#!/bin/sh' > 'run me.sh'; chmod 750 'run me.sh'
ln -s 'run me.sh' latest; printf '\0\377' > $'caf\xe9'; echo x > $'-two\nlines'";
/// What git cannot give back.
const WORK: [&str; 6] =
    ["src/utils.py", "docs/guide.md", "scratch.txt", ".env", "secrets", "tools"];

#[test]
fn each_loss_is_undone() {
    let world = world();
    sh(&world, UNTRACKED);
    let work = contents(&world.project, &WORK);
    sh(&world, "cp -a ../project ../pristine");
    for command in include_str!("../../data/losses.txt").lines() {
        let decision = run(&world, command);
        assert!(decision == "allow" || command.contains("git "), "{command}: {decision}");
        assert_ne!(contents(&world.project, &WORK), work, "{command} did no harm");
        let undone = undo(&world, &[]);
        let back = contents(&world.project, &WORK);
        assert!(work.iter().all(|(path, it)| back.get(path) == Some(it)), "{command}: {undone:?}");
        sh(&world, "cd; rm -rf project; cp -a pristine project");
    }
}

#[rstest]
#[case("Write", json!({ "file_path": "scratch.txt", "content": "" }))]
#[case("Edit", json!({ "file_path": "scratch.txt", "old_string": "a", "new_string": "b" }))]
#[case("mcp__files__write_file", json!({ "path": "scratch.txt", "content": "" }))]
#[case("mcp__files__delete_file", json!({ "path": "scratch.txt" }))]
#[case("mcp__files__move_file", json!({ "source": "README.md", "destination": "scratch.txt" }))]
#[case("Bash", json!({ "command": "apply_patch <<E\n*** Begin Patch\n*** Delete File: scratch.txt\n*** End Patch\nE" }))]
fn what_a_tool_replaces_comes_back(#[case] tool: &str, #[case] input: Value) {
    let world = world();
    let notes = world.read("project/scratch.txt");
    assert_eq!(before(&world, tool, input).decision(), "allow");
    world.write("project/scratch.txt", "spoilt");
    undo(&world, &[]);
    assert_eq!(world.read("project/scratch.txt"), notes);
}

#[rstest]
#[case::hidden_from_git(
    "git update-index --assume-unchanged config/app.json; echo x > config/app.json",
    "rm -r config",
    "config/app.json"
)]
#[case::only_staged("echo x > src/new.py; git add src/new.py", "rm -r src", "src/new.py")]
#[case::tracked_in_build(
    "git add -f build; git commit -qm b build; echo x > build/bundle.js",
    "rm -r build",
    "build/bundle.js"
)]
#[case::beside_tracked_in_dist(
    "mkdir dist; touch dist/a; git add dist; head -c 300000 /dev/zero > dist/b",
    "rm dist/b",
    "dist/b"
)]
#[case::in_a_folder_called_out("mkdir out; echo x > out/plan.md", "rm -r out", "out")]
#[case::nested_repository(
    "git clone -q . lib/own; echo x > lib/own/README.md",
    "rm -rf lib",
    "lib/own/README.md"
)]
#[case::submodule(
    "git -c protocol.file.allow=always submodule -q add ./ sub; echo x > sub/README.md",
    "rm -rf sub",
    "sub/README.md"
)]
#[case::no_repository("rm -rf .git", "rm -r src", "src")]
#[case::no_commit("rm -rf .git; git init -q; git add src", "rm -r src", "src")]
#[case::damaged_repository("echo x > .git/index", "rm -r src", "src")]
#[case::outside_the_project("true", "rm -r ../notes", "../notes")]
#[case::history_goes_too(
    "git init -q own; cd own; echo x > a; git add a; git commit -qm a",
    "rm -rf own",
    "own/a"
)]
fn work_is_found_wherever_it_is(#[case] setup: &str, #[case] command: &str, #[case] lost: &str) {
    let world = world();
    sh(&world, setup);
    let work = contents(&world.project, &[lost]);
    run(&world, command);
    assert_ne!(contents(&world.project, &[lost]), work);
    let undone = undo(&world, &[]);
    assert_eq!(contents(&world.project, &[lost]), work, "{undone:?}");
}

#[test]
fn saving_leaves_the_repository_as_it_is() {
    let world = world();
    // Git would like to refresh the index for these.
    sh(&world, "touch -d yesterday README.md src/*");
    let repository = contents(&world.project, &[".git"]);
    super::prompt(&world);
    for command in ["rm -rf src docs", "git reset --hard", "git clean -fdx"] {
        world.bash(command);
    }
    assert!(super::has_store(&world));
    assert_eq!(contents(&world.project, &[".git"]), repository);
}
