//! OpenCode, through a plugin.

use super::prelude::*;

pub(super) static HARNESS: Harness = Harness {
    id: "opencode",
    name: "OpenCode",
    abilities: Abilities {
        redact: true,
        unredacted: Some("the error of a failed tool"),
        alert: true,
        notice: true,
        subagent_types: true,
        ..Abilities::BASIC
    },
    programs: &["opencode"],
    home: ".config/opencode",
    home_var: Some(("XDG_CONFIG_HOME", "opencode")),
    places: &[User.file("@/plugins/weave.js"), Project.file(".opencode/plugins/weave.js")],
    format: Format::Plugin(include_str!("plugins/opencode.js")),
    off_vars: &[("OPENCODE_DISABLE_PROJECT_CONFIG", &[Project]), ("OPENCODE_PURE", EVERY_SCOPE)],
    steps: &[UserStep::always("Restart OpenCode.")],
    limits: &[
        "--pure runs without plugins.",
        "Its `run` command cannot be sent back to work, so a failed check is only printed.",
    ],
    // The plugin sends a hook's two arguments, and adds `directory`, `rootSession` and `servers`.
    payload: PayloadLayout {
        event: "",
        project: "directory",
        cwd: "",
        conversation: "rootSession|input.sessionID",
        call_id: "input.callID",
        subagent: "rootSession",
        tool: "input.tool",
        input: "input.args|output.args",
        output: "output",
        adjust,
        ..PayloadLayout::COMMON
    },
    tools: Toolbox { split_mcp: |name| name.split_once('_'), ..Toolbox::new(&[TOOLS]) },
    ..Harness::COMMON
};

pub(super) const TOOLS: ToolTable = &[
    ("bash", Does::Shell { command: "command", dir: "workdir" }),
    ("read", Does::View("filePath")),
    ("lsp", Does::Read("filePath")),
    ("write", Does::Write("filePath")),
    ("edit|multiedit", Does::Edit("filePath")),
    ("apply_patch|patch", Does::ExactPatch("patchText")),
    ("list", Does::List("path")),
    ("glob", Does::Glob { dir: "path", pattern: "pattern" }),
    ("grep", Does::GrepAs { root: "path", include: "include", habit: Habit::Lines }),
    ("webfetch", Does::Fetch("url")),
    ("websearch|codesearch", Does::WebSearch("query")),
    ("execute", Does::JavaScript("code")),
    ("task", Does::Subagent("subagent_type")),
    ("todowrite|todoread", Does::Todo),
    ("skill", Does::ControlAs("Skill")),
    ("question", Does::ControlAs("AskUserQuestion")),
    ("plan_enter", Does::ControlAs("EnterPlanMode")),
    ("plan_exit", Does::ControlAs("ExitPlanMode")),
    ("invalid", Does::Control),
];

/// An MCP tool is `server_tool`, so only the list of servers says where the first part ends.
fn adjust(envelope: &mut Envelope) {
    envelope.subagent = envelope.subagent.and(text(envelope.payload, "input.sessionID"));
    if let Some(tool) = envelope.tool.filter(|tool| envelope.tools.find(tool).is_none()) {
        // Without a list, the name is split at its first underscore.
        let servers = tools::optional(envelope.payload, "servers").unwrap_or_default();
        envelope.identity = tools::mcp_among(servers.into_iter(), '_', tool);
    }
}
