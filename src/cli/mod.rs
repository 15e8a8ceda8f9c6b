//! The command line: the only part of weave that prints or exits.

mod output;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::host::Host;
use output::{Outcome, Status};

/// Allow, ask about or deny every tool call of an AI coding agent, from one WARD.md.
#[derive(Parser)]
#[command(name = "weave", version, arg_required_else_help = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {}

impl Command {
    fn run(self, _host: &Host) -> Outcome {
        match self {}
    }
}

/// Runs the `weave` command with this process's arguments.
pub fn main() -> ExitCode {
    let status = Cli::parse().command.run(&Host::current()).unwrap_or_else(|error| {
        output::error(error);
        Status::Usage
    });
    ExitCode::from(status as u8)
}
