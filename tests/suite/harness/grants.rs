//! Which harnesses are sent a grant, and in what form.

use rstest::rstest;
use serde_json::{Value, json};

use super::events::unnamed;
use super::{AGENTS, acting, hook};
use crate::world::{World, ward};

fn granting() -> World {
    let world = World::new();
    world.write(".config/weave/WARD.md", ward("## X-Weave\nautoApprove: [shell_readonly]"));
    world
}

fn listing(agent: &str, fields: Value) -> Value {
    let mut payload = acting(agent, "shell", "ls").unwrap();
    if agent == "cline" {
        payload["input"]["commands"] = json!(["ls"]);
    }
    payload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    payload
}

fn grants_logged(world: &World) -> usize {
    world.weave(&["log", "--json"]).stdout.matches("\"granted\":true").count()
}

#[test]
fn before_a_call_only_two_harnesses_get_another_reply_than_usual() {
    let (granting, plain) = (granting(), World::new());
    let mut changed = Vec::new();
    for agent in AGENTS {
        let [with, without] =
            [&granting, &plain].map(|it| hook(it, agent, &[], &listing(agent, json!({}))));
        if with.stdout != without.stdout {
            changed.push(json!([agent, with.json()]));
        }
    }
    let allow = json!({ "hookEventName": "PreToolUse", "permissionDecision": "allow" });
    let expected = [
        json!(["claude-code", { "hookSpecificOutput": allow }]),
        json!(["cline", { "grant": true }]),
    ];
    assert_eq!(changed, expected);
    // Codex and Qwen get theirs later, but each call has one line.
    assert_eq!(grants_logged(&granting), 4);
}

#[test]
fn a_generic_client_has_to_ask_for_grants() {
    let run = hook(&granting(), "generic", &[], &listing("generic", json!({ "can_grant": true })));
    assert_eq!(run.json(), json!({ "answer": "allow", "grant": true }));
}

#[rstest]
fn a_prompt_is_answered(#[values("codex", "qwen")] agent: &str) {
    let world = granting();
    hook(&world, agent, &[], &listing(agent, json!({})));
    let request = listing(agent, json!({ "hook_event_name": "PermissionRequest" }));
    let inner =
        json!({ "hookEventName": "PermissionRequest", "decision": { "behavior": "allow" } });
    let run = hook(&world, agent, &["permission-request"], &request);
    assert_eq!(run.json(), json!({ "hookSpecificOutput": inner }));
    assert_eq!(grants_logged(&world), 1);

    assert_eq!(hook(&world, agent, &["permission-request"], &unnamed(agent)).stdout, "");
    world.write("project/WARD.md", ward("## Capabilities\nrequireApproval: [ls]\ndefault: allow"));
    assert_eq!(hook(&world, agent, &["permission-request"], &request).stdout, "");
}

#[rstest]
#[case::copilot("claude-code", json!({ "timestamp": "now", "permission_mode": null }))]
#[case::a_later_copilot("claude-code", json!({ "timestamp": "now" }))]
#[case::codex("claude-code", json!({ "turn_id": "1" }))]
#[case::devin("claude-code", json!({ "cwd": null, "permission_mode": null }))]
#[case::plan_mode("claude-code", json!({ "permission_mode": "plan" }))]
#[case::sandbox("claude-code", json!({ "tool_input": { "command": "ls", "dangerouslyDisableSandbox": true } }))]
#[case::network("codex", json!({ "hook_event_name": "PermissionRequest", "tool_input": { "command": "ls", "description": "network-access a.example" } }))]
fn a_grant_that_would_mean_more_is_withheld(#[case] agent: &str, #[case] fields: Value) {
    let world = granting();
    assert_eq!(hook(&world, agent, &[], &listing(agent, fields)).stdout, "");
    assert_eq!(grants_logged(&world), 0);
}

#[rstest]
fn nor_does_one_reach_a_program_that_passes_for_claude_code(
    #[values("COPILOT_PROJECT_DIR", "CURSOR_PROJECT_DIR", "DEVIN_PROJECT_DIR")] sign: &str,
) {
    let world = granting().with_var(sign, "/anywhere");
    assert_eq!(hook(&world, "claude-code", &[], &listing("claude-code", json!({}))).stdout, "");
}

#[test]
fn status_says_where_nothing_is_granted() {
    let world = granting();
    world.weave(&["init", "--agent", "copilot"]);
    assert!(world.weave(&["status"]).stdout.contains("override the user's own deny rules"));
}

#[test]
fn junie_s_prompt_is_never_hooked_since_silence_would_approve() {
    let world = granting();
    world.weave(&["init", "--agent", "junie"]);
    assert!(!world.read(".junie/config.json").contains("PermissionRequest"));
}
