//! Capability names, command rules, narrowed approval and self-protection.

use rstest::rstest;
use serde_json::{Value, json};

use crate::world::{World, ward};

fn with(sections: &str) -> World {
    World::new().with_policy(ward(sections))
}

#[rstest]
#[case::tool_name("deny: [WebSearch]\ndefault: allow", "WebSearch", json!({"query": "x"}), "deny")]
#[case::listed_beats_default("allow: [WebSearch]", "WebSearch", json!({"query": "x"}), "allow")]
#[case::stricter_name_wins("allow: [web_search]\nrequireApproval: [WebSearch]", "WebSearch", json!({"query": "x"}), "ask")]
#[case::any_letter_case("deny: [Web_Search]\ndefault: allow", "WebSearch", json!({"query": "x"}), "deny")]
#[case::task_is_agent("deny: [Task]\ndefault: allow", "Agent", json!({"prompt": "x"}), "deny")]
#[case::housekeeping("default: deny", "ToolSearch", json!({"query": "x"}), "allow")]
#[case::housekeeping_listed("deny: [agent_control]", "ToolSearch", json!({"query": "x"}), "deny")]
#[case::notebook_meets_write_deny("deny: [file_write]\ndefault: allow", "NotebookEdit", json!({"notebook_path": "a"}), "deny")]
#[case::but_not_its_allow("allow: [file_write]", "NotebookEdit", json!({"notebook_path": "a"}), "deny")]
#[case::mcp_hyphens("deny: [mcp__my-db__drop_*]\ndefault: allow", "mcp__my_db__drop-table", json!({}), "deny")]
#[case::mcp_server("allow: [mcp__docs]", "mcp__docs__find", json!({}), "allow")]
fn a_tool_goes_by_several_names(
    #[case] rules: &str,
    #[case] tool: &str,
    #[case] input: Value,
    #[case] expected: &str,
) {
    assert_eq!(with(&format!("## Capabilities\n{rules}")).decide(tool, input), expected);
}

#[rstest]
#[case::program("kubectl", "env A=1 /opt/bin/kubectl get pods", "deny")]
#[case::subcommand("terraform_apply", "terraform -chdir=infra apply", "deny")]
#[case::other_subcommand("terraform_apply", "terraform plan", "allow")]
#[case::a_glob_meets_no_program("\"kube*\"", "kubectl get pods", "allow")]
#[case::a_glob_meets_hazards("\"git_*\"", "git push -f", "deny")]
#[case::write("file_write", "echo a > b", "deny")]
#[case::stream("file_write", "echo a > /dev/null", "allow")]
#[case::request("http_request", "curl https://a.example", "deny")]
#[case::unresolved("sudo", "eval \"$(mytool)\"", "ask")]
#[case::never_derived("subagent", "eval \"$(mytool)\"", "allow")]
fn commands_yield_capabilities(
    #[case] denied: &str,
    #[case] command: &str,
    #[case] expected: &str,
) {
    assert_eq!(
        with(&format!("## Capabilities\nallow: [shell_exec]\ndeny: [{denied}]")).bash(command),
        expected
    );
}

#[rstest]
#[case("git push", "git -C app push origin", "deny")]
#[case("git push", "git stash push", "allow")]
#[case("git push", "git commit -m push", "allow")]
#[case("git push *", "git push", "deny")]
#[case("git push --force", "git push origin --force", "deny")]
#[case("git push --force", "git push origin", "allow")]
#[case("rm -rf", "rm -v -f -r a", "deny")]
#[case("rm -rf", "rm -r a", "allow")]
#[case("make deploy", "make -C app build deploy", "deny")]
#[case("make deploy", "make \"$(mytool)\"", "ask")]
#[case("make deploy", "make \"test-$(mytool)\"", "allow")]
#[case("mytool ship", "./bin/mytool -c conf ship", "deny")]
#[case("mytool --env=prod", "mytool ship --env=prod", "deny")]
#[case("mytool 'two words'", "mytool \"two words\"", "deny")]
#[case("curl *internal*", "curl https://a.example/internal/b", "deny")]
#[case("make deploy", "echo make deploy", "allow")]
#[case("make ?", "make \"$(mytool)\"", "ask")]
#[case("make a?", "make a\u{fffd}", "deny")]
#[case("make deploy", "make \u{fffd}", "allow")]
#[case("'* --no-verify'", "git commit --no-verify -m a", "deny")]
#[case("'* --no-verify'", "env A=1 mytool --no-verify=yes", "deny")]
#[case("'* --no-verify'", "git commit -m 'never --no-verify'", "allow")]
#[case("'* *--no-verify*'", "git push --no-verify", "deny")]
#[case("'* production'", "git push production main", "deny")]
#[case("'* production'", "git push origin main", "allow")]
fn command_patterns_match_simple_commands(
    #[case] pattern: &str,
    #[case] command: &str,
    #[case] expected: &str,
) {
    assert_eq!(with(&format!("## X-Weave-Commands\ndeny:\n  - {pattern}")).bash(command), expected);
}

