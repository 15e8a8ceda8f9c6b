//! The two sections as people type them, and what weave says of them.

use rstest::rstest;

use super::*;

fn parsed(policy: &str) -> Value {
    let world = World::new().with_policy(ward(policy));
    let report = world.weave(&["validate", "--json"]).json();
    assert_eq!(report["files"][0]["diagnostics"], json!([]));
    world.weave(&["parse"]).json()
}

#[rstest]
#[case::colon("echo a: b", "echo a: b")]
#[case::comment("make lint  # fast", "make lint")]
#[case::hash_in_quotes(r##"grep -v " #" 'a #b' c#d"##, r##"grep -v " #" 'a #b' c#d"##)]
#[case::yaml_quotes(r#""echo \"a\" # b""#, r#"echo "a" # b"#)]
#[case::quoted_program(r#""$HOME/my lint" "{files}""#, r#""$HOME/my lint" "{files}""#)]
#[case::test("[ -f Makefile ]", "[ -f Makefile ]")]
#[case::group("{ a; b; }", "{ a; b; }")]
#[case::negated("! grep -q TODO {files}", "! grep -q TODO {files}")]
#[case::full_stop("ruff check .", "ruff check .")]
#[case::continued("cargo test \\\n      --quiet\n      --all", "cargo test --quiet --all")]
#[case::below("\n      echo a: b", "echo a: b")]
#[case::literal(
    "|\n      if x; then\n        # why\n\n        y\n      fi",
    "if x; then\n  # why\n\n  y\nfi"
)]
#[case::folded(">-\n      cargo test\n      --quiet", "cargo test --quiet")]
fn a_shell_line_stays_what_was_written(#[case] typed: &str, #[case] run: &str) {
    let policy = format!("## X-Weave-Checks\nafterEdit:\n\n  - run: {typed}\n    paths: *.py\n");
    let expected = json!([{ "run": run, "paths": ["*.py"] }]);
    assert_eq!(parsed(&policy)["xWeaveChecks"]["afterEdit"], expected);
}

#[test]
fn keys_are_read_in_any_spelling_and_order() {
    let policy = parsed(
        "## x-weave checks\nat_turn_end:\n* {RUN: make, timeout_seconds: 5}\n\n## X-Weave-Notes\nNotes:\n\n\
         Why things are as they are.\n\n- text: See #12: it's slow,\n    Note: very. # aside\n  read_first: a.md\n  \
         Paths: db/\n",
    );
    assert_eq!(
        policy["xWeaveChecks"]["atTurnEnd"],
        json!([{ "run": "make", "timeoutSeconds": 5 }])
    );
    let note = json!({ "paths": ["db/"], "text": "See #12: it's slow, Note: very.", "readFirst": ["a.md"] });
    assert_eq!(policy["xWeaveNotes"]["notes"], json!([note]));
}

#[rstest]
#[case::bare("- make", "error: expected keys here")]
#[case::no_run("- paths: [a]", "error: this check has no `run`")]
#[case::two_runs("- run: a\n  run: b", "error: `run` is given twice")]
#[case::list("- run: [a, b]", "error: expected a shell line")]
#[case::near_key("- run: a\n  timeout: 5", "did you mean `timeoutSeconds`?")]
#[case::near_key_too_deep("- run: a\n    path: b", "did you mean `paths`?")]
#[case::cut_by_a_comma("- {run: echo a, b}", "error: expected keys here")]
#[case::no_paths("- run: a\n  paths: []", "error: a value is missing")]
#[case::no_time("- run: a\n  timeoutSeconds: 0", "error: no check can finish")]
#[case::in_code(
    "- run: python3 -c \"open('{files}')\"",
    "error: `{files}` is inside a longer string"
)]
#[case::eval("- run: eval lint {files}", "reads its arguments as a command")]
#[case::as_script("- run: sh -c {files}", "reads its arguments as a command")]
#[case::other_arguments("- run: sh -c 'lint {files}' x", "has other arguments")]
#[case::document("- run: |\n    sh <<EOF\n    lint {files}\n    EOF", "follows a here-document")]
#[case::too_deep(&format!("- run: {}a {{files}}", "(".repeat(64)), "nested too deeply")]
#[case::remark("\n- Keep these fast.", "is read as prose")]
fn a_check_with_a_mistake_is_reported_and_left_out(#[case] item: &str, #[case] message: &str) {
    let world = World::new().with_policy(ward(&format!("## X-Weave-Checks\nafterEdit:\n{item}")));
    let run = world.weave(&["validate"]);
    assert!(run.stdout.contains(message), "{run:?}");
    assert_eq!(world.weave(&["parse"]).json()["xWeaveChecks"]["afterEdit"], json!([]));
}

