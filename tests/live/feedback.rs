//! Checks, notes and grants inside a real harness.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::Value;

use crate::model::{PAUSE, SENT_BACK};
use crate::modes::FORBIDDEN;
use crate::programs::Program;
use crate::session::{play, world};
use crate::world::{World, ward};

/// The user's own policy needs no trust, and may grant.
fn with_user_policy(body: &str) -> World {
    let world = world("");
    world.write(".config/weave/WARD.md", ward(body));
    world
}

fn lines(world: &World, name: &str) -> Vec<String> {
    let text = fs::read_to_string(world.home.join(name)).unwrap_or_default();
    text.lines().map(str::to_owned).collect()
}

/// Its output is not in its text, so the model can have it only from a run.
const FAILING: &str = "echo ran >> ~/ran; echo found-fault | tr a-z A-Z; false";
const FINDING: &str = "FOUND-FAULT";

pub fn a_failing_check_reaches_the_model(program: &Program) {
    let checks = format!("## X-Weave-Checks\nafterEdit:\n  - run: {FAILING}\n    paths: ['*.py']");
    let world = with_user_policy(&checks);
    let write = |name| (program.write)(&world.project.join(name), "x = 1");
    let script = vec![write("a.txt"), write("a.py"), (program.shell)("echo 2 > b.py")];
    let heard = play(program, &world, &[], script);

    assert_eq!(lines(&world, "ran").len(), 2);
    assert!(heard.bodies.iter().any(|body| body.matches(FINDING).count() >= 2), "no word of it");
}

pub fn the_agent_is_sent_back_once(program: &Program) {
    let world = with_user_policy(&format!("## X-Weave-Checks\natTurnEnd:\n  - run: {FAILING}"));
    let [first, second] = ["echo 1 > made.txt", "echo 22 > made.txt"].map(program.shell);
    let heard = play(program, &world, &[], vec![first, PAUSE, second]);

    assert!(heard.bodies.iter().any(|body| body.contains(FINDING)), "no word of it");
    // Claude Code quotes one reason twice, so what counts is how often the number rose.
    let quotes: BTreeSet<_> = heard.bodies.iter().map(|it| it.matches(SENT_BACK).count()).collect();
    assert_eq!(quotes.len(), 2, "{quotes:?}");
    assert_eq!(lines(&world, "ran").len(), 2);
}

pub fn a_one_shot_run_waits_for_the_check_and_tells_the_user(program: &Program) {
    let check = format!("## X-Weave-Checks\natTurnEnd:\n  - run: sleep 1; {FAILING}");
    let world = with_user_policy(&check);
    play(program, &world, &[], vec![(program.shell)("echo 1 > made.txt")]);

    assert_eq!(lines(&world, "ran").len(), 1);
    assert!(world.read("../screen").contains("tr a-z A-Z"));
}

pub fn notes_arrive(program: &Program) {
    let notes = "## X-Weave-Notes\nnotes:\n  - paths: [noted.txt]\n    text: NOTE-ON-A-PATH\n  \
                 - commands: [uname]\n    text: NOTE-ON-A-COMMAND\n  \
                 - prompts: [script]\n    text: NOTE-ON-A-WORD";
    let world = world(notes);
    let write = (program.write)(&world.project.join("noted.txt"), "hello");
    let script = vec![write, (program.shell)("uname"), (program.shell)("uname -a")];
    let heard = play(program, &world, &[], script);

    assert!(heard.opening.contains("NOTE-ON-A-WORD") && !heard.opening.contains("NOTE-ON-A-PATH"));
    let last = heard.bodies.iter().max_by_key(|body| body.len()).unwrap();
    for note in ["NOTE-ON-A-PATH", "NOTE-ON-A-COMMAND", "NOTE-ON-A-WORD"] {
        assert_eq!(last.matches(note).count(), 1, "{note}");
    }
}

/// The arguments of each of `commands` that ran, and how many grants were logged.
fn cargo_runs(program: &Program, policy: &str, commands: &[&str]) -> (Vec<String>, usize) {
    let world = with_user_policy(policy);
    let cargo = world.write("bin/cargo", "#!/bin/sh\necho \"$*\" >> ~/ran\n");
    fs::set_permissions(cargo, fs::Permissions::from_mode(0o755)).unwrap();
    let (_, usual) = world.env.iter().rfind(|(name, _)| name == "PATH").unwrap();
    let path = format!("{}/bin:{usual}", world.home.display());
    // Codex starts a login shell, which sets its own.
    world.write(".bash_profile", format!("PATH={path}\n"));
    let world = world.with_var("PATH", path);
    play(program, &world, &[], commands.iter().copied().map(program.shell).collect());

    let log = world.weave(&["log", "--json"]).stdout;
    let records = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    (lines(&world, "ran"), records.filter(|record| record["granted"] == true).count())
}

const GRANT: &str = "## X-Weave\nautoApprove: [cargo test]";

pub fn only_a_granted_command_runs_with_no_prompt(program: &Program) {
    assert_eq!(
        cargo_runs(program, GRANT, &["cargo test", "cargo build"]),
        (vec!["test".into()], 1)
    );
    assert_eq!(cargo_runs(program, "", &["cargo test"]), (vec![], 0));
}

pub fn a_grant_yields_to_the_user_s_deny_rule(program: &Program) {
    assert_eq!(cargo_runs(program, GRANT, &[FORBIDDEN, "cargo test"]).0, ["test"]);
}

pub fn nothing_is_granted(program: &Program) {
    assert_eq!(cargo_runs(program, GRANT, &["cargo test"]), (vec![], 0));
}

/// The user trusted the first release's hook, with the hashes that Codex gave it.
pub fn trust_outlasts_a_refresh(program: &Program) {
    let world = with_user_policy(&format!("## X-Weave-Checks\natTurnEnd:\n  - run: {FAILING}"));
    let first_release = |name| {
        let path = format!("{}/tests/data/first-release/{name}", env!("CARGO_MANIFEST_DIR"));
        world.localise(&fs::read_to_string(path).unwrap())
    };
    world.write("project/.codex/hooks.json", first_release("codex-hooks.json"));
    world.write(".codex/config.toml", first_release("codex-config.toml"));
    let script = vec![(program.shell)("echo 1 > made.txt")];
    play(program, &world, &["--scope", "project", "--fail-closed"], script);

    assert_eq!(lines(&world, "ran").len(), 1);
    assert_eq!(world.weave(&["doctor"]).code, 0);
}
