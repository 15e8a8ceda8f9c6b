//! GitHub Copilot CLI. It sends camelCase payloads, or snake_case ones with Claude Code's tool
//! names and its own fields, by how the event was spelled when it was registered.

use super::prelude::*;
use super::vscode;

pub(super) static HARNESS: Harness = Harness {
    id: "copilot",
    name: "Copilot CLI",
    abilities: Abilities {
        ask: true,
        redact: true,
        unredacted: Some("the error of a failed tool"),
        subagent_types: true,
        usage: Some(TranscriptFormat::Copilot),
        ..Abilities::BASIC
    },
    programs: &["copilot"],
    home: ".copilot",
    home_var: Some(("COPILOT_HOME", "")),
    places: &[User.file("@/hooks/weave.json"), Project.file(".github/hooks/weave.json")],
    format: Format::Hooks(Hooks {
        layout: Layout::Flat { matchers: false },
        handler: |run| json!({ "type": "command", "command": run, "timeoutSec": 30 }),
        versioned: true,
        dedicated: true,
        crash_blocks: true,
        ..Hooks::COMMON
    }),
    events: [
        "preToolUse",
        "postToolUse|postToolUseFailure",
        "userPromptSubmitted",
        "sessionStart",
        "",
        "",
        "",
    ],
    switches: &[Switch::any(SETTINGS, "disableAllHooks", "true")],
    also_runs: &[("claude-code", &[Project, Local]), ("vscode", &[User, Project])],
    steps: &[UserStep::in_project(
        "Start `copilot` in the project and trust the folder; --allow-all alone skips its hooks.",
    )
    .until(is_trusted)],
    limits: &["A hook that times out lets the call run, also when it is fail-closed."],
    payload: PayloadLayout {
        event: "hookEventName|hook_event_name",
        project_var: Some("COPILOT_PROJECT_DIR"),
        // A subagent has a session of its own.
        conversation: "parentAgentId|parent_agent_id|sessionId|session_id",
        subagent: "agentId|agent_id",
        tool: "toolName|tool_name",
        input: "toolArgs|tool_input",
        output: "toolResult.textResultForLlm|tool_result.text_result_for_llm",
        guest: |payload| if has(payload, "tool_use_id") { Some(&vscode::HARNESS) } else { None },
        adjust,
        ..PayloadLayout::COMMON
    },
    tools: Toolbox { split_mcp: |name| name.rsplit_once('-'), ..Toolbox::new(&[TOOLS]) },
    reply,
    ..Harness::COMMON
};

const SETTINGS: &[&str] = &[
    OWN_FILE,
    "@/settings.json",
    ".github/copilot/settings.json",
    ".github/copilot/settings.local.json",
    ".claude/settings.json",
    ".claude/settings.local.json",
];

const TOOLS: ToolTable = &[
    ("bash|Bash", Does::Shell { command: "command", dir: "" }),
    ("powershell|PowerShell", Does::PowerShell("command")),
    ("write_bash", Does::Process { command: "input", dir: "" }),
    ("view|Read", Does::View("path|file_path")),
    ("create|Write", Does::Write("path|file_path")),
    ("edit|Edit|str_replace_editor|str_replace", Does::Custom(edit)),
    ("apply_patch", Does::Patch("input|patch|.")),
    ("grep|rg|Grep", Does::GrepAs { root: "paths|path", include: "glob", habit: Habit::Names }),
    ("glob|Glob", Does::Glob { dir: "paths|path", pattern: "pattern" }),
    ("web_fetch|WebFetch", Does::Fetch("url")),
    ("web_search|WebSearch", Does::WebSearch("query")),
    ("task|Agent|Task", Does::Subagent("agent_type")),
    ("update_todo|TodoWrite", Does::Todo),
    ("skill", Does::ControlAs("Skill")),
    ("ask_user|AskUserQuestion", Does::ControlAs("AskUserQuestion")),
    ("read_bash|stop_bash|list_bash|read_powershell|stop_powershell", Does::Control),
    ("read_agent|write_agent|list_agents|sql|session_store_sql", Does::Control),
    ("fetch_copilot_cli_documentation|report_intent|task_complete|exit_plan_mode", Does::Control),
];

fn edit(input: &Value, cwd: &Path) -> Reading {
    let does = match text(input, "command") {
        _ if input.is_string() => Does::Patch("."),
        Some("view") => Does::View("path"),
        Some("create") => Does::Write("path"),
        _ => Does::Edit("path|file_path"),
    };
    does.read(input, cwd)
}

fn adjust(envelope: &mut Envelope) {
    let home = HARNESS.directory(envelope.host);
    let session = envelope.conversation.filter(|id| !id.contains(['/', '\\', '.']));
    envelope.transcript =
        session.map(|id| home.join("session-state").join(id).join("events.jsonl"));

    // An MCP tool is `server-tool`, and either part may have hyphens of its own.
    if let Some(tool) = envelope.tool.filter(|tool| tool.matches('-').count() > 1) {
        let lists = ["@/mcp-config.json", ".mcp.json", ".github/mcp.json"];
        let lists = lists.map(|file| envelope.settings(&HARNESS, file));
        let servers = lists.iter().filter_map(|list| list.get("mcpServers")?.as_object());
        let names = servers.flat_map(|servers| servers.keys().map(String::as_str));
        envelope.identity = tools::mcp_among(names.chain(["github-mcp-server"]), '-', tool);
    }
}

fn reply(payload: &Value, answer: &Answer) -> Reply {
    let word = reply::ask_or_deny(answer);
    let result = reply::replacement(answer)
        .map(|text| json!({ "resultType": "success", "textResultForLlm": text }));
    // Copilot reads the flat form on every event. The nested one is for a snake_case payload
    // that came from Claude Code or VS Code after all.
    let mut fields = reply::permission(word, answer).with("modifiedResult", result);
    if has(payload, "hook_event_name") {
        fields = fields.specific(answer, payload, reply::permission(word, answer));
    }
    fields.reply()
}

fn is_trusted(hook: &Installation) -> bool {
    let config = hook.settings("@/config.json");
    // A list of the wrong type trusts nothing.
    let folders = tools::optional(&config, "trustedFolders|trusted_folders").unwrap_or_default();
    hook.host.var("COPILOT_ALLOW_ALL") == Some("true")
        || folders.iter().any(|folder| hook.project.starts_with(folder))
}
