//! Gemini CLI.

use std::collections::BTreeSet;

use percent_encoding::percent_decode_str;

use super::prelude::*;
use crate::system::path;

pub(super) static HARNESS: Harness = Harness {
    id: "gemini",
    name: "Gemini CLI",
    // Its own ask hangs a headless run, and nothing tells a hook which kind of run it is in.
    abilities: Abilities {
        redact: true,
        terminate: true,
        alert: true,
        notice: true,
        subagent_types: true,
        usage: Some(TranscriptFormat::Gemini),
        ..Abilities::BASIC
    },
    programs: &["gemini"],
    home: ".gemini",
    home_var: Some(("GEMINI_CLI_HOME", ".gemini")),
    places: &[
        User.file("@/settings.json"),
        Project.file(".gemini/settings.json"),
        Managed.file(MANAGED),
    ],
    format: Format::Hooks(Hooks {
        crash_blocks: true,
        windows_shell: HookShell::PowerShell,
        ..HOOKS
    }),
    events: [
        "BeforeTool",
        "AfterTool",
        "BeforeAgent",
        "SessionStart",
        "AfterAgent",
        "PreCompress",
        "",
    ],
    switches: &[
        Switch::last(SETTINGS, "hooksConfig.enabled", "false").stopping(EVERY_SCOPE),
        Switch::any(SETTINGS, "hooksConfig.disabled", r#""weave""#).stopping(EVERY_SCOPE),
    ],
    env_files: &[".gemini/.env", ".env", "@/.env", "@/../.env", "~/.gemini/.env", "~/.env"],
    steps: &[
        UserStep::in_project("Start `gemini` in the project's root and trust the folder.")
            .until(is_trusted),
        UserStep::pin("Set hooksConfig.enabled to true in the managed settings.", |hook| {
            is(&hook.settings(OWN_FILE), "hooksConfig.enabled", true)
        }),
    ],
    limits: &[
        "An @file in a prompt fires no hook.",
        DOTENV_LIMIT,
        "Project hooks do not load under --skip-trust or from a subdirectory.",
        "An automatic compression is not reported, so notes do not come again after one.",
        "A user can switch off even a managed hook, by naming it in hooksConfig.disabled.",
    ],
    payload: PayloadLayout {
        project_var: Some("GEMINI_PROJECT_DIR"),
        output: "tool_response.llmContent|tool_response",
        adjust,
        ..PayloadLayout::COMMON
    },
    tools: Toolbox { tables: &[TOOLS], split_mcp: tools::split_prefixed, respell: Some(respell) },
    reply,
    ..Harness::COMMON
};

pub(super) const DOTENV_LIMIT: &str =
    "A project's .env can set BASH_ENV, which acts before weave starts.";

/// The timeout is in milliseconds.
pub(super) const HOOKS: Hooks = Hooks {
    handler: |run, time| json!({ "type": "command", "command": run, "name": "weave", "timeout": time * 1000 }),
    comments: true,
    ..Hooks::COMMON
};

const MANAGED: SettingsPath = "/etc/gemini-cli/settings.json";

const SETTINGS: &[&str] = &["@/settings.json", ".gemini/settings.json", MANAGED];

const INCLUDE: &str = "include_pattern|include|glob";

pub(super) const TOOLS: ToolTable = &[
    ("run_shell_command", Does::Shell { command: "command", dir: "dir_path|directory" }),
    ("read_file", Does::Read("file_path|absolute_path")),
    ("read_many_files", Does::Custom(read_many)),
    ("write_file", Does::Write("file_path")),
    ("replace", Does::Custom(replace)),
    ("list_directory", Does::List("dir_path|path")),
    ("glob", Does::Glob { dir: "dir_path|path", pattern: "pattern" }),
    ("grep_search|search_file_content", Does::Grep { root: "dir_path|path", include: INCLUDE }),
    ("web_fetch", Does::Custom(web_fetch)),
    ("google_web_search|web_search", Does::WebSearch("query")),
    ("invoke_agent", Does::Subagent("agent_name")),
    ("write_todos|tracker_*", Does::Todo),
    ("activate_skill", Does::ControlAs("Skill")),
    ("ask_user", Does::ControlAs("AskUserQuestion")),
    ("enter_plan_mode", Does::ControlAs("EnterPlanMode")),
    ("exit_plan_mode", Does::ControlAs("ExitPlanMode")),
    ("list_mcp_resources", Does::ControlAs("ListMcpResourcesTool")),
    ("update_topic|complete_task|get_internal_docs", Does::Control),
    ("list_background_processes|read_background_output", Does::Control),
];

fn adjust(envelope: &mut Envelope) {
    envelope.name_mcp(envelope.payload, "mcp_context.server_name", "mcp_context.tool_name");
    // This comes before every request to the model, whether or not anything is compressed.
    envelope.foreign |= envelope.kind == PreCompact && is(envelope.payload, "trigger", "auto");
}

/// Gemini drops NULs and a leading `@` that names nothing, and then decodes `%XX`. Whether it
/// first takes `..` out, and whether it decodes once or twice, depends on the tool.
fn respell(path: &str, cwd: &Path) -> Vec<String> {
    let path = without_at(path, cwd);
    if !path.contains('%') {
        return vec![path];
    }
    let mut spellings = BTreeSet::new();
    for path in [path::normalize(&cwd.join(&path)), cwd.join(&path)] {
        let once = decoded(&path.to_string_lossy());
        spellings.extend([decoded(&once), once]);
    }
    Vec::from_iter(spellings)
}

fn without_at(path: &str, cwd: &Path) -> String {
    let path = path.replace('\0', "");
    let Some(rest) = path.strip_prefix('@') else { return path };
    let first = if rest.starts_with(['/', '\\']) { None } else { path.split(['/', '\\']).next() };
    let exists = |path: &str| path::normalize(&cwd.join(path)).exists();
    let is_literal = exists(&path) || first.is_some_and(exists);
    if is_literal { path } else { rest.trim_start_matches(['/', '\\']).to_owned() }
}

/// As `decodeURIComponent`, whose failure leaves the whole path as it is.
fn decoded(path: &str) -> String {
    let is_escape = |rest: &str| rest.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    match percent_decode_str(path).decode_utf8() {
        Ok(plain) if path.split('%').skip(1).all(is_escape) => plain.into_owned(),
        _ => path.to_owned(),
    }
}

/// For a relative path that does not exist, Gemini edits a file whose path ends that way.
fn replace(input: &Value, cwd: &Path) -> Reading {
    let mut meaning = Does::Edit("file_path").read(input, cwd)?;
    let creates = is(input, "old_string", "");
    for path in tools::required(input, "file_path")? {
        let exists = respell(path, cwd).iter().all(|path| cwd.join(path).exists());
        if creates || exists || Path::new(path).is_absolute() {
            continue;
        }
        let ending = globset::escape(&without_at(path, cwd));
        let start = if ending.contains('/') { "**/*" } else { "**/" };
        let (op, include, exclude) = (Op::Write, vec![format!("{start}{ending}")], vec![]);
        meaning.actions.push(Action::Matching { op, include, exclude, honour_ignores: true });
    }
    Ok(meaning)
}

/// The ignore files do not count, since a setting or an argument can switch them off.
fn read_many(input: &Value, cwd: &Path) -> Reading {
    let here = globset::escape(&path::slashed(cwd));
    let anchored = |glob: &str| format!("{here}/{}", glob.trim_start_matches("./"));
    let exclude: Vec<_> = tools::optional(input, "exclude")?.into_iter().map(anchored).collect();
    let (mut actions, mut include) = (Vec::new(), Vec::new());
    for pattern in tools::required(input, "include|paths")? {
        let pattern = pattern.replace('\\', "/");
        let path = path::normalize(&cwd.join(&pattern));
        let Ok(inside) = path.strip_prefix(cwd) else {
            actions.push(tools::search_matching(&pattern, true));
            continue;
        };
        if exclude.is_empty() && !pattern.contains(tools::WILDCARDS) {
            actions.push(tools::search_matching(&pattern, true));
        }
        let glob = path::slashed(inside);
        // Its own extensions, such as `@(a|b)` and `{1..3}`, are taken to match any file.
        let glob = if glob.contains('(') || glob.contains("..") { "**" } else { &glob };
        include.extend([anchored(glob), anchored(&globset::escape(glob))]);
    }
    if !include.is_empty() {
        actions.push(Action::Matching { op: Op::Read, include, exclude, honour_ignores: false });
    }
    Ok(Meaning::new(Capability::FileRead, "Read", actions))
}

/// The URLs are words of a prompt, and the whole prompt leaves the machine.
fn web_fetch(input: &Value, _: &Path) -> Reading {
    let prompt = text(input, "prompt").unwrap_or("");
    let urls = prompt.split_whitespace().filter_map(url_in).chain(text(input, "url"));
    let mut actions: Vec<_> = urls.map(|url| tools::fetch("GET", url)).collect();
    if actions.is_empty() {
        return Err("prompt");
    }
    actions.push(Action::Send { text: prompt.to_owned() });
    Ok(Meaning::new(Capability::HttpRequest, "WebFetch", actions))
}

/// Only the ends of a word are trimmed: a quote inside it may be part of the user-info.
fn url_in(word: &str) -> Option<&str> {
    let (scheme, _) = word.split_once("://")?;
    let url = word.strip_prefix(scheme.trim_end_matches(|c: char| c.is_ascii_alphabetic()))?;
    Some(url.trim_end_matches(['.', ',', ';', ':', '!', '?', ')', '>', '"', '\'', '`']))
}

/// After a call, a "deny" only replaces the result with its reason.
fn reply(payload: &Value, answer: &Answer) -> Reply {
    let objection = answer.objection();
    let replacement = reply::replacement_with_context(answer);
    reply::notice(answer)
        .verdict(("decision", "deny"), ("reason", objection.or(replacement.as_deref())))
        .go_on(answer)
        .stop(answer.stop_reason())
        .specific(answer, payload, reply::context(answer))
        .reply()
}

/// Of the rules that cover the project, the one with the longest path decides.
fn is_trusted(hook: &Installation) -> bool {
    match (hook.host.var("GEMINI_RESTRICTED_MODE"), hook.host.var("GEMINI_CLI_TRUST_WORKSPACE")) {
        (Some("true"), _) | (_, Some("false")) => return false,
        (_, Some("true")) => return true,
        _ => {}
    }
    if is(&hook.settings("@/settings.json"), "security.folderTrust.enabled", false) {
        return true;
    }
    let covers = |&(folder, level): &(&String, &Value)| {
        let up = if level == "TRUST_PARENT" { ".." } else { "" };
        let folder = path::normalize(&Path::new(folder).join(up));
        path::resolve(hook.project).starts_with(path::resolve(&folder))
    };
    let rules = hook.settings("@/trustedFolders.json");
    let covering = rules.as_object().into_iter().flatten().filter(covers);
    let deciding = covering.rev().max_by_key(|(folder, _)| folder.len());
    deciding.is_some_and(|(_, level)| level == "TRUST_FOLDER" || level == "TRUST_PARENT")
}
