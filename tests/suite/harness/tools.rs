//! The irregular parts of single harnesses' tools.

use rstest::rstest;
use serde_json::{Value, json};

use super::{decide, payload};
use crate::world::{World, deny, ward};

#[rstest]
#[case("gemini", "run_shell_command", "command", "dir_path")]
#[case("qwen", "monitor", "command", "directory")]
#[case("opencode", "bash", "command", "workdir")]
#[case("kilo", "background_process", "command", "workdir")]
#[case("cursor", "Shell", "command", "working_directory")]
#[case("windsurf", "pre_run_command", "command_line", "cwd")]
#[case("devin", "exec", "command", "workdir")]
#[case("amp", "Bash", "cmd", "cwd")]
#[case("antigravity", "run_command", "CommandLine", "Cwd")]
fn a_directory_argument_moves_the_command(
    #[case] agent: &str,
    #[case] tool: &str,
    #[case] command: &str,
    #[case] dir: &str,
) {
    let world = World::furnished().with_policy(deny(&["write: ./docs/**"]));
    for (place, expected) in [
        ("docs", "deny"),
        ("/home/dev/project/docs", "deny"),
        ("~/project/docs", "deny"),
        ("src", "allow"),
    ] {
        let call = payload(agent, tool, json!({ command: "touch a", dir: place }));
        assert_eq!(decide(&world, agent, &call), expected, "{place}");
    }
}

#[rstest]
#[case::stray_workdir("pi", "bash", json!({ "command": "cat .env", "workdir": "src" }), "deny")]
#[case::odd_space("pi", "write", json!({ "path": "docs/release\u{a0}notes.md" }), "deny")]
#[case::argv("cline", "run_commands", json!({ "commands": [{ "command": "cat", "args": [".env"] }] }), "deny")]
#[case::argv_is_not_a_script("cline", "run_commands", json!({ "command": "echo", "args": ["a; cat .env"] }), "allow")]
#[case::two_keys("cline", "run_commands", json!({ "commands": ["ls"], "cmd": "cat .env" }), "deny")]
#[case::each_starts_afresh("cline", "run_commands", json!(["cd src", "cat .env"]), "deny")]
#[case::bare_path("cline", "read_files", json!([".env"]), "deny")]
#[case::input_in_a_string("copilot", "view", json!(r#"{"path": ".env"}"#), "deny")]
#[case::managing_a_process("kilo", "background_process", json!({ "action": "logs", "id": "1" }), "allow")]
#[case::pattern_leaves_the_directory("claude-code", "Glob", json!({ "pattern": "../.ssh/*" }), "deny")]
#[case::absolute_pattern("claude-code", "Glob", json!({ "pattern": "/home/dev/.ssh/**", "path": "src" }), "deny")]
#[case::glob_beats_ignores("claude-code", "Grep", json!({ "pattern": "x", "glob": "*.py,.env" }), "deny")]
#[case::all_of_a_directory("claude-code", "Grep", json!({ "pattern": "x", "path": "data" }), "deny")]
#[case::one_type_of_it("claude-code", "Grep", json!({ "pattern": "x", "path": "data", "type": "py" }), "allow")]
#[case::ignores_hold("gemini", "grep_search", json!({ "pattern": "x", "dir_path": "config", "include_pattern": "*.json" }), "allow")]
#[case::many_files("gemini", "read_many_files", json!({ "include": ["src/*.py", "data/*.csv"] }), "deny")]
#[case::second_url("gemini", "web_fetch", json!({ "prompt": "https://a.example and HTTP://bad.example." }), "deny")]
#[case::socket("claude-code", "Monitor", json!({ "ws": { "url": "wss://bad.example/feed" } }), "deny")]
#[case::deletion("cursor", "Delete", json!({ "file_path": "docs/release notes.md" }), "deny")]
#[case::task_arguments("vscode", "create_and_run_task", json!({ "task": { "command": "cat", "args": [".env"] } }), "deny")]
fn input_shapes(
    #[case] agent: &str,
    #[case] tool: &str,
    #[case] input: Value,
    #[case] expected: &str,
) {
    let files = deny(&[
        "read: ./.env",
        "read: ./data/users.csv",
        "list: ~/.ssh/**",
        "write: ./docs/release notes.md",
    ]);
    let world = World::furnished()
        .with_policy(files + "## Network\ndeny: ['https://bad.example/**']\ndefault: allow\n");
    assert_eq!(decide(&world, agent, &payload(agent, tool, input)), expected);
}

