//! Factory Droid.

use super::prelude::*;

pub(super) static HARNESS: Harness = Harness {
    id: "factory-droid",
    name: "Factory Droid",
    abilities: Abilities {
        subagent_types: true,
        notice: true,
        grant: Granting::Never("a grant would hide the deny of another hook"),
        ..Abilities::BASIC
    },
    programs: &["droid"],
    home: ".factory",
    places: &[
        hooks_file(User, "@/hooks.json"),
        hooks_file(User, "@/hooks/hooks.json"),
        settings_file(User, "@/settings.json"),
        hooks_file(Project, ".factory/hooks.json"),
        hooks_file(Project, ".factory/hooks/hooks.json"),
        settings_file(Project, ".factory/settings.json"),
        Managed.file(MANAGED),
    ],
    switches: &[
        Switch::any(SETTINGS, "hooksDisabled", "true").stopping(EVERY_SCOPE),
        Switch::any(&[MANAGED], "allowManagedHooksOnly", "true"),
    ],
    steps: &[UserStep::always(
        "Trust the folder, then restart `droid` or review the change in /hooks.",
    )],
    limits: &["A hook that times out lets the call run, also when it is fail-closed."],
    payload: PayloadLayout { project_var: Some("FACTORY_PROJECT_DIR"), ..PayloadLayout::COMMON },
    tools: Toolbox { split_mcp: |name| name.split_once("___"), ..Toolbox::new(&[TOOLS]) },
    reply,
    ..Harness::COMMON
};

const SETTINGS: &[&str] =
    &["@/settings.json", "@/hooks.json", ".factory/settings.json", ".factory/hooks.json"];

const MANAGED: SettingsPath = "/etc/factory/settings.json";

const fn hooks_file(scope: Scope, file: &'static str) -> HookFile {
    HookFile { scope, file, top: "", hides_when_empty: true, fills_gaps: false }
}

const fn settings_file(scope: Scope, file: &'static str) -> HookFile {
    HookFile { fills_gaps: true, ..scope.file(file) }
}

const TOOLS: ToolTable = &[
    ("Execute", Does::Shell { command: "command", dir: "" }),
    ("Read", Does::Read("file_path")),
    ("Create", Does::Write("file_path")),
    ("Edit|MultiEdit", Does::Edit("file_path")),
    ("ApplyPatch", Does::Patch("input|patch|.")),
    ("LS", Does::List("directory_path")),
    ("Grep", Does::Grep { root: "path", include: "glob_pattern" }),
    ("Glob", Does::Glob { dir: "folder", pattern: "patterns" }),
    ("FetchUrl", Does::Fetch("url")),
    ("WebSearch", Does::WebSearch("query")),
    ("Task", Does::Subagent("subagent_type")),
    ("TodoWrite", Does::Todo),
    ("AskUser", Does::ControlAs("AskUserQuestion")),
    ("ExitSpecMode", Does::ControlAs("ExitPlanMode")),
    ("Skill|ToolSearch|TaskOutput|TaskStop", Does::Control),
];

/// Another hook's JSON allow would hide a JSON deny, but not exit status 2.
fn reply(payload: &Value, answer: &Answer) -> Reply {
    let json = Fields::default().with("systemMessage", answer.notice()).go_on(answer).specific(
        answer,
        payload,
        reply::permission("deny", answer),
    );
    reply::refuse_by_status(json.reply(), answer)
}
