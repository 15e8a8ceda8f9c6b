//! What the first release installed: four events, each with a timeout of 30 seconds.

use rstest::rstest;
use serde_json::Value;

use super::{edit, ok, settings, state, with_weave_on_path};
use crate::world::{World, deny};

const LATER_EVENTS: [&str; 3] = ["hook stop", "hook pre-compact", "hook permission-request"];

/// Installs, takes the file back to the first release's form, and returns its path and new content.
fn install_old(world: &World, init: &str) -> (String, Value) {
    let report: Value = serde_json::from_str(&ok(world, &format!("{init} --json"))).unwrap();
    let path = report["hooks"][0]["path"].as_str().unwrap().to_owned();
    let current = settings(world, &path);
    let mut old = current.clone();
    let is_later = |list: &Value| LATER_EVENTS.iter().any(|it| list.to_string().contains(it));
    old["hooks"].as_object_mut().unwrap().retain(|_, list| !is_later(list));
    world.write(&path, format!("{old:#}").replace("\": 600", "\": 30"));
    (path, current)
}

#[rstest]
fn it_is_stale_and_init_brings_it_up_to_date(
    #[values("claude-code", "codex", "gemini", "qwen", "copilot", "cursor", "windsurf", "junie")]
    agent: &str,
) {
    let (world, init) = (World::new(), format!("init --agent {agent}"));
    let (path, current) = install_old(&world, &init);
    assert_eq!(state(&world), "stale");
    assert!(ok(&world, &init).contains("refreshed"));
    assert_eq!(settings(&world, &path), current);
}

#[test]
fn init_names_the_stale_hooks_that_it_was_not_asked_to_refresh() {
    let world = World::new();
    install_old(&world, "init --agent gemini");
    assert!(world.weave(&["init"]).stderr.contains("still stale: gemini (user)."));
    assert_eq!(world.weave(&["init", "--agent", "gemini"]).stderr, "");
}

#[test]
fn the_timeouts_leave_room_for_checks_and_another_is_the_user_s_edit() {
    let world = World::new();
    ok(&world, "init");
    let hooks = &settings(&world, super::SETTINGS)["hooks"];
    let timeouts =
        ["PreToolUse", "PostToolUse", "Stop"].map(|it| &hooks[it][0]["hooks"][0]["timeout"]);
    assert_eq!(timeouts, [30, 600, 1800]);
    edit(&world, super::SETTINGS, "\"timeout\": 600", "\"timeout\": 45");
    assert_eq!(state(&world), "edited");
}

const CODEX: &str = "init --agent codex --scope project --fail-closed";

/// A project with an old hook, and the hashes that Codex itself gave it.
pub(super) fn trusted_by_codex() -> World {
    let world = with_weave_on_path(World::new().with_policy(deny(&["read: .env"])));
    world.write(
        "project/.codex/hooks.json",
        include_str!("../../data/first-release/codex-hooks.json"),
    );
    let config = include_str!("../../data/first-release/codex-config.toml");
    world.write(".codex/config.toml", world.localise(config));
    world
}

#[test]
fn codex_s_trust_outlasts_the_refresh() {
    let world = trusted_by_codex();
    ok(&world, "doctor");
    assert!(ok(&world, CODEX).contains("your trust in the hook is carried over"));
    assert_eq!(state(&world), "current");
    ok(&world, "doctor");
    assert!(world.read(".codex/config.toml").starts_with("# Mine.\n[projects."));
}

#[rstest]
#[case::one_was_not_trusted(CODEX, "sha256:a9c0", "sha256:0000")]
#[case::one_was_switched_off(CODEX, "0a8e'\n", "0a8e'\nenabled = false\n")]
#[case::another_command("init --agent codex --scope project", "Mine", "Mine")]
fn trust_that_was_not_given_is_not_made_up(
    #[case] init: &str,
    #[case] from: &str,
    #[case] to: &str,
) {
    let world = trusted_by_codex();
    edit(&world, ".codex/config.toml", from, to);
    let config = world.read(".codex/config.toml");
    assert!(ok(&world, init).contains("open /hooks and trust"));
    assert_eq!(world.read(".codex/config.toml"), config);
}
