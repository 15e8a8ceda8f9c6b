//! The ways people type a policy, which all read as the clean file does.

use rstest::rstest;
use serde_json::{Value, json};

use super::read;
use crate::world::ward;

const CLEAN: &str = "---\nward: \"1.0\"\n---\n\n## Filesystem\n\ndeny:\n  - read: **/.env\n  - read: ~/.ssh/**\ndefault: allow\n";
const LAST_RULE: &str = "  - read: ~/.ssh/**\n";
const LIST: &str = "deny:\n  - read: **/.env\n  - read: ~/.ssh/**\n";

fn swap(from: &str, to: &str) -> String {
    assert!(CLEAN.contains(from));
    CLEAN.replace(from, to)
}

fn between(text: &str) -> String {
    swap(LAST_RULE, &format!("{text}{LAST_RULE}"))
}

fn after(text: &str) -> String {
    format!("{CLEAN}{text}")
}

fn fenced(opener: &str, closer: &str) -> String {
    swap("deny:", &format!("{opener}\ndeny:")) + closer + "\n"
}

fn utf16(unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{}", swap("\n", "\r\n")).encode_utf16().flat_map(unit).collect()
}

#[rstest]
#[case::clean(CLEAN)]
#[case::bom(format!("\u{feff}{CLEAN}"))]
#[case::crlf(swap("\n", "\r\n"))]
#[case::cr(swap("\n", "\r"))]
#[case::utf16_le(utf16(u16::to_le_bytes))]
#[case::utf16_be(utf16(u16::to_be_bytes))]
#[case::latin1_prose([CLEAN.as_bytes(), b"\nDemandez \xe0 l'\xe9quipe.\n"].concat())]
#[case::no_break_spaces(swap(" ", "\u{a0}"))]
#[case::zero_width_space(swap("~/", "~\u{200b}/"))]
#[case::no_final_newline(CLEAN.trim_end())]
#[case::trailing_spaces(swap("\n", "  \n"))]
#[case::double_spaced(swap("\n", "\n\n"))]
#[case::blank_first_line(format!("\n{CLEAN}"))]
#[case::comment_first(format!("<!-- Licence -->\n{CLEAN}"))]
#[case::unquoted_version(swap("\"1.0\"", "1.0"))]
#[case::bold_operation(swap("read:", "**read:**"))]
#[case::double_quotes(swap("~/.ssh/**", "\"~/.ssh/**\""))]
#[case::single_quotes(swap("~/.ssh/**", "'~/.ssh/**'"))]
#[case::curly_quotes(swap("~/.ssh/**", "“~/.ssh/**”"))]
#[case::backticks(swap("~/.ssh/**", "`~/.ssh/**`"))]
#[case::escapes(swap("~/.ssh/**", r#""~\/.ss\u0068/**""#))]
#[case::quoted_rule(swap("read: ~/.ssh/**", "\"read: ~/.ssh/**\""))]
#[case::trailing_comments(swap("deny:\n", "deny:  # why\n").replace("**\n", "** # keys: all\n"))]
#[case::comment_lines(between("# Network keys\n  ## really\n  # - read: /old\n"))]
#[case::comment_like_a_heading(swap("deny:", "# Network\ndeny:"))]
#[case::unindented(swap("  - ", "- "))]
#[case::tabs(swap("  - ", "\t- "))]
#[case::ragged(swap(LAST_RULE, "      - read: ~/.ssh/**\n"))]
#[case::indented_block(swap("deny:", "    deny:").replace("  - ", "      - ").replace("default", "    default"))]
#[case::indented_default(swap("default", "    default"))]
#[case::star_bullets(swap("  - ", "  * "))]
#[case::plus_bullets(swap("  - ", "  + "))]
#[case::numbered(swap("  - ", "  1. "))]
#[case::no_bullets(swap("  - ", "  "))]
#[case::no_space_after_colon(swap("read: ", "read:").replace("default: ", "default:"))]
#[case::space_before_colon(swap("read:", "read :").replace("deny:", "deny :"))]
#[case::object_form(swap(LAST_RULE, "  - op: read\n    path: ~/.ssh/**\n"))]
#[case::object_below_bullet(swap(LAST_RULE, "  -\n    path: ~/.ssh/**\n    op: READ\n"))]
#[case::flow_list(swap(LIST, "deny: [read: **/.env, {op: read, path: ~/.ssh/**}]\n"))]
#[case::flow_over_lines(swap(LIST, "deny: [\n  read: **/.env, # a\n\n  read: ~/.ssh/**,\n]\n"))]
#[case::json(swap(
    LIST,
    r#"{"deny":[{"read":"**/.env"},
 {"op": "read", "path": "~/.ssh/**"}]}
