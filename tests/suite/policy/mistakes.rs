//! What is said about a mistake, and what still holds beside it.

use rstest::rstest;
use serde_json::{Value, json};

use super::read;
use crate::world::{World, ward};

/// The lines that `ward` puts before the body.
const FRONT_LINES: u64 = 4;

/// Asserts that `body` gets exactly one diagnostic, which begins with `LEVEL LINE:COLUMN` and
/// whose message and help hold the rest of `expected`.
fn assert_only(body: &str, expected: &str) {
    let (_, diagnostics) = read(ward(body));
    let [only] = diagnostics.as_slice() else { panic!("{diagnostics:#?}") };
    let (place, words) = expected.split_once(" | ").unwrap();
    let line = only["line"].as_u64().unwrap() - FRONT_LINES;
    assert_eq!(format!("{} {line}:{}", only["level"].as_str().unwrap(), only["column"]), place);
    assert!(format!("{}; {}", only["message"], only["help"]).contains(words), "{only}");
}

#[rstest]
#[case::key("## Tools\ndenny: [a]", "error 2:1 | did you mean `deny`?")]
#[case::synonym("## Tools\nask:\n- a", "error 2:1 | `requireApproval`")]
#[case::key_cut_short("## Limits\nmaxRuntime: 5", "error 2:1 | `maxRuntimeSeconds`")]
#[case::operation("## Filesystem\ndeny:\n  - raed: a", "error 3:5 | unknown operation `raed`")]
#[case::far_operation(
    "## Filesystem\ndeny:\n- {op: chmod, path: a}",
    "error 3:8 | use one of `read`"
)]
#[case::no_operation("## Filesystem\ndeny:\n- ~/.ssh/**", "error 3:3 | has no operation")]
#[case::two_operations("## Filesystem\ndeny:\n- read/write: a", "error 3:3 | `- write: a`")]
#[case::no_path("## Filesystem\ndeny:\n- read:", "error 3:3 | names nothing")]
#[case::operation_alone(
    "## Filesystem\ndeny:\n- read: a\n  op: write",
    "error 3:3 | `op` has no `path`"
)]
#[case::keyword("## Network\ndefault: alow", "error 2:10 | did you mean `allow`?")]
#[case::no_default("## Network\ndefault:", "error 2:1 | a value is missing")]
#[case::response(
    "## On Violation\nonViolation: [log, halt]",
    "error 2:20 | unknown response `halt`"
)]
#[case::column_counts_characters(
    "## Tools\nallow: [é, \"a b\"]",
    "error 2:12 | not a capability name"
)]
#[case::method("## Network\nallow:\n- url: a.org\n  methods: [PSOT]", "error 4:13 | `POST`")]
#[case::rule_key("## Network\nallow:\n- url: a.org\n  method: GET", "error 4:3 | `methods`")]
#[case::stray_methods("## Network\nallow:\n- a.org\n  methods: [GET]", "error 4:3 | names nothing")]
#[case::method_in_url("## Network\ndeny:\n- POST https://a.org", "error 3:3 | not a URL pattern")]
#[case::number("## Limits\nmaxTokens: 100,000", "error 2:12 | no unit or comma")]
#[case::negative("## Limits\nmaxTokens: -1", "error 2:12 | 0 or more")]
#[case::drift("## Multi-Agent\nmaxSemanticDrift: 20", "error 2:19 | from 0 to 1")]
#[case::heading("## Filesytem\ndeny:\n- read: a", "error 1:1 | did you mean `## Filesystem`?")]
#[case::heading_with_more_words("## Network access\ndefault: deny", "error 1:1 | `## Network`")]
#[case::heading_without_prefix("## Commands\ndeny: [ls]", "error 1:1 | `## X-Weave-Commands`")]
#[case::heading_level("### Network\ndefault: deny", "error 1:1 | not a second-level heading")]
#[case::heading_for_key("## Tools\nallow: [a]\n### Deny\n- b", "error 3:1 | write `deny:`")]
#[case::key_for_heading("## Tools\nallow: [a]\nnetwork:\n  deny: [b]", "error 3:1 | `## Network`")]
#[case::no_colon("## Tools\ndeny\n- a", "error 2:1 | write `deny:`")]
#[case::equals("## Limits\nmaxTokens = 5", "error 2:1 | write `maxTokens: 5`")]
#[case::unspaced_bullet("## Tools\ndeny:\n  -sudo", "error 3:3 | write `- sudo`")]
#[case::remark_in_loose_list(
    "## Tools\ndeny:\n- a\n\n- sudo (needs a human)",
    "error 5:3 | not a capability name"
)]
#[case::no_key("## Filesystem\n- read: a", "error 2:1 | under no key")]
#[case::after_default("## Tools\ndeny: [a]\ndefault: allow\n- b", "error 4:1 | under no key")]
#[case::no_bullet("## Tools\ndeny:\n- a\nb", "error 4:1 | not part of a list")]
#[case::glob_apart(
    "## Filesystem\ndeny:\n- read: a\n\n~/.ssh/**",
    "error 5:1 | not part of a list"
)]
#[case::quoted_block("## Tools\n> deny: [a]", "error 2:1 | not part of a list")]
#[case::no_section("deny:\n- read: a", "error 1:1 | outside any section")]
#[case::open_bracket("## Tools\ndeny: [a, b\ndefault: allow", "error 2:7 | add `]`")]
#[case::open_quote("## Tools\ndeny:\n- \"a\n- b", "error 3:3 | quote is not closed")]
#[case::after_quote("## Tools\ndeny:\n- \"a\" \"b\"", "error 3:7 | unexpected")]
#[case::backslash("## Filesystem\ndeny:\n- read: \"C:\\Users\"", "error 3:9 | single quotes")]
#[case::control("## Filesystem\ndeny:\n- read: \u{1b}[1ma", "error 3:9 | control character")]
#[case::open_fence(
    "## Tools\n```yaml\nallow: [a]\n## Network\ndeny: [b]\ndefault: allow",
    "error 2:1 | fence"
)]
#[case::open_comment("## Tools\nallow: [a]\n<!-- why\ndeny: [b]", "error 3:1 | `-->`")]
fn an_error_names_its_place_and_fix(#[case] body: &str, #[case] expected: &str) {
    assert_only(body, expected);
}

