//! Git keeps its books and switches branches, and nothing else gets in with it.

use rstest::rstest;

use super::{after, assert_passes, assert_refused, coding, hidden, prepare, shown};
use crate::world::{World, deny};

/// Detached housekeeping is refused in another repository, and git races it for its lock.
const IN_THE_FOREGROUND: &str = "git config --global gc.autoDetach false";

/// On `main`, with a branch `other` that changes the policy and what it protects.
fn branched() -> World {
    let world = World::furnished().with_policy(deny(&["write: ./config/**", "write: ./.git"]));
    let other =
        "echo other > config/app.json; touch config/new; rm config/settings.yaml; echo >> WARD.md";
    let commit = "git add -A; git commit -qm more";
    prepare(
        &world,
        &format!("{commit}; git switch -qc other; {other}; {commit}; git switch -q main"),
    );
    world
}

#[rstest]
#[case("git switch -q other")]
#[case("git merge -q other")]
#[case("git cherry-pick other")]
#[case("git pull -q . other")]
#[case("git rebase -q other")]
fn a_branch_operation_updates_protected_files(#[case] line: &str) {
    let world = branched();
    assert_passes(&shown(&world, line));
    assert_eq!(world.read("project/config/app.json"), "other\n");
}

#[rstest]
#[case(":", "git switch -q other")]
#[case("git switch -q main", "git switch -q other")]
#[case("git switch -q main", "git checkout other -- config")]
#[case("git switch -q main", "echo other > config/app.json")]
fn another_program_gets_no_leave(#[case] seen: &str, #[case] unseen: &str) {
    let world = branched();
    assert_refused(&after(&world, seen, unseen), "config/");
    assert_ne!(world.read("project/config/app.json"), "other\n");
}

#[rstest]
#[case("rm config/app.json")]
#[case("git checkout other -- config")]
#[case("exec git restore -s other config")]
fn a_git_hook_gets_no_leave(#[case] line: &str) {
    let world = branched();
    let once = "mkdir ~/ran || exit 0";
    world.write("project/.git/hooks/post-checkout", format!("#!/bin/sh\n{once}\n{line}\n"));
    prepare(&world, "chmod +x .git/hooks/post-checkout");
    assert_refused(&shown(&world, "git switch -qc topic"), "config/");
    assert!(world.read("project/config/app.json").contains("demo"));
}

#[rstest]
#[case("echo > .git/HEAD")]
#[case("git config core.pager evil")]
#[case("git diff --output=.git/hooks/pre-commit")]
fn the_books_are_git_s_alone_and_hold_no_program(#[case] line: &str) {
    assert_refused(&hidden(&branched(), line), "./.git");
}

#[test]
fn git_keeps_its_books_wherever_it_is_started_from() {
    assert_passes(&hidden(&branched(), "git commit -q --allow-empty -m more && git gc -q"));
}

#[rstest]
#[case("git worktree add -q ../fix && touch ../fix/a && rm ../fix/a")]
#[case("git stash -q && git stash pop -q")]
#[case("git push -q ~/remote.git main")]
#[case("git clone -q ~/remote.git copy")]
fn the_default_policy_lets_git_work(#[case] line: &str) {
    let world = coding();
    prepare(&world, "git add WARD.md; git commit -qm policy; git init -q --bare ~/remote.git");
    prepare(&world, IN_THE_FOREGROUND);
    assert_passes(&shown(&world, line));
}

#[test]
fn showing_git_opens_no_other_repository_to_another_program() {
    let world = coding();
    prepare(&world, "git clone -q . ~/other");
    prepare(&world, IN_THE_FOREGROUND);
    assert_passes(&shown(&world, "git -C ~/other commit -q --allow-empty -m more"));
    assert_refused(&after(&world, "git status", "git -C ~/other branch topic"), "~/other/.git");
}
