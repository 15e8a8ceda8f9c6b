//! The lines that are installed on Windows. `tests/platforms/wine` runs those for `cmd`.

use rstest::rstest;
use serde_json::{Value, json};
use weave_ward::{Host, Installer, Scope};

use super::on;
use crate::world::{World, deny};

const PROGRAM: &str = r"C:\Program Files\Ann's tools\weave.exe";

fn installer(world: &World, program: &str) -> Installer {
    let host = Host::new(&world.home).with_var("WEAVE_TEST_OS", "windows");
    Installer::new(&host, &world.project, program)
}

/// The first handler in a file of hooks, which is the one before a call.
fn handler(file: &std::path::Path) -> Value {
    fn first(value: &Value) -> Option<&Value> {
        match value {
            Value::Object(fields) if fields.contains_key("command") => Some(value),
            Value::Object(fields) => fields.values().find_map(first),
            Value::Array(items) => items.iter().find_map(first),
            _ => None,
        }
    }
    let settings = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    first(&settings).unwrap().clone()
}

/// These are in people's files. Changing one makes every install look edited.
#[rstest]
#[case("claude-code", false, "ANY # WEAVE_WARD_HOOK any shell")]
#[case("codex", true, "ANY --fail-closed # WEAVE_WARD_HOOK any shell")]
#[case("junie", false, "ANY # WEAVE_WARD_HOOK")]
#[case("qwen", true, "ANY --fail-closed || exit 2 # WEAVE_WARD_HOOK")]
#[case("antigravity", false, r#"ANY || echo {"decision":"allow"}&& exit 0 # WEAVE_WARD_HOOK"#)]
#[case("gemini", false, "PS; if (-not $?) { exit 0 } # WEAVE_WARD_HOOK")]
#[case("copilot", true, "PS --fail-closed; if (-not $?) { exit 2 } # WEAVE_WARD_HOOK")]
#[case(
    "windsurf",
    false,
    "PS; if (-not $?) { exit [Math]::Max(1, [int]$LASTEXITCODE) } # WEAVE_WARD_HOOK"
)]
fn each_harness_gets_a_line_for_its_shell(
    #[case] agent: &str,
    #[case] fail_closed: bool,
    #[case] line: &str,
) {
    let world = World::new();
    let installer = installer(&world, PROGRAM).fail_closed(fail_closed);
    let words = format!("hook pre-tool-use --agent {agent}");
    let line = line
        .replace("ANY", &format!(r#"C:/"Program Files/Ann's tools/weave.exe" {words}"#))
        .replace("PS", &format!(r"& 'C:\Program Files\Ann''s tools\weave.exe' {words}"));
    let file = installer.install(agent, Scope::User).unwrap();
    assert_eq!(handler(&file)["command"], line);
    // It would refuse to remove a line that it does not know for its own.
    assert!(installer.uninstall(agent, Scope::User).unwrap() && !file.exists());
}

#[test]
fn a_path_that_the_shells_read_differently_is_refused() {
    let world = World::new();
    let installer = installer(&world, r"C:\100% $ure\weave.exe");
    let error = installer.install("codex", Scope::User).unwrap_err().to_string();
    assert!(error.contains("holds `%`"), "{error}");
    installer.install("gemini", Scope::User).unwrap();
}

#[test]
fn the_marker_is_accepted_as_cmd_passes_it() {
    let world = World::new().with_policy(deny(&["read: .env"]));
    let payload = world.payload("Read", json!({ "file_path": ".env" })).to_string();
    let words = ["hook", "pre-tool-use", "--agent", "claude-code", "#", "WEAVE_WARD_HOOK", "any"];
    assert_eq!(world.weave_with_input(&words, payload).decision(), "deny");
}

fn state(world: &World) -> Value {
    world.weave(&["status", "--json"]).json()["hooks"][0]["state"].clone()
}

#[cfg(unix)]
#[rstest]
fn a_project_is_shared_between_systems(
    #[values("claude-code", "gemini", "qwen", "copilot", "junie")] agent: &str,
) {
    let init = ["init", "--scope", "project", "--agent", agent];
    let world = World::new();
    assert_eq!(world.weave(&init).code, 0);
    let mut world = world.with_var("WEAVE_TEST_OS", "windows");
    assert_eq!(state(&world), "stale");
    assert_eq!(world.weave(&init).code, 0);

    let windows = world.env.pop().unwrap();
    assert_eq!(state(&world), "current");
    assert_eq!(world.weave(&init).code, 0);
    world.env.push(windows);
    assert_eq!(state(&world), "current");
}

#[test]
fn a_project_gets_a_second_line_where_the_harness_takes_one() {
    let world = on("windows");
    let file = installer(&world, PROGRAM).install("copilot", Scope::Project).unwrap();
    let handler = handler(&file);
    assert!(handler["command"].as_str().unwrap().starts_with("command -v weave"));
    assert!(handler["powershell"].as_str().unwrap().starts_with("if (-not (Get-Command weave"));
    assert_eq!(state(&world), "current");
}

#[cfg(unix)]
#[rstest]
fn a_line_for_several_shells_runs_in_bash(#[values("claude-code", "qwen")] agent: &str) {
    use crate::harness::{acting, outcome};
    use crate::world::{Run, WEAVE};

    let world = on("windows").with_policy(deny(&["read: .env"]));
    let program = world.write("Ann's tools (x86)/README", "").with_file_name("weave");
    std::os::unix::fs::symlink(WEAVE, &program).unwrap();
    let file = installer(&world, program.to_str().unwrap()).install(agent, Scope::User).unwrap();
    let line = handler(&file)["command"].as_str().unwrap().to_owned();
    let call = world.localise(&acting(agent, "shell", "cat .env").unwrap().to_string());
    let run = Run::of(world.command("bash").args(["-c", &line]), call);
    assert_eq!(outcome(agent, &run).0, "deny");
}
