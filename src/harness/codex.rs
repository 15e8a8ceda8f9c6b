//! Codex CLI. Any key that it does not expect makes it ignore the whole reply.

use super::codex_trust;
use super::prelude::*;

pub(super) static HARNESS: Harness = Harness {
    id: "codex",
    name: "Codex",
    abilities: Abilities {
        events: &EventKind::ALL,
        context_before_call: true,
        grant: Granting::OnRequest,
        redact: true,
        unredacted: Some("the output of a command that is still running"),
        unseen: &[Unseen::WebSearch],
        alert: true,
        notice: true,
        usage: Some(TranscriptFormat::Codex),
        ..Abilities::BASIC
    },
    programs: &["codex"],
    home: ".codex",
    home_var: Some(("CODEX_HOME", "")),
    places: &[
        User.file("@/hooks.json"),
        Project.file(".codex/hooks.json"),
        Managed.file("/etc/codex/hooks.json"),
    ],
    format: Format::Hooks(Hooks {
        fail_closed: || json!({ "onFailure": "block" }),
        renew_trust: Some(codex_trust::renew),
        only_keys: &["description", "hooks"],
        ..Hooks::COMMON
    }),
    events: with_permission_request(COMMON_EVENTS),
    switches: &[
        Switch::last(CONFIGS, "features.hooks|features.codex_hooks", "false").stopping(EVERY_SCOPE),
        Switch::last(&[REQUIREMENTS], "allow_managed_hooks_only", "true"),
    ],
    env_files: &["@/.env"],
    steps: &[
        UserStep::in_project("Start `codex` in the project and trust the folder.")
            .until(is_trusted),
        UserStep { scopes: UNMANAGED, text: TRUST_HOOKS, done: Some(codex_trust::covers) },
        UserStep::pin(
            "Put `hooks = true` under [features] in /etc/codex/requirements.toml.",
            |hook| is(&hook.settings(REQUIREMENTS), "features.hooks", true),
        ),
    ],
    limits: &[
        "Input to a running process (write_stdin) fires no hook.",
        "A changed hook has to be trusted again.",
        "A grant answers the prompt to leave the sandbox, and that of a `prompt` rule.",
    ],
    // The model picks `cwd`, so only the hook's own directory says what the project is.
    payload: PayloadLayout { project: "", adjust, ..PayloadLayout::COMMON },
    tools: Toolbox::new(&[TOOLS]),
    reply,
    ..Harness::COMMON
};

const TRUST_HOOKS: &str =
    "Start `codex`, open /hooks and trust weave's hooks. Until then they are skipped in silence.";

const REQUIREMENTS: SettingsPath = "/etc/codex/requirements.toml";

const CONFIGS: &[&str] =
    &["/etc/codex/config.toml", "@/config.toml", ".codex/config.toml", REQUIREMENTS];

const TOOLS: ToolTable = &[
    ("Bash", Does::Shell { command: "command", dir: "" }),
    ("exec_command|shell_command|shell", Does::Shell { command: "cmd|command", dir: "workdir" }),
    ("write_stdin", Does::Process { command: "chars", dir: "" }),
    ("apply_patch", Does::ExactPatch("command|input|.")),
    ("view_image", Does::Read("path")),
    ("web_search", Does::WebSearch("query")),
    ("spawn_agent|collaborationspawn_agent", Does::Subagent("agent_type")),
    ("multi_agent_v1spawn_agent", Does::Subagent("agent_type")),
    ("update_plan", Does::Todo),
    ("tool_search", Does::ControlAs("ToolSearch")),
    ("request_user_input*", Does::ControlAs("AskUserQuestion")),
    ("list_mcp_resource*", Does::ControlAs("ListMcpResourcesTool")),
    ("collaboration*|multi_agent_v1*|clock*|list_agent_models", Does::Control),
    ("wait_agent|close_agent|resume_agent|send_input|exec|wait", Does::Control),
    ("get_goal|create_goal|update_goal|send_message_to_user*", Does::Control),
];

/// A running command that reaches for the network raises the same event, with its own text.
fn adjust(envelope: &mut Envelope) {
    let about = text(envelope.input, "description");
    envelope.can_grant &= !about.is_some_and(|about| about.starts_with("network-access"));
}

fn reply(payload: &Value, answer: &Answer) -> Reply {
    reply::notice(answer)
        .verdict(("decision", "block"), ("reason", reply::replacement(answer).as_deref()))
        .go_on(answer)
        .specific(answer, payload, reply::permission_or_request("deny", answer))
        .reply()
}

fn is_trusted(hook: &Installation) -> bool {
    let config = hook.settings("@/config.toml");
    let entry = config.get("projects").and_then(|all| all.get(hook.project.to_str()?));
    entry.is_some_and(|entry| is(entry, "trust_level", "trusted"))
}
