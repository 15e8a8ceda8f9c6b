//! What the commands say about grants.

use rstest::rstest;
use serde_json::{Value, json};

use super::{USER_POLICY, answer, granting, listing};
use crate::world::World;

#[test]
fn the_log_marks_each_grant() {
    let world = granting("shell_readonly, cargo test");
    assert_eq!([answer(&world, "ls && cargo test"), answer(&world, "make")], ["grant", "allow"]);
    let lines = world.weave(&["log", "--json"]).stdout;
    let records: Vec<Value> = lines.lines().map(|it| serde_json::from_str(it).unwrap()).collect();
    assert_eq!((&records[0]["decision"], &records[0]["granted"]), (&json!("allow"), &json!(true)));
    assert_eq!(records[0]["rule"]["text"], "autoApprove: cargo test");
    assert_eq!(records[1].get("granted"), None);
    assert_eq!(world.weave(&["log"]).stdout.matches("granted").count(), 1);
    assert_eq!(world.weave(&["log", "--stats", "--json"]).json()["granted"], 1);
}

#[rstest]
#[case(&["--", "ls"], "autoApprove: shell_readonly (~/.config/weave/WARD.md:7)")]
#[case(&["--", "sort -o a b"], "Not granted: `sort -o a b` is not listed, and not known to only read.")]
#[case(&["--agent", "factory-droid", "--", "ls"], "takes no grant, since")]
fn a_dry_run_says_why(#[case] args: &[&str], #[case] said: &str) {
    let run = granting("shell_readonly").weave(&[&["test"], args].concat());
    assert!(run.code == 0 && run.stdout.contains(said), "{run:?}");
}

#[test]
fn a_case_can_expect_a_grant() {
    let world = granting("shell_readonly");
    let cases = "- {command: ls, expect: allow, granted: true}\n\
        - {command: ls > a, expect: allow, granted: true}\n";
    world.write("project/cases.yaml", cases);
    let run = world.weave(&["test", "--cases", "cases.yaml"]);
    assert!(run.stdout.contains("expected a grant, but it redirects output to a file"), "{run:?}");
    assert!(run.code == 1 && run.stdout.contains("1 passed, 1 failed"), "{run:?}");
}

#[rstest]
#[case::in_a_project("project/WARD.md", "shell_readonly", Some("grants nothing here"))]
#[case::the_users(USER_POLICY, "shell_readonly, cargo test", None)]
#[case::misspelt(USER_POLICY, "shell_read_only", Some("taken for a program's name"))]
#[case::a_capability(USER_POLICY, "file_read", Some("taken for a program's name"))]
#[case::any_code(USER_POLICY, "python *", Some("run any code"))]
fn validate_warns(#[case] file: &str, #[case] entries: &str, #[case] warning: Option<&str>) {
    let world = World::new();
    world.write(file, listing(entries));
    let run = world.weave(&["validate"]);
    assert_eq!((run.code, run.stdout.contains("warning")), (0, warning.is_some()), "{run:?}");
    assert!(warning.is_none_or(|it| run.stdout.contains(it)), "{run:?}");
}

#[rstest]
#[case(USER_POLICY, "claude-code", "enforced")]
#[case(USER_POLICY, "factory-droid", "not_enforced")]
#[case("project/WARD.md", "claude-code", "not_enforced")]
fn explain_says_where_it_holds(#[case] file: &str, #[case] agent: &str, #[case] status: &str) {
    let world = World::new();
    world.write(file, listing("shell_readonly"));
    let report = world.weave(&["explain", "--json", "--agent", agent]).json();
    assert_eq!(report["policies"][0]["enforcement"][0]["keys"][0]["status"], status, "{report}");
}