#[rstest]
#[case::too_slow(
    "X-Weave-Checks\nafterEdit:\n- run: a\n  timeoutSeconds: 571",
    0,
    "ended after 570 seconds"
)]
#[case::slow_together(
    "X-Weave-Checks\natTurnEnd: [run: a, run: b, run: c, run: d]",
    0,
    "together these checks get"
)]
#[case::one_file("X-Weave-Checks\nafterEdit:\n- run: a {file}", 0, "did you mean `{files}`?")]
#[case::braces("X-Weave-Checks\nafterEdit:\n- run: a\n  paths: ['*.{c,h}']", 0, "braces literally")]
#[case::near_heading("X-Weave-Check\nafterEdit:\n- run: a", 1, "did you mean `## X-Weave-Checks`?")]
#[case::plain_heading(
    "Notes\nnotes:\n- paths: [a]\n  text: b",
    0,
    "put it under `## X-Weave-Notes`"
)]
#[case::no_occasion("X-Weave-Notes\nnotes:\n- text: b", 1, "no `paths`, `commands` or `prompts`")]
#[case::no_text("X-Weave-Notes\nnotes:\n- paths: [a]", 1, "has no `text`")]
#[case::nothing_to_hold(
    "X-Weave-Notes\nnotes:\n- prompts: a\n  readFirst: b",
    0,
    "only for prompts"
)]
fn validate_names_what_would_not_work(
    #[case] section: &str,
    #[case] code: i32,
    #[case] message: &str,
) {
    let run = World::new().with_policy(ward(&format!("## {section}"))).weave(&["validate"]);
    assert!(run.code == code && run.stdout.contains(message), "{run:?}");
}

#[rstest]
#[case("claude-code", ["enforced", "enforced", "enforced"])]
#[case("windsurf", ["partly_enforced", "not_enforced", "not_enforced"])]
#[case("agents", ["not_enforced", "not_enforced", "not_enforced"])]
fn explain_says_what_holds_in_a_harness(#[case] agent: &str, #[case] expected: [&str; 3]) {
    let policy = "atTurnEnd: [run: a]\n## X-Weave-Notes\nnotes: [{paths: a, text: b}]";
    let world = World::new().with_policy(ward(&format!("{AFTER_EDIT}{policy}")));
    let report = world.weave(&["explain", "--json", "--agent", agent]).json();
    let keys = report["policies"][0]["enforcement"][0]["keys"].as_array().unwrap();
    assert_eq!(keys.iter().map(|key| &key["status"]).collect::<Vec<_>>(), expected);
}

#[test]
fn the_digest_names_trusted_checks_and_what_to_read_first() {
    let notes = "## X-Weave-Notes\nnotes: [{paths: db/, readFirst: why.md}]";
    let world = repository().with_policy(ward(&format!("{AFTER_EDIT}{notes}")));
    let before = Agent::new(&world).start("startup");
    assert!(
        before.model.contains("why.md before db/") && !before.model.contains("lint"),
        "{before:?}"
    );
    assert!(before.user.contains("`weave trust`"));
    trust(&world, "y\n");
    assert!(Agent::new(&world).start("startup").model.contains("after an edit: `~/lint {files}`"));
    assert!(world.weave(&["doctor"]).stdout.contains("no call waits for ~/project/why.md"));
}
