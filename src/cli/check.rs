//! `weave check`: one question to the bare format.

use super::dry_run;
use super::output::Outcome;
use crate::engine::{self, Question};
use crate::model::Op;
use crate::policyset::Endpoint;
use crate::system::{Host, escape};

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(subcommand)]
    subject: Subject,
    #[command(flatten)]
    options: dry_run::DryRunOptions,
}

#[derive(clap::Subcommand)]
enum Subject {
    /// An operation on a path
    Fs {
        /// What would be done to it
        #[arg(ignore_case = true)]
        op: Op,
        /// The file or directory, which need not exist
        path: String,
    },
    /// A request, such as `GET https://example.com/`
    Net { method: String, url: String },
    /// A capability or tool name, such as `shell_exec` or `sudo`
    Capability { name: String },
    /// A class of data leaving the machine, such as `credentials`
    Egress { class: String },
}

pub(super) fn run(args: Args, host: &Host) -> Outcome {
    let gate = args.options.gate(host)?;
    let ask = |question: Question<'_>| engine::check(gate.policies(), &question);
    let verdict = match &args.subject {
        Subject::Fs { op, path } => ask(Question::File { op: *op, path }),
        Subject::Net { method, url } => {
            let no_host = || format!("`{}` is not a URL with a host", escape(url));
            let url = &Endpoint::parse(url).ok_or_else(no_host)?;
            ask(Question::Request { method: &method.to_uppercase(), url })
        }
        Subject::Capability { name } => ask(Question::Capability(name)),
        Subject::Egress { class } => ask(Question::Egress(class)),
    };
    let subject = verdict.findings.first().map_or("", |finding| &finding.action);
    dry_run::report(&gate, subject, &verdict, None, args.options.json)
}
