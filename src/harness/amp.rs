//! Amp, through a plugin.

use super::prelude::*;

pub(super) static HARNESS: Harness = Harness {
    id: "amp",
    name: "Amp",
    abilities: Abilities {
        ask: true,
        redact: true,
        events: &[PreToolUse, PostToolUse, PromptSubmit, SessionStart, Stop],
        alert: true,
        notice: true,
        ..Abilities::BASIC
    },
    programs: &["amp"],
    home: ".config/amp",
    home_var: Some(("XDG_CONFIG_HOME", "amp")),
    places: &[User.file("@/plugins/weave.ts"), Project.file(".amp/plugins/weave.ts")],
    format: Format::Plugin(include_str!("plugins/amp.js")),
    steps: &[UserStep::always("Restart Amp. With --execute, also pass --plugin-ready-timeout.")],
    limits: &["An earlier plugin that modifies a call hides weave's refusal of it."],
    payload: PayloadLayout {
        event: "",
        conversation: "thread.id",
        call_id: "toolUseID",
        tool: "tool",
        input: "input",
        output: "output",
        prompt: "message",
        adjust,
        ..PayloadLayout::COMMON
    },
    tools: Toolbox::new(&[TOOLS]),
    ..Harness::COMMON
};

fn adjust(envelope: &mut Envelope) {
    // Only trying shows whether there is a UI. The plugin then sends the call again.
    envelope.can_ask = !is(envelope.payload, "hasUI", false);
    let is_cut_short = matches!(text(envelope.payload, "status"), Some("error" | "cancelled"));
    envelope.foreign |= envelope.kind == Stop && is_cut_short;
}

const TOOLS: ToolTable = &[
    ("Bash", Does::Shell { command: "cmd|command", dir: "cwd" }),
    ("shell_command|async_shell_command", Does::Shell { command: "command", dir: "workdir" }),
    ("Read", Does::View("path")),
    ("look_at|view_media", Does::Read("path")),
    ("create_file", Does::Write("path")),
    ("edit_file|undo_edit|format_file", Does::Edit("path")),
    ("delete_file", Does::Delete("path")),
    ("apply_patch", Does::Patch("patchText")),
    ("Grep", Does::Grep { root: "path", include: "glob" }),
    ("glob", Does::Glob { dir: "path", pattern: "filePattern|pattern" }),
    ("read_web_page", Does::Fetch("url")),
    ("web_search", Does::WebSearch("query|objective|search_queries")),
    ("Task|oracle|finder|librarian", Does::Subagent("")),
    ("todo_write|todo_read|task_list", Does::Todo),
    ("skill", Does::ControlAs("Skill")),
    ("shell_command_status|get_diagnostics|mermaid", Does::Control),
];
