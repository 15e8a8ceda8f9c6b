//! The end of a turn, notes and compaction, in each harness's dialect.

use rstest::rstest;
use serde_json::{Value, json};

use super::events::unnamed;
use super::{acting, decide, hook};
use crate::world::{Run, World, ward};

/// Every turn that changes a file fails its check.
fn failing(more: &str) -> World {
    let world = World::new();
    let checks = "## X-Weave-Checks\natTurnEnd:\n  - run: echo found-fault | tr a-z A-Z; false";
    world.write(".config/weave/WARD.md", ward(&format!("{checks}\n{more}")));
    world
}

fn event(world: &World, agent: &str, name: &str, fields: Value) -> Run {
    let mut payload = unnamed(agent);
    payload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    hook(world, agent, &[name], &payload)
}

fn prompt(world: &World, agent: &str, text: &str) -> Run {
    let fields = match agent {
        "pi" => json!({ "event": { "prompt": text } }),
        _ => json!({ "prompt": text, "message": text }),
    };
    event(world, agent, "prompt-submit", fields)
}

fn change(world: &World, agent: &str) {
    let count = std::fs::read_dir(&world.project).unwrap().count();
    let call = acting(agent, "shell", &format!("generate {count}")).unwrap();
    hook(world, agent, &[], &call);
    world.write(&format!("project/made-{count}"), "text");
}

/// The reason to go on, if `agent` would find one in the reply by its own contract.
fn stop(world: &World, agent: &str, fields: Value) -> Option<String> {
    reason(agent, &event(world, agent, "stop", fields))
}

fn reason(agent: &str, run: &Run) -> Option<String> {
    assert_eq!(run.code, 0, "{run:?}");
    let reply: Value = serde_json::from_str(run.stdout.lines().last()?).unwrap();
    let decided = |part: &Value, key, word| {
        if part[key] == word { part["reason"].clone() } else { Value::Null }
    };
    let reason = match agent {
        "cursor" => reply["followup_message"].clone(),
        "pi" | "amp" | "opencode" | "kilo" => reply["goOn"].clone(),
        "generic" => decided(&reply, "answer", "continue"),
        "antigravity" => decided(&reply, "decision", "continue"),
        "vscode" => decided(&reply["hookSpecificOutput"], "decision", "block"),
        _ => decided(&reply, "decision", "block"),
    };
    reason.as_str().map(str::to_owned)
}

/// No payload here has a loop flag, and the reason comes back as a prompt.
#[rstest]
fn an_agent_is_sent_back_once_a_turn(
    #[values(
        "claude-code",
        "codex",
        "gemini",
        "qwen",
        "copilot",
        "opencode",
        "pi",
        "cursor",
        "devin",
        "factory-droid",
        "amp",
        "junie",
        "vscode",
        "generic"
    )]
    agent: &str,
) {
    let world = failing("");
    for _turn in 0..2 {
        prompt(&world, agent, "Make it.");
        change(&world, agent);
        let reason = stop(&world, agent, json!({})).unwrap();
        assert!(reason.contains("FOUND-FAULT"), "{reason}");
        for _ in 0..2 {
            prompt(&world, agent, &format!("Another hook's reason.\n{reason}"));
            change(&world, agent);
            assert_eq!(stop(&world, agent, json!({})), None);
        }
    }
}

#[test]
fn antigravity_has_no_prompt_event_and_is_still_sent_back_once_a_turn() {
    let (world, agent) = (failing(""), "antigravity");
    event(&world, agent, "session-start", json!({}));
    let sent_back = [0, 1, 0, 1, 2].map(|attempt| {
        change(&world, agent);
        stop(&world, agent, json!({ "executionNum": attempt })).is_some()
    });
    assert_eq!(sent_back, [true, false, true, false, false]);
}

#[rstest]
#[case::flag("claude-code", json!({ "stop_hook_active": true }))]
#[case::flag_of_a_bridge("generic", json!({ "raw": { "stop_hook_active": true } }))]
#[case::count("cursor", json!({ "loop_count": 1 }))]
#[case::subagent("copilot", json!({ "agentId": "child", "parentAgentId": "s" }))]
#[case::broken_off("cursor", json!({ "status": "aborted" }))]
#[case::broken_off("amp", json!({ "status": "cancelled" }))]
#[case::failed("pi", json!({ "event": { "outcome": "error" } }))]
fn some_stops_are_not_put_off(#[case] agent: &str, #[case] fields: Value) {
    let world = failing("");
    prompt(&world, agent, "Make it.");
    change(&world, agent);
    assert_eq!(stop(&world, agent, fields), None);
}

