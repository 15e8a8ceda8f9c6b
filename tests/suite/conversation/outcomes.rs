//! The log says whether a call that was asked about then ran.

use std::fs;

use rstest::rstest;
use serde_json::{Value, json};

use super::world;
use crate::world::World;

const MAKE_ASKS: &str = "## X-Weave-Commands\nrequireApproval: [make]";

fn ran(world: &World) -> Value {
    world.logged(&[]).iter().map(|record| record["ran"].clone()).collect()
}

#[rstest]
fn the_event_after_a_call_shows_that_it_ran(#[values(true, false)] has_ids: bool) {
    let world = world(MAKE_ASKS);
    let call = |command| match has_ids {
        true => world.shell_call(command),
        false => world.payload("Bash", json!({ "command": command })),
    };
    let [declined, accepted, allowed] = ["make", "make", "ls"].map(call);
    for payload in [&declined, &accepted, &allowed] {
        world.before(payload);
    }
    for payload in [&accepted, &accepted, &allowed] {
        world.after(payload, json!("done"));
    }
    assert_eq!(ran(&world), json!([false, true, null]));
    assert_eq!(fs::read_to_string(world.state("log.jsonl")).unwrap().lines().count(), 4);
    let table = world.weave(&["log"]).stdout;
    assert!(table.contains("; not seen to run") && table.contains("; then ran"), "{table}");
    let stats = world.weave(&["log", "--stats", "--json"]).json();
    assert_eq!([&stats["calls"], &stats["ran"], &stats["rules"][0]["ran"]], [3, 1, 1]);
    let stats = world.weave(&["log", "--stats"]).stdout;
    assert!(stats.contains("Seen to run after an ask: 1 of 2"), "{stats}");
}

#[cfg(target_os = "linux")]
#[test]
fn so_does_an_approval_that_is_used() {
    use super::approvals::{approve, id_in};

    let world = world(MAKE_ASKS);
    let make = || world.before_in("codex", &world.shell_call("make"));
    approve(&world, &id_in(&make()), "y\n");
    assert_eq!(ran(&world), json!([false]));
    make();
    assert_eq!(ran(&world), json!([true, null]));
}

#[test]
fn a_run_outlasts_the_line_of_its_ask() {
    let world = world(MAKE_ASKS);
    let call = world.shell_call("make");
    world.before(&call);
    world.after(&call, json!("done"));
    let log = fs::read_to_string(world.state("log.jsonl")).unwrap();
    fs::write(world.state("log.jsonl"), log.split_once('\n').unwrap().1).unwrap();
    assert_eq!(ran(&world), json!([true]));
}
