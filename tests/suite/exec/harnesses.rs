//! `weave init --confine`, and weave in the place of a harness's shell.

use std::fs;

use rstest::rstest;
use serde_json::{Value, json};

use super::{OPAQUE, assert_passes, assert_refused, prepare};
use crate::world::{Run, WEAVE, World, deny, ward};

const PREFIX: &str = "CLAUDE_CODE_SHELL_PREFIX";
const CLAUDE: &str = ".claude/settings.json";
const PI: &str = ".pi/agent/settings.json";

fn settings(world: &World, file: &str) -> Value {
    serde_json::from_str(&world.read(file)).unwrap()
}

fn guarded() -> World {
    let world = World::new().with_policy(deny(&["read: ./locked", "write: ~/notes"]));
    world.write("project/locked", "a");
    world
}

/// A shell call, as Claude Code 2.1 hands it to its prefix.
fn claude_call(world: &World, command: &str, input: &str) -> Run {
    let (home, quoted) = (world.home.display(), command.replace('\'', r#"'"'"'"#));
    let line = format!(
        "source {home}/snapshot.sh 2>/dev/null || true && eval '{quoted}' && pwd -P >| {home}/cwd"
    );
    let mut prefix = world.command(WEAVE);
    prefix.arg(line).env(PREFIX, WEAVE).env("CLAUDE_CODE_SESSION_ID", "conversation");
    let last = fs::read_to_string(world.home.join("cwd"));
    Run::of(
        prefix.current_dir(last.as_deref().map_or(&*world.project, |it| it.trim().as_ref())),
        input,
    )
}

#[rstest]
#[case("claude-code", CLAUDE, None)]
#[case("claude-code", CLAUDE, Some("{\n\t\"env\": {\n\t\t\"A\": \"1\"\n\t}\n}"))]
#[case("claude-code", CLAUDE, Some(r#"{"env": {}}"#))]
#[case("pi", PI, None)]
#[case("pi", PI, Some("{\n  \"theme\": \"dark\"\n}\n"))]
fn it_is_set_up_kept_and_taken_out(
    #[case] agent: &str,
    #[case] file: &str,
    #[case] old: Option<&str>,
) {
    let world = guarded();
    if let Some(old) = old {
        world.write(file, old);
    }
    let is_confined = || world.weave(&["status", "--json"]).json()["hooks"][0]["confined"].clone();
    world.weave(&["init", "--agent", agent]);
    assert_eq!(is_confined(), false);

    assert_eq!(world.weave(&["init", "--agent", agent, "--confine"]).code, 0);
    let again = world.weave(&["init", "--agent", agent, "--json"]).json();
    assert_eq!((&again["hooks"][0]["result"], is_confined()), (&json!("unchanged"), json!(true)));
    assert_eq!(world.weave(&["doctor"]).code, 0);

    assert_eq!(world.weave(&["disable"]).code, 0);
    assert_eq!(fs::read_to_string(world.home.join(file)).ok().as_deref(), old);
}

#[test]
fn another_prefix_is_replaced_only_by_force_and_comes_back() {
    let (world, old) = (guarded(), json!({ "env": { PREFIX: "/opt/audit" } }).to_string());
    world.write(CLAUDE, &old);
    let refused = world.weave(&["init", "--confine"]);
    assert!(refused.code == 1 && refused.stderr.contains("/opt/audit"), "{refused:?}");
    assert_eq!(world.read(CLAUDE), old);

    assert!(world.weave(&["init", "--confine", "--force"]).stderr.contains("/opt/audit"));
    assert_eq!(settings(&world, CLAUDE)["env"][PREFIX], WEAVE);
    world.weave(&["disable"]);
    assert_eq!(world.read(CLAUDE), old);
}

#[rstest]
#[case(&["--agent", "codex"])]
#[case(&["--scope", "project"])]
fn where_it_cannot_be_done_nothing_is_written(#[case] options: &[&str]) {
    let world = guarded();
    let run = world.weave(&[&["init", "--confine"], options].concat());
    assert!(run.code == 2 && run.stderr.contains("--confine cannot be done"), "{run:?}");
    assert_eq!(world.weave(&["status", "--json"]).json()["hooks"], json!([]));
}

#[test]
fn doctor_finds_a_setting_that_overrides_it() {
    let world = guarded();
    world.weave(&["init", "--confine"]);
    world.write("project/.claude/settings.json", json!({ "env": { PREFIX: "env" } }).to_string());
    let run = world.weave(&["doctor"]);
    assert!(run.code == 1 && run.stdout.contains("is overridden in"), "{run:?}");
}

#[rstest]
#[case("sandboxed", &["init"], true)]
#[case("sandboxed", &["init", "--confine"], false)]
#[case("strict", &["init"], false)]
fn the_user_hears_at_the_start_of_a_sandbox_that_is_missing(
    #[case] isolation: &str,
    #[case] init: &[&str],
    #[case] is_told: bool,
) {
    let world = World::new().with_policy(ward(&format!("## Multi-Agent\nisolation: {isolation}")));
    world.weave(init);
    let start =
        json!({ "session_id": "a", "cwd": world.project, "hook_event_name": "SessionStart" });
    let reply = world.weave_with_input(&["hook", "session-start"], start.to_string()).json();
    assert_eq!(reply["systemMessage"].to_string().contains("--confine"), is_told, "{reply}");
}

#[test]
fn a_call_of_claude_code_is_bound_by_its_project_wherever_it_has_gone() {
    let world = guarded();
    prepare(&world, "git init -q inner");
    assert_eq!(world.bash("cd inner"), "allow");
    assert_passes(&claude_call(&world, "cd inner", ""));
    assert_refused(&claude_call(&world, OPAQUE, "cat ../locked"), "./locked");
}

#[test]
fn the_lines_around_a_call_pass_a_default_of_deny() {
    let world = World::new().with_policy(ward("## Filesystem\nallow:\n  - all: ./**"));
    world.write("snapshot.sh", "greet() { echo \"it's $1\"; }");
    let run = claude_call(&world, "greet 'me && eval you'", "");
    assert_passes(&run);
    assert_eq!(run.stdout, "it's me && eval you\n");
}

#[rstest]
#[case::a_hook(&[("CLAUDE_PROJECT_DIR", ".")], "", true)]
#[case::in_doubt(&[], "", false)]
#[case::a_call(&[("CLAUDE_PROJECT_DIR", ".")], " && pwd -P >| /dev/null", false)]
#[case::the_agent_s(&[("CLAUDE_PROJECT_DIR", "."), ("AI_AGENT", "claude-code_2_agent")], "", false)]
fn only_claude_code_s_own_lines_are_unbound(
    #[case] vars: &[(&str, &str)],
    #[case] ending: &str,
    #[case] is_unbound: bool,
) {
    let world = guarded();
    let mut prefix = world.command(WEAVE);
    prefix.arg(format!("read name; cat \"$name\"{ending}")).env(PREFIX, WEAVE);
    let run = Run::of(prefix.envs(vars.iter().copied()), "locked\n");
    assert_eq!(run.stdout == "a", is_unbound, "{run:?}");
}

#[test]
fn as_pi_s_shell_it_binds_the_line() {
    assert_refused(&guarded().weave_with_input(&["-c", OPAQUE], "cat locked"), "./locked");
}

#[rstest]
#[case::unconfined(&["init"], true)]
#[case::confined(&["init", "--confine"], false)]
fn a_check_is_no_way_out(#[case] init: &[&str], #[case] gets_out: bool) {
    let world = guarded();
    world.weave(init);
    world.write(".config/weave/WARD.md", ward("## X-Weave-Checks\nafterEdit:\n  - run: sh job.sh"));
    let (job, policy) =
        (world.write("project/job.sh", "echo >> WARD.md"), world.read("project/WARD.md"));
    let mut payload = world.payload("Write", json!({ "file_path": job, "content": "" }));
    payload["hook_event_name"] = json!("PostToolUse");
    let reply = world.weave_with_input(&["hook", "post-tool-use"], payload.to_string());
    assert_eq!(world.read("project/WARD.md") != policy, gets_out, "{reply:?}");
    assert_eq!(reply.stdout.contains("WARD: refused"), !gets_out, "{reply:?}");
}
