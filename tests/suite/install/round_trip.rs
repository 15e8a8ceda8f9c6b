//! Install then uninstall leaves everything as it was.

use std::fs;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use rstest::rstest;
use weave_ward::{Host, Installer, Scope};

use super::{ok, tree};
use crate::world::{World, deny};

#[rstest]
fn every_harness_leaves_the_tree_as_it_was(#[values("user", "project", "local")] scope: &str) {
    let world = World::new().with_policy(deny(&["read: .env"]));
    for empty in [".config", ".claude", "project/.github", "project/.pi/extensions"] {
        fs::create_dir_all(world.home.join(empty)).unwrap();
    }
    world.write(".gemini/settings.json", "{}");
    world.write("project/AGENTS.md", "# Notes");
    let before = tree(&world.home);
    ok(&world, &format!("init --agent all --scope {scope} --dry-run"));
    assert_eq!(tree(&world.home), before);

    ok(&world, &format!("init --agent all --scope {scope}"));
    ok(&world, "init --agent agents");
    let installed = tree(&world.home);
    assert_ne!(installed, before);
    ok(&world, &format!("init --agent all --scope {scope}"));
    ok(&world, "init --agent agents");
    assert_eq!(tree(&world.home), installed);

    ok(&world, &format!("init --agent all --scope {scope} --fail-closed"));
    ok(&world, "uninstall");
    assert_eq!(tree(&world.home), before);
}

fn gap() -> impl Strategy<Value = String> {
    let pieces = [
        "",
        "",
        " ",
        "\n",
        "\n  ",
        "\n\t",
        "\r\n    ",
        " // a, \"b\" }\n",
        "/* é ] */",
        "\n/* a\n// b */",
    ];
    prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..3)
        .prop_map(|pieces| pieces.concat())
}

/// `members` between brackets, with any spacing and comments.
fn container(
    brackets: [char; 2],
    members: impl Strategy<Value = Vec<String>>,
) -> impl Strategy<Value = String> {
    (members, prop::collection::vec((gap(), gap()), 6), gap()).prop_map(
        move |(members, gaps, last)| {
            let spaced = members
                .iter()
                .zip(&gaps)
                .map(|(member, (before, after))| format!("{before}{member}{after}"));
            format!("{}{}{last}{}", brackets[0], spaced.collect::<Vec<_>>().join(","), brackets[1])
        },
    )
}

fn member(
    keys: &'static [&'static str],
    value: impl Strategy<Value = String>,
) -> impl Strategy<Value = String> {
    (prop::sample::select(keys), gap(), value)
        .prop_map(|(key, gap, value)| format!("\"{key}\":{gap}{value}"))
}

fn settings_file() -> impl Strategy<Value = String> {
    const EVENTS: &[&str] =
        &["PreToolUse", "preToolUse", "SessionStart", "Stop", "pre_run_command"];
    let entries = [
        r#"{"matcher": "*", "hooks": [{"type": "command", "command": "mine"}]}"#,
        r#"{"hooks":[]}"#,
        r#"{"command":"a"}"#,
        "null",
    ];
    let entry = prop::sample::select(entries.to_vec()).prop_map(str::to_owned);
    let event = member(EVENTS, container(['[', ']'], prop::collection::vec(entry, 0..3))).boxed();
    let hooks = member(
        &["hooks", "weave"],
        container(['{', '}'], prop::collection::vec(event.clone(), 0..4)),
    );
    let others =
        [r#""version": 1"#, r#""model":"caf\u00e9 é""#, r#""n": 1.50e2"#, r#""env": {"A": [ ]}"#];
    let top = prop_oneof![3 => hooks, 1 => event, 2 => prop::sample::select(others.to_vec()).prop_map(str::to_owned)];
    let root = prop_oneof![9 => container(['{', '}'], prop::collection::vec(top, 0..4)), 1 => Just(String::new())];
    (prop::sample::select(vec!["", "", "\u{feff}"]), gap(), root, gap())
        .prop_map(|(bom, before, root, after)| format!("{bom}{before}{root}{after}"))
}

proptest! {
    #![proptest_config(Config { cases: 300, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_settings_file_is_restored(
        original in settings_file(),
        (agent, file) in prop::sample::select(vec![
            ("claude-code", ".claude/settings.json"),
            ("cursor", ".cursor/hooks.json"),
            ("windsurf", ".codeium/windsurf/hooks.json"),
            ("factory-droid", ".factory/hooks.json"),
            ("antigravity", ".gemini/config/hooks.json"),
        ]),
        fail_closed in any::<bool>(),
    ) {
        let world = World::new();
        world.write(file, &original);
        let before = tree(&world.home);
        let installer = Installer::new(&Host::new(&world.home), &world.project, "/opt/weave");
        installer.install(agent, Scope::User).unwrap();
        let installed = world.read(file);
        prop_assert!(installed.contains("/opt/weave hook pre-tool-use"));
        let mut rest = installed.chars();
        prop_assert!(original.chars().all(|wanted| rest.any(|c| c == wanted)), "a byte was lost: {installed}");

        installer.install(agent, Scope::User).unwrap();
        prop_assert_eq!(&world.read(file), &installed);
        installer.clone().fail_closed(fail_closed).install(agent, Scope::User).unwrap();
        prop_assert!(installer.uninstall(agent, Scope::User).unwrap());
        prop_assert_eq!(world.read(file), original);
        prop_assert_eq!(tree(&world.home), before);
    }
}
