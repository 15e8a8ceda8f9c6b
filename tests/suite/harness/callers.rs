//! Who is really calling, and for which project.

use rstest::rstest;
use serde_json::{Value, json};

use super::{acting, decide, hook, outcome, payload};
use crate::world::{Run, WEAVE, World, deny, ward};

fn copilot_as_claude(tool: &str, input: Value) -> Value {
    json!({ "hook_event_name": "PreToolUse", "session_id": "s", "timestamp": "now", "cwd": "/home/dev/project", "tool_name": tool, "tool_input": input })
}

#[rstest]
#[case("claude-code", "copilot", copilot_as_claude("Write", json!({ "path": "docs/a" })))]
#[case("claude-code", "copilot", copilot_as_claude("Edit", json!("*** Add File: docs/a")))]
#[case("claude-code", "cursor", acting("cursor", "shell", "touch docs/a").unwrap())]
#[case("claude-code", "devin", acting("devin", "shell", "touch docs/a").unwrap())]
#[case("claude-code", "vscode", acting("vscode", "write", "docs/a").unwrap())]
#[case("vscode", "copilot", copilot_as_claude("Write", json!({ "path": "docs/a" })))]
#[case("copilot", "vscode", acting("vscode", "write", "docs/a").unwrap())]
#[case("windsurf", "devin", acting("devin", "write", "docs/a").unwrap())]
#[case("claude-code", "claude-code", json!({ "tool_name": "Write", "tool_input": { "file_path": "docs/a" } }))]
fn the_payload_says_who_is_calling(
    #[case] installed_for: &str,
    #[case] caller: &str,
    #[case] call: Value,
) {
    let world = World::new().with_policy(deny(&["write: ./docs/**"]));
    assert_eq!(outcome(caller, &hook(&world, installed_for, &[], &call)).0, "deny");
    assert_eq!(world.weave(&["log", "--json"]).json()["harness"], caller);
}

#[test]
fn devin_is_never_sent_an_ask_that_it_would_ignore() {
    let world = World::new().with_policy(ward("## Capabilities\nrequireApproval: [shell_exec]"));
    let run = hook(&world, "claude-code", &[], &acting("devin", "shell", "make").unwrap());
    let (verdict, reason) = outcome("devin", &run);
    assert!(verdict == "deny" && reason.contains("weave approve"), "{run:?}");
}

#[rstest]
#[case::picked_by_the_model("codex", None)]
#[case::after_cd("claude-code", Some("CLAUDE_PROJECT_DIR"))]
fn the_call_s_directory_is_not_the_project(#[case] agent: &str, #[case] variable: Option<&str>) {
    let world = World::new().with_policy(deny(&["write: ~/notes/**"]));
    let project = world.project.clone();
    let world = variable.into_iter().fold(world, |world, name| world.with_var(name, &project));
    let mut call = acting(agent, "shell", "touch a").unwrap();
    call["cwd"] = "/home/dev/notes".into();
    assert_eq!(decide(&world, agent, &call), "deny");
}

#[rstest]
fn a_user_hook_that_starts_elsewhere_finds_the_project(
    #[values("cursor", "junie", "antigravity", "opencode", "pi")] agent: &str,
) {
    let world = World::new().with_policy(deny(&["write: ./docs/**"]));
    let call = world.localise(&acting(agent, "write", "docs/a").unwrap().to_string());
    let run = Run::of(
        world.command(WEAVE).args(["hook", "--agent", agent]).current_dir(&world.home),
        call,
    );
    assert_eq!(outcome(agent, &run).0, "deny");
}

#[rstest]
#[case("cursor", "workspace_roots")]
#[case("antigravity", "workspacePaths")]
fn the_root_that_is_being_changed_counts(#[case] agent: &str, #[case] key: &str) {
    let world = World::new().with_policy(deny(&["write: ./docs/**"]));
    let mut call = acting(agent, "write", "/home/dev/project/docs/a").unwrap();
    call[key] = json!(["/home/dev/other", "/home/dev/project"]);
    assert_eq!(decide(&world, agent, &call), "deny");
}

#[test]
fn cursor_prompts_only_where_its_narrower_event_will_be_heard() {
    let rules = "## Capabilities\nallow: ['mcp__chat__*']\nrequireApproval: [shell_exec, file_write]\ndefault: deny";
    let world = World::new().with_policy(ward(rules));
    let shell = acting("cursor", "shell", "make").unwrap();
    assert_eq!(decide(&world, "cursor", &shell), "deny");

    world.weave(&["init", "--agent", "cursor"]);
    let narrower = json!({ "hook_event_name": "beforeShellExecution", "cwd": "/home/dev/project", "command": "make" });
    assert_eq!(decide(&world, "cursor", &shell), "ask");
    assert_eq!(decide(&world, "cursor", &narrower), "ask");
    assert_eq!(decide(&world, "cursor", &acting("cursor", "write", "a").unwrap()), "deny");

    assert_eq!(decide(&world, "cursor", &payload("cursor", "MCP:post", json!({}))), "allow");
    for (server, expected) in [("chat", "allow"), ("mail", "deny")] {
        let mut call = payload("cursor", "post", json!("{}"));
        call["hook_event_name"] = "beforeMCPExecution".into();
        call["mcp_server_name"] = server.into();
        assert_eq!(decide(&world, "cursor", &call), expected);
    }
}
