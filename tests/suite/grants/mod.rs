//! `autoApprove`: which calls skip the harness's own prompt.

mod observed;
mod reports;
mod surroundings;

use std::collections::BTreeSet;

use rstest::rstest;
use serde_json::{Value, json};

use crate::world::{Run, World, ward};

const USER_POLICY: &str = ".config/weave/WARD.md";

fn listing(entries: &str) -> String {
    let entries: Vec<&str> = entries.split(", ").collect();
    ward(&format!("## X-Weave\n\nautoApprove: {}", json!(entries)))
}

/// The fixture, with no policy but a user's that lists `entries`.
fn granting(entries: &str) -> World {
    let world = World::furnished();
    world.write(USER_POLICY, listing(entries));
    world
}

/// Those of `commands` that are granted, by one run of `weave test --cases`.
fn granted_among<'a>(world: &World, commands: &[&'a str]) -> BTreeSet<&'a str> {
    let case =
        |it: &&str| json!({"command": world.localise(it), "expect": "allow", "granted": true});
    let file = world.write("cases.yaml", Value::from_iter(commands.iter().map(case)).to_string());
    let report = world.weave(&["test", "--json", "--cases", file.to_str().unwrap()]).json();
    let cases = report["cases"].as_array().unwrap();
    assert_eq!(cases.len(), commands.len());
    commands.iter().zip(cases).filter(|(_, it)| it["granted"] == true).map(|it| *it.0).collect()
}

/// Why `command` is not granted, or `None` if it is.
fn doubt(world: &World, command: &str) -> Option<String> {
    let report = world.weave(&["test", "--json", "--", command]).json();
    let cause = report["not_granted_because"].as_str().map(str::to_owned);
    assert_eq!(report["granted"], cause.is_none(), "{report}");
    cause
}

#[track_caller]
fn assert_withheld(world: &World, command: &str, cause: &str) {
    let found = doubt(world, command).unwrap_or_else(|| panic!("{command} is granted"));
    assert!(found.contains(cause), "{command}: {found}");
}

fn hook(world: &World, input: Value) -> Run {
    let mut payload = world.payload("Bash", input);
    payload["permission_mode"] = json!("default");
    world.weave_with_input(&["hook"], payload.to_string())
}

/// What Claude Code makes of the hook's reply: "grant", "allow", "ask" or "deny".
fn answer(world: &World, command: &str) -> String {
    let run = hook(world, json!({ "command": command }));
    if run.stdout.contains(r#""permissionDecision":"allow""#) {
        "grant".into()
    } else {
        run.decision()
    }
}

#[test]
fn the_table_of_commands_holds() {
    let table = include_str!("../../data/grants.txt");
    for section in table.split("\n## ").skip(1) {
        let (entries, lines) = section.split_once('\n').unwrap();
        let marked = |mark| -> Vec<String> {
            lines
                .lines()
                .filter_map(|it| it.strip_prefix(mark))
                .map(|it| it.replace('␤', "\n"))
                .collect()
        };
        let (wanted, others) = (marked("+ "), marked("- "));
        let all: Vec<&str> = wanted.iter().chain(&others).map(String::as_str).collect();
        let granted = granted_among(&granting(entries), &all);
        let wrong: Vec<_> = others.iter().filter(|it| granted.contains(it.as_str())).collect();
        let missed: Vec<_> = wanted.iter().filter(|it| !granted.contains(it.as_str())).collect();
        assert!(wrong.is_empty() && missed.is_empty(), "wrong: {wrong:#?}\nmissed: {missed:#?}");
    }
}

#[test]
fn only_the_user_or_the_system_can_grant() {
    let world = World::furnished().with_policy(listing("shell_readonly"));
    assert_eq!(answer(&world, "ls"), "allow");
    let named = world.write("elsewhere/WARD.md", listing("shell_readonly"));
    world.write("project/WARD.md", ward("## X-Weave\n\nextends: [../elsewhere/WARD.md]"));
    assert_eq!(answer(&world, "ls"), "allow");
    world.write(USER_POLICY, ward("## X-Weave\n\nextends: [../../elsewhere/WARD.md]"));
    assert_eq!(answer(&world, "ls"), "grant");

    world.write(USER_POLICY, ward("## X-Weave\n\nunresolved: ask"));
    assert_eq!(answer(&world.with_var("WEAVE_WARD_PATH", named), "ls"), "allow");
}

