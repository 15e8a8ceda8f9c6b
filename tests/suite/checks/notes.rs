//! Notes, `readFirst` and compaction.

use rstest::rstest;

use super::*;

const NOTES: &str = "## X-Weave-Notes
notes:
  - paths: [src/a.py]
    commands: [terraform apply]
    prompts: [migration, feature flag, 数据库]
    text: Mind the gap.
";
const READ_FIRST: &str = "## X-Weave-Notes
notes:
  - paths: [src/a.py]
    text: Mind the gap.
    readFirst: docs/why.md
";

fn world(policy: &str) -> World {
    let world = World::new().with_policy(ward(policy));
    world.write("project/src/a.py", "fine\n");
    world.write("project/docs/why.md", "# Why\n\nFirst,\nsecond.\n");
    world
}

fn times(heard: Heard) -> usize {
    heard.model.matches("Mind the gap.").count()
}

#[rstest]
#[case::written("echo x > src/a.py", "true", 1)]
#[case::deleted_with_its_directory("rm -r src", "rm -r src", 1)]
#[case::written_unseen("some-generator", "echo x > src/a.py", 1)]
#[case::wrapped("cd docs && sudo terraform -chdir=x apply", "true", 1)]
#[case::read("cat src/a.py", "true", 0)]
#[case::other_subcommand("terraform plan", "true", 0)]
#[case::mentioned("echo terraform apply", "true", 0)]
fn a_call_brings_a_note_once(#[case] command: &str, #[case] does: &str, #[case] expected: usize) {
    let world = world(NOTES);
    let agent = Agent::new(&world);
    assert_eq!(times(agent.running(command, does)), expected);
    assert_eq!(times(agent.write("src/a.py", "")), 1 - expected);
}

#[rstest]
#[case::any_case("Add a MIGRATION.", 1)]
#[case::plural("Run the migrations", 1)]
#[case::phrase("a feature\nflag", 1)]
#[case::without_spaces("修改数据库结构", 1)]
#[case::inside_a_word("immigration", 0)]
#[case::not_the_users("<task-notification>migration", 0)]
fn a_prompt_brings_a_note(#[case] prompt: &str, #[case] expected: usize) {
    assert_eq!(times(Agent::new(&world(NOTES)).prompt(prompt)), expected);
}

#[test]
fn each_conversation_and_subagent_gets_its_own() {
    let world = world(NOTES);
    let agent = Agent::new(&world);
    let others = [agent.subagent(), agent.subagent(), Agent::new(&world)];
    let heard = others.iter().chain([&agent; 2]).map(|it| times(it.write("src/a.py", "")));
    assert_eq!(heard.collect::<Vec<_>>(), [1, 1, 1, 1, 0]);
}

#[rstest]
fn a_call_that_does_not_run_uses_up_no_note(#[values("deny", "requireApproval")] list: &str) {
    let world = world(&format!("{NOTES}\n## X-Weave-Commands\n{list}: [terraform]"));
    let agent = Agent::new(&world);
    let call = json!({ "tool_name": "Bash", "tool_input": { "command": "terraform apply" } });
    assert_eq!(times(agent.event("PreToolUse", &call)), 0);
    assert_eq!(times(agent.write("src/a.py", "")), 1);
}

#[test]
fn a_note_waits_for_an_event_that_can_carry_it() {
    let world = world(NOTES);
    let call =
        json!({ "tool_name": "run_shell_command", "tool_input": { "command": "terraform apply" } });
    let agent = Agent::new(&world);
    let hear =
        |event| world.weave_with_input(&["hook", "--agent", "gemini"], agent.payload(event, &call));
    let heard = ["BeforeTool", "AfterTool", "AfterTool"].map(|it| hear(it).stdout.contains("gap"));
    assert_eq!(heard, [false, true, false]);
}

#[test]
fn compaction_names_the_changed_paths_and_brings_notes_back() {
    let world = world(NOTES);
    let agent = Agent::new(&world);
    let compact = || agent.event("PreCompact", &json!({ "trigger": "auto" }));
    assert_eq!(compact().user, "");
    agent.write("src/a.py", "");
    let notice = compact();
    assert!(!notice.is_stopped && notice.user.contains("notes: src/a.py."), "{notice:?}");
    assert_eq!(times(agent.write("src/a.py", "")), 1);
    assert_eq!(times(agent.start("resume")), 0);
    assert_eq!(times(agent.start("compact")), 1);
    assert_eq!(times(agent.write("src/a.py", "")), 0);
}

#[test]
fn the_notice_says_if_more_paths_changed_than_it_names() {
    let world = world(&NOTES.replace("src/a.py", "src"));
    let agent = Agent::new(&world);
    agent.shell("touch src/{1..21}");
    let notice = agent.event("PreCompact", &json!({})).user;
    assert!(notice.matches("src/").count() == 20 && notice.contains(" and more."), "{notice}");
}

#[test]
fn long_notes_are_cut_and_spread_over_events() {
    let note = |letter: &str| format!("  - prompts: [x]\n    text: {}\n", letter.repeat(4001));
    let world = world(&format!("## X-Weave-Notes\nnotes:\n{}{}", note("Y"), note("Z")));
    let agent = Agent::new(&world);
    let heard = [agent.prompt("x").model, agent.read("src/a.py").model];
    assert_eq!(heard.each_ref().map(|text| text.matches(['Y', 'Z']).count()), [4000, 4000]);
    assert!(heard[0].ends_with("(the policy has the rest)"));
}

