//! Junie CLI.

use super::claude_code;
use super::prelude::*;

pub(super) static HARNESS: Harness = Harness {
    id: "junie",
    name: "Junie CLI",
    abilities: Abilities {
        events: &[PreToolUse, PromptSubmit, SessionStart, Stop],
        digest: false,
        context_before_call: true,
        context_after_call: false,
        grant: Granting::Never("any hook on its prompt approves by saying nothing"),
        ..Abilities::BASIC
    },
    programs: &["junie"],
    home: ".junie",
    places: &[User.file("@/config.json"), Project.file(".junie/config.json")],
    format: Format::Hooks(Hooks {
        layout: Layout::Groups(None),
        fail_closed: || json!({ "blockOnError": true }),
        windows_shell: HookShell::Cmd,
        ..Hooks::COMMON
    }),
    events: ["PreToolUse", "", "UserPromptSubmit", "SessionStart", "Stop", "", ""],
    steps: &[
        UserStep::in_project(
            "Start it as `junie --config-location .junie/config.json`, or the file is ignored.",
        ),
        UserStep::always("Restart Junie. Hooks need an Early Access build."),
    ],
    limits: &["Hooks may not run when Junie is driven from the IDE."],
    // `cwd` is Junie's own directory.
    payload: PayloadLayout { project: "project_path", cwd: "", ..PayloadLayout::COMMON },
    tools: Toolbox::new(&[TOOLS, claude_code::TOOLS]),
    reply,
    ..Harness::COMMON
};

const TOOLS: ToolTable = &[
    ("Bash", Does::Shell { command: "command", dir: "" }),
    ("Read", Does::Read("file_path|path")),
    ("Grep", Does::Grep { root: "path", include: "glob" }),
    ("Write", Does::Write("file_path|path")),
    ("Edit", Does::Edit("file_path|path")),
    ("apply_patch", Does::Patch("patch|input|.")),
];

/// Its documents and its users disagree on which form denies, so all of them are sent.
fn reply(_: &Value, answer: &Answer) -> Reply {
    let json =
        reply::context(answer).verdict(("decision", "block"), ("reason", answer.objection()));
    reply::refuse_by_status(json.go_on(answer).reply(), answer)
}
