//! The events after a call, at a prompt and at the start.

use rstest::rstest;
use serde_json::{Value, json};

use super::{AGENTS, acting, decide, hook};
use crate::world::{World, deny, ward};

/// A payload that leaves naming the event to the command line.
pub(super) fn unnamed(agent: &str) -> Value {
    let mut payload = acting(agent, "shell", "make").unwrap();
    for key in ["hook_event_name", "agent_action_name"] {
        payload.as_object_mut().unwrap().remove(key);
    }
    match agent {
        "pi" => payload["event"]["type"] = Value::Null,
        "generic" => payload["event"] = Value::Null,
        _ => {}
    }
    payload
}

#[rstest]
#[case("claude-code", "/hookSpecificOutput/additionalContext")]
#[case("codex", "/hookSpecificOutput/additionalContext")]
#[case("gemini", "/hookSpecificOutput/additionalContext")]
#[case("qwen", "/hookSpecificOutput/additionalContext")]
#[case("devin", "/hookSpecificOutput/additionalContext")]
#[case("factory-droid", "/hookSpecificOutput/additionalContext")]
#[case("vscode", "/hookSpecificOutput/additionalContext")]
#[case("copilot", "/additionalContext")]
#[case("cursor", "/additional_context")]
#[case("antigravity", "/injectSteps/0/ephemeralMessage")]
#[case("opencode", "/context")]
#[case("pi", "/context")]
#[case("generic", "/text")]
fn the_model_gets_the_digest(#[case] agent: &str, #[case] pointer: &str) {
    let world = World::new().with_policy(deny(&["read: ./vault"]));
    let reply = hook(&world, agent, &["session-start"], &unnamed(agent)).json();
    assert!(reply.pointer(pointer).unwrap().as_str().unwrap().contains("./vault"), "{reply}");
}

const CARD: &str = "card 4111 1111 1111 1111";

#[rstest]
#[case("claude-code", "tool_response", json!({ "stdout": CARD }), "/hookSpecificOutput/updatedToolOutput/stdout")]
#[case("codex", "tool_response", json!(CARD), "/reason")]
#[case("codex", "tool_response", json!({ "content": [{ "type": "text", "text": CARD }] }), "/reason")]
#[case("gemini", "tool_response", json!({ "llmContent": [{ "text": CARD }] }), "/reason")]
#[case("qwen", "tool_response", json!({ "llmContent": CARD }), "/stopReason")]
#[case("copilot", "toolResult", json!({ "textResultForLlm": CARD }), "/modifiedResult/textResultForLlm")]
#[case("cline", "result", json!({ "output": [{ "result": CARD }] }), "/output/output/0/result")]
#[case("amp", "output", json!(CARD), "/output")]
fn output_is_redacted(
    #[case] agent: &str,
    #[case] key: &str,
    #[case] output: Value,
    #[case] pointer: &str,
) {
    let world = World::new()
        .with_policy(ward("## Data Boundaries\nredact: [{type: pci, replacement: GONE}]"));
    let mut payload = unnamed(agent);
    payload[key] = output;
    let run = hook(&world, agent, &["post-tool-use"], &payload);
    assert_eq!(run.json().pointer(pointer), Some(&json!("card GONE")), "{run:?}");
}

#[rstest]
fn a_later_event_never_refuses(
    #[values(
        "post-tool-use",
        "prompt-submit",
        "session-start",
        "stop",
        "pre-compact",
        "permission-request"
    )]
    event: &str,
    #[values("", "## Capabilities\ndefault: deny", "## Filesystem\ndeny: [{")] policy: &str,
) {
    let world = World::new().with_policy(policy);
    for agent in AGENTS {
        for payload in [unnamed(agent), Value::Null] {
            let run = hook(&world, agent, &[event, "--fail-closed"], &payload);
            assert_eq!(run.code, 0, "{agent}: {run:?}");
            for refusal in
                ["\"decision\":", "\"permissionDecision\"", "\"deny\"", "\"continue\":false"]
            {
                assert!(!run.stdout.contains(refusal), "{agent}: {run:?}");
            }
        }
    }
}

