//! The installer never damages a file.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use rstest::rstest;
use serde_json::json;

use super::{SETTINGS, edit, ok, settings, state, tree};
use crate::world::{Run, WEAVE, World, deny};

const MINE: &str = "{\n\t\"model\": \"opus\"\n}\n";

#[test]
fn link_mode_and_indentation_stay() {
    let world = World::new();
    let real = world.write("dotfiles/settings.json", MINE);
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    fs::create_dir(world.home.join(".claude")).unwrap();
    symlink(&real, world.home.join(SETTINGS)).unwrap();
    ok(&world, "init");
    ok(&world, "init --fail-closed");

    assert!(world.home.join(SETTINGS).is_symlink());
    assert!(
        world
            .read(SETTINGS)
            .starts_with("{\n\t\"model\": \"opus\",\n\t\"hooks\": {\n\t\t\"PreToolUse\": [\n")
    );
    let backup = ".claude/settings.json.weave-backup";
    assert_eq!(world.read(backup), MINE);
    for file in [SETTINGS, backup] {
        assert_eq!(
            fs::metadata(world.home.join(file)).unwrap().permissions().mode() & 0o777,
            0o640
        );
    }
}

#[test]
fn a_dangling_link_is_followed_and_left_as_it_was() {
    let world = World::new();
    fs::create_dir(world.home.join(".claude")).unwrap();
    symlink("../dotfiles/claude/settings.json", world.home.join(SETTINGS)).unwrap();
    let before = tree(&world.home);
    ok(&world, "init");
    assert!(world.read("dotfiles/claude/settings.json").contains("WEAVE_WARD_HOOK"));
    ok(&world, "disable");
    assert_eq!(tree(&world.home), before);
}

#[test]
fn a_read_only_file_is_left_alone_unless_forced() {
    let world = World::new();
    let file = world.write(SETTINGS, MINE);
    fs::set_permissions(&file, fs::Permissions::from_mode(0o444)).unwrap();
    let before = tree(&world.home);
    let run = world.weave(&["init", "--json"]);
    assert_eq!((run.code, &run.json()["hooks"][0]["result"]), (1, &json!("left_alone")));
    assert!(run.stderr.contains("read-only"), "{run:?}");
    assert_eq!(tree(&world.home), before);

    ok(&world, "init --force");
    ok(&world, "init");
    assert_eq!(world.weave(&["disable"]).code, 1);
    ok(&world, "disable --force");
    assert_eq!(tree(&world.home), before);
    assert!(fs::metadata(file).unwrap().permissions().readonly());
}

#[rstest]
#[case::crlf("{\r\n  \"a\": 1\r\n}\r\n")]
#[case::marked_and_unterminated("\u{feff}{\"a\":1}")]
#[case::repeated_key("{\"hooks\": {}, \"hooks\": {\"Stop\": []}}\n\n")]
#[case::huge_number("{ \"a\": 123456789012345678901234567890, \"b\": \"\\u00e9\\/\" }")]
#[case::empty("")]
fn a_file_as_editors_save_it_is_restored(#[case] text: &str) {
    let world = World::new();
    world.write(SETTINGS, text);
    let before = tree(&world.home);
    ok(&world, "init");
    assert_eq!(state(&world), "current");
    let installed = world.read(SETTINGS);
    assert!(!text.contains('\r') || !installed.replace("\r\n", "").contains('\n'), "{installed}");
    ok(&world, "disable");
    assert_eq!(tree(&world.home), before);
}

#[test]
fn init_names_a_shared_step_once_and_doubts_a_broken_matcher() {
    let agents = "claude-code,codex";
    let run = World::new().weave(&["init", "--agent", agents, "--scope=project", "--matcher=("]);
    assert_eq!(run.stdout.matches("is not on PATH").count(), 1, "{run:?}");
    assert!(run.stdout.contains("  claude-code, codex: Add "), "{run:?}");
    assert!(run.stderr.contains("may match no tool"), "{run:?}");
}

