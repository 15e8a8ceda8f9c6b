//! weave where a harness expects a shell, as `weave init --confine` sets it up.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use clap::Subcommand;

use super::{Cli, exec};
use crate::confine::Launch;
use crate::gate::Gate;
use crate::harness::shell::{CLAUDE_PREFIX, Prefixed};
use crate::harness::{self, Harness};
use crate::hook::dotenv;
use crate::state::{LogRecord, log};
use crate::system::limits::exec::RECENT_LOG;
use crate::system::{Host, path, platform};

/// The exit status, if `words` are those of a harness and not of a person. Neither form is one of
/// weave's commands, and neither setting can hold arguments.
pub(super) fn run(program: &OsStr, words: &[OsString], host: &Host) -> Option<u8> {
    match words {
        [flag, line] if flag == "-c" => {
            let (command, text) = (exec::shell(&exec::bash(host), line), line.to_string_lossy());
            Some(call(harness::find("pi")?, host, None, &text, command, &[]))
        }
        [line] if host.var(CLAUDE_PREFIX).is_some_and(|prefix| prefix == program) => {
            let text = line.to_string_lossy();
            if text.starts_with('-') || text == "help" || Cli::has_subcommand(&text) {
                return None;
            }
            let Prefixed::Call { command: text, files } = Prefixed::read(&text, host) else {
                let error = platform::become_program(&mut exec::shell("/bin/sh".as_ref(), line));
                return Some(exec::not_started("/bin/sh", &error));
            };
            let (command, project) = (exec::shell(&claude_shell(host), line), claude_project(host));
            Some(call(harness::find("claude-code")?, host, project, &text, command, &files))
        }
        _ => None,
    }
}

/// Binds a call by the policies that the harness's hook has applied to it. The hook has also
/// reported what is wrong with them.
fn call(
    harness: &Harness,
    host: &Host,
    project: Option<PathBuf>,
    line: &str,
    command: Command,
    files: &[PathBuf],
) -> u8 {
    let Some(cwd) = exec::current_dir() else { return exec::CANNOT_BIND };
    let project = project.as_ref().unwrap_or(&cwd);
    exec::supervised(command, |command| {
        let host = dotenv::screened(host, harness, project);
        let gate = Gate::discover_unless_disabled(&host, project, None);
        let harness_files = &Vec::from_iter(files.iter().map(|file| path::resolve(file)));
        exec::launch(&gate, Launch { line, command, cwd: &cwd, is_approved: true, harness_files })
    })
}

/// Claude Code tells only its hooks. The current directory will not do, since the model picks it.
fn claude_project(host: &Host) -> Option<PathBuf> {
    let from_log = || {
        let id = host.var("CLAUDE_CODE_SESSION_ID")?;
        let project = |record: LogRecord| match record.conversation {
            Some(own) if own == id => Some(PathBuf::from(record.project)),
            _ => None,
        };
        log::search_back(host, id, Some(&RECENT_LOG), project).ok()?
    };
    let from_process =
        || Path::new("/proc").join(host.var("CLAUDE_PID")?).join("cwd").read_link().ok();
    host.var("CLAUDE_PROJECT_DIR").map(PathBuf::from).or_else(from_log).or_else(from_process)
}

/// The shell that Claude Code has written the line for.
fn claude_shell(host: &Host) -> PathBuf {
    let named = ["CLAUDE_CODE_SHELL", "SHELL"].into_iter().filter_map(|name| host.var(name));
    let is_known = |shell: &&Path| shell.ends_with("bash") || shell.ends_with("zsh");
    let usable = named.map(Path::new).filter(is_known).find(|it| platform::is_executable(it));
    usable.map_or_else(|| exec::bash(host), Path::to_owned)
}