#[rstest]
#[case::later_key("## Tools\nallow: [a]\naudit:\n  deny: [a]", "warning 3:1 | unknown key `audit`")]
#[case::later_key_with_words(
    "## Tools\nallow: [a]\nowner: the platform team",
    "warning 3:1 | unknown key `owner`"
)]
#[case::later_rule_key(
    "## Filesystem\nallow:\n- read: a\n  owner: b",
    "warning 4:3 | unknown key `owner`"
)]
#[case::misplaced_key("## Tools\nallow: [a]\nmaxTokens: 5", "warning 3:1 | `## Behavioral Limits`")]
#[case::unknown_section(
    "## Tools\nallow: [a]\n## Secrets\n- read: ~/.ssh/**",
    "warning 4:1 | not enforced"
)]
#[case::list_cut_by_heading(
    "## Tools\nallow:\n- a\n## risky ones\n- sudo",
    "warning 5:1 | not enforced"
)]
#[case::subheading(
    "## Network\ndefault: allow\n\n### Tools\ndeny: [a]",
    "warning 4:1 | still read as part of Network"
)]
#[case::prose_before_allowed(
    "## Tools\nallow:\n- a\n\nWe never permit:\n\n- b",
    "warning 5:1 | the `allow` of line"
)]
#[case::key_in_a_sentence(
    "## Tools\nallow: [a]\n\nDefault: deny the rest",
    "warning 4:1 | read as prose"
)]
#[case::example("## Tools\nallow: [a]\n```toml\ndeny: [b]\n```", "warning 4:1 | example")]
#[case::quoted_policy(
    "## Tools\nallow: [a]\n```\n## Network\ndefault: deny\n```",
    "warning 5:1 | example"
)]
#[case::last_fence_open("## Tools\n```yaml\nallow: [a]", "warning 2:1 | fence is not closed")]
#[case::merged_comments(
    "## Tools\nallow: [a]\n<!-- a\ndeny: [b]\n<!-- b -->",
    "warning 3:1 | runs on"
)]
#[case::two_defaults(
    "## Tools\ndefault: deny\ndefault: allow",
    "warning 3:10 | the stricter holds"
)]
#[case::deny_only("## Tools\ndeny: [a]", "warning 1:1 | add `default: allow`")]
#[case::under_deny(
    "## Filesystem\nallow:\n- read: $HOME/.ssh/config\ndeny:\n- all: ~/.ssh/**",
    "warning 3:9 | can never match"
)]
#[case::under_name(
    "## Filesystem\nallow:\n- delete: ./a/secrets/b\ndeny:\n- write: secrets",
    "warning 3:11 | can never match"
)]
#[case::under_host(
    "## Network\nallow: [https://a.org/x/*]\ndeny: [a.org]",
    "warning 2:9 | can never match"
)]
#[case::under_approval(
    "## Tools\nallow: [file_read]\nrequireApproval: [file_*]",
    "warning 2:9 | `requireApproval`"
)]
#[case::under_command(
    "## X-Weave-Commands\nallow: [git push origin]\ndeny: [git push]",
    "warning 2:9 | can never match"
)]
#[case::capability("## Tools\nallow: [shel_exec]", "warning 2:9 | did you mean `shell_exec`?")]
#[case::argument("## Tools\nallow: [Bash(ls:*)]", "warning 2:9 | takes no argument")]
#[case::class("## Egress\ndeny: [credential]", "warning 2:8 | `credentials`")]
#[case::braces("## Filesystem\nallow:\n- read: *.{a,b}", "warning 3:9 | braces")]
#[case::range("## Filesystem\nallow:\n- read: a[0-9]", "warning 3:9 | brackets")]
#[case::negation("## Filesystem\nallow:\n- read: !a", "warning 3:9 | `except")]
#[case::variable("## Filesystem\nallow:\n- read: $TMPDIR/**", "warning 3:9 | not expanded")]
#[case::two_paths("## Filesystem\nallow:\n- read: a, b", "warning 3:9 | one path")]
#[case::directory("## Filesystem\nallow:\n- read: ~/project", "warning 3:9 | `~/project/**`")]
#[case::url("## Network\nallow: [https://a.org:x/]", "warning 2:9 | port")]
#[case::pipe("## X-Weave-Commands\ndeny:\n- curl * | sh", "warning 3:3 | simple command")]
fn a_warning_names_its_place_and_fix(#[case] body: &str, #[case] expected: &str) {
    assert_only(body, expected);
}

