use rstest::rstest;
use serde_json::json;

use super::{ENV_DENIED, TOKEN, with, world};
use crate::world::{Run, WEAVE, World};

fn responding(section: &str) -> World {
    let rules = "## Network\ndefault: deny\n## Data Boundaries\negressDeny: [credentials]\n\
                 ## Capabilities\nrequireApproval: [subagent]\ndefault: allow\n";
    world(&format!("{ENV_DENIED}{rules}## Incident Response\n{section}"))
}

#[rstest]
#[case("onViolation: [log]", [true, true, true])]
#[case("onViolation: [log]\nseverityThreshold: high", [false, true, true])]
#[case("onViolation: [log]\nseverityThreshold: critical", [false, false, true])]
#[case("onViolation: [{type: log, minSeverity: critical}]\nseverityThreshold: low", [false, false, true])]
fn the_threshold_picks_the_denies(#[case] section: &str, #[case] raised: [bool; 3]) {
    let world = responding(section);
    world.before(&world.new_call("WebFetch", json!({ "url": "https://a.example" })));
    world.before(&world.read_call(".env"));
    world.before(&world.new_call("WebSearch", json!({ "query": TOKEN })));
    let records = world.logged(&[]);
    assert_eq!([0, 1, 2].map(|n| records[n]["incident"] == json!(["log"])), raised);
}

#[rstest]
#[case("alert", true, false)]
#[case("notify_human", true, false)]
#[case("terminate", false, true)]
#[case("attest_violation", false, false)]
fn responses_reach_the_harness(#[case] response: &str, #[case] tells: bool, #[case] stops: bool) {
    let world = responding(&format!("onViolation: [{response}]"));
    let run = world.before(&world.read_call(".env"));
    assert_eq!(run.decision(), "deny");
    assert_eq!(run.for_user().contains("tried to read ~/project/.env"), tells, "{run:?}");
    assert_eq!(run.json()["continue"] == false, stops);
    assert_eq!(world.reads(1), ["allow"]);
}

#[rstest]
#[case("claude-code", "Agent")]
#[case("codex", "spawn_agent")]
fn an_ask_is_no_incident(#[case] agent: &str, #[case] tool: &str) {
    let world = responding("onViolation: [block_further]");
    world.before_in(agent, &world.new_call(tool, json!({})));
    assert_eq!(world.logged(&[])[0]["decision"], "ask");
    assert_eq!(world.before_in(agent, &world.new_call("other", json!({}))).decision(), "allow");
}

#[test]
fn a_block_binds_one_conversation_until_its_project_is_reset() {
    let world = responding("onViolation: [block_further]");
    assert!(world.before(&world.read_call(".env")).for_user().contains("weave reset"));
    world.prompt(json!({}));
    let why = world.before(&world.read_call("a")).why();
    assert!(why.starts_with("WARD:") && why.contains("read ~/project/.env"), "{why}");
    assert_eq!(world.before(&with(world.read_call("a"), "session_id", "b")).decision(), "allow");

    let elsewhere = Run::of(world.command(WEAVE).arg("reset").current_dir(&world.home), "");
    assert!(elsewhere.stdout.contains("Still blocked elsewhere: 1"), "{elsewhere:?}");
    world.weave(&["reset", "--conversation", "b"]);
    assert_eq!(world.reads(1), ["deny"]);
    assert!(world.weave(&["reset"]).stdout.contains("Unblocked a claude-code conversation"));
    assert_eq!(world.reads(1), ["allow"]);
}

#[test]
fn an_alert_shows_no_part_of_a_secret() {
    let world = responding("onViolation: [alert]");
    let path = format!("{}/{TOKEN}/.env", "a".repeat(160));
    let told = world.before(&world.read_call(&path)).for_user();
    assert!(told.contains("tried to read") && !told.contains("ghp_"), "{told}");
}
