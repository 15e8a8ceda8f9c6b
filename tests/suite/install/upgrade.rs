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
    install_old(&world, CODEX);
    let mut config =
        "# Mine.\n[projects.'/home/dev/project']\ntrust_level = 'trusted'\n".to_owned();
    for (event, hash) in [
        ("pre_tool_use", "71a85c4d25a828981efd5bb7521a0e869a822d85ff9461a9b9a41638b72b302d"),
        ("post_tool_use", "ae03794904f27339dc0042989a912bf19095268fc1d7ab535f18143910d1572e"),
        ("session_start", "a9c0da2d1b91e57defd02c27b156299092f244b83a38697ecd58f8d4ded90dd8"),
        ("user_prompt_submit", "654d685459304708bf3d12b98dcb427d8edf17d94896cb430630f95b46bc0a8e"),
    ] {
        let key = format!("/home/dev/project/.codex/hooks.json:{event}:0:0");
        config += &format!("[hooks.state.'{key}']\ntrusted_hash = 'sha256:{hash}'\n");
    }
    world.write(".codex/config.toml", world.localise(&config));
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
