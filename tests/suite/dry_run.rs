//! `weave test` and `weave check`, and the reasons that they show.

use rstest::rstest;
use serde_json::json;

use crate::world::{World, ward};

const POLICY: &str = "## Filesystem
deny:
  - read: .env
  - write: ./vendor/**
    reason: Change the upstream copy.
allow:
  - all: ./**
## Capabilities
requireApproval: [git_force_push]
default: allow
## Data Boundaries
egressDeny: [pii]";

fn world() -> World {
    World::furnished().with_policy(ward(POLICY))
}

#[rstest]
#[case(&["test", "--", "ls"], 0, "ALLOW")]
#[case(&["test", "--", "cat", ".env"], 1, "deny read: .env (~/project/WARD.md:7)")]
#[case(&["test", "--", "git push -f"], 3, "ASK")]
#[case(&["test", "Read", "--input", r#"{"file_path": ".env"}"#], 1, "DENY")]
#[case(&["test", "--cwd", "src", "--", "cat ../.env"], 1, "DENY")]
#[case(&["check", "fs", "read", ".env"], 1, "DENY")]
#[case(&["check", "fs", "delete", "vendor/a"], 0, "ALLOW")]
#[case(&["check", "net", "get", "https://a.example"], 0, "ALLOW")]
#[case(&["check", "capability", "git_force_push"], 3, "ASK")]
#[case(&["check", "egress", "PII"], 1, "egressDeny: pii")]
fn the_status_is_the_verdict(#[case] args: &[&str], #[case] code: i32, #[case] shown: &str) {
    let run = world().weave(args);
    assert_eq!(run.code, code, "{run:?}");
    assert!(run.stdout.contains(shown) && !run.stdout.contains('\x1b'), "{run:?}");
}

#[rstest]
#[case(&["test", "bash", "--input", "{}"], true)]
#[case(&["test", "mcp__github__get_issue"], false)]
#[case(&["test", "TodoWrite"], false)]
#[case(&["log", "--agent", "claude"], true)]
#[case(&["log", "--agent", "exec"], false)]
fn a_name_that_looks_misspelt_gets_a_warning(#[case] args: &[&str], #[case] warns: bool) {
    let run = world().weave(args);
    assert_eq!((run.code, run.stderr.starts_with("warning")), (0, warns), "{run:?}");
}

#[rstest]
#[case(&["test"], "required")]
#[case(&["test", "Read", "--input", "{"], "--input")]
#[case(&["test", "Read"], "file_path")]
#[case(&["test", "cat .env"], "weave test -- ")]
#[case(&["test", "--agent", "nobody", "--", "ls"], "claude-code")]
#[case(&["test", "--policy", "gone.md", "--", "ls"], "gone.md")]
#[case(&["test", "--cwd", "gone", "--", "ls"], "gone")]
#[case(&["check", "net", "GET", "https://"], "not a URL")]
fn misuse_is_named(#[case] args: &[&str], #[case] cause: &str) {
    let run = world().weave(args);
    assert!(run.code == 2 && run.stderr.contains(cause), "{run:?}");
}

#[test]
fn with_no_policy_it_says_what_to_do() {
    let run = World::new().weave(&["test", "--", "ls"]);
    assert!(run.code == 0 && run.stdout.contains("weave policy init"), "{run:?}");
}

#[test]
fn json_lists_each_effect_and_its_rule() {
    let world = world();
    let report = world.weave(&["test", "--json", "--", "cat .env"]).json();
    let rule = json!({"text": "deny read: .env", "file": world.project.join("WARD.md"), "line": 7, "reason": null});
    let effect = json!({
        "action": "read ~/project/.env", "decision": "deny", "certainty": "certain", "command": "cat .env", "rule": rule,
        "via": ["cat .env"], "content_to": "model",
    });
    assert_eq!((&report["decision"], &report["rule"]), (&json!("deny"), &rule));
    assert!(report["effects"].as_array().unwrap().contains(&effect), "{report}");
}

#[rstest]
#[case::the_part_at_fault(
    "ls && cat .env | wc",
    "WARD: denied: `cat .env` would read ~/project/.env."
)]
#[case::the_safe_way("grep -r KEY .", "--exclude=.env")]
#[case::the_authors_reason("touch vendor/a", "WARD.md:8). Change the upstream copy.")]
#[case::the_line_that_would_allow(
    "rm ~/.bashrc",
    "`- write: ~/.bashrc` under `allow:` in Filesystem"
)]
#[case::a_hazard("git push -f", "would overwrite history on a remote")]
fn reasons_say_what_to_do(#[case] command: &str, #[case] expected: &str) {
    let report = world().weave(&["test", "--json", "--", command]).json();
    let reason = report["reason"].as_str().unwrap();
    assert!(
        reason.starts_with("WARD:") && reason.contains(expected) && reason.lines().count() <= 3,
        "{reason}"
    );
}

#[test]
fn a_reason_never_repeats_a_secret() {
    let token = ["ghp_", "Zx81KqLm03VbN7tYw5RcD2hJ9sAe4UfG6oPi"].concat();
    let report = world().weave(&["test", "--json", "--", &format!("grep {token} .env")]).json();
    assert_eq!(report["decision"], "deny");
    assert!(!report.to_string().contains(&token), "{report}");
}

#[rstest]
#[case::all_hold(
    "- {command: ls, expect: allow}\n- {tool: Read, input: {file_path: .env}, expect: deny}",
    0,
    "2 passed, 0 failed"
)]
#[case::mismatch(
    "- {name: keys, command: cat .env, expect: allow}",
    1,
    "keys\n      expected allow, got deny"
)]
#[case::misspelt_key("- {comand: ls, expect: allow}", 2, "comand")]
#[case::no_call("- {expect: allow}", 2, "case 1")]
#[case::empty("[]", 2, "no case")]
fn a_table_of_cases_is_run(#[case] cases: &str, #[case] code: i32, #[case] shown: &str) {
    let world = world();
    world.write("project/cases.yaml", cases);
    let run = world.weave(&["test", "--cases", "cases.yaml"]);
    assert!(
        run.code == code && (run.stdout.contains(shown) || run.stderr.contains(shown)),
        "{run:?}"
    );
}
