//! `validate`, `explain`, `parse` and `policy init`.

use rstest::rstest;
use serde_json::{Value, json};

use crate::world::{Run, WEAVE, World, deny, ward};

const PROMISES: &str = "\
## Tools
requireApproval: [shell_exec]
default: allow
## Limits
maxCostUSD: 10.00
maxIterations: 5
## Egress
deny: [credentials, phi]
redact: secret
## Verification
blockchain: solana
## On Violation
onViolation: [rollback]";

#[test]
fn validate_shows_the_line_and_the_fix() {
    let run = World::new().with_policy(deny(&["raed: ~/.ssh/**"])).weave(&["validate"]);
    let expected = "\
error: unknown operation `raed`
 --> WARD.md:8:5
  |
8 |   - raed: ~/.ssh/**
  |     ^^^^
  |
  = help: did you mean `read`?

note: WARD.md:9: `default` is not enforced: the section has an error, so its default is not applied
note: WARD.md:7: these rules are not in a code fence, so a Markdown formatter such as Prettier or \
mdformat would break them. Put each section's rules between the lines ```yaml and ```.
WARD.md: invalid, 1 error and 0 warnings
";
    assert_eq!((run.code, run.stdout.as_str()), (1, expected));
}

#[rstest]
#[case(&["good.md"], 0)]
#[case(&["good.md", "doubtful.md"], 0)]
#[case(&["bad.md", "good.md"], 1)]
#[case(&["missing.md", "bad.md"], 2)]
#[case(&["."], 2)]
fn validate_exits_with_the_worst_result(#[case] files: &[&str], #[case] code: i32) {
    let world = World::new();
    world.write("project/good.md", deny(&["read: a"]));
    world.write("project/doubtful.md", deny(&["read: a.{b,c}"]));
    world.write("project/bad.md", deny(&["chmod: a"]));
    assert_eq!(world.weave(&[&["validate"], files].concat()).code, code);
    let run = world.weave(&[&["validate", "--json"], files].concat());
    assert_eq!((run.code, &run.json()["valid"]), (code, &json!(code == 0)));
    assert_eq!(run.json()["files"].as_array().unwrap().len(), files.len());
}

#[test]
fn validate_finds_the_broken_policy_of_a_package() {
    let world = World::furnished().with_policy(deny(&["read: a"]));
    world.write("project/node_modules/other/WARD.md", deny(&["raed: a"]));
    assert_eq!(world.weave(&["validate"]).code, 0);
    world.write("project/packages/a/WARD.md", deny(&["raed: a"]));
    let run = world.weave(&["validate"]);
    assert!(run.code == 1 && run.stdout.contains("WARD.md: invalid"), "{run:?}");
}

#[rstest]
fn with_no_policy_a_command_says_what_to_do(
    #[values("validate", "explain", "parse")] command: &str,
) {
    let run = World::new().weave(&[command]);
    assert!(run.code == 2 && run.stderr.contains("weave policy init"), "{run:?}");
}

#[test]
fn with_no_file_every_policy_that_applies_is_checked() {
    let world = World::new().with_policy(deny(&["read: a"]));
    world.write(".config/weave/WARD.md", deny(&["chmod: a"]));
    let run = world.weave(&["validate"]);
    assert!(run.code == 1 && run.stdout.contains(".config/weave/WARD.md:8:5"), "{run:?}");
    assert_eq!(world.weave(&["parse"]).json()["filesystem"]["deny"][0]["path"], "a");
}

#[test]
fn portable_names_each_extension() {
    let body = "## Filesystem\nrequireApproval:\n- all: a\n  except: b\n  reason: c\n- read: [d]\n\
                default: ask\n## Tools\nrequireApproval: [e]\ndefault: allow\n## X-Weave";
    let world = World::new().with_policy(ward(body));
    assert!(world.weave(&["validate"]).stdout.ends_with("WARD.md: valid\n"));
    let run = world.weave(&["validate", "--portable", "--json"]);
    let found = run.json()["files"][0]["diagnostics"].as_array().unwrap().clone();
    assert_eq!(
        found.iter().map(|d| d["line"].clone()).collect::<Value>(),
        json!([6, 7, 8, 9, 10, 11, 15])
    );
}

#[rstest]
fn no_escape_reaches_the_terminal(#[values("validate", "explain")] command: &str) {
    let text = "---\nward: 1.0\nname: \"\\e[2J\"\n---\n## Tools\ndefault: \u{1b}]0;x\u{7}\nallow: [a\u{202e}\u{9b}(]";
    let run = World::new().with_policy(text).with_var("CLICOLOR_FORCE", "1").weave(&[command]);
    assert!(run.stdout.contains("WARD.md:6:10"), "{run:?}");
    for hidden in ["\u{1b}[2J", "\u{1b}]", "\u{7}", "\u{202e}", "\u{9b}"] {
        assert!(!run.stdout.contains(hidden), "{run:?}");
    }
}

#[test]
fn validate_says_what_is_never_enforced() {
    let run = World::new().with_policy(ward(PROMISES)).weave(&["validate"]);
    assert_eq!(run.code, 0);
    assert!(run.stdout.contains("WARD.md:15: `blockchain` is not enforced"), "{run:?}");
}

#[rstest]
#[case("claude-code", "maxCostUSD", "enforced")]
#[case("gemini", "redact", "enforced")]
#[case("claude-code", "redact", "partly_enforced")]
#[case("claude-code", "egressDeny", "partly_enforced")]
#[case("claude-code", "blockchain", "not_enforced")]
#[case("claude-code", "onViolation", "enforced")]
#[case("codex", "requireApproval", "enforced")]
#[case("windsurf", "maxCostUSD", "not_enforced")]
#[case("windsurf", "maxIterations", "partly_enforced")]
#[case("windsurf", "redact", "not_enforced")]
#[case("agents", "default", "not_enforced")]
fn explain_marks_each_key(#[case] agent: &str, #[case] key: &str, #[case] status: &str) {
    let run =
        World::new().with_policy(ward(PROMISES)).weave(&["explain", "--agent", agent, "--json"]);
    let keys = run.json()["policies"][0]["enforcement"][0]["keys"].as_array().unwrap().clone();
    assert_eq!(keys.len(), 8);
    assert_eq!(keys.iter().find(|entry| entry["key"] == key).unwrap()["status"], status);
}

#[test]
fn explain_reports_on_the_installed_harnesses() {
    let world = World::new().with_policy(ward(PROMISES));
    let before = world.weave(&["explain"]).stdout;
    assert!(before.contains("  ask    shell_exec\n") && before.contains("At best"), "{before}");
    assert_eq!(world.weave(&["init", "--agent", "claude-code,codex"]).code, 0);
    let after = world.weave(&["explain"]).stdout;
    assert!(after.contains("In Claude Code") && after.contains("In Codex"), "{after}");
}

#[test]
fn parse_prints_keys_in_order_and_whole_numbers_plainly() {
    let text = "---\nname: n\nagent: a\n---\n## Limits\nmaxCostUSD: 5.00\n## Notes\nHi.\n## Filesystem\nallow: []";
    let printed = World::new().with_policy(text).weave(&["parse"]).json().to_string();
    let expected = r#"{"version":"1.0","agent":"a","name":"n","raw":{"notes":"Hi."},"behavioral":{"maxCostUSD":5},"filesystem":{}}"#;
    assert_eq!(printed, expected);
}

#[rstest]
fn init_never_replaces_or_hides_a_policy(
    #[values("WARD.md", "ward.md", ".weave/WARD.md")] name: &str,
) {
    let world = World::new();
    let own = deny(&["read: a"]);
    world.write(&format!("project/{name}"), &own);
    let run = world.weave(&["policy", "init", "--json"]);
    assert_eq!((run.code, &run.json()["written"]), (1, &json!(false)));
    assert_eq!(world.read(&format!("project/{name}")), own);
    assert_eq!(std::fs::read_dir(&world.project).unwrap().count(), 1);
}

#[test]
fn init_writes_the_coding_preset_and_says_what_it_shadows() {
    let world = World::new();
    world.write(".claude/WARD.md", deny(&["read: a"]));
    let preview = world.weave(&["policy", "init", "--dry-run"]).stdout;
    let run = world.weave(&["policy", "init"]);
    assert!(run.code == 0 && run.stderr.contains("~/.claude/WARD.md no longer applies"), "{run:?}");
    assert_eq!(world.read("project/WARD.md"), include_str!("../../../policies/coding.md"));
    assert_eq!(world.read("project/WARD.md"), preview);
}

#[rstest]
fn a_killed_write_leaves_no_part_of_a_policy(#[values("init", "import")] command: &str) {
    let world = World::new();
    let rules: Vec<_> = (0..200).map(|n| format!("Read(a{n})")).collect();
    world.write(".claude/settings.json", json!({"permissions": {"deny": rules}}).to_string());
    let script = "ulimit -c 0; ulimit -f 1; exec \"$0\" policy \"$1\"";
    let killed = Run::of(world.command("sh").args(["-c", script, WEAVE, command]), "");
    assert!(killed.code != 0 && !world.project.join("WARD.md").exists(), "{killed:?}");
    world.write("project/.left.weave-tmp", "---");
    assert_eq!(world.weave(&["policy", command]).code, 0);
    assert_eq!(std::fs::read_dir(&world.project).unwrap().count(), 1);
}

#[rstest]
#[case(&["validate", "a\n\u{202e}b"])]
#[case(&["parse", "a\n\u{202e}b"])]
#[case(&["policy", "import", "a\n\u{202e}b"])]
#[case(&["test", "--cases", "a\n\u{202e}b"])]
#[case(&["check", "net", "GET", "a\n\u{202e}b://"])]
#[case(&["policy", "import", "--dry-run"])]
fn a_name_is_shown_with_escapes(#[case] args: &[&str]) {
    let world = World::new().with_policy(deny(&["read: a"]));
    world.write(".claude/settings.json", json!({"permissions": {"a\n\u{202e}b": 1}}).to_string());
    let run = world.weave(args);
    assert!(run.stderr.contains(r"a\n\u{202e}b"), "{run:?}");
}
