//! Every sample of a pre-tool payload is read as what it is.

use std::fs;

use serde_json::Value;

use super::{AGENTS, decide, hook, outcome};
use crate::world::{World, deny, ward};

#[test]
fn samples() {
    AGENTS.into_iter().filter(|agent| *agent != "generic").for_each(check);
}

fn check(agent: &str) {
    let world = World::new();
    for file in ["src/main.rs", "src/a.txt", "sub/a.txt", "notes.txt"] {
        world.write(&format!("project/{file}"), "text");
    }
    let file = format!("{}/tests/data/payloads/{agent}.jsonl", env!("CARGO_MANIFEST_DIR"));
    let text = fs::read_to_string(file).unwrap();
    assert!(text.lines().count() >= 3);
    for line in text.lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let (name, payload) = (&case["sample"], &case["payload"]);
        let capability = &case["capability"];

        world.write(
            "project/WARD.md",
            ward(&format!("## Capabilities\nallow: [{capability}]\ndefault: deny")),
        );
        let run = hook(&world, agent, &["--fail-closed"], payload);
        assert_eq!(outcome(agent, &run).0, "allow", "{agent} {name}: {run:?}");

        let effects =
            case["effects"].as_array().unwrap().iter().map(|effect| effect.as_str().unwrap());
        let by_effect = effects.map(|effect| match effect.strip_prefix("url: ") {
            Some(url) => ward(&format!("## Network\ndeny: ['{url}']\ndefault: allow")),
            None => deny(&[effect]),
        });
        for policy in by_effect
            .chain([ward(&format!("## Capabilities\ndeny: [{capability}]\ndefault: allow"))])
        {
            world.write("project/WARD.md", &policy);
            assert_eq!(decide(&world, agent, payload), "deny", "{agent} {name} under {policy}");
        }
    }
}
