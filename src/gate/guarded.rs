//! The files of each harness that could switch its hook off, which self-protection guards.

use crate::engine::Settings;

/// An administrator's directories. `Os::managed` has their places on other systems.
const MANAGED: &[&str] = &[
    "/etc/claude-code",
    "/etc/codex",
    "/etc/gemini-cli",
    "/etc/github-copilot",
    "/etc/qwen-code",
    "/etc/cursor",
    "/etc/factory",
    "/etc/devin",
    "/etc/windsurf",
];

/// A test checks that all that `weave init` writes is here.
pub(super) const SETTINGS: Settings = &[
    // `weave disable` puts a backup back.
    (&["**"], &["*.weave-backup"]),
    (MANAGED, &["**"]),
    (&["**/.claude"], &["settings.json", "settings.local.json"]),
    (&["$CLAUDE_CONFIG_DIR"], &["settings.json"]),
    (&["**/.codex", "$CODEX_HOME"], &["hooks.json", "config.toml", ".env"]),
    (&["**/.gemini"], &["settings.json", "trustedFolders.json", ".env"]),
    (&["**/.qwen", "$QWEN_HOME"], &["settings.json", ".env"]),
    (&["**/.github"], &["hooks/*.json", "copilot/settings*.json"]),
    (&["**/.copilot", "$COPILOT_HOME"], &["hooks/*.json", "settings.json", "config.json"]),
    (&["**/*opencode", "**/*kilo", "**/.cline", "$CLINE_DIR"], &["plugins/weave.js"]),
    (&["**/.cline"], &["data/settings/global-settings.json"]),
    (&["**/.pi/**", "$PI_CODING_AGENT_DIR"], &["extensions/weave.js", "settings.json"]),
    (&["**/.pi/agent", "$PI_CODING_AGENT_DIR"], &["trust.json"]),
    (&["**/.cursor", "**/.windsurf", "**/windsurf"], &["hooks.json"]),
    (&["**/.devin"], &["hooks.json", "hooks.v1.json", "config*.json"]),
    (&["**/.config/devin", "**/Roaming/devin", "**/.junie"], &["config.json"]),
    (&["**/.factory"], &["**/hooks.json", "settings*.json"]),
    (&["**/*amp"], &["plugins/weave.ts"]),
    // Antigravity
    (&["**/.agents", "**/.gemini/config"], &["hooks.json"]),
];
