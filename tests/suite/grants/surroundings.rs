//! What a project can do to turn a reading command into another.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use rstest::rstest;

use super::{assert_withheld, doubt, granting};
use crate::world::{Run, World};

/// The fixture with grants for readers, after `script` has run in the project.
fn after(script: &str) -> World {
    let world = granting("shell_readonly, pytest");
    let run = Run::of(world.command("sh").args(["-ec", script]), "");
    assert_eq!(run.code, 0, "{run:?}");
    world
}

fn install(world: &World, name: &str) {
    fs::set_permissions(world.write(name, "#!/bin/sh\n"), fs::Permissions::from_mode(0o755))
        .unwrap();
}

#[rstest]
#[case::monitor("git config core.fsmonitor ./x", "git status", "core.fsmonitor")]
#[case::pager("git config pager.log ./x", "git log", "pager.log")]
#[case::converter("git config diff.a.textconv ./x", "git diff", "diff.a.textconv")]
#[case::filter("git config filter.a.clean ./x", "git status", "filter.a.clean")]
#[case::lazy_fetch("git config remote.a.promisor true", "git show", "remote.a.promisor")]
#[case::other_tree("git config core.worktree ../../notes", "git status", "core.worktree")]
#[case::included(
    "git config -f a diff.external ./x; git config include.path ../a",
    "git diff",
    "diff.external"
)]
#[case::hook("git config core.hooksPath src; touch src/post-index-change", "git status", "hook")]
#[case::bare("git init -q --bare src/a", "git -C src/a log", "bare repository")]
#[case::inner(
    "git init -q src/a; git -C src/a config core.pager ./x",
    "cd src/a && git log",
    "core.pager"
)]
#[case::submodule(
    "git clone -q . a; git add a 2>&1; git -C a config core.fsmonitor ./x",
    "git status",
    "core.fsmonitor"
)]
#[case::token("git remote add a https://me:dummy@git.example/a", "git remote -v", "secret")]
#[case::cargo("mkdir .cargo; touch .cargo/config.toml", "cargo metadata --no-deps", "config.toml")]
#[case::toolchain(
    "echo 'path = \"/a\"' > rust-toolchain.toml",
    "cd src && cargo -V",
    "rust-toolchain"
)]
#[case::too_large("head -c 262145 /dev/zero > rust-toolchain.toml", "cargo -V", "rust-toolchain")]
#[case::yarn("touch .yarnrc.yml", "yarn --version", ".yarnrc.yml")]
#[case::registry("echo registry=https://a.example > .npmrc", "npm outdated", ".npmrc")]
#[case::compose("echo 'include: [a]' > b.yml", "docker compose -f b.yml ps", "include")]
#[case::globbed_option("touch ./-ox.md", "sort *.md", "-ox.md")]
#[case::listed_option("touch 'src/a -ox'", "find src -type f | xargs sort", "-ox")]
#[case::split_name(
    "mkdir -p 'src/a /etc'; touch 'src/a /etc/b'",
    "cat $(find src -name b)",
    "/etc/b"
)]
#[case::link_below("ln -s ../../notes src/a", "grep -R x src", "out of the project")]
#[case::link_in_a_glob("ln -s ../../notes/todo.md src/a.py", "wc src/*.py", "out of the project")]
fn a_trap_withholds_the_grant(#[case] script: &str, #[case] command: &str, #[case] cause: &str) {
    assert_withheld(&after(script), command, cause);
}

#[rstest]
#[case::everyday(
    "git remote add origin git@git.example:a; git config core.hooksPath .husky/_; git config user.name a",
    "git remote -v && git status"
)]
#[case::the_users_own("git config --global core.pager delta", "git log")]
#[case::worktree("git worktree add -q a", "git -C a status")]
#[case::submodule("git -c protocol.file.allow=always submodule -q add \"$PWD\" a", "git status")]
#[case::channel("echo 'channel = \"stable\"' > rust-toolchain.toml", "cargo --version")]
#[case::npm("echo save-exact=true > .npmrc", "npm ls")]
fn usual_settings_do_not(#[case] script: &str, #[case] command: &str) {
    assert_eq!(doubt(&after(script), command), None);
}

#[rstest]
#[case::relative("bin", "ls", "ls")]
#[case::absolute("/home/dev/project/bin", "ls", "ls")]
#[case::through_a_link("/home/dev/tools", "ls", "ls")]
#[case::listed("bin", "pytest", "pytest")]
#[case::what_a_reader_starts("bin", "gzip", "tar -tzf a.tgz")]
fn the_projects_own_program_is_not_the_machines(
    #[case] entry: &str,
    #[case] program: &str,
    #[case] command: &str,
) {
    let world = granting("shell_readonly, pytest");
    symlink("project/bin", world.home.join("tools")).unwrap();
    let search = world.localise(&format!("{entry}:/usr/local/bin:/usr/bin:/bin"));
    let world = world.with_var("PATH", search);
    assert_eq!(doubt(&world, command), None);
    install(&world, &format!("project/bin/{program}"));
    assert_withheld(&world, command, "the project's own");
}

#[test]
fn an_activated_environment_supplies_only_listed_programs() {
    let world = after("mkdir .venv; touch .venv/pyvenv.cfg");
    install(&world, "project/.venv/bin/pytest");
    install(&world, "project/.venv/bin/ls");
    let search = world.localise("/home/dev/project/.venv/bin:/usr/bin:/bin");
    let world = world.with_var("PATH", search);
    assert_eq!(doubt(&world, "pytest -q"), None);
    assert_withheld(&world, "ls", "not listed");
}

#[test]
fn the_home_directory_is_no_project() {
    let mut world = granting("shell_readonly");
    world.project = world.home.clone();
    assert!(doubt(&world, "cat notes/todo.md").is_some());
}
