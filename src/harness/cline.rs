//! Cline CLI, through a plugin. The payload of a hook file is understood too, but such a hook
//! can refuse a call only by ending the task.

use std::time::Duration;

use super::prelude::*;

pub(super) static HARNESS: Harness = Harness {
    id: "cline",
    name: "Cline",
    abilities: Abilities {
        redact: true,
        terminate: true,
        events: &[PreToolUse, PostToolUse, PromptSubmit, SessionStart],
        context_before_call: true,
        send_back: false,
        grant: Granting::BeforeCall,
        after_call_time: Duration::from_secs(2),
        ..Abilities::BASIC
    },
    programs: &["cline"],
    home: ".cline",
    home_var: Some(("CLINE_DIR", "")),
    places: &[User.file("@/plugins/weave.js"), Project.file(".cline/plugins/weave.js")],
    format: Format::Plugin(include_str!("plugins/cline.js")),
    events: ["tool_call", "tool_result", "", "", "", "", ""],
    steps: &[UserStep::always("Restart Cline.")],
    limits: &[
        "Cline runs the call if a plugin takes over 3 s to answer or 8 s to load.",
        "Three refused calls in a row end the run.",
    ],
    payload: PayloadLayout {
        event: "hookName",
        conversation: "snapshot.conversationId|taskId",
        call_id: "toolCall.toolCallId|tool_call.id|tool_result.id",
        subagent: "snapshot.parentAgentId|parent_agent_id",
        tool: "toolCall.toolName|tool_call.name|tool_result.name",
        input: "input|tool_call.input|tool_result.input",
        output: "result",
        adjust,
        ..PayloadLayout::COMMON
    },
    tools: Toolbox { split_mcp: |name| name.split_once("__"), ..Toolbox::new(&[TOOLS]) },
    reply,
    ..Harness::COMMON
};

const FILES: &str = "files|files.path|paths|paths.path|file_paths|file_paths.path|path|file_path|.";

const TOOLS: ToolTable = &[
    ("run_commands", Does::Custom(run_commands)),
    ("read_files", Does::Read(FILES)),
    ("editor", Does::Custom(editor)),
    ("apply_patch", Does::Patch("input|.")),
    ("search_codebase", Does::Custom(search)),
    ("fetch_web_content", Does::Fetch("requests.url|url|requests")),
    ("spawn_agent|team_spawn_teammate|ux_verifier", Does::Subagent("")),
    ("team_task", Does::Todo),
    ("ask_question", Does::ControlAs("AskUserQuestion")),
    ("skills", Does::ControlAs("Skill")),
    ("team_*|submit_and_exit|switch_to_act_mode", Does::Control),
];

fn adjust(envelope: &mut Envelope) {
    if envelope.subagent.is_some() {
        envelope.subagent =
            text(envelope.payload, "snapshot.agentId|agent_id").or(envelope.subagent);
    }
    // A hook file has no way to grant.
    envelope.can_grant &= !has(envelope.payload, "tool_call");
}

const COMMANDS: &str = "commands|command|cmd";

/// Cline runs lists, single commands and `{command, args}` under any of three keys, or bare.
fn run_commands(input: &Value, _: &Path) -> Reading {
    let lines = command_lines(input).ok_or("commands")?;
    let actions = lines.into_iter().map(|command| Action::Shell { command });
    Ok(Meaning::new(Capability::ShellExec, "Bash", actions.collect()))
}

fn command_lines(value: &Value) -> Option<Vec<String>> {
    let arguments = at(value, "args").filter(|args| **args != json!([]));
    let inner: Vec<_> = match (value, arguments) {
        (Value::String(line), _) => return Some(vec![line.clone()]),
        (Value::Array(items), _) => items.iter().collect(),
        (_, Some(arguments)) if has(value, "command") => {
            let program = shellwords::escape(text(value, "command")?);
            return Some(vec![format!("{program} {}", tools::command_line(arguments)?)]);
        }
        _ if has(value, COMMANDS) => alternatives(value, COMMANDS).collect(),
        _ => return None,
    };
    let lines: Option<Vec<_>> = inner.into_iter().map(command_lines).collect();
    Some(lines?.concat())
}

fn editor(input: &Value, cwd: &Path) -> Reading {
    let edits = has(input, "old_text|insert_line");
    if edits { Does::Edit("path") } else { Does::Write("path") }.read(input, cwd)
}

fn search(input: &Value, _: &Path) -> Reading {
    tools::required(input, "queries|query|.")?;
    Ok(Meaning::new(Capability::FileRead, "Grep", vec![tools::search_matching(".", true)]))
}

fn reply(payload: &Value, answer: &Answer) -> Reply {
    let cancel = if has(payload, "tool_call") { answer.objection() } else { None };
    reply::plugin_fields(answer).verdict(("cancel", true), ("errorMessage", cancel)).reply()
}