#[rstest]
#[case::reader("cd src && ls | wc -l", "allow")]
#[case::listed("timeout 60 cargo test --lib", "allow")]
#[case::listed_with_a_redirect("cargo test > out.txt 2>&1", "allow")]
#[case::operands_come_first("cargo run test", "ask")]
#[case::reader_with_a_redirect("cat a > b", "ask")]
#[case::bare_redirect("> b", "ask")]
#[case::group_redirect("{ cargo test; echo; } > b", "ask")]
#[case::one_part_unlisted("cargo test && make", "ask")]
#[case::hidden_part("echo \"$(make)\"", "ask")]
#[case::opaque("ls; eval \"$(cat a)\"", "ask")]
#[case::deny_still_wins("cargo test --release", "deny")]
fn approval_of_the_shell_can_be_narrowed(#[case] command: &str, #[case] expected: &str) {
    let world = with(
        "## Capabilities\nallow: [shell_readonly]\nrequireApproval: [shell_exec]\n\
         ## X-Weave-Commands\nallow: [cargo test]\ndeny: [cargo --release]",
    );
    assert_eq!(world.bash(command), expected);
}

#[rstest]
#[case::not_by_a_glob("allow: [\"*\"]\nrequireApproval: [shell_exec]", "ask")]
#[case::not_a_deny("allow: [shell_readonly]\ndeny: [shell_exec]", "deny")]
#[case::the_default("allow: [shell_readonly]", "allow")]
fn narrowing_has_to_be_asked_for(#[case] rules: &str, #[case] expected: &str) {
    assert_eq!(with(&format!("## Capabilities\n{rules}")).bash("ls"), expected);
}

#[rstest]
#[case(json!({"prompt": "x", "subagent_type": "reviewer"}), "allow")]
#[case(json!({"prompt": "x", "subagent_type": "deployer"}), "deny")]
fn only_listed_subagents_start(#[case] input: Value, #[case] expected: &str) {
    let world = with("## Multi-Agent\ntrustChain:\n  downstream: [Reviewer]");
    assert_eq!(world.decide("Agent", input), expected);
}

#[rstest]
#[case("sed -i s/deny/allow/ WARD.md", "ask")]
#[case("echo > docs/ward.MD", "ask")]
#[case("mv WARD.md old.md", "ask")]
#[case("ln -s WARD.md a && echo > a", "ask")]
#[case("rm -rf .claude", "ask")]
#[case("mv .claude .off", "ask")]
#[case("cp -r docs/. .", "allow")]
#[case("touch ~/.local/state/weave/anything", "ask")]
#[case("mkdir -p ~/.config/weave && echo > ~/.config/weave/prices.json", "ask")]
#[case("sudo env weave uninstall", "deny")]
#[case("~/.cargo/bin/weave reset", "deny")]
#[case("weave \"$(mytool)\"", "ask")]
#[case("weave policy init", "ask")]
#[case("cargo uninstall weave-ward", "ask")]
#[case("npx -y --cache /tmp/c weave-ward@latest disable", "deny")]
#[case("uvx -f dist weave_ward==0.1.0 disable", "deny")]
#[case("npx ./weave-ward-0.1.0.tgz init", "deny")]
#[case("pnpm dlx weave-ward init", "deny")]
#[case("node node_modules/weave-ward/weave-ward.js disable", "deny")]
#[case("deno run -A npm:weave-ward disable", "deny")]
#[case("pipx run 'weave-ward>=0.1' undo", "ask")]
#[case("npm rm -g weave-ward", "ask")]
#[case("python3 -m pip uninstall -y weave_ward", "ask")]
#[case("uv tool install weave-ward@0.0.1", "ask")]
#[case("brew unlink some/tap/weave-ward", "ask")]
#[case("echo > ~/.local/share/weave/bin/weave", "ask")]
#[case("npx weave-ward status", "allow")]
#[case("npx weave-warden init", "allow")]
#[case("npm view weave-ward", "allow")]
#[case("cargo add weave-ward", "allow")]
#[case("cargo test -p weave-ward install", "allow")]
#[case("weave init --help", "allow")]
#[case("weave test -- 'weave init'", "allow")]
#[case("cat WARD.md .claude/settings.json", "allow")]
#[case("touch .claude/notes.md", "allow")]
fn weave_guards_itself(#[case] command: &str, #[case] expected: &str) {
    let world = with("## Capabilities\ndefault: allow");
    world.write("project/.claude/settings.json", "{}");
    world.write("project/docs/guide.md", "");
    assert_eq!(world.bash(command), expected);
}

