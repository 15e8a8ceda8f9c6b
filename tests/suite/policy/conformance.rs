//! The answers of the bare format.

use serde_json::Value;

use crate::world::World;

const DATA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/conformance");

#[test]
fn check_gives_the_known_answers() {
    let world = World::new();
    let cases = std::fs::read_to_string(format!("{DATA}/cases.jsonl")).unwrap();
    let cases = cases.replace("/home/x", world.home.to_str().unwrap());
    let is_wrong = |line: &&str| {
        let case: Value = serde_json::from_str(line).unwrap();
        let policy = format!("{DATA}/{}", case["policy"].as_str().unwrap());
        let words = ["check", "op", "path", "method", "url", "name", "class"];
        let mut args = vec!["check"];
        args.extend(words.iter().filter_map(|key| case[key].as_str()));
        args.extend(["--policy", &policy, "--json"]);
        world.weave(&args).json()["decision"] != case["expect"]
    };
    assert!(cases.lines().count() > 300);
    assert_eq!(cases.lines().filter(is_wrong).collect::<Vec<_>>(), [""; 0]);
}