#[test]
fn where_the_mark_cannot_be_kept_the_user_is_told_instead() {
    let (world, agent) = (failing(""), "claude-code");
    world.write(".local/state/weave/v1/sent-back", "in the way");
    prompt(&world, agent, "Make it.");
    change(&world, agent);
    let reply = event(&world, agent, "stop", json!({})).json();
    assert!(reply["decision"].is_null(), "{reply}");
    assert!(reply["systemMessage"].as_str().unwrap().contains("FOUND-FAULT"));
}

#[test]
fn a_reason_that_comes_back_as_a_prompt_starts_no_limit_again() {
    let (world, agent) = (failing("## Behavioral Limits\nmaxToolCalls: 1"), "qwen");
    prompt(&world, agent, "Make it.");
    change(&world, agent);
    prompt(&world, agent, &stop(&world, agent, json!({})).unwrap());
    assert_eq!(decide(&world, agent, &acting(agent, "shell", "make").unwrap()), "ask");
}

#[rstest]
fn copilot_is_one_caller_through_whichever_hook(#[values("claude-code", "vscode")] other: &str) {
    let world = failing("");
    prompt(&world, "copilot", "Make it.");
    change(&world, "copilot");
    let payload = json!({
        "hook_event_name": "Stop", "session_id": "s", "timestamp": "now", "cwd": "/home/dev/project",
        "transcript_path": "/home/dev/.copilot/session-state/s/events.jsonl",
    });
    assert!(reason("copilot", &hook(&world, other, &["stop"], &payload)).is_some());
    assert_eq!(stop(&world, "copilot", json!({})), None);
}

const NOTES: &str = "## X-Weave-Notes\nnotes:\n  - prompts: [migration]\n    text: ON-A-WORD\n  \
                     - paths: [noted]\n    text: ON-A-PATH";

#[rstest]
#[case("codex", "/hookSpecificOutput/additionalContext")]
#[case("gemini", "/hookSpecificOutput/additionalContext")]
#[case("devin", "/hookSpecificOutput/additionalContext")]
#[case("copilot", "/additionalContext")]
#[case("junie", "/additionalContext")]
#[case("amp", "/context")]
#[case("generic", "/text")]
fn a_prompt_carries_a_note(#[case] agent: &str, #[case] pointer: &str) {
    let reply = prompt(&World::new().with_policy(ward(NOTES)), agent, "Add a migration").json();
    assert!(reply.pointer(pointer).unwrap().as_str().unwrap().contains("ON-A-WORD"), "{reply}");
}

/// Writes the noted file, and returns the replies before and after the call.
fn write_noted(world: &World, agent: &str) -> [Run; 2] {
    let mut call = acting(agent, "write", "/home/dev/project/noted")
        .or(acting(agent, "patch", "*** Add File: noted"))
        .unwrap();
    let before = hook(world, agent, &[], &call);
    world.write("project/noted", "text");
    call.as_object_mut().unwrap().retain(|key, _| key != "hook_event_name" && key != "event");
    [before, hook(world, agent, &["post-tool-use"], &call)]
}

#[test]
fn a_generic_client_gets_a_plain_allow_and_the_note_after_the_call() {
    let [before, after] = write_noted(&World::new().with_policy(ward(NOTES)), "generic");
    assert_eq!(before.json(), json!({ "answer": "allow" }));
    assert!(after.json()["text"].as_str().unwrap().contains("ON-A-PATH"));
}

#[rstest]
#[case("codex", "manual", "systemMessage")]
#[case("gemini", "manual", "systemMessage")]
#[case::before_every_request("gemini", "auto", "")]
#[case("cursor", "auto", "user_message")]
#[case("copilot", "auto", "type message")]
#[case("factory-droid", "auto", "systemMessage")]
#[case("opencode", "auto", "notice")]
fn compaction_gets_a_notice_and_nothing_else(
    #[case] agent: &str,
    #[case] trigger: &str,
    #[case] keys: &str,
) {
    let world = World::new().with_policy(ward(NOTES));
    write_noted(&world, agent);
    let run = event(&world, agent, "pre-compact", json!({ "trigger": trigger }));
    let reply = if run.stdout.is_empty() { json!({}) } else { run.json() };
    let found: Vec<_> = reply.as_object().unwrap().keys().cloned().collect();
    assert_eq!((run.code, found.join(" ").as_str()), (0, keys));
    assert_eq!(run.stdout.contains("noted"), !keys.is_empty());
}