"#
))]
#[case::list_of_globs(swap(LIST, "deny:\n  - read: [**/.env, ~/.ssh/**]\n"))]
#[case::block_list_of_globs(swap(LIST, "deny:\n  read:\n    - **/.env\n    - ~/.ssh/**\n"))]
#[case::single_values(swap(LIST, "deny: {read: **/.env}\ndeny: read: ~/.ssh/**\n"))]
#[case::letter_case(swap("deny:", "Deny:").replace("read:", "READ:").replace("allow", "Allow"))]
#[case::bold_key(swap("deny:", "**deny:**"))]
#[case::heading_words(swap("Filesystem", "File System"))]
#[case::heading_decorated(swap("Filesystem", "🔒 **[Filesystem](docs/fs.md)** ##"))]
#[case::heading_unspaced(swap("## File", "##File"))]
#[case::heading_underlined(swap("## Filesystem", "Filesystem\n----------"))]
#[case::prose_before(swap("deny:", "Note: keys are private, see the wiki.\n\ndeny:"))]
#[case::prose_touching(swap("deny:", "Deny what is private\ndeny:"))]
#[case::prose_with_bullets(swap("deny:", "Why:\n\n- Keys are private.\n- ask the team\n\ndeny:"))]
#[case::prose_titles(swap("deny:", "Deny rules\n\nBlocked:\n\ndeny:"))]
#[case::prose_near_a_key(after("\nAllowed: everything else in the project\n"))]
#[case::prose_with_code(swap(
    "deny:",
    "In short:\n\n- `~/.ssh` holds keys\n- `read`: opens a file\n\ndeny:"
))]
#[case::prose_between(between("\nAnd the keys, of course.\n\n"))]
#[case::prose_leading_on(between("\nAnd the keys:\n\n"))]
#[case::prose_after(after("\nAsk the platform team.\nSee: https://example.com/wiki\n"))]
#[case::bullets_after(after("\n- Ask before changing this.\n- [Wiki](https://example.com)\n"))]
#[case::table_after(after("\n| Path | Why |\n|---|---|\n| `~/.ssh` | keys |\n"))]
#[case::rule_after(after("---\n\n***\n"))]
#[case::subheadings(swap("deny:", "### Secrets\n\ndeny:").replace(LAST_RULE, "\n#### Keys\n  - read: ~/.ssh/**\n"))]
#[case::fence(fenced("```yaml", "```"))]
#[case::bare_fence(fenced("```", "```"))]
#[case::tilde_fence(fenced("~~~~ YAML", "~~~~"))]
#[case::fence_with_comments(fenced("```yaml\n# one\n## two\n---", "```"))]
#[case::two_fences(fenced("```yaml", "```").replace(LAST_RULE, "```\n\nMore.\n\n```yaml\ndeny:\n  - read: ~/.ssh/**\n"))]
#[case::shell_example(after("\n```sh\n## try it\ncat .env\n```\n"))]
#[case::repeated_key(between("deny:\n"))]
#[case::repeated_section(between("\n## Filesystem\n\ndeny:\n"))]
#[case::html_comment(after("\n<!--\ndefault: deny\n\n## Network\n```\n-->\n"))]
#[case::html_comment_in_list(between("  <!-- - read: /old -->\n"))]
#[case::html_comment_after_rule(swap("**/.env", "**/.env <!-- why -->"))]
#[case::html_comment_in_code(swap("deny:", "Start a comment with `<!--` here.\n\ndeny:"))]
#[case::details(swap("deny:", "<details>\n<summary>Rules</summary>\n\ndeny:") + "</details>\n")]
#[case::heading_in_fence(after("\n## Notes\n\n```\n## Filesystem\ndefault: deny\n```\n"))]
fn reads_as_the_clean_file(#[case] text: impl AsRef<[u8]>) {
    let (policy, diagnostics) = read(text);
    let rules = json!([{"op": "read", "path": "**/.env"}, {"op": "read", "path": "~/.ssh/**"}]);
    assert_eq!(diagnostics, [Value::Null; 0]);
    assert_eq!(policy["filesystem"], json!({"deny": rules, "default": "allow"}));
    assert_eq!(policy["network"], Value::Null);
}

