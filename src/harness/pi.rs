//! Pi, through an extension.

use super::prelude::*;

pub(super) static HARNESS: Harness = Harness {
    id: "pi",
    name: "Pi",
    abilities: Abilities {
        ask: true,
        redact: true,
        terminate: true,
        alert: true,
        notice: true,
        grant: Granting::Never("it has no prompt of its own to skip"),
        ..Abilities::BASIC
    },
    programs: &["pi"],
    home: ".pi/agent",
    home_var: Some(("PI_CODING_AGENT_DIR", "")),
    places: &[User.file("@/extensions/weave.js"), Project.file(".pi/extensions/weave.js")],
    format: Format::Plugin(include_str!("plugins/pi.js")),
    events: [
        "tool_call",
        "tool_result",
        "before_agent_start",
        "session_start|session_compact",
        "agent_before_settle",
        "session_before_compact",
        "",
    ],
    steps: &[
        UserStep::in_project(
            "Start `pi` in the project's root and run /trust; --print skips untrusted extensions.",
        )
        .until(is_trusted),
        UserStep::always("Restart Pi, or run /reload."),
    ],
    limits: &[
        "--no-extensions runs without weave.",
        "A project's extension does not load from a subdirectory.",
    ],
    payload: PayloadLayout {
        event: "event.type",
        project: "ctx.cwd",
        cwd: "",
        conversation: "ctx.sessionId",
        call_id: "event.toolCallId",
        tool: "event.toolName",
        input: "event.input",
        output: "event.content",
        prompt: "event.prompt",
        adjust,
        ..PayloadLayout::COMMON
    },
    tools: Toolbox { respell: Some(respell), ..Toolbox::new(&[TOOLS]) },
    ..Harness::COMMON
};

const TOOLS: ToolTable = &[
    ("bash", Does::Shell { command: "command", dir: "" }),
    ("powershell", Does::PowerShell("command")),
    ("read", Does::Read("path")),
    ("write", Does::Write("path")),
    ("edit", Does::Edit("path")),
    ("grep", Does::GrepAs { root: "path", include: "glob", habit: Habit::Lines }),
    ("find", Does::Glob { dir: "path", pattern: "pattern" }),
    ("ls", Does::List("path")),
    ("tool_search", Does::ControlAs("ToolSearch")),
    // Each call that the code makes fires an event of its own.
    ("codemode", Does::Control),
];

fn adjust(envelope: &mut Envelope) {
    let payload = envelope.payload;
    envelope.can_ask = is(payload, "ctx.hasUI", true);
    envelope.after_compaction = is(payload, "event.type", "session_compact");
    envelope.foreign |= matches!(text(payload, "event.outcome"), Some("aborted" | "error"));
}

/// Pi drops a leading `@` and reads every kind of space as a plain one.
fn respell(path: &str, _: &Path) -> Vec<String> {
    let is_space =
        |c| matches!(c, '\u{a0}' | '\u{2000}'..='\u{200a}' | '\u{202f}' | '\u{205f}' | '\u{3000}');
    vec![path.strip_prefix('@').unwrap_or(path).replace(is_space, " ")]
}

fn is_trusted(hook: &Installation) -> bool {
    let saved = hook.settings("@/trust.json");
    let nearest = hook.project.ancestors().find_map(|dir| saved.get(dir.to_str()?)?.as_bool());
    nearest
        .unwrap_or_else(|| is(&hook.settings("@/settings.json"), "defaultProjectTrust", "always"))
}
