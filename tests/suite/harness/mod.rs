//! Every harness's dialect: payloads in, replies out.

mod callers;
mod dotenv;
mod events;
mod grants;
mod samples;
mod tools;
mod turns;
mod unseen;
mod verdicts;

use serde_json::{Value, json};

use crate::world::{Run, World};

pub const AGENTS: [&str; 18] = [
    "claude-code",
    "codex",
    "gemini",
    "qwen",
    "copilot",
    "opencode",
    "kilo",
    "pi",
    "cline",
    "cursor",
    "windsurf",
    "devin",
    "factory-droid",
    "amp",
    "junie",
    "vscode",
    "antigravity",
    "generic",
];

/// What `agent` sends before a call of `tool`.
pub fn payload(agent: &str, tool: &str, input: Value) -> Value {
    let project = "/home/dev/project";
    let common = |event: &str, more: Value| {
        let mut all = json!({ "hook_event_name": event, "session_id": "s", "tool_name": tool, "tool_input": input });
        all.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        all
    };
    match agent {
        "gemini" => common("BeforeTool", json!({ "cwd": project, "timestamp": "now" })),
        "vscode" => {
            common("PreToolUse", json!({ "cwd": project, "timestamp": "now", "tool_use_id": "1" }))
        }
        "devin" => common("PreToolUse", json!({})),
        "junie" => {
            common("PreToolUse", json!({ "cwd": "/home/dev/.junie", "project_path": project }))
        }
        "cursor" => common(
            "preToolUse",
            json!({ "cursor_version": "3", "conversation_id": "s", "workspace_roots": [project], "cwd": "" }),
        ),
        "copilot" => {
            json!({ "sessionId": "s", "timestamp": 1, "cwd": project, "toolName": tool, "toolArgs": input })
        }
        "opencode" | "kilo" => {
            json!({ "input": { "tool": tool, "sessionID": "s" }, "output": { "args": input }, "directory": project })
        }
        "pi" => {
            json!({ "event": { "type": "tool_call", "toolName": tool, "input": input }, "ctx": { "cwd": project, "hasUI": true, "sessionId": "s" } })
        }
        "cline" => {
            json!({ "snapshot": { "conversationId": "s" }, "toolCall": { "toolName": tool }, "input": input })
        }
        "amp" => json!({ "thread": { "id": "s" }, "tool": tool, "input": input, "cwd": project }),
        "windsurf" => {
            json!({ "agent_action_name": tool, "trajectory_id": "s", "tool_info": input })
        }
        "antigravity" => {
            json!({ "toolCall": { "name": tool, "args": input }, "conversationId": "s", "workspacePaths": [project] })
        }
        "generic" => {
            json!({ "v": 1, "harness": "mine", "event": "pre-tool", "session_id": "s", "cwd": project, "tool": { "name": "my_tool", "kind": tool, "input": input } })
        }
        _ => common("PreToolUse", json!({ "cwd": project, "permission_mode": "default" })),
    }
}

/// The payload in which `agent` does `action` to `subject`, if it has a tool for that.
pub fn acting(agent: &str, action: &str, subject: &str) -> Option<Value> {
    let table: Value = serde_json::from_str(include_str!("../../data/tools.json")).unwrap();
    let row = table[agent].get(action)?;
    let subject = json!(subject).to_string();
    let input = row[1].to_string().replace('$', &subject[1..subject.len() - 1]);
    Some(payload(agent, row[0].as_str().unwrap(), serde_json::from_str(&input).unwrap()))
}

pub fn hook(world: &World, agent: &str, args: &[&str], payload: &Value) -> Run {
    let args = [&["hook", "--agent", agent], args].concat();
    world.weave_with_input(&args, world.localise(&payload.to_string()))
}

/// What `agent` would do with a reply before a call, by its own contract: "allow", "ask" or
/// "deny", and the reason that reaches someone.
pub fn outcome(agent: &str, run: &Run) -> (&'static str, String) {
    if ["windsurf", "factory-droid", "junie"].contains(&agent) {
        assert!([0, 2].contains(&run.code), "{agent}: {run:?}");
        return if run.code == 2 { ("deny", run.stderr.clone()) } else { ("allow", String::new()) };
    }
    assert_eq!(run.code, 0, "{agent}: {run:?}");
    let must_speak = ["cursor", "antigravity", "generic"].contains(&agent);
    let reply = if run.stdout.is_empty() && !must_speak { json!({}) } else { run.json() };
    let (decision, reason) = match agent {
        "claude-code" | "codex" | "qwen" | "vscode" => {
            let nested = &reply["hookSpecificOutput"];
            assert!(
                nested.is_null() || nested["hookEventName"] == "PreToolUse",
                "{agent}: {run:?}"
            );
            (&nested["permissionDecision"], &nested["permissionDecisionReason"])
        }
        "copilot" => (&reply["permissionDecision"], &reply["permissionDecisionReason"]),
        "cursor" => (&reply["permission"], &reply["agent_message"]),
        "generic" => (&reply["answer"], &reply["reason"]),
        _ => (&reply["decision"], &reply["reason"]),
    };
    let word = match (agent, decision.as_str()) {
        (_, None) if !must_speak => "allow",
        (_, Some("allow")) if must_speak => "allow",
        ("devin", Some("block")) => "deny",
        (_, Some("deny")) if agent != "devin" => "deny",
        ("antigravity", Some("force_ask")) => "ask",
        ("claude-code" | "qwen" | "copilot" | "vscode" | "cursor" | "pi" | "amp", Some("ask")) => {
            "ask"
        }
        _ => panic!("{agent} would not understand {run:?}"),
    };
    (word, reason.as_str().unwrap_or_default().to_owned())
}

pub fn decide(world: &World, agent: &str, payload: &Value) -> &'static str {
    outcome(agent, &hook(world, agent, &[], payload)).0
}
