//! Devin CLI.

use super::prelude::*;

pub(super) static HARNESS: Harness = Harness {
    id: "devin",
    name: "Devin CLI",
    abilities: Abilities {
        subagent_types: true,
        events: &[PreToolUse, PostToolUse, PromptSubmit, SessionStart, Stop],
        grant: Granting::Never("it does not say which directory its shell is in"),
        ..Abilities::BASIC
    },
    programs: &["devin"],
    home: ".config/devin|AppData/Roaming/devin",
    places: &[
        User.file("@/config.json"),
        HookFile { top: "", ..Project.file(".devin/hooks.v1.json") },
        Local.file(".devin/config.local.json"),
    ],
    // A matcher is a regex here, and one on `SessionStart` never fires.
    format: Format::Hooks(Hooks {
        layout: Layout::Groups(Some("")),
        comments: true,
        ..Hooks::COMMON
    }),
    events: [
        "PreToolUse",
        "PostToolUse",
        "UserPromptSubmit",
        "SessionStart|PostCompaction",
        "Stop",
        "",
        "",
    ],
    also_runs: &[("claude-code", UNMANAGED), ("windsurf", &[User])],
    steps: &[UserStep::always(
        "Trust the folder and start a new Devin session; /hooks lists what loaded.",
    )],
    limits: &[
        "The shell's directory is not reported, so relative paths are read from the project.",
    ],
    payload: PayloadLayout {
        project_var: Some("DEVIN_PROJECT_DIR"),
        project: "",
        cwd: "",
        adjust,
        ..PayloadLayout::COMMON
    },
    tools: Toolbox::new(&[TOOLS]),
    reply,
    ..Harness::COMMON
};

const TOOLS: ToolTable = &[
    ("exec", Does::Shell { command: "command", dir: "workdir" }),
    ("write_to_process", Does::Process { command: "text_input|bytes_input", dir: "" }),
    ("read", Does::Read("file_path")),
    ("write", Does::Write("file_path")),
    ("edit|multi_edit", Does::Edit("file_path")),
    ("apply_patch", Does::Patch("patch|input|patchText|patch_text|command|.")),
    ("grep", Does::Grep { root: "path", include: "glob|glob_pattern" }),
    ("glob|find_file_by_name", Does::Glob { dir: "path", pattern: "pattern" }),
    ("notebook_read", Does::Read("notebook_path")),
    ("notebook_edit", Does::Notebook("notebook_path")),
    ("webfetch", Does::Fetch("url")),
    ("web_search", Does::WebSearch("query")),
    ("run_subagent", Does::Subagent("profile")),
    ("todo_write", Does::Todo),
    ("skill", Does::ControlAs("Skill")),
    ("ask_user_question", Does::ControlAs("AskUserQuestion")),
    ("get_output|kill_shell|read_subagent|exit_plan_mode|mcp_list_*", Does::Control),
];

fn adjust(envelope: &mut Envelope) {
    envelope.after_compaction |= is(envelope.payload, "hook_event_name", "PostCompaction");
    let input = envelope.input;
    let wraps_mcp = envelope.tool == Some("mcp_call_tool");
    if wraps_mcp && envelope.name_mcp(input, "server_name|server", "tool_name|tool") {
        envelope.input = at(input, "arguments").unwrap_or(input);
    }
}

fn reply(payload: &Value, answer: &Answer) -> Reply {
    let fields = Fields::default().verdict(("decision", "block"), ("reason", answer.objection()));
    fields.go_on(answer).specific(answer, payload, reply::context(answer)).reply()
}
