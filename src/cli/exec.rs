//! `weave exec`: runs a command that the kernel holds to the policies.

use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use itertools::Itertools;

use super::{dry_run, output};
use crate::confine::{self, Launch};
use crate::gate::Gate;
use crate::sandbox::{self, Failure, Pending};
use crate::system::{Host, escape, escape_lines, lookup, platform};

/// As `env` and `timeout` have them.
pub(super) const CANNOT_BIND: u8 = 125;
const MAY_NOT_RUN: u8 = 126;
const NOT_FOUND: u8 = 127;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  weave exec -- npm install
  weave exec -c 'make && ./build/app'

The exit status is the command's, or 125 if it cannot be bound, 126 if it is denied or cannot be
started, and 127 if there is no such program.")]
#[command(
    override_usage = "weave exec [OPTIONS] -- PROGRAM [ARG]...\n       weave exec [OPTIONS] -c LINE"
)]
#[command(group = clap::ArgGroup::new("what").required(true).args(["line", "words"]))]
pub(super) struct Args {
    /// A line for Bash to run
    #[arg(short = 'c', value_name = "LINE", allow_hyphen_values = true)]
    line: Option<OsString>,
    /// A program and its arguments
    #[arg(value_name = "PROGRAM", trailing_var_arg = true)]
    words: Vec<OsString>,
    /// Use this policy in place of the project's own
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// The project whose policies apply [default: the current directory]
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// Nobody has approved the command, so refuse what would ask even if the command shows it
    #[arg(long)]
    unattended: bool,
}

impl Args {
    /// Reads the two usual forms, which then need not wait for the whole parser to be built.
    pub(super) fn from_plain_line(words: &[OsString]) -> Option<Self> {
        let (line, words) = match words.strip_prefix(&[OsString::from("exec")])? {
            [flag, line] if flag == "-c" => (Some(line.clone()), Vec::new()),
            [end, words @ ..] if end == "--" && !words.is_empty() => (None, words.to_vec()),
            _ => return None,
        };
        Some(Self { line, words, policy: None, project: None, unattended: false })
    }
}

pub(super) fn run(args: Args, host: &Host) -> u8 {
    let (line, command) = match args.words.split_first() {
        Some((program, arguments)) => {
            let mut command = Command::new(program);
            command.args(arguments);
            (args.words.iter().map(|word| quoted(word)).join(" "), command)
        }
        None => {
            let line = args.line.unwrap_or_default();
            (line.to_string_lossy().into_owned(), shell(&bash(host), &line))
        }
    };
    let Some(cwd) = current_dir() else { return CANNOT_BIND };
    let policy = args.policy.map(|file| cwd.join(file));
    let project = args.project.map_or_else(|| cwd.clone(), |dir| cwd.join(dir));
    if !project.is_dir() {
        output::error(format!(
            "nothing was run: {} is not a directory",
            output::short(project, host)
        ));
        return CANNOT_BIND;
    }
    supervised(command, |command| {
        let gate = Gate::discover(host, project, policy.as_deref());
        if let Some(unread) = gate.problems().iter().find(|it| it.broken && it.line.is_none()) {
            output::error(format!("nothing was run: {}", escape(&unread.to_string())));
            return CANNOT_BIND;
        }
        dry_run::warn_of_problems(&gate);
        let is_approved = !args.unattended;
        launch(&gate, Launch { line: &line, command, cwd: &cwd, is_approved, harness_files: &[] })
    })
}

/// Returns only if the command is denied.
pub(super) fn launch(gate: &Gate, launch: Launch) -> u8 {
    let reason = confine::run(gate, launch);
    // If this fails, there is nobody left to tell.
    let _ = writeln!(io::stderr(), "{}", escape_lines(&reason));
    MAY_NOT_RUN
}

/// The exit status of the command, or the one that `judge` returns in place of starting it.
pub(super) fn supervised(command: Command, judge: impl FnOnce(Pending) -> u8) -> u8 {
    let program = command.get_program().to_string_lossy().into_owned();
    let outcome = sandbox::run(command, |command| {
        platform::prepare_heap();
        judge(command)
    });
    match outcome {
        Ok(status) => sandbox::exit_code(status),
        Err(Failure::NotStarted(error)) => not_started(&program, &error),
        Err(Failure::Unsupported(cause)) => {
            output::error(format!("nothing was run, since it cannot be bound here: {cause}"));
            CANNOT_BIND
        }
        Err(failure) => {
            output::error(failure);
            CANNOT_BIND
        }
    }
}

pub(super) fn not_started(program: &str, error: &io::Error) -> u8 {
    output::error(format!("{} cannot be started: {error}", escape(program)));
    if error.kind() == ErrorKind::NotFound { NOT_FOUND } else { MAY_NOT_RUN }
}

/// `None` after an error has been shown.
pub(super) fn current_dir() -> Option<PathBuf> {
    let report = |error: &io::Error| {
        output::error(format!("nothing was run, since this directory has no name: {error}"));
    };
    std::env::current_dir().inspect_err(report).ok()
}

/// A line is judged as Bash reads it, so Bash runs it wherever there is one.
pub(super) fn bash(host: &Host) -> PathBuf {
    let usual = || lookup::find("/usr/bin:/bin", "bash", Path::new("/"));
    lookup::installed(host, "bash").or_else(usual).unwrap_or_else(|| "/bin/sh".into())
}

pub(super) fn shell(program: &Path, line: &OsStr) -> Command {
    let mut command = Command::new(program);
    command.args(["-c".as_ref(), "--".as_ref(), line]);
    command
}

/// Every word is quoted that a shell could take for anything but itself.
fn quoted(word: &OsStr) -> String {
    let word = word.to_string_lossy();
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "/._-+@:,%".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.into_owned();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}
