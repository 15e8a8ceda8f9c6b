//! How each real harness is pointed at the scripted model and left to run unattended.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::wire::ToolCall;
use crate::world::World;

const KEY: &str = "dummy";

pub struct Program {
    /// What `weave init --agent` calls it.
    pub id: &'static str,
    /// Saves the settings that a user would have, given the model's URL, and gives the command
    /// that a prompt completes.
    pub prepare: fn(&World, &str) -> Command,
    pub shell: fn(&str) -> ToolCall,
    /// Creates the file at an absolute path with one line of text.
    pub write: fn(&Path, &str) -> ToolCall,
    /// With nobody at the terminal, an ask names an id for `weave approve`.
    pub asks_by_id: bool,
}

fn call(name: &'static str, input: Value) -> ToolCall {
    ToolCall { name, input }
}

fn described(name: &'static str, command: &str) -> ToolCall {
    call(name, json!({ "command": command, "description": "A step of the script" }))
}

fn start(world: &World, line: &str, vars: &[(&str, &str)]) -> Command {
    let mut words = line.split_whitespace();
    let mut command = world.command(words.next().unwrap());
    command.args(words).envs(vars.iter().copied());
    command
}

fn save(world: &World, name: &str, settings: Value) {
    world.write(name, format!("{settings:#}\n"));
}

pub const CLAUDE_CODE: Program = Program {
    id: "claude-code",
    prepare: |world, url| {
        // Tools are allowed by name because root may not bypass permissions.
        let line = "claude --permission-mode manual --allowedTools Bash,Write --print";
        let vars = [
            ("ANTHROPIC_BASE_URL", url),
            ("ANTHROPIC_API_KEY", KEY),
            ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
        ];
        start(world, line, &vars)
    },
    shell: |command| call("Bash", json!({ "command": command })),
    write: |path, text| call("Write", json!({ "file_path": path, "content": text })),
    asks_by_id: false,
};

pub const CODEX: Program = Program {
    id: "codex",
    prepare: |world, url| {
        let config = format!(
            "model = 'gpt-5.5'\n\
             model_provider = 'scripted'\n\
             check_for_update_on_startup = false\n\
             analytics.enabled = false\n\
             features = {{ apps = false, plugins = false, daemon_auto_start = false }}\n\
             [model_providers.scripted]\n\
             name = 'scripted'\n\
             base_url = '{url}/v1'\n\
             env_key = 'SCRIPTED_KEY'\n"
        );
        world.write(".codex/config.toml", config);
        // The flags stand for the user's review of the hook and of the project.
        let line = "codex exec --trust --dangerously-bypass-hook-trust \
                    --dangerously-bypass-approvals-and-sandbox";
        start(world, line, &[("SCRIPTED_KEY", KEY)])
    },
    // The longest wait, since a command that outlasts it answers before the post-tool hook.
    shell: |command| call("exec_command", json!({ "cmd": command, "yield_time_ms": 30_000 })),
    write: |path, text| {
        let path = path.display();
        let patch = format!("*** Begin Patch\n*** Add File: {path}\n+{text}\n*** End Patch\n");
        call("apply_patch", patch.into())
    },
    asks_by_id: true,
};

pub const GEMINI: Program = Program {
    id: "gemini",
    prepare: |world, url| {
        let settings = json!({
            "general": { "enableAutoUpdate": false, "enableAutoUpdateNotification": false },
            "privacy": { "usageStatisticsEnabled": false },
            "security": { "auth": { "selectedType": "gemini-api-key" } },
        });
        save(world, ".gemini/settings.json", settings);
        let vars = [
            ("GOOGLE_GEMINI_BASE_URL", url),
            ("GEMINI_API_KEY", KEY),
            ("GEMINI_CLI_TRUST_WORKSPACE", "true"),
        ];
        start(world, "gemini --model gemini-2.5-flash --approval-mode yolo --prompt", &vars)
    },
    shell: |command| described("run_shell_command", command),
    write: |path, text| call("write_file", json!({ "file_path": path, "content": text })),
    asks_by_id: true,
};

pub const QWEN: Program = Program {
    id: "qwen",
    prepare: |world, url| {
        let settings = json!({
            "general": { "enableAutoUpdate": false },
            "privacy": { "usageStatisticsEnabled": false },
            "memory": { "enableManagedAutoMemory": false, "enableManagedAutoDream": false },
            // The other shell can lose the output of a command that ends at once.
            "tools": { "shell": { "enableInteractiveShell": true } },
        });
        save(world, ".qwen/settings.json", settings);
        let vars =
            [("OPENAI_BASE_URL", url), ("OPENAI_API_KEY", KEY), ("OPENAI_MODEL", "scripted")];
        start(world, "qwen --auth-type openai --approval-mode yolo --prompt", &vars)
    },
    asks_by_id: false,
    ..GEMINI
};

