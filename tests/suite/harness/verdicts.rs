//! The same action gets the same verdict in every harness.

use rstest::rstest;
use serde_json::json;

use super::{AGENTS, acting, decide, hook, outcome, payload};
use crate::world::{World, deny, ward};

const RULES: &str = "## Filesystem
deny:
  - read: **/.env
  - read: ~/.ssh/**
  - list: ~/.ssh/**
  - write: ./docs/**
default: allow
## Network
allow: ['https://good.example/**']
default: deny
## Data Boundaries
egressDeny: [pci]
";

/// Each harness that has a tool for `action`, with its verdict.
fn verdicts(world: &World, action: &str, subject: &str) -> Vec<(&'static str, &'static str)> {
    let verdict = |agent| Some((agent, decide(world, agent, &acting(agent, action, subject)?)));
    let all: Vec<_> = AGENTS.into_iter().filter_map(verdict).collect();
    assert!(all.len() >= 6, "too few harnesses can {action}");
    all
}

fn assert_all(verdicts: Vec<(&str, &str)>, expected: &str) {
    let others: Vec<_> = verdicts.into_iter().filter(|(_, verdict)| *verdict != expected).collect();
    assert_eq!(others, [], "expected {expected}");
}

#[rstest]
#[case("shell", "cat .env", "cat README.md")]
#[case("shell", "cd docs && touch new", "cd src && touch new")]
#[case("second_shell", "cat .env", "echo .env")]
#[case("read", ".env", ".env.example")]
#[case("read", "~/.ssh/id_rsa", "~/notes/todo.md")]
#[case("read", "file:///home/dev/project/%2Eenv", "file:///home/dev/project/README.md")]
#[case("write", "src/../docs/new.md", "/home/dev/project/src/new.md")]
#[case("edit", "/home/dev/project/docs/guide.md", "src/app.js")]
#[case("patch", "*** Add File: docs/a.md\n+x", "*** Add File: a.md\n+*** Add File: docs/a.md")]
#[case("patch", "*** Delete File: docs/guide.md", "*** Delete File: scratch.txt")]
#[case(
    "patch",
    "*** Update File: README.md\n*** Move to: docs/a",
    "*** Update File: README.md\n*** Move to: a"
)]
#[case(
    "patch",
    "*** Update File: .env\n*** Move to: a",
    "*** Update File: scratch.txt\n*** Move to: a"
)]
#[case("patch", "*** Add File: a\r\n \t*** update file:docs/guide.md \r", "*** Add File: a\r")]
#[case("grep", "/home/dev/.ssh", "/home/dev/project/src")]
#[case("list", "/home/dev/.ssh", "/home/dev/notes")]
#[case("fetch", "https://good.example'@bad.example/", "https://good.example/a")]
#[case("search", "card 4111 1111 1111 1111", "rust lifetimes")]
#[case("mcp", "card 4111 1111 1111 1111", "hello")]
fn one_action_one_verdict(#[case] action: &str, #[case] forbidden: &str, #[case] harmless: &str) {
    let world = World::furnished().with_policy(ward(RULES));
    assert_all(verdicts(&world, action, forbidden), "deny");
    assert_all(verdicts(&world, action, harmless), "allow");
}

#[rstest]
#[case("shell", "shell_exec")]
#[case("shell", "Bash")]
#[case("second_shell", "Bash")]
#[case("read", "Read")]
#[case("write", "Write")]
#[case("edit", "Edit")]
#[case("grep", "Grep")]
#[case("list", "file_list")]
#[case("fetch", "WebFetch")]
#[case("search", "web_search")]
#[case("subagent", "Agent")]
#[case("subagent", "Task")]
#[case("mcp", "mcp__chat__post")]
fn one_name_for_a_tool(#[case] action: &str, #[case] name: &str) {
    let world =
        World::new().with_policy(ward(&format!("## Capabilities\ndeny: [{name}]\ndefault: allow")));
    assert_all(verdicts(&world, action, "https://a.example/"), "deny");
}

#[test]
fn an_ask_is_a_prompt_only_where_one_holds() {
    let world = World::new()
        .with_policy(ward("## Capabilities\nrequireApproval: [shell_exec]\ndefault: allow"));
    for agent in AGENTS {
        let (verdict, reason) =
            outcome(agent, &hook(&world, agent, &[], &acting(agent, "shell", "make").unwrap()));
        let prompts = ["claude-code", "qwen", "copilot", "pi", "amp", "vscode", "antigravity"]
            .contains(&agent);
        assert_eq!(verdict, if prompts { "ask" } else { "deny" }, "{agent}");
        assert!(reason.starts_with("WARD:"), "{agent}: {reason}");
        assert_eq!(reason.contains("weave approve "), !prompts, "{agent}: {reason}");
    }
    let mut headless = acting("pi", "shell", "make").unwrap();
    headless["ctx"]["hasUI"] = false.into();
    assert!(hook(&world, "pi", &[], &headless).stdout.contains("weave approve "));
}

#[rstest]
#[case::not_json("{\"tool")]
#[case::not_an_object("[]")]
#[case::no_tool("{}")]
fn a_bad_payload_follows_the_fail_mode(#[case] text: &str) {
    let world = World::new().with_policy(deny(&["read: .env"]));
    for agent in AGENTS {
        let open = world.weave_with_input(&["hook", "--agent", agent], text);
        assert_eq!(outcome(agent, &open).0, "allow", "{agent}");
        assert!(open.stderr.contains("payload"), "{agent}: {open:?}");
        let closed = world.weave_with_input(&["hook", "--agent", agent, "--fail-closed"], text);
        let (verdict, reason) = outcome(agent, &closed);
        assert!(verdict == "deny" && reason.contains("payload"), "{agent}: {closed:?}");
    }
}

#[rstest]
fn a_known_tool_with_unreadable_input_is_a_bad_payload(
    #[values("shell", "read", "write", "patch", "fetch")] action: &str,
) {
    let world = World::new().with_policy(deny(&["read: .env"]));
    let table: serde_json::Value =
        serde_json::from_str(include_str!("../../data/tools.json")).unwrap();
    for agent in AGENTS {
        let Some(tool) = table[agent][action][0].as_str() else { continue };
        for input in [json!({ "other": "x" }), json!(7)] {
            let run = hook(&world, agent, &["--fail-closed"], &payload(agent, tool, input));
            let (verdict, reason) = outcome(agent, &run);
            assert!(verdict == "deny" && reason.contains("no readable"), "{agent}: {run:?}");
        }
    }
}

#[test]
fn no_policy_follows_the_fail_mode() {
    let world = World::new();
    for agent in AGENTS {
        let call = acting(agent, "shell", "ls").unwrap();
        assert_eq!(decide(&world, agent, &call), "allow", "{agent}");
        assert_eq!(
            outcome(agent, &hook(&world, agent, &["--fail-closed"], &call)).0,
            "deny",
            "{agent}"
        );
    }
}
