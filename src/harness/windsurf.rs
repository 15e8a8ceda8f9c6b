//! Windsurf's Cascade. The event stands in for the tool, and the exit status is the only reply.

use super::devin;
use super::prelude::*;

pub(super) static HARNESS: Harness = Harness {
    id: "windsurf",
    name: "Windsurf",
    abilities: Abilities {
        events: &[PreToolUse, PostToolUse, PromptSubmit, Stop],
        alert: true,
        notice: true,
        digest: false,
        unseen: &[Unseen::WebSearch, Unseen::Fetch, Unseen::Deletion],
        context_after_call: false,
        context_at_prompt: false,
        send_back: false,
        ..Abilities::BASIC
    },
    programs: &["windsurf"],
    home: ".codeium/windsurf",
    places: &[
        User.file("@/hooks.json"),
        Project.file(".devin/hooks.json"),
        Project.file(".windsurf/hooks.json"),
        HookFile { hides_when_empty: true, ..Managed.file("/etc/devin/hooks.json") },
        Managed.file("/etc/windsurf/hooks.json"),
    ],
    format: Format::Hooks(Hooks {
        layout: Layout::Flat { matchers: false },
        handler: |run, _| json!({ "command": run, "show_output": true }),
        windows_shell: HookShell::PowerShell,
        windows_keys: &["powershell"],
        ..Hooks::COMMON
    }),
    events: [
        "pre_run_command|pre_write_code|pre_read_code|pre_mcp_tool_use",
        "post_run_command|post_write_code|post_read_code|post_mcp_tool_use",
        "pre_user_prompt",
        "",
        "post_cascade_response",
        "",
        "",
    ],
    steps: &[UserStep::always("Trust the workspace: Restricted Mode runs no hooks.")],
    payload: PayloadLayout {
        event: "agent_action_name",
        project: "",
        cwd: "",
        conversation: "trajectory_id",
        tool: "agent_action_name",
        input: "tool_info",
        prompt: "tool_info.user_prompt",
        guest: |sent| if has(sent, "hook_event_name") { Some(&devin::HARNESS) } else { None },
        adjust,
        ..PayloadLayout::COMMON
    },
    tools: Toolbox::new(&[TOOLS]),
    reply,
    ..Harness::COMMON
};

const TOOLS: ToolTable = &[
    ("pre_run_command|run_command", Does::Shell { command: "command_line", dir: "cwd" }),
    ("pre_write_code|write_code", Does::Write("file_path")),
    ("pre_read_code|read_code", Does::View("file_path")),
    // Reached only when the server or the tool is not named.
    ("pre_mcp_tool_use|mcp_tool_use", Does::Custom(|_, _| Err("mcp_tool_name"))),
];

fn adjust(envelope: &mut Envelope) {
    // One name before and after the call.
    envelope.tool =
        envelope.tool.map(|event| event.split_once('_').map_or(event, |(_, tool)| tool));
    let info = envelope.input;
    if envelope.name_mcp(info, "mcp_server_name", "mcp_tool_name") {
        envelope.input = at(info, "mcp_tool_arguments").unwrap_or(&Value::Null);
    }
}

fn reply(_: &Value, answer: &Answer) -> Reply {
    let stdout = answer.for_user().map_or(String::new(), |notice| format!("{notice}\n"));
    reply::refuse_by_status(Reply { stdout, ..Reply::default() }, answer)
}