#[test]
fn a_project_cannot_pose_as_the_user() {
    let world = World::furnished();
    world.write("project/settings/weave/WARD.md", listing("shell_readonly"));
    let moved = world.project.join("settings");
    assert_eq!(answer(&world.with_var("XDG_CONFIG_HOME", moved), "ls"), "allow");
}

#[rstest]
#[case::deny("## Filesystem\ndeny: [read: README.md]\ndefault: allow", "deny")]
#[case::approval("## Capabilities\nrequireApproval: [shell_exec]\ndefault: allow", "ask")]
#[case::broken("## X-Weave\nextends: [absent.md]", "allow")]
#[case::no_objection("## Filesystem\ndeny: [read: Makefile]\ndefault: allow", "grant")]
fn every_policy_has_to_allow_it(#[case] rules: &str, #[case] expected: &str) {
    let world = granting("shell_readonly").with_policy(ward(rules));
    assert_eq!(answer(&world, "cat README.md"), expected);
}

#[test]
fn nothing_is_granted_past_a_limit_or_with_policies_switched_off() {
    let world = granting("shell_readonly").with_policy(ward("## Limits\nmaxToolCalls: 1"));
    assert_eq!([answer(&world, "ls"), answer(&world, "ls src")], ["grant", "ask"]);
    assert_eq!(answer(&granting("shell_readonly").with_var("WEAVE_DISABLE", "1"), "ls"), "allow");
}

#[test]
fn a_command_that_leaves_the_sandbox_keeps_its_prompt() {
    let input = json!({"command": "ls", "dangerouslyDisableSandbox": true});
    assert_eq!(hook(&granting("shell_readonly"), input).decision(), "allow");
}

#[test]
fn only_bash_is_granted() {
    let input = r#"{"command": "ls"}"#;
    let report =
        granting("shell_readonly").weave(&["test", "--json", "PowerShell", "--input", input]);
    assert_eq!(report.json()["not_granted_because"], "it is not a Bash command");
}

#[rstest]
#[case::commands("for i in {1..1001}; do echo; done".to_owned(), "1,000 commands")]
#[case::text(format!("a={}; echo {}", "x".repeat(2048), "$a ".repeat(1024)), "2 MiB")]
#[case::variables((0..65).map(|n| format!("a{n}=1; ")).collect::<String>() + "ls", "64 variables")]
fn a_passed_limit_is_named(#[case] command: String, #[case] limit: &str) {
    assert_withheld(&granting("shell_readonly"), &command, limit);
}

#[test]
fn too_many_names_are_not_followed() {
    let world = granting("shell_readonly");
    let first = world.write("project/many/0", "");
    for name in 1..=10_000 {
        std::fs::hard_link(&first, first.with_file_name(name.to_string())).unwrap();
    }
    assert_withheld(&world, "find many -type f | xargs basename -a", "10,000 names");
}

#[rstest]
#[case::local("", "cargo locate-project", "allow")]
#[case::client("", "kubectl get pods | head", "allow")]
#[case::not_a_report("", "kubectl delete pod a", "ask")]
#[case::local_under_network_rules("## Network\ndefault: deny", "cargo locate-project", "allow")]
#[case::client_under_network_rules("## Network\ndefault: deny", "kubectl get pods", "ask")]
fn the_capability_knows_the_same_readers(
    #[case] more: &str,
    #[case] command: &str,
    #[case] expected: &str,
) {
    let rules = "## Capabilities\nallow: [shell_readonly]\nrequireApproval: [shell_exec]\n";
    assert_eq!(World::new().with_policy(ward(&format!("{rules}{more}"))).bash(command), expected);
}
