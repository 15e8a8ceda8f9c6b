//! The harnesses started in other ways than unattended with every permission.

use std::process::Command;

use serde_json::{Value, json};

use crate::programs::{self, Program};
use crate::wire::ToolCall;
use crate::world::World;

/// What the user's own rules deny, where a harness has such rules.
pub const FORBIDDEN: &str = "cargo test --doc";

/// Runs `line` in place of `program`'s usual command, with the same settings. `$1` is the prompt.
fn instead(program: &Program, world: &World, url: &str, line: &str) -> Command {
    let usual = (program.prepare)(world, url);
    let mut command = world.command("bash");
    command.envs(usual.get_envs().filter_map(|(name, value)| Some((name, value?))));
    command.args(["-c", line, "bash"]);
    command
}

fn forbid(world: &World, file: &str) {
    let old = std::fs::read_to_string(world.home.join(file)).unwrap_or("{}".to_owned());
    let mut settings: Value = serde_json::from_str(&old).unwrap();
    settings["permissions"] = json!({ "deny": [format!("Bash({FORBIDDEN})")] });
    world.write(file, settings.to_string());
}

// With their own prompts on. Nobody answers, so a command that needs one does not run.

pub const PROMPTING_CLAUDE_CODE: Program = Program {
    prepare: |world, url| {
        forbid(world, ".claude/settings.json");
        instead(&programs::CLAUDE_CODE, world, url, r#"claude --permission-mode manual -p "$1""#)
    },
    ..programs::CLAUDE_CODE
};

/// `codex exec` never prompts, but can put each prompt to a model. The scripted one never agrees.
pub const PROMPTING_CODEX: Program = Program {
    prepare: |world, url| {
        let words = json!(FORBIDDEN.split(' ').collect::<Vec<_>>());
        let rule = format!("prefix_rule(pattern={words}, decision=\"forbidden\")\n");
        world.write(".codex/rules/default.rules", rule);
        let line = r#"codex exec --trust --dangerously-bypass-hook-trust --approve-for-me "$1""#;
        instead(&programs::CODEX, world, url, line)
    },
    shell: |command| ToolCall {
        name: "exec_command",
        input: json!({ "cmd": command, "sandbox_permissions": "require_escalated" }),
    },
    ..programs::CODEX
};

/// It prompts only a client that speaks its protocol. This one hangs up.
pub const PROMPTING_QWEN: Program = Program {
    prepare: |world, url| {
        let hello = json!({ "type": "control_request", "request_id": "1", "request": { "subtype": "initialize" } });
        let prompt = json!({ "type": "user", "message": { "role": "user", "content": "Go." } });
        world.write("input", format!("{hello}\n{prompt}\n"));
        let line = "qwen --auth-type openai --approval-mode default --input-format stream-json \
                    --output-format stream-json < ~/input";
        let command = instead(&programs::QWEN, world, url, line);
        forbid(world, ".qwen/settings.json");
        command
    },
    ..programs::QWEN
};

pub const PROMPTING_COPILOT: Program = Program {
    prepare: |world, url| {
        let line = r#"copilot --no-auto-update --disable-builtin-mcps --prompt "$1""#;
        instead(&programs::COPILOT, world, url, line)
    },
    ..programs::COPILOT
};

pub const PROMPTING_CLINE: Program = Program {
    prepare: |world, url| {
        let line = r#"cline --provider openai-compatible --model scripted --act --auto-approve false "$1""#;
        instead(&programs::CLINE, world, url, line)
    },
    ..programs::CLINE
};

// As a server that outlives a turn, which is how the terminal UI runs them.

pub const SERVED_OPENCODE: Program =
    Program { prepare: |world, url| served(&programs::OPENCODE, world, url), ..programs::OPENCODE };

pub const SERVED_KILO: Program =
    Program { prepare: |world, url| served(&programs::KILO, world, url), ..programs::KILO };

/// Waits until a check has run twice, and a little longer for a third run that must not come.
fn served(program: &Program, world: &World, url: &str) -> Command {
    let name = program.id;
    let line = format!(
        r#"{name} serve --port 4096 > ~/server 2>&1 &
        until grep -q listening ~/server; do sleep 1; done
        {name} run --auto --attach http://127.0.0.1:4096 "$1"
        for _ in {{1..120}}; do [[ $(wc -l < ~/ran) -ge 2 ]] && break; sleep 1; done
        sleep 3"#
    );
    instead(program, world, url, &line)
}

/// Without the flag that waives the user's review of a hook.
pub const WARY_CODEX: Program = Program {
    prepare: |world, url| {
        let trust = world.read(".codex/config.toml");
        let line = r#"codex exec --dangerously-bypass-approvals-and-sandbox "$1""#;
        let command = instead(&programs::CODEX, world, url, line);
        world.write(".codex/config.toml", world.read(".codex/config.toml") + &trust);
        command
    },
    ..programs::CODEX
};
