//! Keys that a harness cannot keep, because one of its tools fires no hook.

use rstest::rstest;

use crate::world::{World, ward};

#[rstest]
#[case("codex", "Capabilities\ndeny: [web_search]\ndefault: allow", &["deny"])]
#[case("codex", "Capabilities\nrequireApproval: [WebSearch]\ndefault: allow", &["requireApproval"])]
#[case("codex", "Capabilities\ndeny: [web_*]\nallow: [subagent]\ndefault: deny", &["deny"])]
#[case("codex", "Capabilities\nallow: [shell_exec]\ndefault: deny", &["default"])]
#[case("codex", "Capabilities\nallow: [shell_exec]", &["allow"])]
#[case("codex", "Capabilities\nallow: [web_search]\ndeny: [subagent]\ndefault: deny", &[])]
#[case("codex", "Network\ndeny: ['https://example.org/**']\ndefault: deny", &[])]
#[case("codex", "Data Boundaries\negressDeny: [credentials]", &["egressDeny"])]
#[case("claude-code", "Capabilities\ndeny: [web_search]\ndefault: deny", &[])]
#[case("windsurf", "Network\nallow: ['https://example.org/**']\ndefault: deny", &["default"])]
#[case("windsurf", "Filesystem\ndeny:\n  - write: ./a\ndefault: allow", &["deny"])]
#[case("windsurf", "Filesystem\ndeny:\n  - read: ./a\ndefault: allow", &[])]
fn a_key_is_partly_enforced(#[case] agent: &str, #[case] section: &str, #[case] partly: &[&str]) {
    let world = World::new().with_policy(ward(&format!("## {section}")));
    world.weave(&["init", "--agent", agent]);
    for command in ["explain", "status"] {
        let report = world.weave(&[command, "--json"]).json();
        let mut keys = report["policies"][0]["enforcement"][0]["keys"].as_array().unwrap().clone();
        keys.retain(|key| key["status"] != "enforced");
        assert_eq!(keys.iter().map(|key| &key["key"]).collect::<Vec<_>>(), partly, "{report}");
        for key in keys {
            assert_eq!(key["status"], "partly_enforced");
            assert!(key["reason"].as_str().unwrap().starts_with("no hook sees"), "{key}");
        }
    }
}