#[rstest]
#[case::exception("## Filesystem\nallow:\n- read: /a/b\ndeny:\n- read: /a/**\n  except: /a/b")]
#[case::other_operation("## Filesystem\nallow:\n- read: /a/b\ndeny:\n- write: /a/**")]
#[case::narrower_deny("## Filesystem\nallow:\n- read: /a/**\ndeny:\n- read: /a/*")]
#[case::other_method("## Network\nallow: [a.org]\ndeny: [{url: a.org, methods: POST}]")]
#[case::tool_names("## Tools\nallow: [WebSearch, TodoWrite, terraform_apply]")]
#[case::near_heading_with_prose("## Tools\nallow: [a]\n## Network notes\nAsk us first.")]
fn a_sound_policy_gets_no_warning(#[case] body: &str) {
    assert_eq!(read(ward(body)).1, [Value::Null; 0]);
}

#[rstest]
#[case::beside_a_typo("## Filesystem\ndeny:\n- chmod: x\n- read: .env\ndefault: deny")]
#[case::key("## Filesystem\ndenny:\n- read: .env\ndefault: deny")]
#[case::operation("## Filesystem\ndeny:\n- raed: .env\ndefault: deny")]
#[case::heading("## Filesytem\ndeny:\n- read: .env\ndefault: deny")]
#[case::no_operation("## Filesystem\ndeny:\n- .env\ndefault: deny")]
#[case::open_bracket("## Filesystem\ndeny: [read: .env, {\ndefault: deny")]
#[case::open_fence(
    "## Limits\n```yaml\n## Filesystem\n```yaml\ndeny:\n- read: .env\ndefault: allow\n```"
)]
#[case::open_comment("<!--\n## Filesystem\ndeny:\n- read: .env\ndefault: deny")]
fn a_broken_section_keeps_its_denies_but_not_its_default(#[case] body: &str) {
    let world = World::new().with_policy(ward(body));
    assert_eq!(world.weave(&["validate"]).code, 1);
    assert_eq!(world.decide("Read", json!({"file_path": ".env"})), "deny");
    assert_eq!(world.decide("Read", json!({"file_path": "README.md"})), "allow");
}

