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
        notice: true,
        context_before_call: true,
        grant: Granting::Never("a grant would override the user's own deny rules"),
        ..Abilities::BASIC
    },
    programs: &["copilot"],
    home: ".copilot",
    home_var: Some(("COPILOT_HOME", "")),
    places: &[
        User.file("@/hooks/weave.json"),
        Project.file(".github/hooks/weave.json"),
        Managed.file("/etc/github-copilot/policy.d/weave.json"),
    ],
    format: Format::Hooks(Hooks {
        layout: Layout::Flat { matchers: false },
        handler: |run, time| json!({ "type": "command", "command": run, "timeoutSec": time }),
        versioned: true,
        dedicated: true,
        crash_blocks: true,
        windows_shell: HookShell::PowerShell,
        windows_keys: &["powershell"],
        ..Hooks::COMMON
    }),
    events: [
        "preToolUse",
        "postToolUse|postToolUseFailure",
        "userPromptSubmitted",
        "sessionStart",
        "agentStop",
        "preCompact",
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
        guest: |payload| if is_from_editor(payload) { Some(&vscode::HARNESS) } else { None },
        adjust,
        ..PayloadLayout::COMMON
    },
    tools: Toolbox { split_mcp: |name| name.rsplit_once('-'), ..Toolbox::new(&[TOOLS]) },
    reply,
    ..Harness::COMMON
};

const TRANSCRIPT: &str = "events.jsonl";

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

/// VS Code reads the same hook files. Only it sends a call id, and its transcript has another name.
pub(super) fn is_from_editor(payload: &Value) -> bool {
    let transcript = text(payload, "transcript_path");
    has(payload, "tool_use_id") || transcript.is_some_and(|path| !path.ends_with(TRANSCRIPT))
}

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
    envelope.transcript = session.map(|id| home.join("session-state").join(id).join(TRANSCRIPT));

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
    let mut fields = reply::permission(word, answer).with("modifiedResult", result).go_on(answer);
    let is_snake_case = has(payload, "hook_event_name");
    if is_snake_case {
        fields = fields.specific(answer, payload, reply::permission(word, answer).go_on(answer));
    }
    // A program that does not know a progress line loses the reply after it, so there is none
    // before a reply that must hold.
    let must_hold = answer.objection().is_some()
        || answer.output().is_some()
        || answer.go_on().is_some()
        || (is_snake_case && !fields.0.is_empty());
    let mut reply = fields.reply();
    if let Some(notice) = answer.notice()
        && !must_hold
    {
        reply
            .stdout
            .insert_str(0, &format!("{}\n", json!({ "type": "progress", "message": notice })));
    }
    reply
}

fn is_trusted(hook: &Installation) -> bool {
    let config = hook.settings("@/config.json");
    // A list of the wrong type trusts nothing.
    let folders = tools::optional(&config, "trustedFolders|trusted_folders").unwrap_or_default();
    hook.host.var("COPILOT_ALLOW_ALL") == Some("true")
        || folders.iter().any(|folder| hook.project.starts_with(folder))
}
