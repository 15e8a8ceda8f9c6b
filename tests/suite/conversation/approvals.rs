//! util-linux's `script` supplies the terminal.
#![cfg(target_os = "linux")]

use std::fs;

use rstest::rstest;
use serde_json::{Value, json};

use super::{TOKEN, in_parallel, with, world};
use crate::world::{Run, WEAVE, World, ward};

const SHELL_ASKS: &str = "## Capabilities\nrequireApproval: [shell_exec]\ndefault: allow\n";

fn codex(world: &World, command: &str) -> Run {
    world.before_in("codex", &world.shell_call(command))
}

pub(super) fn id_in(refusal: &Run) -> String {
    assert_eq!(refusal.decision(), "deny");
    refusal.why().split_once("`weave approve ").unwrap().1[..8].to_owned()
}

pub(super) fn approve(world: &World, args: &str, typed: &str) -> Run {
    let command = format!("'{WEAVE}' approve {args}");
    Run::of(world.command("script").args(["-qec", &command, "/dev/null"]), typed)
}

/// Moves one of a ticket's times into the past.
fn age(world: &World, id: &str, field: &str, seconds: f64) {
    let path = world.state(&format!("approvals/{id}.json"));
    let ticket: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    let then = ticket[field].as_f64().unwrap() - seconds;
    fs::write(path, with(ticket, field, then).to_string()).unwrap();
}

#[test]
fn an_approved_call_passes_once_in_its_directory() {
    let world = world(SHELL_ASKS);
    let id = id_in(&codex(&world, "make all"));
    assert!(world.weave(&["approve"]).stdout.contains(&format!("{id}  codex  Bash  make all")));
    let shown = approve(&world, &id, "y\n");
    assert_eq!(shown.code, 0, "{shown:?}");
    assert!(shown.stdout.contains("| make all") && shown.stdout.contains("in ~/project"));
    assert!(!world.weave(&["approve"]).stdout.contains(&id));

    assert_ne!(id_in(&codex(&world, "make clean")), id);
    let elsewhere = with(world.shell_call("make all"), "cwd", world.home.to_str());
    assert_ne!(id_in(&world.before_in("codex", &elsewhere)), id);
    let dry = ["hook", "--agent", "codex", "--dry-run"];
    assert_eq!(
        world.weave_with_input(&dry, world.shell_call("make all").to_string()).decision(),
        "allow"
    );

    assert_eq!(codex(&world, "make all").decision(), "allow");
    assert_eq!(world.logged(&["-n", "1"])[0]["approval"], id);
    age(&world, &id, "used", 6.0);
    assert_eq!(id_in(&codex(&world, "make all")), id);
}

#[rstest]
#[case::content("gemini", "write_file", json!({ "file_path": "a", "content": "x\ny\n" }), "content", "| content:\r\n  |     x\r\n  |     y")]
#[case::edit("opencode", "edit", json!({ "filePath": "a", "oldString": "x", "newString": "y" }), "newString", "| newString: \"y\"")]
#[case::patch("codex", "apply_patch", json!({ "command": "*** Begin Patch\n*** Add File: a\n+x" }), "command", "|     +x")]
#[case::subagent("opencode", "task", json!({ "subagent_type": "a", "prompt": "x" }), "prompt", "| prompt: \"x\"")]
#[case::mcp("codex", "mcp__a__b", json!({ "title": "x", "description": "y" }), "description", "\"description\":\"y\"")]
fn an_approval_covers_the_whole_input(
    #[case] agent: &str,
    #[case] tool: &str,
    #[case] input: Value,
    #[case] field: &str,
    #[case] shown: &str,
) {
    use crate::harness::{hook, outcome, payload};
    let world = world("## Capabilities\ndefault: ask\n");
    let answer = |input: &Value| {
        outcome(agent, &hook(&world, agent, &[], &payload(agent, tool, input.clone())))
    };
    let refusal = answer(&input).1;
    let run = approve(&world, &refusal.split_once("`weave approve ").unwrap().1[..8], "y\n");
    assert!(run.stdout.contains(shown), "{run:?}");

    let other = with(input.clone(), field, format!("{}z", input[field].as_str().unwrap()));
    assert_eq!(answer(&other).0, "deny");
    let reordered = input.as_object().unwrap().clone().into_iter().rev().collect();
    assert_eq!(answer(&Value::Object(reordered)).0, "allow");
}

#[test]
fn a_repeated_call_may_be_described_anew() {
    let world = world(SHELL_ASKS);
    approve(&world, &id_in(&codex(&world, "make")), "y\n");
    let mut call = world.shell_call("make");
    call["tool_input"]["description"] = "Build, now that it is approved".into();
    assert_eq!(world.before_in("codex", &call).decision(), "allow");
}

#[test]
fn two_hooks_share_one_approval() {
    let world = world(SHELL_ASKS);
    approve(&world, &id_in(&codex(&world, "make")), "yes\n");
    assert_eq!(in_parallel(2, |_| codex(&world, "make").decision()), ["allow", "allow"]);
}

#[rstest]
#[case(14.0, "allow")]
#[case(15.1, "deny")]
fn an_approval_lasts_15_minutes(#[case] minutes: f64, #[case] decision: &str) {
    let world = world(SHELL_ASKS);
    let id = id_in(&codex(&world, "make"));
    approve(&world, &id, "y\n");
    age(&world, &id, "approved", minutes * 60.0);
    assert_eq!(codex(&world, "make").decision(), decision);
}

