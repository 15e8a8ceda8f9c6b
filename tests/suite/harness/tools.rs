//! The irregular parts of single harnesses' tools.

use rstest::rstest;
use serde_json::{Value, json};

use super::{decide, payload};
use crate::world::{Run, World, deny, ward};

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

fn edit(path: &str, old: &str) -> Value {
    json!({ "file_path": path, "old_string": old, "new_string": "y" })
}

fn patch(body: &str) -> Value {
    json!({ "command": format!("*** Begin Patch\n{body}\n*** End Patch") })
}

#[rstest]
#[case::at("gemini", "read_file", json!({ "file_path": "@secrets/db.txt" }), "deny")]
#[case::at_slash("gemini", "read_file", json!({ "file_path": "@/secrets/db.txt" }), "deny")]
#[case::real_at("gemini", "write_file", json!({ "file_path": "@migrations/new.sql" }), "allow")]
#[case::percent("gemini", "read_file", json!({ "file_path": "%73ecrets/db.txt" }), "deny")]
#[case::percent_after_tidying("gemini", "read_file", json!({ "file_path": "%/../%73ecrets/db.txt" }), "deny")]
#[case::malformed_percent("gemini", "read_file", json!({ "file_path": "%73ecrets/100%" }), "allow")]
#[case::tilde_as_a_name("gemini", "read_file", json!({ "file_path": "~/../secrets/db.txt" }), "deny")]
#[case::nul("gemini", "read_file", json!({ "file_path": "sec\0rets/db.txt" }), "deny")]
#[case::percent_in_a_search("gemini", "grep_search", json!({ "pattern": "x", "dir_path": "%73ecrets" }), "deny")]
#[case::at_policy("gemini", "write_file", json!({ "file_path": "@WARD.md" }), "deny")]
#[case::percent_policy("gemini", "write_file", json!({ "file_path": "WARD%2Emd" }), "deny")]
#[case::found_by_name("gemini", "replace", edit("001.sql", "x"), "deny")]
#[case::found_by_ending("gemini", "replace", edit("tions/001.sql", "x"), "deny")]
#[case::part_of_a_name("gemini", "replace", edit("01.sql", "x"), "allow")]
#[case::created_in_place("gemini", "replace", edit("001.sql", ""), "allow")]
#[case::found_elsewhere("gemini", "replace", edit("g.md", "x"), "allow")]
#[case::other_case("gemini", "read_many_files", json!({ "include": ["SECRETS/DB.TXT"] }), "deny")]
#[case::other_case_glob("gemini", "read_many_files", json!({ "include": ["**/*.KEY"] }), "deny")]
#[case::backslash("gemini", "read_many_files", json!({ "include": ["secrets\\db.txt"] }), "deny")]
#[case::extended_glob("gemini", "read_many_files", json!({ "include": ["@(secrets|a)/*"] }), "deny")]
#[case::one_level("gemini", "read_many_files", json!({ "include": ["*.key", "docs/*"] }), "allow")]
#[case::excluded("gemini", "read_many_files", json!({ "include": ["**/*"], "exclude": ["secrets/**", "**/*.key"] }), "allow")]
#[case::half_excluded("gemini", "read_many_files", json!({ "include": ["**/*"], "exclude": ["secrets/**", "*.key"] }), "deny")]
#[case::lsp_only_reads("claude-code", "LSP", json!({ "operation": "hover", "filePath": "migrations/001.sql" }), "allow")]
#[case::lsp_reads("claude-code", "LSP", json!({ "operation": "hover", "filePath": "secrets/db.txt" }), "deny")]
#[case::qwen_lsp("qwen", "lsp", json!({ "operation": "hover", "filePath": "migrations/001.sql" }), "allow")]
#[case::published("claude-code", "Artifact", json!({ "file_path": "secrets/db.txt" }), "deny")]
#[case::published_is_unchanged("claude-code", "Artifact", json!({ "file_path": "migrations/001.sql" }), "allow")]
#[case::nothing_published("claude-code", "Artifact", json!({ "action": "list" }), "allow")]
#[case::downloaded("claude-code", "Artifact", json!({ "action": "read_asset", "out_dir": "migrations" }), "ask")]
#[case::sent("claude-code", "SendUserFile", json!({ "files": ["docs/g.md", "secrets/db.txt"] }), "deny")]
#[case::context(
    "codex",
    "apply_patch",
    patch("*** Update File: docs/g.md\n@@\n *** Delete File: migrations/001.sql\n+x"),
    "allow"
)]
#[case::after_an_update(
    "codex",
    "apply_patch",
    patch("*** Update File: docs/g.md\n+x\n*** Delete File: migrations/001.sql"),
    "deny"
)]
#[case::indented_after_an_add(
    "codex",
    "apply_patch",
    patch(
        "*** Update File: docs/g.md\n+x\n*** Add File: a\n+x\n *** Delete File: migrations/001.sql"
    ),
    "deny"
)]
#[case::after_a_false_update(
    "codex",
    "apply_patch",
    patch("*** Add File: a\n+x\r*** Update File: b\n *** Delete File: migrations/001.sql"),
    "deny"
)]
fn a_tool_is_judged_by_the_file_that_it_opens(
    #[case] agent: &str,
    #[case] tool: &str,
    #[case] input: Value,
    #[case] expected: &str,
) {
    let rules = ["read: ./secrets/**", "read: '**/*.key'", "write: ./migrations/**"];
    let world = World::new().with_policy(deny(&rules));
    for file in
        ["secrets/db.txt", "certs/a.key", "migrations/001.sql", "@migrations/a", "docs/g.md"]
    {
        world.write(&format!("project/{file}"), "x");
    }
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
#[case(".gemini/.env")]
#[case(".qwen/.env")]
#[case("~/.codex/.env")]
#[case("~/.gemini/settings.json")]
#[case(".github/copilot/settings.json")]
fn a_file_that_can_switch_a_hook_off_is_guarded(#[case] path: &str) {
    let world = World::new().with_policy(deny(&["read: .env"]));
    let moved = world.home.join("moved");
    let world = world.with_var("CLAUDE_CONFIG_DIR", moved);
    assert_eq!(world.decide("Write", json!({ "file_path": path })), "ask");
}

#[rstest]
fn every_file_that_init_writes_is_guarded(
    #[values("user", "project", "local")] scope: &str,
    #[values(false, true)] moved: bool,
) {
    let mut world = World::new().with_policy(deny(&["read: .env"]));
    let variables = "CLAUDE_CONFIG_DIR CODEX_HOME GEMINI_CLI_HOME QWEN_HOME COPILOT_HOME \
                     PI_CODING_AGENT_DIR CLINE_DIR XDG_CONFIG_HOME";
    if moved {
        for (number, name) in variables.split(' ').enumerate() {
            let dir = world.home.join(format!("moved {number}"));
            world = world.with_var(name, dir);
        }
    }
    let init = ["init", "--agent", "all", "--scope", scope, "--json"];
    // An empty file at each place gives the install something to back up.
    let planned = world.weave(&[&init[..], &["--dry-run"]].concat()).json();
    let files =
        planned["hooks"].as_array().unwrap().iter().filter_map(|hook| hook["path"].as_str());
    let written: Vec<_> = files.map(|file| world.write(file, "")).collect();
    let count = written.len();
    assert_eq!(count, if scope == "local" { 2 } else { 17 });
    assert_eq!(world.weave(&init).code, 0);

    let found = Run::of(world.command("find").arg(&world.home).args(["-type", "f"]), "").stdout;
    assert_eq!(found.lines().count(), 2 * count + 1, "{found}");
    for path in found.lines() {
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
    assert_eq!(answers, ["allow", "deny", "context", "continue"]);
}
