//! The managed scope. Each command runs in a mount namespace of its own, in which a throwaway
//! directory stands in for `/etc`, so weave needs no way to be pointed away from the real one.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use rstest::rstest;
use serde_json::{Value, json};

use super::tree;
use crate::world::{Run, WEAVE, World, deny};

struct Machine {
    world: World,
    etc: PathBuf,
}

impl Machine {
    fn new() -> Self {
        let world = World::new().with_policy(deny(&["read: .env"])).with_var("WEAVE", WEAVE);
        let etc = world.write("../etc/hostname", "throwaway\n").with_file_name("");
        Self { world, etc }
    }

    /// Nothing runs unless the mount has succeeded.
    fn shell(&self, line: &str) -> Run {
        let script = format!("mount --bind \"$0\" /etc && [ \"$0\" -ef /etc ] || exit 99; {line}");
        let mut command = self.world.command("unshare");
        command.args(["--map-root-user", "--mount", "sh", "-c", &script]).arg(&self.etc);
        let run = Run::of(&mut command, "");
        assert!(run.code != 99 && !run.stderr.starts_with("unshare:"), "no namespace: {run:?}");
        run
    }

    fn weave(&self, arguments: &str) -> Run {
        self.shell(&format!("\"$WEAVE\" {arguments}"))
    }

    fn write(&self, name: &str, content: &str) {
        self.world.write(&format!("../etc/{name}"), content);
    }

    /// The faults and warnings of the one managed hook.
    fn findings(&self) -> String {
        let report = self.weave("doctor --json").json();
        let mut hooks = report["hooks"].as_array().unwrap().iter();
        let hook = hooks.find(|hook| hook["scope"] == "managed").unwrap();
        let findings = hook["findings"].as_array().unwrap().iter();
        findings.filter(|it| it["level"] != "note").map(Value::to_string).collect()
    }
}

#[test]
fn every_hook_is_fail_closed_guarded_and_removed_only_by_name() {
    let machine = Machine::new();
    machine.write("claude-code/managed-settings.json", "{ \"model\": \"opus\" }\n");
    let before = tree(&machine.etc);
    assert_eq!(machine.weave("init --agent all --scope managed --dry-run").code, 0);
    assert_eq!(tree(&machine.etc), before);

    assert_eq!(machine.weave("init --agent all --scope managed").code, 0);
    let report = machine.weave("doctor --json").json();
    let hooks = report["hooks"].as_array().unwrap();
    let agents: Vec<_> = hooks.iter().map(|hook| hook["agent"].as_str().unwrap()).collect();
    let expected = "claude-code codex gemini qwen copilot cursor windsurf factory-droid";
    assert_eq!(agents.join(" "), expected);
    for hook in hooks {
        let found = json!([hook["scope"], hook["state"], hook["fail_closed"], hook["probe"]]);
        assert_eq!(found, json!(["managed", "current", true, "denied"]), "{hook}");
        let removal = machine.weave(&format!("test -- 'rm {}'", hook["path"].as_str().unwrap()));
        assert_eq!(removal.code, 3, "{removal:?}");
    }

    machine.write("codex/.hooks.json.weave-tmp", "");
    let installed = tree(&machine.etc);
    machine.weave("init");
    let plain = machine.weave("disable");
    assert!(plain.code == 0 && plain.stderr.contains("--scope managed"), "{plain:?}");
    assert_eq!(tree(&machine.etc), installed);

    assert_eq!(machine.weave("disable --scope managed").code, 0);
    assert_eq!(tree(&machine.etc), before);
}

#[test]
fn users_can_read_it_whatever_the_umask() {
    let machine = Machine::new();
    machine.shell("umask 077; \"$WEAVE\" init --agent copilot --scope managed");
    let modes = ["", "/policy.d", "/policy.d/weave.json"].map(|below| {
        let path = machine.etc.join(format!("github-copilot{below}"));
        fs::metadata(path).unwrap().permissions().mode() & 0o777
    });
    assert_eq!(modes, [0o755, 0o755, 0o644]);
}

#[test]
fn without_rights_nothing_changes_and_the_cause_is_named() {
    let machine = Machine::new();
    let before = tree(&machine.etc);
    // A further user namespace takes the rights away.
    let run = machine.shell("chmod 555 /etc; unshare --user \"$WEAVE\" init --scope managed");
    machine.shell("chmod 755 /etc");
    assert!(run.code == 2 && run.stderr.contains("administrator's rights"), "{run:?}");
    assert_eq!(tree(&machine.etc), before);
}

#[test]
fn a_harness_with_no_such_place_is_an_error() {
    let run = Machine::new().weave("init --agent pi --scope managed");
    assert!(run.code == 2 && run.stderr.contains("Pi has no managed scope"), "{run:?}");
}

#[rstest]
#[case("777", "a user can replace weave")]
#[case("700", "other users cannot run weave")]
fn the_binary_s_place_is_checked(#[case] mode: &str, #[case] warning: &str) {
    let line = format!(
        "mkdir -m {mode} /etc/bin && touch /etc/bin/weave && mount --bind \"$WEAVE\" /etc/bin/weave \
         && chmod 755 /etc && /etc/bin/weave init --scope managed"
    );
    let run = Machine::new().shell(&line);
    assert!(run.code == 0 && run.stdout.contains(warning), "{run:?}");
}

#[test]
fn a_user_s_switch_does_not_stop_it_and_an_administrator_s_does() {
    let machine = Machine::new();
    machine.world.write(".claude/settings.json", r#"{"disableAllHooks": true}"#);
    for (key, stops) in [("allowManagedHooksOnly", false), ("disableAllHooks", true)] {
        machine.write("claude-code/managed-settings.json", &json!({ key: true }).to_string());
        machine.weave("init --scope managed");
        assert_eq!(machine.findings().contains("switched off"), stops, "{key}");
    }
}

#[rstest]
#[case("codex", "codex/requirements.toml", "[features]\nhooks = true\n")]
#[case("gemini", "gemini-cli/settings.json", r#"{"hooksConfig": {"enabled": true}}"#)]
#[case("qwen", "qwen-code/settings.json", r#"{"disableAllHooks": false}"#)]
fn a_switch_that_is_not_pinned_is_named(
    #[case] agent: &str,
    #[case] file: &str,
    #[case] pin: &str,
) {
    let machine = Machine::new();
    let init = format!("init --agent {agent} --scope managed");
    machine.weave(&init);
    assert!(machine.findings().contains("users can still switch"));
    machine.write(file, pin);
    machine.weave(&init);
    let findings = machine.findings();
    assert!(!findings.contains("switch") && !findings.contains("trust"), "{findings}");
}

#[test]
fn a_binary_in_a_cache_is_not_made_everyone_s_hook() {
    let machine = Machine::new();
    let cached = "mkdir -p ~/.cache/x/bin && cp \"$WEAVE\" ~/.cache/x/bin && ~/.cache/x/bin/weave";
    let run = machine.shell(&format!("{cached} init --scope managed"));
    assert!(run.code == 1 && run.stderr.contains("will not last"), "{run:?}");
    assert!(!machine.etc.join("claude-code").exists());
    assert!(!machine.world.home.join(".local/share").exists());
}