#[rstest]
#[case::key("## Network\nalow: [a.org]")]
#[case::heading("## Netwrok\nallow: [a.org]")]
#[case::narrowing("## Network\nallow:\n- url: a.org\n  methods: [\"GET]")]
fn a_guess_never_allows(#[case] body: &str) {
    assert_eq!(read(ward(body)).0["network"]["allow"].get(0), None);
}

#[rstest]
#[case::version("---\nward: 2.0\n---\n## Tools\nallow: a", "unknown WARD version `2.0`")]
#[case::unclosed("---\nward: 1.0\n## Tools\nallow: a", "front matter is not closed")]
#[case::rules(
    "---\nward: 1.0\ndeny: [a]\n---\n## Tools\nallow: a",
    "not enforced in the front matter"
)]
#[case::absent("## Tools\nallow: a", "does not state its WARD version")]
#[case::alone("---\nward: 1.0\n---\n", "allows everything")]
#[case::other_document("# Ward rota\n\n## Nights\n\n- Monday: Ada\n```", "not a policy")]
#[case::other_front_matter("---\ntitle: Ward rota\n---\nWho is on call.", "not a policy")]
fn the_front_matter_is_checked(#[case] text: &str, #[case] expected: &str) {
    let (_, diagnostics) = read(text);
    assert_eq!(diagnostics.len(), 1, "{diagnostics:#?}");
    assert!(diagnostics[0]["message"].as_str().unwrap().contains(expected), "{diagnostics:#?}");
}

#[rstest]
#[case("Filesystem", "read: .env .env.local", "read as one path")]
#[case("Filesystem", "read: .env and secrets/**", "read as one path")]
#[case("Filesystem", r#"read: "secrets\new""#, "starts an escape")]
#[case("Filesystem", "read: ”.env”", "quotation marks")]
#[case("Network", "[docs](https://a.example)", "Markdown link")]
#[case("Network", "a.example,b.example", "read as one URL")]
#[case("X-Weave-Commands", r"npm run db\_drop", "backslash")]
#[case("X-Weave-Commands", "git push (never)", "read as one command")]
#[case("X-Weave-Commands", "git push — ask first", "read as one command")]
#[case("X-Weave-Commands", "git push, npm publish", "read as one command")]
#[case("X-Weave-Commands", "Bash(git push:*)", "words alone")]
fn a_deny_that_would_miss_is_warned_of(
    #[case] section: &str,
    #[case] rule: &str,
    #[case] words: &str,
) {
    let (_, diagnostics) = read(ward(&format!("## {section}\ndeny:\n- {rule}\ndefault: allow")));
    let [only] = diagnostics.as_slice() else { panic!("{diagnostics:#?}") };
    assert!(only["level"] == "warning" && only.to_string().contains(words), "{only}");
}

#[rstest]
#[case("## Filesystem\n| Op | Path | Rule |\n|-|-|-|\n| read | .env | deny |\n\ndefault: allow", 4)]
#[case("## Limits\n| Limit | Value |\n|-|-|\n| `maxToolCalls` | 5 |", 4)]
#[case("## Filesystem\n- Never read `.env`.\n\ndefault: allow", 2)]
fn rules_written_as_prose_are_warned_of(#[case] body: &str, #[case] line: u32) {
    assert_only(body, &format!("warning {line}:1 | read as prose"));
}

#[test]
fn a_url_in_angle_brackets_holds() {
    let policy = ward("## Network\ndeny:\n- <https://a.example/**>\ndefault: allow");
    let fetch = json!({ "url": "https://a.example/b" });
    assert_eq!(World::new().with_policy(policy).decide("WebFetch", fetch), "deny");
}