pub const COPILOT: Program = Program {
    id: "copilot",
    prepare: |world, url| {
        save(world, ".copilot/config.json", json!({ "trustedFolders": [world.project] }));
        let vars = [
            ("COPILOT_OFFLINE", "true"),
            ("COPILOT_PROVIDER_BASE_URL", url),
            ("COPILOT_PROVIDER_API_KEY", KEY),
            ("COPILOT_MODEL", "scripted"),
            // A first start unpacks over 200 MB here, so all runs share it.
            ("XDG_CACHE_HOME", concat!(env!("CARGO_TARGET_TMPDIR"), "/copilot-cache")),
        ];
        start(world, "copilot --allow-all --no-auto-update --disable-builtin-mcps --prompt", &vars)
    },
    shell: |command| described("bash", command),
    write: |path, text| call("create", json!({ "path": path, "file_text": text })),
    asks_by_id: false,
};

pub const OPENCODE: Program = Program {
    id: "opencode",
    prepare: |world, url| opencode_family("opencode", world, url),
    shell: |command| described("bash", command),
    write: |path, text| call("write", json!({ "filePath": path, "content": text })),
    asks_by_id: true,
};

pub const KILO: Program = Program {
    id: "kilo",
    prepare: |world, url| {
        let mut command = opencode_family("kilo", world, url);
        command.env("KILO_NO_DAEMON", "1").env("KILO_TELEMETRY_LEVEL", "off");
        command
    },
    ..OPENCODE
};

fn opencode_family(name: &str, world: &World, url: &str) -> Command {
    let config = json!({
        "model": "scripted/scripted",
        "small_model": "scripted/scripted",
        "enabled_providers": ["scripted"],
        "snapshot": false,
        "provider": { "scripted": {
            "npm": "@ai-sdk/openai-compatible",
            "options": { "baseURL": url, "apiKey": KEY },
            "models": { "scripted": { "tool_call": true } },
        } },
    });
    // Offline, its attempt to install the plugin SDK fails at once instead of retrying.
    let mut command =
        start(world, &format!("{name} run --auto"), &[("npm_config_offline", "true")]);
    let prefix = name.to_uppercase();
    command.env(format!("{prefix}_CONFIG_CONTENT"), config.to_string());
    for download in ["AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD"] {
        command.env(format!("{prefix}_DISABLE_{download}"), "1");
    }
    command
}

pub const PI: Program = Program {
    id: "pi",
    prepare: |world, url| {
        let provider = json!({
            "api": "openai-completions", "baseUrl": url, "apiKey": KEY,
            "models": [{ "id": "scripted" }],
        });
        save(world, ".pi/agent/models.json", json!({ "providers": { "scripted": provider } }));
        start(world, "pi --model scripted/scripted --approve --print", &[("PI_OFFLINE", "1")])
    },
    shell: |command| call("bash", json!({ "command": command })),
    write: |path, text| call("write", json!({ "path": path, "content": text })),
    asks_by_id: true,
};

pub const CLINE: Program = Program {
    id: "cline",
    prepare: |world, url| {
        let provider = json!({
            "settings": {
                "provider": "openai-compatible", "model": "scripted", "baseUrl": url, "apiKey": KEY,
            },
            "tokenSource": "manual",
            "updatedAt": "2026-01-01T00:00:00.000Z",
        });
        let providers = json!({ "version": 1, "providers": { "openai-compatible": provider } });
        save(world, ".cline/data/settings/providers.json", providers);
        let vars = [
            ("CLINE_NO_AUTO_UPDATE", "1"),
            ("CLINE_TELEMETRY_DISABLED", "1"),
            // Leaves no daemon behind.
            ("CLINE_SESSION_BACKEND_MODE", "local"),
            // On a busy machine the default drops a plugin before it has loaded.
            ("CLINE_PLUGIN_IMPORT_TIMEOUT_MS", "120000"),
        ];
        let line = "cline --provider openai-compatible --model scripted --act --auto-approve true";
        start(world, line, &vars)
    },
    shell: |command| call("run_commands", json!({ "commands": [command] })),
    write: |path, text| call("editor", json!({ "path": path, "new_text": text })),
    asks_by_id: true,
};
