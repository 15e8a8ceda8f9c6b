//! Google Antigravity.

use super::prelude::*;

pub(super) static HARNESS: Harness = Harness {
    id: "antigravity",
    name: "Antigravity",
    abilities: Abilities {
        events: &[PreToolUse, PostToolUse, SessionStart, Stop],
        ask: true,
        context_after_call: false,
        context_at_prompt: false,
        grant: Granting::Never("its versions disagree on which reply grants"),
        ..Abilities::BASIC
    },
    programs: &["agy", "antigravity"],
    home: ".gemini/antigravity-cli",
    // The top of the file holds named sets of hooks.
    places: &[
        HookFile { top: "/weave", ..User.file("~/.gemini/config/hooks.json") },
        HookFile { top: "/weave", ..Project.file(".agents/hooks.json") },
    ],
    format: Format::Hooks(Hooks {
        layout: Layout::ToolGroups,
        crash_blocks: true,
        windows_shell: HookShell::Cmd,
        ..Hooks::COMMON
    }),
    events: ["PreToolUse", "PostToolUse", "", "SessionStart", "Stop", "", ""],
    switches: &[Switch::any(&[OWN_FILE], "weave.enabled", "false")],
    steps: &[UserStep::in_project("Trust the workspace; /hooks lists what loaded.")],
    limits: &["There is no prompt event, so limits count over the whole conversation."],
    payload: PayloadLayout {
        event: "",
        project: "workspacePaths.0",
        cwd: "",
        conversation: "conversationId",
        tool: "toolCall.name",
        input: "toolCall.args",
        adjust,
        ..PayloadLayout::COMMON
    },
    tools: Toolbox { split_mcp: tools::split_prefixed, ..Toolbox::new(&[TOOLS]) },
    reply,
    ..Harness::COMMON
};

const TOOLS: ToolTable = &[
    ("run_command", Does::Shell { command: "CommandLine", dir: "Cwd" }),
    ("manage_task|send_command_input", Does::Process { command: "Input", dir: "" }),
    ("view_file", Does::Read("AbsolutePath")),
    ("write_to_file", Does::Write("TargetFile")),
    ("replace_file_content|multi_replace_file_content", Does::Edit("TargetFile")),
    ("list_dir", Does::List("DirectoryPath")),
    ("find_by_name", Does::List("SearchDirectory")),
    ("grep_search", Does::Grep { root: "SearchPath", include: "Includes" }),
    ("read_url_content", Does::Fetch("Url")),
    ("search_web", Does::WebSearch("query")),
    ("invoke_subagent", Does::Subagent("Subagents.TypeName")),
    ("ask_question", Does::ControlAs("AskUserQuestion")),
    ("command_status|schedule|send_message|manage_subagents|list_permissions", Does::Control),
];

fn adjust(envelope: &mut Envelope) {
    let (payload, args) = (envelope.payload, envelope.input);
    if envelope.kind == Stop {
        let ending = text(payload, "terminationReason");
        envelope.foreign = !matches!(ending, None | Some("model_stop" | "NO_TOOL_CALL"));
        // Its documents count attempts from 1 and the program from 0, so 1 says nothing.
        let attempt = at(payload, "executionNum").and_then(Value::as_u64);
        envelope.sent_back = is(payload, "continuationActive", true) || attempt > Some(1);
    }
    // Without a workspace, all there is to go by is where the hook's own file is.
    if !has(envelope.payload, "workspacePaths.0") {
        if envelope.project.ends_with(".agents") {
            envelope.project.pop();
        } else if let Some(dir) = text(args, "Cwd").map(Path::new).filter(|dir| dir.is_absolute()) {
            envelope.project = dir.to_owned();
        }
        envelope.cwd.clone_from(&envelope.project);
    }
    let target = text(args, "Cwd|TargetFile|AbsolutePath|DirectoryPath|SearchPath|SearchDirectory");
    envelope.choose_root("workspacePaths", target);
    if envelope.tool == Some("call_mcp_tool") && envelope.name_mcp(args, "ServerName", "ToolName") {
        envelope.input = at(args, "Arguments").unwrap_or(&Value::Null);
    }
}

/// Before a call, `{}` denies and "allow" only hands over to the user's own rules.
fn reply(_: &Value, answer: &Answer) -> Reply {
    let decision = match answer.objection() {
        None => "allow",
        Some(_) if answer.asks() => "force_ask",
        Some(_) => "deny",
    };
    let fields = match answer {
        Answer::PreTool(_) => Fields::new("decision", decision).with("reason", answer.objection()),
        Answer::SessionStart { context: Some(digest), .. } => {
            Fields::new("injectSteps", json!([{ "ephemeralMessage": digest }]))
        }
        _ => Fields::default().verdict(("decision", "continue"), ("reason", answer.go_on())),
    };
    fields.reply_even_if_empty()
}