#[test]
fn what_the_user_adds_later_stays() {
    let world = World::new();
    world.write(SETTINGS, MINE);
    ok(&world, "init");
    let mine = json!({ "type": "command", "command": "mine" });
    let mut changed = settings(&world, SETTINGS);
    changed["hooks"]["PreToolUse"][0]["hooks"].as_array_mut().unwrap().push(mine.clone());
    changed["theme"] = "dark".into();
    world.write(SETTINGS, serde_json::to_string_pretty(&changed).unwrap());
    assert_eq!(state(&world), "current");

    ok(&world, "init --fail-closed");
    assert_eq!(settings(&world, SETTINGS)["hooks"]["PreToolUse"][0]["hooks"][1], mine);
    ok(&world, "disable");
    let expected = json!({ "model": "opus", "hooks": { "PreToolUse": [{ "matcher": "*", "hooks": [mine] }] }, "theme": "dark" });
    assert_eq!(world.read(SETTINGS), serde_json::to_string_pretty(&expected).unwrap());
}

#[rstest]
#[case::cut_off(b"{\"hooks\": ", "line 1")]
#[case::trailing_comma(b"{\n\"a\": 1,\n}", "line 2")]
#[case::a_list(b"[]", "not a JSON object")]
#[case::wrong_type(b"{\"hooks\": []}", "\"hooks\" is not an object")]
#[case::wrong_event_type(b"{\"hooks\": {\"SessionStart\": {}}}", "\"SessionStart\" is not a list")]
#[case::utf16(b"\xff\xfe{\0}\0", "UTF-16")]
#[case::latin1(b"{\"a\": \"\xe9\"}", "not UTF-8")]
#[case::deep(&[b'['; 100_000], "depth")]
fn a_file_that_cannot_be_understood_is_refused(#[case] bytes: &[u8], #[case] cause: &str) {
    let world = World::new();
    world.write(SETTINGS, bytes);
    let before = tree(&world.home);
    let run = world.weave(&["init", "--force"]);
    assert_eq!(run.code, 2);
    assert!(run.stderr.contains("settings.json") && run.stderr.contains(cause), "{run:?}");
    assert_eq!(tree(&world.home), before);
}

#[rstest]
#[case("claude-code", SETTINGS, "\"timeout\": 30", "\"timeout\": 5")]
#[case("claude-code", SETTINGS, " # WEAVE", " | tee log # WEAVE")]
#[case("claude-code", SETTINGS, "\"command\": \"/", "\"command\": \"A=1 /")]
#[case("pi", ".pi/agent/extensions/weave.js", "10_000", "500")]
#[case("agents", "project/AGENTS.md", ".env", ".mine")]
fn an_edited_entry_is_left_alone_unless_forced(
    #[case] agent: &str,
    #[case] file: &str,
    #[case] from: &str,
    #[case] to: &str,
) {
    let world = World::new().with_policy(deny(&["read: .env"]));
    ok(&world, &format!("init --agent {agent}"));
    let pristine = world.read(file);
    edit(&world, file, from, to);
    let edited = world.read(file);
    assert_eq!(state(&world), "edited");
    for command in ["init", "disable"] {
        let run = world.weave(&[command, "--agent", agent]);
        assert!(run.code == 1 && run.stderr.contains("--force"), "{run:?}");
        assert_eq!(world.read(file), edited);
    }
    ok(&world, &format!("init --agent {agent} --force"));
    assert_eq!(world.read(file), pristine);
}

#[rstest]
#[case("opencode", ".config/opencode/plugins/weave.js", "export default 1;\n")]
#[case("copilot", ".copilot/hooks/weave.json", "{\"hooks\": {}}")]
fn a_stranger_s_file_is_left_alone_unless_forced(
    #[case] agent: &str,
    #[case] file: &str,
    #[case] text: &str,
) {
    let world = World::new();
    world.write(file, text);
    let before = tree(&world.home);
    assert_eq!(world.weave(&["init", "--agent", agent]).code, 1);
    ok(&world, "disable");
    assert_eq!(tree(&world.home), before);
    ok(&world, &format!("init --agent {agent} --force"));
    assert_eq!(state(&world), "current");
    ok(&world, "disable");
    assert_eq!(tree(&world.home), before);
}

