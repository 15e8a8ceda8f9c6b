//! `doctor` and `status` tell what is configured from what works.

use rstest::rstest;
use serde_json::{Value, json};

use super::{SETTINGS, edit, ok, tree, with_weave_on_path};
use crate::world::{WEAVE, World, deny, ward};

fn guarded() -> World {
    with_weave_on_path(World::new().with_policy(deny(&["read: .env"])))
}

/// Asserts that doctor finds something at `level` that mentions `words`, and says how to fix it.
fn assert_finds(world: &World, level: &str, words: &str) {
    let run = world.weave(&["doctor", "--json"]);
    let report = run.json();
    let lists = report["hooks"].as_array().unwrap().iter().chain([&report]);
    let mut findings = lists.flat_map(|owner| owner["findings"].as_array().unwrap());
    let is_it = |found: &&Value| {
        found["level"] == level && found["message"].as_str().unwrap().contains(words)
    };
    let found =
        findings.find(is_it).unwrap_or_else(|| panic!("no {level} with {words}: {report:#}"));
    assert!(found["fix"].is_string());
    assert_eq!(run.code, i32::from(level == "fault"), "{report:#}");
}

#[rstest]
fn every_hook_denies_the_probe_and_nothing_is_recorded(
    #[values("--scope user", "--scope project --fail-closed")] options: &str,
) {
    let world = guarded();
    ok(&world, &format!("init --agent all {options}"));
    let before = tree(&world.home);
    let report = world.weave(&["doctor", "--json"]).json();
    let hooks = report["hooks"].as_array().unwrap();
    assert_eq!(hooks.len(), 17);
    for hook in hooks {
        assert_eq!(
            (&hook["probe"], &hook["last_seen"]),
            (&json!("denied"), &Value::Null),
            "{hook}"
        );
    }
    assert_eq!(tree(&world.home), before);
}

#[test]
fn only_a_real_call_counts_as_seen_working() {
    let world = guarded();
    assert_finds(&world, "fault", "no hook is installed");
    ok(&world, "init");
    ok(&world, "doctor");
    assert!(ok(&world, "status").contains("not yet"));
    world.decide("Read", json!({ "file_path": ".env" }));
    assert!(ok(&world, "status").contains("last call at"));
}

#[rstest]
#[case(
    "claude-code",
    "project/.claude/settings.local.json",
    r#"{"disableAllHooks": true}"#,
    "disableAllHooks"
)]
#[case(
    "claude-code",
    "project/.claude/settings.json",
    r#"{"env": {"WEAVE_DISABLE": "1"}}"#,
    "WEAVE_DISABLE"
)]
#[case("codex", "project/.codex/config.toml", "[features]\nhooks = false\n", "features.hooks")]
#[case(
    "gemini",
    "project/.gemini/settings.json",
    "// off\n{\"hooksConfig\": {\"disabled\": [\"weave\"]}}",
    "hooksConfig.disabled"
)]
#[case("codex", ".codex/config.toml", "[features]\ncodex_hooks = false\n", "codex_hooks")]
#[case("qwen", "project/.qwen/settings.json", r#"{"disableAllHooks": true}"#, "disableAllHooks")]
#[case(
    "copilot",
    "project/.claude/settings.local.json",
    r#"{"disableAllHooks": true}"#,
    "disableAllHooks"
)]
#[case("vscode", "project/.vscode/settings.json", r#"{"chat.useHooks": false,}"#, "chat.useHooks")]
#[case("claude-code", SETTINGS, "// mine\n{}", "comments")]
#[case("codex", ".codex/hooks.json", r#"{"note": 1}"#, "\"note\"")]
#[case("claude-code", "project/WARD.md", "## Filesystem\ndenny:\n  - read: a\n", "broken")]
fn a_setting_that_stops_the_hook_is_a_fault(
    #[case] agent: &str,
    #[case] file: &str,
    #[case] text: &str,
    #[case] words: &str,
) {
    let world = guarded();
    world.write(file, text);
    ok(&world, &format!("init --agent {agent}"));
    assert_finds(&world, "fault", words);
}

#[rstest]
#[case("gemini", ".gemini/trustedFolders.json", r#"{"/home/dev/project": "TRUST_FOLDER"}"#)]
#[case("copilot", ".copilot/config.json", "// managed\n{\"trustedFolders\": [\"/home/dev\"]}")]
#[case("pi", ".pi/agent/trust.json", r#"{"/home/dev/project": true}"#)]
fn missing_trust_is_a_fault(#[case] agent: &str, #[case] file: &str, #[case] text: &str) {
    let world = guarded();
    ok(&world, &format!("init --agent {agent} --scope project"));
    assert_finds(&world, "fault", "trust");
    world.write(file, world.localise(text));
    ok(&world, "doctor");
}

