//! `weave parse`

use std::path::PathBuf;

use super::output::{self, Outcome, Status};
use super::policy_file::{self, PolicyFile, shown};
use crate::system::Host;

#[derive(clap::Args)]
#[command(
    after_help = "What cannot be read is left out and named on stderr; `weave validate` is the check."
)]
pub(super) struct Args {
    /// The policy [default: the nearest one that applies here]
    file: Option<PathBuf>,
    /// Accepted for uniformity: the output is always JSON
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: Args, host: &Host) -> Outcome {
    let mut paths = policy_file::paths(Vec::from_iter(args.file), host)?.into_iter();
    let file = PolicyFile::read(paths.next().ok_or("no policy was found")?)?;
    let json = file.policy.to_json();
    for file in file.with_bases(host)? {
        for diagnostic in &file.policy.diagnostics {
            output::warning(format!("{}:{diagnostic}", shown(&file.path)));
        }
    }
    for other in paths {
        output::warning(format!("{} is found here too; name it to print it", shown(&other)));
    }
    output::json(&json)?;
    Ok(Status::Success)
}
