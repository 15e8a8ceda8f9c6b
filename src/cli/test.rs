//! `weave test`: a dry run of one call, or of a table of them.

use std::path::PathBuf;

use serde_json::Value;

use super::cases::{self, Case};
use super::output::{self, Outcome};
use super::{agent, dry_run};
use crate::harness::Harness;
use crate::system::{Host, escape};

const FOR_A_COMMAND: &str = "for a shell command, use: weave test -- 'COMMAND'";

#[derive(clap::Args)]
#[command(after_help = "Examples:
  weave test -- 'git push --force'
  weave test Read --input '{\"file_path\": \".env\"}'
  weave test --cases ward.cases.yaml")]
#[command(override_usage = "weave test [OPTIONS] -- 'COMMAND'
       weave test [OPTIONS] TOOL [--input JSON]
       weave test [OPTIONS] --cases FILE")]
#[command(group = clap::ArgGroup::new("call").required(true).args(["tool", "command", "cases"]))]
pub(super) struct Args {
    /// The tool's name in the harness, such as Bash, Read or WebFetch
    tool: Option<String>,
    /// A shell command, in place of a tool and its input
    #[arg(last = true)]
    command: Vec<String>,
    /// The tool's input
    #[arg(long, value_name = "JSON", conflicts_with_all = ["command", "cases"], value_parser = parse_input)]
    input: Option<Value>,
    /// Run a YAML table of calls and the verdicts they should get
    #[arg(long, value_name = "FILE")]
    cases: Option<PathBuf>,
    /// The harness whose tool names and inputs are meant
    #[arg(long, value_name = "ID", default_value = agent::DEFAULT, value_parser = agent::parse)]
    agent: &'static Harness,
    #[command(flatten)]
    options: dry_run::DryRunOptions,
}

fn parse_input(text: &str) -> serde_json::Result<Value> {
    serde_json::from_str(text)
}

pub(super) fn run(args: Args, host: &Host) -> Outcome {
    let gate = args.options.gate(host)?;
    if let Some(file) = &args.cases {
        return cases::run(file, &gate, args.agent, args.options.json);
    }
    match args.tool.as_deref() {
        Some(tool) if tool.contains(' ') => {
            return Err(format!("`{}` is not a tool's name; {FOR_A_COMMAND}", escape(tool)).into());
        }
        // A misspelt name would pass for an allow. MCP tools are known by their separators.
        Some(tool) if !args.agent.knows(tool) && !tool.contains(['_', '-', ':']) => {
            let (tool, harness) = (escape(tool), args.agent.name);
            output::warning(format!("weave knows no tool `{tool}` in {harness}; {FOR_A_COMMAND}"));
        }
        _ => {}
    }
    let command = match args.command.as_slice() {
        [] => None,
        [line] => Some(line.clone()),
        words => Some(shellwords::join(&words.iter().map(String::as_str).collect::<Vec<_>>())),
    };
    let case = Case { command, tool: args.tool, input: args.input, ..Case::default() };
    let (subject, call) = case.call(&gate, args.agent)?;
    let verdict = gate.decide(&call);
    let grant = dry_run::grant(&gate, args.agent, &call, &verdict);
    dry_run::report(&gate, &subject, &verdict, grant, args.options.json)
}