#[rstest]
#[case("weave-claude-code hook pre-tool-use # WEAVE_WARD_HOOK", 5)]
#[case("'/old place/weave' hook pre-tool-use --agent claude-code # WEAVE_WARD_HOOK", 30)]
fn an_older_install_is_refreshed_where_it_stands(#[case] command: &str, #[case] timeout: u32) {
    let world = World::new();
    let group = |command, timeout| json!({ "matcher": "Bash", "hooks": [{ "type": "command", "command": command, "timeout": timeout }] });
    world.write(
        SETTINGS,
        json!({ "hooks": { "PreToolUse": [group(command, timeout), group("mine", 1)] } })
            .to_string(),
    );
    assert_eq!(state(&world), "stale");
    ok(&world, "init");
    assert_eq!(state(&world), "current");
    let hooks = &settings(&world, SETTINGS)["hooks"];
    let line = format!("{WEAVE} hook pre-tool-use --agent claude-code # WEAVE_WARD_HOOK");
    assert_eq!(hooks["PreToolUse"], json!([group(&line, 30), group("mine", 1)]));
    assert_eq!(hooks.as_object().unwrap().len(), 7);
    assert!(!world.home.join(".claude/settings.json.weave-backup").exists());
}

#[test]
fn the_advice_follows_the_policy() {
    let world = World::new();
    assert_eq!(world.weave(&["init", "--agent", "agents"]).code, 2);
    world.write(".config/weave/WARD.md", deny(&["read: ~/private"]));
    let world = world.with_policy(deny(&["read: ./first"]));
    world.write("project/AGENTS.md", "# Above\n");
    ok(&world, "init --agent agents");
    world.write("project/AGENTS.md", world.read("project/AGENTS.md") + "Below\n");
    let world = world.with_policy(deny(&["read: ./second"]));
    assert_eq!(state(&world), "stale");
    assert!(ok(&world, "status").contains("advice only"));
    ok(&world, "init --agent agents");
    let text = world.read("project/AGENTS.md");
    assert!(
        text.contains("./second") && !text.contains("./first") && !text.contains("private"),
        "{text}"
    );
    ok(&world, "disable");
    assert_eq!(world.read("project/AGENTS.md"), "# Above\nBelow\n");
}

const EVENTS: &str = r#"{"PreToolUse": [{"hooks": [{"type": "command", "command": "mine"}]}]}"#;

#[rstest]
#[case("windsurf", "project/.windsurf/hooks.json", r#"{"hooks": {"pre_read_code": [{"command": "mine"}]}}"#.to_owned(), "project/.devin")]
#[case("factory-droid", "project/.factory/hooks/hooks.json", EVENTS.to_owned(), "project/.factory/hooks.json")]
#[case("factory-droid", "project/.factory/settings.json", format!("{{\"hooks\": {EVENTS}}}"), "project/.factory/hooks.json")]
fn no_file_is_made_that_would_hide_existing_hooks(
    #[case] agent: &str,
    #[case] file: &str,
    #[case] text: String,
    #[case] hider: &str,
) {
    let world = World::new();
    world.write(file, &text);
    ok(&world, &format!("init --agent {agent} --scope project"));
    assert!(world.read(file).contains("WEAVE_WARD_HOOK") && world.read(file).contains("mine"));
    assert!(!world.home.join(hider).exists());
}

#[test]
fn no_event_is_added_that_would_hide_existing_hooks() {
    let world = World::new();
    world.write(".factory/hooks.json", "{}");
    world.write(".factory/settings.json", format!("{{\"hooks\": {EVENTS}}}"));
    let run = world.weave(&["init", "--agent", "factory-droid"]);
    assert!(run.code == 1 && run.stderr.contains("settings.json"), "{run:?}");
    assert_eq!(world.read(".factory/hooks.json"), "{}");
}

#[rstest]
#[case("claude-code", "CLAUDE_CONFIG_DIR", "settings.json")]
#[case("codex", "CODEX_HOME", "hooks.json")]
#[case("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json")]
#[case("qwen", "QWEN_HOME", "settings.json")]
#[case("copilot", "COPILOT_HOME", "hooks/weave.json")]
#[case("pi", "PI_CODING_AGENT_DIR", "extensions/weave.js")]
#[case("kilo", "XDG_CONFIG_HOME", "kilo/plugins/weave.js")]
fn a_home_variable_is_honoured(#[case] agent: &str, #[case] variable: &str, #[case] file: &str) {
    let world = World::new();
    let moved = world.home.join("moved");
    let world = world.with_var(variable, &moved);
    ok(&world, &format!("init --agent {agent}"));
    assert!(moved.join(file).is_file());
}

