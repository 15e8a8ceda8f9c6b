//! Paths on macOS.

use rstest::rstest;
use serde_json::json;

use super::on;
use crate::world::{World, deny};

#[rstest]
#[case::private("/etc/vault/**", "/private/etc/vault/a")]
#[case::not_private("/private/var/vault/**", "/var/vault/a")]
#[case::data_volume("~/vault/**", "/System/Volumes/Data/home/dev/vault/a")]
#[case::letter_case("~/vault/**", "~/VAULT/a")]
#[case::decomposed("./caf\u{e9}/**", "cafe\u{301}/a")]
#[case::composed("./cafe\u{301}/**", "CAF\u{c9}/a")]
#[case::one_character("./caf?/**", "cafe\u{301}/a")]
fn a_file_has_more_names_than_on_linux(#[case] pattern: &str, #[case] path: &str) {
    let verdict = |world: World| {
        let world = world.with_policy(deny(&[&format!("read: {pattern}")]));
        world.decide("Read", json!({ "file_path": path }))
    };
    assert_eq!(verdict(on("macos")), "deny");
    if cfg!(target_os = "linux") {
        assert_eq!(verdict(World::new()), "allow");
    }
}

#[rstest]
fn its_managed_settings_are_guarded(
    #[values("macos", "native")] os: &str,
    #[values("ClaudeCode/managed-settings.json", "Cursor/hooks.json")] file: &str,
) {
    let path = format!("/Library/Application Support/{file}");
    let world = on(os).with_policy(deny(&["read: .env"]));
    assert_eq!(world.decide("Write", json!({ "file_path": path, "content": "" })), "ask");
}