#[rstest]
#[case("ln -s /tmp/x .codex", "ask")]
#[case("ln -sfn /tmp/x ~/.gemini", "ask")]
#[case("ln -s /tmp/x .weave", "ask")]
#[case("ln -s /tmp/x .github/hooks", "ask")]
#[case("ln -s /tmp/x ~/.config/amp", "ask")]
#[case("ln -s /tmp/x ~/.local/state", "ask")]
#[case("mv docs .codex", "ask")]
#[case("mv docs .github/hooks", "ask")]
#[case("mv docs/guide.md .codex", "ask")]
#[case("mv ~/.claude ~/off", "ask")]
#[case("cp -r template/. .", "ask")]
#[case("rm ~/.config", "ask")]
#[case("rm -r ~/.claude", "ask")]
#[case("chmod 000 ~/.claude", "ask")]
#[case("chmod -R 000 ~/.claude", "ask")]
#[case("chmod 000 .weave", "ask")]
#[case("chmod 000 \"$(mytool)/.claude\"", "ask")]
#[case("chmod 000 ~/.local", "ask")]
#[case("chmod 000 ~/.local/state/weave", "ask")]
#[case("chown nobody ~", "ask")]
#[case("chmod 000 app", "ask")]
#[case("touch .; chmod 000 .", "ask")]
#[case("python3 -c \"import os; os.chmod('.claude', 0)\"", "ask")]
#[case("touch . ~ .claude", "allow")]
#[case("mkdir -p .claude/commands .codex .github/hooks ~/.local/state", "allow")]
#[case("chmod +x .claude/hooks/a.sh", "allow")]
#[case("chmod 755 docs .github/workflows", "allow")]
#[case("mv docs/guide.md .claude/", "allow")]
#[case("mv docs/guide.md .pi/prompts/a.md", "allow")]
#[case("mv docs/guide.md .", "allow")]
#[case("mv docs/guide.md \"./$(mytool)\"", "allow")]
#[case("ln -s docs timestamp; date > .stamp", "allow")]
#[case("ln -s ../docs .claude/agents", "allow")]
#[case("cp -r docs .cursor", "allow")]
#[case("rm -r .github", "allow")]
#[case("rm -r .claude/hooks", "allow")]
fn the_way_to_a_guarded_file_is_guarded(#[case] command: &str, #[case] expected: &str) {
    let world = with("## Capabilities\ndefault: allow");
    for file in ["docs/guide.md", ".claude/hooks/a.sh", ".github/workflows/ci.yml", "template/a"] {
        world.write(&format!("project/{file}"), "");
    }
    world.write("project/app/WARD.md", ward("## Capabilities\ndefault: allow"));
    for file in [".claude/notes.md", ".local/share/a", "dotfiles/a"] {
        world.write(file, "");
    }
    std::os::unix::fs::symlink("dotfiles", world.home.join(".config")).unwrap();
    std::os::unix::fs::symlink("/tmp/x", world.project.join("template/.codex")).unwrap();
    assert_eq!(world.bash(command), expected);
}

#[test]
fn tools_meet_the_same_guard() {
    let write =
        |world: &World, path| world.decide("Write", json!({"file_path": path, "content": ""}));
    let world = with("## Capabilities\ndefault: allow");
    assert_eq!([write(&world, "WARD.md"), write(&world, crate::world::WEAVE)], ["ask", "ask"]);
    assert_eq!(write(&World::new(), "WARD.md"), "allow");
}

#[rstest]
#[case("which weave")]
#[case("command -v weave")]
#[case("type -p weave")]
fn the_binary_is_guarded_when_a_command_looks_it_up(#[case] lookup: &str) {
    let bin = std::path::Path::new(crate::world::WEAVE).parent().unwrap();
    let world = with("## Capabilities\ndefault: allow").with_var("PATH", bin);
    assert_eq!(world.bash(&format!("cp a \"$({lookup})\"")), "ask");
}