#[test]
fn an_event_that_is_not_weave_s_is_left_alone() {
    let world = World::new().with_policy(ward("## Capabilities\ndefault: deny"));
    let mut payload = acting("claude-code", "shell", "make").unwrap();
    payload["hook_event_name"] = "SessionEnd".into();
    let run = hook(&world, "claude-code", &["--fail-closed"], &payload);
    assert_eq!((run.code, run.stdout.as_str()), (0, ""));
}

#[rstest]
#[case::typed("claude-code", json!({ "prompt": "Go on" }), "allow")]
#[case::background_notice("claude-code", json!({ "prompt": "<task-notification>done" }), "ask")]
#[case::subagent("claude-code", json!({ "prompt": "Go on", "agent_id": "child" }), "ask")]
#[case::after_each_tool("qwen", json!({ "prompt": "" }), "ask")]
fn only_the_user_s_prompt_starts_a_limit_again(
    #[case] agent: &str,
    #[case] mut prompt: Value,
    #[case] expected: &str,
) {
    let world = World::new().with_policy(ward("## Behavioral Limits\nmaxToolCalls: 1"));
    assert_eq!(decide(&world, agent, &acting(agent, "shell", "echo 1").unwrap()), "allow");
    prompt["session_id"] = "s".into();
    prompt["cwd"] = "/home/dev/project".into();
    hook(&world, agent, &["prompt-submit"], &prompt);
    assert_eq!(decide(&world, agent, &acting(agent, "shell", "echo 2").unwrap()), expected);
}

#[rstest]
#[case("claude-code", "PostToolUseFailure", "", "allow")]
#[case("qwen", "PostToolUseFailure", "", "allow")]
#[case("copilot", "postToolUseFailure", "", "allow")]
#[case("cursor", "postToolUseFailure", "error", "allow")]
#[case::refused("cursor", "postToolUseFailure", "permission_denied", "ask")]
fn a_call_that_ran_and_failed_was_agreed_to(
    #[case] agent: &str,
    #[case] event: &str,
    #[case] failure: &str,
    #[case] next: &str,
) {
    let world = World::new().with_policy(ward("## Behavioral Limits\nmaxToolCalls: 2"));
    let report = world.weave(&["init", "--agent", agent, "--json"]).json();
    let settings = world.read(report["hooks"][0]["path"].as_str().unwrap());
    let settings: Value = serde_json::from_str(&settings).unwrap();
    assert!(settings["hooks"][event].to_string().contains(" hook post-tool-use "), "{settings}");

    let call = |n: u8| acting(agent, "shell", &format!("make {n}")).unwrap();
    assert_eq!([1, 2, 3].map(|n| decide(&world, agent, &call(n))), ["allow", "allow", "ask"]);
    let mut failed = call(3);
    if agent != "copilot" {
        failed["hook_event_name"] = event.into();
    }
    failed["failure_type"] = failure.into();
    hook(&world, agent, &["post-tool-use"], &failed);
    assert_eq!(decide(&world, agent, &call(4)), next);
}

#[rstest]
#[case("claude-code", "/continue", false)]
#[case("gemini", "/continue", false)]
#[case("pi", "/stop", true)]
fn terminate_ends_the_turn(#[case] agent: &str, #[case] pointer: &str, #[case] value: bool) {
    let world = World::new()
        .with_policy(deny(&["read: .env"]) + "## Incident Response\nonViolation: [terminate]\n");
    let reply = hook(&world, agent, &[], &acting(agent, "read", ".env").unwrap()).json();
    assert_eq!(reply.pointer(pointer), Some(&json!(value)), "{reply}");
}

#[test]
fn codex_gets_no_key_that_would_void_the_deny() {
    let incident = "## Incident Response\nonViolation: [terminate, alert]\n";
    let world = World::new().with_policy(deny(&["read: .env"]) + incident);
    let reply = hook(&world, "codex", &[], &acting("codex", "read", ".env").unwrap()).json();
    let keys: Vec<_> = reply.as_object().unwrap().keys().collect();
    assert_eq!(keys, ["systemMessage", "hookSpecificOutput"]);
}

#[rstest]
fn a_misspelt_pre_tool_event_is_still_judged(
    #[values("pre_tool", "pre-tool-use", "BeforeTool")] event: &str,
) {
    let world = World::new().with_policy(deny(&["read: .env"]));
    let mut payload = acting("generic", "read", ".env").unwrap();
    payload["event"] = event.into();
    assert_eq!(decide(&world, "generic", &payload), "deny");
}