#[rstest]
#[case(r#"{"/home/dev": "TRUST_FOLDER", "/home/dev/project": "DO_NOT_TRUST"}"#, 1)]
#[case(r#"{"/home/dev/project": "TRUST_FOLDER", "/home/dev": "DO_NOT_TRUST"}"#, 0)]
#[case(r#"{"/home/dev/project/src": "TRUST_PARENT", "/home/dev/project": "DO_NOT_TRUST"}"#, 0)]
fn gemini_s_longest_rule_decides(#[case] rules: &str, #[case] code: i32) {
    let world = guarded();
    ok(&world, "init --agent gemini --scope project");
    world.write(".gemini/trustedFolders.json", world.localise(rules));
    assert_eq!(world.weave(&["doctor"]).code, code);
}

/// The hashes are those that Codex 0.177.3 reports for the hooks of a project.
#[test]
fn codex_must_trust_each_hook_as_it_is_and_where_it_stands() {
    let world = super::upgrade::trusted_by_codex();
    ok(&world, "doctor");
    let hooks = "project/.codex/hooks.json";
    let trusted = world.read(hooks);
    for (from, to) in
        [("\"*\"", "\".*\""), ("\"PreToolUse\": [", "\"PreToolUse\": [{\"hooks\": []},")]
    {
        world.write(hooks, &trusted);
        edit(&world, hooks, from, to);
        assert_finds(&world, "fault", "trust");
    }
}

#[rstest]
#[case("claude-code", "CLAUDE_CODE_SAFE_MODE")]
#[case("claude-code", "CLAUDE_CODE_SIMPLE")]
#[case("qwen", "QWEN_CODE_SAFE_MODE")]
#[case("opencode", "OPENCODE_PURE")]
fn a_variable_that_stops_the_hook_is_a_fault(#[case] agent: &str, #[case] name: &str) {
    let world = guarded().with_var(name, "1");
    ok(&world, &format!("init --agent {agent}"));
    assert_finds(&world, "fault", name);
}

#[test]
fn copilot_s_own_file_can_switch_itself_off() {
    let world = guarded();
    ok(&world, "init --agent copilot");
    edit(&world, ".copilot/hooks/weave.json", "{", "{\"disableAllHooks\": true,");
    assert_finds(&world, "fault", "disableAllHooks");
}

#[test]
fn a_project_s_setting_overrides_the_user_s() {
    let world = guarded();
    world.write(SETTINGS, r#"{"disableAllHooks": true}"#);
    ok(&world, "init");
    assert_finds(&world, "fault", "disableAllHooks");
    world.write("project/.claude/settings.json", "\u{feff}{\"disableAllHooks\": false}");
    ok(&world, "doctor");
}

#[rstest]
#[case::a_file_for_a_directory(".local/state/weave/v1")]
#[case::a_file_for_its_parent(".local/state")]
#[case::a_file_for_the_conversations(".local/state/weave/v1/conversations")]
#[case::a_directory_for_the_log(".local/state/weave/v1/log.jsonl/a")]
fn state_that_cannot_be_written_is_a_fault(#[case] file: &str) {
    let world = guarded();
    ok(&world, "init");
    world.write(file, "");
    assert_finds(&world, "fault", "cannot be written");
}

#[test]
fn state_that_is_in_use_is_no_fault() {
    let world = World::new().with_policy(ward("## Behavioral Limits\nmaxToolCalls: 1"));
    ok(&world, "init");
    world.weave_with_input(&["hook", "session-start"], r#"{"session_id": "s", "cwd": "."}"#);
    assert_eq!(["ls", "pwd"].map(|command| world.bash(command)), ["allow", "ask"]);
    let before = tree(&world.home);
    ok(&world, "doctor");
    assert_eq!(tree(&world.home), before);
}

#[test]
fn a_hook_that_never_answers_is_a_fault() {
    let world = guarded();
    ok(&world, "init");
    edit(&world, SETTINGS, WEAVE, &format!("exec sleep 60; {WEAVE}"));
    assert_finds(&world, "fault", "within 10 seconds");
}

#[rstest]
fn following_the_advice_to_remove_a_hook_calls_for_no_install(
    #[values(
        "claude-code,cursor",
        "copilot,vscode",
        "claude-code,copilot,vscode",
        "claude-code,windsurf,devin"
    )]
    agents: &str,
    #[values("user", "project")] scope: &str,
) {
    let world = guarded();
    for dir in [".claude", ".cursor", ".copilot", ".vscode", ".config/devin"] {
        world.write(&format!("{dir}/in-use"), "");
    }
    ok(&world, &format!("init --agent {agents} --scope {scope}"));
    let advice = |start: &str| -> Vec<String> {
        let report = world.weave(&["doctor"]).stdout;
        report.split('`').filter(|part| part.starts_with(start)).map(str::to_owned).collect()
    };
    let (removals, installs) = (advice("weave disable"), advice("weave init"));
    assert!(!removals.is_empty());
    for removal in removals {
        ok(&world, removal.strip_prefix("weave ").unwrap());
    }
    assert_eq!(advice("weave disable"), [""; 0]);
    assert!(advice("weave init").iter().all(|install| installs.contains(install)));
}

