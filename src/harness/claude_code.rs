//! Claude Code.

use super::prelude::*;
use super::{copilot, cursor, devin, vscode};

pub(super) static HARNESS: Harness = Harness {
    id: "claude-code",
    name: "Claude Code",
    abilities: Abilities {
        ask: true,
        redact: true,
        unredacted: Some("the output of a failed command"),
        terminate: true,
        alert: true,
        notice: true,
        context_before_call: true,
        grant: Granting::BeforeCall,
        subagent_types: true,
        usage: Some(TranscriptFormat::ClaudeCode),
        ..Abilities::BASIC
    },
    programs: &["claude"],
    home: ".claude",
    home_var: Some(("CLAUDE_CONFIG_DIR", "")),
    places: &[
        User.file("@/settings.json"),
        Project.file(".claude/settings.json"),
        Local.file(".claude/settings.local.json"),
        Managed.file(MANAGED),
    ],
    format: Format::Hooks(Hooks {
        fail_closed: || json!({ "onFailure": "block" }),
        ..Hooks::COMMON
    }),
    events: EVENTS_WITH_FAILURE,
    switches: &[
        Switch::last(&SETTINGS, "disableAllHooks", "true"),
        Switch::last(&SETTINGS, "env.WEAVE_DISABLE", r#""1""#),
        Switch::last(&[MANAGED], "allowManagedHooksOnly", "true"),
        Switch::last(&[MANAGED], "disableAllHooks", "true").stopping(&[Managed]),
    ],
    off_vars: &[("CLAUDE_CODE_SAFE_MODE", UNMANAGED), ("CLAUDE_CODE_SIMPLE", UNMANAGED)],
    steps: &[UserStep::in_project("Start Claude Code in the project's root and trust the folder.")],
    limits: &[
        "A skill's inline shell and an @file in a prompt fire no hook.",
        "--bare and --safe-mode run without any but managed hooks.",
    ],
    payload: PayloadLayout {
        project_var: Some("CLAUDE_PROJECT_DIR"),
        guest,
        adjust: |envelope| envelope.can_grant = envelope.can_grant && takes_grant(envelope),
        ..PayloadLayout::COMMON
    },
    tools: Toolbox::new(&[TOOLS]),
    reply,
    ..Harness::COMMON
};

const MANAGED: SettingsPath = "/etc/claude-code/managed-settings.json";

pub(super) const SETTINGS: [&str; 4] =
    ["@/settings.json", ".claude/settings.json", ".claude/settings.local.json", MANAGED];

pub(super) const TOOLS: ToolTable = &[
    ("Bash", Does::Shell { command: "command", dir: "" }),
    ("Read", Does::Read("file_path")),
    ("Write", Does::Write("file_path")),
    ("Edit|MultiEdit", Does::Edit("file_path")),
    ("Grep", Does::GrepAs { root: "path", include: "glob", habit: Habit::Names }),
    ("Glob", Does::Glob { dir: "path", pattern: "pattern" }),
    ("LS", Does::List("path")),
    ("PowerShell", Does::PowerShell("command")),
    ("Monitor", Does::Custom(monitor)),
    ("NotebookEdit", Does::Notebook("notebook_path")),
    ("NotebookRead", Does::Read("notebook_path")),
    ("LSP", Does::Read("filePath|file_path")),
    ("Artifact|SendUserFile", Does::Opens("file_path|file_paths|files|path")),
    ("WebFetch", Does::Fetch("url")),
    ("WebSearch", Does::WebSearch("query")),
    ("Agent|Task", Does::Custom(agent)),
    ("Workflow", Does::Custom(workflow)),
    ("TodoWrite|TodoRead|TaskCreate|TaskGet|TaskList|TaskUpdate", Does::Todo),
    ("ToolSearch|AskUserQuestion|EnterPlanMode|ExitPlanMode|Skill|SlashCommand", Does::Control),
    ("ListAgents|SendMessage|TaskStop|TaskOutput|BashOutput|KillShell|KillBash", Does::Control),
    ("CronCreate|CronDelete|CronList|ScheduleWakeup|EnterWorktree|ExitWorktree", Does::Control),
    ("ReportFindings|StructuredOutput|DeferredToolPlaceholder", Does::Control),
    ("ListMcpResourcesTool|McpTaskCheck", Does::Control),
];

/// Four other programs run the hooks in Claude Code's settings, each with its own payload.
fn guest(payload: &Value) -> Option<&'static Harness> {
    if has(payload, "cursor_version") {
        return Some(&cursor::HARNESS);
    }
    if has(payload, "permission_mode") {
        return None;
    }
    if has(payload, "timestamp") {
        return Some(if copilot::is_from_editor(payload) {
            &vscode::HARNESS
        } else {
            &copilot::HARNESS
        });
    }
    // Devin sends no directory. Neither does a payload typed by hand, but that has our tools.
    let from_devin = !has(payload, "cwd|transcript_path")
        && has(payload, "session_id")
        && text(payload, "tool_name").is_none_or(|tool| HARNESS.tools.find(tool).is_none());
    if from_devin { Some(&devin::HARNESS) } else { None }
}

/// Another program that runs these hooks may read a grant as more than it is here, so any sign of
/// one withholds it. So do plan mode and a command that wants to leave the sandbox.
fn takes_grant(envelope: &Envelope) -> bool {
    let Envelope { payload, host, .. } = envelope;
    let guests = ["COPILOT_PROJECT_DIR", "CURSOR_PROJECT_DIR", "DEVIN_PROJECT_DIR"];
    text(payload, "permission_mode").is_some_and(|mode| mode != "plan")
        && !has(payload, "timestamp|turn_id")
        && guests.iter().all(|name| host.var(name).is_none())
        && at(envelope.input, "dangerouslyDisableSandbox").is_none_or(|leaves| leaves == false)
}

/// Runs a command, or opens a WebSocket.
fn monitor(input: &Value, cwd: &Path) -> Reading {
    let socket = text(input, "ws.url").map(|url| tools::fetch("GET", url));
    let mut meaning = match socket {
        Some(_) if !has(input, "command") => Meaning::new(Capability::ShellExec, "Monitor", vec![]),
        _ => Does::Shell { command: "command", dir: "" }.read(input, cwd)?,
    };
    meaning.actions.extend(socket);
    Ok(meaning)
}

pub(super) fn agent(input: &Value, _: &Path) -> Reading {
    let kind = text(input, "subagent_type").unwrap_or("general-purpose");
    Ok(Meaning::new(Capability::Subagent, "Agent", vec![tools::subagent(Some(kind))]))
}

fn workflow(input: &Value, _: &Path) -> Reading {
    let mut actions = vec![tools::subagent(None)];
    actions.extend(text(input, "scriptPath").map(|path| tools::file(Op::Read, path)));
    Ok(Meaning::new(Capability::Subagent, "Agent", actions))
}

fn reply(payload: &Value, answer: &Answer) -> Reply {
    let (word, output) = (reply::ask_or_deny(answer), answer.output().cloned());
    let specific = reply::permission(word, answer).with("updatedToolOutput", output);
    let specific =
        if answer.grants() { specific.set("permissionDecision", "allow") } else { specific };
    reply::notice(answer)
        .go_on(answer)
        .stop(answer.stop_reason())
        .specific(answer, payload, specific)
        .reply()
}
