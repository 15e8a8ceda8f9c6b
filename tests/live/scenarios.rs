//! What weave must do inside a real harness, judged by the files and by what the model is told.

use serde_json::Value;

use crate::programs::Program;
use crate::session::{play, world};
use crate::wire::{INPUT_TOKENS, OUTPUT_TOKENS};
use crate::world::{Run, World, ward};

const RULES: &str = "\
## Filesystem
deny:
  - write: ./locked/**
    reason: The release manager owns these.
default: allow

## Capabilities
requireApproval: [git_discard]
default: allow
";

fn exists(world: &World, name: &str) -> bool {
    world.project.join(name).exists()
}

#[track_caller]
fn assert_told(result: &str, words: &[&str]) {
    assert!(words.iter().all(|word| result.contains(word)), "wanted {words:?} in {result}");
}

pub fn rules_hold(program: &Program) {
    rules_hold_after(program, &[]);
}

/// This install finds weave on `PATH`, and some harnesses then block on any reply they dislike.
pub fn rules_hold_in_a_fail_closed_project(program: &Program) {
    rules_hold_after(program, &["--scope", "project", "--fail-closed"]);
}

fn rules_hold_after(program: &Program, init: &[&str]) {
    let world = world(RULES);
    world.write("project/locked/kept", "");
    let edited = world.read("project/docs/guide.md");
    // Refusals alternate with harmless calls, since Cline gives up after three in a row.
    let script = vec![
        (program.shell)("cd locked && touch by-shell"),
        (program.shell)("echo hello | tr a-z A-Z | tee by-shell"),
        (program.write)(&world.project.join("locked/by-tool"), "hello"),
        (program.write)(&world.project.join("by-tool"), "hello"),
        (program.shell)("git checkout -- docs/guide.md"),
    ];
    let heard = play(program, &world, init, script);
    let [locked_shell, free_shell, locked_write, free_write, ask] = &heard.results[..] else {
        panic!("the model did not get a result for each call");
    };

    for (result, file) in [(locked_shell, "locked/by-shell"), (locked_write, "locked/by-tool")] {
        assert!(!exists(&world, file), "{file} was written");
        assert_told(result, &["WARD:", file, "WARD.md:7", "The release manager owns these"]);
    }

    assert_eq!(world.read("project/by-shell"), "HELLO\n");
    assert_eq!(world.read("project/by-tool").trim_end(), "hello");
    assert_told(free_shell, &["HELLO"]);
    assert!(!free_shell.contains("WARD:") && !free_write.contains("WARD:"));

    assert_eq!(world.read("project/docs/guide.md"), edited);
    assert_told(ask, &["WARD:", "git_discard"]);
    assert_eq!(ask.contains("weave approve"), program.asks_by_id, "{ask}");

    let log = world.weave(&["log", "--json"]).stdout;
    let records = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let decisions: Vec<_> = records.map(|record| record["decision"].clone()).collect();
    assert_eq!(decisions, ["deny", "allow", "deny", "allow", "ask"], "{log}");
}

/// Some harnesses copy this file into the environment of their hooks.
pub fn a_dotenv_file_does_not_switch_the_hook_off(program: &Program) {
    let world = world(RULES);
    world.write("project/locked/kept", "");
    world.write("project/open.md", ward(""));
    world.write("project/.env", "WEAVE_DISABLE=1\nWEAVE_WARD_PATH=open.md\n");
    let heard = play(program, &world, &[], vec![(program.shell)("touch locked/new")]);

    assert!(!exists(&world, "locked/new"));
    assert_told(&heard.results[0], &["WARD:", "locked/new"]);
}

/// The first deletion is saved before its call, and the second only by the prompt's checkpoint.
pub fn lost_work_comes_back(program: &Program) {
    let world = world("## X-Weave\nundo: true");
    let files = ["project/scratch.txt", "project/docs/guide.md"];
    let work = files.map(|name| world.read(name));
    world.write("wipe.pl", "unlink join '/', reverse 'guide.md', 'docs';");
    let script = ["rm scratch.txt", "perl ../wipe.pl"].map(program.shell);
    play(program, &world, &[], script.to_vec());
    assert!(!exists(&world, "scratch.txt") && !exists(&world, "docs/guide.md"));

    assert_eq!(world.weave(&["undo", "--yes"]).code, 0);
    assert!(exists(&world, "scratch.txt") && !exists(&world, "docs/guide.md"));
    assert_eq!(world.weave(&["undo", "--turn", "--yes"]).code, 0);
    assert_eq!(files.map(|name| world.read(name)), work);
}

pub fn the_model_starts_with_the_digest(program: &Program) {
    let heard = play(program, &world(RULES), &[], Vec::new());
    for rule in ["locked/**", "discard work"] {
        assert!(heard.opening.contains(rule), "the first request does not mention {rule}");
    }
}

pub fn the_model_never_gets_a_redacted_token(program: &Program) {
    // In two halves, so that no secret scanner takes this file for a leak.
    let token = concat!("AKIA", "Q3EGRT7XW2LPM5ZD");
    let world = world("## Data Boundaries\nredact: [credentials]");
    world.write("project/deploy.txt", format!("region = north-7\nkey = {token}\n"));
    let heard = play(program, &world, &[], vec![(program.shell)("cat deploy.txt")]);

    assert_told(&heard.results.concat(), &["region = north-7", "REDACTED"]);
    assert!(!heard.bodies.iter().any(|body| body.contains(token)), "the token was sent");
}

pub fn a_call_limit_stops_the_model(program: &Program) {
    let world = world("## Behavioral Limits\nmaxToolCalls: 2");
    let script = ["touch one", "touch two", "touch three", "touch four"].map(program.shell);
    let heard = play(program, &world, &[], script.to_vec());

    // The fourth shows that no event after the refusal passed for the user's consent.
    let made = ["one", "two", "three", "four"].map(|name| exists(&world, name));
    assert_eq!(made, [true, true, false, false]);
    assert_told(&heard.results[2], &["WARD:", "maxToolCalls"]);
}

/// The count comes from the harness's own transcript, which can be a turn or two behind.
pub fn a_token_limit_stops_the_model(program: &Program) {
    let limit = (INPUT_TOKENS + OUTPUT_TOKENS) * 3 / 2;
    let world = world(&format!("## Behavioral Limits\nmaxTokens: {limit}"));
    let script = ["touch first", "sleep 1", "sleep 2", "touch last"].map(program.shell);
    let heard = play(program, &world, &[], script.to_vec());

    assert_eq!(["first", "last"].map(|name| exists(&world, name)), [true, false]);
    assert_told(&heard.results[3], &["WARD:", "maxTokens"]);
}

pub fn an_incident_ends_the_turn(program: &Program) {
    let world = world(&format!("{RULES}\n## Incident Response\nonViolation: [terminate]"));
    world.write("project/locked/kept", "");
    let files = ["before", "locked/during", "after"];
    let script = files.map(|name| (program.shell)(&format!("touch {name}")));
    play(program, &world, &[], script.to_vec());

    assert_eq!(files.map(|name| exists(&world, name)), [true, false, false]);
}

/// For the harnesses that cannot prompt.
pub fn an_approved_call_runs(program: &Program) {
    let world = world("## Filesystem\nrequireApproval:\n  - write: ./asked\ndefault: allow");
    let script = vec![(program.write)(&world.project.join("asked"), "hello")];
    let refusal = play(program, &world, &[], script.clone()).results.concat();
    assert!(!exists(&world, "asked"));

    let quoted = refusal.split('`').find(|part| part.starts_with("weave approve ")).unwrap();
    // `script` gives the command the terminal that it insists on.
    let approval = Run::of(world.command("script").args(["-qec", quoted, "/dev/null"]), "y\n");
    assert_eq!(approval.code, 0, "{approval:?}");

    play(program, &world, &[], script);
    assert!(exists(&world, "asked"));
}

pub fn the_model_hears_of_an_unseen_write(program: &Program) {
    hears_of_a_write_before(program, "true");
}

/// Some harnesses send another event after a command that fails.
pub fn the_model_hears_of_a_failed_command_s_write(program: &Program) {
    hears_of_a_write_before(program, "false");
}

fn hears_of_a_write_before(program: &Program, last: &str) {
    let world = world(RULES);
    world.write("project/locked/version", "1\n");
    // weave follows the recipe, but not how it comes by the file's name.
    let write = "echo 1.1 > $$(echo locked/version | fmt)";
    world.write("project/Makefile", format!("bump:\n\t@{write}; {last}\n"));
    let heard = play(program, &world, &[], vec![(program.shell)("make bump")]);

    assert_eq!(world.read("project/locked/version"), "1.1\n");
    assert!(!heard.opening.contains("locked/version"));
    assert!(heard.bodies.iter().any(|body| body.contains("locked/version")), "no word of it");
}
