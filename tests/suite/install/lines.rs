//! What the installed lines do, with the binary there and without it.

use rstest::rstest;
use serde_json::{Value, json};

use super::{SETTINGS, ok, settings, with_weave_on_path};
use crate::harness::{acting, outcome};
use crate::world::{Run, WEAVE, World, deny};

const COMMAND_HARNESSES: &str = "claude-code,codex,gemini,qwen,copilot,cursor,windsurf,devin,factory-droid,junie,vscode,antigravity";

/// Installs everywhere, and returns each harness with its lines in the order of its events.
fn install(world: &World, options: &str) -> Vec<(String, Vec<String>)> {
    fn commands(value: &Value) -> Vec<String> {
        match value {
            Value::String(line) if line.contains("WEAVE_WARD_HOOK") => vec![line.clone()],
            Value::Array(items) => items.iter().flat_map(commands).collect(),
            Value::Object(fields) => fields.values().flat_map(commands).collect(),
            _ => vec![],
        }
    }
    let report: Value = serde_json::from_str(&ok(
        world,
        &format!("init --json --agent {COMMAND_HARNESSES} {options}"),
    ))
    .unwrap();
    let lines = |hook: &Value| {
        (
            hook["agent"].as_str().unwrap().to_owned(),
            commands(&settings(world, hook["path"].as_str().unwrap())),
        )
    };
    report["hooks"].as_array().unwrap().iter().map(lines).collect()
}

fn launch(world: &World, agent: &str, line: &str, path: &str) -> Run {
    let call = world.localise(&acting(agent, "shell", "cat .env").unwrap().to_string());
    Run::of(world.command("/bin/sh").args(["-c", line]).env("PATH", path), call)
}

#[rstest]
fn every_line_denies(
    #[values("--scope user", "--scope project", "--scope project --fail-closed")] options: &str,
) {
    let world = World::new().with_policy(deny(&["read: .env"]));
    let path = if options.contains("project") {
        WEAVE.strip_suffix("/weave").unwrap()
    } else {
        "/nowhere"
    };
    for (agent, lines) in install(&world, options) {
        let (verdict, reason) = outcome(&agent, &launch(&world, &agent, &lines[0], path));
        assert!(verdict == "deny" && reason.starts_with("WARD:"), "{agent}: {reason}");
    }
}

#[test]
fn a_teammate_without_weave_is_not_blocked() {
    let world = World::new().with_policy(deny(&["read: .env"]));
    for (agent, lines) in install(&world, "--scope project") {
        assert_eq!(outcome(&agent, &launch(&world, &agent, &lines[0], "/nowhere")).0, "allow");
        for line in lines {
            let run = launch(&world, &agent, &line, "/nowhere");
            assert_eq!((run.code, run.stderr.as_str()), (0, ""), "{line}");
        }
    }
}

#[test]
fn fail_closed_without_weave_blocks_calls_and_nothing_else() {
    let world = World::new();
    for (agent, lines) in install(&world, "--scope project --fail-closed") {
        for line in lines {
            let run = launch(&world, &agent, &line, "/nowhere");
            let blocks = run.code == 2 && !run.stderr.is_empty();
            assert!(
                if line.contains("pre-tool-use") { blocks } else { run.code == 0 },
                "{line}: {run:?}"
            );
        }
    }
}

/// These are in people's files. Changing one makes every install look edited.
#[rstest]
#[case(
    "--scope local",
    "WEAVE hook pre-tool-use --agent claude-code",
    "WEAVE hook session-start --agent claude-code || true"
)]
#[case(
    "--scope project",
    "command -v weave >/dev/null || exit 0; weave hook pre-tool-use --agent claude-code",
    "command -v weave >/dev/null || exit 0; weave hook session-start --agent claude-code || true"
)]
#[case(
    "--fail-closed",
    "WEAVE hook pre-tool-use --agent claude-code --fail-closed || exit 2",
    "WEAVE hook session-start --agent claude-code || true"
)]
fn the_released_forms(#[case] options: &str, #[case] before: &str, #[case] start: &str) {
    let world = World::new();
    let report: Value =
        serde_json::from_str(&ok(&world, &format!("init --json {options}"))).unwrap();
    let hooks = &settings(&world, report["hooks"][0]["path"].as_str().unwrap())["hooks"];
    let handler = |line: &str| json!({ "type": "command", "command": line.replace("WEAVE", WEAVE) + " # WEAVE_WARD_HOOK", "timeout": 30 });
    let mut first = handler(before);
    if options == "--fail-closed" {
        first["onFailure"] = "block".into();
    }
    assert_eq!(hooks["PreToolUse"], json!([{ "matcher": "*", "hooks": [first] }]));
    assert_eq!(hooks["SessionStart"], json!([{ "hooks": [handler(start)] }]));
}

#[test]
fn a_matcher_is_kept_until_another_is_given() {
    let world = World::new();
    for (command, matcher) in [
        ("init --matcher Bash|Edit", "Bash|Edit"),
        ("init", "Bash|Edit"),
        ("init --matcher *", "*"),
    ] {
        ok(&world, command);
        for event in ["PreToolUse", "PostToolUse", "PostToolUseFailure"] {
            let groups = &settings(&world, SETTINGS)["hooks"][event];
            assert_eq!(
                (groups.as_array().unwrap().len(), &groups[0]["matcher"]),
                (1, &json!(matcher))
            );
        }
    }
}

#[test]
fn an_awkward_path_to_the_binary_is_quoted() {
    let world = with_weave_on_path(World::new());
    let program = world.home.join("it's a; hook $dir/weave");
    std::fs::create_dir(program.parent().unwrap()).unwrap();
    std::os::unix::fs::symlink(WEAVE, &program).unwrap();
    let installer =
        weave_ward::Installer::new(&weave_ward::Host::new(&world.home), &world.project, program);
    installer.install("claude-code", weave_ward::Scope::User).unwrap();
    let hook = &world.weave(&["doctor", "--json"]).json()["hooks"][0];
    assert_eq!((&hook["state"], &hook["probe"]), (&json!("current"), &json!("denied")));
}