#[rstest]
#[case::cat("cat docs/why.md", true)]
#[case::lines("cd docs && sed -n 1,200p why.md", true)]
#[case::glob("head -50 docs/*.md | nl", true)]
#[case::found("find docs -name '*.md' -exec cat {} +", true)]
#[case::every_line("grep -n '' docs/why.md", true)]
#[case::one_line("grep First docs/why.md", false)]
#[case::counted("cat docs/why.md | wc -l", false)]
#[case::discarded("cat docs/why.md > /dev/null", false)]
#[case::copied("cp docs/why.md copy.md", false)]
#[case::staged("git add docs/why.md; git diff; true", false)]
#[case::packed("tar cf docs.tar docs", false)]
#[case::listed("ls -l docs/why.md", false)]
#[case::not_reached("test -f missing && cat docs/why.md", false)]
fn a_write_waits_for_a_read_that_shows_the_file(#[case] command: &str, #[case] counts: bool) {
    let world = world(READ_FIRST);
    let agent = Agent::new(&world);
    agent.shell(command);
    assert_eq!(agent.write("src/a.py", "").is_stopped, !counts);
}

#[rstest]
#[case::shown("1 # Why\n3 First,\n4 second.", true)]
#[case::not_shown("4 lines", false)]
fn an_unknown_program_has_read_what_it_prints(#[case] stdout: &str, #[case] counts: bool) {
    let world = world(READ_FIRST);
    let agent = Agent::new(&world);
    let (input, output) = (json!({ "command": "viewer docs/why.md" }), json!({ "stdout": stdout }));
    agent.event(
        "PostToolUse",
        &json!({ "tool_name": "Bash", "tool_input": input, "tool_response": output }),
    );
    assert_eq!(agent.write("src/a.py", "").is_stopped, !counts);
}

#[test]
fn the_denial_has_the_note_and_is_no_incident() {
    let world = world(&format!("{READ_FIRST}\n## Incident Response\nonViolation: [block_further]"));
    let agent = Agent::new(&world);
    let denied = agent.shell("cat docs/why.md && echo x > src/a.py");
    let expected = "WARD: denied: docs/why.md must be read first.\n\
                    The note on src/a.py (WARD.md:7): Mind the gap.\n";
    assert!(denied.is_stopped && denied.model.starts_with(expected), "{denied:?}");
    assert_eq!(world.weave(&["log", "--json"]).json()["rule"]["text"], "readFirst: docs/why.md");
    agent.call("Read", json!({ "file_path": "docs/why.md" }), || false);
    agent.subagent().read("docs/why.md");
    assert!(agent.write("src/a.py", "").is_stopped);
    agent.call("mcp__files__read_file", json!({ "path": "docs/why.md" }), || true);
    assert!(!agent.write("src/a.py", "").is_stopped);
}

#[rstest]
#[case::missing("rm docs/why.md")]
#[case::a_directory("rm docs/why.md; mkdir docs/why.md")]
#[case::a_pipe("rm docs/why.md; mkfifo docs/why.md")]
#[case::denied("printf '## Filesystem\\ndeny:\\n  - read: docs\\ndefault: allow' >> WARD.md")]
#[case::no_state("touch ~/.local")]
fn no_call_waits_for_a_read_that_cannot_happen(#[case] obstacle: &str) {
    let world = world(READ_FIRST);
    sh(&world, obstacle);
    let heard = Agent::new(&world).write("src/a.py", "");
    assert!(!heard.is_stopped && heard.model.contains("Mind the gap."), "{heard:?}");
}

#[test]
fn reads_that_are_never_reported_count_in_the_end() {
    let world = world(READ_FIRST);
    let agent = Agent::new(&world);
    let read = json!({ "tool_name": "Read", "tool_input": { "file_path": "docs/why.md" } });
    let waits = [(); 3].map(|()| agent.event("PreToolUse", &read).and(agent.write("src/a.py", "")));
    assert_eq!(waits.map(|heard| heard.is_stopped), [true, true, false]);
}

#[test]
fn a_file_too_large_to_compare_counts_only_for_a_plain_read() {
    let world = world(READ_FIRST);
    world.write("project/docs/why.md", "a\n".repeat((1 << 19) + 1));
    let agent = Agent::new(&world);
    let waits = ["grep -m 1 '' docs/why.md", "head docs/why.md"]
        .map(|command| agent.shell(command).and(agent.write("src/a.py", "")).is_stopped);
    assert_eq!(waits, [true, false]);
}

#[test]
fn a_note_on_a_reader_lets_it_read() {
    let world = world(&READ_FIRST.replace("paths: [src/a.py]", "commands: [cat]"));
    let agent = Agent::new(&world);
    let commands = ["cat src/a.py", "cat docs/why.md", "cat src/a.py"];
    assert_eq!(commands.map(|it| agent.shell(it).is_stopped), [true, false, false]);
}

#[test]
fn a_package_can_wait_for_a_file_outside_it() {
    let world = world("");
    let policy = READ_FIRST.replace("src/a.py", "a.py").replace("docs/", "../docs/");
    world.write("project/src/WARD.md", ward(&policy));
    let agent = Agent::new(&world);
    assert!(agent.write("src/a.py", "").is_stopped);
    agent.read("docs/why.md");
    assert!(!agent.write("src/a.py", "").is_stopped);
}
