//! Qwen Code: Gemini CLI's tools with Claude Code's events.

use super::prelude::*;
use super::{claude_code, gemini};

pub(super) static HARNESS: Harness = Harness {
    id: "qwen",
    name: "Qwen Code",
    abilities: Abilities {
        events: &EventKind::ALL,
        grant: Granting::OnRequest,
        ask: true,
        redact: true,
        unredacted: Some("the output of a failed command"),
        alert: true,
        notice: true,
        subagent_types: true,
        ..Abilities::BASIC
    },
    programs: &["qwen"],
    home: ".qwen",
    home_var: Some(("QWEN_HOME", "")),
    places: &[
        User.file("@/settings.json"),
        Project.file(".qwen/settings.json"),
        Managed.file(MANAGED),
    ],
    // Started from Git Bash, it uses that.
    format: Format::Hooks(Hooks { windows_shell: HookShell::Cmd, ..gemini::HOOKS }),
    events: with_permission_request(EVENTS_WITH_FAILURE),
    switches: &[Switch::last(SETTINGS, "disableAllHooks", "true").stopping(EVERY_SCOPE)],
    off_vars: &[("QWEN_CODE_SAFE_MODE", EVERY_SCOPE), ("QWEN_CODE_SIMPLE", EVERY_SCOPE)],
    env_files: &[".qwen/.env", ".env", "@/.env", "~/.qwen/.env", "~/.env"],
    steps: &[
        UserStep::in_project(
            "Start `qwen` in the project's root, and trust the folder if it asks.",
        ),
        UserStep::pin("Set disableAllHooks to false in the managed settings.", |hook| {
            is(&hook.settings(OWN_FILE), "disableAllHooks", false)
        }),
    ],
    limits: &[
        "An @file in a prompt fires no hook.",
        gemini::DOTENV_LIMIT,
        "The hook runs after Qwen's own prompt, so a call can be approved there and then denied.",
        "--safe-mode runs without hooks.",
    ],
    payload: PayloadLayout {
        project_var: Some("QWEN_PROJECT_DIR"),
        output: "tool_response.llmContent|tool_response",
        ..PayloadLayout::COMMON
    },
    tools: Toolbox::new(&[TOOLS, gemini::TOOLS]),
    reply,
    ..Harness::COMMON
};

const MANAGED: SettingsPath = "/etc/qwen-code/settings.json";

const SETTINGS: &[&str] = &["@/settings.json", ".qwen/settings.json", MANAGED];

const TOOLS: ToolTable = &[
    ("run_shell_command|monitor", Does::Shell { command: "command", dir: "directory" }),
    ("edit|replace", Does::Edit("file_path")),
    ("notebook_edit", Does::Notebook("notebook_path")),
    ("zoom_image|display_image|artifact", Does::Read("file_path")),
    ("lsp", Does::Opens("filePath")),
    ("web_fetch", Does::Fetch("url")),
    ("agent|task", Does::Custom(claude_code::agent)),
    ("todo_write", Does::Todo),
    ("skill", Does::ControlAs("Skill")),
    ("tool_search", Does::ControlAs("ToolSearch")),
    ("ask_user_question", Does::ControlAs("AskUserQuestion")),
    ("tool_call|list_agents|get_goal|update_goal|propose_goal|cron_*|loop_wakeup", Does::Control),
    ("enter_worktree|exit_worktree|send_message|task_stop", Does::Control),
    ("report_findings|record_artifact", Does::Control),
];

/// After a call, `continue: false` replaces the result and the turn goes on.
fn reply(payload: &Value, answer: &Answer) -> Reply {
    let word = reply::ask_or_deny(answer);
    reply::notice(answer)
        .stop(reply::replacement_with_context(answer).as_deref())
        .go_on(answer)
        .specific(answer, payload, reply::permission_or_request(word, answer))
        .reply()
}
