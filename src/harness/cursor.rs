//! Cursor. A shell or MCP call fires `preToolUse` and then a narrower event, and only that one
//! can prompt.

use super::prelude::*;

const SHELL_EVENT: &str = "beforeShellExecution";
const MCP_EVENT: &str = "beforeMCPExecution";

pub(super) static HARNESS: Harness = Harness {
    id: "cursor",
    name: "Cursor",
    abilities: Abilities {
        ask: true,
        subagent_types: true,
        context_at_prompt: false,
        ..Abilities::BASIC
    },
    programs: &["cursor-agent", "cursor"],
    home: ".cursor",
    places: &[
        User.file("@/hooks.json"),
        Project.file(".cursor/hooks.json"),
        Managed.file("/etc/cursor/hooks.json"),
    ],
    format: Format::Hooks(Hooks {
        layout: Layout::Flat { matchers: true },
        handler: |run, time| json!({ "command": run, "timeout": time }),
        fail_closed: || json!({ "failClosed": true }),
        versioned: true,
        ..Hooks::COMMON
    }),
    events: [
        "preToolUse|beforeShellExecution|beforeMCPExecution",
        "postToolUse|postToolUseFailure",
        "beforeSubmitPrompt",
        "sessionStart",
        "stop",
        "preCompact",
        "",
    ],
    also_runs: &[("claude-code", UNMANAGED)],
    steps: &[UserStep::in_project("Trust the workspace in Cursor.")],
    limits: &["Only shell and MCP calls can prompt; any other ask needs `weave approve`."],
    payload: PayloadLayout {
        other_events: ["beforeReadFile", "", "", "", "", "", ""],
        project: "workspace_roots.0|cwd",
        conversation: "conversation_id",
        output: "tool_output",
        adjust,
        ..PayloadLayout::COMMON
    },
    tools: Toolbox::new(&[TOOLS]),
    reply,
    ..Harness::COMMON
};

const TOOLS: ToolTable = &[
    ("Shell", Does::Shell { command: "command", dir: "working_directory|cwd" }),
    ("Read", Does::Read("file_path|path")),
    ("Write", Does::Write("file_path|path")),
    ("Edit|StrReplace|MultiEdit", Does::Edit("file_path|path")),
    ("Delete", Does::Delete("file_path|path")),
    ("ApplyPatch", Does::Patch("patch|input|.")),
    ("EditNotebook", Does::Notebook("target_notebook|file_path|path")),
    ("Grep", Does::GrepAs { root: "file_path|path", include: "glob", habit: Habit::Lines }),
    ("Glob", Does::Glob { dir: "target_directory|path", pattern: "glob_pattern|pattern" }),
    ("LS|List", Does::List("target_directory|file_path|path")),
    ("WebFetch|Fetch", Does::Fetch("url")),
    ("WebSearch", Does::WebSearch("search_term|query")),
    ("Task", Does::Subagent("subagent_type")),
    ("TodoWrite", Does::Todo),
    ("AskQuestion", Does::ControlAs("AskUserQuestion")),
    ("SwitchMode|CreatePlan|ReadLints|Await|ListMcpResources", Does::Control),
];

fn adjust(envelope: &mut Envelope) {
    let payload = envelope.payload;
    let target = text(payload, "tool_input.file_path|file_path");
    envelope.choose_root("workspace_roots", target);
    let event = text(payload, "hook_event_name").unwrap_or("");
    envelope.can_ask = [SHELL_EVENT, MCP_EVENT].contains(&event);
    let failed = matches!(text(payload, "failure_type"), Some("error" | "timeout"));
    match event {
        SHELL_EVENT => (envelope.tool, envelope.input) = (Some("Shell"), payload),
        "beforeReadFile" => {
            (envelope.tool, envelope.identity) = (Some("Read"), Identity::Like(&Does::Read(".")));
            envelope.input = payload.get("file_path").unwrap_or(&Value::Null);
        }
        // It also follows a refusal, which must not pass for the user's consent.
        "postToolUseFailure" if !failed => envelope.foreign = true,
        _ => {}
    }
    if envelope.kind == Stop {
        envelope.foreign = matches!(text(payload, "status"), Some("aborted" | "error"));
        envelope.sent_back = at(payload, "loop_count").is_some_and(|count| count != 0);
    }
    if envelope.tool == Some("Shell") {
        // The narrower event has no id, and the two must look like one call.
        envelope.call_id = None;
        envelope.can_ask = envelope.can_ask || is_registered(SHELL_EVENT, envelope);
    } else if let Some(tool) = envelope.tool
        && (event == MCP_EVENT || tool.starts_with("MCP:"))
    {
        let tool = tool.strip_prefix("MCP:").unwrap_or(tool);
        let server = text(payload, "mcp_server_name");
        envelope.identity = Identity::Mcp(tools::mcp_name((server.unwrap_or("unknown"), tool)));
        envelope.call_id = None;
        // Only the narrower event names the server, so the verdict is left to it.
        if event == "preToolUse" && is_registered(MCP_EVENT, envelope) {
            envelope.foreign = true;
        }
    }
}

/// Whether weave is known to hear `event` too.
fn is_registered(event: &str, envelope: &Envelope) -> bool {
    HARNESS.places.iter().any(|place| {
        let settings = envelope.settings(&HARNESS, place.file);
        at(&settings, &format!("hooks.{event}")).is_some_and(|all| all.to_string().contains(MARKER))
    })
}

/// Silence counts as a failure here, so each event gets its own neutral reply.
fn reply(_: &Value, answer: &Answer) -> Reply {
    let objection = answer.objection();
    let permission = objection.map_or("allow", |_| reply::ask_or_deny(answer));
    let user_message = if answer.asks() { objection.map(str::to_owned) } else { answer.for_user() };
    let fields = match answer {
        Answer::PreTool(_) => Fields::new("permission", permission)
            .with("user_message", user_message)
            .with("agent_message", objection),
        Answer::Prompt { .. } => Fields::new("continue", true),
        Answer::Stop { .. } => Fields::default().with("followup_message", answer.go_on()),
        Answer::PreCompact { .. } => Fields::default().with("user_message", user_message),
        _ => Fields::default().with("additional_context", answer.context()),
    };
    fields.reply_even_if_empty()
}