#[test]
fn harnesses_are_detected_and_chosen() {
    let world = World::new().with_var("PATH", "/nowhere");
    assert_eq!(world.weave(&["init", "--agent", "detected"]).code, 2);
    world.write(".codex/config.toml", "");
    world.write(".junie/config.json", "{}");
    assert!(ok(&world, "init").contains("codex, junie"));
    let output = ok(&world, "init --agent detected --scope project");
    assert!(output.contains("/hooks") && output.contains("--config-location"), "{output}");
    assert_eq!(world.read(".codex/config.toml"), "", "trust is the user's to give");

    ok(&world, "disable --agent codex,claude-code --scope project");
    let hooks = world.weave(&["status", "--json"]).json()["hooks"].clone();
    let left: Vec<_> = hooks
        .as_array()
        .unwrap()
        .iter()
        .map(|hook| format!("{} {}", hook["agent"], hook["scope"]))
        .collect();
    assert_eq!(left, [r#""claude-code" "user""#, r#""junie" "project""#]);
    assert_eq!(world.weave(&["init", "--agent", "codex", "--scope", "local"]).code, 2);
}

/// A limit on file size stops the process ever later in its write, until there is room.
#[test]
fn an_install_that_fails_midway_leaves_everything_as_it_was() {
    let world = World::new();
    world.write(SETTINGS, format!("{{\n  \"note\": \"{}\"\n}}\n", "x".repeat(900)));
    let before = tree(&world.home);
    let limited = |blocks: &u32| {
        let script = format!("ulimit -f {blocks}; exec \"$0\" init");
        let run = Run::of(world.command("sh").args(["-c", &script, WEAVE]), "");
        if run.code != 0 {
            assert!(run.code == 2 && run.stderr.contains("too large"), "{run:?}");
            assert_eq!(tree(&world.home), before);
        }
        run.code == 0
    };
    assert!((0..20).find(limited) > Some(1));
    assert_eq!(state(&world), "current");
    ok(&world, "disable");
    assert_eq!(tree(&world.home), before);
}

#[rstest]
fn what_a_killed_install_staged_is_removed(#[values("init", "disable")] command: &str) {
    let world = World::new();
    ok(&world, "init");
    let staged = [".claude", "project/.codex"]
        .map(|dir| world.write(&format!("{dir}/.a1b2c3.weave-tmp"), MINE));
    ok(&world, command);
    assert!(staged.iter().all(|file| !file.exists()));
}

#[rstest]
#[case("local", ".claude/settings.local.json")]
#[case("project", ".claude/settings.json")]
fn the_backup_of_an_ignored_file_stays_out_of_git(#[case] scope: &str, #[case] file: &str) {
    let world = World::new();
    let git = |args: &[&str]| Run::of(world.command("git").args(args), "").stdout;
    git(&["init", "-q"]);
    world.write("project/.gitignore", file);
    world.write(&format!("project/{file}"), "{ \"hooks\": { } }");
    let before = tree(&world.home);
    let report = world.weave(&["init", "--scope", scope, "--json"]).json();
    assert_eq!(world.read(report["hooks"][0]["backup"].as_str().unwrap()), "{ \"hooks\": { } }");
    assert_eq!(git(&["add", "-An"]), "add '.gitignore'\n");
    ok(&world, "disable");
    assert_eq!(tree(&world.home), before);
}

#[test]
fn a_file_too_large_to_read_is_reported() {
    let world = World::new();
    world.write(SETTINGS, vec![b' '; (16 << 20) + 1]);
    assert_eq!(state(&world), "unreadable");
    for command in ["init", "disable", "doctor"] {
        let run = world.weave(&[command]);
        assert!(run.code > 0 && (run.stdout + &run.stderr).contains("larger than"), "{command}");
    }
}

#[rstest]
fn no_path_drives_the_display(#[values("{}", "{")] text: &str) {
    let name = "d\u{1b}[2K\r\n\u{202e}\u{61c}e";
    let world = World::new();
    let dir = world.write(&format!("{name}/settings.json"), text).with_file_name("");
    let world = world.with_var("CLAUDE_CONFIG_DIR", dir);
    for line in ["init --dry-run", "init", "doctor", "doctor --json", "disable"] {
        let run = world.weave(&line.split(' ').collect::<Vec<_>>());
        let shown = run.stdout + &run.stderr;
        assert!(shown.is_ascii() && !shown.contains(['\u{1b}', '\r']), "{line}: {shown:?}");
        assert!(!shown.contains("\n\\u"), "{line}: {shown:?}");
    }
}