#[rstest]
#[case::it_serves_other_projects("init --scope project", "init --agent copilot")]
#[case::it_is_stricter("init", "init --agent cursor --fail-closed")]
fn a_double_that_does_more_is_not_to_be_removed(#[case] first: &str, #[case] second: &str) {
    let world = guarded();
    ok(&world, first);
    ok(&world, second);
    let report = ok(&world, "doctor");
    assert!(report.contains("twice") && !report.contains("weave disable"), "{report}");
}

#[rstest]
fn a_moved_binary_is_a_fault(#[values("claude-code", "pi")] agent: &str) {
    let world = guarded();
    let installer = weave_ward::Installer::new(
        &weave_ward::Host::new(&world.home),
        &world.project,
        "/gone/weave",
    );
    installer.install(agent, weave_ward::Scope::User).unwrap();
    assert_finds(&world, "fault", "/gone/weave is missing");
    ok(&world, &format!("init --agent {agent}"));
    ok(&world, "doctor");
}

#[test]
fn a_project_hook_needs_weave_on_the_path() {
    let world = guarded().with_var("PATH", "/nowhere");
    assert!(ok(&world, "init --scope project").contains("not on PATH"));
    assert_finds(&world, "fault", "not on PATH");
}

#[rstest]
#[case::reply_is_lost(" # WEAVE", " >/dev/null # WEAVE")]
#[case::text_comes_first(WEAVE, &format!("echo hello; {WEAVE}"))]
#[case::wrong_dialect("--agent claude-code", "--agent junie")]
fn a_line_that_does_not_deny_is_a_fault(#[case] from: &str, #[case] to: &str) {
    let world = guarded();
    ok(&world, "init");
    edit(&world, SETTINGS, from, to);
    assert_finds(&world, "fault", "did not deny");
}

#[test]
fn a_command_from_the_project_is_not_run() {
    let world = guarded();
    ok(&world, "init --scope project");
    edit(&world, "project/.claude/settings.json", "\"timeout\": 30", "\"timeout\": 5");
    assert_finds(&world, "warning", "edited");
    edit(&world, "project/.claude/settings.json", "command -v", "touch ran; command -v");
    assert_finds(&world, "fault", "not launched");
    assert!(!world.project.join("ran").exists());
}

#[rstest]
#[case("init --scope project", "init --scope local")]
#[case("init", "init --agent cursor")]
fn a_double_registration_is_named(#[case] first: &str, #[case] second: &str) {
    let world = guarded();
    ok(&world, first);
    ok(&world, second);
    assert_finds(&world, "warning", "twice");
}

#[test]
fn a_hidden_hook_file_is_a_fault_that_init_mends() {
    let world = guarded();
    let mine = r#"{"hooks": {"pre_read_code": [{"command": "mine"}]}}"#;
    world.write("project/.windsurf/hooks.json", mine);
    ok(&world, "init --agent windsurf --scope project");
    world.write("project/.devin/hooks.json", mine);
    assert_finds(&world, "fault", "shadowed");
    ok(&world, "init --agent windsurf --scope project");
    ok(&world, "doctor");
    assert_eq!(world.read("project/.windsurf/hooks.json"), mine);
}

#[rstest]
fn a_shadowed_policy_is_named(#[values(".claude/WARD.md", "project/.weave/WARD.md")] file: &str) {
    let world = guarded();
    ok(&world, "init");
    world.write(file, deny(&["read: a"]));
    assert_finds(&world, "warning", &format!("{file} is shadowed"));
    assert!(ok(&world, "status").contains("is shadowed"));
}

#[test]
fn weave_disable_is_named() {
    let world = guarded().with_var("WEAVE_DISABLE", "1");
    ok(&world, "init");
    assert_finds(&world, "fault", "WEAVE_DISABLE");
    assert!(ok(&world, "status").contains("WEAVE_DISABLE"));
}

#[test]
fn status_says_what_each_harness_enforces() {
    let world = World::new().with_policy(ward("## Behavioral Limits\nmaxTokens: 1000"));
    ok(&world, "init --agent claude-code,junie");
    let policy = &world.weave(&["status", "--json"]).json()["policies"][0];
    assert_eq!(policy["path"], json!(world.project.join("WARD.md")));
    let junie = &policy["enforcement"][1];
    assert_eq!(
        (&junie["agent"], &junie["keys"][0]["status"]),
        (&json!("junie"), &json!("not_enforced"))
    );
    assert_ne!(policy["enforcement"][0]["keys"][0]["status"], "not_enforced");
    assert!(ok(&world, "status").contains("maxTokens: not enforced"));
}
