//! The command line: the only part of weave that prints or exits.

mod agent;
mod approve;
mod cases;
mod check;
mod completions;
mod disable;
mod doctor;
mod dry_run;
mod exec;
mod explain;
mod hazards;
mod hook;
mod init;
mod log;
mod output;
mod parse;
mod policy;
mod policy_file;
mod reset;
mod schema;
mod shell;
mod status;
mod test;
mod trust;
mod undo;
mod validate;

use std::process::ExitCode;

use clap::Parser;

use crate::system::{Host, escape};
use output::{Outcome, Status};

/// Allow, ask about or deny every tool call of an AI coding agent, from one WARD.md.
#[derive(Parser)]
#[command(name = "weave", version, arg_required_else_help = true)]
enum Cli {
    /// Install the hook in a harness's settings
    Init(init::Args),
    /// Remove weave's hooks, and nothing else
    #[command(visible_alias = "uninstall")]
    Disable(disable::Args),
    /// Show the installed hooks and the policies that apply here
    Status(status::Args),
    /// Try each installed hook, and find what would keep it from running
    Doctor(doctor::Args),
    /// Show what would happen to a tool call, without running it
    Test(test::Args),
    /// Run a command that the kernel holds to the policy, with all that it starts
    Exec(exec::Args),
    /// Put one question to the policy's rules
    Check(check::Args),
    /// Write a WARD.md here, from a preset or from Claude Code's permissions
    Policy(policy::Args),
    /// Check policies for mistakes
    Validate(validate::Args),
    /// Summarise a policy, and say which of its keys each harness enforces
    Explain(explain::Args),
    /// Print a policy as JSON
    Parse(parse::Args),
    /// Show the calls that weave has decided
    Log(log::Args),
    /// Bring back files that a call or a turn destroyed
    Undo(undo::Args),
    /// Let a call pass that needs approval, in a harness that cannot prompt
    Approve(approve::Args),
    /// Show the checks of this project's policies, and let them run
    Trust(trust::Args),
    /// Unblock this project's conversations and start their limits again
    Reset(reset::Args),
    /// Print the JSON Schemas of `weave hook --agent generic`
    Schema(schema::Args),
    /// Answer one event from a harness; `weave init` registers this
    Hook(hook::Args),
    /// Print the completion script for a shell
    Completions(completions::Args),
}

impl Cli {
    fn run(self, host: &Host) -> Outcome {
        match self {
            Self::Init(args) => init::run(args, host),
            Self::Disable(args) => disable::run(args, host),
            Self::Status(args) => status::run(args, host),
            Self::Doctor(args) => doctor::run(args, host),
            Self::Schema(args) => schema::run(args),
            Self::Test(args) => test::run(args, host),
            Self::Exec(args) => std::process::exit(exec::run(args, host).into()),
            Self::Check(args) => check::run(args, host),
            Self::Policy(args) => policy::run(args, host),
            Self::Validate(args) => validate::run(args, host),
            Self::Explain(args) => explain::run(args, host),
            Self::Parse(args) => parse::run(args, host),
            Self::Log(args) => log::run(args, host),
            Self::Undo(args) => undo::run(args, host),
            Self::Approve(args) => approve::run(args, host),
            Self::Trust(args) => trust::run(args, host),
            Self::Reset(args) => reset::run(args, host),
            Self::Hook(args) => hook::run(args, host.clone()),
            Self::Completions(args) => completions::run(&args),
        }
    }
}

/// The parser quotes a bad argument as it is, so one that needs escapes gets an error of our own.
fn parse() -> Outcome<Cli> {
    Cli::try_parse().map_err(|error| {
        let words: Vec<_> = std::env::args_os().map(|w| w.to_string_lossy().into_owned()).collect();
        if !error.use_stderr() || words.iter().all(|word| escape(word) == *word) {
            error.exit()
        }
        error.to_string().trim_start_matches("error: ").into()
    })
}

/// Runs the `weave` command with this process's arguments.
pub fn main() -> ExitCode {
    ExitCode::from(run())
}

/// Like [`main`], with the exit status as a number.
pub fn run() -> u8 {
    crate::system::platform::survive_failed_writes();
    if let Some(args) = hook::Args::from_installed_line() {
        crate::system::platform::prepare_heap();
        hook::run(args, Host::current());
    }
    let (host, words) = (Host::current(), Vec::from_iter(std::env::args_os()));
    if let Some((program, words)) = words.split_first() {
        if let Some(args) = exec::Args::from_plain_line(words) {
            return exec::run(args, &host);
        }
        if let Some(status) = shell::run(program, words, &host) {
            return status;
        }
    }
    let status = parse().and_then(|cli| cli.run(&host)).unwrap_or_else(|error| {
        output::error(error);
        Status::Usage
    });
    output::tell_how_to_run(&host);
    status as u8
}
