//! Copilot's Local agent in VS Code.

use super::copilot;
use super::prelude::*;

pub(super) static HARNESS: Harness = Harness {
    id: "vscode",
    name: "VS Code",
    abilities: Abilities {
        ask: true,
        terminate: true,
        alert: true,
        notice: true,
        subagent_types: true,
        context_before_call: true,
        context_at_prompt: false,
        grant: Granting::Never("it does not say which directory its terminal is in"),
        ..Abilities::BASIC
    },
    programs: &["code", "code-insiders"],
    home: ".vscode",
    places: &[
        User.file("~/.copilot/hooks/weave-vscode.json"),
        Project.file(".github/hooks/weave-vscode.json"),
    ],
    format: Format::Hooks(Hooks {
        layout: Layout::Flat { matchers: false },
        dedicated: true,
        // Copilot CLI runs this file too.
        crash_blocks: true,
        windows_shell: HookShell::PowerShell,
        windows_keys: &["windows", "powershell"],
        ..Hooks::COMMON
    }),
    switches: &[Switch::any(SETTINGS, "chat.useHooks", "false")],
    also_runs: &[("copilot", &[User, Project])],
    steps: &[UserStep::always("Trust the workspace in VS Code and leave chat.useHooks on.")],
    limits: &[
        "The terminal's directory is not reported, so relative paths are read from the workspace.",
        "Saved tasks, notebook cells and editor commands run without their text being shown.",
        "Editor settings are everyday files and are not guarded, though one switches hooks off.",
    ],
    payload: PayloadLayout { guest, ..PayloadLayout::COMMON },
    tools: Toolbox { split_mcp: tools::split_prefixed, ..Toolbox::new(&[TOOLS]) },
    reply,
    ..Harness::COMMON
};

const SETTINGS: &[&str] = &[
    ".vscode/settings.json",
    "~/.config/Code/User/settings.json",
    "~/AppData/Roaming/Code/User/settings.json",
    "~/Library/Application Support/Code/User/settings.json",
];

const TOOLS: ToolTable = &[
    ("run_in_terminal", Does::Shell { command: "command", dir: "" }),
    ("send_to_terminal", Does::Process { command: "command", dir: "" }),
    ("create_and_run_task", Does::Custom(task)),
    ("run_task|run_notebook_cell|run_vscode_command", Does::Custom(runs_unseen)),
    ("read_file|view_image|read_notebook_cell_output", Does::Read("filePath")),
    ("create_file", Does::Write("filePath")),
    ("create_directory", Does::Write("dirPath")),
    ("replace_string_in_file|insert_edit_into_file", Does::Edit("filePath")),
    ("multi_replace_string_in_file", Does::Edit("replacements.filePath")),
    ("edit_notebook_file", Does::Notebook("filePath")),
    ("apply_patch", Does::Patch("input")),
    ("list_dir", Does::List("path")),
    ("file_search", Does::Glob { dir: "", pattern: "query" }),
    ("grep_search|semantic_search", Does::Custom(search)),
    ("fetch_webpage", Does::Fetch("urls")),
    ("runSubagent|search_subagent", Does::Subagent("agentName")),
    ("manage_todo_list", Does::Todo),
    ("vscode_askQuestions|ask_questions", Does::ControlAs("AskUserQuestion")),
    ("tool_search", Does::ControlAs("ToolSearch")),
    ("get_terminal_output|get_task_output|await_terminal|kill_terminal", Does::Control),
    ("get_errors|terminal_last_command|terminal_selection|task_complete", Does::Control),
];

/// Copilot CLI reads the same folders, and sends no call id.
fn guest(payload: &Value) -> Option<&'static Harness> {
    let foreign_tool =
        text(payload, "tool_name").is_some_and(|tool| HARNESS.tools.find(tool).is_none());
    let from_cli = has(payload, "toolName|tool_result|parent_agent_id|initial_prompt|stop_reason")
        || (has(payload, "transcript_path") && !copilot::is_from_editor(payload))
        || (foreign_tool && has(payload, "timestamp") && !has(payload, "tool_use_id"));
    if from_cli { Some(&copilot::HARNESS) } else { None }
}

/// Unlike Claude Code, it reads the reason to go on from inside `hookSpecificOutput`.
fn reply(payload: &Value, answer: &Answer) -> Reply {
    let specific = reply::permission(reply::ask_or_deny(answer), answer).go_on(answer);
    reply::notice(answer).stop(answer.stop_reason()).specific(answer, payload, specific).reply()
}

fn task(input: &Value, _: &Path) -> Reading {
    let program = text(input, "task.command").ok_or("task.command")?;
    let arguments = at(input, "task.args").map_or(Some(String::new()), tools::command_line);
    let command = format!("{program} {}", arguments.ok_or("task.args")?);
    let meaning = Meaning::new(Capability::ShellExec, "Bash", vec![Action::Shell { command }]);
    Ok(Meaning { dir: text(input, "workspaceFolder").map(str::to_owned), ..meaning })
}

fn runs_unseen(input: &Value, _: &Path) -> Reading {
    Ok(Meaning::new(Capability::ShellExec, "Bash", vec![Action::Arguments(input.clone())]))
}

fn search(input: &Value, _: &Path) -> Reading {
    at(input, "query").ok_or("query")?;
    let honour_ignores = !is(input, "includeIgnoredFiles", true);
    let pattern = text(input, "includePattern").unwrap_or(".");
    let action = tools::search_matching(pattern, honour_ignores);
    Ok(Meaning::new(Capability::FileRead, "Grep", vec![action]))
}