#[rstest]
#[case::single_name("## Tools\nallow: file_read", "/capabilities/allow", json!(["file_read"]))]
#[case::commas("## Tools\nallow: a, b", "/capabilities/allow", json!(["a", "b"]))]
#[case::lines("## Tools\nallow:\n  a\n  b", "/capabilities/allow", json!(["a", "b"]))]
#[case::glob_is_no_alias("## Tools\nallow: [*_read, *]", "/capabilities/allow", json!(["*_read", "*"]))]
#[case::formatted("## Tools\nallow: [file\\_read]", "/capabilities/allow", json!(["file_read"]))]
#[case::empty_list("## Tools\nallow: []\ndefault: deny", "/capabilities/allow", json!([]))]
#[case::snake_case("## Tools\nrequire_approval: [a]\ndefault: ask", "/capabilities", json!({"requireApproval": ["a"], "default": "ask"}))]
#[case::alias("## Tools\nallow: &mine [a, b]\n## Multi-Agent\ntrustChain: {downstream: *mine}", "/multiAgent/trustChain/downstream", json!(["a", "b"]))]
#[case::home_in_brackets("## Filesystem\nallow: [read: ${HOME}/[id]/a]", "/filesystem/allow/0/path", json!("${HOME}/[id]/a"))]
#[case::leading_bracket("## Filesystem\nallow:\n- read: [id]/page.tsx", "/filesystem/allow/0/path", json!("[id]/page.tsx"))]
#[case::hash_in_path("## Filesystem\nallow:\n- all: /a#b c", "/filesystem/allow/0", json!({"op": "all", "path": "/a#b c"}))]
#[case::bold_looking_glob("## Network\nallow:\n  **/docs/**", "/network/allow/0/url", json!("**/docs/**"))]
#[case::one_method("## Network\nallow:\n- url: a.org\n  methods: get", "/network/allow/0", json!({"url": "a.org", "methods": ["GET"]}))]
#[case::method_list("## Network\nallow:\n- url: a.org\n  methods:\n  - GET\n  - PUT\n- b.org", "/network/allow", json!([{"url": "a.org", "methods": ["GET", "PUT"]}, {"url": "b.org"}]))]
#[case::tab_indented_key("## Network\nallow:\n\t- url: a.org\n\t\texcept: x.a.org", "/network/allow/0/except", json!(["x.a.org"]))]
#[case::colon_in_command("## X-Weave-Commands\ndeny:\n- npm run db:*\n- echo a: b", "/xWeaveCommands/deny", json!([{"command": "npm run db:*"}, {"command": "echo a: b"}]))]
#[case::command_apart("## X-Weave-Commands\ndeny:\n\n- git push", "/xWeaveCommands/deny/0/command", json!("git push"))]
#[case::command_named_as_key("## X-Weave-Commands\ndeny:\n- command -v sudo", "/xWeaveCommands/deny/0/command", json!("command -v sudo"))]
#[case::wrapped_reason("## X-Weave-Commands\ndeny:\n- command: a\n  reason: Note: it's\n    for CI.", "/xWeaveCommands/deny/0/reason", json!("Note: it's for CI."))]
#[case::folded_reason("## X-Weave-Commands\ndeny:\n- command: a\n  reason: >\n    Ask.\n    allow: no", "/xWeaveCommands", json!({"deny": [{"command": "a", "reason": "Ask. allow: no"}]}))]
#[case::reason_with_code("## X-Weave-Commands\ndeny:\n- command: a\n  reason: `b` is \"safer\"", "/xWeaveCommands/deny/0/reason", json!("`b` is \"safer\""))]
#[case::numbers("## Limits\nmax_cost_usd: $2.50\nMax Tokens: 1_000", "/behavioral", json!({"maxCostUSD": 2.5, "maxTokens": 1000}))]
#[case::bulleted_keys("## Limits\n- maxToolCalls: 5", "/behavioral", json!({"maxToolCalls": 5}))]
#[case::classes("## Egress\ndeny: PII\nredact: [pci, {type: Secret, replacement: \"[x]\"}]", "/dataBoundaries", json!({"egressDeny": ["pii"], "redact": [{"type": "pci"}, {"type": "secret", "replacement": "[x]"}]}))]
#[case::bracketed_replacement("## Egress\nredact:\n- type: pii\n  replacement: [REDACTED]", "/dataBoundaries/redact/0/replacement", json!("[REDACTED]"))]
#[case::chain("## Multi Agent\ntrust_chain:\n  upstream:\n    - ci\n  downstream: Explore\nisolation: Soft", "/multiAgent", json!({"trustChain": {"upstream": ["ci"], "downstream": ["Explore"]}, "isolation": "soft"}))]
#[case::capital_key_with_words("## Attestation\nAttestor: Acme Security Team", "/verification/attestor", json!("Acme Security Team"))]
#[case::frequency("## Attestation\nfrequency: session-end", "/verification", json!({"required": false, "frequency": "session_end"}))]
#[case::responses("## On Violation\non_violation:\n- log\n- type: alert\n  min_severity: High\n  target: ops", "/incidentResponse/onViolation", json!([{"type": "log"}, {"type": "alert", "minSeverity": "high", "target": "ops"}]))]
#[case::classify("## X-Weave\nclassify:\n  Board: [a/**]\n  pii:\n    - b\nunresolved: deny", "/xWeave", json!({"unresolved": "deny", "classify": {"board": ["a/**"], "pii": ["b"]}}))]
#[case::unknown_section("## Tools\nallow: a\n## X-Acme Notes\n\ndefault: allow\n\nMore.\n", "/raw", json!({"xacmenotes": "default: allow\n\nMore."}))]
fn reads_the_value(#[case] body: &str, #[case] pointer: &str, #[case] expected: Value) {
    let (policy, diagnostics) = read(ward(body));
    assert_eq!(diagnostics, [Value::Null; 0]);
    assert_eq!(policy.pointer(pointer), Some(&expected), "{policy}");
}
