use serde_json::json;

use super::{assert_verdicts, commit_all, has_asked_git, sh, told_after, with_failing_git};
use crate::world::{World, ward};

const RULES: &str = "## Filesystem\ndeny:\n  - write: ./db/**\n    when: committed\ndefault: allow";

/// `db/1.sql` is committed, `db/2.sql` staged and `db/3.sql` new.
fn repository(rules: &str) -> World {
    let world = World::new().with_policy(ward(rules));
    for name in ["db/1.sql", "db/gone.sql", "db/old/a b.sql", "notes.txt"] {
        world.write(&format!("project/{name}"), "a\n");
    }
    commit_all(&world);
    sh(
        &world,
        "mkdir db/new; touch db/2.sql db/3.sql db/new/4.sql; git add db/2.sql; rm db/gone.sql",
    );
    sh(&world, "ln -s db/1.sql link");
    world
}

#[test]
fn only_files_in_head_are_bound() {
    let table = "
        deny  echo >> db/1.sql
        deny  sed -i s/a/b/ db/*.sql
        deny  rm 'db/old/a b.sql'
        deny  rm -r db
        deny  mv db database
        deny  git mv db/1.sql db/5.sql
        deny  cp db/3.sql db/1.sql
        deny  find . -name '*.sql' -delete
        deny  touch db/gone.sql
        deny  echo >> link
        deny  cd db/old && truncate -s0 ../1.sql
        ask   echo >> db/$(mytool)
        allow touch db/5.sql db/1.SQL
        allow echo >> db/2.sql
        allow rm db/2.sql db/3.sql link
        allow rm -r db/new
        allow mv db/3.sql db/5.sql
        allow cp db/1.sql db/5.sql
        allow cp -r db/new db/newer
        allow cp notes.txt db/
        allow mkdir -p db/old
        allow touch db/$(mytool)_users.sql
        allow cat db/1.sql >> notes.txt";
    assert_verdicts(&repository(RULES), "project", table);
}

#[test]
fn tools_patches_and_check_agree() {
    let world = repository(RULES);
    for (name, expected) in [("db/1.sql", "deny"), ("db/3.sql", "allow")] {
        assert_eq!(world.decide("Write", json!({ "file_path": name, "content": "" })), expected);
        let patch = format!("--- a/{name}\n+++ b/{name}\n@@ -1 +1 @@\n-a\n+b\n");
        assert_eq!(world.bash(&format!("git apply <<'END'\n{patch}END")), expected);
        let report = world.weave(&["check", "fs", "write", name, "--json"]).json();
        assert_eq!(report["decision"], expected);
    }
}

#[test]
fn files_in_many_directories_are_all_looked_up() {
    let world = repository(RULES);
    let new = Vec::from_iter((0..40).map(|number| format!("db/{number}/a.sql"))).join(" ");
    assert_eq!(world.bash(&format!("touch {new}")), "allow");
    assert_eq!(world.bash(&format!("touch {new} db/1.sql")), "deny");
}

#[test]
fn a_rule_on_deleting_leaves_edits_alone() {
    let world = repository(&RULES.replace("write", "delete"));
    assert_verdicts(&world, "project", "deny rm db/1.sql\nallow echo >> db/1.sql");
}

#[test]
fn an_allow_holds_for_committed_files_only() {
    let rules =
        "## Filesystem\nallow:\n  - read: '**'\n  - write: ./**\n    when: committed\ndefault: ask";
    let table = "allow echo >> db/1.sql\nask touch db/5.sql\nask rm -r db/new";
    assert_verdicts(&repository(rules), "project", table);
}

#[test]
fn nothing_is_committed_before_the_first_commit_or_outside_a_repository() {
    let world = World::new().with_policy(ward(RULES));
    world.write("project/db/1.sql", "");
    assert_eq!(world.bash("rm db/1.sql"), "allow");
    sh(&world, "git init -q && git add -A");
    assert_eq!(world.bash("rm db/1.sql"), "allow");
}

#[test]
fn a_submodule_is_judged_by_its_own_head() {
    let world = repository(RULES);
    sh(&world, "git init -q db/lib; cd db/lib; touch a; git add a; git commit -qm a; touch b");
    sh(&world, "git add db/lib 2>&1 && git commit -qm lib");
    assert_verdicts(&world, "project", "deny rm db/lib/a\ndeny rm -r db/lib\nallow rm db/lib/b");
}

#[test]
fn git_is_asked_only_about_a_file_that_the_rule_matches_and_its_silence_asks() {
    let world = with_failing_git(repository(RULES));
    assert_eq!(world.bash("cat db/1.sql >> notes.txt"), "allow");
    assert!(!has_asked_git(&world));
    assert_eq!(world.bash("echo >> db/3.sql"), "ask");
}

#[test]
fn after_a_call_only_a_committed_file_is_reported() {
    let world = repository(RULES);
    assert_eq!(told_after(&world, "touch db/5.sql"), "");
    assert!(told_after(&world, "echo >> db/1.sql").contains("db/1.sql"));
}

#[test]
fn the_condition_does_not_narrow_a_read() {
    let world = repository(&RULES.replace("write", "read"));
    assert!(world.weave(&["validate"]).stdout.contains("it narrows a `write` or a `delete`"));
    assert_eq!(world.bash("cat db/3.sql"), "deny");
}