#[test]
fn only_a_yes_at_a_terminal_approves() {
    let world = world(SHELL_ASKS);
    let id = id_in(&codex(&world, "make"));
    let piped = world.weave_with_input(&["approve", &id], "y\n");
    assert!(piped.code == 2 && piped.stderr.contains("needs a terminal"), "{piped:?}");
    assert_eq!([approve(&world, &id, "n\n").code, approve(&world, &id, "\n").code], [1, 1]);
    assert_eq!(approve(&world, "../../x", "y\n").code, 2);
    assert_eq!(codex(&world, "make").decision(), "deny");
}

#[test]
fn a_lasting_approval_binds_one_conversation_until_a_reset() {
    let world = world(SHELL_ASKS);
    approve(&world, &format!("{} --conversation", id_in(&codex(&world, "make"))), "y\n");
    assert_eq!(codex(&world, "make").decision(), "allow");
    let other = with(world.shell_call("make"), "session_id", "other");
    assert_eq!(world.before_in("codex", &other).decision(), "deny");
    assert_eq!(codex(&world, "make").decision(), "allow");
    assert_eq!(world.weave(&["reset", "--json"]).json()["approvals"], 1);
    assert_eq!(codex(&world, "make").decision(), "deny");
}

#[test]
fn a_deny_cannot_be_approved() {
    let world = world(SHELL_ASKS);
    approve(&world, &id_in(&codex(&world, "make")), "y\n");
    let world = world.with_policy(SHELL_ASKS.replace("requireApproval", "deny"));
    let refusal = codex(&world, "make");
    assert!(refusal.decision() == "deny" && !refusal.why().contains("weave approve"));
}

#[test]
fn the_call_is_shown_as_text_and_whole() {
    let world = world(SHELL_ASKS);
    let command = format!("echo '\u{1b}[2J\r' {TOKEN}\nPASSWORD=\"a $(hidden)\" make");
    let id = id_in(&codex(&world, &command));
    let shown = approve(&world, &id, "n\n").stdout;
    assert!(shown.contains(r"| echo '\u{1b}[2J\r' [masked]"), "{shown}");
    assert!(shown.contains("| PASSWORD=\"a $(hidden)\" make") && !shown.contains("\u{1b}[2J"));
}

#[test]
fn approving_a_passed_limit_renews_it() {
    let world = world("## Limits\nmaxToolCalls: 2");
    let plan =
        |step: u32| world.before_in("codex", &world.new_call("update_plan", json!({ "n": step })));
    plan(1);
    plan(2);
    approve(&world, &id_in(&plan(3)), "y\n");
    assert_eq!([3, 4, 5, 6].map(|step| plan(step).decision()), ["allow", "allow", "allow", "deny"]);
}

#[test]
fn without_state_an_ask_is_refused_with_the_cause() {
    let world = world(SHELL_ASKS).with_var("XDG_STATE_HOME", "/dev/null");
    let refusal = codex(&world, "make");
    assert_eq!(refusal.decision(), "deny");
    assert!(refusal.why().contains("no approval can be recorded"), "{refusal:?}");
}

#[rstest]
#[case::once("", "deny")]
#[case::lasting("--conversation", "allow")]
fn an_approval_holds_only_if_its_use_needs_no_save_or_gets_one(
    #[case] flag: &str,
    #[case] decision: &str,
) {
    let world = world(SHELL_ASKS);
    approve(&world, &format!("{} {flag}", id_in(&codex(&world, "make"))), "y\n");
    let script = "trap '' XFSZ; ulimit -f 0; exec \"$0\" hook --agent codex";
    let call = world.shell_call("make").to_string();
    let full = Run::of(world.command("sh").args(["-c", script, WEAVE]), call);
    assert_eq!(full.decision(), decision);
    assert_eq!(full.for_user().contains("an approval does not hold"), decision == "deny");
    assert_eq!(codex(&world, "make").decision(), "allow");
}

#[test]
fn a_damaged_ticket_is_told_and_asked_for_again() {
    let world = world(SHELL_ASKS);
    let id = id_in(&codex(&world, "make"));
    fs::write(world.document("approvals"), "").unwrap();
    assert!(world.weave(&["approve"]).stderr.contains(&format!("{id}.json")));
    assert_eq!(approve(&world, &id, "y\n").code, 2);
    let again = codex(&world, "make");
    assert!(again.for_user().contains("any approval of this call is lost"), "{again:?}");
    assert_eq!(approve(&world, &id_in(&again), "y\n").code, 0);
}

#[test]
fn approving_a_nested_policy_s_limit_renews_it() {
    let world = world("## Filesystem\ndefault: allow");
    world.write("project/pkg/WARD.md", ward("## Limits\nmaxToolCalls: 1"));
    let read = |n: u32| codex(&world, &format!("cat pkg/{n}"));
    read(1);
    approve(&world, &id_in(&read(2)), "y\n");
    assert_eq!([2, 3, 4].map(|n| read(n).decision()), ["allow", "allow", "deny"]);
}

#[test]
fn a_call_too_long_to_show_says_so() {
    let world = world(SHELL_ASKS);
    let id = id_in(&codex(&world, &"x".repeat(32_001)));
    assert!(approve(&world, &id, "n\n").stdout.contains("the rest cannot be shown"));
}
