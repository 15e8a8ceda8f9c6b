//! No program of a project's runs before the user has seen it.

use rstest::rstest;

use super::*;

fn is_checked(world: &World) -> bool {
    Agent::new(world).write("src/a.py", "x\n");
    !runs(world).is_empty()
}

#[rstest]
#[case::project("project/WARD.md", "")]
#[case::package("project/src/WARD.md", "")]
#[case::fallback(".claude/WARD.md", "")]
#[case::named("elsewhere.md", "WEAVE_WARD_PATH=elsewhere.md")]
#[case::extended("base.md", "WEAVE_WARD_PATH=extending.md")]
#[case::planted("project/cfg/weave/WARD.md", "XDG_CONFIG_HOME=project/cfg")]
fn a_check_waits_for_trust(#[case] file: &str, #[case] variable: &str) {
    let mut world = repository();
    world.write(file, ward(AFTER_EDIT));
    world.write("extending.md", ward("## X-Weave\nextends: [base.md]"));
    if let Some((name, path)) = variable.split_once('=') {
        let path = world.home.join(path);
        world = world.with_var(name, path);
    }
    let agent = Agent::new(&world);
    let told = [agent.write("src/a.py", "1").user, agent.write("src/a.py", "2").user];
    assert!(told[0].contains("`weave trust`") && told[1].is_empty(), "{told:?}");
    assert!(world.weave(&["status"]).stdout.contains("are not trusted"));
    assert_eq!(world.weave_with_input(&["trust"], "y\n").code, 2);
    assert_eq!(trust(&world, "\n").code, 1);
    assert!(!is_checked(&world));
    assert_eq!(trust(&world, "y\n").code, 0);
    assert!(is_checked(&world));
    assert!(!world.weave(&["status"]).stdout.contains("are not trusted"));
}

#[rstest]
#[case::command("{files}", "-i {files}", false)]
#[case::arguments("*.py", "*", false)]
#[case::one_more("afterEdit:", "afterEdit:\n  - run: 'true'", false)]
#[case::timeout("    paths", "    timeoutSeconds: 9\n    paths", true)]
#[case::prose("afterEdit:", "We lint.\n\nafterEdit:", true)]
fn trust_lapses_when_the_commands_change(
    #[case] old: &str,
    #[case] new: &str,
    #[case] holds: bool,
) {
    let world = repository().with_policy(ward(AFTER_EDIT));
    trust(&world, "y\n");
    world.write("project/WARD.md", ward(&AFTER_EDIT.replace(old, new)));
    assert_eq!(is_checked(&world), holds);
    assert_eq!(world.weave(&["explain", "--json"]).json()["policies"][0]["trusted"], holds);
}

#[rstest]
#[case::worktree("git worktree add -q ../other", true)]
#[case::clone("git clone -q . ../other", false)]
#[case::posing_as_a_worktree(
    "cp -r . ../other; cd ../other; rm -rf .git; echo gitdir: ../project/.git > .git",
    false
)]
fn trust_is_for_one_repository(#[case] making: &str, #[case] holds: bool) {
    let mut world = repository().with_policy(ward(AFTER_EDIT));
    trust(&world, "y\n");
    sh(&world, &format!("git add -A && git commit -qm policy && {making}"));
    world.project = world.home.join("other");
    Agent::new(&world).shell("echo x > src/a.py");
    assert_eq!(!runs(&world).is_empty(), holds);
}

#[test]
fn trust_is_listed_and_taken_back() {
    let world = repository().with_policy(ward(AFTER_EDIT));
    trust(&world, "y\n");
    let listed = || world.weave(&["trust", "--list", "--json"]).json()["trusted"].clone();
    assert_eq!(listed()[0]["checks"], json!([{ "when": "afterEdit", "run": "~/lint {files}" }]));
    assert_eq!(world.weave(&["trust", "--revoke"]).code, 0);
    assert_eq!(listed(), json!([]));
    assert!(!is_checked(&world));
}

#[test]
fn what_is_shown_cannot_be_disguised() {
    let policy =
        "## X-Weave-Checks\nafterEdit:\n  - run: \"hidden\\rls \\u202e \\x9b2K\\nTrusted\"\n";
    let shown = trust(&repository().with_policy(ward(policy)), "n\n").stdout;
    assert!(shown.contains("| hidden\\rls \\u{202e} \\u{9b}2K\r\n    | Trusted\r\n"), "{shown:?}");
}

#[test]
fn trying_a_call_runs_no_check() {
    let world = under("## X-Weave-Checks\nafterEdit:\n  - run: ~/lint src\n");
    let call = json!({ "tool_name": "Write", "tool_input": { "file_path": "src/a.py" } });
    world
        .weave_with_input(&["hook", "--dry-run"], Agent::new(&world).payload("PostToolUse", &call));
    for command in [&["test", "--", "echo x > src/a.py"][..], &["init"], &["doctor"], &["explain"]]
    {
        world.weave(command);
    }
    assert_eq!(runs(&world), [""; 0]);
}

#[rstest]
fn an_agent_cannot_give_trust(
    #[values("project/WARD.md", "project/src/WARD.md")] policy: &str,
    #[values(
        "weave trust",
        "echo y | script -qec 'weave trust' /dev/null",
        "expect -c 'spawn weave trust; send y; interact'",
        "npx weave-ward trust",
        "env setsid /usr/local/bin/weave trust",
        r#"python3 -c "import pty; pty.spawn(['weave', 'trust'])""#
    )]
    command: &str,
) {
    let world = World::new();
    world.write(policy, ward(AFTER_EDIT));
    assert_eq!(world.bash(command), "deny");
}