#[test]
fn a_list_of_servers_settles_an_ambiguous_mcp_name() {
    let world = World::new()
        .with_policy(ward("## Capabilities\ndeny: ['mcp__my_chat__*']\ndefault: allow"));
    let mut call = payload("opencode", "my_chat_post_note", json!({}));
    call["servers"] = json!(["my", "my_chat"]);
    assert_eq!(decide(&world, "opencode", &call), "deny");

    world.write(".copilot/mcp-config.json", r#"{ "mcpServers": { "my-chat": {} } }"#);
    assert_eq!(
        decide(&world, "copilot", &payload("copilot", "my-chat-post-note", json!({}))),
        "deny"
    );

    let mut call = payload("gemini", "mcp_my_chat_post", json!({}));
    call["mcp_context"] = json!({ "server_name": "my_chat", "tool_name": "post" });
    assert_eq!(decide(&world, "gemini", &call), "deny");
}

#[rstest]
#[case("~/.claude/settings.json")]
#[case("~/moved/settings.json")]
#[case(".codex/config.toml")]
#[case("~/.gemini/settings.json")]
#[case(".github/copilot/settings.json")]
fn a_file_that_can_switch_a_hook_off_is_guarded(#[case] path: &str) {
    let world = World::new().with_policy(deny(&["read: .env"]));
    let moved = world.home.join("moved");
    let world = world.with_var("CLAUDE_CONFIG_DIR", moved);
    assert_eq!(world.decide("Write", json!({ "file_path": path })), "ask");
}

#[rstest]
fn every_installed_file_is_guarded(#[values("user", "project", "local")] scope: &str) {
    let world = World::new().with_policy(deny(&["read: .env"]));
    let report = world.weave(&["init", "--agent", "all", "--scope", scope, "--json"]).json();
    let paths: Vec<_> = report["hooks"]
        .as_array()
        .unwrap()
        .iter()
        .filter_map(|hook| hook["path"].as_str())
        .collect();
    assert!(paths.len() >= 2);
    for path in paths {
        assert_eq!(world.decide("Write", json!({ "file_path": path })), "ask", "{path}");
    }
}

#[test]
fn the_generic_contract_reads_a_known_harness_by_its_own_table() {
    let world = World::new().with_policy(deny(&["write: ./docs/**"]));
    let mut call = payload("generic", "shell", json!({ "command": "touch a", "dir_path": "docs" }));
    assert_eq!(decide(&world, "generic", &call), "allow");
    call["harness"] = "gemini".into();
    call["tool"]["name"] = "run_shell_command".into();
    assert_eq!(decide(&world, "generic", &call), "deny");
}

#[test]
fn the_schema_describes_the_generic_contract() {
    let world = World::new();
    let both = world.weave(&["schema"]).json();
    assert_eq!(world.weave(&["schema", "input"]).json(), both["input"]);
    let sample = payload("generic", "shell", json!({}));
    assert!(
        sample
            .as_object()
            .unwrap()
            .keys()
            .all(|key| both["input"]["properties"].get(key).is_some())
    );
    let answers = both["output"]["oneOf"].as_array().unwrap().iter();
    let answers: Vec<_> =
        answers.map(|one| one["properties"]["answer"]["const"].as_str().unwrap()).collect();
    assert_eq!(answers, ["allow", "deny", "context"]);
}
